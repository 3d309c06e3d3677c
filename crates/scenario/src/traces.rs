//! The traces that a job found, packed.

use std::io::{self, Write};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_jobs::{Failure, Part};
use tway_model::quoted;

use crate::concrete::Tally;
use crate::request::{Loaded, Request};
use crate::{Criterion, TraceWriter};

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

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Traces {
    pub fn is_empty(&self) -> bool {
        self.tally.symbolic == 0
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        TraceWriter::new(&self.request).map_err(io::Error::other)?.finish(self, out)
    }

    /// How many traces there are, through which guides, and the steps that none takes.
    pub fn summary(&self) -> Result<String, Failure> {
        const NAMED: usize = 10;
        let (Loaded { model, regions, options, .. }, tally) = (self.request.loaded()?, &self.tally);
        let Tally { symbolic, concrete, unguided, .. } = tally;
        let mut lines = vec![format!(
            "{} of at most {}, {concrete} concrete, each replayed",
            counted(*symbolic, "symbolic trace"),
            counted(model.depth as u64, "step")
        )];
        for &guide in regions.iter().flatten() {
            let name = quoted(&model.guides[guide].name);
            lines.push(match (tally.through[guide], options.criterion) {
                // A cover may miss a guide that other traces pass.
                (0, Criterion::All) => {
                    format!(
                        "warning: no trace passes the guide {name}; check the order of its steps, or raise the depth"
                    )
                }
                (count, _) => format!("{count} through the guide {name}"),
            });
        }
        if !model.guides.is_empty() && regions.contains(&None) {
            let hint = if options.unguided { "" } else { "; `--unguided` writes only those" };
            lines.push(format!("{unguided} left out by the guides{hint}"));
        }
        let unused = model.steps.iter().zip(&tally.used).filter(|(_, used)| !**used).collect_vec();
        if !unused.is_empty() {
            let names = unused.iter().take(NAMED).map(|(step, _)| quoted(&step.name)).join(", ");
            lines.push(format!("in no trace: {names}{}", if unused.len() > NAMED { ", …" } else { "" }));
        }
        if self.is_empty() {
            lines.push(
                "`tway scenario check` shows where the steps get stuck, or whether the depth is too small".into(),
            );
        }
        Ok(lines.join("\n"))
    }
}
