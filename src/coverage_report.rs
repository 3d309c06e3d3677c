//! What `verify` prints.

use std::io::{self, Write};

use serde_json::{Value, json};
use tway_engine::{Coverage, Level, Scope};
use tway_model::{Cell, Model};

use crate::exit::{Answer, Trouble};
use crate::output::Destination;
use crate::wording;

pub struct Report<'a> {
    pub model: &'a Model,
    pub rows: usize,
    pub coverage: &'a Coverage,
}

impl Report<'_> {
    pub fn deliver(&self, as_json: bool, destination: &Destination) -> Result<Answer, Trouble> {
        if let Some(breaches) = &self.coverage.conflict {
            return Err(wording::no_valid_row(self.model, breaches));
        }
        destination.write(|out| if as_json { writeln!(out, "{}", self.to_json()) } else { self.write_text(out) })?;
        Ok(if self.coverage.is_complete() { Answer::Yes } else { Answer::No })
    }

    fn scope(&self, scope: &Scope) -> String {
        match scope {
            Scope::Values => "values".to_owned(),
            Scope::ValuesBeyondGivenTests => "values, were any component test allowed".to_owned(),
            Scope::ComponentTests => "component tests".to_owned(),
            Scope::Negatives => "negative values".to_owned(),
            Scope::Group(columns) => {
                let names: Vec<_> = columns.iter().map(|&column| self.model.parameters[column].name.as_str()).collect();
                format!("group {}", names.join(", "))
            }
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let (rows, Coverage { required, missing, listed, invalid_rows, levels, .. }) = (self.rows, self.coverage);
        if !invalid_rows.is_empty() {
            let lines = wording::invalid_rows(self.model, invalid_rows);
            writeln!(out, "invalid: {} of {rows} rows break the model, and cover nothing{lines}", invalid_rows.len())?;
        }
        let valid = rows - invalid_rows.len();
        if *missing > 0 {
            writeln!(out, "incomplete: {missing} of {required} tuples are missing from {valid} valid rows")?;
        } else {
            let verdict = if invalid_rows.is_empty() { "complete" } else { "otherwise" };
            writeln!(out, "{verdict}: {valid} valid rows cover all {required} tuples")?;
        }
        listed.iter().try_for_each(|tuple| writeln!(out, "  {}", wording::cells(self.model, tuple)))?;
        if *missing > listed.len() as u128 {
            writeln!(out, "  and {} more", missing - listed.len() as u128)?;
        }
        for Level { scope, strength, required, missing, .. } in levels {
            let (scope, share) = (self.scope(scope), wording::share(*required, *missing));
            writeln!(out, "strength {strength}, {scope}: {share} ({} of {required})", required - missing)?;
        }
        wording::impossible_values(self.model, &self.coverage.impossible_values)
            .map_or(Ok(()), |note| writeln!(out, "note: {note}"))
    }

    fn tuple(&self, cells: &[(usize, Cell)]) -> Value {
        let entry = |&(column, value): &(usize, Cell)| {
            let parameter = &self.model.parameters[column];
            (parameter.name.clone(), parameter.values[usize::from(value)].to_json().parse().unwrap_or_default())
        };
        Value::Object(cells.iter().map(entry).collect())
    }

    fn to_json(&self) -> Value {
        // JSON readers hold larger counts only roughly anyway.
        let count = |count: u128| u64::try_from(count).map_or(json!(count as f64), Value::from);
        let Coverage { required, missing, listed, invalid_rows, impossible_values, levels, .. } = self.coverage;
        let level = |level: &Level| {
            json!({
                "of": self.scope(&level.scope), "strength": level.strength, "demanded": level.demanded,
                "required": count(level.required), "missing": count(level.missing),
            })
        };
        let invalid = invalid_rows.iter().map(|invalid| {
            json!({"row": invalid.row + 1, "breaks": Value::from_iter(invalid.breaches.iter().map(|breach| wording::breach(self.model, breach)))})
        });
        json!({
            "complete": self.coverage.is_complete(),
            "strength": levels.iter().find(|level| level.demanded).map(|level| level.strength),
            "rows": self.rows,
            "required": count(*required),
            "missing": count(*missing),
            "first_missing": Value::from_iter(listed.iter().map(|tuple| self.tuple(tuple))),
            "invalid_rows": Value::from_iter(invalid),
            "impossible_values": Value::from_iter(impossible_values.iter().map(|&value| self.tuple(&[value]))),
            "levels": Value::from_iter(levels.iter().map(level)),
        })
    }
}
