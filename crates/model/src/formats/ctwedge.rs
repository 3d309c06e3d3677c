//! CTWedge.

use super::comments::without_comments;
use super::draft::Draft;
use crate::error::quoted;
use crate::expr::Dialect;
use crate::{Error, Model, Parameter, Source, Value, ValueKind};

pub(super) fn read(source: &Source) -> Result<Model, Error> {
    let source = without_comments(source)?;
    let (mut draft, lines) = (Draft::new(&source), source.line_index());
    let mut cursor = Cursor { source: &source, rest: source.text.trim_start() };
    if cursor.take_word("Model") {
        cursor.word("the model's name")?;
    }
    if !cursor.take_heading("Parameters") {
        return Err(cursor.expected("`Parameters:`"));
    }
    while !cursor.rest.is_empty() && !cursor.take_heading("Constraints") {
        let (line, name) = (lines.at(cursor.offset()), cursor.word("a parameter's name")?);
        cursor.expect(":")?;
        draft.declare(line, Parameter { name: name.into(), values: cursor.domain()? })?;
        cursor.take(";");
    }
    let mut written = Vec::new();
    while !cursor.rest.is_empty() {
        let line = lines.at(cursor.offset());
        cursor.expect("#")?;
        let mut in_quotes = false;
        let end = cursor.rest.find(|c| {
            in_quotes ^= c == '"';
            c == '#' && !in_quotes
        });
        let end = end.ok_or_else(|| draft.error(line, "this constraint is not closed; add `#`"))?;
        written.push((line, cursor.advance(end)));
        cursor.take("#");
    }
    draft.compile(&written, Dialect::CtWedge)?;
    draft.finish()
}

struct Cursor<'a> {
    source: &'a Source,
    /// It starts with no blank.
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    fn offset(&self) -> usize {
        self.source.text.len() - self.rest.len()
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (passed, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        passed
    }

    fn expected(&self, what: &str) -> Error {
        let found =
            self.rest.split(['\n', '\r']).next().filter(|line| !line.is_empty()).map_or("the end".into(), quoted);
        self.source.error_at(self.offset(), format!("expected {what} at {found}"))
    }

    fn take(&mut self, mark: &str) -> bool {
        self.rest.starts_with(mark) && !self.advance(mark.len()).is_empty()
    }

    fn expect(&mut self, mark: &str) -> Result<(), Error> {
        if self.take(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn next_word(&self) -> &'a str {
        self.rest.split(|c: char| c.is_whitespace() || ":;,{}[]#\"'".contains(c)).next().unwrap_or("")
    }

    fn take_word(&mut self, word: &str) -> bool {
        self.next_word().eq_ignore_ascii_case(word) && !self.advance(word.len()).is_empty()
    }

    /// A parameter may have the name of a heading, but then a domain follows.
    fn take_heading(&mut self, word: &str) -> bool {
        let mut ahead = Cursor { ..*self };
        let found = ahead.take_word(word) && ahead.take(":") && !ahead.rest.starts_with(['{', '[']);
        let found = found && !ahead.next_word().eq_ignore_ascii_case("Boolean");
        self.rest = if found { ahead.rest } else { self.rest };
        found
    }

    fn word(&mut self, what: &str) -> Result<&'a str, Error> {
        if let Some(mark) = self.rest.chars().next().filter(|c| "\"'".contains(*c)) {
            let length = self.rest[1..].find(mark).ok_or_else(|| self.expected("a closing quote"))?;
            return Ok(&self.advance(length + 2)[1..=length]);
        }
        if self.next_word().is_empty() { Err(self.expected(what)) } else { Ok(self.advance(self.next_word().len())) }
    }

    fn integer(&mut self) -> Result<i64, Error> {
        let digits = self.rest.split(|c: char| !c.is_ascii_digit() && c != '-').next().unwrap_or("");
        let number = digits.parse().map_err(|_| self.expected("a whole number"))?;
        self.advance(digits.len());
        Ok(number)
    }

    fn domain(&mut self) -> Result<Vec<Value>, Error> {
        let start = self.offset();
        if self.take_word("Boolean") {
            Ok(Parameter::boolean("").values)
        } else if self.take("[") {
            let (first, (), last, ()) = (self.integer()?, self.expect("..")?, self.integer()?, self.expect("]")?);
            let mut ahead = Cursor { ..*self };
            let has_step = ahead.take_word("step") && !ahead.take(":");
            let step = if has_step && self.take_word("step") { self.integer()? } else { 1 };
            Parameter::range(first, last, step).map_err(|fault| self.source.error_at(start, fault))
        } else if self.take("{") {
            let mut values = Vec::new();
            while !self.take("}") {
                values.push(Value::untyped(self.word("a value or `}`")?));
                self.take(",");
            }
            let has =
                |word: &str| values.iter().any(|v| v.kind == ValueKind::Text && v.text.eq_ignore_ascii_case(word));
            Ok(if values.len() == 2 && has("true") && has("false") { Parameter::boolean("").values } else { values })
        } else {
            Err(self.expected("`Boolean`, `{a, b}` or `[1 .. 4]`"))
        }
    }
}
