//! How a command ends.

use std::io::Write;
use std::process::ExitCode;

use tway_jobs::Failure;

pub const HELP: &str = "Exit codes: 0 yes; 1 no (such as an incomplete suite); 2 bad usage or input; 3 could not run.";

pub const COULD_NOT_RUN: u8 = 3;

/// The answer of a command that ran to its end.
pub enum Answer {
    Yes,
    No,
}

/// Why a command has no answer.
pub enum Trouble {
    BadInput(String),
    CouldNotRun(String),
}

impl From<tway_model::Error> for Trouble {
    fn from(error: tway_model::Error) -> Self {
        Self::BadInput(error.to_string())
    }
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Invalid(message) => Self::BadInput(message),
            other => Self::CouldNotRun(other.to_string()),
        }
    }
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if nobody reads that any more.
pub fn tell(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub fn code(result: Result<Answer, Trouble>) -> ExitCode {
    let (code, message) = match result {
        Ok(Answer::Yes) => return ExitCode::SUCCESS,
        Ok(Answer::No) => return ExitCode::from(1),
        Err(Trouble::BadInput(message)) => (2, message),
        Err(Trouble::CouldNotRun(message)) => (COULD_NOT_RUN, message),
    };
    tell(format_args!("error: {message}"));
    ExitCode::from(code)
}
