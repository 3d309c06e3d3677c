//! The summaries for a terminal and for a CI system's Markdown.

use std::io::{self, Write};

use tway_model::suite::markdown_text;

use super::Report;
use crate::{label, printable};

const MOST_ROWS: usize = 20;
const MOST_SUSPECTS: usize = 5;

impl Report<'_> {
    fn coverage_line(&self) -> Option<String> {
        Some(match self.coverage.as_ref()? {
            Ok(coverage) => {
                let stages: Vec<_> = coverage.stages().map(|(name, _, percent)| format!("{percent}% {name}")).collect();
                format!("{}, of {}", stages.join(", "), coverage.basis())
            }
            Err(reason) => format!("not measured: {reason}"),
        })
    }

    /// State, ID, values and reason of the first rows that did not simply pass, and how many more there are.
    fn first_rows(&self) -> (Vec<[String; 4]>, usize) {
        let cells = |row: usize| {
            let reason = self.evidence(row).map_or(String::new(), |attempt| printable(&attempt.reason));
            [self.merged.states[row].name().into(), self.tests.ids[row].to_string(), self.tests.label(row), reason]
        };
        (self.notable_rows().take(MOST_ROWS).map(cells).collect(), self.notable_rows().skip(MOST_ROWS).count())
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}: {}", self.verdict(), self.merged.tally())?;
        self.alerts().iter().try_for_each(|alert| writeln!(out, "{alert}"))?;
        self.coverage_line().map_or(Ok(()), |line| writeln!(out, "coverage: {line}"))?;
        let (rows, more) = self.first_rows();
        for [state, id, values, reason] in rows {
            writeln!(
                out,
                "  {state:7} {id}  {values}{}",
                if reason.is_empty() { reason } else { format!("  ({reason})") }
            )?;
        }
        if more > 0 {
            writeln!(out, "  and {more} more")?;
        }
        self.suspects_note().map_or(Ok(()), |note| writeln!(out, "{note}"))?;
        self.suspects.ranked.iter().take(MOST_SUSPECTS).try_for_each(|suspect| {
            let (values, command) = (label(self.values(suspect)), printable(&self.reproduction(suspect)));
            writeln!(out, "  {values}: in {} failing rows\n    {command}", suspect.failing)
        })
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "## {}: {}\n\n{}", markdown_text(self.name), self.verdict(), self.merged.tally())?;
        self.alerts().iter().try_for_each(|alert| writeln!(out, "\n**{}**", markdown_text(alert)))?;
        self.coverage_line().map_or(Ok(()), |line| writeln!(out, "\nCoverage: {}", markdown_text(&line)))?;
        self.suspects_note().map_or(Ok(()), |note| writeln!(out, "\n### Suspects\n\n{note}"))?;
        for suspect in self.suspects.ranked.iter().take(MOST_SUSPECTS) {
            // Nothing can end an indented block but a line that is not indented.
            let command = printable(&self.reproduction(suspect)).replace('\n', "\n    ");
            let values = markdown_text(&label(self.values(suspect)));
            writeln!(out, "\nIn {} failing rows: {values}\n\n    {command}", suspect.failing)?;
        }
        let (rows, more) = self.first_rows();
        if !rows.is_empty() {
            writeln!(out, "\n### Rows\n\n| State | ID | Values | Reason |\n|---|---|---|---|")?;
        }
        rows.iter().try_for_each(|cells| {
            writeln!(out, "| {} |", cells.each_ref().map(|cell| markdown_text(cell)).join(" | "))
        })?;
        if more > 0 { writeln!(out, "\nAnd {more} more.") } else { Ok(()) }
    }
}
