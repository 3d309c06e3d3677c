//! The report for programs.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Report;
use crate::Id;
use crate::results::{Outcome, State};

#[derive(Serialize)]
struct Whole<'a> {
    #[serde(flatten)]
    summary: Value,
    #[serde(serialize_with = "rows")]
    rows: &'a Report<'a>,
}

#[derive(Serialize)]
struct Row<'a> {
    id: Id,
    state: State,
    values: Box<RawValue>,
    attempts: Vec<Try<'a>>,
}

#[derive(Serialize)]
struct Try<'a> {
    outcome: Outcome,
    node: &'a str,
    seconds: f64,
    reason: &'a str,
}

fn rows<S: Serializer>(Report { tests, merged, .. }: &&Report, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(merged.attempts.iter().enumerate().map(|(row, attempts)| {
        let attempts = attempts.iter().map(|attempt| Try {
            outcome: attempt.outcome,
            node: &attempt.node,
            seconds: attempt.seconds,
            reason: &attempt.reason,
        });
        Row {
            id: tests.ids[row],
            state: merged.states[row],
            values: tests.values_as_json(row),
            attempts: attempts.collect(),
        }
    }))
}

impl Report<'_> {
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let count = |count: u128| u64::try_from(count).map_or(json!(count as f64), Value::from);
        let coverage = self.coverage.as_ref().and_then(|measured| measured.as_ref().ok()).map(|coverage| {
            let stages = coverage.stages().map(|(name, covered, _)| (name, count(covered)));
            let basis = [("strength", json!(coverage.strength)), ("required", count(coverage.required))];
            Value::from_iter(basis.into_iter().chain(stages))
        });
        let suspects = self.suspects.ranked.iter().map(|suspect| {
            let values = Value::from_iter(self.values(suspect));
            json!({"values": values, "failing_rows": suspect.failing, "command": self.reproduction(suspect)})
        });
        let tally = self.merged.tally();
        let summary = json!({
            "version": 1,
            "verdict": self.verdict(),
            "missing_shards": self.merged.missing_shards,
            "warnings": self.merged.warnings,
            "counts": Value::from_iter(State::ALL.map(|state| (state.name().replace(' ', "_"), tally.of(state)))),
            "coverage": coverage,
            "suspects": Value::from_iter(suspects),
        });
        serde_json::to_writer(&mut *out, &Whole { summary, rows: self })?;
        writeln!(out)
    }
}
