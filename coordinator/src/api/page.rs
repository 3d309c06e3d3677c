//! The read-only status page. It has no script, and reloads itself.

use std::sync::Arc;
use std::time::Duration;

use askama::Template;
use axum::extract::State;
use axum::http::header;
use axum::response::{Html, IntoResponse};
use tway_proto::JobStatus;

use crate::Node;
use crate::hub::WorkerView;

/// Besides all jobs that have not ended.
const ENDED_JOBS_SHOWN: usize = 50;
const CHART: (f64, f64) = (160.0, 32.0);

#[derive(Default, Template)]
#[template(path = "status.html")]
struct Page {
    /// Why this coordinator does not lead.
    standby: Option<String>,
    jobs: Vec<JobStatus>,
    older_jobs: usize,
    workers: Vec<WorkerView>,
    slots: usize,
    queued: usize,
    running: usize,
}

pub(super) async fn show(State(node): State<Arc<Node>>) -> impl IntoResponse {
    let page = match node.term() {
        Err(status) => Page { standby: Some(status.message().into()), ..Page::default() },
        Ok(term) => {
            let (active, ended): (Vec<_>, _) = term.jobs_by_age().into_iter().partition(|job| job.ended_at().is_none());
            let shown = active.iter().chain(ended.iter().take(ENDED_JOBS_SHOWN));
            let (jobs, workers) = (shown.map(|job| job.status(&term.hub)).collect(), term.hub.workers());
            let ((queued, running), slots) = (term.hub.load(), workers.iter().map(|worker| worker.slots).sum());
            let older_jobs = ended.len().saturating_sub(ENDED_JOBS_SHOWN);
            Page { standby: None, jobs, older_jobs, workers, slots, queued, running }
        }
    };
    let policy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";
    let headers = [(header::CONTENT_SECURITY_POLICY, policy), (header::CACHE_CONTROL, "no-store")];
    (headers, Html(page.to_string()))
}

impl Page {
    fn time(job: &JobStatus) -> String {
        match job.seconds {
            ..60.0 => format!("{:.1}s", job.seconds),
            _ => humantime::format_duration(Duration::from_secs(job.seconds as u64)).to_string(),
        }
    }

    /// The points of a line that steps down with the rows, and runs on to the job's age.
    fn chart(job: &JobStatus) -> String {
        let rows = || job.history.iter().map(|point| point.rows);
        let (most, least) = (rows().max().unwrap_or(0), rows().min().unwrap_or(0));
        let x = |seconds: f64| CHART.0 * seconds / job.seconds.max(1e-3);
        let ends = job.history.iter().skip(1).map(|point| point.seconds).chain([job.seconds]);
        let steps = job.history.iter().zip(ends).map(|(point, end)| {
            let y = CHART.1 * (1.0 - (point.rows - least) as f64 / (most - least).max(1) as f64);
            format!("{:.1},{y:.1} {:.1},{y:.1} ", x(point.seconds), x(end))
        });
        steps.collect()
    }
}
