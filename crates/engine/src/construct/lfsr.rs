//! CA(2q³ − 1; 3, q² + q + 1, q) (Raaphorst, Moura and Stevens). A shift register steps through all points of the
//! projective plane. Three that lie on a line do not when it runs backward, so two linear blocks cover.

use itertools::Itertools;
use tway_model::{Cell, Suite};

use super::{Construction, Planner, Recipe, Spec};
use crate::field::{Field, is_prime_power};

pub(super) fn propose(_: &mut Planner, spec: Spec) -> Vec<Recipe> {
    let q = spec.values;
    let applies = spec.strength == 3 && is_prime_power(q) && spec.columns <= q * q + q + 1;
    Vec::from_iter(applies.then(|| Recipe::leaf(spec, 2.0 * spec.combinations() - 1.0, 1, Construction::Lfsr)))
}

pub(super) fn build(spec: Spec) -> Suite {
    let (q, field) = (spec.values, Field::new(spec.values));
    let points = q * q + q + 1;
    let states = |taps: usize| {
        let step = |state: &[usize; 3]| Some([state[1], state[2], field.dot(state, taps)]);
        let later = std::iter::successors(step(&[0, 0, 1]), step).take(points);
        later.take_while_inclusive(|state| state[..2] != [0, 0]).collect_vec()
    };
    let is_full = |states: &Vec<[usize; 3]>| states.len() == points && states[points - 1][..2] == [0, 0];
    let states = (1..q * q * q).filter(|taps| taps % q != 0).map(states).find(is_full).unwrap_or_default();
    Suite::from_fn(2 * q * q * q - 1, spec.columns, |row, column| match row.checked_sub(q * q * q) {
        None => field.dot(&states[column], row) as Cell,
        Some(row) => field.dot(&states[points - 1 - column], row + 1) as Cell,
    })
}
