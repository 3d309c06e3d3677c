//! The syntax of PICT's constraints.

use super::declarations::Declarations;
use super::number;
use super::terms::{Literal, Terms};
use crate::Error;
use crate::error::quoted;
use crate::expr::{Comparison, Expr, Fault, MAX_NESTING, too_deep};

const RELATIONS: [(&str, Comparison); 6] = [
    ("<>", Comparison::Unequal),
    ("<=", Comparison::AtMost),
    (">=", Comparison::AtLeast),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
    ("=", Comparison::Equal),
];

pub(super) fn read(declared: &mut Declarations) -> Result<(), Error> {
    // PICT joins the lines with nothing between them.
    let (mut text, mut starts) = (String::new(), Vec::new());
    for &(_, line) in &declared.rule_lines {
        starts.push(text.len());
        text.push_str(line);
    }
    let index_at = |offset: usize| starts.partition_point(|&start| start <= offset).saturating_sub(1);
    let line_at = |offset: usize| declared.rule_lines[index_at(offset)].0;
    let mut parser = Parser { terms: Terms::new(declared), rest: text.trim_start(), depth: 0 };
    let (mut rules, mut warnings) = (Vec::new(), Vec::new());
    while !parser.rest.is_empty() {
        let start = text.len() - parser.rest.len();
        let expr = parser.constraint().map_err(|fault| {
            let is_parameter =
                |text: &&str| text.split_once(':').is_some_and(|(name, _)| !name.contains(['[', '"', ';']));
            match declared.rule_lines.iter().find(|(_, text)| {
                is_parameter(text) || text.trim_start().starts_with('{') && !text.contains('"') && text.contains('@')
            }) {
                Some(&(line, _)) => declared
                    .draft
                    .error(line, "parameters and sub-models come first; move this line above the constraints"),
                None => declared.draft.error(line_at(text.len() - parser.rest.len()), fault),
            }
        })?;
        let end = text.len() - parser.rest.len();
        let breaks = starts[index_at(start) + 1..].iter().copied().take_while(|&next| next < end);
        let cuts: Vec<_> = [start].into_iter().chain(breaks).chain([end]).collect();
        let pieces: Vec<_> = cuts.windows(2).map(|cut| text[cut[0]..cut[1]].trim()).collect();
        rules.push((line_at(start), pieces.join(" "), expr));
        warnings.extend(parser.terms.warnings.drain(..).map(|warning| (line_at(start), warning)));
    }
    warnings.dedup();
    rules.into_iter().for_each(|(line, text, expr)| declared.draft.constrain(line, text.trim(), expr));
    warnings.into_iter().for_each(|(line, warning)| declared.draft.warn(line, warning));
    Ok(())
}

struct Parser<'a> {
    terms: Terms<'a>,
    /// It starts with no blank.
    rest: &'a str,
    depth: usize,
}

