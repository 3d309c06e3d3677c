//! The threads that run tasks, away from the runtime that answers the coordinator.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use tway_jobs::{AnyWork, Control, Failure, Registry};

type Decoded = Result<Arc<dyn AnyWork>, Failure>;

/// An input, which the first task to need it decodes.
pub(crate) type Input = Arc<LazyLock<Decoded, Box<dyn FnOnce() -> Decoded + Send>>>;

pub(crate) struct Pool {
    threads: rayon::ThreadPool,
    registry: Arc<Registry>,
}

/// Dropping this stops the task.
pub(crate) struct Running(Arc<Signals>);

#[derive(Default)]
struct Signals {
    stop: AtomicBool,
    /// The bits of an `f32`.
    done: AtomicU32,
}

impl Pool {
    pub fn new(threads: usize, registry: Registry) -> Result<Self, String> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let threads = pool.map_err(|error| format!("cannot start {threads} threads: {error}"))?;
        Ok(Self { threads, registry: Arc::new(registry) })
    }

    pub fn input(&self, name: String, bytes: Vec<u8>) -> Input {
        let registry = self.registry.clone();
        Arc::new(LazyLock::new(Box::new(move || Failure::contain(|| registry.work(&name, &bytes)))))
    }

    /// Tasks start in order. One that was stopped reports nothing.
    pub fn start(
        &self,
        input: Input,
        task: Vec<u8>,
        report: impl FnOnce(Result<Vec<u8>, Failure>) + Send + 'static,
    ) -> Running {
        let signals = Arc::new(Signals::default());
        let running = Running(signals.clone());
        self.threads.spawn_fifo(move || {
            let progress = |share: f64| signals.done.store((share as f32).to_bits(), Relaxed);
            let control = Control::new(&signals.stop, &progress);
            let result = Failure::contain(|| LazyLock::force(&input).clone()?.run_encoded(&task, &control));
            if control.check().is_ok() {
                report(result);
            }
        });
        running
    }
}

impl Running {
    pub fn done(&self) -> f32 {
        f32::from_bits(self.0.done.load(Relaxed))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.stop.store(true, Relaxed);
    }
}
