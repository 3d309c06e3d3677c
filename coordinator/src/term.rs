//! One coordinator's time as the leader: its jobs, from submission to expiry.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::{RwLock, watch};
use tokio::task::JoinHandle;
use tonic::Status;
use tway_jobs::{AnyJob, Failure};
use tway_proto::{Backoff, Blob, JobRecord, JobState, JobStatus};

use crate::hub::Hub;
use crate::job::{self, Job};
use crate::queue::Runs;
use crate::runner::Runner;
use crate::store::{self, Packed, Store};
use crate::{Node, off_runtime};

const TICK: Duration = Duration::from_millis(100);
const SWEEP_EVERY: Duration = Duration::from_secs(60);
/// Jobs that have ended count until they expire.
const MAX_KEPT: usize = 100_000;

pub(crate) struct Term {
    pub node: Arc<Node>,
    pub store: Store,
    pub hub: Hub,
    pub runs: Runs,
    /// The digest and bytes of the last outcome, until someone fetches it. Its client is most likely about to.
    pub last_outcome: Mutex<Option<(String, Bytes)>>,
    jobs: Mutex<BTreeMap<String, Arc<Job>>>,
    /// Submissions share it and a sweep takes it, since their blobs have no record yet.
    sweeping: RwLock<()>,
    /// Submissions that might have one ID take the same lock.
    submitting: [tokio::sync::Mutex<()>; 16],
    ended: watch::Sender<bool>,
}

#[derive(Default)]
pub(crate) struct Submission {
    pub key: String,
    pub kind: String,
    pub label: String,
    pub request: Bytes,
    pub attachment: Bytes,
    pub age: Duration,
}

impl Term {
    pub async fn begin(node: Arc<Node>, store: Store) -> Result<Arc<Self>, store::Error> {
        let records = store.jobs().await?;
        let (hub, (last_outcome, jobs, sweeping, submitting, ended)) =
            (Hub::new(node.metrics.clone()), Default::default());
        let term =
            Arc::new(Self { node, store, hub, runs: Runs::new(), last_outcome, jobs, sweeping, submitting, ended });
        records.into_iter().for_each(|record| drop(term.adopt(record, None)));
        term.spawn(term.clone().tick());
        term.spawn(term.clone().keep_house());
        Ok(term)
    }

    pub fn end(&self) {
        self.ended.send_replace(true);
    }

    /// Runs something until it is done, or the term is.
    pub fn spawn<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> JoinHandle<Option<T>> {
        let mut ended = self.ended.subscribe();
        tokio::spawn(async move {
            tokio::select! {
                biased;
                _ = ended.wait_for(|&ended| ended) => None,
                value = work => Some(value),
            }
        })
    }

