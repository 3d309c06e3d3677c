//! The rounds of the method: sweep the blocks, list what they miss, and pack that into few rows.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tway_jobs::{Failure, Outputs};
use tway_model::Suite;

use super::estimate::{Design, MAX_RESIDUE};
use super::family::{Family, Layout};
use super::ladder::Ladder;
use crate::Shape;
use crate::budget::Budget;
use crate::construct::{cut_down, fuse};
use crate::coverage::Scan;
use crate::generate::{Evidence, Found, Next, Stage, Step};
use crate::goal::Goal;
use crate::search::{Shrink, Shrinker, Style, Targets};

#[derive(Serialize, Deserialize)]
pub(crate) struct BlockSearch {
    shape: Shape,
    layout: Layout,
    seed: u64,
    /// It stops when this much of the budget is left.
    leave: f64,
    phase: Phase,
    /// A family without a residue, in case packing disappoints.
    spare: Option<Family>,
}

#[derive(Serialize, Deserialize)]
enum Phase {
    Sweep(Ladder),
    List(Arc<Scan>),
    Pack { base: Arc<Suite>, shrinker: Shrinker },
}

impl BlockSearch {
    /// There must be a design. It gives no suite if it cannot expect fewer rows than `to_beat`.
    pub fn new(shape: &Shape, designs: &[Design], to_beat: f64, seed: u64, budget: &Budget, leave: f64) -> Self {
        let phase = Phase::Sweep(Ladder::new(designs, to_beat, seed, budget, leave));
        Self { shape: shape.clone(), layout: designs[0].layout, seed, leave, phase, spare: None }
    }

    /// Goes on to find what the rows of a family miss, with the values that the shape has.
    fn list(&mut self, family: Option<Family>) -> Next {
        let Some(family) = family else { return Next::Done(None) };
        let base = cut_down(fuse(family.rows(), family.layout.order - self.shape.largest()), &self.shape.sizes);
        (self.layout, self.phase) = (family.layout, Phase::List(Scan::new(&self.shape, base.into(), MAX_RESIDUE)));
        Next::Again
    }

    fn found(&self, suite: Suite, extra_rows: usize) -> Found {
        let Layout { blocks, order, .. } = self.layout;
        let residue = if extra_rows > 0 { format!(" and {extra_rows} rows for their residue") } else { String::new() };
        let method = format!("{blocks} linear blocks over GF({order}){residue}");
        Found { suite: Arc::new(suite), method, evidence: Evidence::Exhaustive }
    }
}

impl Stage for BlockSearch {
    fn step(&self) -> Step {
        match &self.phase {
            Phase::Sweep(ladder) => ladder.step(),
            Phase::List(scan) => Step::new("residue", scan.batch(), scan.work()),
            Phase::Pack { shrinker, .. } => shrinker.step("pack"),
        }
    }

    fn absorb(&mut self, outputs: &mut Outputs, budget: &mut Budget) -> Result<Next, Failure> {
        match &mut self.phase {
            Phase::Sweep(ladder) => {
                let Some(best) = ladder.absorb(outputs, budget)? else { return Ok(Next::Again) };
                self.spare = best.get(1).cloned();
                return Ok(self.list(best.into_iter().next()));
            }
            Phase::List(scan) => {
                let (residue, base) = (scan.absorb(outputs)?, scan.suite.clone());
                budget.spend_on_scan(scan.work());
                if residue.count > MAX_RESIDUE as u128 {
                    let spare = self.spare.take();
                    return Ok(self.list(spare));
                }
                if residue.count == 0 {
                    return Ok(Next::Done(Some(self.found(Suite::clone(&base), 0))));
                }
                let targets = Targets::new(Goal::plain(&self.shape).into(), Some(residue.listed));
                let shrink = Shrink { targets, enough: 1, style: Style::LISTED };
                self.phase = Phase::Pack { base, shrinker: Shrinker::new(shrink, &[], self.seed, budget, self.leave) };
            }
            Phase::Pack { shrinker, .. } => shrinker.absorb(outputs, budget)?,
        }
        match &self.phase {
            Phase::Pack { shrinker, .. } if shrinker.is_done() => {
                let rows = self.rows();
                let spare = self.spare.take().filter(|spare| Some(spare.layout.rows()) < rows);
                Ok(if spare.is_some() { self.list(spare) } else { Next::Done(self.harvest()?) })
            }
            _ => Ok(Next::Again),
        }
    }

    fn rows(&self) -> Option<usize> {
        let Phase::Pack { base, shrinker } = &self.phase else { return None };
        Some(base.len() + shrinker.rows()?)
    }

    /// The kernel listed all that the blocks miss, so finding each of those tuples in the extra rows ends the proof.
    fn harvest(&self) -> Result<Option<Found>, Failure> {
        let Phase::Pack { base, shrinker } = &self.phase else { return Ok(None) };
        let targets = &shrinker.shrink.targets;
        let (Some((extra, _)), Some(residue)) = (&shrinker.best, &targets.listed) else { return Ok(None) };
        if !crate::coverage::holds_all(extra, targets.literals(), residue) {
            return Err(Failure::Fault("the packed rows miss a tuple of the residue".into()));
        }
        let mut suite = Suite::clone(base);
        suite.append(extra);
        Ok(Some(self.found(suite, extra.len())))
    }
}
