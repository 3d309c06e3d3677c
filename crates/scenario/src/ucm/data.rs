//! What the XML of a Use Case Map says: references, variables and metadata.

use std::collections::HashMap;

use itertools::Itertools;
use roxmltree::NodeId;
use toml::Table;
use tway_model::expr::{Fault, Scalar};
use tway_model::{Value, ValueKind, at_path, quoted};

use super::net::table;
use crate::model::{Domain, Variable};

pub type Element<'a> = roxmltree::Node<'a, 'a>;

/// Of an integer without `range` in its metadata.
const INTEGERS: (i64, i64) = (-(1 << 31), (1 << 31) - 1);

pub fn kind<'a>(node: Element<'a>) -> &'a str {
    let written = node.attribute(("http://www.w3.org/2001/XMLSchema-instance", "type"));
    written.and_then(|name| name.rsplit(':').next()).unwrap_or(node.tag_name().name())
}

pub fn name<'a>(node: Element<'a>) -> &'a str {
    node.attribute("name").filter(|name| !name.is_empty()).unwrap_or(kind(node))
}

pub fn described(node: Element) -> String {
    format!("the {} {} (id {})", kind(node), quoted(name(node)), node.attribute("id").unwrap_or("?"))
}

pub fn is_set(node: Element, attribute: &str) -> bool {
    node.attribute(attribute).is_some_and(|value| !["", "false", "none"].contains(&&*value.to_ascii_lowercase()))
}

pub fn condition<'a>(owner: Element<'a>, tag: &str) -> Option<&'a str> {
    at_path(owner, tag).first()?.attribute("expression").map(str::trim).filter(|text| !text.is_empty())
}

/// Elements by the references to them, which are paths such as `//@urndef/@components.0`, or IDs.
pub struct Links<'a> {
    targets: HashMap<String, Element<'a>>,
    /// Each element's own part of its path.
    parts: HashMap<NodeId, String>,
}

impl<'a> Links<'a> {
    pub fn new(root: Element<'a>) -> Self {
        let (mut links, mut open) =
            (Self { targets: HashMap::new(), parts: HashMap::new() }, vec![("/".to_owned(), root)]);
        while let Some((path, parent)) = open.pop() {
            let mut counts = HashMap::new();
            for child in parent.children().filter(Element::is_element) {
                let tag = child.tag_name().name();
                let number = *counts.entry(tag).and_modify(|count| *count += 1).or_insert(0);
                let path = if tag.ends_with("spec") || tag == "urndef" {
                    format!("{path}/@{tag}")
                } else {
                    format!("{path}/@{tag}.{number}")
                };
                links.targets.extend(child.attribute("id").map(|id| (id.to_owned(), child)));
                links.targets.insert(path.clone(), child);
                links.parts.insert(child.id(), format!("{}{number}", if tag == "nodes" { "n" } else { "c" }));
                open.push((path, child));
            }
        }
        links
    }

    /// Tells the nodes and connections of one map apart.
    pub fn number(&self, node: Element) -> &str {
        &self.parts[&node.id()]
    }

    pub fn all(&self, node: Element, attribute: &str) -> Result<Vec<Element<'a>>, Fault> {
        let find = |path| self.targets.get(path).copied().ok_or_else(|| format!("{} leads nowhere", quoted(path)));
        node.attribute(attribute).unwrap_or("").split_whitespace().map(find).collect()
    }

    pub fn one(&self, node: Element, attribute: &str) -> Result<Element<'a>, Fault> {
        self.all(node, attribute)?.first().copied().ok_or_else(|| format!("it lacks a `{attribute}`"))
    }
}

fn metadata<'a>(node: Element<'a>) -> impl Iterator<Item = (&'a str, &'a str)> {
    at_path(node, "metadata").into_iter().map(|entry| (name(entry), entry.attribute("value").unwrap_or("")))
}

type Declared = (Vec<Variable>, Vec<Option<i64>>);

/// The variables, each with its initial code if all scenarios that set it agree.
pub fn variables<'a>(root: Element<'a>, links: &Links<'a>) -> Result<Declared, (Element<'a>, Fault)> {
    let settings = at_path(root, "ucmspec/scenarioGroups/scenarios/initializations");
    let declared = at_path(root, "ucmspec/variables").into_iter().map(|node| {
        let domain =
            domain(node, links).map_err(|fault| (node, format!("cannot convert {}: {fault}", described(node))))?;
        let own = settings.iter().filter(|&&setting| links.one(setting, "variable") == Ok(node));
        let codes = own.map(|&setting| {
            let text = setting.attribute("value").unwrap_or("").trim();
            let code = match &domain {
                Domain::Texts(values) => {
                    values.iter().position(|v| v.text.eq_ignore_ascii_case(text)).map(|at| at as i64)
                }
                Domain::Boolean => text.to_ascii_lowercase().parse::<bool>().ok().map(i64::from),
                _ => text.parse().ok().and_then(|number| domain.code(Scalar::Integer(number))),
            };
            code.ok_or_else(|| (setting, format!("{} is no value of {}", quoted(text), quoted(name(node)))))
        });
        let initial = codes.process_results(|codes| codes.unique().exactly_one().ok())?;
        Ok((Variable { name: name(node).into(), domain }, initial))
    });
    declared.collect()
}

fn domain(node: Element, links: &Links) -> Result<Domain, Fault> {
    match &*node.attribute("type").unwrap_or("boolean").to_ascii_lowercase() {
        "boolean" => Ok(Domain::Boolean),
        "integer" => {
            metadata(node).find(|entry| entry.0 == "range").map_or(Ok(Domain::Range(INTEGERS)), |(_, text)| {
                let ends =
                    text.split_once("..").and_then(|(a, b)| Some((a.trim().parse().ok()?, b.trim().parse().ok()?)));
                ends.map(Domain::Range).ok_or_else(|| "write its range as `0..100`".into())
            })
        }
        _ => {
            let listed = links.one(node, "enumerationType")?.attribute("values").unwrap_or("");
            Ok(Domain::Texts(listed.split(',').map(|text| Value::new(text.trim(), ValueKind::Text)).collect()))
        }
    }
}

/// The signals of a responsibility, which its metadata lists as in `in Request out Reply`, and its other metadata.
pub fn annotations(reference: Element, definition: Element, links: &Links) -> Result<(Vec<Table>, Table), Fault> {
    let component = links.all(reference, "contRef")?.first().map(|&frame| links.one(frame, "contDef")).transpose()?;
    let (mut signals, mut rest) = (Vec::new(), Table::new());
    for (key, value) in metadata(definition).chain(metadata(reference)) {
        let words = value.split_whitespace().collect_vec();
        let listed = words.chunks(2).map(|pair| match (&*pair[0].to_ascii_lowercase(), pair.get(1)?) {
            ("in", &signal) => Some(("send", "to", signal)),
            ("out", &signal) => Some(("expect", "from", signal)),
            _ => None,
        });
        let Some(listed) = listed.collect::<Option<Vec<_>>>().filter(|listed| !listed.is_empty()) else {
            rest.insert(key.into(), value.into());
            continue;
        };
        for (direction, end, signal) in listed {
            let mut signal = table([(direction, signal.into())]);
            signal.extend(component.map(|component| (end.to_owned(), toml::Value::from(name(component)))));
            signals.push(signal);
        }
    }
    rest.extend(component.map(|component| ("component".to_owned(), toml::Value::from(name(component)))));
    Ok((signals, rest))
}
