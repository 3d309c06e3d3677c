//! The rounds of the method: sweep the blocks, then patch what they miss.

use serde::{Deserialize, Serialize};
use tway_jobs::{Failure, Outputs};

use super::estimate::Design;
use super::family::Layout;
use super::ladder::{Choice, Ladder};
use crate::Shape;
use crate::budget::Budget;
use crate::generate::{Found, Next, Patching, Stage, Step};
use crate::rng::Rng;

#[derive(Serialize, Deserialize)]
pub(crate) struct BlockSearch {
    shape: Shape,
    seed: u64,
    /// It stops when this much of the budget is left.
    leave: f64,
    phase: Phase,
    /// A family without a residue, in case packing disappoints.
    spare: Option<Choice>,
}

#[derive(Serialize, Deserialize)]
enum Phase {
    Sweep(Ladder),
    Patch(Patching),
}

impl BlockSearch {
    /// There must be a design. It gives no suite if it cannot expect fewer rows than `to_beat`.
    pub fn new(shape: &Shape, designs: &[Design], to_beat: f64, seed: u64, budget: &Budget, leave: f64) -> Self {
        let phase = Phase::Sweep(Ladder::new(designs, to_beat, seed, budget, leave));
        Self { shape: shape.clone(), seed, leave, phase, spare: None }
    }

    /// Goes on with the rows of a family, cut down to the values that the shape has.
    fn patch(&mut self, choice: Option<Choice>) -> Next {
        let Some((design, family)) = choice else { return Next::Done(None) };
        let Layout { blocks, order, .. } = family.layout;
        let base = design.residue.cut_down(family.rows(), &self.shape, &mut Rng::new(self.seed));
        let method = format!("{blocks} linear block{} over GF({order})", if blocks == 1 { "" } else { "s" });
        self.phase = Phase::Patch(Patching::new(&self.shape, base, method, self.seed, self.leave));
        Next::Again
    }
}

impl Stage for BlockSearch {
    fn step(&self) -> Step {
        match &self.phase {
            Phase::Sweep(ladder) => ladder.step(),
            Phase::Patch(patching) => patching.step(),
        }
    }

    fn absorb(&mut self, outputs: &mut Outputs, budget: &mut Budget) -> Result<Next, Failure> {
        match &mut self.phase {
            Phase::Sweep(ladder) => {
                let Some(families) = ladder.absorb(outputs, budget)? else { return Ok(Next::Again) };
                self.spare = families.get(1).cloned();
                Ok(self.patch(families.into_iter().next()))
            }
            Phase::Patch(patching) => {
                let Next::Done(found) = patching.absorb(outputs, budget)? else { return Ok(Next::Again) };
                let rows = found.as_ref().map_or(usize::MAX, |found| found.suite.len());
                let spare = self.spare.take().filter(|(design, _)| design.rows_with(0.0) < rows as f64);
                Ok(if spare.is_some() { self.patch(spare) } else { Next::Done(found) })
            }
        }
    }

    fn rows(&self) -> Option<usize> {
        if let Phase::Patch(patching) = &self.phase { patching.rows() } else { None }
    }

    fn harvest(&self) -> Result<Option<Found>, Failure> {
        if let Phase::Patch(patching) = &self.phase { patching.harvest() } else { Ok(None) }
    }
}
