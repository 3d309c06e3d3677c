//! Base choice, and how long tests hold their inputs.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::quoted;
use crate::formats::native::node::Node;
use crate::formats::native::write::{list, string};
use crate::{Cell, Error, Model, Parameter};

/// Which tests a suite needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Criterion {
    /// Every combination of t values.
    #[default]
    TWay,
    /// A base test, and each other value with the rest at base.
    BaseChoice,
}

impl Criterion {
    pub const NAMES: [(&'static str, Self); 2] = [("t-way", Self::TWay), ("base-choice", Self::BaseChoice)];
}

impl Parameter {
    /// The values that are marked as base values, or else the first that is not negative.
    pub fn base_values(&self) -> Vec<Cell> {
        let values = (0..Cell::MAX).zip(&self.values);
        let marked: Vec<_> = values.clone().filter(|(_, value)| value.base).map(|(cell, _)| cell).collect();
        let first = values.filter(|(_, value)| !value.negative).take(1).map(|(cell, _)| cell);
        if marked.is_empty() { first.collect() } else { marked }
    }
}

/// The `[timing]` table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    /// The controller's scan cycle.
    pub cycle: Option<Time>,
    /// The choices for how long a test holds its inputs. There is at least one, and none is shorter than a cycle.
    pub hold: Vec<Time>,
}

/// A duration above zero.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Time {
    /// As the user wrote it.
    pub text: String,
    pub duration: Duration,
}

impl Timing {
    /// The name of the column that a timed suite gains.
    pub const COLUMN: &str = "hold";

    pub(crate) fn from_node(node: Node, model: &Model) -> Result<Self, Error> {
        node.allow(&["cycle", "hold"])?;
        if model.parameters.iter().any(|parameter| parameter.name == Self::COLUMN) {
            return Err(node.error("a timed suite has a column `hold` of its own; rename the parameter"));
        }
        let mut timing = Self { cycle: node.get("cycle").map(Time::from_node).transpose()?, hold: Vec::new() };
        for item in node.items_of("hold") {
            let time = Time::from_node(item)?;
            if timing.cycle.as_ref().is_some_and(|cycle| time.duration < cycle.duration) {
                return Err(item.error(format!("{} is shorter than one cycle; hold for longer", quoted(&time.text))));
            }
            if timing.hold.iter().any(|earlier| earlier.duration == time.duration) {
                return Err(item.error(format!("the time {} is listed twice; remove one", quoted(&time.text))));
            }
            timing.hold.push(time);
        }
        if timing.hold.is_empty() { Err(node.expected("`hold` with at least one time")) } else { Ok(timing) }
    }

    pub(crate) fn to_toml(&self) -> String {
        let cycle = self.cycle.as_ref().map_or(String::new(), |cycle| format!("cycle = {}\n", string(&cycle.text)));
        format!("[timing]\n{cycle}hold = {}\n", list(self.hold.iter().map(|time| string(&time.text))))
    }
}

impl Time {
    fn from_node(node: Node) -> Result<Self, Error> {
        let text = node.value()?.text;
        let duration = humantime::parse_duration(&text).ok().filter(|duration| !duration.is_zero());
        let duration = duration.ok_or_else(|| node.expected("a time above zero, such as \"500ms\" or \"6s\","))?;
        Ok(Self { text, duration })
    }
}
