//! `tway report` and `tway locate`

use itertools::Itertools;
use serde_json::{Value, json};

use crate::matrix::HOSTILE;
use crate::run::{folder, report};

#[test]
fn a_missing_shard_fails_the_merge() {
    let folder = folder("");
    let run = |shard| folder.ok(&format!("run suite.tsv --shard {shard}/3 --results out/{shard} -- true"));
    [1, 3].into_iter().for_each(|shard| drop(run(shard)));
    let merged = folder.run("report suite.tsv out --junit junit.xml");
    assert!(
        merged.code == Some(1)
            && merged.stdout.starts_with("incomplete: 3 not run, 6 passed of 9 rows\nmissing shards: 2/3\n")
    );
    assert!(folder.read("junit.xml").contains(r#"errors="4""#));
    assert_eq!(report(&folder)["coverage"], json!({"strength": 2, "required": 9, "planned": 9, "run": 6, "passed": 6}));
    run(2);
    folder.write("out/copy.jsonl", folder.read("out/2/shard-2-of-3.jsonl"));
    assert!(folder.ok("report suite.tsv out --model 4^2").stdout.contains("56.25% planned"));
    assert_eq!(report(&folder)["rows"][1]["attempts"].as_array().unwrap().len(), 1);
}

#[test]
fn results_of_another_plan_or_suite_are_rejected() {
    let folder = folder("");
    folder.ok("run suite.tsv --shard 1/2 --results out -- true");
    folder.write("other.tsv", "a\tb\n1\t2\n").refused("report other.tsv out", 2, "another suite");
    folder.refused("report suite.tsv other.tsv", 2, "not a results file");
    folder.ok("run suite.tsv --shard 2/2 --setup-by p1 --results out -- true");
    folder.refused("report suite.tsv out", 2, "another plan");
    folder.write("later.jsonl", r#"{"tway_results": 2}"#).refused("report suite.tsv later.jsonl", 2, "upgrade");
}

#[test]
fn junit_names_are_unique_and_stable_and_a_flaky_pass_has_no_failure() {
    let folder = folder(r#"printf ']]>\033<b>\0'; case $1$TWAY_ATTEMPT in \<*|=*1) exit 1;; esac"#);
    let cases = |seed| {
        folder.write("model.toml", HOSTILE).ok(&format!("generate model.toml --seed {seed} -o suite.tsv"));
        folder.run("run suite.tsv --results out --rerun all --retries 1 -- sh test.sh {a.b}");
        assert_eq!(folder.run("report suite.tsv out --junit junit.xml --markdown summary.md").code, Some(1));
        let text = folder.read("junit.xml");
        let document = roxmltree::Document::parse(&text).unwrap();
        let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
        let inside = |case: roxmltree::Node| case.children().map(|child| child.tag_name().name().to_owned()).join(" ");
        cases.map(|case| (case.attribute("name").unwrap().to_owned(), inside(case))).sorted().collect_vec()
    };
    let first = cases(1);
    assert!(first == cases(2) && first.iter().map(|case| &case.0).all_unique());
    for (name, inside) in first {
        let expected = [("<script>", "failure rerunFailure"), ("=1+1", "flakyFailure"), ("", "")];
        assert_eq!(inside, expected.iter().find(|(value, _)| name.contains(value)).unwrap().1);
    }
    assert!(!folder.read("summary.md").contains("<script>"));
}

#[test]
fn a_suspect_has_a_command_that_reproduces_it_and_locate_finds_the_cause() {
    let folder = folder(r#"echo "it's $1"; [ $1 != 11 ]"#);
    folder.ok("generate 3^20 -o suite.tsv");
    let command = "-- sh test.sh {p3}{p17}";
    folder.run(&format!("run suite.tsv --results out {command}"));
    let line = report(&folder)["suspects"][0]["command"].as_str().unwrap().replacen("tway", "\"$0\"", 1);
    let mut shell = std::process::Command::new("sh");
    let again = shell.args(["-c", &line, env!("CARGO_BIN_EXE_tway")]).current_dir(folder.path("")).output().unwrap();
    assert!(again.status.code() == Some(1) && String::from_utf8_lossy(&again.stderr).contains("it's 11"));
    let found: Value =
        serde_json::from_str(&folder.ok(&format!("locate 3^20 suite.tsv out --json {command}")).stdout).unwrap();
    assert_eq!(found["causes"], json!([{"p3": "1", "p17": "1"}]));
    assert!(folder.run("locate 3^20 suite.tsv out -- true").stdout.contains("passed when they were run again"));
    assert!(folder.run(&format!("locate 3^20 suite.tsv out --max-runs 2 {command}")).stdout.contains("have no cause"));
}
