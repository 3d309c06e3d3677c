//! Finds valid rows near wanted ones.

use tway_engine::{Generate, GenerateRequest, Limit, Options, Outcome};
use tway_jobs::{Control, Job, run_inline};
use tway_model::problem::{Component, Gate, Logic, Seed, Signal};
use tway_model::{Cell, EMPTY, Problem, Suite};

use crate::suspects::holds;

/// For one row.
const MAX_SOLVES: usize = 32;

/// The rows that a model allows, less those that were excluded.
#[derive(Clone)]
pub(super) struct Space(Problem);

fn add(logic: &mut Logic, gate: Gate) -> Signal {
    logic.gates.push(gate);
    Signal::of(logic.gates.len() - 1)
}

fn has(logic: &mut Logic, cells: impl IntoIterator<Item = (usize, Cell)>) -> Signal {
    let inputs =
        cells.into_iter().map(|(column, value)| add(logic, Gate::In { column, values: vec![value] })).collect();
    add(logic, Gate::And(inputs))
}

/// A component with given tests allows no others.
fn add_given_tests(logic: &mut Logic, component: &Component) {
    if let Seed::Tests(tests) = &component.seed {
        let cells = |test: &[Cell]| component.columns.iter().copied().zip(test.to_vec()).filter(|cell| cell.1 != EMPTY);
        let misses = tests.rows().map(|test| !has(logic, cells(test))).collect();
        let none = add(logic, Gate::And(misses));
        logic.rules.push(!none);
    }
    component.inner.iter().for_each(|inner| add_given_tests(logic, inner));
}

impl Space {
    pub fn new(problem: &Problem) -> Self {
        let (mut logic, sizes) = (problem.logic.clone(), problem.sizes.clone());
        problem.components.iter().for_each(|component| add_given_tests(&mut logic, component));
        let (left_out, negative) = ((0..sizes.len()).collect(), problem.negative.clone());
        Self(Problem { left_out, logic, negative, ..Problem::plain(sizes, 1) })
    }

    pub fn exclude(&mut self, cells: impl IntoIterator<Item = (usize, Cell)>) {
        let rule = !has(&mut self.0.logic, cells);
        self.0.logic.rules.push(rule);
    }

    pub fn is_valid(&self, row: &[Cell]) -> bool {
        let mut truths = Vec::with_capacity(self.0.logic.gates.len());
        let truth = |truths: &[bool], signal: &Signal| truths[signal.gate()] != signal.is_negated();
        for gate in &self.0.logic.gates {
            truths.push(match gate {
                Gate::In { column, values } => values.binary_search(&row[*column]).is_ok(),
                Gate::And(inputs) => inputs.iter().all(|input| truth(&truths, input)),
            });
        }
        let negatives = self.0.negative.iter().filter(|&&cell| holds(row, &[cell])).count();
        negatives <= 1 && self.0.logic.rules.iter().all(|rule| truth(&truths, rule))
    }

    /// A random value that is not negative and, if there is a choice, not `unlike`.
    pub fn value(&self, column: usize, unlike: Cell, random: &mut fastrand::Rng) -> Cell {
        let values = (0..self.0.sizes[column] as Cell).filter(|&value| value != unlike);
        random
            .choice(values.filter(|&value| !self.0.negative.contains(&(column, value))).collect::<Vec<_>>())
            .unwrap_or(unlike)
    }

    /// A valid row with these cells, and elsewhere as many of the wanted values as is easy.
    pub fn near(&self, fixed: &[(usize, Cell)], wanted: &[Cell], random: &mut fastrand::Rng) -> Option<Vec<Cell>> {
        let (mut wanted, mut given) = (wanted.to_vec(), vec![EMPTY; wanted.len()]);
        fixed.iter().for_each(|&(column, value)| (wanted[column], given[column]) = (value, value));
        if self.is_valid(&wanted) {
            return Some(wanted);
        }
        let mut row = self.fill(&given, random)?;
        self.approach(&mut row, &wanted, usize::MAX);
        // Values that constraints tie together move only at once, which takes the solver.
        let mut stuck: Vec<_> = (0..row.len()).filter(|&column| row[column] != wanted[column]).collect();
        random.shuffle(&mut stuck);
        for &column in stuck.iter().take(MAX_SOLVES) {
            given[column] = wanted[column];
            match self.fill(&given, random) {
                Some(filled) => row = filled,
                None => given[column] = EMPTY,
            }
        }
        self.approach(&mut row, &wanted, usize::MAX);
        Some(row)
    }

    /// A valid row other than `a` and `b` that takes each value from one of them, about half from each.
    pub fn between(&self, a: &[Cell], b: &[Cell], random: &mut fastrand::Rng) -> Option<Vec<Cell>> {
        let differing: Vec<_> = (0..a.len()).filter(|&column| a[column] != b[column]).collect();
        let (first, _) = differing.split_at(differing.len() / 2);
        let mut row = a.to_vec();
        first.iter().for_each(|&column| row[column] = b[column]);
        if first.is_empty() || self.is_valid(&row) {
            return (!first.is_empty()).then_some(row);
        }
        row.copy_from_slice(a);
        if self.approach(&mut row, b, first.len()) > 0 {
            return Some(row);
        }
        let mut narrow = self.clone();
        for &column in &differing {
            let values = vec![a[column].min(b[column]), a[column].max(b[column])];
            let rule = add(&mut narrow.0.logic, Gate::In { column, values });
            narrow.0.logic.rules.push(rule);
            row[column] = EMPTY;
        }
        [a, b].into_iter().for_each(|end| narrow.exclude(differing.iter().map(|&column| (column, end[column]))));
        narrow.fill(&row, random)
    }

    /// Changes up to `most` cells to those of the goal, each without leaving the space, and returns how many.
    fn approach(&self, row: &mut [Cell], goal: &[Cell], most: usize) -> usize {
        let mut changed = 0;
        for column in (0..row.len()).chain((0..row.len()).rev()) {
            let before = row[column];
            if before != goal[column] && changed < most {
                row[column] = goal[column];
                if self.is_valid(row) { changed += 1 } else { row[column] = before }
            }
        }
        changed
    }

    fn fill(&self, partial: &[Cell], random: &mut fastrand::Rng) -> Option<Vec<Cell>> {
        let options = Options { seed: random.u64(..), limit: Limit::Effort(0), ..Options::default() };
        let given = Some(Suite::from_fn(1, partial.len(), |_, column| partial[column]));
        let job = Generate::start(GenerateRequest { given, ..GenerateRequest::new(self.0.clone(), options) }).ok()?;
        match run_inline(job, &Control::detached()).ok()? {
            Outcome::Suite(generated) => generated.suite.rows().next().map(<[Cell]>::to_vec),
            _ => None,
        }
    }
}
