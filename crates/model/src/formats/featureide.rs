//! FeatureIDE's XML.

use roxmltree::Node;

use super::draft::Draft;
use super::xml::{Xml, at_path};
use crate::error::quoted;
use crate::expr::{Comparison, Expr};
use crate::{Error, Model, Source};

const WITHOUT_LOGIC: [&str; 5] = ["description", "graphics", "attribute", "tags", "property"];

pub(super) fn read(source: &Source) -> Result<Model, Error> {
    let xml = Xml::parse(source)?;
    let (mut draft, root) = (Draft::new(source), xml.root(&["featureModel", "extendedFeatureModel"])?);
    for node in at_path(root, "struct").into_iter().flat_map(parts) {
        feature(&xml, &mut draft, node, None)?;
    }
    for rule in at_path(root, "constraints/rule") {
        for node in parts(rule) {
            let expr = formula(&xml, &draft, node)?;
            draft.constrain(xml.line(rule), "", expr);
        }
    }
    draft.finish()
}

fn parts<'a>(node: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(|child| child.is_element() && !WITHOUT_LOGIC.contains(&child.tag_name().name()))
}

fn feature<'a>(xml: &Xml, draft: &mut Draft, node: Node<'a, 'a>, parent: Option<usize>) -> Result<usize, Error> {
    let is = |node: Node, flag| node.attribute(flag).is_some_and(|value| value.eq_ignore_ascii_case("true"));
    let (line, tag) = (xml.line(node), node.tag_name().name());
    let column = draft.feature(line, xml.attribute(node, "name")?, parent, is(node, "abstract"))?;
    let mut children = Vec::new();
    for child in parts(node) {
        children.push(feature(xml, draft, child, Some(column))?);
    }
    match (tag, children.len()) {
        ("alt", 1..) => draft.choose(line, column, &children, 1, 1),
        ("or", 2..) => draft.choose(line, column, &children, 1, usize::MAX),
        // FeatureIDE reads an `or` of one child as an `and`.
        ("and" | "feature" | "or" | "alt", _) => {
            for (child, node) in children.into_iter().zip(parts(node)).filter(|(_, node)| is(*node, "mandatory")) {
                draft.choose(xml.line(node), column, &[child], 1, 1);
            }
        }
        _ => {
            return Err(
                xml.error(node, format!("unknown element {}; use `and`, `or`, `alt` or `feature`", quoted(tag)))
            );
        }
    }
    Ok(column)
}

fn formula<'a>(xml: &Xml, draft: &Draft, node: Node<'a, 'a>) -> Result<Expr, Error> {
    let mut operands = Vec::new();
    for part in parts(node) {
        operands.push(formula(xml, draft, part)?);
    }
    Ok(match (node.tag_name().name(), operands.len()) {
        ("var", 0) => Expr::Variable(draft.column(xml.line(node), node.text().unwrap_or("").trim())?),
        ("not", 1) => !operands.remove(0),
        ("conj", _) => Expr::All(operands),
        ("disj", _) => Expr::Any(operands),
        ("imp", 2) => operands.remove(0).implies(operands.remove(0)),
        ("eq", 2) => operands.remove(0).equivalent(operands.remove(0)),
        ("atmost1", _) => Expr::Count(operands).compare(Comparison::AtMost, Expr::Integer(1)),
        (tag, count) => {
            let known = "`var`, `not` of one, `imp` or `eq` of two, `conj`, `disj` or `atmost1`";
            return Err(xml.error(node, format!("{} with {count} operands is no formula; use {known}", quoted(tag))));
        }
    })
}
