//! Plans, suspects and localisation against slow, obvious twins.

mod planted;

use std::collections::BTreeSet;

use itertools::Itertools;
use planted::{Trial, holds};
use tway_campaign::{Load, Plan, Position, Suspects, Tests, locate, relay};
use tway_model::{Cell, Model, Source, Suite};

fn tests(text: &str) -> Tests {
    Tests::read(&Source::new("suite", text)).unwrap()
}

#[test]
fn an_id_comes_from_the_values_and_never_changes() {
    let first = tests("os\tlto\nlinux\ttrue\nmacos\t\nlinux\ttrue\n");
    assert_eq!(
        first.ids[..2].iter().rev().collect_vec(),
        tests("lto,os\n,macos\ntrue,linux\n").ids.iter().collect_vec()
    );
    assert!(first.ids.iter().all_unique());
    assert_eq!(first.ids[0].to_string(), "a6836cb934c8f7ab");
}

#[test]
fn a_suite_without_a_model_reads_the_same_however_it_was_saved() {
    let clean = tests("a\tb\nx y\t1\n=z\t2\n").ids;
    for text in [
        "My suite\r\n\r\na,b\r\nx y,1\r\n,\r\n'=z,2\r\n",
        "# one, two\na;b;\nx y;1;\n'=z;2;",
        "a, b\nx y, 1\n=z, 2\n",
        r#"[{"a": "x y", "b": 1}, {"b": "2", "a": "=z"}]"#,
    ] {
        assert_eq!(tests(text).ids, clean, "{text}");
    }
    assert_eq!(tests("# of users,b\n1,2\n").label(0), "# of users=1, b=2");
    let error = Tests::read(&Source::new("suite", "a\tb\n1\t2\n3\n")).err().unwrap();
    assert_eq!(error.line, Some(3));
}

#[test]
fn shards_partition_the_suite_evenly_and_keep_setups_together() {
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (suite, count) = (Suite::from_fn(random.usize(1..80), 2, |_, _| random.u16(..12)), random.usize(1..20));
        let mut load = Load::even(&suite, if seed % 2 == 0 { &[] } else { &[1] });
        load.weights.fill_with(|| random.u64(1..1000));
        let plan = Plan::balanced(&load, count);
        let shards = (0..count).map(|shard| plan.rows(shard)).collect_vec();
        assert!(shards.concat().into_iter().sorted().eq(0..suite.len()));
        let totals = shards.iter().map(|rows| rows.iter().map(|&row| load.weights[row]).sum::<u64>()).collect_vec();
        if seed % 2 == 0 {
            assert!(totals.iter().max().unwrap() - totals.iter().min().unwrap() < 1000);
        } else {
            assert!(
                suite
                    .rows()
                    .zip(&plan.shard_of)
                    .map(|(row, shard)| (row[1], shard))
                    .unique()
                    .map(|it| it.0)
                    .all_unique()
            );
        }
    }
}

#[test]
fn each_ci_system_has_its_own_first_index() {
    let detect = |text: &str, variables: &str| {
        let find =
            |name: &str| variables.split(' ').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.into()));
        Position::parse(text, find)
    };
    for (text, variables) in [
        ("auto", "GITLAB_CI=true CI_NODE_INDEX=2 CI_NODE_TOTAL=3"),
        ("auto", "CIRCLE_NODE_INDEX=1 CIRCLE_NODE_TOTAL=3"),
        ("auto", "BUILDKITE_PARALLEL_JOB=1 BUILDKITE_PARALLEL_JOB_COUNT=3"),
        ("auto", "TEST_SHARD_INDEX=1 TEST_TOTAL_SHARDS=3 CIRCLE_NODE_INDEX=0 CIRCLE_NODE_TOTAL=1"),
        ("auto/3", "JOB_COMPLETION_INDEX=1"),
        ("auto", "TWAY_SHARD=2/3 GITLAB_CI=true CI_NODE_INDEX=1 CI_NODE_TOTAL=6"),
    ] {
        assert_eq!(detect(text, variables), Ok(Position { index: 1, count: 3 }), "{variables}");
    }
    assert_eq!(detect("auto", "GITLAB_CI=true CI_NODE_TOTAL=1"), Ok(Position::WHOLE));
    for (variables, message) in [
        ("", "found none"),
        ("JOB_COMPLETION_INDEX=1", "auto/N"),
        ("CI_NODE_INDEX=1 CI_NODE_TOTAL=2", "GITLAB_CI"),
        ("CIRCLE_NODE_INDEX=3 CIRCLE_NODE_TOTAL=3", "from 0 to 2"),
        ("TEST_SHARD_INDEX=1 TEST_TOTAL_SHARDS=3 CIRCLE_NODE_INDEX=0 CIRCLE_NODE_TOTAL=2", "both"),
    ] {
        assert!(detect("auto", variables).unwrap_err().contains(message), "{variables}");
    }
}

