//! Solves any problem that is not plain: first the rows of each negative value, then those without one.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Control, Failure, Outputs, Work, run_inline};
use tway_model::{Problem, Suite};

use super::composed::Composed;
use super::flat::Flat;
use super::{Found, Generate, GenerateRequest, Generated, Method, Next, Options, Outcome, Stage, Step, plan};
use crate::Shape;
use crate::budget::Budget;
use crate::logic::Analysis;
use crate::structure::{Whole, negatives};

/// The share of the budget for the rows of all negative values together.
const NEGATIVE_SHARE: f64 = 0.3;

/// What every stage of a job is told.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Setting {
    pub method: Method,
    pub seed: u64,
    /// A stage stops when this much of the budget is left.
    pub leave: f64,
}

impl Setting {
    /// For a stage that may use only a share of what this setting allows.
    pub fn with_share(self, share: f64, budget: &Budget) -> Self {
        Self { leave: budget.left() - share * (budget.left() - self.leave).max(0.0), ..self }
    }
}

/// A problem that has a valid row, and valid rows to keep.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub problem: Problem,
    pub given: Suite,
}

impl Part {
    pub fn plain(shape: &Shape) -> Self {
        Self { problem: shape.problem(), given: Suite::new(shape.columns()) }
    }
}

/// Solves and proves a part of a problem, all within one task.
#[derive(Serialize, Deserialize)]
pub(crate) struct SolvePart {
    pub seed: u64,
    pub work: f64,
}

impl SolvePart {
    /// For `count` parts that together may use a share of the budget.
    pub(super) fn sharing(share: f64, count: usize, setting: Setting, budget: &Budget) -> Arc<Self> {
        let work = budget.slice(setting.with_share(share, budget).leave, count.max(budget.lanes()));
        Arc::new(Self { seed: setting.seed, work })
    }
}

impl Work for SolvePart {
    const NAME: &'static str = "part";
    type Task = Part;
    /// The suite, and a lower bound on its rows.
    type Output = (Suite, usize);

    fn run(&self, Part { problem, given }: Part, control: &Control) -> Result<Self::Output, Failure> {
        let options = Options { seed: self.seed, ..Options::default() };
        let request = GenerateRequest { given: Some(given), ..GenerateRequest::new(problem, options) };
        let generated = solve_inline(request, self.work, control)?;
        let generated = generated.ok_or_else(|| Failure::Fault("a part of a valid problem has no valid row".into()))?;
        Ok((generated.suite, generated.lower_bound as usize))
    }
}

/// Runs a well-formed request within a task. `None` if there is no valid row, or a given one is not valid.
pub(super) fn solve_inline(
    request: GenerateRequest,
    work: f64,
    control: &Control,
) -> Result<Option<Generated>, Failure> {
    let budget = Budget::of_work(work.min(plan::worthwhile_work(&request)));
    let outcome = run_inline(Generate::with_budget(request, budget)?, control)?;
    Ok(if let Outcome::Suite(generated) = outcome { Some(*generated) } else { None })
}

#[derive(Serialize, Deserialize)]
enum Positive {
    Flat(Flat),
    Composed(Composed),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Solving {
    /// For each given row, the number of its part: a negative one, or else the positive.
    part_of_given: Vec<Option<usize>>,
    unsolved: Option<(Arc<SolvePart>, Vec<Part>)>,
    negative: Vec<(Suite, usize)>,
    positive: Positive,
}

/// The valid given rows as they are, and with their empty cells filled in some valid way.
pub(super) struct Given {
    pub partial: Suite,
    pub filled: Suite,
}

impl Solving {
    /// `analyses` are those of the whole problem, and of its rows without a negative value.
    pub fn new(
        problem: &Problem,
        whole: &Whole,
        analyses: [&Analysis; 2],
        given: &Given,
        setting: Setting,
        budget: &Budget,
    ) -> Result<Self, Failure> {
        let impossible = analyses[0].impossible_values();
        let possible = problem.negative.iter().copied().filter(|value| !impossible.contains(value)).collect_vec();
        let part_of = |row| {
            negatives::in_row(problem, row)
                .and_then(|number| possible.iter().position(|&value| value == problem.negative[number]))
        };
        let part_of_given = given.filled.rows().map(part_of).collect_vec();
        let rows_of = |suite: &Suite, part| suite.filter(|row, _| part_of_given[row] == part);
        let part = |(number, &value)| Part {
            problem: negatives::part(whole, value),
            given: rows_of(&given.partial, Some(number)),
        };
        let parts = possible.iter().enumerate().map(part).collect_vec();
        let unsolved =
            (!parts.is_empty()).then(|| (SolvePart::sharing(NEGATIVE_SHARE, parts.len(), setting, budget), parts));

        let rest = negatives::positive_part(problem);
        let positive = if problem.components.is_empty() {
            Positive::Flat(Flat::analysed(&rest, analyses[1], &rows_of(&given.partial, None), setting, budget)?)
        } else {
            Positive::Composed(Composed::new(rest.into(), rows_of(&given.filled, None), setting, budget))
        };
        Ok(Self { part_of_given, unsolved, negative: Vec::new(), positive })
    }

    fn positive(&self) -> &dyn Stage {
        match &self.positive {
            Positive::Flat(flat) => flat,
            Positive::Composed(composed) => composed,
        }
    }

    pub fn lower_bound(&self) -> usize {
        let positive = match &self.positive {
            Positive::Flat(flat) => flat.lower_bound(),
            Positive::Composed(composed) => composed.lower_bound(),
        };
        self.negative.iter().map(|&(_, bound)| bound).sum::<usize>() + positive
    }

    /// The given rows in their order, then the other rows without a negative value, then those with one.
    fn joined(&self, positive: Found) -> Found {
        if self.negative.is_empty() {
            return positive;
        }
        let mut rows = [&*positive.suite]
            .into_iter()
            .chain(self.negative.iter().map(|(suite, _)| suite))
            .map(Suite::rows)
            .collect_vec();
        let given =
            self.part_of_given.iter().filter_map(|part| rows[part.map_or(0, |part| part + 1)].next()).collect_vec();
        let mut suite = Suite::new(positive.suite.columns());
        given.into_iter().chain(rows.into_iter().flatten()).for_each(|row| suite.push(row.iter().copied()));
        Found { suite: Arc::new(suite), ..positive }
    }
}

impl Stage for Solving {
    fn step(&self) -> Step {
        match &self.unsolved {
            Some((solve, parts)) => {
                Step::new("negative values", Batch::new::<SolvePart>(solve.clone(), parts.iter().cloned()), solve.work)
            }
            None => self.positive().step(),
        }
    }

    fn absorb(&mut self, outputs: &mut Outputs, budget: &mut Budget) -> Result<Next, Failure> {
        if let Some((solve, parts)) = self.unsolved.take() {
            budget.spend_unmeasured(solve.work * parts.len() as f64);
            self.negative = outputs.take::<SolvePart>(parts.len())?;
            return Ok(Next::Again);
        }
        let next = match &mut self.positive {
            Positive::Flat(flat) => flat.absorb(outputs, budget)?,
            Positive::Composed(composed) => composed.absorb(outputs, budget)?,
        };
        Ok(if let Next::Done(found) = next { Next::Done(found.map(|found| self.joined(found))) } else { Next::Again })
    }

    fn rows(&self) -> Option<usize> {
        Some(self.positive().rows()? + self.negative.iter().map(|(suite, _)| suite.len()).sum::<usize>())
    }

    fn harvest(&self) -> Result<Option<Found>, Failure> {
        Ok(self.positive().harvest()?.map(|found| self.joined(found)))
    }
}
