//! Finds the column sets through one column that are independent in at most one unit. No change of that column in one
//! unit can uncover a tuple on any other set.
//!
//! It divides each block's space by the vectors of t − 2 columns. In the plane that remains, two more columns are
//! dependent when they lie on one line through the origin, so bit sets of the columns on each line do the rest.

use fearless_simd::{dispatch, prelude::*, u8x64, u64x8};

use super::family::{Family, Layout};
use super::space::{Space, Vector};
use super::strips::{SHUFFLED_UP_TO, STRIP, Strip, element};
use crate::bits::{self, LANE_BITS, Lane};
use crate::tuples::Tuples;

const STRIPS_IN_A_LANE: usize = LANE_BITS / STRIP;

/// Stands for the good unit of a set that has none.
pub(super) const NO_UNIT: u32 = u32::MAX;

/// A family under search.
pub(super) struct Critical<'a> {
    pub space: &'a Space,
    pub family: Family,
    /// The family's vectors as coordinates.
    pub vectors: Vec<Vector>,
    /// The strips that hold one coordinate of every column.
    strips: usize,
    /// Before each division: for each block and each coordinate that is left, its strips.
    levels: Vec<Vec<Strip>>,
    /// For each block, the line of each column.
    lines: Vec<Strip>,
    /// For each lane of columns and each block, the columns on each line. The origin is on all, and all are on it.
    on_line: Vec<Lane>,
    chosen: Vec<u32>,
    /// The other columns of each critical set.
    pub sets: Tuples,
    /// If it is wanted, the good unit of each.
    pub good: Option<Vec<u32>>,
    pub work: usize,
}

impl<'a> Critical<'a> {
    pub fn new(space: &'a Space, family: Family) -> Self {
        let (blocks, columns, t) = (family.layout.blocks, family.columns(), space.dimension);
        let strips = columns.div_ceil(STRIP);
        let mut critical = Self {
            space,
            vectors: vec![Vector::default(); family.vectors.len()],
            strips,
            levels: (t.min(3)..=t).rev().map(|length| vec![Strip::ZERO; blocks * length * strips]).collect(),
            lines: vec![Strip::ZERO; blocks * strips],
            on_line: vec![Lane([!0; 8]); columns.div_ceil(LANE_BITS) * blocks * (space.order + 2)],
            chosen: Vec::new(),
            sets: Tuples::default(),
            good: None,
            work: 0,
            family,
        };
        for (column, block) in itertools::iproduct!(0..columns, 0..blocks) {
            critical.set(column, block, space.vector(critical.family.column(column)[block] as usize));
        }
        critical
    }

    pub fn set(&mut self, column: usize, block: usize, vector: Vector) {
        let (cell, t) = (column * self.family.layout.blocks + block, self.space.dimension);
        (self.family.vectors[cell], self.vectors[cell]) = (self.space.number(&vector) as u32, vector);
        for (place, &x) in vector[..t].iter().enumerate() {
            self.levels[0][(block * t + place) * self.strips + column / STRIP].0[column % STRIP] = x;
        }
    }

    pub fn find(&mut self, column: usize) {
        self.sets.clear();
        self.good.iter_mut().for_each(Vec::clear);
        if self.space.dimension == 2 {
            return self.find_pairs(column);
        }
        let mut levels = std::mem::take(&mut self.levels);
        self.descend(column, column, &mut levels);
        self.levels = levels;
    }

    fn find_pairs(&mut self, column: usize) {
        let (blocks, columns) = (self.family.layout.blocks, self.family.columns());
        let line = |column: usize, block: usize| {
            let [x, y, ..] = self.vectors[column * blocks + block];
            self.space.line(x, y)
        };
        for other in (0..columns).filter(|&other| other != column) {
            let mut apart = (0..blocks).filter(|&block| line(column, block) != line(other, block));
            if let (good, None) = (apart.next(), apart.next()) {
                self.sets.push([other as u32]);
                self.good.iter_mut().for_each(|units| units.push(good.map_or(NO_UNIT, |block| block as u32)));
            }
        }
        self.work += 12 * columns;
    }

    /// Divides by the vectors of `pivot`. Further columns come after it, unless it is the column under study.
    fn descend(&mut self, column: usize, pivot: usize, levels: &mut [Vec<Strip>]) {
        let (from, length) = (if pivot == column { 0 } else { pivot + 1 }, levels.len() + 2);
        let Some((source, deeper)) = levels.split_first_mut() else { return };
        let Some(next) = deeper.first_mut() else {
            return dispatch!(bits::level(), simd => {
                self.note_lines(simd, source, pivot, from);
                self.pair_up(simd, column, from);
            });
        };
        let (space, strips) = (self.space, self.strips);
        dispatch!(bits::level(), simd => {
            for (source, next) in source.chunks_exact(length * strips).zip(next.chunks_exact_mut((length - 1) * strips)) {
                let division = Division::new(source, strips, length, pivot);
                for (place, next) in next.chunks_exact_mut(strips).enumerate() {
                    let coordinate = division.coordinate(space, place);
                    for (strip, next) in next.iter_mut().enumerate().skip(from / STRIP) {
                        *next = Strip::of(division.strip(simd, space, coordinate, strip));
                    }
                }
            }
        });
        self.work += self.family.layout.blocks * length * (3 + (strips - from / STRIP) * self.strip_work());
        for other in (from..self.family.columns() + 2 - length).filter(|&other| other != column) {
            self.chosen.push(other as u32);
            self.descend(column, other, deeper);
            self.chosen.pop();
        }
    }

    pub fn strip_work(&self) -> usize {
        if self.space.order <= SHUFFLED_UP_TO { 1 } else { 50 }
    }

