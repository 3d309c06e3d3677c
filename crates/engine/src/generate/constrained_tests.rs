//! Random small problems with every feature, against a list of all their valid rows.

use std::collections::BTreeSet;

use itertools::Itertools;
use tway_jobs::{Control, run_inline};
use tway_model::problem::{Component, Gate, Group, Logic, Seed, Signal};
use tway_model::{Cell, Cost, EMPTY, Model, Problem, Source, Suite};

use super::*;
use crate::rng::Rng;
use crate::structure::circuit;
use crate::{Breach, Pricing, Verify, VerifyRequest, naive};

type Tuple = Vec<(usize, Cell)>;

fn holds(logic: &Logic, signal: Signal, row: &[Cell]) -> bool {
    signal.is_negated()
        != match &logic.gates[signal.gate()] {
            Gate::In { column, values } => values.contains(&row[*column]),
            Gate::And(inputs) => inputs.iter().all(|&input| holds(logic, input, row)),
        }
}

fn negatives(problem: &Problem, row: &[Cell]) -> Vec<usize> {
    problem.negative.iter().filter(|&&(column, value)| row[column] == value).map(|&(column, _)| column).collect()
}

fn is_valid(problem: &Problem, row: &[Cell]) -> bool {
    negatives(problem, row).len() < 2 && problem.logic.rules.iter().all(|&rule| holds(&problem.logic, rule, row))
}

fn all_rows(problem: &Problem) -> impl Iterator<Item = Vec<Cell>> {
    problem.sizes.iter().map(|&size| 0..size as Cell).multi_cartesian_product()
}

/// The tuples of a group that some rows cover.
fn covered<'a>(problem: &Problem, group: &Group, rows: impl Iterator<Item = &'a [Cell]>) -> BTreeSet<Tuple> {
    let sets =
        group.columns.iter().copied().sorted().combinations(group.strength.min(group.columns.len())).collect_vec();
    let tuples = rows.filter(|row| is_valid(problem, row)).flat_map(|row| {
        let sets = sets.iter().filter(|set| negatives(problem, row).iter().all(|column| set.contains(column)));
        sets.map(|set| set.iter().map(|&column| (column, row[column])).collect_vec()).collect_vec()
    });
    tuples
        .filter(|tuple: &Tuple| !tuple.is_empty() && !tuple.iter().any(|cell| problem.absent.contains(cell)))
        .collect()
}

/// The required and the missing tuples, added up over the groups.
fn naive_counts(problem: &Problem, suite: &Suite) -> (u128, u128) {
    let all = all_rows(problem).collect_vec();
    problem.groups.iter().chain([&structure::main_group(problem, problem.strength)]).fold(
        (0, 0),
        |(required, missing), group| {
            let (possible, held) =
                (covered(problem, group, all.iter().map(Vec::as_slice)), covered(problem, group, suite.rows()));
            (required + possible.len() as u128, missing + (possible.len() - held.len()) as u128)
        },
    )
}

/// The same counts from a report.
fn demanded_counts(coverage: &Coverage) -> (u128, u128) {
    let levels = coverage.levels.iter().filter(|level| level.demanded);
    levels.fold((0, 0), |(required, missing), level| (required + level.required, missing + level.missing))
}

fn random_signal(logic: &mut Logic, sizes: &[usize], depth: usize, rng: &mut Rng) -> Signal {
    let signal = if depth == 0 {
        let column = rng.below(sizes.len());
        let first = rng.below(sizes[column]) as Cell;
        circuit::is_in(
            logic,
            column,
            (first..sizes[column] as Cell).filter(|&value| value == first || rng.below(4) == 0).collect(),
        )
    } else {
        let inputs = (0..2 + rng.below(3)).map(|_| random_signal(logic, sizes, depth - 1, rng)).collect();
        circuit::all(logic, inputs)
    };
    if depth > 0 || rng.below(2) == 0 { !signal } else { signal }
}

fn random_columns(columns: usize, rng: &mut Rng) -> Vec<usize> {
    let mut all = (0..columns).collect_vec();
    rng.shuffle(&mut all);
    all[..1 + rng.below(columns.min(4))].to_vec()
}

