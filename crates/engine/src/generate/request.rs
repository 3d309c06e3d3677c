//! What a caller asks of the job, and what it gets.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tway_model::{Problem, Suite};

use super::{Adjusted, Method};
use crate::{Breach, Coverage, InvalidRow, Price, Pricing};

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
    /// Rows that the suite starts with, in this order. Their empty cells get values.
    #[serde(default)]
    pub given: Option<Suite>,
    /// Whether to go on without the given rows that are not valid. Either way they are reported.
    #[serde(default)]
    pub skip_invalid: bool,
    /// If a complete suite needs more rows, cover as much as possible in this many.
    #[serde(default)]
    pub max_rows: Option<usize>,
    /// Keep this low, rather than the rows.
    #[serde(default)]
    pub cost: Option<Pricing>,
    /// Vary these rows one value at a time, rather than cover tuples.
    #[serde(default)]
    pub base_tests: Option<Suite>,
}

impl GenerateRequest {
    pub fn new(problem: Problem, options: Options) -> Self {
        Self { problem, options, given: None, skip_invalid: false, max_rows: None, cost: None, base_tests: None }
    }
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
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Suite(Box<Generated>),
    /// No row is valid, or none without a negative value, for these reasons.
    NoValidRow(Vec<Breach>),
    /// These given rows are not valid.
    Rejected(Vec<InvalidRow>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Generated {
    pub suite: Suite,
    /// How it was made, for people.
    pub method: String,
    pub proof: Proof,
    /// No complete suite with the given rows has fewer rows.
    pub lower_bound: u64,
    /// What the proof found. Something is missing only if the rows were limited.
    pub coverage: Coverage,
    /// With a cost: that of this suite, and that of the suite with the fewest rows.
    pub prices: Option<(Price, Price)>,
    /// With base tests: the rows in which more had to change.
    pub adjusted: Vec<Adjusted>,
    /// The given rows that were skipped.
    pub rejected: Vec<InvalidRow>,
}
