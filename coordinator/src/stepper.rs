//! Moves a job's state machine from one round to the next. This computes, so it runs off the async runtime.

use std::sync::Arc;
use std::time::Duration;

use tway_jobs::{AnyJob, AnyWork, Batch, Clock, Failure, Outputs};

use crate::hub::{Input, Task};

pub(crate) enum Move {
    Begin,
    Absorb(Vec<Vec<u8>>, Clock),
    WrapUp,
}

pub(crate) enum Next {
    Round(Prepared),
    Outcome(Vec<u8>),
}

/// A round whose inputs are encoded.
pub(crate) struct Prepared {
    pub step: String,
    pub tasks: Vec<Task>,
    pub share: f64,
    pub deadline: Option<Duration>,
}

pub(crate) struct Stepper {
    pub job: Box<dyn AnyJob>,
    /// Those of the last round. Holding the work keeps its address from being used again.
    inputs: Vec<(Arc<dyn AnyWork>, Arc<Input>)>,
}

impl Stepper {
    pub fn new(job: Box<dyn AnyJob>) -> Self {
        Self { job, inputs: Vec::new() }
    }

    pub fn advance(&mut self, how: Move) -> Result<Next, Failure> {
        match how {
            Move::Begin => {}
            Move::Absorb(outputs, clock) => self.job.absorb(&mut Outputs::new(outputs), &clock)?,
            Move::WrapUp => self.job.wrap_up()?,
        }
        let Some(round) = self.job.round() else { return self.job.outcome().map(Next::Outcome) };
        let (earlier, mut tasks) = (std::mem::take(&mut self.inputs), Vec::new());
        for Batch { work, tasks: batch } in round.batches {
            let known = earlier.iter().chain(&self.inputs).find(|(known, _)| Arc::ptr_eq(known, &work));
            let input = known.map_or_else(|| encode(&*work, &earlier), |(_, input)| input.clone());
            tasks.extend(batch.into_iter().map(|task| Task { input: input.clone(), bytes: task.into() }));
            self.inputs.push((work, input));
        }
        Ok(Next::Round(Prepared { step: round.step, tasks, share: round.share, deadline: round.deadline }))
    }
}

/// An equal input of the last round is kept, so that workers do not forget it in between.
fn encode(work: &dyn AnyWork, earlier: &[(Arc<dyn AnyWork>, Arc<Input>)]) -> Arc<Input> {
    let (name, bytes) = (work.name(), work.encode());
    if let Some((_, input)) = earlier.iter().find(|(_, input)| input.name == name && input.bytes == bytes) {
        return input.clone();
    }
    Arc::new(Input { name, digest: format!("{name}-{}", tway_proto::digest(&bytes)), bytes: bytes.into() })
}
