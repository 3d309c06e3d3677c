//! The choices of the scheduler: who gets a free slot, and when to run a task early, twice or alone.

use std::time::Duration;

use super::{Action, RoundId, Scheduler, TaskId, WorkerId};

/// Tasks below this are sent before their slot is free, since a round trip would be a real part of their time.
const SHORT_TASK: Duration = Duration::from_millis(100);
/// A round without any slot takes one from a round with several after this long.
pub(super) const STARVED_AFTER: Duration = Duration::from_secs(1);
/// A straggler has run for this long, and for `STRAGGLER_FACTOR` times the mean of its round.
const STRAGGLER_AFTER: Duration = Duration::from_secs(1);
const STRAGGLER_FACTOR: u32 = 3;
/// Stands in for the mean until a task of the round has finished.
const ASSUMED_TIME: Duration = Duration::from_secs(3);

impl Scheduler {
    /// Of the rounds with a queue, the one that holds the fewest slots, and then the one that has waited longest.
    fn neediest(&self) -> Option<RoundId> {
        let waiting = self.rounds.iter().filter(|(_, round)| !round.queue.is_empty());
        waiting.min_by_key(|(_, round)| (round.copies_held, round.served)).map(|(&id, _)| id)
    }

    fn start_next(&mut self, worker: WorkerId, round: RoundId) {
        if let Some(index) = self.round(round).queue.pop_front() {
            self.start(worker, TaskId { round, index });
        }
    }

    fn withdraw(&mut self, worker: WorkerId, task: TaskId) {
        self.actions.push(Action::Stop(worker, task));
        self.take_back(worker, task, false);
    }

    pub(super) fn fill_free_slots(&mut self) {
        while let Some(&worker) = self.free.first() {
            if let Some(round) = self.neediest() {
                self.start_next(worker, round);
            } else if let Some(&busy) = self.backlogged.first() {
                let waiting = self.held_by(busy).last().expect("a backlogged worker holds tasks");
                self.withdraw(busy, waiting);
            } else {
                break;
            }
        }
    }

    /// A task waits on a worker only behind short ones of its own round.
    pub(super) fn send_ahead(&mut self, id: WorkerId, round: RoundId) {
        let short = self.rounds.get(&round).and_then(|round| round.mean_time()).is_some_and(|mean| mean < SHORT_TASK);
        if short && self.takes_tasks(id) && self.held_by(id).all(|task| task.round == round) {
            while self.workers[&id].held.len() < 2 * self.workers[&id].slots && self.neediest() == Some(round) {
                self.start_next(id, round);
            }
        }
    }

    pub(super) fn place_suspects(&mut self) {
        let mut reserved = self.reserved.take();
        reserved.inspect(|&worker| self.reindex(worker));
        while let Some((&round, _)) = self.rounds.iter().find(|(_, round)| !round.suspects.is_empty()) {
            let usable = self.workers.iter().filter(|&(&id, _)| self.takes_tasks(id));
            let best = usable.min_by_key(|&(&id, worker)| (!worker.held.is_empty(), reserved != Some(id)));
            let Some((&id, worker)) = best else { return };
            if !worker.held.is_empty() {
                self.reserved = Some(id);
                return self.reindex(id);
            }
            reserved = None;
            let index = self.round(round).suspects.pop_front().expect("the round has a suspect");
            self.workers.entry(id).and_modify(|worker| worker.runs_one_alone = true);
            self.start(id, TaskId { round, index });
        }
    }

    /// Stops the youngest task of a round that holds several slots, so that long tasks cannot shut a job out.
    pub(super) fn make_room_for_starved(&mut self) {
        let Some(neediest) = self.neediest().map(|round| &self.rounds[&round]) else { return };
        if neediest.copies_held > 0 || self.now - neediest.served < STARVED_AFTER {
            return;
        }
        let held = self.workers.iter().filter(|&(&id, _)| self.takes_tasks(id));
        let held = held.flat_map(|(&id, worker)| worker.held.iter().map(move |&(task, since)| (since, id, task)));
        if let Some((_, worker, task)) = held.filter(|(_, _, task)| self.rounds[&task.round].copies_held > 1).max() {
            self.withdraw(worker, task);
        }
    }

    pub(super) fn copy_stragglers(&mut self) {
        if self.free.is_empty() {
            return;
        }
        let held = self.workers.iter().flat_map(|(&id, worker)| worker.held.iter().map(move |&held| (id, held)));
        let stragglers = held.filter(|&(_, (id, since))| {
            let round = &self.rounds[&id.round];
            let patience = STRAGGLER_AFTER.max(STRAGGLER_FACTOR * round.mean_time().unwrap_or(ASSUMED_TIME));
            let task = &round.tasks[id.index];
            task.holders.len() == 1 && task.losses == 0 && self.now - since > patience
        });
        for (slow, (task, _)) in stragglers.collect::<Vec<_>>() {
            if let Some(&worker) = self.free.iter().find(|&&worker| worker != slow) {
                self.start(worker, task);
            }
        }
    }
}