impl Parser<'_> {
    /// Keywords need no blanks around them.
    fn take(&mut self, keyword: &str) -> bool {
        let found = self.rest.get(..keyword.len()).is_some_and(|start| start.eq_ignore_ascii_case(keyword));
        self.rest = if found { self.rest[keyword.len()..].trim_start() } else { self.rest };
        found
    }

    fn expected(&self, what: &str) -> Fault {
        format!("expected {what} at {}", if self.rest.is_empty() { "the end".into() } else { quoted(self.rest) })
    }

    fn expect(&mut self, keyword: &str) -> Result<(), Fault> {
        if self.take(keyword) { Ok(()) } else { Err(self.expected(&format!("`{keyword}`"))) }
    }

    fn constraint(&mut self) -> Result<Expr, Fault> {
        let conditional = self.take("IF");
        let mut expr = self.predicate()?;
        if conditional {
            self.expect("THEN")?;
            let then = expr.clone().implies(self.predicate()?);
            expr = if self.take("ELSE") { Expr::All(vec![then, (!expr).implies(self.predicate()?)]) } else { then };
        }
        self.expect(";").map(|()| expr)
    }

    fn predicate(&mut self) -> Result<Expr, Fault> {
        self.joined("OR", Expr::Any, |this| this.joined("AND", Expr::All, Self::factor))
    }

    fn joined(
        &mut self,
        keyword: &str,
        join: fn(Vec<Expr>) -> Expr,
        part: fn(&mut Self) -> Result<Expr, Fault>,
    ) -> Result<Expr, Fault> {
        let mut parts = vec![part(self)?];
        while self.take(keyword) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn factor(&mut self) -> Result<Expr, Fault> {
        self.depth += 1;
        let factor = if self.depth > MAX_NESTING {
            Err(too_deep())
        } else if self.take("NOT") {
            self.factor().map(|inner| !inner)
        } else if self.take("(") {
            self.predicate().and_then(|inner| self.expect(")").map(|()| inner))
        } else if self.take("IsNegative") {
            self.negativity()
        } else if self.take("IsPositive") {
            self.negativity().map(|negative| !negative)
        } else {
            self.term()
        };
        self.depth -= 1;
        factor
    }

    fn negativity(&mut self) -> Result<Expr, Fault> {
        if !self.rest.starts_with('(') {
            return Err(self.expected("`(`"));
        }
        let name = self.enclosed(')')?;
        let column = Some(name.trim_start()).filter(|name| !name.is_empty()).map(|name| self.terms.column(name));
        Ok(self.terms.negative(column.transpose()?))
    }

    fn term(&mut self) -> Result<Expr, Fault> {
        let column = self.parameter()?;
        let negated = self.take("NOT");
        let term = if self.take("LIKE") {
            self.operand(column, None)?
        } else if self.take("IN") {
            self.expect("{")?;
            let mut literals = vec![self.literal()?];
            while self.take(",") {
                literals.push(self.literal()?);
            }
            self.expect("}")?;
            self.terms.against_literals(column, Some(Comparison::Equal), &literals)?
        } else {
            let relation = RELATIONS.into_iter().find(|(sign, _)| !negated && self.take(sign));
            let (_, comparison) =
                relation.ok_or_else(|| self.expected("`=`, `<>`, `<`, `<=`, `>`, `>=`, `IN` or `LIKE`"))?;
            self.operand(column, Some(comparison))?
        };
        Ok(if negated { !term } else { term })
    }

    /// Without a comparison, the relation is `LIKE`.
    fn operand(&mut self, column: usize, comparison: Option<Comparison>) -> Result<Expr, Fault> {
        if self.rest.starts_with('[') {
            let other = self.parameter()?;
            self.terms.against_parameter(column, comparison, other)
        } else {
            let literal = self.literal()?;
            self.terms.against_literals(column, comparison, &[literal])
        }
    }

    fn parameter(&mut self) -> Result<usize, Fault> {
        if !self.rest.starts_with('[') {
            return Err(self.expected("a parameter in square brackets"));
        }
        let before = self.rest;
        let name = self.enclosed(']')?;
        self.terms.column(&name).inspect_err(|_| self.rest = before)
    }

    fn literal(&mut self) -> Result<Literal, Fault> {
        const LONGEST_NUMBER: usize = 400;
        if self.rest.starts_with('"') {
            return self.enclosed('"').map(Literal::Text);
        }
        let run =
            self.rest.bytes().take(LONGEST_NUMBER).take_while(|b| b.is_ascii_alphanumeric() || b"+-.".contains(b));
        let longest = (1..=run.count()).rev().find_map(|length| Some((length, number(&self.rest[..length])?)));
        let (length, number) = longest.ok_or_else(|| self.expected("a number, or text in double quotes,"))?;
        self.rest = self.rest[length..].trim_start();
        Ok(Literal::Number(number))
    }

    /// What lies between the next character and `close`.
    fn enclosed(&mut self, close: char) -> Result<String, Fault> {
        let (mut content, mut chars) = (String::new(), self.rest[1..].chars());
        loop {
            content.push(
                match chars.next().ok_or_else(|| format!("{} is not closed; add {close}", quoted(self.rest)))? {
                    '\\' => (chars.next().filter(|&c| c == close || "\\\"]".contains(c)))
                        .ok_or_else(|| format!("a backslash is written twice in {}", quoted(self.rest)))?,
                    c if c == close => break,
                    c => c,
                },
            );
        }
        self.rest = chars.as_str().trim_start();
        Ok(content)
    }
}
