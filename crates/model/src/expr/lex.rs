//! The tokens of an expression, in our spelling and in those of other tools.

use super::{Comparison, Fault, Operator};
use crate::error::quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Native,
    /// CTWedge, and ACTS, whose operators are a part of CTWedge's.
    CtWedge,
    Uvl,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Boolean(bool),
    Number(&'a str),
    Text(String),
    Name(String),
    Not,
    And,
    Or,
    Implies,
    Equivalent,
    Compare(Comparison),
    Operator(Operator),
    In,
    Mark(char),
    End,
}

/// A sign comes before those that it starts with. The flag says whether the native language has it.
const SIGNS: [(&str, bool, Token); 22] = [
    ("<->", true, Token::Equivalent),
    ("<=>", false, Token::Equivalent),
    ("->", true, Token::Implies),
    ("=>", false, Token::Implies),
    ("&&", true, Token::And),
    ("&", false, Token::And),
    ("||", true, Token::Or),
    ("|", false, Token::Or),
    ("==", true, Token::Compare(Comparison::Equal)),
    ("=", false, Token::Compare(Comparison::Equal)),
    ("!=", true, Token::Compare(Comparison::Unequal)),
    ("<=", true, Token::Compare(Comparison::AtMost)),
    ("<", true, Token::Compare(Comparison::Less)),
    (">=", true, Token::Compare(Comparison::AtLeast)),
    (">", true, Token::Compare(Comparison::Greater)),
    ("!", true, Token::Not),
    ("~", false, Token::Not),
    ("+", true, Token::Operator(Operator::Add)),
    ("-", true, Token::Operator(Operator::Subtract)),
    ("*", true, Token::Operator(Operator::Multiply)),
    ("/", true, Token::Operator(Operator::Divide)),
    ("%", true, Token::Operator(Operator::Remainder)),
];

impl Token<'_> {
    /// The native spelling of an operator.
    pub fn sign(&self) -> &'static str {
        SIGNS.iter().find(|(_, native, token)| *native && token == self).map_or("!", |(sign, ..)| sign)
    }
}

pub(super) fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

/// The first token of a text that starts with no blank, and its length.
pub(super) fn next(text: &str, dialect: Dialect) -> Result<(Token<'_>, usize), Fault> {
    let Some(first) = text.chars().next() else { return Ok((Token::End, 0)) };
    match (first, dialect) {
        ('(' | ')' | '[' | ']' | ',', _) => Ok((Token::Mark(first), 1)),
        ('`', Dialect::Native) | ('"', Dialect::Uvl) => {
            enclosed(text, first, dialect).map(|(name, length)| (Token::Name(name), length))
        }
        ('"' | '\'', _) => enclosed(text, first, dialect).map(|(text, length)| (Token::Text(text), length)),
        _ if is_name_part(first) => Ok(word(text, dialect)),
        _ => match SIGNS.iter().find(|(sign, ..)| text.starts_with(sign)) {
            Some((sign, false, token)) if dialect == Dialect::Native => {
                Err(format!("`{sign}` is no operator here; write `{}`", token.sign()))
            }
            Some((sign, _, token)) => Ok((token.clone(), sign.len())),
            None => Err(format!("unexpected {}; put text in straight quotes", quoted(&text[..first.len_utf8()]))),
        },
    }
}

fn word(text: &str, dialect: Dialect) -> (Token<'_>, usize) {
    let in_name = |c| is_name_part(c) || (dialect != Dialect::Native && "$#§?".contains(c));
    let word = &text[..text.find(|c| !in_name(c)).unwrap_or(text.len())];
    let is = |keyword: &str| word == keyword || (dialect == Dialect::CtWedge && word.eq_ignore_ascii_case(keyword));
    let token = match dialect {
        _ if word.starts_with(|c: char| c.is_ascii_digit()) && word.parse::<f64>().is_ok() => Token::Number(word),
        _ if is("true") => Token::Boolean(true),
        _ if is("false") => Token::Boolean(false),
        Dialect::Native if word == "in" => Token::In,
        Dialect::CtWedge if matches!(word, "not" | "NOT") => Token::Not,
        Dialect::CtWedge if matches!(word, "and" | "AND") => Token::And,
        Dialect::CtWedge if matches!(word, "or" | "OR") => Token::Or,
        _ => Token::Name(word.to_owned()),
    };
    (token, word.len())
}

/// In the native language, a backslash protects the closing mark and itself. Any other backslash is plain text.
fn enclosed(text: &str, mark: char, dialect: Dialect) -> Result<(String, usize), Fault> {
    let (mut content, mut chars) = (String::new(), text.char_indices().skip(1).peekable());
    while let Some((at, c)) = chars.next() {
        if c == mark {
            return Ok((content, at + 1));
        }
        let escaped = chars.next_if(|&(_, next)| c == '\\' && dialect == Dialect::Native && [mark, c].contains(&next));
        content.push(escaped.map_or(c, |(_, next)| next));
    }
    Err(format!("{} is not closed; add {mark}", quoted(text)))
}
