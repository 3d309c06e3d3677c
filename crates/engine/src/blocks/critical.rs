//! Finds the column sets through one column that are independent in at most one block. No change of one vector of
//! that column can uncover a tuple on any other set.
//!
//! It divides each block's space by the vectors of t − 2 columns. In the plane that remains, two more columns are
//! dependent when they lie on one line through the origin, so bit sets of the columns on each line do the rest.

use fearless_simd::{dispatch, prelude::*, u64x8};

use super::family::Family;
use super::space::{Space, Vector};
use crate::bits::{self, LANE_BITS, Lane};
use crate::tuples::Tuples;

pub(super) struct Critical<'a> {
    space: &'a Space,
    /// Every vector by its number, where there are few enough to divide each once instead of each column's.
    all_vectors: Vec<Vector>,
    /// For each division, for each block, what is left of each column's vector.
    quotients: Vec<Vec<Vector>>,
    /// For each column and block, where in `on_line` the columns dependent with it start.
    lines: Vec<u32>,
    /// For each block, the columns on each line. The last "line" is the origin, which is dependent with all.
    on_line: Vec<Lane>,
    chosen: Vec<u32>,
    /// The other columns of each critical set.
    pub sets: Tuples,
    pub work: usize,
}

impl<'a> Critical<'a> {
    pub fn new(space: &'a Space, family: &Family) -> Self {
        let few = space.size < family.columns();
        let all_vectors = (0..space.size).take_while(|_| few).map(|number| space.vector(number)).collect();
        let quotients = vec![vec![Vector::default(); family.vectors.len()]; space.dimension.saturating_sub(3)];
        let (lines, on_line, chosen, sets) = (vec![0; family.vectors.len()], Vec::new(), Vec::new(), Tuples::default());
        Self { space, all_vectors, quotients, lines, on_line, chosen, sets, work: 0 }
    }

    /// `vectors` are those of the family, as coordinates.
    pub fn find(&mut self, family: &Family, vectors: &[Vector], column: usize) {
        self.sets.clear();
        if family.strength > 2 {
            let mut quotients = std::mem::take(&mut self.quotients);
            self.divide(family, column, vectors, column, &mut quotients);
            self.quotients = quotients;
            return;
        }
        let line = |column: usize, block| self.line(&vectors[column * family.blocks + block]);
        let apart = |other| (0..family.blocks).filter(|&block| line(column, block) != line(other, block)).nth(1);
        let others: Vec<_> = (0..family.columns()).filter(|&other| other != column && apart(other).is_none()).collect();
        others.into_iter().for_each(|other| self.sets.push([other as u32]));
        self.work += 12 * family.columns();
    }

    /// The slope of a vector of the plane, q for the vertical, and q + 1 for the origin.
    #[inline(always)]
    fn line(&self, vector: &Vector) -> usize {
        match (vector[0], vector[1]) {
            (0, y) => self.space.order + usize::from(y == 0),
            (x, y) => self.space.ratio(y, x).into(),
        }
    }

    /// Divides by the vectors of `pivot`. Further columns come after it, unless it is the column under study.
    fn divide(&mut self, family: &Family, column: usize, vectors: &[Vector], pivot: usize, deeper: &mut [Vec<Vector>]) {
        let (space, blocks, columns) = (self.space, family.blocks, family.columns());
        let (from, length) = (if pivot == column { 0 } else { pivot + 1 }, deeper.len() + 3);
        let lanes = columns.div_ceil(LANE_BITS);
        let per_block = (space.order + 2) * lanes;
        if deeper.is_empty() {
            self.on_line.clear();
            self.on_line.resize(blocks * per_block, Lane::default());
        }
        for block in 0..blocks {
            let divisor = &vectors[pivot * blocks + block];
            let place = divisor[..length].iter().position(|&x| x != 0);
            // If the divisor is zero, the block is dependent on every set here, and so everything becomes zero.
            let quotient = |vector: &Vector| {
                place.map_or(Vector::default(), |place| {
                    let mut rest =
                        space.minus_multiple(*vector, space.ratio(vector[place], divisor[place]), divisor, length);
                    rest[place] = rest[length - 1];
                    rest
                })
            };
            let cells = (from..columns).map(|other| (other, other * blocks + block));
            if let Some(next) = deeper.first_mut() {
                cells.for_each(|(_, cell)| next[cell] = quotient(&vectors[cell]));
                self.work += (columns - from) * 2 * length;
                continue;
            }
            let known = if pivot == column { &self.all_vectors[..] } else { &[] };
            let known: Vec<usize> = known.iter().map(|vector| self.line(&quotient(vector))).collect();
            for (other, cell) in cells {
                let line = if known.is_empty() {
                    self.line(&quotient(&vectors[cell]))
                } else {
                    known[family.vectors[cell] as usize]
                };
                let start = block * per_block + line * lanes;
                self.lines[cell] = start as u32;
                bits::set(&mut self.on_line[start + other / LANE_BITS].0, other % LANE_BITS);
            }
            let (lines, origin) = self.on_line[block * per_block..][..per_block].split_at_mut(per_block - lanes);
            for line in lines.chunks_mut(lanes) {
                line.iter_mut()
                    .zip(&*origin)
                    .for_each(|(line, origin)| *line = Lane(std::array::from_fn(|w| line.0[w] | origin.0[w])));
            }
            origin.fill(Lane([!0; 8]));
            self.work += (columns - from) * if known.is_empty() { 7 } else { 1 } + 2 * per_block + 20;
        }
        let Some((next, deeper)) = deeper.split_first_mut() else {
            return dispatch!(bits::level(), simd => self.pair_up(simd, family, column, from));
        };
        for other in (from..columns - deeper.len() - 2).filter(|&other| other != column) {
            self.chosen.push(other as u32);
            self.divide(family, column, next, other, deeper);
            self.chosen.pop();
        }
    }

    #[inline(always)]
    fn pair_up<S: Simd>(&mut self, simd: S, family: &Family, column: usize, from: usize) {
        let (blocks, columns) = (family.blocks, family.columns());
        for lane in from / LANE_BITS..columns.div_ceil(LANE_BITS) {
            let base = lane * LANE_BITS;
            let mut exist = Lane::of(!Lane::from_bit(columns - base).load(simd));
            if column / LANE_BITS == lane {
                bits::clear(&mut exist.0, column % LANE_BITS);
            }
            let lower = from..columns.min(base + LANE_BITS);
            self.work += lower.len() * (blocks + 6) / 3;
            for a in lower.filter(|&a| a != column) {
                let mut at_most_one_good = exist.load(simd) & Lane::from_bit((a + 1).saturating_sub(base)).load(simd);
                let mut none_good = u64x8::splat(simd, !0);
                for &line in &self.lines[a * blocks..][..blocks] {
                    let dependent = self.on_line[line as usize + lane].load(simd);
                    at_most_one_good &= none_good | dependent;
                    none_good &= dependent;
                }
                let (words, found) = (!at_most_one_good.simd_eq(0).to_bitmask() & 0xff, Lane::of(at_most_one_good));
                for word in bits::word_ones(words) {
                    for b in bits::word_ones(found.0[word]).map(|bit| base + 64 * word + bit) {
                        self.sets.push(self.chosen.iter().copied().chain([a as u32, b as u32]));
                    }
                }
            }
        }
    }
}
