//! `tway cost`

use std::path::PathBuf;

use clap::{Args, Subcommand};
use tway_campaign::fit::{self, Measured, Terms};
use tway_model::{Link, Source};

use crate::arguments::one_of;
use crate::exit::{Answer, Trouble, tell};
use crate::output::Destination;

/// Find out what rows cost from measured runs, or apply such a cost
#[derive(Args)]
pub struct Cost {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    Fit(Fit),
    /// Print the cost of each row of a suite, with each set-up charged to the first row that needs it
    Predict {
        /// A file with a `[cost]` table
        cost: PathBuf,
        suite: PathBuf,
    },
}

/// Fit a `[cost]` table to measured runs
#[derive(Args)]
struct Fit {
    /// A table with a column for each parameter and one for the measurement, or the results of `tway run`
    measurements: PathBuf,

    /// The column that holds the measurement
    #[arg(long, value_name = "NAME", default_value = "seconds")]
    column: String,

    /// Which effects the formula may have
    #[arg(long, alias = "model", value_name = "NAME", default_value = "significant", value_parser = one_of(&Terms::NAMES))]
    terms: Terms,

    /// Whether effects add up (identity) or multiply (log) [default: whichever validates better]
    #[arg(long, value_name = "NAME", value_parser = one_of(&Link::NAMES))]
    link: Option<Link>,

    /// The strength of the suites that the cost is for; the measurements should have one more
    #[arg(short = 't', long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..32))]
    strength: u8,

    /// Write the table to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Cost {
    pub fn run(self) -> Result<Answer, Trouble> {
        match self.action {
            Action::Fit(fit) => fit.run()?,
            Action::Predict { cost, suite } => {
                let costs = fit::predict(&Source::read(&cost)?, &Source::read(&suite)?)?;
                Destination::Stdout.write(|out| costs.iter().try_for_each(|cost| writeln!(out, "{}", *cost as f32)))?;
            }
        }
        Ok(Answer::Yes)
    }
}

impl Fit {
    fn run(self) -> Result<(), Trouble> {
        let destination = Destination::check(self.output.as_deref())?.sparing(&self.measurements)?;
        let measured = Measured::load(&self.measurements, &self.column)?;
        let fitted = fit::fit(&measured, self.terms, self.link, self.strength.into())?;
        destination.write(|out| out.write_all(fitted.cost.to_toml(&measured.model).as_bytes()))?;
        tell(format_args!("formula: {}", fitted.formula));
        tell(format_args!(
            "R²:      {:.4}, cross-validated on {} measurements",
            fitted.r_squared,
            measured.costs.len()
        ));
        fitted.warnings.iter().for_each(|warning| tell(format_args!("warning: {warning}")));
        Ok(())
    }
}
