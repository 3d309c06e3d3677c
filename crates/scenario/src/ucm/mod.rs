//! Converts a Use Case Map, as jUCMNav saves it, to steps. A place before each element counts the paths that are there.

mod code;
mod data;
mod net;

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use tway_model::expr::{Fault, MAX_NESTING};
use tway_model::{Error, Source, Xml, at_path};

use crate::read::MAX_STEPS;
use code::{Branch, Code};
use data::{Element, Links, described, is_set, kind, name};
use net::{Net, Transition};

/// One use of a map: at the top, or as the plug-in of one binding.
#[derive(Clone, Copy)]
struct Instance<'a> {
    map: Element<'a>,
    /// The instance that has the stub, and the binding.
    parent: Option<(usize, Element<'a>)>,
}

struct Converter<'a> {
    links: &'a Links<'a>,
    code: Code<'a>,
    instances: Vec<Instance<'a>>,
    net: Net,
}

/// A file whose XML declaration names the encoding that jUCMNav saves in.
pub fn read_latin1(path: &Path) -> Option<Source> {
    const MAX_BYTES: u64 = 1 << 30;
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_BYTES)?;
    let text: String = std::fs::read(path).ok()?.into_iter().map(char::from).collect();
    let declaration = text.strip_prefix("<?xml")?.split_once("?>")?.0;
    declaration.to_ascii_uppercase().contains("ISO-8859-1\"").then(|| Source::new(path.display().to_string(), text))
}

/// The map as a model in the native format. The error names every element that cannot be converted.
pub fn convert(source: &Source) -> Result<String, Error> {
    let xml = Xml::parse(source)?;
    let root = xml.root(&["URNspec"])?;
    let links = Links::new(root);
    let (variables, initial) = data::variables(root, &links).map_err(|(node, fault)| xml.error(node, fault))?;
    let maps = at_path(root, "urndef/specDiagrams").into_iter().filter(|&map| kind(map) == "UCMmap").collect_vec();
    let plugged = at_path(root, "urndef/specDiagrams/nodes/bindings").into_iter();
    let plugged = plugged.filter_map(|binding| links.one(binding, "plugin").ok()).collect_vec();
    let tops = maps.iter().filter(|map| !plugged.contains(map)).map(|&map| Instance { map, parent: None });
    let mut converter =
        Converter { links: &links, code: Code(&variables), instances: tops.collect(), net: Net::default() };
    let (mut faults, mut next) = (BTreeMap::new(), 0);
    if converter.instances.is_empty() {
        converter.add_unreached(&maps);
    }
    while let Some(instance) = converter.instances.get(next) {
        for node in at_path(instance.map, "nodes") {
            if let Err(fault) = converter.element(next, node) {
                faults.insert(node.range().start, (node, fault));
            }
        }
        if converter.net.transitions.len().max(converter.instances.len()) > MAX_STEPS {
            return Err(source.error(format!("the map is over the limit of {MAX_STEPS} steps; split it")));
        }
        next += 1;
        if next == converter.instances.len() {
            converter.add_unreached(&maps);
        }
    }
    let mut errors = (faults.into_values())
        .map(|(node, fault)| xml.error(node, format!("cannot convert {}: {fault}", described(node))));
    match errors.next() {
        Some(first) => {
            Err(Error { message: errors.fold(first.message, |all, next| format!("{all}\n{next}")), ..first })
        }
        None if converter.net.starts.is_empty() => Err(source.error("no map has a start point; add one")),
        None => Ok(converter.net.text(&variables, &initial)),
    }
}

