//! The real binary, end to end.

mod convert;
mod generate;
mod pict;
mod support;
mod verify;
