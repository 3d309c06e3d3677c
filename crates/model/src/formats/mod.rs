//! A reader for each model format, and the choice among them.

mod casa;
mod dimacs;
pub(crate) mod draft;
pub(crate) mod native;
pub(crate) mod notation;

use std::path::Path;

use crate::{Error, Model, Source};

impl Model {
    /// Reads what a user names on the command line: exponent notation, or else the path of a model file.
    pub fn load(argument: &str) -> Result<Self, Error> {
        let path = Path::new(argument);
        if notation::is_meant(argument) && !path.is_file() {
            return Self::from_notation(argument);
        }
        let source = Source::read(path)?;
        match path.extension().and_then(|ending| ending.to_str()) {
            Some("model" | "citmodel" | "constraints") => casa::read(&source),
            Some("cnf" | "dimacs") => dimacs::read(&source),
            _ => Self::from_toml(&source),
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
}
