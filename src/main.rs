//! The command line: a module for each subcommand, and no logic of its own.

mod arguments;
mod convert;
mod coverage_report;
mod driver;
mod exit;
mod generate;
mod output;
mod progress;
mod summary;
mod verify;
mod wording;

use std::process::ExitCode;
use std::sync::LazyLock;
use std::time::Instant;

use clap::{Parser, Subcommand};

/// Time limits and reported times count from here.
static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Combinatorial testing: small test suites in which every combination of t values occurs.
#[derive(Parser)]
#[command(version, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Generate(generate::Generate),
    Verify(verify::Verify),
    Convert(convert::Convert),
}

fn main() -> ExitCode {
    LazyLock::force(&STARTED);
    exit::code(match Cli::parse().command {
        Command::Generate(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::Convert(command) => command.run(),
    })
}
