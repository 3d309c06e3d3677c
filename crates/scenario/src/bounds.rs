//! Sets of states as unions of boxes, which hold too much but never too little.

use std::collections::BTreeMap;

use itertools::Itertools;
use tway_jobs::{Control, Failure};
use tway_model::expr::Expr;

use crate::arithmetic::{Formula, Span};
use crate::model::{Behaviour, Guide};
use crate::path::Path;

/// Past this many boxes for one place in a guide, or steps tried in all, any state counts as near enough.
const MAX_BOXES: usize = 256;
const MAX_TRIES: usize = 100_000;
/// The forward analysis keeps states apart by the variables with at most this many values.
const FEW_VALUES: i64 = 256;
const GROWTHS_BEFORE_WIDENING: usize = 4;

fn everything(model: &Behaviour) -> Vec<Span> {
    model.variables.iter().map(|variable| variable.domain.span()).collect()
}

fn contains(outer: Span, inner: Span) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}

/// The spans of those variables that a box restricts.
type Limits = Vec<(usize, Span)>;

/// For each number of a guide's steps passed: the boxes from which a trace may end, with the fewest steps that takes.
pub struct Distances(Vec<Vec<(usize, Limits)>>);

impl Distances {
    /// Works backward from the goal, and through the guide from its last step to its first.
    pub fn new(model: &Behaviour, guide: &Guide, depth: usize) -> Self {
        let (all, end) = (everything(model), guide.through.len());
        let anywhere = Path::within(model, &all);
        // What cannot be translated from an arbitrary state restricts nothing.
        let origins = |path: Result<Path, Failure>| {
            let Ok(mut path) = path else { return Some(Limits::new()) };
            path.store.propagate()?;
            let spans = anywhere.state.iter().map(|term| term.span(&path.store.spans)).enumerate();
            Some(spans.filter(|&(variable, span)| span != all[variable]).collect())
        };
        let mut goal = anywhere.clone();
        let goal = origins(goal.goal().map(|holds| goal.store.assume(holds)).map(|()| goal));
        let (mut boxes, mut tries) = (Self(vec![Vec::new(); end + 1]), 0);
        let mut frontier = goal.and_then(|limits| boxes.add(end, 0, limits)).into_iter().collect_vec();
        for distance in 1..=depth {
            for (passed, limits) in std::mem::take(&mut frontier) {
                for (number, step) in model.steps.iter().enumerate() {
                    let misses = |&(variable, (low, high)): &(usize, Span)| {
                        let set = step.then.iter().find(|(target, _)| *target == variable);
                        let Some((_, Expr::Text(text))) = set else { return false };
                        let code = model.variables[variable].domain.code(tway_model::expr::Scalar::Text(text));
                        code.is_some_and(|code| code < low || high < code)
                    };
                    if limits.iter().any(misses) {
                        continue;
                    }
                    tries += 1 + all.len() / 16;
                    if tries > MAX_TRIES {
                        boxes.0.iter_mut().for_each(|known| known.push((distance, Limits::new())));
                        return boxes;
                    }
                    let before = origins(anywhere.attempt(number).map(|mut after| {
                        after.store.assume(Formula::all(limits.iter().map(|&(at, span)| after.state[at].within(span))));
                        after
                    }));
                    let earlier = (passed.saturating_sub(1)..=passed).filter(|&at| guide.advance(at, number) == passed);
                    frontier.extend(earlier.filter_map(|at| boxes.add(at, distance, before.clone()?)));
                }
            }
        }
        boxes
    }

    /// Gives the box back if it is news.
    fn add(&mut self, passed: usize, distance: usize, limits: Limits) -> Option<(usize, Limits)> {
        let covers =
            |&(variable, outer): &(usize, Span)| limits.iter().any(|l| l.0 == variable && contains(outer, l.1));
        let known = &mut self.0[passed];
        if known.iter().any(|(_, outer)| outer.iter().all(covers)) {
            return None;
        }
        let limits = if known.len() < MAX_BOXES { limits } else { Limits::new() };
        known.push((distance, limits.clone()));
        Some((passed, limits))
    }

    /// False only if no trace can finish the guide and reach the goal in the steps that are left.
    pub fn allow(&self, path: &Path, passed: usize, left: usize) -> bool {
        let meets = |&(variable, (low, high)): &(usize, Span)| {
            let span = path.state[variable].span(&path.store.spans);
            span.0 <= high && low <= span.1
        };
        self.0[passed].iter().take_while(|known| known.0 <= left).any(|(_, limits)| limits.iter().all(meets))
    }
}

/// Boxes that hold every state from which a step is ever taken, at any depth.
pub fn reachable(model: &Behaviour, control: &Control) -> Result<Vec<Vec<Span>>, Failure> {
    let all = everything(model);
    let key = |spans: &[Span]| {
        spans.iter().zip(&all).filter(|(_, all)| all.1 - all.0 < FEW_VALUES).map(|(&span, _)| span).collect_vec()
    };
    let start = model.initial.iter().map(|&code| (code, code)).collect_vec();
    let (mut known, mut open, mut tries) = (BTreeMap::from([(key(&start), (start.clone(), 0))]), vec![start], 0);
    while let Some(spans) = open.pop() {
        control.check()?;
        let successors = Path::within(model, &spans).part_at_goal(control).and_then(|[_, going]| {
            let next = going.iter().flat_map(|path| (0..model.steps.len()).map(|step| path.advance(step, control)));
            next.flatten_ok().collect::<Result<Vec<_>, _>>()
        });
        let Some(successors) = successors.ok().filter(|_| tries < MAX_TRIES) else { return Ok(vec![all]) };
        for next in successors {
            tries += 1 + all.len() / 16;
            let spans = next.state.iter().map(|term| term.span(&next.store.spans)).zip(&all);
            let spans = spans.map(|(span, all)| (span.0.max(all.0), span.1.min(all.1))).collect_vec();
            let (hull, growths) = known.entry(key(&spans)).or_insert_with(|| (spans.clone(), 0));
            if *growths > 0 && hull.iter().zip(&spans).all(|(&outer, &inner)| contains(outer, inner)) {
                continue;
            }
            *growths += 1;
            for ((hull, span), all) in hull.iter_mut().zip(&spans).zip(&all) {
                let to = if *growths > GROWTHS_BEFORE_WIDENING { all } else { span };
                *hull = (if span.0 < hull.0 { to.0 } else { hull.0 }, if span.1 > hull.1 { to.1 } else { hull.1 });
            }
            open.push(hull.clone());
        }
    }
    Ok(known.into_values().map(|(hull, _)| hull).collect())
}
