//! From a model to the problem that the engine solves.

mod circuit;
mod logic;

use std::collections::BTreeSet;

use crate::expr::Expr;
use crate::problem::{self, Group, Logic, Seed};
use crate::{Cell, Component, Criterion, Error, Model, Problem, Seeding, Value, ValueKind};

impl Model {
    /// What the engine must solve. The strength is the one asked for, the model's own, or 2 where there are pairs.
    /// Base choice promises only 1.
    pub fn problem(&self, strength: Option<usize>) -> Result<Problem, Error> {
        let is_base_choice = self.criterion == Criterion::BaseChoice;
        let usual = if is_base_choice { 1 } else { self.strength.unwrap_or(self.parameters.len().min(2)) };
        let strength = strength.unwrap_or(usual);
        // Base choice combines no components, but their given tests still say which rows are valid.
        let tests: Vec<_> =
            self.components.iter().filter(|_| is_base_choice).flat_map(Component::given_tests).collect();
        let conditions = self.constraints.iter().map(|constraint| &constraint.expr).chain(&tests);
        let logic = self.lower(conditions).map_err(|number| match self.constraints.get(number) {
            Some(constraint) => {
                constraint.error("this constraint has too many cases; narrow its ranges, or split it up")
            }
            None => Error::new("the model", None, "a component has too many given tests for base choice"),
        })?;
        let groups = self.groups.iter().cloned().chain(self.groups_by_own_strength(strength));
        let weighted = self.parameters.iter().enumerate().filter(|(_, p)| p.values.iter().any(|v| v.weight != 1));
        Ok(Problem {
            sizes: self.sizes(),
            strength,
            left_out: self.strengths.iter().filter(|(_, own)| **own < strength).map(|(&column, _)| column).collect(),
            groups: groups.filter(|_| !is_base_choice).collect(),
            components: self.components.iter().filter(|_| !is_base_choice).map(|part| part.lowered(strength)).collect(),
            logic,
            absent: self.cells_where(|value| value.kind == ValueKind::Absent),
            negative: self.cells_where(|value| value.negative),
            weights: weighted.map(|(column, p)| (column, p.values.iter().map(|v| v.weight).collect())).collect(),
        })
    }

    /// A circuit with a rule for each of these conditions on the parameters, or the number of one that is too large.
    pub fn lower<'a>(&'a self, conditions: impl Iterator<Item = &'a Expr>) -> Result<Logic, usize> {
        logic::lower(&self.parameters, conditions)
    }

    /// A set of k parameters is covered if each has a strength of at least k.
    fn groups_by_own_strength(&self, default: usize) -> impl Iterator<Item = Group> {
        let others: BTreeSet<_> = self.strengths.values().copied().filter(|&own| own != default && own > 0).collect();
        others.into_iter().filter_map(move |own| {
            let reaches = |column: &usize| self.strengths.get(column).copied().unwrap_or(default) >= own;
            let columns: Vec<_> = (0..self.parameters.len()).filter(reaches).collect();
            (own < default || own <= columns.len()).then(|| Group { strength: own.min(columns.len()), columns })
        })
    }

    fn cells_where(&self, matches: impl Fn(&Value) -> bool) -> Vec<(usize, Cell)> {
        let mut cells = Vec::new();
        for (column, parameter) in self.parameters.iter().enumerate() {
            cells.extend(
                (0..Cell::MAX)
                    .zip(&parameter.values)
                    .filter(|(_, value)| matches(value))
                    .map(|(cell, _)| (column, cell)),
            );
        }
        cells
    }
}

impl Component {
    /// For each component with given tests, here or further in, the condition that a row has one of them.
    fn given_tests(&self) -> Vec<Expr> {
        let Seeding::Tests(tests) = &self.seeding else {
            return self.inner.iter().flat_map(Self::given_tests).collect();
        };
        let is_test = |row: &[Cell]| {
            Expr::All(self.columns.iter().zip(row).map(|(&column, &cell)| Expr::Is(column, vec![cell])).collect())
        };
        vec![Expr::Any(tests.rows().map(is_test).collect())]
    }

    fn lowered(&self, outer_strength: usize) -> problem::Component {
        let strength = if let Seeding::Strength(own) = self.seeding { own } else { outer_strength };
        let seed = match &self.seeding {
            Seeding::Tests(suite) => Seed::Tests(suite.clone()),
            Seeding::All => Seed::Strength(self.units()),
            Seeding::Inherited | Seeding::Strength(_) => Seed::Strength(strength.min(self.units())),
        };
        let inner = self.inner.iter().map(|inner| inner.lowered(strength)).collect();
        problem::Component { name: self.name.clone(), columns: self.columns.clone(), seed, inner }
    }
}
