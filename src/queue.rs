//! Joins the runner to a cluster's queue.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::{Builder, Runtime};
use tway_campaign::results::{Attempt, State, Tally};
use tway_campaign::run::Feed;
use tway_campaign::{Id, Journal, Tests, relay};
use tway_client::{Client, RunNode};
use tway_proto::{MAX_DETAILS, RowResult, RunPlan, RunState, Verdict};

use crate::command::STOP;
use crate::exit::Trouble;
use crate::sharding::Loaded;

pub struct Queue<'a> {
    runtime: Runtime,
    node: RunNode,
    slots: Vec<Mutex<RunNode>>,
    /// The row of each busy slot.
    held: Mutex<HashMap<u32, u32>>,
    /// The rows whose accepted result is in the journal.
    recorded: Mutex<HashSet<usize>>,
    tests: &'a Tests,
    journal: &'a Journal,
    on_row: &'a (dyn Fn(usize, &[Attempt]) + Sync),
}

async fn stopped() {
    while !STOP.load(Relaxed) {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

impl<'a> Queue<'a> {
    /// Another in each process.
    pub fn node_name() -> String {
        let host = sysinfo::System::host_name().unwrap_or_default();
        format!("{:.32}-{:.6}", host.split('.').next().unwrap_or_default(), tway_proto::unique_name())
    }

    pub fn join(
        client: Client,
        id: &str,
        Loaded { tests, load, .. }: &'a Loaded,
        fail_fast: bool,
        slots: usize,
        journal: &'a Journal,
        on_row: &'a (dyn Fn(usize, &[Attempt]) + Sync),
    ) -> Result<Self, Trouble> {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|error| Trouble::CouldNotRun(format!("cannot start: {error}")))?;
        // Rows go by number, so their order counts.
        let suite = Id::of(tests.ids.iter().map(|id| id.0.to_be_bytes())).to_string();
        let setups = load.setups.iter().map(|&setup| setup as u32).collect();
        let plan = RunPlan { run: id.into(), suite, weights: load.weights.clone(), setups, fail_fast };
        let node = runtime.block_on(RunNode::join(client, plan))?;
        let (slots, (held, recorded)) = ((0..slots).map(|_| node.clone().into()).collect(), Default::default());
        Ok(Self { runtime, node, slots, held, recorded, tests, journal, on_row })
    }

    /// Keeps the node alive during `work`. Then it records the results of all nodes, since some may be lost.
    pub fn serve(&self, work: impl FnOnce() -> Result<(), String>) -> Result<Tally, String> {
        std::thread::scope(|scope| {
            let beating = scope.spawn(|| self.until_stopped(self.beat()).inspect_err(|_| STOP.store(true, Relaxed)));
            let worked = work();
            STOP.store(true, Relaxed);
            worked.and(beating.join().expect("a heartbeat does not panic"))
        })?;
        let mut states = vec![State::NotRun; self.tests.len()];
        for result in self.runtime.block_on(self.node.clone().results()).map_err(|error| error.to_string())? {
            let (row, mut attempts) = (result.row as usize, Vec::new());
            if !result.doubted.is_empty() {
                attempts = relay::unpack(&result.doubted, self.tests, row, result.doubted_node_is_broken)?;
            }
            let doubted = attempts.len();
            attempts.extend(relay::unpack(&result.details, self.tests, row, false)?);
            let new = if self.recorded.lock().contains(&row) { doubted } else { attempts.len() };
            attempts[..new].iter().try_for_each(|attempt| self.journal.append(attempt))?;
            states.get_mut(row).into_iter().for_each(|state| *state = State::of(&attempts));
        }
        Ok(states.into_iter().collect())
    }

    /// Stops the runner when the run has ended.
    async fn beat(&self) -> Result<(), tway_client::Error> {
        let mut node = self.node.clone();
        loop {
            let held = self.held.lock().clone();
            STOP.fetch_or(node.beat(held).await?.ended, Relaxed);
            tokio::time::sleep(RunNode::BEAT_EVERY).await;
        }
    }

    fn until_stopped<T>(&self, call: impl Future<Output = Result<T, tway_client::Error>>) -> Result<Option<T>, String> {
        self.runtime.block_on(async {
            tokio::select! {
                reply = call => reply.map(Some).map_err(|error| error.to_string()),
                () = stopped() => Ok(None),
            }
        })
    }

    fn pull(&self, slot: usize, result: Option<RowResult>) -> Result<RunState, String> {
        let state = self.until_stopped(self.slots[slot].lock().pull(slot as u32, result))?;
        let state = state.unwrap_or(RunState { ended: true, ..RunState::default() });
        if state.row.is_some_and(|row| row as usize >= self.tests.len()) {
            return Err("the cluster named a row that the suite does not have".into());
        }
        let mut held = self.held.lock();
        held.remove(&(slot as u32));
        held.extend(state.row.map(|row| (slot as u32, row)));
        Ok(state)
    }
}

impl Feed for Queue<'_> {
    fn next(&self, slot: usize) -> Result<Option<usize>, String> {
        loop {
            if let Some(&row) = self.held.lock().get(&(slot as u32)) {
                return Ok(Some(row as usize));
            }
            if self.pull(slot, None)?.ended {
                return Ok(None);
            }
        }
    }

    fn record(&self, slot: usize, row: usize, attempts: &[Attempt], is_last: bool) -> Result<(), String> {
        if !is_last {
            return Ok(());
        }
        (self.on_row)(row, attempts);
        let verdict = match State::of(attempts) {
            State::Passed | State::Flaky => Verdict::Passed,
            State::Failed => Verdict::Failed,
            State::Error | State::NotRun => Verdict::Error,
        };
        let details = relay::pack(attempts, MAX_DETAILS).into();
        let result = RowResult { row: row as u32, verdict: verdict.into(), details, ..RowResult::default() };
        if self.pull(slot, Some(result))?.accepted && self.recorded.lock().insert(row) {
            attempts.iter().try_for_each(|attempt| self.journal.append(attempt))?;
        }
        Ok(())
    }
}
