//! `tway pict`, and the program when it is invoked as `pict`.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::time::SystemTime;

use tway_engine::{DEFAULT_EFFORT, Generate, GenerateRequest, Generated, Limit, Outcome};
use tway_jobs::{Job, LocalDriver};
use tway_model::pict::{Code, Failure, Options, Pict, USAGE};

use crate::exit::{Trouble, tell};
use crate::output::Destination;
use crate::wording;

/// From this many rows on, a run takes long enough to say why.
const MANY_ROWS: u64 = 20_000;

/// PICT's arguments, if the command line is meant for it. They follow none of clap's rules.
pub fn arguments() -> Option<Vec<OsString>> {
    let mut arguments = std::env::args_os();
    let named_so = Path::new(&arguments.next()?).file_stem().is_some_and(|name| name.eq_ignore_ascii_case("pict"));
    (named_so || arguments.next()? == "pict").then(|| arguments.collect())
}

pub fn main(arguments: &[OsString]) -> ExitCode {
    let arguments: Vec<String> = arguments.iter().map(|argument| argument.to_string_lossy().into()).collect();
    let usage =
        |code| Destination::Stdout.write(|out| writeln!(out, "{USAGE}")).map_or(Code::Generation as u8, |()| code);
    ExitCode::from(match arguments.first().map(String::as_str) {
        None | Some("/?" | "-?") => usage(Code::BadOption as u8),
        Some("--help" | "-h") => usage(0),
        Some(path) => run(path, &arguments[1..]).map_or_else(
            |failure| {
                tell(failure.message);
                failure.code as u8
            },
            |()| 0,
        ),
    })
}

fn run(path: &str, flags: &[String]) -> Result<(), Failure> {
    let clock = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as u16);
    let options = Options::parse(flags, clock)?;
    let pict = Pict::load(path, options.clone())?;
    pict.warnings.iter().for_each(tell);
    let (problem, seeds) = (pict.problem()?, pict.seeds()?);
    seeds.iter().flat_map(|seeds| &seeds.warnings).for_each(tell);
    if options.verbose {
        tell(pict.model.to_toml());
    }

    let given = seeds.as_ref().map(|seeds| seeds.rows.clone());
    let mut request =
        GenerateRequest { given, skip_invalid: true, ..GenerateRequest::new(problem, Default::default()) };
    request.options.limit = Limit::Effort(if options.preview || options.approximate { 0 } else { DEFAULT_EFFORT });
    let mut attempt = |seed: u16| {
        request.options.seed = seed.into();
        generate(&pict, &options, request.clone()).map(|generated| (seed, generated))
    };
    let first_seed = options.random_seed.unwrap_or(0);
    let (seed, generated) = (1..options.tries).try_fold(attempt(first_seed)?, |best, step| {
        if best.1.suite.len() as u64 == best.1.lower_bound {
            return Ok(best);
        }
        attempt(first_seed.wrapping_add(step))
            .map(|next| if next.1.suite.len() < best.1.suite.len() { next } else { best })
    })?;

    if options.random_seed.is_some() || options.tries > 1 {
        tell(format_args!("Used seed: {seed}"));
    }
    pict.restriction(&generated.coverage.impossible_values).into_iter().for_each(tell);
    for (seeds, rejected) in seeds.iter().flat_map(|seeds| generated.rejected.iter().map(move |row| (seeds, row))) {
        let causes: Vec<_> = rejected.breaches.iter().map(|breach| wording::breach(&pict.model, breach)).collect();
        tell(seeds.rejection(rejected.row, format_args!("it breaks {}", causes.join(" and "))));
    }
    let written = if options.statistics {
        let positive = Pict::without_negatives(&request.problem).map(|problem| {
            let quick = tway_engine::Options { limit: Limit::Effort(0), ..request.options };
            generate(&pict, &options, GenerateRequest::new(problem, quick))
        });
        let tuples = positive.transpose()?.as_ref().unwrap_or(&generated).coverage.required;
        Destination::Stdout
            .write(|out| pict.write_statistics(tuples, generated.suite.len(), crate::STARTED.elapsed(), out))
    } else {
        let seeded = seeds.map_or(0, |seeds| seeds.rows.len() - generated.rejected.len());
        let suite = pict.arrange(&generated.suite, seeded);
        Destination::Stdout.write(|out| pict.write_rows(&suite, out))
    };
    written.map_err(could_not_generate)
}

fn generate(pict: &Pict, options: &Options, request: GenerateRequest) -> Result<Box<Generated>, Failure> {
    let job = Generate::start(request).map_err(could_not_generate)?;
    crate::memory::check(job.memory()).map_err(could_not_generate)?;
    let mut announced = false;
    let mut announce = |bound: Option<u64>| {
        if let Some(rows) = bound.filter(|&rows| rows >= MANY_ROWS && !std::mem::replace(&mut announced, true)) {
            tell(format_args!("Input Warning: this model needs at least {rows} rows"));
        }
    };
    announce(job.status().lower_bound);
    let threads =
        options.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from);
    // As in PICT, Ctrl-C ends the program without a suite.
    let driver =
        LocalDriver { threads, started: *crate::STARTED, interrupt: &AtomicBool::new(false), on_progress: &mut |_| {} };
    match driver.run(job).map_err(could_not_generate)? {
        Outcome::Suite(generated) => Ok(generated),
        Outcome::NoValidRow(breaches) => {
            let cause = message(wording::no_valid_row(&pict.model, &breaches));
            Err(Code::BadConstraints.because(format_args!("Too restrictive constraints: {cause}")))
        }
        Outcome::Rejected(rows) => Err(Code::BadSeedFile.because(wording::invalid_rows(&pict.model, &rows))),
    }
}

fn could_not_generate(trouble: impl Into<Trouble>) -> Failure {
    Code::Generation.because(message(trouble.into()))
}

fn message(trouble: Trouble) -> String {
    let (Trouble::BadInput(message) | Trouble::CouldNotRun(message)) = trouble;
    message
}
