//! Tasks, and the input that a batch of them shares.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Failure;
use crate::codec::{self, Payload};

/// The input that several tasks share, and the pure function that they compute from it.
///
/// A driver sends it to each worker once. Data derived from it belongs in a `#[serde(skip)] OnceLock` field, which is
/// then also built once for each worker.
pub trait Work: Payload {
    /// Unique among all kinds of work.
    const NAME: &'static str;
    /// What tells one task from another. Keep it small.
    type Task: Payload;
    type Output: Payload;

    /// The same input and task always give the same output.
    fn run(&self, task: Self::Task, control: &Control) -> Result<Self::Output, Failure>;
}

/// A running task's link to its driver.
#[derive(Clone, Copy)]
pub struct Control<'a> {
    stop: &'a AtomicBool,
    report: &'a (dyn Fn(f64) + Sync),
}

impl<'a> Control<'a> {
    /// `report` gets the finished share of the task, from 0 to 1.
    pub fn new(stop: &'a AtomicBool, report: &'a (dyn Fn(f64) + Sync)) -> Self {
        Self { stop, report }
    }

    /// For a task that nobody watches or stops.
    pub fn detached() -> Control<'static> {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Control::new(&NEVER, &|_| {})
    }

    /// The same stop signal, for a part of a task whose own progress says nothing about the whole.
    pub fn silent(&self) -> Self {
        Self::new(self.stop, &|_| {})
    }

    /// Fails with [`Failure::Stopped`] once the driver no longer wants the output. Call it every few milliseconds.
    pub fn check(&self) -> Result<(), Failure> {
        if self.stop.load(Ordering::Relaxed) { Err(Failure::Stopped) } else { Ok(()) }
    }

    /// Reports the finished share of the task, then does [`Self::check`].
    pub fn reached(&self, share: f64) -> Result<(), Failure> {
        (self.report)(share);
        self.check()
    }
}

/// [`Work`] as a driver sees it: bytes in, bytes out.
pub trait AnyWork: Send + Sync {
    fn name(&self) -> &'static str;
    /// The bytes that [`crate::Registry::work`] turns back into this input.
    fn encode(&self) -> Vec<u8>;
    fn run_encoded(&self, task: &[u8], control: &Control) -> Result<Vec<u8>, Failure>;
}

impl<W: Work> AnyWork for W {
    fn name(&self) -> &'static str {
        W::NAME
    }

    fn encode(&self) -> Vec<u8> {
        codec::encode(self)
    }

    fn run_encoded(&self, task: &[u8], control: &Control) -> Result<Vec<u8>, Failure> {
        control.check()?;
        Ok(codec::encode(&self.run(codec::decode(task)?, control)?))
    }
}

/// Tasks that share one input.
#[derive(Clone)]
pub struct Batch {
    pub work: Arc<dyn AnyWork>,
    pub tasks: Vec<Vec<u8>>,
}

impl Batch {
    pub fn new<W: Work>(work: impl Into<Arc<W>>, tasks: impl IntoIterator<Item = W::Task>) -> Self {
        Self { work: work.into(), tasks: tasks.into_iter().map(|task| codec::encode(&task)).collect() }
    }
}
