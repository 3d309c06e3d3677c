//! What a job and a task are, and the driver that runs them in this process.
//!
//! A task is a pure function of its input ([`Work`]). A [`Job`] is a state machine that names the tasks of its next
//! [`Round`] and absorbs their outputs in task order. Nothing here knows what the tasks compute, and no task knows
//! where it runs, so every driver gives the same bytes.

pub mod codec;
mod job;
mod local;
mod registry;
mod work;

pub use job::{Clock, Failure, Job, Outputs, Part, Round, Status};
pub use local::{LocalDriver, Progress, run_inline};
pub use registry::{AnyJob, Registry};
pub use work::{AnyWork, Batch, Control, Work};
