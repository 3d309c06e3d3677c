//! What `generate` says about its outcome.

use std::time::Duration;

use tway_engine::{Adjusted, Generated, Outcome, Price, Proof, Scope};
use tway_model::Model;

use crate::exit::Trouble;
use crate::wording;

/// The suite, or why there is none.
pub fn accepted(outcome: Outcome, model: &Model) -> Result<Box<Generated>, Trouble> {
    match outcome {
        Outcome::Suite(generated) => Ok(generated),
        Outcome::NoValidRow(breaches) => Err(wording::no_valid_row(model, &breaches)),
        Outcome::Rejected(rows) => {
            let rows = wording::invalid_rows(model, &rows);
            Err(Trouble::BadInput(format!(
                "the model rejects given rows; correct them, empty some of their cells, or remove them:{rows}"
            )))
        }
    }
}

fn described(Price { total, rows, setups }: &Price) -> String {
    let setups = if setups.is_empty() { String::new() } else { format!(", {} set-ups", setups.iter().sum::<usize>()) };
    format!("{} ({rows} rows{setups})", format!("{total:.4}").trim_end_matches('0').trim_end_matches('.'))
}

pub fn summary(generated: &Generated, model: &Model) -> String {
    let Generated { suite, method, lower_bound, coverage, .. } = generated;
    let (rows, required, missing) = (suite.len(), coverage.required, coverage.missing);
    let mut lines = Vec::from_iter(
        wording::impossible_values(model, &coverage.impossible_values).map(|note| format!("note:   {note}")),
    );
    lines.push(if missing > 0 {
        let share = wording::share(required, missing);
        let bound =
            if *lower_bound > 0 { format!("; all of them need at least {lower_bound} rows") } else { String::new() };
        format!("rows:   {rows}, covering {share} ({} of {required} tuples{bound})", required - missing)
    } else if *lower_bound == 0 {
        format!("rows:   {rows}")
    } else {
        format!(
            "rows:   {rows} (lower bound {lower_bound}{})",
            if rows as u64 == *lower_bound { ", optimal" } else { "" }
        )
    });
    if !generated.adjusted.is_empty() {
        let rows = wording::indented(&generated.adjusted, |Adjusted { row, varied, changed }| {
            let purpose =
                varied.map_or("a base test".to_owned(), |cell| format!("for {}", wording::cells(model, &[cell])));
            format!("row {}, {purpose}, also has {}", row + 1, wording::cells(model, changed))
        });
        lines.push(format!("note:   constraints or given tests made these rows leave their base values:{rows}"));
    }
    if let Some((price, plain)) = &generated.prices {
        lines.push(format!("cost:   {}; the smallest plain suite costs {}", described(price), described(plain)));
    }
    lines.push(format!("method: {method}"));
    if let Some(tests) = coverage.levels.iter().find(|level| level.scope == Scope::ComponentTests) {
        lines.push(format!(
            "levels: strength {} on component tests; inherited strength {} on values",
            tests.strength,
            coverage.full_strength()
        ));
    }
    let demanded =
        coverage.levels.iter().find(|level| level.scope == Scope::Values && level.demanded).map(|level| level.strength);
    let lost = coverage
        .levels
        .iter()
        .find(|level| level.scope == Scope::ValuesBeyondGivenTests && Some(level.strength) == demanded);
    if let Some(level) = lost.filter(|level| level.missing > 0 && missing == 0) {
        let examples =
            wording::indented(&level.listed[..level.listed.len().min(3)], |tuple| wording::cells(model, tuple));
        lines.push(format!(
            "note:   the given tests cannot reach {} tuples of strength {}, such as:{examples}",
            level.missing, level.strength
        ));
    }
    lines.push(match generated.proof {
        Proof::Exhaustive => format!("proof:  exhaustive check of all {required} required tuples"),
        Proof::Premises => "proof:  premises of the construction checked; `tway verify` checks every tuple".to_owned(),
    });
    lines.join("\n")
}

pub fn with_time(summary: &str, took: Duration, interrupted: bool) -> String {
    format!("{summary}\ntime:   {:.2} s{}", took.as_secs_f64(), if interrupted { ", interrupted" } else { "" })
}
