//! From expressions to a circuit. No step goes through the combinations of more than two operands.

use indexmap::IndexMap;

use super::circuit::{Circuit, constant};
use crate::expr::{Bindings, Comparison, Expr, Operator, Scalar};
use crate::problem::{Logic, Signal};
use crate::{Cell, Parameter};

/// Steps for one constraint, where a step is an input of a gate or a pair of values that is compared.
const MAX_WORK: usize = 40_000_000;

/// Up to this many conditions, "at most one" is a clause for each pair, which needs no further gates.
const PAIRWISE: usize = 8;

struct TooLarge;

/// Each value that an expression can have, with the signal that it has it. Exactly one is true.
type Cases<'a> = Vec<(Scalar<'a>, Signal)>;

/// A rule for each condition, or the number of the first one that is too large.
pub(crate) fn lower<'a>(
    parameters: &'a [Parameter],
    conditions: impl Iterator<Item = &'a Expr>,
) -> Result<Logic, usize> {
    let circuit = Circuit::new(parameters.iter().map(|parameter| parameter.values.len()).collect());
    let mut lowering = Lowering { parameters, circuit };
    let rules = conditions.enumerate().map(|(number, condition)| {
        lowering.circuit.work = 0;
        lowering.condition(condition).map_err(|TooLarge| number)
    });
    let rules = rules.collect::<Result<_, _>>()?;
    Ok(lowering.circuit.finish(rules))
}

/// Binds the only variable of an expression.
struct Only<'a>(Scalar<'a>, Cell);

impl Bindings for Only<'_> {
    fn scalar(&self, _: usize) -> Scalar<'_> {
        self.0
    }

    fn cell(&self, _: usize) -> Cell {
        self.1
    }
}

/// A scalar that can be hashed.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Bits(std::mem::Discriminant<Scalar<'a>>, u64),
    Text(&'a str),
}

fn key(scalar: Scalar) -> Key {
    let bits = match scalar {
        Scalar::Text(text) => return Key::Text(text),
        Scalar::Boolean(truth) => truth.into(),
        Scalar::Integer(number) => number as u64,
        Scalar::Decimal(number) => number.to_bits(),
        Scalar::Absent | Scalar::Undefined => 0,
    };
    Key::Bits(std::mem::discriminant(&scalar), bits)
}

/// The column of an expression that mentions exactly one.
fn only_column(expr: &Expr) -> Option<usize> {
    let (mut first, mut several) = (None, false);
    expr.for_each_variable(&mut |column| several |= *first.get_or_insert(column) != column);
    first.filter(|_| !several)
}

struct Lowering<'a> {
    parameters: &'a [Parameter],
    circuit: Circuit,
}

impl<'a> Lowering<'a> {
    fn spend(&mut self, steps: usize) -> Result<(), TooLarge> {
        self.circuit.work = self.circuit.work.saturating_add(steps);
        if self.circuit.work > MAX_WORK { Err(TooLarge) } else { Ok(()) }
    }

    fn each(&mut self, items: &'a [Expr]) -> Result<Vec<Signal>, TooLarge> {
        let mut signals = Vec::with_capacity(items.len());
        for item in items {
            signals.push(self.condition(item)?);
        }
        Ok(signals)
    }

    fn condition(&mut self, expr: &'a Expr) -> Result<Signal, TooLarge> {
        self.spend(1)?;
        match expr {
            Expr::Is(column, cells) => Ok(self.circuit.atom(*column, cells.clone())),
            Expr::Not(inner) => self.condition(inner).map(|inner| !inner),
            Expr::All(items) => self.each(items).map(|inputs| self.circuit.all(inputs)),
            Expr::Any(items) => self.each(items).map(|inputs| self.circuit.any(inputs)),
            Expr::Implies(pair) => self.each(&**pair).map(|sides| self.circuit.any([!sides[0], sides[1]])),
            Expr::Equivalent(pair) => self.each(&**pair).map(|sides| {
                let directions = [self.circuit.any([!sides[0], sides[1]]), self.circuit.any([sides[0], !sides[1]])];
                self.circuit.all(directions)
            }),
            _ => self.relation(expr),
        }
    }

