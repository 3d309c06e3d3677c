//! The uncovered tuples that end in one column, one bit each.
//!
//! For each choice of t − 2 literals from the highest column down, there is a run of words over the literals of the
//! columns below those. Each word occurs once for each value of the new column. At strength 1 there is one bit.

use fearless_simd::dispatch;
use tway_jobs::Failure;
use tway_model::{Cell, EMPTY};

use crate::bits;
use crate::logic::Judge;
use crate::tuples::{Literal, Literals};

/// The one-hot words of a row that are not zero, with their numbers.
type OneHot = [(u32, u64)];

pub(super) struct Uncovered<'a> {
    literals: &'a Literals,
    /// `span[d][c]`: the words for all choices of `d` literals below column `c`. Empty at strength 1.
    span: Vec<Vec<usize>>,
    column: usize,
    values: usize,
    words: Vec<u64>,
    pub count: u64,
    /// For the current row: where each of its runs starts, and the words of the run.
    runs: Vec<(usize, u32)>,
    gains: Vec<u64>,
}

impl<'a> Uncovered<'a> {
    pub fn new(literals: &'a Literals, strength: usize) -> Self {
        let columns = 0..literals.columns();
        let mut span = vec![columns.clone().map(|column| literals.first(column).div_ceil(64)).collect::<Vec<_>>()];
        for depth in 1..strength - 1 {
            let sums = columns.clone().scan(0, |sum, column| {
                Some(std::mem::replace(sum, *sum + literals.range(column).len() * span[depth - 1][column]))
            });
            span.push(sums.collect());
        }
        span.truncate(strength - 1);
        Self { literals, span, column: 0, values: 0, words: Vec::new(), count: 0, runs: Vec::new(), gains: Vec::new() }
    }

    /// Starts on a column, with all tuples that the judge does not know to be unwanted.
    pub fn reset(&mut self, column: usize, judge: &Judge) {
        (self.column, self.values) = (column, self.literals.range(column).len());
        self.words.clear();
        match self.span.len().checked_sub(1) {
            Some(depth) => {
                let judge = Some(judge).filter(|judge| !judge.rules.is_none());
                self.push_runs(depth, column, judge, &mut Vec::new(), &mut Vec::new());
            }
            None => self.words.resize(self.values, 1),
        }
        self.count = self.words.iter().map(|word| u64::from(word.count_ones())).sum();
    }

    fn push_runs(
        &mut self,
        depth: usize,
        below: usize,
        judge: Option<&Judge>,
        prefix: &mut Vec<Literal>,
        run: &mut Vec<u64>,
    ) {
        if depth > 0 {
            for literal in 0..self.literals.first(below) as Literal {
                prefix.push(literal);
                self.push_runs(depth - 1, self.literals.column(literal), judge, prefix, run);
                prefix.pop();
            }
            return;
        }
        let (start, length) = (self.words.len(), self.span[0][below]);
        for word in 0..length {
            self.words.extend(std::iter::repeat_n(!bits::word_from_bit(self.literals.first(below), word), self.values));
        }
        let Some(judge) = judge.filter(|_| length > 0) else { return };
        for (value, literal) in self.literals.range(self.column).enumerate() {
            run.clear();
            run.resize(length, !0);
            prefix.push(literal as Literal);
            judge.close(prefix, 0, run);
            prefix.pop();
            self.words[start + value..]
                .iter_mut()
                .step_by(self.values)
                .zip(&*run)
                .for_each(|(word, open)| *word &= open);
        }
    }

    /// How many tuples each value of the column would cover in a row.
    pub fn gains(&mut self, row: &[Cell], one_hot: &OneHot) -> &[u64] {
        self.runs.clear();
        self.gains.clear();
        let Some(depth) = self.span.len().checked_sub(1) else {
            self.gains.extend(&self.words);
            return &self.gains;
        };
        self.find_runs(row, depth, self.column, 0);
        self.gains.resize(self.values, 0);
        dispatch!(bits::level(), _simd => match self.values {
            2 => self.count_gains(one_hot, 2),
            3 => self.count_gains(one_hot, 3),
            4 => self.count_gains(one_hot, 4),
            values => self.count_gains(one_hot, values),
        });
        &self.gains
    }

    /// Marks as covered what the last row of [`Self::gains`] covers with a value.
    pub fn cover(&mut self, one_hot: &OneHot, value: Cell) {
        let value = usize::from(value);
        self.count -= self.gains[value];
        if self.span.is_empty() {
            self.words[value] = 0;
        }
        for &(start, length) in &self.runs {
            for &(number, word) in one_hot.iter().take_while(|&&(number, _)| number < length) {
                self.words[(start + number as usize) * self.values + value] &= !word;
            }
        }
    }

    fn find_runs(&mut self, row: &[Cell], depth: usize, below: usize, start: usize) {
        if depth == 0 {
            return self.runs.push((start, self.span[0][below] as u32));
        }
        for column in (depth..below).filter(|&column| row[column] != EMPTY) {
            let start = start + self.span[depth][column] + usize::from(row[column]) * self.span[depth - 1][column];
            match depth {
                1 => self.runs.push((start, self.span[0][column] as u32)),
                _ => self.find_runs(row, depth - 1, column, start),
            }
        }
    }

    /// `values` is passed in so that the common numbers become constants, which keeps the sums in registers.
    #[inline(always)]
    fn count_gains(&mut self, one_hot: &OneHot, values: usize) {
        let mut few = [0; 4];
        let gains = if values <= few.len() { &mut few[..values] } else { &mut self.gains[..values] };
        for &(start, length) in &self.runs {
            for &(number, word) in one_hot {
                if number >= length {
                    break;
                }
                for (gain, uncovered) in
                    gains.iter_mut().zip(&self.words[(start + number as usize) * values..][..values])
                {
                    *gain += u64::from((uncovered & word).count_ones());
                }
            }
        }
        if values <= few.len() {
            self.gains.copy_from_slice(&few[..values]);
        }
    }

    pub fn for_each(&self, visit: &mut dyn FnMut(&[Literal]) -> Result<(), Failure>) -> Result<(), Failure> {
        let mut tuple = Vec::new();
        for (index, &word) in self.words.iter().enumerate().filter(|&(_, &word)| word != 0) {
            let mut offset = index / self.values;
            tuple.clear();
            tuple.push(self.literals.of(self.column, (index % self.values) as Cell));
            if self.span.is_empty() {
                visit(&tuple)?;
                continue;
            }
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
