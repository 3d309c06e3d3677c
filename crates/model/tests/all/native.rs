//! The native format beyond plain parameters: conditions, components, costs and timing.

use std::fs;
use std::time::Duration;

use tway_model::problem::Seed;
use tway_model::{Cost, Criterion, EMPTY, Model, Source, Suite};

use crate::samples::NATIVE;
use crate::support::{assert_refused, read, t_way_problem, valid_rows};

#[test]
fn a_conditional_parameter_has_a_value_exactly_where_it_applies() {
    let model = read("m.toml", "[parameters]\na = [false, true]\nb = { range = [1, 2], only_if = 'a' }").unwrap();
    assert_eq!(valid_rows(&model), ["false ", "true 1", "true 2"]);
    assert_eq!(model.problem(None).unwrap().absent, [(1, 2)]);
}

#[test]
fn everything_reaches_the_problem() {
    let model = read(NATIVE.0, NATIVE.1).unwrap();
    let problem = t_way_problem(&model);
    assert_eq!(model.parameters[4].name, "car.engine.turbo");
    assert_eq!((problem.negative, problem.weights), (vec![(1, 2)], vec![(1, vec![1, 3, 1])]));
    assert_eq!((problem.left_out, problem.groups.len()), (vec![0], 2));
    let (car, engine) = (&problem.components[0], &problem.components[0].inner[0]);
    assert_eq!((&car.columns[..], &car.seed), (&[3, 4, 5][..], &Seed::Strength(2)));
    assert_eq!((&*engine.name, engine.columns.len()), ("car.engine", 2));
    assert!(matches!(&engine.seed, Seed::Tests(rows) if rows.rows().eq([[1, 0], [0, 1]])));
    assert_eq!(model.criterion, Criterion::BaseChoice);
    assert_eq!(model.timing.unwrap().hold[1].duration, Duration::from_secs(60));
}

#[test]
fn a_suite_pays_each_set_up_once() {
    let model = read(NATIVE.0, NATIVE.1).unwrap();
    let rows = [[0, 0, 2, 0, 0, 1], [0, 1, 2, 0, 0, 1], [1, 0, 0, 0, 0, 1]];
    let suite = Suite::from_fn(3, 6, |row, column| rows[row][column]);
    let cost = model.cost.as_ref().unwrap();
    assert_eq!(cost.of_suite(&model, &suite), 2.25 + 4.0 + 0.75 + 100.0 + 150.0);
    assert_eq!(&Cost::read(&Source::new("c", cost.to_toml(&model)), &model).unwrap(), cost);
    let logarithmic = Cost::read(&Source::new("c", "link = 'log'\nbase = -1"), &model).unwrap();
    assert!((logarithmic.of_row(&model, &rows[0]) - 0.367_879).abs() < 1e-6);
}

#[test]
fn components_and_their_tests_come_from_files() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let load = || Model::load(folder.path().join("m.toml").to_str().unwrap());
    fs::create_dir(folder.path().join("parts")).unwrap();
    write("m.toml", "constraints = ['box.disk.Size < 3']\n[components.box]\nfile = 'parts/box.toml'");
    write("parts/box.toml", "[components.disk]\nfile = 'disk.pict'\ntests = 'disk.csv'");
    write("parts/disk.pict", "Size: 1, 2, 3\nFs: a, b\nIF [Size] = 1 THEN [Fs] = \"a\";");
    write("parts/disk.csv", "Fs,Size\na,1\nb,2");
    assert_eq!(valid_rows(&load().unwrap()), ["1 a", "2 a", "2 b"]);

    write("parts/disk.csv", "Fs,Size\na,1\n\nb,1");
    let error = load().unwrap_err().to_string();
    assert!(error.contains("disk.csv:4: this test breaks") && error.contains("disk.pict:3"), "{error}");
    write("parts/box.toml", "[components.again]\nfile = '../m.toml'");
    assert!(load().unwrap_err().to_string().contains("box.toml:2: "));
    assert!(load().unwrap_err().message.contains("includes itself"));
}

#[test]
fn a_partial_suite_keeps_its_lines_and_refuses_unknown_values() {
    let model = read(NATIVE.0, NATIVE.1).unwrap();
    let partial = |text| Suite::read_partial(&Source::new("s", text), &model);
    for text in ["threads,lto\n\none,true\n~-1", "[\n\n{\"threads\": 1, \"lto\": true},\n{\"threads\": -1}]"] {
        let (suite, lines) = partial(text).unwrap();
        assert_eq!((&suite.row(0)[..3], &suite.row(1)[..3]), (&[1, 0, EMPTY][..], &[EMPTY, 2, EMPTY][..]));
        assert_eq!(lines, [3, 4]);
    }
    assert_eq!(partial("threads\n1\n2").unwrap_err().line, Some(3));
}

#[test]
fn faults_give_their_line() {
    assert_refused(
        "m.toml",
        &[
            ("[parameters]\na = { values = [1], bass = 1 }", 2, "did you mean `base`"),
            ("[parameters]\na = { values = [1], base = 2 }", 2, "`2` is no value of `a`"),
            ("[parameters]\na = { range = [0, 9999999999] }", 2, "limit"),
            ("[parameters]\na = { values = [], negative = [1] }", 2, "only negative"),
            ("[parameters]\na = { values = [true], only_if = 'a' }", 2, "itself"),
            ("[parameters]\na = [1]\n[[groups]]\nparameters = ['b']\nstrength = 1", 4, "unknown name"),
            ("[parameters]\na = [1]\nconstraints = ['a > 0']", 3, "above `[parameters]`"),
            ("[components.c]\nparameters = { a = [1] }\ntests = [\n[2]]", 4, "unknown value `2`"),
            ("[components.c]\nparameters = { a = [1] }\ntests = [[1, 1]]", 3, "needs 1"),
            ("[components.c]\nparameters = { a = [1] }\nstrength = 2", 3, "at most 1"),
            ("[parameters]\na = [1]\n[cost]\nbase = -1", 4, "negative"),
            ("[parameters]\na = [1, 2]\n[cost]\nbase = 1\nterms = [{ when = 'a > 1', add = -2 }]", 5, "-1 with a=2"),
            ("[parameters]\na = [1]\n[timing]\nhold = ['soon']", 4, "a time"),
        ],
    );
}
