//! `tway completions` and `tway man`

use std::fs;
use std::path::PathBuf;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::Cli;
use crate::exit::{Answer, Trouble};
use crate::output::Destination;

/// Print a shell's completion script
#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Answer, Trouble> {
        // The generator panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "tway", &mut script);
        Destination::Stdout.write(|out| out.write_all(&script))?;
        Ok(Answer::Yes)
    }
}

/// Write a man page for each command
#[derive(Args)]
pub struct Man {
    /// Such as ~/.local/share/man/man1
    folder: PathBuf,
}

impl Man {
    pub fn run(self) -> Result<Answer, Trouble> {
        fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &self.folder))
            .map_err(|error| Trouble::CouldNotRun(format!("cannot write to {}: {error}", self.folder.display())))?;
        Ok(Answer::Yes)
    }
}
