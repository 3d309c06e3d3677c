//! Packs tuples into the empty cells of a suite, and into new rows when they fit nowhere.

use tway_model::{EMPTY, Suite};

use crate::rng::Rng;
use crate::tuples::{Literal, Literals};

pub(crate) struct Packer<'a> {
    suite: &'a mut Suite,
    literals: &'a Literals,
    /// Tuples use only the columns before this one.
    columns: usize,
    /// The rows with an empty cell. The others can neither take a missing tuple nor come to hold one.
    open: Vec<usize>,
    /// For each 64 open rows: the rows that hold each literal, then the rows that are empty in each column.
    blocks: Vec<Vec<u64>>,
}

impl<'a> Packer<'a> {
    pub fn new(suite: &'a mut Suite, literals: &'a Literals, columns: usize) -> Self {
        let open: Vec<_> = (0..suite.len()).filter(|&row| suite.row(row)[..columns].contains(&EMPTY)).collect();
        let mut packer = Self { suite, literals, columns, open: Vec::new(), blocks: Vec::new() };
        open.into_iter().for_each(|row| packer.index(row));
        packer
    }

    fn empty_slot(&self, column: usize) -> usize {
        self.literals.first(self.columns) + column
    }

    fn index(&mut self, row: usize) {
        let (block, bit) = (self.open.len() / 64, 1 << (self.open.len() % 64));
        if block == self.blocks.len() {
            self.blocks.push(vec![0; self.empty_slot(self.columns)]);
        }
        for (column, &cell) in self.suite.row(row)[..self.columns].iter().enumerate() {
            let slot = if cell == EMPTY { self.empty_slot(column) } else { self.literals.of(column, cell) as usize };
            self.blocks[block][slot] |= bit;
        }
        self.open.push(row);
    }

    /// Makes some row hold a tuple that was missing when packing began. Prefers a row that lacks only one cell.
    pub fn place(&mut self, tuple: &[Literal]) {
        let (mut near, mut far) = (None, None);
        for (index, block) in self.blocks.iter().enumerate() {
            let (mut fits, mut all, mut all_but_one) = (!0, !0, !0);
            for &literal in tuple {
                let holds = block[literal as usize];
                fits &= holds | block[self.empty_slot(self.literals.column(literal))];
                (all, all_but_one) = (all & holds, all | all_but_one & holds);
            }
            if all != 0 {
                return;
            }
            let first = |rows: u64| (rows != 0).then(|| 64 * index + rows.trailing_zeros() as usize);
            (near, far) = (near.or_else(|| first(fits & all_but_one)), far.or_else(|| first(fits)));
        }
        let position = near.or(far).unwrap_or_else(|| {
            self.suite.push(std::iter::repeat_n(EMPTY, self.suite.columns()));
            self.index(self.suite.len() - 1);
            self.open.len() - 1
        });
        for &literal in tuple {
            let (column, value) = self.literals.split(literal);
            let (empty_slot, bit) = (self.empty_slot(column), 1 << (position % 64));
            self.suite.row_mut(self.open[position])[column] = value;
            self.blocks[position / 64][literal as usize] |= bit;
            self.blocks[position / 64][empty_slot] &= !bit;
        }
    }
}

/// Gives each empty cell a random value.
pub(crate) fn fill_randomly(suite: &mut Suite, sizes: &[usize], rng: &mut Rng) {
    for (cell, &size) in suite.rows_mut().flat_map(|row| row.iter_mut().zip(sizes)) {
        if *cell == EMPTY {
            *cell = rng.below(size) as tway_model::Cell;
        }
    }
}
