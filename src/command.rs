//! The user's command, and how it is run for a row.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use tway_campaign::results::{Attempt, State};
use tway_campaign::run::{Limits, Runner, Settings};
use tway_campaign::{Tests, printable};
use tway_model::Model;

use crate::exit::{Trouble, tell};
use crate::service::Interrupt;

/// Ends the running commands.
pub static STOP: AtomicBool = AtomicBool::new(false);

#[derive(Args)]
pub struct CommandArguments {
    /// End a command and its children after this long, such as 90s; the row fails
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,

    /// Try a failing row up to this many more times; it is flaky if it then passes
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=20))]
    retries: u8,

    /// Run this once for each set-up, before its first row; quotes group words, and no shell is involved
    #[arg(long, value_name = "COMMAND")]
    setup: Option<String>,

    /// Keep this much of the start and the end of a command's output
    #[arg(long, value_name = "SIZE", default_value = "16KiB")]
    max_output: ByteSize,

    /// Do not print each row
    #[arg(short, long)]
    pub quiet: bool,

    /// Gets each value in place of {name}, and as TWAY_PARAM_NAME; the row passes if it exits with 0
    #[arg(last = true, required = true)]
    pub command: Vec<String>,
}

impl CommandArguments {
    pub fn runner(&self, model: &Model, setup_columns: &[usize], node: &str) -> Result<Runner<'static>, Trouble> {
        let unclosed = || Trouble::BadInput("the set-up command has an open quote; close it".into());
        let setup = self.setup.as_deref().map(|text| shlex::split(text).ok_or_else(unclosed)).transpose()?;
        let settings = Settings {
            command: self.command.clone(),
            setup: setup.map(|words| (words, setup_columns.to_vec())),
            limits: Limits { time: self.timeout, output: self.max_output.0.try_into().unwrap_or(usize::MAX) },
            retries: self.retries.into(),
            node: node.into(),
        };
        let runner = Runner::new(settings, model, &STOP).map_err(Trouble::BadInput)?;
        Interrupt::watch(|| STOP.store(true, Relaxed))?;
        Ok(runner)
    }

    /// The options that run a row the same way again.
    pub fn options(&self, model: &Model, setup_columns: &[usize]) -> Vec<String> {
        let timeout = self.timeout.map(|limit| format!("--timeout={}", humantime::format_duration(limit)));
        let setup = self.setup.iter().flat_map(|command| {
            let columns = setup_columns.iter().map(|&column| format!("--setup-by={}", model.parameters[column].name));
            columns.chain([format!("--setup={command}")])
        });
        timeout.into_iter().chain(setup).collect()
    }

    /// Prints how a row went, with the output if it did not pass or `always`.
    pub fn show(&self, tests: &Tests, row: usize, attempts: &[Attempt], always: bool) {
        let (state, Some(last)) = (State::of(attempts), attempts.last().filter(|_| !self.quiet)) else { return };
        let mut text = format!("{:6} {:7.3} s  {}  {}", state.name(), last.seconds, last.id, tests.label(row));
        if always || !state.is_green() {
            // The bar keeps a CI system from taking a line for a command of its own.
            let lines = last.output.lines().chain(last.reason.lines());
            text.extend(lines.map(|line| format!("\n  | {}", printable(line))));
        }
        tell(text);
    }
}
