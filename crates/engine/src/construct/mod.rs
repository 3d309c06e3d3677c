//! Constructions of uniform arrays whose size is known before they are built.
//!
//! Each construction is a file with a `propose` function for the [`Planner`] and a `build` function. Arrays built
//! here start with their constant rows (all 0, all 1, …), which compositions share.

mod binary_pairs;
mod bush;
mod fusion;
mod hash_family;
mod planner;
mod product;
mod roux;
mod seeds;
pub(crate) mod sum;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tway_jobs::{Control, Failure, Work};
use tway_model::{Cell, Suite};

use crate::Shape;
use crate::coverage::Scan;
pub(crate) use binary_pairs::rows as binary_pairs_rows;
pub(crate) use fusion::fuse;
pub(crate) use planner::{Goal, Planner};

/// An ingredient is checked exhaustively up to this much work. Larger ones come from a formula whose premise (a
/// field, or distinct columns of one weight) holds by the way it is computed.
const INGREDIENT_CHECK: f64 = 2e7;

/// CA(N; `strength`, `columns`, `values`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Spec {
    pub strength: usize,
    pub values: usize,
    pub columns: usize,
}

impl Spec {
    pub fn shape(self) -> Shape {
        Shape::uniform(self.strength.min(self.columns), self.values, self.columns)
    }

    fn with_columns(self, columns: usize) -> Self {
        Self { columns, ..self }
    }

    /// The rows of a full factorial on `strength` columns.
    fn combinations(self) -> f64 {
        (0..self.strength.min(self.columns)).map(|_| self.values as f64).product()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Construction {
    Sum,
    BinaryPairs,
    Bush,
    BushPower {
        factors: usize,
    },
    Starter,
    Paley,
    /// Covers only the triples of three different values.
    DistinctTriples,
    /// Found by a search in a task of its own. Its size is an estimate.
    Searched,
    Fusion,
    Product,
    Roux {
        copies: usize,
    },
    HashFamily(hash_family::Family),
}

/// How to build an array, and how large it will be.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub spec: Spec,
    /// A float, because the planner also weighs arrays that are far too large to build.
    pub rows: f64,
    /// How many of the rows are constant.
    constants: usize,
    construction: Construction,
    parts: Vec<Arc<Recipe>>,
}

impl Recipe {
    fn leaf(spec: Spec, rows: f64, constants: usize, construction: Construction) -> Self {
        Self { spec, rows, constants, construction, parts: Vec::new() }
    }

    /// The rows that it adds to a composition that has the constant rows already.
    fn varied_rows(&self) -> f64 {
        self.rows - self.constants as f64
    }

    pub fn name(&self) -> String {
        match &self.construction {
            Construction::Sum if self.spec.columns <= self.spec.strength => "every combination".into(),
            Construction::Sum => "sum construction".into(),
            Construction::BinaryPairs => "Kleitman–Spencer".into(),
            Construction::Bush | Construction::BushPower { factors: 1 } => "Bush".into(),
            Construction::BushPower { .. } => "product of Bush arrays".into(),
            Construction::Starter | Construction::DistinctTriples => "starter".into(),
            Construction::Paley => "Paley".into(),
            Construction::Searched => "search".into(),
            Construction::Fusion => format!("{} with fusion", self.parts[0].name()),
            Construction::Product => "product".into(),
            Construction::Roux { .. } => "Roux-type product".into(),
            Construction::HashFamily(family) => format!("hash-family composition over GF({})", family.order),
        }
    }

    /// The seed arrays that must be searched for before building, in order and without repeats.
    pub fn searched_seeds(&self) -> Vec<Spec> {
        let own = matches!(self.construction, Construction::Searched).then_some(self.spec);
        let mut specs: Vec<_> = self.parts.iter().flat_map(|part| part.searched_seeds()).chain(own).collect();
        specs.sort();
        specs.dedup();
        specs
    }

