//! Column-by-column growth (IPOG, by Lei, Kacker, Kuhn, Okun and Lawrence), on bit sets. It suits any mixed shape.
//!
//! Only the tuples that end in the new column are tracked, one bit each.

use fearless_simd::dispatch;
use serde::{Deserialize, Serialize};
use tway_jobs::{Control, Failure, Work};
use tway_model::{Cell, EMPTY, Suite};

use crate::construct::sum;
use crate::pack::{Packer, fill_randomly};
use crate::rng::Rng;
use crate::shape::choose;
use crate::tuples::{Literal, Literals};
use crate::{Shape, bits};

/// Growth is not tried if the bits of one column would take more.
const MAX_TABLE_BYTES: f64 = 1e9;

/// Estimates of the rows and the work of growth. The sizes must descend.
pub(crate) fn estimate(shape: &Shape) -> (f64, f64) {
    let (t, k) = (shape.strength, shape.columns());
    // Fitted on uniform shapes. A mixed one needs as many rows as its most demanding run of large columns.
    let widths = std::iter::successors(Some(k), |&width| (width > t).then_some((width * 3 / 4).max(t)));
    let rows = widths.fold(0.0, |rows: f64, width| {
        let combinations = Shape { sizes: shape.sizes[..width].to_vec(), strength: t }.mean_combinations(t);
        let spread = 0.92 * (t - 1) as f64 * libm::log(width as f64 / t as f64);
        rows.max(combinations * if width > t + 1 { (spread + 0.25).max(1.0 + spread / 2.0) } else { 1.0 })
    });
    let values = shape.mean_combinations(1);
    let words = (values / 64.0).min(1.0) * choose(k, t) + choose(k, t.max(2) - 1);
    let busy_rows = rows.min(20.0 * shape.mean_combinations(t));
    let table = shape.tuples() as f64 * t as f64 / k as f64 / 8.0 * (1.0 + 64.0 * t as f64 / (k as f64 * values));
    let work = busy_rows * (words * (0.35 * values + 1.0) + (k * k) as f64)
        + k as f64 * (10.0 * rows + busy_rows * busy_rows / 3000.0);
    (rows, if table > MAX_TABLE_BYTES { f64::INFINITY } else { work })
}

/// Grows a covering array for a shape whose sizes descend. The task is the seed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Grow(pub Shape);

impl Work for Grow {
    const NAME: &'static str = "grow";
    type Task = u64;
    type Output = Suite;

    fn run(&self, seed: u64, control: &Control) -> Result<Suite, Failure> {
        let (Shape { sizes, strength }, rng) = (&self.0, &mut Rng::new(seed));
        let literals = Literals::new(sizes);
        let ready = if *strength == 1 { sizes.len() } else { sizes.len().min(strength + 1) };
        let start = sum::build(&Shape { sizes: sizes[..ready].to_vec(), strength: *strength });
        let mut order: Vec<usize> = (0..start.len()).collect();
        if seed % 2 == 1 {
            rng.shuffle(&mut order);
        }
        let mut suite =
            Suite::from_fn(start.len(), sizes.len(), |row, c| *start.row(order[row]).get(c).unwrap_or(&EMPTY));
        let mut uncovered = Uncovered::new(&literals, *strength);
        for column in ready..sizes.len() {
            control.reached(choose(column, *strength) / choose(sizes.len(), *strength))?;
            uncovered.reset(column);
            for row in suite.rows_mut() {
                control.check()?;
                if uncovered.count == 0 {
                    break;
                }
                row[column] = uncovered.cover_with_best_value(&row[..column], rng);
            }
            if uncovered.count > 0 {
                let mut packer = Packer::new(&mut suite, &literals, column + 1);
                uncovered.for_each(&mut |tuple| control.check().map(|()| packer.place(tuple)))?;
            }
        }
        fill_randomly(&mut suite, sizes, rng);
        Ok(suite)
    }
}

/// The uncovered tuples that end in one column.
///
/// For each choice of t − 2 literals from the highest column down, there is a run of words over the literals of the
/// columns below those. Each word occurs once for each value of the new column.
struct Uncovered<'a> {
    literals: &'a Literals,
    /// `span[d][c]`: the words for all choices of `d` literals below column `c`.
    span: Vec<Vec<usize>>,
    column: usize,
    values: usize,
    words: Vec<u64>,
    count: u64,
    /// For the current row: where each of its runs starts, and how many of its nonzero words lie in that run.
    runs: Vec<(usize, usize)>,
    /// For the current row: its one-hot words that are not zero, with their numbers.
    one_hot: Vec<(usize, u64)>,
    /// For the current row: how many of those words the columns below each column reach.
    reach: Vec<usize>,
    gains: Vec<u64>,
}

impl<'a> Uncovered<'a> {
    fn new(literals: &'a Literals, strength: usize) -> Self {
        let columns = 0..literals.columns();
        let mut span = vec![columns.clone().map(|column| literals.first(column).div_ceil(64)).collect::<Vec<_>>()];
        for depth in 1..strength - 1 {
            let sums = columns.clone().scan(0, |sum, column| {
                Some(std::mem::replace(sum, *sum + literals.range(column).len() * span[depth - 1][column]))
            });
            span.push(sums.collect());
        }
        let (words, runs, one_hot, reach, gains) = Default::default();
        Self { literals, span, column: 0, values: 0, words, count: 0, runs, one_hot, reach, gains }
    }

