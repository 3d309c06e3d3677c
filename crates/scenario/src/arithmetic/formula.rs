//! Linear terms, conditions on them, and interval propagation.

use smallvec::{SmallVec, smallvec};
use tway_model::expr::Comparison;

pub type Unknown = usize;

/// The least and the greatest value.
pub type Span = (i64, i64);

/// No term may be further from 0, so that the difference of any two fits an `i64`.
pub const LARGEST: i64 = 1 << 61;

/// Propagation can creep one value at a time. What it leaves open, the exact procedures decide.
const ROUNDS: usize = 6;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Linear {
    pub constant: i64,
    /// Unknowns in ascending order, with factors that are not 0.
    pub terms: SmallVec<[(Unknown, i64); 2]>,
}

impl From<i64> for Linear {
    fn from(constant: i64) -> Self {
        Self { constant, terms: SmallVec::new() }
    }
}

impl Linear {
    pub fn unknown(unknown: Unknown) -> Self {
        Self { constant: 0, terms: smallvec![(unknown, 1)] }
    }

    pub fn known(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// Adds a multiple of another term.
    pub fn plus(mut self, factor: i64, other: &Self) -> Self {
        self.constant += factor * other.constant;
        for &(unknown, theirs) in &other.terms {
            match self.terms.binary_search_by_key(&unknown, |term| term.0) {
                Ok(at) => self.terms[at].1 += factor * theirs,
                Err(at) => self.terms.insert(at, (unknown, factor * theirs)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }

    pub fn span(&self, spans: &[Span]) -> Span {
        self.terms.iter().fold((self.constant, self.constant), |(low, high), &(unknown, factor)| {
            let (a, b) = (factor * spans[unknown].0, factor * spans[unknown].1);
            (low + a.min(b), high + a.max(b))
        })
    }

    /// No factor and no partial sum is further from 0.
    pub fn magnitude(&self, spans: &[Span]) -> i128 {
        let reach = |(low, high): Span| i128::from(low.abs().max(high.abs()).max(1));
        let terms = self.terms.iter().map(|&(unknown, factor)| i128::from(factor).abs() * reach(spans[unknown]));
        i128::from(self.constant).abs() + terms.sum::<i128>()
    }

    /// Replaces each unknown that has one value left.
    pub fn fold(&mut self, spans: &[Span]) {
        self.terms.retain(|&mut (unknown, factor)| {
            let (low, high) = spans[unknown];
            self.constant += if low == high { factor * low } else { 0 };
            low != high
        });
    }

    pub fn compare(&self, comparison: Comparison, other: &Self) -> Formula {
        if let (Some(left), Some(right)) = (self.known(), other.known()) {
            return comparison.accepts(left.cmp(&right)).into();
        }
        let at_most = |left: &Self, right| Formula::AtMostZero(left.clone().plus(-1, right));
        match comparison {
            Comparison::AtMost => at_most(self, other),
            Comparison::AtLeast => at_most(other, self),
            Comparison::Greater => !at_most(self, other),
            Comparison::Less => !at_most(other, self),
            Comparison::Equal => Formula::All(vec![at_most(self, other), at_most(other, self)]),
            Comparison::Unequal => !self.compare(Comparison::Equal, other),
        }
    }

    pub fn equals(&self, other: &Self) -> Formula {
        self.compare(Comparison::Equal, other)
    }

    pub fn within(&self, (low, high): Span) -> Formula {
        Formula::all([self.compare(Comparison::AtLeast, &low.into()), self.compare(Comparison::AtMost, &high.into())])
    }

    /// The values ascend.
    pub fn among(&self, values: &[i64]) -> Formula {
        Formula::any(values.chunk_by(|a, b| a + 1 == *b).map(|run| self.within((run[0], run[run.len() - 1]))))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    AtMostZero(Linear),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl From<bool> for Formula {
    fn from(truth: bool) -> Self {
        if truth { Self::All(Vec::new()) } else { Self::Any(Vec::new()) }
    }
}

impl std::ops::Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::AtMostZero(term) => Self::AtMostZero(Linear::from(1).plus(-1, &term)),
            Self::All(items) => Self::Any(items.into_iter().map(Self::not).collect()),
            Self::Any(items) => Self::All(items.into_iter().map(Self::not).collect()),
        }
    }
}

impl Formula {
    pub fn known(&self) -> Option<bool> {
        match self {
            Self::All(items) if items.is_empty() => Some(true),
            Self::Any(items) if items.is_empty() => Some(false),
            _ => None,
        }
    }

    pub fn all(items: impl IntoIterator<Item = Self>) -> Self {
        Self::join(true, items)
    }

    pub fn any(items: impl IntoIterator<Item = Self>) -> Self {
        Self::join(false, items)
    }

    /// Takes no more items once one decides.
    fn join(all: bool, items: impl IntoIterator<Item = Self>) -> Self {
        let mut kept = Vec::new();
        for item in items {
            match item {
                Self::All(inner) if all => kept.extend(inner),
                Self::Any(inner) if !all => kept.extend(inner),
                _ if item.known().is_some() => return item,
                _ => kept.push(item),
            }
        }
        match (kept.len(), all) {
            (1, _) => kept.remove(0),
            (_, true) => Self::All(kept),
            (_, false) => Self::Any(kept),
        }
    }

    pub fn equivalent(self, other: Self) -> Self {
        Self::any([Self::all([self.clone(), other.clone()]), Self::all([!self, !other])])
    }

    /// The number of inequalities.
    pub fn size(&self) -> usize {
        match self {
            Self::AtMostZero(_) => 1,
            Self::All(items) | Self::Any(items) => items.iter().map(Self::size).sum(),
        }
    }

    pub fn for_each_unknown(&self, visit: &mut impl FnMut(Unknown)) {
        match self {
            Self::AtMostZero(term) => term.terms.iter().for_each(|term| visit(term.0)),
            Self::All(items) | Self::Any(items) => items.iter().for_each(|item| item.for_each_unknown(visit)),
        }
    }

    /// Without what the spans decide.
    pub fn simplified(self, spans: &[Span]) -> Self {
        match self {
            Self::AtMostZero(mut term) => match term.span(spans) {
                (_, ..=0) => true.into(),
                (1.., _) => false.into(),
                _ => {
                    term.fold(spans);
                    Self::AtMostZero(term)
                }
            },
            Self::All(items) => Self::all(items.into_iter().map(|item| item.simplified(spans))),
            Self::Any(items) => Self::any(items.into_iter().map(|item| item.simplified(spans))),
        }
    }

    /// One pass of propagation. Answers whether a span shrank, or `None` if the formula cannot hold.
    fn narrow(&self, spans: &mut [Span]) -> Option<bool> {
        match self {
            Self::AtMostZero(term) => {
                let slack = Some(-term.span(spans).0).filter(|&slack| slack >= 0)?;
                let mut shrank = false;
                for &(unknown, factor) in &term.terms {
                    let ((low, high), room) = (spans[unknown], slack / factor.abs());
                    if room < high - low {
                        spans[unknown] = if factor > 0 { (low, low + room) } else { (high - room, high) };
                        shrank = true;
                    }
                }
                Some(shrank)
            }
            Self::All(items) => items.iter().try_fold(false, |shrank, item| Some(item.narrow(spans)? | shrank)),
            Self::Any(items) => {
                let possible = items.iter().filter_map(|item| {
                    let mut own = spans.to_vec();
                    item.narrow(&mut own).map(|_| own)
                });
                let hull = possible.reduce(|mut hull, own| {
                    hull.iter_mut().zip(own).for_each(|(a, b)| *a = (a.0.min(b.0), a.1.max(b.1)));
                    hull
                })?;
                let shrank = hull != spans;
                spans.copy_from_slice(&hull);
                Some(shrank)
            }
        }
    }
}

/// Narrows the spans, and gives the formulas that they do not imply. `None` if that shows a contradiction.
pub fn reduce(formulas: Vec<Formula>, spans: &mut [Span]) -> Option<Vec<Formula>> {
    let whole = Formula::All(formulas);
    for _ in 0..ROUNDS {
        if !whole.narrow(spans)? {
            break;
        }
    }
    match whole.simplified(spans) {
        Formula::All(items) => Some(items),
        other => other.known().is_none().then(|| vec![other]),
    }
}
