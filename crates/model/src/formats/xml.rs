//! XML elements that know their line.

use roxmltree::{Document, Node};

use crate::expr::{MAX_NESTING, too_deep};
use crate::{Error, LineIndex, Source};

pub struct Xml<'a> {
    source: &'a Source,
    lines: LineIndex,
    document: Document<'a>,
}

impl<'a> Xml<'a> {
    pub fn parse(source: &'a Source) -> Result<Self, Error> {
        if let Some(offset) = too_deep_at(&source.text) {
            return Err(source.error_at(offset, too_deep()));
        }
        let document = Document::parse(&source.text).map_err(|error| {
            source.error_on(error.pos().row as usize, format!("this is not well-formed XML: {error}"))
        })?;
        Ok(Self { source, lines: source.line_index(), document })
    }

    pub fn root(&self, names: &[&str]) -> Result<Node<'_, 'a>, Error> {
        let root = self.document.root_element();
        let known = names.contains(&root.tag_name().name());
        if known { Ok(root) } else { Err(self.error(root, format!("expected the element `<{}>`", names[0]))) }
    }

    pub fn line(&self, node: Node) -> usize {
        self.lines.at(node.range().start)
    }

    pub fn error(&self, node: Node, message: impl Into<String>) -> Error {
        self.source.error_on(self.line(node), message)
    }

    pub fn attribute<'n>(&self, node: Node<'n, '_>, name: &str) -> Result<&'n str, Error> {
        node.attribute(name).ok_or_else(|| self.error(node, format!("this element needs the attribute `{name}`")))
    }
}

/// The elements that a path of tag names, such as `values/value`, leads to.
pub fn at_path<'a>(node: Node<'a, 'a>, path: &str) -> Vec<Node<'a, 'a>> {
    path.split('/').fold(vec![node], |nodes, tag| {
        nodes.iter().flat_map(Node::children).filter(|child| child.has_tag_name(tag)).collect()
    })
}

/// The XML parser and our readers recurse into elements, so depth is checked first.
fn too_deep_at(text: &str) -> Option<usize> {
    let (mut at, mut depth) = (0, 0_usize);
    while depth <= MAX_NESTING {
        at += text[at..].find('<')?;
        let (tag, mut quote) = (&text[at..], None);
        let opaque = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")].into_iter().find(|o| tag.starts_with(o.0));
        if let Some((open, close)) = opaque {
            at += open.len() + tag[open.len()..].find(close)?;
            continue;
        }
        let end = tag.find(|c| {
            quote = if quote.is_none() && "\"'".contains(c) { Some(c) } else { quote.filter(|&mark| mark != c) };
            c == '>' && quote.is_none()
        })?;
        depth = if tag.starts_with("</") {
            depth.saturating_sub(1)
        } else {
            depth + usize::from(!tag[..end].ends_with('/'))
        };
        at += end;
    }
    Some(at)
}
