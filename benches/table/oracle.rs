//! What the data folder knows: the independent checker, and the published sizes.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use itertools::Itertools;

use crate::Bench;
use crate::measure::measure;

/// The missing tuples of a TSV suite of value indices, and the seconds that `oracle/missing.c` takes to count them.
pub fn missing(bench: &Bench, sizes: &[usize], strength: usize, suite: &str) -> Option<(u64, f64)> {
    let (program, input) = (bench.file("missing"), bench.file("missing.in"));
    if !Path::new(&program).exists() {
        let source = bench.data.as_ref()?.join("oracle/missing.c");
        let compiled = Command::new("cc").args(["-O3", "-march=native", "-o", &program]).arg(source).status();
        assert!(compiled.is_ok_and(|status| status.success()), "the oracle does not compile");
    }
    let rows = suite.split_once('\n')?.1;
    let header = format!("{strength} {} {}\n{}\n", sizes.len(), rows.lines().count(), sizes.iter().join(" "));
    fs::write(&input, header + rows).expect("a scratch file");
    let run = measure(Command::new(program).arg("1").stdin(File::open(input).ok()?)).expect("the oracle starts");
    Some((run.stdout.split_whitespace().last()?.parse().ok()?, run.seconds))
}

/// Whether `oracle/check.py` accepts a suite for a CASA or DIMACS model. It needs the Python package `python-sat`.
pub fn check(bench: &Bench, model: &str, strength: usize, suite: &str) -> &'static str {
    let Some(script) = bench.data.as_ref().map(|data| data.join("oracle/check.py")) else { return "" };
    fs::write(bench.file("checked.tsv"), suite).expect("a scratch file");
    let run =
        measure(Command::new("python3").arg(script).args([model, &bench.file("checked.tsv"), &strength.to_string()]));
    match run {
        Ok(run) if run.stdout.starts_with("holds") => "holds",
        Ok(run) if !run.stdout.is_empty() => panic!("the oracle rejects {model}: {}", run.stdout),
        _ => "not run",
    }
}

/// The records of a table of `anchors/`, without its header.
pub fn anchors(bench: &Bench, table: &str) -> Vec<Vec<String>> {
    let text = bench.data.as_ref().and_then(|data| fs::read_to_string(data.join("anchors").join(table)).ok());
    text.iter().flat_map(|text| text.lines().skip(1)).map(|line| line.split(',').map(str::to_owned).collect()).collect()
}

/// The least size in a table of `anchors/` for a uniform shape.
pub fn published(bench: &Bench, table: &str, sizes: &[usize], strength: usize) -> Option<usize> {
    let values = *sizes.iter().all_equal_value().ok()?;
    let text = fs::read_to_string(bench.data.as_ref()?.join("anchors").join(table)).ok()?;
    let entries = text.lines().filter_map(|line| line.split(',').map_while(|cell| cell.parse().ok()).next_array::<4>());
    entries.filter(|&[t, v, k, _]| (t, v) == (strength, values) && k >= sizes.len()).map(|[.., rows]| rows).min()
}
