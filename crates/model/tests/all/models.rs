//! Exponent notation and plain native models.

use tway_model::{Error, Model, Source};

fn native(text: &str) -> Result<Model, Error> {
    Model::from_toml(&Source::new("m.toml", text))
}

#[test]
fn notation_numbers_its_columns_and_values() {
    let model = Model::load(" 4^2, 3 ^ 1  2").unwrap();
    assert_eq!(model.sizes(), [4, 4, 3, 2]);
    assert_eq!(model.parameters[3].name, "p4");
    assert_eq!(model.parameters[0].values[3].text, "3");
}

#[test]
fn malformed_notation_names_the_term() {
    let cases = [
        ("3^", "`3^` is not"),
        ("3^x", "`3^x` is not"),
        ("2^3^4", "`2^3^4` is not"),
        ("-3^2", "is not"),
        ("0^5", "empty domain"),
        ("3^0", "no parameters"),
        ("", "empty"),
        ("3^99999999999999999999999", "limit"),
        ("70000", "limit"),
        ("60000^60000", "limit"),
    ];
    for (text, expected) in cases {
        let message = Model::load(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{text}: {message}");
    }
}

#[test]
fn a_native_model_keeps_its_order_and_spelling() {
    let model =
        native("strength = 3\n[parameters]\nz = [3.10, 3.1, 1_000]\na = [true, false]\n\"b c\" = [\"x\"]").unwrap();
    assert_eq!(model.strength, Some(3));
    assert_eq!(model.parameters.iter().map(|parameter| &*parameter.name).collect::<Vec<_>>(), ["z", "a", "b c"]);
    assert_eq!(
        model.parameters[0].values.iter().map(|value| &*value.text).collect::<Vec<_>>(),
        ["3.10", "3.1", "1000"]
    );
}

#[test]
fn faults_in_a_native_model_give_their_line() {
    let cases = [
        ("[parameters]\na = [1]\nb = []", 3, "empty domain"),
        ("[parameters]\na = [1,\n 1]", 3, "twice"),
        ("[parameters]\na = [[1]]", 2, "quotes"),
        ("\nstrenght = 2\n[parameters]\na = [1]", 2, "strenght"),
        ("[parameters]\na = [1]\na = [2]", 3, "duplicate"),
    ];
    for (text, line, expected) in cases {
        let error = native(text).unwrap_err();
        assert!(error.line == Some(line) && error.message.contains(expected), "{text}: {error}");
    }
}
