//! Scores a column's vectors by the column sets that they would leave dependent in every block.
//!
//! Each critical set rules out a hyperplane of vectors, or in a pair of blocks the meet of two. A vector is on it when
//! the dot products of its two halves cancel, so one comparison scores 64 vectors.

use fearless_simd::{dispatch, prelude::*, u8x64};

use super::critical::{Critical, NO_UNIT};
use super::family::Family;
use super::space::{MAX_DIMENSION, Space, Vector};
use super::strips::{STRIP, Strip, element};
use super::weights::Weights;
use crate::bits;
use crate::field::digits;
use crate::rng::Rng;

/// A move compares at most this many vectors for a unit, so that their costs stay in the first-level cache.
pub(super) const MOST_CANDIDATES: usize = 33_000;
const MOST_IN_A_HALF: usize = 768;

/// A vector for a unit. In a pair, the second block's last coordinate follows those of the first block.
type UnitVector = Vector;

/// A critical set, its normal in each block of a unit, and its weight.
type Plane = (usize, [UnitVector; 2], u8);

pub(super) struct BySets<'a> {
    pub critical: Critical<'a>,
    /// For each column, the dependent sets through it. That is right from its first visit on.
    pub blame: Vec<i64>,
    /// The most coordinates in a half, and for each of them, its value in every half.
    half: usize,
    grid: Vec<Vec<Strip>>,
    halves: [Vec<Strip>; 2],
    costs: Vec<Strip>,
    planes: [Vec<Plane>; 2],
    weights: Weights,
    /// The dependent sets through the last column, before it changed.
    bad: Vec<usize>,
}

impl<'a> BySets<'a> {
    pub fn new(space: &'a Space, family: Family) -> Self {
        let (q, half) = (space.order, (MOST_IN_A_HALF.ilog(space.order) as usize).min(space.dimension));
        let strip = |place: usize, strip: usize| {
            Strip(std::array::from_fn(|index| ((strip * STRIP + index) / q.pow(place as u32) % q) as u8))
        };
        let strips = q.pow(half as u32).div_ceil(STRIP);
        let grid = (0..half).map(|place| (0..strips).map(|number| strip(place, number)).collect()).collect();
        let (blame, (halves, costs, planes)) = (vec![0; family.columns()], Default::default());
        let mut critical = Critical::new(space, family);
        critical.good = Some(Vec::new());
        Self { critical, blame, half, grid, halves, costs, planes, weights: Weights::default(), bad: Vec::new() }
    }

    /// Changes a column in one unit, unless the best change is worse by more than the `tolerance` for its number of
    /// dependent sets. Returns whether it got better.
    pub fn improve(&mut self, column: usize, tolerance: impl FnOnce(usize) -> i64, rng: &mut Rng) -> bool {
        self.critical.find(column);
        let (layout, space) = (self.critical.family.layout, self.critical.space);
        let bad = self.critical.good.iter().flatten().enumerate().filter(|(_, unit)| **unit == NO_UNIT);
        self.bad = bad.map(|(set, _)| set).collect();
        self.blame[column] = self.bad.len() as i64;
        let current: i64 =
            self.bad.iter().map(|&set| i64::from(self.weights.of(column, self.critical.sets.get(set)))).sum();
        let (mut most, mut best) = (current + tolerance(self.bad.len()), None);
        for unit in (0..layout.units()).cycle().skip(rng.below(layout.units())).take(layout.units()) {
            if most < 0 {
                break;
            }
            let (cost, vector) = dispatch!(bits::level(), simd => self.best_in(simd, column, unit, rng));
            if cost <= most && cost < u8::MAX.into() {
                (most, best) = (cost - 1, Some((unit, vector)));
                self.planes.swap(0, 1);
            }
        }
        let Some((unit, vector)) = best else { return false };
        let is_on = |normal: &UnitVector| space.negative_dot(normal, &vector, MAX_DIMENSION) == 0;
        let still =
            self.planes[1].iter().filter(|(_, normals, _)| normals.iter().all(is_on)).map(|&(set, ..)| (set, 1));
        for (set, change) in self.bad.iter().map(|&set| (set, -1)).chain(still) {
            self.blame[column] += change;
            self.critical.sets.get(set).iter().for_each(|&other| self.blame[other as usize] += change);
        }
        let t = space.dimension;
        for (block, last) in layout.blocks_of(unit).zip(t - 1..) {
            let mut own = Vector::default();
            own[..t].copy_from_slice(&vector[..t]);
            own[t - 1] = vector[last];
            self.critical.set(column, block, own);
        }
        most + 1 < current
    }

    /// Call this just after [`Self::improve`], for the same column.
    pub fn raise_a_weight(&mut self, column: usize, rng: &mut Rng) {
        if let Some(&set) = self.bad.get(rng.below(self.bad.len())) {
            self.weights.raise(column, self.critical.sets.get(set));
        }
    }

