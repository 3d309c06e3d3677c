//! The one random generator. Its output is the same on every platform.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rng(Xoshiro256PlusPlus);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    #[inline]
    pub fn next(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number from 0 to `bound - 1`.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.next()) * bound as u128) >> 64) as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// `-log2` of a uniform number, in 256ths: an exponential variate without floating point.
    #[inline]
    pub fn surprise(&mut self) -> u32 {
        let draw = self.next() | 1 << 8;
        let zeros = draw.leading_zeros();
        256 * zeros + 255 - ((draw << zeros << 1) >> 56) as u32
    }
}

/// An unrelated number for each `salt`: the seed of a task, or a hash.
#[inline]
pub(crate) fn mix(seed: u64, salt: u64) -> u64 {
    // The finaliser of SplitMix64.
    let mut x = seed.wrapping_add(salt.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// A hash of some numbers that does not depend on their order.
#[inline(always)]
pub(crate) fn set_hash(numbers: impl IntoIterator<Item = u32>) -> u64 {
    numbers.into_iter().fold(0, |hash, number| hash.wrapping_add(mix(0, number.into())))
}
