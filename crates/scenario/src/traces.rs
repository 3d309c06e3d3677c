//! The traces that a job found, packed.

use std::io::{self, Write};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_jobs::{Failure, Part};
use tway_model::quoted;

use crate::TraceWriter;
use crate::concrete::Tally;
use crate::request::{Loaded, Request};

/// Of the outcome and its chunks.
pub const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct Traces {
    pub(crate) version: u32,
    pub(crate) request: Arc<Request>,
    pub tally: Tally,
    /// How many chunks before these a driver took away while the job ran.
    #[serde(default)]
    pub(crate) taken: usize,
    pub(crate) chunks: Vec<Part>,
}

impl Traces {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        TraceWriter::new(&self.request).map_err(io::Error::other)?.finish(self, out)
    }

    /// How many traces there are, through which guides, and the steps that none takes.
    pub fn summary(&self) -> Result<String, Failure> {
        const NAMED: usize = 10;
        let (Loaded { model, regions, .. }, tally) = (self.request.loaded()?, &self.tally);
        let Tally { symbolic, concrete, unguided, .. } = tally;
        let mut lines = vec![format!(
            "{symbolic} symbolic traces of at most {} steps, {concrete} concrete, each replayed",
            model.depth
        )];
        for &guide in regions.iter().flatten() {
            lines.push(format!("{} through the guide {}", tally.through[guide], quoted(&model.guides[guide].name)));
        }
        if !model.guides.is_empty() && regions.contains(&None) {
            lines.push(format!("{unguided} left out by the guides; `--unguided` writes only those"));
        }
        let unused = model.steps.iter().zip(&tally.used).filter(|(_, used)| !**used).collect_vec();
        if !unused.is_empty() {
            let names = unused.iter().take(NAMED).map(|(step, _)| quoted(&step.name)).join(", ");
            lines.push(format!("in no trace: {names}{}", if unused.len() > NAMED { ", …" } else { "" }));
        }
        if *symbolic == 0 {
            lines.push(
                "`tway scenario check` shows where the steps get stuck, or whether the depth is too small".into(),
            );
        }
        Ok(lines.join("\n"))
    }
}
