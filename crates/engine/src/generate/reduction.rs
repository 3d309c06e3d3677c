//! Leaves out of the search what the constraints settle: impossible values, fixed columns, and columns that always
//! follow another. Feature models lose up to half of their columns.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_model::problem::Group;
use tway_model::{Cell, EMPTY, Problem, Suite};

use crate::goal::Goal;
use crate::logic::{Analysis, FREE, Rules, alternatives};
use crate::structure::main_group;
use crate::tuples::Literal;

#[derive(Serialize, Deserialize)]
pub(super) struct Reduction {
    /// Its sizes descend.
    pub goal: Arc<Goal>,
    /// For each column of the problem, a column of the goal and what each value of that means. A column with one
    /// meaning is constant.
    sources: Vec<(usize, Vec<Cell>)>,
    /// The literals of the goal that stand for none of some alternatives. The problem requires fewer of their tuples.
    pub none_of: Vec<Literal>,
}

impl Reduction {
    /// The problem must be flat, and the given rows valid.
    pub fn new(problem: &Problem, analysis: &Analysis, given: &Suite) -> Self {
        let (rules, columns) = (&*analysis.rules, problem.sizes.len());
        let mut groups = [vec![main_group(problem, problem.strength)], problem.groups.clone()].concat();
        groups.retain(|group| group.strength > 0);
        let mut counts = vec![false; columns];
        groups.iter().flat_map(|group| &group.columns).for_each(|&column| counts[column] = true);
        let is_possible =
            |column, value| analysis.impossible.binary_search(&rules.literals().of(column, value)).is_err();
        let mut values = (0..columns)
            .map(|column| (0..problem.sizes[column] as Cell).filter(|&value| is_possible(column, value)).collect_vec())
            .collect_vec();

        // A tuple through a column that is left out is covered by way of a longer one, unless that has an absent value.
        let may_go = |column: usize| !counts[column] || problem.absent.is_empty();
        let leader = |column: usize| {
            let stands_in = |&(leader, _): &(usize, Cell)| !counts[column] || (counts[leader] && groups.len() == 1);
            analysis.follows[column].filter(|follows| may_go(column) && stands_in(follows))
        };
        let matters =
            |column: usize| counts[column] || analysis.tied[column] || given.rows().any(|row| row[column] != EMPTY);
        let stays = |&column: &usize| {
            leader(column).is_none() && matters(column) && (values[column].len() > 1 || !may_go(column))
        };
        let mut kept = (0..columns)
            .filter(stays)
            .sorted_by_key(|&column| std::cmp::Reverse((values[column].len(), rules.demands(column))))
            .collect_vec();
        if kept.is_empty() {
            values[0].truncate(1);
            kept.push(0);
        }
        let places = places_of(&kept, columns);

        let source = |column: usize| match (places[column], leader(column)) {
            (Some(place), _) => (place, values[column].clone()),
            (None, Some((leader, at_zero))) => (places[leader].unwrap_or(0), vec![at_zero, 1 - at_zero]),
            (None, None) => (0, vec![values[column][0]]),
        };
        let sources = (0..columns).map(source).collect_vec();
        let view = rules.restricted(kept.iter().map(|&column| (column, values[column].iter().copied())));
        let is_tied = kept.iter().flat_map(|&column| std::iter::repeat_n(analysis.tied[column], values[column].len()));
        let lits = view.lits.iter().zip(is_tied).map(|(&lit, tied)| if tied { lit } else { FREE }).collect();
        let rules = Rules::new(view.sizes, view.cnf, lits, view.absent);
        let goal = Goal::new(rules, reduced_groups(groups, &places), reduced_rows(given, &sources, kept.len()));
        let reduction = Self { goal: Arc::new(goal), sources, none_of: Vec::new() };
        let place = |&literal: &Literal| {
            let (column, value) = analysis.rules.literals().split(literal);
            Some((places[column].filter(|_| counts[column])?, value))
        };
        let sets = analysis.alternatives.iter().map(|set| set.iter().filter_map(place).collect_vec());
        let sets = sets.filter(|set| set.len() >= alternatives::FEWEST).collect_vec();
        let is_simple = reduction.goal.groups.len() == 1 && given.is_empty() && problem.absent.is_empty();
        if is_simple && !sets.is_empty() { reduction.with_columns_for(&sets) } else { reduction }
    }

    /// Replaces each set of alternatives by one column, whose last value is none of them. Growth then gives each row the
    /// best of them, where it would give each of them the first rows that are free: half the rows on feature models.
    fn with_columns_for(self, sets: &[Vec<(usize, Cell)>]) -> Self {
        let Goal { rules, groups, .. } = &*self.goal;
        let (columns, wider) = (rules.sizes.len(), alternatives::with_columns(rules, sets));
        let mut merged = vec![None; columns];
        for (number, set) in sets.iter().enumerate() {
            set.iter()
                .enumerate()
                .for_each(|(choice, &(column, value))| merged[column] = Some((columns + number, choice, value)));
        }
        let kept = (0..wider.sizes.len()).filter(|&column| merged.get(column).is_none_or(Option::is_none));
        let kept = kept.sorted_by_key(|&column| std::cmp::Reverse(wider.sizes[column])).collect_vec();
        let places = places_of(&kept, wider.sizes.len());
        let source = |(column, meanings): (usize, Vec<Cell>)| match merged[column].filter(|_| meanings.len() > 1) {
            Some((column, choice, value)) => {
                let meaning = |other| meanings[usize::from(if other == choice { value } else { 1 - value })];
                (places[column].unwrap_or(0), (0..wider.sizes[column]).map(meaning).collect())
            }
            None => (places[column].unwrap_or(0), meanings),
        };
        let group = Group {
            columns: groups[0].columns.iter().copied().chain(columns..wider.sizes.len()).collect(),
            ..groups[0]
        };
        let goal = Goal::new(wider.select(&kept), reduced_groups(vec![group], &places), Suite::new(kept.len()));
        let none_of = places[columns..]
            .iter()
            .flatten()
            .map(|&place| goal.rules.literals().first(place + 1) as Literal - 1)
            .collect();
        Self { sources: self.sources.into_iter().map(source).collect(), goal: Arc::new(goal), none_of }
    }

    pub fn expand(&self, reduced: &Suite) -> Suite {
        Suite::from_fn(reduced.len(), self.sources.len(), |row, column| {
            let (place, meanings) = &self.sources[column];
            meanings[usize::from(reduced.row(row)[*place]).min(meanings.len() - 1)]
        })
    }
}

/// For each column, where it is among those that are kept.
pub(super) fn places_of(kept: &[usize], columns: usize) -> Vec<Option<usize>> {
    let mut places = vec![None; columns];
    kept.iter().enumerate().for_each(|(place, &column)| places[column] = Some(place));
    places
}

fn reduced_groups(groups: Vec<Group>, places: &[Option<usize>]) -> Vec<Group> {
    let reduced =
        |group: Group| Group { columns: group.columns.iter().filter_map(|&column| places[column]).collect(), ..group };
    groups.into_iter().map(reduced).collect()
}

fn reduced_rows(given: &Suite, sources: &[(usize, Vec<Cell>)], columns: usize) -> Suite {
    let mut reduced = Suite::from_fn(given.len(), columns, |_, _| EMPTY);
    for (reduced, row) in reduced.rows_mut().zip(given.rows()) {
        for (cell, (place, meanings)) in row.iter().zip(sources).filter(|(_, (_, meanings))| meanings.len() > 1) {
            reduced[*place] =
                meanings.iter().position(|meaning| meaning == cell).map_or(reduced[*place], |value| value as Cell);
        }
    }
    reduced
}
