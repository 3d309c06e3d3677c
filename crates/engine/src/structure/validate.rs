//! Checks a problem, which may come from anywhere, before anything indexes by it.

use itertools::Itertools;
use tway_jobs::Failure;
use tway_model::problem::{Component, Gate, Seed};
use tway_model::{Cell, EMPTY, Problem};

use crate::{MAX_STRENGTH, Shape};

const MAX_NESTING: usize = 100;

pub(crate) fn validate(problem: &Problem) -> Result<(), Failure> {
    Shape::of(problem)?;
    let Problem { sizes, logic, .. } = problem;
    let is_value = |&(column, value): &(usize, Cell)| sizes.get(column).is_some_and(|&size| usize::from(value) < size);
    let is_gate = |(number, gate): (usize, &Gate)| match gate {
        Gate::In { column, values } => {
            *column < sizes.len()
                && values.is_sorted_by(|a, b| a < b)
                && values.iter().all(|&value| is_value(&(*column, value)))
        }
        Gate::And(inputs) => inputs.iter().all(|input| input.gate() < number),
    };
    let is_weighted = |(column, weights): &(usize, Vec<u32>)| sizes.get(*column) == Some(&weights.len());
    let checks = [
        (
            "logic",
            logic.gates.iter().enumerate().all(is_gate)
                && logic.rules.iter().all(|rule| rule.gate() < logic.gates.len()),
        ),
        ("left_out", are_columns(&problem.left_out, sizes)),
        (
            "groups",
            problem.groups.iter().all(|group| are_columns(&group.columns, sizes) && is_strength(group.strength)),
        ),
        ("components", problem.components.iter().all(|component| is_component(component, sizes, 0))),
        ("absent", problem.absent.iter().all(is_value)),
        ("negative", problem.negative.iter().all(is_value) && problem.negative.iter().all_unique()),
        ("weights", problem.weights.iter().all(is_weighted)),
    ];
    match checks.iter().find(|(_, holds)| !holds) {
        Some((field, _)) => {
            Err(Failure::Invalid(format!("`{field}` of the problem has a column, value or strength out of range")))
        }
        None => Ok(()),
    }
}

fn is_strength(strength: usize) -> bool {
    (1..=MAX_STRENGTH).contains(&strength)
}

fn are_columns(columns: &[usize], sizes: &[usize]) -> bool {
    columns.iter().all(|&column| column < sizes.len()) && columns.iter().all_unique()
}

fn is_component(Component { columns, seed, inner, .. }: &Component, sizes: &[usize], depth: usize) -> bool {
    let is_seed = || match seed {
        Seed::Strength(strength) => is_strength(*strength),
        Seed::Tests(tests) => {
            let whole = !tests.is_empty() && tests.rows().all(|row| !row.contains(&EMPTY));
            whole && tests.fits(&columns.iter().map(|&column| sizes[column]).collect_vec())
        }
    };
    let is_inner = |part: &Component| {
        part.columns.iter().all(|column| columns.contains(column)) && is_component(part, sizes, depth + 1)
    };
    depth < MAX_NESTING && !columns.is_empty() && are_columns(columns, sizes) && is_seed() && inner.iter().all(is_inner)
}
