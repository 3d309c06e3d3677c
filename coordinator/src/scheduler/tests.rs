use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::placement::STARVED_AFTER;
use super::*;

/// What workers and jobs know, from the actions alone.
#[derive(Default)]
struct World {
    scheduler: Scheduler,
    now: Duration,
    slots: BTreeMap<WorkerId, usize>,
    draining: BTreeSet<WorkerId>,
    held: BTreeSet<(WorkerId, TaskId)>,
    /// The tasks of each open round that have no result.
    open: BTreeMap<RoundId, BTreeSet<usize>>,
    losses: BTreeMap<TaskId, u32>,
}

impl World {
    fn tasks_of(&self, worker: WorkerId) -> Vec<TaskId> {
        self.held.iter().filter(|held| held.0 == worker).map(|held| held.1).collect()
    }

    fn handle(&mut self, event: Event) -> Vec<Action> {
        let mut accepted = None;
        match event {
            Event::Joined { worker, slots } => drop(self.slots.insert(worker, slots)),
            Event::Draining(worker) => self.draining.extend(self.slots.get(&worker).map(|_| worker)),
            Event::Left(worker) => {
                for task in self.tasks_of(worker) {
                    self.held.remove(&(worker, task));
                    *self.losses.entry(task).or_default() += u32::from(!self.draining.contains(&worker));
                }
                self.slots.remove(&worker);
            }
            Event::Opened { round, tasks } => drop(self.open.insert(round, (0..tasks).collect())),
            Event::Closed(round) => drop(self.open.remove(&round)),
            Event::Finished(worker, task) => accepted = self.held.remove(&(worker, task)).then_some(task),
            Event::Failed(worker, task) => {
                *self.losses.entry(task).or_default() += u32::from(self.held.remove(&(worker, task)));
            }
            Event::Tick => {}
        }
        let actions = self.scheduler.handle(event, self.now);
        for &action in &actions {
            match action {
                Action::Start(worker, task) => {
                    assert!(self.slots.contains_key(&worker) && !self.draining.contains(&worker));
                    assert!(self.open[&task.round].contains(&task.index) && self.held.insert((worker, task)));
                }
                // A worker that has left may still be told.
                Action::Stop(worker, task) => {
                    assert!(self.held.remove(&(worker, task)) || !self.slots.contains_key(&worker));
                }
                Action::Accept(task) => {
                    assert_eq!(accepted.take(), Some(task));
                    assert!(self.open.get_mut(&task.round).unwrap().remove(&task.index), "a second result");
                }
                Action::Complete(round) => assert!(self.open.remove(&round).unwrap().is_empty()),
                Action::GiveUp(task) => {
                    assert!(self.open.remove(&task.round).is_some() && self.losses[&task] == MAX_ATTEMPTS);
                }
            }
        }
        assert_eq!(accepted, None, "an output was dropped");
        self.check();
        actions
    }

    fn check(&self) {
        let mut queued = 0;
        for (&round, left) in &self.open {
            let held = self.held.iter().filter(|held| held.1.round == round);
            let running = held.map(|held| held.1.index).collect::<BTreeSet<_>>().len();
            let counts = self.scheduler.counts(round);
            assert!(!left.is_empty() && (counts.queued, counts.running) == (left.len() - running, running));
            queued += counts.queued;
        }
        let is_suspect = |task: &TaskId| self.losses.get(task).is_some_and(|&losses| losses >= ALONE_AFTER);
        let no_suspects = !self.losses.keys().any(|task| is_suspect(task) && self.open.contains_key(&task.round));
        for (&worker, &slots) in &self.slots {
            let (tasks, draining) = (self.tasks_of(worker), self.draining.contains(&worker));
            assert!(tasks.iter().all(|task| self.open[&task.round].contains(&task.index)));
            assert!(tasks.len() <= 2 * slots && (tasks.len() == 1 || !tasks.iter().any(is_suspect)));
            let idle = if no_suspects { tasks.len() < slots } else { tasks.is_empty() };
            assert!(queued == 0 || draining || !idle, "a slot is idle while tasks wait");
        }
    }

