//! Models and suites through the crate's public interface.

mod expressions;
mod models;
mod suites;
mod support;
