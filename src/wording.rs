//! The engine's findings, in the names of a model.

use tway_engine::{Breach, InvalidRow};
use tway_model::{Cell, Model};

use crate::exit::Trouble;

/// Longer lists are cut off in messages for people.
const MOST_LISTED: usize = 20;

/// `os=linux, lto=true`
pub fn cells(model: &Model, cells: &[(usize, Cell)]) -> String {
    let cell = |&(column, value): &(usize, Cell)| {
        let parameter = &model.parameters[column];
        format!("{}={}", parameter.name, parameter.values[usize::from(value)].text)
    };
    cells.iter().map(cell).collect::<Vec<_>>().join(", ")
}

pub fn breach(model: &Model, breach: &Breach) -> String {
    match breach {
        Breach::Constraint(number) => {
            model.constraints.get(*number).map_or("the given tests of a component".to_owned(), ToString::to_string)
        }
        Breach::Negatives => "the rule of at most one negative value in a row".to_owned(),
        Breach::Component(name) => format!("the given tests of component `{name}`"),
    }
}

/// One indented line for each of the first items, and one for how many more there are.
pub fn indented<T>(items: &[T], line: impl Fn(&T) -> String) -> String {
    let more = (items.len() > MOST_LISTED).then(|| format!("and {} more", items.len() - MOST_LISTED));
    items.iter().take(MOST_LISTED).map(line).chain(more).map(|line| format!("\n  {line}")).collect()
}

/// Rows count from 1, without the header.
pub fn invalid_rows(model: &Model, rows: &[InvalidRow]) -> String {
    indented(rows, |InvalidRow { row, breaches }| {
        let breaches: Vec<_> = breaches.iter().map(|reason| breach(model, reason)).collect();
        format!("row {} breaks {}", row + 1, breaches.join("\n    and "))
    })
}

pub fn impossible_values(model: &Model, values: &[(usize, Cell)]) -> Option<String> {
    let more = if values.len() > MOST_LISTED {
        format!(" and {} more (`tway verify --json` lists all)", values.len() - MOST_LISTED)
    } else {
        String::new()
    };
    (!values.is_empty())
        .then(|| format!("no valid row can have {}{more}", cells(model, &values[..values.len().min(MOST_LISTED)])))
}

pub fn no_valid_row(model: &Model, breaches: &[Breach]) -> Trouble {
    let has_negatives = model.parameters.iter().flat_map(|parameter| &parameter.values).any(|value| value.negative);
    let rows = if has_negatives { "valid row without a negative value" } else { "valid row" };
    let reasons = indented(breaches, |reason| breach(model, reason));
    Trouble::BadInput(format!(
        "the model has no {rows}; remove or weaken one of these, which cannot all hold:{reasons}"
    ))
}

/// Rounded down, so that only a complete suite has 100%.
pub fn share(required: u128, missing: u128) -> String {
    let hundredths =
        if missing == 0 { 10_000.0 } else { (1e4 * (required - missing) as f64 / required as f64).floor().min(9999.0) };
    format!("{}%", hundredths / 100.0)
}
