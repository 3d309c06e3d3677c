//! The job that finds traces. Its regions stay in the order of their traces, so how they split changes no byte.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Clock, Failure, Job, Outputs, Part, Round};

use crate::concrete::Tally;
use crate::request::{Criterion, Request, over_limit};
use crate::search::{Region, Search};
use crate::traces::{Traces, VERSION};

/// Rounds grow with the job: short ones get the first traces out soon, and long ones keep many workers busy.
const TASKS_IN_A_ROUND: (usize, usize) = (64, 512);
/// The first tasks are short, so that there is soon work for everyone.
const FIRST_BUDGET: u64 = 256;
const FULL_BUDGET: u64 = 16_384;
const MAX_PACKED_BYTES: usize = 200_000_000;
/// No trace is handed out until so many are found, so that a search of ordinary size gives all or nothing.
const STREAM_FROM: u64 = 10_000;

#[derive(Serialize, Deserialize)]
enum Piece {
    Open(Region),
    Done(Vec<Part>),
}

#[derive(Serialize, Deserialize)]
pub struct FindTraces {
    search: Arc<Search>,
    /// The chunks before the first open region, except those that the driver has taken.
    ready: Vec<Part>,
    /// With those.
    ready_count: usize,
    pieces: Vec<Piece>,
    tasks_done: usize,
    budget: u64,
    tally: Tally,
}

impl FindTraces {
    fn round_size(&self) -> usize {
        (self.tasks_done / 8).clamp(TASKS_IN_A_ROUND.0, TASKS_IN_A_ROUND.1)
    }

    fn packed_bytes(&self) -> usize {
        let later =
            self.pieces.iter().flat_map(|piece| if let Piece::Done(chunks) = piece { &chunks[..] } else { &[] });
        self.ready.iter().chain(later).map(|chunk| chunk.len()).sum()
    }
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
        let (search, ready) = (Arc::new(Search(Arc::new(request))), Vec::new());
        Ok(Self { search, ready, ready_count: 0, pieces, tasks_done: 0, budget: FIRST_BUDGET, tally })
    }

    fn round(&self) -> Option<Round> {
        let open = self.pieces.iter().filter_map(|piece| match piece {
            Piece::Open(region) => Some((region.clone(), self.budget)),
            Piece::Done(_) => None,
        });
        let batch = Batch::new::<Search>(self.search.clone(), open.take(self.round_size()));
        // Nothing tells how many traces are still to come.
        (!batch.tasks.is_empty()).then(|| Round { share: 0.0, ..Round::new("searching", batch) })
    }

    fn absorb(&mut self, outputs: &mut Outputs, _: &Clock) -> Result<(), Failure> {
        let mut taken = 0;
        for piece in std::mem::take(&mut self.pieces) {
            if matches!(piece, Piece::Done(_)) || taken == self.round_size() {
                self.pieces.push(piece);
                continue;
            }
            taken += 1;
            let (harvest, rest) = outputs.one::<Search>()?;
            self.tally.add(&harvest.tally);
            match self.pieces.last_mut() {
                Some(Piece::Done(chunks)) => chunks.extend(harvest.chunks),
                _ => self.pieces.push(Piece::Done(harvest.chunks)),
            }
            self.pieces.extend(rest.into_iter().map(Piece::Open));
        }
        while let Some(Piece::Done(chunks)) = self.pieces.first_mut() {
            self.ready_count += chunks.len();
            self.ready.append(chunks);
            self.pieces.remove(0);
        }
        self.tasks_done += taken;
        self.budget = FULL_BUDGET.min(4 * self.budget);
        let limit = self.search.0.loaded()?.options.limit;
        if self.packed_bytes() > MAX_PACKED_BYTES {
            let most = MAX_PACKED_BYTES / 1_000_000;
            let message = format!(
                "the packed traces are over the limit of {most} MB; use a guide or a smaller depth, or no cluster"
            );
            return Err(Failure::TooLarge(message));
        }
        if self.tally.states > limit { Err(over_limit(limit)) } else { Ok(()) }
    }

    fn parts(&mut self) -> Option<&mut Vec<Part>> {
        (self.tally.concrete >= STREAM_FROM).then_some(&mut self.ready)
    }

    fn outcome(&self) -> Result<Traces, Failure> {
        let (request, tally, chunks) = (self.search.0.clone(), self.tally.clone(), self.ready.clone());
        Ok(Traces { version: VERSION, request, tally, taken: self.ready_count - chunks.len(), chunks })
    }
}
