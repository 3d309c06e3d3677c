//! `tway scenario`

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::Folder;

const MODEL: &str = include_str!("../../examples/locker/model.toml");
const RULES: &str = include_str!("../../examples/locker/lowering.toml");
const SCHEMA: &str = include_str!("../../examples/locker/schema.json");
const LOWER: &str = "scenario generate m.toml --lowering rules.toml --schema schema.json";

fn locker() -> Folder {
    let folder = Folder::new();
    folder.write("m.toml", MODEL).write("rules.toml", RULES).write("schema.json", SCHEMA);
    folder
}

fn traces(text: &str) -> Vec<Value> {
    text.lines().map(|line| line.parse().unwrap()).collect()
}

/// The names of the steps of each symbolic trace.
fn sequences(text: &str) -> Vec<String> {
    let names =
        |trace: &Value| trace["steps"].as_array().unwrap().iter().map(|s| s["name"].as_str().unwrap()).join(" ");
    traces(text).iter().map(names).dedup().collect()
}

#[test]
fn regions_are_disjoint_and_complete_on_any_number_of_threads() {
    let folder = locker();
    let generate = |options: &str| folder.ok(&format!("scenario generate m.toml --depth 11 {options}"));
    let (all, guided, rest) = (generate("--threads 1"), generate("--guide overload"), generate("--unguided"));
    assert!(all.stdout == generate("--threads 3").stdout && all.stdout == guided.stdout + &rest.stdout);
    // Each of the `loading` steps is `store` or `refuse`, with at least one `store`. Then come some `deny`.
    let expected: usize = (1..=8).map(|loading| ((1 << loading) - 1) * (9 - loading)).sum();
    assert_eq!((sequences(&all.stdout).iter().unique().count(), all.stdout.lines().count()), (expected, 3 * expected));
    assert!(all.stderr.contains(&format!("{} left out by the guides", sequences(&rest.stdout).len())), "{all:?}");
}

/// It has 2^`depth` symbolic traces.
fn coin_tosses(depth: usize) -> String {
    format!(
        "variables.n = {{ range = [0, 99], initial = 0 }}
        steps = [{{ name = 'h', then.n = 'n + 1' }}, {{ name = 't', then.n = 'n + 1' }}]
        search = {{ goal = 'n == {depth}', depth = {depth} }}"
    )
}

