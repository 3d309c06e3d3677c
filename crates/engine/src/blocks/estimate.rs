//! Predicts the rows and the work of linear blocks, and so chooses which layouts to try.

use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};

use super::by_points;
use super::by_sets::MOST_CANDIDATES;
use super::family::Layout;
use super::space::{MAX_DIMENSION, MAX_ORDER};
use super::strips::{SHUFFLED_UP_TO, STRIP};
use crate::Shape;
use crate::coverage::scan_work;
use crate::field::prime_powers;
use crate::generate::MAX_RESIDUE;
use crate::shape::choose;

const MAX_VECTORS: f64 = 4e6;
const MAX_BLOCKS: usize = 200;

/// Packing a residue may take this much work, or as much as the proof.
const PACKING_WORK: f64 = 1e9;

/// Below this work for a sweep, regions would be too small, and whole families are searched side by side instead.
const SMALL_SWEEP: f64 = 1e8;

/// A layout, with what it is expected to give.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Design {
    pub(super) layout: Layout,
    pub(super) columns: usize,
    pub(super) load: f64,
    /// The rows of the blocks, and the tuples on one column set.
    base: f64,
    combinations: f64,
    pub rows: f64,
    /// The rows if the search is lucky.
    pub hoped_rows: f64,
    /// The work of one visit to every column.
    pub sweep_work: f64,
    /// The work of a first complete suite, without its proof.
    pub least_work: f64,
    /// The work of listing the residue, which is also the proof.
    pub scan_work: f64,
}

/// The chance that a column set is dependent in a unit, and the choices of a column there.
fn odds(layout: &Layout, unit: usize) -> (f64, f64) {
    let (q, t) = (layout.order as f64, layout.strength as i32);
    let power = |exponent: i32| libm::pow(q, exponent.into());
    let affine_rank = |from: i32| (from..t).map(|j| 1.0 - power(-j)).product::<f64>();
    let points = if layout.affine { power(t - 1) } else { (power(t) - 1.0) / (q - 1.0) };
    if layout.blocks_of(unit).len() == 2 {
        (1.0 - affine_rank(2) * (1.0 - power(-2)), points * q)
    } else if layout.affine {
        (1.0 - affine_rank(1), points)
    } else {
        (1.0 - (1..t).map(|rank| (power(t) - power(rank)) / (power(t) - 1.0)).product::<f64>(), points)
    }
}

impl Design {
    /// The designs that may turn out best for a shape, the most promising first.
    pub fn all(shape: &Shape) -> Vec<Self> {
        let (order, strength) = (prime_powers(shape.largest()).next().unwrap_or(usize::MAX), shape.strength);
        let fits = (2..=MAX_DIMENSION).contains(&strength) && order <= MAX_ORDER && shape.columns() > strength;
        if !fits || libm::pow(order as f64, strength as f64) > MAX_VECTORS {
            return Vec::new();
        }
        let plain = |blocks| Layout { order, strength, blocks, affine: false, pairs: 0 };
        let counts = (1..=MAX_BLOCKS).filter(|&blocks| Self::new(shape, plain(blocks)).is_some()).take(8).collect_vec();
        // Over GF(3), a residue fills the steps between whole blocks better. A first coordinate of 1 must save 1%.
        let restricts = |blocks: usize| order > 3 || blocks <= 3;
        let affine_pays = order.pow(strength as u32 - 1) < 100;
        let has_pairs = (3..MAX_DIMENSION).contains(&strength) && order <= SHUFFLED_UP_TO;
        let layouts = counts.first().map(|first| first.saturating_sub(1).max(1)).into_iter().chain(counts).dedup();
        let layouts = layouts.flat_map(|blocks| {
            let pairs = if has_pairs && restricts(blocks) { blocks / 2 } else { 0 };
            let options = iproduct!(0..=usize::from(affine_pays && restricts(blocks)), 0..=pairs);
            options.map(move |(affine, pairs)| Layout { affine: affine == 1, pairs, ..plain(blocks) })
        });
        let mut designs = layouts.filter_map(|layout| Self::new(shape, layout)).collect_vec();
        designs.sort_by(|a, b| a.rows.total_cmp(&b.rows));
        // The plain design with room to spare is the one to fall back on.
        let safe = designs.iter().filter(|design| design.load < 0.6).map(|design| design.rows).reduce(f64::min);
        designs.retain(|design| design.hoped_rows <= safe.unwrap_or(f64::INFINITY));
        designs
    }

    /// Whether it can be expected to beat growth. Over GF(2) it measured 10 to 30% more rows.
    pub fn is_competitive(&self) -> bool {
        self.layout.order > 2
    }

