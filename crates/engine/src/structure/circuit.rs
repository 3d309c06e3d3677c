//! Adds rules to the circuit of a problem, and tells which columns a rule reads.

use tway_model::Cell;
use tway_model::problem::{Gate, Logic, Signal};

fn add(logic: &mut Logic, gate: Gate) -> Signal {
    logic.gates.push(gate);
    Signal::of(logic.gates.len() - 1)
}

/// The values must ascend.
pub(crate) fn is_in(logic: &mut Logic, column: usize, values: Vec<Cell>) -> Signal {
    add(logic, Gate::In { column, values })
}

pub(crate) fn all(logic: &mut Logic, inputs: Vec<Signal>) -> Signal {
    add(logic, Gate::And(inputs))
}

pub(crate) fn any(logic: &mut Logic, inputs: Vec<Signal>) -> Signal {
    !all(logic, inputs.into_iter().map(|input| !input).collect())
}

/// The columns have these cells.
pub(crate) fn is_row(logic: &mut Logic, columns: &[usize], cells: &[Cell]) -> Signal {
    let atoms = columns.iter().zip(cells).map(|(&column, &cell)| is_in(logic, column, vec![cell])).collect();
    all(logic, atoms)
}

/// The columns that each rule reads, some more than once.
pub(crate) fn scopes(logic: &Logic) -> impl Iterator<Item = Vec<usize>> {
    let mut seen_for = vec![usize::MAX; logic.gates.len()];
    logic.rules.iter().enumerate().map(move |(rule, signal)| {
        let (mut open, mut columns) = (vec![signal.gate()], Vec::new());
        while let Some(gate) = open.pop() {
            match &logic.gates[gate] {
                _ if std::mem::replace(&mut seen_for[gate], rule) == rule => {}
                Gate::In { column, .. } => columns.push(*column),
                Gate::And(inputs) => open.extend(inputs.iter().map(|input| input.gate())),
            }
        }
        columns
    })
}
