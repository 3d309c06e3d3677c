//! Behaviour models: checks, guided trace search, concretization and lowering.
//!
//! ```
//! use tway_jobs::{Control, Job, run_inline};
//! use tway_scenario::{File, FindTraces, Options, Request};
//!
//! let text = r#"
//!     variables.paid = { range = [0, 1000000000], initial = 0 }
//!     steps = [{ name = "pay", inputs.sum.range = [1, 600000000], then.paid = "paid + sum" }]
//!     search = { goal = "paid == 1000000000", depth = 3 }"#;
//! let request = Request::new(File { name: "pay.toml".into(), text: text.into() }, Options::default());
//! let traces = run_inline(FindTraces::start(request)?, &Control::detached())?;
//! assert_eq!((traces.tally.symbolic, traces.tally.concrete), (2, 6));
//! # Ok::<(), tway_jobs::Failure>(())
//! ```

mod arithmetic;
mod bounds;
mod check;
mod chunk;
mod concrete;
mod cover;
mod findings;
mod generate;
mod graph;
mod lower;
mod mermaid;
mod model;
mod path;
mod read;
mod request;
mod search;
#[cfg(test)]
mod tests;
mod traces;
mod translate;
mod ucm;
mod write;

use tway_jobs::Registry;

pub use check::CheckModel;
pub use concrete::Tally;
pub use findings::{Finding, Findings, Kind, WitnessStep};
pub use generate::FindTraces;
pub use mermaid::draw;
pub use request::{Criterion, DEFAULT_LIMIT, File, Options, Request};
pub use traces::Traces;
pub use write::TraceWriter;

/// Adds the jobs and tasks of behaviour models to those that a driver knows.
pub fn register(registry: Registry) -> Registry {
    registry
        .with_job::<FindTraces>()
        .with_job::<CheckModel>()
        .with_work::<search::Search>()
        .with_work::<check::Inspect>()
}