fn random_problem(rng: &mut Rng) -> Problem {
    let sizes = (0..3 + rng.below(4)).map(|_| [1, 2, 2, 2, 3, 4][rng.below(6)]).collect_vec();
    let mut problem = Problem::plain(sizes.clone(), 1 + rng.below(3));
    for _ in 0..rng.below(6) {
        let rule = random_signal(&mut problem.logic, &sizes, [1, 1, 1, 2, 3, 4][rng.below(6)], rng);
        problem.logic.rules.push(rule);
    }
    if let (Some([a, b]), 0) = (sizes.iter().positions(|&size| size == 2).next_array(), rng.below(3)) {
        for value in [0, 1] {
            let apart = !circuit::is_row(&mut problem.logic, &[a, b], &[value, value]);
            problem.logic.rules.push(apart);
        }
    }
    for _ in 0..rng.below(5).saturating_sub(2) {
        problem.groups.push(Group { columns: random_columns(sizes.len(), rng), strength: 1 + rng.below(3) });
    }
    let (with_absent, with_negative, with_left_out) = (rng.below(4) == 0, rng.below(4) == 0, rng.below(4) == 0);
    for (column, &size) in sizes.iter().enumerate() {
        match rng.below(4) {
            0 if with_absent && size > 1 => problem.absent.push((column, size as Cell - 1)),
            1 | 2 if with_negative && size > 1 => problem.negative.push((column, 0)),
            3 if with_left_out => problem.left_out.push(column),
            _ => {}
        }
    }
    problem
}

fn run(request: GenerateRequest) -> Outcome {
    let shown = format!("{request:?}");
    Generate::start(request)
        .and_then(|job| run_inline(job, &Control::detached()))
        .unwrap_or_else(|failure| panic!("{failure}: {shown}"))
}

fn request(problem: &Problem, case: usize) -> GenerateRequest {
    GenerateRequest::new(
        problem.clone(),
        Options { seed: case as u64, limit: Limit::Effort(case as u8 % 4), method: Method::Auto },
    )
}

#[test]
fn a_suite_grown_around_its_core_is_valid_and_complete() {
    let mut problem = Problem::plain([vec![5; 5], vec![4; 2], vec![2; 30]].concat(), 2);
    problem.sizes[0] = 6;
    let forbidden = circuit::is_row(&mut problem.logic, &[1, 10], &[0, 0]);
    problem.logic.rules.push(!forbidden);
    let mut job = Generate::start(request(&problem, 1)).unwrap();
    let mut steps = Vec::new();
    while let Some(round) = job.round() {
        let tasks = round.batches.iter().flat_map(|batch| batch.tasks.iter().map(move |task| (&batch.work, task)));
        let outputs = tasks.map(|(work, task)| work.run_encoded(task, &Control::detached()).unwrap()).collect();
        job.absorb(&mut Outputs::new(outputs), &Clock::default()).unwrap();
        steps.push(round.step);
    }
    assert!(steps.iter().filter(|step| *step == "grow").count() > 1, "there was no second start: {steps:?}");
    let Outcome::Suite(generated) = job.outcome().unwrap() else { panic!("no suite") };
    assert!(generated.suite.rows().all(|row| is_valid(&problem, row)));
    let shape = Shape { sizes: problem.sizes.clone(), strength: 2 };
    assert_eq!(naive::missing(&shape, &generated.suite).len(), 1, "only the forbidden pair is missing");
}

#[test]
fn more_effort_never_gives_more_rows() {
    let (mut rng, mut smaller) = (Rng::new(8), 0);
    for case in 0..8 {
        let mut problem = Problem::plain((0..14).map(|_| 3 + rng.below(case % 3 + 1)).collect(), 2 + case % 2);
        let forbidden = circuit::is_row(&mut problem.logic, &[0, 1], &[0, 0]);
        problem.logic.rules.push(!forbidden);
        let rows = |effort| {
            let options = Options { seed: case as u64, limit: Limit::Effort(effort), method: Method::Auto };
            crate::generate(problem.clone(), options).unwrap().suite.len()
        };
        let rows = (0..=3).map(rows).collect_vec();
        assert!(rows.iter().rev().is_sorted(), "{rows:?}");
        smaller += usize::from(rows[3] < rows[1]);
    }
    assert!(smaller > 0);
}

