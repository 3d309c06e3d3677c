//! The rows that nobody runs yet: longest first, and preferably of a set-up that the node has.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use tway_proto::RunPlan;

/// How many of the longest rows are searched for a set-up that no node has.
const LOOK_AHEAD: usize = 256;

/// A weight and its row.
pub(super) type Rank = (Reverse<u64>, u32);

pub(super) struct Waiting {
    weights: Vec<u64>,
    setups: Vec<u32>,
    all: BTreeSet<Rank>,
    by_setup: Vec<BTreeSet<Rank>>,
    /// The set-ups that some node has.
    begun: BTreeSet<u32>,
    total: u128,
}

impl Waiting {
    pub fn new(RunPlan { weights, setups, .. }: &RunPlan) -> Self {
        let by_setup = vec![BTreeSet::new(); setups.iter().max().map_or(0, |&last| last as usize + 1)];
        let (weights, setups, (all, begun)) = (weights.clone(), setups.clone(), Default::default());
        let mut waiting = Self { weights, setups, all, by_setup, begun, total: 0 };
        (0..waiting.rows() as u32).for_each(|row| waiting.insert(row));
        waiting
    }

    pub fn rows(&self) -> usize {
        self.weights.len()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn rank(&self, row: u32) -> Rank {
        (Reverse(self.weights[row as usize]), row)
    }

    pub fn insert(&mut self, row: u32) {
        let rank = self.rank(row);
        if self.all.insert(rank) {
            self.total += u128::from(rank.0.0);
            self.setups.get(row as usize).into_iter().for_each(|&setup| _ = self.by_setup[setup as usize].insert(rank));
        }
    }

    /// Returns whether it was waiting.
    pub fn remove(&mut self, row: u32) -> bool {
        let rank = self.rank(row);
        let was_waiting = self.all.remove(&rank);
        if was_waiting {
            self.total -= u128::from(rank.0.0);
            self.setups
                .get(row as usize)
                .into_iter()
                .for_each(|&setup| _ = self.by_setup[setup as usize].remove(&rank));
        }
        was_waiting
    }

    /// `has` are the node's set-ups, and `slots` how many share the remaining work.
    pub fn take(&mut self, has: &mut BTreeSet<u32>, slots: usize) -> Option<u32> {
        let mut rank = *self.all.first()?;
        has.retain(|&setup| !self.by_setup[setup as usize].is_empty());
        let own = has.iter().filter_map(|&setup| self.by_setup[setup as usize].first()).min();
        // A row that is longer than a slot's share of the rest decides when the run ends, and cannot wait.
        let is_urgent = u128::from(rank.0.0) * slots as u128 > self.total && own.is_none_or(|own| own.0 != rank.0);
        if !is_urgent && !self.setups.is_empty() {
            let is_new = |rank: &&Rank| !self.begun.contains(&self.setups[rank.1 as usize]);
            rank = *own.or_else(|| self.all.iter().take(LOOK_AHEAD).find(is_new)).unwrap_or(&rank);
        }
        self.remove(rank.1);
        has.extend(self.setups.get(rank.1 as usize));
        self.begun.extend(self.setups.get(rank.1 as usize));
        Some(rank.1)
    }
}
