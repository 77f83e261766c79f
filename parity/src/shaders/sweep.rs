//! Changes one parameter at a time, to see each one act.
//!
//! A parameter may matter only under some inputs. So one side tries it in one scenario after another, and all then
//! draw the change that showed.

use super::comparison::Drawings;
use super::painter::Plane;
use super::session::Session;
use super::trials::{FAR_SCALES, Trial, Trials};
use crate::effect::trial_values;
use crate::{Effect, Finding, Sweep};
use fastrand::Rng;
use std::collections::BTreeMap;
use tercet::Field;

/// How many draws may go to looking for scenarios, after each parameter has been tried with the case's own inputs.
const MOST_DRAWS: usize = 160;
const TOGGLE_MIXES: u64 = 6;

/// The strongest effect of each parameter so far.
pub(super) struct Effects<'a>(Vec<(&'a Field, Effect, BTreeMap<String, Effect>)>);

fn effect(before: &[Plane], after: &[Plane]) -> Effect {
    let effects = before.iter().zip(after).map(|(a, b)| Effect::of_texels([&a.texels, &a.texels, &b.texels], None));
    effects.max_by(|a, b| a.signal.mean.total_cmp(&b.signal.mean)).unwrap_or_default()
}

impl<'a> Effects<'a> {
    pub fn new(parameters: impl Iterator<Item = &'a Field>) -> Self {
        Self(parameters.map(|field| (field, Effect::default(), BTreeMap::new())).collect())
    }

    /// Takes note of two trials that differ in `field` alone.
    pub fn add(&mut self, session: &Session<'_>, field: &Field, before: &Drawings, after: &Drawings) {
        let Some((_, strongest, by_backend)) = self.0.iter_mut().find(|(known, ..)| known.name == field.name) else {
            return;
        };
        if strongest.is_significant() {
            return;
        }
        let sides = session.comparison.sides.iter().zip(before.iter().zip(after));
        let effects: Vec<_> = sides
            .filter_map(|(side, (before, after))| Some((side, effect(before.as_ref()?, after.as_ref()?))))
            .collect();
        if let Some(&(_, first)) = effects.first().filter(|(_, first)| first.signal.mean >= strongest.signal.mean) {
            *strongest = first;
            let backends = effects.iter().filter(|(side, _)| !side.is_source() && side.reader.shortcoming().is_none());
            *by_backend = backends.map(|(side, effect)| (side.run.backend.clone(), *effect)).collect();
        }
    }

    fn idle(&self) -> Vec<&'a Field> {
        self.0.iter().filter(|(_, strongest, _)| !strongest.acts()).map(|(field, ..)| *field).collect()
    }

    /// `base` is what the case's own inputs drew, and `drawn` are the other trials so far.
    pub fn search(&mut self, session: &mut Session<'_>, trials: &Trials<'_>, base: &Drawings, drawn: &[Trial]) {
        let weak: Vec<_> =
            self.0.iter().filter(|(_, strongest, _)| !strongest.is_significant()).map(|(field, ..)| *field).collect();
        self.try_in(session, &trials.base, Some(base.clone()), &weak, 4);
        let mut draws = 0;
        for scenario in scenarios(trials, drawn) {
            let idle = self.idle();
            if idle.is_empty() || draws > MOST_DRAWS {
                break;
            }
            draws += 1 + 2 * idle.len();
            self.try_in(session, &scenario, None, &idle, 2);
        }
    }

    /// Gives each of `fields` up to `count` other values. `drawings` are the scenario's, if all sides have drawn it.
    fn try_in(
        &mut self,
        session: &mut Session<'_>,
        scenario: &Trial,
        mut drawings: Option<Drawings>,
        fields: &[&Field],
        count: usize,
    ) {
        let Some(before) = fields.first().and_then(|_| session.preview(scenario)) else { return };
        for field in fields {
            let mut best: Option<(Effect, Trial)> = None;
            for values in trial_values(field, &scenario.job.values[&field.name]).into_iter().take(count) {
                let trial = scenario.with_values(field, values);
                // The author vouches for a range, and for nothing else.
                let trial = if field.range.is_none() && !field.toggle && !field.color && best.is_some() {
                    trial.extreme()
                } else {
                    trial
                };
                let Some(after) = session.preview(&trial) else { continue };
                let found = effect(&before, &after);
                if best.as_ref().is_none_or(|(best, _)| found.signal.mean > best.signal.mean) {
                    best = Some((found, trial));
                }
                if found.is_significant() {
                    break;
                }
            }
            if let Some((_, trial)) = best.filter(|(found, _)| found.acts()) {
                let before = drawings.get_or_insert_with(|| session.compare(scenario).unwrap_or_default());
                let after = session.compare(&trial).unwrap_or_default();
                self.add(session, field, before, &after);
            }
        }
    }

    /// One that the source alone shows to act is idle on every backend, which the pictures have shown to differ.
    pub fn into_sweeps(self) -> Vec<Sweep> {
        let sweep = |(field, strongest, effects): (&Field, Effect, _)| match Sweep::new(field.name.clone(), effects) {
            sweep @ Sweep { finding: Finding::Dead, .. } if strongest.acts() => {
                Sweep { finding: Finding::Acts, ..sweep }
            }
            sweep @ Sweep { finding: Finding::Dead, .. } => Sweep { finding: Finding::NotReached, ..sweep },
            sweep => sweep,
        };
        self.0.into_iter().map(sweep).collect()
    }
}

/// Inputs under which an idle parameter may come to act, the likeliest first.
fn scenarios(trials: &Trials<'_>, drawn: &[Trial]) -> Vec<Trial> {
    let base = &trials.base;
    let all_on = base.changed("all that is off turned on".into(), |job| {
        for field in trials.subject.used_fields() {
            let now = &job.values[&field.name];
            let is_off = now.iter().all(|&value| value == 0.0 || value.is_infinite());
            if is_off && let Some(on) = trial_values(field, now).into_iter().next() {
                job.values.insert(field.name.clone(), on);
            }
        }
    });
    let toggles: Vec<_> = trials.free_fields().filter(|field| field.toggle).collect();
    let mix = |seed| {
        let mut rng = Rng::with_seed(seed);
        toggles.iter().fold(all_on.clone(), |trial, field| trial.with_value(field, rng.bool().into()))
    };
    let mixes = (0..TOGGLE_MIXES).filter(|_| toggles.len() > 1).map(mix);
    let distant = FAR_SCALES.into_iter().filter_map(|scale| trials.distant(scale));
    let mut scenarios: Vec<Trial> = Vec::new();
    for scenario in
        [all_on.clone()].into_iter().chain(distant).chain(drawn.iter().cloned()).chain(mixes).chain(trials.refilled())
    {
        if scenario.job != base.job && scenarios.iter().all(|earlier| earlier.job != scenario.job) {
            scenarios.push(scenario);
        }
    }
    scenarios
}
