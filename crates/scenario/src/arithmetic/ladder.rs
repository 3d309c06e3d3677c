//! Fourier–Motzkin elimination, used only where it is exact over the integers.
//!
//! Eliminating the last unknown first leaves, for each unknown, the inequalities that bound it in terms of earlier ones.
//! Any value between those bounds can be continued to a solution, so tolerance ranges are read off without a search.

use smallvec::{SmallVec, smallvec};

use super::formula::{Formula, LARGEST, Linear, Span, Unknown, reduce};

const MAX_BRANCHES: usize = 256;
const MAX_ROWS_IN_A_RUNG: usize = 200;

/// The sum is at most 0. There is a factor for each place in the order, up to the last that is not 0.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Row {
    factors: SmallVec<[i64; 8]>,
    constant: i64,
}

impl Row {
    fn last(&self) -> i64 {
        self.factors[self.factors.len() - 1]
    }

    fn normalised(mut self) -> Self {
        self.factors.truncate(self.factors.iter().rposition(|&factor| factor != 0).map_or(0, |last| last + 1));
        if self.factors.iter().all(|factor| factor.abs() != 1) {
            let divisor = self.factors.iter().fold(0, |divisor, factor| gcd(divisor, factor.abs())).max(1);
            self.factors.iter_mut().for_each(|factor| *factor /= divisor);
            self.constant = -(-self.constant).div_euclid(divisor);
        }
        self
    }

    fn is_implied(&self, spans: &[Span]) -> bool {
        let most =
            |(&factor, span): (&i64, &Span)| i128::from(factor) * i128::from(if factor > 0 { span.1 } else { span.0 });
        self.factors.iter().zip(spans).map(most).fold(i128::from(self.constant), i128::saturating_add) <= 0
    }

    /// Cancels the last unknown of an upper and a lower bound on it. `None` if the numbers get too large.
    fn combined(&self, lower: &Self) -> Option<Self> {
        let mix = |ours: i64, theirs: i64| {
            let sum = ours.checked_mul(-lower.last())?.checked_add(theirs.checked_mul(self.last())?)?;
            (-LARGEST..=LARGEST).contains(&sum).then_some(sum)
        };
        let factors = self.factors.iter().zip(&lower.factors).map(|(&ours, &theirs)| mix(ours, theirs));
        Some(Self { factors: factors.collect::<Option<_>>()?, constant: mix(self.constant, lower.constant)? })
    }
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The solutions of one conjunction, with a rung of rows for each unknown.
pub struct Ladder(Vec<Vec<Row>>);

impl Ladder {
    /// Ladders that together have the solutions of the formulas, or `None` where elimination would not be exact.
    pub fn cases(formulas: &[Formula], order: &[Unknown], spans: &[Span]) -> Option<Vec<Self>> {
        let mut ladders = Vec::new();
        Self::branch(formulas, order, spans, &mut ladders, &mut { MAX_BRANCHES }).map(|()| ladders)
    }

    fn branch(all: &[Formula], order: &[Unknown], spans: &[Span], out: &mut Vec<Self>, left: &mut usize) -> Option<()> {
        let mut inequalities = Vec::new();
        for (at, formula) in all.iter().enumerate() {
            let branches = match formula {
                Formula::AtMostZero(term) => {
                    inequalities.push(term);
                    continue;
                }
                Formula::All(_) => std::slice::from_ref(formula),
                Formula::Any(items) => items,
            };
            return branches.iter().try_for_each(|branch| {
                *left = left.checked_sub(1)?;
                let (mut all, mut spans) = (all.to_vec(), spans.to_vec());
                all[at] = branch.clone();
                reduce(all, &mut spans).map_or(Some(()), |all| Self::branch(&all, order, &spans, out, left))
            });
        }
        out.extend(Self::eliminate(&inequalities, order, spans)?);
        Some(())
    }

