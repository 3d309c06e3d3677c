//! Which node runs which row, and which results count. It has no I/O and no clock.
//!
//! A node that is broken fails whatever it takes. So a failure counts at once only if its node has just been passing
//! rows. Otherwise it is in doubt until that node passes a row, another node has run the row, or no other node comes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tway_proto::{RowResult, RunPlan, Verdict};

use super::waiting::{Rank, Waiting};

/// After this many failures in a row, a node may be broken.
const STREAK: usize = 3;
/// Such a node waits this many leases for a second opinion.
const LEASES_FOR_A_SECOND_OPINION: u32 = 6;
/// A new leader first hears which rows are running.
const LISTEN: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Node {
    seen: Duration,
    is_lost: bool,
    /// By slot.
    holds: BTreeMap<u32, u32>,
    setups: BTreeSet<u32>,
    has_passed: bool,
    streak: usize,
    failed_at: Duration,
}

pub(crate) struct Schedule {
    waiting: Waiting,
    nodes: BTreeMap<String, Node>,
    /// Rows that a slot holds.
    running: usize,
    doubts: BTreeMap<u32, RowResult>,
    /// The rows in doubt that nobody runs, by the node that failed them.
    offered: BTreeMap<String, BTreeSet<Rank>>,
    pub results: BTreeMap<u32, RowResult>,
    /// The rows that have a result, in order of acceptance.
    pub accepted: Vec<u32>,
    fail_fast: bool,
    is_red: bool,
    lease: Duration,
    opens_at: Duration,
}

impl Schedule {
    /// Time counts from now. `stored` are the results, if an earlier leader had the run.
    pub fn new(plan: &RunPlan, stored: Option<Vec<RowResult>>, lease: Duration) -> Self {
        let mut schedule = Self {
            waiting: Waiting::new(plan),
            nodes: BTreeMap::new(),
            running: 0,
            doubts: BTreeMap::new(),
            offered: BTreeMap::new(),
            results: BTreeMap::new(),
            accepted: Vec::new(),
            fail_fast: plan.fail_fast,
            is_red: false,
            lease,
            opens_at: if stored.is_some() { LISTEN } else { Duration::ZERO },
        };
        for result in stored.into_iter().flatten() {
            let node = schedule.nodes.entry(result.node.clone()).or_default();
            (node.is_lost, node.has_passed) = (true, node.has_passed || result.verdict() == Verdict::Passed);
            schedule.accept(result);
        }
        schedule
    }

    pub fn rows(&self) -> usize {
        self.waiting.rows()
    }

    pub fn has_ended(&self) -> bool {
        self.results.len() == self.rows() || (self.fail_fast && self.is_red)
    }

    pub fn has_room_for(&self, node: &str, most: usize) -> bool {
        self.nodes.len() < most || self.nodes.contains_key(node)
    }

    fn hear(&mut self, name: &str, now: Duration) -> &mut Node {
        let node = self.nodes.entry(name.to_owned()).or_default();
        (node.seen, node.is_lost) = (now, false);
        node
    }

    pub fn beat(&mut self, name: &str, holds: impl IntoIterator<Item = (u32, u32)>, now: Duration) {
        self.hear(name, now);
        for (slot, row) in holds {
            if !self.nodes[name].holds.contains_key(&slot) && self.waiting.remove(row) {
                self.assign(name, slot, row, now);
            }
        }
    }

