//! Finds the thin tuples through a cell when only listed tuples are wanted.

use super::grid::Grid;
use super::targets::{NOBODY, Thin, Through};
use crate::bits;
use crate::tuples::{Literals, Tuples};

/// For each literal, the other literals of each tuple that has it.
pub(super) struct Incidence(Vec<Tuples>);

impl Incidence {
    pub fn new(tuples: &Tuples, literals: &Literals) -> Self {
        let mut others = vec![Tuples::default(); literals.len()];
        for tuple in tuples.iter() {
            for &literal in tuple {
                others[literal as usize].push(tuple.iter().copied().filter(|&other| other != literal));
            }
        }
        Self(others)
    }

    /// Returns the work done.
    pub fn thin(&self, grid: &Grid, Through { row, literal, columns }: Through, thin: &mut Thin) -> usize {
        let tuples = &self.0[literal as usize];
        let mut work = 20 + 2 * tuples.len();
        for others in tuples.iter() {
            let holders = |word| {
                others.iter().fold(grid.holder_word(literal, word), |rows, &other| rows & grid.holder_word(other, word))
            };
            if holders(row / 64) >> (row % 64) & 1 == 0
                || !others.iter().all(|&other| bits::has(columns, grid.literals.column(other)))
            {
                continue;
            }
            let rows =
                (0..grid.row_words).flat_map(|word| bits::word_ones(holders(word)).map(move |bit| 64 * word + bit));
            let mut rivals = rows.filter(|&rival| rival != row);
            if let (holder, None) = (rivals.next(), rivals.next()) {
                thin.push([holder.map_or(NOBODY, |row| row as u32), literal].into_iter().chain(others.iter().copied()));
            }
            work += 10 + 2 * grid.row_words;
        }
        work
    }
}
