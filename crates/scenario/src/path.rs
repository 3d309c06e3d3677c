//! A sequence of steps whose inputs are still unknown, and the states that it leads to.

use itertools::Itertools;
use tway_jobs::{Control, Failure};
use tway_model::expr::{Expr, Fault};
use tway_model::quoted;

use crate::arithmetic::{Formula, Linear, Span, Store};
use crate::model::{Behaviour, Domain, Step};
use crate::translate::{Partial, Translator};

#[derive(Clone)]
pub struct Path<'a> {
    pub model: &'a Behaviour,
    pub steps: Vec<usize>,
    /// A term for each variable.
    pub state: Vec<Linear>,
    pub store: Store,
}

impl Step {
    pub fn fault(&self, fault: Fault) -> Failure {
        Failure::Invalid(format!("{}: in the step {}, {fault}", self.place, quoted(&self.name)))
    }
}

impl<'a> Path<'a> {
    pub fn at(model: &'a Behaviour, state: &[i64]) -> Self {
        Self {
            model,
            steps: Vec::new(),
            state: state.iter().map(|&code| code.into()).collect(),
            store: Store::default(),
        }
    }

    /// Starts from any state with each variable in its span.
    pub fn within(model: &'a Behaviour, spans: &[Span]) -> Self {
        let mut store = Store::default();
        let state = spans.iter().map(|&span| if span.0 == span.1 { span.0.into() } else { store.helper(span) });
        Self { model, steps: Vec::new(), state: state.collect(), store }
    }

    pub fn translator<'t>(&'t mut self, step: &'t Step, inputs: &'t [Linear]) -> Translator<'t> {
        Translator { terms: [(&self.model.variables, &self.state), (&step.inputs, inputs)], store: &mut self.store }
    }

    /// A quick look, which spares most steps the copy of the path.
    pub fn may_run(&self, step: &Step) -> bool {
        self.glance(&step.when) != Some(false)
    }

    fn glance(&self, expr: &Expr) -> Option<bool> {
        let known = |variable: &usize| self.state.get(*variable)?.known();
        match expr {
            Expr::All(items) => items.iter().any(|item| self.glance(item) == Some(false)).then_some(false),
            Expr::Not(inner) => self.glance(inner).map(|truth| !truth),
            Expr::Variable(variable) => known(variable).map(|code| code != 0),
            Expr::Is(variable, cells) => known(variable).map(|code| cells.iter().any(|&cell| i64::from(cell) == code)),
            Expr::Compare(comparison, pair) => match &**pair {
                [Expr::Variable(variable), Expr::Integer(number)] => {
                    known(variable).map(|value| comparison.accepts(value.cmp(number)))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Gives a step new unknowns as its inputs, and assumes its precondition.
    pub fn open(&mut self, step: &Step) -> Result<Vec<Linear>, Failure> {
        let inputs = step.inputs.iter().map(|input| {
            let term = self.store.input(input.domain.span());
            if let Domain::Integers(values) = &input.domain {
                self.store.assume(term.among(values));
            }
            term
        });
        let inputs = inputs.collect_vec();
        let when = self.translator(step, &inputs).condition(&step.when).map_err(|fault| step.fault(fault))?;
        self.store.assume(when);
        Ok(inputs)
    }

    /// The new value of each variable that an opened step sets.
    pub fn effects(&mut self, step: &Step, inputs: &[Linear]) -> Result<Vec<Partial>, Failure> {
        let variables = &self.model.variables;
        let mut translator = self.translator(step, inputs);
        let effects = step.then.iter().map(|(variable, value)| translator.code(value, &variables[*variable].domain));
        effects.try_collect().map_err(|fault| step.fault(fault))
    }

    /// Takes a step, without yet asking whether any inputs allow it.
    pub fn attempt(&self, number: usize) -> Result<Self, Failure> {
        let (step, mut next) = (&self.model.steps[number], self.clone());
        let inputs = next.open(step)?;
        for ((variable, _), (term, fits)) in step.then.iter().zip(next.effects(step, &inputs)?) {
            next.store.assume(fits);
            next.state[*variable] = term;
        }
        next.steps.push(number);
        Ok(next)
    }

    pub fn advance(&self, number: usize, control: &Control) -> Result<Option<Self>, Failure> {
        if self.may_run(&self.model.steps[number]) { self.attempt(number)?.settled(control) } else { Ok(None) }
    }

    /// `None` if no inputs meet what was assumed.
    pub fn settled(mut self, control: &Control) -> Result<Option<Self>, Failure> {
        if !self.store.settle(control)? {
            return Ok(None);
        }
        self.state.iter_mut().filter(|term| !term.terms.is_empty()).for_each(|term| term.fold(&self.store.spans));
        Ok(Some(self))
    }

    pub fn given(mut self, formula: Formula, control: &Control) -> Result<Option<Self>, Failure> {
        self.store.assume(formula);
        self.settled(control)
    }

    pub fn goal(&mut self) -> Result<Formula, Failure> {
        let model = self.model;
        let mut translator =
            Translator { terms: [(&model.variables, &self.state), (&[], &[])], store: &mut self.store };
        translator.condition(&model.goal).map_err(|fault| Failure::Invalid(format!("{}: {fault}", model.goal_place)))
    }

    /// The part of a settled path that has reached the goal, and the part that goes on.
    pub fn part_at_goal(mut self, control: &Control) -> Result<[Option<Self>; 2], Failure> {
        let goal = self.goal()?;
        Ok(match goal.known() {
            Some(true) => [self.settled(control)?, None],
            Some(false) => [None, self.settled(control)?],
            None => [self.clone().given(goal.clone(), control)?, self.given(!goal, control)?],
        })
    }
}
