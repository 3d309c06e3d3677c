//! Covering arrays: the coverage kernel, constructions and searches, as jobs of pure tasks.
//!
//! The engine has no I/O, threads or clock. The same request always gives the same suite, unless it sets a time limit.
//!
//! ```
//! use tway_engine::Options;
//! use tway_model::Problem;
//!
//! let generated = tway_engine::generate(Problem::plain(vec![3; 4], 2), Options::default())?;
//! assert_eq!(generated.suite.len(), 9);
//! # Ok::<(), tway_jobs::Failure>(())
//! ```

mod bits;
mod blocks;
mod budget;
mod construct;
mod coverage;
mod field;
mod generate;
mod goal;
mod grow;
mod logic;
#[cfg(test)]
mod naive;
mod pack;
mod pricing;
mod rng;
mod search;
mod shape;
mod structure;
mod tuples;
mod verify;

use tway_jobs::{Control, Failure, Job, Registry};
use tway_model::Problem;

pub use generate::{
    Adjusted, DEFAULT_EFFORT, Generate, GenerateRequest, Generated, Limit, MAX_EFFORT, Method, Options, Outcome, Proof,
};
pub use pricing::{Price, Pricing};
use shape::Shape;
pub use shape::{MAX_STRENGTH, choose};
pub use structure::{Breach, InvalidRow};
pub use verify::{Coverage, Level, MAX_LISTED, Scope, Verify, VerifyRequest};

/// Makes a proven suite on this thread. For more threads or a time limit, run [`Generate`] with a driver.
pub fn generate(problem: Problem, options: Options) -> Result<Generated, Failure> {
    if matches!(options.limit, Limit::Time(_)) {
        return Err(Failure::Invalid("a time limit needs a driver with a clock".into()));
    }
    match tway_jobs::run_inline(Generate::start(GenerateRequest::new(problem, options))?, &Control::detached())? {
        Outcome::Suite(generated) => Ok(*generated),
        _ => Err(Failure::Invalid("no row satisfies the constraints".into())),
    }
}

/// Adds the engine's jobs and tasks to those that a driver knows.
pub fn register(registry: Registry) -> Registry {
    (registry.with_job::<Generate>().with_job::<Verify>())
        .with_work::<blocks::Sweep>()
        .with_work::<construct::Assemble>()
        .with_work::<coverage::Scan>()
        .with_work::<generate::BaseChoice>()
        .with_work::<generate::Economise>()
        .with_work::<generate::Plug>()
        .with_work::<generate::SolvePart>()
        .with_work::<logic::Analyse>()
        .with_work::<logic::Screen>()
        .with_work::<search::Finish>()
        .with_work::<grow::Grow>()
        .with_work::<search::Shrink>()
}
