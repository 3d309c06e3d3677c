//! The job that checks anybody's suite, exhaustively.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tway_jobs::{Clock, Failure, Job, Outputs, Round};
use tway_model::{Cell, Problem, Suite};

use crate::Shape;
use crate::coverage::Scan;
use crate::tuples::Literals;

/// About a year on one core.
const MAX_WORK: f64 = 3e16;

/// The most missing tuples that can be listed.
pub const MAX_LISTED: usize = 1_000_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VerifyRequest {
    pub problem: Problem,
    pub suite: Suite,
    /// How many missing tuples to list.
    pub list: usize,
}

/// What a suite covers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub required: u128,
    pub missing: u128,
    /// The first missing tuples in the model's order, each as columns with their values.
    pub listed: Vec<Vec<(usize, Cell)>>,
}

#[derive(Serialize, Deserialize)]
pub struct Verify {
    shape: Shape,
    scan: Arc<Scan>,
    coverage: Option<Coverage>,
}

impl Job for Verify {
    const KIND: &'static str = "verify";
    type Request = VerifyRequest;
    type Outcome = Coverage;

    fn start(VerifyRequest { problem, suite, list }: VerifyRequest) -> Result<Self, Failure> {
        let shape = Shape::of(&problem)?;
        if !suite.fits(&shape.sizes) {
            return Err(Failure::Invalid("the suite has a column or a value that the model lacks".into()));
        }
        if list > MAX_LISTED {
            return Err(Failure::Invalid(format!("at most {MAX_LISTED} missing tuples can be listed")));
        }
        let scan = Scan::new(&shape, Arc::new(suite), list);
        if shape.tuples() == u128::MAX || scan.work() > MAX_WORK {
            let tuples = shape.tuples() as f64;
            return Err(Failure::TooLarge(format!(
                "checking {tuples:.1e} tuples would take years; lower the strength"
            )));
        }
        Ok(Self { shape, scan, coverage: None })
    }

    fn round(&self) -> Option<Round> {
        self.coverage.is_none().then(|| Round::new("verify", self.scan.batch()))
    }

    fn absorb(&mut self, outputs: &mut Outputs, _: &Clock) -> Result<(), Failure> {
        let missing = self.scan.absorb(outputs)?;
        let literals = Literals::new(&self.shape.sizes);
        let listed = missing.listed.iter().map(|tuple| tuple.iter().map(|&literal| literals.split(literal)).collect());
        self.coverage =
            Some(Coverage { required: self.shape.tuples(), missing: missing.count, listed: listed.collect() });
        Ok(())
    }

    fn outcome(&self) -> Result<Coverage, Failure> {
        self.coverage.clone().ok_or(Failure::Stopped)
    }
}
