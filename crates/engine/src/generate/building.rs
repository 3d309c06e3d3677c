//! The stages that build a suite in one go: from a recipe, or by growth.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Control, Failure, Outputs, Work, run_inline};
use tway_model::Suite;

use super::pipeline::Pipeline;
use super::{Evidence, Found, Generate, Method, Next, Stage, Step};
use crate::Shape;
use crate::blocks::Design;
use crate::budget::Budget;
use crate::construct::{Assemble, Recipe, Spec};
use crate::grow::{self, Grow};
use crate::rng::mix;

/// The budget for one seed array of a construction.
pub(super) const SEED_WORK: f64 = 1.5e9;

/// The rows that a search is expected to need for a seed array, if it can be done within its budget.
pub(super) fn seed_rows(shape: &Shape) -> Option<f64> {
    let blocks = Design::all(shape)
        .into_iter()
        .find(Design::is_competitive)
        .map(|design| (design.rows, design.least_work + design.scan_work / 4.0));
    let ways = blocks.into_iter().chain([grow::estimate(shape)]);
    ways.filter(|&(_, work)| work < SEED_WORK / 2.0).map(|(rows, _)| rows.ceil()).reduce(f64::min)
}

/// Makes and proves a small array, all within one task.
#[derive(Serialize, Deserialize)]
pub(crate) struct SeedSearch {
    pub seed: u64,
    pub work: f64,
}

impl Work for SeedSearch {
    const NAME: &'static str = "seed";
    type Task = Shape;
    type Output = Suite;

    fn run(&self, shape: Shape, control: &Control) -> Result<Suite, Failure> {
        let budget = Budget::of_work(self.work.min(1e5 * shape.tuples() as f64));
        let pipeline = Pipeline::new(&shape, Method::Auto, self.seed, &budget, 0.0)?;
        Ok(run_inline(Generate { pipeline, budget }, control)?.suite)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Constructing {
    shape: Shape,
    recipe: Arc<Recipe>,
    search: Arc<SeedSearch>,
    seeds: Vec<(Spec, Suite)>,
}

impl Constructing {
    pub fn new(shape: &Shape, recipe: Arc<Recipe>, seed: u64, budget: &Budget) -> Self {
        let work = (budget.left() / 4.0 / recipe.searched_seeds().len().max(1) as f64)
            .clamp(SEED_WORK / 2.0, 10.0 * SEED_WORK);
        Self { shape: shape.clone(), recipe, search: Arc::new(SeedSearch { seed, work }), seeds: Vec::new() }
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
                Batch::new::<SeedSearch>(self.search.clone(), missing.into_iter().map(Spec::shape)),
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
        self.seeds = missing.iter().copied().zip(outputs.take::<SeedSearch>(missing.len())?).collect();
        Ok(Next::Again)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Growing {
    shape: Shape,
    seed: u64,
}

impl Growing {
    pub fn new(shape: &Shape, seed: u64) -> Self {
        Self { shape: shape.clone(), seed }
    }
}

impl Stage for Growing {
    /// An even and an odd seed, which start from the same rows in order and shuffled. Neither is always better.
    fn step(&self) -> Step {
        let seeds = [mix(self.seed, 0) & !1, mix(self.seed, 1) | 1];
        Step::new("grow", Batch::new::<Grow>(Grow(self.shape.clone()), seeds), 2.0 * grow::estimate(&self.shape).1)
    }

    fn absorb(&mut self, outputs: &mut Outputs, budget: &mut Budget) -> Result<Next, Failure> {
        budget.spend_unmeasured(2.0 * grow::estimate(&self.shape).1);
        let smallest = outputs.take::<Grow>(2)?.into_iter().min_by_key(Suite::len);
        let method = "column-by-column growth".to_owned();
        Ok(Next::Done(smallest.map(|suite| Found { suite: Arc::new(suite), method, evidence: Evidence::Bookkeeping })))
    }
}
