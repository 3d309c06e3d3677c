//! Slow, obvious twins of the fast paths, and random inputs to compare them on.

use std::collections::HashSet;

use itertools::Itertools;
use tway_model::{Cell, Suite};

use crate::Shape;
use crate::rng::Rng;
use crate::tuples::{Literal, Literals};

/// Every tuple that no row holds, in dictionary order.
pub fn missing(shape: &Shape, suite: &Suite) -> Vec<Vec<Literal>> {
    let literals = Literals::new(&shape.sizes);
    let mut missing = Vec::new();
    for columns in (0..shape.columns()).combinations(shape.strength) {
        let seen: HashSet<Vec<Cell>> = suite.rows().map(|row| columns.iter().map(|&c| row[c]).collect()).collect();
        let all = columns.iter().map(|&column| 0..shape.sizes[column] as Cell).multi_cartesian_product();
        for values in all.filter(|values| !seen.contains(values)) {
            missing.push(columns.iter().zip(values).map(|(&column, value)| literals.of(column, value)).collect());
        }
    }
    missing.sort();
    missing
}

#[track_caller]
pub fn assert_covers(shape: &Shape, suite: &Suite) {
    assert!(suite.fits(&shape.sizes), "the suite does not fit {shape:?}");
    assert_eq!(missing(shape, suite).first(), None, "{shape:?}");
}

pub fn random_shape(rng: &mut Rng, strength: usize, most_columns: usize, most_values: usize) -> Shape {
    let columns = strength + rng.below(most_columns - strength + 1);
    Shape { sizes: (0..columns).map(|_| 1 + rng.below(most_values)).collect(), strength }
}

pub fn random_suite(rng: &mut Rng, sizes: &[usize], rows: usize) -> Suite {
    Suite::from_fn(rows, sizes.len(), |_, column| rng.below(sizes[column]) as Cell)
}
