//! The coverage kernel: counts and lists the tuples that a suite misses, without a table of tuples.
//!
//! It fixes the values of t − 2 columns, and then asks which pairs of later columns the rows that remain do not
//! cover. The searches share none of this code, so that a fault in their bookkeeping cannot pass a proof.

mod layout;
mod pairs;
mod ranges;
mod tables;
mod walk;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Control, Failure, Outputs, Work};
use tway_model::Suite;

use crate::Shape;
use crate::bits::{self, Lane};
use crate::tuples::{Literal, Literals, Tuples};
use layout::Layout;
pub(crate) use ranges::{Range, scan_work};

/// Takes the missing tuples as the kernel finds them.
trait Sink {
    /// Each bit of `last`, counted from the literal `base`, ends a missing tuple that starts with `prefix`.
    fn missing(&mut self, prefix: &[Literal], base: usize, last: &Lane);
}

/// What a suite misses.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Missing {
    pub count: u128,
    /// The first of them, in dictionary order.
    pub listed: Tuples,
}

/// Counts every missing tuple and keeps the first `limit`, although they arrive out of order.
struct Collector {
    missing: Missing,
    limit: usize,
    /// Known once there are enough tuples: nothing after this one is among the first.
    cutoff: Option<Vec<Literal>>,
}

impl Sink for Collector {
    fn missing(&mut self, prefix: &[Literal], base: usize, last: &Lane) {
        self.missing.count += u128::from(last.0.iter().map(|word| word.count_ones()).sum::<u32>());
        if self.limit == 0 || self.cutoff.as_ref().is_some_and(|cutoff| prefix > cutoff.as_slice()) {
            return;
        }
        let listed = &mut self.missing.listed;
        bits::ones(&last.0).for_each(|bit| listed.push(prefix.iter().copied().chain([(base + bit) as Literal])));
        if listed.len() / 2 > self.limit {
            listed.keep_least(self.limit);
            self.cutoff = Some(listed.get(self.limit - 1).to_vec());
        }
    }
}

/// A suite to check. Each task checks a range of column sets.
#[derive(Serialize, Deserialize)]
pub(crate) struct Scan {
    shape: Shape,
    pub suite: Arc<Suite>,
    /// How many missing tuples to list.
    limit: usize,
    #[serde(skip)]
    layout: OnceLock<Layout>,
}

impl Scan {
    pub fn new(shape: &Shape, suite: Arc<Suite>, limit: usize) -> Arc<Self> {
        Arc::new(Self { shape: shape.clone(), suite, limit, layout: OnceLock::new() })
    }

    /// An estimate of the work of all ranges together.
    pub fn work(&self) -> f64 {
        scan_work(&self.shape, self.suite.len() as f64)
    }

    /// Ranges of about equal work that together hold every column set.
    pub fn ranges(&self) -> Vec<Range> {
        ranges::cut(&self.shape, self.work())
    }

    pub fn batch(self: &Arc<Self>) -> Batch {
        Batch::new::<Self>(self.clone(), self.ranges())
    }

    /// Joins the outputs of [`Self::batch`].
    pub fn absorb(&self, outputs: &mut Outputs) -> Result<Missing, Failure> {
        let mut all = Missing::default();
        for _ in self.ranges() {
            let part = outputs.one::<Self>()?;
            all.count += part.count;
            all.listed.extend(part.listed.iter());
            if all.listed.len() / 2 > self.limit {
                all.listed.keep_least(self.limit);
            }
        }
        all.listed.keep_least(self.limit);
        Ok(all)
    }

    /// Checks every column set on this thread.
    pub fn whole(&self, control: &Control) -> Result<Missing, Failure> {
        self.run(Range::ALL, control)
    }
}

impl Work for Scan {
    const NAME: &'static str = "scan";
    type Task = Range;
    type Output = Missing;

    fn run(&self, range: Range, control: &Control) -> Result<Missing, Failure> {
        let layout = self.layout.get_or_init(|| Layout::new(&self.shape.sizes, &self.suite));
        let mut collector = Collector { missing: Missing::default(), limit: self.limit, cutoff: None };
        walk::scan(layout, self.shape.strength, range, &mut collector, control)?;
        collector.missing.listed.keep_least(self.limit);
        Ok(collector.missing)
    }
}

/// Whether each of some tuples is in a row of a suite that has no empty cell.
pub(crate) fn holds_all(suite: &Suite, literals: &Literals, tuples: &Tuples) -> bool {
    let words = suite.len().div_ceil(64);
    let mut holders = vec![0; literals.len() * words];
    for (number, row) in suite.rows().enumerate() {
        for (column, &cell) in row.iter().enumerate() {
            bits::set(&mut holders[literals.of(column, cell) as usize * words..], number);
        }
    }
    let rows = |tuple: &[Literal], word| {
        tuple.iter().fold(!0, |rows, &literal| rows & holders[literal as usize * words + word])
    };
    tuples.iter().all(|tuple| (0..words).any(|word| rows(tuple, word) != 0))
}

#[cfg(test)]
mod tests;
