//! The scripts of the GitHub and GitLab templates, each job in a fresh checkout, with stand-ins for the runners.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::Value;

use crate::shell::{ROOT, Shell, documents, source};

/// The values of a runner's expressions.
type Context = BTreeMap<String, String>;

/// A user's model and test, which may fail for one pair of values.
pub fn write_project(shell: &Shell, is_faulty: bool) {
    let parameters = "os = ['linux', 'macos', 'windows']\ncc = ['gcc', 'clang', '$(exit 1)']\nlto = [false, true]";
    shell.write("model.toml", format!("[parameters]\n{parameters}"));
    let failing = if is_faulty { "macos clang" } else { "none" };
    shell.write_script("test.sh", &format!(r#"[ "$TWAY_PARAM_OS $TWAY_PARAM_CC" != '{failing}' ]"#));
}

#[track_caller]
pub fn assert_names_the_fault(report: &str) {
    assert!(report.contains("100% run") && report.contains("os=macos, cc=clang"), "{report}");
}

/// A checkout on a machine without tway, whose `cargo install` gives the binary under test.
fn runner(is_faulty: bool, store: &Shell) -> Shell {
    let mut shell = Shell::new();
    write_project(&shell, is_faulty);
    let install =
        concat!(r#"while [ "$1" != --root ]; do shift; done; mkdir -p "$2/bin"; ln -s '"#, env!("CARGO_BIN_EXE_tway"));
    shell.write_script("bin/cargo", &format!(r#"{install}' "$2/bin""#));
    shell.write_script("bin/rustup", "");
    let path = format!("{}/bin:/usr/bin:/bin", shell.folder.display());
    shell.set("PATH", path).set("STORE", store.folder.display());
    shell
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| if value.is_null() { String::new() } else { value.to_string() }, String::from)
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

/// An expression that the context lacks is a mistake in the template.
fn expand(value: &Value, context: &Context) -> String {
    let value = text(value);
    let mut parts = value.split("${{");
    let first = parts.next().unwrap().to_owned();
    parts.map(|part| part.split_once("}}").unwrap()).fold(first, |all, (name, rest)| all + &context[name.trim()] + rest)
}

fn holds(condition: &Value, context: &Context, has_failed: bool) -> bool {
    let condition = text(condition);
    let term = |term: &str| match term.split(' ').collect_vec()[..] {
        [""] | ["always()"] => true,
        [name, "==", value] => context[name] == value.trim_matches('\''),
        [name, "!=", value] => context[name] != value.trim_matches('\''),
        _ => panic!("cannot judge {term}"),
    };
    (!has_failed || condition.contains("always()")) && condition.split(" && ").all(term)
}

/// Runs the action as a job uses it, and returns whether it has passed, and its output.
fn use_action(job: &Value, matrix: &Context, shell: &mut Shell) -> (bool, Option<String>) {
    let action = documents(&source("deploy/ci/github/action.yml")).remove(0);
    let (step, home) = (job["steps"].as_array().unwrap().last().unwrap(), shell.folder.display().to_string());
    let path = text(&step["uses"]).replace("OWNER/tway", ROOT).replace(concat!("@v", env!("CARGO_PKG_VERSION")), "");
    assert!(entries(&step["with"]).all(|(name, _)| action["inputs"].get(name).is_some()));
    let given = |name: &String, input: &Value| expand(step["with"].get(name).unwrap_or(&input["default"]), matrix);
    let mut context: Context =
        entries(&action["inputs"]).map(|(name, input)| (format!("inputs.{name}"), given(name, input))).collect();
    context.insert("steps.cache.outputs.cache-hit".into(), String::new());
    shell.set("GITHUB_ACTION_PATH", path).set("RUNNER_TEMP", format!("{home}/temp"));
    for file in ["GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"] {
        shell.set(file, format!("{home}/{file}")).write(file, "");
    }
    let mut has_failed = false;
    for step in action["runs"]["steps"].as_array().unwrap() {
        if !holds(&step["if"], &context, has_failed) {
            continue;
        }
        let with = |name: &str| expand(&step["with"][name], &context);
        let script = match step["uses"].as_str() {
            None => text(&step["run"]),
            Some("actions/cache@v4") => continue,
            Some("actions/upload-artifact@v4") => {
                let (path, artifact) = (with("path"), format!("$STORE/{}", with("name")));
                format!("mkdir {artifact}; find {path} -type f -exec cp -t {artifact} {{}} +")
            }
            Some("actions/download-artifact@v4") => {
                format!("mkdir -p ./{0}; cp -n $STORE/{1}{2}/* ./{0}", with("path"), with("name"), with("pattern"))
            }
            Some(other) => panic!("{other} has no stand-in"),
        };
        let mut own = shell.clone();
        own.variables.extend(entries(&step["env"]).map(|(name, value)| (name.clone(), expand(value, &context))));
        shell.read("GITHUB_PATH").lines().for_each(|folder| own.prefer(folder.as_ref()));
        let output = own.run(&script);
        assert!(matches!(output.status.code(), Some(0 | 1)), "{script}: {output:?}");
        has_failed |= !output.status.success();
        for (name, value) in shell.read("GITHUB_OUTPUT").lines().map(|line| line.split_once('=').unwrap()) {
            context.insert(format!("steps.{}.outputs.{name}", text(&step["id"])), value.into());
        }
        shell.write("GITHUB_OUTPUT", "");
    }
    (
        !has_failed,
        (context["inputs.step"] == "generate").then(|| expand(&action["outputs"]["shards"]["value"], &context)),
    )
}

#[test]
fn the_github_workflow_generates_runs_and_reports() {
    let jobs = documents(&source("deploy/ci/github/workflow.yml")).remove(0)["jobs"].take();
    for is_faulty in [false, true] {
        let store = Shell::new();
        let (_, shards) = use_action(&jobs["generate"], &Context::new(), &mut runner(is_faulty, &store));
        let run =
            |shard| use_action(&jobs["run"], &[("matrix.shard".into(), shard)].into(), &mut runner(is_faulty, &store));
        let shards: Vec<String> = serde_json::from_str(&shards.unwrap()).unwrap();
        assert_eq!(shards.into_iter().filter(|shard| run(shard.clone()).0).count(), if is_faulty { 3 } else { 4 });
        let mut last = runner(is_faulty, &store);
        assert_eq!(use_action(&jobs["report"], &Context::new(), &mut last).0, !is_faulty);
        assert_eq!(store.read("tway-report/junit.xml").contains("<failure"), is_faulty);
        if is_faulty {
            assert_names_the_fault(&last.read("GITHUB_STEP_SUMMARY"));
        }
    }
}

#[test]
fn actionlint_accepts_the_workflows() {
    let shell = Shell::new();
    // With the action in the repository, its inputs and outputs are checked too.
    let workflow = source("deploy/ci/github/workflow.yml");
    let action = concat!("OWNER/tway/deploy/ci/github@v", env!("CARGO_PKG_VERSION"));
    shell.write(".github/workflows/tests.yml", workflow.replace(action, "./github"));
    shell.ok(r#"git init -q; cp -r "$ROOT/deploy/ci/github" "$ROOT/.github" .; actionlint"#);
}

#[test]
fn the_gitlab_pipeline_generates_runs_and_reports() {
    let pipeline = documents(&source("deploy/ci/gitlab.yml")).remove(0);
    let lines = |list: &Value, between| list.as_array().unwrap().iter().map(text).join(between);
    for is_faulty in [false, true] {
        let (store, mut passed, mut log) = (Shell::new(), Vec::new(), Vec::new());
        for stage in pipeline["stages"].as_array().unwrap() {
            let (_, job) = entries(&pipeline).find(|(_, job)| job.get("stage") == Some(stage)).unwrap();
            assert!(!passed.contains(&false) || job["when"] == "always", "{stage} would be skipped");
            let total = job["parallel"].as_u64().unwrap_or(1);
            let runners = (1..=total).map(|_| runner(is_faulty, &store)).collect_vec();
            runners.iter().for_each(|shell| drop(shell.ok("cp -a $STORE/. .")));
            for (mut shell, index) in runners.into_iter().zip(1..) {
                shell
                    .variables
                    .extend(entries(&pipeline["variables"]).map(|(name, value)| (name.clone(), text(value))));
                shell.set("GITLAB_CI", true).set("CI_NODE_INDEX", index).set("CI_NODE_TOTAL", total);
                let output = shell.run(&lines(&job["script"], "\n"));
                if output.status.success() || job["artifacts"]["when"] == "always" {
                    let (paths, junit) =
                        (lines(&job["artifacts"]["paths"], " "), text(&job["artifacts"]["reports"]["junit"]));
                    shell.ok(&format!("cp -a --parents {paths} {junit} $STORE"));
                }
                passed.push(output.status.success());
                log = output.stdout;
            }
        }
        assert_eq!(passed.iter().filter(|&&passed| passed).count(), if is_faulty { 4 } else { 6 });
        assert_eq!(store.read("junit.xml").contains("<failure"), is_faulty);
        if is_faulty {
            assert_names_the_fault(&String::from_utf8(log).unwrap());
        }
    }
}
