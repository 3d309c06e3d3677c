//! Clusters of real processes on real etcd, under each fault that they must survive.

mod commands;
mod etcd_faults;
mod leader_faults;
mod queue;
mod rogues;
mod stored;
mod support;
mod traces;
mod worker_faults;

use libtest_mimic::{Arguments, Trial};

type Tests = &'static [(&'static str, fn())];

/// Lists a module's tests. Clippy reports any that is left out as dead code.
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: crate::Tests = &[$((concat!(module_path!(), "::", stringify!($test)), $test)),*];
    };
}
use tests;

fn main() -> std::process::ExitCode {
    support::node::serve_if_asked();
    let mut arguments = Arguments::from_args();
    // The tests mostly wait for leases.
    arguments.test_threads.get_or_insert(4);
    let tests = [
        etcd_faults::TESTS,
        leader_faults::TESTS,
        worker_faults::TESTS,
        rogues::TESTS,
        stored::TESTS,
        traces::TESTS,
        queue::TESTS,
        commands::TESTS,
    ];
    let trial = |(name, test): (&str, fn())| {
        Trial::test(name.trim_start_matches("cluster::"), move || {
            test();
            Ok(())
        })
    };
    libtest_mimic::run(&arguments, tests.concat().into_iter().map(trial).collect()).exit_code()
}
