//! `tway report`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use tway_campaign::report::{self, Modelled};
use tway_campaign::{Merged, Tests, results};
use tway_model::Source;

use crate::exit::{Answer, Trouble};
use crate::output::Destination;
use crate::sharding::read_modelled;

/// Merge the results of a run into a verdict, with coverage and suspects
#[derive(Args)]
pub struct Report {
    /// The suite that was run
    suite: PathBuf,

    /// Results files, or folders with them
    #[arg(required = true)]
    results: Vec<PathBuf>,

    /// Measure coverage against this model [default: against the pairs in the suite]
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,

    /// The strength of that coverage [default: the model's, or 2]
    #[arg(short = 't', long, value_name = "N", requires = "model")]
    strength: Option<usize>,

    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Write one page that needs no network
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Write a summary for a CI system, such as to $GITHUB_STEP_SUMMARY
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Report {
    pub fn run(self) -> Result<Answer, Trouble> {
        let source = Source::read(&self.suite)?;
        let tests = Tests::read(&source)?;
        let modelled = match self.model.as_deref().map(crate::arguments::load_with_hold).transpose()? {
            Some(model) => Some(Modelled {
                problem: model.problem(self.strength)?,
                suite: read_modelled(&source, &model, &tests)?,
                model,
            }),
            None => None,
        };
        let merged = Merged::new(&tests, results::read(&self.results)?)?;
        let report = report::Report::new(&source.name, &tests, modelled.as_ref(), &merged);
        let mut printed = false;
        let mut save = |path: &Option<PathBuf>, write: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            let Some(path) = path else { return Ok(()) };
            let destination = Destination::check(Some(path))?.sparing(&self.suite)?;
            printed |= matches!(destination, Destination::Stdout);
            destination.write(write)
        };
        save(&self.junit, &|out| report.write_junit(out))?;
        save(&self.html, &|out| report.write_html(out))?;
        save(&self.markdown, &|out| report.write_markdown(out))?;
        if self.json || !printed {
            Destination::Stdout.write(|out| if self.json { report.write_json(out) } else { report.write_text(out) })?;
        }
        Ok(if merged.is_green() { Answer::Yes } else { Answer::No })
    }
}
