//! `tway worker`

use std::time::Duration;

use clap::Args;
use tokio::runtime::Builder;
use tway_worker::Settings;

use crate::driver::ThreadArguments;
use crate::exit::{Answer, Trouble};
use crate::service::{Interrupt, LinkArguments, LogArguments, block_on, registry};

/// Run the tasks of a cluster
#[derive(Args)]
pub struct Worker {
    /// The cluster's coordinators
    #[arg(long, value_name = "URL[,URL...]", env = "TWAY_COORDINATOR", value_delimiter = ',', required = true)]
    coordinator: Vec<String>,

    #[command(flatten)]
    threads: ThreadArguments,

    /// Shown on the status page and in logs [default: host name and process ID]
    #[arg(long, env = "TWAY_NAME")]
    name: Option<String>,

    /// After SIGTERM, let running tasks go on for this long before handing them back
    #[arg(long, value_name = "DURATION", env = "TWAY_GRACE", default_value = "5s",
          value_parser = humantime::parse_duration)]
    grace: Duration,

    #[command(flatten)]
    log: LogArguments,

    #[command(flatten)]
    link: LinkArguments,
}

impl Worker {
    pub fn run(self) -> Result<Answer, Trouble> {
        self.log.start();
        let (link, interrupt) = (self.link.link(&self.coordinator)?, Interrupt::watch(|| {})?);
        let name = self
            .name
            .unwrap_or_else(|| format!("{}-{}", sysinfo::System::host_name().unwrap_or_default(), std::process::id()));
        let settings = Settings { link, name, threads: self.threads.count(), grace: self.grace };
        block_on(Builder::new_current_thread(), async {
            tway_worker::run(settings, registry(), interrupt.received()).await.map_err(Trouble::CouldNotRun)?;
            Ok(Answer::Yes)
        })
    }
}
