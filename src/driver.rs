//! Runs a job where the user asked for it, with progress and Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::Args;
use tokio::runtime::Builder;
use tokio::sync::mpsc::Sender;
use tway_client::{Client, Submission};
use tway_jobs::{Failure, Job, LocalDriver, Part};

use crate::brief::Brief;
use crate::exit::{Trouble, tell};
use crate::output::Destination;
use crate::progress::Reporter;
use crate::remote::{self, ClientArguments};
use crate::service::{Interrupt, block_on};

const PEEK_EVERY: Duration = Duration::from_millis(20);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(Args)]
pub struct ThreadArguments {
    /// Threads to use on this machine; the result does not depend on it [default: all cores]
    #[arg(long, value_name = "N", env = "TWAY_THREADS", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

impl ThreadArguments {
    pub fn count(&self) -> usize {
        self.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from)
    }
}

#[derive(Args)]
pub struct DriverArguments {
    #[command(flatten)]
    pub threads: ThreadArguments,

    /// Print no progress and no summary
    #[arg(short, long)]
    pub quiet: bool,

    /// Run on the cluster with these coordinators; the result is the same
    #[arg(long, value_name = "URL[,URL...]", value_delimiter = ',', help_heading = "Cluster")]
    cluster: Vec<String>,

    /// Print the job's ID and leave; `tway job fetch` gets the result
    #[arg(long, requires = "cluster", help_heading = "Cluster")]
    detach: bool,

    #[command(flatten)]
    client: ClientArguments,
}

impl DriverArguments {
    /// `None` if the job was left to a cluster.
    pub fn run<J: Job>(&self, request: J::Request, brief: &Brief) -> Result<Option<J::Outcome>, Trouble> {
        self.stream::<J>(request, brief, None)
    }

    /// Sends the leading parts of the outcome while the job runs, and stops the job if nobody takes them any more.
    /// The outcome of a cluster has those parts again.
    pub fn stream<J: Job>(
        &self,
        request: J::Request,
        brief: &Brief,
        parts: Option<Sender<Vec<Part>>>,
    ) -> Result<Option<J::Outcome>, Trouble> {
        let mut reporter = Reporter::new(self.quiet, brief.time_limit);
        if !self.cluster.is_empty() {
            return block_on(Builder::new_current_thread(), self.run_on_cluster::<J>(request, brief, reporter, parts));
        }
        let job = J::start(request)?;
        crate::memory::check(job.memory())?;
        watch_for_interrupts()?;
        let on_progress = &mut |progress: tway_jobs::Progress| reporter.show(&progress);
        let (threads, started) = (self.threads.count(), *crate::STARTED);
        let send = |ready: &mut Vec<Part>| match &parts {
            Some(parts) => parts.blocking_send(std::mem::take(ready)).map_err(|_| Failure::Stopped),
            None => Ok(()),
        };
        Ok(Some(LocalDriver { threads, started, interrupt: &INTERRUPTED, on_progress }.stream(job, send)?))
    }

    async fn run_on_cluster<J: Job>(
        &self,
        request: J::Request,
        brief: &Brief<'_>,
        mut reporter: Reporter,
        parts: Option<Sender<Vec<Part>>>,
    ) -> Result<Option<J::Outcome>, Trouble> {
        let mut client = self.client.connect(&self.cluster)?;
        let submission = Submission {
            kind: J::KIND.into(),
            label: brief.label(),
            request: serde_json::to_string(&request).expect("a request is plain data").into(),
            attachment: brief.attachment().into(),
            started: *crate::STARTED,
        };
        drop(request);
        let id = client.submit(&submission).await?.id;
        drop(submission);
        if self.detach {
            return Destination::Stdout.write(|out| writeln!(out, "{id}")).map(|()| None);
        }
        let (interrupt, mut canceller) = (watch_for_interrupts()?, client.clone());
        let cancel = async {
            tokio::select! {
                () = interrupt.received() => {}
                Some(()) = relay(&mut canceller, &id, parts) => {}
            }
            canceller.cancel(&id, false).await
        };
        let fetched = async {
            let status = tokio::select! {
                status = client.watch(&id, |status| reporter.show_remote(status)) => status?,
                Err(error) = cancel => return Err(error),
            };
            match remote::check_done(&status) {
                Ok(()) => client.fetch(&id).await.map(Ok),
                Err(trouble) => Ok(Err(trouble)),
            }
        };
        let fetched = fetched.await.map_err(|error| {
            Trouble::CouldNotRun(format!("{error}; `tway job fetch {id}` gets the result if the job goes on"))
        })??;
        remote::outcome::<J>(&fetched.outcome).map(Some)
    }
}

/// `Some` once the parts are no longer wanted. If the cluster does not give them, they come with the outcome.
async fn relay(client: &mut Client, id: &str, parts: Option<Sender<Vec<Part>>>) -> Option<()> {
    let (parts, mut sent) = (parts?, 0);
    while !parts.is_closed() {
        let ready = client.peek(id, sent).await.ok()?;
        sent += ready.len() as u64;
        if ready.is_empty() {
            tokio::time::sleep(PEEK_EVERY).await;
        } else {
            let _ = parts.send(ready.into_iter().map(Part::from).collect()).await;
        }
    }
    Some(())
}

pub fn was_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

fn watch_for_interrupts() -> Result<Interrupt, Trouble> {
    Interrupt::watch(|| {
        INTERRUPTED.store(true, Ordering::Relaxed);
        tell("\ninterrupted: finishing with the best result so far; interrupt again to quit without it");
    })
}
