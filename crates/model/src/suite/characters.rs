//! A quick way through rows in which each cell is one character, and exactly a value of its column.

use csv::StringRecord;
use indexmap::IndexSet;

use crate::{Cell, Model, ValueKind};

const UNKNOWN: u8 = u8::MAX;

pub(super) struct Characters {
    /// For each field, its column and where its table starts.
    fields: Vec<(u32, u32)>,
    /// The cell of each ASCII character.
    tables: Vec<u8>,
}

impl Characters {
    pub fn new(model: &Model, columns: &[usize]) -> Self {
        let (mut tables, mut last) = (IndexSet::new(), 0);
        let fields = columns.iter().map(|&column| {
            let mut table = [UNKNOWN; 128];
            for (cell, value) in (0..UNKNOWN).zip(&model.parameters[column].values).rev() {
                if let (&[character], false) = (value.text.as_bytes(), value.kind == ValueKind::Absent) {
                    table[usize::from(character)] = cell;
                }
            }
            if tables.get_index(last) != Some(&table) {
                last = tables.insert_full(table).0;
            }
            (column as u32, (last * table.len()) as u32)
        });
        Self { fields: fields.collect(), tables: tables.into_iter().flatten().collect() }
    }

    /// False if the record needs the general way.
    pub fn read(&self, record: &StringRecord, row: &mut [Cell]) -> bool {
        let (text, count) = (record.as_slice().as_bytes(), self.fields.len());
        // As many bytes as fields, none of them empty, are one ASCII character in each.
        if record.len() != count || text.len() != count || record.as_byte_record().iter().any(<[u8]>::is_empty) {
            return false;
        }
        let mut known = true;
        for (&character, &(column, table)) in text.iter().zip(&self.fields) {
            let cell = self.tables[table as usize + usize::from(character)];
            row[column as usize] = cell.into();
            known &= cell != UNKNOWN;
        }
        known
    }
}

#[cfg(test)]
mod tests {
    use crate::{Source, Suite};

    #[test]
    fn rows_read_as_they_do_with_blanks_around_their_cells() {
        let model = crate::Model::from_notation("2 12 3 3").unwrap();
        let read = |text: &str| Suite::read(&Source::new("suite", text), &model).map_err(|error| error.line);
        let cells = ["0", "1", "2", "11", "", "*", "é"];
        for number in 0..cells.len().pow(4) {
            let row = [0, 1, 2, 3].map(|place| cells[number / cells.len().pow(place) % cells.len()]).join(",");
            assert_eq!(read(&format!("p3,p1,p2,p4\n{row}")), read(&format!("p3,p1,p2,p4\n{}", row.replace(',', " ,"))));
        }
    }
}
