//! Other generators, where they are on PATH.

use std::fs;
use std::process::Command;

use itertools::Itertools;

use crate::Bench;
use crate::measure::measure;

const SECONDS: u32 = 60;
const GIGABYTES: u64 = 8;

/// Runs a peer within the limits, and describes the result. Empty if it is not installed.
fn limited(program: &str, arguments: &[String], header_lines: usize) -> String {
    const NOT_FOUND: i32 = 127;
    let script = format!(r#"ulimit -t {SECONDS}; ulimit -v {}; exec "$@""#, GIGABYTES << 20);
    match measure(Command::new("sh").args(["-c", &script, "sh", program]).args(arguments)) {
        Ok(run) if run.code == Some(0) => {
            format!("{} in {:.2} s", run.stdout.lines().count() - header_lines, run.seconds)
        }
        Ok(run) if run.code != Some(NOT_FOUND) => format!("none in {SECONDS} s and {GIGABYTES} GB"),
        _ => String::new(),
    }
}

pub fn pict(bench: &Bench, sizes: &[usize], strength: usize) -> String {
    let model = sizes.iter().enumerate().map(|(index, &size)| format!("p{index}: {}\n", (0..size).join(", "))).join("");
    fs::write(bench.file("model.pict"), model).expect("a scratch file");
    pict_on(&bench.file("model.pict"), strength)
}

pub fn pict_on(model: &str, strength: usize) -> String {
    limited("pict", &[model.to_owned(), format!("/o:{strength}")], 1)
}

pub fn jenny(sizes: &[usize], strength: usize) -> String {
    limited("jenny", &[format!("-n{strength}")].into_iter().chain(sizes.iter().map(usize::to_string)).collect_vec(), 0)
}
