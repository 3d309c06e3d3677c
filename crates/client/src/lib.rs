//! Talks to a cluster. Every call follows a change of leader by itself, and is safe to repeat.

mod rows;

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
pub use rows::RunNode;
use tokio_stream::StreamExt;
use tonic::{Code, Status};
use tway_proto::jobs_client::JobsClient;
use tway_proto::{
    Backoff, CancelRequest, Connection, JobRef, Link, ListRequest, PeekRequest, SubmitRequest, chunks, describe,
};
pub use tway_proto::{JobState, JobStatus};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request is wrong, or names no job.
    #[error("{0}")]
    Invalid(String),
    /// The cluster will not do it.
    #[error("{0}")]
    Refused(String),
    /// No leader answered for as long as the client's patience.
    #[error("the cluster is not available: {0}")]
    Unavailable(String),
}

pub struct Submission {
    pub kind: String,
    /// For people.
    pub label: String,
    /// In JSON.
    pub request: Arc<str>,
    /// Comes back with the result.
    pub attachment: Bytes,
    /// The moment from which the job's age counts.
    pub started: Instant,
}

#[derive(Default)]
pub struct Fetched {
    /// In JSON.
    pub outcome: String,
    pub attachment: Vec<u8>,
}

#[derive(Clone)]
pub struct Client {
    link: Link,
    connection: Option<Connection>,
    patience: Duration,
    on_outage: fn(&str),
}

/// A call's run of failures.
#[derive(Default)]
struct Outage {
    since: Option<Instant>,
    backoff: Backoff,
    /// The last failure at each coordinator.
    causes: Vec<String>,
    told: bool,
}

impl Client {
    /// A call gives up after `patience` without a leader. `on_outage` hears why, once for each outage that lasts.
    pub fn new(link: Link, patience: Duration, on_outage: fn(&str)) -> Self {
        Self { link, connection: None, patience, on_outage }
    }

    pub async fn submit(&mut self, submission: &Submission) -> Result<JobStatus, Error> {
        let Submission { kind, label, request, attachment, started } = submission;
        // Each attempt has the same key, so a lost reply makes no second job.
        let key = tway_proto::unique_name();
        self.call(async |jobs| {
            let first = SubmitRequest {
                kind: kind.clone(),
                key: key.clone(),
                label: label.clone(),
                age_seconds: started.elapsed().as_secs_f64(),
                size: (request.len() + attachment.len()) as u64,
                ..Default::default()
            };
            let text = chunks::of_text(request.clone()).map(|request| SubmitRequest { request, ..Default::default() });
            let bytes = chunks::of_bytes(attachment.clone())
                .map(|attachment| SubmitRequest { attachment, ..Default::default() });
            let messages: Vec<_> = [first].into_iter().chain(text).chain(bytes).collect();
            Ok(jobs.submit(tokio_stream::iter(messages)).await?.into_inner())
        })
        .await
    }

    pub async fn list(&mut self) -> Result<Vec<JobStatus>, Error> {
        self.call(async |jobs| jobs.list(ListRequest {}).await?.into_inner().collect().await).await
    }

    pub async fn status(&mut self, id: &str) -> Result<JobStatus, Error> {
        self.call(async |jobs| Ok(jobs.get(JobRef { id: id.into() }).await?.into_inner())).await
    }

    pub async fn cancel(&mut self, id: &str, discard: bool) -> Result<JobStatus, Error> {
        self.call(async |jobs| Ok(jobs.cancel(CancelRequest { id: id.into(), discard }).await?.into_inner())).await
    }

    /// Reports each status, and returns the last once the job has ended.
    pub async fn watch(&mut self, id: &str, mut on_status: impl FnMut(&JobStatus)) -> Result<JobStatus, Error> {
        let mut outage = Outage::default();
        loop {
            let attempt = async {
                let mut statuses =
                    JobsClient::new(self.connected().await?).watch(JobRef { id: id.into() }).await?.into_inner();
                while let Some(status) = statuses.message().await? {
                    outage = Outage::default();
                    on_status(&status);
                    if status.has_ended() {
                        return Ok(status);
                    }
                }
                Err(Status::unavailable("the coordinator hung up"))
            };
            match attempt.await {
                Ok(status) => return Ok(status),
                Err(status) => self.recover(&status, &mut outage).await?,
            }
        }
    }

    /// The next leading parts of a running job's outcome, if any are ready.
    pub async fn peek(&mut self, id: &str, skip: u64) -> Result<Vec<String>, Error> {
        self.call(async |jobs| Ok(jobs.peek(PeekRequest { id: id.into(), skip }).await?.into_inner().parts)).await
    }

    pub async fn fetch(&mut self, id: &str) -> Result<Fetched, Error> {
        self.call(async |jobs| {
            let mut chunks = jobs.fetch(JobRef { id: id.into() }).await?.into_inner();
            let mut fetched = Fetched::default();
            while let Some(chunk) = chunks.message().await? {
                fetched.outcome += &chunk.outcome;
                fetched.attachment.extend_from_slice(&chunk.attachment);
            }
            Ok(fetched)
        })
        .await
    }

    async fn call<T>(
        &mut self,
        request: impl AsyncFn(&mut JobsClient<Connection>) -> Result<T, Status>,
    ) -> Result<T, Error> {
        self.call_on(async |connection| request(&mut JobsClient::new(connection)).await).await
    }

    async fn call_on<T>(&mut self, request: impl AsyncFn(Connection) -> Result<T, Status>) -> Result<T, Error> {
        let mut outage = Outage::default();
        loop {
            match async { request(self.connected().await?).await }.await {
                Ok(reply) => return Ok(reply),
                Err(status) => self.recover(&status, &mut outage).await?,
            }
        }
    }

    async fn connected(&mut self) -> Result<Connection, Status> {
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.link.connect().await?,
        };
        Ok(self.connection.insert(connection).clone())
    }

    /// Moves on to the next coordinator, unless trying again cannot help.
    async fn recover(&mut self, status: &Status, outage: &mut Outage) -> Result<(), Error> {
        // A status with a source comes from the transport, whatever its code.
        let answered = std::error::Error::source(status).is_none();
        match status.code() {
            Code::InvalidArgument | Code::NotFound if answered => return Err(Error::Invalid(describe(status))),
            Code::Unavailable | Code::Unknown | Code::Internal | Code::Cancelled | Code::DeadlineExceeded => {}
            _ if answered => return Err(Error::Refused(describe(status))),
            _ => {}
        }
        outage.causes.push(format!("{}: {}", self.link.url(), describe(status)));
        self.connection = None;
        self.link.try_next();
        let lasted = outage.since.get_or_insert_with(Instant::now).elapsed();
        if outage.causes.len() == self.link.coordinators() {
            let causes = std::mem::take(&mut outage.causes).join("; ");
            if lasted >= self.patience {
                return Err(Error::Unavailable(causes));
            }
            if lasted > Duration::from_secs(1) && !std::mem::replace(&mut outage.told, true) {
                (self.on_outage)(&causes);
            }
            tokio::time::sleep(outage.backoff.pause()).await;
        }
        Ok(())
    }
}
