//! Models, suites, and the file formats that they come in.
//!
//! ```
//! let model = tway_model::Model::from_notation("3^2 2")?;
//! assert_eq!(model.sizes(), [3, 3, 2]);
//! # Ok::<(), tway_model::Error>(())
//! ```

#![expect(dead_code, unused_imports, reason = "the remaining readers use them")]

mod error;
pub mod expr;
mod formats;
mod lower;
mod model;
pub mod problem;
mod source;
pub mod suite;

pub use error::Error;
pub use model::{
    Component, Constraint, MAX_PARAMETERS, MAX_TOTAL_VALUES, MAX_VALUES, Model, Parameter, Seeding, Value, ValueKind,
};
pub use problem::Problem;
pub use source::{LineIndex, Source};
pub use suite::{Cell, EMPTY, Suite};
