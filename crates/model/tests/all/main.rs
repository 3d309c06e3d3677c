//! Models and suites through the crate's public interface.

mod expressions;
mod formats;
mod fuzz;
mod models;
mod native;
mod pict;
mod samples;
mod suites;
mod support;
