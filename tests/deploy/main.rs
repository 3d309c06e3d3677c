//! What is under `deploy/`, and the manual's commands for it, on real containers. `.ci/run` installs the programs.

#![cfg(target_os = "linux")]

mod chart;
mod compose;
mod images;
mod install;
mod kubernetes;
mod load;
#[allow(dead_code, reason = "the cluster's tests use the rest")]
#[path = "../cluster/support/process.rs"]
mod process;
mod shell;
mod templates;
