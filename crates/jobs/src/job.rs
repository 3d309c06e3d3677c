//! Jobs: state machines that advance one round of tasks at a time.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::codec::{self, Payload};
use crate::{Batch, Work};

/// A computation in rounds. Its state can be saved whenever no method is running.
///
/// A driver repeats [`Self::round`], runs the tasks, and calls [`Self::absorb`]. To end a job early it drops the
/// round in flight, calls [`Self::wrap_up`], and goes on in the same way until there are no more rounds.
pub trait Job: Payload {
    /// Unique among all kinds of job.
    const KIND: &'static str;
    type Request: Payload;
    type Outcome: Payload;

    /// Checks the request and plans. This is quick: long work belongs in tasks.
    fn start(request: Self::Request) -> Result<Self, Failure>;

    /// The tasks to run next, or `None` when the job is done. It depends on the state alone.
    fn round(&self) -> Option<Round>;

    /// Takes the outputs of every task of [`Self::round`], in task order.
    fn absorb(&mut self, outputs: &mut Outputs, clock: &Clock) -> Result<(), Failure>;

    /// Gives up improving, and heads for the best outcome in reach. Fails with [`Failure::Stopped`] if there is none.
    fn wrap_up(&mut self) -> Result<(), Failure> {
        Err(Failure::Stopped)
    }

    /// The result, once there are no more rounds.
    fn outcome(&self) -> Result<Self::Outcome, Failure>;

    /// The leading parts of a long outcome that can no longer change, for a caller that uses them while the job runs.
    /// A driver may take them away, and the outcome then has only the later ones.
    fn parts(&mut self) -> Option<&mut Vec<Part>> {
        None
    }

    /// Like [`Self::outcome`], for a job that can so spare itself a copy of a large result.
    fn into_outcome(self) -> Result<Self::Outcome, Failure> {
        self.outcome()
    }

    /// An estimate of the most memory that the job needs in one process, in bytes.
    fn memory(&self) -> u64 {
        0
    }

    fn status(&self) -> Status {
        Status::default()
    }
}

/// A piece of an outcome, which means something only to its kind of job.
pub type Part = Arc<str>;

/// Tasks that may run in any order and at the same time.
#[derive(Clone)]
pub struct Round {
    /// What the tasks do, in a word or two for people.
    pub step: String,
    pub batches: Vec<Batch>,
    /// The estimated share of the job's remaining work that this round does, from 0 to 1.
    pub share: f64,
    /// If the round is still running when the job is this old, the driver drops it and calls [`Job::wrap_up`].
    pub deadline: Option<Duration>,
}

impl Round {
    /// A round that is all the remaining work.
    pub fn new(step: &str, batch: Batch) -> Self {
        Self { step: step.to_owned(), batches: vec![batch], share: 1.0, deadline: None }
    }

    pub fn task_count(&self) -> usize {
        self.batches.iter().map(|batch| batch.tasks.len()).sum()
    }
}

/// What a driver knows about time. Only a job that was given a time limit may let it change the outcome.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    /// The age of the job.
    pub elapsed: Duration,
    /// How long the round took.
    pub round: Duration,
    /// How many tasks can run at once.
    pub slots: usize,
}

/// How a running job is doing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// The rows of the best result so far.
    pub rows: Option<u64>,
    /// No result can have fewer rows.
    pub lower_bound: Option<u64>,
}

/// The encoded outputs of a round, in task order.
pub struct Outputs(VecDeque<Vec<u8>>);

impl Outputs {
    pub fn new(outputs: Vec<Vec<u8>>) -> Self {
        Self(outputs.into())
    }

    /// The next output.
    pub fn one<W: Work>(&mut self) -> Result<W::Output, Failure> {
        codec::decode(&self.0.pop_front().ok_or_else(|| Failure::Corrupt("a task's output is missing".into()))?)
    }

    /// The next `count` outputs.
    pub fn take<W: Work>(&mut self, count: usize) -> Result<Vec<W::Output>, Failure> {
        (0..count).map(|_| self.one::<W>()).collect()
    }
}

/// Why a job or a task has no result. Running it again gives the same answer, except after `Stopped` or `Corrupt`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    /// The request is wrong.
    #[error("{0}")]
    Invalid(String),
    /// The request is beyond a stated limit.
    #[error("{0}")]
    TooLarge(String),
    #[error("stopped before there was a result")]
    Stopped,
    #[error("a payload was refused: {0}")]
    Corrupt(String),
    /// A result failed its proof, or the engine broke one of its own rules.
    #[error("internal fault: {0}")]
    Fault(String),
}

impl Failure {
    /// Whether running it again would give the same answer.
    pub fn is_final(&self) -> bool {
        !matches!(self, Self::Stopped | Self::Corrupt(_))
    }

    /// Turns a panic into a [`Self::Fault`], so that one job cannot end a process that serves many.
    pub fn contain<T>(run: impl FnOnce() -> Result<T, Self>) -> Result<T, Self> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(Self::Fault(text.unwrap_or("a panic").to_owned()))
        })
    }
}
