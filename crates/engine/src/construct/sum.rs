//! Every combination of t columns, and one more column that holds their sum. Optimal, also for mixed sizes.

use tway_model::{Cell, Suite};

use super::{Construction, Planner, Recipe, Spec};
use crate::Shape;

pub(super) fn propose(_: &mut Planner, spec: Spec) -> Vec<Recipe> {
    let constants = if spec.columns <= spec.strength || spec.strength == 1 { spec.values } else { 1 };
    let applies = spec.columns <= spec.strength + 1 || spec.strength == 1;
    Vec::from_iter(applies.then(|| Recipe::leaf(spec, spec.combinations(), constants, Construction::Sum)))
}

pub(crate) fn rows(shape: &Shape) -> f64 {
    shape.sizes[..shape.strength].iter().map(|&size| size as f64).product()
}

/// The sizes must descend. Every column after the first t holds the sum, so beyond t + 1 columns only strength 1 holds.
pub(crate) fn build(shape: &Shape) -> Suite {
    let (free, dependent) = shape.sizes.split_at(shape.strength);
    let mut suite = Suite::new(shape.columns());
    let mut values = vec![0; free.len()];
    for _ in 0..rows(shape) as usize {
        let sum: usize = values.iter().sum();
        suite.push(values.iter().copied().chain(dependent.iter().map(|size| sum % size)).map(|value| value as Cell));
        for (value, &size) in values.iter_mut().zip(free).rev() {
            *value = (*value + 1) % size;
            if *value > 0 {
                break;
            }
        }
    }
    suite
}
