//! A kind of job whose tasks do as they are told. Its outcome depends on every output, and on their order.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Clock, Control, Failure, Job, Outputs, Round, Work};

#[derive(Clone, Serialize, Deserialize)]
pub enum Act {
    /// For milliseconds.
    Sleep(u64),
    /// Waits for a file.
    Until(PathBuf),
    KillTheWorker,
    Panic,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub rounds: Vec<Vec<Act>>,
    /// The input that all tasks share.
    pub ballast: Arc<Ballast>,
}

#[derive(Serialize, Deserialize)]
pub struct Ballast(String);

impl Plan {
    pub fn of(rounds: impl Into<Vec<Vec<Act>>>) -> Self {
        Self { rounds: rounds.into(), ballast: Arc::new(Ballast(String::new())) }
    }

    /// With random letters, which hardly compress.
    pub fn with_ballast(self, bytes: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        Self { ballast: Arc::new(Ballast((0..bytes).map(|_| random.alphanumeric()).collect())), ..self }
    }

    pub fn outcome(&self) -> u64 {
        let rounds = self.rounds.iter().map(|round| vec![Act::Sleep(0); round.len()]).collect();
        tway_jobs::run_inline(Script::start(Self { rounds, ..self.clone() }).unwrap(), &Control::detached()).unwrap()
    }
}

impl Work for Ballast {
    const NAME: &'static str = "act";
    type Task = (Act, u64);
    type Output = u64;

    fn run(&self, (act, seed): Self::Task, control: &Control) -> Result<u64, Failure> {
        match act {
            Act::Sleep(milliseconds) => std::thread::sleep(Duration::from_millis(milliseconds)),
            Act::Until(file) => {
                while !file.exists() {
                    control.check()?;
                    std::thread::sleep(Duration::from_millis(10));
                }
            }
            // An abort would leave a core file.
            Act::KillTheWorker => std::process::exit(137),
            Act::Panic => panic!("as the script says"),
        }
        Ok(fastrand::Rng::with_seed(seed ^ self.0.len() as u64).u64(..))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Script {
    plan: Plan,
    round: usize,
    value: u64,
}

impl Job for Script {
    const KIND: &'static str = "script";
    type Request = Plan;
    type Outcome = u64;

    fn start(plan: Plan) -> Result<Self, Failure> {
        Ok(Self { plan, round: 0, value: 0 })
    }

    fn round(&self) -> Option<Round> {
        let acts = self.plan.rounds.get(self.round)?.iter().zip(0..);
        let tasks = acts.map(|(act, index)| (act.clone(), self.value ^ index));
        Some(Round::new(&format!("round {}", self.round), Batch::new::<Ballast>(self.plan.ballast.clone(), tasks)))
    }

    fn absorb(&mut self, outputs: &mut Outputs, _: &Clock) -> Result<(), Failure> {
        for output in outputs.take::<Ballast>(self.plan.rounds[self.round].len())? {
            self.value = self.value.wrapping_mul(31).wrapping_add(output);
        }
        self.round += 1;
        Ok(())
    }

    fn outcome(&self) -> Result<u64, Failure> {
        Ok(self.value)
    }
}
