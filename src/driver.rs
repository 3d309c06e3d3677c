//! Runs a job where the user asked for it, with progress and Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::Args;
use tway_jobs::{Job, LocalDriver};

use crate::exit::{COULD_NOT_RUN, Trouble, tell};
use crate::progress::Reporter;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(Args)]
pub struct DriverArguments {
    /// Threads to use; the result does not depend on it [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,

    /// Print no progress and no summary
    #[arg(short, long)]
    pub quiet: bool,
}

impl DriverArguments {
    /// `time_limit` only serves the estimate in the progress bar.
    pub fn run<J: Job>(&self, job: J, time_limit: Option<Duration>) -> Result<J::Outcome, Trouble> {
        watch_for_interrupts()?;
        let threads =
            self.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from);
        let mut reporter = Reporter::new(self.quiet, time_limit);
        let on_progress = &mut |progress: tway_jobs::Progress| reporter.show(&progress);
        Ok(LocalDriver { threads, started: *crate::STARTED, interrupt: &INTERRUPTED, on_progress }.run(job)?)
    }
}

pub fn was_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// The first Ctrl-C or termination signal wraps the job up, and the second ends the program.
fn watch_for_interrupts() -> Result<(), Trouble> {
    ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(COULD_NOT_RUN.into());
        }
        tell("\ninterrupted: finishing with the best result so far; interrupt again to quit without it");
    })
    .map_err(|error| Trouble::CouldNotRun(format!("cannot watch for Ctrl-C: {error}")))
}
