//! The one expression language: of constraints, costs and behaviour models.
//!
//! ```
//! use tway_model::expr::{Scope, Type};
//!
//! let model = tway_model::Model::from_notation("4^2")?;
//! let scope = Scope::of(&model.parameters);
//! let rule = scope.compile("p1 + p2 <= 3", Type::Boolean).unwrap();
//! assert!(rule.holds(&model.row(&[1, 2])) && !rule.holds(&model.row(&[2, 2])));
//! assert_eq!(scope.print(&rule), "p1 + p2 <= 3");
//! # Ok::<(), tway_model::Error>(())
//! ```

mod evaluate;
mod lex;
mod parse;
mod print;
mod scope;

use serde::{Deserialize, Serialize};

use crate::Cell;
pub use evaluate::{Bindings, Row, Scalar};
pub(crate) use lex::Dialect;
pub use print::name_text;
pub use scope::{Scope, Type, Variable};

/// How deep brackets and operators may nest. A run of `&&`, of `||` or of arithmetic is one level, however long.
pub const MAX_NESTING: usize = 250;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    Boolean(bool),
    Integer(i64),
    /// As it was spelled.
    Decimal(String),
    Text(String),
    /// A name that [`Scope::resolve`] has yet to look up.
    Name(String),
    /// By its number in the scope. For a model, that is its column.
    Variable(usize),
    /// The variable has one of these listed values, which ascend.
    Is(usize, Vec<Cell>),
    Not(Box<Expr>),
    All(Vec<Expr>),
    Any(Vec<Expr>),
    Implies(Box<[Expr; 2]>),
    Equivalent(Box<[Expr; 2]>),
    Compare(Comparison, Box<[Expr; 2]>),
    In(Box<Expr>, Vec<Expr>),
    /// Worked out from left to right.
    Arithmetic(Box<Expr>, Vec<(Operator, Expr)>),
    /// How many of these are true.
    Count(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// What is wrong with an expression, then the remedy. The caller knows the file and line.
pub type Fault = String;

impl Expr {
    /// Reads the syntax only. [`Scope::compile`] also resolves names and checks types.
    pub fn parse(text: &str) -> Result<Self, Fault> {
        parse::parse(text, Dialect::Native)
    }

    pub fn implies(self, consequence: Self) -> Self {
        Self::Implies(Box::new([self, consequence]))
    }

    pub fn equivalent(self, other: Self) -> Self {
        Self::Equivalent(Box::new([self, other]))
    }

    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        Self::Compare(comparison, Box::new([self, other]))
    }

    /// Calls `visit` for each mention of a variable.
    pub fn for_each_variable(&self, visit: &mut impl FnMut(usize)) {
        match self {
            Self::Variable(variable) | Self::Is(variable, _) => visit(*variable),
            Self::Not(inner) => inner.for_each_variable(visit),
            Self::All(items) | Self::Any(items) | Self::Count(items) => {
                items.iter().for_each(|item| item.for_each_variable(visit));
            }
            Self::Implies(pair) | Self::Equivalent(pair) | Self::Compare(_, pair) => {
                pair.iter().for_each(|side| side.for_each_variable(visit));
            }
            Self::In(first, rest) => [&**first].into_iter().chain(rest).for_each(|item| item.for_each_variable(visit)),
            Self::Arithmetic(first, rest) => {
                first.for_each_variable(visit);
                rest.iter().for_each(|(_, operand)| operand.for_each_variable(visit));
            }
            Self::Boolean(_) | Self::Integer(_) | Self::Decimal(_) | Self::Text(_) | Self::Name(_) => {}
        }
    }

    /// Adds `offset` to the number of each variable.
    pub fn shift(&mut self, offset: usize) {
        match self {
            Self::Variable(variable) | Self::Is(variable, _) => *variable += offset,
            Self::Not(inner) => inner.shift(offset),
            Self::All(items) | Self::Any(items) | Self::Count(items) => {
                items.iter_mut().for_each(|item| item.shift(offset));
            }
            Self::Implies(pair) | Self::Equivalent(pair) | Self::Compare(_, pair) => {
                pair.iter_mut().for_each(|side| side.shift(offset));
            }
            Self::In(first, rest) => [&mut **first].into_iter().chain(rest).for_each(|item| item.shift(offset)),
            Self::Arithmetic(first, rest) => {
                first.shift(offset);
                rest.iter_mut().for_each(|(_, operand)| operand.shift(offset));
            }
            Self::Boolean(_) | Self::Integer(_) | Self::Decimal(_) | Self::Text(_) | Self::Name(_) => {}
        }
    }
}

impl std::ops::Not for Expr {
    type Output = Self;

    fn not(self) -> Self {
        Self::Not(Box::new(self))
    }
}

pub(crate) fn too_deep() -> Fault {
    format!("this is nested over the limit of {MAX_NESTING} levels; split it up")
}
