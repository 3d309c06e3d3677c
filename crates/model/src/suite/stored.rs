//! A suite in a request, an outcome or a task.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Cell, EMPTY, Suite};

/// `0-9a-zA-Z`, and `-` for an empty cell.
const DIGITS: Cell = 62;
const NO_DIGIT: Cell = EMPTY - 1;

/// A smaller suite keeps the form that is easier to read.
const DIGITS_FROM: usize = 100_000;

/// Row by row, in one of the two fields. As one text, millions of cells are read and written ten times as fast.
#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    columns: usize,
    #[serde(default)]
    cells: Cow<'a, [Cell]>,
    #[serde(default, borrow)]
    digits: Cow<'a, str>,
}

/// In a task or a saved state: each cell plus 1, so that an empty one is 0, in 2, 4, 8 or 16 bits. A byte holds cells
/// from equal stretches of the suite, not neighbours, so that the loops vectorise.
#[derive(Serialize, Deserialize)]
struct Packed {
    columns: usize,
    cells: usize,
    bits: u8,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

impl Packed {
    fn new(Suite { columns, cells }: &Suite, highest: Cell) -> Self {
        let bits = (Cell::BITS - highest.leading_zeros()).max(2).next_power_of_two() as u8;
        let mut bytes = vec![0; (cells.len() * usize::from(bits)).div_ceil(8)];
        if bits > 8 {
            bytes.as_chunks_mut().0.iter_mut().zip(cells).for_each(|(pair, cell)| *pair = cell.to_le_bytes());
        } else {
            for (stretch, shift) in cells.chunks(bytes.len().max(1)).zip((0..8).step_by(bits.into())) {
                bytes.iter_mut().zip(stretch).for_each(|(byte, cell)| *byte |= (cell.wrapping_add(1) as u8) << shift);
            }
        }
        Self { columns: *columns, cells: cells.len(), bits, bytes }
    }

    fn unpack(&self) -> Option<Vec<Cell>> {
        let Self { bits, ref bytes, .. } = *self;
        if ![2, 4, 8, 16].contains(&bits) || self.cells.checked_mul(bits.into())?.div_ceil(8) != bytes.len() {
            return None;
        }
        if bits > 8 {
            return Some(bytes.as_chunks().0.iter().map(|&pair| Cell::from_le_bytes(pair)).collect());
        }
        let (mut cells, mask) = (Vec::with_capacity(self.cells + 4), u8::MAX >> (8 - bits));
        for shift in (0..8).step_by(bits.into()) {
            cells.extend(bytes.iter().map(|byte| Cell::from(byte >> shift & mask).wrapping_sub(1)));
        }
        cells.truncate(self.cells);
        Some(cells)
    }
}

/// Unlike a table, this and its inverse vectorise.
fn digit(cell: Cell) -> u8 {
    let cell = cell as u8;
    let first = if cell < 10 { b'0' } else { b'a' - 10 };
    let first = if cell < 36 { first } else { b'A' - 36 };
    if cell == EMPTY as u8 { b'-' } else { cell.wrapping_add(first) }
}

fn cell(digit: u8) -> Cell {
    let mut cell = if digit == b'-' { EMPTY } else { NO_DIGIT };
    for (first, count, value) in [(b'0', 10, 0), (b'a', 26, 10), (b'A', 26, 36)] {
        let offset = Cell::from(digit.wrapping_sub(first));
        cell = if offset < count { offset + value } else { cell };
    }
    cell
}

impl Serialize for Suite {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let highest = self.cells.iter().fold(0, |highest, cell| cell.wrapping_add(1).max(highest));
        if !serializer.is_human_readable() {
            return Packed::new(self, highest).serialize(serializer);
        }
        let mut stored = Stored { columns: self.columns, cells: Cow::Borrowed(&self.cells), digits: Cow::default() };
        if self.cells.len() >= DIGITS_FROM && highest <= DIGITS {
            let digits = String::from_utf8(self.cells.iter().copied().map(digit).collect()).unwrap_or_default();
            (stored.cells, stored.digits) = (Cow::default(), digits.into());
        }
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Suite {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (columns, cells) = if deserializer.is_human_readable() {
            let Stored { columns, cells, digits } = Stored::deserialize(deserializer)?;
            let mut cells = cells.into_owned();
            cells.extend(digits.bytes().map(cell));
            if !digits.is_empty() && (cells.len() > digits.len() || cells.contains(&NO_DIGIT)) {
                return Err(de::Error::custom("a suite has either `cells`, or `digits` of 0-9, a-z, A-Z and -"));
            }
            (columns, cells)
        } else {
            let packed = Packed::deserialize(deserializer)?;
            (packed.columns, packed.unpack().ok_or_else(|| de::Error::custom("a packed suite has the wrong size"))?)
        };
        Self::from_cells(columns, cells).ok_or_else(|| de::Error::custom("the cells of a suite do not make whole rows"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_the_documented_ones() {
        let digits = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
        for byte in 0..=u8::MAX {
            let value = digits.iter().position(|&known| known == byte).map(|value| value as Cell);
            let value = value.or((byte == b'-').then_some(EMPTY));
            assert_eq!(cell(byte), value.unwrap_or(NO_DIGIT));
            assert!(value.is_none_or(|value| digit(value) == byte));
        }
    }

    #[test]
    fn a_packed_suite_comes_back_at_every_width_and_length() {
        for (values, rows) in [1, 3, 4, 15, 16, 255, 256, EMPTY].into_iter().flat_map(|v| (0..10).map(move |r| (v, r)))
        {
            let cells = [values - 1, EMPTY, 0, values / 2, values - 1];
            let suite = Suite::from_fn(rows, 3, |row, column| cells[(row + column) % cells.len()]);
            let mut packed = Packed::new(&suite, values);
            assert_eq!(packed.unpack(), Some(suite.cells));
            packed.cells += 4;
            assert_eq!(packed.unpack(), None);
        }
    }

    #[test]
    fn both_forms_come_back_and_others_are_refused() {
        for (values, has_digits) in [(62, true), (63, false)] {
            let suite = Suite::from_fn(
                DIGITS_FROM,
                2,
                |row, column| if row == column { EMPTY } else { (row % values) as Cell },
            );
            let json = serde_json::to_string(&suite).unwrap();
            assert_eq!(
                (json.contains(r#""cells":[]"#), serde_json::from_str::<Suite>(&json).unwrap()),
                (has_digits, suite)
            );
        }
        for json in [
            r#"{"columns":2,"digits":"0?"}"#,
            r#"{"columns":2,"digits":"0"}"#,
            r#"{"columns":2,"cells":[0],"digits":"0"}"#,
        ] {
            assert!(serde_json::from_str::<Suite>(json).is_err(), "{json}");
        }
    }
}