    pub fn is_small(&self) -> bool {
        self.sweep_work < SMALL_SWEEP
    }

    /// The share of its tuples that a set misses if it is dependent in every block.
    fn missed_share(&self) -> f64 {
        let q = self.layout.order as f64;
        libm::pow(1.0 - 1.0 / q + 0.6 / (q * q * q), self.layout.blocks as f64)
    }

    /// The column sets behind what a sweep counted.
    pub(super) fn sets_behind(&self, uncovered: u64) -> f64 {
        let points = self.missed_share() * self.combinations / (self.layout.order - 1) as f64;
        let for_a_set = if by_points::applies(&self.layout) { points.max(1.0) } else { 1.0 };
        uncovered as f64 / self.layout.strength as f64 / for_a_set
    }

    fn residue_rows(&self, left_sets: f64) -> f64 {
        let spread = 1.5 * self.columns as f64;
        let missed = self.missed_share();
        self.combinations
            * (missed * (left_sets.min(1.0) + 0.3 * left_sets / (left_sets + 15.0))
                + 0.85 * libm::log(1.0 + missed * left_sets / spread))
    }

    fn packing_work(&self, left_sets: f64) -> f64 {
        let tuples = left_sets * self.missed_share() * self.combinations;
        let choosing = left_sets * self.residue_rows(left_sets) * 4.0 * self.layout.order as f64;
        let work = self.layout.strength as f64 * (200.0 * tuples + choosing);
        if tuples > MAX_RESIDUE as f64 / 2.0 { f64::INFINITY } else { work }
    }

    /// The rows if so many column sets are left to pack. Infinite if that would take too long.
    pub(super) fn rows_with(&self, left_sets: f64) -> f64 {
        let is_affordable = self.packing_work(left_sets) <= PACKING_WORK.max(self.scan_work);
        if is_affordable { self.base + self.residue_rows(left_sets) } else { f64::INFINITY }
    }

    fn new(shape: &Shape, layout: Layout) -> Option<Self> {
        let (t, columns, k, n) = (shape.strength, shape.columns(), shape.columns() as f64, layout.blocks as f64);
        let units = (0..layout.units()).map(|unit| odds(&layout, unit)).collect_vec();
        let bad_sets = choose(columns, t) * units.iter().map(|(dependent, _)| dependent).product::<f64>();
        // What a random family leaves, less what the freedom to choose its vectors can mend. The constants are fitted.
        let freedom = 0.35 * k * units.iter().map(|&(_, choices)| libm::log(choices)).sum::<f64>();
        let left_with = |luck: f64| (bad_sets - luck * freedom).max(0.0);

        let per_set = |&(dependent, choices): &(f64, f64)| {
            let scoring = (t * t * t) as f64 + 30.0 + choices.min(MOST_CANDIDATES as f64) / 100.0;
            if by_points::applies(&layout) { (2.0 * n + 15.0) / dependent } else { scoring / dependent }
        };
        let scoring = t as f64 * bad_sets.min(freedom + left_with(1.0)) * units.iter().map(per_set).sum::<f64>();
        let strips =
            (1.0 + k / (STRIP * t.max(3) - 2 * STRIP) as f64) * if layout.order > SHUFFLED_UP_TO { 150.0 } else { 6.0 };
        let dividing = choose(columns, t.max(3) - 3) * n * (10.0 + strips);
        let pairing = choose(columns, t - 2) * (n + 4.0) / 2.0 * (1.0 + k / (512 * (t - 1)) as f64);
        let sweep_work = scoring + k * (if t == 2 { 12.0 * k } else { dividing + pairing } + 200.0 * n);

        let base = (layout.rows() - 2 * (layout.order - shape.largest())) as f64;
        let (combinations, scan_work, load) = (shape.mean_combinations(t), scan_work(shape, base), bad_sets / freedom);
        let (rows, hoped_rows, least_work) = Default::default();
        let design =
            Self { layout, columns, load, base, combinations, rows, hoped_rows, sweep_work, least_work, scan_work };
        // Near the limit of that freedom, a short search may well leave a set or two.
        let risk = design.residue_rows(load.min(1.0).powi(4) / 2.0);
        // With few blocks, each can be far better than a random one.
        let hoped_rows = design.rows_with(left_with(1.4 + 8.0 / (n * n)));
        let rows =
            design.rows_with(left_with(1.0)).max(base + risk).min(base + 3.0 * combinations + n * combinations).round();
        let least_work = 2.0 * sweep_work + design.packing_work(left_with(1.0)).min(PACKING_WORK.max(scan_work));
        hoped_rows.is_finite().then_some(Self { rows, hoped_rows, least_work, ..design })
    }
}
