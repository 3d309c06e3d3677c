//! The one interface between the pipeline and its methods.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Failure, Outputs};
use tway_model::Suite;

use crate::budget::Budget;

/// Why a suite is believed to be complete, from the weakest reason to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Evidence {
    /// Only a search's own books say so, which is no proof.
    Bookkeeping,
    Premises,
    Exhaustive,
}

/// A complete suite.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Found {
    pub suite: Arc<Suite>,
    pub method: String,
    pub evidence: Evidence,
}

/// The tasks of one round.
pub(crate) struct Step {
    pub name: String,
    pub batches: Vec<Batch>,
    /// An estimate, for the progress bar.
    pub work: f64,
}

impl Step {
    pub fn new(name: &str, batch: Batch, work: f64) -> Self {
        Self { name: name.to_owned(), batches: vec![batch], work }
    }

    /// The same step, named as part of a larger one.
    pub fn within(self, whole: &str) -> Self {
        Self { name: format!("{whole}: {}", self.name), ..self }
    }
}

pub(crate) enum Next {
    Again,
    /// With the suite, if the stage gave one.
    Done(Option<Found>),
}

/// A method at work.
pub(crate) trait Stage {
    fn step(&self) -> Step;

    fn absorb(&mut self, outputs: &mut Outputs, budget: &mut Budget) -> Result<Next, Failure>;

    /// The rows of what [`Self::harvest`] would give.
    fn rows(&self) -> Option<usize> {
        None
    }

    /// The best complete suite that it has so far.
    fn harvest(&self) -> Result<Option<Found>, Failure> {
        Ok(None)
    }
}
