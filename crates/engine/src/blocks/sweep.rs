//! Improves a family one column at a time: scores every change of one of its vectors, and takes a good one.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*, u32x16};
use serde::{Deserialize, Serialize};
use tway_jobs::{Control, Failure, Work};

use super::critical::Critical;
use super::family::Family;
use super::space::{Points, Space, Vector};
use crate::bits;
use crate::rng::Rng;

/// A family to improve. Each task works on a region of its columns, with the others as they are here.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sweep(pub(super) Family);

#[derive(Serialize, Deserialize)]
pub(crate) struct Region {
    pub(super) columns: Range<usize>,
    /// It goes round the region until this much work is done, but at least once.
    pub(super) work: u64,
    /// How readily it takes a worse vector, in 256ths of an uncovered point.
    pub(super) temperature: u32,
    pub(super) seed: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Swept {
    /// The vectors of the region's columns.
    pub(super) vectors: Vec<u32>,
    /// The uncovered points through each of those columns at its last visit, added up.
    pub(super) uncovered: u64,
    pub(super) work: u64,
}

impl Work for Sweep {
    const NAME: &'static str = "sweep";
    type Task = Region;
    type Output = Swept;

    fn run(&self, region: Region, control: &Control) -> Result<Swept, Failure> {
        let space = Space::shared(self.0.order, self.0.strength);
        let (mut sweeper, rng) = (Sweeper::new(&space, self.0.clone()), &mut Rng::new(region.seed));
        loop {
            let mut uncovered = 0;
            for column in region.columns.clone() {
                control.check()?;
                uncovered += sweeper.improve(column, region.temperature, rng);
            }
            let work = sweeper.critical.work as u64;
            if uncovered == 0 || work >= region.work {
                let vectors = region.columns.flat_map(|column| sweeper.family.column(column)).copied().collect();
                return Ok(Swept { vectors, uncovered, work });
            }
        }
    }
}

pub(super) struct Sweeper<'a> {
    space: &'a Space,
    pub family: Family,
    /// The family's vectors as coordinates.
    vectors: Vec<Vector>,
    critical: Critical<'a>,
    /// For each block and vector, the points through the column that would be uncovered, up to a constant for each block.
    pub costs: Vec<u32>,
    images: Vec<Points>,
    span: Vec<(Vector, Vector)>,
}

impl<'a> Sweeper<'a> {
    pub fn new(space: &'a Space, family: Family) -> Self {
        let all: Vec<_> = (0..space.size.min(family.vectors.len())).map(|number| space.vector(number)).collect();
        let vector = |&number: &u32| all.get(number as usize).copied().unwrap_or_else(|| space.vector(number as usize));
        let (vectors, critical) = (family.vectors.iter().map(vector).collect(), Critical::new(space, &family));
        let (costs, images) = (vec![0; family.blocks * space.padded_size()], vec![0; family.blocks]);
        Self { space, family, vectors, critical, costs, images, span: Vec::new() }
    }

    /// Returns the uncovered points through the column afterwards.
    fn improve(&mut self, column: usize, temperature: u32, rng: &mut Rng) -> u64 {
        let uncovered = self.score(column);
        let mut best = (i64::MAX, 0, 0, 0);
        for (block, costs) in self.costs.chunks(self.space.padded_size()).enumerate() {
            let current = i64::from(costs[self.family.column(column)[block] as usize]);
            // A column that is fine stays fine, so that a whole pass of such columns proves that nothing is left.
            let tolerance = if uncovered == 0 { 0 } else { i64::from(temperature) };
            for (number, &cost) in costs[..self.space.size].iter().enumerate().skip(1) {
                let rise = i64::from(cost) - current;
                if (rise << 16) - 6000 * (tolerance + 1) < best.0 {
                    let noisy = (rise << 16) - (tolerance + 1) * i64::from(rng.surprise());
                    best = best.min((noisy, rise, block, number));
                }
            }
        }
        let (_, rise, block, number) = best;
        let cell = column * self.family.blocks + block;
        (self.family.vectors[cell], self.vectors[cell]) = (number as u32, self.space.vector(number));
        self.critical.work += 2 * self.costs.len();
        uncovered.saturating_add_signed(rise)
    }

