//! `tway scenario`

use std::io;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use tokio::sync::mpsc;
use tway_model::Source;
use tway_scenario::{
    CheckModel, Criterion, DEFAULT_LIMIT, File, FindTraces, Findings, Options, Request, TraceWriter, Traces,
};

use crate::arguments::one_of;
use crate::brief::Brief;
use crate::driver::DriverArguments;
use crate::exit::{Answer, Trouble, tell};
use crate::output::Destination;

/// Check a behaviour model, and generate tests from it
#[derive(Args)]
pub struct Scenario {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Find steps that never run, deadlocks, variables out of range, and overlapping preconditions
    Check {
        #[command(flatten)]
        search: SearchArguments,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write concrete traces as JSON Lines
    Generate {
        #[command(flatten)]
        search: SearchArguments,
        #[command(flatten)]
        traces: TraceArguments,
    },
    /// Draw a trace as a Mermaid sequence diagram
    Draw {
        /// A file from `tway scenario generate`
        traces: PathBuf,
        /// Which trace, counted from 1
        #[arg(long, value_name = "N", default_value_t = 1)]
        trace: usize,
        #[command(flatten)]
        output: OutputArguments,
    },
    /// Write a Use Case Map as a native model, which can take guides and another goal
    Convert {
        /// A file saved by jUCMNav
        model: PathBuf,
        #[command(flatten)]
        output: OutputArguments,
    },
}

#[derive(Args)]
struct OutputArguments {
    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Args)]
struct SearchArguments {
    /// A behaviour model in TOML, or a Use Case Map saved by jUCMNav
    model: PathBuf,

    /// The most steps in a trace [default: the model's own]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,

    /// Give up after this many symbolic states
    #[arg(long, value_name = "N", default_value_t = DEFAULT_LIMIT)]
    limit: u64,

    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "FILE", conflicts_with = "detach")]
    output: Option<PathBuf>,

    #[command(flatten)]
    driver: DriverArguments,
}

#[derive(Args)]
struct TraceArguments {
    /// Keep the traces through this guide; may be repeated [default: all traces]
    #[arg(long, value_name = "NAME")]
    guide: Vec<String>,

    /// Keep the traces that the guides leave out
    #[arg(long)]
    unguided: bool,

    /// All traces, or a few that cover every step or every pair of successive steps
    #[arg(long, value_name = "WHAT", default_value = "all", ignore_case = true, value_parser = one_of(&Criterion::NAMES))]
    cover: Criterion,

    /// Combine left, middle and right across the inputs of a trace, at this strength
    #[arg(short = 't', long, value_name = "N")]
    combine: Option<usize>,

    /// Leave out a concrete trace that has the same inputs as an earlier one
    #[arg(long)]
    distinct: bool,

    /// Turn each signal into the real system's message by these rules
    #[arg(long, value_name = "FILE")]
    lowering: Option<PathBuf>,

    /// Refuse a message that does not fit this JSON Schema
    #[arg(long, value_name = "FILE", requires = "lowering")]
    schema: Option<PathBuf>,
}

impl Scenario {
    pub fn run(self) -> Result<Answer, Trouble> {
        let (text, output) = match self.action {
            Action::Check { search, json } => {
                let (request, to) = search.prepare(Options::default())?;
                let findings = search.driver.run::<CheckModel>(request.clone(), &Brief::named(request.name()))?;
                return findings.map_or(Ok(Answer::Yes), |findings| deliver_findings(&findings, json, &to));
            }
            Action::Generate { search, traces } => return search.generate(traces.options()?),
            Action::Draw { traces, trace, output } => (tway_scenario::draw(&Source::read(&traces)?, trace)?, output),
            Action::Convert { model, output } => (File::read_model(&model)?.text, output),
        };
        Destination::check(output.output.as_deref())?.write(|out| out.write_all(text.as_bytes())).map(|()| Answer::Yes)
    }
}

impl TraceArguments {
    fn options(self) -> Result<Options, Trouble> {
        let read = |path: Option<&Path>| path.map(|path| Source::read(path).map(File::from)).transpose();
        let (lowering, schema) = (read(self.lowering.as_deref())?, read(self.schema.as_deref())?);
        let Self { guide: guides, unguided, cover: criterion, combine, distinct, .. } = self;
        Ok(Options { guides, unguided, criterion, combine, distinct, lowering, schema, ..Options::default() })
    }
}

impl SearchArguments {
    fn prepare(&self, options: Options) -> Result<(Request, Destination), Trouble> {
        let (model, destination) = (File::read_model(&self.model)?, Destination::check(self.output.as_deref())?);
        model.check_guide_names()?;
        let request = Request::new(model, Options { depth: self.depth, limit: self.limit, ..options });
        Ok((request, destination.sparing(&self.model)?))
    }

    /// Writes the traces that are ready while another thread drives the search.
    fn generate(&self, options: Options) -> Result<Answer, Trouble> {
        let (request, destination) = self.prepare(options)?;
        let (mut writer, brief) = (TraceWriter::new(&request)?, Brief::named(request.name()));
        let (sender, ready) = mpsc::channel(2);
        let mut ended = Ok(None);
        let written = std::thread::scope(|scope| {
            let search = scope.spawn(|| self.driver.stream::<FindTraces>(request.clone(), &brief, Some(sender)));
            // Under `--detach` the driver needs standard output, and sends nothing.
            let mut ready = ready;
            let mut next = ready.blocking_recv();
            destination.write(|out| {
                while let Some(chunks) = next {
                    writer.write(&chunks, out)?;
                    next = ready.blocking_recv();
                }
                ended = search.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                match &ended {
                    Ok(None) => Ok(()),
                    Ok(Some(traces)) if !traces.is_empty() => writer.finish(traces, out),
                    // This leaves an earlier file as it is.
                    _ => Err(io::ErrorKind::Other.into()),
                }
            })
        });
        let traces = ended?;
        if !traces.as_ref().is_some_and(Traces::is_empty) {
            written?;
        }
        traces.map_or(Ok(Answer::Yes), |traces| sum_up(&traces, self.driver.quiet))
    }
}

pub fn deliver_findings(findings: &Findings, json: bool, destination: &Destination) -> Result<Answer, Trouble> {
    destination.write(|out| if json { writeln!(out, "{}", findings.to_json()) } else { write!(out, "{findings}") })?;
    Ok(if findings.findings.is_empty() { Answer::Yes } else { Answer::No })
}

pub fn deliver_traces(traces: &Traces, quiet: bool, destination: &Destination) -> Result<Answer, Trouble> {
    if !traces.is_empty() {
        destination.write(|out| traces.write(out))?;
    }
    sum_up(traces, quiet)
}

/// Having no trace is a no, since nothing would be tested.
fn sum_up(traces: &Traces, quiet: bool) -> Result<Answer, Trouble> {
    if !quiet {
        tell(traces.summary()?);
    }
    Ok(if traces.is_empty() { Answer::No } else { Answer::Yes })
}
