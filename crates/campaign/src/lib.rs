//! What comes after generation: shards, running, results, reports and fault localisation.

mod id;
pub mod results;

pub use id::Id;
