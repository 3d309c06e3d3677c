//! A reader for each model format, and the choice among them.

mod acts;
mod casa;
mod comments;
mod ctwedge;
mod dimacs;
pub(crate) mod draft;
mod featureide;
mod features;
pub(crate) mod native;
mod notation;
mod uvl;
pub(crate) mod xml;

use std::path::{Path, PathBuf};

use crate::{Error, Model, Source, pict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelFormat {
    Toml,
    Pict,
    /// As text or as XML.
    Acts,
    CtWedge,
    Casa,
    Dimacs,
    Uvl,
    FeatureIde,
}

impl ModelFormat {
    pub const NAMES: [(&'static str, Self); 8] = [
        ("toml", Self::Toml),
        ("pict", Self::Pict),
        ("acts", Self::Acts),
        ("ctwedge", Self::CtWedge),
        ("casa", Self::Casa),
        ("dimacs", Self::Dimacs),
        ("uvl", Self::Uvl),
        ("featureide", Self::FeatureIde),
    ];

    /// By the file's ending or, if that does not tell, by its first marker.
    pub fn of(source: &Source) -> Self {
        match Path::new(&source.name).extension().map(|ending| ending.to_string_lossy().to_lowercase()).as_deref() {
            Some("toml") => Self::Toml,
            Some("pict") => Self::Pict,
            Some("acts") => Self::Acts,
            Some("ctw") => Self::CtWedge,
            Some("citmodel" | "constraints") => Self::Casa,
            Some("model") if !source.text.contains([':', ',']) => Self::Casa,
            Some("cnf" | "dimacs") => Self::Dimacs,
            Some("uvl") => Self::Uvl,
            _ if is_xml(source) => {
                if source.text.contains("<System") {
                    Self::Acts
                } else {
                    Self::FeatureIde
                }
            }
            _ => source.lines().find_map(|(_, line)| Self::marked_by(line.trim())).unwrap_or(Self::Pict),
        }
    }

    fn marked_by(line: &str) -> Option<Self> {
        let mut words = line.split(" //").next()?.split_whitespace();
        match (words.next()?, words.next(), words.next()) {
            (first, ..) if ["#", "--", "//", "/*", "*"].iter().any(|comment| first.starts_with(comment)) => None,
            ("c", Some(second), _) if !second.starts_with([':', '=']) => None,
            _ if line.starts_with("[parameters]") || line.starts_with("[components") => Some(Self::Toml),
            _ if acts::section(line).is_some() => Some(Self::Acts),
            ("strength" | "constraints" | "criterion", Some("="), _) => Some(Self::Toml),
            ("p", Some("cnf"), _) => Some(Self::Dimacs),
            ("Model", Some(_), None) if !line.contains([':', ',']) => Some(Self::CtWedge),
            ("features" | "include" | "imports", None, _) => Some(Self::Uvl),
            _ => line.contains(':').then_some(Self::Pict),
        }
    }
}

pub(crate) fn unquoted(text: &str) -> &str {
    text.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text.trim())
}

fn is_xml(source: &Source) -> bool {
    source.text.trim_start().starts_with('<') && source.text.trim_end().ends_with('>') || source.name.ends_with(".xml")
}

impl Model {
    /// Reads what a user names on the command line: exponent notation, or else the path of a model file.
    pub fn load(argument: &str) -> Result<Self, Error> {
        Self::load_as(argument, None)
    }

    /// Like [`Model::load`], but a given format overrides the one that the file seems to have.
    pub fn load_as(argument: &str, format: Option<ModelFormat>) -> Result<Self, Error> {
        let path = Path::new(argument);
        if notation::is_meant(argument) && !path.is_file() {
            Self::from_notation(argument)
        } else {
            Self::read(&Source::read(path)?, format)
        }
    }

    /// Other files that the model needs are looked for beside the one that `source` names.
    pub fn read(source: &Source, format: Option<ModelFormat>) -> Result<Self, Error> {
        read(source, format, &mut Vec::new())
    }

    /// Reads exponent notation such as `4^15 3^17 2`.
    pub fn from_notation(text: &str) -> Result<Self, Error> {
        notation::read(text)
    }

    /// Reads the native format.
    pub fn from_toml(source: &Source) -> Result<Self, Error> {
        Self::read(source, Some(ModelFormat::Toml))
    }
}

fn read(source: &Source, format: Option<ModelFormat>, including: &mut Vec<PathBuf>) -> Result<Model, Error> {
    match format.unwrap_or_else(|| ModelFormat::of(source)) {
        ModelFormat::Toml => native::read(source, including),
        ModelFormat::Pict => pict::read_model(source),
        ModelFormat::Acts if is_xml(source) => acts::read_xml(source),
        ModelFormat::Acts => acts::read_text(source),
        ModelFormat::CtWedge => ctwedge::read(source),
        ModelFormat::Casa => casa::read(source),
        ModelFormat::Dimacs => dimacs::read(source),
        ModelFormat::Uvl => uvl::read(source),
        ModelFormat::FeatureIde => featureide::read(source),
    }
}
