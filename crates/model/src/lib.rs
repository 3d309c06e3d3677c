//! Models, suites, and the file formats that they come in.
//!
//! | To | Use |
//! |---|---|
//! | Read a model in any format | [`Model::load`], [`Model::read`], [`Model::from_toml`], [`Model::from_notation`] |
//! | Read and write suites | [`Suite::read`], [`Suite::write`] |
//! | Go through a suite | [`Suite::rows`], whose cells are the numbers of values, and [`Model::texts`] |
//!
//! `tway_engine` makes and checks suites. An [`Error`] names the file and the line.
//!
//! ```
//! use tway_model::{Model, Source, Suite};
//!
//! let model = Model::read(&Source::new("model.pict", "OS: linux, windows\nJobs: 1, 8"), None)?;
//! let suite = Suite::read(&Source::new("suite.csv", "Jobs,OS\n8,linux"), &model)?;
//! assert_eq!(suite.row(0), [0, 1]);
//! assert!(model.texts(suite.row(0)).eq(["linux", "8"]));
//! # Ok::<(), tway_model::Error>(())
//! ```

mod cost;
mod error;
pub mod expr;
mod formats;
mod lower;
mod model;
pub mod pict;
pub mod problem;
mod source;
pub mod suite;
mod timing;

pub use cost::{Cost, Formula, Link, Setup, Term};
pub use error::{Error, quoted, suggest};
pub use formats::ModelFormat;
pub use formats::native::node::{Document, Node};
pub use formats::xml::{Xml, at_path};
pub use model::{
    Component, Constraint, MAX_PARAMETERS, MAX_TOTAL_VALUES, MAX_VALUES, Model, Parameter, Seeding, Value, ValueKind,
};
pub use problem::Problem;
pub use source::{LineIndex, Source};
pub use suite::{Cell, EMPTY, Suite};
pub use timing::{Criterion, Time, Timing};
