//! Scores a column's vectors by the tuples that they would leave uncovered. In a small space, dependent blocks together
//! often cover all tuples of a set, so this is far more telling than counting sets.

use std::sync::Arc;

use fearless_simd::{dispatch, prelude::*, u32x16};
use parking_lot::Mutex;

use super::critical::Critical;
use super::family::{Family, Layout};
use super::space::{Space, Vector};
use crate::bits;
use crate::field::digits;
use crate::rng::Rng;

/// The tuples of vectors that can be tabulated at once.
const MAX_TABLE: f64 = 3e5;
const PADDING: usize = 16;

/// A set of projective points. Each stands for its q − 1 nonzero multiples, which are covered together.
type Points = u32;

pub(super) fn applies(layout: &Layout) -> bool {
    let size = libm::pow(layout.order as f64, layout.strength as f64);
    !layout.affine && layout.pairs == 0 && libm::pow(size, layout.strength as f64) <= MAX_TABLE
}

/// What a block covers on t columns, by the numbers of their vectors, the first one lowest.
fn images(space: &Space) -> Arc<[Points]> {
    type Table = ((usize, usize), Arc<[Points]>);
    // The table takes longer to build than a round of sweeps takes, so the last one is kept.
    static LAST: Mutex<Option<Table>> = Mutex::new(None);
    let (mut last, t) = (LAST.lock(), space.dimension);
    last.take_if(|(key, _)| *key != (space.order, t));
    let tabulate = || {
        let vectors: Vec<_> = (0..space.size).map(|number| space.vector(number)).collect();
        let points: Vec<_> = (0..space.point_count()).map(|index| vectors[space.point(index)]).collect();
        let mut point_of = vec![0; space.size];
        for ((index, point), factor) in itertools::iproduct!(points.iter().enumerate(), 1..space.order) {
            point_of[space.number(&space.minus_multiple(Vector::default(), factor as u8, point, t))] = 1 << index;
        }
        let dots = |vector| points.iter().map(|point| usize::from(space.negative_dot(point, vector, t))).collect();
        let dots: Vec<Vec<usize>> = vectors.iter().map(dots).collect();
        let images_with = |others: usize| {
            let others: Vec<_> = digits(others, space.size).take(t - 1).collect();
            let cells = |row| others.iter().rev().fold(0, |number, &other| (number + dots[other][row]) * space.order);
            let (cells, point_of) = ((0..points.len()).map(cells).collect::<Vec<_>>(), &point_of);
            dots.iter()
                .map(move |own| own.iter().zip(&cells).fold(0, |image, (own, rest)| image | point_of[own + rest]))
        };
        (0..space.size.pow(t as u32 - 1)).flat_map(images_with).chain([0; PADDING]).collect()
    };
    last.get_or_insert_with(|| ((space.order, t), tabulate())).1.clone()
}

pub(super) struct ByPoints<'a> {
    pub critical: Critical<'a>,
    table: Arc<[Points]>,
    all: Points,
    /// The number of vectors, rounded up to whole machine vectors.
    pub padded_size: usize,
    /// For each block and vector, the points through the column that would be uncovered, up to a constant for each block.
    pub costs: Vec<u32>,
    images: Vec<Points>,
}

impl<'a> ByPoints<'a> {
    pub fn new(space: &'a Space, family: Family) -> Self {
        let (blocks, padded_size) = (family.layout.blocks, space.size.next_multiple_of(PADDING));
        Self {
            critical: Critical::new(space, family),
            table: images(space),
            all: (1 << space.point_count()) - 1,
            padded_size,
            costs: vec![0; blocks * padded_size],
            images: vec![0; blocks],
        }
    }

    /// Changes one vector of a column. Returns the uncovered points through it afterwards.
    pub fn improve(&mut self, column: usize, temperature: u32, rng: &mut Rng) -> u64 {
        let (uncovered, space) = (self.score(column), self.critical.space);
        let mut best = (i64::MAX, 0, 0, 0);
        for (block, costs) in self.costs.chunks(self.padded_size).enumerate() {
            let current = i64::from(costs[self.critical.family.column(column)[block] as usize]);
            // A column that is fine stays fine, so that a whole pass of such columns proves that nothing is left.
            let tolerance = if uncovered == 0 { 0 } else { i64::from(temperature) };
            for (number, &cost) in costs[..space.size].iter().enumerate().skip(1) {
                let rise = i64::from(cost) - current;
                if (rise << 16) - 6000 * (tolerance + 1) < best.0 {
                    let noisy = (rise << 16) - (tolerance + 1) * i64::from(rng.surprise());
                    best = best.min((noisy, rise, block, number));
                }
            }
        }
        let (_, rise, block, number) = best;
        self.critical.set(column, block, space.vector(number));
        self.critical.work += 2 * self.costs.len();
        uncovered.saturating_add_signed(rise)
    }

    /// Fills in the costs. Returns the uncovered points through the column.
    pub fn score(&mut self, column: usize) -> u64 {
        self.critical.find(column);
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
        let (size, family, blocks) = (self.critical.space.size, &self.critical.family, self.images.len());
        // Where in the table the images of the other columns with each vector start.
        let start = |block: usize| {
            others.iter().rev().fold(0, |start, &other| (start + family.column(other as usize)[block] as usize) * size)
        };
        let (table, images) = (&*self.table, self.images.iter_mut().zip(family.column(column)));
        // Strength 3 is where the large jobs are.
        if let [a, b] = *others {
            for (((image, &own), &a), &b) in images.zip(family.column(a as usize)).zip(family.column(b as usize)) {
                *image = table[(b as usize * size + a as usize) * size + own as usize];
            }
        } else {
            images.enumerate().for_each(|(block, (image, &own))| *image = table[start(block) + own as usize]);
        }
        let (mut once, mut twice, mut good) = (0, 0, blocks);
        for (block, &image) in self.images.iter().enumerate() {
            good = std::hint::select_unpredictable(image == self.all, block, good);
            (once, twice) = (once | image, twice | once & image);
        }
        self.critical.work += 2 * blocks + 10;
        // With a good block, no other block matters.
        for block in if good < blocks { good..good + 1 } else { 0..blocks } {
            let needed = self.all & !(twice | once & !self.images[block]);
            if needed != 0 {
                let costs = self.costs[block * self.padded_size..][..self.padded_size].as_chunks_mut().0;
                for (costs, images) in costs.iter_mut().zip(table[start(block)..].as_chunks().0) {
                    let missed = (!u32x16::load_array_ref(simd, images) & needed).count_ones();
                    (u32x16::load_array_ref(simd, costs) + missed).store_array(costs);
                }
                self.critical.work += 6 + size / 8;
            }
        }
        (self.all & !once).count_ones().into()
    }
}
