//! Models, suites, and the file formats that they come in.
//!
//! ```
//! let model = tway_model::Model::from_notation("3^2 2")?;
//! assert_eq!(model.sizes(), [3, 3, 2]);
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
