//! The job that looks for faults in a model itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_jobs::{Batch, Clock, Control, Failure, Job, Outputs, Round, Work};

use crate::arithmetic::{Formula, Linear, Side};
use crate::bounds::reachable;
use crate::findings::{Finding, Findings, Kind, WitnessStep};
use crate::graph::Graph;
use crate::model::{Behaviour, Domain, Signal, Step};
use crate::path::Path;
use crate::request::Request;

/// Where elimination cannot tell which states let a step run, this many states are tried one by one.
const MAX_SAMPLES: usize = 100;

#[derive(Serialize, Deserialize)]
pub struct CheckModel {
    inspect: Arc<Inspect>,
    findings: Option<Findings>,
}

impl Job for CheckModel {
    const KIND: &'static str = "scenario-check";
    type Request = Request;
    type Outcome = Findings;

    fn start(request: Request) -> Result<Self, Failure> {
        request.loaded()?;
        Ok(Self { inspect: Arc::new(Inspect(request)), findings: None })
    }

    fn round(&self) -> Option<Round> {
        self.findings.is_none().then(|| Round::new("checking", Batch::new::<Inspect>(self.inspect.clone(), [()])))
    }

    fn absorb(&mut self, outputs: &mut Outputs, _: &Clock) -> Result<(), Failure> {
        outputs.one::<Inspect>().map(|findings| self.findings = Some(findings))
    }

    fn outcome(&self) -> Result<Findings, Failure> {
        self.findings.clone().ok_or(Failure::Stopped)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Inspect(Request);

impl Work for Inspect {
    const NAME: &'static str = "scenario-inspect";
    type Task = ();
    type Output = Findings;

    fn run(&self, (): (), control: &Control) -> Result<Findings, Failure> {
        let loaded = self.0.loaded()?;
        let model = &loaded.model;
        let next_rivals = &next_rivals(&model.steps);
        let mut inspector = Inspector { model, control, next_rivals, ran: BTreeSet::new(), found: BTreeMap::new() };
        let limits = (model.depth, loaded.options.limit);
        let graph = Graph::explore(model, limits, |_| Vec::new(), |path| inspector.visit(path), control)?;
        let idle = (0..model.steps.len()).filter(|step| !inspector.ran.contains(step)).collect_vec();
        let boxes = if graph.complete || idle.is_empty() { Vec::new() } else { reachable(model, control)? };
        let absence = |kind, steps, place: &String, always| Finding {
            kind,
            steps,
            variable: None,
            place: place.clone(),
            always,
            witness: None,
        };
        let mut findings = Vec::new();
        for step in idle.into_iter().map(|step| &model.steps[step]) {
            let may_run = |mut path: Path| -> Result<bool, Failure> {
                let goal = path.goal()?;
                Ok(path.may_run(step) && path.open(step).and_then(|_| path.given(!goal, control))?.is_some())
            };
            let always = boxes.iter().all(|spans| may_run(Path::within(model, spans)) == Ok(false));
            findings.push(absence(Kind::NeverRuns, vec![step.name.clone()], &step.place, always));
        }
        control.check()?;
        if !graph.nodes.is_empty() && !graph.nodes.iter().flat_map(|node| &node.edges).any(|edge| edge.ends) {
            findings.push(absence(Kind::GoalNotReached, Vec::new(), &model.goal_place, graph.complete));
        }
        findings.extend(inspector.found.into_values());
        Ok(Findings { version: 1, depth: model.depth, complete: graph.complete, findings })
    }
}

struct Inspector<'a> {
    model: &'a Behaviour,
    control: &'a Control<'a>,
    next_rivals: &'a [Option<usize>],
    ran: BTreeSet<usize>,
    /// By kind, steps and variable. Paths come shortest first, so the first of each is kept.
    found: BTreeMap<Key, Finding>,
}

type Key = (Kind, Vec<usize>, Option<usize>);

/// The signal that sets a step off.
fn stimulus(step: &Step) -> Option<&Signal> {
    step.signals.iter().find(|signal| signal.sent)
}

/// For each step, the next one whose stimulus has the same name and agents. Only such steps can overlap.
fn next_rivals(steps: &[Step]) -> Vec<Option<usize>> {
    let (mut next, mut latest) = (vec![None; steps.len()], BTreeMap::new());
    for (number, step) in steps.iter().enumerate().rev() {
        next[number] =
            stimulus(step).and_then(|signal| latest.insert((&signal.name, &signal.from, &signal.to), number));
    }
    next
}

impl<'a> Inspector<'a> {
    fn visit(&mut self, path: &Path<'a>) -> Result<(), Failure> {
        let (model, control, next_rivals) = (self.model, self.control, self.next_rivals);
        let candidates = model.steps.iter().positions(|step| path.may_run(step)).collect_vec();
        self.deadlock(path, &candidates)?;
        if path.steps.len() == model.depth {
            return Ok(());
        }
        for &number in &candidates {
            let (step, mut opened) = (&model.steps[number], path.clone());
            let inputs = opened.open(step)?;
            let Some(mut opened) = opened.settled(control)? else { continue };
            self.ran.insert(number);
            opened.steps.push(number);
            let rivals = std::iter::successors(next_rivals[number], |&rival| next_rivals[rival]);
            for other in rivals.filter(|&rival| path.may_run(&model.steps[rival])) {
                self.overlap(&opened, &inputs, [number, other])?;
            }
            for (&(variable, _), (_, fits)) in step.then.iter().zip(opened.effects(step, &inputs)?) {
                let key = (Kind::OutOfRange, vec![number], Some(variable));
                if fits.known() != Some(true) && !self.found.contains_key(&key) {
                    self.report(key, opened.clone().given(!fits, control)?)?;
                }
            }
        }
        Ok(())
    }

