//! One job as a leader knows it: what is stored, and what has happened since.

use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use tokio::sync::watch;
use tway_jobs::{Part, Status};
use tway_proto::{JobRecord, JobState, JobStatus, RowsAt, Step};

use crate::hub::Hub;
use crate::scheduler::RoundId;
use crate::store::{Error, Store};

const MAX_HISTORY: usize = 200;

/// Seconds since 1970.
pub(crate) fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

pub(crate) struct Job {
    pub id: String,
    /// Changes only after etcd has confirmed the change.
    pub record: watch::Sender<JobRecord>,
    writing: tokio::sync::Mutex<()>,
    pub live: Mutex<Live>,
    /// The job's age at a moment, so that a step of the wall clock does not reach a time limit.
    age_at: (Duration, Instant),
}

#[derive(Default)]
pub(crate) struct Live {
    /// As of the last finished round.
    pub status: JobStatus,
    /// They are not stored, since the next leader comes to the same ones.
    pub parts: Vec<Part>,
    /// The round in flight, and the share of the whole job that it does.
    pub round: Option<(RoundId, f64)>,
    /// What keeps the job from reading or writing the store.
    pub blocked: Option<String>,
}

impl Job {
    pub fn new(record: JobRecord) -> Self {
        let status = record.status.clone().unwrap_or_default();
        let age = Duration::try_from_secs_f64(now() - status.submitted_at).unwrap_or_default();
        Self {
            id: status.id.clone(),
            record: watch::Sender::new(record),
            writing: tokio::sync::Mutex::default(),
            live: Mutex::new(Live { status, ..Live::default() }),
            age_at: (age, Instant::now()),
        }
    }

    pub fn age(&self) -> Duration {
        self.age_at.0 + self.age_at.1.elapsed()
    }

    /// When the job ended, in seconds since 1970.
    pub fn ended_at(&self) -> Option<f64> {
        let record = self.record.borrow();
        record.status.as_ref().filter(|status| status.has_ended()).map(|status| status.submitted_at + status.seconds)
    }

    /// Stores a change, unless the job has ended. Then deletes the state that the change replaced.
    pub async fn update(&self, store: &Store, change: impl FnOnce(&mut JobRecord)) -> Result<(), Error> {
        let _one_at_a_time = self.writing.lock().await;
        if self.ended_at().is_some() {
            return Ok(());
        }
        let mut record = self.record.borrow().clone();
        let before = record.state.clone();
        change(&mut record);
        store.put_job(&self.id, &record).await?;
        let replaced = before.filter(|before| record.state.as_ref() != Some(before));
        self.record.send_replace(record);
        if let Some(state) = replaced {
            // If this fails, a sweep finds the blob.
            let _ = store.delete_blob(&state.name).await;
        }
        Ok(())
    }

    pub fn status(&self, hub: &Hub) -> JobStatus {
        let stored = self.record.borrow().status.clone().unwrap_or_default();
        if stored.has_ended() {
            return stored;
        }
        let live = self.live.lock();
        let (seconds, cancel_requested) = (self.age().as_secs_f64(), stored.cancel_requested);
        let mut status = JobStatus { seconds, cancel_requested, ..live.status.clone() };
        let mut waiting = live.blocked.as_deref();
        if let Some((round, span)) = live.round.and_then(|(id, span)| Some((hub.round(id)?, span))) {
            status.done += span * round.done;
            (status.tasks_queued, status.tasks_running) = (round.counts.queued as u64, round.counts.running as u64);
            if round.counts.running == 0 {
                waiting = Some(match round.has_workers {
                    true => "every worker is busy with other jobs",
                    false => "no worker is connected; start one with `tway worker`",
                });
            }
        }
        if let Some(reason) = waiting {
            status.set_state(JobState::Waiting);
            status.reason = reason.to_owned();
        }
        status
    }
}

/// Stores a status, without undoing a cancellation that came in between.
pub(crate) fn set_status(record: &mut JobRecord, status: &JobStatus) {
    record.status = Some(JobStatus { cancel_requested: is_cancelled(record), ..status.clone() });
}

pub(crate) fn is_cancelled(record: &JobRecord) -> bool {
    record.status.as_ref().is_some_and(|status| status.cancel_requested)
}

impl Live {
    pub fn note_rows(&mut self, reported: &Status, age: Duration) {
        let JobStatus { rows, lower_bound, history, .. } = &mut self.status;
        (*rows, *lower_bound) = (reported.rows, reported.lower_bound);
        if let Some(rows) = rows.filter(|&rows| history.last().is_none_or(|last| last.rows != rows)) {
            if history.len() >= MAX_HISTORY {
                *history = history.iter().step_by(2).copied().collect();
            }
            history.push(RowsAt { seconds: age.as_secs_f64(), rows });
        }
    }

    /// Books the round in flight as finished.
    pub fn note_round(&mut self, tasks: usize, took: Duration) {
        let JobStatus { step: name, steps, done, .. } = &mut self.status;
        *done += self.round.take().map_or(0.0, |(_, span)| span);
        let index = steps.iter().position(|step| step.name == *name).unwrap_or_else(|| {
            steps.push(Step { name: name.clone(), ..Step::default() });
            steps.len() - 1
        });
        let step = &mut steps[index];
        step.rounds += 1;
        step.tasks += tasks as u64;
        step.seconds += took.as_secs_f64();
    }
}
