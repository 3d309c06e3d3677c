//! `tway convert`

use std::path::PathBuf;

use clap::Args;

use crate::arguments::ModelArguments;
use crate::exit::{Answer, Trouble};
use crate::output::Destination;

/// Write a model of any supported format as native TOML
#[derive(Args)]
pub struct Convert {
    #[command(flatten)]
    model: ModelArguments,

    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Convert {
    pub fn run(self) -> Result<Answer, Trouble> {
        let model = self.model.read()?;
        Destination::check(self.output.as_deref())?.write(|out| out.write_all(model.to_toml().as_bytes()))?;
        Ok(Answer::Yes)
    }
}
