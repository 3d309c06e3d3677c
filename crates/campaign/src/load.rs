//! How long each row is expected to take, and which rows share a set-up.

use std::collections::HashMap;

use tway_model::{Cost, Model, Suite};

use crate::Tests;
use crate::results::{Outcome, ResultsFile};

/// Weights are whole numbers, so that every node adds them alike. This keeps their sums from overflowing.
const HEAVIEST: f64 = 1e13;
const MICROSECONDS: f64 = 1e6;

#[derive(Clone, Debug, Default)]
pub struct Load {
    /// For each row, and never 0.
    pub weights: Vec<u64>,
    /// The number of each row's set-up, counted in order of first use. Empty if rows share none.
    pub setups: Vec<usize>,
    pub setup_weights: Vec<u64>,
}

fn weight(seconds: f64) -> u64 {
    (seconds * MICROSECONDS).clamp(0.0, HEAVIEST) as u64
}

impl Load {
    /// Rows of one weight, which share a set-up where they agree in these columns.
    pub fn even(suite: &Suite, setup_columns: &[usize]) -> Self {
        let mut numbers = HashMap::new();
        let setups = suite.rows().filter(|_| !setup_columns.is_empty()).map(|row| {
            let next = numbers.len();
            *numbers.entry(setup_columns.iter().map(|&column| row[column]).collect::<Vec<_>>()).or_insert(next)
        });
        Self { weights: vec![1; suite.len()], setups: setups.collect(), setup_weights: vec![0; numbers.len()] }
    }

    pub fn setup(&self, row: usize) -> Option<usize> {
        self.setups.get(row).copied()
    }

    pub fn predict(&mut self, cost: &Cost, model: &Model, suite: &Suite) {
        for (number, row) in suite.rows().enumerate() {
            self.weights[number] = weight(cost.of_row(model, row)).max(1);
            if let Some(setup) = self.setup(number) {
                self.setup_weights[setup] =
                    weight(cost.setups.iter().map(|setup| setup.cost.of(&model.row(row))).sum());
            }
        }
    }

    /// Takes each row's latest time, and returns how many rows have one. The others keep the proportions they have.
    pub fn measure(&mut self, tests: &Tests, files: &[ResultsFile]) -> usize {
        let mut attempts: Vec<_> = files.iter().flat_map(|file| &file.attempts).collect();
        attempts.sort_by_key(|attempt| (attempt.started, attempt.seconds.to_bits()));
        let (rows, mut measured) = (tests.rows_by_id(), vec![None; tests.len()]);
        for attempt in attempts.into_iter().filter(|attempt| attempt.outcome != Outcome::Error) {
            let Some(&row) = rows.get(&attempt.id) else { continue };
            measured[row] = Some(weight(attempt.seconds).max(1));
            if let Some((setup, seconds)) = self.setup(row).zip(attempt.setup_seconds) {
                self.setup_weights[setup] = weight(seconds);
            }
        }
        let known = self.weights.iter().zip(&measured).filter_map(|(&expected, &measured)| Some((expected, measured?)));
        let (expected, took) = known.fold((0, 0), |(a, b), (x, y)| (a + u128::from(x), b + u128::from(y)));
        for (weight, measured) in self.weights.iter_mut().zip(&measured).filter(|_| expected > 0) {
            *weight = measured.unwrap_or((u128::from(*weight) * took / expected).clamp(1, HEAVIEST as u128) as u64);
        }
        measured.iter().flatten().count()
    }

    /// The order in which to start rows. One at a time, the suite's order holds. Otherwise a long row must not be last.
    pub fn sort(&self, rows: &mut [usize], at_once: usize) {
        rows.sort_by_key(|&row| (self.setup(row), std::cmp::Reverse(if at_once > 1 { self.weights[row] } else { 0 })));
    }
}