    /// The inner `None` says that there is no solution.
    fn eliminate(inequalities: &[&Linear], order: &[Unknown], spans: &[Span]) -> Option<Option<Self>> {
        let spans: Vec<_> = order.iter().map(|&unknown| spans[unknown]).collect();
        let rungs = spans.iter().enumerate().map(|(place, &(low, high))| {
            let bound = |factor, constant| {
                let mut factors: SmallVec<_> = smallvec![0; place + 1];
                factors[place] = factor;
                Row { factors, constant }
            };
            vec![bound(-1, low), bound(1, -high)]
        });
        let (mut ladder, mut exact) = (Self(rungs.collect()), true);
        for term in inequalities {
            let factor = |unknown| term.terms.iter().find(|term| term.0 == unknown).map_or(0, |term| term.1);
            let row = Row { factors: order.iter().copied().map(factor).collect(), constant: term.constant };
            if !ladder.add(row.normalised(), &spans) {
                return Some(None);
            }
        }
        for place in (0..order.len()).rev() {
            let rung = Some(std::mem::take(&mut ladder.0[place])).filter(|rung| rung.len() <= MAX_ROWS_IN_A_RUNG)?;
            for upper in rung.iter().filter(|row| row.last() > 0) {
                for lower in rung.iter().filter(|row| row.last() < 0) {
                    let real = upper.combined(lower)?;
                    // Pugh's dark shadow: bounds that are this much further apart surely enclose an integer.
                    let gap = (upper.last() - 1).checked_mul(-lower.last() - 1)?;
                    if gap > 0 {
                        let dark = Row { constant: real.constant.checked_add(gap)?, ..real.clone() }.normalised();
                        exact &= dark.is_implied(&spans) || dark == real.clone().normalised();
                    }
                    if !ladder.add(real.normalised(), &spans) {
                        return Some(None);
                    }
                }
            }
            ladder.0[place] = rung;
        }
        exact.then_some(Some(ladder))
    }

    /// False if the row is a contradiction.
    fn add(&mut self, row: Row, spans: &[Span]) -> bool {
        let Some(place) = row.factors.len().checked_sub(1) else { return row.constant <= 0 };
        if !row.is_implied(spans) {
            match self.0[place].iter_mut().find(|known| known.factors == row.factors) {
                Some(known) => known.constant = known.constant.max(row.constant),
                None => self.0[place].push(row),
            }
        }
        true
    }

    /// What the next unknown may be, after values that this ladder allows for those before it.
    pub fn tolerance(&self, earlier: &[i64]) -> Span {
        let (mut low, mut high) = (i128::MIN, i128::MAX);
        for row in &self.0[earlier.len()] {
            let products = row.factors.iter().zip(earlier).map(|(&a, &b)| i128::from(a) * i128::from(b));
            let (rest, size) = (-products.fold(row.constant.into(), i128::saturating_add), row.last().abs());
            let room = if size == 1 { rest } else { rest.div_euclid(size.into()) };
            if row.last() > 0 { high = high.min(room) } else { low = low.max(-room) }
        }
        (low as i64, high as i64)
    }
}

/// The values that the first few unknowns of an order can take together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shadow(Vec<Vec<Row>>);

impl Shadow {
    pub(super) fn of(ladders: Vec<Ladder>, kept: usize) -> Self {
        let mut cases: Vec<_> = ladders.into_iter().map(|ladder| ladder.0[..kept].concat()).collect();
        cases.iter_mut().for_each(|rows| rows.sort());
        cases.sort();
        cases.dedup();
        Self(cases)
    }

    /// `kept` ascends. `None` if the numbers are too large for a formula.
    pub(super) fn formula(&self, kept: &[Unknown], spans: &[Span]) -> Option<Formula> {
        let inequality = |row: &Row| {
            let terms = kept.iter().copied().zip(row.factors.iter().copied()).filter(|term| term.1 != 0).collect();
            let term = Linear { constant: row.constant, terms };
            (term.magnitude(spans) <= LARGEST.into()).then(|| Formula::AtMostZero(term).simplified(spans))
        };
        let case = |rows: &Vec<Row>| rows.iter().map(inequality).collect::<Option<Vec<_>>>().map(Formula::all);
        self.0.iter().map(case).collect::<Option<Vec<_>>>().map(Formula::any)
    }
}
