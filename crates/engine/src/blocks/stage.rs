//! The rounds of the method: sweep the blocks, list what they miss, and pack that into few rows.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Failure, Outputs};
use tway_model::Suite;

use super::estimate::{Design, MAX_RESIDUE};
use super::family::Family;
use super::sweep::{Region, Sweep};
use crate::Shape;
use crate::budget::Budget;
use crate::construct::{cut_down, fuse};
use crate::coverage::Scan;
use crate::generate::{Evidence, Found, Next, Stage, Step};
use crate::goal::Goal;
use crate::rng::{Rng, mix};
use crate::search::{Shrink, Shrinker, Style, Targets};

/// Changes made side by side can spoil each other, so a round touches only this fraction of the columns.
const ROUNDS_IN_A_SWEEP: usize = 16;
const WORK_OF_A_REGION: f64 = 8e6;
const MAX_REGIONS: usize = 64;

/// Below this work for a sweep, regions would be too small, and whole families are searched side by side instead.
const SMALL_SWEEP: f64 = 1e8;

/// A large family gains under 1% from further sweeps, so packing gets the rest of the budget.
const USEFUL_SWEEPS: f64 = 14.0;

/// In 256ths of an uncovered point. It falls to 0 by the last sweep.
const FIRST_TEMPERATURE: f64 = 80.0;

#[derive(Serialize, Deserialize)]
pub(crate) struct BlockSearch {
    shape: Shape,
    design: Design,
    seed: u64,
    /// It stops when this much of the budget is left.
    leave: f64,
    phase: Phase,
}

#[derive(Serialize, Deserialize)]
enum Phase {
    Sweep(Sweeping),
    List(Arc<Scan>),
    Pack { base: Arc<Suite>, shrinker: Shrinker },
}

#[derive(Serialize, Deserialize)]
struct Sweeping {
    sweep: Arc<Sweep>,
    /// The budget left at the start, and at the end.
    span: (f64, f64),
    rounds: usize,
    /// For whole families, the work of each in the next round.
    work: f64,
    temperature: u32,
    /// How many columns in a row were found to miss nothing.
    clean: usize,
}

impl BlockSearch {
    pub fn new(shape: &Shape, design: Design, seed: u64, budget: &Budget, leave: f64) -> Self {
        let family = Family::start(design.order, shape.strength, design.blocks, shape.columns(), &mut Rng::new(seed));
        let free = (budget.left() - leave - budget.reserve_for_scan(design.scan_work)).max(0.0);
        let enough = if design.sweep_work < SMALL_SWEEP { free } else { USEFUL_SWEEPS * design.sweep_work };
        // Sweeps that take no longer than the proof are worth it at any effort.
        let least = if budget.is_timed() { 0.0 } else { design.scan_work.min(USEFUL_SWEEPS * design.sweep_work) };
        let span = (budget.left(), budget.left() - (free / 2.0).min(enough).max(least));
        let mut sweeping =
            Sweeping { sweep: Arc::new(Sweep(family)), span, rounds: 0, work: 0.0, temperature: 0, clean: 0 };
        sweeping.plan(budget);
        Self { shape: shape.clone(), design, seed, leave, phase: Phase::Sweep(sweeping) }
    }

    fn is_small(&self) -> bool {
        self.design.sweep_work < SMALL_SWEEP
    }

    fn regions(&self, sweeping: &Sweeping) -> Vec<Region> {
        let (columns, round) = (self.shape.columns(), sweeping.rounds % ROUNDS_IN_A_SWEEP);
        let region = |index: usize, columns, work: f64| {
            let seed = mix(mix(self.seed, sweeping.rounds as u64), index as u64);
            Region { columns, work: work as u64, temperature: sweeping.temperature, seed }
        };
        if self.is_small() {
            return (0..2).map(|index| region(index, 0..columns, sweeping.work)).collect();
        }
        let regions = (self.design.sweep_work / ROUNDS_IN_A_SWEEP as f64 / WORK_OF_A_REGION) as usize;
        let regions = regions.next_power_of_two().clamp(2, MAX_REGIONS);
        let edge = |index| (round * regions + index) * columns / (regions * ROUNDS_IN_A_SWEEP);
        (0..regions).map(|index| region(index, edge(index)..edge(index + 1), 0.0)).collect()
    }

