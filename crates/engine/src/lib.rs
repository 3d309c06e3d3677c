//! Covering arrays: the coverage kernel, constructions and searches, as jobs of pure tasks.
//!
//! The engine has no I/O, threads or clock. The same request always gives the same suite, unless it sets a time limit.
//!
//! ```
//! use tway_model::{Model, Source};
//!
//! let text = r#"constraints = ['cc == "msvc" -> os == "windows"']
//!     parameters = { os = ["linux", "windows"], cc = ["gcc", "msvc"], lto = [false, true] }"#;
//! let model = Model::from_toml(&Source::new("builds.toml", text))?;
//! let generated = tway_engine::generate_suite(&model, Default::default())?;
//! for row in generated.suite.rows() {
//!     println!("{:?}", model.texts(row).collect::<Vec<_>>());
//! }
//! assert!(tway_engine::verify_suite(&model, &generated.suite)?.is_complete());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`generate_suite`] and [`verify_suite`] are `tway generate` and `tway verify` on the calling thread. [`generate()`]
//! takes a problem without names. For threads, a time limit or progress, run [`Generate`] or [`Verify`] with
//! [`tway_jobs::LocalDriver`].

mod bits;
mod blocks;
mod budget;
mod construct;
mod coverage;
mod field;
mod generate;
mod goal;
mod grow;
mod library;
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

use tway_jobs::{Failure, Registry};
use tway_model::Problem;

pub use generate::{
    Adjusted, DEFAULT_EFFORT, Generate, GenerateRequest, Generated, Limit, MAX_EFFORT, Method, Options, Outcome, Proof,
};
pub use library::{generate_suite, verify_suite};
pub use pricing::{Price, Pricing};
use shape::Shape;
pub use shape::{MAX_STRENGTH, choose};
pub use structure::{Breach, InvalidRow};
pub use verify::{Coverage, Level, MAX_LISTED, Scope, Verify, VerifyRequest};

/// Makes a proven suite on this thread. For more threads or a time limit, run [`Generate`] with a driver.
pub fn generate(problem: Problem, options: Options) -> Result<Generated, Failure> {
    library::run(GenerateRequest::new(problem, options))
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
        .with_work::<search::Pack>()
        .with_work::<grow::Grow>()
        .with_work::<search::Shrink>()
}
