//! Makes symbolic traces concrete, replays them, and packs them into chunks.
//!
//! A chunk is a list of numbers, compressed. For each symbolic trace it has the guide plus 1, the number of steps, the
//! steps, and the number of concrete traces. Each of those has its choice, then the inputs and fields of each step.

use std::sync::{Arc, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_jobs::{Control, Failure};
use tway_model::{Problem, quoted};

use crate::arithmetic::Side;
use crate::lower::Messages;
use crate::model::Codes;
use crate::path::Path;
use crate::request::Loaded;

pub const CHOICES: [&str; 4] = ["left", "middle", "right", "combined"];

/// Small enough that the text of a chunk stays near the processor.
const NUMBERS_IN_A_CHUNK: usize = 32_000;
const MAX_CHUNK_BYTES: usize = 1 << 30;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub states: u64,
    pub symbolic: u64,
    pub concrete: u64,
    /// The symbolic traces through each guide of the model.
    pub through: Vec<u64>,
    pub unguided: u64,
    /// Whether each step is in a trace.
    pub used: Vec<bool>,
}

impl Tally {
    pub(crate) fn new(loaded: &Loaded) -> Self {
        let (through, used) = (vec![0; loaded.model.guides.len()], vec![false; loaded.model.steps.len()]);
        Self { through, used, ..Self::default() }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.states += other.states;
        self.symbolic += other.symbolic;
        self.concrete += other.concrete;
        self.unguided += other.unguided;
        self.through.iter_mut().zip(&other.through).for_each(|(ours, theirs)| *ours += theirs);
        self.used.iter_mut().zip(&other.used).for_each(|(ours, theirs)| *ours |= theirs);
    }
}

#[derive(Serialize, Deserialize)]
pub struct Harvest {
    pub tally: Tally,
    pub chunks: Vec<String>,
}

/// Each number is written in groups of seven bits, lowest first, with its sign as the lowest bit.
fn pack(numbers: &[i64]) -> String {
    let mut bytes = Vec::with_capacity(2 * numbers.len());
    for &number in numbers {
        let mut rest = ((number << 1) ^ (number >> 63)) as u64;
        while rest >= 128 {
            bytes.push(rest as u8 | 128);
            rest >>= 7;
        }
        bytes.push(rest as u8);
    }
    BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(&bytes, 3))
}

pub fn unpack(chunk: &str) -> Option<Vec<i64>> {
    let bytes = BASE64_STANDARD.decode(chunk).ok()?;
    let bytes = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&bytes, MAX_CHUNK_BYTES).ok()?;
    let numbers = bytes.split_inclusive(|&byte| byte < 128).map(|groups| {
        let folded = groups.iter().rev().fold(0, |high: u64, &group| high << 7 | u64::from(group & 127));
        (folded >> 1) as i64 ^ -((folded & 1) as i64)
    });
    Some(numbers.collect())
}

pub(crate) struct Recorder<'a> {
    loaded: &'a Loaded,
    control: &'a Control<'a>,
    messages: Option<Messages<'a>>,
    numbers: Vec<i64>,
    pub harvest: Harvest,
}

impl<'a> Recorder<'a> {
    pub fn new(loaded: &'a Loaded, control: &'a Control<'a>) -> Self {
        let harvest = Harvest { tally: Tally::new(loaded), chunks: Vec::new() };
        Self { loaded, control, messages: loaded.rules.as_ref().map(Messages::new), numbers: Vec::new(), harvest }
    }

    pub fn work(&self) -> u64 {
        self.harvest.tally.states + self.harvest.tally.concrete
    }

