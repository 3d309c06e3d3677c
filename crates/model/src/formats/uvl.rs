//! The Universal Variability Language, at its Boolean level with group cardinalities.

use super::comments::without_comments;
use super::draft::Draft;
use crate::error::quoted;
use crate::expr::{Dialect, Fault};
use crate::{Error, Model, Source};

/// A line, with those that follow while a bracket is open.
struct Statement<'a> {
    line: usize,
    indent: usize,
    text: &'a str,
}

/// A feature or a group that more deeply indented lines belong to.
struct Open {
    line: usize,
    indent: usize,
    /// The feature itself, or the parent of the group.
    column: usize,
    group: Option<(Bounds, Vec<usize>)>,
}

#[derive(Clone, Copy)]
enum Bounds {
    Mandatory,
    Between(usize, usize),
}

pub(super) fn read(source: &Source) -> Result<Model, Error> {
    let source = without_comments(source)?;
    let (mut draft, mut section) = (Draft::new(&source), "");
    let (mut open, mut written) = (Vec::new(), Vec::new());
    let statements = statements(&source);
    let margin = statements.first().map_or(0, |first| first.indent);
    for Statement { line, indent, text } in statements {
        close(&mut draft, &mut open, indent);
        let at_line = |fault: Fault| source.error_on(line, fault);
        let word = text.split_whitespace().next().unwrap_or("");
        let is_heading = word == "namespace" || matches!(text, "include" | "imports" | "features" | "constraints");
        match (section, open.last_mut()) {
            _ if is_heading && indent <= margin => section = word,
            ("include", _) => {}
            ("imports", _) => return Err(at_line(unsupported("imports", "put the features in one file"))),
            ("constraints", _) => written.push((line, text)),
            ("features", Some(&mut Open { column, group: None, .. })) => {
                open.push(Open { line, indent, column, group: Some((bounds(text).map_err(at_line)?, Vec::new())) });
            }
            ("features", None) if !draft.model.parameters.is_empty() => {
                return Err(at_line("a model has one root; indent this line under it".into()));
            }
            ("features", group) => {
                let (name, is_abstract, constraints) = feature(text).map_err(at_line)?;
                let column = draft.feature(line, name, group.as_ref().map(|group| group.column), is_abstract)?;
                group.and_then(|open| open.group.as_mut()).into_iter().for_each(|(_, children)| children.push(column));
                written.extend(constraints.into_iter().map(|constraint| (line, constraint)));
                open.push(Open { line, indent, column, group: None });
            }
            _ => return Err(at_line(format!("expected `features` at {}", quoted(text)))),
        }
    }
    close(&mut draft, &mut open, 0);
    if let Some(&(line, _)) = written.iter().find(|(_, text)| has_comparison(text)) {
        return Err(draft.error(line, unsupported("arithmetic and string constraints", "use only `! & | => <=>`")));
    }
    draft.compile(&written, Dialect::Uvl)?;
    draft.finish()
}

fn unsupported(what: &str, remedy: &str) -> Fault {
    format!("{what} are not supported, only UVL's Boolean level; {remedy}")
}

fn has_comparison(constraint: &str) -> bool {
    let mut outside_names = constraint.split('"').step_by(2);
    outside_names.any(|part| part.replace("<=>", "").replace("=>", "").contains(['<', '>', '=']))
}

fn close(draft: &mut Draft, open: &mut Vec<Open>, indent: usize) {
    while let Some(Open { line, column, group, .. }) = open.pop_if(|last| last.indent >= indent) {
        match group {
            Some((Bounds::Mandatory, children)) => {
                children.chunks(1).for_each(|one| draft.choose(line, column, one, 1, 1))
            }
            Some((Bounds::Between(least, most), children)) => draft.choose(line, column, &children, least, most),
            None => {}
        }
    }
}

