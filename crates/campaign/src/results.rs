//! Results files: JSON Lines, with a header and then one line for each attempt.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tway_model::{Error, Source};

use crate::Id;

pub const VERSION: u32 = 1;
pub const ENDING: &str = "jsonl";

/// Folders are searched this deep.
const MAX_DEPTH: usize = 16;

/// Later releases must read this and [`Attempt`]: a new field needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub tway_results: u32,
    pub suite: Id,
    /// A digest of which row belongs to which shard.
    pub plan: Id,
    pub shard: String,
    /// All shards of the plan.
    pub shards: Vec<String>,
    /// With its placeholders.
    pub command: Vec<String>,
    /// The options of `tway run` that a row needs to run the same way again.
    #[serde(default)]
    pub options: Vec<String>,
}

impl Header {
    /// What differs, if the results of two files do not belong together.
    pub fn mismatch(&self, other: &Self) -> Option<&'static str> {
        (self.suite != other.suite).then_some("suite").or((self.plan != other.plan).then_some("plan"))
    }
}

/// What all the attempts at a row add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Failed,
    Error,
    #[default]
    NotRun,
    /// It has both failed and passed.
    Flaky,
    Passed,
}

impl State {
    pub const ALL: [Self; 5] = [Self::Failed, Self::Error, Self::NotRun, Self::Flaky, Self::Passed];

    pub fn of<'a>(attempts: impl IntoIterator<Item = &'a Attempt>) -> Self {
        attempts.into_iter().fold(Self::NotRun, |state, attempt| state.with(attempt.outcome))
    }

    pub fn with(self, outcome: Outcome) -> Self {
        match (self, outcome) {
            (Self::NotRun, Outcome::Error) => Self::Error,
            (state, Outcome::Error) => state,
            (Self::NotRun | Self::Error | Self::Passed, Outcome::Passed) => Self::Passed,
            (Self::NotRun | Self::Error | Self::Failed, Outcome::Failed | Outcome::TimedOut) => Self::Failed,
            _ => Self::Flaky,
        }
    }

    pub fn is_green(self) -> bool {
        self >= Self::Flaky
    }

    pub fn name(self) -> &'static str {
        ["failed", "error", "not run", "flaky", "passed"][self as usize]
    }
}

/// How many rows are in each [`State`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally(pub [usize; 5]);

impl Tally {
    pub fn of(&self, state: State) -> usize {
        self.0[state as usize]
    }

    pub fn is_green(&self) -> bool {
        State::ALL.into_iter().all(|state| state.is_green() || self.of(state) == 0)
    }
}

