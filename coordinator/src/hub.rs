//! Joins the scheduler to the jobs and the workers: it holds the bytes of tasks, and carries out the actions.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tway_jobs::Failure;

use crate::metrics::Metrics;
use crate::scheduler::{Action, Counts, Event, MAX_ATTEMPTS, RoundId, Scheduler, TaskId, WorkerId};

const MAX_WORKERS: usize = 10_000;

/// What a batch of tasks shares. Workers forget it once the last `Arc` is gone.
pub(crate) struct Input {
    pub name: &'static str,
    pub digest: String,
    pub bytes: Bytes,
}

#[derive(Clone)]
pub(crate) struct Task {
    pub input: Arc<Input>,
    pub bytes: Bytes,
}

pub(crate) enum Order {
    Start { id: TaskId, job: String, task: Task },
    Stop(TaskId),
}

#[derive(Clone)]
pub(crate) struct WorkerView {
    pub name: String,
    pub slots: usize,
    pub held: usize,
    pub finished: u64,
    pub draining: bool,
}

/// How a round is doing.
pub(crate) struct RoundView {
    pub counts: Counts,
    /// From 0 to 1.
    pub done: f64,
    pub has_workers: bool,
}

pub(crate) struct Hub(Mutex<State>);

struct State {
    scheduler: Scheduler,
    workers: BTreeMap<WorkerId, (WorkerView, mpsc::UnboundedSender<Order>)>,
    rounds: BTreeMap<RoundId, Round>,
    last_id: u64,
    began: Instant,
    metrics: Metrics,
}

struct Round {
    job: String,
    step: String,
    tasks: Vec<Task>,
    outputs: Vec<Vec<u8>>,
    /// The finished share of each task that has reported one and is not finished.
    reached: BTreeMap<usize, f32>,
    reply: oneshot::Sender<Result<Vec<Vec<u8>>, Failure>>,
}

/// Dropping this stops the round's tasks.
pub(crate) struct OpenRound<'a> {
    hub: &'a Hub,
    pub id: RoundId,
    reply: oneshot::Receiver<Result<Vec<Vec<u8>>, Failure>>,
}

impl OpenRound<'_> {
    pub async fn outputs(mut self) -> Result<Vec<Vec<u8>>, Failure> {
        (&mut self.reply).await.unwrap_or(Err(Failure::Stopped))
    }
}

impl Drop for OpenRound<'_> {
    fn drop(&mut self) {
        self.hub.0.lock().end(self.id, Failure::Stopped);
    }
}

impl Hub {
    pub fn new(metrics: Metrics) -> Self {
        let (scheduler, workers, rounds) = Default::default();
        Self(Mutex::new(State { scheduler, workers, rounds, last_id: 0, began: Instant::now(), metrics }))
    }