    /// Whether the second step can run on the very signal that the first one got.
    fn overlap(&mut self, opened: &Path<'a>, inputs: &[Linear], numbers: [usize; 2]) -> Result<(), Failure> {
        let [first, second] = numbers.map(|number| &self.model.steps[number]);
        let (Some(ours), Some(theirs)) = (stimulus(first), stimulus(second)) else { return Ok(()) };
        let key = (Kind::Overlap, numbers.to_vec(), None);
        if self.found.contains_key(&key) {
            return Ok(());
        }
        let mut both = opened.clone();
        let other_inputs = both.open(second)?;
        for (field, value) in &ours.fields {
            let Some((other, other_value)) = theirs.fields.iter().find(|other| other.0.name == field.name) else {
                continue;
            };
            let domain: &Domain = &field.domain;
            if domain.kind() != other.domain.kind() {
                return Ok(());
            }
            let a = both.translator(first, inputs).code(value, domain).map_err(|fault| first.fault(fault))?;
            let b = both.translator(second, &other_inputs).code(other_value, domain).map_err(|f| second.fault(f))?;
            both.store.assume(Formula::all([a.0.equals(&b.0), a.1, b.1]));
        }
        self.report(key, both.settled(self.control)?)
    }

    /// Looks for a state on this path in which no inputs let any step run.
    fn deadlock(&mut self, path: &Path<'a>, candidates: &[usize]) -> Result<(), Failure> {
        let (model, control) = (self.model, self.control);
        let key = |kind| (kind, Vec::from_iter(path.steps.last().copied()), None);
        if self.found.contains_key(&key(Kind::Deadlock)) {
            return Ok(());
        }
        let (mut stuck, mut inexact) = (path.clone(), Vec::new());
        for step in candidates.iter().map(|&number| &model.steps[number]) {
            let mut opened = path.clone();
            opened.open(step)?;
            match opened.store.implied(path.store.spans.len()) {
                Some(runs) if runs.known() == Some(true) => return Ok(()),
                Some(runs) => stuck.store.assume(!runs),
                None => inexact.push(step),
            }
        }
        'samples: for _ in 0..MAX_SAMPLES {
            let Some(settled) = stuck.settled(control)? else { return Ok(()) };
            stuck = settled;
            let (mut state, inputs) = (model.initial.clone(), self.leftmost(&stuck)?);
            model
                .with_inputs(&path.steps, &inputs)
                .all(|(step, own)| model.run(step, own, &mut state, &mut Vec::new()));
            for &step in &inexact {
                let mut sample = Path::at(model, &state);
                sample.open(step)?;
                let Some(sample) = sample.settled(control)? else { continue };
                let inputs = self.leftmost(&sample)?.into_iter().map(Linear::from).collect_vec();
                let runs = stuck.translator(step, &inputs).condition(&step.when).map_err(|fault| step.fault(fault))?;
                stuck.store.assume(!runs);
                continue 'samples;
            }
            self.found.remove(&key(Kind::Undecided));
            return self.report(key(Kind::Deadlock), Some(stuck));
        }
        self.report(key(Kind::Undecided), stuck.settled(control)?)
    }

    fn leftmost(&self, path: &Path) -> Result<Vec<i64>, Failure> {
        path.store.choose(&vec![Side::Left; path.store.inputs.len()], self.control)
    }

    fn report(&mut self, key: Key, witness: Option<Path>) -> Result<(), Failure> {
        let (model, Some(path)) = (self.model, witness) else { return Ok(()) };
        let inputs = self.leftmost(&path)?;
        let witness = model.with_inputs(&path.steps, &inputs).map(|(step, codes)| {
            let inputs = step.inputs.iter().zip(codes).map(|(input, &code)| (&*input.name, input.domain.json(code)));
            WitnessStep { name: step.name.clone(), inputs: serde_json::Value::from_iter(inputs).to_string() }
        });
        let finding = Finding {
            kind: key.0,
            steps: key.1.iter().map(|&step| model.steps[step].name.clone()).collect(),
            variable: key.2.map(|variable| model.variables[variable].name.clone()),
            place: key.1.first().map_or(&model.goal_place, |&step| &model.steps[step].place).clone(),
            always: key.0 != Kind::Undecided,
            witness: Some(witness.collect()),
        };
        self.found.entry(key).or_insert(finding);
        Ok(())
    }
}
