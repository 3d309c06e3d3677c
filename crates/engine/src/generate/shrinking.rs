//! The stage that shrinks complete suites by local search.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_jobs::{Failure, Outputs};

use super::{Evidence, Found, Next, Stage, Step};
use crate::Shape;
use crate::budget::Budget;
use crate::goal::Goal;
use crate::search::{Shrink, Shrinker, Style, Targets};

const SHRUNK: &str = ", then local search";

#[derive(Serialize, Deserialize)]
pub(super) struct Shrinking {
    shrinker: Shrinker,
    /// The method behind each start.
    methods: Vec<String>,
}

impl Shrinking {
    /// Whether a search of a suite of this size would get past its setup with work to spare.
    pub fn is_affordable(shape: &Shape, rows: f64, budget: &Budget, leave: f64) -> bool {
        let tables = rows * (shape.sizes.iter().sum::<usize>() as f64 / 8.0 + 16.0 * shape.columns() as f64);
        tables < 5e8 && 1.2 * Targets::setup_work(shape, rows) * (budget.lanes() as f64) < budget.left() - leave
    }

    /// `None` if there is nothing to do. It stops at `enough` rows.
    pub fn new(
        goal: &Arc<Goal>,
        enough: usize,
        starts: &[&Found],
        seed: u64,
        budget: &Budget,
        leave: f64,
    ) -> Option<Self> {
        let is_affordable = |start: &&&Found| {
            goal.shapes().all(|shape| Self::is_affordable(&shape, start.suite.len() as f64, budget, leave))
        };
        starts.iter().min_by_key(|start| start.suite.len()).filter(is_affordable)?;
        let (suites, methods): (Vec<_>, _) =
            starts.iter().map(|start| (start.suite.clone(), start.method.clone())).unzip();
        let is_uniform = goal.rules.is_none()
            && goal.groups.len() == 1
            && goal.given.is_empty()
            && goal.rules.sizes.iter().all_equal();
        let style = if is_uniform { Style::UNIFORM } else { Style::MIXED };
        let shrink = Shrink { targets: Targets::new(goal.clone(), None), enough, style };
        let shrinker = Shrinker::new(shrink.into(), &suites, seed, budget, leave);
        (!shrinker.is_done()).then_some(Self { shrinker, methods })
    }
}

impl Stage for Shrinking {
    fn step(&self) -> Step {
        self.shrinker.step("shrink")
    }

    fn absorb(&mut self, outputs: &mut Outputs, budget: &mut Budget) -> Result<Next, Failure> {
        self.shrinker.absorb(outputs, budget)?;
        Ok(if self.shrinker.is_done() { Next::Done(self.harvest()?) } else { Next::Again })
    }

    fn rows(&self) -> Option<usize> {
        self.shrinker.rows()
    }

    fn harvest(&self) -> Result<Option<Found>, Failure> {
        let Some((suite, origin)) = self.shrinker.best.clone() else { return Ok(None) };
        Ok(Some(Found {
            suite,
            method: format!("{}{SHRUNK}", self.methods[origin].trim_end_matches(SHRUNK)),
            evidence: Evidence::Bookkeeping,
        }))
    }
}
