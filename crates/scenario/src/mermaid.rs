//! Draws a written trace as a Mermaid sequence diagram.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value as Json};
use tway_model::{Error, Source};

use crate::write::LINE_VERSION;

#[derive(Deserialize)]
struct Trace {
    version: Option<u32>,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    name: String,
    #[serde(default)]
    inputs: Map<String, Json>,
    #[serde(default)]
    signals: Vec<Signal>,
}

#[derive(Deserialize)]
struct Signal {
    send: Option<String>,
    expect: Option<String>,
    from: Option<String>,
    to: Option<String>,
    #[serde(default)]
    fields: Map<String, Json>,
}

impl Signal {
    fn agents(&self) -> [&str; 2] {
        let [from, to] = if self.send.is_some() { ["Test", "System"] } else { ["System", "Test"] };
        [self.from.as_deref().unwrap_or(from), self.to.as_deref().unwrap_or(to)]
    }
}

/// Anything that Mermaid or HTML could act on is written as the number of its character.
fn escaped(text: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || " _.,()=-".contains(c);
    text.chars().map(|c| if plain(c) { c.into() } else { format!("#{};", u32::from(c)) }).collect()
}

fn call(name: &str, values: &Map<String, Json>) -> String {
    let shown = |value: &Json| value.as_str().map_or_else(|| value.to_string(), String::from);
    let values = values.iter().map(|(name, value)| format!("{name}={}", shown(value))).join(", ");
    escaped(&if values.is_empty() { name.into() } else { format!("{name}({values})") })
}

/// `number` counts the traces of the file from 1.
pub fn draw(source: &Source, number: usize) -> Result<String, Error> {
    let mut traces = source.lines().filter(|(_, text)| !text.trim().is_empty());
    let count = traces.clone().count();
    let missing = || source.error(format!("there is no trace {number}; the file has {count}"));
    let (line, text) = number.checked_sub(1).and_then(|skipped| traces.nth(skipped)).ok_or_else(missing)?;
    let trace: Trace = serde_json::from_str(text).map_err(|error| {
        source.error_on(line, format!("not a trace: {error}; name a file from `tway scenario generate`"))
    })?;
    if trace.version > Some(LINE_VERSION) {
        return Err(source.error_on(line, "a later release wrote this trace; upgrade tway to read it"));
    }
    let mut agents = trace.steps.iter().flat_map(|step| &step.signals).flat_map(Signal::agents).unique().collect_vec();
    agents.extend(agents.is_empty().then_some("System"));
    let mut lines =
        (0..).zip(&agents).map(|(at, name)| format!("participant a{at} as {}", escaped(name))).collect_vec();
    let everyone = if agents.len() > 1 { format!("a0,a{}", agents.len() - 1) } else { "a0".into() };
    for step in &trace.steps {
        lines.push(format!("Note over {everyone}: {}", call(&step.name, &step.inputs)));
        for signal in &step.signals {
            let [from, to] = signal.agents().map(|name| agents.iter().take_while(|agent| **agent != name).count());
            let (arrow, name) = (if signal.send.is_some() { "->>" } else { "-->>" }, signal.send.as_ref());
            let name = name.or(signal.expect.as_ref()).map_or("", String::as_str);
            lines.push(format!("a{from}{arrow}a{to}: {}", call(name, &signal.fields)));
        }
    }
    Ok(format!("sequenceDiagram\n    {}\n", lines.join("\n    ")))
}
