//! `tway generate`

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use tway_campaign::order::Order;
use tway_engine::{DEFAULT_EFFORT, GenerateRequest, Limit, MAX_EFFORT, Method, Options, Outcome, Pricing};
use tway_model::suite::Format;
use tway_model::{Model, Source, Suite};

use crate::arguments::{CostArguments, ModelArguments, one_of};
use crate::brief::Brief;
use crate::driver::{DriverArguments, was_interrupted};
use crate::exit::{Answer, Trouble, tell};
use crate::output::{Destination, SuiteOutput};
use crate::summary;

/// Make a small suite in which every combination of t values occurs, and prove it
#[derive(Args)]
#[command(mut_arg("detach", |detach| detach.conflicts_with_all(["output", "format", "order"])))]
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

    /// Put first the rows that add the most new tuples for their cost, or those least like the ones before
    #[arg(long, value_name = "NAME", value_parser = one_of(&Order::NAMES))]
    order: Option<Order>,

    #[command(flatten)]
    cost: CostArguments,

    #[command(flatten)]
    output: SuiteOutput,

    #[command(flatten)]
    driver: DriverArguments,
}

impl Generate {
    pub fn run(self) -> Result<Answer, Trouble> {
        let (mut model, problem) = self.model.load()?;
        self.cost.apply(&mut model)?;
        let (destination, format) = self.output.open()?;
        let destination = destination.sparing(self.model.name())?;
        let given = match &self.extend {
            Some(path) => Some(Suite::read_partial(&Source::read(path)?, &model)?.0),
            None => model.tests.clone(),
        };
        let cost = model.cost.clone().map(|cost| Pricing::new(&model, cost));
        let (base_tests, strength) = (model.base_tests(), problem.strength);
        let limit = self.time.map_or(Limit::Effort(self.effort), Limit::Time);
        let options = Options { seed: self.seed, limit, method: self.method };
        let brief = Brief { time_limit: self.time, ..Brief::new(self.model.name(), &model, problem.strength) };
        let request =
            GenerateRequest { given, max_rows: self.rows, cost, base_tests, ..GenerateRequest::new(problem, options) };
        let Some(mut outcome) = self.driver.run::<tway_engine::Generate>(request, &brief)? else {
            return Ok(Answer::Yes);
        };
        if let (Outcome::Suite(generated), Some(by)) = (&mut outcome, self.order) {
            let ordered = crate::order::ordered(&generated.suite, by, &model, strength);
            for adjusted in &mut generated.adjusted {
                adjusted.row = ordered.rows().position(|row| row == generated.suite.row(adjusted.row)).unwrap_or(0);
            }
            generated.suite = ordered;
        }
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
