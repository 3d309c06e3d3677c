//! `tway order`

use std::path::PathBuf;

use clap::Args;
use tway_campaign::order::Order as By;
use tway_model::{Model, Source, Suite};

use crate::arguments::{CostArguments, ModelArguments, one_of};
use crate::exit::{Answer, Trouble, tell};
use crate::output::SuiteOutput;

/// Put first the tests that are most likely to find a defect
#[derive(Args)]
pub struct Order {
    #[command(flatten)]
    model: ModelArguments,

    /// A suite as TSV, CSV or JSON
    suite: PathBuf,

    /// Take next the row that adds the most new tuples for its cost, or the one least like those before it
    #[arg(long, value_name = "NAME", default_value = "coverage", value_parser = one_of(&By::NAMES))]
    by: By,

    #[command(flatten)]
    cost: CostArguments,

    #[command(flatten)]
    output: SuiteOutput,
}

impl Order {
    pub fn run(self) -> Result<Answer, Trouble> {
        let (mut model, problem) = self.model.load()?;
        self.cost.apply(&mut model)?;
        let (destination, format) = self.output.open()?;
        let destination = destination.sparing(self.model.name())?;
        let suite = ordered(&Suite::read(&Source::read(&self.suite)?, &model)?, self.by, &model, problem.strength);
        destination.write(|out| suite.write(&model, format, out)).map(|()| Answer::Yes)
    }
}

pub fn ordered(suite: &Suite, by: By, model: &Model, strength: usize) -> Suite {
    let ordered = by.apply(model, suite, strength, model.cost.as_ref());
    if let Some(lower) = ordered.lowered_to {
        tell(format_args!(
            "note:   there are too many tuples of strength {strength} to order by, so those of {lower} count"
        ));
    }
    ordered.suite
}
