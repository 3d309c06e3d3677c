//! Prometheus metrics.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;

use crate::term::Term;

#[derive(Clone, Default)]
pub(crate) struct Metrics {
    pub tasks_started: Counter,
    pub tasks_finished: Counter,
    pub tasks_lost: Counter,
    pub input_bytes: Counter,
    pub states_saved: Counter,
}

impl Metrics {
    /// A standby has no term, and reports no load.
    pub fn render(&self, term: Option<&Term>) -> String {
        let mut registry = Registry::with_prefix("tway");
        for (name, help, counter) in [
            ("tasks_started", "Tasks sent to workers, with retries and copies", &self.tasks_started),
            ("tasks_finished", "Task results accepted", &self.tasks_finished),
            ("tasks_lost", "Attempts that lost their worker or their output", &self.tasks_lost),
            ("input_bytes", "Bytes of shared input sent to workers", &self.input_bytes),
            ("states_saved", "Job states stored", &self.states_saved),
        ] {
            registry.register(name, help, counter.clone());
        }
        let (queued, running) = term.map(|term| term.hub.load()).unwrap_or_default();
        let workers = term.map(|term| term.hub.workers()).unwrap_or_default();
        for (name, help, value) in [
            ("leader", "Whether this coordinator leads", usize::from(term.is_some())),
            ("tasks_queued", "Tasks that wait for a slot", queued),
            ("tasks_running", "Tasks that workers hold", running),
            ("tasks_pending", "Queued plus running tasks, to scale workers on", queued + running),
            ("workers", "Connected workers", workers.len()),
            ("slots", "Threads of the connected workers", workers.iter().map(|worker| worker.slots).sum()),
        ] {
            registry.register(name, help, ConstGauge::new(value as i64));
        }
        let jobs = Family::<[(&str, &str); 1], Gauge>::default();
        for status in term.iter().flat_map(|term| term.jobs().into_iter().map(|job| job.status(&term.hub))) {
            jobs.get_or_create(&[("state", status.state_name())]).inc();
        }
        registry.register("jobs", "Jobs that have not expired", jobs);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).expect("a String takes any write");
        text
    }
}
