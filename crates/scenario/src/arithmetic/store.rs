//! What is known about the unknowns of a trace, in groups that share none.

use std::rc::Rc;

use itertools::Itertools;
use tway_jobs::{Control, Failure};

use super::binary;
use super::formula::{Formula, Linear, Span, Unknown, reduce};
use super::ladder::{Ladder, Shadow};

/// A place in a tolerance range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Middle,
    Right,
}

impl Side {
    pub const ALL: [Self; 3] = [Self::Left, Self::Middle, Self::Right];

    /// `nearest(from, up)` is the first allowed value from there on, upward or downward.
    fn pick(self, span: Span, nearest: impl Fn(i64, bool) -> Result<i64, Failure>) -> Result<i64, Failure> {
        match self {
            Self::Left => nearest(span.0, true),
            Self::Right => nearest(span.1, false),
            Self::Middle => {
                let twice = nearest(span.0, true)? + nearest(span.1, false)?;
                let below = nearest(twice.div_euclid(2), false)?;
                let above = if twice - 2 * below <= 1 { below } else { nearest(twice.div_euclid(2) + 1, true)? };
                Ok(if twice - 2 * below <= 2 * above - twice { below } else { above })
            }
        }
    }
}

#[derive(Clone, Default)]
pub struct Store {
    pub spans: Vec<Span>,
    /// The unknowns that get chosen values, in order. The others follow from them.
    pub inputs: Vec<Unknown>,
    groups: Vec<Rc<Group>>,
    /// Assumed, and not yet settled.
    pending: Vec<Formula>,
}

struct Group {
    /// Inputs come first, in order.
    unknowns: Vec<Unknown>,
    formulas: Vec<Formula>,
    /// `None` if elimination is not exact here.
    ladders: Option<Vec<Ladder>>,
}

fn unknowns_of(formulas: &[Formula]) -> Vec<Unknown> {
    let mut unknowns = Vec::new();
    formulas.iter().for_each(|formula| formula.for_each_unknown(&mut |unknown| unknowns.push(unknown)));
    unknowns.sort_unstable();
    unknowns.dedup();
    unknowns
}

fn lost() -> Failure {
    Failure::Fault("a tolerance range is empty".into())
}

impl Store {
    pub fn helper(&mut self, span: Span) -> Linear {
        self.spans.push(span);
        Linear::unknown(self.spans.len() - 1)
    }

    pub fn input(&mut self, span: Span) -> Linear {
        self.inputs.push(self.spans.len());
        self.helper(span)
    }

    pub fn assume(&mut self, formula: Formula) {
        let formula = formula.simplified(&self.spans);
        if formula.known() != Some(true) {
            self.pending.push(formula);
        }
    }

    /// Takes in the assumptions by propagation alone, and gives the formulas that remain of the groups they touch.
    pub fn propagate(&mut self) -> Option<Vec<Formula>> {
        let mut formulas = std::mem::take(&mut self.pending);
        let touched = unknowns_of(&formulas);
        for group in self.groups.extract_if(.., |group| group.unknowns.iter().any(|u| touched.contains(u))) {
            formulas.extend_from_slice(&group.formulas);
        }
        reduce(formulas, &mut self.spans)
    }

    /// Whether all assumptions can hold together. If not, the store is of no more use.
    pub fn settle(&mut self, control: &Control) -> Result<bool, Failure> {
        if self.pending.is_empty() {
            return Ok(true);
        }
        let Some(mut rest) = self.propagate() else { return Ok(false) };
        while let Some(first) = rest.pop() {
            let mut formulas = vec![first];
            let mut unknowns = loop {
                let (unknowns, before) = (unknowns_of(&formulas), formulas.len());
                formulas.extend(rest.extract_if(.., |formula| {
                    let mut shares = false;
                    formula.for_each_unknown(&mut |unknown| shares |= unknowns.contains(&unknown));
                    shares
                }));
                if formulas.len() == before {
                    break unknowns;
                }
            };
            unknowns.sort_by_key(|unknown| self.inputs.binary_search(unknown).is_err());
            let ladders = Ladder::cases(&formulas, &unknowns, &self.spans);
            let solvable = match &ladders {
                Some(ladders) => !ladders.is_empty(),
                None => binary::is_satisfiable(&formulas, &self.spans, control)?,
            };
            if !solvable {
                return Ok(false);
            }
            self.groups.push(Rc::new(Group { unknowns, formulas, ladders }));
        }
        Ok(true)
    }

