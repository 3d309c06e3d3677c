//! The real binary, end to end.

mod constraints;
mod convert;
mod generate;
mod matrix;
mod methods;
mod pict;
#[cfg(unix)]
mod report;
#[cfg(unix)]
mod run;
mod scenario;
mod support;
mod verify;
