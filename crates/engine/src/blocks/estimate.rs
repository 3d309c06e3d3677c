//! Predicts the rows and the work of linear blocks, and so chooses how many blocks to use.

use serde::{Deserialize, Serialize};

use super::space::{MAX_DIMENSION, MAX_ORDER};
use crate::Shape;
use crate::coverage::scan_work;
use crate::field::prime_powers;
use crate::shape::choose;

/// A sweep holds a cost for each vector of each block.
const MAX_VECTORS: f64 = 4e6;
const MAX_BLOCKS: usize = 200;

/// The most tuples that may be left to pack.
pub(super) const MAX_RESIDUE: usize = 5_000_000;

/// A field and a number of blocks, with what they are expected to give.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Design {
    pub(super) order: usize,
    pub(super) blocks: usize,
    pub rows: f64,
    /// The work of one visit to every column.
    pub sweep_work: f64,
    /// The work of a first complete suite, without its proof.
    pub least_work: f64,
    /// The work of listing the residue, which is also the proof.
    pub scan_work: f64,
}

impl Design {
    /// The designs that can be built for a shape, the smallest first.
    pub fn all(shape: &Shape) -> Vec<Self> {
        let order = prime_powers(shape.largest()).next().unwrap_or(usize::MAX);
        let fits =
            (2..=MAX_DIMENSION).contains(&shape.strength) && order <= MAX_ORDER && shape.columns() > shape.strength;
        if !fits || libm::pow(order as f64, shape.strength as f64) > MAX_VECTORS {
            return Vec::new();
        }
        let mut designs: Vec<_> =
            (1..=MAX_BLOCKS).filter_map(|blocks| Self::new(shape, order, blocks)).take(8).collect();
        designs.sort_by(|a, b| a.rows.total_cmp(&b.rows));
        designs
    }

    /// Whether it can be expected to beat growth. Over GF(2) it measured 10 to 30% more rows.
    pub fn is_competitive(&self) -> bool {
        self.order > 2
    }

    fn new(shape: &Shape, order: usize, blocks: usize) -> Option<Self> {
        let (t, k, q, n) = (shape.strength, shape.columns() as f64, order as f64, blocks as f64);
        let size = libm::pow(q, t as f64);
        let independent: f64 = (1..t).map(|rank| (size - libm::pow(q, rank as f64)) / (size - 1.0)).product();
        let bad_sets = choose(shape.columns(), t) * libm::pow(1.0 - independent, n);
        // What a random family leaves, less what the freedom to choose its vectors can mend. The constants are fitted.
        let missed_share = libm::pow(1.0 - 1.0 / q + 0.6 / (q * q * q), n);
        let freedom = 0.35 * k * n * libm::log((size - 1.0) / (q - 1.0));
        let left_sets = (bad_sets - freedom).max(0.0);
        let left_tuples = left_sets * missed_share * size;
        if left_tuples > MAX_RESIDUE as f64 / 2.0 {
            return None;
        }
        let crowding = libm::log(1.0 + missed_share * left_sets / k / libm::pow(3.0, t.max(3) as f64 - 3.0) / 1.5);
        // Near the limit of that freedom, a short search may well leave a set or two.
        let risk = libm::pow((bad_sets / freedom).min(1.0), 2.0);
        let residue = size * (missed_share * if left_sets == 0.0 { risk / 2.0 } else { 1.0 } + 0.85 * crowding);
        let base = n * (size - 1.0) + 1.0 - 2.0 * (order - shape.largest()) as f64;

        let critical = t as f64 * bad_sets * (1.0 + n * independent / (1.0 - independent));
        let per_set = if libm::pow(size, t as f64) < 2.1e6 {
            2.0 * n + 15.0
        } else {
            3.0 * n * (t * t) as f64 + 2.0 * size / q * t as f64
        };
        let pairs = t as f64 * choose(shape.columns(), t - 1) * n;
        let sweep_work =
            pairs * (if t == 3 { 2.0 } else { 8.0 } + k / (1500 * t) as f64) + critical * per_set + 2.0 * k * n * size;
        let least_work = 2.0 * sweep_work + 200.0 * t as f64 * left_tuples;
        Some(Self {
            order,
            blocks,
            rows: (base + residue).round(),
            sweep_work,
            least_work,
            scan_work: scan_work(shape, base),
        })
    }
}
