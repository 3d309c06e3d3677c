//! Rules that turn abstract signals into the messages of a real system.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use smallvec::SmallVec;
use tway_jobs::Failure;
use tway_model::expr::{Expr, Fault, Scalar, Type};
use tway_model::{Document, Error, Node, quoted, suggest};

use crate::model::{Behaviour, Codes, Domain, Signal, Variable};
use crate::read::{expression, place, scope};
use crate::request::File;

/// The name that the schema is known by. Nothing is ever loaded from it, or from any other address.
const SCHEMA_URL: &str = "tway://schema/interface.json";
const MAX_WIDTH: usize = 1000;
const MAX_REMEMBERED: usize = 10_000;

pub struct Rules {
    rules: BTreeMap<String, Rule>,
    schemas: boon::Schemas,
}

struct Rule {
    place: String,
    splits: Vec<Split>,
    message: Template,
    schema: Option<boon::SchemaIndex>,
}

struct Split {
    field: String,
    parts: Vec<Variable>,
    how: Cut,
}

enum Cut {
    /// Each part as a function of the field, and the field as a function of the parts.
    Arithmetic(Vec<Expr>, Expr),
    At(String),
}

enum Template {
    Constant(Json),
    /// Keeps the value's type.
    Value(String),
    /// Text, and then perhaps a name with the digits to pad its value to.
    Text(Vec<(String, Option<(String, usize)>)>),
    List(Vec<Template>),
    Object(Vec<(String, Template)>),
}

fn number(name: &str) -> Variable {
    Variable { name: name.into(), domain: Domain::Range((i64::MIN, i64::MAX)) }
}

impl Rules {
    pub fn read(file: &File, schema: Option<&File>, model: &Behaviour) -> Result<Self, Error> {
        let (source, mut compiler, mut schemas) = (file.source(), boon::Compiler::new(), boon::Schemas::new());
        compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
        compiler.enable_format_assertions();
        if let Some(File { name, text }) = schema {
            let json =
                serde_json::from_str(text).map_err(|e| Error::new(name, Some(e.line()), format!("not JSON: {e}")))?;
            compiler.add_resource(SCHEMA_URL, json).map_err(|error| Error::new(name, None, error.to_string()))?;
        }
        let document = Document::parse(&source)?;
        document.root().allow(&["signals"])?;
        let (signals, mut rules) = (model.steps.iter().flat_map(|step| &step.signals), BTreeMap::new());
        for node in document.root().entries_of("signals")? {
            node.allow(&["message", "split", "schema"])?;
            // One file of rules may serve several models, so a rule may have no signal.
            let uses = signals.clone().filter(|signal| signal.name == node.key).collect_vec();
            let Some(first) = uses.first() else { continue };
            let shared = first.fields.iter().map(|field| &*field.0.name);
            let shared =
                shared.filter(|name| uses.iter().all(|signal| signal.fields.iter().any(|f| f.0.name == *name)));
            let (mut names, mut splits) = (shared.map(String::from).collect_vec(), Vec::new());
            for entry in node.entries_of("split")? {
                known(entry.key, &names).map_err(|fault| entry.error(fault))?;
                let split = Split::read(entry)?;
                names.extend(split.parts.iter().map(|part| part.name.clone()));
                if let Some(name) = names.iter().duplicates().next() {
                    return Err(entry.error(format!("the name {} is taken; rename the part", quoted(name))));
                }
                splits.push(split);
            }
            let pointer = node.get("schema").map_or(Ok(""), Node::text)?.trim_start_matches('#');
            let schema = schema.map(|file| {
                compiler.compile(&format!("{SCHEMA_URL}#{pointer}"), &mut schemas).map_err(|error| {
                    Error::new(&file.name, None, format!("{error:#}; a schema must be valid, and refer only to itself"))
                })
            });
            let message = Template::read(node.require("message")?, &names)?;
            rules.insert(node.key.into(), Rule { place: place(node), splits, message, schema: schema.transpose()? });
        }
        match signals.map(|signal| &signal.name).filter(|name| !rules.contains_key(*name)).unique().collect_vec()[..] {
            [] => Ok(Self { rules, schemas }),
            ref missing => {
                let names = missing.iter().map(|name| quoted(name)).join(", ");
                Err(source.error(format!("there is no rule for {names}; add `[signals.NAME]` with a `message`")))
            }
        }
    }

