//! `tway generate`

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use tway_engine::{DEFAULT_EFFORT, GenerateRequest, Limit, MAX_EFFORT, Method, Options, Outcome, Pricing};
use tway_model::suite::Format;
use tway_model::{Cost, Model, Source, Suite};

use crate::arguments::{ModelArguments, one_of};
use crate::brief::Brief;
use crate::driver::{DriverArguments, was_interrupted};
use crate::exit::{Answer, Trouble, tell};
use crate::output::{Destination, SuiteOutput};
use crate::summary;

/// Make a small suite in which every combination of t values occurs, and prove it
#[derive(Args)]
#[command(mut_arg("detach", |detach| detach.conflicts_with_all(["output", "format"])))]
pub struct Generate {
    #[command(flatten)]
    model: ModelArguments,

    /// The same model, seed and effort give the same suite on every machine
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// How hard to look for a smaller suite; 0 takes the first complete one
    #[arg(long, value_name = "0..9", default_value_t = DEFAULT_EFFORT,
          value_parser = clap::value_parser!(u8).range(..=i64::from(MAX_EFFORT)))]
    effort: u8,

    /// Search until this limit on the whole command instead, such as 30s or 8m
    #[arg(long, value_name = "DURATION", conflicts_with = "effort", value_parser = humantime::parse_duration)]
    time: Option<Duration>,

    /// How to make the suite that the search then shrinks
    #[arg(long, value_name = "NAME", default_value = "auto", ignore_case = true, value_parser = one_of(&Method::NAMES))]
    method: Method,

    /// Keep the rows of this suite, fill their empty cells, and add as few rows as possible
    #[arg(long, value_name = "SUITE")]
    extend: Option<PathBuf>,

    /// Cover as much as possible in at most this many rows
    #[arg(long, value_name = "N")]
    rows: Option<usize>,

    /// Keep the cost in this file low, rather than the rows [default: the model's own `[cost]`]
    #[arg(long, value_name = "FILE")]
    cost: Option<PathBuf>,

    #[command(flatten)]
    output: SuiteOutput,

    #[command(flatten)]
    driver: DriverArguments,
}

impl Generate {
    pub fn run(self) -> Result<Answer, Trouble> {
        let (model, problem) = self.model.load()?;
        let (destination, format) = self.output.open()?;
        let given = match &self.extend {
            Some(path) => Some(Suite::read_partial(&Source::read(path)?, &model)?.0),
            None => model.tests.clone(),
        };
        let cost = match &self.cost {
            Some(path) => Some(Cost::read(&Source::read(path)?, &model)?),
            None => model.cost.clone(),
        };
        let cost = cost.map(|cost| Pricing::new(&model, cost));
        let limit = self.time.map_or(Limit::Effort(self.effort), Limit::Time);
        let options = Options { seed: self.seed, limit, method: self.method };
        let brief = Brief { time_limit: self.time, ..Brief::new(self.model.name(), &model, problem.strength) };
        let request = GenerateRequest { given, max_rows: self.rows, cost, ..GenerateRequest::new(problem, options) };
        let fits_here = |job: &tway_engine::Generate| check_memory(job.memory());
        let Some(outcome) = self.driver.run(request, &brief, fits_here)? else { return Ok(Answer::Yes) };
        let summary = deliver(outcome, &model, &destination, format)?;
        if !self.driver.quiet {
            tell(summary::with_time(&summary, crate::STARTED.elapsed(), was_interrupted()));
        }
        Ok(Answer::Yes)
    }
}

/// Writes the suite, and returns its summary.
pub fn deliver(outcome: Outcome, model: &Model, destination: &Destination, format: Format) -> Result<String, Trouble> {
    let generated = summary::accepted(outcome, model)?;
    destination.write(|out| generated.suite.write(model, format, out))?;
    Ok(summary::summary(&generated, model))
}

pub fn check_memory(needed: u64) -> Result<(), Trouble> {
    const SURELY_THERE: u64 = 50_000_000;
    if needed < SURELY_THERE {
        return Ok(());
    }
    let Ok(mut system) = sysinfo::System::new() else { return Ok(()) };
    system.refresh_memory();
    let there = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    if needed <= there || there == 0 {
        return Ok(());
    }
    let (needed, there) = (ByteSize(needed).display().si(), ByteSize(there).display().si());
    Err(Trouble::CouldNotRun(format!(
        "this job needs about {needed} of memory, and there is {there}; lower the strength or the number of values"
    )))
}
