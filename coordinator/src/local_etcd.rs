//! A one-member etcd as a child process, for a cluster on one machine.

use std::fs::{self, File};
use std::io;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use crate::Error;

/// Dropping this ends the process.
pub struct LocalEtcd {
    process: Child,
    log: PathBuf,
    pub url: String,
}

impl LocalEtcd {
    /// The data and the log go into `folder`.
    pub fn start(program: &Path, folder: &Path) -> Result<Self, Error> {
        let log = folder.join("etcd.log");
        let prepare = || {
            fs::create_dir_all(folder)?;
            let output = File::options().create(true).append(true).open(&log)?;
            // etcd inherits the lock, so it lasts as long as the data is in use.
            output.try_lock().map_err(|_| io::Error::other("another cluster uses it"))?;
            let ports = [TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?];
            io::Result::Ok((output, [ports[0].local_addr()?, ports[1].local_addr()?]))
        };
        let (output, addresses) =
            prepare().map_err(|error| Error::CouldNotRun(format!("cannot use {}: {error}", folder.display())))?;
        let [url, peer] = addresses.map(|address| format!("http://{address}"));
        let mut command = Command::new(program);
        command.arg("--data-dir").arg(folder.join("etcd")).stderr(output);
        command.args(["--listen-client-urls", &url, "--advertise-client-urls", &url, "--listen-peer-urls", &peer]);
        command.args(["--initial-advertise-peer-urls", &peer, "--initial-cluster", &format!("default={peer}")]);
        let process = command.spawn().map_err(|error| {
            Error::CouldNotRun(format!(
                "cannot start {}: {error}; install etcd 3.4 or later (`apt install etcd-server`, `brew install etcd`)",
                program.display()
            ))
        })?;
        Ok(Self { process, log, url })
    }

    /// Returns if etcd ends by itself.
    pub async fn ended(&mut self) -> Error {
        while let Ok(None) = self.process.try_wait() {
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
        Error::CouldNotRun(format!("etcd has ended; see {}", self.log.display()))
    }
}

impl Drop for LocalEtcd {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