    fn lower(&self, signal: &Signal, codes: &[i64], checked: bool) -> Result<Json, Failure> {
        let rule = &self.rules[&signal.name];
        let refused = |fault| Failure::Invalid(format!("{}: for {}, {fault}", rule.place, quoted(&signal.name)));
        let fields = signal.fields.iter().zip(codes).map(|((field, _), &code)| (&*field.name, field.domain.json(code)));
        let mut values: BTreeMap<_, _> = fields.collect();
        for split in &rule.splits {
            let parts = split.apply(&values[&*split.field]).map_err(refused)?;
            values.extend(split.parts.iter().map(|part| &*part.name).zip(parts));
        }
        let message = rule.message.fill(&values);
        let schema = rule.schema.filter(|_| checked);
        if let Some(error) = schema.and_then(|schema| self.schemas.validate(&message, schema).err()) {
            let causes = error.causes.iter().join("\n");
            return Err(refused(format!("the message {message} does not fit the schema:\n{causes}")));
        }
        Ok(message)
    }
}

fn known(name: &str, names: &[String]) -> Result<(), Fault> {
    if names.iter().any(|known| known == name) {
        return Ok(());
    }
    let remedy = match names {
        [] => "give the signal that field in every step".into(),
        _ => suggest(name, names.iter().map(String::as_str)),
    };
    Err(format!("the value {} comes from neither the trace nor the rule; {remedy}", quoted(name)))
}

impl Split {
    fn read(node: Node) -> Result<Self, Error> {
        let (field, listed) = (node.key.to_owned(), node.require("parts")?);
        if let Some(separator) = node.get("separator") {
            node.allow(&["parts", "separator"])?;
            let parts = listed.items().into_iter().map(|part| part.text().map(number)).try_collect()?;
            return Ok(Self { field, parts, how: Cut::At(separator.text()?.into()) });
        }
        node.allow(&["parts", "join"])?;
        let (whole, entries) = ([number(&field)], listed.entries()?);
        let parts = entries.iter().map(|part| number(part.key)).collect_vec();
        let cuts = entries.iter().map(|&part| expression(part, &scope(&whole, &[]), Type::Number)).try_collect()?;
        let join = expression(node.require("join")?, &scope(&parts, &[]), Type::Number)?;
        Ok(Self { field, parts, how: Cut::Arithmetic(cuts, join) })
    }

    fn apply(&self, value: &Json) -> Result<Vec<Json>, Fault> {
        let broken = |why: &str| format!("the parts of {} do not join to {value}: {why}", quoted(&self.field));
        match &self.how {
            Cut::At(separator) => {
                let text = value.as_str().ok_or_else(|| broken("a separator splits only text"))?;
                let parts = text.split(separator).map(Json::from).collect_vec();
                let miscounted = format!("it has {} parts, not {}", parts.len(), self.parts.len());
                if parts.len() == self.parts.len() { Ok(parts) } else { Err(broken(&miscounted)) }
            }
            Cut::Arithmetic(cuts, join) => {
                let compute = |expr: &Expr, variables: &[Variable], codes: &[i64]| match expr
                    .evaluate(&Codes([(variables, codes), (&[], &[])]))
                {
                    Scalar::Integer(result) => Ok(result),
                    _ => Err(broken("a division by zero or an overflow")),
                };
                let whole = value.as_i64().ok_or_else(|| broken("it is no number, so give a `separator`"))?;
                let parts: Vec<_> = cuts.iter().map(|cut| compute(cut, &[number("")], &[whole])).try_collect()?;
                match compute(join, &self.parts, &parts)? {
                    joined if joined == whole => Ok(parts.into_iter().map(Json::from).collect()),
                    joined => Err(broken(&format!("{parts:?} give {joined}; correct `parts` or `join`"))),
                }
            }
        }
    }
}

