//! `tway scenario`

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
