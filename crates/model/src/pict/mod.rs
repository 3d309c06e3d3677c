//! PICT: its model language, options, seed files and output. Only generating the rows is left to the caller.

mod declarations;
mod options;
mod output;
mod rules;
mod seeds;
mod terms;

use std::path::Path;

use crate::problem::{Gate, Signal};
use crate::{Error, Model, Problem, Source};
use declarations::Declarations;
pub use options::{Options, Order, USAGE};
pub use seeds::Seeds;

/// PICT's exit codes for failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Generation = 2,
    BadOption = 3,
    BadModel = 4,
    BadConstraints = 5,
    BadSeedFile = 6,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub code: Code,
    /// With PICT's prefix, such as `Input Error:`.
    pub message: String,
}

impl Code {
    pub fn because(self, cause: impl std::fmt::Display) -> Failure {
        let stage = match self {
            Self::Generation => "Generation",
            Self::BadSeedFile => "Seeding",
            _ => "Input",
        };
        Failure { code: self, message: format!("{stage} Error: {cause}") }
    }
}

/// A model as PICT sees it. A value that is listed twice is two values.
pub struct Pict {
    pub model: Model,
    /// With PICT's prefixes.
    pub warnings: Vec<String>,
    options: Options,
    /// For each value, its first name without the negative prefix, and its aliases.
    names: Vec<Vec<Vec<String>>>,
    path: String,
}

impl Pict {
    pub fn load(path: &str, options: Options) -> Result<Self, Failure> {
        Self::read(&Source::read(Path::new(path)).map_err(|error| Code::BadModel.because(error))?, options)
    }

    pub fn read(source: &Source, options: Options) -> Result<Self, Failure> {
        let mut declared =
            Declarations::read(source, &options, false).map_err(|error| Code::BadModel.because(error))?;
        let mut warnings: Vec<_> =
            declared.draft.model.warnings.drain(..).map(|w| format!("Input Warning: {w}")).collect();
        rules::read(&mut declared).map_err(|error| Code::BadConstraints.because(error))?;
        let Declarations { draft, names, .. } = declared;
        let mut model = draft.finish().map_err(|error| Code::BadModel.because(error))?;
        let shown = model.warnings.drain(..).filter(|_| !options.statistics);
        warnings.extend(shown.map(|warning| format!("Constraints Warning: {warning}")));
        Ok(Self { model, warnings, options, names, path: source.name.clone() })
    }

    pub fn problem(&self) -> Result<Problem, Failure> {
        let most = highest_order(&self.model);
        let strength = match self.options.order {
            Order::Default => most.min(2),
            Order::Exactly(order) => order,
            Order::Max => most,
        };
        if strength > most || most == 0 {
            let units =
                if self.model.components.is_empty() { "input parameters" } else { "sub-models and other parameters" };
            return Err(Code::BadModel.because(format!("{}: the order cannot exceed the {most} {units}", self.path)));
        }
        self.model.problem(Some(strength)).map_err(|error| Code::BadConstraints.because(error))
    }

    /// The problem whose tuples PICT's statistics count, if that is not the problem itself.
    pub fn without_negatives(problem: &Problem) -> Option<Problem> {
        let mut positive = (!problem.negative.is_empty()).then(|| problem.clone())?;
        for (column, cell) in positive.negative.drain(..) {
            positive.logic.rules.push(!Signal::of(positive.logic.gates.len()));
            positive.logic.gates.push(Gate::In { column, values: vec![cell] });
        }
        Some(positive)
    }
}

/// Reads a PICT file for the other commands. They know a value by its text, so a repeated one counts once.
pub(crate) fn read_model(source: &Source) -> Result<Model, Error> {
    let options = Options::default();
    let mut declared = Declarations::read(source, &options, true)?;
    rules::read(&mut declared)?;
    let mut model = declared.draft.finish()?;
    model.strength = (highest_order(&model) < 2).then_some(1);
    Ok(model)
}

fn highest_order(model: &Model) -> usize {
    let inputs = model.parameters.iter().filter(|parameter| !is_result(&parameter.name));
    if model.components.is_empty() { inputs.count() } else { model.units() }
}

/// Such a parameter holds an expected result.
pub(crate) fn is_result(name: &str) -> bool {
    name.starts_with('$')
}

/// What C's `strtod` takes for a number.
fn number(text: &str) -> Option<f64> {
    let text = text.trim().to_lowercase();
    let hexadecimal = text.split_once("0x").filter(|(sign, _)| matches!(*sign, "" | "+" | "-"));
    match hexadecimal {
        Some((sign, digits)) => i128::from_str_radix(&format!("{sign}{digits}"), 16).ok().map(|number| number as f64),
        None => text.parse().ok(),
    }
}