    /// Runs a write to its end even if the caller hangs up, so that memory and etcd stay in step.
    async fn complete<T: Send + 'static>(
        &self,
        write: impl Future<Output = Result<T, Status>> + Send + 'static,
    ) -> Result<T, Status> {
        self.spawn(write).await.ok().flatten().unwrap_or_else(|| Err(store::Error::Deposed.into()))
    }

    pub fn job(&self, id: &str) -> Result<Arc<Job>, Status> {
        let keep = humantime::format_duration(self.node.settings.keep).to_string();
        let keep = ["day", "month", "year"].iter().fold(keep, |text, unit| text.replace(unit, &format!(" {unit}")));
        let missing = || Status::not_found(format!("there is no job `{id:.64}`; jobs expire {keep} after they end"));
        self.jobs.lock().get(id).cloned().ok_or_else(missing)
    }

    pub fn jobs(&self) -> Vec<Arc<Job>> {
        self.jobs.lock().values().cloned().collect()
    }

    /// Newest first.
    pub fn jobs_by_age(&self) -> Vec<Arc<Job>> {
        let mut jobs = self.jobs();
        jobs.sort_by_cached_key(|job| job.age());
        jobs
    }

    pub async fn start(&self, kind: String, request: Bytes) -> Result<Box<dyn AnyJob>, Failure> {
        let node = self.node.clone();
        off_runtime(move || Failure::contain(|| node.registry.start(&kind, &request))).await
    }

    pub async fn submit(self: &Arc<Self>, submission: Submission) -> Result<JobStatus, Status> {
        self.complete(self.clone().admit(submission)).await
    }

    pub async fn cancel(self: &Arc<Self>, id: &str, discard: bool) -> Result<JobStatus, Status> {
        let (term, job) = (self.clone(), self.job(id)?);
        self.complete(async move {
            let change = |record: &mut JobRecord| {
                record.status.get_or_insert_default().cancel_requested = true;
                record.discard |= discard;
            };
            job.update(&term.store, change).await?;
            tracing::info!(job = job.id, discard, "job cancelled");
            Ok(job.status(&term.hub))
        })
        .await
    }

    async fn admit(self: Arc<Self>, submission: Submission) -> Result<JobStatus, Status> {
        let Submission { key, kind, label, request, attachment, age } = submission;
        let submitted_at = job::now() - age.as_secs_f64();
        let id = tway_proto::digest(key.as_bytes())[..16].to_owned();
        let (packed, started) = tokio::join!(Packed::new(request.clone()), self.start(kind.clone(), request));
        let _no_sweep = self.sweeping.read().await;
        let _no_twin = self.submitting[usize::from_str_radix(&id[..1], 16).unwrap_or(0)].lock().await;
        if let Ok(job) = self.job(&id) {
            let same = job.record.borrow().request.as_ref().is_some_and(|stored| stored.digest == packed.digest);
            let status = Some(job.status(&self.hub)).filter(|status| same && status.kind == kind);
            return status.ok_or_else(|| Status::already_exists(format!("job {id} has this key and another request")));
        }
        let started = started.map_err(|failure| match failure {
            Failure::Invalid(message) => Status::invalid_argument(format!("{message:.2000}")),
            other => Status::failed_precondition(other.to_string()),
        })?;
        self.check_count()?;
        let attachment = if attachment.is_empty() { None } else { Some(Packed::new(attachment).await) };
        self.store.check_room(packed.bytes.len() + attachment.as_ref().map_or(0, |packed| packed.bytes.len())).await?;
        let state = JobState::Running.into();
        let status = JobStatus { id: id.clone(), kind, label, state, submitted_at, ..JobStatus::default() };
        let request = Some(self.store.put_blob(&id, &packed).await?);
        let mut record = JobRecord { status: Some(status.clone()), request, ..JobRecord::default() };
        if let Some(attachment) = attachment {
            record.attachment = Some(self.store.put_blob(&id, &attachment).await?);
        }
        if let Err(error) = self.store.put_job(&id, &record).await {
            self.retract(&id).await;
            return Err(error.into());
        }
        tracing::info!(job = id, kind = status.kind, label = status.label, "job submitted");
        Ok(self.adopt(record, Some(started)).status(&self.hub))
    }

    /// A write that failed may have been applied. If that cannot be undone, the next term finds out from etcd.
    async fn retract(&self, id: &str) {
        let mut backoff = Backoff::default();
        while let Err(store::Error::Etcd(_)) = self.store.delete_job(id).await {
            tokio::time::sleep(backoff.pause()).await;
        }
    }

    fn check_count(&self) -> Result<(), Status> {
        let (jobs, limit) = (self.jobs.lock(), self.node.settings.max_jobs);
        if jobs.len() >= MAX_KEPT {
            return Err(Status::resource_exhausted(format!("the cluster keeps {MAX_KEPT} jobs; lower --keep")));
        }
        if jobs.values().filter(|job| job.ended_at().is_none()).count() >= limit {
            return Err(Status::resource_exhausted(format!(
                "the cluster runs its limit of {limit} jobs; wait, cancel one, or raise --max-jobs"
            )));
        }
        Ok(())
    }

    fn adopt(self: &Arc<Self>, record: JobRecord, started: Option<Box<dyn AnyJob>>) -> Arc<Job> {
        let job = Arc::new(Job::new(record));
        self.jobs.lock().insert(job.id.clone(), job.clone());
        if job.ended_at().is_none() {
            self.spawn(Runner::run(self.clone(), job.clone(), started));
        }
        job
    }

    async fn tick(self: Arc<Self>) {
        loop {
            tokio::time::sleep(TICK).await;
            self.hub.tick();
        }
    }

    async fn keep_house(self: Arc<Self>) {
        loop {
            if let Err(error) = self.sweep().await {
                tracing::warn!(%error, "cannot remove expired jobs");
            }
            tokio::time::sleep((self.node.settings.keep / 2).clamp(Duration::from_secs(1), SWEEP_EVERY)).await;
        }
    }

    /// Removes the jobs that have expired, and then the blobs that no record names or will name.
    async fn sweep(&self) -> Result<(), store::Error> {
        let oldest = job::now() - self.node.settings.keep.as_secs_f64();
        for job in self.jobs().iter().filter(|job| job.ended_at().is_some_and(|ended| ended < oldest)) {
            self.store.delete_job(&job.id).await?;
            self.jobs.lock().remove(&job.id);
            tracing::info!(job = job.id, "job expired");
        }
        let named: BTreeSet<_> = self.jobs().iter().flat_map(|job| blobs_of(job)).collect();
        for name in self.store.blob_names().await?.difference(&named) {
            let _no_submission = self.sweeping.write().await;
            let job = self.job(name.split('/').next().unwrap_or_default());
            if !job.is_ok_and(|job| job.ended_at().is_none() || blobs_of(&job).contains(name)) {
                self.store.delete_blob(name).await?;
            }
        }
        self.runs.sweep(&self.store, self.node.settings.keep).await
    }
}

fn blobs_of(job: &Job) -> Vec<String> {
    let JobRecord { request, attachment, outcome, state, .. } = &*job.record.borrow();
    [request, attachment, outcome, state].into_iter().flatten().map(|Blob { name, .. }| name.clone()).collect()
}
