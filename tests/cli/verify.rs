use serde_json::json;

use crate::support::Folder;

const MODEL: &str = "[parameters]\nos = ['linux', 'macos']\nlto = [false, true]\njobs = [1, 8]";

#[test]
fn missing_tuples_are_counted_and_the_first_are_named() {
    let folder = Folder::new();
    folder.write("m.toml", MODEL).write("s.csv", "os,lto,jobs\nlinux,false,1\nlinux,true,8\nmacos,false,8\n");
    let run = folder.run("verify m.toml s.csv --list 2");
    assert_eq!(run.code, Some(1));
    assert!(run.stdout.contains("3 of 12 tuples"), "{}", run.stdout);
    assert!(run.stdout.contains("  os=macos, lto=true\n  os=macos, jobs=1\n  and 1 more\n"), "{}", run.stdout);

    let report: serde_json::Value = serde_json::from_str(&folder.run("verify m.toml s.csv --json").stdout).unwrap();
    assert_eq!((&report["complete"], &report["missing"]), (&json!(false), &json!(3)));
    assert_eq!(report["first_missing"][2], json!({"lto": true, "jobs": 1}));
    assert!(folder.ok("verify m.toml s.csv -t 1").stdout.starts_with("complete"));
}

#[test]
fn utf_16_with_a_byte_order_mark_is_read() {
    let folder = Folder::new();
    let utf_16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    folder.write("m.toml", utf_16(MODEL));
    folder.write("s.tsv", utf_16(&folder.ok("generate m.toml").stdout));
    folder.ok("verify m.toml s.tsv");
}

#[test]
fn a_suite_of_another_model_is_bad_input() {
    let folder = Folder::new();
    folder
        .write("m.toml", MODEL)
        .write("value.csv", "os,lto,jobs\nbsd,true,1")
        .write("column.csv", "os,lto,cpu\n")
        .write("none.csv", "");
    folder.refused("verify m.toml value.csv", 2, "value.csv:2: unknown value `bsd` of `os`");
    folder.refused("verify m.toml column.csv", 2, "column.csv:1: unknown column `cpu`");
    folder.refused("verify m.toml none.csv", 2, "empty");
}
