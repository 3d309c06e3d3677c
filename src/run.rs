//! `tway run`

use std::path::{Path, PathBuf};

use clap::Args;
use tway_campaign::results::{Attempt, Header, State, Tally};
use tway_campaign::run::{Feed, Shard};
use tway_campaign::{Id, Journal, Plan, Rerun};

use crate::arguments::one_of;
use crate::command::{CommandArguments, STOP};
use crate::exit::{Answer, Trouble, tell};
use crate::queue::Queue;
use crate::remote::ClientArguments;
use crate::sharding::{Loaded, ShardArguments};

/// Run a command for each row of a suite, and record the results
#[derive(Args)]
pub struct Run {
    /// A suite as TSV, CSV or JSON
    suite: PathBuf,

    /// The folder for results; rows that have one there are not run again
    #[arg(long, value_name = "DIR", required_unless_present = "row")]
    results: Option<PathBuf>,

    /// How many rows to run at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: u16,

    /// Stop at the first row that fails
    #[arg(long)]
    fail_fast: bool,

    /// Run the failed rows again, or discard the shard's results and run all
    #[arg(long, value_name = "WHICH", value_parser = one_of(&Rerun::NAMES), conflicts_with = "cluster")]
    rerun: Option<Rerun>,

    /// Run only the row with this ID, show its output, and record nothing
    #[arg(long, value_name = "ID", conflicts_with_all = ["shard", "cluster", "results"])]
    row: Option<Id>,

    #[command(flatten)]
    command: CommandArguments,

    #[command(flatten)]
    sharding: ShardArguments,

    /// Pull rows from the queue of the cluster with these coordinators
    #[arg(
        long,
        value_name = "URL[,URL...]",
        value_delimiter = ',',
        requires = "run_id",
        conflicts_with = "shard",
        help_heading = "Cluster"
    )]
    cluster: Vec<String>,

    /// The same on all nodes of one run, and on their retries
    #[arg(long, value_name = "ID", requires = "cluster", help_heading = "Cluster")]
    run_id: Option<String>,

    #[command(flatten)]
    client: ClientArguments,
}

impl Run {
    pub fn run(self) -> Result<Answer, Trouble> {
        let loaded = self.sharding.load(&self.suite)?;
        let tally = match (&self.results, &self.run_id) {
            (None, _) => self.run_row(&loaded)?,
            (Some(folder), None) => self.run_shard(&loaded, folder)?,
            (Some(folder), Some(id)) => self.run_queue(&loaded, folder, id)?,
        };
        if tally.of(State::Failed) == 0 && tally.of(State::Error) > 0 {
            return Err(Trouble::CouldNotRun(format!("some rows could not be run: {tally}")));
        }
        tell(tally);
        Ok(if tally.is_green() { Answer::Yes } else { Answer::No })
    }

    fn header(&self, loaded: &Loaded, plan: &Plan, shard: usize) -> Header {
        let options = self.command.options(&loaded.tests.model, &loaded.setup_columns);
        Header { command: self.command.command.clone(), options, ..plan.header(&loaded.tests, shard) }
    }

    fn run_row(&self, Loaded { tests, setup_columns, .. }: &Loaded) -> Result<Tally, Trouble> {
        let unknown = || Trouble::BadInput(format!("{} has no row with this ID", self.suite.display()));
        let row = tests.ids.iter().position(|&id| Some(id) == self.row).ok_or_else(unknown)?;
        let runner = self.command.runner(&tests.model, setup_columns, "")?;
        let attempts = runner.run_row(tests, row, |_, _| Ok(())).map_err(Trouble::CouldNotRun)?;
        self.command.show(tests, row, &attempts, true);
        Ok([State::of(&attempts)].into_iter().collect())
    }

    fn run_shard(&self, loaded: &Loaded, folder: &Path) -> Result<Tally, Trouble> {
        let (tests, (plan, shard)) = (&loaded.tests, self.sharding.plan(loaded)?);
        let (header, mut rows) = (self.header(loaded, &plan, shard), plan.rows(shard));
        let runner = self.command.runner(&tests.model, &loaded.setup_columns, &header.shard)?;
        let name = format!("shard-{}", header.shard);
        let (journal, earlier) = Journal::open(folder, &name, &header, self.rerun)?;
        if earlier.header.is_some() && earlier.cut_off.is_some() {
            tell(format_args!("warning: {} was truncated, and its last row runs again", earlier.name));
        }
        loaded.load.sort(&mut rows, self.jobs.into());
        let show = |row, attempts: &[Attempt]| self.command.show(tests, row, attempts, false);
        let mut feed = Shard::new(tests, rows, &earlier.attempts, self.rerun.is_some(), &journal, &show);
        feed.fail_fast = self.fail_fast.then_some(&STOP);
        if feed.settled() > 0 {
            tell(format_args!(
                "{} rows keep their results in {}; --rerun runs them again",
                feed.settled(),
                earlier.name
            ));
        }
        let (ran, tally) = (self.feed(&runner, loaded, &feed), feed.tally());
        ran.and(journal.close()).map(|()| tally).map_err(Trouble::CouldNotRun)
    }

    fn run_queue(&self, loaded: &Loaded, folder: &Path, id: &str) -> Result<Tally, Trouble> {
        let (tests, node) = (&loaded.tests, Queue::node_name());
        let plan = Plan { shards: vec![format!("run {id}")], shard_of: vec![0; tests.len()] };
        let runner = self.command.runner(&tests.model, &loaded.setup_columns, &node)?;
        let client = self.client.connect(&self.cluster)?;
        let (journal, _) = Journal::open(folder, &format!("node-{node}"), &self.header(loaded, &plan, 0), None)?;
        let show = |row, attempts: &[Attempt]| self.command.show(tests, row, attempts, false);
        let queue = Queue::join(client, id, loaded, self.fail_fast, self.jobs.into(), &journal, &show)?;
        let tally = queue.serve(|| self.feed(&runner, loaded, &queue));
        drop(queue);
        journal.close().and(tally).map_err(Trouble::CouldNotRun)
    }

    fn feed(&self, runner: &tway_campaign::run::Runner, loaded: &Loaded, feed: &impl Feed) -> Result<(), String> {
        runner.run(&loaded.tests, feed, self.jobs.into())
    }
}
