//! Arguments that several subcommands share.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tway_model::{Model, Problem};

use crate::exit::Trouble;

#[derive(Args)]
pub struct ModelArguments {
    /// A model file, or exponent notation such as 3^2000 or "4^15 3^17 2^29"
    model: String,

    /// Cover every combination of this many values [default: the model's, or 2]
    #[arg(short = 't', long, value_name = "N")]
    strength: Option<usize>,
}

impl ModelArguments {
    pub fn load(&self) -> Result<(Model, Problem), Trouble> {
        let model = Model::load(&self.model)?;
        let problem = model.problem(self.strength)?;
        Ok((model, problem))
    }
}

/// Parses one of a library's named choices.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    names: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names.iter().map(|&(name, _)| name)).try_map(|chosen| {
        names.iter().find(|(name, _)| name.eq_ignore_ascii_case(&chosen)).map(|&(_, value)| value).ok_or("unknown name")
    })
}
