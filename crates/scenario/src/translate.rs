//! Turns expressions into linear arithmetic, given a term for each variable.

use itertools::Itertools;
use tway_model::expr::{Comparison, Expr, Fault, Operator, Scalar};

use crate::arithmetic::{Formula, LARGEST, Linear, Store};
use crate::model::{Domain, Variable};

/// A product or quotient of two unknown numbers is split into cases, if the second or either has this few values.
const MAX_CASES: i64 = 128;
const MAX_INEQUALITIES: usize = 100_000;

/// A value, and the condition under which it has one.
pub type Partial = (Linear, Formula);

pub struct Translator<'a> {
    /// The model's variables and a step's inputs, each with their terms.
    pub terms: [(&'a [Variable], &'a [Linear]); 2],
    /// It gets the helper unknowns, whose definitions hold for any values of the others.
    pub store: &'a mut Store,
}

impl<'a> Translator<'a> {
    fn find(&self, variable: usize) -> (&'a Domain, &'a Linear) {
        let [first, second] = self.terms;
        let ((variables, terms), at) = variable.checked_sub(first.0.len()).map_or((first, variable), |at| (second, at));
        (&variables[at].domain, &terms[at])
    }

    pub fn condition(&mut self, expr: &Expr) -> Result<Formula, Fault> {
        Ok(match expr {
            Expr::Boolean(truth) => (*truth).into(),
            Expr::Variable(variable) => self.find(*variable).1.compare(Comparison::Greater, &0.into()),
            Expr::Is(variable, cells) => match self.find(*variable).1 {
                term if term.terms.is_empty() => cells.iter().any(|&cell| i64::from(cell) == term.constant).into(),
                term => term.among(&cells.iter().map(|&cell| cell.into()).collect_vec()),
            },
            Expr::Not(inner) => !self.condition(inner)?,
            Expr::All(items) => {
                items.iter().map(|item| self.condition(item)).process_results(|all| Formula::all(all))?
            }
            Expr::Any(items) => {
                items.iter().map(|item| self.condition(item)).process_results(|all| Formula::any(all))?
            }
            Expr::Implies(pair) => Formula::any([!self.condition(&pair[0])?, self.condition(&pair[1])?]),
            Expr::Equivalent(pair) => self.equivalence(&pair[0], &pair[1])?,
            Expr::Compare(comparison, pair) => self.comparison(*comparison, &pair[0], &pair[1])?,
            Expr::In(item, list) => (list.iter().map(|other| self.comparison(Comparison::Equal, item, other)))
                .process_results(|all| Formula::any(all))?,
            _ => return Err("this is no condition".into()),
        })
    }

    fn equivalence(&mut self, left: &Expr, right: &Expr) -> Result<Formula, Fault> {
        let both = self.condition(left)?.equivalent(self.condition(right)?);
        if both.size() > MAX_INEQUALITIES {
            return Err(format!("this expands over the limit of {MAX_INEQUALITIES} comparisons; use fewer `<->`"));
        }
        Ok(both)
    }

