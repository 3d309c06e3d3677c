//! `tway job`

use std::io::{self, Write};
use std::time::Duration;

use clap::{Args, Subcommand};
use serde_json::json;
use tokio::runtime::Builder;
use tway_client::{Client, JobStatus};
use tway_engine::{Generate, Verify};
use tway_jobs::Job as _;
use tway_scenario::{CheckModel, FindTraces};

use crate::brief::Brief;
use crate::coverage_report::Report;
use crate::exit::{Answer, Trouble, tell};
use crate::output::{Destination, SuiteOutput};
use crate::progress::Reporter;
use crate::remote::{ClientArguments, check_done, outcome};
use crate::service::block_on;

/// List, follow, cancel and fetch the jobs of a cluster
#[derive(Args)]
pub struct Job {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List the jobs, newest first
    List(Common),
    /// Show a job's state, steps and rows
    Status(OneJob),
    /// Follow a job until it ends
    Watch(OneJob),
    /// End a job early; a search keeps its best suite
    Cancel {
        #[command(flatten)]
        job: OneJob,
        /// Stop at once, and keep no result
        #[arg(long)]
        discard: bool,
    },
    /// Wait for a job, and write its result as the command that started it would have
    Fetch {
        #[command(flatten)]
        job: OneJob,
        #[command(flatten)]
        output: SuiteOutput,
        /// Print no progress and no summary
        #[arg(short, long)]
        quiet: bool,
    },
}

#[derive(Args)]
struct OneJob {
    /// As `--detach` or `tway job list` prints it
    id: String,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Common {
    /// The cluster's coordinators
    #[arg(long, value_name = "URL[,URL...]", env = "TWAY_CLUSTER", value_delimiter = ',', required = true)]
    cluster: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    client: ClientArguments,
}

impl Job {
    pub fn run(self) -> Result<Answer, Trouble> {
        block_on(Builder::new_current_thread(), async {
            match self.action {
                Action::List(common) => common.list().await,
                Action::Status(job) => job.print(&job.common.connect()?.status(&job.id).await?),
                Action::Watch(job) => job.watch().await,
                Action::Cancel { job, discard } => job.print(&job.common.connect()?.cancel(&job.id, discard).await?),
                Action::Fetch { job, output, quiet } => job.fetch(&output, quiet).await,
            }
        })
    }
}

impl Common {
    fn connect(&self) -> Result<Client, Trouble> {
        self.client.connect(&self.cluster)
    }

    async fn list(&self) -> Result<Answer, Trouble> {
        let jobs = self.connect()?.list().await?;
        Destination::Stdout.write(|out| {
            if self.json {
                return writeln!(out, "{}", jobs.iter().map(to_json).collect::<serde_json::Value>());
            }
            writeln!(out, "{:16}  {:9}  {:>4}  {:>7}  {:>10}  JOB", "ID", "STATE", "DONE", "ROWS", "TIME")?;
            jobs.iter().try_for_each(|job| {
                let JobStatus { id, kind, label, seconds, .. } = job;
                let (state, done) = (job.state_name(), 100.0 * job.done);
                let rows = job.rows.map_or("-".into(), |rows| rows.to_string());
                writeln!(out, "{id:16}  {state:9}  {done:3.0}%  {rows:>7}  {seconds:8.1} s  {kind} {label}")
            })
        })?;
        Ok(Answer::Yes)
    }
}

impl OneJob {
    fn print(&self, job: &JobStatus) -> Result<Answer, Trouble> {
        Destination::Stdout
            .write(|out| if self.common.json { writeln!(out, "{}", to_json(job)) } else { write_text(job, out) })?;
        Ok(Answer::Yes)
    }

    async fn watch(&self) -> Result<Answer, Trouble> {
        let mut reporter = Reporter::new(self.common.json, None);
        let on_status = |job: &JobStatus| {
            reporter.show_remote(job);
            if self.common.json && !job.has_ended() {
                let _ = self.print(job);
            }
        };
        let last = self.common.connect()?.watch(&self.id, on_status).await?;
        drop(reporter);
        self.print(&last)?;
        check_done(&last).map(|()| Answer::Yes)
    }

