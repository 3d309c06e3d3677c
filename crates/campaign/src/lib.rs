//! What comes after generation: shards, running, results, reports and fault localisation.

pub mod fit;
mod id;
mod journal;
mod load;
mod locate;
mod merge;
pub mod order;
mod plan;
mod position;
pub mod relay;
pub mod report;
pub mod results;
pub mod run;
mod suspects;
mod test_list;

pub use id::Id;
pub use journal::{Journal, Rerun};
pub use load::Load;
pub use locate::{Located, locate};
pub use merge::Merged;
pub use plan::Plan;
pub use position::Position;
pub use suspects::{Combination, Suspect, Suspects};
pub use test_list::{Tests, label, printable};
