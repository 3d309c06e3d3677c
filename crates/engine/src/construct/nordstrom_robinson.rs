//! The Nordstrom–Robinson code is a CA(256; 7, 16, 2). Its words that end in zeros give the lower strengths.

use itertools::Itertools;
use tway_model::{Cell, Suite};

use super::{Construction, Planner, Recipe, Spec};
use crate::field::digits;

const STRENGTH: usize = 7;
const COLUMNS: usize = 16;

/// The code is the Gray image of the extended cyclic code over Z₄ with this generator.
const GENERATOR: [usize; 7] = [3, 1, 2, 1, 0, 0, 0];

pub(super) fn propose(_: &mut Planner, spec: Spec) -> Vec<Recipe> {
    let applies = spec.values == 2 && spec.strength <= STRENGTH && spec.columns + STRENGTH <= COLUMNS + spec.strength;
    Vec::from_iter(applies.then(|| Recipe::leaf(spec, 2.0 * spec.combinations(), 1, Construction::NordstromRobinson)))
}

pub(super) fn build(spec: Spec) -> Suite {
    let mut array = Suite::new(spec.columns);
    for message in 0..256 {
        let symbol = |at: usize| (0..4).zip(digits(message, 4)).map(|(i, x)| x * GENERATOR[(at + 7 - i) % 7]).sum();
        let word: Vec<usize> = (0..7).map(symbol).collect();
        let extended = word.iter().copied().chain([3 * word.iter().sum::<usize>()]);
        let bits = extended.flat_map(|x| [x >> 1 & 1, (x >> 1 ^ x) & 1]).map(|bit| bit as Cell).collect_vec();
        if bits[COLUMNS + spec.strength - STRENGTH..].iter().all(|&bit| bit == 0) {
            array.push(bits[..spec.columns].iter().copied());
        }
    }
    array
}
