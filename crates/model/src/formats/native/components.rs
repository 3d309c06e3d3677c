//! The entries of `[components]`, and rows that are written in a model.

use std::path::{Path, PathBuf};

use super::node::Node;
use crate::error::quoted;
use crate::expr::Scope;
use crate::formats::draft::Draft;
use crate::suite::resolve::Resolver;
use crate::{Component, EMPTY, Error, Model, ModelFormat, Seeding, Source, Suite};

/// Files within files.
const MAX_INCLUDES: usize = 100;

/// Adds a component that brings its own parameters, inline or in a file.
pub(super) fn add_part(draft: &mut Draft, node: Node, including: &mut Vec<PathBuf>) -> Result<(), Error> {
    let mut part = if let Some(file) = node.get("file") {
        node.allow(&["file", "format", "strength", "tests"])?;
        include(file, node.get("format").map(|format| format.choice(&ModelFormat::NAMES)).transpose()?, including)?
    } else {
        node.allow(&["parameters", "constraints", "groups", "components", "strength", "tests", "file", "members"])?;
        super::body(node, including)?
    };
    if part.cost.is_some() || part.timing.is_some() || part.tests.is_some() {
        draft.warn(node.line(), "the costs, timing and given rows in a component's file do not apply to the system");
    }
    let columns = (0..part.parameters.len()).collect();
    let inner = std::mem::take(&mut part.components);
    let mut component = Component { name: String::new(), columns, seeding: Seeding::Inherited, inner };
    let in_file = part.strength.map_or(Seeding::Inherited, |own| Seeding::Strength(own.min(component.units())));
    component.seeding = seeding(node, &component, &part)?.unwrap_or(in_file);

    let offset = draft.model.parameters.len();
    for mut parameter in part.parameters {
        parameter.name = format!("{}.{}", node.key, parameter.name);
        draft.declare_unchecked(node.line(), parameter)?;
    }
    part.constraints.iter_mut().for_each(|constraint| constraint.expr.shift(offset));
    part.groups.iter_mut().flat_map(|group| &mut group.columns).for_each(|column| *column += offset);
    relocate(&mut component, node.key, offset);
    let model = &mut draft.model;
    model.constraints.extend(part.constraints);
    model.groups.extend(part.groups);
    model.strengths.extend(part.strengths.into_iter().map(|(column, own)| (column + offset, own)));
    model.aliases.extend(part.aliases.into_iter().map(|(column, names)| (column + offset, names)));
    model.auxiliary.extend(part.auxiliary.into_iter().map(|column| column + offset));
    model.warnings.extend(part.warnings);
    model.components.push(component);
    Ok(())
}

fn relocate(component: &mut Component, prefix: &str, offset: usize) {
    component.name = if component.name.is_empty() { prefix.into() } else { format!("{prefix}.{}", component.name) };
    component.columns.iter_mut().for_each(|column| *column += offset);
    component.inner.iter_mut().for_each(|inner| relocate(inner, prefix, offset));
}

/// Paths start from the folder of the file that holds them.
fn read_beside(node: Node) -> Result<Source, Error> {
    let path = Path::new(&node.source().name).parent().unwrap_or(Path::new("")).join(node.text()?);
    Source::read(&path).map_err(|error| if error.line.is_some() { error } else { node.error(error.to_string()) })
}

fn include(file: Node, format: Option<ModelFormat>, including: &mut Vec<PathBuf>) -> Result<Model, Error> {
    let identity = |source: &Source| std::fs::canonicalize(&source.name).unwrap_or_else(|_| source.name.clone().into());
    let source = read_beside(file)?;
    including.push(identity(file.source()));
    if including.contains(&identity(&source)) {
        return Err(file.error(format!("{} includes itself; a component cannot be a part of itself", source.name)));
    }
    if including.len() > MAX_INCLUDES {
        return Err(file.error(format!("files include each other over the limit of {MAX_INCLUDES} levels")));
    }
    let model = crate::formats::read(&source, format, including);
    including.pop();
    model
}

