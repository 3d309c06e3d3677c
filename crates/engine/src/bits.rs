//! Bit sets as slices of words, and as lanes of one cache line.

use fearless_simd::{Level, prelude::*, u64x8};

pub(crate) const LANE_BITS: usize = 512;

/// 512 bits, aligned so that a vector load never spans two cache lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(64))]
pub(crate) struct Lane(pub [u64; 8]);

impl Lane {
    /// The lane with the bits from `first` on.
    #[inline(always)]
    pub fn from_bit(first: usize) -> &'static Self {
        static LANES: [Lane; LANE_BITS + 1] = {
            let mut lanes = [Lane([0; 8]); LANE_BITS + 1];
            let mut index = 0;
            while index < 8 * LANE_BITS {
                lanes[index / 8].0[index % 8] = word_from_bit(index / 8, index % 8);
                index += 1;
            }
            lanes
        };
        &LANES[first.min(LANE_BITS)]
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> u64x8<S> {
        u64x8::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn of<S: Simd>(vector: u64x8<S>) -> Self {
        Self(vector.to_array())
    }
}

#[inline(always)]
pub(crate) fn any<S: Simd>(vector: u64x8<S>) -> bool {
    vector.simd_eq(0).any_false()
}

/// The best vector instructions of this processor.
pub(crate) fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = FORCED_LEVEL.get() {
        return level;
    }
    Level::new()
}

#[cfg(test)]
thread_local!(static FORCED_LEVEL: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) });

/// Runs a test once with each instruction set that this processor has.
#[cfg(test)]
pub(crate) fn at_every_level(test: impl Fn()) {
    let mut levels = vec![Level::baseline(), Level::new()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(Level::new().as_avx2().map(Level::Avx2));
    for level in levels {
        FORCED_LEVEL.set(Some(level));
        test();
    }
}

/// Word number `word` of the endless set that holds every bit from `first` on.
#[inline(always)]
pub(crate) const fn word_from_bit(first: usize, word: usize) -> u64 {
    let skipped = first.saturating_sub(64 * word);
    if skipped < 64 { u64::MAX << skipped } else { 0 }
}

#[inline(always)]
pub(crate) fn has(words: &[u64], bit: usize) -> bool {
    words[bit / 64] >> (bit % 64) & 1 != 0
}

/// The 64 bits from `first` on. The set must reach a word beyond them.
#[inline(always)]
pub(crate) fn window(words: &[u64], first: usize) -> u64 {
    ((u128::from(words[first / 64 + 1]) << 64 | u128::from(words[first / 64])) >> (first % 64)) as u64
}

#[inline(always)]
pub(crate) fn set(words: &mut [u64], bit: usize) {
    words[bit / 64] |= 1 << (bit % 64);
}

#[inline(always)]
pub(crate) fn clear(words: &mut [u64], bit: usize) {
    words[bit / 64] &= !(1 << (bit % 64));
}

/// The set of some positions.
pub(crate) fn from_ones(positions: &[usize], words: usize) -> Vec<u64> {
    let mut bits = vec![0; words];
    positions.iter().for_each(|&position| set(&mut bits, position));
    bits
}

/// The positions of the set bits of a word, from the lowest.
#[inline(always)]
pub(crate) fn word_ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        position
    })
}

/// The positions of the set bits of a set, from the lowest.
#[inline(always)]
pub(crate) fn ones(words: &[u64]) -> impl Iterator<Item = usize> + '_ {
    words.iter().enumerate().flat_map(|(index, &word)| word_ones(word).map(move |bit| 64 * index + bit))
}

/// Transposes eight 64 × 64 bit matrices at once. Word `i` of each lane is a row of matrix `i`.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(simd: S, rows: &mut [Lane; 64]) {
    let mut low_halves = u64::from(u32::MAX);
    for width in [32u32, 16, 8, 4, 2, 1] {
        let step = width as usize;
        for block in rows.chunks_exact_mut(2 * step) {
            let (upper, lower) = block.split_at_mut(step);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let (a, b) = (upper.load(simd), lower.load(simd));
                let swapped = ((a >> width) ^ b) & low_halves;
                (*upper, *lower) = (Lane::of(a ^ (swapped << width)), Lane::of(b ^ swapped));
            }
        }
        low_halves ^= low_halves << (width / 2);
    }
}