    fn with(slots: &[usize], rounds: &[usize]) -> Self {
        let mut world = Self::default();
        (0..).zip(slots).for_each(|(worker, &slots)| drop(world.handle(Event::Joined { worker, slots })));
        (0..).zip(rounds).for_each(|(round, &tasks)| drop(world.handle(Event::Opened { round, tasks })));
        world
    }

    fn after(&mut self, time: Duration, event: Event) -> Vec<Action> {
        self.now += time;
        self.handle(event)
    }
}

#[test]
fn random_events_keep_every_rule_and_every_round_ends() {
    for seed in 0..2000 {
        let (mut random, mut world) = (fastrand::Rng::with_seed(seed), World::default());
        let (pace, mut known) = (random.choice([5, 100, 3000]).unwrap(), vec![(0, TaskId { round: 0, index: 0 })]);
        for id in 1..120 {
            known.extend(random.choice(&world.held));
            // Mostly what a worker holds, and sometimes what it held long ago.
            let current = random.choice(&world.held).copied().filter(|_| random.u8(..5) > 0);
            let (worker, task) = current.unwrap_or_else(|| known[random.usize(..known.len())]);
            let event = match random.u8(..24) {
                0..3 => Event::Joined { worker: id, slots: random.usize(1..4) },
                3..5 => Event::Opened { round: id, tasks: random.usize(1..12) },
                5..7 => Event::Left(worker),
                7 => Event::Draining(worker),
                8 => Event::Closed(task.round),
                9..12 => Event::Failed(worker, task),
                12..16 => Event::Tick,
                _ => Event::Finished(worker, task),
            };
            world.after(Duration::from_millis(random.u64(..pace)), event);
        }
        world.handle(Event::Joined { worker: 1000, slots: 1 });
        while let Some(&(worker, task)) = world.held.first() {
            world.handle(Event::Finished(worker, task));
        }
        assert!(world.open.is_empty() && world.scheduler.rounds.is_empty(), "seed {seed}");
    }
}

#[test]
fn jobs_share_the_slots_evenly() {
    let mut world = World::with(&[2, 2, 2], &[1000, 1000, 1000]);
    for _ in 0..2 {
        for (worker, task) in world.held.clone() {
            world.after(Duration::from_secs(1), Event::Finished(worker, task));
        }
    }
    assert_eq!([0, 1, 2].map(|round| world.scheduler.counts(round).running), [2, 2, 2]);
}

#[test]
fn long_tasks_make_room_for_a_new_job() {
    let mut world = World::with(&[2], &[1000, 1]);
    assert!(world.after(STARVED_AFTER / 2, Event::Tick).is_empty());
    assert!(world.after(STARVED_AFTER, Event::Tick).contains(&Action::Start(0, TaskId { round: 1, index: 0 })));
}

#[test]
fn a_straggler_gets_one_copy_and_the_first_result_counts() {
    let (mut world, second) = (World::with(&[1, 1, 1], &[2]), Duration::from_secs(1));
    let [quick, slow] = [0, 1].map(|index| TaskId { round: 0, index });
    world.after(second, Event::Finished(0, quick));
    assert!(world.after(second, Event::Tick).is_empty());
    assert_eq!(world.after(2 * second, Event::Tick), [Action::Start(0, slow)]);
    assert!(world.after(60 * second, Event::Tick).is_empty());
    let ending = [Action::Accept(slow), Action::Stop(1, slow), Action::Complete(0)];
    assert_eq!(world.handle(Event::Finished(0, slow)), ending);
    assert!(world.handle(Event::Finished(1, slow)).is_empty());
}

#[test]
fn a_task_that_was_sent_ahead_moves_to_a_free_slot() {
    let mut world = World::with(&[1], &[3]);
    world.after(Duration::from_millis(10), Event::Finished(0, TaskId { round: 0, index: 0 }));
    let waiting = TaskId { round: 0, index: 2 };
    let moved = [Action::Stop(0, waiting), Action::Start(1, waiting)];
    assert_eq!(world.handle(Event::Joined { worker: 1, slots: 1 }), moved);
}
