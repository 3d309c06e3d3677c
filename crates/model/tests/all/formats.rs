//! The formats of other tools, and conversion from them.

use tway_model::{EMPTY, Model, Source};

use crate::samples::{self, SHOPS, TREES};
use crate::support::{assert_refused, read, valid_rows};

#[test]
fn the_formats_of_one_model_agree() {
    for (name, text) in SHOPS {
        let rows = valid_rows(&read(name, text).unwrap());
        let cash: Vec<_> = rows.iter().filter(|row| row.contains("cash")).collect();
        assert!(rows.len() == 8 && cash == ["0 cash false", "5 cash false"], "{name}: {rows:?}");
    }
    for (name, text) in TREES {
        let mut model = read(name, text).unwrap();
        let expected = ["true true false true false", "true true true false false", "true true true false true"];
        assert_eq!(valid_rows(&model), expected, "{name}");
        assert_eq!(model.parameters[4].name, "Gift wrap");
        assert!(model.problem(None).unwrap().left_out.is_empty());
        model.leave_out_auxiliary();
        assert_eq!(model.problem(None).unwrap().left_out, [0], "{name}");
    }
}

#[test]
fn acts_brings_relations_tests_and_base_choices() {
    for (name, text) in &SHOPS[1..3] {
        let model = read(name, text).unwrap();
        assert_eq!((&model.groups[0].columns[..], model.groups[0].strength), (&[0, 1, 2][..], 3));
        assert_eq!(model.tests.unwrap().row(0), [1, 0, EMPTY]);
        assert_eq!(model.parameters[0].base_values(), [1]);
    }
}

#[test]
fn implication_groups_to_the_left_in_other_tools() {
    let model = read("m.ctw", "Model m Parameters: a: Boolean Constraints: # a => a => a #").unwrap();
    assert_eq!(valid_rows(&model), ["true"]);
}

#[test]
fn casa_numbers_values_through_all_parameters() {
    let casa = |clauses| Model::from_casa(&Source::new("m", "2 2\n2 3"), Some(&Source::new("c", clauses)));
    let model = casa("2\n2\n- 0 + 4\n1\n-3").unwrap();
    assert_eq!(valid_rows(&model), ["0 2", "1 0", "1 2"]);
    assert_eq!(model.constraints[0].to_string(), "c:3: p1 != 0 || p2 == 2");
    assert!(casa("1 1 + 5").unwrap_err().message.contains("from 0 to 4"));
    assert!(casa("1 1 + 1 1 + 2").unwrap_err().message.contains("more clauses"));
}

#[test]
fn a_group_cardinality_has_both_bounds() {
    let model = read("m.uvl", "features\n\tr\n\t\t[2..3]\n\t\t\ta\n\t\t\tb\n\t\t\tc\n\t\t\td").unwrap();
    assert_eq!(valid_rows(&model).len(), 6 + 4);
}

#[test]
fn endings_and_line_ends_do_not_matter() {
    for (name, text) in samples::all().filter(|(name, _)| *name != "m.model") {
        let expected = read(name, text).unwrap().problem(None);
        assert_eq!(read("m", text).unwrap().problem(None), expected, "{name}");
        assert_eq!(read(name, &text.replace('\n', "\r\n\r\n")).unwrap().problem(None), expected, "{name}");
    }
}

#[test]
fn conversion_loses_nothing() {
    for (name, text) in samples::all() {
        let model = read(name, text).unwrap();
        let back = read("m.toml", &model.to_toml()).unwrap();
        assert_eq!(valid_rows(&back), valid_rows(&model), "{name}");
        let without_constraints = |model| Model { constraints: Vec::new(), warnings: Vec::new(), ..model };
        assert_eq!(without_constraints(back), without_constraints(model), "{name}");
    }
}

#[test]
fn faults_give_their_line() {
    assert_refused(
        "m.acts",
        &[
            ("[Parameter]\na (int): 1; [2]", 2, "negative value as a base"),
            ("[Parameter]\na (int): 1, x", 2, "whole number"),
            ("[Parameter]\na (int): 1\n[Constraint]\nb > 1", 4, "unknown name `b`"),
            ("[Parameter]\na (int): 1\n[Relation]\nR: (a, 2)", 4, "strength"),
            ("[Parameter]\na (int): 1\n[Test Set]\n2", 4, "unknown value"),
            ("[Parameter]\na (int): 1\n[Rules]", 3, "expected `[System]`"),
        ],
    );
    assert_refused(
        "m.ctw",
        &[
            ("Model m\nParameters:\na: [3 .. 1]", 3, "empty"),
            ("Model m\nParameters:\na: {x}\nConstraints:\n# a == y #", 5, "no value"),
            ("Model m\nParameters:\na: {x}\nConstraints:\n# a == x", 5, "not closed"),
        ],
    );
    assert_refused(
        "m.uvl",
        &[
            ("imports\n other as o", 2, "imports are not supported"),
            ("features\n Integer n", 2, "typed features"),
            ("features\n r cardinality [1..2]", 2, "feature cardinalities"),
            ("features\n r\nconstraints\n sum(cost) < 3", 4, "arithmetic"),
            ("features\n r\n s", 3, "one root"),
            ("features\n r\n  or\n   r", 4, "twice"),
        ],
    );
    assert_refused("m.model", &[("0 1 2", 1, "at least 1")]);
    assert_refused("m.cnf", &[("p cnf 2 1\n1 3 0", 2, "from -2 to 2"), ("p cnf 9999999999 0", 1, "limit")]);
    let deep = format!("<featureModel>{}", "<and name='/>'>".repeat(100_000));
    assert_refused("m.xml", &[(&deep, 1, "limit"), ("<featureModel>\n<struct></featureModel>", 2, "well-formed")]);
}
