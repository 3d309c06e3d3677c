//! The expression language, and its circuit against direct evaluation.

use itertools::Itertools;
use tway_model::expr::{MAX_NESTING, Scope, Type};
use tway_model::problem::Gate;
use tway_model::{Error, Model, Source};

use crate::support::{Dice, all_rows, broken_rules};

const PARAMETERS: &str = "a = [false, true]\nb = [true, false]\nx = [-2, 0, 1, 3]\ny = [0, 2, 2.5]\n\
                          m = [1, 'auto']\n'o s' = ['p', 'q\"', 'r']";

fn model(parameters: &str, constraint: &str) -> Result<Model, Error> {
    Model::from_toml(&Source::new("m.toml", format!("constraints = ['''{constraint} ''']\n[parameters]\n{parameters}")))
}

fn number(dice: &mut Dice, depth: usize) -> String {
    match dice.below(if depth == 0 { 2 } else { 6 }) {
        0 => dice.pick(&["x", "y", "m", "-x"]).into(),
        1 => dice.pick(&["0", "1", "2", "-1", "3", "2.5", "9223372036854775807"]).into(),
        2 => format!("count({})", (0..dice.below(12)).map(|_| condition(dice, 0)).join(", ")),
        3 => format!("({})", number(dice, depth - 1)),
        _ => [number(dice, depth - 1), number(dice, depth - 1)].join(dice.pick(&[" + ", " - ", " * ", " / ", " % "])),
    }
}

fn condition(dice: &mut Dice, depth: usize) -> String {
    let atoms = ["a", "!b", "true", "`o s` == \"p\"", r#"`o s` in ["r", "q\""]"#, "m != 'auto'", "x > 0", "y == 2"];
    match dice.below(if depth == 0 { 1 } else { 7 }) {
        0 => dice.pick(&atoms).into(),
        1 => format!("!({})", condition(dice, depth - 1)),
        2 => format!("{} in [{}]", number(dice, 1), (0..dice.below(3)).map(|_| number(dice, 1)).join(", ")),
        3 | 4 => [number(dice, 2), number(dice, 1)].join(dice.pick(&[" == ", " != ", " < ", " <= ", " > ", " >= "])),
        _ => [(); 3]
            .map(|()| format!("({})", condition(dice, depth - 1)))
            .join(dice.pick(&["&&", "||", "->", "<->", "!="])),
    }
}

#[test]
fn the_circuit_and_the_printed_text_agree_with_direct_evaluation() {
    for seed in 0..700 {
        let text = condition(&mut Dice::new(seed), 3);
        let original = model(PARAMETERS, &text).unwrap();
        let logic = original.problem(None).unwrap().logic;
        let printed = Scope::of(&original.parameters).print(&original.constraints[0].expr);
        let reread = model(PARAMETERS, &printed).unwrap();
        for row in all_rows(&original) {
            let broken = original.broken_constraints(&row).collect_vec();
            assert_eq!(broken_rules(&logic, &row), broken, "{text} on {row:?}");
            assert_eq!(reread.broken_constraints(&row).collect_vec(), broken, "{text} as {printed}");
        }
    }
}

#[test]
fn operators_mean_what_the_manual_says() {
    let none = Model::from_notation("1").unwrap();
    let holds = |text| Scope::of(&none.parameters).compile(text, Type::Boolean).unwrap().holds(&none.row(&[0]));
    for text in
        ["1 + 2 * 3 == 7", "7 - 2 - 1 == 4", "-7 / 2 == -3", "-7 % 2 == -1", "false -> false -> false", "1 < 1.5"]
    {
        assert!(holds(text), "{text}");
    }
    for text in [
        "1 / 0 == 0",
        "1 % 0 != 0",
        "9223372036854775807 + 1 != 0",
        "!true || true && false",
        "false -> true <-> false",
    ] {
        assert!(!holds(text), "{text}");
    }
}

#[test]
fn a_clause_stays_a_clause_with_one_atom_for_each_column() {
    let logic =
        model(PARAMETERS, "(a && x * x > 1) -> (x == 3 || (y == 0 || y > 2))").unwrap().problem(None).unwrap().logic;
    assert!(matches!(&logic.gates[..], [Gate::In { .. }, Gate::In { .. }, Gate::In { .. }, Gate::And(_)]), "{logic:?}");
}

#[test]
fn long_sums_and_counts_make_small_circuits() {
    let gates = |count: usize, values: &str, constraint: &dyn Fn(Vec<String>) -> String| {
        let names = (0..count).map(|n| format!("p{n}")).collect_vec();
        let parameters = names.iter().map(|name| format!("{name} = {values}\n")).join("");
        model(&parameters, &constraint(names)).unwrap().problem(None).unwrap().logic.gates.len()
    };
    assert!(gates(40, "[0, 1, 2, 3, 4]", &|names| format!("{} <= 60", names.join(" + "))) < 25_000);
    assert!(gates(2000, "[false, true]", &|names| format!("count({}) == 1", names.join(", "))) < 12_000);
}

#[test]
fn faults_name_their_cause() {
    let cases = [
        ("a && nope", "unknown name `nope`"),
        ("`o s` == 'z'", "`z` is no value of `o s`"),
        ("x = 1", "write `==`"),
        ("a + b > 1", "count(a, b)"),
        ("x", "compare it"),
        ("`o s` < 1", "is text"),
        ("(a || b", "expected `)`"),
        ("a b", "expected an operator"),
        ("a &&", "at the end"),
    ];
    for (text, expected) in cases {
        let error = model(PARAMETERS, text).unwrap_err();
        assert!(error.line == Some(1) && error.message.contains(expected), "{text}: {error}");
    }
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_beyond() {
    for (before, after) in
        [("(", ")"), ("!", ""), ("a -> ", ""), ("", " <-> b"), ("(", " == a)"), ("count(", ", a) > 1")]
    {
        let nested = |depth: usize| model(PARAMETERS, &format!("{}b{}", before.repeat(depth), after.repeat(depth)));
        let deepest = (MAX_NESTING / 2 - 2..=MAX_NESTING).rev().find_map(|depth| nested(depth).ok()).unwrap();
        assert_eq!(deepest.problem(None).unwrap().logic.rules.len(), 1);
        assert!(nested(100_000).unwrap_err().message.contains("limit"));
    }
}
