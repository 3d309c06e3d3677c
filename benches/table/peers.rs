//! Other generators, where they are on PATH.

use std::fmt;
use std::fs;
use std::process::Command;

use itertools::Itertools;

use crate::Bench;
use crate::measure::measure;

const SECONDS: u32 = 60;
const GIGABYTES: u64 = 8;

pub enum Peer {
    Absent,
    Failed,
    Suite { rows: usize, seconds: f64 },
}

impl Peer {
    pub fn rows(&self) -> Option<usize> {
        if let Self::Suite { rows, .. } = self { Some(*rows) } else { None }
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Absent => Ok(()),
            Self::Failed => write!(out, "none in {SECONDS} s and {GIGABYTES} GB"),
            Self::Suite { rows, seconds } => write!(out, "{rows} in {seconds:.2} s"),
        }
    }
}

/// Runs shell commands that print a suite, each within the limits.
fn limited(commands: &str, arguments: &[String], header_lines: usize) -> Peer {
    const NOT_FOUND: i32 = 127;
    let script = format!("ulimit -t {SECONDS}; ulimit -v {}; {commands}", GIGABYTES << 20);
    match measure(Command::new("sh").args(["-ec", &script, "sh"]).args(arguments)) {
        Ok(run) if run.code == Some(0) => {
            Peer::Suite { rows: run.stdout.lines().count() - header_lines, seconds: run.seconds }
        }
        Ok(run) if run.code != Some(NOT_FOUND) => Peer::Failed,
        _ => Peer::Absent,
    }
}

pub fn pict(bench: &Bench, sizes: &[usize], strength: usize) -> Peer {
    let model = sizes.iter().enumerate().map(|(index, &size)| format!("p{index}: {}\n", (0..size).join(", "))).join("");
    fs::write(bench.file("model.pict"), model).expect("a scratch file");
    pict_on(&bench.file("model.pict"), strength)
}

pub fn pict_on(model: &str, strength: usize) -> Peer {
    limited(r#"exec pict "$@""#, &[model.to_owned(), format!("/o:{strength}")], 1)
}

pub fn jenny(sizes: &[usize], strength: usize) -> Peer {
    let arguments = [format!("-n{strength}")].into_iter().chain(sizes.iter().map(usize::to_string));
    limited(r#"exec jenny "$@""#, &arguments.collect_vec(), 0)
}

/// For a DIMACS model at strength 2. It starts from SamplingCA's suite. Both run without their optional preprocessor.
pub fn campactor(bench: &Bench, model: &str) -> Peer {
    let commands = r#"
        SamplingCA -seed 1 -use_formula_simplification 0 -input_cnf_path "$1" -output_testcase_path "$2" >&2
        CAmpactor --seed 1 --nosimplcnf -i "$1" --init_PCA_path "$2" -o "$3" >&2
        cat "$3""#;
    limited(commands, &[model.to_owned(), bench.file("sampled"), bench.file("compacted")], 0)
}
