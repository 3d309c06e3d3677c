//! Random small models against brute force, which tries every input with the concrete meaning of the steps.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use itertools::Itertools;
use serde_json::Value as Json;
use tway_jobs::{Control, Job, run_inline};

use crate::model::{Behaviour, Codes, Step};
use crate::{CheckModel, Criterion, File, FindTraces, Kind, Options, Request};

const MODELS: u64 = 150;

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn number(rng: &mut Rng, names: &[&str]) -> String {
    let (a, b, k) = (pick(rng, names), pick(rng, names), rng.i32(-3..=4));
    match rng.u8(..14) {
        0..=2 => a.into(),
        3 | 4 => k.to_string(),
        5 | 6 => format!("{a} + {b}"),
        7 => format!("{a} - {k}"),
        8 => format!("{k} * {a} - 3 * {b}"),
        9 => format!("({a} - {b}) / {k}"),
        10 => format!("{a} % {}", pick(rng, &["2", "3", b])),
        11 => format!("{a} * {b}"),
        12 => format!("count(flag, {a} > {k})"),
        _ => format!("{a} - {b}"),
    }
}

fn condition(rng: &mut Rng, names: &[&str]) -> String {
    match rng.u8(..12) {
        0 => "!flag".into(),
        1 => format!("mode {} \"{}\"", pick(rng, &["==", "!="]), pick(rng, &["a", "b", "c"])),
        2 | 3 => {
            format!("({}) {} ({})", condition(rng, names), pick(rng, &["&&", "||", "->", "<->"]), condition(rng, names))
        }
        4 => format!("{} in [0, 2, 3]", number(rng, names)),
        _ => {
            format!("{} {} {}", number(rng, names), pick(rng, &["<", "<=", "==", "!=", ">", ">="]), number(rng, names))
        }
    }
}

fn random_model(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let goal = pick(rng, &["x >= 3", "mode == \"c\"", "x + y == 3", "flag && y != 0", "x == 2 || mode == \"b\""]);
    let mut text = format!(
        "search = {{ goal = '{goal}', depth = 3 }}
        guides = [{{ name = 'g', through = ['s{}', 's{}'] }}, {{ name = 'h', through = ['s2'] }}]
        [variables]
        x = {{ range = [-2, 5], initial = 0 }}
        y = {{ values = [-1, 0, 1, 2, 4], initial = 1 }}
        flag = {{ initial = false }}
        mode = {{ values = ['a', 'b', 'c'], initial = 'a' }}\n",
        rng.u8(..4),
        rng.u8(..4)
    );
    for step in 0..4 {
        let (inputs, names, modes): (_, &[_], &[_]) = match rng.u8(..4) {
            0 => ("", &["x", "y"], &["\"b\"", "\"c\""]),
            1 => ("i.range = [0, 2], j.values = [-1, 2]", &["x", "i", "j"], &["\"a\""]),
            2 => ("m.values = ['c', 'z', 'a']", &["x", "y"], &["m"]),
            _ => ("i.range = [-2, 3]", &["x", "y", "i", "i"], &["\"b\""]),
        };
        let (x, y, flag) = (number(rng, names), number(rng, names), condition(rng, names));
        let then = [("x", x), ("y", y), ("flag", flag), ("mode", pick(rng, modes).into())];
        let then =
            then.iter().filter(|_| rng.u8(..5) < 2).map(|(name, value)| format!("{name} = '{value}'")).join(", ");
        let (when, field) = (condition(rng, names), pick(rng, names));
        text +=
            &format!("[[steps]]\nname = 's{step}'\ninputs = {{ {inputs} }}\nwhen = '{when}'\nthen = {{ {then} }}\n");
        text += &format!("signals = [{{ send = 'S{}', fields.f = '{field}' }}]\n", step / 2);
    }
    text
}

fn request(text: &str, options: Options) -> Request {
    Request::new(File { name: "model".into(), text: text.into() }, options)
}

fn all_inputs(step: &Step) -> Vec<Vec<i64>> {
    let codes = step.inputs.iter().map(|input| {
        let (low, high) = input.domain.span();
        (low..=high).filter(|&code| input.domain.code(input.domain.scalar(code)).is_some()).collect_vec()
    });
    codes.multi_cartesian_product().collect()
}

/// Steps, inputs and the state after them.
type Run = (Vec<usize>, Vec<i64>, Vec<i64>);

fn all_runs(model: &Behaviour, depth: usize) -> Vec<Run> {
    let mut runs = vec![(Vec::new(), Vec::new(), model.initial.clone())];
    for at in 0.. {
        let Some((steps, inputs, state)) = runs.get(at).cloned() else { break };
        for (number, step) in model.steps.iter().enumerate().filter(|_| steps.len() < depth && !model.is_goal(&state)) {
            for own in all_inputs(step) {
                let mut next = state.clone();
                if model.run(step, &own, &mut next, &mut Vec::new()) {
                    runs.push(([&steps[..], &[number]].concat(), [&inputs[..], &own].concat(), next));
                }
            }
        }
    }
    runs
}

