//! Last touches to a complete suite: cutting it to a number of rows, and giving spare cells their preferred values.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tway_jobs::{Control, Failure, Work};
use tway_model::{Cell, Suite};

use super::repair::{Paused, Repair, Style};
use super::targets::Targets;
use super::validity::Change;

/// With more uncovered tuples than this, single changes hardly matter, and their books would take gigabytes.
const MOST_GAPS: usize = 2_000_000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Finish {
    pub targets: Targets,
    pub suite: Arc<Suite>,
    /// At least as many as were given.
    pub most_rows: usize,
    /// The work of covering more in those rows.
    pub work: u64,
    pub weights: Vec<(usize, Vec<u32>)>,
}

impl Work for Finish {
    const NAME: &'static str = "finish";
    /// The seed.
    type Task = u64;
    /// How many tuples it misses, and the suite.
    type Output = (usize, Suite);

    fn run(&self, seed: u64, control: &Control) -> Result<Self::Output, Failure> {
        let mut repair =
            Repair::resume(&self.targets, Paused::new(Suite::clone(&self.suite), seed), Style::COUNTING, control)?;
        while repair.ledger.grid.rows() > self.most_rows && repair.ledger.uncovered.gaps.len() < MOST_GAPS {
            control.check()?;
            repair.remove_row();
        }
        self.prefer_weighty_values(&mut repair, control)?;
        let (mut fewest, until) = (usize::MAX, repair.work() + self.work);
        loop {
            control.check()?;
            let gaps = repair.ledger.uncovered.gaps.len();
            if gaps < fewest {
                fewest = gaps;
                repair.history.mark(None);
            }
            if gaps == 0 || gaps >= MOST_GAPS || repair.work() >= until {
                break;
            }
            repair.step()?;
        }
        let best = repair.pause().1.ok_or_else(|| Failure::Fault("the search lost its suite".into()))?;
        Ok((fewest, best.filter(|row, _| row < self.most_rows)))
    }
}

impl Finish {
    /// Draws each cell again by the weights of its column, and takes that value if nothing is lost by it.
    fn prefer_weighty_values(&self, repair: &mut Repair, control: &Control) -> Result<(), Failure> {
        let mut change = Change::default();
        for (row, (column, weights)) in itertools::iproduct!(0..repair.ledger.grid.rows(), &self.weights) {
            control.check()?;
            let mut draw = repair.rng.below(weights.iter().map(|&weight| weight as usize).sum()) as i64;
            let value = weights.iter().position(|&weight| (draw -= i64::from(weight), draw < 0).1).unwrap_or(0);
            let literal = self.targets.literals().of(*column, value as Cell);
            if repair.ledger.losses(row)[*column] == 0
                && repair.validity.plan(&repair.ledger, row, &[literal], 0, &mut repair.rng, &mut change)
            {
                repair.apply(&change);
            }
        }
        Ok(())
    }
}
