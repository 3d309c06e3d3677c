//! `tway cluster`

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use tokio::runtime::Builder;
use tway_coordinator::LocalEtcd;
use tway_proto::Link;

use crate::coordinator::{LISTEN, address};
use crate::driver::ThreadArguments;
use crate::exit::{Answer, Trouble, tell};
use crate::service::{Interrupt, block_on, registry};

/// Start a whole cluster on this machine: etcd, a coordinator and a worker
#[derive(Args)]
pub struct Cluster {
    /// A loopback address for the API and the status page
    #[arg(long, value_name = "HOST:PORT", default_value = LISTEN, value_parser = address)]
    listen: SocketAddr,

    /// Where jobs and results stay from one start to the next
    #[arg(long, value_name = "FOLDER", default_value = ".tway-cluster")]
    data: PathBuf,

    /// The etcd program
    #[arg(long, value_name = "PROGRAM", default_value = "etcd")]
    etcd_program: PathBuf,

    #[command(flatten)]
    threads: ThreadArguments,
}

impl Cluster {
    pub fn run(self) -> Result<Answer, Trouble> {
        if !self.listen.ip().is_loopback() || self.listen.port() == 0 {
            return Err(Trouble::BadInput(format!(
                "name a loopback address such as {LISTEN}; `tway coordinator` serves other machines"
            )));
        }
        let (interrupt, url) = (Interrupt::watch(|| {})?, format!("http://{}", self.listen));
        let mut etcd = LocalEtcd::start(&self.etcd_program, &self.data)?;
        let mut coordinator = tway_coordinator::Settings::new(self.listen, vec![etcd.url.clone()]);
        coordinator.blobs = Some(self.data.join("blobs").display().to_string());
        let link = Link::new(std::slice::from_ref(&url), None, None, false).map_err(Trouble::BadInput)?;
        let mut client = tway_client::Client::new(link.clone(), Duration::MAX, |_| {});
        let (name, threads) = ("this machine".into(), self.threads.count());
        let worker = tway_worker::Settings::new(link, name, threads, Duration::ZERO);
        let announce = async {
            client.list().await?;
            tell(format_args!(
                "The cluster is up, with its status page at {url}. Ctrl-C stops it. Try:\n  tway generate 3^2000 -t 3 \
                 --cluster {url} -o suite.csv"
            ));
            tway_worker::run(worker, registry(), std::future::pending()).await.map_err(Trouble::CouldNotRun)
        };
        block_on(Builder::new_multi_thread(), async {
            tokio::select! {
                biased;
                ended = tway_coordinator::run(coordinator, registry(), interrupt.clone().received()) => ended?,
                // Ctrl-C reaches etcd too.
                error = etcd.ended() => tokio::select! {
                    biased;
                    () = interrupt.received() => {}
                    () = async {} => return Err(error.into()),
                },
                ended = announce => ended?,
            }
            Ok(Answer::Yes)
        })
    }
}
