//! Suites as TSV and CSV.

use std::io::{self, Write};

use csv::StringRecord;

use super::HEADER_WITHIN;
use super::characters::Characters;
use super::resolve::Resolver;
use super::rows::RowLayout;
use crate::{EMPTY, Error, LineIndex, Model, Source, Suite, ValueKind};

pub(super) const SEPARATORS: [u8; 5] = [b'\t', b',', b';', b'|', b' '];

pub(super) fn read(source: &Source, mut resolver: Resolver) -> Result<(Suite, Vec<usize>), Error> {
    let (model, line_index) = (resolver.model, source.line_index());
    let (separator, above_header) = find_header(&source.text, &resolver, model.parameters.len());
    let mut records = records(&source.text, separator).skip(above_header);
    let header = records.next().ok_or_else(|| source.error("the file is empty; a suite starts with a header"))?;
    let line = |record: &StringRecord| line_of(source, &line_index, record);
    let error = |record: &StringRecord, message| source.error_on(line(record), message);
    let named: Vec<usize> = (0..header.len()).filter(|&field| !header[field].trim().is_empty()).collect();
    let columns = resolver.columns(named.iter().map(|&field| &header[field])).map_err(|text| error(&header, text))?;
    let mut column_of = vec![None; header.len()];
    named.iter().zip(&columns).for_each(|(&field, &column)| column_of[field] = Some(column));

    let (mut suite, mut lines) = (Suite::new(model.parameters.len()), Vec::new());
    let mut row = vec![EMPTY; model.parameters.len()];
    // Wide suites mostly have one character in each cell.
    let characters = (columns.len() == header.len()).then(|| Characters::new(model, &columns));
    for record in records {
        row.fill(EMPTY);
        if characters.as_ref().is_some_and(|characters| characters.read(&record, &mut row)) {
            suite.push(row.iter().copied());
            lines.push(line(&record));
            continue;
        }
        if !resolver.partial && named.last().is_some_and(|&last| record.len() <= last) {
            let message = format!("this row has {} of {} cells; add the rest", record.len(), named.len());
            return Err(error(&record, message));
        }
        for (field, text) in record.iter().enumerate() {
            match column_of.get(field) {
                Some(&Some(column)) => {
                    row[column] = resolver.cell(column, text).map_err(|text| error(&record, text))?
                }
                _ if text.trim().is_empty() => {}
                _ => {
                    let message = format!("cell {} has no column; quote values that hold the separator", field + 1);
                    return Err(error(&record, message));
                }
            }
        }
        suite.push(row.iter().copied());
        lines.push(line(&record));
    }
    Ok((suite, lines))
}

pub(super) fn line_of(source: &Source, line_index: &LineIndex, record: &StringRecord) -> usize {
    // A record's position is the end of the one before it, so blank lines may lie between.
    let after = record.position().map_or(0, |position| position.byte() as usize);
    let blank = source.text.as_bytes()[after..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
    line_index.at(after + blank)
}

/// Whether a spreadsheet would take the text for a formula, or a reader for one that is guarded.
pub(super) fn is_formula(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// The separator and the record that name the most parameters.
fn find_header(text: &str, resolver: &Resolver, parameters: usize) -> (u8, usize) {
    // Most files start with a header that names every parameter, and the first separator in it is the one.
    let first = text.bytes().find(|byte| SEPARATORS.contains(byte)).filter(|_| parameters > 1);
    let known = |record: &StringRecord| record.iter().filter(|name| resolver.is_column(name)).count();
    if let Some(first) = first.filter(|&first| records(text, first).next().is_some_and(|top| known(&top) >= parameters))
    {
        return (first, 0);
    }
    let mut best = (0, SEPARATORS[0], 0);
    for separator in
        SEPARATORS.into_iter().filter(|&separator| separator == b'\t' || text.as_bytes().contains(&separator))
    {
        for (index, record) in records(text, separator).take(HEADER_WITHIN).enumerate() {
            let known = known(&record);
            if known >= parameters {
                return (separator, index);
            }
            if known > best.0 || (best.0 == 0 && index == 0 && record.len() > 1 && best.1 == SEPARATORS[0]) {
                best = (known, separator, index);
            }
        }
    }
    (best.1, best.2)
}

/// The records that hold anything. A lone quoted empty cell is a row of a suite with one column.
pub(super) fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // Reading a `str` with flexible lengths cannot fail.
    let records = reader.into_records().map_while(Result::ok);
    records.filter(|record| *record == [""][..] || record.iter().any(|cell| !cell.trim().is_empty()))
}

pub(super) fn write(suite: &Suite, model: &Model, separator: u8, out: &mut dyn Write) -> io::Result<()> {
    let separator = char::from(separator);
    let alone = model.parameters.len() == 1;
    let render = |text: &str, kind| {
        // A spreadsheet takes such text for a formula. An apostrophe keeps it text, and our reader drops that again.
        let formula = separator == ',' && kind == ValueKind::Text && is_formula(text);
        let guard = if formula && text.parse::<f64>().is_err() { "'" } else { "" };
        let quoted = text.contains([separator, '\n', '\r'])
            || if separator == ',' { text.contains('"') } else { text.starts_with('"') }
            || (alone && (text.is_empty() || text.bytes().any(|byte| SEPARATORS.contains(&byte))));
        if quoted { format!("\"{guard}{}\"", text.replace('"', "\"\"")) } else { format!("{guard}{text}") }
    };
    let names: Vec<_> = model.parameters.iter().map(|parameter| render(&parameter.name, ValueKind::Text)).collect();
    writeln!(out, "{}", names.join(&separator.to_string()))?;
    let rendered: Vec<Vec<_>> = (model.parameters.iter())
        .map(|parameter| parameter.values.iter().map(|value| render(&value.text, value.kind)))
        .map(|texts| texts.chain([render("", ValueKind::Text)]).collect())
        .collect();
    suite.write_rows(
        &rendered,
        &RowLayout { before_first: "", before_later: "", between_cells: separator, after: "\n" },
        out,
    )
}
