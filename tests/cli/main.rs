//! The real binary, end to end.

mod convert;
mod generate;
mod matrix;
mod pict;
#[cfg(unix)]
mod report;
#[cfg(unix)]
mod run;
mod support;
mod verify;
