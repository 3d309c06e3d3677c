//! The valid row that is nearest to a wanted one.

use itertools::Itertools;
use tway_jobs::{Control, Failure};
use tway_model::Cell;

use super::cnf::Lit;
use super::rules::Rules;
use super::solver::Solver;
use crate::tuples::Literal;

pub(crate) struct Nearest<'a> {
    rules: &'a Rules,
    control: Control<'a>,
    solver: Solver<'a>,
    /// Helper variables that earlier questions have left in the solver.
    spent: usize,
}

impl<'a> Nearest<'a> {
    pub fn new(rules: &'a Rules, control: &Control<'a>) -> Self {
        Self { rules, control: *control, solver: Solver::new(&rules.cnf, control), spent: 0 }
    }

    /// The valid row that differs from `wanted` in the fewest cells, among those that keep its cell in the column
    /// `kept` and have none of the `barred` literals. This is MaxSAT by resolution of cores (Narodytska and Bacchus).
    pub fn to(
        &mut self,
        wanted: &[Cell],
        kept: Option<usize>,
        barred: &[Literal],
    ) -> Result<Option<Vec<Cell>>, Failure> {
        let rules = self.rules;
        if self.spent > 1000 + rules.cnf.variables {
            *self = Self::new(rules, &self.control);
        }
        let literals = rules.literals_in(wanted);
        let mut hard = rules.lits_of(barred).map(|lit| lit ^ 1).collect_vec();
        hard.extend(rules.lits_of(kept.map_or(&[], |column| &literals[column..=column])));
        let mut soft =
            rules.lits_of(&literals).filter(|lit| !hard.contains(lit) && !hard.contains(&(lit ^ 1))).collect_vec();
        loop {
            let core: Vec<Lit> = match self.solver.solve(&[hard.as_slice(), &soft].concat())? {
                Ok(assignment) => {
                    let cells = wanted
                        .iter()
                        .enumerate()
                        .map(|(column, &cell)| rules.value_in(&assignment, column).unwrap_or(cell));
                    return Ok(Some(cells.collect()));
                }
                Err(core) => core.into_iter().filter(|lit| !hard.contains(lit)).collect(),
            };
            let Some((&first, rest)) = core.split_first() else { return Ok(None) };
            // One of the core must go, which is now paid for. Each further one that goes breaks one new soft lit.
            soft.retain(|lit| !core.contains(lit));
            let mut all_before = first;
            for &lit in rest {
                let (either, both) = (self.solver.new_lit(), self.solver.new_lit());
                self.solver.add([either ^ 1, lit, all_before]);
                self.solver.add([both ^ 1, lit]);
                self.solver.add([both ^ 1, all_before]);
                soft.push(either);
                (all_before, self.spent) = (both, self.spent + 2);
            }
        }
    }
}
