//! The tuples that a search must keep covered.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::agreement::Agreement;
use super::grid::Grid;
use super::listed::Incidence;
use crate::Shape;
use crate::shape::choose;
use crate::tuples::{Literal, Literals, Tuples};

#[derive(Serialize, Deserialize)]
pub(crate) enum Wanted {
    /// Every tuple of this many columns.
    Strength(usize),
    Listed(Tuples),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Targets {
    pub sizes: Vec<usize>,
    pub wanted: Wanted,
    #[serde(skip)]
    literals: OnceLock<Literals>,
    #[serde(skip)]
    incidence: OnceLock<Incidence>,
}

/// Tuples of one row that at most one other row holds. Each is its other holder or [`NOBODY`], then its literals.
pub(super) type Thin = Tuples;

pub(super) const NOBODY: u32 = u32::MAX;

/// Which tuples of a row to look at: those through one cell whose other cells are among some columns.
#[derive(Clone, Copy)]
pub(super) struct Through<'a> {
    pub row: usize,
    pub literal: Literal,
    pub columns: &'a [u64],
}

impl Targets {
    pub fn new(sizes: &[usize], wanted: Wanted) -> Self {
        Self { sizes: sizes.to_vec(), wanted, literals: OnceLock::new(), incidence: OnceLock::new() }
    }

    pub fn literals(&self) -> &Literals {
        self.literals.get_or_init(|| Literals::new(&self.sizes))
    }

    /// Lists the wanted tuples through a cell that at most one other row holds. Returns the work done.
    pub(super) fn thin(&self, grid: &Grid, through: Through, scratch: &mut Agreement, thin: &mut Thin) -> usize {
        thin.clear();
        match &self.wanted {
            Wanted::Strength(strength) => scratch.thin(grid, through, strength - 1, thin),
            Wanted::Listed(tuples) => {
                self.incidence.get_or_init(|| Incidence::new(tuples, self.literals())).thin(grid, through, thin)
            }
        }
    }

    /// An estimate of the work of finding the loss of every cell, which a search does before its first step.
    pub fn setup_work(shape: &Shape, rows: f64) -> f64 {
        let (t, k) = (shape.strength, shape.columns());
        let neighbours = rows / shape.mean_combinations(1);
        let pairs = if t < 3 { 0.0 } else { choose(k, t - 2) * (k as f64 / t as f64 + 8.0) / 8.0 };
        let words = 1.0 + k as f64 / (64 * t) as f64;
        let by_pairs = pairs * words * (4.0 + 0.5 * rows / shape.mean_combinations(t.max(3) - 2));
        let events = 5.0 * (shape.tuples() as f64).min(rows * choose(k, t) / 4.0);
        rows * (k as f64 * neighbours * 3.0 * (1.0 + k as f64 / 128.0) + by_pairs) + events
    }
}
