//! The public service.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::timeout;
use tokio_stream::wrappers::ReceiverStream;
use tonic::codegen::BoxStream;
use tonic::{Request, Response, Status, Streaming};
use tway_proto::jobs_server::Jobs;
use tway_proto::{
    CancelRequest, JobRef, JobState, JobStatus, ListRequest, Parts, PeekRequest, ResultChunk, SubmitRequest, chunks,
};

use crate::Node;
use crate::term::Submission;

const MAX_TRANSFERS: usize = 16;
const MAX_WATCHERS: usize = 10_000;
const MAX_PEEKED_BYTES: usize = 1 << 20;
const MAX_NAME: usize = 200;
/// A transfer that stalls for this long gives up its place.
const STALL: Duration = Duration::from_secs(30);
const WATCH_EVERY: Duration = Duration::from_millis(200);

type Reply<T> = Result<Response<T>, Status>;

pub(super) struct Service {
    node: Arc<Node>,
    /// Each holds a whole request or result in memory.
    transfers: Arc<Semaphore>,
    watchers: Arc<Semaphore>,
}

impl Service {
    pub fn new(node: Arc<Node>) -> Self {
        let (transfers, watchers) = (Semaphore::new(MAX_TRANSFERS).into(), Semaphore::new(MAX_WATCHERS).into());
        Self { node, transfers, watchers }
    }

    async fn receive(&self, mut messages: Streaming<SubmitRequest>) -> Result<Submission, Status> {
        let stalled = |_| Status::deadline_exceeded("the request stalled");
        let first = timeout(STALL, messages.message()).await.map_err(stalled)??.unwrap_or_default();
        let SubmitRequest { kind, mut request, key, label, attachment, age_seconds, size } = first;
        let (mut attachment, limit) = (Vec::from(attachment), self.node.settings.max_payload);
        loop {
            if (request.len() + attachment.len()).max(size as usize) > limit {
                return Err(Status::resource_exhausted(format!(
                    "the request is larger than {limit} bytes, which is the coordinator's --max-payload"
                )));
            }
            let Some(more) = timeout(STALL, messages.message()).await.map_err(stalled)?? else { break };
            request += &more.request;
            attachment.extend_from_slice(&more.attachment);
        }
        // A stream that its client cancels looks like one that has ended.
        if size != 0 && size != (request.len() + attachment.len()) as u64 {
            return Err(Status::invalid_argument("the request does not have the size that it states"));
        }
        let age = Duration::try_from_secs_f64(age_seconds).ok().filter(|age| age.as_secs() < 1 << 24);
        Ok(Submission {
            key: if key.is_empty() { tway_proto::unique_name() } else { key },
            kind: printable(&kind),
            label: printable(&label),
            request: request.into(),
            attachment: attachment.into(),
            age: age.ok_or_else(|| Status::invalid_argument("age_seconds is out of range"))?,
        })
    }
}

/// A name that is short, and cannot steer a terminal.
pub(super) fn printable(name: &str) -> String {
    name.chars().take(MAX_NAME).map(|character| if character.is_control() { ' ' } else { character }).collect()
}

async fn take_place(places: &Arc<Semaphore>) -> Result<OwnedSemaphorePermit, Status> {
    let place = timeout(Duration::from_secs(2), places.clone().acquire_owned()).await.ok().and_then(Result::ok);
    place.ok_or_else(|| Status::unavailable("the coordinator has too many calls at once"))
}

#[tonic::async_trait]
impl Jobs for Service {
    type ListStream = BoxStream<JobStatus>;
    type WatchStream = ReceiverStream<Result<JobStatus, Status>>;
    type FetchStream = BoxStream<ResultChunk>;

    async fn submit(&self, request: Request<Streaming<SubmitRequest>>) -> Reply<JobStatus> {
        let (term, _place) = (self.node.term()?, take_place(&self.transfers).await?);
        term.submit(self.receive(request.into_inner()).await?).await.map(Response::new)
    }