/// A component of parameters that are declared elsewhere, which lets components overlap.
pub(super) fn selection(node: Node, name: String, model: &Model, scope: &Scope) -> Result<Component, Error> {
    node.allow(&["members", "components", "strength", "tests"])?;
    let columns = node.require("members")?.columns(scope)?;
    let mut component = Component { name, columns, seeding: Seeding::Inherited, inner: Vec::new() };
    for entry in node.entries_of("components")? {
        let inner = selection(entry, format!("{}.{}", component.name, entry.key), model, scope)?;
        if let Some(&stray) = inner.columns.iter().find(|column| !component.columns.contains(column)) {
            let stray = quoted(&model.parameters[stray].name);
            return Err(entry.error(format!("{stray} is no member of {}; add it there", quoted(&component.name))));
        }
        component.inner.push(inner);
    }
    component.seeding = seeding(node, &component, model)?.unwrap_or(Seeding::Inherited);
    Ok(component)
}

fn seeding(node: Node, component: &Component, model: &Model) -> Result<Option<Seeding>, Error> {
    Ok(Some(match (node.get("strength"), node.get("tests")) {
        (None, None) => return Ok(None),
        (Some(_), Some(_)) => return Err(node.expected("`strength` or `tests`, not both,")),
        (Some(strength), None) => match (strength.integer(1)?, component.units()) {
            (own, units) if own <= units => Seeding::Strength(own),
            (_, units) => return Err(strength.error(format!("this component allows a strength of at most {units}"))),
        },
        (None, Some(tests)) if tests.text() == Ok("all") => Seeding::All,
        (None, Some(tests)) => Seeding::Tests(existing_tests(tests, &component.columns, model)?),
    }))
}

fn existing_tests(node: Node, columns: &[usize], model: &Model) -> Result<Suite, Error> {
    let parameters = columns.iter().map(|&column| model.parameters[column].clone()).collect();
    let aliases =
        columns.iter().enumerate().filter_map(|(own, column)| Some((own, model.aliases.get(column)?.clone())));
    let own = Model { parameters, aliases: aliases.collect(), ..Model::default() };
    let file = node.text().ok().map(|_| read_beside(node)).transpose()?;
    let (suite, lines) =
        file.as_ref().map_or_else(|| rows(node, &own, false), |file| Suite::read_numbered(file, &own))?;
    if suite.is_empty() {
        return Err(node.expected("at least one test"));
    }
    let mut whole = vec![EMPTY; model.parameters.len()];
    for (row, line) in suite.rows().zip(lines) {
        columns.iter().zip(row).for_each(|(&column, &cell)| whole[column] = cell);
        let values = || own.parameters.iter().zip(row).map(|(p, &cell)| (p, p.values.get(usize::from(cell))));
        let fault = if let Some((parameter, _)) = values().find(|(_, value)| value.is_none()) {
            format!("this test has no value for {}; add one", quoted(&parameter.name))
        } else if values().filter(|(_, value)| value.is_some_and(|value| value.negative)).count() > 1 {
            "this test has several negative values; keep one".into()
        } else if let Some(broken) = model.broken_constraints(&whole).next() {
            format!("this test breaks the constraint {}", model.constraints[broken])
        } else {
            continue;
        };
        return Err(file.as_ref().unwrap_or(node.source()).error_on(line, fault));
    }
    Ok(suite)
}

/// Rows with their lines. Each is a list with a value for every parameter, or a table of names and values.
pub(super) fn rows(node: Node, model: &Model, partial: bool) -> Result<(Suite, Vec<usize>), Error> {
    let (mut resolver, width) = (Resolver::new(model, partial), model.parameters.len());
    let (mut suite, mut lines) = (Suite::new(width), Vec::new());
    for item in node.items() {
        let cells = if item.is_table() { item.entries()? } else { item.items() };
        let columns = match cells.len() {
            _ if item.is_table() => {
                resolver.columns(cells.iter().map(|cell| cell.key)).map_err(|fault| item.error(fault))?
            }
            length if length == width => (0..width).collect(),
            length => return Err(item.error(format!("this test has {length} values, but needs {width}"))),
        };
        let mut row = vec![EMPTY; width];
        for (column, cell) in columns.into_iter().zip(cells) {
            row[column] = resolver.cell(column, &cell.value()?.text).map_err(|fault| cell.error(fault))?;
        }
        suite.push(row);
        lines.push(item.line());
    }
    Ok((suite, lines))
}
