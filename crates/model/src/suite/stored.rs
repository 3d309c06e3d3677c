//! A suite in a request, an outcome or a task.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Cell, EMPTY, Suite};

const DIGITS: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const EMPTY_DIGIT: u8 = b'-';

/// A smaller suite keeps the form that is easier to read.
const DIGITS_FROM: usize = 100_000;

/// Row by row, in one of the two fields. As one text, millions of cells are read and written ten times as fast.
#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    columns: usize,
    #[serde(default)]
    cells: Cow<'a, [Cell]>,
    #[serde(default)]
    digits: String,
}

impl Serialize for Suite {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let highest = self.cells.iter().map(|cell| usize::from(cell.wrapping_add(1))).max();
        let mut stored = Stored { columns: self.columns, cells: Cow::Borrowed(&self.cells), digits: String::new() };
        if self.cells.len() >= DIGITS_FROM && highest <= Some(DIGITS.len()) {
            let digits = self.cells.iter().map(|&cell| DIGITS.get(usize::from(cell)).copied().unwrap_or(EMPTY_DIGIT));
            (stored.cells, stored.digits) = (Cow::default(), String::from_utf8(digits.collect()).unwrap_or_default());
        }
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Suite {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const NO_DIGIT: Cell = EMPTY - 1;
        let Stored { columns, cells, digits } = Stored::deserialize(deserializer)?;
        let mut cells = cells.into_owned();
        if !digits.is_empty() {
            let mut values = [NO_DIGIT; 256];
            DIGITS
                .iter()
                .zip(0..)
                .chain([(&EMPTY_DIGIT, EMPTY)])
                .for_each(|(&digit, value)| values[usize::from(digit)] = value);
            cells.extend(digits.bytes().map(|digit| values[usize::from(digit)]));
            if cells.len() > digits.len() || cells.contains(&NO_DIGIT) {
                return Err(de::Error::custom("a suite has either `cells`, or `digits` of 0-9, a-z, A-Z and -"));
            }
        }
        let whole_rows = columns > 0 && cells.len().is_multiple_of(columns);
        whole_rows
            .then_some(Self { columns, cells })
            .ok_or_else(|| de::Error::custom("the cells of a suite do not make whole rows"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