impl<'a> Converter<'a> {
    /// Only recursion or a refused stub leads to such a map. Converting it names the recursion, and its own faults.
    fn add_unreached(&mut self, maps: &[Element<'a>]) {
        let unreached = maps.iter().find(|&&map| self.instances.iter().all(|instance| instance.map != map));
        self.instances.extend(unreached.map(|&map| Instance { map, parent: None }));
    }

    fn place(&self, instance: usize, at: Element) -> String {
        format!("at.{instance}.{}", self.links.number(at))
    }

    /// The places that a path fills when it takes a connection. Elements that only pass it on have none.
    fn follow(&self, instance: usize, connection: Element<'a>) -> Result<Vec<String>, Fault> {
        let (mut open, mut places) = (vec![connection], Vec::new());
        for _ in 0..MAX_STEPS {
            let Some(connection) = open.pop() else { return Ok(places) };
            let target = self.links.one(connection, "target")?;
            match kind(target) {
                "EmptyPoint" | "DirectionArrow" | "OrJoin" | "Connect" => open.extend(self.links.all(target, "succ")?),
                "StartPoint" => places.push(self.place(instance, target)),
                _ => places.push(self.place(instance, connection)),
            }
        }
        Err("the path after it goes round in a circle".into())
    }

    fn onward(&self, instance: usize, connections: &[Element<'a>]) -> Result<Vec<String>, Fault> {
        connections.iter().map(|&connection| self.follow(instance, connection)).flatten_ok().collect()
    }

    fn condition(&self, owner: Element, tag: &str, default: &str) -> Result<String, Fault> {
        self.code.condition(data::condition(owner, tag).unwrap_or(default))
    }

    /// The conditions of alternatives, of which one may be `else`.
    fn alternatives(&self, owners: &[Element], tag: &str) -> Result<Vec<String>, Fault> {
        let is_else =
            |owner: Element| data::condition(owner, tag).is_some_and(|text| text.eq_ignore_ascii_case("else"));
        let own =
            |&owner: &Element| if is_else(owner) { Ok("false".into()) } else { self.condition(owner, tag, "true") };
        let conditions: Vec<_> = owners.iter().map(own).try_collect()?;
        let otherwise = format!("!({})", conditions.join(" || "));
        Ok(owners
            .iter()
            .zip(conditions)
            .map(|(&owner, own)| if is_else(owner) { otherwise.clone() } else { own })
            .collect())
    }

    fn add(&mut self, name: String, takes: Vec<String>, gives: Vec<String>, when: impl IntoIterator<Item = String>) {
        let branch = Branch { when: when.into_iter().collect(), ..Branch::default() };
        self.net.transitions.push(Transition { name, takes, gives, branch, ..Transition::default() });
    }

    fn element(&mut self, instance: usize, node: Element<'a>) -> Result<(), Fault> {
        let (entries, exits, title) =
            (self.links.all(node, "pred")?, self.links.all(node, "succ")?, name(node).to_owned());
        let (takes, gives) =
            (entries.iter().map(|&at| self.place(instance, at)).collect_vec(), self.onward(instance, &exits)?);
        let parent = self.instances[instance].parent;
        let bound = |tag, end| {
            let all = parent.map_or(Vec::new(), |(_, binding)| at_path(binding, tag));
            all.into_iter().filter(|&item| self.links.one(item, end) == Ok(node)).collect_vec()
        };
        match kind(node) {
            "EmptyPoint" | "DirectionArrow" | "OrJoin" | "Connect" => {}
            "StartPoint" | "FailurePoint" if kind(node) == "FailurePoint" || is_set(node, "failureKind") => {
                return Err("failures are not supported; lead to the failure's path by an OR fork".into());
            }
            "StartPoint" => {
                let place = self.place(instance, node);
                if entries.is_empty() && bound("in", "startPoint").is_empty() {
                    self.net.starts.insert(place.clone());
                }
                self.add(title, vec![place], gives, [self.condition(node, "precondition", "true")?]);
            }
            _ if entries.is_empty() && !is_set(node, "aopointcut") => {
                return Err("no path leads to it; connect or remove it".into());
            }
            "EndPoint" => {
                let mut gives = gives;
                for (out, (outer, binding)) in bound("out", "endPoint").into_iter().zip(parent.into_iter().cycle()) {
                    let exit = self.links.one(out, "stubExit")?;
                    let waits = binding.parent().is_some_and(|stub| is_set(stub, "synchronization"));
                    gives.extend(if waits {
                        vec![self.place(outer, exit) + ".out"]
                    } else {
                        self.follow(outer, exit)?
                    });
                }
                self.add(title, takes, gives, [self.condition(node, "postcondition", "true")?]);
            }
            "AndFork" | "AndJoin" => self.add(title, takes, gives, None),
            "OrFork" => {
                for (number, (&exit, when)) in (1..).zip(exits.iter().zip(self.alternatives(&exits, "condition")?)) {
                    let label =
                        at_path(exit, "condition").into_iter().find_map(|condition| condition.attribute("label"));
                    let label = label.filter(|label| !label.is_empty()).map_or(format!("{number}"), String::from);
                    self.add(format!("{title}.{label}"), takes.clone(), self.follow(instance, exit)?, [when]);
                }
            }
            "RespRef" => {
                let definition = self.links.one(node, "respDef")?;
                let (signals, metadata) = data::annotations(node, definition, self.links)?;
                let name = name(definition).to_owned();
                let plain = Transition { name, takes, gives, signals, metadata, branch: Branch::default() };
                let branches = self.code.branches(definition.attribute("expression").unwrap_or(""))?;
                self.net.transitions.extend(branches.into_iter().map(|branch| Transition { branch, ..plain.clone() }));
            }
            "WaitingPlace" | "Timer" => self.wait(instance, node, &entries, &exits)?,
            "Stub" => self.stub(instance, node, &entries, &exits)?,
            _ => return Err("this kind of element is not supported; model it with forks and responsibilities".into()),
        }
        Ok(())
    }

    fn wait(
        &mut self,
        instance: usize,
        node: Element,
        entries: &[Element<'a>],
        exits: &[Element<'a>],
    ) -> Result<(), Fault> {
        let is_trigger =
            |&&entry: &&Element<'a>| self.links.one(entry, "source").is_ok_and(|from| kind(from) == "Connect");
        let (triggers, paths): (Vec<_>, Vec<_>) = entries.iter().partition(is_trigger);
        let (&[&path], &[regular, ..]) = (&paths[..], exits) else { return Err("it needs one path in and out".into()) };
        let (waiting, title, gives) = (self.place(instance, path), name(node), self.follow(instance, regular)?);
        let (holds, mut untriggered) = (self.condition(regular, "condition", "false")?, vec!["true".to_owned()]);
        if holds != "(false)" {
            self.add(title.into(), vec![waiting.clone()], gives.clone(), [holds.clone()]);
        }
        let transient = node.attribute("waitType").is_some_and(|kind| kind.eq_ignore_ascii_case("transient"));
        for trigger in triggers.into_iter().map(|&trigger| self.place(instance, trigger)).collect_vec() {
            untriggered.push(format!("{trigger} == 0"));
            self.net.triggers.insert(trigger.clone(), transient.then(|| waiting.clone()));
            self.add(format!("{title}.triggered"), vec![waiting.clone(), trigger], gives.clone(), None);
        }
        if let Some(&timeout) = exits.get(1) {
            let due = format!("({} || {})", self.condition(timeout, "condition", "false")?, untriggered.join(" && "));
            self.add(
                format!("{title}.timeout"),
                vec![waiting],
                self.follow(instance, timeout)?,
                [format!("!{holds}"), due],
            );
        }
        Ok(())
    }

    fn stub(
        &mut self,
        instance: usize,
        node: Element<'a>,
        entries: &[Element<'a>],
        exits: &[Element<'a>],
    ) -> Result<(), Fault> {
        let (bindings, title, together) = (at_path(node, "bindings"), name(node), is_set(node, "synchronization"));
        if let Some(feature) =
            ["aspect", "pointcut", "aopointcut", "blocking"].into_iter().find(|key| is_set(node, key))
        {
            let what = if feature == "blocking" { "blocking stubs" } else { "aspects and pointcuts" };
            return Err(format!("{what} are not supported; use a plain or synchronizing stub"));
        }
        if bindings.is_empty() && exits.len() <= 1 {
            for &entry in entries {
                self.add(title.into(), vec![self.place(instance, entry)], self.onward(instance, exits)?, None);
            }
            return Ok(());
        }
        let mut ways = Vec::new();
        for (&binding, when) in bindings.iter().zip(self.alternatives(&bindings, "precondition")?) {
            let map = self.links.one(binding, "plugin")?;
            let outer = std::iter::successors(Some(instance), |&at| self.instances[at].parent.map(|parent| parent.0));
            if outer.enumerate().any(|(depth, at)| self.instances[at].map == map || depth > MAX_NESTING) {
                return Err("its plug-in contains the stub itself, or is nested too deeply; use a loop".into());
            }
            if binding.attribute("replicationFactor").is_some_and(|factor| factor != "1")
                || (together && when != "(true)")
            {
                return Err("replicated plug-ins, and conditions on synchronized ones, are not supported".into());
            }
            self.instances.push(Instance { map, parent: Some((instance, binding)) });
            for input in at_path(binding, "in") {
                let start = self.place(self.instances.len() - 1, self.links.one(input, "startPoint")?);
                ways.push((self.links.one(input, "stubEntry")?, start, name(map), when.clone()));
            }
        }
        for &entry in entries {
            let (own, takes) =
                (ways.iter().filter(|way| way.0 == entry).collect_vec(), vec![self.place(instance, entry)]);
            if own.is_empty() {
                return Err("a path into it is bound to no start point; bind it".into());
            } else if together {
                self.add(title.into(), takes, own.into_iter().map(|way| way.1.clone()).collect(), None);
            } else {
                for (_, start, map, when) in own {
                    self.add(format!("{title}.{map}"), takes.clone(), vec![start.clone()], [when.clone()]);
                }
            }
        }
        for &exit in exits.iter().filter(|_| together) {
            self.synchronize(instance, node, exit)?;
        }
        Ok(())
    }

    /// A path leaves a synchronizing stub when enough plug-ins have ended. Those that end later are dropped.
    fn synchronize(&mut self, instance: usize, stub: Element<'a>, exit: Element<'a>) -> Result<(), Fault> {
        let bound =
            at_path(stub, "bindings/out").into_iter().filter(|&out| self.links.one(out, "stubExit") == Ok(exit));
        let (bound, title, arrived) = (bound.count(), name(stub), self.place(instance, exit) + ".out");
        let threshold =
            exit.attribute("threshold").filter(|text| !text.is_empty()).map_or(Ok(bound.max(1)), str::parse);
        let threshold = threshold.ok().filter(|count| (1..=100).contains(count));
        let threshold = threshold.ok_or("a threshold must be a number from 1 to 100")?;
        let (late, mut gives) = (arrived.clone() + ".late", self.follow(instance, exit)?);
        gives.extend(vec![late.clone(); bound.saturating_sub(threshold)]);
        // Only a loop lets a path leave then, so the name explains a step that never runs.
        let shortage =
            if threshold > bound { format!(" (threshold {threshold}, plug-ins {bound})") } else { "".into() };
        if bound > threshold {
            self.net.triggers.insert(late.clone(), None);
            self.add(format!("{title}.late"), vec![arrived.clone(), late.clone()], Vec::new(), None);
        }
        self.add(
            format!("{title}.out{shortage}"),
            vec![arrived; threshold],
            gives,
            (bound > threshold).then(|| format!("{late} == 0")),
        );
        Ok(())
    }
}
