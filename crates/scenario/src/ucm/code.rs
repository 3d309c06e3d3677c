//! The conditions and the code of a Use Case Map, rewritten in the native expression language.

use std::collections::BTreeMap;

use tway_model::expr::{Fault, MAX_NESTING, Type, name_text};
use tway_model::quoted;

use crate::model::Variable;
use crate::read::scope;

const MAX_BRANCHES: usize = 256;
const MAX_LENGTH: usize = 100_000;

/// One way through some code, in terms of the values before it.
#[derive(Clone, Default)]
pub struct Branch {
    pub when: Vec<String>,
    pub then: BTreeMap<String, String>,
}

fn tokens(mut rest: &str) -> Vec<&str> {
    let (mut tokens, in_word) = (Vec::new(), |c: char| c.is_alphanumeric() || c == '_');
    while let Some(first) = rest.chars().next() {
        let comment = [("//", "\n"), ("/*", "*/")].into_iter().find(|(open, _)| rest.starts_with(open));
        let length = match comment {
            Some((_, close)) => rest.find(close).map_or(rest.len(), |at| at + close.len()),
            None if in_word(first) => rest.find(|c| !in_word(c)).unwrap_or(rest.len()),
            None if ["==", "!=", "<>", "<=", ">=", "=>", "&&", "||", ":="].iter().any(|s| rest.starts_with(s)) => 2,
            None => first.len_utf8(),
        };
        tokens.extend((comment.is_none() && !first.is_whitespace()).then_some(&rest[..length]));
        rest = &rest[length..];
    }
    tokens
}

/// Names and keywords have no letter case here.
#[derive(Clone, Copy)]
pub struct Code<'a>(pub &'a [Variable]);

impl<'a> Code<'a> {
    fn variable(self, word: &str) -> Option<&'a Variable> {
        self.0.iter().find(|variable| variable.name.eq_ignore_ascii_case(word))
    }

    pub fn condition(self, text: &str) -> Result<String, Fault> {
        self.expression(&tokens(text), &Branch::default(), Type::Boolean)
    }

    fn expression(self, tokens: &[&str], before: &Branch, kind: Type) -> Result<String, Fault> {
        // `xor` binds more loosely than the `!=` that stands for it, so each of its sides gets brackets.
        let xor = tokens.iter().any(|token| token.eq_ignore_ascii_case("xor") || *token == "^");
        let mut text = String::from(if xor { "((" } else { "(" });
        for &token in tokens {
            let values = self.0.iter().flat_map(|variable| variable.declared().values);
            let value = values.map(|value| &value.text).find(|text| text.eq_ignore_ascii_case(token));
            let lower = token.to_ascii_lowercase();
            text += &match (self.variable(token), value, &*lower) {
                (Some(Variable { name, .. }), ..) => {
                    before.then.get(name).cloned().unwrap_or(name_text(name).to_string())
                }
                (_, Some(value), _) => format!("\"{value}\""),
                (.., "=") => "==".into(),
                (.., "<>") => "!=".into(),
                (.., "and") => "&&".into(),
                (.., "or" | "||") if xor => ") || (".into(),
                (.., "or") => "||".into(),
                (.., "=>") => if xor { ") -> (" } else { "->" }.into(),
                (.., "xor" | "^") => ") != (".into(),
                (.., "(" | ")") if xor => token.repeat(2),
                (.., "not") => "!".into(),
                (.., "mod") => "%".into(),
                (.., "true" | "false") => lower.clone(),
                _ => token.into(),
            };
            text += " ";
            if text.len() > MAX_LENGTH {
                return Err(format!("its code expands over the limit of {MAX_LENGTH} characters; split it"));
            }
        }
        let text = format!("{}{}", text.trim_end(), if xor { "))" } else { ")" });
        scope(self.0, &[]).compile(&text, kind).map(|_| text)
    }

    pub fn branches(self, text: &str) -> Result<Vec<Branch>, Fault> {
        let (tokens, mut branches) = (tokens(text), vec![Branch::default()]);
        let mut rest = &tokens[..];
        while !rest.is_empty() {
            rest = self.statement(rest, &mut branches, 0)?;
        }
        Ok(branches)
    }

    /// Applies the first statement to each branch, and gives the tokens after it.
    fn statement<'t>(self, tokens: &'t [&'t str], all: &mut Vec<Branch>, depth: usize) -> Result<&'t [&'t str], Fault> {
        if depth > MAX_NESTING || all.len() > MAX_BRANCHES {
            return Err(format!(
                "its code is over the limit of {MAX_BRANCHES} branches or {MAX_NESTING} levels; split it"
            ));
        }
        match tokens {
            [";", rest @ ..] => Ok(rest),
            ["{", rest @ ..] => {
                let mut rest = rest;
                while rest.first() != Some(&"}") {
                    rest = self.statement(rest, all, depth + 1)?;
                }
                Ok(&rest[1..])
            }
            [word, "(", ..] if word.eq_ignore_ascii_case("if") => {
                let mut open = 0;
                let close = tokens[1..].iter().position(|&token| {
                    open += i32::from(token == "(") - i32::from(token == ")");
                    open == 0
                });
                let (condition, rest) = tokens[1..].split_at(close.ok_or("a bracket is not closed")? + 1);
                let mut otherwise = all.clone();
                for (yes, no) in all.iter_mut().zip(&mut otherwise) {
                    let holds = self.expression(condition, yes, Type::Boolean)?;
                    no.when.push(format!("!{holds}"));
                    yes.when.push(holds);
                }
                let mut rest = self.statement(rest, all, depth + 1)?;
                if rest.first().is_some_and(|word| word.eq_ignore_ascii_case("else")) {
                    rest = self.statement(&rest[1..], &mut otherwise, depth + 1)?;
                }
                all.extend(otherwise);
                Ok(rest)
            }
            [name, "=" | ":=", rest @ ..] => {
                let target = self.variable(name).ok_or_else(|| format!("unknown variable {}", quoted(name)))?;
                let (value, rest) =
                    rest.split_at(rest.iter().take_while(|token| !matches!(**token, ";" | "}")).count());
                for branch in all {
                    let value = self.expression(value, branch, target.domain.kind())?;
                    branch.then.insert(target.name.clone(), value);
                }
                Ok(rest.strip_prefix(&[";"]).unwrap_or(rest))
            }
            [other, ..] => Err(format!("its code has {} where an assignment or `if` is expected", quoted(other))),
            [] => Err("its code ends too early".into()),
        }
    }
}
