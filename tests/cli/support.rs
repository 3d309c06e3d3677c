//! Runs the binary in a folder of its own, and checks suites without any of its code.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use itertools::Itertools;
use tempfile::TempDir;

pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn file_names(&self) -> Vec<String> {
        fs::read_dir(self.0.path())
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .sorted()
            .collect()
    }

    /// The arguments are split at blanks.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tway"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        let run = self.run(arguments);
        assert_eq!(run.code, Some(0), "{arguments}: {run:?}");
        run
    }

    /// Runs a command that must fail with this exit code and message, and print no result.
    #[track_caller]
    pub fn refused(&self, arguments: &str, code: i32, message: &str) {
        let run = self.run(arguments);
        assert!(
            run.code == Some(code) && run.stderr.contains(message) && run.stdout.is_empty(),
            "{arguments}: {run:?}"
        );
    }
}

/// The rows of a TSV or CSV suite that has no quotes.
pub fn rows(suite: &str) -> Vec<Vec<&str>> {
    suite.lines().skip(1).map(|line| line.split(['\t', ',']).collect()).collect()
}

#[track_caller]
pub fn assert_covers(suite: &str, sizes: &[usize], strength: usize) {
    let rows = rows(suite);
    for columns in (0..sizes.len()).combinations(strength) {
        let seen: HashSet<_> = rows.iter().map(|row| columns.iter().map(|&column| row[column]).collect_vec()).collect();
        assert_eq!(seen.len(), columns.iter().map(|&column| sizes[column]).product::<usize>(), "columns {columns:?}");
    }
}