impl Template {
    fn read(node: Node, names: &[String]) -> Result<Self, Error> {
        if node.is_table() {
            let members = node.entries()?.into_iter().map(|entry| Ok((entry.key.into(), Self::read(entry, names)?)));
            return members.collect::<Result<_, _>>().map(Self::Object);
        }
        if node.is_list() {
            return node.items().into_iter().map(|item| Self::read(item, names)).try_collect().map(Self::List);
        }
        match node.value()?.scalar() {
            Scalar::Text(text) => Self::text(text, names).map_err(|fault| node.error(fault)),
            Scalar::Boolean(truth) => Ok(Self::Constant(truth.into())),
            Scalar::Integer(number) => Ok(Self::Constant(number.into())),
            _ => Ok(Self::Constant(node.number()?.into())),
        }
    }

    fn text(mut rest: &str, names: &[String]) -> Result<Self, Fault> {
        let mut pieces = Vec::new();
        while let Some(at) = rest.find(['{', '}']) {
            let (before, brace, after) = (&rest[..at], &rest[at..=at], &rest[at + 1..]);
            if let Some(after) = after.strip_prefix(brace) {
                pieces.push((format!("{before}{brace}"), None));
                rest = after;
                continue;
            }
            let closed = after.split_once('}').filter(|_| brace == "{");
            let (inside, after) = closed.ok_or("a brace stands alone; write `{name}`, or double the brace")?;
            let (name, width) = inside.split_once(':').unwrap_or((inside, "0"));
            let padded = width.parse().ok().filter(|&digits| width.starts_with('0') && digits <= MAX_WIDTH);
            let padded = padded.ok_or(format!("write `{{name:04}}` to pad a number, to at most {MAX_WIDTH} digits"))?;
            known(name, names)?;
            if pieces.is_empty() && before.is_empty() && after.is_empty() && name == inside {
                return Ok(Self::Value(name.into()));
            }
            pieces.push((before.into(), Some((name.into(), padded))));
            rest = after;
        }
        pieces.push((rest.into(), None));
        Ok(Self::Text(pieces))
    }

    fn fill(&self, values: &BTreeMap<&str, Json>) -> Json {
        match self {
            Self::Constant(json) => json.clone(),
            Self::Value(name) => values[&**name].clone(),
            Self::List(items) => items.iter().map(|item| item.fill(values)).collect(),
            Self::Object(members) => members.iter().map(|(key, item)| (key.clone(), item.fill(values))).collect(),
            Self::Text(pieces) => {
                let shown = |(name, width): &(String, usize)| match &values[&**name] {
                    Json::String(text) => text.clone(),
                    other => other.as_i64().map_or_else(|| other.to_string(), |number| format!("{number:0width$}")),
                };
                let pieces =
                    pieces.iter().map(|(text, slot)| text.clone() + &slot.as_ref().map(shown).unwrap_or_default());
                pieces.collect::<String>().into()
            }
        }
    }
}

/// A signal by its step and its place there.
type SignalNumber = (usize, usize);

/// Remembers messages, since traces repeat most of them.
pub struct Messages<'a> {
    rules: &'a Rules,
    checked: bool,
    known: FxHashMap<(SignalNumber, SmallVec<[i64; 4]>), String>,
}

impl<'a> Messages<'a> {
    pub fn checked(rules: &'a Rules) -> Self {
        Self { rules, checked: true, known: FxHashMap::default() }
    }

    /// For messages that are known to fit the schema.
    pub fn unchecked(rules: &'a Rules) -> Self {
        Self { checked: false, ..Self::checked(rules) }
    }

    pub fn lower(&mut self, number: SignalNumber, signal: &Signal, fields: &[i64]) -> Result<&str, Failure> {
        use std::collections::hash_map::Entry;
        if self.known.len() > MAX_REMEMBERED {
            self.known.clear();
        }
        Ok(match self.known.entry((number, fields.into())) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.rules.lower(signal, fields, self.checked)?.to_string()),
        })
    }
}
