//! Symmetries of arrays, in the notation of the stored seeds.
//!
//! `M,F,A,B:VALUES` leaves the last F columns in place, and moves place x of each run of M other columns to A·x + B.
//! VALUES lists the images of 0, 1, 2 and so on. It is one list for all columns, or one for the runs and one for the
//! rest, or one for each column, with `/` between them.

use rustc_hash::FxHashSet;

/// A value is one digit in this base.
pub const RADIX: u32 = 36;

/// Where each value of each column goes. Value x of column c has the number c·v + x.
pub type Symmetry = Vec<usize>;

pub fn parse_values(text: &str) -> Option<Vec<usize>> {
    text.chars().map(|digit| Some(digit.to_digit(RADIX)? as usize)).collect()
}

pub fn parse(text: &str, columns: usize) -> Option<Symmetry> {
    let (numbers, lists) = text.split_once(':')?;
    let numbers: Vec<usize> = numbers.split(',').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let [run, fixed, factor, step] = numbers[..].try_into().ok()?;
    let lists: Vec<_> = lists.split('/').map(parse_values).collect::<Option<_>>()?;
    let images = (0..columns).flat_map(|column| {
        let stays = column + fixed >= columns;
        let target = if stays { column } else { column - column % run + (factor * (column % run) + step) % run };
        let list = &lists[if lists.len() == columns { column } else { usize::from(stays) % lists.len() }];
        list.iter().map(move |value| target * list.len() + value)
    });
    Some(images.collect())
}

/// Some things and all that the symmetries make of them, each once. It gives up at more than `most`.
pub fn closure(
    mut found: Vec<Vec<usize>>,
    symmetries: &[Symmetry],
    most: usize,
    apply: impl Fn(&Symmetry, &[usize]) -> Vec<usize>,
) -> Option<Vec<Vec<usize>>> {
    let mut seen = FxHashSet::default();
    found.retain(|start| seen.insert(start.clone()));
    let mut next = 0;
    while next < found.len() && found.len() <= most {
        for symmetry in symmetries {
            let image = apply(symmetry, &found[next]);
            if seen.insert(image.clone()) {
                found.push(image);
            }
        }
        next += 1;
    }
    (found.len() <= most).then_some(found)
}

/// Some rows and all their images.
pub fn orbits(rows: Vec<Vec<usize>>, symmetries: &[Symmetry]) -> Vec<Vec<usize>> {
    let moved = |symmetry: &Symmetry, row: &[usize]| {
        let (values, mut image) = (symmetry.len() / row.len(), row.to_vec());
        for target in row.iter().enumerate().map(|(column, value)| symmetry[column * values + value]) {
            image[target / values] = target % values;
        }
        image
    };
    closure(rows, symmetries, usize::MAX, moved).unwrap_or_default()
}
