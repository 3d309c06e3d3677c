//! The product of two arrays of strength 2: column (i, j) is column i of one over column j of the other.

use tway_model::Suite;

use super::constants::{append_varied, constant_array, constant_rows};
use super::{Construction, Goal, Planner, Recipe, Spec};

/// The wider factor is again a product, so the narrower need not be wide.
const NARROW_FACTOR_UP_TO: usize = 32;

pub(super) fn propose(planner: &mut Planner, spec: Spec) -> Vec<Recipe> {
    if spec.strength != 2 || spec.values == 2 {
        return Vec::new();
    }
    let widths = (2..=NARROW_FACTOR_UP_TO)
        .chain([spec.values, spec.values + 1])
        .filter(|width| width * width < 2 * spec.columns);
    let pairs = itertools::iproduct!(widths, [Goal::Rows, Goal::VariedRows], [Goal::Rows, Goal::VariedRows]);
    (pairs.filter(|&(width, ..)| width < spec.columns))
        .map(|(width, first, second)| {
            let a = planner.best(spec.with_columns(width), first);
            let b = planner.best(spec.with_columns(spec.columns.div_ceil(width)), second);
            let constants = a.constants.min(b.constants);
            let rows = a.varied_rows() + b.varied_rows() + constants as f64;
            Recipe { spec, rows, constants, construction: Construction::Product, parts: vec![a, b] }
        })
        .collect()
}

/// Only the constant rows that both factors have are kept. Two columns that come from one column of a factor are
/// equal there, which shows the other equal pairs.
pub(super) fn build(spec: Spec, a: &Suite, b: &Suite) -> Suite {
    let mut array = constant_array(constant_rows(a).min(constant_rows(b)), spec.columns);
    let (in_a, in_b): (Vec<_>, Vec<_>) = (0..spec.columns).map(|c| (c % a.columns(), c / a.columns())).unzip();
    append_varied(&mut array, a, &in_a);
    append_varied(&mut array, b, &in_b);
    array
}
