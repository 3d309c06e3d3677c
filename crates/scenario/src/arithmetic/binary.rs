//! The exact procedure of last resort: unknowns as binary numbers, for the SAT solver.

use std::cell::Cell;
use std::collections::BTreeMap;

use batsat::{Callbacks, Lit, SolverInterface, SolverOpts, lbool};
use tway_jobs::{Control, Failure};

use super::formula::{Formula, Linear, Span, Unknown};

/// The solver asks whether to stop about once for each decision.
const MAX_DECISIONS: u64 = 2_000_000;

struct Allowance<'a> {
    control: Control<'a>,
    used: Cell<u64>,
}

impl Callbacks for Allowance<'_> {
    fn stop(&self) -> bool {
        self.used.replace(self.used.get() + 1) > MAX_DECISIONS || self.control.check().is_err()
    }
}

struct Circuit<'a> {
    sat: batsat::Solver<Allowance<'a>>,
    control: Control<'a>,
    no: Lit,
    spans: &'a [Span],
    /// Each unknown's distance from its least value, lowest bit first.
    numbers: BTreeMap<Unknown, Vec<Lit>>,
}

/// The least or the greatest value of an unknown in any solution, or `None` if there is no solution.
pub fn extreme(
    formulas: &[Formula],
    spans: &[Span],
    unknown: Unknown,
    least: bool,
    control: &Control,
) -> Result<Option<i64>, Failure> {
    let mut circuit = Circuit::new(formulas, spans, control);
    let (bits, mut assumed, mut value) = (circuit.number(unknown), Vec::new(), spans[unknown].0);
    if !circuit.solve(&[])? {
        return Ok(None);
    }
    let mut best = circuit.values(&bits);
    for (place, &bit) in bits.iter().enumerate().rev() {
        assumed.push(bit ^ least);
        if best[place] == least && circuit.solve(&assumed)? {
            best = circuit.values(&bits);
        }
        assumed.pop();
        assumed.push(bit ^ !best[place]);
        value += i64::from(best[place]) << place;
    }
    Ok(Some(value))
}

pub fn is_satisfiable(formulas: &[Formula], spans: &[Span], control: &Control) -> Result<bool, Failure> {
    Circuit::new(formulas, spans, control).solve(&[])
}

impl<'a> Circuit<'a> {
    fn new(formulas: &[Formula], spans: &'a [Span], control: &Control<'a>) -> Self {
        let mut sat = batsat::Solver::new(SolverOpts::default(), Allowance { control: *control, used: Cell::new(0) });
        let no = Lit::new(sat.new_var_default(), true);
        let mut circuit = Self { sat, control: *control, no, spans, numbers: BTreeMap::new() };
        circuit.clause(&[!no]);
        for formula in formulas {
            let holds = circuit.formula(formula);
            circuit.clause(&[holds]);
        }
        circuit
    }

    fn solve(&mut self, assumed: &[Lit]) -> Result<bool, Failure> {
        let answer = self.sat.solve_limited(assumed);
        if answer == lbool::UNDEF {
            self.control.check()?;
            return Err(Failure::TooLarge(format!(
                "the arithmetic of a trace is over the limit of {MAX_DECISIONS} decisions; use a guide or a smaller depth"
            )));
        }
        Ok(answer == lbool::TRUE)
    }

    fn values(&self, bits: &[Lit]) -> Vec<bool> {
        bits.iter().map(|&bit| self.sat.value_lit(bit) == lbool::TRUE).collect()
    }

    fn fresh(&mut self) -> Lit {
        Lit::new(self.sat.new_var_default(), true)
    }

    fn clause(&mut self, lits: &[Lit]) {
        self.sat.add_clause_reuse(&mut lits.to_vec());
    }

    fn majority(&mut self, a: Lit, b: Lit, c: Lit) -> Lit {
        let pairs = [(a, b, c), (a, c, b), (b, c, a)];
        if let Some((x, y, third)) = pairs.into_iter().find(|(x, y, _)| x.var() == y.var()) {
            return if x == y { x } else { third };
        }
        let out = self.fresh();
        for (x, y, _) in pairs {
            self.clause(&[!x, !y, out]);
            self.clause(&[x, y, !out]);
        }
        out
    }

    fn differ(&mut self, a: Lit, b: Lit) -> Lit {
        if let Some((known, other)) = [(a, b), (b, a)].into_iter().find(|(x, _)| x.var() == self.no.var()) {
            return other ^ (known != self.no);
        }
        let out = self.fresh();
        [[a, b, !out], [!a, !b, !out], [a, !b, out], [!a, b, out]].iter().for_each(|clause| self.clause(clause));
        out
    }

    fn constant(&self, value: u64) -> Vec<Lit> {
        (0..u64::BITS - value.leading_zeros()).map(|place| self.no ^ (value >> place & 1 == 1)).collect()
    }

    fn columns(&self, a: &[Lit], b: &[Lit]) -> Vec<(Lit, Lit)> {
        let bit = |bits: &[Lit], place: usize| bits.get(place).copied().unwrap_or(self.no);
        (0..a.len().max(b.len())).map(|place| (bit(a, place), bit(b, place))).collect()
    }

    fn sum(&mut self, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        let (mut carry, mut bits) = (self.no, Vec::new());
        for (a, b) in self.columns(a, b) {
            let half = self.differ(a, b);
            bits.push(self.differ(half, carry));
            carry = self.majority(a, b, carry);
        }
        bits.extend((carry != self.no).then_some(carry));
        bits
    }

    fn at_most(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        self.columns(a, b).into_iter().fold(!self.no, |below, (a, b)| self.majority(!a, b, below))
    }

    fn number(&mut self, unknown: Unknown) -> Vec<Lit> {
        if !self.numbers.contains_key(&unknown) {
            let width = self.constant(self.spans[unknown].1.abs_diff(self.spans[unknown].0));
            let bits: Vec<_> = width.iter().map(|_| self.fresh()).collect();
            let fits = self.at_most(&bits, &width);
            self.clause(&[fits]);
            self.numbers.insert(unknown, bits);
        }
        self.numbers[&unknown].clone()
    }

    /// Compares the sum of the positive parts with that of the negative ones.
    fn inequality(&mut self, term: &Linear) -> Lit {
        let base =
            term.terms.iter().fold(term.constant, |sum, &(unknown, factor)| sum + factor * self.spans[unknown].0);
        let mut sides = [Vec::new(), Vec::new()];
        sides[usize::from(base < 0)] = self.constant(base.unsigned_abs());
        for &(unknown, factor) in &term.terms {
            let (bits, side) = (self.number(unknown), &mut sides[usize::from(factor < 0)]);
            for shift in (0..63).filter(|shift| factor.abs() >> shift & 1 == 1) {
                *side = self.sum(side, &[&vec![self.no; shift][..], &bits].concat());
            }
        }
        self.at_most(&sides[0], &sides[1])
    }

    /// A lit that implies the formula, which is enough since formulas have no negation.
    fn formula(&mut self, formula: &Formula) -> Lit {
        let items = match formula {
            Formula::AtMostZero(term) => return self.inequality(term),
            Formula::All(items) | Formula::Any(items) => items,
        };
        let (out, lits): (_, Vec<_>) = (self.fresh(), items.iter().map(|item| self.formula(item)).collect());
        match formula {
            Formula::All(_) => lits.into_iter().for_each(|lit| self.clause(&[!out, lit])),
            _ => self.clause(&[&[!out], &lits[..]].concat()),
        }
        out
    }
}
