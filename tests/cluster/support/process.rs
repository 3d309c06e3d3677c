//! Child processes that end with the test, and their logs.

use std::net::TcpListener;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::NamedTempFile;

/// Only a test that fails waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A free port below those that the system hands out, so that it stays free across a restart.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next = || (12_000 + (std::process::id() % 100 * 200 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 20_000) as u16;
    std::iter::repeat_with(next).find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}

pub struct Process {
    pub child: Child,
    log: NamedTempFile,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let child = command.stdout(Stdio::null()).stderr(log.reopen().unwrap()).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program())), log }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap()).into_owned()
    }

    /// The JSON lines of the log that contain a text.
    pub fn lines(&self, text: &str) -> Vec<Value> {
        self.log().lines().filter(|line| line.contains(text)).flat_map(serde_json::from_str).collect()
    }

    /// Waits for the first line with this message.
    #[track_caller]
    pub fn logged(&self, message: &str) -> Value {
        eventually(message, || self.lines(&format!(r#""message":"{message}""#)).into_iter().next())
    }

    #[track_caller]
    pub fn mentions(&self, text: &str) {
        eventually(text, || self.log().contains(text).then_some(()));
    }

    /// By its name, such as `SIGSTOP`.
    pub fn signal(&self, name: &str) {
        #[cfg(unix)]
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(self.child.id() as i32), name.parse().ok()).unwrap();
        #[cfg(not(unix))]
        panic!("{name} needs Unix");
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[track_caller]
    pub fn exit(&mut self) -> ExitStatus {
        eventually("the process to end", || self.child.try_wait().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("--- process {}\n{}", self.child.id(), lines[lines.len().saturating_sub(8)..].join("\n"));
        }
    }
}
