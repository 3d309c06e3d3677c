//! Fusion: one value fewer costs two rows fewer (Colbourn).

use tway_model::Suite;

use super::{Construction, Planner, Recipe, Spec, constants_first};
use crate::field::{is_prime_power, prime_powers};

/// From the next field if there is none of this size, and from the first that holds all columns in one orthogonal array.
pub(super) fn propose(planner: &mut Planner, spec: Spec) -> Vec<Recipe> {
    if spec.strength < 2 || spec.columns <= spec.strength + 1 {
        return Vec::new();
    }
    let orthogonal =
        prime_powers(spec.values.max(spec.columns - 2) + 1).take(usize::from(spec.columns < 2 * spec.values));
    let fields = prime_powers(spec.values + 1).take(usize::from(!is_prime_power(spec.values))).chain(orthogonal);
    (fields.filter(|&values| values <= tway_model::MAX_VALUES))
        .map(|values| {
            let (source, steps) = (planner.best_unfused(Spec { values, ..spec }), values - spec.values);
            let (rows, constants) = (source.rows - 2.0 * steps as f64, source.constants.saturating_sub(steps).max(1));
            Recipe { spec, rows, constants, construction: Construction::Fusion, parts: vec![source] }
        })
        .collect()
}

/// The first row must be zero. Each step drops the value 0 with its constant row, and drops the last row by writing it over the zeros elsewhere.
pub(super) fn fuse(mut array: Suite, steps: usize) -> Suite {
    for _ in 0..steps {
        let last = array.row(array.len() - 1).to_vec();
        array = constants_first(Suite::from_fn(array.len() - 2, array.columns(), |row, column| {
            let cell = array.row(row + 1)[column];
            if cell == 0 { last[column] } else { cell }.saturating_sub(1)
        }));
    }
    array
}