fn all_traces(model: &Behaviour) -> BTreeMap<Vec<usize>, Vec<Vec<i64>>> {
    let ended = all_runs(model, model.depth).into_iter().filter(|run| model.is_goal(&run.2));
    ended.map(|run| (run.0, run.1)).into_group_map().into_iter().collect()
}

fn choose(mut solutions: Vec<Vec<i64>>, choice: &str) -> Vec<i64> {
    for at in 0..solutions[0].len() {
        let allowed = solutions.iter().map(|inputs| inputs[at]).sorted().collect_vec();
        let (low, high) = (allowed[0], allowed[allowed.len() - 1]);
        let middle = allowed.into_iter().min_by_key(|value| (2 * value - low - high).abs()).unwrap();
        solutions.retain(|inputs| {
            inputs[at]
                == if choice == "left" {
                    low
                } else if choice == "right" {
                    high
                } else {
                    middle
                }
        });
    }
    solutions.remove(0)
}

/// The steps, the choice and the input codes of each written line.
fn written(text: &str, options: Options) -> Vec<(Vec<usize>, String, Vec<i64>)> {
    let traces = run_inline(FindTraces::start(request(text, options)).unwrap(), &Control::detached());
    let (traces, mut out) = (traces.unwrap_or_else(|failure| panic!("{failure}\n{text}")), Vec::new());
    traces.write(&mut out).unwrap();
    let lines = serde_json::Deserializer::from_slice(&out).into_iter::<Json>().map(|line| {
        let line = line.unwrap();
        let steps = line["steps"].as_array().unwrap();
        let code = |value: &Json| value.as_i64().or_else(|| "cza".find(value.as_str()?).map(|at| at as i64)).unwrap();
        let inputs = steps.iter().flat_map(|step| step["inputs"].as_object().unwrap().values()).map(code).collect();
        let numbers = steps.iter().map(|step| step["name"].as_str().unwrap()[1..].parse().unwrap()).collect();
        (numbers, line["choice"].as_str().unwrap().to_owned(), inputs)
    });
    lines.collect()
}

fn for_each_model(test: impl Fn(&str, &Behaviour) -> usize) {
    let texts = (0..MODELS).map(random_model);
    let cases: usize = texts.map(|text| test(&text, &request(&text, Options::default()).loaded().unwrap().model)).sum();
    assert!(cases > MODELS as usize, "the models are too dull: {cases}");
}

#[test]
fn traces_and_their_values_match_brute_force() {
    for_each_model(|text, model| {
        let expected = all_traces(model).into_iter().cartesian_product(["left", "middle", "right"]);
        let mut expected =
            expected.map(|((steps, all), side)| (steps, side.to_owned(), choose(all, side))).collect_vec();
        assert_eq!(written(text, Options::default()).into_iter().sorted().collect_vec(), expected, "{text}");
        let count = expected.len();
        expected.retain(|trace| model.guides[0].admits(&trace.0));
        assert_eq!(written(text, Options { guides: vec!["g".into()], ..Options::default() }), expected, "{text}");
        count
    });
}

#[test]
fn a_cover_has_all_that_any_trace_has() {
    for_each_model(|text, model| {
        let all = all_traces(model);
        for (criterion, width, guided) in
            [(Criterion::Steps, 1, false), (Criterion::Pairs, 2, false), (Criterion::Pairs, 2, true)]
        {
            let guides = Vec::from_iter(guided.then(|| "h".to_owned()));
            let wanted = all.keys().filter(|steps| !guided || model.guides[1].admits(steps)).collect_vec();
            let found = written(text, Options { criterion, guides, ..Options::default() });
            assert!(found.iter().all(|trace| wanted.contains(&&trace.0)), "{text}");
            let covered: BTreeSet<_> = found.iter().flat_map(|trace| trace.0.windows(width)).collect();
            assert_eq!(covered, wanted.iter().flat_map(|steps| steps.windows(width)).collect(), "{text}");
        }
        all.len()
    });
}

