//! What PICT prints.

use std::io::{self, Write};
use std::time::Duration;

use super::{Pict, is_result};
use crate::expr::Expr;
use crate::{Cell, Suite};

/// Up to this many combinations of results are tried for each row. Beyond, one result changes at a time.
const MAX_RESULT_COMBINATIONS: usize = 4096;

impl Pict {
    /// The warning about values that no valid row holds.
    pub fn restriction(&self, impossible: &[(usize, Cell)]) -> Option<String> {
        let value = |&(column, cell): &(usize, Cell)| {
            format!("\n  {}: {}", self.model.parameters[column].name, self.printed(column, cell, 0))
        };
        let listed: String = impossible.iter().map(value).collect();
        (!listed.is_empty() && !self.options.statistics).then(|| {
            format!("Constraints Warning: Restrictive constraints. Output will not contain following values: {listed}")
        })
    }

    /// Moves the rows with a negative value to the end, except for the first `seeded`.
    pub fn arrange(&self, suite: &Suite, seeded: usize) -> Suite {
        let is_negative = |row: &[Cell]| {
            self.model.parameters.iter().zip(row).any(|(parameter, &cell)| parameter.values[usize::from(cell)].negative)
        };
        let mut order: Vec<_> = (0..suite.len()).collect();
        order.sort_by_key(|&row| row >= seeded && is_negative(suite.row(row)));
        Suite::from_fn(suite.len(), suite.columns(), |row, column| suite.row(order[row])[column])
    }

    pub fn write_statistics(&self, tuples: u128, rows: usize, time: Duration, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "Combinations:   {tuples}")?;
        if self.options.approximate {
            writeln!(out, "Covered:        {tuples} (100%)")?;
        }
        let seconds = time.as_secs();
        writeln!(out, "Generated tests:{rows}")?;
        writeln!(out, "Generation time:{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    }

    pub fn write_rows(&self, suite: &Suite, out: &mut dyn Write) -> io::Result<()> {
        let header: Vec<_> = self.model.parameters.iter().map(|parameter| &*parameter.name).collect();
        let rows = self.texts(suite);
        if !self.options.json {
            writeln!(out, "{}", header.join("\t"))?;
            return rows.into_iter().try_for_each(|row| writeln!(out, "{}", row.join("\t")));
        }
        write!(out, "[")?;
        for (index, row) in rows.enumerate() {
            let cells = header.iter().zip(row).map(|(&key, value)| {
                let (key, value) = (serde_json::Value::from(key), serde_json::Value::from(value));
                format!("    {{\n      \"key\": {key},\n      \"value\": {value}\n    }}")
            });
            write!(out, "{}\n  [\n{}\n  ]", if index > 0 { "," } else { "" }, cells.collect::<Vec<_>>().join(",\n"))?;
        }
        writeln!(out, "\n]")
    }

    /// A value's names take turns.
    pub(super) fn printed(&self, column: usize, cell: Cell, turn: usize) -> String {
        let names = &self.names[column][usize::from(cell)];
        let negative = self.model.parameters[column].values[usize::from(cell)].negative;
        negative.then_some(self.options.negative_prefix).into_iter().chain(names[turn % names.len()].chars()).collect()
    }

    fn texts<'a>(&'a self, suite: &'a Suite) -> impl Iterator<Item = Vec<String>> + 'a {
        let results: Vec<_> = (0..suite.columns()).filter(|&c| is_result(&self.model.parameters[c].name)).collect();
        let mut rules: Vec<_> = self.model.constraints.iter().map(|constraint| &constraint.expr).collect();
        rules.retain(|rule| {
            let mut sets_result = false;
            rule.for_each_variable(&mut |column| sets_result |= results.contains(&column));
            sets_result
        });
        let mut turns: Vec<_> = self.names.iter().map(|values| vec![0; values.len()]).collect();
        suite.rows().map(move |row| {
            let open = self.open_results(row, &results, &rules);
            let texts = row.iter().enumerate().map(|(column, &cell)| {
                if open.contains(&column) {
                    return "?".into();
                }
                let turn = &mut turns[column][usize::from(cell)];
                *turn += 1;
                self.printed(column, cell, *turn - 1)
            });
            texts.collect()
        })
    }

    /// The result columns that could have another value, given the row's inputs.
    fn open_results(&self, row: &[Cell], results: &[usize], rules: &[&Expr]) -> Vec<usize> {
        let size = |column: usize| self.names[column].len();
        let count =
            |columns: &[usize]| columns.iter().fold(1_usize, |count, &column| count.saturating_mul(size(column)));
        let together = if count(results) <= MAX_RESULT_COMBINATIONS { results.len().max(1) } else { 1 };
        let mut open = Vec::new();
        for columns in results.chunks(together) {
            let mut other = row.to_vec();
            for mut combination in 0..count(columns) {
                for &column in columns {
                    other[column] = (combination % size(column)) as Cell;
                    combination /= size(column);
                }
                let mut changed = columns.iter().filter(|&c| other[*c] != row[*c] && !open.contains(c)).peekable();
                if changed.peek().is_some() && rules.iter().all(|rule| rule.holds(&self.model.row(&other))) {
                    let changed: Vec<_> = changed.copied().collect();
                    open.extend(changed);
                }
            }
        }
        open
    }
}
