//! Improves a family one column at a time.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tway_jobs::{Control, Failure, Work};

use super::by_points::{self, ByPoints};
use super::by_sets::BySets;
use super::family::Family;
use crate::rng::Rng;

/// A change that leaves this many 256ths of a set more is taken half of the time.
const HOTTEST: u64 = 140;
const COLDEST: u64 = 70;

/// Sound columns must move too, or those around them have no new choices.
const ANY_COLUMN_ONE_IN: usize = 12;

/// A family to improve. Each task works on a region of its columns, with the others as they are here.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sweep(pub(super) Family);

#[derive(Serialize, Deserialize)]
pub(crate) struct Region {
    pub(super) columns: Range<usize>,
    /// It goes on until this much work is done, but visits each column at least once.
    pub(super) work: u64,
    /// How readily it takes a worse vector, in 256ths of an uncovered point.
    pub(super) temperature: u32,
    /// Whether it gives weight to stubborn sets, rather than take worse vectors. That finds the families with a hidden
    /// structure, such as two blocks for 17 columns of GF(4)⁴. Annealing is better on the others.
    pub(super) weighs: bool,
    pub(super) seed: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Swept {
    /// The vectors of the region's columns.
    pub(super) vectors: Vec<u32>,
    /// The uncovered points or dependent sets through each of those columns, added up.
    pub(super) uncovered: u64,
    pub(super) work: u64,
}

impl Work for Sweep {
    const NAME: &'static str = "sweep";
    type Task = Region;
    type Output = Swept;

    fn run(&self, region: Region, control: &Control) -> Result<Swept, Failure> {
        if by_points::applies(&self.0.layout) { self.by_points(region, control) } else { self.by_sets(region, control) }
    }
}

impl Region {
    fn vectors_of(&self, family: &Family) -> Vec<u32> {
        family.vectors[self.columns.start * family.layout.blocks..self.columns.end * family.layout.blocks].to_vec()
    }
}

impl Sweep {
    fn by_points(&self, region: Region, control: &Control) -> Result<Swept, Failure> {
        let (space, rng) = (self.0.layout.space(), &mut Rng::new(region.seed));
        let mut scorer = ByPoints::new(&space, self.0.clone());
        loop {
            let mut uncovered = 0;
            for column in region.columns.clone() {
                control.check()?;
                uncovered += scorer.improve(column, region.temperature, rng);
            }
            let work = scorer.critical.work as u64;
            if uncovered == 0 || work >= region.work {
                return Ok(Swept { vectors: region.vectors_of(&scorer.critical.family), uncovered, work });
            }
        }
    }

    /// After one visit to each column, it draws columns by the dependent sets through them.
    fn by_sets(&self, region: Region, control: &Control) -> Result<Swept, Failure> {
        let (space, rng) = (self.0.layout.space(), &mut Rng::new(region.seed));
        let (mut scorer, columns) = (BySets::new(&space, self.0.clone()), region.columns.clone());
        for column in columns.clone() {
            control.check()?;
            // A sound column stays, since a change in another region could spoil its move.
            scorer.improve(column, |bad| if bad == 0 { -1 } else { 0 }, rng);
        }
        let mut best = Swept { vectors: Vec::new(), uncovered: u64::MAX, work: 0 };
        loop {
            control.check()?;
            let uncovered = scorer.blame[columns.clone()].iter().sum::<i64>() as u64;
            if uncovered <= best.uncovered {
                (best.vectors, best.uncovered) = (region.vectors_of(&scorer.critical.family), uncovered);
            }
            best.work = scorer.critical.work as u64;
            if uncovered == 0 || best.work >= region.work {
                return Ok(best);
            }
            let mut draw = rng.below(uncovered as usize) as i64;
            let blamed = columns.clone().find(|&column| (draw -= scorer.blame[column], draw < 0).1);
            let column = blamed
                .filter(|_| rng.below(ANY_COLUMN_ONE_IN) > 0)
                .unwrap_or_else(|| columns.start + rng.below(columns.len()));
            let ahead = 256 - 256 * best.work / region.work;
            let temperature = if region.weighs { 0 } else { COLDEST + (HOTTEST - COLDEST) * ahead / 256 };
            let tolerance = (temperature * u64::from(rng.surprise())) >> 16;
            let is_stuck = !scorer.improve(column, |_| tolerance as i64, rng);
            if is_stuck && region.weighs && rng.below(256) < ahead as usize {
                scorer.raise_a_weight(column, rng);
            }
        }
    }
}
