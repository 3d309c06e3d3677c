//! Linear integer arithmetic. Intervals answer first, then elimination where it is exact, and then the SAT solver.

mod binary;
mod formula;
mod ladder;
mod store;

pub use formula::{Formula, LARGEST, Linear, Span};
pub use store::{Side, Store};