    /// Returns whether this is the result that counts.
    pub fn hand_in(&mut self, name: &str, result: RowResult, now: Duration) -> bool {
        let RowResult { row, verdict, details, .. } = result;
        let mut result = RowResult { row, verdict, details, node: name.into(), ..RowResult::default() };
        let is_repeated = self.doubts.get(&row).is_some_and(|doubt| doubt.node == name);
        if self.has_ended() || is_repeated || self.results.contains_key(&row) {
            return self
                .results
                .get(&row)
                .is_some_and(|counted| counted.node == name && counted.details == result.details);
        }
        let (node, passed) = (self.hear(name, now), result.verdict() == Verdict::Passed);
        let had_failed = node.streak > 0;
        (node.streak, node.failed_at) = if passed { (0, node.failed_at) } else { (node.streak + 1, now) };
        node.has_passed |= passed;
        let is_believed = passed || (result.verdict() == Verdict::Failed && node.has_passed && node.streak < STREAK);
        if let Some(doubt) = self.doubts.get(&row) {
            // One that could not run the row has no say against one that did.
            if result.verdict() == Verdict::Error && doubt.verdict() == Verdict::Failed {
                result.set_verdict(Verdict::Failed);
            }
            result.doubted = doubt.details.clone();
            result.doubted_node_is_broken = passed && self.nodes[&doubt.node].streak >= STREAK;
        } else if !is_believed {
            self.waiting.remove(row);
            self.offered.entry(name.into()).or_default().insert(self.waiting.rank(row));
            self.doubts.insert(row, result);
            return false;
        }
        self.accept(result);
        if passed && had_failed {
            self.believe(name, |doubt| doubt.verdict() == Verdict::Failed);
        }
        true
    }

    /// Whatever the slot held and did not finish goes back.
    pub fn pull(&mut self, name: &str, slot: u32, now: Duration) -> Option<u32> {
        let held = self.hear(name, now).holds.remove(&slot);
        held.into_iter().for_each(|row| self.release(row));
        if self.has_ended() || now < self.opens_at {
            return None;
        }
        let row = self.take_doubted(name, STREAK).or_else(|| {
            let node = self.nodes.get_mut(name)?;
            self.waiting.take(&mut node.setups, self.running + 1)
        });
        let row = row.or_else(|| self.take_doubted(name, 0))?;
        self.assign(name, slot, row, now);
        Some(row)
    }

    /// Takes rows back from silent nodes, and ends the wait of a node that is alone.
    pub fn tick(&mut self, now: Duration) {
        let mut lost = Vec::new();
        for node in self.nodes.values_mut().filter(|node| now > node.seen + self.lease) {
            node.is_lost = true;
            lost.extend(std::mem::take(&mut node.holds).into_values());
        }
        lost.into_iter().for_each(|row| self.release(row));
        let mut live = self.nodes.iter().filter(|(_, node)| !node.is_lost);
        if let (Some((name, node)), None) = (live.next(), live.next()) {
            let leases = if node.streak >= STREAK { LEASES_FOR_A_SECOND_OPINION } else { 1 };
            if self.running == 0 && self.waiting.is_empty() && now >= node.failed_at + self.lease * leases {
                self.believe(&name.clone(), |_| true);
            }
        }
    }

    fn believe(&mut self, name: &str, which: impl Fn(&RowResult) -> bool) {
        let doubts = self.doubts.values().filter(|doubt| doubt.node == name && which(doubt));
        doubts.cloned().collect::<Vec<_>>().into_iter().for_each(|result| self.accept(result));
    }

    fn accept(&mut self, result: RowResult) {
        self.waiting.remove(result.row);
        if let Some(doubt) = self.doubts.remove(&result.row) {
            self.offered.entry(doubt.node).or_default().remove(&self.waiting.rank(result.row));
        }
        self.is_red |= result.verdict() != Verdict::Passed;
        self.accepted.push(result.row);
        self.results.insert(result.row, result);
    }

    /// The longest row that another node failed, if that has failed at least `streak` in a row.
    fn take_doubted(&mut self, name: &str, streak: usize) -> Option<u32> {
        self.offered.retain(|_, rows| !rows.is_empty());
        let mut offers = self.offered.iter_mut();
        let (_, rows) = offers.find(|(other, _)| *other != name && self.nodes[*other].streak >= streak)?;
        rows.pop_first().map(|(_, row)| row)
    }

    fn assign(&mut self, name: &str, slot: u32, row: u32, now: Duration) {
        self.running += 1;
        self.hear(name, now).holds.insert(slot, row);
    }

    fn release(&mut self, row: u32) {
        self.running -= 1;
        match self.doubts.get(&row) {
            Some(doubt) => _ = self.offered.entry(doubt.node.clone()).or_default().insert(self.waiting.rank(row)),
            None if self.results.contains_key(&row) => {}
            None => self.waiting.insert(row),
        }
    }
}
