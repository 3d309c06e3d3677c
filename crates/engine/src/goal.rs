//! What growth and the search work toward.

use serde::{Deserialize, Serialize};
use tway_model::Suite;
use tway_model::problem::Group;

use crate::Shape;
use crate::logic::Rules;

/// Valid rows that hold every required tuple of some groups of columns.
#[derive(Serialize, Deserialize)]
pub(crate) struct Goal {
    pub rules: Rules,
    /// The strongest first. The columns of each ascend.
    pub groups: Vec<Group>,
    /// The first rows of the suite. Only their empty cells may change.
    pub given: Suite,
}

impl Goal {
    pub fn plain(shape: &Shape) -> Self {
        let all = Group { columns: (0..shape.columns()).collect(), strength: shape.strength };
        Self { rules: Rules::none(&shape.sizes), groups: vec![all], given: Suite::new(shape.columns()) }
    }

    /// The shape of each group.
    pub fn shapes(&self) -> impl Iterator<Item = Shape> {
        self.groups.iter().map(|group| Shape::of_group(&self.rules.sizes, group))
    }
}
