//! The runs whose rows CI nodes pull. No reply tells of a result before etcd has it.

mod schedule;
#[cfg(test)]
mod tests;
mod waiting;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tonic::Status;
use tway_proto::{RunPlan, RunRecord};

use crate::store::{self, Store};
use crate::{Settings, job};
use schedule::Schedule;

const TICK: Duration = Duration::from_millis(100);
/// A run that nobody asks for stays in memory this long.
const IDLE: Duration = Duration::from_secs(120);

pub(crate) struct Runs {
    /// By the digest of the ID.
    open: Mutex<BTreeMap<String, Arc<Run>>>,
    /// Held while a run is loaded or removed.
    loading: tokio::sync::Mutex<()>,
    began: Instant,
}

pub(crate) struct Run {
    key: String,
    suite: String,
    loaded: Instant,
    /// With the time of its last tick.
    schedule: Mutex<(Schedule, Duration)>,
    /// How many of the accepted results etcd has. Its holder writes for all who wait.
    saved: tokio::sync::Mutex<usize>,
}

fn key(id: &str) -> String {
    tway_proto::digest(id.as_bytes())[..32].to_owned()
}

impl Runs {
    pub fn new() -> Self {
        Self { open: Mutex::default(), loading: Default::default(), began: Instant::now() }
    }

    pub fn get(&self, id: &str) -> Result<Arc<Run>, Status> {
        self.open.lock().get(&key(id)).cloned().ok_or_else(|| Status::aborted("this leader does not have the run open"))
    }

    pub async fn open(&self, mut plan: RunPlan, store: &Store, settings: &Settings) -> Result<Arc<Run>, Status> {
        let check = |suite: &str, rows: usize| {
            let message = format!("run `{}` is of another suite; give each suite's run an ID of its own", plan.run);
            (suite == plan.suite && rows == plan.weights.len()).then_some(()).ok_or(Status::invalid_argument(message))
        };
        let _loading = self.loading.lock().await;
        if let Ok(run) = self.get(&plan.run) {
            return check(&run.suite, run.with(|schedule, _| schedule.rows())).map(|()| run);
        }
        if self.open.lock().len() >= settings.max_jobs {
            return Err(Status::resource_exhausted(
                "the cluster has its limit of open runs; wait, or raise --max-jobs",
            ));
        }
        let (key, rows) = (key(&plan.run), plan.weights.len());
        let stored = match store.run(&key).await? {
            Some(record) => {
                check(&record.suite, record.rows as usize)?;
                plan.fail_fast = record.fail_fast;
                Some(store.results(&key).await?)
            }
            None => {
                store.check_room(rows * 512).await?;
                let (suite, fail_fast) = (plan.suite.clone(), plan.fail_fast);
                store.put_run(&key, &RunRecord { suite, rows: rows as u32, fail_fast, opened_at: job::now() }).await?;
                None
            }
        };
        tracing::info!(run = plan.run, rows, resumed = stored.is_some(), "run opened");
        let schedule = Schedule::new(&plan, stored, settings.lease);
        let (saved, schedule) = (schedule.accepted.len().into(), (schedule, Duration::ZERO).into());
        let run = Arc::new(Run { key: key.clone(), suite: plan.suite, loaded: Instant::now(), schedule, saved });
        self.open.lock().insert(key, run.clone());
        Ok(run)
    }

    /// Forgets idle runs, and removes those of them that were opened longer than `keep` ago.
    pub async fn sweep(&self, store: &Store, keep: Duration) -> Result<(), store::Error> {
        let idle = IDLE.min(keep);
        // The nodes of a run may still be looking for this leader.
        if self.began.elapsed() < idle {
            return Ok(());
        }
        let _loading = self.loading.lock().await;
        self.open.lock().retain(|_, run| run.loaded.elapsed() < run.schedule.lock().1 + idle);
        for (key, record) in store.runs().await? {
            if record.opened_at < job::now() - keep.as_secs_f64() && !self.open.lock().contains_key(&key) {
                store.delete_run(&key).await?;
            }
        }
        Ok(())
    }
}

impl Run {
    /// `step` also gets the time.
    pub fn with<T>(&self, step: impl FnOnce(&mut Schedule, Duration) -> T) -> T {
        let ((schedule, ticked), now) = (&mut *self.schedule.lock(), self.loaded.elapsed());
        let answer = step(schedule, now);
        if now > *ticked + TICK {
            *ticked = now;
            schedule.tick(now);
        }
        answer
    }

    /// Returns once etcd has every result that is accepted by now. A write that fails is repeated by the next caller.
    pub async fn save(&self, store: &Store) -> Result<(), store::Error> {
        let goal = self.schedule.lock().0.accepted.len();
        let mut saved = self.saved.lock().await;
        while *saved < goal {
            let batch: Vec<_> = {
                let Schedule { accepted, results, .. } = &self.schedule.lock().0;
                accepted[*saved..].iter().take(store::RESULTS_IN_A_WRITE).map(|row| results[row].clone()).collect()
            };
            store.put_results(&self.key, &batch).await?;
            *saved += batch.len();
        }
        Ok(())
    }
}
