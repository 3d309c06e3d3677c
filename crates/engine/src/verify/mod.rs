//! The job that checks anybody's suite, exhaustively: which rows are not valid, and which required tuples the rest miss.

mod checks;
mod report;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Clock, Failure, Job, Outputs, Round};
use tway_model::{Problem, Suite};

use crate::Shape;
use crate::coverage::scan_work;
use crate::generate::Step;
use crate::logic::{Analyse, Analysis, Rules, Screen};
use crate::structure::{self, Whole};
use checks::{Check, Wishes};
pub use report::{Coverage, Level, Scope};

/// About a year on one core.
const MAX_WORK: f64 = 3e16;

/// The most missing tuples that can be listed.
pub const MAX_LISTED: usize = 1_000_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VerifyRequest {
    pub problem: Problem,
    pub suite: Suite,
    /// How many missing tuples to list.
    #[serde(default)]
    pub list: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Verify {
    problem: Arc<Problem>,
    whole: Whole,
    wishes: Wishes,
    phase: Phase,
    coverage: Coverage,
}

#[derive(Serialize, Deserialize)]
enum Phase {
    /// With the analysis of the whole problem, if that is known already.
    Screen(Arc<Suite>, Option<Analysis>),
    Analyse(Vec<Check>),
    Scan(Vec<Check>),
    Done,
}

impl Verify {
    /// The proof of a generated suite.
    pub(crate) fn proof(problem: Arc<Problem>, whole: Whole, analysis: Analysis, suite: Arc<Suite>) -> Self {
        let wishes =
            Wishes { list: 10, lower_strengths: !(problem.components.is_empty() && problem.absent.is_empty()) };
        Self { problem, whole, wishes, phase: Phase::Screen(suite, Some(analysis)), coverage: Coverage::default() }
    }

    pub(crate) fn step(&self) -> Option<Step> {
        let (name, batches, work) = match &self.phase {
            Phase::Screen(suite, analysis) => {
                let screen =
                    Batch::new::<Screen>(Screen { problem: self.whole.problem.clone(), suite: suite.clone() }, [()]);
                let analyse =
                    analysis.is_none().then(|| Batch::new::<Analyse>(Analyse(self.whole.problem.clone()), [()]));
                ("check rows", [screen].into_iter().chain(analyse).collect(), 0.0)
            }
            Phase::Analyse(checks) => ("analyse", checks.iter().filter_map(Check::analysis_batch).collect(), 0.0),
            Phase::Scan(checks) => {
                let scans = checks.iter().flat_map(Check::scans);
                ("verify", scans.clone().map(|scan| scan.batch()).collect(), scans.map(|scan| scan.work()).sum())
            }
            Phase::Done => return None,
        };
        Some(Step { name: name.to_owned(), batches, work })
    }

    fn plan(&mut self, suite: Arc<Suite>, rules: Arc<Rules>) -> Result<(), Failure> {
        let checks = checks::plan(&self.problem, &self.whole, suite, &rules, self.wishes)?;
        self.phase = if checks.iter().all(Check::is_ready) { Phase::Scan(checks) } else { Phase::Analyse(checks) };
        Ok(())
    }
}

impl Job for Verify {
    const KIND: &'static str = "verify";
    type Request = VerifyRequest;
    type Outcome = Coverage;

    fn start(VerifyRequest { problem, suite, list }: VerifyRequest) -> Result<Self, Failure> {
        structure::validate(&problem)?;
        if !suite.fits(&problem.sizes) {
            return Err(Failure::Invalid("the suite has a column or a value that the model lacks".into()));
        }
        if list > MAX_LISTED {
            return Err(Failure::Invalid(format!("at most {MAX_LISTED} missing tuples can be listed")));
        }
        for group in problem.groups.iter().chain([&structure::main_group(&problem, problem.strength)]) {
            let shape = Shape::of_group(&problem.sizes, group);
            if shape.strength > 0 && (shape.tuples() == u128::MAX || scan_work(&shape, suite.len() as f64) > MAX_WORK) {
                let tuples = shape.tuples() as f64;
                return Err(Failure::TooLarge(format!(
                    "checking {tuples:.1e} tuples would take years; lower the strength"
                )));
            }
        }
        let (whole, suite, wishes) = (Whole::new(&problem), Arc::new(suite), Wishes { list, lower_strengths: true });
        let mut job = Self {
            problem: problem.into(),
            whole,
            wishes,
            phase: Phase::Screen(suite.clone(), None),
            coverage: Coverage::default(),
        };
        if structure::is_plain(&job.problem) {
            job.plan(suite, Arc::new(Rules::none(&job.problem.sizes)))?;
        }
        Ok(job)
    }

    fn round(&self) -> Option<Round> {
        let Step { name, batches, work } = self.step()?;
        Some(Round { step: name, batches, share: if work > 0.0 { 1.0 } else { 0.05 }, deadline: None })
    }

    fn absorb(&mut self, outputs: &mut Outputs, _: &Clock) -> Result<(), Failure> {
        match std::mem::replace(&mut self.phase, Phase::Done) {
            Phase::Screen(mut suite, analysis) => {
                let invalid = outputs.one::<Screen>()?.invalid;
                self.coverage.invalid_rows = self.whole.invalid_rows(&invalid);
                if !invalid.is_empty() {
                    suite =
                        Arc::new(suite.filter(|row, _| invalid.binary_search_by_key(&row, |(row, _)| *row).is_err()));
                }
                match analysis.map_or_else(|| outputs.one::<Analyse>(), |analysis| Ok(Ok(analysis)))? {
                    Ok(analysis) => {
                        self.coverage.impossible_values = analysis.impossible_values();
                        self.plan(suite, analysis.rules)?;
                    }
                    Err(rules) => self.coverage.conflict = Some(self.whole.breaches(&rules)),
                }
            }
            Phase::Analyse(mut checks) => {
                checks.iter_mut().try_for_each(|check| check.absorb_analysis(outputs))?;
                self.phase = Phase::Scan(checks);
            }
            Phase::Scan(checks) => {
                for check in checks {
                    check.levels(outputs)?.into_iter().for_each(|level| self.coverage.add(level, self.wishes.list));
                }
                self.coverage.add_shorter_gaps();
            }
            Phase::Done => {}
        }
        Ok(())
    }

    fn outcome(&self) -> Result<Coverage, Failure> {
        matches!(self.phase, Phase::Done).then(|| self.coverage.clone()).ok_or(Failure::Stopped)
    }
}