    async fn list(&self, _: Request<ListRequest>) -> Reply<Self::ListStream> {
        let term = self.node.term()?;
        let brief = |status| Ok(JobStatus { steps: Vec::new(), history: Vec::new(), ..status });
        let statuses = term.jobs_by_age().into_iter().map(move |job| brief(job.status(&term.hub)));
        Ok(Response::new(Box::pin(tokio_stream::iter(statuses))))
    }

    async fn get(&self, request: Request<JobRef>) -> Reply<JobStatus> {
        let term = self.node.term()?;
        Ok(Response::new(term.job(&request.get_ref().id)?.status(&term.hub)))
    }

    async fn watch(&self, request: Request<JobRef>) -> Reply<Self::WatchStream> {
        let (term, place) = (self.node.term()?, take_place(&self.watchers).await?);
        let (job, (sender, statuses)) = (term.job(&request.get_ref().id)?, mpsc::channel(1));
        let (mut record, deposed) = (job.record.subscribe(), sender.clone());
        let watching = term.clone().spawn(async move {
            loop {
                let status = job.status(&term.hub);
                let ended = status.has_ended();
                if sender.send(Ok(status)).await.is_err() || ended {
                    return drop(place);
                }
                let _ = timeout(WATCH_EVERY, record.changed()).await;
            }
        });
        tokio::spawn(async move {
            if !matches!(watching.await, Ok(Some(()))) {
                let _ = deposed.send(Err(crate::store::Error::Deposed.into())).await;
            }
        });
        Ok(Response::new(ReceiverStream::new(statuses)))
    }

    async fn cancel(&self, request: Request<CancelRequest>) -> Reply<JobStatus> {
        let CancelRequest { id, discard } = request.get_ref();
        self.node.term()?.cancel(id, *discard).await.map(Response::new)
    }

    async fn peek(&self, request: Request<PeekRequest>) -> Reply<Parts> {
        let PeekRequest { id, skip } = request.get_ref();
        let job = self.node.term()?.job(id)?;
        let live = job.live.lock();
        let parts = live.parts.iter().skip(*skip as usize).scan(0, |bytes, part| {
            *bytes += part.len();
            (*bytes <= MAX_PEEKED_BYTES).then(|| part.to_string())
        });
        Ok(Response::new(Parts { parts: parts.collect() }))
    }

    async fn fetch(&self, request: Request<JobRef>) -> Reply<Self::FetchStream> {
        let (term, place) = (self.node.term()?, take_place(&self.transfers).await?);
        let job = term.job(&request.get_ref().id)?;
        let status = job.status(&term.hub);
        if status.state() != JobState::Done {
            let state = status.state_name();
            return Err(Status::failed_precondition(format!("job {} has no result: its state is {state}", job.id)));
        }
        let record = job.record.borrow().clone();
        let is_wanted = |(digest, _): &mut (String, _)| record.outcome.iter().any(|blob| blob.digest == *digest);
        let kept = term.last_outcome.lock().take_if(is_wanted);
        let outcome = match kept {
            Some((_, outcome)) => outcome.into(),
            None => term.store.get_blob(record.outcome.as_ref()).await?,
        };
        let outcome = String::from_utf8(outcome).map_err(|_| Status::data_loss("the stored outcome is not text"))?;
        let attachment = term.store.get_blob(record.attachment.as_ref()).await?;
        let text = chunks::of_text(outcome).map(|outcome| ResultChunk { outcome, ..Default::default() });
        let bytes =
            chunks::of_bytes(attachment.into()).map(|attachment| ResultChunk { attachment, ..Default::default() });
        let holding_place = move |chunk| {
            let _place = &place;
            Ok(chunk)
        };
        Ok(Response::new(Box::pin(tokio_stream::iter(text.chain(bytes).map(holding_place)))))
    }
}