    fn is_number(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Variable(variable) => matches!(self.find(*variable).0, Domain::Range(_) | Domain::Integers(_)),
            _ => matches!(expr, Expr::Integer(_) | Expr::Arithmetic(..) | Expr::Count(_)),
        }
    }

    /// Each text that an expression can be, with the condition for it.
    fn texts<'e>(&self, expr: &'e Expr) -> Option<Vec<(&'e str, Formula)>>
    where
        'a: 'e,
    {
        match expr {
            Expr::Text(text) => Some(vec![(text, true.into())]),
            Expr::Variable(variable) => {
                let (Domain::Texts(values), term) = self.find(*variable) else { return None };
                let (low, high) = term.span(&self.store.spans);
                let possible = (0..).zip(values).filter(|(code, _)| (low..=high).contains(code));
                Some(possible.map(|(code, value)| (&*value.text, term.equals(&code.into()))).collect())
            }
            _ => None,
        }
    }

    fn comparison(&mut self, comparison: Comparison, left: &Expr, right: &Expr) -> Result<Formula, Fault> {
        if self.is_number(left) {
            let (left, right) = (self.number(left)?, self.number(right)?);
            return Ok(Formula::all([left.1, right.1, left.0.compare(comparison, &right.0)]));
        }
        let equal = match (self.texts(left), self.texts(right)) {
            (Some(left), Some(right)) => Formula::any(left.into_iter().filter_map(|(text, ours)| {
                right.iter().find(|other| other.0 == text).map(|(_, theirs)| Formula::all([ours, theirs.clone()]))
            })),
            _ => self.equivalence(left, right)?,
        };
        Ok(if comparison == Comparison::Equal { equal } else { !equal })
    }

    /// The code of a value in a domain, which has none for a value outside it.
    pub fn code(&mut self, expr: &Expr, domain: &Domain) -> Result<Partial, Fault> {
        Ok(match (domain, expr) {
            (Domain::Boolean | Domain::Texts(_), Expr::Variable(variable)) if self.find(*variable).0 == domain => {
                (self.find(*variable).1.clone(), true.into())
            }
            (Domain::Boolean, _) => (self.indicator(expr)?, true.into()),
            (Domain::Texts(_), _) => {
                let texts = self.texts(expr).unwrap_or_default().into_iter();
                self.cases(
                    texts.filter_map(|(text, when)| Some((domain.code(Scalar::Text(text))?.into(), when))).collect(),
                )
            }
            _ => {
                let (term, defined) = self.number(expr)?;
                let fits = match domain {
                    Domain::Integers(values) => term.among(values),
                    _ => term.within((domain.span().0.max(-LARGEST), domain.span().1.min(LARGEST))),
                };
                (term, Formula::all([defined, fits]))
            }
        })
    }

    /// A value by cases that exclude each other.
    fn cases(&mut self, mut cases: Vec<Partial>) -> Partial {
        if cases.len() <= 1 {
            return cases.pop().unwrap_or((0.into(), false.into()));
        }
        let spans = cases.iter().map(|case| case.0.span(&self.store.spans));
        let value = self.store.helper(spans.fold((i64::MAX, i64::MIN), |a, b| (a.0.min(b.0), a.1.max(b.1))));
        let defined = Formula::any(cases.iter().map(|case| case.1.clone()));
        let matched = cases.into_iter().map(|(term, when)| Formula::all([when, value.equals(&term)]));
        self.store.assume(Formula::any(matched.chain([!defined.clone()])));
        (value, defined)
    }

    fn indicator(&mut self, expr: &Expr) -> Result<Linear, Fault> {
        let holds = self.condition(expr)?.simplified(&self.store.spans);
        if let Some(truth) = holds.known() {
            return Ok(i64::from(truth).into());
        }
        let bit = self.store.helper((0, 1));
        self.store.assume(bit.compare(Comparison::Greater, &0.into()).equivalent(holds));
        Ok(bit)
    }

    fn number(&mut self, expr: &Expr) -> Result<Partial, Fault> {
        let term = match expr {
            Expr::Integer(number) => self.sum((*number).into(), 0, &0.into())?,
            Expr::Variable(variable) => self.find(*variable).1.clone(),
            Expr::Count(items) => {
                items.iter().try_fold(Linear::from(0), |sum, item| self.indicator(item).map(|bit| sum.plus(1, &bit)))?
            }
            Expr::Arithmetic(first, rest) => {
                return rest.iter().try_fold(self.number(first)?, |left, (operator, right)| {
                    let right = self.number(right)?;
                    let result = self.apply(*operator, left.0, right.0)?;
                    Ok((result.0, Formula::all([left.1, right.1, result.1])))
                });
            }
            _ => return Err("this is no whole number".into()),
        };
        Ok((term, true.into()))
    }

    fn sum(&self, first: Linear, factor: i64, second: &Linear) -> Result<Linear, Fault> {
        let spans = &self.store.spans;
        if first.magnitude(spans) + i128::from(factor).abs() * second.magnitude(spans) > LARGEST.into() {
            return Err("a number here can pass the limit of 2^61; use smaller ranges".into());
        }
        Ok(first.plus(factor, second))
    }

    fn apply(&mut self, operator: Operator, left: Linear, right: Linear) -> Result<Partial, Fault> {
        let width = |term: &Linear| term.span(&self.store.spans).1 - term.span(&self.store.spans).0;
        let term = match (operator, right.known()) {
            (Operator::Add, _) => self.sum(left, 1, &right)?,
            (Operator::Subtract, _) => self.sum(left, -1, &right)?,
            (Operator::Multiply, Some(factor)) => self.sum(0.into(), factor, &left)?,
            (Operator::Multiply, None) if width(&left) < width(&right) => return self.apply(operator, right, left),
            (_, Some(0)) => return Ok((0.into(), false.into())),
            (Operator::Divide, Some(divisor)) => self.divide(&left, divisor)?.0,
            (Operator::Remainder, Some(divisor)) => self.divide(&left, divisor)?.1,
            (_, None) if width(&right) < MAX_CASES => {
                let (low, high) = right.span(&self.store.spans);
                let cases = (low..=high).map(|value| {
                    let (term, defined) = self.apply(operator, left.clone(), value.into())?;
                    Ok::<_, Fault>((term, Formula::all([defined, right.equals(&value.into())])))
                });
                let cases = cases.try_collect()?;
                return Ok(self.cases(cases));
            }
            (_, None) => {
                return Err(format!("this is not linear; give a factor or the divisor at most {MAX_CASES} values"));
            }
        };
        Ok((term, true.into()))
    }

    /// The quotient, rounded toward zero, and the remainder.
    fn divide(&mut self, term: &Linear, divisor: i64) -> Result<(Linear, Linear), Fault> {
        let (low, high) = term.span(&self.store.spans);
        let (a, b) = (low / divisor, high / divisor);
        let quotient = if a == b { a.into() } else { self.store.helper((a.min(b), a.max(b))) };
        let (remainder, most) = (self.sum(term.clone(), -divisor, &quotient)?, divisor.abs() - 1);
        let negative = term.compare(Comparison::Less, &0.into());
        self.store.assume(Formula::any([
            Formula::all([!negative.clone(), remainder.within((0, most))]),
            Formula::all([negative, remainder.within((-most, 0))]),
        ]));
        Ok((quotient, remainder))
    }
}
