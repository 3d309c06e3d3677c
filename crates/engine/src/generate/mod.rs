//! The job that makes a suite: plan, build, shrink, prove.

mod building;
mod pipeline;
mod plan;
mod plug_in;
mod proving;
mod shrinking;
mod stage;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tway_jobs::{Clock, Failure, Job, Outputs, Round, Status};
use tway_model::{Problem, Suite};

use crate::Shape;
use crate::budget::Budget;
pub(crate) use building::SeedSearch;
use pipeline::Pipeline;
pub use plan::Method;
pub(crate) use plug_in::Plug;
pub(crate) use stage::{Evidence, Found, Next, Stage, Step};

pub const DEFAULT_EFFORT: u8 = 5;
pub const MAX_EFFORT: u8 = 9;

/// When to stop looking for a smaller suite.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// Counted work, from 0 (the first complete suite) to [`MAX_EFFORT`]. The result is the same on every machine.
    Effort(u8),
    /// A limit on the whole job, proof included, unless the first complete suite takes longer.
    Time(Duration),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub seed: u64,
    pub limit: Limit,
    pub method: Method,
}

impl Default for Options {
    fn default() -> Self {
        Self { seed: 0, limit: Limit::Effort(DEFAULT_EFFORT), method: Method::Auto }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GenerateRequest {
    pub problem: Problem,
    #[serde(default)]
    pub options: Options,
}

/// How coverage was proven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    /// Every tuple was looked for.
    Exhaustive,
    /// Each ingredient and each hash family of the construction was checked.
    Premises,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Generated {
    pub suite: Suite,
    /// How it was made, for people.
    pub method: String,
    pub proof: Proof,
    pub lower_bound: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Generate {
    pipeline: Pipeline,
    budget: Budget,
}

impl Generate {
    /// An estimate of the most memory that the job needs, in bytes.
    pub fn memory(&self) -> u64 {
        self.pipeline.memory() as u64
    }
}

impl Job for Generate {
    const KIND: &'static str = "generate";
    type Request = GenerateRequest;
    type Outcome = Generated;

    fn start(GenerateRequest { problem, options }: GenerateRequest) -> Result<Self, Failure> {
        let shape = Shape::of(&problem)?;
        if matches!(options.limit, Limit::Effort(effort) if effort > MAX_EFFORT) {
            return Err(Failure::Invalid(format!("the effort must be from 0 to {MAX_EFFORT}")));
        }
        let budget = plan::budget(&shape, options.limit);
        Ok(Self { pipeline: Pipeline::new(&shape, options.method, options.seed, &budget, 0.0)?, budget })
    }

    fn round(&self) -> Option<Round> {
        self.pipeline.round(&self.budget)
    }

    fn absorb(&mut self, outputs: &mut Outputs, clock: &Clock) -> Result<(), Failure> {
        self.budget.tick(clock);
        self.pipeline.absorb(outputs, &mut self.budget)
    }

    fn wrap_up(&mut self) -> Result<(), Failure> {
        self.pipeline.wrap_up(&self.budget)
    }

    fn outcome(&self) -> Result<Generated, Failure> {
        self.pipeline.outcome()
    }

    fn status(&self) -> Status {
        Status { rows: self.pipeline.rows().map(|rows| rows as u64), lower_bound: Some(self.pipeline.lower_bound()) }
    }
}

#[cfg(test)]
mod tests;
