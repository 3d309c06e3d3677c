//! A row's attempts on their way through a cluster, which keeps them without reading them.

use serde_json::value::RawValue;

use crate::Tests;
use crate::results::{Attempt, Outcome};

/// Leaves out the values, which every node has, and the middle of outputs until the rest is at most `limit` bytes.
pub fn pack(attempts: &[Attempt], limit: usize) -> Vec<u8> {
    let shorten = |text: &str, most: usize| {
        if text.len() <= most {
            return text.to_owned();
        }
        let (head, tail) = (text.floor_char_boundary(most / 4), text.ceil_char_boundary(text.len() - most / 4 * 3));
        format!("{}[…]{}", &text[..head], &text[tail..])
    };
    let mut most = limit;
    loop {
        let brief = attempts.iter().map(|attempt| Attempt {
            values: RawValue::NULL.to_owned(),
            reason: shorten(&attempt.reason, most),
            output: shorten(&attempt.output, most),
            ..attempt.clone()
        });
        let packed = serde_json::to_vec(&brief.collect::<Vec<_>>()).expect("it is plain data");
        if packed.len() <= limit || most == 0 {
            return packed;
        }
        most = most * 3 / 4;
    }
}

/// The failures of a broken node say nothing about the row.
pub fn unpack(packed: &[u8], tests: &Tests, row: usize, of_broken_node: bool) -> Result<Vec<Attempt>, String> {
    let unreadable = || "the cluster has a result that this release of tway cannot read".to_owned();
    let mut attempts: Vec<Attempt> = serde_json::from_slice(packed).map_err(|_| unreadable())?;
    for attempt in &mut attempts {
        if tests.ids.get(row) != Some(&attempt.id) {
            return Err(unreadable());
        }
        attempt.values = tests.values_as_json(row);
        if of_broken_node {
            attempt.outcome = Outcome::Error;
            attempt.reason += ", on a node that failed row after row";
        }
    }
    Ok(attempts)
}
