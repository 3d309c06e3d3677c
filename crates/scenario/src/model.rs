//! A behaviour model, and what its steps do to concrete values. This defines the meaning that the search must match.

use serde_json::Value as Json;
use tway_model::expr::{self, Bindings, Expr, Scalar, Type};
use tway_model::{Cell, Value};

use crate::arithmetic::Span;

pub struct Behaviour {
    pub variables: Vec<Variable>,
    pub initial: Vec<i64>,
    pub steps: Vec<Step>,
    pub goal: Expr,
    /// The file and line of the goal.
    pub goal_place: String,
    pub depth: usize,
    pub guides: Vec<Guide>,
}

pub struct Variable {
    pub name: String,
    pub domain: Domain,
}

/// Every value has an integer as its code: an integer is its own, a Boolean has 0 or 1, and a text its place.
#[derive(Clone, PartialEq)]
pub enum Domain {
    Boolean,
    Range(Span),
    /// They ascend.
    Integers(Vec<i64>),
    Texts(Vec<Value>),
}

/// Its expressions number the model's variables first, and then its inputs. All of them see the state before it.
pub struct Step {
    pub name: String,
    /// Its file and line.
    pub place: String,
    pub inputs: Vec<Variable>,
    pub when: Expr,
    pub signals: Vec<Signal>,
    pub then: Vec<(usize, Expr)>,
    pub metadata: serde_json::Map<String, Json>,
}

pub struct Signal {
    /// Whether the test sends it, rather than expects it.
    pub sent: bool,
    pub name: String,
    pub from: Option<String>,
    pub to: Option<String>,
    pub fields: Vec<(Variable, Expr)>,
}

pub struct Guide {
    pub name: String,
    pub through: Vec<usize>,
}

impl Guide {
    /// How many of the guide's steps a trace has passed after one more step.
    pub fn advance(&self, passed: usize, step: usize) -> usize {
        passed + usize::from(self.through.get(passed) == Some(&step))
    }

    pub fn admits(&self, steps: &[usize]) -> bool {
        steps.iter().fold(0, |passed, &step| self.advance(passed, step)) == self.through.len()
    }
}

impl Variable {
    pub fn declared(&self) -> expr::Variable<'_> {
        let values = if let Domain::Texts(values) = &self.domain { &values[..] } else { &[] };
        expr::Variable { name: &self.name, kind: self.domain.kind(), values }
    }
}

impl Domain {
    pub fn kind(&self) -> Type {
        match self {
            Self::Boolean => Type::Boolean,
            Self::Range(_) | Self::Integers(_) => Type::Number,
            Self::Texts(_) => Type::Text,
        }
    }

    pub fn span(&self) -> Span {
        match self {
            Self::Boolean => (0, 1),
            Self::Range(span) => *span,
            Self::Integers(values) => (values[0], values[values.len() - 1]),
            Self::Texts(values) => (0, values.len() as i64 - 1),
        }
    }

    pub fn code(&self, value: Scalar) -> Option<i64> {
        match (self, value) {
            (Self::Boolean, Scalar::Boolean(truth)) => Some(truth.into()),
            (Self::Range((low, high)), Scalar::Integer(number)) => (*low..=*high).contains(&number).then_some(number),
            (Self::Integers(values), Scalar::Integer(number)) => values.binary_search(&number).ok().map(|_| number),
            (Self::Texts(values), Scalar::Text(text)) => values.iter().position(|v| v.text == text).map(|at| at as i64),
            _ => None,
        }
    }

    pub fn scalar(&self, code: i64) -> Scalar<'_> {
        match self {
            Self::Boolean => Scalar::Boolean(code != 0),
            Self::Range(_) | Self::Integers(_) => Scalar::Integer(code),
            Self::Texts(values) => values.get(code as usize).map_or(Scalar::Undefined, Value::scalar),
        }
    }

    pub fn json(&self, code: i64) -> Json {
        match self.scalar(code) {
            Scalar::Boolean(truth) => truth.into(),
            Scalar::Text(text) => text.into(),
            _ => code.into(),
        }
    }
}

/// The codes of two lists of variables, such as a state and a step's inputs.
pub struct Codes<'a>(pub [(&'a [Variable], &'a [i64]); 2]);

impl Codes<'_> {
    fn find(&self, variable: usize) -> (&Variable, i64) {
        let [first, second] = self.0;
        let ((variables, codes), at) = variable.checked_sub(first.0.len()).map_or((first, variable), |at| (second, at));
        (&variables[at], codes[at])
    }
}

impl Bindings for Codes<'_> {
    fn scalar(&self, variable: usize) -> Scalar<'_> {
        let (variable, code) = self.find(variable);
        variable.domain.scalar(code)
    }

    fn cell(&self, variable: usize) -> Cell {
        self.find(variable).1 as Cell
    }
}

impl Behaviour {
    pub fn is_goal(&self, state: &[i64]) -> bool {
        self.goal.holds(&Codes([(&self.variables, state), (&[], &[])]))
    }

    /// Runs a step, and answers whether it could. `scratch` is only there to be used again.
    pub fn run(&self, step: &Step, inputs: &[i64], state: &mut Vec<i64>, scratch: &mut Vec<i64>) -> bool {
        let before = Codes([(&self.variables, state), (&step.inputs, inputs)]);
        let fits = |(input, &code): (&Variable, &i64)| match &input.domain {
            Domain::Integers(values) => values.binary_search(&code).is_ok(),
            domain => (domain.span().0..=domain.span().1).contains(&code),
        };
        if !step.inputs.iter().zip(inputs).all(fits) || !step.when.holds(&before) {
            return false;
        }
        scratch.clone_from(state);
        for (variable, value) in &step.then {
            let Some(code) = self.variables[*variable].domain.code(value.evaluate(&before)) else { return false };
            scratch[*variable] = code;
        }
        std::mem::swap(state, scratch);
        true
    }

    /// Each step of a trace with its share of the trace's inputs.
    pub fn with_inputs<'a>(
        &'a self,
        steps: &[usize],
        mut all: &'a [i64],
    ) -> impl Iterator<Item = (&'a Step, &'a [i64])> {
        steps.iter().map(move |&step| {
            let own;
            (own, all) = all.split_at(self.steps[step].inputs.len());
            (&self.steps[step], own)
        })
    }
}
