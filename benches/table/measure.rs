//! Runs a whole command, and measures it.

use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

pub struct Run {
    pub seconds: f64,
    pub megabytes: f64,
    pub code: Option<i32>,
    pub stdout: String,
}

impl Run {
    /// The rows of the suite on standard output.
    pub fn rows(&self) -> usize {
        self.stdout.lines().count().saturating_sub(1)
    }
}

pub fn measure(command: &mut Command) -> std::io::Result<Run> {
    let mut output: File = tempfile::tempfile()?;
    let started = Instant::now();
    let used = command.stdout(output.try_clone()?).stderr(Stdio::null()).spawn()?.wait4()?;
    let seconds = started.elapsed().as_secs_f64();
    let mut stdout = String::new();
    output.rewind()?;
    output.read_to_string(&mut stdout)?;
    Ok(Run { seconds, megabytes: used.rusage.maxrss as f64 / 1e6, code: used.status.code(), stdout })
}

pub fn tway(arguments: &[&str]) -> Run {
    let run = measure(Command::new(env!("CARGO_BIN_EXE_tway")).args(arguments)).expect("tway starts");
    assert!(matches!(run.code, Some(0 | 1)), "tway {arguments:?} ended with {:?}", run.code);
    run
}

/// `tway generate`, with the suite on standard output.
pub fn generate(model: &str, strength: usize, options: &str) -> Run {
    let strength = strength.to_string();
    tway(&["generate", model, "-t", &strength].into_iter().chain(options.split_whitespace()).collect::<Vec<_>>())
}
