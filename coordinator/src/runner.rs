//! Drives one job to its end, and saves it on the way.
//!
//! Rounds are deterministic, so a state that is a second old is as good as the last: the next leader repeats the rest.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::task::JoinHandle;
use tway_jobs::codec::ENGINE_VERSION;
use tway_jobs::{AnyJob, Clock, Failure};
use tway_proto::{Backoff, JobRecord, JobState};

use crate::job::{Job, is_cancelled, set_status};
use crate::off_runtime;
use crate::stepper::{Move, Next, Prepared, Stepper};
use crate::store::{self, Packed};
use crate::term::Term;

const SAVE_EVERY: Duration = Duration::from_secs(1);
/// A large state is saved less often, so that saving takes at most one part in this many of the time.
const SAVE_SPACING: u32 = 50;
/// How often a job goes back to its saved state after outputs that it could not read.
const MAX_REPLAYS: usize = 2;
const MAX_KEPT_OUTCOME: usize = 64 << 20;

pub(crate) struct Runner {
    term: Arc<Term>,
    job: Arc<Job>,
    wrapping_up: bool,
    /// Ends when the next save is due.
    saving: JoinHandle<Option<()>>,
}

impl Runner {
    /// `started` is the job's first state, if the caller has it.
    pub async fn run(term: Arc<Term>, job: Arc<Job>, mut started: Option<Box<dyn AnyJob>>) {
        let mut record = job.record.subscribe();
        let saving = term.spawn(tokio::time::sleep(SAVE_EVERY));
        let mut runner = Self { term, job, wrapping_up: false, saving };
        let replaying = async {
            for _ in 0..MAX_REPLAYS {
                match runner.drive(started.take()).await {
                    Err(Failure::Corrupt(error)) => tracing::warn!(job = runner.job.id, error, "replaying"),
                    result => return result,
                }
            }
            runner.drive(None).await
        };
        let result = tokio::select! {
            result = replaying => result,
            () = async { drop(record.wait_for(|record| record.discard).await) } => Err(Failure::Stopped),
        };
        runner.finish(result).await;
    }

    async fn drive(&mut self, started: Option<Box<dyn AnyJob>>) -> Result<Vec<u8>, Failure> {
        let job = match started {
            Some(job) => job,
            None => self.load().await?,
        };
        let (mut stepper, mut how) = (Stepper::new(job), Move::Begin);
        loop {
            let (began, save) = (Instant::now(), self.saving.is_finished() && !matches!(how, Move::Begin));
            let advanced = off_runtime(move || {
                Failure::contain(|| {
                    let next = stepper.advance(how)?;
                    let saved_from = Instant::now();
                    let state = (save && matches!(next, Next::Round(_))).then(|| stepper.job.save());
                    Ok((stepper.job.status(), state.map(|state| (state, saved_from)), next, stepper))
                })
            });
            let (reported, state, next, advanced) = advanced.await?;
            stepper = advanced;
            {
                let mut live = self.job.live.lock();
                live.parts = stepper.job.parts();
                live.note_rows(&reported, self.job.age());
                live.status.serial_seconds += began.elapsed().as_secs_f64();
            }
            if let Some((state, since)) = state {
                self.save(state, since);
            }
            how = match next {
                Next::Outcome(outcome) => return Ok(outcome),
                Next::Round(round) => self.run_round(round).await?,
            };
        }
    }

    /// Goes on from the saved state if this engine can read it, or else starts again from the request.
    async fn load(&mut self) -> Result<Box<dyn AnyJob>, Failure> {
        let record = self.job.record.borrow().clone();
        let mut status = record.status.unwrap_or_default();
        if let Some(state) = record.state.as_ref().filter(|_| record.engine_version == ENGINE_VERSION) {
            let (node, kind) = (self.term.node.clone(), status.kind.clone());
            let resumed = async {
                let state = self.insist(|| self.term.store.get_blob(Some(state))).await?;
                off_runtime(move || Failure::contain(|| node.registry.resume(&kind, &state))).await
            };
            match resumed.await {
                Ok(job) => {
                    tracing::info!(job = self.job.id, "job resumed");
                    (self.job.live.lock().status, self.wrapping_up) = (status, record.wrapping_up);
                    return Ok(job);
                }
                Err(error) => tracing::warn!(job = self.job.id, %error, "cannot read the saved state"),
            }
        }
        tracing::info!(job = self.job.id, "job started again from its request");
        let request = self.insist(|| self.term.store.get_blob(record.request.as_ref())).await?;
        let job = self.term.start(status.kind.clone(), request.into()).await.map_err(|failure| {
            Failure::Fault(format!(
                "a new leader, perhaps of another release, refuses the job: {failure}; submit it anew"
            ))
        })?;
        (status.done, status.steps, status.history) = Default::default();
        (self.job.live.lock().status, self.wrapping_up) = (status, false);
        Ok(job)
    }

