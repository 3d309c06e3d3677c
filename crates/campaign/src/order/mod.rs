//! Puts first the tests that are most likely to find a defect (after Al-Hajjaji, Thüm, Lochau, Meinicke and Saake).

mod coverage;
mod similarity;

use tway_model::{Cost, Model, Suite};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Each row is the farthest from those before it.
    Similarity,
    /// Each row adds the most new tuples for what it costs.
    Coverage,
}

pub struct Ordered {
    pub suite: Suite,
    /// The strength of the tuples that were counted, if the one asked for was out of reach.
    pub lowered_to: Option<usize>,
}

impl Order {
    pub const NAMES: [(&'static str, Self); 2] = [("similarity", Self::Similarity), ("coverage", Self::Coverage)];

    /// The same rows in this order. Of rows that tie, the earlier comes first.
    pub fn apply(self, model: &Model, suite: &Suite, strength: usize, cost: Option<&Cost>) -> Ordered {
        let (rows, counted) = match self {
            Self::Similarity => (similarity::order(model, suite), strength),
            Self::Coverage => {
                let strength = coverage::affordable_strength(model, suite, strength);
                (coverage::order(model, suite, strength, cost), strength)
            }
        };
        let suite = Suite::from_fn(rows.len(), suite.columns(), |row, column| suite.row(rows[row])[column]);
        Ordered { suite, lowered_to: (counted < strength.min(model.parameters.len())).then_some(counted) }
    }
}

#[cfg(test)]
mod tests;
