//! The combinations of up to three values that occur in failing rows, and in no passing one.

use std::cmp::Reverse;

use tway_model::{Cell, EMPTY, Suite};

/// Columns with their values, in the order of the columns.
pub type Combination = Vec<(usize, Cell)>;

/// Words of row sets that are looked at for one size of combination: about a third of a second.
const MAX_WORK: usize = 200_000_000;
/// Words in the row sets of all values.
const MAX_WORDS: usize = 32_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suspect {
    pub cells: Combination,
    /// How many failing rows have it.
    pub failing: usize,
}

#[derive(Default)]
pub struct Suspects {
    /// Most failing rows first, and then the smallest. No part of one is a suspect too.
    pub ranked: Vec<Suspect>,
    /// The search stopped at its limit of work.
    pub cut_short: bool,
}

/// A value, with the failing and the passing rows that have it.
struct Item {
    cell: (usize, Cell),
    failing: Vec<u64>,
    passing: Vec<u64>,
}

pub fn holds(row: &[Cell], cells: &[(usize, Cell)]) -> bool {
    cells.iter().all(|&(column, value)| row[column] == value)
}

fn common(a: &[u64], b: &[u64]) -> usize {
    a.iter().zip(b).map(|(a, b)| (a & b).count_ones() as usize).sum()
}

fn meet(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).any(|(a, b)| a & b != 0)
}

fn both(a: &[u64], b: &[u64]) -> Vec<u64> {
    a.iter().zip(b).map(|(a, b)| a & b).collect()
}

impl Suspects {
    /// Triples count only where they explain more failing rows than any smaller combination.
    pub fn find(suite: &Suite, failing: &[usize], passing: &[usize], most: usize) -> Self {
        let mut found = Self::default();
        let items = found.single_values(suite, failing, passing, most);
        let later = |at: usize| &items[items.partition_point(|item| item.cell.0 <= items[at].cell.0)..];
        let mut work = 0;
        for (at, a) in items.iter().enumerate() {
            for b in later(at).iter().filter(|b| !meet(&a.passing, &b.passing)) {
                found.offer(&[a.cell, b.cell], common(&a.failing, &b.failing), most);
            }
            // Most pairs meet in the first word.
            work += later(at).len() * (2 + a.passing.len() / 16);
            if work > MAX_WORK {
                return Self { cut_short: true, ..found };
            }
        }
        let (best, mut work) = (found.ranked.first().map_or(0, |best| best.failing), 0);
        for (at, a) in items.iter().enumerate().filter(|_| best < failing.len()) {
            let partners: Vec<_> = (later(at).iter())
                .filter(|b| common(&a.failing, &b.failing) > best && meet(&a.passing, &b.passing))
                .collect();
            work += later(at).len() * (2 + a.failing.len());
            for (at, b) in partners.iter().enumerate() {
                let (failing, passing) = (both(&a.failing, &b.failing), both(&a.passing, &b.passing));
                for c in partners[at..].iter().filter(|c| c.cell.0 != b.cell.0 && !meet(&passing, &c.passing)) {
                    let count = common(&failing, &c.failing);
                    work += failing.len() + passing.len();
                    if count > best && meet(&b.passing, &c.passing) {
                        found.offer(&[a.cell, b.cell, c.cell], count, most);
                    }
                }
                work += 4 * (partners.len() - at) + failing.len() + passing.len();
                if work > MAX_WORK {
                    return Self { cut_short: true, ..found };
                }
            }
            found.cut_short |= work > MAX_WORK;
            if work > MAX_WORK {
                break;
            }
        }
        found
    }

    /// Offers the values that never pass, and returns those that both fail and pass.
    fn single_values(&mut self, suite: &Suite, failing: &[usize], passing: &[usize], most: usize) -> Vec<Item> {
        let mut items = Vec::new();
        let words = |rows: &[usize]| rows.len().div_ceil(64);
        for column in (0..suite.columns()).filter(|_| !failing.is_empty() && !passing.is_empty()) {
            let places = |rows: &[usize]| {
                let mut places = Vec::<Vec<usize>>::new();
                for (place, cell) in
                    rows.iter().map(|&row| suite.row(row)[column]).enumerate().filter(|found| found.1 != EMPTY)
                {
                    places.resize(places.len().max(usize::from(cell) + 1), Vec::new());
                    places[usize::from(cell)].push(place);
                }
                places
            };
            let set = |places: &[usize], rows| {
                let mut set = vec![0; words(rows)];
                places.iter().for_each(|place| set[place / 64] |= 1 << (place % 64));
                set
            };
            let passes = places(passing);
            for (value, fails) in places(failing).iter().enumerate().filter(|(_, fails)| !fails.is_empty()) {
                let cell = (column, value as Cell);
                match passes.get(value).filter(|passes| !passes.is_empty()) {
                    None => self.offer(&[cell], fails.len(), most),
                    Some(_) if items.len() * (words(failing) + words(passing)) > MAX_WORDS => self.cut_short = true,
                    Some(passes) => {
                        items.push(Item { cell, failing: set(fails, failing), passing: set(passes, passing) })
                    }
                }
            }
        }
        items
    }

    fn offer(&mut self, cells: &[(usize, Cell)], failing: usize, most: usize) {
        let rank = (Reverse(failing), cells.len());
        let at = self.ranked.partition_point(|other| (Reverse(other.failing), other.cells.len()) <= rank);
        if failing > 0 && at < most {
            self.ranked.insert(at, Suspect { cells: cells.to_vec(), failing });
            self.ranked.truncate(most);
        }
    }
}
