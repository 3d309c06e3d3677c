//! The vectors of all blocks, their first choice, and the rows that they stand for.

use serde::{Deserialize, Serialize};
use tway_model::{Cell, Suite};

use super::space::Space;
use crate::field::{Field, characteristic, digits};
use crate::rng::Rng;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Family {
    pub order: usize,
    pub strength: usize,
    pub blocks: usize,
    /// For each column, the number of its nonzero vector in each block.
    pub vectors: Vec<u32>,
}

impl Family {
    /// A Reed–Solomon code over the projective points, so that two columns share a point in few blocks. That is worth
    /// three or four rows over a random start at t = 3, q = 3.
    pub fn start(order: usize, strength: usize, blocks: usize, columns: usize, rng: &mut Rng) -> Self {
        let space = Space::shared(order, strength);
        let symbols = (2..=space.point_count()).rev().find(|&n| characteristic(n) == Some(n)).unwrap_or(2);
        let mut vectors = vec![0; columns * blocks];
        for block in 0..blocks {
            let mut points: Vec<usize> = (0..space.point_count()).collect();
            rng.shuffle(&mut points);
            for column in 0..columns {
                let powers = std::iter::successors(Some(1), |power| Some(power * block % symbols));
                let terms = digits(column, symbols).zip(powers).take(columns.ilog(symbols) as usize + 1);
                let symbol = terms.map(|(coefficient, power)| coefficient * power).sum::<usize>() % symbols;
                let point =
                    space.vector(space.point(points[if block < symbols { symbol } else { rng.below(points.len()) }]));
                let multiple =
                    space.minus_multiple(Default::default(), 1 + rng.below(order - 1) as u8, &point, strength);
                vectors[column * blocks + block] = space.number(&multiple) as u32;
            }
        }
        Self { order, strength, blocks, vectors }
    }

    pub fn columns(&self) -> usize {
        self.vectors.len() / self.blocks
    }

    #[inline(always)]
    pub fn column(&self, column: usize) -> &[u32] {
        &self.vectors[column * self.blocks..][..self.blocks]
    }

    /// The zero row, then each block.
    pub fn rows(&self) -> Suite {
        let (field, columns) = (Field::new(self.order), self.columns());
        let mut suite = Suite::from_fn(1, columns, |_, _| 0);
        let mut row = Vec::new();
        for block in 0..self.blocks {
            // Each row is an earlier one plus a multiple of one coordinate, so no cell needs a dot product.
            let first = suite.len() - 1;
            let mut place = 1;
            for _ in 0..self.strength {
                let coordinates: Vec<_> =
                    (0..columns).map(|c| self.column(c)[block] as usize / place % self.order).collect();
                for (factor, earlier) in itertools::iproduct!(1..self.order, 0..place) {
                    let cells = suite.row(if earlier == 0 { 0 } else { first + earlier }).iter().zip(&coordinates);
                    row.extend(cells.map(|(&cell, &x)| field.add(cell.into(), field.mul(factor, x)) as Cell));
                    suite.push(row.drain(..));
                }
                place *= self.order;
            }
        }
        suite
    }
}
