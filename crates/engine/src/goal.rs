//! What growth and the search work toward.

use itertools::Itertools;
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
    /// The groups may come as a problem has them.
    pub fn new(rules: Rules, groups: Vec<Group>, given: Suite) -> Self {
        let tidy = groups.into_iter().map(|Group { columns, strength }| Group {
            strength: strength.min(columns.len()),
            columns: columns.into_iter().sorted().collect(),
        });
        // A tuple may fit only into rows where every longer one has an absent value, so shorter ones are asked for too.
        let strengths =
            |group: &Group| if rules.absent.is_empty() { group.strength.max(1) } else { 1 }..=group.strength;
        let all = tidy.flat_map(|group| strengths(&group).map(move |strength| Group { strength, ..group.clone() }));
        let mut groups: Vec<Group> = Vec::new();
        for group in all.sorted_by_key(|group| std::cmp::Reverse((group.strength, group.columns.len()))) {
            let includes = |earlier: &Group| {
                earlier.strength == group.strength
                    && group.columns.iter().all(|column| earlier.columns.binary_search(column).is_ok())
            };
            if !groups.iter().any(includes) {
                groups.push(group);
            }
        }
        Self { rules, groups, given }
    }

    pub fn plain(shape: &Shape) -> Self {
        let all = Group { columns: (0..shape.columns()).collect(), strength: shape.strength };
        Self { rules: Rules::none(&shape.sizes), groups: vec![all], given: Suite::new(shape.columns()) }
    }

    /// The shape of each group.
    pub fn shapes(&self) -> impl Iterator<Item = Shape> {
        self.groups.iter().map(|group| Shape::of_group(&self.rules.sizes, group))
    }
}
