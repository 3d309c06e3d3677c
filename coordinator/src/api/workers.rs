//! A worker's session: orders and inputs go out, and outputs come in.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use bytes::Bytes;
use tokio::sync::mpsc;
use tokio::time::{MissedTickBehavior, timeout};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};
use tway_jobs::codec::{self, ENGINE_VERSION};
use tway_proto::workers_server::Workers;
use tway_proto::{Beat, FromWorker, Hello, Start, TaskRef, ToWorker, Welcome, describe, from_worker, to_worker};

use super::jobs::printable;
use crate::Node;
use crate::hub::{Input, Order};
use crate::scheduler::{TaskId, WorkerId};
use crate::term::Term;

const MAX_SLOTS: u32 = 4096;

pub(super) struct Service(pub Arc<Node>);

#[tonic::async_trait]
impl Workers for Service {
    type WorkStream = ReceiverStream<Result<ToWorker, Status>>;

    async fn work(&self, request: Request<Streaming<FromWorker>>) -> Result<Response<Self::WorkStream>, Status> {
        let (term, mut incoming) = (self.0.term()?, request.into_inner());
        let first = timeout(self.0.settings.lease, incoming.message()).await.unwrap_or(Ok(None))?;
        let Some(from_worker::Kind::Hello(Hello { name, slots, engine_version })) = first.and_then(|first| first.kind)
        else {
            return Err(Status::invalid_argument("a worker must say hello first"));
        };
        let name = printable(&name);
        if engine_version != ENGINE_VERSION {
            tracing::warn!(worker = name, engine_version, "refused a worker of another version");
            return Err(Status::failed_precondition(format!(
                "the worker has engine version {engine_version} and the coordinator has {ENGINE_VERSION}; run one \
                 release on both"
            )));
        }
        if !(1..=MAX_SLOTS).contains(&slots) {
            return Err(Status::failed_precondition(format!("a worker must have from 1 to {MAX_SLOTS} threads")));
        }
        let joined = term.hub.join(name.clone(), slots as usize);
        let (id, orders) = joined.ok_or_else(|| Status::resource_exhausted("the cluster has too many workers"))?;
        tracing::info!(worker = name, slots, "worker joined");
        let (outgoing, messages) = mpsc::channel(8);
        let session = Session { term: term.clone(), id, outgoing };
        term.spawn(async move {
            let Err(end) = tokio::try_join!(session.read(incoming), session.write(orders));
            let reason = describe(&end);
            tracing::info!(worker = name, reason, "worker left");
            session.term.hub.leave(id, &reason);
            let _ = session.outgoing.try_send(Err(Status::aborted(reason)));
        });
        Ok(Response::new(ReceiverStream::new(messages)))
    }
}

struct Session {
    term: Arc<Term>,
    id: WorkerId,
    outgoing: mpsc::Sender<Result<ToWorker, Status>>,
}

/// Each half of a session runs until it fails.
type Ended = Result<std::convert::Infallible, Status>;

impl Session {
    async fn read(&self, mut incoming: Streaming<FromWorker>) -> Ended {
        let (hub, settings, mut data) = (&self.term.hub, &self.term.node.settings, Vec::new());
        loop {
            let heard = timeout(settings.lease, incoming.message()).await;
            let message = heard.map_err(|_| Status::aborted("the worker was silent for a lease"))??;
            let message = message.ok_or_else(hung_up)?;
            if data.len() + message.data.len() > settings.max_payload {
                return Err(Status::aborted("an output is larger than the coordinator's --max-payload"));
            }
            data.extend_from_slice(&message.data);
            let Some(kind) = message.kind else { continue };
            let data = std::mem::take(&mut data);
            match kind {
                from_worker::Kind::Finished(task) => {
                    codec::check(&data).map_err(|failure| Status::aborted(failure.to_string()))?;
                    hub.report(self.id, task.into(), Ok(data));
                }
                from_worker::Kind::Failed(task) => {
                    hub.report(self.id, task.into(), Err(codec::decode(&data).unwrap_or_else(|corrupt| corrupt)));
                }
                from_worker::Kind::Beat(beat) => {
                    hub.progress(beat.tasks.iter().filter_map(|task| Some((task.task?.into(), task.done))));
                }
                from_worker::Kind::Drain(_) => hub.drain(self.id),
                from_worker::Kind::Hello(_) => {}
            }
        }
    }

    async fn write(&self, mut orders: mpsc::UnboundedReceiver<Order>) -> Ended {
        let lease = self.term.node.settings.lease;
        let welcome = Welcome { epoch: self.term.store.leadership.epoch, lease_milliseconds: lease.as_millis() as u32 };
        self.send(to_worker::Kind::Welcome(welcome), Bytes::new()).await?;
        let mut sent = HashMap::<String, Weak<Input>>::new();
        let mut beats = tokio::time::interval(lease / 5);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let order = tokio::select! {
                order = orders.recv() => Some(order.ok_or_else(hung_up)?),
                _ = beats.tick() => None,
            };
            // This comes before a new input, so that a worker does not hold it beside the old.
            if !matches!(&order, Some(Order::Start { task, .. }) if sent.contains_key(&task.input.digest)) {
                for (digest, _) in sent.extract_if(|_, input| input.strong_count() == 0).collect::<Vec<_>>() {
                    self.send(to_worker::Kind::Forget(digest), Bytes::new()).await?;
                }
            }
            match order {
                Some(Order::Start { id, job, task }) => {
                    let Input { name, digest, bytes } = &*task.input;
                    if sent.insert(digest.clone(), Arc::downgrade(&task.input)).is_none() {
                        self.term.node.metrics.input_bytes.inc_by(bytes.len() as u64);
                        let input = tway_proto::Input { digest: digest.clone(), name: (*name).into() };
                        self.send(to_worker::Kind::Input(input), bytes.clone()).await?;
                    }
                    let start = Start { task: Some(id.into()), job, input: digest.clone() };
                    self.send(to_worker::Kind::Start(start), task.bytes).await?;
                }
                Some(Order::Stop(task)) => self.send(to_worker::Kind::Stop(task.into()), Bytes::new()).await?,
                None => self.send(to_worker::Kind::Beat(Beat::default()), Bytes::new()).await?,
            }
        }
    }

    async fn send(&self, kind: to_worker::Kind, data: Bytes) -> Result<(), Status> {
        for message in kind.with(data) {
            if self.outgoing.send(Ok(message)).await.is_err() {
                // The reading half ends the session, after the outputs that are still on their way.
                std::future::pending::<()>().await;
            }
        }
        if self.term.store.leadership.holds() { Ok(()) } else { Err(crate::store::Error::Deposed.into()) }
    }
}

fn hung_up() -> Status {
    Status::aborted("the worker hung up")
}

impl From<TaskRef> for TaskId {
    fn from(task: TaskRef) -> Self {
        Self { round: task.round, index: task.index as usize }
    }
}

impl From<TaskId> for TaskRef {
    fn from(task: TaskId) -> Self {
        Self { round: task.round, index: task.index as u64 }
    }
}
