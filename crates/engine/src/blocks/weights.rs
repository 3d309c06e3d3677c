//! The weights of column sets that have stayed dependent of late.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::rng::mix;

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
    others.iter().fold(mix(0, column as u64), |key, &other| key.wrapping_add(mix(0, other.into())))
}

impl Weights {
    #[inline(always)]
    pub fn of(&self, column: usize, others: &[u32]) -> u8 {
        1 + self.raised.get(&key(column, others)).map_or(0, |&raises| raises.min(100) as u8)
    }

    pub fn raise(&mut self, column: usize, others: &[u32]) {
        *self.raised.entry(key(column, others)).or_default() += 1;
        self.raises.push_back(key(column, others));
        if self.raises.len() > RAISES_REMEMBERED {
            self.raises
                .pop_front()
                .into_iter()
                .for_each(|old| _ = self.raised.entry(old).and_modify(|raises| *raises -= 1));
        }
    }
}
