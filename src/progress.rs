//! Progress on standard error: a bar on a terminal, and plain lines elsewhere.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tway_client::{JobState, JobStatus};
use tway_jobs::{Progress, Status};

use crate::exit::tell;

/// A job that ends sooner shows no progress at all.
const BAR_AFTER: Duration = Duration::from_millis(200);
const FIRST_LINE_AFTER: Duration = Duration::from_secs(1);
const LONGEST_GAP_BETWEEN_LINES: Duration = Duration::from_secs(30);
const BAR_STEPS: u64 = 1000;

pub struct Reporter {
    on_terminal: bool,
    bar: Option<ProgressBar>,
    /// When to show progress next. Never, if the user asked for quiet.
    due: Duration,
    time_limit: Option<Duration>,
}

impl Reporter {
    pub fn new(quiet: bool, time_limit: Option<Duration>) -> Self {
        let on_terminal = std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        let first = if on_terminal { BAR_AFTER } else { FIRST_LINE_AFTER };
        Self { on_terminal, bar: None, due: if quiet { Duration::MAX } else { first }, time_limit }
    }

    /// Shows a job on a cluster, whose estimate goes by its own age.
    pub fn show_remote(&mut self, job: &JobStatus) {
        let age = Duration::try_from_secs_f64(job.seconds).unwrap_or_default();
        let (waiting, status) =
            (format!("waiting: {}", job.reason), Status { rows: job.rows, lower_bound: job.lower_bound });
        match job.state() {
            JobState::Running => self.draw(&Progress { step: &job.step, done: job.done, status: &status }, Some(age)),
            JobState::Waiting => self.draw(&Progress { step: &waiting, done: job.done, status: &status }, None),
            _ => {}
        }
    }

    pub fn show(&mut self, progress: &Progress) {
        self.draw(progress, Some(crate::STARTED.elapsed()));
    }

    /// Without the age of the job, there is no estimate of the time left.
    fn draw(&mut self, progress: &Progress, age: Option<Duration>) {
        let elapsed = crate::STARTED.elapsed();
        if elapsed < self.due {
            return;
        }
        let by_clock = self.time_limit.map(|limit| elapsed.div_duration_f64(limit)).filter(|&share| share < 1.0);
        let done = by_clock.unwrap_or(progress.done).clamp(0.0, 1.0);
        let mut text = progress.step.to_owned();
        if let Some(rows) = progress.status.rows {
            text += &format!(", best {rows} rows");
        }
        if let Some(bound) = progress.status.lower_bound {
            text += &format!(", lower bound {bound}");
        }
        if let Some(age) = age.filter(|_| done > 0.002) {
            let left = Duration::from_secs((age.as_secs_f64() * (1.0 - done) / done).ceil() as u64);
            text += &format!(", about {} left", humantime::format_duration(left));
        }
        if self.on_terminal {
            let bar = self.bar.get_or_insert_with(new_bar);
            bar.set_position((done * BAR_STEPS as f64) as u64);
            bar.set_message(text);
            self.due = elapsed + Duration::from_millis(100);
        } else {
            tell(format_args!("{:5.1} s {:3.0}% {text}", elapsed.as_secs_f64(), 100.0 * done));
            self.due = elapsed + (elapsed / 2).clamp(FIRST_LINE_AFTER, LONGEST_GAP_BETWEEN_LINES);
        }
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:20} {percent:>3}% {wide_msg}").expect("the template is valid");
    ProgressBar::new(BAR_STEPS).with_style(style).with_finish(ProgressFinish::AndClear)
}
