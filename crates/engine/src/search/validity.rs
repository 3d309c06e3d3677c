//! Keeps the rows of a search valid: a change of some cells carries with it the changes that the rules then need.

use tway_jobs::{Control, Failure};
use tway_model::{EMPTY, Suite};

use super::ledger::Ledger;
use super::targets::Targets;
use crate::bits;
use crate::goal::Goal;
use crate::logic::{FREE, Judge, Lit, Mender, Propagator};
use crate::rng::Rng;
use crate::tuples::Literal;

/// A change of one row that keeps it valid.
#[derive(Clone, Default)]
pub(super) struct Change {
    pub row: usize,
    /// The literals that the row gains.
    pub literals: Vec<Literal>,
    flips: Vec<Lit>,
}

pub(super) struct Validity<'a> {
    goal: &'a Goal,
    /// For each row, the value of every variable of the clauses.
    assignments: Vec<u64>,
    /// For each variable, its column, if it has one.
    column_of: Vec<Option<u32>>,
    mender: Mender<'a>,
    judge: Judge<'a>,
    /// A valid assignment with the tuple at hand, or nothing. Mending that only moves toward it cannot fail.
    guide: Vec<u64>,
    /// The variables in which the row at hand differs from the guide.
    differing: Vec<u64>,
}

impl<'a> Validity<'a> {
    /// Without `assignments`, it finds them from the rows.
    pub fn new(
        targets: &'a Targets,
        suite: &Suite,
        mut assignments: Vec<u64>,
        seed: u64,
        control: &Control<'a>,
    ) -> Result<Self, Failure> {
        let (goal, rules) = (&*targets.goal, &targets.goal.rules);
        if assignments.is_empty() && rules.cnf.variables > 0 {
            let mut propagator = Propagator::new(&rules.cnf);
            for row in suite.rows() {
                let assignment = propagator.assignment(rules.lits_of(&rules.literals_in(row)));
                assignments.extend(assignment.ok_or_else(|| Failure::Fault("a row to shrink is not valid".into()))?);
            }
        }
        let column =
            |variable: Lit| rules.literal_of(2 * variable).map(|literal| rules.literals().column(literal) as u32);
        Ok(Self {
            goal,
            assignments,
            column_of: (0..rules.cnf.variables as Lit).map(column).collect(),
            mender: Mender::new(&rules.cnf),
            judge: Judge::new(rules, targets.conflicts(), seed, control),
            guide: Vec::new(),
            differing: Vec::new(),
        })
    }

    pub fn work(&self) -> u64 {
        self.mender.work + self.judge.work()
    }

    /// Makes the next plans for a tuple follow some valid row that has it.
    pub fn guide_toward(&mut self, tuple: &[Literal]) -> Result<(), Failure> {
        if self.goal.rules.lits_of(tuple).next().is_some() {
            self.judge.witness(tuple)?.unwrap_or_default().clone_into(&mut self.guide);
        }
        Ok(())
    }

    /// Lets plans choose freely again.
    pub fn unguide(&mut self) {
        self.guide.clear();
    }

    /// Adds a copy of a row, as the last.
    pub fn copy_row(&mut self, row: usize) {
        let words = self.goal.rules.cnf.words();
        self.assignments.extend_from_within(row * words..(row + 1) * words);
    }

    pub fn save(self) -> Vec<u64> {
        self.assignments
    }

    #[inline(always)]
    pub fn is_given(&self, row: usize, column: usize) -> bool {
        row < self.goal.given.len() && self.goal.given.row(row)[column] != EMPTY
    }

    /// Works out the change that gives a row a tuple, preferring to alter the cells that lose least. It fails if it
    /// finds none, or none whose cells lose at most about `most`.
    pub fn plan(
        &mut self,
        ledger: &Ledger,
        row: usize,
        tuple: &[Literal],
        most: u64,
        rng: &mut Rng,
        change: &mut Change,
    ) -> bool {
        let (rules, given, words) = (&self.goal.rules, &self.goal.given, self.goal.rules.cnf.words());
        change.row = row;
        change.flips.clear();
        change.literals.clear();
        change.literals.extend(tuple.iter().filter(|&&literal| !ledger.grid.holds(row, literal)));
        if change.literals.iter().any(|&literal| self.is_given(row, rules.literals().column(literal))) {
            return false;
        }
        if change.literals.iter().all(|&literal| rules.lits[literal as usize] == FREE) {
            return true;
        }
        let (losses, fixed) = (ledger.losses(row), (row < given.len()).then(|| given.row(row)));
        let assignment = &mut self.assignments[row * words..][..words];
        self.differing.clear();
        self.differing.extend(self.guide.iter().zip(&*assignment).map(|(guide, own)| guide ^ own));
        let cost = |variable: usize| match self.column_of[variable] {
            _ if !self.differing.is_empty() && !bits::has(&self.differing, variable) => None,
            Some(column) => fixed.is_none_or(|cells| cells[column as usize] == EMPTY).then(|| losses[column as usize]),
            None => Some(0),
        };
        // A column of more than two values flips two variables, so its loss counts twice.
        if !self.mender.mend(assignment, rules.lits_of(tuple), cost, most.saturating_mul(2), rng) {
            return false;
        }
        Mender::toggle(assignment, &self.mender.flips);
        change.flips.extend(&self.mender.flips);
        change.literals.retain(|&literal| rules.lits[literal as usize] == FREE);
        change.literals.extend(change.flips.iter().filter_map(|&lit| rules.literal_of(lit)));
        true
    }

    pub fn apply(&mut self, change: &Change) {
        let words = self.goal.rules.cnf.words();
        Mender::toggle(&mut self.assignments[change.row * words..][..words], &change.flips);
    }

    /// Removes a row, and moves the last one into its place.
    pub fn swap_remove(&mut self, row: usize) {
        let words = self.goal.rules.cnf.words();
        let last = self.assignments.len() - words;
        self.assignments.copy_within(last.., row * words);
        self.assignments.truncate(last);
    }
}
