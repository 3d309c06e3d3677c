//! What the commands share that are clients of a cluster.

use std::time::Duration;

use clap::Args;
use tway_client::{Client, JobState, JobStatus};
use tway_jobs::Job;

use crate::exit::{Trouble, tell};
use crate::service::LinkArguments;

#[derive(Args)]
pub struct ClientArguments {
    /// Give up after this long without a leader
    #[arg(long, value_name = "DURATION", env = "TWAY_PATIENCE", default_value = "1m", help_heading = "Cluster",
          value_parser = humantime::parse_duration)]
    patience: Duration,

    #[command(flatten)]
    link: LinkArguments,
}

impl ClientArguments {
    pub fn connect(&self, urls: &[String]) -> Result<Client, Trouble> {
        let on_outage = |causes: &str| tell(format_args!("waiting for the cluster: {causes}"));
        Ok(Client::new(self.link.link(urls)?, self.patience, on_outage))
    }
}

impl From<tway_client::Error> for Trouble {
    fn from(error: tway_client::Error) -> Self {
        match error {
            tway_client::Error::Invalid(message) => Self::BadInput(message),
            other => Self::CouldNotRun(other.to_string()),
        }
    }
}

/// Fails if a job has ended without a result.
pub fn check_done(status: &JobStatus) -> Result<(), Trouble> {
    let JobStatus { id, reason, .. } = status;
    match status.state() {
        JobState::Done => Ok(()),
        _ if status.invalid => Err(Trouble::BadInput(reason.clone())),
        JobState::Cancelled => Err(Trouble::CouldNotRun(format!("job {id} was cancelled, and has no result"))),
        _ => Err(Trouble::CouldNotRun(format!("job {id} failed: {reason}"))),
    }
}

pub fn outcome<J: Job>(json: &str) -> Result<J::Outcome, Trouble> {
    serde_json::from_str(json).map_err(|error| {
        Trouble::CouldNotRun(format!("cannot read the result: {error}; use the same release of tway as the cluster"))
    })
}
