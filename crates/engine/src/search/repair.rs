//! The moves of the search: which row to remove, and which cell to change.

use serde::{Deserialize, Serialize};
use tway_jobs::{Control, Failure};
use tway_model::Suite;

use super::history::History;
use super::ledger::{Ledger, Saved};
use super::targets::{Targets, Wanted};
use super::uncovered::Tuple;
use crate::bits;
use crate::pack::{Packer, fill_randomly};
use crate::rng::Rng;
use crate::tuples::Literal;

/// The row to remove is the best of at most this many.
const ROWS_COMPARED: usize = 512;

/// A changed cell stays as it is for this many steps.
const TABU_STEPS: u32 = 3;

/// How seldom a tuple that is more than one change from every row is written into one anyway.
const FORCE_ONE_IN: usize = 32;

/// Weights are halved after this many raises.
const RAISES_REMEMBERED: u64 = 50_000;

/// How a search gets out of a local minimum.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Style {
    /// A change that loses this many 256ths of a tuple is taken half of the time.
    temperature: u32,
    /// How many of 256 refused changes raise the weight of their tuple.
    raising: u32,
}

impl Style {
    /// For whole suites, where a cell is in hundreds of tuples. Weights cost these 1 to 3% more rows.
    pub const WARM: Self = Self { temperature: 256, raising: 0 };
    /// For packing listed tuples, where weights saved 1 row in 31.
    pub const WEIGHTED: Self = Self { temperature: 38, raising: 32 };
}

/// A search between two tasks.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Paused {
    ledger: Saved,
    pub(super) rng: Rng,
    /// Weights raised since they were last halved.
    raises: u64,
}

impl Paused {
    pub fn new(suite: Suite, seed: u64) -> Self {
        Self { ledger: Saved::new(suite), rng: Rng::new(seed), raises: 0 }
    }
}

pub(super) struct Repair<'a> {
    pub ledger: Ledger<'a>,
    rng: Rng,
    raises: u64,
    step: u32,
    /// For each cell, the step of its last change.
    changed_at: Vec<u32>,
    history: History,
    style: Style,
}

impl<'a> Repair<'a> {
    pub fn resume(targets: &'a Targets, mut paused: Paused, style: Style, control: &Control) -> Result<Self, Failure> {
        if let (true, Wanted::Listed(tuples)) = (paused.ledger.suite.is_empty(), &targets.wanted) {
            let mut packer = Packer::new(&mut paused.ledger.suite, targets.literals(), targets.sizes.len());
            tuples.iter().try_for_each(|tuple| control.check().map(|()| packer.place(tuple)))?;
            fill_randomly(&mut paused.ledger.suite, &targets.sizes, &mut paused.rng);
        }
        let ledger = Ledger::resume(targets, paused.ledger, control)?;
        let changed_at = vec![0; ledger.grid.rows() * ledger.grid.columns()];
        Ok(Self {
            ledger,
            rng: paused.rng,
            raises: paused.raises,
            step: 1 << 10,
            changed_at,
            history: History::None,
            style,
        })
    }

    /// The paused search, and the smallest complete suite that it has met since it resumed.
    pub fn pause(self) -> (Paused, Option<Suite>) {
        let complete = self.history.last_complete(self.ledger.grid.suite());
        (Paused { ledger: self.ledger.save(), rng: self.rng, raises: self.raises }, complete)
    }

    /// Searches until the work is done, or a complete suite has `enough` rows.
    pub fn run(&mut self, work: u64, enough: usize, control: &Control) -> Result<(), Failure> {
        loop {
            if self.ledger.uncovered.gaps.is_empty() {
                self.history.complete(None);
                if self.ledger.grid.rows() <= enough.max(1) {
                    return Ok(());
                }
            }
            if self.ledger.work >= work {
                return Ok(());
            }
            control.check()?;
            if self.ledger.uncovered.gaps.is_empty() { self.remove_row() } else { self.step() }
        }
    }

