//! The rows of one shard, as a runner's feed.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::Feed;
use crate::results::{Attempt, State, Tally};
use crate::{Journal, Tests};

pub struct Shard<'a> {
    rows: Vec<usize>,
    /// For each row of the suite.
    states: Mutex<Vec<State>>,
    waiting: Mutex<std::vec::IntoIter<usize>>,
    journal: &'a Journal,
    on_row: &'a (dyn Fn(usize, &[Attempt]) + Sync),
    /// Set at the first failure.
    pub fail_fast: Option<&'a AtomicBool>,
}

impl<'a> Shard<'a> {
    /// Of `rows`, in their order, it offers those that `earlier` attempts leave open, and on request those that failed.
    pub fn new(
        tests: &Tests,
        rows: Vec<usize>,
        earlier: &[Attempt],
        rerun_failed: bool,
        journal: &'a Journal,
        on_row: &'a (dyn Fn(usize, &[Attempt]) + Sync),
    ) -> Self {
        let (by_id, mut states) = (tests.rows_by_id(), vec![State::NotRun; tests.len()]);
        for attempt in earlier {
            by_id.get(&attempt.id).into_iter().for_each(|&row| states[row] = states[row].with(attempt.outcome));
        }
        let is_open = |&row: &usize| !states[row].is_green() && (rerun_failed || states[row] != State::Failed);
        let waiting = rows.iter().copied().filter(is_open).collect::<Vec<_>>().into_iter().into();
        Self { rows, states: states.into(), waiting, journal, on_row, fail_fast: None }
    }

    /// The rows that will not be run, since they have a result.
    pub fn settled(&self) -> usize {
        self.rows.len() - self.waiting.lock().len()
    }

    pub fn tally(&self) -> Tally {
        let states = self.states.lock();
        self.rows.iter().map(|&row| states[row]).collect()
    }
}

impl Feed for Shard<'_> {
    fn next(&self, _: usize) -> Result<Option<usize>, String> {
        Ok(self.waiting.lock().next())
    }

    fn record(&self, _: usize, row: usize, attempts: &[Attempt], is_last: bool) -> Result<(), String> {
        let Some(attempt) = attempts.last() else { return Ok(()) };
        self.journal.append(attempt)?;
        let mut states = self.states.lock();
        states[row] = states[row].with(attempt.outcome);
        if is_last {
            (self.on_row)(row, attempts);
            self.fail_fast.filter(|_| !states[row].is_green()).inspect(|stop| stop.store(true, Relaxed));
        }
        Ok(())
    }
}