    fn relation(&mut self, expr: &'a Expr) -> Result<Signal, TooLarge> {
        if let Some(column) = only_column(expr) {
            let values = (0..Cell::MAX).zip(&self.parameters[column].values);
            let holding = values.filter(|&(cell, value)| expr.holds(&Only(value.scalar(), cell)));
            return Ok(self.circuit.atom(column, holding.map(|(cell, _)| cell).collect()));
        }
        match expr {
            Expr::Compare(comparison, pair) => self.comparison(*comparison, &pair[0], &pair[1]),
            Expr::In(item, list) => {
                let (cases, mut matches) = (self.cases(item)?, Vec::new());
                for other in list {
                    let other = self.cases(other)?;
                    matches.push(self.relate(&cases, &other, |a, b| Comparison::Equal.holds(a, b))?);
                }
                Ok(self.circuit.any(matches))
            }
            _ => Ok(constant(*expr == Expr::Boolean(true))),
        }
    }

    fn comparison(&mut self, comparison: Comparison, left: &'a Expr, right: &'a Expr) -> Result<Signal, TooLarge> {
        let is_number = |side: &Expr| matches!(side, Expr::Integer(_) | Expr::Decimal(_));
        match (left, right) {
            _ if is_number(left) && !is_number(right) => self.comparison(comparison.mirrored(), right, left),
            (Expr::Count(items), &Expr::Integer(bound)) => self.count_against(items, comparison, bound),
            // The last step needs no gate for each result, only for whether that meets the bound.
            (Expr::Arithmetic(first, rest), _) if is_number(right) && !rest.is_empty() => {
                let ((operator, last), bound) = (&rest[rest.len() - 1], self.cases(right)?[0].0);
                let (before, last) = (self.arithmetic(first, &rest[..rest.len() - 1])?, self.cases(last)?);
                self.relate(&before, &last, |a, b| comparison.holds(operator.apply(a, b), bound))
            }
            _ => {
                let (left, right) = (self.cases(left)?, self.cases(right)?);
                self.relate(&left, &right, |a, b| comparison.holds(a, b))
            }
        }
    }

    /// A clause for each set of left cases that allow the same right ones.
    fn relate(
        &mut self,
        left: &Cases,
        right: &Cases,
        fit: impl Fn(Scalar, Scalar) -> bool,
    ) -> Result<Signal, TooLarge> {
        let mut allowing: IndexMap<Signal, Vec<Signal>> = IndexMap::new();
        for &(a, has_a) in left {
            self.spend(right.len())?;
            let (fitting, others): (Cases, Cases) = right.iter().partition(|&&(b, _)| fit(a, b));
            let allowed = if fitting.len() <= others.len() {
                self.circuit.any(fitting.iter().map(|case| case.1))
            } else {
                !self.circuit.any(others.iter().map(|case| case.1))
            };
            allowing.entry(allowed).or_default().push(has_a);
        }
        let clauses = allowing.into_iter().map(|(allowed, premises)| {
            let premise = self.circuit.any(premises);
            self.circuit.any([!premise, allowed])
        });
        let clauses: Vec<_> = clauses.collect();
        Ok(self.circuit.all(clauses))
    }

