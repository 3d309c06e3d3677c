//! What a suite costs, kept up to date while its rows change.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tway_model::{Cell, Cost, Model, Suite};

/// A cost, with the parameters that its formulas read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pricing {
    model: Model,
    pub(crate) cost: Cost,
}

/// The cost of a suite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Price {
    pub total: f64,
    pub rows: usize,
    /// The number of different settings of each set-up.
    pub setups: Vec<usize>,
}

impl Pricing {
    pub fn new(model: &Model, cost: Cost) -> Self {
        Self { model: Model { parameters: model.parameters.clone(), ..Model::default() }, cost }
    }

    pub(crate) fn with_cost(&self, cost: Cost) -> Self {
        Self::new(&self.model, cost)
    }

    pub(crate) fn fits(&self, sizes: &[usize]) -> bool {
        let of_setups =
            self.cost.setups.iter().flat_map(|setup| setup.cost.columns().into_iter().chain(setup.columns.clone()));
        self.model.sizes() == sizes && of_setups.chain(self.cost.row.columns()).all(|column| column < sizes.len())
    }

    pub(crate) fn price(&self, suite: &Suite) -> Price {
        let till = Till::new(self, suite.rows());
        Price { total: till.total, rows: suite.len(), setups: till.users.iter().map(FxHashMap::len).collect() }
    }

    /// Puts the rows of each set-up together and drops repeats, leaving the first `fixed` rows where they are.
    pub(crate) fn grouped(&self, suite: &Suite, fixed: usize) -> Suite {
        let mut rows: Vec<_> = suite.rows().collect();
        let mut seen = rustc_hash::FxHashSet::default();
        let mut numbers = 0..;
        rows.retain(|&row| (numbers.next() < Some(fixed)) | seen.insert(row));
        rows[fixed..]
            .sort_by_cached_key(|row| self.cost.setups.iter().map(|setup| setup.setting(row)).collect::<Vec<_>>());
        Suite::from_fn(rows.len(), suite.columns(), |row, column| rows[row][column])
    }
}

/// The running total of some rows.
pub(crate) struct Till<'a> {
    pricing: &'a Pricing,
    /// For each set-up, how many rows have each setting.
    users: Vec<FxHashMap<Vec<Cell>, u32>>,
    pub total: f64,
}

impl<'a> Till<'a> {
    pub fn new<'r>(pricing: &'a Pricing, rows: impl Iterator<Item = &'r [Cell]>) -> Self {
        let mut till = Self { pricing, users: vec![FxHashMap::default(); pricing.cost.setups.len()], total: 0.0 };
        rows.for_each(|row| till.replace(None, Some(row)));
        till
    }

    /// The work of one [`Self::rise`].
    pub fn work(&self) -> u64 {
        let cost = &self.pricing.cost;
        (40 + 30 * cost.row.terms.len() + 120 * cost.setups.len()) as u64
    }

    /// How much more the rows would cost with one of them replaced by another. Either may be none.
    pub fn rise(&self, old: Option<&[Cell]>, new: Option<&[Cell]>) -> f64 {
        let Pricing { model, cost } = self.pricing;
        let of_row = |row: Option<&[Cell]>| row.map_or(0.0, |row| cost.of_row(model, row));
        let mut rise = of_row(new) - of_row(old);
        for (setup, users) in cost.setups.iter().zip(&self.users) {
            let [before, after] = [old, new].map(|row| row.map(|row| (setup.setting(row), row)));
            if before.as_ref().map(|(setting, _)| setting) != after.as_ref().map(|(setting, _)| setting) {
                let if_used_by = |side: Option<(Vec<Cell>, &[Cell])>, count: u32| {
                    side.filter(|(setting, _)| users.get(setting).copied().unwrap_or(0) == count)
                        .map_or(0.0, |(_, row)| setup.cost.of(&model.row(row)))
                };
                rise += if_used_by(after, 0) - if_used_by(before, 1);
            }
        }
        rise
    }

    pub fn replace(&mut self, old: Option<&[Cell]>, new: Option<&[Cell]>) {
        self.total += self.rise(old, new);
        for (setup, users) in self.pricing.cost.setups.iter().zip(&mut self.users) {
            if let Some(row) = new {
                *users.entry(setup.setting(row)).or_default() += 1;
            }
            if let Some(setting) = old.map(|row| setup.setting(row)) {
                let left = users.remove(&setting).unwrap_or(1) - 1;
                users.extend((left > 0).then_some((setting, left)));
            }
        }
    }
}
