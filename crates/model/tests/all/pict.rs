//! PICT's language.

use tway_model::Source;
use tway_model::expr::MAX_NESTING;
use tway_model::pict::{Code, Options, Pict};

use crate::support::{read, valid_rows};

fn pict(text: &str, flags: &str) -> Result<Pict, Code> {
    let flags: Vec<_> = flags.split_whitespace().map(String::from).collect();
    let pict = Options::parse(&flags, 0).and_then(|options| Pict::read(&Source::new("m", text), options));
    pict.and_then(|pict| pict.problem().map(|_| pict)).map_err(|failure| failure.code)
}

#[test]
fn terms_follow_picts_types() {
    let cases = [
        ("A: 3.1, 3.10, 0x10, 4\n[A] IN {3.1, 16};", "0x10|3.1|3.10"),
        ("A: 2, 16, auto\n[A] > \"2\";", "auto"),
        ("A: 0, 3, ~many\n[A] <> 0;", "3|many"),
        ("A: ab, Abc, b, _\n[a] like \"A*\" or [A] > \"z\";", "Abc|_|ab"),
        ("A: 1, 2, 3\nNOT [A] = 1 AND [A] = 2 OR [A] = 3;", "2|3"),
        ("A: 1, 2\nB: 2, 1\nIF[A]<[B]THEN[A]=2ELSE[B]NOT IN{2};", "1 1|2 1"),
        ("A: x, ~y\nIface: e[0]\nIF IsPositive() THEN [A] = \"y\";", "y e[0]"),
        ("A,x,\n[A] = \"\";", ""),
    ];
    for (text, expected) in cases {
        assert_eq!(valid_rows(&read("m.pict", text).unwrap()).join("|"), expected, "{text}");
    }
}

#[test]
fn a_set_is_covered_if_each_member_has_its_order() {
    let problem = read("m.pict", "A@3: 1\nB @ 3: 1\nC@3: 1\nD: 1\nE@1: 1\n$R: 1").unwrap().problem(None).unwrap();
    let groups: Vec<_> = problem.groups.iter().map(|group| (group.strength, group.columns.len())).collect();
    assert_eq!((problem.left_out, groups), (vec![4, 5], vec![(1, 6), (3, 3)]));
}

#[test]
fn each_fault_has_picts_code() {
    let cases = [
        ("A: 1", "/o:0", Code::BadOption),
        ("A: 1", "/c -C", Code::BadOption),
        ("A: 1", "/o:2", Code::BadModel),
        ("A: 1\na: 2", "", Code::BadModel),
        ("A: ~1", "", Code::BadModel),
        ("A: 1\n{ A, Z }", "", Code::BadModel),
        ("A: 1\n{ A } @ 2", "", Code::BadModel),
        ("A: 1\n[a] = 1;", "/c", Code::BadConstraints),
        ("A: 1\n[A] = \"1\";", "", Code::BadConstraints),
        ("A: 1\n[A] = 1", "", Code::BadConstraints),
        ("A: 1\n[A] = 1 ELSE [A] = 2;", "", Code::BadConstraints),
    ];
    for (text, flags, code) in cases {
        assert_eq!(pict(text, flags).err(), Some(code), "{text} {flags}");
    }
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_beyond() {
    let nested = |depth| pict(&format!("A: 1, 2\n{}[A] = 1{};", "([A] = 2 OR ".repeat(depth), ")".repeat(depth)), "");
    assert!(nested(MAX_NESTING - 1).is_ok());
    assert_eq!(nested(100_000).err(), Some(Code::BadConstraints));
}

#[test]
fn a_seed_file_as_people_save_it_reads_like_a_clean_one() {
    let pict = pict("A: x, y\nB: 1, ~2", "").unwrap();
    for text in ["A\tB\ny\t~2", "Smoke tests\n\nb;a\r\n2; Y\r\n", "\"A\",\"B\"\n\"y\",\"~2\""] {
        let seeds = pict.read_seeds(&Source::new("s", text));
        assert!(seeds.rows.rows().eq([[1, 1]]) && seeds.warnings.is_empty(), "{text}");
    }
}
