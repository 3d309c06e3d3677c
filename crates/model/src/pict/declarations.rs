//! The first two sections of a PICT model: parameters and sub-models.

use std::collections::{HashMap, HashSet};

use super::{Options, is_result, number};
use crate::error::{quoted, suggest};
use crate::expr::Fault;
use crate::formats::draft::Draft;
use crate::{Cell, Component, Error, MAX_VALUES, Parameter, Seeding, Source, Value, ValueKind};

pub(super) struct Declarations<'a> {
    pub draft: Draft,
    pub options: &'a Options,
    /// For each value, its first name without the negative prefix, and its aliases.
    pub names: Vec<Vec<Vec<String>>>,
    /// The lines of the third section.
    pub rule_lines: Vec<(usize, &'a str)>,
    columns: HashMap<String, usize>,
}

#[derive(Clone)]
struct Item {
    names: Vec<String>,
    negative: bool,
    weight: u32,
}

impl<'a> Declarations<'a> {
    pub fn read(source: &'a Source, options: &'a Options, merge_repeats: bool) -> Result<Self, Error> {
        let mut this = Self {
            draft: Draft::new(source),
            options,
            names: Vec::new(),
            rule_lines: Vec::new(),
            columns: HashMap::new(),
        };
        let mut lines =
            source.lines().filter(|(_, text)| !text.trim().is_empty() && !text.trim().starts_with('#')).peekable();
        while let Some((line, text)) = lines.next_if(|(_, text)| !starts_rules(text, options)) {
            if text.trim_start().starts_with('{') && text.contains('}') {
                this.sub_model(line, text.trim()).map_err(|fault| source.error_on(line, fault))?;
            } else if this.draft.model.components.is_empty() {
                this.parameter(line, text, merge_repeats)?;
            } else {
                return Err(source.error_on(line, "expected a sub-model or a constraint; parameters come first"));
            }
        }
        if this.names.is_empty() {
            let line = lines.peek().map(|&(line, _)| line);
            return Err(Error::new(
                &source.name,
                line,
                "the model has no parameters; start with one like `Os: linux, mac`",
            ));
        }
        this.rule_lines = lines.collect();
        let model = &mut this.draft.model;
        if !model.components.is_empty() {
            let inside: HashSet<_> = model.components.iter().flat_map(|component| &component.columns).collect();
            model.strengths.retain(|column, _| is_result(&model.parameters[*column].name) && !inside.contains(column));
        }
        Ok(this)
    }

    pub fn column(&self, name: &str) -> Result<usize, Fault> {
        self.columns.get(&self.options.fold(name)).copied().ok_or_else(|| {
            let known = self.draft.model.parameters.iter().map(|parameter| &*parameter.name);
            format!("unknown parameter {}; {}", quoted(name), suggest(name, known))
        })
    }

    fn parameter(&mut self, line: usize, text: &str, merge_repeats: bool) -> Result<(), Error> {
        let separator = self.options.value_separator;
        let split = text.split_once(':').or_else(|| text.split_once(separator)).filter(|_| !starts_with_function(text));
        let Some((head, list)) = split else {
            let remedy =
                if starts_with_function(text) { "put the first constraint after `IF`" } else { "write `Name: a, b`" };
            return Err(self
                .draft
                .error(line, format!("{} is no parameter with values; {remedy}", quoted(text.trim()))));
        };
        let ordered = head.split_once('@').and_then(|(name, order)| Some((name, number(order)? as usize)));
        let (name, order) = ordered.map_or((head.trim(), 0), |(name, order)| (name.trim(), order));
        let mut items = Vec::new();
        for written in list.split(separator) {
            self.add_items(written.trim(), &mut items);
            if items.len() > MAX_VALUES {
                return Err(self
                    .draft
                    .error(line, format!("{} is over the limit of {MAX_VALUES} values", quoted(name))));
            }
        }
        if items.iter().all(|item| item.negative) {
            return Err(self.draft.error(line, format!("{} has only negative values; add a valid one", quoted(name))));
        }
        let (mut seen, listed) = (HashSet::new(), items.len());
        items.retain(|item| !merge_repeats || seen.insert((item.names[0].clone(), item.negative)));
        if items.len() < listed {
            self.draft.warn(line, format!("{} lists a value more than once; it counts once", quoted(name)));
        }
        if self.columns.insert(self.options.fold(name), self.names.len()).is_some() {
            return Err(self.draft.error(line, format!("{} is declared twice; rename one", quoted(name))));
        }
        let column =
            self.draft.declare_unchecked(line, Parameter { name: name.into(), values: self.values(&items) })?;
        let model = &mut self.draft.model;
        let order = if is_result(name) { 1 } else { order };
        model.strengths.extend((order > 0).then_some((column, order)));
        for (cell, item) in (0..Cell::MAX).zip(&items).filter(|(_, item)| item.names.len() > 1) {
            model.aliases.entry(column).or_default().extend(item.names[1..].iter().map(|alias| (cell, alias.clone())));
        }
        self.names.push(items.into_iter().map(|item| item.names).collect());
        Ok(())
    }

