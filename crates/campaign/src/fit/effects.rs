//! The effects that a cost formula could have, each with its value in every measured row.

use itertools::Itertools;
use nalgebra::DVector;
use tway_model::expr::{Expr, Operator, Scope};
use tway_model::{Cell, Model, Term, ValueKind};

use super::Measured;

/// A column of more different numbers has one effect in proportion to them, rather than one for each.
const MOST_LEVELS: usize = 8;

/// The most numbers in all second-order effects. Beyond that, only the strongest first-order ones are paired.
const MOST_NUMBERS: usize = 3_000_000;

#[derive(Clone, Copy)]
enum Factor {
    Is(usize, Cell),
    Number(usize),
}

pub(super) struct Effects<'a> {
    model: &'a Model,
    /// The first-order ones come first.
    factors: Vec<Vec<Factor>>,
    pub values: Vec<DVector<f64>>,
}

impl Factor {
    fn column(self) -> usize {
        let (Self::Is(column, _) | Self::Number(column)) = self;
        column
    }
}

impl<'a> Effects<'a> {
    pub fn new(measured: &'a Measured, second_order: bool) -> Self {
        let Measured { model, suite, costs, .. } = measured;
        let number = |column: usize, cell: Cell| {
            model.parameters[column].values.get(usize::from(cell))?.text.parse::<f64>().ok()
        };
        let mut first = Vec::new();
        for (column, values) in model.parameters.iter().map(|parameter| &parameter.values).enumerate() {
            if values.len() > MOST_LEVELS && values.iter().all(|value| value.kind == ValueKind::Number) {
                first.push(Factor::Number(column));
                continue;
            }
            let by_size = |&a: &Cell, &b: &Cell| {
                let text = |cell: Cell| &values[usize::from(cell)].text;
                number(column, a)
                    .partial_cmp(&number(column, b))
                    .unwrap_or(std::cmp::Ordering::Equal)
                    .then(text(a).cmp(text(b)))
            };
            // The least value is the one that the others are compared with, unless an empty cell can be.
            let has_empty = suite.rows().any(|row| usize::from(row[column]) >= values.len());
            first.extend(
                (0..values.len() as Cell)
                    .sorted_by(by_size)
                    .skip(usize::from(!has_empty))
                    .map(|cell| Factor::Is(column, cell)),
            );
        }
        let value = |factor: Factor, row: &[Cell]| match factor {
            Factor::Is(column, cell) => f64::from(row[column] == cell),
            Factor::Number(column) => number(column, row[column]).unwrap_or(0.0),
        };
        let values =
            first.iter().map(|&factor| DVector::from_iterator(suite.len(), suite.rows().map(|row| value(factor, row))));
        let mut effects =
            Self { model, factors: first.iter().map(|&factor| vec![factor]).collect(), values: values.collect() };
        if second_order {
            let costs = DVector::from_column_slice(costs);
            let strength = |effect: usize| {
                let centred = effects.values[effect].add_scalar(-effects.values[effect].mean());
                centred.dot(&costs).abs() / centred.norm().max(f64::MIN_POSITIVE)
            };
            let strongest = (0..first.len()).sorted_by(|&a, &b| strength(b).total_cmp(&strength(a)));
            let paired = strongest.take((2 * MOST_NUMBERS / suite.len()).isqrt()).sorted().collect_vec();
            for [a, b] in
                paired.into_iter().array_combinations().filter(|&[a, b]| first[a].column() != first[b].column())
            {
                effects.factors.push(vec![first[a], first[b]]);
                effects.values.push(effects.values[a].component_mul(&effects.values[b]));
            }
        }
        effects
    }

    pub fn term(&self, effect: usize, add: f64) -> Term {
        let (mut conditions, mut numbers) = (Vec::new(), Vec::new());
        for &factor in &self.factors[effect] {
            match factor {
                Factor::Is(column, cell) => conditions.push(Expr::Is(column, vec![cell])),
                Factor::Number(column) => numbers.push(Expr::Variable(column)),
            }
        }
        let when = conditions.into_iter().reduce(|a, b| Expr::All(vec![a, b])).unwrap_or(Expr::Boolean(true));
        Term {
            when,
            add,
            per: numbers.into_iter().reduce(|a, b| Expr::Arithmetic(a.into(), vec![(Operator::Multiply, b)])),
        }
    }

    pub fn name(&self, effect: usize) -> String {
        let (Term { when, per, .. }, scope) = (self.term(effect, 0.0), Scope::of(&self.model.parameters));
        let when = Some(when).filter(|when| *when != Expr::Boolean(true));
        when.iter().chain(&per).map(|expr| scope.print(expr)).join("]·[")
    }
}
