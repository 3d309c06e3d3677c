//! Finds the thin tuples through a cell when all tuples of a strength are wanted.
//!
//! Another row holds a tuple of this row exactly when the two agree in its columns. So it takes the rows that share
//! the cell, each as the set of columns where it agrees, and folds those sets into "seen once" and "seen twice".

use fearless_simd::{dispatch, prelude::*, u64x8};

use super::grid::Grid;
use super::targets::{NOBODY, Thin, Through};
use crate::bits::{self, Lane};
use crate::tuples::Literal;

/// Rows that hold the literals chosen so far.
#[derive(Default)]
struct Neighbours {
    count: usize,
    /// Row numbers, padded like each word of `agree`.
    rows: Vec<u64>,
    /// For each word of columns, that word for each row. It is padded with zeros to whole vectors.
    agree: Vec<u64>,
}

impl Neighbours {
    #[inline(always)]
    fn word(&self, word: usize) -> &[u64] {
        &self.agree[word * self.rows.len()..][..self.rows.len()]
    }

    /// Pads the first `count` of `rows`, and makes room for their words.
    #[inline(always)]
    fn shape(&mut self, count: usize, words: usize) {
        self.count = count;
        self.rows.resize(count.next_multiple_of(8), 0);
        self.agree.clear();
        self.agree.resize(words * self.rows.len(), 0);
    }

    /// The one row that agrees in both columns.
    #[inline(always)]
    fn sole<S: Simd>(&self, simd: S, a: usize, b: usize) -> u32 {
        let mut found = u64x8::splat(simd, 0);
        let vectors = |slice| <[u64]>::as_chunks::<8>(slice).0.iter();
        for ((in_a, in_b), rows) in vectors(self.word(a / 64)).zip(vectors(self.word(b / 64))).zip(vectors(&self.rows))
        {
            let lacking = (!u64x8::load_array_ref(simd, in_a) & (1 << (a % 64)))
                | (!u64x8::load_array_ref(simd, in_b) & (1 << (b % 64)));
            found = lacking.simd_eq(0).select(u64x8::load_array_ref(simd, rows), found);
        }
        found.reduce_max() as u32
    }
}

/// Scratch space, kept between calls.
#[derive(Default)]
pub(super) struct Agreement {
    levels: Vec<Neighbours>,
    chosen: Vec<Literal>,
}

struct Walk<'a> {
    grid: &'a Grid<'a>,
    through: Through<'a>,
    chosen: &'a mut Vec<Literal>,
    thin: &'a mut Thin,
    work: usize,
}

impl Agreement {
    /// Lists the thin tuples made of the cell and `more` other cells. Returns the work done.
    pub fn thin(&mut self, grid: &Grid, through: Through, more: usize, thin: &mut Thin) -> usize {
        self.levels.resize_with(self.levels.len().max(more.max(2) - 1), Neighbours::default);
        self.chosen.clear();
        self.chosen.push(through.literal);
        let top = &mut self.levels[0];
        top.rows.clear();
        for (word, &holders) in grid.holders(through.literal).iter().enumerate() {
            let others = holders & !(u64::from(word == through.row / 64) << (through.row % 64));
            top.rows.extend(bits::word_ones(others).map(|bit| (64 * word + bit) as u64));
        }
        top.shape(top.rows.len(), grid.column_words);
        let mut work = 40 + grid.row_words + top.count;
        for word in (0..grid.column_words).filter(|&word| through.columns[word] != 0) {
            let agree = &mut top.agree[word * top.rows.len()..][..top.count];
            for (agree, &row) in agree.iter_mut().zip(&top.rows) {
                *agree = grid.agreement(through.row, row as usize, word);
            }
            work += top.count * (2 + grid.depth) / 2;
        }
        let mut walk = Walk { grid, through, chosen: &mut self.chosen, thin, work };
        walk.choose(&mut self.levels, more, 0);
        walk.work
    }
}

