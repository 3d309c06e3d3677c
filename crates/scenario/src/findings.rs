//! What a check found, for people and as JSON.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tway_model::quoted;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Findings {
    pub version: u32,
    pub depth: usize,
    /// Whether the search saw every state of any depth, so that there is nothing more to find.
    pub complete: bool,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    NeverRuns,
    GoalNotReached,
    Deadlock,
    /// A deadlock was neither found nor ruled out.
    Undecided,
    OutOfRange,
    Overlap,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    /// For a deadlock, the step before it.
    pub steps: Vec<String>,
    pub variable: Option<String>,
    /// A file and line.
    pub place: String,
    /// Whether it holds at any depth, or only up to the one searched.
    pub always: bool,
    pub witness: Option<Vec<WitnessStep>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WitnessStep {
    pub name: String,
    /// A JSON object, as text since a task's output cannot hold free-form values.
    pub inputs: String,
}

impl Findings {
    pub fn to_json(&self) -> Json {
        let step = |step: &WitnessStep| json!({"name": step.name, "inputs": step.inputs.parse::<Json>().ok()});
        let mut whole = json!(self);
        for (at, finding) in self.findings.iter().enumerate() {
            whole["findings"][at]["witness"] =
                finding.witness.as_ref().map(|all| Json::from_iter(all.iter().map(step))).into();
        }
        whole
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let reach = |always| if always { "at any depth".into() } else { format!("up to depth {}", self.depth) };
        for Finding { kind, steps, variable, place, always, witness } in &self.findings {
            let names = steps.iter().map(|name| quoted(name)).join(" and ");
            let after = if steps.is_empty() { "at the start".into() } else { format!("after {names}") };
            let what = match kind {
                Kind::NeverRuns if *always => format!("{names} can never run, at any depth"),
                Kind::NeverRuns => format!("{names} never runs {}", reach(false)),
                Kind::GoalNotReached => format!("the goal is not reached {}", reach(*always)),
                Kind::Deadlock => format!("deadlock {after}: the goal does not hold, and no step can run"),
                Kind::Undecided => format!("a deadlock {after} was neither found nor ruled out"),
                Kind::OutOfRange => {
                    format!("{names} takes {} out of its range", quoted(variable.as_deref().unwrap_or("")))
                }
                Kind::Overlap => format!("the preconditions of {names} overlap for the same signal"),
            };
            writeln!(f, "{place}: {what}")?;
            if let Some(steps) = witness.as_ref().filter(|steps| *always && !steps.is_empty()) {
                let shown = |step: &WitnessStep| format!("{} {}", step.name, step.inputs).replace(" {}", "");
                writeln!(f, "  shortest witness: {}", steps.iter().map(shown).join(", "))?;
            }
        }
        match self.findings.len() {
            0 => writeln!(f, "no findings {}", reach(self.complete)),
            count => writeln!(
                f,
                "{count} finding{}, and no other {}",
                if count > 1 { "s" } else { "" },
                reach(self.complete)
            ),
        }
    }
}
