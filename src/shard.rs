//! `tway shard`

use std::path::PathBuf;

use clap::Args;

use crate::exit::{Answer, Trouble};
use crate::output::SuiteOutput;
use crate::sharding::ShardArguments;

/// Write one shard of a suite, or without --shard all of it, in any format
#[derive(Args)]
pub struct Shard {
    /// A suite as TSV, CSV or JSON
    suite: PathBuf,

    #[command(flatten)]
    output: SuiteOutput,

    #[command(flatten)]
    sharding: ShardArguments,
}

impl Shard {
    pub fn run(self) -> Result<Answer, Trouble> {
        let (destination, format) = self.output.open()?;
        let loaded = self.sharding.load(&self.suite)?;
        let (plan, shard) = self.sharding.plan(&loaded)?;
        let rows = loaded.tests.suite.filter(|row, _| plan.shard_of[row] == shard);
        destination.write(|out| rows.write(&loaded.tests.model, format, out))?;
        Ok(Answer::Yes)
    }
}
