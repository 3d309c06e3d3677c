//! The stage that makes a complete suite cheaper (after Demiroz and Yilmaz).
//!
//! Set-ups come first: the cheapest settings that cover their own parameters, then a suite that uses only those. Local
//! search then lowers the total cost, from that suite and from the plain one.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Control, Failure, Outputs, Work};
use tway_model::problem::{Component, Group, Seed};
use tway_model::{Cost, Problem, Suite};

use super::solving::{Setting, solve_inline};
use super::{Evidence, Found, GenerateRequest, Next, Options, Stage, Step};
use crate::budget::Budget;
use crate::goal::Goal;
use crate::logic::{Analyse, Rules};
use crate::pricing::Pricing;
use crate::rng::mix;
use crate::search::{Cheapen, Targets};
use crate::structure::{Whole, components, main_group, negatives};

/// The work of one lane in one round.
const LONGEST_ROUND: f64 = 6e8;

/// A suite whose books would take more work than this to set up keeps its cells.
const MOST_SETUP: f64 = 2e10;

#[derive(Serialize, Deserialize)]
pub(crate) struct Economise {
    pub problem: Arc<Problem>,
    pub given: Arc<Suite>,
    pub pricing: Pricing,
    pub most_rows: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Attempt {
    start: Arc<Suite>,
    /// Whether to try a suite with few set-ups as the start instead.
    from_setups: bool,
    seed: u64,
    work: f64,
}

impl Work for Economise {
    const NAME: &'static str = "economise";
    type Task = Attempt;
    type Output = Suite;

    fn run(
        &self,
        Attempt { start, from_setups, seed, mut work }: Attempt,
        control: &Control,
    ) -> Result<Suite, Failure> {
        let mut other = None;
        if from_setups {
            work /= 2.0;
            other = self.with_few_setups(seed, work, control)?.filter(|suite| suite.len() <= self.most_rows);
        }
        self.cheapen(other.as_ref().unwrap_or(&start), seed, work, control)
    }
}

impl Economise {
    /// `None` if the settings that were chosen for the set-ups leave no valid row.
    fn with_few_setups(&self, seed: u64, work: f64, control: &Control) -> Result<Option<Suite>, Failure> {
        let (setups, whole) = (&self.pricing.cost.setups, Whole::new(&self.problem));
        let solve = |problem: Problem, given: &Suite, cost, share: f64| {
            let request = GenerateRequest {
                given: Some(given.clone()),
                cost,
                ..GenerateRequest::new(problem, Options { seed, ..Options::default() })
            };
            solve_inline(request, share * work, control).map(|generated| generated.map(|generated| generated.suite))
        };
        let mut limited = Problem { components: Vec::new(), ..Problem::clone(&self.problem) };
        for setup in setups.iter().filter(|setup| !setup.columns.is_empty()) {
            let Problem { sizes, logic, absent, strength, .. } = Problem::clone(&whole.problem);
            let groups = vec![Group { columns: setup.columns.clone(), strength: strength.max(1) }];
            let pricing = self.pricing.with_cost(Cost { row: setup.cost.clone(), setups: Vec::new() });
            let own = Problem { sizes, logic, absent, groups, ..Problem::default() };
            let Some(settings) = solve(own, &self.given, Some(pricing), 0.3 / setups.len() as f64)? else {
                return Ok(None);
            };
            let seed = Seed::Tests(components::distinct_rows(&settings, &setup.columns));
            limited.components.push(Component {
                name: String::new(),
                columns: setup.columns.clone(),
                seed,
                inner: Vec::new(),
            });
        }
        components::require_given_tests(&mut limited);
        limited.components.clone_from(&self.problem.components);
        // Under constraints those settings may not reach every tuple, so the suite is then extended without the limit.
        let Some(suite) = solve(limited, &self.given, None, 0.6)? else { return Ok(None) };
        solve(Problem::clone(&self.problem), &suite, None, 0.1)
    }

