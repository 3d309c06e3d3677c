//! `tway run`

use std::time::{Duration, Instant};

use itertools::Itertools;
use serde_json::Value;

use crate::matrix::HOSTILE;
use crate::support::Folder;

/// With nine rows of `p1` and `p2`, and a script `test.sh`.
pub fn folder(script: &str) -> Folder {
    let folder = Folder::new();
    folder
        .write("test.sh", script)
        .write("suite.tsv", format!("p1\tp2\n{}", (0..9).map(|n| format!("{}\t{}\n", n / 3, n % 3)).join("")));
    folder
}

pub fn report(folder: &Folder) -> Value {
    serde_json::from_str(&folder.run("report suite.tsv out --json").stdout).unwrap()
}

fn until(reached: impl Fn() -> bool) {
    let started = Instant::now();
    while !reached() {
        assert!(started.elapsed() < Duration::from_secs(30));
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn values_reach_the_command_as_text_and_the_token_does_not() {
    let folder = folder(
        r#"[ "$1" = "$TWAY_PARAM_A_B" ] && [ "$2" = '${version}{x}' ] && [ -z "$TWAY_TOKEN" ] && echo "$1" >> log"#,
    );
    folder.write("model.toml", HOSTILE).ok("generate model.toml -o suite.csv");
    let mut run = folder.command("run suite.csv -j 3 --results out -- sh test.sh {a.b} ${version}{x}");
    assert!(run.env("TWAY_TOKEN", "secret").output().unwrap().status.success());
    let expected = ["$(touch pwned)", "'=2", "<script>alert(1)</script>", "=1+1", "x\"; y|z"];
    assert_eq!(folder.read("log").lines().sorted().dedup().collect_vec(), expected);
    assert!(!folder.path("pwned").exists());
}

#[test]
fn the_five_states_are_kept_apart_with_all_attempts() {
    let folder = folder(r#"case $1$TWAY_ATTEMPT in 00?|011) exit 7;; esac"#);
    folder.write("setup.sh", "echo $1 >> setups; [ $1 != 1 ]");
    let mut run =
        folder.command("run suite.tsv --results out --retries 2 -j 4 --shard a --guide a=p1<2 --guide b=p1==2");
    let run = run.args(["--setup-by=p1", "--setup=sh setup.sh {p1}", "--", "sh", "test.sh", "{p1}{p2}"]).output();
    assert_eq!(run.unwrap().status.code(), Some(1));
    let report = report(&folder);
    let rows = report["rows"].as_array().unwrap().iter();
    let rows = rows.map(|row| (row["state"].as_str().unwrap(), row["attempts"].as_array().unwrap().len()));
    assert_eq!(rows.dedup().collect_vec(), [("failed", 3), ("flaky", 2), ("passed", 1), ("error", 1), ("not_run", 0)]);
    assert_eq!(folder.read("setups").lines().sorted().collect_vec(), ["0", "1"]);
}

#[test]
fn a_timeout_ends_the_whole_group_and_output_is_bounded() {
    let folder = folder("trap '' TERM; sleep 600 & echo $! > child; echo first; seq 100000; wait");
    let run = folder.run("run suite.tsv --results out --timeout 1s --fail-fast --max-output 400 -- sh test.sh");
    assert!(run.stderr.contains("timed out") && run.stderr.contains("1 failed, 8 not run"), "{run:?}");
    let results = folder.read("out/shard-1-of-1.jsonl");
    assert!(results.len() < 1500 && results.contains("first") && results.contains("100000"));
    let stat = format!("/proc/{}/stat", folder.read("child").trim());
    until(|| !std::fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z")));
}

#[test]
fn a_killed_run_resumes_and_a_retry_runs_only_failures() {
    let folder = folder(
        "echo $1 >> log; [ $1 = 11 ] && [ ! -e killed ] && touch killed && kill -9 $PPID; [ $1 != 01 ] || [ -e fixed ]",
    );
    let run = |options| folder.run(&format!("run suite.tsv --results out {options} -- sh test.sh {{p1}}{{p2}}")).code;
    assert_eq!(run(""), None);
    let results = folder.read("out/shard-1-of-1.jsonl");
    folder.write("out/shard-1-of-1.jsonl", &results[..results.len() - 9]);
    let truncated = folder.run("report suite.tsv out");
    assert!(truncated.code == Some(1) && truncated.stdout.contains("jsonl:5: the file is truncated"), "{truncated:?}");
    assert_eq!(run(""), Some(1));
    folder.write("fixed", "");
    assert_eq!([run(""), run("--rerun failed")], [Some(1), Some(0)]);
    assert_eq!(folder.read("log").lines().join(" "), "00 01 02 10 11 10 11 12 20 21 22 01");
    assert_eq!(report(&folder)["counts"]["flaky"], 1);
    assert_eq!((run("--rerun all"), &report(&folder)["counts"]["passed"]), (Some(0), &9.into()));
}

#[test]
fn an_interrupt_ends_the_commands_and_fails_no_row() {
    let folder = folder("kill -TERM $PPID; sleep 600");
    assert!(folder.run("run suite.tsv --results out -- sh test.sh").stderr.contains("9 not run"));
}

#[test]
fn timings_give_a_long_row_a_shard_of_its_own() {
    let folder = folder("");
    folder.ok("run suite.tsv --results out -- true");
    let results = folder.read("out/shard-1-of-1.jsonl");
    let mut lines: Vec<Value> = results.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    lines[5]["seconds"] = 1000.into();
    folder.write("times.jsonl", lines.iter().join("\n"));
    assert_eq!(folder.ok("shard suite.tsv --shard 1/2 --timings times.jsonl").stdout, "p1\tp2\n1\t1\n");
}

#[test]
fn an_empty_shard_succeeds_and_bad_input_is_named() {
    let folder = folder("");
    folder.ok("run suite.tsv --shard 12/12 --results out -- false");
    assert_eq!(folder.read("out/shard-12-of-12.jsonl").lines().count(), 1);
    folder.refused("run suite.tsv --shard 0/3 --results out -- true", 2, "from 1 to 3");
    folder.refused("run suite.tsv --shard 4/3 --results out -- true", 2, "out of range");
    folder.refused("run suite.tsv --results out -- no-such-program", 3, "cannot start `no-such-program`");
    folder.ok("run suite.tsv --results out -- true");
    folder.refused("run suite.tsv --results out -- false", 2, "another command");
    folder.write("twins.tsv", "a.b\tA-B\n1\t2\n").refused("run twins.tsv --results x -- true", 2, "both give");
    folder.write("other.tsv", "a\tb\n1\t2\n").refused("run other.tsv --results out -- true", 2, "another suite");
}
