//! `tway locate`

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use tway_campaign::results::{self, State};
use tway_campaign::{Combination, Located, Merged, Tests, printable};
use tway_model::{Cell, Model, Source, Suite};

use crate::arguments::ModelArguments;
use crate::command::CommandArguments;
use crate::exit::{Answer, Trouble, tell};
use crate::output::Destination;
use crate::sharding::{columns, read_modelled};
use crate::wording;

/// Run further valid rows until the minimal combinations that fail are known
#[derive(Args)]
#[command(after_help = "Exits with 0 if every failure has a cause, and with 1 if some have none.")]
pub struct Locate {
    #[command(flatten)]
    model: ModelArguments,

    /// The suite that was run
    suite: PathBuf,

    /// Results files, or folders with them
    #[arg(required = true)]
    results: Vec<PathBuf>,

    /// Give up after this many rows
    #[arg(long, value_name = "N", default_value_t = 500)]
    max_runs: usize,

    /// Rows that agree in these columns share a set-up
    #[arg(long, value_name = "NAME[,NAME...]", value_delimiter = ',', requires = "setup")]
    setup_by: Vec<String>,

    /// Print the causes as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    command: CommandArguments,
}

impl Locate {
    pub fn run(self) -> Result<Answer, Trouble> {
        let ((model, problem), source) = (self.model.load()?, Source::read(&self.suite)?);
        let tests = Tests::read(&source)?;
        let suite = read_modelled(&source, &model, &tests)?;
        let merged = Merged::new(&tests, results::read(&self.results)?)?;
        merged.warnings.iter().for_each(|warning| tell(format_args!("warning: {warning}")));
        let mut setup_columns = columns(&model, &self.setup_by)?;
        setup_columns.extend(model.cost.iter().flat_map(|cost| &cost.setups).flat_map(|setup| &setup.columns));
        let runner = self.command.runner(&model, &setup_columns, "")?;
        let names = Model { parameters: model.parameters.clone(), ..Model::default() };
        let passes = |row: &[Cell]| {
            let test = Tests::new(names.clone(), Suite::from_fn(1, row.len(), |_, column| row[column]));
            let attempts = runner.run_row(&test, 0, |_, _| Ok(()))?;
            self.command.show(&test, 0, &attempts, false);
            match State::of(&attempts) {
                State::NotRun => Err("interrupted".into()),
                State::Error => Err(attempts[0].reason.clone()),
                state => Ok(state.is_green()),
            }
        };
        let known =
            suite.rows().zip(&merged.states).filter(|(_, state)| matches!(state, State::Passed | State::Failed));
        let known = known.map(|(row, state)| (row.to_vec(), state.is_green()));
        let located = tway_campaign::locate(&problem, known, self.max_runs, passes).map_err(Trouble::CouldNotRun)?;
        let text = if self.json { to_json(&model, &located).to_string() } else { to_text(&model, &located) };
        Destination::Stdout.write(|out| writeln!(out, "{text}"))?;
        Ok(if located.unexplained == 0 && located.flaky.is_empty() { Answer::Yes } else { Answer::No })
    }
}

fn to_json(model: &Model, Located { causes, runs, flaky, unexplained }: &Located) -> Value {
    let cause = |cause: &Combination| {
        Value::from_iter(cause.iter().map(|&(column, value)| {
            let parameter = &model.parameters[column];
            (&*parameter.name, &*parameter.values[usize::from(value)].text)
        }))
    };
    let causes = Value::from_iter(causes.iter().map(cause));
    json!({"version": 1, "causes": causes, "runs": runs, "not_reproduced": flaky.len(), "unexplained": unexplained})
}

fn to_text(model: &Model, Located { causes, runs, flaky, unexplained }: &Located) -> String {
    let mut text = format!("{} minimal failing combinations, after {runs} further runs", causes.len());
    for cause in causes {
        let cells =
            if cause.is_empty() { "every row fails; check the command".into() } else { wording::cells(model, cause) };
        text += &format!("\n  {}", printable(&cells));
    }
    if !flaky.is_empty() {
        text += &format!("\n{} failing rows passed when they were run again", flaky.len());
    }
    if *unexplained > 0 {
        text += &format!("\n{unexplained} failing rows have no cause: they break the model, or --max-runs is too low");
    }
    text
}