    pub fn open(&self, job: &str, step: &str, tasks: Vec<Task>) -> OpenRound<'_> {
        let mut state = self.0.lock();
        let (id, count, (sender, reply)) = (state.next_id(), tasks.len(), oneshot::channel());
        if count == 0 {
            let _ = sender.send(Ok(Vec::new()));
        } else {
            let (job, step, outputs) = (job.to_owned(), step.to_owned(), vec![Vec::new(); count]);
            state.rounds.insert(id, Round { job, step, tasks, outputs, reached: BTreeMap::new(), reply: sender });
            state.handle(Event::Opened { round: id, tasks: count }, None);
        }
        OpenRound { hub: self, id, reply }
    }

    /// `None` if there are too many workers.
    pub fn join(&self, name: String, slots: usize) -> Option<(WorkerId, mpsc::UnboundedReceiver<Order>)> {
        let mut state = self.0.lock();
        if state.workers.len() >= MAX_WORKERS {
            return None;
        }
        let (worker, (sender, orders)) = (state.next_id(), mpsc::unbounded_channel());
        state.workers.insert(worker, (WorkerView { name, slots, held: 0, finished: 0, draining: false }, sender));
        state.handle(Event::Joined { worker, slots }, None);
        Some((worker, orders))
    }

    pub fn drain(&self, worker: WorkerId) {
        let mut state = self.0.lock();
        state.workers.entry(worker).and_modify(|(view, _)| view.draining = true);
        state.handle(Event::Draining(worker), None);
    }

    pub fn leave(&self, worker: WorkerId, reason: &str) {
        let mut state = self.0.lock();
        if state.workers.get(&worker).is_some_and(|(view, _)| !view.draining) {
            state.scheduler.held_by(worker).for_each(|task| state.note_loss(worker, task, reason));
        }
        state.workers.remove(&worker);
        state.handle(Event::Left(worker), None);
    }

    pub fn report(&self, worker: WorkerId, task: TaskId, result: Result<Vec<u8>, Failure>) {
        let mut state = self.0.lock();
        if !state.scheduler.held_by(worker).any(|held| held == task) {
            return;
        }
        match result {
            Ok(output) => {
                state.workers.entry(worker).and_modify(|(view, _)| view.finished += 1);
                state.handle(Event::Finished(worker, task), Some(output));
            }
            Err(failure) if failure.is_final() => state.end(task.round, failure),
            Err(failure) => {
                state.note_loss(worker, task, &failure.to_string());
                state.handle(Event::Failed(worker, task), None);
            }
        }
    }

    pub fn progress(&self, tasks: impl Iterator<Item = (TaskId, f32)>) {
        let mut state = self.0.lock();
        for (task, done) in tasks.filter(|(_, done)| (0.0..=1.0).contains(done)) {
            if let Some(round) = state.rounds.get_mut(&task.round)
                && round.outputs.get(task.index).is_some_and(Vec::is_empty)
            {
                round.reached.insert(task.index, done);
            }
        }
    }

    pub fn tick(&self) {
        self.0.lock().handle(Event::Tick, None);
    }

    /// The slots that a job between two rounds can expect for its next.
    pub fn fair_share(&self) -> usize {
        let state = self.0.lock();
        (state.scheduler.slots() / (state.rounds.len() + 1)).max(1)
    }

    pub fn round(&self, id: RoundId) -> Option<RoundView> {
        let state = self.0.lock();
        let (round, counts) = (state.rounds.get(&id)?, state.scheduler.counts(id));
        let done = counts.finished as f64 + f64::from(round.reached.values().sum::<f32>());
        let has_workers = state.workers.values().any(|(view, _)| !view.draining);
        Some(RoundView { counts, done: done / round.tasks.len() as f64, has_workers })
    }

    /// The queued and the running tasks of all jobs.
    pub fn load(&self) -> (usize, usize) {
        let state = self.0.lock();
        let counts = state.rounds.keys().map(|&round| state.scheduler.counts(round));
        counts.fold((0, 0), |(queued, running), counts| (queued + counts.queued, running + counts.running))
    }

    pub fn workers(&self) -> Vec<WorkerView> {
        let state = self.0.lock();
        let held = |worker| state.scheduler.held_by(worker).count();
        state.workers.iter().map(|(&id, (view, _))| WorkerView { held: held(id), ..view.clone() }).collect()
    }
}

impl State {
    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn end(&mut self, id: RoundId, failure: Failure) {
        if let Some(round) = self.rounds.remove(&id) {
            let _ = round.reply.send(Err(failure));
            self.handle(Event::Closed(id), None);
        }
    }

    fn note_loss(&self, worker: WorkerId, task: TaskId, reason: &str) {
        let (job, worker) = (&self.rounds[&task.round].job, &self.workers[&worker].0.name);
        tracing::warn!(job, round = task.round, task = task.index, worker, reason, "task lost");
        self.metrics.tasks_lost.inc();
    }

    fn handle(&mut self, event: Event, mut output: Option<Vec<u8>>) {
        const OPEN: &str = "the scheduler names only open rounds";
        for action in self.scheduler.handle(event, self.began.elapsed()) {
            match action {
                Action::Start(worker, id) => {
                    let round = &self.rounds[&id.round];
                    self.metrics.tasks_started.inc();
                    self.send(worker, Order::Start { id, job: round.job.clone(), task: round.tasks[id.index].clone() });
                }
                Action::Stop(worker, task) => self.send(worker, Order::Stop(task)),
                Action::Accept(task) => {
                    let round = self.rounds.get_mut(&task.round).expect(OPEN);
                    tracing::debug!(job = round.job, round = task.round, task = task.index, "task finished");
                    round.outputs[task.index] = output.take().expect("only a finished task is accepted");
                    round.reached.remove(&task.index);
                    self.metrics.tasks_finished.inc();
                }
                Action::Complete(id) => {
                    let round = self.rounds.remove(&id).expect(OPEN);
                    let _ = round.reply.send(Ok(round.outputs));
                }
                Action::GiveUp(TaskId { round, index }) => {
                    let Round { step, tasks, reply, .. } = self.rounds.remove(&round).expect(OPEN);
                    let _ = reply.send(Err(Failure::Fault(format!(
                        "task {index} of step `{step}` ({}) was given up after {MAX_ATTEMPTS} attempts, each of which \
                         lost its worker or its output; see the workers' logs and memory limits",
                        tasks[index].input.name
                    ))));
                }
            }
        }
    }

    /// If the worker's session is over, its `Left` event is on the way.
    fn send(&self, worker: WorkerId, order: Order) {
        if let Some((_, orders)) = self.workers.get(&worker) {
            let _ = orders.send(order);
        }
    }
}
