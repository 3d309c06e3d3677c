use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;
use tway_model::{Cell, EMPTY, Source};

use super::*;

fn random_case(seed: u64, columns: usize) -> (Model, Suite) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let sizes = (0..columns).map(|_| rng.u16(1..=4)).collect_vec();
    let suite =
        Suite::from_fn(
            rng.usize(0..25),
            columns,
            |_, column| if rng.u8(..30) == 0 { EMPTY } else { rng.u16(..sizes[column]) },
        );
    (Model::from_notation(&sizes.iter().join(" ")).unwrap(), suite)
}

/// Always takes the best of the rows that are left, and of equals the earliest.
fn greedy(suite: &Suite, score: impl Fn(&[&[Cell]], &[Cell]) -> f64) -> Vec<&[Cell]> {
    let (mut left, mut chosen) = (suite.rows().collect_vec(), Vec::new());
    while let Some(best) = (0..left.len()).max_by_key(|&place| (score(&chosen, left[place]).to_bits(), Reverse(place)))
    {
        chosen.push(left.remove(best));
    }
    chosen
}

#[test]
fn similarity_matches_its_definition() {
    for seed in 0..30 {
        let (model, suite) = random_case(seed, 3 + 5 * seed as usize);
        let expected = greedy(&suite, |chosen, row| {
            let selected = row.iter().zip(model.sizes()).filter(|&(&cell, size)| cell == 1 && size <= 3).count();
            chosen.iter().map(|other| row.iter().zip(*other).filter(|(a, b)| a != b).count()).min().unwrap_or(selected)
                as f64
        });
        assert_eq!(Order::Similarity.apply(&model, &suite, 2, None).suite.rows().collect_vec(), expected);
    }
}

#[test]
fn coverage_matches_its_definition_with_and_without_costs() {
    for seed in 0..40 {
        let strength = 1 + seed as usize % 4;
        let (model, suite) = random_case(seed, if strength < 3 { 40 } else { 6 });
        let text =
            "base = 1\nterms = [{ when = 'p1 == 0', add = 3 }]\nsetups = [{ parameters = ['p2', 'p3'], cost = 8 }]";
        let cost = (seed % 3 == 0).then(|| Cost::read(&Source::new("cost", text), &model).unwrap());
        let tuples = |row: &[Cell]| {
            row.iter().copied().enumerate().filter(|&(_, cell)| cell != EMPTY).combinations(strength).collect_vec()
        };
        let price = |rows: &[&[Cell]]| {
            let rows = Suite::from_fn(rows.len(), suite.columns(), |row, column| rows[row][column]);
            cost.as_ref().map_or(rows.len() as f64, |cost| cost.of_suite(&model, &rows))
        };
        let expected = greedy(&suite, |chosen, row| {
            let covered: HashSet<_> = chosen.iter().flat_map(|row| tuples(row)).collect();
            tuples(row).iter().filter(|tuple| !covered.contains(*tuple)).count() as f64
                / (price(&[chosen, &[row]].concat()) - price(chosen))
        });
        assert_eq!(
            Order::Coverage.apply(&model, &suite, strength, cost.as_ref()).suite.rows().collect_vec(),
            expected,
            "{seed}"
        );
    }
}