    fn cheapen(&self, start: &Suite, seed: u64, work: f64, control: &Control) -> Result<Suite, Failure> {
        let problem = &*self.problem;
        let is_positive = |row: &[u16]| negatives::in_row(problem, row).is_none();
        let (rows, others) = (start.filter(|_, row| is_positive(row)), start.filter(|_, row| !is_positive(row)));
        let given = self.given.filter(|number, _| is_positive(start.row(number)));

        // With components, the search is one of the meta array, in which each component's columns follow its test.
        let mut flat = negatives::positive_part(problem);
        let seeds = problem
            .components
            .iter()
            .map(|component| components::distinct_rows(&rows, &component.columns))
            .collect_vec();
        flat.groups.extend(
            problem.components.iter().map(|component| Group { columns: component.columns.clone(), strength: 0 }),
        );
        let flat = components::meta_problem(&flat, &seeds)?;
        let (rows, given) = (components::unplug(problem, &seeds, &rows), components::unplug(problem, &seeds, &given));
        let groups = [main_group(&flat, flat.strength)].into_iter().chain(flat.groups.clone()).collect();
        let Ok(analysis) = Analyse(flat.into()).run((), control)? else { return Ok(start.clone()) };
        let goal = Goal::new(Rules::clone(&analysis.rules), groups, given);
        if goal.shapes().map(|shape| Targets::setup_work(&shape, rows.len() as f64)).sum::<f64>() > MOST_SETUP.max(work)
        {
            return Ok(start.clone());
        }
        let (targets, most_rows) = (&Targets::new(goal.into(), None), self.most_rows - others.len());
        let cheaper = Cheapen { targets, pricing: &self.pricing, others: &others, most_rows }.run(
            rows,
            work as u64,
            seed,
            control,
        )?;

        let (mut positive, mut negative) = (cheaper.rows().map(|row| &row[..start.columns()]), others.rows());
        let given = start
            .rows()
            .take(self.given.len())
            .filter_map(|row| if is_positive(row) { positive.next() } else { negative.next() });
        let rows = given.collect_vec().into_iter().chain(positive).chain(negative).collect_vec();
        Ok(Suite::from_fn(rows.len(), start.columns(), |row, column| rows[row][column]))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Economising {
    economise: Arc<Economise>,
    best: Found,
    setting: Setting,
    rounds: u64,
    lanes: usize,
    /// For each lane in the next round.
    work: f64,
}

impl Economising {
    pub fn new(economise: Economise, plain: Found, setting: Setting, budget: &Budget) -> Self {
        let best = Found { method: format!("{}, then a search for lower cost", plain.method), ..plain };
        let mut stage = Self { economise: economise.into(), best, setting, rounds: 0, lanes: 0, work: 0.0 };
        stage.plan(budget);
        stage
    }

    fn plan(&mut self, budget: &Budget) {
        self.lanes = budget.lanes().max(2);
        self.work = budget.slice(self.setting.leave, self.lanes).min(LONGEST_ROUND);
    }
}

impl Stage for Economising {
    fn step(&self) -> Step {
        let has_setups = !self.economise.pricing.cost.setups.is_empty();
        let attempt = |lane: usize| Attempt {
            start: self.best.suite.clone(),
            from_setups: has_setups && lane.is_multiple_of(2),
            seed: mix(mix(self.setting.seed, self.rounds), lane as u64),
            work: self.work,
        };
        Step::new(
            "lower cost",
            Batch::new::<Economise>(self.economise.clone(), (0..self.lanes).map(attempt)),
            self.work * self.lanes as f64,
        )
    }

    fn absorb(&mut self, outputs: &mut Outputs, budget: &mut Budget) -> Result<Next, Failure> {
        let total = |suite: &Suite| self.economise.pricing.price(suite).total;
        let suites = [self.best.suite.clone()]
            .into_iter()
            .chain(outputs.take::<Economise>(self.lanes)?.into_iter().map(Arc::new));
        let cheapest = suites.min_by(|a, b| total(a).total_cmp(&total(b)).then(a.len().cmp(&b.len())));
        self.best.suite = cheapest.unwrap_or_else(|| self.best.suite.clone());
        budget.spend(self.work * self.lanes as f64);
        self.rounds += 1;
        self.plan(budget);
        Ok(if self.work < 1e6 { Next::Done(self.harvest()?) } else { Next::Again })
    }

    fn rows(&self) -> Option<usize> {
        Some(self.best.suite.len())
    }

    fn harvest(&self) -> Result<Option<Found>, Failure> {
        let suite = self.economise.pricing.grouped(&self.best.suite, self.economise.given.len()).into();
        Ok(Some(Found { suite, method: self.best.method.clone(), evidence: Evidence::Bookkeeping }))
    }
}
