//! What a caller asks of either job. It holds the files as text, so it means the same to every release.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_jobs::Failure;
use tway_model::{Error, Source, quoted, suggest};

use crate::lower::Rules;
use crate::model::{Behaviour, Guide};
use crate::read::{self, MAX_DEPTH};

pub const DEFAULT_LIMIT: u64 = 20_000_000;
pub const MAX_COMBINED: usize = 6;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub text: String,
}

impl From<Source> for File {
    fn from(Source { name, text }: Source) -> Self {
        Self { name, text }
    }
}

impl File {
    /// This is apart from loading a request, so that stored traces can be fetched whatever their guides are named.
    pub fn check_guide_names(&self) -> Result<(), Error> {
        read::check_guide_names(&self.source())
    }

    /// A model in the native format, or a Use Case Map converted to that.
    pub fn read_model(path: &Path) -> Result<Self, Error> {
        let source = Source::read(path).or_else(|error| crate::ucm::read_latin1(path).ok_or(error))?;
        if !source.text.trim_start().starts_with('<') {
            return Ok(source.into());
        }
        Ok(Self { text: crate::ucm::convert(&source)?, name: format!("{} (converted)", source.name) })
    }

    pub(crate) fn source(&self) -> Source {
        Source::new(&self.name, &self.text)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Criterion {
    #[default]
    All,
    Steps,
    Pairs,
}

impl Criterion {
    pub const NAMES: [(&str, Self); 3] = [("all", Self::All), ("steps", Self::Steps), ("pairs", Self::Pairs)];
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// In place of the model's own.
    pub depth: Option<usize>,
    /// The most symbolic states to visit.
    pub limit: u64,
    pub criterion: Criterion,
    /// Keep the traces through these guides, and with `unguided` those through none. With neither, all are kept.
    pub guides: Vec<String>,
    pub unguided: bool,
    /// The strength at which to combine left, middle and right across the inputs of a trace.
    pub combine: Option<usize>,
    /// Leave out a concrete trace that repeats an earlier one.
    pub distinct: bool,
    pub lowering: Option<File>,
    pub schema: Option<File>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            depth: None,
            limit: DEFAULT_LIMIT,
            criterion: Criterion::All,
            guides: Vec::new(),
            unguided: false,
            combine: None,
            distinct: false,
            lowering: None,
            schema: None,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    model: File,
    #[serde(default)]
    options: Options,
    #[serde(skip)]
    loaded: Arc<OnceLock<Result<Loaded, Failure>>>,
}

/// A request with its files read.
pub(crate) struct Loaded {
    pub model: Behaviour,
    pub options: Options,
    pub rules: Option<Rules>,
    /// The wanted guides in order, and then `None` if the traces through no guide are wanted.
    pub regions: Vec<Option<usize>>,
    pub caches: crate::search::Caches,
}

pub(crate) fn invalid(error: Error) -> Failure {
    Failure::Invalid(error.to_string())
}

pub(crate) fn over_limit(limit: u64) -> Failure {
    Failure::TooLarge(format!(
        "the search is over the limit of {limit} states; use a guide or a smaller depth, `--cover` for a few traces, \
         or a higher `--limit`"
    ))
}

impl Request {
    pub fn new(model: File, options: Options) -> Self {
        Self { model, options, loaded: Arc::default() }
    }

    /// Of the model.
    pub fn name(&self) -> &str {
        &self.model.name
    }

    pub(crate) fn loaded(&self) -> Result<&Loaded, Failure> {
        self.loaded.get_or_init(|| self.load()).as_ref().map_err(Failure::clone)
    }

    fn load(&self) -> Result<Loaded, Failure> {
        let (mut model, options) = (read::behaviour(&self.model.source()).map_err(invalid)?, self.options.clone());
        model.depth = options.depth.unwrap_or(model.depth);
        if model.depth > MAX_DEPTH {
            return Err(Failure::Invalid(read::too_deep()));
        }
        if options.combine.is_some_and(|strength| !(1..=MAX_COMBINED).contains(&strength)) {
            return Err(Failure::Invalid(format!("the strength of combinations must be from 1 to {MAX_COMBINED}")));
        }
        let names = model.guides.iter().map(|guide| &*guide.name);
        if let Some(name) = options.guides.iter().find(|name| !names.clone().contains(name.as_str())) {
            let remedy = if model.guides.is_empty() { "add `[[guides]]`".into() } else { suggest(name, names) };
            return Err(Failure::Invalid(format!("{}: unknown guide {}; {remedy}", self.model.name, quoted(name))));
        }
        let all = options.guides.is_empty() && !options.unguided;
        let wanted = names.positions(|name| all || options.guides.iter().any(|wanted| wanted == name));
        let regions = wanted.map(Some).chain((all || options.unguided).then_some(None)).collect();
        let rules = options.lowering.as_ref().map(|rules| Rules::read(rules, options.schema.as_ref(), &model));
        let (rules, caches) = (rules.transpose().map_err(invalid)?, crate::search::Caches::new(&model));
        Ok(Loaded { model, options, rules, regions, caches })
    }
}

impl Loaded {
    /// The guides that decide whether a trace is wanted: none, if every trace is.
    pub fn selecting(&self) -> &[Guide] {
        if self.regions.len() > self.model.guides.len() { &[] } else { &self.model.guides }
    }

    /// The first wanted region that holds a trace, given which guides it passes through.
    pub fn region_of(&self, passed: impl Fn(usize) -> bool) -> Option<Option<usize>> {
        let unguided = || !(0..self.model.guides.len()).any(&passed);
        self.regions.iter().copied().find(|region| region.map_or_else(unguided, &passed))
    }
}