#[test]
fn suspects_are_the_minimal_combinations_that_only_fail() {
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let suite = Suite::from_fn(random.usize(10..150), 5, |_, _| random.u16(..3));
        let fault = (0..random.usize(1..4)).map(|column| (column, 0)).collect_vec();
        let (failing, passing): (Vec<_>, Vec<_>) =
            (0..suite.len()).partition(|&row| holds(suite.row(row), &fault) || row == 0);
        let count = |rows: &[usize], cells: &[_]| rows.iter().filter(|&&row| holds(suite.row(row), cells)).count();
        let mut expected = BTreeSet::new();
        for size in 1..=3 {
            let best = expected.iter().map(|(_, count)| *count).max().filter(|_| size == 3).unwrap_or(0);
            for cells in failing.iter().flat_map(|&row| suite.row(row).iter().copied().enumerate().combinations(size)) {
                let is_minimal = cells.iter().copied().combinations(size - 1).all(|part| count(&passing, &part) > 0);
                if is_minimal && count(&passing, &cells) == 0 && count(&failing, &cells) > best {
                    expected.insert((cells.clone(), count(&failing, &cells)));
                }
            }
        }
        let found = Suspects::find(&suite, &failing, &passing, 10_000).ranked;
        assert!(found.is_sorted_by(|a, b| a.failing >= b.failing));
        assert_eq!(
            found.into_iter().map(|one| (one.cells, one.failing)).collect::<BTreeSet<_>>(),
            expected,
            "seed {seed}"
        );
    }
}

#[test]
fn planted_faults_are_named_exactly() {
    for (values, strength) in [(2, 2), (2, 3), (3, 2)] {
        let (problem, suite) = planted::suite(values, strength);
        let trials = (0..200).map(|seed| Trial::run(&problem, &suite, 1 + seed as usize % 2, seed)).collect_vec();
        let exact = trials.iter().filter(|trial| trial.is_exact).count();
        let most = trials.iter().step_by(2).map(|trial| trial.runs).max().unwrap();
        assert!(exact >= 190 && most <= 40, "{values} values, strength {strength}: {exact} exact, {most} runs");
    }
}

#[test]
fn only_valid_rows_are_run() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.toml");
    let parameters = (0..12).map(|column| format!("p{column} = [0, 1, 2]\n")).collect::<String>();
    let rules = r#"constraints = ["p0 == p7", "p1 + p2 + p9 <= 4", "p3 == 1 -> p10 != 2", "p4 != p11"]"#;
    std::fs::write(&path, format!("{rules}\n[parameters]\n{parameters}")).unwrap();
    let model = Model::load_as(path.to_str().unwrap(), None).unwrap();
    let problem = model.problem(None).unwrap();
    let suite = tway_engine::generate(problem.clone(), Default::default()).unwrap().suite;
    let mut random = fastrand::Rng::with_seed(1);
    let samples = Suite::from_fn(20_000, 12, |_, _| random.u16(..3));
    let samples = samples.filter(|_, row| model.broken_constraints(row).next().is_none());
    for _ in 0..60 {
        let fault = planted::fault(&suite, &mut random);
        let passes = |row: &[Cell]| {
            assert_eq!(model.broken_constraints(row).next(), None);
            Ok::<_, ()>(!holds(row, &fault))
        };
        let found = locate(&problem, suite.rows().map(|row| (row.to_vec(), !holds(row, &fault))), 500, passes).unwrap();
        // Under constraints, several combinations can stand for the same rows.
        let agrees = |row: &[Cell]| holds(row, &fault) == found.causes.iter().any(|cause| holds(row, cause));
        assert!(samples.rows().all(agrees), "{fault:?}: {found:?}");
    }
}

#[test]
fn a_long_output_is_shortened_for_the_cluster() {
    let tests = tests("a\tb\n1\t2\n");
    let attempt = serde_json::json!({
        "id": tests.ids[0], "outcome": "failed", "node": "n", "started": 1, "seconds": 0.5, "values": {},
        "output": format!("first{}last", "é\u{1}".repeat(9000)),
    });
    let packed = relay::pack(&vec![serde_json::from_str(&attempt.to_string()).unwrap(); 21], 8192);
    let attempts = relay::unpack(&packed, &tests, 0, false).unwrap();
    assert!(packed.len() <= 8192 && attempts[20].output.starts_with("first") && attempts[20].output.ends_with("last"));
    assert_eq!(attempts[0].values.get(), r#"{"a":"1","b":"2"}"#);
}
