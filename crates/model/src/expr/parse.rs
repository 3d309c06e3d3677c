//! From text to a tree, by precedence climbing.

use super::lex::{self, Dialect, Token};
use super::{Comparison, Expr, Fault, MAX_NESTING, Operator, too_deep};
use crate::error::quoted;

/// How tightly an operator binds.
pub(super) mod level {
    pub const EQUIVALENT: u8 = 1;
    pub const IMPLIES: u8 = 2;
    pub const OR: u8 = 3;
    pub const AND: u8 = 4;
    pub const EQUAL: u8 = 5;
    pub const ORDER: u8 = 6;
    pub const SUM: u8 = 7;
    pub const PRODUCT: u8 = 8;
    pub const PREFIX: u8 = 9;
}

impl Operator {
    pub(super) fn level(self) -> u8 {
        if matches!(self, Self::Add | Self::Subtract) { level::SUM } else { level::PRODUCT }
    }
}

pub(super) fn parse(text: &str, dialect: Dialect) -> Result<Expr, Fault> {
    let mut parser = Parser { dialect, here: text, rest: text, token: Token::End, open: 0 };
    parser.advance()?;
    let (expr, _) = parser.binary(0)?;
    if parser.token == Token::End { Ok(expr) } else { Err(parser.expected("an operator such as `&&`")) }
}

/// An expression and its height.
type Tree = (Expr, usize);

struct Parser<'a> {
    dialect: Dialect,
    token: Token<'a>,
    /// The text from the current token on, and after it.
    here: &'a str,
    rest: &'a str,
    /// Calls of `binary` that have not returned.
    open: usize,
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Result<Token<'a>, Fault> {
        self.here = self.rest.trim_start();
        let (token, length) = lex::next(self.here, self.dialect)?;
        self.rest = &self.here[length..];
        Ok(std::mem::replace(&mut self.token, token))
    }

    fn expected(&self, what: &str) -> Fault {
        let place = if self.here.is_empty() { "the end".into() } else { quoted(self.here) };
        format!("expected {what} at {place}")
    }

    fn skip(&mut self, mark: char) -> Result<(), Fault> {
        if self.token == Token::Mark(mark) {
            self.advance().map(drop)
        } else {
            Err(self.expected(&format!("`{mark}`")))
        }
    }

    fn level(&self) -> Option<u8> {
        Some(match self.token {
            Token::Equivalent if self.dialect != Dialect::CtWedge => level::EQUIVALENT,
            Token::Equivalent | Token::Implies => level::IMPLIES,
            Token::Or => level::OR,
            Token::And => level::AND,
            Token::Compare(Comparison::Equal | Comparison::Unequal) => level::EQUAL,
            Token::Compare(_) | Token::In => level::ORDER,
            Token::Operator(operator) => operator.level(),
            _ => return None,
        })
    }

    /// Reads on for as long as operators bind at least as tightly as `lowest`.
    fn binary(&mut self, lowest: u8) -> Result<Tree, Fault> {
        self.open += 1;
        if self.open > MAX_NESTING {
            return Err(too_deep());
        }
        let mut left = self.operand()?;
        while let Some(level) = self.level().filter(|&level| level >= lowest && left.1 <= MAX_NESTING) {
            let token = self.advance()?;
            left = if token == Token::In {
                let (list, height) = self.list('[', ']')?;
                (Expr::In(Box::new(left.0), list), left.1.max(height) + 1)
            } else {
                let groups_right = token == Token::Implies && self.dialect == Dialect::Native;
                join(left, &token, self.binary(level + u8::from(!groups_right))?)
            };
        }
        self.open -= 1;
        if left.1 > MAX_NESTING { Err(too_deep()) } else { Ok(left) }
    }

    fn operand(&mut self) -> Result<Tree, Fault> {
        let before = self.here;
        let leaf = match self.advance()? {
            Token::Not => return self.binary(level::PREFIX).map(|(inner, height)| (!inner, height + 1)),
            Token::Operator(Operator::Subtract) => return self.binary(level::PREFIX).map(negated),
            Token::Mark('(') => {
                let inner = self.binary(0)?;
                return self.skip(')').map(|()| inner);
            }
            Token::Name(name) if self.token == Token::Mark('(') => return self.call(&name),
            Token::Name(name) => Expr::Name(name),
            Token::Boolean(truth) => Expr::Boolean(truth),
            Token::Text(text) => Expr::Text(text),
            Token::Number(digits) => digits.parse().map_or_else(|_| Expr::Decimal(digits.into()), Expr::Integer),
            _ => {
                self.here = before;
                return Err(self.expected("a name or a value"));
            }
        };
        Ok((leaf, 1))
    }

    fn call(&mut self, function: &str) -> Result<Tree, Fault> {
        match self.dialect {
            Dialect::Native if function == "count" => {
                self.list('(', ')').map(|(items, height)| (Expr::Count(items), height + 1))
            }
            Dialect::Native => Err(format!("unknown function {}; the only one is `count`", quoted(function))),
            _ => Err(format!("the function {} is not supported; write the constraint without it", quoted(function))),
        }
    }

    fn list(&mut self, open: char, close: char) -> Result<(Vec<Expr>, usize), Fault> {
        self.skip(open)?;
        let (mut items, mut tallest) = (Vec::new(), 0);
        while self.token != Token::Mark(close) {
            let (item, height) = self.binary(0)?;
            items.push(item);
            tallest = height.max(tallest);
            if self.token != Token::Mark(',') {
                break;
            }
            self.advance()?;
        }
        self.skip(close).map(|()| (items, tallest))
    }
}

fn negated((inner, height): Tree) -> Tree {
    match inner {
        Expr::Integer(number) if number != i64::MIN => (Expr::Integer(-number), height),
        Expr::Decimal(digits) if !digits.starts_with('-') => (Expr::Decimal(format!("-{digits}")), height),
        _ => (Expr::Arithmetic(Box::new(Expr::Integer(0)), vec![(Operator::Subtract, inner)]), height + 1),
    }
}

fn join((left, left_height): Tree, token: &Token, (right, right_height): Tree) -> Tree {
    let mut left = left;
    match (&mut left, token) {
        (Expr::All(items), Token::And) | (Expr::Any(items), Token::Or) => items.push(right),
        (Expr::Arithmetic(_, rest), &Token::Operator(operator)) if rest[0].0.level() == operator.level() => {
            rest.push((operator, right));
        }
        _ => {
            let joined = match *token {
                Token::And => Expr::All(vec![left, right]),
                Token::Or => Expr::Any(vec![left, right]),
                Token::Implies => left.implies(right),
                Token::Compare(comparison) => left.compare(comparison, right),
                Token::Operator(operator) => Expr::Arithmetic(Box::new(left), vec![(operator, right)]),
                _ => left.equivalent(right),
            };
            return (joined, left_height.max(right_height) + 1);
        }
    }
    (left, left_height.max(right_height + 1))
}
