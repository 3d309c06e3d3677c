//! One node's side of a run's queue.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tonic::{Code, Response, Status};
use tway_proto::rows_client::RowsClient;
use tway_proto::{BeatRequest, Connection, PullRequest, ResultsRequest, RowResult, RunPlan, RunState};

use crate::{Client, Error};

/// Each slot uses a clone.
#[derive(Clone)]
pub struct RunNode {
    client: Client,
    plan: Arc<RunPlan>,
    name: String,
}

impl RunNode {
    pub const BEAT_EVERY: Duration = Duration::from_millis(400);

    /// Starts the run, or joins it.
    pub async fn join(mut client: Client, plan: RunPlan) -> Result<Self, Error> {
        client.call_on(async |connection| RowsClient::new(connection).open(plan.clone()).await).await?;
        // A connection carries only so many calls at once, so each clone makes its own.
        client.connection = None;
        Ok(Self { client, plan: plan.into(), name: tway_proto::unique_name() })
    }

    pub async fn pull(&mut self, slot: u32, result: Option<RowResult>) -> Result<RunState, Error> {
        let request = PullRequest { run: self.plan.run.clone(), node: self.name.clone(), slot, result };
        self.call(async |rows| rows.pull(request.clone()).await).await
    }

    /// `rows` are those of the busy slots.
    pub async fn beat(&mut self, rows: HashMap<u32, u32>) -> Result<RunState, Error> {
        let request = BeatRequest { run: self.plan.run.clone(), node: self.name.clone(), rows };
        self.call(async |rows| rows.beat(request.clone()).await).await
    }

    pub async fn results(&mut self) -> Result<Vec<RowResult>, Error> {
        let mut results = Vec::<RowResult>::new();
        loop {
            let request =
                ResultsRequest { run: self.plan.run.clone(), from_row: results.last().map_or(0, |last| last.row + 1) };
            let page = self.call(async |rows| rows.results(request.clone()).await).await?;
            if page.results.is_empty() {
                return Ok(results);
            }
            results.extend(page.results);
        }
    }

    /// A new leader has the results, and learns the plan from the nodes.
    async fn call<T>(
        &mut self,
        request: impl AsyncFn(&mut RowsClient<Connection>) -> Result<Response<T>, Status>,
    ) -> Result<T, Error> {
        let call = self.client.call_on(async |connection| {
            let mut rows = RowsClient::new(connection);
            loop {
                match request(&mut rows).await {
                    Err(status) if status.code() == Code::Aborted => rows.open(RunPlan::clone(&self.plan)).await?,
                    reply => return reply,
                };
            }
        });
        call.await.map(Response::into_inner)
    }
}
