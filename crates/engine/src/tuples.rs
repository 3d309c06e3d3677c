//! Literals, which number the (column, value) pairs, and lists of tuples of them.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tway_model::Cell;

/// "This column has this value." The literals of a column are consecutive, and columns come in order.
pub(crate) type Literal = u32;

/// The numbering of the literals of some columns.
#[derive(Clone, Debug)]
pub(crate) struct Literals {
    /// The first literal of each column, then the number of literals.
    first: Vec<Literal>,
    column: Vec<u32>,
}

impl Literals {
    pub fn new(sizes: &[usize]) -> Self {
        let (mut first, mut column) = (vec![0], Vec::new());
        for (index, &size) in sizes.iter().enumerate() {
            column.resize(column.len() + size, index as u32);
            first.push(column.len() as Literal);
        }
        Self { first, column }
    }

    pub fn len(&self) -> usize {
        self.column.len()
    }

    pub fn columns(&self) -> usize {
        self.first.len() - 1
    }

    /// The first literal of a column, or for the column after the last, the number of literals.
    #[inline(always)]
    pub fn first(&self, column: usize) -> usize {
        self.first[column] as usize
    }

    #[inline(always)]
    pub fn range(&self, column: usize) -> Range<usize> {
        self.first(column)..self.first(column + 1)
    }

    #[inline(always)]
    pub fn of(&self, column: usize, value: Cell) -> Literal {
        self.first[column] + Literal::from(value)
    }

    #[inline(always)]
    pub fn column(&self, literal: Literal) -> usize {
        self.column[literal as usize] as usize
    }

    /// The column and the value.
    #[inline(always)]
    pub fn split(&self, literal: Literal) -> (usize, Cell) {
        let column = self.column(literal);
        (column, (literal - self.first[column]) as Cell)
    }
}

/// A list of short lists of numbers, in one allocation. Mostly they are tuples of literals.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tuples {
    items: Vec<u32>,
    ends: Vec<u32>,
}

impl Tuples {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &[u32] {
        &self.items[self.start(index)..self.ends[index] as usize]
    }

    /// How many numbers the lists before one have.
    #[inline(always)]
    pub fn start(&self, index: usize) -> usize {
        if index == 0 { 0 } else { self.ends[index - 1] as usize }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    #[inline(always)]
    pub fn push(&mut self, tuple: impl IntoIterator<Item = u32>) {
        self.items.extend(tuple);
        self.ends.push(self.items.len() as u32);
    }

    pub fn clear(&mut self) {
        self.items.clear();
        self.ends.clear();
    }

    /// Keeps the `count` first tuples in dictionary order, sorted.
    pub fn keep_least(&mut self, count: usize) {
        let mut sorted: Vec<&[u32]> = self.iter().collect();
        sorted.sort();
        *self = sorted.into_iter().take(count).collect();
    }
}

impl<'a> Extend<&'a [u32]> for Tuples {
    fn extend<I: IntoIterator<Item = &'a [u32]>>(&mut self, tuples: I) {
        tuples.into_iter().for_each(|tuple| self.push(tuple.iter().copied()));
    }
}

impl<'a> FromIterator<&'a [u32]> for Tuples {
    fn from_iter<I: IntoIterator<Item = &'a [u32]>>(tuples: I) -> Self {
        let mut list = Self::default();
        list.extend(tuples);
        list
    }
}
