//! The in-memory model that every format is read into.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::formats::{native, notation};
use crate::{Error, Problem, Source};

/// The most parameters in a model.
pub const MAX_PARAMETERS: usize = 1_000_000;

/// The most values of one parameter. One more would collide with [`crate::EMPTY`].
pub const MAX_VALUES: usize = 65_535;

/// The parameters of a system under test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub parameters: Vec<Parameter>,
    /// The strength to use when the caller names none.
    pub strength: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub values: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Value {
    /// As the user wrote it, so `3.10` stays `3.10`.
    pub text: String,
    pub kind: ValueKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ValueKind {
    Boolean,
    Number,
    Text,
}

impl Value {
    pub fn new(text: impl Into<String>, kind: ValueKind) -> Self {
        Self { text: text.into(), kind }
    }
}

impl Model {
    /// Reads what a user names on the command line: exponent notation, or else the path of a model file.
    pub fn load(argument: &str) -> Result<Self, Error> {
        let path = Path::new(argument);
        if notation::is_meant(argument) && !path.is_file() {
            Self::from_notation(argument)
        } else {
            Self::from_toml(&Source::read(path)?)
        }
    }

    /// Reads exponent notation such as `4^15 3^17 2`.
    pub fn from_notation(text: &str) -> Result<Self, Error> {
        notation::read(text)
    }

    /// Reads the native format.
    pub fn from_toml(source: &Source) -> Result<Self, Error> {
        native::read(source)
    }

    /// The number of values of each parameter.
    pub fn sizes(&self) -> Vec<usize> {
        self.parameters.iter().map(|parameter| parameter.values.len()).collect()
    }

    /// What the engine must solve. The strength is the one asked for, the model's own, or 2 where there are pairs.
    pub fn problem(&self, strength: Option<usize>) -> Result<Problem, Error> {
        Ok(Problem::plain(self.sizes(), strength.or(self.strength).unwrap_or(self.parameters.len().min(2))))
    }
}
