//! Which task runs where. This is a pure state machine: events and the time go in, and actions come out.
//!
//! A job has one round open at a time, so sharing fairly among rounds is sharing fairly among jobs.

mod placement;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

pub type WorkerId = u64;
pub type RoundId = u64;

/// A task that was lost this often runs alone on its worker, so that it cannot take others with it.
const ALONE_AFTER: u32 = 2;
pub const MAX_ATTEMPTS: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskId {
    pub round: RoundId,
    pub index: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    Joined {
        worker: WorkerId,
        slots: usize,
    },
    /// The worker takes no more tasks, and it will not be their fault when it leaves.
    Draining(WorkerId),
    Left(WorkerId),
    /// A round of at least one task.
    Opened {
        round: RoundId,
        tasks: usize,
    },
    /// Nobody wants the round any more.
    Closed(RoundId),
    Finished(WorkerId, TaskId),
    /// The attempt gave nothing, and another may do better.
    Failed(WorkerId, TaskId),
    Tick,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Start(WorkerId, TaskId),
    Stop(WorkerId, TaskId),
    /// The output that came with the event is the task's one result.
    Accept(TaskId),
    /// Every task has its result, and the round is closed.
    Complete(RoundId),
    /// The task used up its attempts, and its round is closed.
    GiveUp(TaskId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub queued: usize,
    pub running: usize,
    pub finished: usize,
}

#[derive(Default)]
pub struct Scheduler {
    workers: BTreeMap<WorkerId, Worker>,
    rounds: BTreeMap<RoundId, Round>,
    /// The workers with a free slot, and those that hold more tasks than slots, so that no event scans all workers.
    free: BTreeSet<WorkerId>,
    backlogged: BTreeSet<WorkerId>,
    /// Gets nothing new, until it is empty and can run a task alone.
    reserved: Option<WorkerId>,
    now: Duration,
    actions: Vec<Action>,
}

struct Worker {
    slots: usize,
    /// The first `slots` are running, each since the time given. The others wait their turn.
    held: Vec<(TaskId, Duration)>,
    draining: bool,
    runs_one_alone: bool,
}

struct Round {
    tasks: Vec<Task>,
    queue: VecDeque<usize>,
    /// The queued tasks that must run alone.
    suspects: VecDeque<usize>,
    copies_held: usize,
    finished: usize,
    time_of_finished: Duration,
    /// When a task of the round last started or finished.
    served: Duration,
}

#[derive(Clone, Default)]
struct Task {
    holders: Vec<WorkerId>,
    losses: u32,
}

impl Round {
    fn mean_time(&self) -> Option<Duration> {
        self.time_of_finished.checked_div(self.finished as u32)
    }
}

impl Scheduler {
    /// `now` never goes back. An event about a worker, round or task that is gone does nothing.
    pub fn handle(&mut self, event: Event, now: Duration) -> Vec<Action> {
        self.now = now;
        match event {
            Event::Joined { worker, slots } => {
                self.workers.insert(worker, Worker { slots, held: Vec::new(), draining: false, runs_one_alone: false });
                self.reindex(worker);
            }
            Event::Draining(worker) => {
                self.workers.entry(worker).and_modify(|worker| worker.draining = true);
                self.reindex(worker);
            }
            Event::Left(worker) => self.remove(worker),
            Event::Opened { round, tasks } => self.open(round, tasks),
            Event::Closed(round) => self.close(round),
            Event::Finished(worker, task) => self.finish(worker, task),
            Event::Failed(worker, task) => self.take_back(worker, task, true),
            Event::Tick => self.make_room_for_starved(),
        }
        self.place_suspects();
        self.fill_free_slots();
        match event {
            Event::Finished(worker, task) => self.send_ahead(worker, task.round),
            Event::Tick => self.copy_stragglers(),
            _ => {}
        }
        std::mem::take(&mut self.actions)
    }

    pub fn counts(&self, round: RoundId) -> Counts {
        self.rounds.get(&round).map_or_else(Counts::default, |round| {
            let queued = round.queue.len() + round.suspects.len();
            Counts { queued, running: round.tasks.len() - queued - round.finished, finished: round.finished }
        })
    }

    /// The slots of the workers that take tasks.
    pub fn slots(&self) -> usize {
        self.workers.values().filter(|worker| !worker.draining).map(|worker| worker.slots).sum()
    }

    pub fn held_by(&self, worker: WorkerId) -> impl Iterator<Item = TaskId> {
        self.workers.get(&worker).into_iter().flat_map(|worker| worker.held.iter().map(|&(task, _)| task))
    }

    fn open(&mut self, id: RoundId, tasks: usize) {
        let round = Round {
            tasks: vec![Task::default(); tasks],
            queue: (0..tasks).collect(),
            suspects: VecDeque::new(),
            copies_held: 0,
            finished: 0,
            time_of_finished: Duration::ZERO,
            served: self.now,
        };
        self.rounds.insert(id, round);
    }

    fn close(&mut self, round: RoundId) {
        for index in 0..self.rounds.get(&round).map_or(0, |round| round.tasks.len()) {
            self.stop_copies(TaskId { round, index });
        }
        self.rounds.remove(&round);
    }

    fn remove(&mut self, id: WorkerId) {
        let Some(worker) = self.workers.get(&id) else { return };
        // A task that was only waiting is blamed too: it may have started before the last output got through.
        let (held, blame) = (worker.held.clone(), !worker.draining);
        for (task, _) in held.into_iter().rev() {
            self.take_back(id, task, blame);
        }
        self.workers.remove(&id);
        self.reindex(id);
    }

    fn finish(&mut self, worker: WorkerId, task: TaskId) {
        let Some(since) = self.release(worker, task) else { return };
        self.actions.push(Action::Accept(task));
        self.stop_copies(task);
        let now = self.now;
        let round = self.round(task.round);
        (round.finished, round.served) = (round.finished + 1, now);
        round.time_of_finished += now - since;
        if round.finished == round.tasks.len() {
            self.rounds.remove(&task.round);
            self.actions.push(Action::Complete(task.round));
        }
    }

    /// Puts a task at the front of its queue again, unless another worker has a copy.
    fn take_back(&mut self, worker: WorkerId, id: TaskId, blame: bool) {
        if self.release(worker, id).is_none() {
            return;
        }
        let round = self.round(id.round);
        let task = &mut round.tasks[id.index];
        task.losses += u32::from(blame);
        if task.losses >= MAX_ATTEMPTS {
            self.close(id.round);
            self.actions.push(Action::GiveUp(id));
        } else if task.holders.is_empty() {
            if task.losses >= ALONE_AFTER { &mut round.suspects } else { &mut round.queue }.push_front(id.index);
        }
    }

    fn stop_copies(&mut self, task: TaskId) {
        while let Some(&worker) = self.round(task.round).tasks[task.index].holders.last() {
            self.release(worker, task);
            self.actions.push(Action::Stop(worker, task));
        }
    }

    fn start(&mut self, worker: WorkerId, task: TaskId) {
        let now = self.now;
        let round = self.round(task.round);
        round.tasks[task.index].holders.push(worker);
        (round.copies_held, round.served) = (round.copies_held + 1, now);
        self.workers.entry(worker).and_modify(|worker| worker.held.push((task, now)));
        self.reindex(worker);
        self.actions.push(Action::Start(worker, task));
    }

    /// If the worker holds the task, it no longer does, and this is when the task began.
    fn release(&mut self, id: WorkerId, task: TaskId) -> Option<Duration> {
        let worker = self.workers.get_mut(&id)?;
        let position = worker.held.iter().position(|&(held, _)| held == task)?;
        let (_, since) = worker.held.remove(position);
        if let Some((_, began)) = worker.held.get_mut(worker.slots - 1).filter(|_| position < worker.slots) {
            *began = self.now;
        }
        worker.runs_one_alone = false;
        let round = self.round(task.round);
        round.tasks[task.index].holders.retain(|&holder| holder != id);
        round.copies_held -= 1;
        self.reindex(id);
        Some(since)
    }

    fn round(&mut self, id: RoundId) -> &mut Round {
        self.rounds.get_mut(&id).expect("a round is open while its tasks are held or queued")
    }

    fn takes_tasks(&self, id: WorkerId) -> bool {
        self.reserved != Some(id)
            && self.workers.get(&id).is_some_and(|worker| !worker.draining && !worker.runs_one_alone)
    }

    fn reindex(&mut self, id: WorkerId) {
        let (held, slots) = self.workers.get(&id).map_or((0, 0), |worker| (worker.held.len(), worker.slots));
        let free = held < slots && self.takes_tasks(id);
        for (set, member) in [(&mut self.free, free), (&mut self.backlogged, held > slots)] {
            if member {
                set.insert(id)
            } else {
                set.remove(&id)
            };
        }
    }
}
