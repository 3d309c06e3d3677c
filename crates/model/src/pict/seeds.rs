//! PICT's seed files: like its output. An unknown column or value is only a warning, as in PICT.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

use super::{Code, Failure, Pict, is_result};
use crate::error::quoted;
use crate::formats::unquoted;
use crate::suite::HEADER_WITHIN;
use crate::{Cell, EMPTY, Source, Suite};

pub struct Seeds {
    /// Empty cells are free.
    pub rows: Suite,
    /// With PICT's prefix.
    pub warnings: Vec<String>,
    file: String,
    lines: Vec<usize>,
}

impl Seeds {
    /// The warning for a row that no valid test can hold.
    pub fn rejection(&self, row: usize, cause: impl std::fmt::Display) -> String {
        self.warning(self.lines[row], format!("this row is left out: {cause}"))
    }

    fn warning(&self, line: usize, message: String) -> String {
        format!("Seeding Warning: {}:{line}: {message}", self.file)
    }
}

impl Pict {
    /// Reads the file that `/e` names.
    pub fn seeds(&self) -> Result<Option<Seeds>, Failure> {
        let source = self.options.seed_file.as_ref().map(|path| Source::read(Path::new(path))).transpose();
        Ok(source.map_err(|error| Code::BadSeedFile.because(error))?.map(|source| self.read_seeds(&source)))
    }

    pub fn read_seeds(&self, source: &Source) -> Seeds {
        let (parameters, fold) = (&self.model.parameters, |text: &str| self.options.fold(text.trim()));
        let rows = Suite::new(parameters.len());
        let mut seeds = Seeds { rows, warnings: Vec::new(), file: source.name.clone(), lines: Vec::new() };
        let by_name: HashMap<_, _> = parameters.iter().enumerate().map(|(column, p)| (fold(&p.name), column)).collect();
        let lines = source.lines().filter(|(_, text)| !text.trim().is_empty());
        let candidates =
            lines.clone().take(HEADER_WITHIN).flat_map(|line| ['\t', ',', ';'].map(|separator| (line, separator)));
        let known = |header: &str, separator| {
            header.split(separator).filter(|name| by_name.contains_key(&fold(unquoted(name)))).count()
        };
        let Some(((header_line, header), separator)) =
            candidates.min_by_key(|&((_, text), separator)| Reverse(known(text, separator)))
        else {
            seeds.warnings.push(seeds.warning(1, "the file is empty".into()));
            return seeds;
        };
        let mut fields = Vec::new();
        for name in header.split(separator) {
            let column = by_name.get(&fold(name)).or_else(|| by_name.get(&fold(unquoted(name)))).copied();
            if column.is_none() && !name.trim().is_empty() {
                let message = format!("the column {} is no parameter, and is ignored", quoted(name));
                seeds.warnings.push(seeds.warning(header_line, message));
            }
            fields.push(column.filter(|_| !is_result(name.trim())).map(|column| (column, self.spellings(column))));
        }
        for (line, text) in lines.filter(|&(line, _)| line > header_line) {
            let mut row = vec![EMPTY; parameters.len()];
            for (text, field) in text.split(separator).zip(&mut fields) {
                let Some((column, spellings)) = field else { continue };
                let forms = [text.trim().into(), fold(text), fold(unquoted(text))];
                let spelling = forms.into_iter().find(|form| spellings.contains_key(form));
                if let Some(cells) = spelling.and_then(|spelling| spellings.get_mut(&spelling)) {
                    row[*column] = cells[0];
                    // Values of the same name take turns, so that each gets covered.
                    cells.rotate_left(1);
                } else if !unquoted(text).is_empty() {
                    let name = quoted(&parameters[*column].name);
                    seeds
                        .warnings
                        .push(seeds.warning(line, format!("{} is no value of {name}, and is ignored", quoted(text))));
                }
            }
            if row.iter().any(|&cell| cell != EMPTY) {
                seeds.rows.push(row);
                seeds.lines.push(line);
            }
        }
        seeds
    }

    /// The values that each text can mean. What we print comes first, then other letter case and a missing prefix.
    fn spellings(&self, column: usize) -> HashMap<String, Vec<Cell>> {
        let (mut printed, mut loose): (HashMap<_, Vec<_>>, HashMap<_, _>) = Default::default();
        for (cell, names) in (0..Cell::MAX).zip(&self.names[column]) {
            for (turn, name) in names.iter().enumerate() {
                let text = self.printed(column, cell, turn);
                for spelling in [self.options.fold(&text), self.options.fold(name)] {
                    loose.entry(spelling).or_insert(vec![cell]);
                }
                printed.entry(text).or_default().push(cell);
            }
        }
        loose.extend(printed);
        loose
    }
}
