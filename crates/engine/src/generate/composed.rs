//! The stages for a problem with components (Kampel, Garn and Simos): a seed for each, a meta array over the seeds'
//! rows, and the plug-in.
//!
//! Constraints across components can put a tuple out of reach of the seeds. Then a first meta array is extended to a
//! flat suite that has it, the seeds gain that suite's tests, and the meta array is built again.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Failure, Outputs};
use tway_model::problem::{Component, Group, Seed};
use tway_model::{Problem, Suite};

use super::flat::Flat;
use super::solving::{Part, Setting, SolvePart};
use super::{Found, Next, Stage, Step};
use crate::budget::Budget;
use crate::structure::components::{self, Ties};

/// The shares of the budget for all seeds together, and for each of the two steps that look for unreachable tuples.
const SEED_SHARE: f64 = 0.4;
const TRIAL_SHARE: f64 = 0.1;

#[derive(Serialize, Deserialize)]
pub(super) struct Composed {
    problem: Arc<Problem>,
    /// Without empty cells.
    given: Suite,
    setting: Setting,
    seeds: Vec<Suite>,
    /// The largest lower bound of a seed, unless no seed could be smaller.
    seed_bound: Option<usize>,
    phase: Phase,
}

#[derive(Serialize, Deserialize)]
enum Phase {
    Seeds(Arc<SolvePart>),
    Trial(Flat),
    Reach(Flat),
    Meta(Flat),
}

impl Composed {
    pub fn new(problem: Arc<Problem>, given: Suite, setting: Setting, budget: &Budget) -> Self {
        let phase = Phase::Seeds(Arc::new(SolvePart { seed: setting.seed, work: 0.0 }));
        let mut composed = Self { problem, given, setting, seeds: Vec::new(), seed_bound: None, phase };
        composed.phase = Phase::Seeds(SolvePart::sharing(SEED_SHARE, composed.distinct_parts().len(), setting, budget));
        composed
    }

    pub fn lower_bound(&self) -> usize {
        let meta = if let Phase::Meta(meta) = &self.phase { meta.lower_bound() } else { 0 };
        self.seed_bound.unwrap_or(meta)
    }

    /// The problem whose suite has a component's seed, and the columns of the seed in it.
    fn part(&self, component: &Component) -> Option<(Part, Vec<usize>)> {
        let (Seed::Strength(strength), whole) = (&component.seed, &*self.problem) else { return None };
        let columns = &component.columns;
        // On its own columns alone, components of one shape are the same task.
        if whole.logic.rules.is_empty()
            && whole.left_out.is_empty()
            && whole.absent.is_empty()
            && component.inner.is_empty()
        {
            let problem = Problem::plain(
                columns.iter().map(|&column| whole.sizes[column]).collect(),
                columns.len().min(*strength),
            );
            return Some((
                Part { problem, given: components::distinct_rows(&self.given, columns) },
                (0..columns.len()).collect(),
            ));
        }
        let left_out = (0..whole.sizes.len())
            .filter(|column| !columns.contains(column) || whole.left_out.contains(column))
            .collect();
        let (sizes, logic, absent) = (whole.sizes.clone(), whole.logic.clone(), whole.absent.clone());
        let problem = Problem {
            sizes,
            strength: *strength,
            left_out,
            components: component.inner.clone(),
            logic,
            absent,
            ..Problem::default()
        };
        Some((Part { problem, given: self.given.clone() }, columns.clone()))
    }