    /// Fills in the costs. Returns the uncovered points through the column.
    pub fn score(&mut self, column: usize) -> u64 {
        self.critical.find(&self.family, &self.vectors, column);
        self.costs.fill(0);
        let sets = std::mem::take(&mut self.critical.sets);
        let uncovered = dispatch!(bits::level(), simd => {
            let mut uncovered = 0;
            for others in sets.iter() {
                uncovered += self.score_set(simd, column, others);
            }
            uncovered
        });
        self.critical.sets = sets;
        uncovered
    }

    #[inline(always)]
    fn score_set<S: Simd>(&mut self, simd: S, column: usize, others: &[u32]) -> u64 {
        let (space, family, blocks) = (self.space, &self.family, self.family.blocks);
        let images = self.images.iter_mut().zip(family.column(column));
        match *others {
            _ if space.images.is_empty() => {
                for (block, image) in self.images.iter_mut().enumerate() {
                    let columns = [column].into_iter().chain(others.iter().map(|&other| other as usize));
                    *image = space.image_by_elimination(columns.map(|column| self.vectors[column * blocks + block]));
                }
                self.critical.work += 3 * blocks * space.dimension.pow(2);
            }
            // Strength 3 is where the large jobs are.
            [a, b] => {
                for (((image, &own), &a), &b) in images.zip(family.column(a as usize)).zip(family.column(b as usize)) {
                    *image = space.images[(b as usize * space.size + a as usize) * space.size + own as usize].into();
                }
            }
            _ => images.enumerate().for_each(|(block, (image, &own))| {
                *image = space.images[table_row(space, family, block, others) + own as usize].into();
            }),
        }
        let (mut once, mut twice, mut good) = (0, 0, blocks);
        for (block, &image) in self.images.iter().enumerate() {
            good = std::hint::select_unpredictable(image == space.all, block, good);
            (once, twice) = (once | image, twice | once & image);
        }
        self.critical.work += 2 * blocks + 10;
        // With a good block, no other block matters.
        for block in if good < blocks { good..good + 1 } else { 0..blocks } {
            let needed = space.all & !(twice | once & !self.images[block]);
            if needed != 0 {
                self.add_costs(simd, block, others, needed);
            }
        }
        (space.all & !once).count_ones().into()
    }

    /// Adds, for each vector that the column could take in a block, how many of the needed points it would miss.
    #[inline(always)]
    fn add_costs<S: Simd>(&mut self, simd: S, block: usize, others: &[u32], needed: Points) {
        let (space, blocks) = (self.space, self.family.blocks);
        let costs = &mut self.costs[block * space.padded_size()..][..space.padded_size()];
        if !space.images.is_empty() {
            let images = space.images[table_row(space, &self.family, block, others)..].as_chunks().0;
            for (costs, images) in costs.as_chunks_mut().0.iter_mut().zip(images) {
                let missed = (!u32x16::load_array_ref(simd, images) & needed as u32).count_ones();
                (u32x16::load_array_ref(simd, costs) + missed).store_array(costs);
            }
            self.critical.work += 6 + space.size / 8;
            return;
        }
        let cells = others.iter().map(|&other| other as usize * blocks + block);
        // If the others are dependent already, the column's vector makes little difference.
        if space.image_by_elimination(cells.clone().map(|cell| self.vectors[cell])) != space.all {
            return;
        }
        // Only the vectors in the span of the others miss anything. Each comes with the dependency that it makes.
        self.span.clear();
        self.span.push((Vector::default(), [1, 0, 0, 0, 0, 0, 0, 0]));
        for (place, cell) in (1..).zip(cells) {
            let earlier = self.span.len();
            for (factor, index) in itertools::iproduct!(1..space.order, 0..earlier) {
                let (vector, mut dependency) = self.span[index];
                dependency[place] = factor as u8;
                let vector = space.minus_multiple(vector, factor as u8, &self.vectors[cell], space.dimension);
                costs[space.number(&vector)] += (needed & !space.allowed_by(&dependency)).count_ones();
                self.span.push((vector, dependency));
            }
        }
        self.critical.work += self.span.len() * 2 * space.dimension;
    }
}

/// Where in the table of images those of the other columns with each vector start.
#[inline(always)]
fn table_row(space: &Space, family: &Family, block: usize, others: &[u32]) -> usize {
    others.iter().rev().fold(0, |start, &other| (start + family.column(other as usize)[block] as usize) * space.size)
}
