//! What becomes of the tuples that the kernel finds missing.

use tway_jobs::Failure;

use super::Missing;
use crate::bits::{self, Lane};
use crate::logic::Judge;
use crate::tuples::Literal;

pub(super) trait Sink {
    /// Each bit of `last`, counted from the literal `base`, ends a missing tuple that starts with `prefix`.
    fn missing(&mut self, prefix: &[Literal], base: usize, last: &Lane);
}

fn count(lane: &Lane) -> u128 {
    lane.0.iter().map(|word| word.count_ones()).sum::<u32>().into()
}

/// Counts every missing tuple and keeps the first `limit`, although they arrive out of order.
pub(super) struct Collector {
    missing: Missing,
    limit: usize,
    /// Known once there are enough tuples: nothing after this one is among the first.
    cutoff: Option<Vec<Literal>>,
}

impl Collector {
    pub fn new(limit: usize) -> Self {
        Self { missing: Missing::default(), limit, cutoff: None }
    }

    pub fn finish(mut self) -> Missing {
        self.missing.listed.keep_least(self.limit);
        self.missing
    }
}

impl Sink for Collector {
    fn missing(&mut self, prefix: &[Literal], base: usize, last: &Lane) {
        self.missing.count += count(last);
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

/// Passes on only the tuples that are required.
pub(super) struct Sieve<'a> {
    judge: Judge<'a>,
    collector: Collector,
    tuple: Vec<Literal>,
    failure: Option<Failure>,
}

impl<'a> Sieve<'a> {
    pub fn new(judge: Judge<'a>, collector: Collector) -> Self {
        Self { judge, collector, tuple: Vec::new(), failure: None }
    }

    pub fn finish(self) -> Result<Missing, Failure> {
        self.failure.map_or_else(|| Ok(self.collector.finish()), Err)
    }

    fn required(&mut self, prefix: &[Literal], base: usize, mut last: Lane) -> Result<Lane, Failure> {
        self.judge.close(prefix, base, &mut last.0);
        if last == Lane::default() || !self.judge.requires(prefix)? {
            return Ok(Lane::default());
        }
        prefix.clone_into(&mut self.tuple);
        for (word, first) in last.0.iter_mut().zip((base..).step_by(64)) {
            // A free value goes with any possible prefix.
            for bit in bits::word_ones(*word & !bits::window(&self.judge.conflicts.free, first)) {
                self.tuple.push((first + bit) as Literal);
                *word &= !(u64::from(!self.judge.requires(&self.tuple)?) << bit);
                self.tuple.pop();
            }
        }
        Ok(last)
    }
}

impl Sink for Sieve<'_> {
    fn missing(&mut self, prefix: &[Literal], base: usize, last: &Lane) {
        if self.failure.is_some() {
            return;
        }
        match self.required(prefix, base, *last) {
            Ok(required) => {
                self.collector.missing.unrequired += count(last) - count(&required);
                self.collector.missing(prefix, base, &required);
            }
            Err(failure) => self.failure = Some(failure),
        }
    }
}
