//! The constant rows (all 0, all 1, …) with which arrays start, and which compositions share.

use tway_model::{Cell, Suite};

/// The search for disjoint rows tries this many.
const ROWS_TRIED: usize = 60;

/// How many constant rows an array starts with.
pub(super) fn constant_rows(array: &Suite) -> usize {
    array.rows().zip(0..).take_while(|&(row, value)| row.iter().all(|&cell| cell == value)).count()
}

/// Renames the values of each column so that a row becomes constant, and makes that row number `value`.
fn make_constant(array: &mut Suite, row: usize, value: usize) {
    array.swap_rows(value, row);
    let (old, new) = (array.row(value).to_vec(), value as Cell);
    for (cell, &old) in array.rows_mut().flat_map(|row| row.iter_mut().zip(&old)) {
        if *cell == old || *cell == new {
            *cell ^= old ^ new;
        }
    }
}

/// Moves the constant rows to the front. If there is none, renames the values of each column to make one.
pub(super) fn constants_first(mut array: Suite) -> Suite {
    for value in 0..array.len() {
        let Some(found) = array.rows().position(|row| row.iter().all(|&cell| usize::from(cell) == value)) else {
            break;
        };
        array.swap_rows(value, found);
    }
    if constant_rows(&array) == 0 {
        make_constant(&mut array, 0, 0);
    }
    array
}

/// Looks for rows that differ in every column, and renames values to make them the constant rows.
pub(super) fn disjoint_first(mut array: Suite, values: usize) -> Suite {
    fn most_disjoint(array: &Suite, rows: &[usize], wanted: usize, tries: &mut usize) -> Vec<usize> {
        let mut best = Vec::new();
        for (place, &row) in rows.iter().enumerate() {
            if *tries == 0 || best.len() >= wanted.min(rows.len() - place) {
                break;
            }
            *tries -= 1;
            let is_apart = |&other: &usize| array.row(row).iter().zip(array.row(other)).all(|(a, b)| a != b);
            let apart: Vec<_> = rows[place + 1..].iter().copied().filter(is_apart).collect();
            let found = [vec![row], most_disjoint(array, &apart, wanted - 1, tries)].concat();
            best = std::cmp::max_by_key(found, best, Vec::len);
        }
        best
    }
    let mut rows: Vec<usize> = (0..array.len()).collect();
    // A row with one value nearly throughout is the likeliest.
    rows.sort_by_cached_key(|&row| array.row(row).iter().filter(|&&cell| cell != array.row(row)[0]).count().min(3));
    let mut found = most_disjoint(&array, &rows, values, &mut { ROWS_TRIED });
    found.sort_unstable();
    found.into_iter().enumerate().for_each(|(value, row)| make_constant(&mut array, row, value));
    array
}

/// The start of a composition: its shared constant rows.
pub(super) fn constant_array(rows: usize, columns: usize) -> Suite {
    Suite::from_fn(rows, columns, |row, _| row as Cell)
}

/// Adds the rows of `part` that are not constant, with its column `source[c]` as column `c`.
pub(super) fn append_varied(array: &mut Suite, part: &Suite, source: &[usize]) {
    for row in part.rows().skip(constant_rows(part)) {
        array.push(source.iter().map(|&column| row[column]));
    }
}