/// Splits at the separators that are outside brackets and quotes, and gives each piece its offset.
fn split_outside<'a>(text: &'a str, separators: &[char]) -> Vec<(usize, &'a str)> {
    let (mut depth, mut quote) = (0_usize, None);
    let pieces = text.split(|c| {
        match (quote, c) {
            (Some(mark), _) if c == mark || c == '\n' => quote = None,
            (None, '"' | '\'') => quote = Some(c),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && quote.is_none() && separators.contains(&c)
    });
    let pieces = pieces.filter(|piece| !piece.trim().is_empty());
    pieces.map(|piece| (piece.as_ptr() as usize - text.as_ptr() as usize, piece)).collect()
}

fn statements(source: &Source) -> Vec<Statement<'_>> {
    let lines = source.line_index();
    let statements = split_outside(&source.text, &['\n', '\r']).into_iter().map(|(offset, text)| {
        let blanks = text.chars().take_while(|c| c.is_whitespace());
        let indent = blanks.fold(0, |width, c| if c == '\t' { width / 8 * 8 + 8 } else { width + 1 });
        Statement { line: lines.at(offset), indent, text: text.trim() }
    });
    statements.collect()
}

fn bounds(text: &str) -> Result<Bounds, Fault> {
    let cardinality = || {
        let inside = text.strip_prefix('[')?.strip_suffix(']')?;
        let (least, most) = inside.split_once("..").unwrap_or((inside, inside));
        let most = if most.trim() == "*" { usize::MAX } else { most.trim().parse().ok()? };
        Some(Bounds::Between(least.trim().parse().ok()?, most))
    };
    match &*text.to_lowercase() {
        "mandatory" => Ok(Bounds::Mandatory),
        "optional" => Ok(Bounds::Between(0, usize::MAX)),
        "or" => Ok(Bounds::Between(1, usize::MAX)),
        "alternative" => Ok(Bounds::Between(1, 1)),
        _ => cardinality().ok_or_else(|| {
            format!("expected `mandatory`, `optional`, `or`, `alternative` or `[1..2]` at {}", quoted(text))
        }),
    }
}

/// Its name, whether it is abstract, and the constraints among its attributes.
fn feature(text: &str) -> Result<(&str, bool, Vec<&str>), Fault> {
    let text = match text.split_once(char::is_whitespace).map(|(word, rest)| (word, rest.trim_start())) {
        Some(("Boolean", rest)) if !rest.starts_with('{') => rest,
        Some(("Integer" | "Real" | "String", rest)) if !rest.starts_with('{') => {
            return Err(unsupported("typed features", "list the values as an alternative group"));
        }
        _ => text,
    };
    let (name, rest) = match text.strip_prefix('"') {
        Some(rest) => rest.split_once('"').ok_or("this name is not closed; add \"")?,
        None => text.split_at(text.find(|c: char| c.is_whitespace() || c == '{').unwrap_or(text.len())),
    };
    let attributes = match rest.trim() {
        "" => "",
        rest if rest.starts_with("cardinality") => return Err(unsupported("feature cardinalities", "list each copy")),
        rest => (rest.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'))).ok_or_else(|| {
            format!("expected attributes in `{{}}` at {}; put a name with blanks in quotes", quoted(rest))
        })?,
    };
    let (mut is_abstract, mut constraints) = (false, Vec::new());
    for attribute in split_outside(attributes, &[',']).into_iter().map(|(_, attribute)| attribute.trim()) {
        let end = attribute.find(|c: char| c.is_whitespace() || "[(!".contains(c)).unwrap_or(attribute.len());
        match (&attribute[..end], attribute[end..].trim()) {
            ("abstract", value) => is_abstract = value != "false",
            ("constraint", constraint) => constraints.push(constraint),
            ("constraints", list) => {
                let list = list.strip_prefix('[').and_then(|list| list.strip_suffix(']'));
                let list = list.ok_or("expected a list in `[]` after `constraints`")?;
                constraints.extend(split_outside(list, &[',']).into_iter().map(|(_, constraint)| constraint));
            }
            _ => {}
        }
    }
    Ok((name, is_abstract, constraints))
}
