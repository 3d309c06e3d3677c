//! Behaviour models: the cost of large ranges, and a million traces on threads and workers.

use std::fmt::Write;
use std::io::BufRead;
use std::process::{Command, Stdio};

use crate::measure::tway;
use crate::support::Cluster;
use crate::{Bench, print_header, print_row};

/// A shop of 53 steps: eight stages that each offer six things to do, on one budget. Most traces start with `member`.
fn shop() -> String {
    let mut text = String::from(
        r#"search = { goal = "stage == 10", depth = 10 }
guides = [{ name = "members", through = ["member"] }]
[variables]
stage = { range = [0, 10], initial = 0 }
budget = { range = [0, 1000000000], initial = 500000000 }
"#,
    );
    let mut step = |name: &str, from: usize, to: usize, rest: (&str, &str, &str)| {
        let (inputs, when, then) = rest;
        let fields = if inputs.is_empty() { "" } else { r#", fields = { sum = "sum" }"# };
        let _ = write!(
            text,
            "[[steps]]\nname = '{name}'\ninputs = {{ {inputs} }}\nwhen = 'stage == {from}{when}'\n\
             signals = [{{ send = '{name}'{fields} }}]\nthen = {{ stage = {to}{then} }}\n"
        );
    };
    let (plain, sum) = (("", "", ""), "sum = { range = [1000000, 600000000] }");
    let pay = (sum, " && sum <= budget", ", budget = 'budget - sum'");
    let actions =
        [pay, (sum, " && sum > budget", ""), (sum, "", ", budget = 'budget + sum'"), (sum, "", ""), plain, plain];
    for (name, from, to) in [("member", 0, 1), ("guest", 0, 3), ("visitor", 0, 3), ("regular", 0, 3), ("leave", 9, 10)]
    {
        step(name, from, to, plain);
    }
    for stage in 1..9 {
        (0..).zip(actions).for_each(|(kind, action)| step(&format!("s{stage}_{kind}"), stage, stage + 1, action));
    }
    text
}

/// The lines of a command's output and their checksum, without keeping them.
fn digest(arguments: &[&str]) -> (usize, u32) {
    let mut child = Command::new(env!("CARGO_BIN_EXE_tway")).args(arguments).stdout(Stdio::piped()).spawn().unwrap();
    let (mut reader, mut line) = (std::io::BufReader::with_capacity(1 << 16, child.stdout.take().unwrap()), Vec::new());
    let (mut lines, mut checksum) = (0, crc32fast::Hasher::new());
    while reader.read_until(b'\n', &mut line).unwrap() > 0 {
        checksum.update(&line);
        line.clear();
        lines += 1;
    }
    assert!(child.wait().unwrap().success());
    (lines, checksum.finalize())
}

pub fn traces(bench: &Bench) {
    let model = bench.file("shop.toml");
    std::fs::write(&model, shop()).expect("the scratch folder is writable");
    let command = ["scenario", "generate", &model, "-q"];
    let expected = digest(&command);
    print_header(&["On", "Concrete traces", "Time", "Traces a second", "Peak memory of the command"]);
    let row = |name: &str, options: [&str; 2]| {
        let arguments = [&command[..], &options].concat();
        assert_eq!(digest(&arguments), expected, "the traces differ on {name}");
        let run = tway(&[&arguments[..], &["-o", "/dev/null"]].concat());
        let (time, memory) = (format!("{:.2} s", run.seconds), format!("{:.0} MB", run.megabytes));
        print_row(&[
            name.into(),
            expected.0.to_string(),
            time,
            format!("{:.0}", expected.0 as f64 / run.seconds),
            memory,
        ]);
    };
    row("1 thread", ["--threads", "1"]);
    row("2 threads", ["--threads", "2"]);
    let mut cluster = Cluster::new();
    let (_coordinator, _first) = (cluster.coordinator(""), cluster.worker(""));
    row("1 worker", ["--cluster", &cluster.urls[0]]);
    let _second = cluster.worker("");
    row("2 workers", ["--cluster", &cluster.urls[0]]);
}
