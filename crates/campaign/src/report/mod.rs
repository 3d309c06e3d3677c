//! The verdict on a run, for people and programs.

mod coverage;
mod html;
mod json;
mod junit;
mod text;

use tway_model::{Model, Problem, Suite};

use crate::results::{Attempt, Outcome, State};
use crate::{Merged, Suspect, Suspects, Tests, suspects};
use coverage::Coverage;

const MOST_SUSPECTS: usize = 20;

/// A suite's model, with the suite's rows in that model's columns and values.
pub struct Modelled {
    pub model: Model,
    pub problem: Problem,
    pub suite: Suite,
}

pub struct Report<'a> {
    /// The suite's file.
    name: &'a str,
    tests: &'a Tests,
    modelled: Option<&'a Modelled>,
    merged: &'a Merged,
    /// Traces have none, and no suspects, since their columns are not parameters.
    coverage: Option<Result<Coverage, String>>,
    suspects: Suspects,
}

impl<'a> Report<'a> {
    pub fn new(name: &'a str, tests: &'a Tests, modelled: Option<&'a Modelled>, merged: &'a Merged) -> Self {
        if tests.are_traces() {
            return Self { name, tests, modelled, merged, coverage: None, suspects: Suspects::default() };
        }
        let [failing, passing] = [State::Failed, State::Passed].map(|state| merged.rows_in(state).collect::<Vec<_>>());
        let (suspects, coverage) = std::thread::scope(|scope| {
            let coverage = scope.spawn(|| Coverage::measure(tests, modelled, &merged.states));
            let suspects = Suspects::find(&tests.suite, &failing, &passing, MOST_SUSPECTS);
            (suspects, coverage.join().expect("a check does not panic"))
        });
        Self { name, tests, modelled, merged, coverage: Some(coverage), suspects }
    }

    fn verdict(&self) -> &'static str {
        match (self.merged.is_green(), self.merged.rows_in(State::Failed).next()) {
            (true, _) => "passed",
            (false, Some(_)) => "failed",
            (false, None) => "incomplete",
        }
    }

    /// What the reader must know before anything else.
    fn alerts(&self) -> Vec<String> {
        const MOST: usize = 50;
        let missing = &self.merged.missing_shards;
        let more = if missing.len() > MOST { format!(" and {} more", missing.len() - MOST) } else { String::new() };
        let missing = (!missing.is_empty())
            .then(|| format!("missing shards: {}{more}", missing[..missing.len().min(MOST)].join(", ")));
        missing.into_iter().chain(self.merged.warnings.iter().cloned()).map(|text| crate::printable(&text)).collect()
    }

    /// The rows that did not simply pass, worst first.
    fn notable_rows(&self) -> impl Iterator<Item = usize> + Clone {
        State::ALL.into_iter().filter(|&state| state != State::Passed).flat_map(|state| self.merged.rows_in(state))
    }

    /// The attempt that says why a row did not simply pass.
    fn evidence(&self, row: usize) -> Option<&Attempt> {
        let attempts = self.merged.attempts[row].iter().filter(|attempt| attempt.outcome != Outcome::Passed);
        attempts.max_by_key(|attempt| attempt.outcome != Outcome::Error)
    }

    fn values(&self, suspect: &Suspect) -> impl Iterator<Item = (&str, &str)> {
        suspect.cells.iter().map(|&(column, value)| {
            let parameter = &self.tests.model.parameters[column];
            (&*parameter.name, &*parameter.values[usize::from(value)].text)
        })
    }

    /// For a POSIX shell: runs one failing row that has the suspect.
    fn reproduction(&self, suspect: &Suspect) -> String {
        let mut rows = self.merged.rows_in(State::Failed);
        let row = rows.find(|&row| suspects::holds(self.tests.suite.row(row), &suspect.cells));
        let (Some(row), Some(header)) = (row, &self.merged.header) else { return String::new() };
        let start = ["tway", "run", self.name, "--row", &self.tests.ids[row].to_string()].map(String::from);
        let words = [&start[..], &header.options, &["--".into()], &header.command].concat();
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
    }

    fn suspects_note(&self) -> Option<&'static str> {
        if self.verdict() != "failed" || self.tests.are_traces() {
            None
        } else if self.merged.rows_in(State::Passed).next().is_none() {
            Some("No row passed, so no value stands out. Check the command.")
        } else if self.suspects.cut_short {
            Some("The search for suspects stopped at its limit. tway locate finds the causes.")
        } else {
            Some("Suspects occur only in failing rows. tway locate runs further rows to find the causes.")
        }
    }
}
