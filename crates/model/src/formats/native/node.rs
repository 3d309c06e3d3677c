//! TOML values that know their line, so that every fault can point at its place.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{quoted, suggest};
use crate::expr::{Expr, Scalar, Scope, Type};
use crate::{Error, LineIndex, Source, Value, ValueKind};

pub struct Document<'a> {
    source: &'a Source,
    lines: LineIndex,
    root: Spanned<DeValue<'a>>,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document<'a>,
    /// Its key, or that of the list that it is in.
    pub key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Document<'a> {
    pub fn parse(source: &'a Source) -> Result<Self, Error> {
        let table = DeTable::parse(&source.text)
            .map_err(|error| source.error_at(error.span().map_or(0, |span| span.start), error.message()))?;
        Ok(Self { source, lines: source.line_index(), root: Spanned::new(0..0, DeValue::Table(table.into_inner())) })
    }

    pub fn root(&'a self) -> Node<'a> {
        Node { document: self, key: "", value: &self.root }
    }
}

impl<'a> Node<'a> {
    pub fn source(self) -> &'a Source {
        self.document.source
    }

    pub fn offset(self) -> usize {
        self.value.span().start
    }

    pub fn line(self) -> usize {
        self.document.lines.at(self.offset())
    }

    pub fn error(self, message: impl Into<String>) -> Error {
        self.source().error_on(self.line(), message)
    }

    pub fn expected(self, what: &str) -> Error {
        self.error(format!("{} needs {what} here", quoted(self.key)))
    }

    pub fn is_table(self) -> bool {
        matches!(self.value.get_ref(), DeValue::Table(_))
    }

    pub fn is_list(self) -> bool {
        matches!(self.value.get_ref(), DeValue::Array(_))
    }

    pub fn entries(self) -> Result<Vec<Self>, Error> {
        let DeValue::Table(table) = self.value.get_ref() else { return Err(self.expected("a table")) };
        Ok(table.iter().map(|(key, value)| Self { key: key.get_ref(), value, ..self }).collect())
    }

    /// Checks that this is a table with no other keys.
    pub fn allow(self, keys: &[&str]) -> Result<(), Error> {
        self.entries()?.into_iter().find(|entry| !keys.contains(&entry.key)).map_or(Ok(()), |entry| {
            Err(entry.error(format!("unknown key {}; {}", quoted(entry.key), suggest(entry.key, keys.iter().copied()))))
        })
    }

    pub fn get(self, key: &'a str) -> Option<Self> {
        let DeValue::Table(table) = self.value.get_ref() else { return None };
        table.get(key).map(|value| Self { key, value, ..self })
    }

    pub fn require(self, key: &'a str) -> Result<Self, Error> {
        self.get(key).ok_or_else(|| self.expected(&format!("the key `{key}`")))
    }

    /// The entries of the table under a key, if there is one.
    pub fn entries_of(self, key: &'a str) -> Result<Vec<Self>, Error> {
        self.get(key).map_or(Ok(Vec::new()), Self::entries)
    }

    /// The items of a list. Anything else is a list of one.
    pub fn items(self) -> Vec<Self> {
        match self.value.get_ref() {
            DeValue::Array(items) => items.iter().map(|value| Self { value, ..self }).collect(),
            _ => vec![self],
        }
    }

    pub fn items_of(self, key: &'a str) -> Vec<Self> {
        self.get(key).map_or(Vec::new(), Self::items)
    }

    pub fn text(self) -> Result<&'a str, Error> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    pub fn boolean(self) -> Result<bool, Error> {
        self.value.get_ref().as_bool().ok_or_else(|| self.expected("true or false"))
    }

    /// An integer of at least `least`.
    pub fn integer<T: TryFrom<i64>>(self, least: i64) -> Result<T, Error> {
        let found = match self.value()?.scalar() {
            Scalar::Integer(number) if number >= least => T::try_from(number).ok(),
            _ => None,
        };
        let bound = if least == i64::MIN { String::new() } else { format!(" of at least {least}") };
        found.ok_or_else(|| self.expected(&format!("a whole number{bound}")))
    }

    pub fn number(self) -> Result<f64, Error> {
        self.value()?.scalar().as_f64().filter(|number| number.is_finite()).ok_or_else(|| self.expected("a number"))
    }

    /// One of some named choices.
    pub fn choice<T: Copy>(self, names: &[(&str, T)]) -> Result<T, Error> {
        let text = self.text()?;
        names.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, choice)| choice).ok_or_else(|| {
            self.error(format!("unknown {} {}; {}", self.key, quoted(text), suggest(text, names.iter().map(|n| n.0))))
        })
    }

    pub fn expression(self, scope: &Scope, expected: Type) -> Result<Expr, Error> {
        scope.compile(self.text()?, expected).map_err(|fault| self.error(fault))
    }

    /// The columns of a list of names.
    pub fn columns(self, scope: &Scope) -> Result<Vec<usize>, Error> {
        let mut columns = indexmap::IndexSet::new();
        for item in self.items() {
            if !columns.insert(scope.find(item.text()?).map_err(|fault| item.error(fault))?) {
                return Err(item.error(format!("{} is listed twice; remove one", quoted(item.text()?))));
            }
        }
        if columns.is_empty() { Err(self.expected("at least one name")) } else { Ok(columns.into_iter().collect()) }
    }

    /// As the value of a parameter, which keeps its spelling.
    pub fn value(self) -> Result<Value, Error> {
        let written = || &self.source().text[self.value.span()];
        Ok(match self.value.get_ref() {
            DeValue::String(text) => Value::new(&**text, ValueKind::Text),
            DeValue::Boolean(_) => Value::new(written(), ValueKind::Boolean),
            DeValue::Integer(_) | DeValue::Float(_) => Value::new(written().replace('_', ""), ValueKind::Number),
            DeValue::Datetime(_) => Value::new(written(), ValueKind::Text),
            _ => {
                return Err(
                    self.error(format!("{} has a list or table as a value; put it in quotes", quoted(self.key)))
                );
            }
        })
    }
}