#[test]
fn suites_are_valid_and_complete_and_conflicts_are_real() {
    let (mut rng, mut solved, mut conflicts) = (Rng::new(1), 0, 0);
    for case in 0..600 {
        let mut problem = random_problem(&mut rng);
        if case % 7 == 0 {
            problem.weights.push((0, (1..=problem.sizes[0] as u32).collect()));
        }
        match run(request(&problem, case)) {
            Outcome::Suite(generated) => {
                assert!(generated.suite.rows().all(|row| is_valid(&problem, row)), "{problem:?}");
                assert_eq!(naive_counts(&problem, &generated.suite), (generated.coverage.required, 0), "{problem:?}");
                assert!(generated.lower_bound <= generated.suite.len() as u64, "{problem:?}");
                let is_possible = |(column, value): (usize, Cell)| {
                    all_rows(&problem).any(|row| row[column] == value && is_valid(&problem, &row))
                };
                let values = problem
                    .sizes
                    .iter()
                    .enumerate()
                    .flat_map(|(column, &size)| (0..size as Cell).map(move |value| (column, value)));
                assert_eq!(
                    generated.coverage.impossible_values,
                    values.filter(|&value| !is_possible(value) && !problem.absent.contains(&value)).collect_vec()
                );
                solved += 1;
            }
            Outcome::NoValidRow(breaches) => {
                let rules = breaches.iter().filter_map(|breach| {
                    if let Breach::Constraint(rule) = breach { Some(problem.logic.rules[*rule]) } else { None }
                });
                problem.logic.rules = rules.collect();
                assert!(
                    !all_rows(&problem).any(|row| is_valid(&problem, &row) && negatives(&problem, &row).is_empty()),
                    "{problem:?}"
                );
                conflicts += 1;
            }
            Outcome::Rejected(_) => panic!("no rows were given"),
        }
    }
    assert!(solved > 300 && conflicts > 10, "{solved} solved, {conflicts} conflicts");
}

#[test]
fn verification_counts_what_a_list_of_all_rows_counts() {
    let mut rng = Rng::new(2);
    for _ in 0..400 {
        let (problem, rows) = (random_problem(&mut rng), rng.below(12));
        let suite = naive::random_suite(&mut rng, &problem.sizes, rows);
        let job = Verify::start(VerifyRequest { problem: problem.clone(), suite: suite.clone(), list: 5 }).unwrap();
        let coverage = run_inline(job, &Control::detached()).unwrap();
        assert_eq!(demanded_counts(&coverage), naive_counts(&problem, &suite), "{problem:?} {suite:?}");
        assert_eq!(coverage.listed.len() as u128, coverage.missing.min(5));
        let invalid = suite.rows().positions(|row| !is_valid(&problem, row));
        assert!(invalid.eq(coverage.invalid_rows.iter().map(|invalid| invalid.row)));
    }
}

#[test]
fn given_rows_are_kept_in_order_or_reported() {
    let mut rng = Rng::new(3);
    for case in 0..400 {
        let (problem, rows) = (random_problem(&mut rng), 1 + rng.below(5));
        let mut given = naive::random_suite(&mut rng, &problem.sizes, rows);
        given.rows_mut().flatten().filter(|_| rng.below(2) == 0).for_each(|cell| *cell = EMPTY);
        let extends =
            |row: &[Cell], given: &[Cell]| given.iter().zip(row).all(|(&given, &cell)| given == EMPTY || given == cell);
        let can_be_filled =
            |given: &[Cell]| all_rows(&problem).any(|row| extends(&row, given) && is_valid(&problem, &row));
        let Outcome::Suite(generated) =
            run(GenerateRequest { given: Some(given.clone()), skip_invalid: true, ..request(&problem, case) })
        else {
            continue;
        };
        assert!(
            given.rows().positions(|row| !can_be_filled(row)).eq(generated.rejected.iter().map(|invalid| invalid.row))
        );
        assert!(
            given
                .rows()
                .filter(|row| can_be_filled(row))
                .zip(generated.suite.rows())
                .all(|(given, row)| extends(row, given))
        );
        assert_eq!(naive_counts(&problem, &generated.suite).1, 0, "{problem:?}");
    }
}

