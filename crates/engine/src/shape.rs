//! The problem without its names: domain sizes and a strength.

use serde::{Deserialize, Serialize};
use tway_jobs::Failure;
use tway_model::problem::Group;
use tway_model::{MAX_PARAMETERS, MAX_VALUES, Problem};

/// Higher strengths work up to here, but are tuned only up to 6.
pub const MAX_STRENGTH: usize = 32;

/// Cover every combination of values of every `strength` columns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shape {
    /// The number of values of each column.
    pub sizes: Vec<usize>,
    pub strength: usize,
}

impl Shape {
    pub fn uniform(strength: usize, values: usize, columns: usize) -> Self {
        Self { sizes: vec![values; columns], strength }
    }

    /// The sizes and strength of a problem, if they are within the limits.
    pub fn of(problem: &Problem) -> Result<Self, Failure> {
        let shape = Self { sizes: problem.sizes.clone(), strength: problem.strength };
        shape.validate().map(|()| shape)
    }

    pub fn of_group(sizes: &[usize], group: &Group) -> Self {
        let sizes: Vec<_> = group.columns.iter().map(|&column| sizes[column]).collect();
        Self { strength: group.strength.min(sizes.len()), sizes }
    }

    pub fn problem(&self) -> Problem {
        Problem::plain(self.sizes.clone(), self.strength)
    }

    fn validate(&self) -> Result<(), Failure> {
        let (strength, columns) = (self.strength, self.columns());
        let problem = if strength == 0 {
            "the strength must be at least 1".to_owned()
        } else if strength > columns {
            format!("strength {strength} is above the number of parameters; use a strength of at most {columns}")
        } else if strength > MAX_STRENGTH {
            format!("strength {strength} is over the limit of {MAX_STRENGTH}")
        } else if columns > MAX_PARAMETERS {
            format!("the model is over the limit of {MAX_PARAMETERS} parameters")
        } else if let Some(column) = self.sizes.iter().position(|size| !(1..=MAX_VALUES).contains(size)) {
            format!("parameter {} must have from 1 to {MAX_VALUES} values", column + 1)
        } else if self.sizes.iter().map(|&size| size as u64).sum::<u64>() > i32::MAX as u64 {
            format!("the model is over the limit of {} values in all", i32::MAX)
        } else {
            return Ok(());
        };
        Err(Failure::Invalid(problem))
    }

    pub fn columns(&self) -> usize {
        self.sizes.len()
    }

    pub(crate) fn largest(&self) -> usize {
        self.sizes.iter().copied().max().unwrap_or(0)
    }

    /// The number of tuples to cover. It saturates.
    pub fn tuples(&self) -> u128 {
        let mut by_size = vec![0u128; self.strength + 1];
        by_size[0] = 1;
        for &size in &self.sizes {
            for picked in (1..=self.strength).rev() {
                by_size[picked] = by_size[picked].saturating_add(by_size[picked - 1].saturating_mul(size as u128));
            }
        }
        by_size[self.strength]
    }

    /// The mean number of value combinations of `picked` columns.
    pub(crate) fn mean_combinations(&self, picked: usize) -> f64 {
        Self { sizes: self.sizes.clone(), strength: picked }.tuples() as f64 / choose(self.columns(), picked)
    }

    /// No covering array has fewer rows. It is a float because the bound of a hopeless job can be vast.
    pub(crate) fn lower_bound(&self) -> f64 {
        let mut sizes: Vec<usize> = self.sizes.iter().copied().filter(|&size| size > 1).collect();
        sizes.sort_unstable_by(|a, b| b.cmp(a));
        let product = |sizes: &[usize]| sizes.iter().map(|&size| size as f64).product::<f64>();
        if self.strength < 2 || sizes.len() <= self.strength {
            return product(&sizes[..self.strength.min(sizes.len())]);
        }
        // The rows that agree on the largest t − 2 columns cover all pairs of the rest.
        let (fixed, rest) = sizes.split_at(self.strength - 2);
        let binary = crate::construct::binary_pairs_rows(rest.len());
        // An orthogonal array has at most v + 1 columns, so more of them cost another row.
        let crowded = usize::from(rest.get(rest[0] + 1) == Some(&rest[0]));
        product(fixed) * (product(&rest[..2]) + crowded as f64).max(binary as f64)
    }
}

/// The binomial coefficient, as a float.
pub fn choose(n: usize, picked: usize) -> f64 {
    (0..picked).fold(1.0, |product, index| product * n.saturating_sub(index) as f64 / (index + 1) as f64)
}
