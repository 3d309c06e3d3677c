//! Jobs and work by name, for drivers that hold only bytes.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{AnyWork, Clock, Failure, Job, Outputs, Part, Round, Status, Work, codec};

/// A [`Job`] as a remote driver sees it. Requests and outcomes are JSON, which outlives an engine version.
pub trait AnyJob: Send {
    fn round(&self) -> Option<Round>;
    fn absorb(&mut self, outputs: &mut Outputs, clock: &Clock) -> Result<(), Failure>;
    fn wrap_up(&mut self) -> Result<(), Failure>;
    fn outcome(&self) -> Result<Vec<u8>, Failure>;
    fn parts(&mut self) -> Vec<Part>;
    fn status(&self) -> Status;
    /// The bytes that [`Registry::resume`] turns back into this job.
    fn save(&self) -> Vec<u8>;
}

/// A wrapper, so that a job's own methods do not clash with those of [`AnyJob`].
struct Erased<J>(J);

impl<J: Job> AnyJob for Erased<J> {
    fn round(&self) -> Option<Round> {
        self.0.round()
    }

    fn absorb(&mut self, outputs: &mut Outputs, clock: &Clock) -> Result<(), Failure> {
        self.0.absorb(outputs, clock)
    }

    fn wrap_up(&mut self) -> Result<(), Failure> {
        self.0.wrap_up()
    }

    fn outcome(&self) -> Result<Vec<u8>, Failure> {
        serde_json::to_vec(&self.0.outcome()?).map_err(|error| Failure::Fault(error.to_string()))
    }

    fn parts(&mut self) -> Vec<Part> {
        self.0.parts().cloned().unwrap_or_default()
    }

    fn status(&self) -> Status {
        self.0.status()
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&self.0)
    }
}

type Decoder<T> = fn(&[u8]) -> Result<T, Failure>;

/// Fails if this process cannot spare so many bytes.
type MemoryCheck = fn(u64) -> Result<(), Failure>;
type Starter = fn(&[u8], Option<MemoryCheck>) -> Result<Box<dyn AnyJob>, Failure>;

#[derive(Clone)]
struct JobKind {
    start: Starter,
    resume: Decoder<Box<dyn AnyJob>>,
}

/// The kinds of job and work that a program knows.
#[derive(Clone, Default)]
pub struct Registry {
    jobs: BTreeMap<&'static str, JobKind>,
    works: BTreeMap<&'static str, Decoder<Arc<dyn AnyWork>>>,
    memory_check: Option<MemoryCheck>,
}

impl Registry {
    pub fn with_job<J: Job>(mut self) -> Self {
        let kind = JobKind {
            start: |json, check| {
                let request = serde_json::from_slice(json)
                    .map_err(|error| Failure::Invalid(format!("not a `{}` request: {error}", J::KIND)))?;
                let job = J::start(request)?;
                check.map_or(Ok(()), |check| check(job.memory()))?;
                Ok(Box::new(Erased(job)))
            },
            resume: |state| Ok(Box::new(Erased(codec::decode::<J>(state)?))),
        };
        self.jobs.insert(J::KIND, kind);
        self
    }

    pub fn with_work<W: Work>(mut self) -> Self {
        self.works.insert(W::NAME, |input| Ok(Arc::new(codec::decode::<W>(input)?)));
        self
    }

    /// Refuses to start a job whose [`Job::memory`] fails a check.
    pub fn with_memory_check(self, check: MemoryCheck) -> Self {
        Self { memory_check: Some(check), ..self }
    }

    /// Starts a job from its request in JSON.
    pub fn start(&self, kind: &str, request: &[u8]) -> Result<Box<dyn AnyJob>, Failure> {
        (find(&self.jobs, kind)?.start)(request, self.memory_check)
    }

    /// Goes on from [`AnyJob::save`].
    pub fn resume(&self, kind: &str, state: &[u8]) -> Result<Box<dyn AnyJob>, Failure> {
        (find(&self.jobs, kind)?.resume)(state)
    }

    /// Reads [`AnyWork::encode`].
    pub fn work(&self, name: &str, input: &[u8]) -> Result<Arc<dyn AnyWork>, Failure> {
        find(&self.works, name)?(input)
    }
}

fn find<'a, T>(kinds: &'a BTreeMap<&'static str, T>, name: &str) -> Result<&'a T, Failure> {
    kinds.get(name).ok_or_else(|| {
        let known: Vec<_> = kinds.keys().copied().collect();
        Failure::Invalid(format!("unknown kind `{name}`; the kinds are {}", known.join(", ")))
    })
}