    fn remove_row(&mut self) {
        let rows = self.ledger.grid.rows();
        let first = self.rng.below(rows);
        let compared = (first..rows).chain(0..first).take(ROWS_COMPARED);
        let total = |&row: &usize| self.ledger.losses(row).iter().map(|&loss| u64::from(loss)).sum::<u64>();
        let row = compared.min_by_key(total).unwrap_or(0);
        self.ledger.work += (rows.min(ROWS_COMPARED) * (4 + self.ledger.grid.columns() / 4)) as u64;
        self.history.complete(Some(self.ledger.grid.suite().row(row)));
        self.ledger.remove_row(row);
    }

    /// Tries to cover one uncovered tuple, chosen at random.
    fn step(&mut self) {
        self.step = self.step.wrapping_add(1);
        let number = self.rng.below(self.ledger.uncovered.gaps.len());
        match self.best_change(number) {
            Some((score, row, literal))
                if (-score << 16) <= i64::from(self.style.temperature * self.rng.surprise()) =>
            {
                self.change(row, &[literal]);
            }
            None if self.rng.below(FORCE_ONE_IN) == 0 => self.force(number),
            _ if self.rng.below(256) < self.style.raising as usize => self.raise(number),
            _ => {}
        }
    }

    fn raise(&mut self, number: usize) {
        self.ledger.raise(number);
        self.raises += 1;
        if self.raises > RAISES_REMEMBERED {
            self.raises = 0;
            self.ledger.forget();
        }
    }

    /// Of the rows that lack one cell of a tuple, the one where that cell gains most: score, row and literal.
    fn best_change(&mut self, number: usize) -> Option<(i64, usize, Literal)> {
        let (grid, tuple) = (&self.ledger.grid, &self.ledger.uncovered.gaps[number].tuple);
        let mut best = None;
        let mut work = 30 + grid.row_words * tuple.len() * tuple.len() / 2;
        for &literal in tuple {
            let column = grid.literals.column(literal);
            for word in 0..grid.row_words {
                let others = tuple.iter().filter(|&&other| other != literal);
                let rows = others
                    .fold(!bits::word_from_bit(grid.rows(), word), |rows, &other| rows & grid.holder_word(other, word));
                for row in bits::word_ones(rows).map(|bit| 64 * word + bit) {
                    let age = self.step.wrapping_sub(self.changed_at[row * grid.columns() + column]);
                    if age <= TABU_STEPS {
                        continue;
                    }
                    let score = i64::from(self.ledger.gain(row, literal)) - i64::from(self.ledger.losses(row)[column]);
                    best = best.max(Some((score, age, row, literal)));
                    work += 8 + 2 * self.ledger.uncovered.with(literal).len();
                }
            }
        }
        self.ledger.work += work as u64;
        best.map(|(score, _, row, literal)| (score, row, literal))
    }

    /// Writes a tuple into the row where that loses least, among a few.
    fn force(&mut self, number: usize) {
        let (grid, tuple) = (&self.ledger.grid, &self.ledger.uncovered.gaps[number].tuple);
        let lacking = |row| tuple.iter().copied().filter(move |&literal| !grid.holds(row, literal));
        let loss = |&row: &usize| {
            lacking(row).map(|literal| u64::from(self.ledger.losses(row)[grid.literals.column(literal)])).sum::<u64>()
        };
        let row = (0..4).map(|_| self.rng.below(grid.rows())).min_by_key(loss).unwrap_or(0);
        let literals: Tuple = lacking(row).collect();
        self.change(row, &literals);
    }

    fn change(&mut self, row: usize, literals: &[Literal]) {
        for &literal in literals {
            let (grid, column) = (&self.ledger.grid, self.ledger.grid.literals.column(literal));
            self.history.changing(grid.suite(), row, column);
            self.changed_at[row * grid.columns() + column] = self.step;
        }
        self.ledger.change(row, literals);
    }
}
