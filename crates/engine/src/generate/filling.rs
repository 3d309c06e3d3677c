//! The stage for a shape with a few dominant columns. Their combinations need so many rows that random values cover the
//! other columns, which meets the lower bound without a search.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Failure, Outputs};
use tway_model::{Cell, Suite};

use super::plan::{Candidate, Way};
use super::{Found, Next, Patching, Stage, Step};
use crate::Shape;
use crate::budget::Budget;
use crate::construct::{Assemble, Planner, sum};
use crate::coverage::scan_work;
use crate::rng::Rng;

/// For a shape whose sizes descend, if less than one tuple is expected to be missed.
pub(super) fn candidate(shape: &Shape) -> Option<Candidate> {
    let (t, rows) = (shape.strength, sum::rows(shape));
    // The sum covers one more column, so the scarcest tuples are those with the one after it.
    let repeats = shape.sizes[t - 1] as f64 / *shape.sizes.get(t + 1)? as f64;
    let work = 3.0 * rows * shape.columns() as f64 + scan_work(shape, rows);
    (libm::log(shape.tuples() as f64) < repeats).then_some(Candidate { way: Way::Fill, rows, work })
}

#[derive(Serialize, Deserialize)]
pub(super) enum Filling {
    Dominant { shape: Shape, seed: u64, leave: f64 },
    Patch(Patching),
}

impl Stage for Filling {
    fn step(&self) -> Step {
        match self {
            Self::Dominant { shape, .. } => {
                let shape = Shape { sizes: shape.sizes[..=shape.strength].to_vec(), strength: shape.strength };
                let assemble = Assemble { recipe: Planner::exact().plan(&shape), seeds: Vec::new(), shape };
                Step::new("construct", Batch::new::<Assemble>(Arc::new(assemble), [()]), 0.0)
            }
            Self::Patch(patching) => patching.step(),
        }
    }

    fn absorb(&mut self, outputs: &mut Outputs, budget: &mut Budget) -> Result<Next, Failure> {
        match self {
            Self::Dominant { shape, seed, leave } => {
                let (dominant, mut rng) = (outputs.one::<Assemble>()?, Rng::new(*seed));
                let rows = Suite::from_fn(dominant.len(), shape.columns(), |row, column| {
                    dominant.row(row).get(column).copied().unwrap_or_else(|| rng.below(shape.sizes[column]) as Cell)
                });
                let method = "all combinations of the largest columns beside random values".into();
                *self = Self::Patch(Patching::new(shape, rows, method, *seed, *leave));
                Ok(Next::Again)
            }
            Self::Patch(patching) => patching.absorb(outputs, budget),
        }
    }

    fn rows(&self) -> Option<usize> {
        if let Self::Patch(patching) = self { patching.rows() } else { None }
    }

    fn harvest(&self) -> Result<Option<Found>, Failure> {
        if let Self::Patch(patching) = self { patching.harvest() } else { Ok(None) }
    }
}
