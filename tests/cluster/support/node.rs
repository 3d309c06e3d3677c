//! This program as a coordinator or a worker that knows scripts, which the shipped binary must not.

use std::process::Command;
use std::time::Duration;

use serde::Deserialize;
use tway_jobs::Registry;
use tway_proto::Link;

use super::script::{Ballast, Script};

const VARIABLE: &str = "TWAY_TEST_NODE";

/// A coordinator if it has `etcd`, and otherwise a worker.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Role {
    etcd: Vec<String>,
    quota: Option<u64>,
    max_payload: Option<usize>,
    max_in_etcd: Option<usize>,
    blobs: Option<String>,
    lease: Option<u64>,
    coordinators: Vec<String>,
    threads: usize,
}

pub fn registry() -> Registry {
    tway_engine::register(Registry::default()).with_job::<Script>().with_work::<Ballast>()
}

pub fn command(role: serde_json::Value) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env(VARIABLE, role.to_string());
    command
}

/// Returns only if [`command`] did not start this process.
pub fn serve_if_asked() {
    let Ok(role) = std::env::var(VARIABLE) else { return };
    let role: Role = serde_json::from_str(&role).unwrap();
    tracing_subscriber::fmt().json().flatten_event(true).with_writer(std::io::stderr).init();
    let (stop, mut stopped) = tokio::sync::watch::channel(());
    ctrlc::set_handler(move || stop.send_replace(())).unwrap();
    let shutdown = async { stopped.changed().await.unwrap() };
    if role.etcd.is_empty() {
        let link = Link::new(&role.coordinators, None, None, false).unwrap();
        let (name, grace) = (std::process::id().to_string(), Duration::from_millis(500));
        let settings = tway_worker::Settings::new(link, name, role.threads, grace);
        super::RUNTIME.block_on(tway_worker::run(settings, registry(), shutdown)).unwrap();
    } else {
        let mut settings = tway_coordinator::Settings::new(([127, 0, 0, 1], 0).into(), role.etcd);
        settings.lease = Duration::from_secs(role.lease.unwrap_or(3));
        settings.etcd.quota = role.quota.unwrap_or(settings.etcd.quota);
        settings.max_payload = role.max_payload.unwrap_or(settings.max_payload);
        settings.max_in_etcd = role.max_in_etcd.unwrap_or(settings.max_in_etcd);
        settings.blobs = role.blobs;
        super::RUNTIME.block_on(tway_coordinator::run(settings, registry(), shutdown)).unwrap();
    }
    std::process::exit(0);
}
