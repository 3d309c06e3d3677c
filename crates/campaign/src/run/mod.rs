//! Runs the user's command for tests, wherever they come from.

mod local;
mod process;
mod template;

use std::collections::HashMap;
use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use tway_model::Model;

use crate::Tests;
use crate::results::{Attempt, Outcome};
pub use local::Shard;
use process::End;
pub use process::Limits;
pub use template::Template;

/// Gives a runner its rows, and takes their results. Each of the runner's threads is a slot, and runs one row at a time.
pub trait Feed: Sync {
    /// `None` when there will be no more.
    fn next(&self, slot: usize) -> Result<Option<usize>, String>;
    /// Called after each attempt, with all the attempts at the row so far.
    fn record(&self, slot: usize, row: usize, attempts: &[Attempt], is_last: bool) -> Result<(), String>;
}

pub struct Runner<'a> {
    command: Template,
    setup: Option<(Template, Vec<usize>)>,
    /// For each setting that was needed, how its set-up went. Rows wait on the inner lock while it runs.
    prepared: Mutex<HashMap<Vec<String>, Preparation>>,
    settings: Settings,
    /// Ends the running commands, whose rows then have no result.
    stop: &'a AtomicBool,
}

pub struct Settings {
    pub command: Vec<String>,
    /// A command, and the columns for each of whose settings it runs once.
    pub setup: Option<(Vec<String>, Vec<usize>)>,
    pub limits: Limits,
    pub retries: usize,
    pub node: String,
}

type Preparation = Arc<Mutex<Option<Ran>>>;

#[derive(Clone)]
struct Ran {
    outcome: Outcome,
    seconds: f64,
    reason: String,
    output: String,
}

impl<'a> Runner<'a> {
    pub fn new(settings: Settings, model: &Model, stop: &'a AtomicBool) -> Result<Self, String> {
        let setup = settings.setup.as_ref().map(|(words, columns)| {
            Template::new(words, model, |column| columns.contains(&column)).map(|template| (template, columns.clone()))
        });
        let command = Template::new(&settings.command, model, |_| true)?;
        Ok(Self { command, setup: setup.transpose()?, prepared: Mutex::default(), settings, stop })
    }

    /// Runs rows until the feed has no more, or the runner is stopped.
    pub fn run(&self, tests: &Tests, feed: &impl Feed, at_once: usize) -> Result<(), String> {
        let work = |slot| {
            while !self.stop.load(Relaxed)
                && let Some(row) = feed.next(slot)?
            {
                self.run_row(tests, row, |attempts, is_last| feed.record(slot, row, attempts, is_last))?;
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let work = &work;
            let spawn = |slot| scope.spawn(move || work(slot).inspect_err(|_: &String| self.stop.store(true, Relaxed)));
            let threads: Vec<_> = (0..at_once).map(spawn).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("a runner does not panic"))
        })
    }

    /// Returns the attempts, which are none if the runner was stopped in the first.
    pub fn run_row(
        &self,
        tests: &Tests,
        row: usize,
        record: impl Fn(&[Attempt], bool) -> Result<(), String>,
    ) -> Result<Vec<Attempt>, String> {
        let (id, texts) = (tests.ids[row], tests.values(row).map(|(_, text)| text).collect::<Vec<_>>());
        let (mut attempts, mut setup_seconds) = (Vec::new(), None);
        let broken_setup = self.prepare(&texts, &mut setup_seconds)?;
        while !self.stop.load(Relaxed) {
            let started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u64;
            let variables = [("TWAY_ROW_ID", id.to_string()), ("TWAY_ATTEMPT", (attempts.len() + 1).to_string())];
            let ran = match &broken_setup {
                Some(ran) => Some(ran.clone()),
                None => self.start(&self.command, &texts, &variables, false)?,
            };
            let Some(Ran { outcome, seconds, reason, output }) = ran else { break };
            let (node, values, setup_seconds) =
                (self.settings.node.clone(), tests.values_as_json(row), setup_seconds.take());
            attempts.push(Attempt { id, outcome, node, started, seconds, setup_seconds, values, reason, output });
            let is_last = matches!(outcome, Outcome::Passed | Outcome::Error) || attempts.len() > self.settings.retries;
            record(&attempts, is_last)?;
            if is_last {
                break;
            }
        }
        Ok(attempts)
    }

    /// Runs the set-up unless that was done, and returns what stands in for the row's attempt if it failed.
    fn prepare(&self, texts: &[&str], seconds: &mut Option<f64>) -> Result<Option<Ran>, String> {
        let Some((template, columns)) = &self.setup else { return Ok(None) };
        let setting = columns.iter().map(|&column| texts[column].to_owned()).collect();
        let slot = self.prepared.lock().entry(setting).or_default().clone();
        let mut slot = slot.lock();
        if slot.is_none() && !self.stop.load(Relaxed) {
            *slot = self.start(template, texts, &[], true)?;
            *seconds = slot.as_ref().map(|ran| ran.seconds);
        }
        Ok(slot.as_ref().filter(|ran| ran.outcome != Outcome::Passed).map(|ran| Ran {
            outcome: Outcome::Error,
            seconds: 0.0,
            reason: format!("the set-up failed: {}", ran.reason),
            output: ran.output.clone(),
        }))
    }

    /// `None` if it was stopped. A program that no row can start ends the run.
    fn start(
        &self,
        template: &Template,
        texts: &[&str],
        variables: &[(&str, String)],
        is_setup: bool,
    ) -> Result<Option<Ran>, String> {
        let mut command = template.command(texts);
        command.envs(variables.iter().cloned());
        let program = command.get_program().display().to_string();
        let finished = match process::run(command, self.settings.limits, is_setup, self.stop) {
            Ok(finished) => finished,
            Err(error) => {
                let reason = format!("cannot start `{program}`: {error}");
                if template.has_one_program()
                    && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied)
                {
                    return Err(format!("{reason}; name a program on PATH or by its path, as no shell is involved"));
                }
                return Ok(Some(Ran { outcome: Outcome::Error, seconds: 0.0, reason, output: String::new() }));
            }
        };
        let (outcome, reason) = match finished.end {
            End::Stopped => return Ok(None),
            End::Exited(status) if status.success() => (Outcome::Passed, String::new()),
            End::Exited(status) => (Outcome::Failed, status.to_string()),
            End::TimedOut => (Outcome::TimedOut, format!("timed out after {:.1} s", finished.seconds)),
        };
        Ok(Some(Ran { outcome, seconds: finished.seconds, reason, output: finished.output }))
    }
}
