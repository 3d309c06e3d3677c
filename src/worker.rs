//! `tway worker`

use std::net::SocketAddr;
use std::time::Duration;

use clap::Args;
use tokio::runtime::Builder;
use tway_worker::Settings;

use crate::coordinator::address;
use crate::driver::ThreadArguments;
use crate::exit::{Answer, Trouble};
use crate::reload;
use crate::service::{LinkArguments, LogArguments, block_on, registry};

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

    /// Answer health checks here: /healthz while it runs, /readyz while it has a leader
    #[arg(long, value_name = "HOST:PORT", env = "TWAY_HEALTH_LISTEN", value_parser = address)]
    health_listen: Option<SocketAddr>,

    #[command(flatten)]
    log: LogArguments,

    #[command(flatten)]
    link: LinkArguments,
}

impl Worker {
    pub fn run(self) -> Result<Answer, Trouble> {
        self.log.start();
        let host = sysinfo::System::host_name().unwrap_or_default();
        let name = self.name.unwrap_or_else(|| format!("{host}-{}", std::process::id()));
        let load = || self.link.link(&self.coordinator);
        reload::serve(&self.link.files(), load, |link, stop| {
            let mut settings = Settings::new(link, name.clone(), self.threads.count(), self.grace);
            settings.health_listen = self.health_listen;
            block_on(Builder::new_current_thread(), async {
                tway_worker::run(settings, registry(), stop).await.map_err(Trouble::CouldNotRun)
            })
        })
    }
}
