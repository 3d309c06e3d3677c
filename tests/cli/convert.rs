//! `tway convert`, and the options that choose how a model is read.

use crate::support::{Folder, rows};

#[test]
fn a_suite_from_one_format_is_complete_for_the_other() {
    let folder = Folder::new();
    folder.write("m.txt", "A: 1, 2, ~3\nB: x | y, z\nC: p, q\nD: r, s\n{ C, D } @ 2\nIF [A] = 1 THEN [B] = \"z\";");
    folder.ok("convert m.txt -o m.toml");
    folder.ok("generate m.toml -o native.tsv");
    folder.ok("verify m.txt native.tsv");
    folder.write("pict.tsv", folder.ok("pict m.txt").stdout).ok("verify m.toml pict.tsv");
}

#[test]
fn the_format_can_be_named_and_warnings_are_shown() {
    let folder = Folder::new();
    folder.write("m.toml", "c 1$ helper\np cnf 3 7\n2 3 0");
    folder.refused("convert m.toml", 2, "m.toml:1");
    let run = folder.ok("generate m.toml --model-format dimacs --skip-auxiliary");
    assert!(run.stderr.contains("warning: m.toml:2: the header announces 7 clauses"), "{run:?}");
    assert_eq!(rows(&run.stdout).len(), 3);
}
