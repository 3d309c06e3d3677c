//! The search for a cheaper suite. It may add rows as well as remove them.
//!
//! A move is scored by the weight that it covers, less its cost times a *pressure*. The pressure rises while the suite
//! is complete, and the weights of uncovered tuples rise while it is not, so the search keeps to the edge of completeness.

use tway_jobs::{Control, Failure};
use tway_model::{Cell, Suite};

use super::repair::{Paused, Repair, Style};
use super::targets::Targets;
use super::validity::Change;
use crate::pricing::{Pricing, Till};
use crate::tuples::Literal;

/// Only the rows that gain most are priced.
const ROWS_PRICED: usize = 10;

/// The share by which the pressure rises in as many steps with a complete suite as that has cells.
const PRESSURE_RISE: f64 = 0.05;

/// Weights and pressure are halved once a row of usual cost is worth this much weight for each of its cells.
const HIGHEST_PRESSURE: f64 = 2000.0;

pub(crate) struct Cheapen<'a> {
    pub targets: &'a Targets,
    pub pricing: &'a Pricing,
    /// Rows that are paid for, and may share set-ups, but do not take part.
    pub others: &'a Suite,
    pub most_rows: usize,
}

struct Search<'a> {
    repair: Repair<'a>,
    till: Till<'a>,
    /// The columns that the cost reads. The goal may have more after those.
    priced: usize,
    pressure: f64,
    row: Vec<Cell>,
    changes: [Change; 2],
}

impl Cheapen<'_> {
    /// The cheapest complete suite that it meets, starting from a complete one.
    pub fn run(&self, start: Suite, work: u64, seed: u64, control: &Control) -> Result<Suite, Failure> {
        let priced = self.others.columns();
        let till = Till::new(self.pricing, start.rows().map(|row| &row[..priced]).chain(self.others.rows()));
        let (mut best, cells) = ((till.total, start.clone()), (start.len() * start.columns()) as f64);
        let unit = cells / till.total.max(f64::MIN_POSITIVE);
        let repair = Repair::resume(self.targets, Paused::new(start, seed), Style::MIXED, control)?;
        let until = repair.work() + work;
        let mut search =
            Search { repair, till, priced, pressure: unit / 2.0, row: Vec::new(), changes: Default::default() };
        while search.repair.work() < until && best.0 > 0.0 {
            control.check()?;
            if search.repair.ledger.uncovered.gaps.is_empty() {
                // The margin keeps rounding from passing for a gain.
                if search.till.total < best.0 * (1.0 - 1e-9) {
                    best = (search.till.total, search.repair.ledger.grid.suite().clone());
                    search.repair.ledger.work += cells as u64 / 4;
                }
                search.pressure *= 1.0 + PRESSURE_RISE / cells;
            } else {
                search.cover(self.most_rows)?;
            }
            search.economise();
            if search.pressure > HIGHEST_PRESSURE * unit {
                search.pressure /= 2.0;
                search.repair.ledger.forget();
            }
        }
        Ok(best.1)
    }
}

impl Search<'_> {
    /// Leaves in `row` the cells that a change gives.
    fn preview(&mut self, trial: usize) {
        let (grid, change) = (&self.repair.ledger.grid, &self.changes[trial]);
        grid.suite().row(change.row).clone_into(&mut self.row);
        change
            .literals
            .iter()
            .map(|&literal| grid.literals.split(literal))
            .for_each(|(column, value)| self.row[column] = value);
    }

    /// Plans the change that gives a row some literals, as the one on trial, and scores it.
    fn try_out(&mut self, row: usize, literals: &[Literal]) -> Option<f64> {
        let Repair { ledger, validity, rng, .. } = &mut self.repair;
        ledger.work += 60 + self.till.work();
        validity.plan(ledger, row, literals, u64::MAX, rng, &mut self.changes[1]).then_some(())?;
        self.preview(1);
        let ledger = &self.repair.ledger;
        let rise = self.till.rise(Some(&ledger.grid.suite().row(row)[..self.priced]), Some(&self.row[..self.priced]));
        Some(ledger.score(row, &self.changes[1].literals) as f64 - self.pressure * rise)
    }

    fn apply(&mut self, trial: usize) {
        self.preview(trial);
        let old = self.repair.ledger.grid.suite().row(self.changes[trial].row);
        self.till.replace(Some(&old[..self.priced]), Some(&self.row[..self.priced]));
        self.repair.apply(&self.changes[trial]);
    }

    /// Covers an uncovered tuple in some row or in a new one, if that pays. Otherwise the tuple gains weight.
    fn cover(&mut self, most_rows: usize) -> Result<(), Failure> {
        let number = self.repair.next_gap()?;
        let gap = self.repair.ledger.uncovered.gaps[number].clone();
        let mut best = None;
        for row in self.repair.best_prospects(ROWS_PRICED) {
            let score = self.try_out(row, &gap.tuple);
            if score >= Some(0.0) && score > best {
                best = score;
                self.changes.swap(0, 1);
            }
        }
        if best.is_some() {
            self.apply(0);
            return Ok(());
        }
        self.repair.ledger.raise(number);
        let (rows, given) = (self.repair.ledger.grid.rows(), self.repair.given);
        let source = given + self.repair.rng.below(rows - given);
        if rows < most_rows && source < rows && self.try_out(source, &gap.tuple).is_some() {
            let price = self.pressure * self.till.rise(None, Some(&self.row[..self.priced]));
            // A new row soon takes over other tuples too, so it need not pay for itself at once.
            if 4.0 * f64::from(gap.weight) > price {
                self.till.replace(None, Some(&self.repair.ledger.grid.suite().row(source)[..self.priced]));
                self.repair.copy_row(source);
                self.apply(1);
            }
        }
        Ok(())
    }

    /// Tries at random to change a cell, or to remove a row, for a saving that is worth what it uncovers.
    fn economise(&mut self) {
        let Repair { ledger, validity, rng, given, .. } = &mut self.repair;
        let (rows, columns) = (ledger.grid.rows(), ledger.grid.columns());
        let (row, column) = (rng.below(rows), rng.below(columns + 1));
        ledger.work += 30;
        if column < columns {
            let values = ledger.grid.literals.range(column);
            let literal = (values.start + rng.below(values.len())) as Literal;
            validity.unguide();
            if !ledger.grid.holds(row, literal) && self.try_out(row, &[literal]) > Some(0.0) {
                self.apply(1);
            }
        } else if row >= *given && rows > 1 {
            let cells = &ledger.grid.suite().row(row)[..self.priced];
            let saving = -self.pressure * self.till.rise(Some(cells), None);
            if saving >= ledger.row_loss(row) as f64 / 2.0 && rng.below(16) == 0 {
                self.till.replace(Some(cells), None);
                self.repair.drop_row(row);
            }
        }
    }
}
