//! Leaves out of the search what the constraints settle: impossible values, fixed columns, and columns that always
//! follow another. Feature models lose up to half of their columns.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_model::problem::Group;
use tway_model::{Cell, EMPTY, Problem, Suite};

use crate::goal::Goal;
use crate::logic::{Analysis, FREE, Rules};
use crate::structure::main_group;

#[derive(Serialize, Deserialize)]
pub(super) struct Reduction {
    /// Its sizes descend.
    pub goal: Arc<Goal>,
    /// For each column of the problem, a column of the goal and what each value of that means. A column with one
    /// meaning is constant.
    sources: Vec<(usize, Vec<Cell>)>,
}

impl Reduction {
    /// The problem must be flat, and the given rows valid.
    pub fn new(problem: &Problem, analysis: &Analysis, given: &Suite) -> Self {
        let (rules, columns) = (&*analysis.rules, problem.sizes.len());
        let mut groups = [vec![main_group(problem, problem.strength)], problem.groups.clone()].concat();
        groups.retain(|group| group.strength > 0);
        // A tuple may fit only into rows where every longer one has an absent value, so shorter ones are asked for too.
        for group in if problem.absent.is_empty() { Vec::new() } else { groups.clone() } {
            groups.extend((1..group.strength).map(|strength| Group { strength, ..group.clone() }));
        }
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
        let mut kept =
            (0..columns).filter(stays).sorted_by_key(|&column| std::cmp::Reverse(values[column].len())).collect_vec();
        if kept.is_empty() {
            values[0].truncate(1);
            kept.push(0);
        }
        let mut places = vec![None; columns];
        kept.iter().enumerate().for_each(|(place, &column)| places[column] = Some(place));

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
        let goal =
            Goal { rules, groups: reduced_groups(groups, &places), given: reduced_rows(given, &sources, kept.len()) };
        Self { goal: Arc::new(goal), sources }
    }

    pub fn expand(&self, reduced: &Suite) -> Suite {
        Suite::from_fn(reduced.len(), self.sources.len(), |row, column| {
            let (place, meanings) = &self.sources[column];
            meanings[usize::from(reduced.row(row)[*place]).min(meanings.len() - 1)]
        })
    }
}

/// The strongest first, and without those that an earlier one includes.
fn reduced_groups(groups: Vec<Group>, places: &[Option<usize>]) -> Vec<Group> {
    let reduced = groups.into_iter().map(|group| {
        let columns = group.columns.iter().filter_map(|&column| places[column]).sorted().collect_vec();
        Group { strength: group.strength.min(columns.len()), columns }
    });
    let mut needed: Vec<Group> = Vec::new();
    for group in reduced
        .filter(|group| group.strength > 0)
        .sorted_by_key(|group| std::cmp::Reverse((group.strength, group.columns.len())))
    {
        let includes = |earlier: &Group| {
            earlier.strength == group.strength
                && group.columns.iter().all(|column| earlier.columns.binary_search(column).is_ok())
        };
        if !needed.iter().any(includes) {
            needed.push(group);
        }
    }
    needed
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
