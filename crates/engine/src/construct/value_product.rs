//! A value of a·b is one of a and one of b, so each row of one array with each row of another covers (MacNeish).

use tway_model::{Cell, Suite};

use super::{Construction, Goal, Planner, Recipe, Spec};
use crate::field::is_prime_power;

pub(super) fn propose(planner: &mut Planner, spec: Spec) -> Vec<Recipe> {
    let v = spec.values;
    // With more columns, the factors' excess over v^t multiplies, and other methods win.
    let applies = !is_prime_power(v) && spec.columns <= spec.strength.max(v.isqrt()) + 2;
    ((2..=v.isqrt()).filter(|&factor| applies && v.is_multiple_of(factor)))
        .map(|factor| {
            let parts = [factor, v / factor].map(|values| planner.best(Spec { values, ..spec }, Goal::Rows));
            let rows = parts[0].rows * parts[1].rows;
            Recipe { spec, rows, constants: 1, construction: Construction::ValueProduct, parts: parts.into() }
        })
        .collect()
}

pub(super) fn build(low: &Suite, low_values: usize, high: &Suite) -> Suite {
    Suite::from_fn(low.len() * high.len(), low.columns(), |row, column| {
        low.row(row % low.len())[column] + low_values as Cell * high.row(row / low.len())[column]
    })
}
