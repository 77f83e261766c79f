//! Looks for inputs that reach the branches which no trial has, by changing what each one's condition depends on.
//!
//! As in a fuzzer, inputs that reach something new are kept and changed in their turn, so conditions can nest.

use super::painter::Painter;
use super::tracer::{Goals, Tracer};
use super::trials::{FAR_SCALES, Trial, Trials};
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use tercet::Field;
use tercet::reflect::Scalar;
use tercet_shader_compiler::for_parity::{Hint, Input};

/// The search ends after this many draws in a row that reach nothing new, or this many in all.
const PATIENCE: usize = 40;
const MOST_DRAWS: usize = 200;
/// How many of a condition's inputs and constants are tried.
const NEAREST_INPUTS: usize = 6;
const NEAREST_CONSTANTS: usize = 32;

/// One way to change a trial.
#[derive(Clone)]
enum Change<'a> {
    Field(&'a Field, f64),
    /// The number of a vector with this index.
    Component(&'a Field, usize, f64),
    /// The attribute with this index, times one number plus another.
    Attribute(usize, f64, f64),
    Size([u32; 2]),
}

/// `seeds` are the trials so far, with what each reached. Gives further ones.
pub(super) fn explore(
    painter: &mut dyn Painter,
    tracer: &mut Tracer,
    trials: &Trials<'_>,
    seeds: Vec<(Trial, Goals)>,
) -> Vec<Trial> {
    let mut queue = Queue {
        trials,
        parents: Vec::new(),
        changes: Vec::new(),
        queued_hints: BTreeSet::new(),
        heap: BinaryHeap::new(),
    };
    // A seed that reaches no more than those before it is no better a place to start from.
    let mut seen = Goals::new();
    for (trial, goals) in seeds {
        if !goals.is_subset(&seen) {
            seen.extend(&goals);
            queue.add(tracer, trial, &goals);
        }
    }
    let mut others = trials.refilled().into_iter().skip(2).chain(trials.distant(FAR_SCALES[1]));
    let (mut kept, mut tried, mut idle) = (Vec::new(), BTreeSet::new(), 0);
    while !tracer.unreached.is_empty() && idle < PATIENCE && tried.len() < MOST_DRAWS {
        // Other textures and buffers come only with other values for everything.
        let is_others_turn = tried.len() % 8 == 7;
        let next =
            is_others_turn.then(|| others.next()).flatten().or_else(|| queue.next(tracer)).or_else(|| others.next());
        let Some(trial) = next else { break };
        if !tried.insert(trial.label.clone()) {
            continue;
        }
        idle += 1;
        if tracer.is_promising(painter, &trial)
            && let Some(goals) = tracer.trace(painter, &trial)
            && let news = &goals & &tracer.unreached
            && !news.is_empty()
        {
            tracer.keep(&news);
            idle = 0;
            queue.add(tracer, trial.clone(), &goals);
            // The new branch should also meet numbers that hide nothing, and that are not just at its threshold.
            let mut reaches_it = |other: &Trial| tracer.trace(painter, other).is_some_and(|also| news.is_subset(&also));
            let bolder = bolder(trials, &trial).filter(&mut reaches_it);
            let stirred =
                Some(trials.stirred(&trial, 0)).filter(|stirred| stirred.job != trial.job && reaches_it(stirred));
            kept.push(stirred.unwrap_or(trial));
            kept.extend(bolder);
        }
    }
    kept
}

/// With the one float that sets `trial` apart made many times larger.
fn bolder(trials: &Trials<'_>, trial: &Trial) -> Option<Trial> {
    let mut changed =
        trials.free_fields().filter(|field| trial.job.values[&field.name] != trials.base.job.values[&field.name]);
    let field = changed.next().filter(|field| field.scalar == Scalar::F32 && changed.next().is_none())?;
    let value = 37.0 * trial.job.values[&field.name][0];
    (value != 0.0 && field.check(value).is_ok()).then(|| trial.with_value(field, value))
}

/// The changes to try, each condition's likeliest first.
struct Queue<'a> {
    trials: &'a Trials<'a>,
    parents: Vec<Trial>,
    /// Each with the indices of its parent and of its hint.
    changes: Vec<(Change<'a>, usize, usize)>,
    queued_hints: BTreeSet<usize>,
    /// Ranks, and indices into `changes`.
    heap: BinaryHeap<Reverse<(usize, usize)>>,
}

impl<'a> Queue<'a> {
    fn add(&mut self, tracer: &Tracer, parent: Trial, goals: &Goals) {
        let is_met = |hint: &Hint| hint.goals.iter().any(|goal| goals.contains(goal));
        for (index, hint) in tracer.hints().iter().enumerate().filter(|(_, hint)| is_met(hint) && is_open(tracer, hint))
        {
            // The first parent that meets a condition is the likeliest to turn it.
            let earlier = if self.queued_hints.insert(index) { 0 } else { 4 };
            let mut seen = BTreeSet::new();
            let inputs = hint.inputs.iter().filter(|&input| seen.insert(input));
            let by_input = inputs.map(|input| self.changes_of(input, hint)).filter(|changes| !changes.is_empty());
            for (distance, changes) in by_input.take(NEAREST_INPUTS).collect::<Vec<_>>().into_iter().enumerate() {
                for (rank, change) in changes {
                    self.heap.push(Reverse((earlier + distance + rank, self.changes.len())));
                    self.changes.push((change, self.parents.len(), index));
                }
            }
        }
        self.parents.push(parent);
    }

    /// With their ranks.
    fn changes_of(&self, input: &Input, hint: &Hint) -> Vec<(usize, Change<'a>)> {
        let Trials { subject, settings, base, .. } = self.trials;
        let mut changes = Vec::new();
        match input {
            Input::Uniform(_) => {
                let fields = self.trials.free_fields().filter(|field| field.columns == 1 && input.covers(&field.name));
                for field in fields.take(NEAREST_INPUTS) {
                    let (low, high) = field.range.unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
                    let values =
                        values_near(&hint.constants, field.scalar).into_iter().map(|value| value.max(low).min(high));
                    let allowed = values.filter(|&value| field.check(value).is_ok());
                    for (rank, value) in allowed.enumerate() {
                        changes.push((rank, Change::Field(field, value)));
                        let components = (0..field.count()).filter(|_| rank < 3 && (2..=4).contains(&field.count()));
                        changes.extend(components.map(|at| (rank + 3, Change::Component(field, at, value))));
                    }
                }
            }
            Input::Port(name) => {
                let ports = subject.program.attributes();
                let is_free = !settings.attributes.contains_key(name);
                if let Some((at, port)) = ports.iter().enumerate().find(|(_, port)| is_free && port.name == *name) {
                    let mut ways: Vec<_> =
                        values_near(&hint.constants, port.scalar).into_iter().map(|value| (0.0, value)).collect();
                    if port.scalar == Scalar::F32 {
                        let around = hint.constants.first().map(|constant| (1.0, constant - 0.5));
                        ways.splice(
                            ..0,
                            around.into_iter().chain([(-1.0, 0.0), (23.0, 0.0), (900.0, 0.0), (0.02, 0.0)]),
                        );
                    }
                    changes
                        .extend(ways.into_iter().map(|(times, plus)| Change::Attribute(at, times, plus)).enumerate());
                }
            }
            // As many pixels as before, but far more columns or rows.
            Input::Position if hint.constants.iter().any(|&constant| constant >= base.job.size[1].into()) => {
                changes.extend([[2048, 8], [8, 2048]].map(Change::Size).into_iter().enumerate());
            }
            Input::Position => {}
        }
        changes
    }

    fn next(&mut self, tracer: &Tracer) -> Option<Trial> {
        std::iter::from_fn(|| self.heap.pop()).find_map(|Reverse((_, index))| {
            let (change, parent, hint) = &self.changes[index];
            let parent = &self.parents[*parent];
            let trial = match *change {
                _ if !is_open(tracer, &tracer.hints()[*hint]) => return None,
                Change::Field(field, value) => parent.with_value(field, value),
                Change::Component(field, at, value) => {
                    let mut values = parent.job.values[&field.name].clone();
                    values[at] = value;
                    parent.with_values(field, values)
                }
                Change::Attribute(at, times, plus) => {
                    let name = &self.trials.subject.program.attributes()[at].name;
                    parent.changed(format!("{name}={times}*{name}+{plus}"), |job| {
                        job.mesh.attributes[at]
                            .as_flattened_mut()
                            .iter_mut()
                            .for_each(|value| *value = times * *value + plus);
                    })
                }
                Change::Size(size) => self.trials.resized(size)?,
            };
            (trial.job != parent.job).then(|| trial.extreme())
        })
    }
}

fn is_open(tracer: &Tracer, hint: &Hint) -> bool {
    hint.goals.iter().any(|goal| tracer.unreached.contains(goal))
}

/// Values on either side of the constants that a condition has, and some that any condition may turn on.
fn values_near(constants: &[f64], scalar: Scalar) -> Vec<f64> {
    let constants = &constants[..constants.len().min(NEAREST_CONSTANTS)];
    let nearest = constants.iter().take(3);
    let mut values: Vec<f64> = if scalar == Scalar::F32 {
        let sides = |share: f64| {
            move |constant: &f64| [1.0, -1.0].map(|side| constant + side * share * constant.abs().max(0.1))
        };
        let (close, far) = (nearest.clone().take(1).flat_map(sides(0.03)), nearest.flat_map(sides(0.7)));
        let exact = constants.iter().take(1).copied();
        close.chain(exact).chain([0.0, 7.3, -1.3, 1.0, 230.0]).chain(far).chain([0.004, 61_000.0, -230.0]).collect()
    } else {
        let beside = nearest.flat_map(|constant| [constant + 1.0, constant - 1.0]);
        constants
            .iter()
            .copied()
            .chain(beside)
            .chain([0.0, 1.0, 2.0, 3.0, -1.0, 255.0, 70_001.0])
            .map(f64::round)
            .collect()
    };
    let mut seen = BTreeSet::new();
    values.retain(|value| seen.insert(value.to_bits()));
    values
}
