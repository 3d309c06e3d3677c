//! JUnit XML, with Maven Surefire's elements for further attempts.

use std::io::{self, Write};

use super::Report;
use crate::printable;
use crate::results::{Outcome, State};

fn escaped(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

impl Report<'_> {
    /// A row that was not run is an error, so that a lost shard cannot pass unseen.
    pub fn write_junit(&self, out: &mut dyn Write) -> io::Result<()> {
        let seconds = |row: usize| self.merged.attempts[row].iter().fold(0.0, |sum, attempt| sum + attempt.seconds);
        let (tally, tests, missing) = (self.merged.tally(), self.tests, &self.merged.missing_shards);
        let totals = format!(
            r#"tests="{}" failures="{}" errors="{}" time="{:.3}""#,
            tests.len() + missing.len(),
            tally.of(State::Failed),
            tally.of(State::Error) + tally.of(State::NotRun) + missing.len(),
            (0..tests.len()).map(seconds).sum::<f64>()
        );
        let class = escaped(&std::path::Path::new(self.name).file_stem().unwrap_or_default().to_string_lossy());
        writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>")?;
        writeln!(out, r#"<testsuite name="{class}" {totals}>"#)?;
        for shard in missing {
            let case = format!(r#"<testcase classname="{class}" name="shard {}">"#, escaped(shard));
            writeln!(out, r#"{case}<error message="the shard has no results"/></testcase>"#)?;
        }
        for (row, &state) in self.merged.states.iter().enumerate() {
            let (label, id, seconds) = (escaped(&tests.label(row)), tests.ids[row], seconds(row));
            write!(out, r#"<testcase classname="{class}" name="{label} [{id}]" time="{seconds:.3}">"#)?;
            if state == State::NotRun {
                write!(out, r#"<error message="not run"/>"#)?;
            }
            let evidence = self.evidence(row).filter(|_| !state.is_green());
            if let Some(attempt) = evidence {
                let element = if state == State::Failed { "failure" } else { "error" };
                write!(
                    out,
                    r#"<{element} message="{}">{}</{element}>"#,
                    escaped(&attempt.reason),
                    escaped(&attempt.output)
                )?;
            }
            let others = self.merged.attempts[row]
                .iter()
                .filter(|&other| !evidence.is_some_and(|shown| std::ptr::eq(shown, other)));
            for attempt in others.filter(|attempt| attempt.outcome != Outcome::Passed) {
                let kind = if attempt.outcome == Outcome::Error { "Error" } else { "Failure" };
                let element = format!("{}{kind}", if state.is_green() { "flaky" } else { "rerun" });
                let (reason, output) = (escaped(&attempt.reason), escaped(&attempt.output));
                write!(
                    out,
                    r#"<{element} message="{reason}" type="{kind}"><system-out>{output}</system-out></{element}>"#
                )?;
            }
            writeln!(out, "</testcase>")?;
        }
        writeln!(out, "</testsuite>\n</testsuites>")
    }
}
