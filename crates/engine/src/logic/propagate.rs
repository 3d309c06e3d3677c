//! Unit propagation.

use super::cnf::{Cnf, Lit};
use super::index::Index;
use crate::bits;

pub(crate) struct Propagator<'a> {
    cnf: &'a Cnf,
    index: &'a Index,
    holds: Vec<bool>,
    trail: Vec<Lit>,
    /// How much of the trail follows from the clauses alone.
    root: usize,
}

impl<'a> Propagator<'a> {
    /// The clauses must be satisfiable.
    pub fn new(cnf: &'a Cnf) -> Self {
        let mut propagator =
            Self { cnf, index: cnf.index(), holds: vec![false; 2 * cnf.variables], trail: Vec::new(), root: 0 };
        propagator.implied(cnf.clauses.iter().filter(|clause| clause.len() == 1).map(|clause| clause[0]));
        propagator.root = propagator.trail.len();
        propagator
    }

    /// What follows from the clauses alone.
    pub fn settled(&self) -> &[Lit] {
        &self.trail[..self.root]
    }

    /// What else follows from some lits, with those. `None` if they contradict the clauses.
    pub fn implied(&mut self, lits: impl IntoIterator<Item = Lit>) -> Option<&[Lit]> {
        self.trail.drain(self.root..).for_each(|lit| self.holds[lit as usize] = false);
        lits.into_iter().try_for_each(|lit| self.assign(lit))?;
        // A value rules out all its rivals, and each would search their long clause again for that value.
        let (mut next, mut satisfied) = (self.root, &[][..]);
        while let Some(&lit) = self.trail.get(next) {
            next += 1;
            self.index.forced.get(lit as usize).iter().try_for_each(|&forced| self.assign(forced))?;
            if lit % 2 == 0 {
                let rivals = self.index.rivals[lit as usize / 2].clone().filter(|&rival| rival != lit / 2);
                rivals.into_iter().try_for_each(|rival| self.assign(2 * rival + 1))?;
            }
            let mut weakened = self.index.weakened.get(lit as usize);
            if weakened == satisfied {
                continue;
            }
            let mut all_hold = Some(weakened);
            while let Some(clause) =
                self.index.next_unsatisfied(&mut weakened, |other| self.holds[other as usize], &mut 0)
            {
                all_hold = None;
                let mut open =
                    self.index.clauses.get(clause as usize).iter().filter(|&&other| !self.holds[other as usize ^ 1]);
                if let (first, None) = (*open.next()?, open.next()) {
                    self.assign(first)?;
                }
            }
            satisfied = all_hold.filter(|clauses| !clauses.is_empty()).unwrap_or(satisfied);
        }
        Some(&self.trail[self.root..])
    }

    /// The whole assignment that the lits of a valid row stand for.
    pub fn assignment(&mut self, lits: impl IntoIterator<Item = Lit>) -> Option<Vec<u64>> {
        self.implied(lits)?;
        let mut assignment = vec![0; self.cnf.words()];
        self.trail.iter().filter(|&lit| lit % 2 == 0).for_each(|&lit| bits::set(&mut assignment, lit as usize / 2));
        Some(assignment)
    }

    #[inline(always)]
    fn assign(&mut self, lit: Lit) -> Option<()> {
        if self.holds[lit as usize ^ 1] {
            return None;
        }
        if !std::mem::replace(&mut self.holds[lit as usize], true) {
            self.trail.push(lit);
        }
        Some(())
    }
}
