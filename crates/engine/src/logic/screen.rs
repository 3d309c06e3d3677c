//! Checks rows against the constraints. Whole rows go through the circuit itself, not the clauses made from it.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_jobs::{Control, Failure, Work};
use tway_model::problem::{Gate, Logic, Signal};
use tway_model::{Cell, EMPTY, Problem, Suite};

use super::encode::encode;
use super::rules::Rules;
use super::solver::{Blamer, Solver};
use crate::bits;

/// A row is blamed on at most this many rules.
const MOST_RULES: usize = 8;

#[derive(Serialize, Deserialize)]
pub(crate) struct Screen {
    pub problem: Arc<Problem>,
    pub suite: Arc<Suite>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Screened {
    /// The rows that are not valid, or cannot be made so, each with the rules to blame. In order.
    pub invalid: Vec<(usize, Vec<usize>)>,
    /// A way to fill each other row that has empty cells.
    pub filled: Vec<(usize, Vec<Cell>)>,
}

impl Work for Screen {
    const NAME: &'static str = "screen";
    type Task = ();
    type Output = Screened;

    fn run(&self, (): (), control: &Control) -> Result<Screened, Failure> {
        let (partial, whole): (Vec<_>, Vec<_>) =
            (0..self.suite.len()).partition(|&row| self.suite.row(row).contains(&EMPTY));
        let mut screened = if partial.is_empty() { Screened::default() } else { self.fill(&partial, control)? };
        for rows in whole.chunks(64) {
            control.check()?;
            let cells = rows.iter().map(|&row| self.suite.row(row)).collect_vec();
            let broken = broken_rules(&self.problem.logic, &cells);
            screened.invalid.extend(rows.iter().copied().zip(broken).filter(|(_, rules)| !rules.is_empty()));
        }
        screened.invalid.sort();
        Ok(screened)
    }
}

impl Screen {
    fn fill(&self, rows: &[usize], control: &Control) -> Result<Screened, Failure> {
        let Problem { sizes, logic, negative, .. } = &*self.problem;
        let encoding = encode(sizes, logic);
        let rules = Rules::new(sizes.clone(), Arc::default(), encoding.lits.clone(), Vec::new());
        let (mut solver, mut blamer, mut screened) = (Solver::new(&encoding.cnf, control), None, Screened::default());
        for &row in rows {
            let cells = self.suite.row(row);
            let lits = rules.lits_of(&rules.literals_in(cells)).collect_vec();
            // A row gets no negative value that it does not need.
            let unasked = negative.iter().filter(|&&(column, _)| cells[column] == EMPTY);
            let unasked = unasked.map(|&(column, value)| rules.literals().of(column, value)).collect_vec();
            let positive = lits.iter().copied().chain(rules.lits_of(&unasked).map(|lit| lit ^ 1)).collect_vec();
            let verdict = solver.solve(&positive)?;
            if let Ok(assignment) = if verdict.is_ok() { verdict } else { solver.solve(&lits)? } {
                let any = |column| (0..).find(|&value| !negative.contains(&(column, value))).unwrap_or(0);
                let value = |column| rules.value_in(&assignment, column).unwrap_or_else(|| any(column));
                let filled =
                    cells.iter().enumerate().map(|(column, &cell)| if cell == EMPTY { value(column) } else { cell });
                screened.filled.push((row, filled.collect()));
            } else {
                let blamer = blamer.get_or_insert_with(|| Blamer::new(&encoding, logic.rules.len(), control));
                screened.invalid.push((row, blamer.blame(&lits)?));
            }
        }
        Ok(screened)
    }
}

/// The first rules that each of up to 64 whole rows breaks.
fn broken_rules(logic: &Logic, rows: &[&[Cell]]) -> Vec<Vec<usize>> {
    let value = |outputs: &[u64], signal: Signal| {
        if signal.is_negated() { !outputs[signal.gate()] } else { outputs[signal.gate()] }
    };
    let mut outputs = Vec::with_capacity(logic.gates.len());
    for gate in &logic.gates {
        outputs.push(match gate {
            Gate::And(inputs) => inputs.iter().fold(!0, |all, &input| all & value(&outputs, input)),
            Gate::In { column, values } => rows
                .iter()
                .rev()
                .fold(0, |holders, row| holders << 1 | u64::from(values.binary_search(&row[*column]).is_ok())),
        });
    }
    let mut broken = vec![Vec::new(); rows.len()];
    for (rule, &signal) in logic.rules.iter().enumerate() {
        for row in bits::word_ones(!value(&outputs, signal) & !bits::word_from_bit(rows.len(), 0)) {
            if broken[row].len() < MOST_RULES {
                broken[row].push(rule);
            }
        }
    }
    broken
}
