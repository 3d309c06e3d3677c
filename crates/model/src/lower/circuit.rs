//! Builds a circuit in which no gate occurs twice, none is constant, and none is unused.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::Cell;
use crate::problem::{Gate, Logic, Signal};

pub(super) struct Circuit {
    sizes: Vec<usize>,
    gates: IndexSet<Gate, FxBuildHasher>,
    /// The inputs and values that have been handled, which bounds both time and memory.
    pub work: usize,
}

/// The first gate is an And without inputs.
pub(super) fn constant(truth: bool) -> Signal {
    if truth { Signal::of(0) } else { !Signal::of(0) }
}

impl Circuit {
    pub fn new(sizes: Vec<usize>) -> Self {
        Self { sizes, gates: [Gate::And(Vec::new())].into_iter().collect(), work: 0 }
    }

    fn gate(&mut self, gate: Gate) -> Signal {
        Signal::of(self.gates.insert_full(gate).0)
    }

    /// The column has one of these ascending values. Of a set and its complement, only the smaller gets a gate.
    pub fn atom(&mut self, column: usize, values: Vec<Cell>) -> Signal {
        let size = self.sizes[column];
        self.work += values.len();
        if values.is_empty() {
            constant(false)
        } else if 2 * values.len() > size || (2 * values.len() == size && values[0] == 0) {
            !self.atom(column, (0..size as Cell).filter(|value| values.binary_search(value).is_err()).collect())
        } else {
            self.gate(Gate::In { column, values })
        }
    }

    pub fn any(&mut self, inputs: impl IntoIterator<Item = Signal>) -> Signal {
        !self.all(inputs.into_iter().map(|input| !input))
    }

    pub fn all(&mut self, inputs: impl IntoIterator<Item = Signal>) -> Signal {
        let mut flat = Vec::new();
        for input in inputs {
            match &self.gates[input.gate()] {
                Gate::And(inner) if !input.is_negated() => flat.extend(inner),
                _ => flat.push(input),
            }
        }
        self.work += 1 + flat.len();
        let mut merged = self.merge_atoms(flat);
        merged.retain(|&input| input != constant(true));
        merged.sort_unstable();
        merged.dedup();
        match merged[..] {
            [only] => only,
            [first, ..] if first == constant(false) => first,
            _ if merged.windows(2).any(|pair| pair[0] == !pair[1]) => constant(false),
            _ => self.gate(Gate::And(merged)),
        }
    }

    /// Leaves at most one atom for each column among the inputs of an And.
    fn merge_atoms(&mut self, mut inputs: Vec<Signal>) -> Vec<Signal> {
        let mut atoms = Vec::new();
        inputs.retain(|&input| match self.gates[input.gate()] {
            Gate::In { column, .. } => {
                atoms.push((column, input));
                false
            }
            Gate::And(_) => true,
        });
        atoms.sort_unstable();
        for run in atoms.chunk_by(|a, b| a.0 == b.0) {
            inputs.push(if let [(_, only)] = run { *only } else { self.intersection(run) });
        }
        inputs
    }

    fn intersection(&mut self, atoms: &[(usize, Signal)]) -> Signal {
        let (mut allowed, mut forbidden): (Option<Vec<Cell>>, Vec<Cell>) = (None, Vec::new());
        for &(_, atom) in atoms {
            let Gate::In { values, .. } = &self.gates[atom.gate()] else { continue };
            match &mut allowed {
                _ if atom.is_negated() => forbidden.extend(values),
                Some(allowed) => allowed.retain(|value| values.binary_search(value).is_ok()),
                None => allowed = Some(values.clone()),
            }
        }
        forbidden.sort_unstable();
        forbidden.dedup();
        match allowed {
            None => !self.atom(atoms[0].0, forbidden),
            Some(mut allowed) => {
                allowed.retain(|value| forbidden.binary_search(value).is_err());
                self.atom(atoms[0].0, allowed)
            }
        }
    }

    pub fn finish(self, mut rules: Vec<Signal>) -> Logic {
        let mut used = vec![false; self.gates.len()];
        rules.iter().for_each(|rule| used[rule.gate()] = true);
        for (number, gate) in self.gates.iter().enumerate().rev() {
            if let (true, Gate::And(inputs)) = (used[number], gate) {
                inputs.iter().for_each(|input| used[input.gate()] = true);
            }
        }
        let (mut gates, mut moved) = (Vec::new(), Vec::with_capacity(used.len()));
        let renumber = |signals: &mut [Signal], moved: &[Signal]| {
            for signal in signals {
                *signal = if signal.is_negated() { !moved[signal.gate()] } else { moved[signal.gate()] };
            }
        };
        for (mut gate, used) in self.gates.into_iter().zip(used) {
            moved.push(Signal::of(gates.len()));
            if let Gate::And(inputs) = &mut gate {
                renumber(inputs, &moved);
            }
            gates.extend(used.then_some(gate));
        }
        renumber(&mut rules, &moved);
        Logic { gates, rules }
    }
}