impl FromIterator<State> for Tally {
    fn from_iter<I: IntoIterator<Item = State>>(states: I) -> Self {
        let mut tally = Self::default();
        states.into_iter().for_each(|state| tally.0[state as usize] += 1);
        tally
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let shown = State::ALL.into_iter().filter(|&state| state == State::Passed || self.of(state) > 0);
        let counts: Vec<_> = shown.map(|state| format!("{} {}", self.of(state), state.name())).collect();
        write!(f, "{} of {} rows", counts.join(", "), self.0.iter().sum::<usize>())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    TimedOut,
    /// The test could not be run, which says nothing about it.
    Error,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub id: Id,
    pub outcome: Outcome,
    /// The shard or node that ran it.
    pub node: String,
    /// Microseconds since 1970.
    pub started: u64,
    pub seconds: f64,
    /// Spent on the set-up, if this attempt was the first to need it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup_seconds: Option<f64>,
    /// An object of texts. It is parsed only on demand, as it is most of a file.
    pub values: Box<RawValue>,
    /// Why it did not pass, in one line.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl Attempt {
    /// The same in every copy of it.
    pub fn key(&self) -> (Id, u64, String) {
        (self.id, self.started, self.node.clone())
    }
}

pub struct ResultsFile {
    pub name: String,
    /// `None` if the file ends before its header does.
    pub header: Option<Header>,
    pub attempts: Vec<Attempt>,
    /// Says that the last line is incomplete, as a killed run may leave it.
    pub cut_off: Option<Error>,
}

impl ResultsFile {
    pub fn parse(source: &Source) -> Result<Self, Error> {
        let mut file = Self { name: source.name.clone(), header: None, attempts: Vec::new(), cut_off: None };
        let mut lines = (1..).zip(source.text.lines()).filter(|(_, line)| !line.trim().is_empty()).peekable();
        let cut_off = "the file is truncated, and its last result is left out; `tway run` fills the gaps";
        if lines.peek().is_none() {
            file.cut_off = Some(source.error(cut_off));
        }
        while let Some((number, line)) = lines.next() {
            let read = if file.header.is_some() {
                serde_json::from_str(line).map(|attempt| file.attempts.push(attempt))
            } else {
                let version = serde_json::from_str::<serde_json::Value>(line).ok();
                if version.and_then(|header| header["tway_results"].as_u64()) > Some(VERSION.into()) {
                    return Err(source.error("a later release wrote these results; upgrade tway to read them"));
                }
                serde_json::from_str(line).map(|header| file.header = Some(header))
            };
            match read {
                Ok(()) => {}
                Err(error) if error.is_eof() && lines.peek().is_none() => {
                    file.cut_off = Some(source.error_on(number, cut_off));
                }
                Err(_) if file.header.is_none() => {
                    return Err(source.error_on(number, "this is not a results file; name what `tway run` wrote"));
                }
                Err(error) => {
                    let message = format!("this result is damaged at column {}; delete the line", error.column());
                    return Err(source.error_on(number, message));
                }
            }
        }
        Ok(file)
    }
}

/// One line of a results file. It is ASCII, so that a file that is cut anywhere is still text.
pub fn line(record: &impl Serialize) -> String {
    let json = serde_json::to_string(record).expect("a record is plain data") + "\n";
    if json.is_ascii() {
        return json;
    }
    json.encode_utf16().fold(String::new(), |mut ascii, unit| {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => ascii.push(byte.into()),
            _ => ascii.push_str(&format!("\\u{unit:04x}")),
        }
        ascii
    })
}

/// Reads files, and the `.jsonl` files in and below folders. An attempt that several files hold is kept once.
pub fn read(paths: &[impl AsRef<Path>]) -> Result<Vec<ResultsFile>, Error> {
    let mut found = BTreeSet::new();
    paths.iter().try_for_each(|path| find(path.as_ref(), 0, &mut found))?;
    let mut seen = HashSet::new();
    let read_one = |path: &PathBuf| {
        let mut file = ResultsFile::parse(&Source::read(path)?)?;
        file.attempts.retain(|attempt| seen.insert(attempt.key()));
        Ok(file)
    };
    found.iter().map(read_one).collect()
}

fn find(path: &Path, depth: usize, found: &mut BTreeSet<PathBuf>) -> Result<(), Error> {
    if !path.is_dir() {
        if depth == 0 || path.extension().is_some_and(|ending| ending == ENDING) {
            found.insert(path.to_owned());
        }
        return Ok(());
    }
    let unreadable = |error| Error::new(path.display().to_string(), None, format!("cannot read the folder: {error}"));
    for entry in path.read_dir().map_err(unreadable)?.filter(|_| depth < MAX_DEPTH) {
        find(&entry.map_err(unreadable)?.path(), depth + 1, found)?;
    }
    Ok(())
}

/// How long one attempt took.
#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    /// By column name, in the suite's order. A cell without a value is empty text.
    pub values: IndexMap<String, String>,
    pub seconds: f64,
    pub passed: bool,
}

/// Whether a path is a folder or a file for [`read`], and not some other table.
pub fn is_meant(path: &Path) -> bool {
    path.is_dir() || path.extension().is_some_and(|ending| ending == ENDING)
}

/// Every attempt that ran, of whatever suites.
pub fn measurements(paths: &[impl AsRef<Path>]) -> Result<Vec<Measurement>, Error> {
    let mut measurements = Vec::new();
    for file in read(paths)? {
        for attempt in file.attempts.iter().filter(|attempt| attempt.outcome != Outcome::Error) {
            let values = serde_json::from_str(attempt.values.get()).map_err(|_| {
                Error::new(&file.name, None, format!("the values of row {} are damaged; delete its line", attempt.id))
            })?;
            measurements.push(Measurement {
                values,
                seconds: attempt.seconds,
                passed: attempt.outcome == Outcome::Passed,
            });
        }
    }
    Ok(measurements)
}
