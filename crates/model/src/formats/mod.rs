//! A reader for each model format.

pub(crate) mod native;
pub(crate) mod notation;
