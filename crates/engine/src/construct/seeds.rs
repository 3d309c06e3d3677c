//! Small seed arrays of strength 3.
//!
//! The ternary ones come from `cargo run --release -p tway-engine --example find_seed -- ARGUMENTS`. Each stored row
//! stands for three: itself, and itself with 1 and 2 added.

use itertools::Itertools;
use tway_jobs::Failure;
use tway_model::{Cell, Suite};

use super::{Construction, Planner, Recipe, Spec, constant_array};

/// `starter COLUMNS`. The rotations of one, with the constant rows, cover.
const STARTERS: [&str; 2] = ["11202002210100", "1211011102001000"];

/// `distinct COLUMNS ROWS`. These show only the triples of three different values.
const DISTINCT: [&str; 8] = [
    "102 201",
    "1021 2010 0201 0112",
    "022011 121002 001212 120210 021120",
    "22021110 02100112 22112000 01121202 00012212 01202120 10022102",
    "010221211 010001122 102011221 211021210 201221002 112220020 220012012 100022101",
    "221102220120 110222200101 020110201122 102200102112 012120110202 212101002222 200122101210 \
     210110122101 012222022110",
    "2122012210012 2202211101210 1100201201022 2211102200021 0121011221020 2120102001210 2222001121001 \
     0101022111202 2102200212100 0112221002012",
    "110012022002210112 110021201201022210 122112001100222001 020021022111201201 111200202112202100 \
     212002000211121102 200110202202111201 111120021220100202 201001111102220202 210211001122001022 \
     110212111002120122",
];

const PALEY_ORDER: usize = 11;

fn starter(spec: Spec) -> Option<&'static str> {
    STARTERS.into_iter().find(|starter| (spec.strength, spec.values) == (3, 3) && starter.len() >= spec.columns)
}

fn distinct_rows(spec: Spec) -> Option<Vec<&'static str>> {
    let mut seeds = DISTINCT.into_iter().filter(|_| (spec.strength, spec.values) == (3, 3));
    seeds.find(|seed| seed.find(' ') >= Some(spec.columns)).map(|seed| seed.split(' ').collect())
}

pub(super) fn propose(_: &mut Planner, spec: Spec) -> Vec<Recipe> {
    let paley = (spec.strength, spec.values) == (3, 2) && spec.columns <= PALEY_ORDER;
    let paley = paley.then(|| Recipe::leaf(spec, (PALEY_ORDER + 1) as f64, 1, Construction::Paley));
    let starter =
        starter(spec).map(|starter| Recipe::leaf(spec, (3 * starter.len() + 3) as f64, 3, Construction::Starter));
    paley.into_iter().chain(starter).collect()
}

pub(super) fn distinct(spec: Spec) -> Option<Recipe> {
    distinct_rows(spec).map(|rows| Recipe::leaf(spec, (3 * rows.len()) as f64, 0, Construction::DistinctTriples))
}

fn push_with_shifts(array: &mut Suite, digits: impl Iterator<Item = u8> + Clone) {
    for shift in 0..3 {
        array.push(digits.clone().take(array.columns()).map(|digit| Cell::from(digit - b'0' + shift) % 3));
    }
}

pub(super) fn build_starter(spec: Spec) -> Suite {
    let (starter, mut array) = (starter(spec).unwrap_or_default(), constant_array(3, spec.columns));
    (0..starter.len()).for_each(|turn| push_with_shifts(&mut array, starter.bytes().cycle().skip(turn)));
    array
}

pub(super) fn build_distinct(spec: Spec) -> Result<Suite, Failure> {
    let mut array = Suite::new(spec.columns);
    distinct_rows(spec).into_iter().flatten().for_each(|row| push_with_shifts(&mut array, row.bytes()));
    let shows_all = |[a, b, c]: [usize; 3]| {
        (0..3).permutations(3).all(|triple| array.rows().any(|row| triple == [row[a], row[b], row[c]]))
    };
    if (0..spec.columns).array_combinations().all(shows_all) {
        Ok(array)
    } else {
        Err(Failure::Fault(format!("the partial seed of {} columns does not cover", spec.columns)))
    }
}

/// A zero row, and the rotations of the squares modulo 11.
pub(super) fn build_paley(spec: Spec) -> Suite {
    let is_square = |x: usize| (0..PALEY_ORDER).any(|root| root * root % PALEY_ORDER == x % PALEY_ORDER);
    Suite::from_fn(PALEY_ORDER + 1, spec.columns, |row, column| Cell::from(row > 0 && is_square(row + column)))
}
