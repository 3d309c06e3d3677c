//! Makes symbolic traces concrete, and replays them.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_jobs::{Control, Failure, Part};
use tway_model::{Problem, quoted};

use crate::arithmetic::Side;
use crate::chunk::{Packer, Values};
use crate::lower::Messages;
use crate::model::Codes;
use crate::path::Path;
use crate::request::Loaded;

pub const CHOICES: [&str; 4] = ["left", "middle", "right", "combined"];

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
    pub chunks: Vec<Part>,
}

pub(crate) struct Recorder<'a> {
    loaded: &'a Loaded,
    control: &'a Control<'a>,
    messages: Option<Messages<'a>>,
    values: Values,
    packer: Packer,
    pub tally: Tally,
}

impl<'a> Recorder<'a> {
    pub fn new(loaded: &'a Loaded, control: &'a Control<'a>) -> Self {
        let (messages, (values, packer)) = (loaded.rules.as_ref().map(Messages::checked), Default::default());
        Self { loaded, control, messages, values, packer, tally: Tally::new(loaded) }
    }

    pub fn work(&self) -> u64 {
        self.tally.states + self.tally.concrete
    }

    /// With `only`, a trace of another region is passed over.
    pub fn record(&mut self, path: &Path, only: Option<Option<usize>>) -> Result<(), Failure> {
        let (loaded, tally) = (self.loaded, &mut self.tally);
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
        self.tally.concrete += chosen.len() as u64;
        self.packer.symbolic(guide, &path.steps, chosen.len());
        for (choice, inputs) in chosen {
            self.replay(&path.steps, &inputs)?;
            self.packer.concrete(choice, &self.values);
        }
        Ok(())
    }

    pub fn finish(self) -> Harvest {
        Harvest { tally: self.tally, chunks: self.packer.finish() }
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
        let mut arrays = self.loaded.caches.arrays.lock();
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
        let (model, Values { numbers, starts }) = (&self.loaded.model, &mut self.values);
        numbers.clear();
        starts.clear();
        let (mut state, mut scratch) = (model.initial.clone(), Vec::new());
        let failed = || Failure::Fault(format!("the steps {steps:?} do not run with the inputs {inputs:?}"));
        for (&number, (step, inputs)) in steps.iter().zip(model.with_inputs(steps, inputs)) {
            if model.is_goal(&state) || !model.run(step, inputs, &mut state, &mut scratch) {
                return Err(failed());
            }
            starts.push(numbers.len());
            numbers.push(number as i64);
            numbers.extend_from_slice(inputs);
            let before = Codes([(&model.variables, &scratch), (&step.inputs, inputs)]);
            for (at, signal) in step.signals.iter().enumerate() {
                let start = numbers.len();
                for (field, value) in &signal.fields {
                    let undefined = || step.fault(format!("{} divides by zero or overflows", quoted(&field.name)));
                    numbers.push(field.domain.code(value.evaluate(&before)).ok_or_else(undefined)?);
                }
                if let Some(messages) = &mut self.messages {
                    messages.lower((number, at), signal, &numbers[start..])?;
                }
            }
        }
        if model.is_goal(&state) { Ok(()) } else { Err(failed()) }
    }
}
