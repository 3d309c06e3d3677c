//! The optimal arrays for t = 2 and v = 2 (Kleitman and Spencer; Katona).

use itertools::Itertools;
use tway_model::Suite;

use super::{Construction, Planner, Recipe, Spec};
use crate::shape::choose;

/// The fewest rows for this many columns.
pub(crate) fn rows(columns: usize) -> usize {
    (4..).find(|&rows: &usize| choose(rows - 1, rows.div_ceil(2)).round() >= columns as f64).unwrap_or(usize::MAX)
}

pub(super) fn propose(_: &mut Planner, spec: Spec) -> Vec<Recipe> {
    let applies = (spec.strength, spec.values) == (2, 2);
    Vec::from_iter(applies.then(|| Recipe::leaf(spec, rows(spec.columns) as f64, 1, Construction::BinaryPairs)))
}

/// The columns are different sets of more than half of the rows after the first. So any two meet, and neither holds
/// the other.
pub(super) fn build(columns: usize) -> Suite {
    let rows = rows(columns);
    let mut suite = Suite::from_fn(rows, columns, |_, _| 0);
    for (column, ones) in (1..rows).combinations(rows.div_ceil(2)).take(columns).enumerate() {
        ones.into_iter().for_each(|row| suite.row_mut(row)[column] = 1);
    }
    suite
}
