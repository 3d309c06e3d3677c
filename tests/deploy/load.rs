//! Keeps a cluster busy while a test disturbs it, whatever time a job takes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use itertools::Itertools;

use crate::process::eventually;
use crate::shell::{Shell, metric};

/// Many rounds, with a state that is saved between them.
pub const SEARCH: &str = "tway generate '6^3 5^6 4^8' -t 3 --effort 4 -q";
/// One round of many tasks, each of which changes the count of missing tuples.
pub const CHECK: &str = r#"tway verify 3^240 "$RANDOM_SUITE" -t 4 --json -q"#;

/// The exit code and the output.
type Outcome = (Option<i32>, String);

fn outcome(shell: &Shell, job: &str) -> Outcome {
    let output = shell.run(job);
    let code = output.status.code();
    assert!(matches!(code, Some(0 | 1)), "{job}: {output:?}");
    (code, String::from_utf8(output.stdout).unwrap())
}

fn with_suite(shell: &Shell) -> Shell {
    let (mut shell, mut random) = (shell.clone(), fastrand::Rng::with_seed(1));
    let header = (1..=240).map(|column| format!("p{column}")).join(",");
    let rows = (0..500).map(|_| (0..240).map(|_| random.u8(..3)).join(",")).join("\n");
    shell.write("random.csv", format!("{header}\n{rows}\n"));
    shell.set("RANDOM_SUITE", "random.csv");
    shell
}

/// What a job gives without a cluster.
fn in_process(job: &str) -> Outcome {
    outcome(&with_suite(&Shell::new()), job)
}

struct Raise<'a>(&'a AtomicBool);

impl Drop for Raise<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// A client for each job submits it to `$TWAY_CLUSTER` again and again, and must get the same bytes each time.
pub fn under_load(shell: &Shell, jobs: &[&str], disturb: impl FnOnce()) {
    let (shell, calm) = (&with_suite(shell), &AtomicBool::new(false));
    thread::scope(|scope| {
        let _at_the_end = Raise(calm);
        for (job, expected) in jobs.iter().map(|job| (job, in_process(job))).collect_vec() {
            scope.spawn(move || {
                loop {
                    assert_eq!(outcome(shell, &format!(r#"{job} --cluster "$TWAY_CLUSTER""#)), expected, "{job}");
                    if calm.load(Ordering::Relaxed) {
                        break;
                    }
                }
            });
        }
        disturb();
    });
}

/// A finished job and a waiting one, which a snapshot must keep. The cluster has no workers after `hold_back`.
pub struct Saved {
    finished: (String, String),
    waiting: String,
}

impl Saved {
    pub fn submit(shell: &Shell, hold_back: impl FnOnce()) -> Self {
        let id = detach(shell, "tway generate 4^9 --effort 1");
        let finished = (id.clone(), fetch(shell, &id));
        hold_back();
        Self { finished, waiting: detach(shell, SEARCH) }
    }

    #[track_caller]
    pub fn assert_restored(&self, shell: &Shell) {
        assert_eq!(fetch(shell, &self.finished.0), self.finished.1);
        assert_eq!(fetch(shell, &self.waiting), in_process(SEARCH).1);
    }
}

pub fn detach(shell: &Shell, job: &str) -> String {
    shell.ok(&format!(r#"{job} --detach --cluster "$TWAY_CLUSTER""#)).trim().into()
}

fn fetch(shell: &Shell, id: &str) -> String {
    shell.ok(&format!("tway job fetch {id} -q"))
}

/// What the leader of `$TWAY_CLUSTER` serves at `/metrics`, and its place in that list.
fn leader(shell: &Shell) -> Option<(usize, String)> {
    let curl =
        r#"curl -sf --max-time 5 --cacert "$TWAY_TLS_CA" --oauth2-bearer "${TWAY_TOKEN:-$(cat "$TWAY_TOKEN_FILE")}""#;
    let scrape = |url| String::from_utf8(shell.run(&format!("{curl} {url}/metrics")).stdout).unwrap();
    let mut pages = shell.variables["TWAY_CLUSTER"].split(',').map(scrape).enumerate();
    pages.find(|(_, page)| metric(page, "leader") == Some(1))
}

/// Waits until the leader has this many workers, and this many tasks running.
#[track_caller]
pub fn await_workers(shell: &Shell, workers: u64, tasks: u64) -> (usize, String) {
    eventually(&format!("{workers} workers with {tasks} tasks"), || {
        thread::sleep(Duration::from_millis(200));
        let reads = |page: &str, name| metric(page, name).unwrap();
        leader(shell).filter(|(_, page)| reads(page, "workers") == workers && reads(page, "tasks_running") >= tasks)
    })
}
