//! The traces that a job found: packed, until they are written as JSON Lines.

use std::io::{self, Write};
use std::sync::{Arc, mpsc};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tway_jobs::Failure;
use tway_model::quoted;

use crate::concrete::{CHOICES, Tally, unpack};
use crate::lower::Messages;
use crate::model::{Domain, Step, Variable};
use crate::request::{Loaded, Request};

/// Of the outcome and of each line.
pub const VERSION: u32 = 1;
/// More would only wait for the one that writes.
const MAX_THREADS: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Traces {
    pub(crate) version: u32,
    pub(crate) request: Arc<Request>,
    pub tally: Tally,
    pub(crate) chunks: Vec<String>,
}

impl Traces {
    pub fn write(&self, threads: usize, out: &mut dyn Write) -> io::Result<()> {
        if self.version > VERSION {
            return Err(io::Error::other("a later release of tway made these traces; fetch them with that"));
        }
        let layout = &Layout::new(self.request.loaded().map_err(io::Error::other)?);
        let threads = threads.clamp(1, MAX_THREADS);
        if threads == 1 {
            return self.chunks.iter().try_for_each(|chunk| out.write_all(&layout.render(chunk)?));
        }
        std::thread::scope(|scope| {
            let lanes = (0..threads).map(|lane| {
                let (sender, receiver) = mpsc::sync_channel(2);
                let mut own = self.chunks.iter().skip(lane).step_by(threads);
                scope.spawn(move || own.all(|chunk| sender.send(layout.render(chunk)).is_ok()));
                receiver
            });
            let lanes = lanes.collect_vec();
            (0..self.chunks.len())
                .try_for_each(|at| out.write_all(&lanes[at % threads].recv().map_err(io::Error::other)??))
        })
    }

    /// How many traces there are, through which guides, and the steps that none takes.
    pub fn summary(&self) -> Result<String, Failure> {
        const NAMED: usize = 10;
        let (Loaded { model, regions, .. }, tally) = (self.request.loaded()?, &self.tally);
        let Tally { symbolic, concrete, unguided, .. } = tally;
        let mut lines = vec![format!(
            "{symbolic} symbolic traces of at most {} steps, {concrete} concrete, each replayed",
            model.depth
        )];
        for &guide in regions.iter().flatten() {
            lines.push(format!("{} through the guide {}", tally.through[guide], quoted(&model.guides[guide].name)));
        }
        if !model.guides.is_empty() && regions.contains(&None) {
            lines.push(format!("{unguided} left out by the guides; `--unguided` writes only those"));
        }
        let unused = model.steps.iter().zip(&tally.used).filter(|(_, used)| !**used).collect_vec();
        if !unused.is_empty() {
            let names = unused.iter().take(NAMED).map(|(step, _)| quoted(&step.name)).join(", ");
            lines.push(format!("in no trace: {names}{}", if unused.len() > NAMED { ", …" } else { "" }));
        }
        Ok(lines.join("\n"))
    }
}

/// What follows a piece of fixed text.
enum Slot {
    Number,
    /// The JSON of each code.
    Listed(Vec<String>),
    /// Of the signal with this number.
    Message(usize),
}

/// A step's JSON, with slots for what varies.
#[derive(Default)]
struct Form {
    slots: Vec<(String, Slot)>,
    tail: String,
}

fn json(text: &str) -> Json {
    text.into()
}