#[test]
fn a_limit_on_rows_is_kept_and_its_share_is_true() {
    let mut rng = Rng::new(4);
    for case in 0..200 {
        let (problem, most) = (random_problem(&mut rng), 1 + rng.below(6));
        let Outcome::Suite(generated) = run(GenerateRequest { max_rows: Some(most), ..request(&problem, case) }) else {
            continue;
        };
        assert!(generated.suite.len() <= most && generated.suite.rows().all(|row| is_valid(&problem, row)));
        assert_eq!(naive_counts(&problem, &generated.suite), demanded_counts(&generated.coverage));
    }
    // Five rows of an orthogonal array share no pair.
    let Outcome::Suite(generated) = run(GenerateRequest {
        max_rows: Some(5),
        ..GenerateRequest::new(Problem::plain(vec![3; 4], 2), Options::default())
    }) else {
        panic!()
    };
    assert_eq!(generated.coverage.missing, 54 - 30);
}

#[test]
fn a_cost_is_never_above_that_of_the_plain_suite_and_nothing_is_lost() {
    let (mut rng, mut cheaper) = (Rng::new(6), 0);
    for case in 0..150 {
        let mut problem = random_problem(&mut rng);
        let model = Model::from_notation(&problem.sizes.iter().join(" ")).unwrap();
        let text = format!(
            "base = 1\nterms = [{{ when = 'p3 == 0', add = 9 }}]\nsetups = [{{ parameters = ['p1', 'p2'], cost = {} }}]",
            case % 3 * 20
        );
        let cost = Cost::read(&Source::new("cost.toml", text), &model).unwrap();
        if case % 4 == 0 {
            problem.left_out.clear();
            problem.components.push(Component {
                name: "a".into(),
                columns: vec![1, 2],
                seed: Seed::Strength(2),
                inner: Vec::new(),
            });
        }
        let given = (case % 5 == 0).then(|| naive::random_suite(&mut rng, &problem.sizes, 2));
        let request = GenerateRequest {
            given,
            skip_invalid: true,
            cost: Some(Pricing::new(&model, cost.clone())),
            options: Options { limit: Limit::Effort(if case % 7 == 0 { 0 } else { 4 }), ..Options::default() },
            ..request(&problem, case)
        };
        let Outcome::Suite(generated) = run(request) else { continue };
        let (price, plain) = generated.prices.unwrap();
        assert!(case % 5 == 0 || generated.suite.rows().all_unique());
        assert_eq!(price.total, cost.of_suite(&model, &generated.suite));
        assert!(price.total <= plain.total && naive_counts(&problem, &generated.suite).1 == 0, "{problem:?}");
        cheaper += usize::from(price.total < plain.total);
    }
    assert!(cheaper > 7, "{cheaper}");
}

#[test]
fn base_choice_changes_as_few_other_values_as_any_valid_row_does() {
    let (mut rng, mut adjusted) = (Rng::new(7), 0);
    for case in 0..400 {
        let problem = Problem { absent: Vec::new(), negative: Vec::new(), ..random_problem(&mut rng) };
        let base_tests = naive::random_suite(&mut rng, &problem.sizes, 1);
        let Outcome::Suite(generated) =
            run(GenerateRequest { base_tests: Some(base_tests.clone()), ..request(&problem, case) })
        else {
            continue;
        };
        let distance = |a: &[Cell], b: &[Cell]| a.iter().zip(b).filter(|(a, b)| a != b).count();
        let (valid, base) =
            (all_rows(&problem).filter(|row| is_valid(&problem, row)).collect_vec(), generated.suite.row(0));
        assert_eq!(
            valid.iter().map(|row| distance(row, base_tests.row(0))).min(),
            Some(distance(base, base_tests.row(0)))
        );
        for (column, value) in problem
            .sizes
            .iter()
            .enumerate()
            .flat_map(|(column, &size)| (0..size as Cell).map(move |value| (column, value)))
        {
            let nearest = |rows: Vec<&[Cell]>| {
                rows.into_iter().filter(|row| row[column] == value).map(|row| distance(row, base)).min()
            };
            assert_eq!(
                nearest(generated.suite.rows().collect()),
                nearest(valid.iter().map(Vec::as_slice).collect()),
                "{problem:?}"
            );
        }
        adjusted += generated.adjusted.len();
    }
    assert!(adjusted > 100, "{adjusted}");
}

