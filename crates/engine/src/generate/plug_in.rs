//! Plug-in (Kampel, Garn and Simos): split the parameters into classes, give each a seed array, and replace each value
//! of a meta array by that row of its class's seed.
//!
//! In the refined form the seeds have strength t − 1, and arrays of strength t for the classes follow side by side.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Control, Failure, Outputs, Work};
use tway_model::{MAX_VALUES, Suite};

use super::pipeline::Pipeline;
use super::plan::{AFFORDABLE_PROOF, Candidate, Way, basic_candidates};
use super::solving::{Part, SolvePart};
use super::{Evidence, Found, Method, Next, Stage, Step};
use crate::Shape;
use crate::budget::Budget;
use crate::construct::Planner;

/// The meta array has at least n^t rows for seeds of n, so only the smallest seeds can win.
const SEED_SIZES_TRIED: usize = 6;
const MAX_WIDTH: usize = 256;

/// A split of the columns into runs.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Classes {
    widths: Vec<usize>,
    refined: bool,
}

/// The rows of the best construction for classes of each largest size, strength and width.
struct SeedSizes(Planner<'static>);

impl SeedSizes {
    fn rows(&mut self, strength: usize, values: usize, width: usize) -> f64 {
        self.0.plan(&Shape::uniform(strength.min(width), values, width)).rows
    }
}

impl Classes {
    /// The best split of a shape whose sizes descend, if it may need fewer rows than `to_beat`.
    pub fn plan(shape: &Shape, mut to_beat: f64) -> Option<Candidate> {
        let (t, sizes) = (shape.strength, &mut SeedSizes(Planner::exact()));
        let widest = (2 * shape.columns().isqrt()).min(shape.columns() / t).clamp(1, MAX_WIDTH);
        let (smallest, mut best) = (shape.sizes[shape.columns() - 1], None);
        for refined in [true, false].into_iter().filter(|&refined| t > 1 || !refined) {
            let strength = t - usize::from(refined);
            let mut last_rows = 0.0;
            for _ in 0..SEED_SIZES_TRIED {
                let wider = (widest.min(2)..=widest).map(|width| sizes.rows(strength, smallest, width));
                let Some(rows) = wider.into_iter().find(|&rows| rows > last_rows) else { break };
                if libm::pow(rows, t as f64) >= to_beat || rows > MAX_VALUES as f64 {
                    break;
                }
                last_rows = rows;
                let candidate =
                    Self::fill(shape, refined, rows, widest, sizes).filter(|candidate| candidate.rows < to_beat);
                to_beat = candidate.as_ref().map_or(to_beat, |candidate| candidate.rows);
                best = candidate.or(best);
            }
        }
        best
    }

    /// Makes each class as wide as a seed of `seed_rows` allows.
    fn fill(shape: &Shape, refined: bool, seed_rows: f64, widest: usize, sizes: &mut SeedSizes) -> Option<Candidate> {
        let (t, strength) = (shape.strength, shape.strength - usize::from(refined));
        let (mut widths, mut meta_sizes, mut tail, mut start) = (Vec::new(), Vec::new(), 0f64, 0);
        let mut widths_by_size = BTreeMap::new();
        while let Some(&values) = shape.sizes.get(start) {
            let fitting = || (1..=widest).take_while(|&width| sizes.rows(strength, values, width) <= seed_rows).last();
            let width = widths_by_size.entry(values).or_insert_with(fitting).unwrap_or(1).min(shape.columns() - start);
            meta_sizes.push(sizes.rows(strength, values, width) as usize);
            if refined && width >= t {
                tail = tail.max(sizes.rows(t, values, width));
            }
            widths.push(width);
            start += width;
        }
        meta_sizes.sort_by(|a, b| b.cmp(a));
        let metas = basic_candidates(&Shape { strength: t.min(meta_sizes.len()), sizes: meta_sizes }, &|_| true);
        let meta = metas
            .into_iter()
            .filter(|meta| meta.work < AFFORDABLE_PROOF / 4.0)
            .min_by(|a, b| a.rows.total_cmp(&b.rows))?;
        let work = meta.work + 10.0 * meta.rows * shape.columns() as f64;
        Some(Candidate { way: Way::PlugIn(Self { widths, refined }), rows: meta.rows + tail, work })
    }

    /// For each class, the shape of its seed and, where it needs one, of its array of full strength.
    fn shapes<'a>(&'a self, shape: &'a Shape) -> impl Iterator<Item = (Shape, Option<Shape>)> + 'a {
        self.widths.iter().scan(0, move |start, &width| {
            let sizes = shape.sizes[*start..][..width].to_vec();
            *start += width;
            let full = (self.refined && width >= shape.strength)
                .then(|| Shape { sizes: sizes.clone(), strength: shape.strength });
            Some((Shape { sizes, strength: width.min(shape.strength - usize::from(self.refined)) }, full))
        })
    }
}

/// The arrays to plug together.
#[derive(Serialize, Deserialize)]
pub(crate) struct Plug {
    arrays: Vec<Suite>,
    /// For each class, the number of its seed, and of its array of full strength.
    classes: Vec<(usize, Option<usize>)>,
}

impl Work for Plug {
    const NAME: &'static str = "plug";
    /// The meta array.
    type Task = Suite;
    type Output = Suite;

    fn run(&self, meta: Suite, _: &Control) -> Result<Suite, Failure> {
        let seeds = self.classes.iter().map(|&(seed, _)| &self.arrays[seed]);
        let tails = self.classes.iter().map(|&(seed, full)| &self.arrays[full.unwrap_or(seed)]);
        let tail_rows = self.classes.iter().filter_map(|&(_, full)| Some(self.arrays[full?].len())).max().unwrap_or(0);
        let columns = seeds.clone().map(Suite::columns).sum();
        let mut cells = Vec::with_capacity((meta.len() + tail_rows) * columns);
        for row in meta.rows() {
            seeds.clone().zip(row).for_each(|(seed, &value)| cells.extend_from_slice(seed.row(value.into())));
        }
        for row in 0..tail_rows {
            tails.clone().for_each(|tail| cells.extend_from_slice(tail.row(row % tail.len())));
        }
        Suite::from_cells(columns, cells).ok_or_else(|| Failure::Fault("the meta array lacks a class".into()))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct PluggingIn {
    shape: Shape,
    classes: Classes,
    seed: u64,
    /// It stops when this much of the budget is left.
    leave: f64,
    phase: Phase,
}

#[derive(Serialize, Deserialize)]
enum Phase {
    Seeds { work: f64 },
    Meta(Arc<Plug>, Box<Pipeline>),
    Plug(Arc<Plug>, Suite),
}

impl PluggingIn {
    pub fn new(shape: &Shape, classes: Classes, seed: u64, budget: &Budget, leave: f64) -> Self {
        let phase = Phase::Seeds { work: ((budget.left() - leave) / 100.0).min(1e8) };
        Self { shape: shape.clone(), classes, seed, leave, phase }
    }

    /// Classes of one shape share their arrays.
    fn distinct_shapes(&self) -> Vec<Shape> {
        self.classes.shapes(&self.shape).dedup().flat_map(|(seed, full)| [seed].into_iter().chain(full)).collect()
    }

    fn found(&self, suite: Suite, evidence: Evidence) -> Found {
        let form = if self.classes.refined { "refined" } else { "plain" };
        Found {
            suite: Arc::new(suite),
            method: format!("{form} plug-in of {} classes", self.classes.widths.len()),
            evidence,
        }
    }
}

impl Stage for PluggingIn {
    fn step(&self) -> Step {
        match &self.phase {
            &Phase::Seeds { work } => Step::new(
                "seeds",
                Batch::new::<SolvePart>(
                    SolvePart { seed: self.seed, work },
                    self.distinct_shapes().iter().map(Part::plain),
                ),
                work,
            ),
            Phase::Meta(_, meta) => meta.step().within("meta array"),
            Phase::Plug(plug, meta) => Step::new(
                "plug-in",
                Batch::new::<Plug>(plug.clone(), [meta.clone()]),
                (5 * meta.len() * self.shape.columns()) as f64,
            ),
        }
    }

    fn absorb(&mut self, outputs: &mut Outputs, budget: &mut Budget) -> Result<Next, Failure> {
        let next = match &mut self.phase {
            Phase::Seeds { .. } => {
                let shapes = self.distinct_shapes();
                let arrays = outputs.take::<SolvePart>(shapes.len())?.into_iter().map(|(suite, _)| suite).collect_vec();
                let number = |shape: Shape| shapes.iter().position(|other| *other == shape).unwrap_or(0);
                let classes =
                    self.classes.shapes(&self.shape).map(|(seed, full)| (number(seed), full.map(number))).collect_vec();
                let sizes = classes.iter().map(|&(seed, _)| arrays[seed].len()).collect();
                let meta = Shape { sizes, strength: self.shape.strength.min(classes.len()) };
                let meta = Pipeline::new(&meta, Method::Auto, self.seed, budget, self.leave)?;
                Some(Phase::Meta(Arc::new(Plug { arrays, classes }), Box::new(meta)))
            }
            Phase::Meta(plug, meta) => {
                meta.absorb(outputs, budget)?;
                meta.is_done()
                    .then(|| meta.harvest())
                    .transpose()?
                    .flatten()
                    .map(|meta| Phase::Plug(plug.clone(), Arc::unwrap_or_clone(meta.suite)))
            }
            Phase::Plug(..) => return Ok(Next::Done(Some(self.found(outputs.one::<Plug>()?, Evidence::Premises)))),
        };
        if let Some(next) = next {
            self.phase = next;
        }
        Ok(Next::Again)
    }

    /// Plugs in the best meta array so far.
    fn harvest(&self) -> Result<Option<Found>, Failure> {
        let (plug, meta) = match &self.phase {
            Phase::Seeds { .. } => return Ok(None),
            Phase::Meta(plug, meta) => {
                (plug, meta.harvest()?.map(|meta| (Arc::unwrap_or_clone(meta.suite), meta.evidence)))
            }
            Phase::Plug(plug, meta) => (plug, Some((meta.clone(), Evidence::Premises))),
        };
        let Some((meta, evidence)) = meta else { return Ok(None) };
        Ok(Some(self.found(plug.run(meta, &Control::detached())?, evidence.min(Evidence::Premises))))
    }
}
