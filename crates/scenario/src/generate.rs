//! The job that finds traces. Its regions stay in the order of their traces, so how they split changes no byte.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Clock, Failure, Job, Outputs, Round};

use crate::concrete::Tally;
use crate::request::{Criterion, Request, over_limit};
use crate::search::{Region, Search};
use crate::traces::{Traces, VERSION};

const TASKS_IN_A_ROUND: usize = 512;
/// The first tasks are short, so that there is soon work for everyone.
const FIRST_BUDGET: u64 = 256;
const FULL_BUDGET: u64 = 16_384;
const MAX_PACKED_BYTES: usize = 200_000_000;

#[derive(Serialize, Deserialize)]
enum Piece {
    Open(Region),
    Done(Vec<String>),
}

#[derive(Serialize, Deserialize)]
pub struct FindTraces {
    search: Arc<Search>,
    pieces: Vec<Piece>,
    budget: u64,
    tally: Tally,
    packed_bytes: usize,
}

impl Job for FindTraces {
    const KIND: &'static str = "scenario-generate";
    type Request = Request;
    type Outcome = Traces;

    fn start(request: Request) -> Result<Self, Failure> {
        let loaded = request.loaded()?;
        let whole = |&guide| Piece::Open(Region { guide, prefix: Vec::new(), next: 0..loaded.model.steps.len() });
        // A cover is one search, across all guides.
        let count = if loaded.options.criterion == Criterion::All { usize::MAX } else { 1 };
        let (pieces, tally) = (loaded.regions.iter().take(count).map(whole).collect(), Tally::new(loaded));
        Ok(Self { search: Arc::new(Search(Arc::new(request))), pieces, budget: FIRST_BUDGET, tally, packed_bytes: 0 })
    }

    fn round(&self) -> Option<Round> {
        let open = self.pieces.iter().filter_map(|piece| match piece {
            Piece::Open(region) => Some((region.clone(), self.budget)),
            Piece::Done(_) => None,
        });
        let batch = Batch::new::<Search>(self.search.clone(), open.take(TASKS_IN_A_ROUND));
        // Nothing tells how many traces are still to come.
        (!batch.tasks.is_empty()).then(|| Round { share: 0.0, ..Round::new("searching", batch) })
    }

    fn absorb(&mut self, outputs: &mut Outputs, _: &Clock) -> Result<(), Failure> {
        let mut taken = 0;
        for piece in std::mem::take(&mut self.pieces) {
            if matches!(piece, Piece::Done(_)) || taken == TASKS_IN_A_ROUND {
                self.pieces.push(piece);
                continue;
            }
            taken += 1;
            let (harvest, rest) = outputs.one::<Search>()?;
            self.tally.add(&harvest.tally);
            self.packed_bytes += harvest.chunks.iter().map(String::len).sum::<usize>();
            match self.pieces.last_mut() {
                Some(Piece::Done(chunks)) => chunks.extend(harvest.chunks),
                _ => self.pieces.push(Piece::Done(harvest.chunks)),
            }
            self.pieces.extend(rest.into_iter().map(Piece::Open));
        }
        self.budget = FULL_BUDGET.min(4 * self.budget);
        let limit = self.search.0.loaded()?.options.limit;
        if self.packed_bytes > MAX_PACKED_BYTES {
            let most = MAX_PACKED_BYTES / 1_000_000;
            let message = format!("the packed traces are over the limit of {most} MB; use a guide or a smaller depth");
            return Err(Failure::TooLarge(message));
        }
        if self.tally.states > limit { Err(over_limit(limit)) } else { Ok(()) }
    }

    fn outcome(&self) -> Result<Traces, Failure> {
        let chunks =
            self.pieces.iter().flat_map(|piece| if let Piece::Done(chunks) = piece { &chunks[..] } else { &[] });
        let (request, tally) = (self.search.0.clone(), self.tally.clone());
        Ok(Traces { version: VERSION, request, tally, chunks: chunks.cloned().collect() })
    }
}
