//! Small stored arrays. Each is a few rows and the symmetries that make the rest.

use std::sync::{Arc, LazyLock, OnceLock};

use itertools::Itertools;
use tway_jobs::Failure;
use tway_model::{Cell, Suite};

use super::constants::{constant_rows, disjoint_first};
use super::{Construction, Goal, Planner, Recipe, Spec, symmetry};

/// A wider seed sometimes has more disjoint rows, which a product shares.
const SEEDS_TRIED: usize = 3;

pub(super) struct Seed {
    pub spec: Spec,
    /// It shows only the tuples whose values all differ.
    pub is_partial: bool,
    /// The tuples of only this many last values are left to another array.
    spare_values: usize,
    symmetries: &'static str,
    base_rows: &'static str,
    array: OnceLock<Suite>,
}

pub(super) static SEEDS: LazyLock<Vec<Seed>> = LazyLock::new(|| {
    let lines = include_str!("seeds.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| Seed::parse(line).expect("a well-formed line of seeds.txt")).collect()
});

impl Seed {
    fn parse(line: &'static str) -> Option<Self> {
        let [head, symmetries, base_rows] = line.split('|').collect_array()?;
        let [strength, values, columns, _rows, kind] = head.split_whitespace().collect_array()?;
        let spec =
            Spec { strength: strength.parse().ok()?, values: values.parse().ok()?, columns: columns.parse().ok()? };
        let (is_partial, spare_values) = if kind == "distinct" { (true, 0) } else { (false, kind.parse().ok()?) };
        Some(Self { spec, is_partial, spare_values, symmetries, base_rows, array: OnceLock::new() })
    }

    pub fn array(&self) -> &Suite {
        self.array.get_or_init(|| {
            let symmetries =
                self.symmetries.split_whitespace().filter_map(|text| symmetry::parse(text, self.spec.columns));
            let base_rows = self.base_rows.split_whitespace().filter_map(symmetry::parse_values).collect();
            let rows = symmetry::orbits(base_rows, &symmetries.collect_vec());
            Suite::from_fn(rows.len(), self.spec.columns, |row, column| rows[row][column] as Cell)
        })
    }

    fn narrowed(&self, spec: Spec) -> Suite {
        self.array().select(&(0..spec.columns).collect_vec())
    }
}

/// The seeds that are wide enough, with their numbers, the narrowest first.
pub(super) fn fitting(spec: Spec, partial: bool) -> impl Iterator<Item = (usize, &'static Seed)> {
    SEEDS.iter().enumerate().filter(move |(_, seed)| {
        seed.spec.columns >= spec.columns && seed.spec.with_columns(spec.columns) == spec && seed.is_partial == partial
    })
}

pub(super) fn propose(planner: &mut Planner, spec: Spec) -> Vec<Recipe> {
    let recipe = |(number, seed): (usize, &Seed)| {
        let spare = Spec { values: seed.spare_values, ..spec };
        let parts = Vec::from_iter((seed.spare_values > 0).then(|| planner.best(spare, Goal::Rows)));
        let rows = seed.array().len() as f64 + parts.iter().map(|part: &Arc<Recipe>| part.rows).sum::<f64>();
        let constants = constant_rows(&disjoint_first(seed.narrowed(spec), spec.values));
        Recipe { spec, rows, constants, construction: Construction::Seed(number), parts }
    };
    fitting(spec, false).take(SEEDS_TRIED).map(recipe).collect()
}

pub(super) fn build(spec: Spec, number: usize, spare: Option<&Suite>) -> Suite {
    let (seed, columns) = (&SEEDS[number], spec.columns);
    let mut array = seed.narrowed(spec);
    for row in spare.into_iter().flat_map(Suite::rows) {
        array.push(row[..columns].iter().map(|cell| cell + (spec.values - seed.spare_values) as Cell));
    }
    disjoint_first(array, spec.values)
}

/// An array that shows only the tuples whose values all differ.
pub(super) fn partial(spec: Spec) -> Option<Recipe> {
    let (number, seed) = fitting(spec, true).next()?;
    Some(Recipe::leaf(spec, seed.array().len() as f64, 0, Construction::PartialSeed(number)))
}

pub(super) fn build_partial(spec: Spec, number: usize) -> Result<Suite, Failure> {
    let array = SEEDS[number].narrowed(spec);
    let wanted: usize = (0..spec.strength).map(|taken| spec.values - taken).product();
    let shows_all = |columns: Vec<usize>| {
        array.select(&columns).rows().filter(|tuple| tuple.iter().all_unique()).unique().count() == wanted
    };
    if (0..spec.columns).combinations(spec.strength).all(shows_all) {
        Ok(array)
    } else {
        Err(Failure::Fault(format!("the partial seed for {spec:?} does not cover")))
    }
}
