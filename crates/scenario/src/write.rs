//! Writes packed traces as JSON Lines.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};

use serde_json::Value as Json;
use tway_jobs::{Failure, Part};

use crate::chunk::unpack;
use crate::concrete::CHOICES;
use crate::lower::Messages;
use crate::model::{Behaviour, Domain, Step, Variable};
use crate::request::Request;
use crate::traces::{Traces, VERSION};

pub const LINE_VERSION: u32 = 1;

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
        form.tail += "},";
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

/// The steps of the last concrete trace in one position, of which the next one there keeps most.
#[derive(Default)]
struct Line {
    /// Each step is followed by a comma.
    text: Vec<u8>,
    ends: Vec<usize>,
}

pub struct TraceWriter<'a> {
    model: &'a Behaviour,
    /// By guide and choice.
    heads: Vec<[String; 4]>,
    forms: Vec<Form>,
    messages: Option<Messages<'a>>,
    lines: Vec<Line>,
    /// Of the chunks.
    version: u32,
    /// A digest of each chunk so far.
    written: Vec<u64>,
}

fn digest(chunk: &Part) -> u64 {
    let mut hasher = DefaultHasher::new();
    chunk.hash(&mut hasher);
    hasher.finish()
}

fn damaged() -> io::Error {
    io::Error::other("the traces are damaged")
}

fn take<'n>(numbers: &mut &'n [i64], count: usize) -> io::Result<&'n [i64]> {
    numbers.split_off(..count).ok_or_else(damaged)
}

fn next(numbers: &mut &[i64]) -> io::Result<usize> {
    Ok(take(numbers, 1)?[0] as usize)
}

impl<'a> TraceWriter<'a> {
    pub fn new(request: &'a Request) -> Result<Self, Failure> {
        let loaded = request.loaded()?;
        let (model, messages) = (&loaded.model, loaded.rules.as_ref().map(Messages::unchecked));
        let guides = [Json::Null].into_iter().chain(model.guides.iter().map(|guide| json(&guide.name)));
        let heads = guides.map(|guide| {
            CHOICES.map(|choice| format!(r#"{{"version":{LINE_VERSION},"guide":{guide},"choice":"{choice}","steps":["#))
        });
        let forms = model.steps.iter().map(|step| Form::new(step, messages.is_some())).collect();
        let (lines, written) = Default::default();
        Ok(Self { model, heads: heads.collect(), forms, messages, lines, version: VERSION, written })
    }

    /// Writes the next chunks of a job that is still running.
    pub fn write(&mut self, chunks: &[Part], out: &mut dyn Write) -> io::Result<()> {
        let mut numbers = Vec::new();
        for chunk in chunks {
            unpack(chunk, &mut numbers).ok_or_else(damaged)?;
            self.write_numbers(&numbers, out)?;
            self.written.push(digest(chunk));
        }
        out.flush()
    }

    /// Writes what is left of the outcome.
    pub fn finish(&mut self, traces: &Traces, out: &mut dyn Write) -> io::Result<()> {
        if traces.version > VERSION {
            return Err(io::Error::other("a later release of tway made these traces; fetch them with that"));
        }
        let again = self.written.get(traces.taken..).ok_or_else(damaged)?;
        let parted = traces.chunks.split_at_checked(again.len());
        let Some((_, rest)) = parted.filter(|(chunks, _)| chunks.iter().map(digest).eq(again.iter().copied())) else {
            return Err(io::Error::other("the cluster changed its release midway; `tway job fetch` gets all traces"));
        };
        self.version = traces.version;
        self.write(rest, out)
    }

    fn write_numbers(&mut self, mut numbers: &[i64], out: &mut dyn Write) -> io::Result<()> {
        let numbers = &mut numbers;
        while !numbers.is_empty() {
            let (guide, length) = (next(numbers)?, next(numbers)?);
            let steps = take(numbers, length)?;
            for position in 0..next(numbers)? {
                let choice = next(numbers)?;
                let kept = if self.version > 1 { next(numbers)? } else { 0 };
                self.rewrite(position, steps, kept, numbers).ok_or_else(damaged)?;
                let (head, text) =
                    (self.heads.get(guide).and_then(|heads| heads.get(choice)), &self.lines[position].text);
                out.write_all(head.ok_or_else(damaged)?.as_bytes())?;
                out.write_all(&text[..text.len().saturating_sub(1)])?;
                out.write_all(b"]}\n")?;
            }
        }
        Ok(())
    }

    fn rewrite(&mut self, position: usize, steps: &[i64], kept: usize, numbers: &mut &[i64]) -> Option<()> {
        self.lines.resize_with(self.lines.len().max(position + 1), Line::default);
        let (Line { text, ends }, mut at) = (&mut self.lines[position], 0);
        text.truncate(ends.get(..kept)?.last().copied().unwrap_or(0));
        ends.truncate(kept);
        for step in steps.get(kept..)?.iter().map(|&step| step as usize) {
            let form = self.forms.get(step)?;
            for (before, slot) in &form.slots {
                text.extend_from_slice(before.as_bytes());
                match slot {
                    Slot::Number => serde_json::to_writer(&mut *text, numbers.get(at)?).ok()?,
                    Slot::Listed(texts) => text.extend_from_slice(texts.get(*numbers.get(at)? as usize)?.as_bytes()),
                    Slot::Message(number) => {
                        let signal = &self.model.steps[step].signals[*number];
                        let fields = &numbers[at - signal.fields.len()..at];
                        let message = self.messages.as_mut()?.lower((step, *number), signal, fields).ok()?;
                        text.extend_from_slice(message.as_bytes());
                        continue;
                    }
                }
                at += 1;
            }
            text.extend_from_slice(form.tail.as_bytes());
            ends.push(text.len());
        }
        *numbers = &numbers[at..];
        Some(())
    }
}
