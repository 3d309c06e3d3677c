//! One connection to one leader. Tasks and inputs do not outlive it.

use std::collections::HashMap;
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, MissedTickBehavior, sleep_until, timeout};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Status, Streaming};
use tway_jobs::{Failure, codec};
use tway_proto::workers_client::WorkersClient;
use tway_proto::{Beat, Drain, FromWorker, Hello, Start, TaskProgress, TaskRef, ToWorker, from_worker, to_worker};

use crate::Settings;
use crate::pool::{Input, Pool, Running};

const WELCOME_TIMEOUT: Duration = Duration::from_secs(3);
const GOODBYE_TIMEOUT: Duration = Duration::from_secs(1);

type Report = (TaskRef, Result<Vec<u8>, Failure>);

/// The newest leader seen.
#[derive(Default)]
pub(crate) struct Leaders {
    epoch: i64,
    lease: Duration,
    parted: Option<Instant>,
}

impl Leaders {
    pub fn parted(&mut self) {
        self.parted = Some(Instant::now());
    }

    /// A deposed leader steps down within a lease. So a low epoch long after that is an etcd that was set up anew.
    fn admit(&mut self, epoch: i64, lease: Duration) -> Result<(), Status> {
        if epoch < self.epoch && self.parted.is_some_and(|parted| parted.elapsed() < 6 * self.lease) {
            return Err(Status::aborted(format!("refused a deposed leader: epoch {epoch} is before {}", self.epoch)));
        }
        (self.epoch, self.lease) = (epoch, lease);
        Ok(())
    }
}

pub(crate) struct Session {
    pub epoch: i64,
    lease: Duration,
    outgoing: mpsc::UnboundedSender<FromWorker>,
    incoming: Streaming<ToWorker>,
    /// The chunks of the message that is arriving.
    data: Vec<u8>,
    inputs: HashMap<String, Input>,
    tasks: HashMap<TaskRef, (String, Running)>,
}

impl Session {
    pub async fn open(settings: &Settings, leaders: &mut Leaders) -> Result<Self, Status> {
        let mut client = WorkersClient::new(settings.link.connect().await?);
        let (outgoing, messages) = mpsc::unbounded_channel();
        let (name, slots) = (settings.name.clone(), settings.threads as u32);
        let hello = from_worker::Kind::Hello(Hello { name, slots, engine_version: codec::ENGINE_VERSION });
        let _ = outgoing.send(FromWorker { kind: Some(hello), ..Default::default() });
        let greeted = timeout(WELCOME_TIMEOUT, async {
            let mut incoming = client.work(UnboundedReceiverStream::new(messages)).await?.into_inner();
            match incoming.message().await?.and_then(|message| message.kind) {
                Some(to_worker::Kind::Welcome(welcome)) => Ok((incoming, welcome)),
                _ => Err(Status::unavailable("no welcome")),
            }
        });
        let (incoming, welcome) = greeted.await.map_err(|_| Status::unavailable("no answer"))??;
        let (epoch, lease) = (welcome.epoch, Duration::from_millis(welcome.lease_milliseconds.max(100).into()));
        leaders.admit(epoch, lease)?;
        Ok(Self { epoch, lease, outgoing, incoming, data: Vec::new(), inputs: HashMap::new(), tasks: HashMap::new() })
    }

    /// Ends well only after it was told to stop.
    pub async fn serve(
        mut self,
        pool: &Pool,
        grace: Duration,
        stopping: &mut watch::Receiver<bool>,
    ) -> Result<(), Status> {
        let (reporter, mut reports) = mpsc::unbounded_channel();
        let mut beats = tokio::time::interval(self.lease / 5);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut heard, mut leave_by) = (Instant::now(), None);
        while leave_by.is_none() || !self.tasks.is_empty() {
            tokio::select! {
                Some(report) = reports.recv() => self.report(report),
                message = self.incoming.message() => {
                    heard = Instant::now();
                    let message = message?.ok_or_else(|| Status::unavailable("the coordinator hung up"))?;
                    self.obey(message, pool, &reporter)?;
                }
                _ = beats.tick() => {
                    if heard.elapsed() > self.lease {
                        return Err(Status::unavailable("the coordinator was silent for a lease"));
                    }
                    self.beat();
                }
                _ = stopping.changed(), if leave_by.is_none() => {
                    tracing::info!(tasks = self.tasks.len(), "draining");
                    self.send(from_worker::Kind::Drain(Drain {}), Vec::new());
                    leave_by = Some(Instant::now() + grace);
                }
                () = sleep_until(leave_by.unwrap_or(heard)), if leave_by.is_some() => break,
            }
        }
        tracing::info!(handed_back = self.tasks.len(), "leaving");
        drop((self.tasks, self.outgoing));
        // The coordinator hangs up once it has read everything.
        let _ = timeout(GOODBYE_TIMEOUT, async { while let Ok(Some(_)) = self.incoming.message().await {} }).await;
        Ok(())
    }

    fn obey(&mut self, message: ToWorker, pool: &Pool, reporter: &mpsc::UnboundedSender<Report>) -> Result<(), Status> {
        if self.data.len() + message.data.len() > codec::DECODE_LIMIT {
            return Err(Status::resource_exhausted("the coordinator sent an oversized payload"));
        }
        self.data.extend_from_slice(&message.data);
        let Some(kind) = message.kind else { return Ok(()) };
        let data = std::mem::take(&mut self.data);
        match kind {
            to_worker::Kind::Input(input) => drop(self.inputs.insert(input.digest, pool.input(input.name, data))),
            to_worker::Kind::Forget(digest) => drop(self.inputs.remove(&digest)),
            to_worker::Kind::Start(Start { task, job, input }) => {
                let (Some(task), Some(input)) = (task, self.inputs.get(&input)) else {
                    return Err(Status::internal("the coordinator sent a task without its input"));
                };
                tracing::debug!(job, round = task.round, task = task.index, "task received");
                let reporter = reporter.clone();
                let running = pool.start(input.clone(), data, move |result| drop(reporter.send((task, result))));
                self.tasks.insert(task, (job, running));
            }
            to_worker::Kind::Stop(task) => drop(self.tasks.remove(&task)),
            to_worker::Kind::Beat(_) | to_worker::Kind::Welcome(_) => {}
        }
        Ok(())
    }

    fn report(&mut self, (task, result): Report) {
        let Some((job, _)) = self.tasks.remove(&task) else { return };
        match result {
            Ok(output) => self.send(from_worker::Kind::Finished(task), output),
            Err(failure) => {
                tracing::warn!(job, round = task.round, task = task.index, error = %failure, "task failed");
                self.send(from_worker::Kind::Failed(task), codec::encode(&failure));
            }
        }
    }

    fn beat(&self) {
        let tasks = self.tasks.iter().map(|(&task, (_, run))| TaskProgress { task: Some(task), done: run.done() });
        self.send(from_worker::Kind::Beat(Beat { tasks: tasks.collect() }), Vec::new());
    }

    /// A broken connection shows on the incoming side.
    fn send(&self, kind: from_worker::Kind, data: Vec<u8>) {
        kind.with(data.into()).for_each(|message| drop(self.outgoing.send(message)));
    }
}