#[test]
fn every_kind_of_request_survives_saving_and_wrapping_up() {
    let mut rng = Rng::new(8);
    for case in 0..120 {
        let mut request = request(&random_problem(&mut rng), case);
        let model = Model::from_notation(&request.problem.sizes.iter().join(" ")).unwrap();
        let cost = Source::new("cost.toml", "base = 0.1\nsetups = [{ parameters = ['p1'], cost = 7.3 }]");
        match case % 5 {
            0 => request.cost = Some(Pricing::new(&model, Cost::read(&cost, &model).unwrap())),
            1 => request.max_rows = Some(3),
            2 => request.base_tests = Some(naive::random_suite(&mut rng, &request.problem.sizes, 2)),
            3 => {
                let component =
                    Component { name: "a".into(), columns: vec![0, 2], seed: Seed::Strength(1), inner: Vec::new() };
                request.problem = Problem { left_out: Vec::new(), components: vec![component], ..request.problem };
            }
            _ => {}
        }
        assert_eq!(tests::outcome_from_bytes(&request, u32::MAX), Ok(run(request.clone())));
        // Any suite that it gives has passed its proof, which would otherwise be a fault.
        let early = tests::outcome_from_bytes(&request, 1 + rng.below(5) as u32);
        assert!(matches!(early, Ok(_) | Err(Failure::Stopped)), "{early:?}");
    }
}

#[test]
fn weights_decide_the_cells_that_cover_nothing_new() {
    let problem = Problem { weights: vec![(2, vec![1, 50])], ..Problem::plain(vec![8, 8, 2], 2) };
    let Outcome::Suite(generated) = run(request(&problem, 1)) else { panic!() };
    assert!(generated.suite.rows().filter(|row| row[2] == 1).count() > 45);
}

#[test]
fn composed_suites_have_whole_tests_and_lose_no_tuple() {
    let (mut rng, mut solved) = (Rng::new(5), 0);
    for case in 0..400 {
        let mut problem = Problem { left_out: Vec::new(), ..random_problem(&mut rng) };
        for number in 0..1 + rng.below(2) {
            let columns = random_columns(problem.sizes.len(), &mut rng);
            let inner = Component {
                name: "inner".into(),
                columns: columns[..columns.len().div_ceil(2)].to_vec(),
                seed: Seed::Strength(2),
                inner: Vec::new(),
            };
            let seed = match rng.below(4) {
                0 => Seed::Tests(naive::random_suite(
                    &mut rng,
                    &columns.iter().map(|&column| problem.sizes[column]).collect_vec(),
                    3,
                )),
                strength => Seed::Strength(strength),
            };
            problem.components.push(Component {
                name: number.to_string(),
                columns,
                seed,
                inner: Vec::from_iter((case % 3 == 0).then_some(inner)),
            });
        }
        let given = (case % 5 == 0).then(|| naive::random_suite(&mut rng, &problem.sizes, 2));
        let Outcome::Suite(generated) = run(GenerateRequest { given, skip_invalid: true, ..request(&problem, case) })
        else {
            continue;
        };
        let mut flat =
            Problem { strength: structure::components::inherited_group(&problem).strength, ..problem.clone() };
        structure::components::require_given_tests(&mut flat);
        assert!(generated.suite.rows().all(|row| is_valid(&flat, row)), "{problem:?}");
        assert_eq!(naive_counts(&flat, &generated.suite).1, 0, "{problem:?}");
        assert!(generated.lower_bound <= generated.suite.len() as u64, "{problem:?}");
        solved += 1;
    }
    assert!(solved > 200, "{solved}");
}

#[test]
fn a_problem_with_a_number_out_of_range_is_refused() {
    let plain = Problem::plain(vec![2; 3], 2);
    let logic = Logic { gates: vec![Gate::And(vec![Signal::of(0)])], rules: Vec::new() };
    for problem in [
        Problem { logic, ..plain.clone() },
        Problem { left_out: vec![3], ..plain.clone() },
        Problem { negative: vec![(0, 2)], ..plain },
    ] {
        assert!(matches!(Generate::start(request(&problem, 0)), Err(Failure::Invalid(_))));
    }
}
