//! A timed suite as the inputs of each scan cycle of a controller.

use std::io::{self, ErrorKind, Write};

use super::delimited;
use crate::{Model, Suite, Timing};

const MOST_CYCLES: u128 = 100_000_000;

/// TSV, with the number of the test and of the cycle within it before the inputs. A last part of a cycle counts whole.
pub(super) fn write(suite: &Suite, model: &Model, out: &mut dyn Write) -> io::Result<()> {
    let invalid = |message: &str| io::Error::new(ErrorKind::InvalidInput, message);
    let hold = model.parameters.last().filter(|parameter| parameter.name == Timing::COLUMN && suite.columns() > 1);
    let (Some(Timing { cycle: Some(cycle), hold: times }), Some(_)) = (&model.timing, hold) else {
        return Err(invalid("the format `cycles` needs a `[timing]` table with `cycle` and `hold` in the model"));
    };
    let inputs = suite.columns() - 1;
    let cycles = |row: &[u16]| {
        times
            .get(usize::from(row[inputs]))
            .map_or(1, |time| time.duration.as_nanos().div_ceil(cycle.duration.as_nanos()))
    };
    if suite.rows().map(cycles).sum::<u128>() > MOST_CYCLES {
        return Err(invalid(&format!(
            "the suite is over the limit of {MOST_CYCLES} cycles; hold for less, or use `tsv`"
        )));
    }
    let (model, cells) = (
        Model { parameters: model.parameters[..inputs].to_vec(), ..Model::default() },
        suite.select(&Vec::from_iter(0..inputs)),
    );
    let text_of = |rows: &Suite| {
        let mut text = Vec::new();
        delimited::write(rows, &model, b'\t', &mut text).map(|()| text)
    };
    let header = text_of(&Suite::new(inputs))?;
    out.write_all(&[b"test\tcycle\t", header.as_slice()].concat())?;
    for (test, (row, whole)) in cells.rows().zip(suite.rows()).enumerate() {
        let text = text_of(&Suite::from_fn(1, inputs, |_, column| row[column]))?;
        for cycle in 1..=cycles(whole) {
            write!(out, "{}\t{cycle}\t", test + 1)?;
            out.write_all(&text[header.len()..])?;
        }
    }
    Ok(())
}