    async fn fetch(&self, output: &SuiteOutput, quiet: bool) -> Result<Answer, Trouble> {
        let ((destination, format), mut client) = (output.open()?, self.common.connect()?);
        let mut reporter = Reporter::new(quiet, None);
        let job = client.watch(&self.id, move |job| reporter.show_remote(job)).await?;
        check_done(&job)?;
        let fetched = client.fetch(&self.id).await?;
        match (&*job.kind, Brief::from_attachment(&fetched.attachment)?) {
            (Generate::KIND, Some(brief)) => {
                let outcome = outcome::<Generate>(&fetched.outcome)?;
                let format = if self.common.json { tway_model::suite::Format::Json } else { format };
                let summary = crate::generate::deliver(outcome, &brief.model, &destination, format)?;
                if !quiet {
                    let took = Duration::try_from_secs_f64(job.seconds).unwrap_or_default();
                    tell(crate::summary::with_time(&summary, took, job.cancel_requested));
                }
                Ok(Answer::Yes)
            }
            (Verify::KIND, Some(brief)) => {
                let coverage = &outcome::<Verify>(&fetched.outcome)?;
                Report { model: &brief.model, rows: brief.rows, coverage }.deliver(self.common.json, &destination)
            }
            (FindTraces::KIND, Some(_)) => {
                crate::scenario::deliver_traces(&outcome::<FindTraces>(&fetched.outcome)?, quiet, &destination)
            }
            (CheckModel::KIND, Some(_)) => crate::scenario::deliver_findings(
                &outcome::<CheckModel>(&fetched.outcome)?,
                self.common.json,
                &destination,
            ),
            _ => destination.write(|out| writeln!(out, "{}", fetched.outcome)).map(|()| Answer::Yes),
        }
    }
}

fn write_text(job: &JobStatus, out: &mut dyn Write) -> io::Result<()> {
    let JobStatus { id, kind, label, step, tasks_running, tasks_queued, seconds, serial_seconds, .. } = job;
    let cancelled = if job.cancel_requested { " (asked to stop early)" } else { "" };
    let reason = if job.reason.is_empty() { String::new() } else { format!(": {}", job.reason) };
    writeln!(out, "job:    {id}, {kind} {label}\nstate:  {}{cancelled}{reason}", job.state_name())?;
    if !step.is_empty() {
        let done = 100.0 * job.done;
        writeln!(out, "step:   {step}, {tasks_running} tasks running, {tasks_queued} queued, {done:.0}% done")?;
    }
    if let (Some(rows), Some(bound)) = (job.rows, job.lower_bound) {
        writeln!(out, "rows:   {rows} (lower bound {bound})")?;
    }
    writeln!(out, "time:   {seconds:.2} s, of which {serial_seconds:.2} s on the coordinator")?;
    if !job.steps.is_empty() {
        writeln!(out, "\n{:16} {:>7} {:>8} {:>9}", "STEP", "ROUNDS", "TASKS", "SECONDS")?;
    }
    (job.steps.iter())
        .try_for_each(|step| writeln!(out, "{:16} {:7} {:8} {:9.2}", step.name, step.rounds, step.tasks, step.seconds))
}

fn to_json(job: &JobStatus) -> serde_json::Value {
    let steps = (job.steps.iter())
        .map(|step| json!({"name": step.name, "rounds": step.rounds, "tasks": step.tasks, "seconds": step.seconds}));
    let history = job.history.iter().map(|point| json!({"seconds": point.seconds, "rows": point.rows}));
    json!({
        "id": job.id, "kind": job.kind, "label": job.label, "state": job.state_name(), "reason": job.reason,
        "cancel_requested": job.cancel_requested, "submitted_at": job.submitted_at, "seconds": job.seconds,
        "serial_seconds": job.serial_seconds, "done": job.done, "step": job.step, "tasks_queued": job.tasks_queued,
        "tasks_running": job.tasks_running, "rows": job.rows, "lower_bound": job.lower_bound,
        "steps": steps.collect::<Vec<_>>(), "history": history.collect::<Vec<_>>(),
    })
}
