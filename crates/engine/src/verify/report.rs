//! What a check finds.

use serde::{Deserialize, Serialize};
use tway_model::Cell;

use crate::structure::{Breach, InvalidRow};

/// What a suite covers. Rows that are not valid cover nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// If the model has no valid row at all, the reasons.
    pub conflict: Option<Vec<Breach>>,
    pub invalid_rows: Vec<InvalidRow>,
    /// The columns and values that no valid row has.
    pub impossible_values: Vec<(usize, Cell)>,
    /// The sums over the levels that the model demands.
    pub required: u128,
    pub missing: u128,
    /// The first missing tuples of those levels, each as columns with their values.
    pub listed: Vec<Vec<(usize, Cell)>>,
    pub levels: Vec<Level>,
}

/// The coverage of some columns at one strength.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Level {
    pub scope: Scope,
    pub strength: usize,
    /// Whether the model asks for it. The others are for information.
    pub demanded: bool,
    /// The tuples that a valid row can hold.
    pub required: u128,
    pub missing: u128,
    /// The first missing tuples in the model's order.
    pub listed: Vec<Vec<(usize, Cell)>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// The values of all parameters that count.
    Values,
    /// The same, as if components with given tests could have any tests.
    ValuesBeyondGivenTests,
    /// The values of the parameters of a group or a component.
    Group(Vec<usize>),
    /// Whole tests of components, and the values of the parameters outside them.
    ComponentTests,
    /// The tuples that have a negative value.
    Negatives,
}

impl Coverage {
    /// Whether every row is valid and nothing that the model demands is missing.
    pub fn is_complete(&self) -> bool {
        self.conflict.is_none() && self.invalid_rows.is_empty() && self.missing == 0
    }

    /// The highest strength at which every possible tuple of values occurs, whatever tests were given.
    pub fn full_strength(&self) -> usize {
        let beyond = self.levels.iter().any(|level| level.scope == Scope::ValuesBeyondGivenTests);
        let scope = if beyond { Scope::ValuesBeyondGivenTests } else { Scope::Values };
        let complete = self.levels.iter().filter(|level| level.scope == scope && level.missing == 0);
        complete.map(|level| level.strength).max().unwrap_or(0)
    }

    /// Complete tuples imply complete shorter ones, except where a value occurs only beside parameters that do not
    /// apply. Such shorter tuples are required too.
    pub(crate) fn add_shorter_gaps(&mut self) {
        let values = || self.levels.iter().filter(|level| level.scope == Scope::Values);
        let demanded = values().find(|level| level.demanded).map_or(0, |level| level.strength);
        if let Some(level) = values().find(|level| self.missing == 0 && level.strength < demanded && level.missing > 0)
        {
            (self.required, self.missing, self.listed) =
                (self.required + level.missing, level.missing, level.listed.clone());
        }
    }

    /// A level of the same scope and strength as an earlier one is added to that.
    pub(crate) fn add(&mut self, level: Level, most_listed: usize) {
        if level.demanded {
            self.required = self.required.saturating_add(level.required);
            self.missing = self.missing.saturating_add(level.missing);
            self.listed.extend(level.listed.iter().take(most_listed - self.listed.len()).cloned());
        }
        match self
            .levels
            .iter_mut()
            .find(|earlier| (&earlier.scope, earlier.strength) == (&level.scope, level.strength))
        {
            Some(earlier) => {
                (earlier.required, earlier.missing) =
                    (earlier.required + level.required, earlier.missing + level.missing);
                earlier.listed.extend(level.listed.into_iter().take(most_listed - earlier.listed.len()));
            }
            None => self.levels.push(level),
        }
    }
}
