//! Constraints, given rows and limits on rows.

use crate::support::{Folder, rows};

const MODEL: &str = r#"constraints = [
  'os == "macos" -> compiler != "msvc"',
  'compiler == "msvc" -> lto',
  'lto -> os != "linux"',
  'jobs < 64',
]
[parameters]
os = ["linux", "macos", "windows"]
compiler = ["gcc", "clang", "msvc"]
lto = [false, true]
jobs = [1, 8, 64]
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("m.toml", MODEL);
    folder
}

#[test]
fn tuples_that_only_several_constraints_rule_out_are_not_required() {
    let folder = folder();
    let run = folder.ok("generate m.toml -o s.csv");
    assert!(run.stderr.contains("no valid row can have jobs=64"), "{}", run.stderr);
    let suite = folder.read("s.csv");
    assert!(rows(&suite).iter().all(|row| row[1] != "msvc" || row[0] == "windows"));
    let report = folder.ok("verify m.toml s.csv").stdout;
    assert!(
        report.contains("strength 1, values: 100% (10 of 10)")
            && report.contains("strength 2, values: 100% (33 of 33)"),
        "{report}"
    );
}

#[test]
fn a_model_without_a_valid_row_names_only_the_constraints_that_conflict() {
    let folder = folder();
    folder.write("m.toml", MODEL.replace("'jobs < 64',", "'jobs < 64',\n'os == \"linux\"',\n'compiler == \"msvc\"',"));
    let run = folder.run("generate m.toml");
    let lines: Vec<_> = run.stderr.lines().skip(1).map(|line| line.trim().split(": ").next().unwrap()).collect();
    assert_eq!((run.code, lines), (Some(2), vec!["m.toml:3", "m.toml:4", "m.toml:6", "m.toml:7"]));
}

#[test]
fn verify_names_the_constraint_that_a_row_breaks() {
    let folder = folder();
    folder.write("s.csv", "os,compiler,lto,jobs\nlinux,gcc,false,1\nmacos,msvc,true,8");
    let run = folder.run("verify m.toml s.csv");
    assert!(run.code == Some(1) && run.stdout.contains("row 2 breaks m.toml:2: os == \"macos\""), "{run:?}");
    assert!(run.stdout.contains("(6 of 33)"), "{run:?}");
}

#[test]
fn extending_keeps_every_row_and_fills_partial_ones() {
    let folder = folder();
    folder.write("old.csv", "compiler,os\nmsvc,\ngcc,linux\ngcc,linux");
    let suite = folder.ok("generate m.toml --extend old.csv").stdout;
    assert_eq!(
        rows(&suite)[..3].iter().map(|row| &row[..2]).collect::<Vec<_>>(),
        [["windows", "msvc"], ["linux", "gcc"], ["linux", "gcc"]]
    );
    folder.write("s.tsv", &suite).ok("verify m.toml s.tsv");
    assert_eq!(folder.ok("generate m.toml --extend s.tsv").stdout, suite);

    folder.write("bad.csv", "compiler,os\ngcc,linux\nmsvc,linux");
    folder.refused("generate m.toml --extend bad.csv", 2, "row 2 breaks m.toml:3");
}

#[test]
fn a_limit_on_rows_reports_the_share_that_is_covered() {
    let run = folder().ok("generate m.toml --rows 3");
    assert!(rows(&run.stdout).len() == 3 && run.stderr.contains("covering 54.54% (18 of 33 tuples"), "{run:?}");
    folder().refused("generate m.toml --rows 0", 2, "at least 1");
}

#[test]
fn large_alternative_groups_need_only_the_product_of_the_largest_two() {
    let group = |name: &str, count| (0..count).map(|index| format!("        {name}{index}\n")).collect::<String>();
    let model = format!(
        "features\n  Root\n    optional\n      A\n       alternative\n{}      B\n       alternative\n{}      C\n",
        group("a", 12),
        group("b", 11)
    );
    let folder = Folder::new();
    folder.write("m.uvl", model).ok("generate m.uvl --effort 0 -o s.tsv");
    assert_eq!(rows(&folder.read("s.tsv")).len(), 13 * 12);
    folder.ok("verify m.uvl s.tsv");
}

#[test]
fn a_value_that_occurs_only_where_nothing_else_applies_is_still_required() {
    let folder = Folder::new();
    folder.write("m.toml", "[parameters]\nlto = [false, true]\nmode = { values = ['thin', 'full'], only_if = 'lto' }");
    assert_eq!(rows(&folder.ok("generate m.toml").stdout).len(), 3);
    let run = folder.write("s.csv", "lto,mode\ntrue,thin\ntrue,full").run("verify m.toml s.csv");
    assert!(run.code == Some(1) && run.stdout.contains("  lto=false\n"), "{run:?}");
}

#[test]
fn the_output_never_replaces_the_model() {
    let folder = folder();
    folder.refused("generate m.toml -o ./m.toml", 2, "would replace the input");
    assert_eq!(folder.read("m.toml"), MODEL);
}