    fn cases(&mut self, expr: &'a Expr) -> Result<Cases<'a>, TooLarge> {
        match (expr, only_column(expr)) {
            (Expr::Variable(_) | Expr::Arithmetic(..), Some(column)) => {
                let results = (0..Cell::MAX).zip(&self.parameters[column].values).map(|(cell, value)| {
                    let result = match expr.evaluate(&Only(value.scalar(), cell)) {
                        _ if matches!(expr, Expr::Variable(_)) => value.scalar(),
                        Scalar::Integer(number) => Scalar::Integer(number),
                        Scalar::Decimal(number) => Scalar::Decimal(number),
                        _ => Scalar::Undefined,
                    };
                    (result, self.circuit.atom(column, vec![cell]))
                });
                let results = results.collect();
                Ok(self.gather(results))
            }
            (Expr::Arithmetic(first, rest), _) => self.arithmetic(first, rest),
            (Expr::Count(items), _) => {
                let inputs = self.each(items)?;
                let mut at_least = self.counter(&inputs, inputs.len())?;
                at_least.push(constant(false));
                let exactly = (0..).zip(at_least.windows(2));
                Ok(exactly.map(|(n, pair)| (Scalar::Integer(n), self.circuit.all([pair[0], !pair[1]]))).collect())
            }
            (Expr::Integer(_) | Expr::Decimal(_) | Expr::Text(_) | Expr::Name(_), _) => {
                Ok(vec![(expr.evaluate(&Only(Scalar::Undefined, 0)), constant(true))])
            }
            _ => {
                self.condition(expr).map(|holds| vec![(Scalar::Boolean(true), holds), (Scalar::Boolean(false), !holds)])
            }
        }
    }

    fn arithmetic(&mut self, first: &'a Expr, rest: &'a [(Operator, Expr)]) -> Result<Cases<'a>, TooLarge> {
        let mut left = self.cases(first)?;
        for (operator, right) in rest {
            let right = self.cases(right)?;
            // Each pair makes a gate, which costs far more than a comparison.
            self.spend(left.len().saturating_mul(right.len()).saturating_mul(16))?;
            let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
            let results = pairs.map(|(a, b)| (operator.apply(a.0, b.0), self.circuit.all([a.1, b.1]))).collect();
            left = self.gather(results);
        }
        Ok(left)
    }

    /// Joins the cases that have the same value.
    fn gather(&mut self, cases: Cases<'a>) -> Cases<'a> {
        let mut ways: IndexMap<Key, (Scalar, Vec<Signal>)> = IndexMap::new();
        for (value, signal) in cases.into_iter().filter(|case| case.1 != constant(false)) {
            ways.entry(key(value)).or_insert((value, Vec::new())).1.push(signal);
        }
        ways.into_values().map(|(value, signals)| (value, self.circuit.any(signals))).collect()
    }

    fn count_against(&mut self, items: &'a [Expr], comparison: Comparison, bound: i64) -> Result<Signal, TooLarge> {
        let Ok(bound) = usize::try_from(bound) else { return Ok(constant(comparison.accepts(0.cmp(&bound)))) };
        let inputs = self.each(items)?;
        let at_least = self.counter(&inputs, bound.saturating_add(1))?;
        let [reached, passed] =
            [bound, bound.saturating_add(1)].map(|n| at_least.get(n).copied().unwrap_or(constant(false)));
        Ok(match comparison {
            Comparison::Equal => self.circuit.all([reached, !passed]),
            Comparison::Unequal => self.circuit.any([!reached, passed]),
            Comparison::Less => !reached,
            Comparison::AtMost => !passed,
            Comparison::Greater => passed,
            Comparison::AtLeast => reached,
        })
    }

    /// For each n from 0 up to `most` or the number of inputs: at least n inputs are true. This is a totalizer.
    fn counter(&mut self, inputs: &[Signal], most: usize) -> Result<Vec<Signal>, TooLarge> {
        let most = most.min(inputs.len());
        let mut ways = vec![Vec::new(); most + 1];
        ways[0].push(constant(true));
        if most <= 1 || (most == 2 && inputs.len() <= PAIRWISE) {
            for (index, &input) in inputs.iter().enumerate() {
                ways[1].push(input);
                if most == 2 {
                    ways[2].extend(inputs[..index].iter().map(|&earlier| self.circuit.all([earlier, input])));
                }
            }
        } else {
            let (left, right) = inputs.split_at(inputs.len() / 2);
            let (left, right) = (self.counter(left, most)?, self.counter(right, most)?);
            for (i, &a) in left.iter().enumerate() {
                self.spend(4 * right.len())?;
                for (j, &b) in right.iter().enumerate().take(most + 1 - i) {
                    ways[i + j].push(self.circuit.all([a, b]));
                }
            }
        }
        Ok(ways.into_iter().map(|signals| self.circuit.any(signals)).collect())
    }
}
