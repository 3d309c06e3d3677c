//! Clauses, as seen from some columns.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use tway_model::{Cell, EMPTY};

use super::cnf::{Cnf, FREE, Lit};
use crate::tuples::{Literal, Literals};

/// Columns, and the clauses that their rows must satisfy. Other variables of the clauses may take any value that helps.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub sizes: Vec<usize>,
    /// Satisfiable.
    pub cnf: Arc<Cnf>,
    /// The lit of each literal.
    pub lits: Vec<Lit>,
    /// Literals that rows may hold, but that no required tuple has. In order.
    pub absent: Vec<Literal>,
    #[serde(skip)]
    literals: OnceLock<Literals>,
    #[serde(skip)]
    literal_of: OnceLock<Vec<Literal>>,
}

impl Rules {
    pub fn new(sizes: Vec<usize>, cnf: Arc<Cnf>, lits: Vec<Lit>, absent: Vec<Literal>) -> Self {
        Self { sizes, cnf, lits, absent, literals: OnceLock::new(), literal_of: OnceLock::new() }
    }

    /// Every row is valid.
    pub fn none(sizes: &[usize]) -> Self {
        Self::new(sizes.to_vec(), Arc::default(), vec![FREE; sizes.iter().sum()], Vec::new())
    }

    /// Whether every row is valid and every tuple counts.
    pub fn is_none(&self) -> bool {
        self.absent.is_empty() && self.lits.iter().all(|&lit| lit == FREE)
    }

    pub fn literals(&self) -> &Literals {
        self.literals.get_or_init(|| Literals::new(&self.sizes))
    }

    /// The literal that a lit stands for, if any.
    #[inline(always)]
    pub fn literal_of(&self, lit: Lit) -> Option<Literal> {
        let table = self.literal_of.get_or_init(|| {
            let mut table = vec![Literal::MAX; 2 * self.cnf.variables];
            self.lits
                .iter()
                .zip(0..)
                .filter(|&(&lit, _)| lit != FREE)
                .for_each(|(&lit, literal)| table[lit as usize] = literal);
            table
        });
        Some(table[lit as usize]).filter(|&literal| literal != Literal::MAX)
    }

    /// How many lits the values of a column force directly.
    pub fn demands(&self, column: usize) -> usize {
        let lits = self.lits[self.literals().range(column)].iter().filter(|&&lit| lit != FREE);
        lits.map(|&lit| self.cnf.index().forced.get(lit as usize).len()).max().unwrap_or(0)
    }

    /// The lits of those literals that have one.
    #[inline(always)]
    pub fn lits_of<'a>(&'a self, literals: &'a [Literal]) -> impl Iterator<Item = Lit> + Clone + 'a {
        literals.iter().map(|&literal| self.lits[literal as usize]).filter(|&lit| lit != FREE)
    }

    /// The literals of the cells of a row that are not empty.
    pub fn literals_in(&self, row: &[Cell]) -> Vec<Literal> {
        let cells = row.iter().enumerate().filter(|&(_, &cell)| cell != EMPTY);
        cells.map(|(column, &cell)| self.literals().of(column, cell)).collect()
    }

    /// The value that an assignment gives a column, unless the column is free.
    pub fn value_in(&self, assignment: &[u64], column: usize) -> Option<Cell> {
        let lits = &self.lits[self.literals().range(column)];
        lits.iter().position(|&lit| lit != FREE && super::is_true(assignment, lit)).map(|value| value as Cell)
    }

    /// The same clauses, seen from some of the columns, each with some of its values.
    pub fn restricted<V: IntoIterator<Item = Cell>>(&self, columns: impl IntoIterator<Item = (usize, V)>) -> Self {
        let mut view = Self::new(Vec::new(), self.cnf.clone(), Vec::new(), Vec::new());
        for (column, values) in columns {
            let before = view.lits.len();
            for literal in values.into_iter().map(|value| self.literals().of(column, value)) {
                if self.absent.binary_search(&literal).is_ok() {
                    view.absent.push(view.lits.len() as Literal);
                }
                view.lits.push(self.lits[literal as usize]);
            }
            view.sizes.push(view.lits.len() - before);
        }
        view
    }

    pub fn select(&self, columns: &[usize]) -> Self {
        self.restricted(columns.iter().map(|&column| (column, 0..self.sizes[column] as Cell)))
    }
}
