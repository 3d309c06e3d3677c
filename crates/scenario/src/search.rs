//! The task that searches one region for traces, and hands back what it had no time for as smaller regions.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use tway_jobs::{Control, Failure, Work};

use crate::arithmetic::Side;
use crate::bounds::Distances;
use crate::concrete::{Harvest, Recorder};
use crate::model::{Behaviour, Guide};
use crate::path::Path;
use crate::request::{Criterion, Loaded, Request};

/// What the tasks of one process share.
pub(crate) struct Caches {
    /// For each guide, and then for no guide.
    distances: Vec<OnceLock<Distances>>,
    /// Covering arrays, by their number of columns.
    pub arrays: Mutex<BTreeMap<usize, Arc<Vec<Vec<Side>>>>>,
}

impl Caches {
    pub fn new(model: &Behaviour) -> Self {
        Self { distances: (0..=model.guides.len()).map(|_| OnceLock::new()).collect(), arrays: Mutex::default() }
    }
}

/// The traces that belong to a guide, start with a prefix, and go on with one of some steps.
#[derive(Clone, Serialize, Deserialize)]
pub struct Region {
    pub guide: Option<usize>,
    pub prefix: Vec<usize>,
    pub next: Range<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Search(pub Arc<Request>);

impl Work for Search {
    const NAME: &'static str = "scenario-search";
    /// With the number of states to visit.
    type Task = (Region, u64);
    /// The regions are what is left, in the order of their traces.
    type Output = (Harvest, Vec<Region>);

    fn run(&self, (region, budget): Self::Task, control: &Control) -> Result<Self::Output, Failure> {
        let loaded = self.0.loaded()?;
        let (model, mut recorder) = (&loaded.model, Recorder::new(loaded, control));
        let rest = if model.is_goal(&model.initial) {
            recorder.record(&Path::at(model, &model.initial), Some(region.guide))?;
            Vec::new()
        } else if loaded.options.criterion == Criterion::All {
            search(loaded, region, budget, &mut recorder, control)?
        } else {
            for steps in crate::cover::traces(loaded, control)? {
                recorder.record(&follow(model, &steps, true, control)?, None)?;
            }
            Vec::new()
        };
        Ok((recorder.finish(), rest))
    }
}

/// The path of steps that are known to run.
fn follow<'a>(model: &'a Behaviour, steps: &[usize], to_goal: bool, control: &Control) -> Result<Path<'a>, Failure> {
    let lost = || Failure::Fault("a trace that was found cannot be followed".into());
    steps.iter().enumerate().try_fold(Path::at(model, &model.initial), |path, (at, &step)| {
        let [ended, going] = path.advance(step, control)?.ok_or_else(lost)?.part_at_goal(control)?;
        if to_goal && at + 1 == steps.len() { ended } else { going }.ok_or_else(lost)
    })
}

struct Frame<'a> {
    path: Path<'a>,
    /// The progress in the region's guide, and then in each guide that takes traces away from it.
    passed: SmallVec<[usize; 4]>,
    next: Range<usize>,
    /// The work that was done before this frame.
    entered: u64,
}

fn search(
    loaded: &Loaded,
    Region { guide, prefix, next }: Region,
    budget: u64,
    recorder: &mut Recorder,
    control: &Control,
) -> Result<Vec<Region>, Failure> {
    let (model, no_guide) = (&loaded.model, Guide { name: String::new(), through: Vec::new() });
    let own = guide.map_or(&no_guide, |guide| &model.guides[guide]);
    let rivals =
        (0..guide.unwrap_or(model.guides.len())).filter(|&at| guide.is_none() || loaded.regions.contains(&Some(at)));
    let guides = [own].into_iter().chain(rivals.map(|at| &model.guides[at])).collect_vec();
    let distances = &loaded.caches.distances[guide.unwrap_or(model.guides.len())];
    let distances = distances.get_or_init(|| Distances::new(model, own, model.depth));

    let passed = guides.iter().map(|guide| prefix.iter().fold(0, |at, &step| guide.advance(at, step))).collect();
    let mut stack = vec![Frame { path: follow(model, &prefix, false, control)?, passed, next, entered: 0 }];
    while let Some(frame) = stack.last_mut().filter(|_| recorder.work() < budget) {
        let runnable = frame.next.find(|&step| frame.path.may_run(&model.steps[step]));
        let Some((step, left)) = runnable.zip(model.depth.checked_sub(frame.path.steps.len() + 1)) else {
            stack.pop();
            continue;
        };
        let passed: SmallVec<_> =
            guides.iter().zip(&frame.passed).map(|(guide, &at)| guide.advance(at, step)).collect();
        let taken = guides.iter().zip(&passed).skip(1).any(|(rival, &at)| at == rival.through.len());
        if taken || own.through.len() - passed[0] > left {
            continue;
        }
        control.check()?;
        recorder.tally.states += 1;
        let near = Some(frame.path.attempt(step)?).filter(|path| distances.allow(path, passed[0], left));
        let Some(path) = near.map(|path| path.settled(control)).transpose()?.flatten() else { continue };
        let [ended, going] = path.part_at_goal(control)?;
        if let Some(path) = ended.filter(|_| passed[0] == own.through.len()) {
            recorder.record(&path, Some(guide))?;
        }
        let (next, entered) = (0..model.steps.len(), recorder.work());
        stack.extend(going.filter(|_| left > 0).map(|path| Frame { path, passed, next, entered }));
    }

    let mut rest = Vec::new();
    for Frame { path, next, entered, .. } in stack.into_iter().rev() {
        // A level that has shown itself to be thick gives each step a region of its own.
        let (thick, steps) =
            (budget - entered.min(budget) > budget / 4, next.filter(|&s| path.may_run(&model.steps[s])));
        for steps in steps.collect_vec().chunks(if thick { 1 } else { usize::MAX }) {
            rest.push(Region { guide, prefix: path.steps.clone(), next: steps[0]..steps[steps.len() - 1] + 1 });
        }
    }
    Ok(rest)
}