    /// Lists the planes that matter to a unit.
    #[inline(always)]
    fn list_planes(&mut self, column: usize, unit: usize) {
        let Critical { space, family, vectors, sets, good, work, .. } = &mut self.critical;
        let (layout, t) = (family.layout, space.dimension);
        self.planes[0].clear();
        for (set, _) in good.iter().flatten().enumerate().filter(|(_, good)| [NO_UNIT, unit as u32].contains(good)) {
            let (mut rows, mut normals) = ([Vector::default(); MAX_DIMENSION], [Vector::default(); 2]);
            for (second, block) in layout.blocks_of(unit).enumerate() {
                for (row, &other) in rows.iter_mut().zip(sets.get(set)) {
                    *row = vectors[other as usize * layout.blocks + block];
                }
                normals[second] = space.normal(&mut rows[..t - 1]);
                normals[second].swap(t - 1, t - 1 + second);
            }
            self.planes[0].push((set, normals, self.weights.of(column, sets.get(set))));
        }
        *work += sets.len() + self.planes[0].len() * layout.blocks_of(unit).len() * (10 + t * t * t * 2 / 3);
    }

    /// The fewest dependent sets that another vector would leave, and one such vector.
    #[inline(always)]
    fn best_in<S: Simd>(&mut self, simd: S, column: usize, unit: usize, rng: &mut Rng) -> (i64, UnitVector) {
        self.list_planes(column, unit);
        let (layout, space) = (self.critical.family.layout, self.critical.space);
        let (q, t, blocks) = (space.order, space.dimension, layout.blocks_of(unit));
        let own = &self.critical.vectors[column * layout.blocks..][blocks.clone()];
        let (mut vector, length) = (own[0], t + own.len() - 1);
        vector[length - 1] = own[own.len() - 1][t - 1];

        // Multiples of a vector are alike, so one nonzero coordinate stays.
        let mut varied: Vec<usize> = (0..length).collect();
        rng.shuffle(&mut varied);
        let stays = |&place: &usize| if layout.affine { place == 0 } else { vector[place] != 0 };
        varied.swap_remove(varied.iter().position(stays).unwrap_or(0));
        varied.truncate((MOST_CANDIDATES.ilog(q) as usize).min(2 * self.half));
        let places: [_; 2] = varied.split_at(self.half.min(varied.len())).into();
        let counts = places.map(|places| q.pow(places.len() as u32));
        let number = |places: &[usize]| places.iter().rev().fold(0, |number, &at| number * q + usize::from(vector[at]));
        let (width, current) = (counts[0].div_ceil(STRIP), places.map(number));
        varied.iter().for_each(|&place| vector[place] = 0);

        self.costs.clear();
        self.costs.resize(counts[1] * width, Strip::ZERO);
        for costs in self.costs.chunks_exact_mut(width) {
            costs[width - 1].0[counts[0] - (width - 1) * STRIP..].fill(u8::MAX);
        }
        self.costs[current[1] * width + current[0] / STRIP].0[current[0] % STRIP] = u8::MAX;
        self.halves.iter_mut().zip(counts).for_each(|(half, count)| half.resize(count.div_ceil(STRIP), Strip::ZERO));
        for (_, normals, weight) in &self.planes[0] {
            for (side, half) in self.halves.iter_mut().enumerate() {
                for (second, normal) in normals[..blocks.len()].iter().enumerate() {
                    let start = if side == 0 { space.negative_dot(normal, &vector, length) } else { 0 };
                    for (number, strip) in half.iter_mut().enumerate() {
                        let mut sum = u8x64::splat(simd, start);
                        for (&place, grid) in places[side].iter().zip(&self.grid) {
                            let factor = if side == 0 { normal[place] } else { space.negative(normal[place]) };
                            sum = space.each_less(simd, sum, factor, grid[number].load(simd));
                        }
                        *strip = Strip::of(if second == 0 { sum } else { strip.load(simd) << 4 | sum });
                    }
                }
            }
            for (high, costs) in self.costs.chunks_exact_mut(width).enumerate() {
                let high = u8x64::splat(simd, element(&self.halves[1], high));
                for (costs, low) in costs.iter_mut().zip(&self.halves[0]) {
                    let old = costs.load(simd);
                    *costs = Strip::of(low.load(simd).simd_eq(high).select(old.saturating_add(*weight), old));
                }
            }
        }
        let per_plane = 15 + blocks.len() * (width + 1) * places[0].len() * self.critical.strip_work();
        self.critical.work += 150 + (self.planes[0].len() + 3) * (per_plane + counts[1] + self.costs.len() / 3);

        let (least, index) = self.draw_least(simd, rng);
        for (places, number) in places.into_iter().zip([index % (width * STRIP), index / (width * STRIP)]) {
            places.iter().zip(digits(number, q)).for_each(|(&place, digit)| vector[place] = digit as u8);
        }
        (least.into(), vector)
    }

    /// The least cost, and one of its places at random.
    #[inline(always)]
    fn draw_least<S: Simd>(&self, simd: S, rng: &mut Rng) -> (u8, usize) {
        let mut least = u8x64::splat(simd, u8::MAX);
        for costs in &self.costs {
            least = least.min(costs.load(simd));
        }
        let (least, mut ties, mut drawn) = (least.reduce_min(), 0, 0);
        for (strip, costs) in self.costs.iter().enumerate() {
            let here = costs.load(simd).simd_eq(least).to_bitmask();
            if here != 0 {
                ties += here.count_ones() as usize;
                drawn = bits::word_ones(here).nth(rng.below(ties)).map_or(drawn, |bit| strip * STRIP + bit);
            }
        }
        (least, drawn)
    }
}
