//! The stages that build a suite in one go: from a recipe, or by growth.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Failure, Outputs};
use tway_model::Suite;

use super::solving::{Part, SolvePart};
use super::{Evidence, Found, Next, Stage, Step};
use crate::Shape;
use crate::blocks::Design;
use crate::budget::Budget;
use crate::construct::{Assemble, Recipe, Spec};
use crate::goal::Goal;
use crate::grow::{self, Grow};
use crate::rng::mix;

/// The budget for one seed array of a construction.
pub(super) const SEED_WORK: f64 = 1.5e9;

/// With more columns, a second try could double a memory need of gigabytes.
const TRIED_ONCE_ABOVE: usize = 4000;

/// The rows that a search is expected to need for a seed array, if it can be done within its budget.
pub(super) fn seed_rows(shape: &Shape) -> Option<f64> {
    let blocks = Design::all(shape)
        .into_iter()
        .find(Design::is_competitive)
        .map(|design| (design.rows, design.least_work + design.scan_work / 4.0));
    let ways = blocks.into_iter().chain([grow::estimate(shape)]);
    ways.filter(|&(_, work)| work < SEED_WORK / 2.0).map(|(rows, _)| rows.ceil()).reduce(f64::min)
}

#[derive(Serialize, Deserialize)]
pub(super) struct Constructing {
    shape: Shape,
    recipe: Arc<Recipe>,
    search: Arc<SolvePart>,
    seeds: Vec<(Spec, Suite)>,
}

impl Constructing {
    pub fn new(shape: &Shape, recipe: Arc<Recipe>, seed: u64, budget: &Budget) -> Self {
        let work = (budget.left() / 4.0 / recipe.searched_seeds().len().max(1) as f64)
            .clamp(SEED_WORK / 2.0, 10.0 * SEED_WORK);
        Self { shape: shape.clone(), recipe, search: Arc::new(SolvePart { seed, work }), seeds: Vec::new() }
    }

    fn missing_seeds(&self) -> Vec<Spec> {
        self.recipe.searched_seeds().split_off(self.seeds.len())
    }
}

impl Stage for Constructing {
    fn step(&self) -> Step {
        let missing = self.missing_seeds();
        if missing.is_empty() {
            let assemble =
                Assemble { recipe: self.recipe.clone(), seeds: self.seeds.clone(), shape: self.shape.clone() };
            Step::new(
                "construct",
                Batch::new::<Assemble>(assemble, [()]),
                10.0 * self.recipe.rows * self.shape.columns() as f64,
            )
        } else {
            let work = self.search.work * missing.len() as f64;
            Step::new(
                "seeds",
                Batch::new::<SolvePart>(
                    self.search.clone(),
                    missing.into_iter().map(|spec| Part::plain(&spec.shape())),
                ),
                work,
            )
        }
    }

    fn absorb(&mut self, outputs: &mut Outputs, budget: &mut Budget) -> Result<Next, Failure> {
        let missing = self.missing_seeds();
        if missing.is_empty() {
            let suite = Arc::new(outputs.one::<Assemble>()?);
            return Ok(Next::Done(Some(Found { suite, method: self.recipe.name(), evidence: Evidence::Premises })));
        }
        budget.spend_unmeasured(self.search.work * missing.len() as f64);
        self.seeds = missing
            .iter()
            .copied()
            .zip(outputs.take::<SolvePart>(missing.len())?)
            .map(|(spec, (suite, _))| (spec, suite))
            .collect();
        Ok(Next::Again)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Growing {
    grow: Arc<Grow>,
    seeds: Vec<u64>,
    method: String,
    /// For one seed.
    work: f64,
}

impl Growing {
    /// With hints, it starts from their rows as far as those are valid.
    pub fn new(goal: Arc<Goal>, hints: Option<Found>, seed: u64) -> Self {
        let work = goal.shapes().map(|shape| grow::estimate(&shape).1).sum::<f64>().min(1e12);
        // An odd and an even seed start from the same rows, shuffled and in order. Neither is always better.
        let tries = if goal.rules.sizes.len() > TRIED_ONCE_ABOVE { 1 } else { 2 };
        let seeds = [mix(seed, 1) | 1, mix(seed, 0) & !1][..tries].to_vec();
        let method = hints
            .as_ref()
            .map_or("column-by-column growth".into(), |hints| format!("{}, mended to the constraints", hints.method));
        Self { grow: Arc::new(Grow { goal, hints: hints.map(|hints| hints.suite) }), seeds, method, work }
    }
}

impl Stage for Growing {
    fn step(&self) -> Step {
        Step::new(
            "grow",
            Batch::new::<Grow>(self.grow.clone(), self.seeds.clone()),
            self.seeds.len() as f64 * self.work,
        )
    }

    fn absorb(&mut self, outputs: &mut Outputs, budget: &mut Budget) -> Result<Next, Failure> {
        budget.spend_unmeasured((self.seeds.len() as f64 * self.work).min(budget.left() / 2.0).max(0.0));
        let smallest = outputs.take::<Grow>(self.seeds.len())?.into_iter().min_by_key(Suite::len);
        let method = self.method.clone();
        Ok(Next::Done(smallest.map(|suite| Found { suite: Arc::new(suite), method, evidence: Evidence::Bookkeeping })))
    }
}
