//! Base choice (Ammann and Offutt): each base test, then each other value with the rest at base. Where the constraints
//! forbid such a row, it takes the valid one that changes the fewest other values.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use tway_jobs::{Control, Failure, Work};
use tway_model::{Cell, Suite};

use crate::logic::{Nearest, Rules};
use crate::tuples::Literal;

/// A row that could not be as the base test has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adjusted {
    /// Counted from 0.
    pub row: usize,
    /// The value that it is there for, unless it is a base test.
    pub varied: Option<(usize, Cell)>,
    /// The other cells that had to change.
    pub changed: Vec<(usize, Cell)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct BaseChoice {
    pub rules: Arc<Rules>,
    pub negative: Vec<(usize, Cell)>,
    pub base_tests: Suite,
    /// Valid whole rows that come first.
    pub given: Suite,
}

impl Work for BaseChoice {
    const NAME: &'static str = "base choice";
    type Task = ();
    type Output = (Suite, Vec<Adjusted>);

    fn run(&self, (): (), control: &Control) -> Result<Self::Output, Failure> {
        let (literals, mut nearest) = (self.rules.literals(), Nearest::new(&self.rules, control));
        let (mut suite, mut adjusted) = (self.given.clone(), Vec::new());
        let mut seen: FxHashSet<Vec<Cell>> = suite.rows().map(<[Cell]>::to_vec).collect();
        let mut add = |base: &[Cell], varied: Option<(usize, Cell)>| {
            control.check()?;
            let mut wanted = base.to_vec();
            varied.into_iter().for_each(|(column, value)| wanted[column] = value);
            let barred = self
                .negative
                .iter()
                .filter(|&&cell| Some(cell) != varied)
                .map(|&(column, value)| literals.of(column, value));
            let row = nearest.to(&wanted, varied.map(|(column, _)| column), &barred.collect_vec())?;
            if let Some(row) = row.as_ref().filter(|&row| seen.insert(row.clone())) {
                let changed =
                    row.iter().copied().enumerate().filter(|&(column, cell)| cell != wanted[column]).collect_vec();
                // That a parameter no longer applies is no news.
                let is_news =
                    changed.iter().any(|&(column, cell)| !self.rules.absent.contains(&literals.of(column, cell)));
                adjusted.extend(is_news.then(|| Adjusted { row: suite.len(), varied, changed }));
                suite.push(row.iter().copied());
            }
            Ok::<_, Failure>(row)
        };
        let mut bases = Vec::new();
        for test in self.base_tests.rows() {
            bases.extend(add(test, None)?);
        }
        let at_base: FxHashSet<Literal> = bases.iter().flat_map(|base| self.rules.literals_in(base)).collect();
        let others = (0..literals.len() as Literal)
            .filter(|literal| !at_base.contains(literal) && !self.rules.absent.contains(literal));
        for (base, literal) in bases.iter().cartesian_product(others) {
            add(base, Some(literals.split(literal)))?;
        }
        Ok((suite, adjusted))
    }
}
