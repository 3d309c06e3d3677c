//! A model without its names: what the engine solves, and what a job's request holds.
//!
//! Columns, values and constraints are numbered as in the model that the problem came from.

use serde::{Deserialize, Serialize};

use crate::{Cell, Suite};

/// Which rows are valid, and which tuples they must cover.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Problem {
    /// The number of values of each column.
    pub sizes: Vec<usize>,
    /// Every tuple of this many units that a valid row can hold must occur. A unit is a component, or a column that is
    /// in no component and not left out. If there are fewer units, all their combinations must occur.
    pub strength: usize,
    /// Columns that are not units. They count only in the groups that name them.
    pub left_out: Vec<usize>,
    /// Further tuples that must occur.
    pub groups: Vec<Group>,
    pub components: Vec<Component>,
    pub logic: Logic,
    /// Values that stand for "does not apply". No tuple that has one is required.
    pub absent: Vec<(usize, Cell)>,
    /// Invalid inputs. A row holds at most one, and then covers only the tuples that include it.
    pub negative: Vec<(usize, Cell)>,
    /// For some columns, how likely each value is to be chosen where the choice does not affect coverage.
    pub weights: Vec<(usize, Vec<u32>)>,
}

impl Problem {
    /// A problem in which every row is valid and every tuple is required.
    pub fn plain(sizes: Vec<usize>, strength: usize) -> Self {
        Self { sizes, strength, ..Self::default() }
    }
}

/// Every tuple of `strength` of these columns that a valid row can hold must occur.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    pub columns: Vec<usize>,
    pub strength: usize,
}

/// Columns that get a seed suite of their own, whose rows then act as the values of one unit. Components may overlap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Component {
    /// For messages.
    pub name: String,
    /// All its columns, those of its inner components too.
    pub columns: Vec<usize>,
    pub seed: Seed,
    /// The components that it is made of. Like its other columns, they are the units of its seed.
    pub inner: Vec<Component>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seed {
    /// Generated at this strength. The number of its units makes it exhaustive.
    Strength(usize),
    /// These rows and no others, with a cell for each of the component's columns.
    Tests(Suite),
}

/// The constraints, as a circuit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Logic {
    /// The inputs of a gate come before it.
    pub gates: Vec<Gate>,
    /// One for each constraint of the model, in order. A row is valid if all are true.
    pub rules: Vec<Signal>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    /// The column has one of these values, which ascend.
    In { column: usize, values: Vec<Cell> },
    /// All inputs are true. Without inputs, it is always true.
    And(Vec<Signal>),
}

/// The output of a gate or its negation: twice the gate's number, plus one if negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Signal(u32);

impl Signal {
    pub fn of(gate: usize) -> Self {
        Self(2 * gate as u32)
    }

    pub fn gate(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_negated(self) -> bool {
        self.0 % 2 == 1
    }
}

impl std::ops::Not for Signal {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}
