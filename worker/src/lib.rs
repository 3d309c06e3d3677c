//! Takes tasks from a coordinator and runs them. It knows only the kinds of work in the registry that it is given.

mod health;
mod pool;
mod session;

use std::net::SocketAddr;
use std::time::Duration;

use tokio::sync::watch;
use tonic::Code;
use tway_jobs::Registry;
use tway_proto::{Backoff, Link, describe};

use pool::Pool;
use session::{Leaders, Session};

pub struct Settings {
    pub link: Link,
    /// Shown on the status page and in logs.
    pub name: String,
    pub threads: usize,
    /// How long running tasks may go on once the worker is told to stop.
    pub grace: Duration,
    /// A port that answers health checks.
    pub health_listen: Option<SocketAddr>,
}

impl Settings {
    pub fn new(link: Link, name: String, threads: usize, grace: Duration) -> Self {
        Self { link, name, threads, grace, health_listen: None }
    }
}

/// Works until `shutdown` ends, following the leader. Once started, it fails only if the cluster refuses it.
pub async fn run(settings: Settings, registry: Registry, shutdown: impl Future<Output = ()>) -> Result<(), String> {
    let (stop, stopping) = watch::channel(false);
    let signal = async {
        shutdown.await;
        stop.send_replace(true);
        std::future::pending().await
    };
    let pool = Pool::new(settings.threads, registry)?;
    let (joined, is_joined) = watch::channel(false);
    let health = health::serve(settings.health_listen, is_joined).await?;
    tokio::select! {
        result = follow_leaders(settings, pool, stopping, joined) => result,
        error = health => Err(error),
        never = signal => never,
    }
}

async fn follow_leaders(
    mut settings: Settings,
    pool: Pool,
    mut stopping: watch::Receiver<bool>,
    joined: watch::Sender<bool>,
) -> Result<(), String> {
    let (mut backoff, mut leaders) = (Backoff::default(), Leaders::default());
    loop {
        let coordinator = settings.link.url();
        let opened = tokio::select! {
            biased;
            _ = stopping.wait_for(|&stop| stop) => return Ok(()),
            opened = Session::open(&settings, &mut leaders) => opened,
        };
        let ended = match opened {
            Ok(session) => {
                joined.send_replace(true);
                tracing::info!(coordinator, epoch = session.epoch, "joined");
                backoff = Backoff::default();
                let ended = session.serve(&pool, settings.grace, &mut stopping).await;
                joined.send_replace(false);
                leaders.parted();
                ended
            }
            Err(status) if matches!(status.code(), Code::Unauthenticated | Code::FailedPrecondition) => {
                return Err(format!("{coordinator} refuses this worker: {}", status.message()));
            }
            Err(status) => Err(status),
        };
        let Err(status) = ended else { return Ok(()) };
        let pause = backoff.pause();
        tracing::warn!(coordinator, error = describe(&status), pause_ms = pause.as_millis() as u64, "reconnecting");
        settings.link.try_next();
        let _ = tokio::time::timeout(pause, stopping.wait_for(|&stop| stop)).await;
    }
}
