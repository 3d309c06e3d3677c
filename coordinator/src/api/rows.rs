//! The service for the nodes of a CI run.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tonic::{Request, Response, Status};
use tway_proto::rows_server::{Rows, RowsServer};
use tway_proto::{BeatRequest, MAX_DETAILS, PullRequest, ResultsPage, ResultsRequest, RunPlan, RunState, Verdict};

use crate::Node;
use crate::queue::Run;

const MAX_ROWS: usize = 1_000_000;
const MAX_PLAN_BYTES: usize = 16 * MAX_ROWS;
const MAX_NODES: usize = 10_000;
const MAX_SLOTS: u32 = 4096;
const MAX_NAME: usize = 200;
const RESULTS_IN_A_PAGE: usize = 200;
const WAIT: Duration = Duration::from_secs(1);
const LOOK_EVERY: Duration = Duration::from_millis(20);

type Reply<T> = Result<Response<T>, Status>;

pub(super) struct Service(Arc<Node>);

pub(super) fn service(node: Arc<Node>) -> RowsServer<Service> {
    RowsServer::new(Service(node)).max_decoding_message_size(MAX_PLAN_BYTES)
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), Status> {
    if holds { Ok(()) } else { Err(Status::invalid_argument(message())) }
}

fn check_name(name: &str) -> Result<(), Status> {
    require((1..=MAX_NAME).contains(&name.len()), || format!("the name of a run or a node has 1 to {MAX_NAME} bytes"))
}

/// Checks a node's name, and its slots with their rows.
fn check_node(run: &Run, node: &str, mut holds: impl Iterator<Item = (u32, Option<u32>)>) -> Result<(), Status> {
    check_name(node)?;
    let (rows, has_room) = run.with(|schedule, _| (schedule.rows() as u32, schedule.has_room_for(node, MAX_NODES)));
    require(has_room, || format!("a run has at most {MAX_NODES} nodes"))?;
    require(holds.all(|(slot, row)| slot < MAX_SLOTS && row < Some(rows)), || "there is no such slot or row".into())
}

impl Service {
    async fn reply(&self, term: &crate::Term, run: &Run, row: Option<u32>, accepted: bool) -> Reply<RunState> {
        let ended = run.with(|schedule, _| schedule.has_ended());
        run.save(&term.store).await?;
        Ok(Response::new(RunState { ended, row, accepted }))
    }
}

#[tonic::async_trait]
impl Rows for Service {
    async fn open(&self, request: Request<RunPlan>) -> Reply<RunState> {
        let (term, plan) = (self.0.term()?, request.into_inner());
        let rows = plan.weights.len();
        check_name(&plan.run).and(check_name(&plan.suite))?;
        require(rows <= MAX_ROWS, || format!("a run has at most {MAX_ROWS} rows"))?;
        let setups_fit = [0, rows].contains(&plan.setups.len()) && plan.setups.iter().all(|&setup| setup < rows as u32);
        require(setups_fit, || "each row needs a set-up, numbered from 0, or none has one".into())?;
        let run = term.runs.open(plan, &term.store, &self.0.settings).await?;
        self.reply(&term, &run, None, false).await
    }

    async fn pull(&self, request: Request<PullRequest>) -> Reply<RunState> {
        let (term, PullRequest { run, node, slot, result }) = (self.0.term()?, request.into_inner());
        let (run, asked) = (term.runs.get(&run)?, Instant::now());
        check_node(&run, &node, [(slot, result.as_ref().map(|result| result.row))].into_iter())?;
        let is_sound = result.iter().all(|it| it.details.len() <= MAX_DETAILS && it.verdict() != Verdict::Unspecified);
        require(is_sound, || format!("a result has a verdict, and at most {MAX_DETAILS} bytes of details"))?;
        // A result is answered at once, so that its node can record it.
        let wait = if result.is_some() { Duration::ZERO } else { WAIT };
        let accepted = result.is_some_and(|result| run.with(|schedule, now| schedule.hand_in(&node, result, now)));
        loop {
            let (row, ended) = run.with(|schedule, now| (schedule.pull(&node, slot, now), schedule.has_ended()));
            if row.is_some() || ended || asked.elapsed() >= wait {
                return self.reply(&term, &run, row, accepted).await;
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    async fn beat(&self, request: Request<BeatRequest>) -> Reply<RunState> {
        let (term, BeatRequest { run, node, rows }) = (self.0.term()?, request.into_inner());
        let run = term.runs.get(&run)?;
        check_node(&run, &node, rows.iter().map(|(&slot, &row)| (slot, Some(row))))?;
        run.with(|schedule, now| schedule.beat(&node, rows, now));
        self.reply(&term, &run, None, false).await
    }

    async fn results(&self, request: Request<ResultsRequest>) -> Reply<ResultsPage> {
        let (term, ResultsRequest { run, from_row }) = (self.0.term()?, request.into_inner());
        let run = term.runs.get(&run)?;
        let results = run.with(|schedule, _| {
            schedule.results.range(from_row..).take(RESULTS_IN_A_PAGE).map(|(_, result)| result.clone()).collect()
        });
        run.save(&term.store).await?;
        Ok(Response::new(ResultsPage { results }))
    }
}