    /// Builds the array, and checks the premises of each step: every ingredient, and every hash family.
    pub fn build(&self, seeds: &[(Spec, Suite)], control: &Control) -> Result<Suite, Failure> {
        control.check()?;
        let mut parts: Vec<Suite> = Vec::new();
        for (index, part) in self.parts.iter().enumerate() {
            let twin = self.parts[..index].iter().position(|other| other.is_same(part));
            parts.push(twin.map_or_else(|| part.build(seeds, control), |twin| Ok(parts[twin].clone()))?);
        }
        let spec = self.spec;
        let array = match &self.construction {
            Construction::Sum => sum::build(&spec.shape()),
            Construction::BinaryPairs => binary_pairs::build(spec.columns),
            Construction::Bush => bush::build(spec),
            Construction::BushPower { factors } => bush::build_power(spec, *factors),
            Construction::Starter => seeds::build_starter(spec),
            Construction::Paley => seeds::build_paley(spec),
            Construction::DistinctTriples => return seeds::build_distinct(spec),
            Construction::Searched => {
                let seed = seeds.iter().find(|(found, _)| *found == spec);
                seed.ok_or_else(|| Failure::Fault(format!("no seed for {spec:?}")))?.1.clone()
            }
            Construction::Fusion => fuse(parts.swap_remove(0), self.parts[0].spec.values - spec.values),
            Construction::Product => product::build(spec, &parts[0], &parts[1]),
            Construction::Roux { copies } => roux::build(spec, *copies, &parts[0], &parts[1]),
            Construction::HashFamily(family) => family.build(spec, &parts)?,
        };
        let array = Arc::new(constants_first(array));
        let scan = Scan::new(&spec.shape(), array.clone(), 0);
        if self.parts.is_empty() && scan.work() < INGREDIENT_CHECK && scan.whole(control)?.count > 0 {
            return Err(Failure::Fault(format!("the ingredient {} for {spec:?} does not cover", self.name())));
        }
        drop(scan);
        Ok(Arc::unwrap_or_clone(array))
    }

    fn is_same(&self, other: &Self) -> bool {
        (self.spec, self.rows, self.constants) == (other.spec, other.rows, other.constants)
    }
}

/// How many constant rows an array starts with.
fn constant_rows(array: &Suite) -> usize {
    array.rows().zip(0..).take_while(|&(row, value)| row.iter().all(|&cell| cell == value)).count()
}

/// Moves the constant rows to the front. If there is none, renames the values of each column to make one.
fn constants_first(mut array: Suite) -> Suite {
    for value in 0..array.len() {
        let Some(found) = array.rows().position(|row| row.iter().all(|&cell| usize::from(cell) == value)) else {
            break;
        };
        array.swap_rows(value, found);
    }
    if constant_rows(&array) == 0 {
        let first = array.row(0).to_vec();
        for (cell, &zero) in array.rows_mut().flat_map(|row| row.iter_mut().zip(&first)) {
            *cell = if *cell == zero {
                0
            } else if *cell == 0 {
                zero
            } else {
                *cell
            };
        }
    }
    array
}

/// The start of a composition: its shared constant rows.
fn constant_array(rows: usize, columns: usize) -> Suite {
    Suite::from_fn(rows, columns, |row, _| row as Cell)
}

/// Adds the rows of `part` that are not constant, with its column `source[c]` as column `c`.
fn append_varied(array: &mut Suite, part: &Suite, source: &[usize]) {
    for row in part.rows().skip(constant_rows(part)) {
        array.push(source.iter().map(|&column| row[column]));
    }
}

/// Builds an array from a recipe, and cuts its values down to the sizes of a shape.
#[derive(Serialize, Deserialize)]
pub(crate) struct Assemble {
    pub recipe: Arc<Recipe>,
    pub seeds: Vec<(Spec, Suite)>,
    pub shape: Shape,
}

impl Work for Assemble {
    const NAME: &'static str = "assemble";
    type Task = ();
    type Output = Suite;

    fn run(&self, (): (), control: &Control) -> Result<Suite, Failure> {
        if matches!(self.recipe.construction, Construction::Sum) {
            return Ok(sum::build(&self.shape));
        }
        Ok(cut_down(self.recipe.build(&self.seeds, control)?, &self.shape.sizes))
    }
}

/// Folds each value that a column does not have onto one that it has.
pub(crate) fn cut_down(mut array: Suite, sizes: &[usize]) -> Suite {
    for (cell, &size) in array.rows_mut().flat_map(|row| row.iter_mut().zip(sizes)) {
        if *cell >= size as Cell {
            *cell %= size as Cell;
        }
    }
    array
}

#[cfg(test)]
mod tests;
