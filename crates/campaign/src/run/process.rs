//! One process, with a limit on its time and on what is kept of its output.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// How often the stop signal is looked at.
const TICK: Duration = Duration::from_millis(20);
/// Between asking a process group to end, and ending it.
const GRACE: Duration = Duration::from_secs(1);
/// The wait for the end of the output, which a process that has left the group may hold open.
const DRAIN: Duration = Duration::from_millis(200);

#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Option<Duration>,
    /// In bytes.
    pub output: usize,
}

pub(super) enum End {
    Exited(ExitStatus),
    TimedOut,
    Stopped,
}

pub(super) struct Finished {
    pub end: End,
    pub seconds: f64,
    pub output: String,
}

/// The start and the end of an output.
#[derive(Default)]
struct Excerpt {
    head: Vec<u8>,
    left_out: usize,
    tail: VecDeque<u8>,
}

impl Excerpt {
    fn push(&mut self, bytes: &[u8], limit: usize) {
        let (head, tail) = bytes.split_at(bytes.len().min(limit / 4 - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(limit - limit / 4);
        self.tail.drain(..excess);
        self.left_out += excess;
    }

    fn into_text(self) -> String {
        let gap = if self.left_out > 0 { format!("\n[{} bytes left out]\n", self.left_out) } else { String::new() };
        String::from_utf8_lossy(&[self.head, gap.into(), self.tail.into()].concat()).into_owned()
    }
}

/// What the process leaves running is ended with it, unless it succeeds and `may_leave_children`.
pub(super) fn run(
    mut command: Command,
    limits: Limits,
    may_leave_children: bool,
    stop: &AtomicBool,
) -> io::Result<Finished> {
    let (mut reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let started = Instant::now();
    let mut child = command.spawn()?;
    // It holds the writing ends of the pipe.
    drop(command);
    let (group, excerpt) = (child.id(), Arc::new(Mutex::new(Excerpt::default())));
    let ((reading, drained), (exit, exited), filled) = (mpsc::channel::<()>(), mpsc::channel(), excerpt.clone());
    thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(count @ 1..) = reader.read(&mut buffer) {
            filled.lock().push(&buffer[..count], limits.output);
        }
        drop(reading);
    });
    thread::spawn(move || exit.send((child.wait(), started.elapsed())));
    let (end, took) = loop {
        let left = limits.time.map_or(TICK, |limit| limit.saturating_sub(started.elapsed()));
        match exited.recv_timeout(left.min(TICK)) {
            Ok((status, took)) => break (End::Exited(status?), took),
            Err(_) if stop.load(Relaxed) => break (End::Stopped, started.elapsed()),
            Err(_) if left.is_zero() => break (End::TimedOut, started.elapsed()),
            Err(_) => {}
        }
    };
    if !matches!(end, End::Exited(_)) {
        end_group(group, false);
        let _ = exited.recv_timeout(GRACE);
    }
    if !(may_leave_children && matches!(end, End::Exited(status) if status.success())) {
        end_group(group, true);
    }
    let _ = drained.recv_timeout(DRAIN);
    let output = std::mem::take(&mut *excerpt.lock()).into_text();
    Ok(Finished { end, seconds: took.as_secs_f64(), output })
}

#[cfg(unix)]
fn end_group(group: u32, by_force: bool) {
    use nix::sys::signal::{Signal, killpg};
    let _ = killpg(nix::unistd::Pid::from_raw(group as i32), if by_force { Signal::SIGKILL } else { Signal::SIGTERM });
}

/// Windows finds a process's children only while it lives.
#[cfg(not(unix))]
fn end_group(group: u32, by_force: bool) {
    if !by_force {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &group.to_string()]).output();
    }
}
