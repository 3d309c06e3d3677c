//! `tway verify`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use tway_engine::{Coverage, VerifyRequest};
use tway_jobs::Job;
use tway_model::{Model, Source, Suite};

use crate::arguments::ModelArguments;
use crate::driver::DriverArguments;
use crate::exit::{Answer, Trouble};
use crate::output::Destination;

/// Check that a suite holds every combination of t values, and list what it misses
#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    model: ModelArguments,

    /// A suite as TSV, CSV or JSON
    suite: PathBuf,

    /// How many missing tuples to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    list: usize,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    driver: DriverArguments,
}

struct Report<'a> {
    model: &'a Model,
    strength: usize,
    rows: usize,
    coverage: Coverage,
}

impl Verify {
    pub fn run(self) -> Result<Answer, Trouble> {
        let (model, problem) = self.model.load()?;
        let suite = Suite::read(&Source::read(&self.suite)?, &model)?;
        let (strength, rows) = (problem.strength, suite.len());
        let coverage =
            self.driver.run(tway_engine::Verify::start(VerifyRequest { problem, suite, list: self.list })?, None)?;
        let report = Report { model: &model, strength, rows, coverage };
        Destination::Stdout.write(|out| if self.json { report.write_json(out) } else { report.write_text(out) })?;
        Ok(if report.coverage.missing == 0 { Answer::Yes } else { Answer::No })
    }
}

impl Report<'_> {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let (Self { strength, rows, .. }, Coverage { required, missing, listed }) = (self, &self.coverage);
        if *missing == 0 {
            return writeln!(out, "complete: {rows} rows cover all {required} tuples of strength {strength}");
        }
        writeln!(
            out,
            "incomplete: {missing} of {required} tuples of strength {strength} are missing from {rows} rows"
        )?;
        for tuple in listed {
            let cells = tuple.iter().map(|&(column, value)| {
                let parameter = &self.model.parameters[column];
                format!("{}={}", parameter.name, parameter.values[usize::from(value)].text)
            });
            writeln!(out, "  {}", cells.collect::<Vec<_>>().join(", "))?;
        }
        match missing - listed.len() as u128 {
            0 => Ok(()),
            more => writeln!(out, "  and {more} more"),
        }
    }

    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let (Self { strength, rows, .. }, Coverage { required, missing, listed }) = (self, &self.coverage);
        let tuples = listed.iter().map(|tuple| {
            let cells = tuple.iter().map(|&(column, value)| {
                let parameter = &self.model.parameters[column];
                format!(
                    "{}:{}",
                    serde_json::Value::from(&*parameter.name),
                    parameter.values[usize::from(value)].to_json()
                )
            });
            format!("{{{}}}", cells.collect::<Vec<_>>().join(","))
        });
        let (complete, tuples) = (*missing == 0, tuples.collect::<Vec<_>>().join(","));
        writeln!(
            out,
            r#"{{"complete":{complete},"strength":{strength},"rows":{rows},"required":{required},"missing":{missing},"first_missing":[{tuples}]}}"#
        )
    }
}
