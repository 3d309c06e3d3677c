//! One page that needs no network. The browser counts the pairs, so the page grows only with the suite.

use std::collections::BTreeMap;
use std::io::{self, Write};

use askama::Template;
use serde_json::{Value, json};
use tway_model::{EMPTY, Problem, ValueKind};

use super::{Modelled, Report, coverage};
use crate::results::{Attempt, State};
use crate::{label, printable};

const MOST_ROWS: usize = 200;
const MOST_MISSING_PAIRS: usize = 200_000;
const MOST_LANES: usize = 500;
/// The steps of the timeline.
const WIDTH: usize = 800;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report<'a>,
    /// Values, failing rows and command.
    suspects: Vec<(String, usize, String)>,
    rows: Vec<Row>,
    more_rows: usize,
    lanes: Vec<Lane>,
    more_lanes: usize,
    seconds: f64,
    /// JSON without a `<`, if there are pairs to show.
    data: Option<String>,
}

struct Row {
    state: &'static str,
    title: String,
    details: String,
}

struct Lane {
    node: String,
    attempts: usize,
    seconds: f64,
    /// Start, length and state.
    bars: Vec<(usize, usize, &'static str)>,
}

impl Report<'_> {
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let suspects = self.suspects.ranked.iter();
        let row = |row: usize| {
            let attempts = self.merged.attempts[row].iter().map(|attempt| {
                let Attempt { node, seconds, reason, output, .. } = attempt;
                format!("\n\n{node}, {seconds:.3} s: {}\n{output}", if reason.is_empty() { "passed" } else { reason })
            });
            let details = format!("row {}, ID {}\n{}", row + 1, self.tests.ids[row], self.tests.values_as_json(row));
            let details = printable(&(details + &attempts.collect::<String>()));
            Row { state: self.merged.states[row].name(), title: self.tests.label(row), details }
        };
        let (mut lanes, seconds) = self.timeline();
        let page = Page {
            report: self,
            suspects: suspects.map(|one| (label(self.values(one)), one.failing, self.reproduction(one))).collect(),
            rows: self.notable_rows().take(MOST_ROWS).map(row).collect(),
            more_rows: self.notable_rows().skip(MOST_ROWS).count(),
            more_lanes: lanes.split_off(lanes.len().min(MOST_LANES)).len(),
            lanes,
            seconds,
            data: self.coverage.is_some().then(|| self.pair_data().replace('<', "\\u003c")),
        };
        page.write_into(out)
    }

    /// The lanes, and the seconds that they span.
    fn timeline(&self) -> (Vec<Lane>, f64) {
        let span = |attempt: &Attempt| {
            let start = attempt.started as f64 / 1e6;
            (start - attempt.setup_seconds.unwrap_or(0.0), start + attempt.seconds)
        };
        let spans = self.merged.attempts.iter().flatten().map(span);
        let (first, last) = spans.fold((f64::MAX, 0.0f64), |all, one| (all.0.min(one.0), all.1.max(one.1)));
        let step = |time: f64| (((time - first) / (last - first) * WIDTH as f64) as usize).min(WIDTH - 1);
        let mut nodes = BTreeMap::new();
        for attempt in self.merged.attempts.iter().flatten() {
            // By length first, so that 2/10 comes before 10/10.
            let key = (attempt.node.len(), &attempt.node);
            let (count, seconds, steps) = nodes.entry(key).or_insert_with(|| (0, 0.0, vec![None::<State>; WIDTH]));
            let ((start, end), state) = (span(attempt), State::NotRun.with(attempt.outcome));
            (*count, *seconds) = (*count + 1, *seconds + end - start);
            steps
                .iter_mut()
                .take(step(end) + 1)
                .skip(step(start))
                .for_each(|worst| *worst = Some(worst.unwrap_or(state).min(state)));
        }
        let lanes = nodes.into_iter().map(|((_, node), (attempts, seconds, steps))| {
            let mut end = 0;
            let bars = steps.chunk_by(|a, b| a == b).filter_map(|run| {
                end += run.len();
                Some((end - run.len(), run.len(), run[0]?.name()))
            });
            Lane { node: printable(node), attempts, seconds, bars: bars.collect() }
        });
        (lanes.collect(), (last - first).max(0.0))
    }

    fn pair_data(&self) -> String {
        let (model, suite) =
            self.modelled.map_or((&self.tests.model, &self.tests.suite), |given| (&given.model, &given.suite));
        let checked = self.modelled.and_then(check_pairs);
        let mut states: Vec<_> = self.merged.states.iter().map(|&state| state as u8).collect();
        let invalid: Vec<_> =
            checked.iter().flat_map(|checked| &checked.invalid_rows).map(|invalid| invalid.row).collect();
        invalid.iter().for_each(|&row| states[row] = u8::MAX);
        let missing = checked.filter(|checked| checked.missing == checked.listed.len() as u128).map(|checked| {
            let pairs = checked.listed.into_iter().filter(|tuple| tuple.len() == 2);
            Value::from_iter(pairs.map(|pair| json!([pair[0].0, pair[0].1, pair[1].0, pair[1].1])))
        });
        let parameters = model.parameters.iter().map(|parameter| {
            let values = parameter.values.iter().filter(|value| value.kind != ValueKind::Absent);
            json!({"name": parameter.name, "values": Value::from_iter(values.map(|value| &*value.text))})
        });
        let head = json!({"parameters": Value::from_iter(parameters), "missing": missing, "states": states});
        let columns: Vec<Vec<_>> = (0..suite.columns())
            .map(|column| {
                suite.rows().map(|row| if row[column] == EMPTY { -1 } else { i32::from(row[column]) }).collect()
            })
            .collect();
        serde_json::to_string(&(head, columns)).expect("it is plain data")
    }
}

/// Lists the pairs that are possible and not in the suite. All others that it lacks are impossible.
fn check_pairs(Modelled { problem, suite, .. }: &Modelled) -> Option<tway_engine::Coverage> {
    let Problem { sizes, logic, absent, negative, .. } = problem.clone();
    let pairs = Problem { logic, absent, negative, ..Problem::plain(sizes, 2) };
    coverage::check(pairs, suite.clone(), MOST_MISSING_PAIRS).ok()
}
