//! Products at strength 3: doubling for any v (Chateauneuf and Kreher), and up to q copies over GF(q) (Colbourn,
//! Martirosyan, van Trung and Walker). Column (i, x) is copy x of column i.

use tway_model::{Cell, Suite};

use super::{Construction, Goal, Planner, Recipe, Spec};
use crate::field::{Field, is_prime_power};

pub(super) fn propose(planner: &mut Planner, spec: Spec) -> Vec<Recipe> {
    let v = spec.values;
    let copies = [2, v].into_iter().take(if v > 2 && is_prime_power(v) { 2 } else { 1 });
    (copies.filter(|&copies| spec.strength == 3 && spec.columns > copies.max(4)))
        .map(|copies| {
            let narrow = spec.with_columns(spec.columns.div_ceil(copies));
            let (triples, pairs) =
                (planner.best(narrow, Goal::Rows), planner.best(Spec { strength: 2, ..narrow }, Goal::Rows));
            let quadratics = if copies > 2 { (v - 1) * v * v } else { 0 };
            let rows = triples.rows + (v - 1) as f64 * pairs.rows + quadratics as f64;
            let (constants, construction) = (triples.constants, Construction::Roux { copies });
            Recipe { spec, rows, constants, construction, parts: vec![triples, pairs] }
        })
        .collect()
}

pub(super) fn build(spec: Spec, copies: usize, triples: &Suite, pairs: &Suite) -> Suite {
    let v = spec.values;
    let field = (copies > 2).then(|| Field::new(v));
    let columns = (0..spec.columns).map(|column| (column / copies, column % copies));
    let mut array = triples.select(&columns.clone().map(|(source, _)| source).collect::<Vec<_>>());
    for (slope, row) in itertools::iproduct!(1..v, pairs.rows()) {
        array.push(columns.clone().map(|(source, x)| match (&field, usize::from(row[source])) {
            (Some(field), value) => field.add(value, field.mul(slope, x)) as Cell,
            (None, value) => ((value + slope * x) % v) as Cell,
        }));
    }
    if let Some(field) = field {
        let points: Vec<_> = (0..copies).map(|x| field.evaluation(x, 3)).collect();
        for quadratic in v * v..v * v * v {
            array.push(columns.clone().map(|(_, x)| field.dot(&points[x], quadratic) as Cell));
        }
    }
    array
}
