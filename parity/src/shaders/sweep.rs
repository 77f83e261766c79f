//! Changes one parameter at a time, to find those that do nothing.
//!
//! A parameter may matter only while another is on. So one backend tries it in several scenarios, and the rest then
//! repeat the one change that showed best.

use super::invent::{self, Recipe};
use super::painter::{Backend, Painter, on_each};
use super::search::SearchResult;
use super::{Job, Program, Settings};
use crate::case::Failure;
use crate::effect::trial_values;
use crate::{Effect, Output, Run, Sweep};
use std::collections::BTreeMap;
use tercet::Field;

pub(super) struct Sweeper<'a> {
    pub program: &'a Program,
    pub settings: &'a Settings,
    pub found: &'a SearchResult,
    /// The backend that searches.
    pub searcher: usize,
}

/// One field given other values, in one of the scenarios.
struct Change<'a> {
    field: &'a Field,
    scenario: usize,
    values: Vec<f64>,
    effect: Effect,
}

/// One backend's pictures of each scenario with nothing changed, drawn twice.
struct EffectMeter<'a> {
    painter: &'a mut dyn Painter,
    program: &'a Program,
    scenarios: &'a [Job],
    controls: BTreeMap<usize, [Vec<Output>; 2]>,
}

impl EffectMeter<'_> {
    fn measure(&mut self, scenario: usize, field: &Field, values: &[f64]) -> Result<Effect, Failure> {
        let mut job = self.scenarios[scenario].clone();
        if !self.controls.contains_key(&scenario) {
            let pair = [self.painter.paint(self.program, &job)?, self.painter.paint(self.program, &job)?];
            self.controls.insert(scenario, pair);
        }
        job.values.insert(field.name.clone(), values.to_vec());
        let changed = self.painter.paint(self.program, &job)?;
        let [base, again] = &self.controls[&scenario];
        let effects = (0..changed.len())
            .map(|at| Effect::measure(&base[at].picture, &again[at].picture, &changed[at].picture, None));
        Ok(effects.max_by(|a, b| a.signal.mean.total_cmp(&b.signal.mean)).unwrap_or_default())
    }

    fn best_change<'f>(&mut self, field: &'f Field) -> Result<Option<Change<'f>>, Failure> {
        let mut best: Option<Change<'f>> = None;
        for scenario in 0..self.scenarios.len() {
            for values in trial_values(field, &self.scenarios[scenario].values[&field.name]) {
                let effect = self.measure(scenario, field, &values)?;
                if best.as_ref().is_none_or(|best| effect.signal.mean > best.effect.signal.mean) {
                    best = Some(Change { field, scenario, values, effect });
                }
                if effect.is_significant() {
                    return Ok(best);
                }
            }
            if best.as_ref().is_some_and(|best| best.effect.acts()) {
                break;
            }
        }
        Ok(best)
    }
}

impl Sweeper<'_> {
    /// A backend that fails while it sweeps has that set in its run.
    pub fn run(&self, backends: &mut [Backend], runs: &mut [Run], parameters: &[&Field]) -> Vec<Sweep> {
        let fields: Vec<_> =
            self.program.fields().filter(|field| parameters.iter().any(|wanted| wanted.name == field.name)).collect();
        if fields.is_empty() {
            return Vec::new();
        }
        let (program, scenarios) = (self.program, &self.scenarios_to_try()[..]);
        let painter = &mut *backends[self.searcher].painter;
        let mut meter = EffectMeter { painter, program, scenarios, controls: BTreeMap::new() };
        let changes: Result<Vec<_>, _> =
            fields.iter().filter_map(|field| meter.best_change(field).transpose()).collect();
        let changes = changes.unwrap_or_else(|failure| {
            fail(&mut runs[self.searcher], failure);
            Vec::new()
        });

        let drew: Vec<_> = runs.iter().map(|run| !run.outputs.is_empty()).collect();
        let measured = on_each(backends, |at, painter| {
            let mut meter = EffectMeter { painter, program, scenarios, controls: BTreeMap::new() };
            let repeat = |change: &Change<'_>| match at == self.searcher {
                true => Ok(change.effect),
                false => meter.measure(change.scenario, change.field, &change.values),
            };
            changes.iter().filter(|_| drew[at]).map(repeat).collect::<Result<Vec<_>, _>>()
        });
        let mut effects = vec![BTreeMap::new(); changes.len()];
        for (run, measured) in runs.iter_mut().zip(measured) {
            match measured {
                Ok(measured) => {
                    for (by_backend, effect) in effects.iter_mut().zip(measured) {
                        by_backend.insert(run.backend.clone(), effect);
                    }
                }
                Err(failure) => fail(run, failure),
            }
        }
        changes.iter().zip(effects).map(|(change, effects)| Sweep::new(change.field.name.clone(), effects)).collect()
    }

    /// The case's own inputs; the same with all that is off turned on; then other values for everything.
    fn scenarios_to_try(&self) -> Vec<Job> {
        let SearchResult { job, recipe, .. } = self.found;
        let mut all_on = job.clone();
        for field in self.program.fields() {
            let now = &job.values[&field.name];
            let is_off = now.iter().all(|&value| value == 0.0 || value.is_infinite());
            if is_off && let Some(on) = trial_values(field, now).into_iter().next() {
                all_on.values.insert(field.name.clone(), on);
            }
        }
        let mut scenarios = vec![job.clone(), all_on];
        for Recipe { fill, ignores_defaults, round, .. } in invent::recipes().step_by(3) {
            // The same space and shapes, with other values.
            let refilled = Recipe { fill, ignores_defaults, round, ..*recipe };
            let job = invent::job(self.program, self.settings, refilled, job.size);
            if !scenarios.contains(&job) {
                scenarios.push(job);
            }
        }
        scenarios.dedup();
        scenarios
    }
}

fn fail(run: &mut Run, (verdict, reason): Failure) {
    run.fail(verdict, format!("while parameters were swept: {reason}"));
}