    fn distinct_parts(&self) -> Vec<Part> {
        let mut parts: Vec<Part> = Vec::new();
        for (part, _) in self.problem.components.iter().filter_map(|component| self.part(component)) {
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        parts
    }

    fn absorb_seeds(&mut self, outputs: &mut Outputs) -> Result<(), Failure> {
        let parts = self.distinct_parts();
        let solved = outputs.take::<SolvePart>(parts.len())?;
        let is_least = solved.iter().all(|(suite, bound)| suite.len() <= *bound);
        self.seed_bound = solved.iter().map(|&(_, bound)| bound).max().filter(|_| !is_least);
        let seed = |component: &Component| match (&component.seed, self.part(component)) {
            (Seed::Tests(tests), _) => components::distinct_rows(tests, &(0..tests.columns()).collect_vec()),
            (_, part) => {
                let (part, columns) = part.unzip();
                let number = parts.iter().position(|other| Some(other) == part.as_ref()).unwrap_or(0);
                components::distinct_rows(&solved[number].0, &columns.unwrap_or_default())
            }
        };
        self.seeds = self.problem.components.iter().map(seed).collect();
        Ok(())
    }

    fn meta(&self, setting: Setting) -> Result<Flat, Failure> {
        let given = components::unplug(&self.problem, &self.seeds, &self.given);
        Ok(Flat::new(components::meta_problem(&self.problem, &self.seeds)?.into(), given, setting))
    }

    /// The components whose seeds may have to grow.
    fn growable(&self) -> Vec<usize> {
        let is_generated = |&number: &usize| matches!(self.problem.components[number].seed, Seed::Strength(_));
        Ties::new(&self.problem).components.into_iter().positions(|tied| tied).filter(is_generated).collect()
    }

    /// The flat problem of everything that is tied together. What is not is covered whatever the seeds are.
    fn reach(&self, rows: Suite, setting: Setting) -> Flat {
        let (mut flat, ties) = (Problem::clone(&self.problem), Ties::new(&self.problem));
        components::require_given_tests(&mut flat);
        let apart = flat
            .components
            .iter()
            .zip(ties.components)
            .filter(|(_, tied)| !tied)
            .flat_map(|(component, _)| &component.columns);
        let apart = apart.copied().sorted().collect_vec();
        let groups =
            [components::inherited_group(&flat)].into_iter().chain(components::own_groups(&flat)).map(|group| Group {
                columns: group.columns.into_iter().filter(|column| apart.binary_search(column).is_err()).collect(),
                ..group
            });
        flat.groups.extend(groups.collect_vec());
        Flat::new(Arc::new(Problem { strength: 0, components: Vec::new(), ..flat }), rows, setting)
    }

    fn plugged(&self, meta: Found) -> Found {
        let suite = Arc::new(components::plug(&self.problem, &self.seeds, &meta.suite));
        Found {
            suite,
            method: format!("plug-in of {} components; meta array by {}", self.seeds.len(), meta.method),
            ..meta
        }
    }
}

impl Stage for Composed {
    fn step(&self) -> Step {
        match &self.phase {
            Phase::Seeds(solve) => {
                Step::new("seeds", Batch::new::<SolvePart>(solve.clone(), self.distinct_parts()), solve.work)
            }
            Phase::Trial(flat) | Phase::Meta(flat) => flat.step().within("meta array"),
            Phase::Reach(flat) => flat.step().within("unreachable tuples"),
        }
    }

    fn absorb(&mut self, outputs: &mut Outputs, budget: &mut Budget) -> Result<Next, Failure> {
        let found = match &mut self.phase {
            Phase::Seeds(_) => None,
            Phase::Trial(flat) | Phase::Reach(flat) | Phase::Meta(flat) => match flat.absorb(outputs, budget)? {
                Next::Again => return Ok(Next::Again),
                Next::Done(found) => found,
            },
        };
        self.phase = match &self.phase {
            Phase::Seeds(_) => {
                self.absorb_seeds(outputs)?;
                budget.spend_unmeasured(SEED_SHARE * (budget.left() - self.setting.leave).max(0.0));
                if self.growable().is_empty() {
                    Phase::Meta(self.meta(self.setting)?)
                } else if self.problem.strength == 1 {
                    // No two tests have to meet, so the seeds may as well be chosen together.
                    self.growable()
                        .into_iter()
                        .for_each(|number| self.seeds[number] = Suite::new(self.seeds[number].columns()));
                    Phase::Reach(self.reach(self.given.clone(), self.setting.with_share(0.5, budget)))
                } else {
                    Phase::Trial(self.meta(self.setting.with_share(TRIAL_SHARE, budget))?)
                }
            }
            Phase::Trial(_) => {
                let rows = found.map_or_else(|| self.given.clone(), |meta| Suite::clone(&self.plugged(meta).suite));
                Phase::Reach(self.reach(rows, self.setting.with_share(TRIAL_SHARE, budget)))
            }
            Phase::Reach(_) => {
                for (number, reached) in self.growable().into_iter().cartesian_product(&found) {
                    let (columns, seed) = (&self.problem.components[number].columns, &mut self.seeds[number]);
                    let before = seed.len();
                    seed.append(&reached.suite.select(columns));
                    *seed = components::distinct_rows(seed, &(0..columns.len()).collect_vec());
                    if seed.len() > before {
                        self.seed_bound.get_or_insert(1);
                    }
                }
                Phase::Meta(self.meta(self.setting)?)
            }
            Phase::Meta(_) => return Ok(Next::Done(found.map(|meta| self.plugged(meta)))),
        };
        Ok(Next::Again)
    }

    fn rows(&self) -> Option<usize> {
        if let Phase::Meta(meta) = &self.phase { meta.rows() } else { None }
    }

    fn harvest(&self) -> Result<Option<Found>, Failure> {
        let Phase::Meta(meta) = &self.phase else { return Ok(None) };
        Ok(meta.harvest()?.map(|meta| self.plugged(meta)))
    }
}
