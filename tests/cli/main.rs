//! The real binary, end to end.

mod constraints;
mod convert;
mod credentials;
mod generate;
mod library;
mod manual;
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