impl Walk<'_> {
    /// Adds `more` columns, from `from` on, to those chosen.
    fn choose(&mut self, levels: &mut [Neighbours], more: usize, from: usize) {
        let Some((neighbours, deeper)) = levels.split_first_mut() else { return };
        match more {
            0 if neighbours.count <= 1 => self.push(neighbours.rows.first().map_or(NOBODY, |&row| row as u32), []),
            0 => {}
            1 => dispatch!(bits::level(), simd => self.last_one(simd, neighbours)),
            2 => dispatch!(bits::level(), simd => self.last_two(simd, neighbours, from)),
            _ => {
                for column in (from..(self.grid.columns() + 1).saturating_sub(more))
                    .filter(|&c| bits::has(self.through.columns, c))
                {
                    self.narrow(neighbours, column, &mut deeper[0]);
                    self.chosen.push(self.grid.literal(self.through.row, column));
                    self.choose(deeper, more - 1, column + 1);
                    self.chosen.pop();
                }
            }
        }
    }

    /// Keeps the neighbours that agree in a column.
    fn narrow(&mut self, wide: &Neighbours, column: usize, narrow: &mut Neighbours) {
        narrow.rows.resize(wide.count, 0);
        let mut count = 0;
        for (index, word) in wide.word(column / 64)[..wide.count].iter().enumerate() {
            narrow.rows[count] = index as u64;
            count += (word >> (column % 64) & 1) as usize;
        }
        narrow.shape(count, self.grid.column_words);
        for word in column / 64..self.grid.column_words {
            let (source, target) = (wide.word(word), &mut narrow.agree[word * narrow.rows.len()..][..count]);
            target.iter_mut().zip(&narrow.rows).for_each(|(target, &index)| *target = source[index as usize]);
        }
        narrow.rows[..count].iter_mut().for_each(|index| *index = wide.rows[*index as usize]);
        self.work += 20 + wide.count / 2 + count * (self.grid.column_words - column / 64);
    }

    #[inline(always)]
    fn last_one<S: Simd>(&mut self, simd: S, neighbours: &Neighbours) {
        for (word, &allowed) in self.through.columns.iter().enumerate() {
            let (once, twice) =
                neighbours.word(word).iter().fold((0, 0), |(once, twice), &x| (once | x, twice | once & x));
            for bit in bits::word_ones(allowed & !twice) {
                let column = 64 * word + bit;
                self.push(if once >> bit & 1 == 0 { NOBODY } else { neighbours.sole(simd, column, column) }, [column]);
                self.work += neighbours.count / 16;
            }
        }
    }

    /// Eight lower columns at a time, against one word of higher columns.
    #[inline(always)]
    fn last_two<S: Simd>(&mut self, simd: S, neighbours: &Neighbours, from: usize) {
        let (allowed, zero) = (self.through.columns, u64x8::splat(simd, 0));
        for first in (from & !7..self.grid.columns()).step_by(8) {
            let lower_allowed = allowed[first / 64] & bits::word_from_bit(from, first / 64) & 0xff << (first % 64);
            if lower_allowed == 0 {
                continue;
            }
            let lower_bits = u64x8::load_array(simd, [1, 2, 4, 8, 16, 32, 64, 128]) << (first % 64) as u32;
            let lower = &neighbours.word(first / 64)[..neighbours.count];
            for (word, &higher_allowed) in allowed.iter().enumerate().skip(first / 64) {
                let (mut once, mut twice) = (zero, zero);
                for (&lower, &higher) in lower.iter().zip(neighbours.word(word)) {
                    let seen = (lower_bits & lower).simd_eq(0).select(zero, u64x8::splat(simd, higher));
                    twice |= once & seen;
                    once |= seen;
                }
                self.work += 4 + neighbours.count / 3;
                let above = if word == first / 64 { !(lower_bits | (lower_bits - 1)) } else { !zero };
                let thin = (lower_bits & lower_allowed).simd_eq(0).select(zero, !twice & above & higher_allowed);
                let lanes = !thin.simd_eq(0).to_bitmask() & 0xff;
                let (thin, once) = (Lane::of(thin), Lane::of(once));
                for lane in bits::word_ones(lanes) {
                    for bit in bits::word_ones(thin.0[lane]) {
                        let (a, b) = (first + lane, 64 * word + bit);
                        self.push(
                            if once.0[lane] >> bit & 1 == 0 { NOBODY } else { neighbours.sole(simd, a, b) },
                            [a, b],
                        );
                        self.work += neighbours.count / 16;
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn push<const LAST: usize>(&mut self, holder: u32, last: [usize; LAST]) {
        let last = last.map(|column| self.grid.literal(self.through.row, column));
        self.thin.push([holder].into_iter().chain(self.chosen.iter().copied()).chain(last));
    }
}
