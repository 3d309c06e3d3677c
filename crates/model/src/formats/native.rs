//! The native model format, which is TOML.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;

use crate::error::quoted;
use crate::{Error, MAX_PARAMETERS, MAX_VALUES, Model, Parameter, Source, Value, ValueKind};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    strength: Option<usize>,
    #[serde(default)]
    constraints: Vec<Spanned<String>>,
    #[serde(default)]
    parameters: IndexMap<String, Spanned<Vec<Spanned<toml::Value>>>>,
}

pub(crate) fn read(source: &Source) -> Result<Model, Error> {
    let file: File = toml::from_str(&source.text)
        .map_err(|error| source.error_at(error.span().map_or(0, |span| span.start), error.message()))?;
    if file.parameters.is_empty() {
        return Err(source.error("the model has no parameters; list them under `[parameters]`"));
    }
    if file.parameters.len() > MAX_PARAMETERS {
        return Err(source.error(format!("the model is over the limit of {MAX_PARAMETERS} parameters")));
    }
    let parameters = file.parameters.into_iter().map(|(name, values)| parameter(source, name, &values));
    let (mut draft, lines) = (super::draft::Draft::new(source), source.line_index());
    draft.model =
        Model { parameters: parameters.collect::<Result<_, _>>()?, strength: file.strength, ..Model::default() };
    let written: Vec<_> =
        file.constraints.iter().map(|text| (lines.at(text.span().start), &**text.get_ref())).collect();
    draft.compile(&written, crate::expr::Dialect::Native)?;
    draft.finish()
}

fn parameter(source: &Source, name: String, list: &Spanned<Vec<Spanned<toml::Value>>>) -> Result<Parameter, Error> {
    let error = |offset, problem: String| source.error_at(offset, format!("parameter {} {problem}", quoted(&name)));
    if name.trim().is_empty() {
        return Err(error(list.span().start, "needs a name".into()));
    }
    if list.get_ref().is_empty() {
        return Err(error(list.span().start, "has an empty domain; give it at least one value".into()));
    }
    if list.get_ref().len() > MAX_VALUES {
        return Err(error(list.span().start, format!("is over the limit of {MAX_VALUES} values")));
    }
    let (mut values, mut seen) = (Vec::new(), HashSet::new());
    for item in list.get_ref() {
        let written = &source.text[item.span()];
        let value = match item.get_ref() {
            toml::Value::String(text) => Value::new(text, ValueKind::Text),
            toml::Value::Boolean(_) => Value::new(written, ValueKind::Boolean),
            toml::Value::Integer(_) | toml::Value::Float(_) => Value::new(written.replace('_', ""), ValueKind::Number),
            toml::Value::Datetime(_) => Value::new(written, ValueKind::Text),
            _ => return Err(error(item.span().start, "has a list or table as a value; put it in quotes".into())),
        };
        if !seen.insert(value.text.clone()) {
            return Err(error(item.span().start, format!("has the value {} twice; remove one", quoted(&value.text))));
        }
        values.push(value);
    }
    Ok(Parameter { name, values })
}
