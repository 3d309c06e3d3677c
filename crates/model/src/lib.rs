//! Models, suites, and the file formats that they come in.
//!
//! ```
//! let model = tway_model::Model::from_notation("3^2 2")?;
//! assert_eq!(model.sizes(), [3, 3, 2]);
//! # Ok::<(), tway_model::Error>(())
//! ```

mod error;
mod formats;
mod model;
pub mod problem;
mod source;
pub mod suite;

pub use error::Error;
pub use model::{MAX_PARAMETERS, MAX_VALUES, Model, Parameter, Value, ValueKind};
pub use problem::Problem;
pub use source::Source;
pub use suite::{Cell, EMPTY, Suite};
