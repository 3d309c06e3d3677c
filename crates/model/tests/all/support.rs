//! Slow and obvious ways to say what a model means.

use itertools::Itertools;
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use tway_model::problem::{Gate, Logic, Signal};
use tway_model::{Cell, Model};

pub struct Dice(SplitMix64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(SplitMix64::seed_from_u64(seed))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() % bound as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

pub fn all_rows(model: &Model) -> impl Iterator<Item = Vec<Cell>> + use<> {
    model.sizes().into_iter().map(|size| 0..size as Cell).multi_cartesian_product()
}

/// The numbers of the rules that are false in a row.
pub fn broken_rules(logic: &Logic, row: &[Cell]) -> Vec<usize> {
    let read = |outputs: &[bool], signal: &Signal| outputs[signal.gate()] != signal.is_negated();
    let mut outputs = Vec::new();
    for gate in &logic.gates {
        outputs.push(match gate {
            Gate::In { column, values } => values.contains(&row[*column]),
            Gate::And(inputs) => inputs.iter().all(|input| read(&outputs, input)),
        });
    }
    logic.rules.iter().positions(|rule| !read(&outputs, rule)).collect()
}