#[test]
fn traces_stream_out_in_order_and_a_late_failure_spares_the_file() {
    let folder = Folder::new();
    folder.write("m.toml", coin_tosses(40)).write("t.jsonl", "earlier");
    let mut search = folder.command("scenario generate m.toml -q").stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(search.stdout.take().unwrap()).lines().step_by(3).take(5000);
    for (number, line) in lines.enumerate() {
        let tosses: String = line.unwrap().split(r#""name":""#).skip(1).map(|step| &step[..1]).collect();
        assert_eq!(tosses, format!("{number:040b}").replace('0', "h").replace('1', "t"));
    }
    assert!(search.wait().unwrap().success());
    folder.refused("scenario generate m.toml --limit 15000 -o t.jsonl", 3, "over the limit of 15000 states");
    assert_eq!((folder.read("t.jsonl"), folder.file_names().len()), ("earlier".into(), 2));
    folder.refused("scenario generate m.toml -o m.toml", 2, "would replace the input");
}

#[test]
fn more_traces_than_a_column_has_values_are_sharded_run_and_reported() {
    let folder = Folder::new();
    let traces = (0..70_000).map(|n| format!(r#"{{"version":1,"guide":null,"choice":"left","steps":[{n}]}}"#));
    let traces = traces.collect_vec();
    let shard = folder.write("t.jsonl", traces.join("\n")).ok("shard t.jsonl --shard 10000/10000").stdout;
    assert_eq!(shard.lines().collect_vec(), traces.iter().skip(9999).step_by(10_000).collect_vec());
    let run = "run t.jsonl --shard 10000/10000 --results r -- test {steps} != [69999]";
    assert_eq!(folder.run(run).code, Some(1));
    let report: Value = folder.run("report t.jsonl r --json").stdout.parse().unwrap();
    assert_eq!((&report["counts"]["passed"], &report["rows"][69_999]["state"]), (&json!(6), &json!("failed")));
    // Its ID is the one that it has in a small file.
    let id = report["rows"][69_999]["id"].as_str().unwrap();
    folder.write("shard.jsonl", shard).ok(&format!("run shard.jsonl --row {id} -- test {{steps}} = [69999]"));
    folder.refused("shard t.jsonl --format csv", 2, "write to a .jsonl file");
}

#[test]
fn finding_no_trace_spares_the_file() {
    let folder = locker();
    let run = folder.write("t.jsonl", "earlier").run("scenario generate m.toml --depth 1 -o t.jsonl");
    assert!(run.code == Some(1) && run.stderr.contains("0 symbolic traces of at most 1 step,"), "{run:?}");
    assert_eq!((folder.read("t.jsonl"), folder.file_names().len()), ("earlier".into(), 4));
}

#[test]
fn the_summary_warns_of_a_guide_without_traces() {
    let folder = locker();
    let summary = |options: &str| folder.ok(&format!("scenario generate m.toml {options}")).stderr;
    let short = summary("--depth 4");
    assert!(short.contains("warning: no trace passes the guide `overload`"), "{short}");
    assert!(short.contains("1 symbolic trace of") && short.contains("`--unguided` writes"), "{short}");
    assert!(!summary("--depth 6").contains("warning") && !summary("--unguided").contains("`--unguided`"));
}

#[test]
fn a_report_on_traces_names_their_steps_and_has_no_tuples() {
    let folder = locker();
    folder.ok("scenario generate m.toml --depth 4 -o t.jsonl");
    let run = folder.run("run t.jsonl --results r -- test {choice} != right");
    let report = folder.run("report t.jsonl r --junit j.xml --html h.html --markdown m.md").stdout;
    let label = "choice=right, steps=open > store > lock > collect";
    assert!((run.stdout + &run.stderr).contains(label) && report.contains(label), "{report}");
    assert!(folder.read("j.xml").contains(&label.replace('>', "&gt;")));
    for text in [report, folder.read("h.html"), folder.read("m.md")] {
        assert!(["locate", "overage", "Suspects", "<script"].iter().all(|word| !text.contains(word)), "{text}");
    }
    let json: Value = folder.run("report t.jsonl r --json").stdout.parse().unwrap();
    assert_eq!((&json["coverage"], &json["suspects"]), (&json!(null), &json!([])));
    for command in ["generate m.toml", "locate m.toml t.jsonl r -- true", "report t.jsonl r --model m.toml"] {
        folder.refused(command, 2, "this looks like a behaviour model, which is for `tway scenario`");
    }
}

#[test]
fn a_cover_is_small_at_a_depth_that_cannot_be_listed() {
    let folder = locker();
    let cover = folder.ok("scenario generate m.toml --depth 40 --cover steps");
    assert_eq!(sequences(&cover.stdout), ["open store refuse lock deny collect"]);
    folder.refused("scenario generate m.toml --depth 40 --limit 500", 3, "use a guide or a smaller depth");
}

#[test]
fn a_check_points_at_each_fault() {
    let folder = locker();
    assert!(folder.ok("scenario check m.toml").stdout.contains("no findings up to depth 6"));
    for (from, to, finding) in [
        (
            "grams > 20000",
            "grams >= 20000",
            "`store` and `refuse` overlap for the same signal\n  shortest witness: open, store {\"grams\":20000}",
        ),
        ("grams <= 20000", "grams <= 20001", "`store` takes `load` out of its range"),
        ("&& code != 731", "&& load == 0", "`deny` can never run, at any depth"),
        ("\"locked\" && code", "\"locked\" && load < 9 && code", "deadlock after `lock`"),
    ] {
        let run = folder.write("m.toml", MODEL.replace(from, to)).run("scenario check m.toml");
        assert!(run.code == Some(1) && run.stdout.contains(finding), "{run:?}");
    }
    assert!(
        folder
            .write("m.toml", MODEL)
            .run("scenario check m.toml --depth 2")
            .stdout
            .contains("never runs up to depth 2")
    );
}

#[test]
fn a_bad_model_gets_its_line() {
    let folder = locker();
    for (from, to, message) in [
        ("load > 0", "lode > 0", "unknown name `lode`"),
        ("load > 0", "state > 0", "`state` is text, but a number is needed"),
        ("\"store\", \"refuse\"", "\"store\", \"refus\"", "unknown step `refus`; did you mean `refuse`?"),
        ("initial = 0", "initial = 20001", "`initial` needs a whole number from 0 to 20000"),
        ("\"overload\"", "\"unguided\"", "a guide cannot be named `unguided`"),
        ("'\"locked\"'", "'\"shut\"'", "`shut` is no value of `state`"),
    ] {
        let line = MODEL[..MODEL.find(from).unwrap()].split('\n').count();
        folder.write("m.toml", MODEL.replace(from, to));
        folder.refused("scenario generate m.toml", 2, &format!("m.toml:{line}: {message}"));
    }
}

#[test]
fn lowering_makes_messages_and_refuses_wrong_ones() {
    let folder = locker();
    let right = &traces(&folder.ok(&format!("{LOWER} --depth 4")).stdout)[2]["steps"];
    assert_eq!(right[1]["signals"][0]["message"], json!({"command": "put", "weight": {"kg": 20, "g": 0}}));
    assert_eq!(right[3]["signals"][0]["message"]["keypad"], "0731#");
    for (from, to, message) in [
        ("kg * 1000", "kg * 100", "the parts of `grams` do not join"),
        ("{g}", "{gram}", "`gram` comes from neither the trace nor the rule"),
        ("{digits:04}", "{digits}", "does not fit the schema"),
        ("Lock.", "Shut.", "there is no rule for `Lock`"),
    ] {
        folder.write("rules.toml", RULES.replace(from, to)).refused(LOWER, 2, message);
    }
    let elsewhere =
        json!({"$ref": format!("file://{}", folder.write("other.json", "{}").path("other.json").display())});
    folder.write("rules.toml", RULES).write("schema.json", elsewhere.to_string()).refused(LOWER, 2, "only to itself");
}

#[test]
fn a_diagram_keeps_names_as_text() {
    let folder = locker();
    folder.write("m.toml", MODEL.replace("TooHeavy", "<b>;")).ok("scenario generate m.toml -o t.jsonl");
    let diagram = folder.ok("scenario draw t.jsonl --trace 3").stdout;
    assert!(diagram.starts_with("sequenceDiagram\n    participant a0 as Courier\n"), "{diagram}");
    assert!(diagram.contains("a0->>a1: Put(grams=") && diagram.contains("a1-->>a0: #60;b#62;#59;"), "{diagram}");
}

/// Nodes are a type, a name and further attributes. Connections are two places in that list and a condition.
fn map(nodes: &[(&str, &str, &str)], connections: &[(usize, usize, &str)]) -> String {
    let path = |list: &str, at: usize| format!("//@urndef/@specDiagrams.0/@{list}.{at}");
    let nodes = nodes.iter().enumerate().map(|(at, (kind, name, rest))| {
        let succ = connections.iter().positions(|c| c.0 == at).map(|at| path("connections", at)).join(" ");
        let pred = connections.iter().positions(|c| c.1 == at).map(|at| path("connections", at)).join(" ");
        format!("<nodes xsi:type='ucm.map:{kind}' id='{at}' name='{name}' succ='{succ}' pred='{pred}' {rest}/>\n")
    });
    let links = connections.iter().map(|&(from, to, condition)| {
        let (from, to) = (path("nodes", from), path("nodes", to));
        format!("<connections source='{from}' target='{to}'><condition expression='{condition}'/></connections>\n")
    });
    format!(
        "<URNspec xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'>
        <ucmspec><variables name='n' type='integer'><metadata name='range' value='0..9'/></variables></ucmspec>
        <urndef><responsibilities name='double' expression='n = n + 1; if (N = 3) n = n * 2;'>
        <metadata name='RAM' value='in Ask out Tell'/></responsibilities>
        <specDiagrams xsi:type='ucm.map:UCMmap'>{}</specDiagrams></urndef></URNspec>",
        nodes.chain(links).join("")
    )
}

#[test]
fn a_use_case_map_becomes_steps() {
    let (folder, work) = (Folder::new(), "respDef='//@urndef/@responsibilities.0'");
    let mut nodes = [
        ("StartPoint", "go", ""),
        ("RespRef", "", work),
        ("OrFork", "which", ""),
        ("EndPoint", "six", ""),
        ("Timer", "wait", ""),
        ("EndPoint", "small", ""),
        ("EndPoint", "late", ""),
    ];
    let connections = [(0, 1, ""), (1, 2, ""), (2, 3, "n = 6"), (2, 4, "else"), (4, 5, "not (n > 2)"), (4, 6, "")];
    let written = folder.write("m.jucm", map(&nodes, &connections)).ok("scenario generate m.jucm").stdout;
    let ends = [
        "double which.1 six",
        "double #2 which.1 six",
        "double #2 which.2 wait small",
        "double #2 which.2 wait.timeout late",
    ];
    assert_eq!(sequences(&written), ends.map(|end| format!("initialise go {end}")));
    let first = &traces(&written)[0]["steps"];
    assert_eq!(
        (&first[0]["inputs"], &first[2]["signals"]),
        (&json!({"initial.n": 2}), &json!([{"send": "Ask"}, {"expect": "Tell"}]))
    );
    (nodes[1].0, nodes[4].0) = ("FailurePoint", "Anything");
    for named in ["cannot convert the FailurePoint", "cannot convert the Anything `wait` (id 4)"] {
        folder.write("m.jucm", map(&nodes, &connections)).refused("scenario check m.jucm", 2, named);
    }
}

#[test]
fn paths_that_meet_at_an_or_join_each_take_the_steps_after_it() {
    let nodes = [("StartPoint", "a", ""), ("StartPoint", "b", ""), ("OrJoin", "", ""), ("EndPoint", "é", "")];
    let text = map(&nodes, &[(0, 2, ""), (1, 2, ""), (2, 3, "")]);
    let saved = format!("<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>{text}");
    let written =
        Folder::new().write("m.jucm", saved.chars().map(|c| c as u8).collect_vec()).ok("scenario generate m.jucm");
    let runs = ["a b é é", "a é", "b a é é", "b é"];
    assert_eq!(sequences(&written.stdout), runs.map(|run| format!("initialise {run}")));
}

#[test]
fn a_stub_that_plugs_in_its_own_map_is_named() {
    let nodes = [("StartPoint", "a", ""), ("Stub", "again", "STUB"), ("EndPoint", "z", "")];
    let binding = "><bindings plugin='//@urndef/@specDiagrams.0'/></nodes>";
    let text = map(&nodes, &[(0, 1, ""), (1, 2, "")]).replace("STUB/>", binding);
    let message = "the Stub `again` (id 1): its plug-in contains the stub itself";
    Folder::new().write("m.jucm", text).refused("scenario generate m.jucm", 2, message);
}

#[test]
fn the_example_catches_its_planted_bug() {
    let folder = locker();
    folder.ok(&format!("{LOWER} --depth 5 --distinct -o traces.jsonl"));
    let examples = std::path::Path::new(env!("CARGO_BIN_EXE_tway")).with_file_name("examples");
    let program = examples.join(format!("locker{}", std::env::consts::EXE_SUFFIX));
    assert!(program.exists(), "`cargo build --example locker` builds {}", program.display());
    let run = |options: &str, variant: &[&str]| {
        let mut command = folder.command(&format!("run traces.jsonl {options} --"));
        command.arg(&program).args(variant).arg("{steps}").output().unwrap().status.code()
    };
    assert_eq!(run("--results good --shard overload", &[]), Some(0));
    assert_eq!(folder.run("report traces.jsonl good").code, Some(1));
    assert_eq!(run("--results good --shard unguided", &[]), Some(0));
    folder.ok("report traces.jsonl good");
    assert_eq!(run("--results bad", &["--buggy"]), Some(1));
    assert_eq!(folder.run("report traces.jsonl bad").code, Some(1));
}
