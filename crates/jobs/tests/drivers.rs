//! Every driver gives the same outcome, and ends a job early in the same way.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Clock, Control, Failure, Job, LocalDriver, Outputs, Registry, Round, Work, run_inline};

/// Multiplies by its input, or waits to be stopped when that is zero.
#[derive(Serialize, Deserialize)]
struct Times(u64);

impl Work for Times {
    const NAME: &'static str = "times";
    type Task = u64;
    type Output = u64;

    fn run(&self, task: u64, control: &Control) -> Result<u64, Failure> {
        if self.0 == 0 {
            loop {
                control.reached(0.5)?;
            }
        }
        Ok(self.0 * task)
    }
}

#[derive(Serialize, Deserialize)]
struct Tables {
    factors: Vec<u64>,
    deadline: Option<Duration>,
    products: Vec<u64>,
}

impl Job for Tables {
    const KIND: &'static str = "tables";
    type Request = Vec<u64>;
    type Outcome = Vec<u64>;

    fn start(factors: Vec<u64>) -> Result<Self, Failure> {
        Ok(Self { factors, deadline: None, products: Vec::new() })
    }

    fn round(&self) -> Option<Round> {
        let batch = Batch::new::<Times>(Times(*self.factors.first()?), 1..=3);
        Some(Round { deadline: self.deadline, ..Round::new("multiply", batch) })
    }

    fn absorb(&mut self, outputs: &mut Outputs, _: &Clock) -> Result<(), Failure> {
        self.factors.remove(0);
        self.products.extend(outputs.take::<Times>(3)?);
        Ok(())
    }

    fn wrap_up(&mut self) -> Result<(), Failure> {
        self.factors = vec![100];
        Ok(())
    }

    fn outcome(&self) -> Result<Vec<u64>, Failure> {
        Ok(self.products.clone())
    }
}

fn on_threads(job: Tables, threads: usize) -> Vec<u64> {
    let interrupt = &AtomicBool::new(false);
    LocalDriver { threads, started: Instant::now(), interrupt, on_progress: &mut |_| {} }.run(job).unwrap()
}

#[test]
fn outputs_come_in_task_order_on_every_driver() {
    let job = || Tables::start(vec![2, 10]).unwrap();
    let expected = [2, 4, 6, 10, 20, 30];
    assert_eq!(on_threads(job(), 1), expected);
    assert_eq!(on_threads(job(), 5), expected);
    assert_eq!(run_inline(job(), &Control::detached()).unwrap(), expected);
}

#[test]
fn a_job_runs_from_bytes_alone() {
    let registry = Registry::default().with_job::<Tables>().with_work::<Times>();
    let mut job = registry.start("tables", b"[2, 10]").unwrap();
    while let Some(round) = job.round() {
        let batch = &round.batches[0];
        let work = registry.work(batch.work.name(), &batch.work.encode()).unwrap();
        let outputs = batch.tasks.iter().map(|task| work.run_encoded(task, &Control::detached()).unwrap());
        job = registry.resume("tables", &job.save()).unwrap();
        job.absorb(&mut Outputs::new(outputs.collect()), &Clock::default()).unwrap();
    }
    assert_eq!(job.outcome().unwrap(), b"[2,4,6,10,20,30]");
    assert!(matches!(registry.start("chairs", b"[]"), Err(Failure::Invalid(message)) if message.contains("tables")));
}

#[test]
fn a_round_past_its_deadline_is_dropped_and_the_job_wraps_up() {
    let job = Tables { deadline: Some(Duration::from_millis(20)), ..Tables::start(vec![0]).unwrap() };
    assert_eq!(on_threads(job, 2), [100, 200, 300]);
}

#[test]
fn an_interrupt_keeps_the_finished_rounds() {
    let interrupt = &AtomicBool::new(false);
    let mut job = Tables::start(vec![0]).unwrap();
    job.products.push(7);
    let on_progress = &mut |progress: tway_jobs::Progress| interrupt.store(progress.done > 0.0, Ordering::Relaxed);
    let outcome = LocalDriver { threads: 2, started: Instant::now(), interrupt, on_progress }.run(job);
    assert_eq!(outcome.unwrap(), [7, 100, 200, 300]);
}