    /// Does the last division, and sorts the columns by their lines.
    #[inline(always)]
    fn note_lines<S: Simd>(&mut self, simd: S, source: &[Strip], pivot: usize, from: usize) {
        let (space, strips, blocks, q) = (self.space, self.strips, self.family.layout.blocks, self.space.order);
        for (block, source) in source.chunks_exact(3 * strips).enumerate() {
            let division = Division::new(source, strips, 3, pivot);
            let coordinates = [division.coordinate(space, 0), division.coordinate(space, 1)];
            for strip in from / STRIP..strips {
                let x = division.strip(simd, space, coordinates[0], strip);
                let y = division.strip(simd, space, coordinates[1], strip);
                let on_line = &mut self.on_line[(strip / STRIPS_IN_A_LANE * blocks + block) * (q + 2)..][..=q];
                let (word, origin) = (strip % STRIPS_IN_A_LANE, (x | y).simd_eq(0));
                let mut lines = u8x64::splat(simd, q as u8);
                if q <= SHUFFLED_UP_TO {
                    for (slope, on_line) in on_line[..q].iter_mut().enumerate() {
                        let is_on = space.times(simd, slope as u8, x).simd_eq(y);
                        on_line.0[word] = is_on.to_bitmask();
                        lines = is_on.select(u8x64::splat(simd, slope as u8), lines);
                    }
                } else {
                    on_line.iter_mut().for_each(|on_line| on_line.0[word] = origin.to_bitmask());
                    for (index, line) in lines.as_mut_array().iter_mut().enumerate() {
                        *line = space.line(x[index], y[index]).min(q) as u8;
                        on_line[usize::from(*line)].0[word] |= 1 << index;
                    }
                }
                on_line[q].0[word] = x.simd_eq(0).to_bitmask();
                self.lines[block * strips + strip] = Strip::of(origin.select(u8x64::splat(simd, q as u8 + 1), lines));
            }
        }
        self.work += 10 + blocks * (8 + (strips - from / STRIP) * (3 * self.strip_work() + q / 2));
    }

    #[inline(always)]
    fn pair_up<S: Simd>(&mut self, simd: S, column: usize, from: usize) {
        let (layout @ Layout { blocks, order, pairs, .. }, columns) = (self.family.layout, self.family.columns());
        let on_line = self.on_line.chunks_exact(blocks * (order + 2));
        for (lane, on_line) in on_line.enumerate().skip(from / LANE_BITS) {
            let base = lane * LANE_BITS;
            let mut exist = Lane::of(!Lane::from_bit(columns - base).load(simd));
            if column / LANE_BITS == lane {
                bits::clear(&mut exist.0, column % LANE_BITS);
            }
            let lower = from..(columns - 1).min(base + LANE_BITS);
            self.work += lower.len() * (blocks + 4) / 2;
            for a in lower.filter(|&a| a != column) {
                let (lines, strips) = (&self.lines[a / STRIP..], self.strips);
                let dependent =
                    |block: usize| &on_line[block * (order + 2) + usize::from(lines[block * strips].0[a % STRIP])];
                let mut at_most_one_good = exist.load(simd) & Lane::from_bit((a + 1).saturating_sub(base)).load(simd);
                let mut none_good = u64x8::splat(simd, !0);
                for pair in 0..pairs {
                    let dependent = dependent(2 * pair).load(simd) & dependent(2 * pair + 1).load(simd);
                    at_most_one_good &= none_good | dependent;
                    none_good &= dependent;
                }
                for block in 2 * pairs..blocks {
                    let dependent = dependent(block).load(simd);
                    at_most_one_good &= none_good | dependent;
                    none_good &= dependent;
                }
                let (words, found) = (!at_most_one_good.simd_eq(0).to_bitmask() & 0xff, Lane::of(at_most_one_good));
                for word in bits::word_ones(words) {
                    for bit in bits::word_ones(found.0[word]) {
                        self.sets.push(self.chosen.iter().copied().chain([a as u32, (base + 64 * word + bit) as u32]));
                        if let Some(good) = &mut self.good {
                            let block = (0..blocks).find(|&block| dependent(block).0[word] >> bit & 1 == 0);
                            good.push(block.map_or(NO_UNIT, |block| layout.unit_of(block) as u32));
                            self.work += 15 + blocks;
                        }
                    }
                }
            }
        }
    }
}

/// One block's coordinates, to be divided by those of one column.
struct Division<'a> {
    source: &'a [Strip],
    strips: usize,
    pivot: usize,
    /// The coordinate that goes. If the divisor is zero there is none: then all is dependent, and so becomes zero.
    gone: Option<usize>,
}

impl<'a> Division<'a> {
    #[inline(always)]
    fn new(source: &'a [Strip], strips: usize, length: usize, pivot: usize) -> Self {
        let nonzero = (0..length).fold(0u32, |set, i| set | u32::from(element(&source[i * strips..], pivot) != 0) << i);
        Self { source, strips, pivot, gone: (nonzero != 0).then(|| nonzero.trailing_zeros() as usize) }
    }

    /// A coordinate of the quotient is one of the source, less a multiple of another.
    #[inline(always)]
    fn coordinate(&self, space: &Space, place: usize) -> (usize, u8, usize) {
        let Some(gone) = self.gone else { return (0, 1, 0) };
        let (kept, gone) = ((place + usize::from(place >= gone)) * self.strips, gone * self.strips);
        let at = |start: usize| element(&self.source[start..], self.pivot);
        (kept, space.ratio(at(kept), at(gone)), gone)
    }

    #[inline(always)]
    fn strip<S: Simd>(&self, simd: S, space: &Space, (kept, factor, gone): (usize, u8, usize), at: usize) -> u8x64<S> {
        space.each_less(simd, self.source[kept + at].load(simd), factor, self.source[gone + at].load(simd))
    }
}
