//! A breadth-first search that merges paths with the same set of states. Any walk in its graph is one that inputs allow.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tway_jobs::{Control, Failure};

use crate::model::Behaviour;
use crate::path::Path;
use crate::request::over_limit;

/// The graph is held in memory, unlike the search for all traces. A state counts once for each 16 variables.
const MAX_NODES: u64 = 500_000;

pub struct Edge {
    pub step: usize,
    /// Whether the goal can hold after the step.
    pub ends: bool,
    /// Where the states lead in which it does not.
    pub target: Option<usize>,
}

pub struct Graph {
    /// The start is first, unless the goal holds there.
    pub nodes: Vec<Node>,
    /// Whether no greater depth has other states.
    pub complete: bool,
}

pub struct Node {
    pub edges: Vec<Edge>,
    pub mark: Vec<usize>,
}

impl Graph {
    /// Paths with different marks stay apart. `visit` gets a shortest path to each node, shortest first.
    pub fn explore<'a>(
        model: &'a Behaviour,
        (depth, limit): (usize, u64),
        mark: impl Fn(&[usize]) -> Vec<usize>,
        mut visit: impl FnMut(&Path<'a>) -> Result<(), Failure>,
        control: &Control,
    ) -> Result<Self, Failure> {
        let limit = limit.min(MAX_NODES / (1 + model.variables.len() as u64 / 16));
        let (mut graph, mut numbers) = (Self { nodes: Vec::new(), complete: true }, FxHashMap::default());
        let mut queue = VecDeque::new();
        let mut enter = |path: Path<'a>, graph: &mut Self, queue: &mut VecDeque<_>| {
            let (new, mark) = (graph.nodes.len(), mark(&path.steps));
            let shadow = path.store.shadow(&path.state.iter().filter(|term| term.known().is_none()).collect_vec());
            let key =
                shadow.map(|shadow| (path.state.iter().map(|term| term.known()).collect_vec(), shadow, mark.clone()));
            let number = key.map_or(new, |key| *numbers.entry(key).or_insert(new));
            if number == new {
                graph.nodes.push(Node { edges: Vec::new(), mark });
                queue.push_back((new, path));
            }
            number
        };
        if !model.is_goal(&model.initial) {
            enter(Path::at(model, &model.initial), &mut graph, &mut queue);
        }
        while let Some((number, path)) = queue.pop_front() {
            control.reached(path.steps.len() as f64 / (depth + 1) as f64)?;
            if graph.nodes.len() as u64 > limit {
                return Err(over_limit(limit));
            }
            visit(&path)?;
            if path.steps.len() == depth {
                graph.complete = false;
                continue;
            }
            for step in 0..model.steps.len() {
                let Some(next) = path.advance(step, control)? else { continue };
                let [ended, going] = next.part_at_goal(control)?;
                let target = going.map(|path| enter(path, &mut graph, &mut queue));
                graph.nodes[number].edges.push(Edge { step, ends: ended.is_some(), target });
            }
        }
        Ok(graph)
    }
}
