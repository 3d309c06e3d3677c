//! Slow and obvious ways to say what a model means.

use itertools::Itertools;
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use tway_model::problem::{Gate, Logic, Signal};
use tway_model::{Cell, Error, Model, Source};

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

pub fn read(name: &str, text: &str) -> Result<Model, Error> {
    Model::read(&Source::new(name, text), None)
}

/// The problem with its groups and components, which base choice would leave out.
pub fn t_way_problem(model: &Model) -> tway_model::Problem {
    Model { criterion: tway_model::Criterion::TWay, ..model.clone() }.problem(None).unwrap()
}

/// Each as its values with blanks between them, in order. The circuit must agree.
pub fn valid_rows(model: &Model) -> Vec<String> {
    let logic = t_way_problem(model).logic;
    let valid = all_rows(model).filter(|row| {
        let broken = model.broken_constraints(row).collect_vec();
        assert_eq!(broken, broken_rules(&logic, row));
        broken.is_empty()
    });
    let text =
        |row: Vec<Cell>| model.parameters.iter().zip(row).map(|(p, cell)| &p.values[cell as usize].text).join(" ");
    valid.map(text).sorted().collect()
}

/// Each case is a text, the line of its fault, and a part of the message.
#[track_caller]
pub fn assert_refused(name: &str, cases: &[(&str, usize, &str)]) {
    for &(text, line, expected) in cases {
        let error = read(name, text).expect_err(text);
        assert!(error.line == Some(line) && error.message.contains(expected), "{text}: {error}");
    }
}
