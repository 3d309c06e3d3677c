//! Runs further valid rows until the minimal failing combinations are known.
//!
//! A cause grows by one value at a time. While some row with the cause so far passes, the rows between that one and a
//! failing one are bisected, down to the one value that makes the difference. A cause stands once it occurs in no
//! passing row, and several rows that share little else with each other have failed with it.

mod space;

use tway_model::{Cell, EMPTY, Problem};

use crate::suspects::{Combination, holds};
use space::Space;

/// Failing rows that confirm a cause.
const CONFIRMATIONS: usize = 6;
/// A cause may hide another in the same rows. While fewer runs than this were made, such rows are run without it.
const UNMASK_WITHIN: usize = 40;

type Row = Vec<Cell>;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Located {
    /// An empty one means that no row passes.
    pub causes: Vec<Combination>,
    pub runs: usize,
    /// Failing rows that passed when they were run again.
    pub flaky: Vec<Row>,
    /// Failing rows without a cause, since the runs were used up.
    pub unexplained: usize,
}

enum Halt<E> {
    OutOfRuns,
    Failed(E),
}

struct Search<F> {
    model: Space,
    /// Without the known causes.
    space: Space,
    failing: Vec<Row>,
    passing: Vec<Row>,
    found: Located,
    max_runs: usize,
    passes: F,
    random: fastrand::Rng,
}

/// `passes` runs a row. It gets only valid ones. Given rows that are not valid or not whole are left out.
pub fn locate<E>(
    problem: &Problem,
    rows: impl IntoIterator<Item = (Row, bool)>,
    max_runs: usize,
    passes: impl FnMut(&[Cell]) -> Result<bool, E>,
) -> Result<Located, E> {
    let (model, mut failing, mut passing, mut left_out) = (Space::new(problem), Vec::new(), Vec::new(), 0);
    for (row, passed) in rows {
        match (!row.contains(&EMPTY) && model.is_valid(&row), passed) {
            (true, true) => passing.push(row),
            (true, false) => failing.push(row),
            (false, _) => left_out += usize::from(!passed),
        }
    }
    let (space, found, random) = (model.clone(), Located::default(), fastrand::Rng::with_seed(0));
    let mut search = Search { model, space, failing, passing, found, max_runs, passes, random };
    if let Err(Halt::Failed(error)) = search.explain_all() {
        return Err(error);
    }
    search.drop_refuted();
    search.found.unexplained = left_out + search.failing.iter().filter(|row| !search.is_explained(row)).count();
    search.found.causes.sort();
    Ok(search.found)
}

impl<E, F: FnMut(&[Cell]) -> Result<bool, E>> Search<F> {
    fn explain_all(&mut self) -> Result<(), Halt<E>> {
        let mut masked = self.failing.clone().into_iter();
        loop {
            self.drop_refuted();
            if let Some(row) = self.failing.iter().find(|row| !self.is_explained(row)).cloned() {
                self.failing.retain(|other| *other != row);
                match self.run(&row) {
                    Ok(true) => self.found.flaky.push(row),
                    Ok(false) => self.explain(row)?,
                    Err(halt) => {
                        self.failing.push(row);
                        return Err(halt);
                    }
                }
            } else if let Some(row) = masked.next().filter(|_| self.found.runs < UNMASK_WITHIN.min(self.max_runs)) {
                if let Some(row) = self.without_causes(row) {
                    self.test(&row)?;
                }
            } else {
                return Ok(());
            }
        }
    }

    fn is_explained(&self, row: &[Cell]) -> bool {
        self.found.causes.iter().any(|cause| holds(row, cause))
    }

    fn drop_refuted(&mut self) {
        self.found.causes.retain(|cause| !self.passing.iter().any(|row| holds(row, cause)));
        self.space = self.model.clone();
        self.found.causes.iter().for_each(|cause| self.space.exclude(cause.iter().copied()));
    }

    fn without_causes(&mut self, mut row: Row) -> Option<Row> {
        for cause in &self.found.causes {
            let &(column, value) = self.random.choice(cause)?;
            if holds(&row, cause) {
                row[column] = self.space.value(column, value, &mut self.random);
            }
        }
        self.space.near(&[], &row, &mut self.random)
    }

    fn explain(&mut self, mut failing: Row) -> Result<(), Halt<E>> {
        let mut cause = Combination::new();
        while let Some(mut passing) = self.passing_row_with(&cause, &failing)? {
            while let Some(middle) = self.space.between(&passing, &failing, &mut self.random) {
                if self.test(&middle)? { passing = middle } else { failing = middle }
            }
            // Constraints can tie several values together.
            cause.extend(failing.iter().copied().enumerate().filter(|&(column, value)| passing[column] != value));
        }
        // A bisection may have crossed over to another cause, and tied values need not all matter.
        for at in (0..cause.len()).rev() {
            let needed = cause.remove(at);
            if self.passing_row_with(&cause, &failing)?.is_some() {
                cause.insert(at, needed);
            }
        }
        cause.sort_unstable();
        self.found.causes.push(cause);
        Ok(())
    }

    /// The known one that is nearest to `failing`, or else one of some new rows, each unlike the one before.
    fn passing_row_with(&mut self, cells: &Combination, failing: &[Cell]) -> Result<Option<Row>, Halt<E>> {
        let distance = |row: &&Row| row.iter().zip(failing).filter(|(a, b)| a != b).count();
        if let Some(row) = self.passing.iter().filter(|row| holds(row, cells)).min_by_key(distance) {
            return Ok(Some(row.clone()));
        }
        let mut last = failing.to_vec();
        for probe in 0..CONFIRMATIONS {
            // With two values to a column, mere opposites would alternate between two rows.
            let unlike = |(column, &value)| {
                self.space.value(column, if probe % 2 == 0 { value } else { EMPTY }, &mut self.random)
            };
            let wanted: Row = last.iter().enumerate().map(unlike).collect();
            let Some(row) = self.space.near(cells, &wanted, &mut self.random) else { break };
            if self.test(&row)? {
                return Ok(Some(row));
            }
            last = row;
        }
        Ok(None)
    }

    /// Runs a row unless its result is known.
    fn test(&mut self, row: &Row) -> Result<bool, Halt<E>> {
        if self.passing.contains(row) { Ok(true) } else { Ok(!self.failing.contains(row) && self.run(row)?) }
    }

    fn run(&mut self, row: &Row) -> Result<bool, Halt<E>> {
        if self.found.runs == self.max_runs {
            return Err(Halt::OutOfRuns);
        }
        self.found.runs += 1;
        let passed = (self.passes)(row).map_err(Halt::Failed)?;
        if passed { &mut self.passing } else { &mut self.failing }.push(row.clone());
        Ok(passed)
    }
}
