//! Steps that move tokens between places, and their text in the native format.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use toml::{Table, Value};
use tway_model::ValueKind;
use tway_model::expr::name_text;

use super::code::Branch;
use crate::model::{Domain, Variable};
use crate::read::MAX_DEPTH;

/// The most paths that may wait at one place. `check` reports a map that has more.
const MAX_TOKENS: i64 = 100;

#[derive(Clone, Default)]
pub struct Transition {
    pub name: String,
    pub takes: Vec<String>,
    pub gives: Vec<String>,
    pub branch: Branch,
    pub signals: Vec<Table>,
    pub metadata: Table,
}

#[derive(Default)]
pub struct Net {
    pub transitions: Vec<Transition>,
    /// Places with a token at the start. These and triggers need not be empty at the end.
    pub starts: BTreeSet<String>,
    /// With the place of the path that must be waiting for the trigger to count, if there is one.
    pub triggers: BTreeMap<String, Option<String>>,
}

pub fn table<const N: usize>(entries: [(&str, Value); N]) -> Table {
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn declaration(domain: &Domain) -> Table {
    match domain {
        Domain::Boolean => table([("values", vec![false, true].into())]),
        Domain::Texts(values) => table([("values", values.iter().map(|value| &*value.text).collect_vec().into())]),
        _ => table([("range", vec![domain.span().0, domain.span().1].into())]),
    }
}

/// The most steps that a token in a place leads to. The tokens that a step takes share it and all that follows.
fn steps_from<'a>(
    place: &'a str,
    takers: &HashMap<&str, Vec<&'a Transition>>,
    known: &mut HashMap<&'a str, f64>,
    depth: usize,
) -> f64 {
    if depth > 0 && !known.contains_key(place) {
        // A loop that comes back here counts nothing more.
        known.insert(place, 0.0);
        let ways = takers.get(place).into_iter().flatten().map(|step| {
            let after: f64 = step.gives.iter().map(|next| steps_from(next, takers, known, depth - 1)).sum();
            (1.0 + after) / step.takes.len() as f64
        });
        let most = ways.fold(0.0, f64::max).min(MAX_DEPTH as f64);
        known.insert(place, most);
    }
    known.get(place).copied().unwrap_or(0.0)
}

impl Net {
    /// A variable without an initial code becomes an input of a first step.
    pub fn text(self, variables: &[Variable], initial: &[Option<i64>]) -> String {
        let (mut declared, mut inputs, mut set) = (Table::new(), Table::new(), Table::new());
        for (Variable { name, domain }, &initial) in variables.iter().zip(initial) {
            let (mut entry, code) = (declaration(domain), initial.unwrap_or(domain.span().0));
            if initial.is_none() {
                inputs.insert(format!("initial.{name}"), entry.clone().into());
                set.insert(name.clone(), name_text(&format!("initial.{name}")).to_string().into());
            }
            let value = match domain {
                Domain::Boolean => (code != 0).into(),
                Domain::Texts(values) => values[code as usize].text.as_str().into(),
                _ => code.into(),
            };
            entry.insert("initial".into(), value);
            declared.insert(name.clone(), entry.into());
        }
        let places = self.transitions.iter().flat_map(|step| step.takes.iter().chain(&step.gives));
        let places = places.chain(self.triggers.keys()).unique().collect_vec();
        for &place in &places {
            let mut entry = declaration(&Domain::Range((0, MAX_TOKENS)));
            entry.insert("initial".into(), i64::from(self.starts.contains(place)).into());
            declared.insert(place.clone(), entry.into());
        }
        let phases = ["new", "ready", "begun"].map(|text| tway_model::Value::new(text, ValueKind::Text));
        let mut phase = declaration(&Domain::Texts(phases.into()));
        phase.insert("initial".into(), if inputs.is_empty() { "ready" } else { "new" }.into());
        declared.insert("map.phase".into(), phase.into());

        let (mut steps, mut names) = (Vec::new(), BTreeSet::new());
        if !inputs.is_empty() {
            set.insert("map.phase".into(), r#""ready""#.into());
            let (name, when) = ("initialise", r#"map.phase == "new""#);
            names.insert(name.to_owned());
            steps.push(table([
                ("name", name.into()),
                ("inputs", inputs.into()),
                ("when", when.into()),
                ("then", set.into()),
            ]));
        }
        for transition in &self.transitions {
            let mut candidates =
                [transition.name.clone()].into_iter().chain((2..).map(|n| format!("{} #{n}", transition.name)));
            steps.push(self.step(candidates.find(|name| names.insert(name.clone())).unwrap_or_default(), transition));
        }
        let busy =
            places.into_iter().filter(|place| !self.starts.contains(*place) && !self.triggers.contains_key(*place));
        let goal = [r#"map.phase == "begun""#.into()]
            .into_iter()
            .chain(busy.map(|place| format!("{place} == 0")))
            .join(" && ");
        let depth = steps.len().max(self.most_steps() + steps.len() - self.transitions.len()).min(MAX_DEPTH);
        let search = table([("goal", goal.into()), ("depth", (depth as i64).into())]);
        table([("variables", declared.into()), ("steps", steps.into()), ("search", search.into())]).to_string()
    }

    /// No run without a loop is longer. Paths that meet at an OR join each take the steps after it.
    fn most_steps(&self) -> usize {
        let takers = self.transitions.iter().flat_map(|step| step.takes.iter().map(move |place| (&**place, step)));
        let (takers, mut known) = (takers.into_group_map(), HashMap::new());
        self.starts.iter().map(|start| steps_from(start, &takers, &mut known, MAX_DEPTH)).sum::<f64>().ceil() as usize
    }

    fn step(&self, name: String, Transition { takes, gives, branch, signals, metadata, .. }: &Transition) -> Table {
        let count = |places: &[String], place| places.iter().filter(|other| *other == place).count();
        let mut when = takes.iter().unique().map(|place| format!("{place} >= {}", count(takes, place))).collect_vec();
        let mut then: Table = branch.then.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect();
        for place in takes.iter().chain(gives).unique() {
            let value = match (count(gives, place) as i64 - count(takes, place) as i64, self.triggers.get(place)) {
                (1.., Some(Some(waiting))) => format!("{place} + count({waiting} > {place})"),
                (change @ ..=0, _) => format!("{place} - {}", -change),
                (change, _) => format!("{place} + {change}"),
            };
            then.insert(place.clone(), value.into());
        }
        if takes.iter().any(|place| self.starts.contains(place)) {
            when.push(r#"map.phase != "new""#.into());
            then.insert("map.phase".into(), r#""begun""#.into());
        }
        when.extend(branch.when.iter().filter(|condition| *condition != "(true)").cloned());
        let mut step = table([("name", name.into()), ("when", when.join(" && ").into()), ("then", then.into())]);
        step.extend((!signals.is_empty()).then(|| ("signals".to_owned(), Value::from(signals.clone()))));
        step.extend((!metadata.is_empty()).then(|| ("metadata".to_owned(), Value::from(metadata.clone()))));
        step
    }
}