impl Form {
    fn new(step: &Step, lowered: bool) -> Self {
        let mut form = Self { tail: format!(r#"{{"name":{},"inputs":"#, json(&step.name)), ..Self::default() };
        form.object(step.inputs.iter());
        for (number, signal) in step.signals.iter().enumerate() {
            form.tail += if number == 0 { r#","signals":["# } else { "," };
            form.tail += &format!(r#"{{"{}":{}"#, if signal.sent { "send" } else { "expect" }, json(&signal.name));
            for (key, agent) in [("from", &signal.from), ("to", &signal.to)] {
                form.tail.extend(agent.as_ref().map(|agent| format!(r#","{key}":{}"#, json(agent))));
            }
            if !signal.fields.is_empty() {
                form.tail += r#","fields":"#;
                form.object(signal.fields.iter().map(|field| &field.0));
            }
            if lowered {
                form.tail += r#","message":"#;
                form.slot(Slot::Message(number));
            }
            form.tail += if number + 1 == step.signals.len() { "}]" } else { "}" };
        }
        if !step.metadata.is_empty() {
            form.tail += &format!(r#","metadata":{}"#, Json::Object(step.metadata.clone()));
        }
        form.tail += "}";
        form
    }

    fn slot(&mut self, slot: Slot) {
        self.slots.push((std::mem::take(&mut self.tail), slot));
    }

    fn object<'a>(&mut self, members: impl Iterator<Item = &'a Variable>) {
        self.tail += "{";
        for (number, Variable { name, domain }) in members.enumerate() {
            self.tail += &format!("{}{}:", if number == 0 { "" } else { "," }, json(name));
            self.slot(match domain {
                Domain::Range(_) | Domain::Integers(_) => Slot::Number,
                _ => Slot::Listed((0..=domain.span().1).map(|code| domain.json(code).to_string()).collect()),
            });
        }
        self.tail += "}";
    }
}

struct Layout<'a> {
    loaded: &'a Loaded,
    /// By guide and choice.
    heads: Vec<[String; 4]>,
    forms: Vec<Form>,
}

impl<'a> Layout<'a> {
    fn new(loaded: &'a Loaded) -> Self {
        let guides = [Json::Null].into_iter().chain(loaded.model.guides.iter().map(|guide| json(&guide.name)));
        let heads = guides.map(|guide| {
            CHOICES.map(|choice| format!(r#"{{"version":{VERSION},"guide":{guide},"choice":"{choice}","steps":["#))
        });
        let forms = loaded.model.steps.iter().map(|step| Form::new(step, loaded.rules.is_some()));
        Self { loaded, heads: heads.collect(), forms: forms.collect() }
    }

    fn render(&self, chunk: &str) -> io::Result<Vec<u8>> {
        unpack(chunk).and_then(|numbers| self.lines(&numbers)).ok_or_else(|| io::Error::other("the traces are damaged"))
    }

    fn lines(&self, numbers: &[i64]) -> Option<Vec<u8>> {
        let (mut out, mut at) = (Vec::with_capacity(40 * numbers.len()), 0);
        let mut messages = self.loaded.rules.as_ref().map(Messages::new);
        while let Some(&[guide, length]) = numbers[at..].first_chunk() {
            let (steps, rest) = numbers[at + 2..].split_at_checked(length as usize)?;
            at += steps.len() + 3;
            for _ in 0..*rest.first()? {
                out.extend_from_slice(self.heads.get(guide as usize)?.get(*numbers.get(at)? as usize)?.as_bytes());
                at += 1;
                for &step in steps {
                    let form = self.forms.get(step as usize)?;
                    for (text, slot) in &form.slots {
                        out.extend_from_slice(text.as_bytes());
                        match slot {
                            Slot::Number => serde_json::to_writer(&mut out, numbers.get(at)?).ok()?,
                            Slot::Listed(texts) => {
                                out.extend_from_slice(texts.get(*numbers.get(at)? as usize)?.as_bytes())
                            }
                            Slot::Message(number) => {
                                let signal = &self.loaded.model.steps[step as usize].signals[*number];
                                let fields = &numbers[at - signal.fields.len()..at];
                                let message =
                                    messages.as_mut()?.lower((step as usize, *number), signal, fields).ok()?;
                                out.extend_from_slice(message.as_bytes());
                                continue;
                            }
                        }
                        at += 1;
                    }
                    out.extend_from_slice(form.tail.as_bytes());
                    out.push(b',');
                }
                out.pop_if(|last| *last == b',');
                out.extend_from_slice(b"]}\n");
            }
        }
        Some(out)
    }
}
