//! `tway pict`

use itertools::Itertools;

use crate::support::{Folder, Run, assert_covers, rows};

fn pict(model: &str, flags: &str) -> Run {
    Folder::new().write("m", model).ok(&format!("pict m {flags}"))
}

#[cfg(unix)]
#[test]
fn the_program_is_pict_under_that_name() {
    let folder = Folder::new();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_tway"), folder.write("m", "A: 1\nB: 2").path("pict")).unwrap();
    let output = std::process::Command::new(folder.path("pict")).arg(folder.path("m")).arg("-o:1").output().unwrap();
    assert_eq!(output.stdout, b"A\tB\n1\t2\n");
    assert_eq!(folder.run("pict").code, Some(3));
}

#[test]
fn small_suites_are_optimal_for_every_seed() {
    for seed in 1..6 {
        let run = pict("A: 0, 1\nB: 0, 1\nC: 0, 1\nD: 0, 1", &format!("/o:3 /r:{seed} /b:2"));
        assert_covers(&run.stdout, &[2; 4], 3);
        assert_eq!((rows(&run.stdout).len(), run.stderr), (8, format!("Used seed: {seed}\n")));
    }
}

#[test]
fn a_switch_over_many_options_is_no_burden() {
    let options = (0..12).map(|n| format!("O{n}: none, a, b, c\n")).join("");
    let rules = (0..12).map(|n| format!("IF [On] = 0 THEN [O{n}] = \"none\" ELSE [O{n}] <> \"none\";\n")).join("");
    let run = pict(&format!("On: 0, 1\n{options}{rules}"), "/p");
    assert!(rows(&run.stdout).iter().all(|row| row[1..].iter().all(|&cell| (cell == "none") == (row[0] == "0"))));
    assert_eq!(rows(&run.stdout).iter().filter(|row| row[0] == "0").count(), 1);
}

#[test]
fn constraints_across_sub_models_lose_no_combination() {
    let model = "A: 0, 1\nB: 0, 1\nC: 0, 1\nD: 0, 1\n{ A, B } @ 2\n{ C, D } @ 1\n[A] = [C];\n[B] = [D];";
    for flags in ["/o:1", ""] {
        assert_eq!(
            rows(&pict(model, flags).stdout).iter().sorted().map(|row| row.concat()).join(" "),
            "0000 0101 1010 1111"
        );
    }
}

#[test]
fn negative_rows_come_last_and_statistics_leave_them_out() {
    let model = "A: a, b, c\nB: ~-1, 1";
    assert_eq!(rows(&pict(model, "/o:1").stdout).iter().map(|row| row[1]).join(" "), "1 1 1 ~-1");
    assert!(pict(model, "/s").stdout.starts_with("Combinations:   3\nGenerated tests:6\nGeneration time:0:"));
}

#[test]
fn aliases_take_turns_and_open_results_are_marked() {
    let run = pict("A: x | y\nB: 1, 2, 3\n$R: ok, bad\nIF [B] = 1 THEN [$R] = \"bad\";", "");
    let rows = rows(&run.stdout);
    assert_eq!(rows.iter().map(|row| row[0]).join(""), "xyx");
    assert!(rows.iter().all(|row| row[2] == if row[1] == "1" { "bad" } else { "?" }));
}

#[test]
fn every_encoding_gives_the_same_suite() {
    let (folder, model) = (Folder::new(), "Größe: klein, groß\r\nB: 1, 2\r\n[größe] LIKE \"gro?\" OR [B] = 1;\r\n");
    let marked = format!("\u{feff}{model}");
    folder.write("8", &marked).write("16", marked.encode_utf16().flat_map(u16::to_le_bytes).collect_vec());
    let plain = pict(model, "").stdout;
    assert!(plain.starts_with("Größe\tB\n") && rows(&plain).len() == 3);
    assert_eq!([folder.ok("pict 8").stdout, folder.ok("pict 16").stdout], [plain.clone(), plain]);
}

#[test]
fn seeding_keeps_every_valid_row_and_reports_the_others() {
    let folder = Folder::new();
    folder
        .write("m", "A: 0, 1\nB: 0, 1\n[A] = 0 OR [B] = 0;")
        .write("s", "b\tA\r\n1\t0\r\n\r\n1\t1\r\n0\t1\r\n7\t1\r\n");
    let run = folder.ok("pict m /o:1 /e:s");
    assert_eq!(run.stdout, "A\tB\n0\t1\n1\t0\n1\t0\n");
    assert!(
        run.stderr.contains("s:4: this row is left out: it breaks m:3") && run.stderr.contains("s:6: `7`"),
        "{run:?}"
    );
    folder.refused("pict m /e:missing", 6, "Seeding Error:");
}

#[test]
fn json_is_escaped_and_keeps_the_negative_prefix() {
    let tests: serde_json::Value = serde_json::from_str(&pict("A: c:\\\"x\", ~y", "/f:json").stdout).unwrap();
    assert_eq!(tests, serde_json::json!([[{"key": "A", "value": "c:\\\"x\""}], [{"key": "A", "value": "~y"}]]));
}

#[test]
fn surprises_get_a_warning() {
    let run = pict("A: 2, auto\nB: 3.1, 3.10\n[A] > \"8\";\n[B] = 3.1;", "");
    for warning in ["m:3: `A` is text because of its value `auto`", "m:4: `B` is compared as numbers", "\n  A: 2"] {
        assert!(run.stderr.contains(warning), "{run:?}");
    }
}

#[test]
fn no_rule_is_ever_dropped() {
    let refused = |model, message| Folder::new().write("m", model).refused("pict m", 5, message);
    refused("Size: 1, 2\n[Sise] = 1;", "m:2: unknown parameter `Sise`; did you mean `Size`?");
    refused("A: 1, 2\n[B] = 1;\nB: 1, 2", "m:3: parameters and sub-models come first");
    refused("A: 1, 2\n[A] = 1;\n[A] = 2;", "m:3: [A] = 2;");
}
