//! Clauses over Boolean variables.

use std::ops::Range;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::bits;
use crate::tuples::Tuples;

/// Twice a variable, plus one if negated.
pub(crate) type Lit = u32;

/// Stands for each value of a column that no clause mentions.
pub(crate) const FREE: Lit = u32::MAX;

/// Whether a lit holds in an assignment, which has a bit for each variable.
#[inline(always)]
pub(crate) fn is_true(assignment: &[u64], lit: Lit) -> bool {
    bits::has(assignment, lit as usize / 2) != (lit % 2 == 1)
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Cnf {
    pub variables: usize,
    /// Variables from here on name a formula over earlier ones, and follow from those by unit propagation.
    pub first_named: usize,
    pub clauses: Tuples,
    /// The variables of each column of more than two values. At most one is true; a clause says that one is.
    pub choices: Vec<Range<u32>>,
    #[serde(skip)]
    index: OnceLock<Index>,
}

/// What to look at when a lit becomes true.
#[derive(Clone)]
pub(super) struct Index {
    /// The lits that clauses of two then force.
    pub forced: Tuples,
    /// The numbers of the other clauses that then lose a lit.
    pub weakened: Tuples,
    /// For each variable, the variables of its choice, or none.
    pub rivals: Vec<Range<u32>>,
}

impl Cnf {
    pub fn new(variables: usize, first_named: usize, clauses: Tuples, choices: Vec<Range<u32>>) -> Self {
        Self { variables, first_named, clauses, choices, index: OnceLock::new() }
    }

    /// The words of an assignment.
    pub fn words(&self) -> usize {
        self.variables.div_ceil(64)
    }

    pub(super) fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let (mut forced, mut weakened) =
                (vec![Vec::new(); 2 * self.variables], vec![Vec::new(); 2 * self.variables]);
            for (clause, number) in self.clauses.iter().zip(0..) {
                match *clause {
                    [a, b] => {
                        forced[a as usize ^ 1].push(b);
                        forced[b as usize ^ 1].push(a);
                    }
                    _ => clause.iter().for_each(|&lit| weakened[lit as usize ^ 1].push(number)),
                }
            }
            let mut rivals = vec![0..0; self.variables];
            for choice in &self.choices {
                rivals[choice.start as usize..choice.end as usize].fill(choice.clone());
            }
            let flat = |lists: Vec<Vec<u32>>| lists.iter().map(Vec::as_slice).collect();
            Index { forced: flat(forced), weakened: flat(weakened), rivals }
        })
    }
}
