//! The value of an expression. This defines what the language means; the circuit has to agree with it.

use std::cmp::Ordering;

use super::{Comparison, Expr, Operator};
use crate::{Cell, Parameter, Value, ValueKind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar<'a> {
    Boolean(bool),
    Integer(i64),
    Decimal(f64),
    Text(&'a str),
    /// Of a parameter that does not apply. It differs from every value, and has no order.
    Absent,
    /// Of a division by zero, an overflow, or arithmetic on what is no number. Every comparison with it is false.
    Undefined,
}

/// The current value of each variable.
pub trait Bindings {
    fn scalar(&self, variable: usize) -> Scalar<'_>;

    /// The place of that value in [`Variable::values`](super::Variable). Only asked of variables that list theirs.
    fn cell(&self, variable: usize) -> Cell;
}

/// A row of a suite, as the bindings of its model's parameters.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub parameters: &'a [Parameter],
    pub cells: &'a [Cell],
}

impl Bindings for Row<'_> {
    fn scalar(&self, variable: usize) -> Scalar<'_> {
        self.parameters[variable].values.get(usize::from(self.cells[variable])).map_or(Scalar::Undefined, Value::scalar)
    }

    fn cell(&self, variable: usize) -> Cell {
        self.cells[variable]
    }
}

impl Value {
    pub fn scalar(&self) -> Scalar<'_> {
        match self.kind {
            ValueKind::Boolean => Scalar::Boolean(self.text == "true"),
            ValueKind::Number => Scalar::number(&self.text),
            ValueKind::Text => Scalar::Text(&self.text),
            ValueKind::Absent => Scalar::Absent,
        }
    }
}

impl Scalar<'_> {
    /// Reads a number as TOML spells it.
    pub(crate) fn number(text: &str) -> Self {
        let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)]
            .into_iter()
            .find_map(|(prefix, radix)| Some((text.strip_prefix(prefix)?, radix)));
        let (digits, radix) = prefixed.unwrap_or((text, 10));
        i64::from_str_radix(digits, radix)
            .map_or_else(|_| text.parse().map_or(Self::Undefined, Self::Decimal), Self::Integer)
    }

    pub fn as_f64(self) -> Option<f64> {
        match self {
            Self::Integer(number) => Some(number as f64),
            Self::Decimal(number) => Some(number),
            _ => None,
        }
    }
}

impl Comparison {
    pub fn holds(self, left: Scalar, right: Scalar) -> bool {
        let order = match (left, right) {
            (Scalar::Undefined, _) | (_, Scalar::Undefined) => return false,
            (Scalar::Integer(left), Scalar::Integer(right)) => Some(left.cmp(&right)),
            _ => match (left.as_f64(), right.as_f64()) {
                (Some(left), Some(right)) => left.partial_cmp(&right),
                _ if left == right && left != Scalar::Absent => return self == Self::Equal,
                _ => None,
            },
        };
        order.map_or(self == Self::Unequal, |order| self.accepts(order))
    }

    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }

    /// The comparison that says the same with its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
            symmetric => symmetric,
        }
    }
}

impl Operator {
    /// Division of integers rounds toward zero.
    pub fn apply(self, left: Scalar, right: Scalar) -> Scalar<'static> {
        if let (Scalar::Integer(left), Scalar::Integer(right)) = (left, right) {
            let result = match self {
                Self::Add => left.checked_add(right),
                Self::Subtract => left.checked_sub(right),
                Self::Multiply => left.checked_mul(right),
                Self::Divide => left.checked_div(right),
                Self::Remainder => left.checked_rem(right),
            };
            return result.map_or(Scalar::Undefined, Scalar::Integer);
        }
        let (Some(left), Some(right)) = (left.as_f64(), right.as_f64()) else { return Scalar::Undefined };
        let result = match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
            Self::Remainder => left % right,
        };
        if result.is_finite() { Scalar::Decimal(result) } else { Scalar::Undefined }
    }
}

impl Expr {
    pub fn holds(&self, bindings: &impl Bindings) -> bool {
        self.evaluate(bindings) == Scalar::Boolean(true)
    }

    pub fn evaluate<'a>(&'a self, bindings: &'a impl Bindings) -> Scalar<'a> {
        let holds = |item: &Self| item.holds(bindings);
        match self {
            Self::Boolean(truth) => Scalar::Boolean(*truth),
            Self::Integer(number) => Scalar::Integer(*number),
            Self::Decimal(spelling) => Scalar::number(spelling),
            Self::Text(text) => Scalar::Text(text),
            Self::Name(_) => Scalar::Undefined,
            Self::Variable(variable) => bindings.scalar(*variable),
            Self::Is(variable, cells) => Scalar::Boolean(cells.binary_search(&bindings.cell(*variable)).is_ok()),
            Self::Not(inner) => Scalar::Boolean(!holds(inner)),
            Self::All(items) => Scalar::Boolean(items.iter().all(holds)),
            Self::Any(items) => Scalar::Boolean(items.iter().any(holds)),
            Self::Implies(pair) => Scalar::Boolean(!holds(&pair[0]) || holds(&pair[1])),
            Self::Equivalent(pair) => Scalar::Boolean(holds(&pair[0]) == holds(&pair[1])),
            Self::Compare(comparison, pair) => {
                Scalar::Boolean(comparison.holds(pair[0].evaluate(bindings), pair[1].evaluate(bindings)))
            }
            Self::In(item, list) => {
                let value = item.evaluate(bindings);
                Scalar::Boolean(list.iter().any(|other| Comparison::Equal.holds(value, other.evaluate(bindings))))
            }
            Self::Arithmetic(first, rest) => (rest.iter()).fold(first.evaluate(bindings), |left, (operator, right)| {
                operator.apply(left, right.evaluate(bindings))
            }),
            Self::Count(items) => Scalar::Integer(items.iter().filter(|item| holds(item)).count() as i64),
        }
    }
}