    /// The rows of the blocks, with the values that the shape has.
    fn base(&self, family: &Family) -> Arc<Suite> {
        Arc::new(cut_down(fuse(family.rows(), family.order - self.shape.largest()), &self.shape.sizes))
    }

    fn found(&self, suite: Suite, extra_rows: usize) -> Found {
        let Design { blocks, order, .. } = self.design;
        let residue = if extra_rows > 0 { format!(" and {extra_rows} rows for their residue") } else { String::new() };
        let method = format!("{blocks} linear blocks over GF({order}){residue}");
        Found { suite: Arc::new(suite), method, evidence: Evidence::Exhaustive }
    }
}

impl Sweeping {
    fn plan(&mut self, budget: &Budget) {
        let (start, end) = self.span;
        let ahead = ((budget.left() - end) / (start - end).max(1.0)).clamp(0.0, 1.0);
        self.temperature = (FIRST_TEMPERATURE * ahead) as u32;
        self.work = budget.slice(end, 2).min((start - end) / 32.0).min(1e6 * (1 << self.rounds.min(9)) as f64);
    }
}

impl Stage for BlockSearch {
    fn step(&self) -> Step {
        match &self.phase {
            Phase::Sweep(sweeping) => {
                let work = if self.is_small() {
                    2.0 * sweeping.work
                } else {
                    self.design.sweep_work / ROUNDS_IN_A_SWEEP as f64
                };
                Step::new("blocks", Batch::new::<Sweep>(sweeping.sweep.clone(), self.regions(sweeping)), work)
            }
            Phase::List(scan) => Step::new("residue", scan.batch(), scan.work()),
            Phase::Pack { shrinker, .. } => shrinker.step("pack"),
        }
    }

    fn absorb(&mut self, outputs: &mut Outputs, budget: &mut Budget) -> Result<Next, Failure> {
        let regions = if let Phase::Sweep(sweeping) = &self.phase { self.regions(sweeping) } else { Vec::new() };
        let is_small = self.is_small();
        match &mut self.phase {
            Phase::Sweep(sweeping) => {
                let mut swept: Vec<_> = outputs.take::<Sweep>(regions.len())?.into_iter().zip(regions).collect();
                budget.spend(swept.iter().map(|(swept, _)| swept.work as f64).sum());
                if is_small {
                    swept.sort_by_key(|(swept, _)| swept.uncovered);
                    swept.truncate(1);
                }
                let mut family = sweeping.sweep.0.clone();
                for (swept, Region { columns, .. }) in swept {
                    sweeping.clean = if swept.uncovered == 0 { sweeping.clean + columns.len() } else { 0 };
                    family.vectors.splice(columns.start * family.blocks..columns.end * family.blocks, swept.vectors);
                }
                sweeping.rounds += 1;
                sweeping.plan(budget);
                let swept_once = is_small || sweeping.rounds >= ROUNDS_IN_A_SWEEP;
                if sweeping.clean >= family.columns() || (swept_once && sweeping.work < 1.0) {
                    self.phase = Phase::List(Scan::new(&self.shape, self.base(&family), MAX_RESIDUE));
                } else {
                    sweeping.sweep = Arc::new(Sweep(family));
                }
            }
            Phase::List(scan) => {
                let (residue, base) = (scan.absorb(outputs)?, scan.suite.clone());
                budget.spend_on_scan(scan.work());
                if residue.count > MAX_RESIDUE as u128 {
                    return Ok(Next::Done(None));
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
            Phase::Pack { shrinker, .. } if shrinker.is_done() => Ok(Next::Done(self.harvest()?)),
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