    async fn run_round(&mut self, Prepared { step, tasks, share, deadline }: Prepared) -> Result<Move, Failure> {
        let (began, count, hub) = (Instant::now(), tasks.len(), &self.term.hub);
        let round = hub.open(&self.job.id, &step, tasks);
        {
            let mut live = self.job.live.lock();
            (live.round, live.status.step) = (Some((round.id, (1.0 - live.status.done) * share)), step);
        }
        let mut record = self.job.record.subscribe();
        let time_left = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_sub(self.job.age()));
        let cut_short = tokio::time::timeout(time_left, async { drop(record.wait_for(is_cancelled).await) });
        let outputs = tokio::select! {
            biased;
            _ = cut_short, if !self.wrapping_up => {
                self.wrapping_up = true;
                return Ok(Move::WrapUp);
            }
            outputs = round.outputs() => outputs?,
        };
        self.job.live.lock().note_round(count, began.elapsed());
        Ok(Move::Absorb(outputs, Clock { elapsed: self.job.age(), round: began.elapsed(), slots: hub.fair_share() }))
    }

    /// Writes in the background. `since` is when the encoding began.
    fn save(&mut self, state: Vec<u8>, since: Instant) {
        let (term, job, wrapping_up) = (self.term.clone(), self.job.clone(), self.wrapping_up);
        let status = job.live.lock().status.clone();
        self.saving = self.term.spawn(async move {
            let packed = Packed::new(state.into()).await;
            let pause = SAVE_EVERY.max(SAVE_SPACING * since.elapsed());
            let saved = async {
                term.store.check_room(packed.bytes.len()).await?;
                let state = Some(term.store.put_blob(&job.id, &packed).await?);
                let change = |record: &mut JobRecord| {
                    set_status(record, &status);
                    (record.state, record.engine_version, record.wrapping_up) = (state, ENGINE_VERSION, wrapping_up);
                };
                job.update(&term.store, change).await
            };
            match saved.await {
                Ok(()) => drop(term.node.metrics.states_saved.inc()),
                Err(error) => tracing::warn!(job = job.id, %error, "cannot save the state"),
            }
            drop(packed);
            tokio::time::sleep(pause).await;
        });
    }

    /// Nobody hears of the end before it is stored.
    async fn finish(&self, result: Result<Vec<u8>, Failure>) {
        let (job, store) = (&self.job, &self.term.store);
        let outcome = async {
            let plain = Bytes::from(result?);
            let packed = Packed::new(plain.clone()).await;
            *self.term.last_outcome.lock() = (plain.len() <= MAX_KEPT_OUTCOME).then(|| (packed.digest.clone(), plain));
            self.insist(|| store.put_blob(&job.id, &packed)).await
        };
        let outcome = outcome.await;
        job.live.lock().parts = Vec::new();
        let mut status = job.live.lock().status.clone();
        (status.seconds, status.step) = (job.age().as_secs_f64(), String::new());
        match &outcome {
            Ok(_) => (status.state, status.done) = (JobState::Done.into(), 1.0),
            Err(failure) => {
                let cancelled = *failure == Failure::Stopped && is_cancelled(&job.record.borrow());
                status.set_state(if cancelled { JobState::Cancelled } else { JobState::Failed });
                status.reason = failure.to_string().chars().take(2000).collect();
                status.invalid = matches!(failure, Failure::Invalid(_));
            }
        }
        let change = |record: &mut JobRecord| {
            set_status(record, &status);
            (record.outcome, record.state) = (outcome.clone().ok(), None);
        };
        if self.insist(|| job.update(store, change)).await.is_ok() {
            tracing::info!(job = job.id, state = status.state_name(), reason = status.reason, "job ended");
        }
    }

    /// Tries until the store works, and shows meanwhile why the job waits.
    async fn insist<T, F>(&self, attempt: impl Fn() -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, store::Error>>,
    {
        let mut backoff = Backoff::default();
        loop {
            let result = attempt().await;
            let blocked = result.as_ref().err().filter(|error| !error.is_final()).map(ToString::to_string);
            self.job.live.lock().blocked = blocked;
            match result {
                Ok(value) => return Ok(value),
                Err(store::Error::TooLarge(message)) => return Err(Failure::TooLarge(message)),
                Err(store::Error::Unreadable(message)) => return Err(Failure::Fault(message)),
                Err(error) => tracing::warn!(job = self.job.id, %error, "waiting for the store"),
            }
            tokio::time::sleep(backoff.pause()).await;
        }
    }
}
