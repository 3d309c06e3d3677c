//! The command line: a module for each subcommand, and no logic of its own.

mod arguments;
mod brief;
mod cluster;
mod command;
mod convert;
mod coordinator;
mod cost;
mod coverage_report;
mod credentials;
mod driver;
mod exit;
mod generate;
mod job;
mod locate;
mod manual;
mod memory;
mod order;
mod output;
mod pict;
mod progress;
mod queue;
mod reload;
mod remote;
mod report;
mod run;
mod scenario;
mod service;
mod shard;
mod sharding;
mod summary;
mod verify;
mod wording;
mod worker;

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
    Shard(shard::Shard),
    Run(Box<run::Run>),
    Report(report::Report),
    Locate(locate::Locate),
    Convert(convert::Convert),
    Order(order::Order),
    Cost(cost::Cost),
    /// PICT's own command line: MODEL [/o:N ...]
    Pict,
    Scenario(scenario::Scenario),
    Job(job::Job),
    Cluster(cluster::Cluster),
    Coordinator(coordinator::Coordinator),
    Worker(worker::Worker),
    Credentials(credentials::Credentials),
    Completions(manual::Completions),
    Man(manual::Man),
}

fn main() -> ExitCode {
    LazyLock::force(&STARTED);
    // The first process of a container gets only the signals that it catches.
    if std::process::id() == 1
        && let Err(trouble) = service::catch_signals()
    {
        return exit::code(Err(trouble));
    }
    if let Some(arguments) = pict::arguments() {
        return pict::main(&arguments);
    }
    exit::code(match Cli::parse().command {
        Command::Generate(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::Shard(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Report(command) => command.run(),
        Command::Locate(command) => command.run(),
        Command::Convert(command) => command.run(),
        Command::Order(command) => command.run(),
        Command::Cost(command) => command.run(),
        Command::Pict => return pict::main(&[]),
        Command::Scenario(command) => command.run(),
        Command::Job(command) => command.run(),
        Command::Cluster(command) => command.run(),
        Command::Coordinator(command) => command.run(),
        Command::Worker(command) => command.run(),
        Command::Credentials(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
    })
}
