//! Faults that are planted among 100 parameters, for `locate` to find. The benchmarks use this too.

use tway_campaign::{Combination, locate};
use tway_engine::{Limit, Options};
use tway_model::{Cell, Problem, Suite};

pub fn holds(row: &[Cell], cells: &[(usize, Cell)]) -> bool {
    cells.iter().all(|&(column, value)| row[column] == value)
}

pub fn suite(values: usize, strength: usize) -> (Problem, Suite) {
    let problem = Problem::plain(vec![values; 100], strength);
    let options = Options { limit: Limit::Effort(0), ..Options::default() };
    (problem.clone(), tway_engine::generate(problem, options).expect("the problem is plain").suite)
}

/// One to three cells of some row, so that the suite meets it.
pub fn fault(suite: &Suite, random: &mut fastrand::Rng) -> Combination {
    let mut cells: Vec<_> = suite.row(random.usize(..suite.len())).iter().copied().enumerate().collect();
    random.shuffle(&mut cells);
    cells.truncate(random.usize(1..=3));
    cells.sort_unstable();
    cells
}

pub struct Trial {
    pub is_exact: bool,
    pub runs: usize,
}

impl Trial {
    pub fn run(problem: &Problem, suite: &Suite, faults: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut faults: Vec<_> = (0..faults).map(|_| fault(suite, &mut random)).collect();
        faults.sort();
        let passes = |row: &[Cell]| !faults.iter().any(|fault| holds(row, fault));
        let rows = suite.rows().map(|row| (row.to_vec(), passes(row)));
        let Ok(found) = locate(problem, rows, 500, |row| Ok::<_, std::convert::Infallible>(passes(row)));
        Self { is_exact: found.causes == faults, runs: found.runs }
    }
}
