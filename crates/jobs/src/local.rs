//! The in-process drivers: on a thread pool, or inside a task.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::{AnyWork, Clock, Control, Failure, Job, Outputs, Part, Round, Status};

/// How often the driver looks at the interrupt flag and the deadline, and reports progress.
const TICK: Duration = Duration::from_millis(10);

/// Where a running job stands.
pub struct Progress<'a> {
    pub step: &'a str,
    /// The estimated finished share of the job, from 0 to 1.
    pub done: f64,
    pub status: &'a Status,
}

/// Runs each round of a job on a pool of threads.
pub struct LocalDriver<'a> {
    pub threads: usize,
    /// The moment from which a job's age counts.
    pub started: Instant,
    /// Once set, the job wraps up with the best outcome it has.
    pub interrupt: &'a AtomicBool,
    pub on_progress: &'a mut dyn FnMut(Progress),
}

impl LocalDriver<'_> {
    pub fn run<J: Job>(self, job: J) -> Result<J::Outcome, Failure> {
        self.stream(job, |_| Ok(()))
    }

    /// Offers the job's [`Job::parts`] after each round. The job ends if that fails.
    pub fn stream<J: Job>(
        self,
        mut job: J,
        mut on_parts: impl FnMut(&mut Vec<Part>) -> Result<(), Failure>,
    ) -> Result<J::Outcome, Failure> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads)
            .build()
            .map_err(|error| Failure::TooLarge(format!("cannot start {} threads: {error}", self.threads)))?;
        let (mut done, mut wrapping_up) = (0.0, false);
        while let Some(round) = job.round() {
            let (began, status) = (Instant::now(), job.status());
            let span = (1.0 - done) * round.share;
            let outputs = run_round(&pool, &round, |share| {
                (self.on_progress)(Progress { step: &round.step, done: done + span * share, status: &status });
                let late = round.deadline.is_some_and(|deadline| self.started.elapsed() > deadline);
                !wrapping_up && (late || self.interrupt.load(Relaxed))
            });
            drop(round);
            match outputs {
                Err(Failure::Stopped) if !wrapping_up => {
                    wrapping_up = true;
                    job.wrap_up()?;
                }
                outputs => {
                    let clock = Clock { elapsed: self.started.elapsed(), round: began.elapsed(), slots: self.threads };
                    job.absorb(&mut outputs?, &clock)?;
                    job.parts().map_or(Ok(()), &mut on_parts)?;
                    done += span;
                }
            }
        }
        job.into_outcome()
    }
}

/// `watch` gets the finished share of the round every tick, and answers whether to stop.
fn run_round(pool: &rayon::ThreadPool, round: &Round, mut watch: impl FnMut(f64) -> bool) -> Result<Outputs, Failure> {
    const WHOLE: f64 = 1e6;
    let tasks: Vec<_> = tasks_of(round).map(|task| (task, AtomicU32::new(0))).collect();
    let stop = AtomicBool::new(watch(0.0));
    let (sender, finished) = mpsc::channel();
    let mut results: Vec<_> = tasks.iter().map(|_| Err(Failure::Stopped)).collect();
    pool.in_place_scope(|scope| {
        scope.spawn(|_| {
            // `par_bridge` starts tasks in order, so a job can put its long ones first.
            tasks.iter().zip(&mut results).par_bridge().for_each(|(((work, task), reached), result)| {
                let report = |share: f64| reached.store((share * WHOLE) as u32, Relaxed);
                *result = work.run_encoded(task, &Control::new(&stop, &report));
                report(1.0);
            });
            drop::<mpsc::Sender<()>>(sender);
        });
        while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            let reached: f64 = tasks.iter().map(|(_, reached)| f64::from(reached.load(Relaxed))).sum();
            stop.fetch_or(watch(reached / WHOLE / tasks.len().max(1) as f64), Relaxed);
        }
    });
    results.into_iter().collect::<Result<_, _>>().map(Outputs::new)
}

/// Runs a whole job on this thread. This is how a task uses a job of its own, so the job sees no time pass.
pub fn run_inline<J: Job>(mut job: J, control: &Control) -> Result<J::Outcome, Failure> {
    let mut done = 0.0;
    while let Some(round) = job.round() {
        let outputs = tasks_of(&round).map(|(work, task)| work.run_encoded(task, &control.silent()));
        job.absorb(&mut Outputs::new(outputs.collect::<Result<_, _>>()?), &Clock::default())?;
        done += (1.0 - done) * round.share;
        control.reached(done)?;
    }
    job.outcome()
}

fn tasks_of(round: &Round) -> impl Iterator<Item = (&dyn AnyWork, &[u8])> {
    round.batches.iter().flat_map(|batch| batch.tasks.iter().map(|task| (&*batch.work, task.as_slice())))
}