    /// With `only`, a trace of another region is passed over.
    pub fn record(&mut self, path: &Path, only: Option<Option<usize>>) -> Result<(), Failure> {
        let (loaded, tally) = (self.loaded, &mut self.harvest.tally);
        let passed = loaded.model.guides.iter().map(|guide| guide.admits(&path.steps)).collect_vec();
        let region = loaded.region_of(|guide| passed[guide]);
        let Some(guide) = region.filter(|_| only.is_none() || only == region) else { return Ok(()) };
        tally.symbolic += 1;
        tally.unguided += u64::from(!passed.contains(&true));
        tally.through.iter_mut().zip(passed).for_each(|(count, passed)| *count += u64::from(passed));
        path.steps.iter().for_each(|&step| tally.used[step] = true);

        let mut chosen = self.choices(path)?;
        if loaded.options.distinct || loaded.options.combine.is_some() {
            chosen = chosen.into_iter().unique_by(|(_, inputs)| inputs.clone()).collect();
        }
        self.harvest.tally.concrete += chosen.len() as u64;
        let head = [guide.map_or(0, |guide| guide + 1), path.steps.len()];
        self.numbers.extend(head.iter().chain(&path.steps).chain(&[chosen.len()]).map(|&number| number as i64));
        for (choice, inputs) in chosen {
            self.numbers.push(choice as i64);
            self.replay(&path.steps, &inputs)?;
        }
        if self.numbers.len() >= NUMBERS_IN_A_CHUNK {
            self.harvest.chunks.push(pack(&self.numbers));
            self.numbers.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> Harvest {
        self.harvest.chunks.extend((!self.numbers.is_empty()).then(|| pack(&self.numbers)));
        self.harvest
    }

    /// The inputs of each concrete trace, after its place in [`CHOICES`].
    fn choices(&self, path: &Path) -> Result<Vec<(usize, Vec<i64>)>, Failure> {
        let store = &path.store;
        let mut sides = vec![Side::Left; store.inputs.len()];
        let Some(strength) = self.loaded.options.combine else {
            let uniform = Side::ALL.into_iter().map(|side| {
                sides.fill(side);
                Ok((side as usize, store.choose(&sides, self.control)?))
            });
            return uniform.collect();
        };
        let free = store.inputs.iter().positions(|&input| store.spans[input].0 < store.spans[input].1).collect_vec();
        let array = self.array(free.len(), strength)?;
        let combined = array.iter().map(|row| {
            free.iter().zip(row).for_each(|(&input, &side)| sides[input] = side);
            Ok((Side::ALL.len(), store.choose(&sides, self.control)?))
        });
        combined.collect()
    }

    fn array(&self, columns: usize, strength: usize) -> Result<Arc<Vec<Vec<Side>>>, Failure> {
        let mut arrays = self.loaded.caches.arrays.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(array) = arrays.get(&columns) {
            return Ok(array.clone());
        }
        let mut rows = vec![Vec::new()];
        if columns > 0 {
            let problem = Problem::plain(vec![Side::ALL.len(); columns], strength.min(columns));
            let suite = tway_engine::generate(problem, tway_engine::Options::default())?.suite;
            rows = suite.rows().map(|row| row.iter().map(|&cell| Side::ALL[usize::from(cell)]).collect()).collect();
        }
        Ok(arrays.entry(columns).or_insert(Arc::new(rows)).clone())
    }

    /// Runs the trace on concrete values, which shares nothing with the search, and notes its inputs and fields.
    fn replay(&mut self, steps: &[usize], inputs: &[i64]) -> Result<(), Failure> {
        let model = &self.loaded.model;
        let (mut state, mut scratch) = (model.initial.clone(), Vec::new());
        let failed = || Failure::Fault(format!("the steps {steps:?} do not run with the inputs {inputs:?}"));
        for (&number, (step, inputs)) in steps.iter().zip(model.with_inputs(steps, inputs)) {
            if model.is_goal(&state) || !model.run(step, inputs, &mut state, &mut scratch) {
                return Err(failed());
            }
            self.numbers.extend_from_slice(inputs);
            let before = Codes([(&model.variables, &scratch), (&step.inputs, inputs)]);
            for (at, signal) in step.signals.iter().enumerate() {
                let start = self.numbers.len();
                for (field, value) in &signal.fields {
                    let undefined = || step.fault(format!("{} divides by zero or overflows", quoted(&field.name)));
                    self.numbers.push(field.domain.code(value.evaluate(&before)).ok_or_else(undefined)?);
                }
                if let Some(messages) = &mut self.messages {
                    messages.lower((number, at), signal, &self.numbers[start..])?;
                }
            }
        }
        if model.is_goal(&state) { Ok(()) } else { Err(failed()) }
    }
}