#[test]
fn findings_match_brute_force() {
    for_each_model(|text, model| {
        let mut expected = BTreeMap::new();
        let mut note = |kind, steps: &[usize], variable: Option<usize>, length| {
            let names = steps.iter().map(|step| format!("s{step}")).collect_vec();
            expected.entry((kind, names, variable.map(|at| model.variables[at].name.clone()))).or_insert(length);
        };
        let (mut ran, mut ran_later) = (BTreeSet::new(), BTreeSet::new());
        let runs = all_runs(model, model.depth);
        for (steps, _, state) in runs.iter().filter(|run| !model.is_goal(&run.2)).unique_by(|run| &run.2) {
            let mut enabled = Vec::new();
            for (number, step) in model.steps.iter().enumerate() {
                for inputs in all_inputs(step) {
                    let codes = Codes([(&model.variables, state), (&step.inputs, &inputs)]);
                    if step.when.holds(&codes) {
                        let leaves = step
                            .then
                            .iter()
                            .filter(|(at, to)| model.variables[*at].domain.code(to.evaluate(&codes)).is_none());
                        let field = step.signals[0].fields[0].1.evaluate(&codes).as_f64();
                        enabled.push((number, field, leaves.map(|(at, _)| *at).collect_vec()));
                    }
                }
            }
            ran_later.extend(enabled.iter().map(|case| case.0));
            if enabled.is_empty() {
                note(Kind::Deadlock, &[], None, steps.len());
            }
            for (number, field, leaves) in enabled.iter().filter(|_| steps.len() < model.depth) {
                ran.insert(*number);
                leaves.iter().for_each(|&at| note(Kind::OutOfRange, &[*number], Some(at), steps.len() + 1));
                if number % 2 == 0 && enabled.iter().any(|other| (other.0, other.1) == (number + 1, *field)) {
                    note(Kind::Overlap, &[*number, number + 1], None, steps.len() + 1);
                }
            }
        }
        (0..4).filter(|step| !ran.contains(step)).for_each(|step| note(Kind::NeverRuns, &[step], None, 0));
        if !runs.iter().any(|run| model.is_goal(&run.2)) {
            note(Kind::GoalNotReached, &[], None, 0);
        }
        let findings = run_inline(CheckModel::start(request(text, Options::default())).unwrap(), &Control::detached());
        let mut found = BTreeMap::new();
        for finding in findings.unwrap().findings {
            if finding.kind == Kind::NeverRuns && finding.always {
                assert!(!ran_later.contains(&finding.steps[0][1..].parse().unwrap()), "{text}");
            }
            let steps = if finding.kind == Kind::Deadlock { Vec::new() } else { finding.steps };
            let (length, key) =
                (finding.witness.map_or(0, |steps| steps.len()), (finding.kind, steps, finding.variable));
            found.entry(key).and_modify(|least| *least = length.min(*least)).or_insert(length);
        }
        assert_eq!(found, expected, "{text}");
        found.len()
    });
}

#[test]
fn the_sat_solver_finds_the_ends_of_a_large_range() {
    let text = "variables.done.initial = false
        search = { goal = 'done', depth = 1 }
        [[steps]]
        name = 's0'
        inputs.i.range = [10, 1000000000]
        when = 'i % 7 == 3 && i % 5 == 1'
        then.done = true";
    let values = written(text, Options::default()).into_iter().map(|trace| trace.2[0]).collect_vec();
    assert_eq!(values, [31, 499_999_986, 999_999_976]);
}

#[test]
fn combined_choices_cover_every_pair() {
    let text = "variables.n = { range = [0, 4], initial = 0 }
        search = { goal = 'n == 4', depth = 4 }
        steps = [{ name = 's0', inputs.i.range = [0, 10], then.n = 'n + 1' }]";
    let rows = written(text, Options { combine: Some(2), ..Options::default() });
    assert_eq!(rows.len(), 9);
    for [a, b] in (0..4).array_combinations() {
        let pairs: BTreeSet<_> = rows.iter().map(|row| (row.2[a], row.2[b])).collect();
        assert_eq!(pairs, [0, 5, 10].into_iter().cartesian_product([0, 5, 10]).collect());
    }
}

#[test]
fn an_outcome_of_version_1_gives_the_same_traces() {
    let text = r#"variables.n = { range = [0, 9], initial = 0 }
        steps = [{ name = "add", inputs.k.range = [1, 3], then.n = "n + k" }]
        search = { goal = "n == 4", depth = 2 }"#;
    let now = run_inline(FindTraces::start(request(text, Options::default())).unwrap(), &Control::detached()).unwrap();
    let stored = serde_json::json!({
        "version": 1, "request": {"model": {"name": "add.toml", "text": text}}, "tally": now.tally,
        "chunks": ["eJxjYGFgYGNgYmNiYWFhYwIAAQIAKQ=="],
    });
    let [expected, written] = [now, serde_json::from_value(stored).unwrap()].map(|traces| {
        let mut out = Vec::new();
        traces.write(&mut out).map(|()| String::from_utf8(out).unwrap()).unwrap()
    });
    assert_eq!((written.lines().count(), written), (3, expected));
}
