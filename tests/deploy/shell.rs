//! Runs scripts as an operator would type them, and finds them in the manual.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Clone)]
pub struct Shell {
    _home: Arc<TempDir>,
    pub folder: PathBuf,
    pub variables: BTreeMap<String, String>,
    /// The process in whose network and mount namespaces scripts run.
    pub beside: Option<u32>,
}

impl Shell {
    /// In an empty folder, with the binary under test on PATH and the checkout in `$ROOT`.
    pub fn new() -> Self {
        let home = Arc::new(tempfile::tempdir().unwrap());
        let mut shell = Self { folder: home.path().into(), _home: home, variables: BTreeMap::new(), beside: None };
        shell.set("PATH", std::env::var("PATH").unwrap()).set("ROOT", ROOT);
        shell.prefer(Path::new(env!("CARGO_BIN_EXE_tway")).parent().unwrap());
        shell
    }

    pub fn set(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.variables.insert(name.into(), value.to_string());
        self
    }

    /// Puts a folder first on PATH.
    pub fn prefer(&mut self, folder: &Path) {
        self.set("PATH", format!("{}:{}", folder.display(), self.variables["PATH"]));
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn write_script(&self, name: &str, script: &str) {
        // A file that this process has open for writing would be busy in the children of other threads.
        self.write("script", format!("#!/bin/sh -e\n{script}\n"));
        self.ok(&format!("install -D script {name}"));
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn command(&self, script: &str) -> Command {
        let mut command = Command::new("env");
        if let Some(process) = self.beside {
            command.args(["nsenter", "--net", "--mount", "--wd=.", "--target", &process.to_string()]);
        }
        command.args(["bash", "-eo", "pipefail", "-c", script]).current_dir(&self.folder).stdin(Stdio::null());
        // Cargo's variables for this test would make another Cargo build some crates again.
        let of_cargo = |name: &String| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
        for name in std::env::vars().map(|(name, _)| name).filter(|name| of_cargo(name) || name.starts_with("TWAY_")) {
            command.env_remove(name);
        }
        command.envs(&self.variables);
        command
    }

    /// No script may hang the tests.
    pub fn run(&self, script: &str) -> Output {
        let (began, mut shell) = (Instant::now(), self.clone());
        shell.set("SCRIPT", script);
        let output =
            shell.command(r#"timeout "${SECONDS_ALLOWED:-240}" bash -eo pipefail -c "$SCRIPT""#).output().unwrap();
        if began.elapsed().as_secs() > 1 {
            println!("{:.1?}: {:.100}", began.elapsed(), script.split_whitespace().join(" "));
        }
        output
    }

    /// The standard output of a script that must succeed.
    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        let Output { status, stdout, stderr } = self.run(script);
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(status.success(), "{script}\n{status}\n{stdout}\n{stderr}");
        stdout
    }

    #[track_caller]
    pub fn refused(&self, script: &str, message: &str) {
        let output = self.run(script);
        assert!(says(&output, message), "{script}: {output:?}");
    }
}

/// Whether a script has failed with this message.
pub fn says(output: &Output, message: &str) -> bool {
    !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(message)
}

pub fn source(path: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// The shell blocks of a page, from a heading on.
pub fn manual(page: &str, heading: &str) -> Vec<String> {
    let page = source(page);
    let rest = page.split_once(&format!("# {heading}\n")).expect(heading).1;
    rest.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("sh\n")).map(String::from).collect()
}

pub fn operations(heading: &str) -> Vec<String> {
    manual("docs/operations.md", heading)
}

pub fn documents(yaml: &str) -> Vec<Value> {
    let documents = serde_norway::Deserializer::from_str(yaml).map(|document| Value::deserialize(document).unwrap());
    documents.filter(|document| !document.is_null()).collect()
}

/// The value of a metric without labels.
pub fn metric(metrics: &str, name: &str) -> Option<u64> {
    metrics.lines().find_map(|line| line.strip_prefix(&format!("tway_{name} "))?.parse().ok())
}
