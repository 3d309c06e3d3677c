//! Coverage as planned, as run and as passed.

use tway_engine::{Verify, VerifyRequest};
use tway_jobs::{Control, Job, run_inline};
use tway_model::{Problem, Suite};

use super::Modelled;
use crate::Tests;
use crate::results::State;

/// Without a model, pairs are counted only up to this many values in a column.
const MAX_VALUES: usize = 4096;

pub(super) struct Coverage {
    pub strength: usize,
    /// Without a model, the tuples of the suite.
    pub required: u128,
    pub covered: [u128; 3],
    pub invalid_rows: usize,
    has_model: bool,
}

pub(super) fn check(problem: Problem, suite: Suite, list: usize) -> Result<tway_engine::Coverage, String> {
    let job = Verify::start(VerifyRequest { problem, suite, list });
    job.and_then(|job| run_inline(job, &Control::detached())).map_err(|failure| failure.to_string())
}

impl Coverage {
    pub fn measure(tests: &Tests, modelled: Option<&Modelled>, states: &[State]) -> Result<Self, String> {
        let sizes: Vec<_> = tests.model.sizes().into_iter().map(|size| size.max(1)).collect();
        if modelled.is_none() && sizes.iter().any(|&size| size > MAX_VALUES) {
            return Err(format!("a column has over {MAX_VALUES} values, so pass --model"));
        }
        let plain = Problem::plain(sizes, tests.suite.columns().min(2));
        let (problem, suite) = modelled.map_or((&plain, &tests.suite), |given| (&given.problem, &given.suite));
        let planned = check(problem.clone(), suite.clone(), 0)?;
        let mut covered = [planned.required - planned.missing; 3];
        let mut rows = suite.len();
        for (stage, counts) in
            [(1, (|state: State| state.is_green() || state == State::Failed) as fn(_) -> _), (2, State::is_green)]
        {
            let part = suite.filter(|row, _| counts(states[row]));
            covered[stage] = if std::mem::replace(&mut rows, part.len()) == part.len() {
                covered[stage - 1]
            } else {
                planned.required - check(problem.clone(), part, 0)?.missing
            };
        }
        let (has_model, invalid_rows) = (modelled.is_some(), planned.invalid_rows.len());
        let required = if has_model { planned.required } else { covered[0] };
        Ok(Self { strength: problem.strength, required, covered, invalid_rows, has_model })
    }

    /// Each stage with its percentage. That is rounded down, so that only complete coverage has 100.
    pub fn stages(&self) -> impl Iterator<Item = (&'static str, u128, f64)> {
        let percent = |covered| {
            let hundredths = (1e4 * covered as f64 / self.required as f64).floor().min(9999.0);
            if covered == self.required { 100.0 } else { hundredths / 100.0 }
        };
        ["planned", "run", "passed"]
            .into_iter()
            .zip(self.covered)
            .map(move |(name, covered)| (name, covered, percent(covered)))
    }

    /// What the percentages are of.
    pub fn basis(&self) -> String {
        let source = if self.has_model { "that the model requires" } else { "in the suite" };
        let invalid =
            if self.invalid_rows > 0 { format!(" ({} rows break it)", self.invalid_rows) } else { String::new() };
        format!("{} tuples of strength {} {source}{invalid}", self.required, self.strength)
    }
}