    /// A value for each input of a settled store, from its tolerance range given the values before it.
    pub fn choose(&self, sides: &[Side], control: &Control) -> Result<Vec<i64>, Failure> {
        let alone = self.inputs.iter().zip(sides).map(|(&input, side)| side.pick(self.spans[input], |at, _| Ok(at)));
        let mut values = alone.collect::<Result<Vec<_>, _>>()?;
        for group in &self.groups {
            let places = group.unknowns.iter().map_while(|unknown| self.inputs.binary_search(unknown).ok());
            let Some(ladders) = &group.ladders else {
                let mut spans = self.spans.clone();
                for place in places {
                    let unknown = self.inputs[place];
                    let nearest = |from, up| group.nearest(unknown, from, up, spans.clone(), control);
                    values[place] = sides[place].pick(spans[unknown], nearest)?;
                    spans[unknown] = (values[place], values[place]);
                }
                continue;
            };
            let (mut open, mut earlier) = (ladders.iter().map(|ladder| (ladder, (0, 0))).collect_vec(), Vec::new());
            for place in places {
                open.iter_mut().for_each(|(ladder, span)| *span = ladder.tolerance(&earlier));
                let nearest = |from, up| nearest_in(open.iter().map(|case| case.1), from, up);
                let value = sides[place].pick(self.spans[self.inputs[place]], nearest)?;
                open.retain(|(_, span)| (span.0..=span.1).contains(&value));
                earlier.push(value);
                values[place] = value;
            }
        }
        Ok(values)
    }

    /// The values that these terms can take together in a settled store, if elimination can tell.
    pub fn shadow(&self, terms: &[&Linear]) -> Option<Shadow> {
        let mut copy = self.clone();
        for term in terms {
            let name = copy.helper(term.span(&self.spans));
            copy.pending.push(name.equals(term));
        }
        copy.cast(&(self.spans.len()..copy.spans.len()).collect_vec())
    }

    /// What the pending assumptions say about the first `older` unknowns, if elimination can tell.
    pub fn implied(mut self, older: usize) -> Option<Formula> {
        let (mut kept, spans) = (unknowns_of(&self.pending), self.spans.clone());
        kept.retain(|&unknown| unknown < older);
        self.groups.clear();
        self.cast(&kept)?.formula(&kept, &spans)
    }

    fn cast(&mut self, kept: &[Unknown]) -> Option<Shadow> {
        let Some(formulas) = self.propagate() else { return Some(Shadow::default()) };
        let order = kept.iter().copied().chain(unknowns_of(&formulas)).unique().collect_vec();
        Ladder::cases(&formulas, &order, &self.spans).map(|ladders| Shadow::of(ladders, kept.len()))
    }
}

fn nearest_in(spans: impl Iterator<Item = Span>, from: i64, up: bool) -> Result<i64, Failure> {
    let ahead = spans.filter(|span| if up { span.1 >= from } else { span.0 <= from });
    ahead.map(|span| from.max(span.0).min(span.1)).min_by_key(|value| value.abs_diff(from)).ok_or_else(lost)
}

impl Group {
    /// Once earlier inputs have values, elimination is often exact again.
    fn nearest(
        &self,
        of: Unknown,
        from: i64,
        up: bool,
        mut spans: Vec<Span>,
        control: &Control,
    ) -> Result<i64, Failure> {
        spans[of] = if up { (from, spans[of].1) } else { (spans[of].0, from) };
        let formulas = reduce(self.formulas.clone(), &mut spans).ok_or_else(lost)?;
        let order = [of].into_iter().chain(unknowns_of(&formulas)).unique().collect_vec();
        match Ladder::cases(&formulas, &order, &spans) {
            Some(ladders) => nearest_in(ladders.iter().map(|ladder| ladder.tolerance(&[])), from, up),
            None => binary::extreme(&formulas, &spans, of, up, control)?.ok_or_else(lost),
        }
    }
}
