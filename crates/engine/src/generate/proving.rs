//! The stages that run the coverage kernel: the proof, and a sample of it that tells how long the proof will take.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Failure, Outputs};

use super::{Evidence, Found, Next, Stage, Step};
use crate::Shape;
use crate::budget::Budget;
use crate::coverage::{Range, Scan};

#[derive(Serialize, Deserialize)]
pub(super) struct Proving {
    scan: Arc<Scan>,
    method: String,
}

impl Proving {
    pub fn new(shape: &Shape, found: &Found) -> Self {
        Self { scan: Scan::new(shape, found.suite.clone(), 0), method: found.method.clone() }
    }
}

impl Stage for Proving {
    fn step(&self) -> Step {
        Step::new("verify", self.scan.batch(), self.scan.work())
    }

    fn absorb(&mut self, outputs: &mut Outputs, _: &mut Budget) -> Result<Next, Failure> {
        let method = self.method.clone();
        match self.scan.absorb(outputs)?.count {
            0 => Ok(Next::Done(Some(Found { suite: self.scan.suite.clone(), method, evidence: Evidence::Exhaustive }))),
            missing => Err(Failure::Fault(format!("the suite from {method} misses {missing} tuples"))),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Timing {
    scan: Arc<Scan>,
    sample: Vec<Range>,
    work: f64,
}

impl Timing {
    pub fn new(shape: &Shape, found: &Found, budget: &Budget) -> Self {
        let scan = Scan::new(shape, found.suite.clone(), 0);
        let ranges = scan.ranges();
        let count = (4 * budget.lanes()).min(ranges.len());
        let sample = (0..count).map(|index| ranges[(2 * index + 1) * ranges.len() / (2 * count)]).collect();
        Self { work: scan.work() * count as f64 / ranges.len() as f64, scan, sample }
    }
}

impl Stage for Timing {
    fn step(&self) -> Step {
        Step::new("measure", Batch::new::<Scan>(self.scan.clone(), self.sample.iter().copied()), self.work)
    }

    fn absorb(&mut self, outputs: &mut Outputs, budget: &mut Budget) -> Result<Next, Failure> {
        outputs.take::<Scan>(self.sample.len())?;
        budget.spend_on_scan(self.work);
        Ok(Next::Done(None))
    }
}
