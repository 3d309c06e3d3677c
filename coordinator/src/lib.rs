//! Schedules jobs on workers, and keeps them in etcd. It knows only the kinds of job in the registry that it is given.
//!
//! A coordinator stands for election until it wins. All that it then holds in memory belongs to that one `Term`, and
//! is rebuilt from the store by the next.

mod api;
mod hub;
mod job;
mod local_etcd;
mod metrics;
mod queue;
mod runner;
mod scheduler;
mod settings;
mod stepper;
mod store;
mod term;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use object_store::ObjectStore;
use tokio::sync::watch;
use tonic::Status;
use tway_jobs::Registry;

pub use local_etcd::LocalEtcd;
use metrics::Metrics;
pub use settings::{EtcdSettings, Identity, Settings};
use store::{Candidate, Etcd, Leadership, Store, Vote};
use term::Term;

/// How often a standby looks whether there is a leader.
const POLL: Duration = Duration::from_millis(200);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Settings(String),
    #[error("{0}")]
    CouldNotRun(String),
}

/// What lasts as long as the process.
struct Node {
    settings: Settings,
    registry: Registry,
    objects: Option<Arc<dyn ObjectStore>>,
    metrics: Metrics,
    /// The term, or why there is none.
    role: watch::Sender<Result<Arc<Term>, String>>,
    /// Whether etcd last named another leader, so that this coordinator could take over from it.
    follows: AtomicBool,
}

/// Serves until `shutdown` ends, and then hands over to a standby.
pub async fn run(settings: Settings, registry: Registry, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
    settings.check().map_err(Error::Settings)?;
    let objects = settings.blobs.as_deref().map(store::open_objects).transpose();
    let objects = objects.map_err(|error| Error::Settings(format!("cannot use --blobs: {error}")))?;
    let etcd = Arc::new(Etcd::new(&settings.etcd));
    let role = watch::Sender::new(Err("this coordinator is starting".into()));
    let node = Arc::new(Node { settings, registry, objects, metrics: Metrics::default(), role, follows: false.into() });
    let (address, server) = api::bind(&node)?;
    tracing::info!(%address, "listening");
    let mut candidate = Candidate::new(etcd.clone(), address.to_string(), node.settings.lease);
    let result = tokio::select! {
        error = server => Err(error),
        error = node.campaign(&mut candidate) => Err(error),
        never = node.reclaim_space(&etcd) => never,
        () = shutdown => Ok(()),
    };
    node.stand_by("this coordinator is stopping".into());
    let _ = candidate.resign().await;
    result
}

impl Node {
    fn term(&self) -> Result<Arc<Term>, Status> {
        let term = self.role.borrow().clone().map_err(Status::unavailable)?;
        if term.store.leadership.holds() { Ok(term) } else { Err(store::Error::Deposed.into()) }
    }

    fn stand_by(&self, reason: String) {
        match self.role.send_replace(Err(reason.clone())) {
            Err(previous) if previous == reason => return,
            Err(_) => {}
            Ok(term) => term.end(),
        }
        tracing::warn!(reason, "not leading");
    }

    async fn campaign(self: &Arc<Self>, candidate: &mut Candidate) -> Error {
        loop {
            let vote = candidate.stand().await;
            self.follows.store(matches!(vote, Ok(Vote::LedBy(_))), Ordering::Relaxed);
            let reason = match vote {
                Ok(Vote::LedBy(leader)) => format!("this coordinator is a standby, and the leader listens on {leader}"),
                Ok(Vote::Won(leadership)) => match self.lead(leadership).await {
                    error if error.is_final() => return Error::CouldNotRun(error.to_string()),
                    error => error.to_string(),
                },
                Err(error) => error.to_string(),
            };
            self.stand_by(reason);
            tokio::time::sleep(POLL).await;
        }
    }

    /// Returns why it no longer leads.
    async fn lead(self: &Arc<Self>, leadership: Arc<Leadership>) -> store::Error {
        let serve = async {
            let store = Store::open(leadership.clone(), self.objects.clone(), self.settings.max_in_etcd).await?;
            let term = Term::begin(self.clone(), store).await?;
            tracing::info!(epoch = leadership.epoch, "leading");
            self.role.send_modify(|role| *role = Ok(term));
            Ok(())
        };
        tokio::select! {
            lost = leadership.keep() => lost,
            Err(error) = serve => error,
        }
    }

    /// A standby does this too, since a full etcd grants no lease and so allows no leader.
    async fn reclaim_space<T>(&self, etcd: &Etcd) -> T {
        loop {
            tokio::time::sleep(self.settings.lease).await;
            if let Err(error) = etcd.reclaim_space().await {
                tracing::warn!(%error, "cannot reclaim space in etcd");
            }
        }
    }
}

/// Runs what takes long enough to delay heartbeats.
async fn off_runtime<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and will drop the caller.
        Err(Err(_)) => std::future::pending().await,
    }
}
