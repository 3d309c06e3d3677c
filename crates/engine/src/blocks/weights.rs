//! The weights of column sets that have stayed dependent of late.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::rng::set_hash;

/// A raise is taken back after this many later ones.
const RAISES_REMEMBERED: usize = 300;

#[derive(Default)]
pub(super) struct Weights {
    raised: FxHashMap<u64, usize>,
    raises: VecDeque<u64>,
}

/// A hash that does not depend on which column of the set is under study.
#[inline(always)]
fn key(column: usize, others: &[u32]) -> u64 {
    set_hash(others.iter().copied().chain([column as u32]))
}

impl Weights {
    #[inline(always)]
    pub fn of(&self, column: usize, others: &[u32]) -> u8 {
        1 + self.raised.get(&key(column, others)).map_or(0, |&raises| raises.min(100) as u8)
    }

    pub fn raise(&mut self, column: usize, others: &[u32]) {
        let key = key(column, others);
        *self.raised.entry(key).or_default() += 1;
        self.raises.push_back(key);
        if self.raises.len() > RAISES_REMEMBERED
            && let Some(old) = self.raises.pop_front()
        {
            self.raised.entry(old).and_modify(|raises| *raises -= 1);
        }
    }
}
