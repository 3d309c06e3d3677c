//! Real clusters on this machine, for the tests and the benchmarks.

#![allow(dead_code, reason = "each of the three programs that share this uses a part")]

pub mod etcd;
pub mod node;
pub mod process;
pub mod proxy;
pub mod script;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::json;
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tway_client::{Client, JobStatus, Submission};
use tway_jobs::Job;
use tway_proto::Link;

use etcd::Etcd;
use process::{PATIENCE, Process, eventually};
use script::{Act, Plan, Script};

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// Waits for something that must not hang.
pub fn wait<T>(work: impl Future<Output = T>) -> T {
    RUNTIME.block_on(async { tokio::time::timeout(PATIENCE, work).await.expect("it ends in time") })
}

pub struct Cluster {
    pub etcd: Vec<Etcd>,
    /// The coordinators that workers and clients are told of.
    pub urls: Vec<String>,
    folder: TempDir,
}

impl Cluster {
    pub fn new() -> Self {
        Self::with_etcd(1, &[])
    }

    pub fn with_etcd(members: usize, options: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { etcd: Etcd::start_all(folder.path(), members, options), urls: Vec::new(), folder }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The arguments are split at blanks, and `URL` stands for the coordinators.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tway"));
        command.args(arguments.replace("URL", &self.urls.join(",")).split_whitespace());
        command.current_dir(self.folder.path()).env_clear();
        command
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        succeeded(self.command(arguments).output().unwrap())
    }

    #[track_caller]
    pub fn refused(&self, arguments: &str, code: i32, message: &str) {
        let output = self.command(arguments).output().unwrap();
        let says_so = String::from_utf8_lossy(&output.stderr).contains(message);
        assert!(output.status.code() == Some(code) && says_so && output.stdout.is_empty(), "{arguments}: {output:?}");
    }

    pub fn etcd_urls(&self) -> Vec<String> {
        self.etcd.iter().map(|member| member.url.clone()).collect()
    }

    /// The first coordinator is the leader when this returns.
    pub fn add_coordinator(&mut self, mut command: Command) -> Process {
        let process = Process::start(&mut command);
        self.urls.push(format!("http://{}", process.logged("listening")["address"].as_str().unwrap()));
        if self.urls.len() == 1 {
            process.logged("leading");
        }
        process
    }

    pub fn coordinator_command(&self, options: &str) -> Command {
        self.command(&format!("coordinator --listen 127.0.0.1:0 --etcd {} {options}", self.etcd_urls().join(",")))
    }

    /// The shipped coordinator.
    pub fn coordinator(&mut self, options: &str) -> Process {
        self.add_coordinator(self.coordinator_command(options))
    }

    /// The shipped worker, with one thread.
    pub fn worker(&self, options: &str) -> Process {
        joined(self.command(&format!("worker --coordinator URL --threads 1 {options}")))
    }

    /// A coordinator that also runs scripts.
    pub fn script_coordinator(&mut self) -> Process {
        self.add_coordinator(node::command(json!({"etcd": self.etcd_urls()})))
    }

    pub fn script_worker(&self, threads: usize) -> Process {
        joined(node::command(json!({"coordinators": self.urls, "threads": threads})))
    }

    pub fn link(&self) -> Link {
        Link::new(&self.urls, None, None, false).unwrap()
    }

    pub fn client(&self) -> Client {
        Client::new(self.link(), PATIENCE, |_| {})
    }

    pub fn submit(&self, plan: &Plan) -> String {
        wait(self.client().submit(&submission(plan))).unwrap().id
    }

    pub fn status(&self, id: &str) -> JobStatus {
        wait(self.client().status(id)).unwrap()
    }

    pub fn until(&self, id: &str, reached: impl Fn(&JobStatus) -> bool) -> JobStatus {
        eventually("the job's status", || Some(self.status(id)).filter(&reached))
    }

    /// Checks that the job ends as it does in this process, without any fault.
    #[track_caller]
    pub fn assert_finishes(&self, id: &str, plan: &Plan) {
        let status = self.until(id, JobStatus::has_ended);
        assert_eq!(status.state_name(), "done", "{status:?}");
        assert_eq!(wait(self.client().fetch(id)).unwrap().outcome, plan.outcome().to_string());
    }

    /// A plan whose middle round cannot end before [`Self::open_gate`].
    pub fn gated(&self, tasks: usize) -> Plan {
        let quick = vec![Act::Sleep(1); 5];
        Plan::of([quick.clone(), vec![Act::Until(self.path("gate")); tasks], quick])
    }

    /// Submits a gated plan, and returns once this many of its tasks stand at the gate.
    pub fn submit_gated(&self, tasks: usize) -> (String, Plan) {
        let plan = self.gated(tasks);
        let id = self.submit(&plan);
        self.until(&id, |job| job.step == "round 1" && job.tasks_running == tasks as u64);
        (id, plan)
    }

    pub fn open_gate(&self) {
        std::fs::write(self.path("gate"), "").unwrap();
    }

    /// Of the first coordinator.
    pub fn metric(&self, name: &str) -> u64 {
        let metrics = get(&self.urls[0], "/metrics", "");
        metrics.lines().find_map(|line| line.strip_prefix(&format!("tway_{name} "))?.parse().ok()).expect(&metrics)
    }
}

pub fn submission(plan: &Plan) -> Submission {
    let (kind, request) = (Script::KIND.into(), serde_json::to_string(plan).unwrap().into());
    Submission { kind, label: String::new(), request, attachment: Default::default(), started: Instant::now() }
}

pub fn joined(mut worker: Command) -> Process {
    let process = Process::start(&mut worker);
    process.logged("joined");
    process
}

#[track_caller]
pub fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The whole HTTP response, or nothing if the port is closed. `headers` are lines that end in CR LF.
pub fn get(url: &str, path: &str, headers: &str) -> String {
    let address = url.split_once("://").unwrap().1;
    let host = if headers.contains("Host:") { String::new() } else { format!("Host: {address}\r\n") };
    let mut response = Vec::new();
    let _ = TcpStream::connect(address).and_then(|mut stream| {
        stream.set_read_timeout(Some(Duration::from_secs(10)))?;
        stream.write_all(format!("GET {path} HTTP/1.1\r\n{host}{headers}Connection: close\r\n\r\n").as_bytes())?;
        stream.read_to_end(&mut response)
    });
    String::from_utf8_lossy(&response).into_owned()
}