    fn add_items(&self, written: &str, items: &mut Vec<Item>) {
        let reference = written.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
        if let Some(&column) = reference.and_then(|name| self.columns.get(&self.options.fold(name))) {
            let values = self.draft.model.parameters[column].values.iter().zip(&self.names[column]);
            items.extend(values.map(|(v, names)| Item {
                names: names.clone(),
                negative: v.negative,
                weight: v.weight,
            }));
            return;
        }
        let weighted = written.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
        let weighted = weighted.and_then(|(rest, weight)| Some((rest, number(weight)? as u32))).filter(|(_, n)| *n > 0);
        let (written, weight) = weighted.unwrap_or((written, 1));
        let mut names: Vec<String> =
            written.trim().split(self.options.alias_separator).map(|n| n.trim().into()).collect();
        let bare = names[0].strip_prefix(self.options.negative_prefix).map(|bare| bare.trim().to_owned());
        let negative = bare.map(|bare| names[0] = bare).is_some();
        items.push(Item { names, negative, weight });
    }

    /// A negative value keeps its prefix only where a positive one has the same name.
    fn values(&self, items: &[Item]) -> Vec<Value> {
        let positive: HashSet<_> = items.iter().filter(|item| !item.negative).map(|item| &item.names[0]).collect();
        let numeric = positive.iter().all(|name| number(name).is_some());
        let value = |Item { names, negative, weight }: &Item| {
            let clashes = *negative && positive.contains(&names[0]);
            let text = if clashes { format!("{}{}", self.options.negative_prefix, names[0]) } else { names[0].clone() };
            let is_number = numeric && serde_json::from_str::<f64>(&text).is_ok();
            let kind = if is_number { ValueKind::Number } else { ValueKind::Text };
            Value { negative: *negative, weight: *weight, ..Value::new(text, kind) }
        };
        items.iter().map(value).collect()
    }

    /// `{ A, B, C } @ 2`
    fn sub_model(&mut self, line: usize, text: &str) -> Result<(), Fault> {
        let malformed = || format!("{} is no sub-model; write it like `{{ A, B, C }} @ 2`", quoted(text));
        let (list, rest) =
            text[1..].split_once('}').filter(|(list, _)| !list.trim().is_empty()).ok_or_else(malformed)?;
        let split = |separator| {
            list.trim().split(separator).map(|name| self.column(name.trim())).collect::<Result<Vec<_>, _>>()
        };
        let mut columns = split(',').or_else(|fault| split(self.options.value_separator).map_err(|_| fault))?;
        let listed = columns.len();
        columns.sort_unstable();
        columns.dedup();
        if columns.len() < listed {
            self.draft.warn(line, "this sub-model lists a parameter more than once; it counts once");
        }
        let seeding = match rest.trim().strip_prefix('@').and_then(number).map(|order| order as usize) {
            None if rest.trim().is_empty() => Seeding::Inherited,
            None | Some(0) => return Err(malformed()),
            Some(order) if order <= columns.len() => Seeding::Strength(order),
            Some(_) => {
                return Err(format!("the order of this sub-model cannot exceed its {} parameters", columns.len()));
            }
        };
        let components = &mut self.draft.model.components;
        components.push(Component {
            name: format!("submodel{}", components.len() + 1),
            columns,
            seeding,
            inner: Vec::new(),
        });
        Ok(())
    }
}

fn starts_with_function(text: &str) -> bool {
    let upper = text.trim().to_uppercase();
    let after = upper.strip_prefix("ISNEGATIVE").or_else(|| upper.strip_prefix("ISPOSITIVE"));
    after.is_some_and(|rest| rest.trim_start().starts_with('('))
}

fn starts_rules(text: &str, options: &Options) -> bool {
    let upper = text.trim().to_uppercase();
    let (before, bracketed) =
        upper.split_once('[').map_or((&*upper, false), |(before, rest)| (before, rest.contains(']')));
    // `Iface: eth[0], lo` is a parameter.
    let separates = |c: char| c == ':' || (c == options.value_separator && !c.is_whitespace() && c != '(');
    let only_keywords = before.replace("IF", "").replace("NOT", "").chars().all(|c| c == '(' || c.is_whitespace());
    let calls = before.contains("ISNEGATIVE") || before.contains("ISPOSITIVE");
    let opens = ["IF", "(", "NOT"].iter().any(|start| upper.starts_with(start));
    if !opens {
        return bracketed && before.is_empty();
    }
    only_keywords || (!before.contains(separates) && (calls || (bracketed && !upper.starts_with("NOT"))))
}
