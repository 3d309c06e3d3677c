//! Bush's orthogonal arrays: the polynomials of degree below t, at each point of GF(q) and at infinity.

use tway_model::{Cell, Suite};

use super::constants::constant_array;
use super::{Construction, Planner, Recipe, Spec};
use crate::field::{Field, digits, is_prime_power};

pub(super) fn propose(_: &mut Planner, spec: Spec) -> Vec<Recipe> {
    let Spec { strength, values: q, columns } = spec;
    if !is_prime_power(q) {
        return Vec::new();
    }
    if strength == 2 {
        // Without the columns at infinity, all q shared rows are constant.
        let least =
            |at_infinity: usize| (1..).find(|&n: &usize| q.pow(n as u32 - 1) * (q + at_infinity * n) >= columns);
        let recipe = |factors: usize, constants| {
            Recipe::leaf(spec, (factors * (q * q - q) + q) as f64, constants, Construction::BushPower { factors })
        };
        return [(0, q), (1, 1)]
            .into_iter()
            .filter_map(|(with, constants)| Some(recipe(least(with)?, constants)))
            .collect();
    }
    let most = q + 1 + usize::from(strength == 3 && q.is_multiple_of(2));
    let constants = if columns <= q { q } else { 1 };
    Vec::from_iter((columns <= most).then(|| Recipe::leaf(spec, spec.combinations(), constants, Construction::Bush)))
}

pub(super) fn build(spec: Spec) -> Suite {
    let field = Field::new(spec.values);
    let mut points: Vec<_> = (0..=spec.values).map(|point| field.evaluation(point, spec.strength)).collect();
    // In even characteristic, all tangents of the conic meet in this point, which so extends it.
    points.push(vec![0, 1, 0]);
    let rows = spec.combinations() as usize;
    Suite::from_fn(rows, spec.columns, |polynomial, column| field.dot(&points[column], polynomial) as Cell)
}

/// The product of n arrays of strength 2. A column takes a point in each, at most one of them infinity, so there are
/// q^n + n·q^(n−1) columns (Colbourn, Martirosyan, Mullen, Shasha, Sherwood and Yucas).
pub(super) fn build_power(spec: Spec, factors: usize) -> Suite {
    let (q, field) = (spec.values, Field::new(spec.values));
    let (finite, per_infinity) = (q.pow(factors as u32), q.pow(factors as u32 - 1));
    let point = |column: usize, factor: usize| {
        let Some(extra) = column.checked_sub(finite) else { return digits(column, q).nth(factor) };
        let infinite = extra / per_infinity;
        (factor != infinite).then(|| digits(extra % per_infinity, q).nth(factor - usize::from(factor > infinite)))?
    };
    let mut suite = constant_array(q, spec.columns);
    suite.rows_mut().for_each(|row| row.iter_mut().skip(finite).for_each(|cell| *cell = 0));
    for factor in 0..factors {
        let points: Vec<_> = (0..spec.columns).map(|column| point(column, factor)).collect();
        for (slope, offset) in itertools::iproduct!(1..q, 0..q) {
            suite.push(points.iter().map(|x| x.map_or(slope, |x| field.add(field.mul(slope, x), offset)) as Cell));
        }
    }
    suite
}