    fn reset(&mut self, column: usize) {
        (self.column, self.values) = (column, self.literals.range(column).len());
        self.words.clear();
        self.push_runs(self.span.len() - 1, column);
        self.count = self.words.iter().map(|word| u64::from(word.count_ones())).sum();
    }

    fn push_runs(&mut self, depth: usize, below: usize) {
        if depth == 0 {
            for word in 0..self.span[0][below] {
                let all = !bits::word_from_bit(self.literals.first(below), word);
                self.words.extend(std::iter::repeat_n(all, self.values));
            }
        } else {
            for literal in 0..self.literals.first(below) {
                self.push_runs(depth - 1, self.literals.column(literal as Literal));
            }
        }
    }

    /// Chooses the value that covers most with this row, and marks that as covered. Empty if none covers anything.
    fn cover_with_best_value(&mut self, row: &[Cell], rng: &mut Rng) -> Cell {
        self.one_hot.clear();
        self.reach.clear();
        for (column, &cell) in row.iter().enumerate() {
            self.reach.push(self.one_hot.len());
            if cell != EMPTY {
                let literal = self.literals.of(column, cell) as usize;
                match self.one_hot.last_mut() {
                    Some((number, word)) if *number == literal / 64 => *word |= 1 << (literal % 64),
                    _ => self.one_hot.push((literal / 64, 1 << (literal % 64))),
                }
            }
        }
        self.reach.push(self.one_hot.len());
        self.runs.clear();
        self.find_runs(row, self.span.len() - 1, self.column, 0);

        self.gains.clear();
        self.gains.resize(self.values, 0);
        dispatch!(bits::level(), _simd => match self.values {
            2 => self.count_gains(2),
            3 => self.count_gains(3),
            4 => self.count_gains(4),
            values => self.count_gains(values),
        });
        let first = rng.below(self.values);
        let best = (first..self.values).chain(0..first).max_by_key(|&value| self.gains[value]).unwrap_or(0);
        if self.gains[best] == 0 {
            return EMPTY;
        }
        self.count -= self.gains[best];
        for &(start, reach) in &self.runs {
            for &(number, word) in &self.one_hot[..reach] {
                self.words[(start + number) * self.values + best] &= !word;
            }
        }
        best as Cell
    }

    fn find_runs(&mut self, row: &[Cell], depth: usize, below: usize, start: usize) {
        if depth == 0 {
            return self.runs.push((start, self.reach[below]));
        }
        for column in (depth..below).filter(|&column| row[column] != EMPTY) {
            let start = start + self.span[depth][column] + usize::from(row[column]) * self.span[depth - 1][column];
            match depth {
                1 => self.runs.push((start, self.reach[column])),
                _ => self.find_runs(row, depth - 1, column, start),
            }
        }
    }

    /// `values` is passed in so that the common numbers become constants, which keeps the sums in registers.
    #[inline(always)]
    fn count_gains(&mut self, values: usize) {
        let mut few = [0; 4];
        let gains = if values <= few.len() { &mut few[..values] } else { &mut self.gains[..values] };
        for &(start, reach) in &self.runs {
            for &(number, word) in &self.one_hot[..reach] {
                for (gain, uncovered) in gains.iter_mut().zip(&self.words[(start + number) * values..][..values]) {
                    *gain += u64::from((uncovered & word).count_ones());
                }
            }
        }
        if values <= few.len() {
            self.gains.copy_from_slice(&few[..values]);
        }
    }

    fn for_each(&self, visit: &mut dyn FnMut(&[Literal]) -> Result<(), Failure>) -> Result<(), Failure> {
        let mut tuple = Vec::new();
        for (index, &word) in self.words.iter().enumerate().filter(|&(_, &word)| word != 0) {
            let mut offset = index / self.values;
            tuple.clear();
            tuple.push(self.literals.of(self.column, (index % self.values) as Cell));
            for depth in (1..self.span.len()).rev() {
                let column = self.span[depth].partition_point(|&start| start <= offset) - 1;
                offset -= self.span[depth][column];
                tuple.push(self.literals.of(column, (offset / self.span[depth - 1][column]) as Cell));
                offset %= self.span[depth - 1][column];
            }
            for bit in bits::word_ones(word) {
                tuple.push((64 * offset + bit) as Literal);
                visit(&tuple)?;
                tuple.pop();
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::naive;

    #[test]
    fn random_shapes_are_covered() {
        let mut rng = Rng::new(1);
        let wide =
            [Shape::uniform(2, 5, 40), Shape::uniform(3, 3, 25), Shape { sizes: vec![90, 70, 3, 2], strength: 2 }];
        let random: Vec<_> = (0..60).map(|case| naive::random_shape(&mut rng, 1 + case % 6, 9, 4)).collect();
        for (mut shape, seed) in random.into_iter().chain(wide).zip(0..) {
            shape.sizes.sort_by(|a, b| b.cmp(a));
            naive::assert_covers(&shape, &Grow(shape.clone()).run(seed, &Control::detached()).unwrap());
        }
    }
}
