//! Finds the thin triples through a cell of a wide suite with many rows, as feature models have at strength 3.
//!
//! It takes each other literal of the row with only the literals that are more common. A few of the rows that hold the
//! first two then show nearly all of those twice, and it can stop there.

use fearless_simd::{dispatch, prelude::*, u64x8};
use itertools::Itertools;
use tway_model::Suite;

use super::grid::Grid;
use super::targets::{NOBODY, Thin, Through};
use crate::bits::{self, LANE_BITS, Lane};
use crate::tuples::{Literal, Literals};

/// The rows as one-hot bits, with the literals in the order of how often the suite had them at first.
pub(super) struct Ranked {
    literals: Vec<Literal>,
    ranks: Vec<u32>,
    lanes: usize,
    rows: Vec<Lane>,
}

impl Ranked {
    /// Without any bit set. `None` unless it promises to be much quicker than folding all rows that share the cell.
    pub fn new(literals: &Literals, suite: &Suite) -> Option<Self> {
        let mut counts = vec![0usize; literals.len()];
        for row in suite.rows() {
            row.iter().enumerate().for_each(|(column, &cell)| counts[literals.of(column, cell) as usize] += 1);
        }
        let (rows, columns) = (suite.len() as f64, suite.columns() as f64);
        let sharing = counts.iter().map(|&count| (count * count) as f64).sum::<f64>() / (rows * columns);
        let lanes = literals.len().div_ceil(LANE_BITS);
        let until_twice = (9.0 * rows / sharing).min(sharing * sharing / rows);
        (8.0 + (lanes + 1) as f64 * until_twice * 0.6 < columns * sharing / 3000.0)
            .then(|| Self::by(&counts, suite.len()))
    }

    pub fn by(counts: &[usize], rows: usize) -> Self {
        let literals = (0..counts.len() as Literal).sorted_by_key(|&literal| counts[literal as usize]).collect_vec();
        let mut ranks = vec![0; literals.len()];
        literals.iter().zip(0..).for_each(|(&literal, rank)| ranks[literal as usize] = rank);
        let lanes = literals.len().div_ceil(LANE_BITS);
        Self { literals, ranks, lanes, rows: vec![Lane::default(); rows * lanes] }
    }

    pub fn toggle(&mut self, row: usize, literal: Literal) {
        let rank = self.ranks[literal as usize] as usize;
        self.rows[row * self.lanes + rank / LANE_BITS].0[rank / 64 % 8] ^= 1 << (rank % 64);
    }

    /// Returns the work done.
    pub fn thin(&self, grid: &Grid, through: Through, thin: &mut Thin) -> usize {
        let mut wanted = self.rows[through.row * self.lanes..][..self.lanes].to_vec();
        let absent = through.columns.iter().map(|word| !word).collect_vec();
        for column in bits::ones(&absent).take_while(|&column| column < grid.columns()) {
            let rank = self.ranks[grid.literal(through.row, column) as usize] as usize;
            bits::clear(&mut wanted[rank / LANE_BITS].0, rank % LANE_BITS);
        }
        let mut sharing = grid.holders(through.literal).to_vec();
        bits::clear(&mut sharing, through.row);
        dispatch!(bits::level(), simd => {
            let mut work = 100 + grid.columns() / 4;
            for first in 0..self.lanes {
                for bit in bits::ones(&{ wanted[first].0 }) {
                    bits::clear(&mut wanted[first].0, bit);
                    let pair = [through.literal, self.literals[first * LANE_BITS + bit]];
                    for (lane, wanted) in wanted.iter().enumerate().skip(first) {
                        work += self.complete(simd, grid, pair, &sharing, (lane, wanted), thin);
                    }
                }
            }
            work
        })
    }

    /// Lists the thin triples that the wanted literals of one lane make with a pair. Returns the work done.
    #[inline(always)]
    fn complete<S: Simd>(
        &self,
        simd: S,
        grid: &Grid,
        pair: [Literal; 2],
        sharing: &[u64],
        (lane, wanted): (usize, &Lane),
        thin: &mut Thin,
    ) -> usize {
        let (mut once, mut open, mut work) = (u64x8::splat(simd, 0), wanted.load(simd), 6);
        let with_pair = sharing.iter().zip(grid.holders(pair[1])).map(|(a, b)| a & b).enumerate();
        for (word, rows) in with_pair.clone() {
            for bit in bits::word_ones(rows) {
                let row = self.rows[(64 * word + bit) * self.lanes + lane].load(simd);
                open &= !(once & row);
                once |= row;
                work += 1;
                if !bits::any(open) {
                    return work;
                }
            }
            work += 2;
        }
        for third in bits::ones(&Lane::of(open).0).map(|bit| self.literals[lane * LANE_BITS + bit]) {
            let mut holders = with_pair.clone().map(|(word, rows)| (word, rows & grid.holder_word(third, word)));
            let holder =
                holders.find(|&(_, rows)| rows != 0).map(|(word, rows)| 64 * word as u32 + rows.trailing_zeros());
            thin.push([holder.unwrap_or(NOBODY), pair[0], pair[1], third]);
            work += sharing.len() / 2;
        }
        work
    }
}
