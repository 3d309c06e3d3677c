//! Packs listed tuples into rows by the density method (Bryce and Colbourn). Each cell takes the value with which a
//! random rest of the row would cover most. A tree of counts for each column set makes that cost the same however many
//! tuples the set has.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_jobs::{Control, Failure, Work};
use tway_model::{Cell, Suite};

use super::Shrink;
use crate::rng::Rng;
use crate::tuples::{Literals, Tuples};

/// What a tuple with no open cell is worth. Each open cell divides that by its number of values.
const WHOLE: u64 = 1 << 40;

/// The tuples of one column set that start with some values. Its children follow it, each with all of its own.
struct Node {
    value: Cell,
    uncovered: u32,
    /// The first node after its descendants.
    end: u32,
}

struct Forest {
    nodes: Vec<Node>,
    roots: Vec<usize>,
    /// For each column, the sets that have it, each with the worth of a tuple once that cell is chosen.
    through: Vec<Vec<(usize, u64)>>,
}

impl Forest {
    /// The literals of each tuple must ascend.
    fn new(tuples: &Tuples, literals: &Literals) -> Self {
        let columns = |number: usize| tuples.get(number).iter().map(|&literal| literals.column(literal));
        let mut order = (0..tuples.len()).collect_vec();
        order.sort_unstable_by(|&a, &b| columns(a).cmp(columns(b)).then_with(|| tuples.get(a).cmp(tuples.get(b))));
        let mut forest = Self { nodes: Vec::new(), roots: Vec::new(), through: vec![Vec::new(); literals.columns()] };
        for set in order.chunk_by(|&a, &b| columns(a).eq(columns(b))) {
            let mut worth = WHOLE;
            for column in columns(set[0]).rev() {
                forest.through[column].push((forest.roots.len(), worth));
                worth = (worth / literals.range(column).len() as u64).max(1);
            }
            forest.roots.push(forest.nodes.len());
            forest.add(set, 0, 0, &|number, place| tuples.get(number).get(place).map(|&at| literals.split(at).1));
        }
        forest
    }

    fn add(&mut self, tuples: &[usize], value: Cell, place: usize, cell: &impl Fn(usize, usize) -> Option<Cell>) {
        let node = self.nodes.len();
        self.nodes.push(Node { value, uncovered: tuples.len() as u32, end: 0 });
        for alike in tuples.chunk_by(|&a, &b| cell(a, place) == cell(b, place)) {
            cell(alike[0], place).into_iter().for_each(|value| self.add(alike, value, place + 1, cell));
        }
        self.nodes[node].end = self.nodes.len() as u32;
    }

    fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let end = self.nodes[node].end as usize;
        let next = move |&child: &usize| self.nodes.get(child).map(|child| child.end as usize);
        std::iter::successors(Some(node + 1), next).take_while(move |&child| child < end)
    }
}

/// Packs the listed tuples of a search whose goal has no rules. The task is the seed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Pack(pub Arc<Shrink>);

impl Work for Pack {
    const NAME: &'static str = "pack";
    type Task = u64;
    type Output = Suite;

    fn run(&self, seed: u64, control: &Control) -> Result<Suite, Failure> {
        let targets = &self.0.targets;
        let tuples = targets.listed.as_ref().ok_or_else(|| Failure::Fault("there is no list to pack".into()))?;
        pack(tuples, targets.literals(), &mut Rng::new(seed), control)
    }
}

pub(super) fn pack(tuples: &Tuples, literals: &Literals, rng: &mut Rng, control: &Control) -> Result<Suite, Failure> {
    let (mut forest, mut suite) = (Forest::new(tuples, literals), Suite::new(literals.columns()));
    // For each set, the nodes that agree with the row so far. None once no uncovered tuple does.
    let mut paths = vec![Vec::new(); forest.roots.len()];
    let (mut left, mut scores, mut row) = (tuples.len(), Vec::new(), Vec::new());
    while left > 0 {
        control.check()?;
        paths.iter_mut().zip(&forest.roots).for_each(|(path, &root)| path.splice(.., [root]).for_each(drop));
        for (column, sets) in forest.through.iter().enumerate() {
            scores.clear();
            scores.resize(literals.range(column).len(), 0);
            for &(set, worth) in sets {
                for child in paths[set].last().into_iter().flat_map(|&node| forest.children(node)) {
                    scores[usize::from(forest.nodes[child].value)] += worth * u64::from(forest.nodes[child].uncovered);
                }
            }
            let values = (0..scores.len()).cycle().skip(rng.below(scores.len())).take(scores.len());
            let value = values.max_by_key(|&value| scores[value]).unwrap_or(0) as Cell;
            for &(set, _) in sets {
                let fits = |&child: &usize| forest.nodes[child].value == value && forest.nodes[child].uncovered > 0;
                match paths[set].last().and_then(|&node| forest.children(node).find(fits)) {
                    Some(child) => paths[set].push(child),
                    None => paths[set].clear(),
                }
            }
            row.push(value);
        }
        for path in paths.iter().filter(|path| !path.is_empty()) {
            path.iter().for_each(|&node| forest.nodes[node].uncovered -= 1);
            left -= 1;
        }
        suite.push(row.drain(..));
    }
    Ok(suite)
}
