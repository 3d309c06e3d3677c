//! The real binary, end to end.

mod generate;
mod support;
mod verify;
