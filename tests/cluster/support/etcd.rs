//! Real etcd, from PATH or from Debian's package.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::process::{Process, eventually, free_port};

pub static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("etcd-server");
    let unpacked = folder.join("usr/bin/etcd");
    if Command::new("etcd").arg("--version").output().is_ok() {
        return "etcd".into();
    }
    if !unpacked.exists() {
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let fetch = Command::new("sh").args(["-c", FETCH]).current_dir(&scratch).output();
        let _ = std::fs::rename(scratch.path().join("unpacked"), folder);
        assert!(
            unpacked.exists(),
            "these tests need etcd 3.4 or later on PATH (`brew install etcd`, `dnf install etcd`, or \
             https://etcd.io/docs/latest/install/), and apt-get could not fetch it: {fetch:?}"
        );
    }
    unpacked
});

/// If the system has no package lists, it gets its own. Nothing is installed, so it needs no root.
const FETCH: &str = r#"
    own="-o Dir::State::Lists=$PWD/lists -o Dir::Cache=$PWD"
    apt-get download etcd-server || { mkdir -p lists/partial; apt-get $own update; apt-get $own download etcd-server; }
    dpkg-deb -x etcd-server*.deb unpacked"#;

pub struct Etcd {
    pub url: String,
    pub process: Process,
    command: Command,
}

impl Etcd {
    pub fn start_all(folder: &Path, members: usize, options: &[&str]) -> Vec<Self> {
        let peers: Vec<_> = (0..members).map(|_| format!("http://127.0.0.1:{}", free_port())).collect();
        let all: Vec<_> = peers.iter().enumerate().map(|(member, peer)| format!("m{member}={peer}")).collect();
        let scheme = if options.contains(&"--cert-file") { "https" } else { "http" };
        let start = |(member, peer): (usize, &String)| {
            let (name, url) = (format!("m{member}"), format!("{scheme}://127.0.0.1:{}", free_port()));
            let mut command = Command::new(&*PROGRAM);
            command.args(["--name", &name, "--data-dir"]).arg(folder.join(&name)).args(options);
            command.args(["--listen-client-urls", &url, "--advertise-client-urls", &url, "--listen-peer-urls", peer]);
            command.args(["--initial-advertise-peer-urls", peer, "--initial-cluster", &all.join(",")]);
            Self { url, process: Process::start(&mut command), command }
        };
        peers.iter().enumerate().map(start).collect()
    }

    pub fn restart(&mut self) {
        self.process.kill();
        self.process = Process::start(&mut self.command);
    }

    pub fn client(&self) -> etcd_client::Client {
        eventually("etcd", || {
            super::wait(async {
                let mut client = etcd_client::Client::connect([&self.url], None).await.ok()?;
                client.get("ready", None).await.ok().map(|_| client)
            })
        })
    }

    pub fn keys(&self, prefix: &str) -> Vec<String> {
        let options = etcd_client::GetOptions::new().with_prefix().with_keys_only();
        let found = super::wait(self.client().get(prefix, Some(options))).unwrap();
        found.kvs().iter().map(|entry| entry.key_str().unwrap().to_owned()).collect()
    }
}
