//! What each row of a suite costs, without the suite's model.

use tway_model::{Cost, Error, Source, Suite, Value, ValueKind};

/// One number for each row: its own cost, and that of each set-up that it is the first to need.
pub fn predict(cost: &Source, suite: &Source) -> Result<Vec<f64>, Error> {
    let (mut model, rows) = Suite::read_plain(suite)?;
    // The cost may name values that this suite happens not to have.
    let named = cost.text.parse::<toml::Table>().map_or(Vec::new(), |table| quoted_texts(&table.into()));
    for values in model.parameters.iter_mut().map(|parameter| &mut parameter.values) {
        if values.iter().any(|value| value.kind == ValueKind::Text) {
            let absent: Vec<_> = named.iter().filter(|&text| values.iter().all(|value| value.text != *text)).collect();
            values.extend(absent.into_iter().map(|text| Value::new(text, ValueKind::Text)));
        }
    }
    Ok(Cost::read(cost, &model)?.of_each_row(&model, &rows))
}

fn quoted_texts(value: &toml::Value) -> Vec<String> {
    let mut texts: Vec<String> = match value {
        toml::Value::String(expression) => expression.split('"').skip(1).step_by(2).map(str::to_owned).collect(),
        toml::Value::Array(items) => items.iter().flat_map(quoted_texts).collect(),
        toml::Value::Table(table) => table.values().flat_map(quoted_texts).collect(),
        _ => Vec::new(),
    };
    texts.sort();
    texts.dedup();
    texts
}
