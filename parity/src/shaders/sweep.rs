//! Changes one parameter at a time, to find those that do nothing.
//!
//! A parameter may matter only while another is on. So one backend tries it in several settings, and the rest then
//! repeat the one change that showed best.

use super::check::{Backend, on_each};
use super::painter::Painter;
use super::search::Found;
use super::{Job, Program, Settings, invent};
use crate::effect::trials;
use crate::scene::Failure;
use crate::{Effect, Output, Run, Sweep};
use std::collections::BTreeMap;
use tercet::Field;

pub(super) struct Sweeper<'a> {
    pub program: &'a Program,
    pub settings: &'a Settings,
    pub found: &'a Found,
    /// The backend that searches.
    pub leader: usize,
}

/// One field given other values, in one of the settings.
struct Change<'a> {
    field: &'a Field,
    setting: usize,
    values: Vec<f64>,
    effect: Effect,
}

/// One backend's pictures of each setting with nothing changed, drawn twice.
struct Meter<'a> {
    painter: &'a mut dyn Painter,
    program: &'a Program,
    settings: &'a [Job],
    controls: BTreeMap<usize, [Vec<Output>; 2]>,
}

impl Meter<'_> {
    fn measure(&mut self, setting: usize, field: &Field, values: &[f64]) -> Result<Effect, Failure> {
        let mut job = self.settings[setting].clone();
        if !self.controls.contains_key(&setting) {
            let pair = [self.painter.paint(self.program, &job)?, self.painter.paint(self.program, &job)?];
            self.controls.insert(setting, pair);
        }
        job.values.insert(field.name.clone(), values.to_vec());
        let (changed, [base, again]) = (self.painter.paint(self.program, &job)?, &self.controls[&setting]);
        let effects = (0..changed.len())
            .map(|at| Effect::measure(&base[at].picture, &again[at].picture, &changed[at].picture, None));
        Ok(effects.max_by(|a, b| a.signal.mean.total_cmp(&b.signal.mean)).unwrap_or_default())
    }

    fn best_change<'f>(&mut self, field: &'f Field) -> Result<Option<Change<'f>>, Failure> {
        let mut best: Option<Change<'f>> = None;
        for setting in 0..self.settings.len() {
            for values in trials(field, &self.settings[setting].values[&field.name]) {
                let effect = self.measure(setting, field, &values)?;
                if best.as_ref().is_none_or(|best| effect.signal.mean > best.effect.signal.mean) {
                    best = Some(Change { field, setting, values, effect });
                }
                if effect.is_plain() {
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
        let (program, settings) = (self.program, &self.settings_to_try()[..]);
        let painter = &mut *backends[self.leader].painter;
        let mut meter = Meter { painter, program, settings, controls: BTreeMap::new() };
        let changes: Result<Vec<_>, _> =
            fields.iter().filter_map(|field| meter.best_change(field).transpose()).collect();
        let changes = changes.unwrap_or_else(|failure| {
            fail(&mut runs[self.leader], failure);
            Vec::new()
        });

        let drew: Vec<_> = runs.iter().map(|run| !run.outputs.is_empty()).collect();
        let measured = on_each(backends, |at, painter| {
            let mut meter = Meter { painter, program, settings, controls: BTreeMap::new() };
            let repeat = |change: &Change<'_>| match at == self.leader {
                true => Ok(change.effect),
                false => meter.measure(change.setting, change.field, &change.values),
            };
            changes.iter().filter(|_| drew[at]).map(repeat).collect::<Result<Vec<_>, _>>()
        });
        let mut effects = vec![BTreeMap::new(); changes.len()];
        for (run, measured) in runs.iter_mut().zip(measured) {
            match measured {
                Ok(measured) => {
                    effects.iter_mut().zip(measured).for_each(|(all, one)| all.extend([(run.backend.clone(), one)]))
                }
                Err(failure) => fail(run, failure),
            }
        }
        changes.iter().zip(effects).map(|(change, effects)| Sweep::new(change.field.name.clone(), effects)).collect()
    }

    /// The case's own inputs; the same with all that is off turned on; then other values for everything.
    fn settings_to_try(&self) -> Vec<Job> {
        let Found { job, recipe, .. } = self.found;
        let mut all_on = job.clone();
        for field in self.program.fields() {
            let now = &job.values[&field.name];
            if let Some(on) = trials(field, now)
                .into_iter()
                .next()
                .filter(|_| now.iter().all(|&value| value == 0.0 || value.is_infinite()))
            {
                all_on.values.insert(field.name.clone(), on);
            }
        }
        let mut settings = vec![job.clone(), all_on];
        for other in invent::recipes().step_by(3) {
            let job = invent::job(self.program, self.settings, recipe.filled_like(other), job.size);
            if !settings.contains(&job) {
                settings.push(job);
            }
        }
        settings.dedup();
        settings
    }
}

fn fail(run: &mut Run, (verdict, reason): Failure) {
    run.fail(verdict, format!("while parameters were swept: {reason}"));
}
