//! A model while it is being read, with the checks that all formats share.

use std::collections::HashMap;
use std::sync::Arc;

use crate::error::quoted;
use crate::expr::{Dialect, Expr, Fault, Scope};
use crate::{Constraint, Error, MAX_PARAMETERS, MAX_TOTAL_VALUES, Model, Parameter, Source};

pub(crate) struct Draft {
    pub model: Model,
    file: Arc<str>,
    columns: HashMap<String, usize>,
    total_values: usize,
}

impl Draft {
    pub fn new(source: &Source) -> Self {
        Self { model: Model::default(), file: source.name.as_str().into(), columns: HashMap::new(), total_values: 0 }
    }

    pub fn error(&self, line: usize, message: impl Into<String>) -> Error {
        Error::new(&*self.file, Some(line), message)
    }

    pub fn warn(&mut self, line: usize, message: impl Into<String>) {
        self.model.warnings.push(self.error(line, message));
    }

    /// Adds a parameter, and returns its column.
    pub fn declare(&mut self, line: usize, parameter: Parameter) -> Result<usize, Error> {
        parameter.check().map_err(|fault| self.error(line, fault))?;
        self.declare_unchecked(line, parameter)
    }

    /// For a parameter whose values may repeat.
    pub fn declare_unchecked(&mut self, line: usize, parameter: Parameter) -> Result<usize, Error> {
        let column = self.model.parameters.len();
        self.total_values += parameter.values.len();
        if column == MAX_PARAMETERS || self.total_values > MAX_TOTAL_VALUES {
            return Err(self.error(line, too_large()));
        }
        if self.columns.insert(parameter.name.clone(), column).is_some() {
            return Err(self.error(line, format!("{} is declared twice; rename one", quoted(&parameter.name))));
        }
        self.model.parameters.push(parameter);
        Ok(column)
    }

    pub fn has(&self, name: &str) -> bool {
        self.columns.contains_key(name)
    }

    pub fn column(&self, line: usize, name: &str) -> Result<usize, Error> {
        let unknown = || Scope::of(&self.model.parameters).find(name).map_err(|fault| self.error(line, fault));
        self.columns.get(name).map_or_else(unknown, |&column| Ok(column))
    }

    pub fn constrain(&mut self, line: usize, text: impl Into<String>, expr: Expr) {
        self.model.constraints.push(Constraint { expr, file: self.file.clone(), line, text: text.into() });
    }

    /// Adds constraints that are written as expressions, each with its line.
    pub fn compile(&mut self, written: &[(usize, &str)], dialect: Dialect) -> Result<(), Error> {
        let Model { parameters, constraints, warnings, .. } = &mut self.model;
        if written.is_empty() {
            return Ok(());
        }
        let (scope, mut doubts) = (Scope::of(parameters), Vec::new());
        for &(line, text) in written {
            let at_line = |fault: Fault| Error::new(&*self.file, Some(line), fault);
            let expr = scope.condition(text, dialect, &mut doubts).map_err(at_line)?;
            warnings.extend(doubts.drain(..).map(at_line));
            constraints.push(Constraint { expr, file: self.file.clone(), line, text: text.trim().into() });
        }
        Ok(())
    }

    /// Gives the constraints that came without text their native one.
    pub fn finish(mut self) -> Result<Model, Error> {
        if self.model.parameters.is_empty() {
            return Err(Error::new(&*self.file, None, "the model has no parameters; declare at least one"));
        }
        let scope = std::cell::LazyCell::new(|| Scope::of(&self.model.parameters));
        for constraint in self.model.constraints.iter_mut().filter(|constraint| constraint.text.is_empty()) {
            constraint.text = scope.print(&constraint.expr);
        }
        drop(scope);
        Ok(self.model)
    }
}

pub(crate) fn too_large() -> Fault {
    format!("the model is over the limit of {MAX_PARAMETERS} parameters or {MAX_TOTAL_VALUES} values in all")
}
