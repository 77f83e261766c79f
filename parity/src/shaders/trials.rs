//! The sets of inputs that a case is compared on, besides the one that draws best.

use super::invent::{self, COLOUR, Name, Recipe};
use super::job::{Image, Tone};
use super::search::Found;
use super::{Job, Settings, Subject};
use fastrand::Rng;
use tercet::Field;
use tercet::reflect::Scalar;

/// An integer with no more values than this gets every one.
const FEW_VALUES: f64 = 16.0;
/// After a quarter of an hour, and after a day.
const LATE_TIMES: [f64; 2] = [937.3, 86_413.7];
/// How many times larger a scene is made, to bring out fog and fades.
pub(super) const FAR_SCALES: [f64; 2] = [40.0, 600.0];
const STIRS: u64 = 3;
const MOST_THRESHOLDS: usize = 8;

#[derive(Clone)]
pub(super) struct Trial {
    pub job: Job,
    /// How it differs from the case's own inputs, such as `look.sparkle=1`. Empty for those.
    pub label: String,
    /// Whether the tool has left the values that the author vouches for. Then a backend may refuse it, and what is
    /// not a number, or follows from rounding, is not compared.
    pub is_extreme: bool,
}

impl Trial {
    pub fn of(job: &Job) -> Self {
        Self { job: job.clone(), label: String::new(), is_extreme: false }
    }

    /// The same after `change`, which `label` describes.
    pub fn changed(&self, label: String, change: impl FnOnce(&mut Job)) -> Self {
        let mut changed = self.clone();
        change(&mut changed.job);
        changed.label = if self.label.is_empty() { label } else { format!("{}, {label}", self.label) };
        changed
    }

    pub fn with_values(&self, field: &Field, values: Vec<f64>) -> Self {
        let shown = if values.len() > 4 { format!("{},..", numbers(&values[..4])) } else { numbers(&values) };
        self.changed(format!("{}={shown}", field.name), |job| drop(job.values.insert(field.name.clone(), values)))
    }

    /// With `value` for every number of `field`.
    pub fn with_value(&self, field: &Field, value: f64) -> Self {
        self.with_values(field, vec![value; field.count()])
    }

    pub fn extreme(self) -> Self {
        Self { is_extreme: true, ..self }
    }
}

/// As `--set` takes them.
pub(super) fn numbers(values: &[f64]) -> String {
    let number = |&value: &f64| if value.fract() == 0.0 { value.to_string() } else { (value as f32).to_string() };
    values.iter().map(number).collect::<Vec<_>>().join(",")
}

/// Makes trials from the inputs that were found to draw well.
pub(super) struct Trials<'a> {
    pub subject: &'a Subject,
    pub settings: &'a Settings,
    pub found: &'a Found,
    pub base: Trial,
}

impl<'a> Trials<'a> {
    pub fn new(subject: &'a Subject, settings: &'a Settings, found: &'a Found) -> Self {
        Self { subject, settings, found, base: Trial::of(&found.job) }
    }

    /// The fields that can matter, and that the user has left to the tool.
    pub fn free_fields(&self) -> impl Iterator<Item = &'a Field> {
        self.subject.used_fields().filter(|field| !self.settings.fixes(field))
    }

    /// Each toggle the other way, each end of each `@range`, and each mode, with the field that it changes.
    pub fn declared(&self) -> Vec<(&'a Field, Trial)> {
        let mut trials = Vec::new();
        for field in self.free_fields() {
            let Some((low, high)) = field.range.or(field.toggle.then_some((0.0, 1.0))) else { continue };
            let values = match field.scalar {
                Scalar::F32 => vec![low, high],
                _ if high - low < FEW_VALUES => (low.ceil() as i64..=high as i64).map(|value| value as f64).collect(),
                _ => vec![low.ceil(), high.floor()],
            };
            let allowed = values.into_iter().filter(|&value| value.is_finite() && field.check(value).is_ok());
            trials.extend(allowed.map(|value| (field, self.base.with_value(field, value))));
        }
        trials.retain(|(_, trial)| trial.job != self.base.job);
        trials
    }

    pub fn back_faces(&self) -> Option<Trial> {
        let turned = || self.base.changed("back faces".into(), |job| job.back_faces = true);
        self.subject.program.has_builtin("front_facing").then(turned)
    }

    /// Integers that a float cannot hold, late times, dark colours, a distant scene, and other values for everything.
    pub fn extremes(&self) -> Vec<Trial> {
        let mut trials = Vec::new();
        for field in self.free_fields().filter(|field| field.columns == 1) {
            let is_time =
                Name::new(&field.name).has("time t seconds secs elapsed clock") && !Name::new(&field.name).has("delta");
            let values =
                if is_time && field.scalar == Scalar::F32 { &LATE_TIMES } else { large_integers(field.scalar) };
            let allowed = values.iter().filter(|&&value| field.check(value).is_ok());
            trials.extend(allowed.map(|&value| self.base.with_value(field, value).extreme()));
        }
        let ports = self.subject.program.attributes().iter().enumerate();
        for (at, port) in ports.filter(|(_, port)| !self.settings.attributes.contains_key(&port.name)) {
            for &large in large_integers(port.scalar) {
                let raise = |job: &mut Job| {
                    job.mesh.attributes[at].as_flattened_mut().iter_mut().for_each(|value| *value += large)
                };
                trials.push(self.base.changed(format!("{}+={large}", port.name), raise).extreme());
            }
        }
        for (input, past) in self.subject.flow.thresholds.iter().take(MOST_THRESHOLDS) {
            let is_short =
                |field: &&Field| self.base.job.values[&field.name].iter().all(|value| value.abs() < past.abs());
            let fields = self.free_fields().filter(|field| field.columns == 1 && input.covers(&field.name));
            let field = fields.filter(is_short).find(|field| field.check(*past).is_ok());
            trials.extend(field.map(|field| self.base.with_value(field, *past).extreme()));
        }
        for round in 0..STIRS {
            let mut rng = Rng::with_seed(self.settings.seed ^ round);
            let mut trial = self.stirred(&self.base, round);
            for field in self.free_fields().filter(|field| field.toggle) {
                let is_on = round == 0 || rng.bool();
                trial.job.values.insert(field.name.clone(), vec![is_on.into(); field.count()]);
            }
            trials.extend(Some(trial).filter(|trial| trial.job != self.base.job));
        }
        trials.extend(self.darkened());
        trials.extend(self.distant(FAR_SCALES[0]));
        trials.extend(self.refilled().into_iter().take(2));
        trials
    }

    /// With every float moved a good way, since a default of 0, 1 or grey hides whatever is done to it.
    pub fn stirred(&self, trial: &Trial, round: u64) -> Trial {
        let mut rng = Rng::with_seed(!(self.settings.seed ^ round));
        let stir = |job: &mut Job| {
            for field in self.free_fields().filter(|field| field.scalar == Scalar::F32) {
                // A matrix that moves much takes the picture out of sight.
                let share = if field.columns > 1 { 0.04 } else { 0.3 * (round + 1) as f64 };
                let (low, high) =
                    field.range.unwrap_or(if field.color { (0.0, f64::MAX) } else { (f64::MIN, f64::MAX) });
                for value in job.values.get_mut(&field.name).into_iter().flatten() {
                    let step = share
                        * (0.3 + 0.7 * rng.f64())
                        * if *value == 0.0 { (high - low).min(0.5) } else { value.abs() };
                    let moves = if rng.bool() { [step, -step] } else { [-step, step] }.map(|step| *value + step);
                    let is_allowed = |moved: &f64| (low..=high).contains(moved) && field.check(*moved).is_ok();
                    *value = moves.into_iter().find(is_allowed).unwrap_or(*value);
                }
            }
        };
        trial.changed(format!("every number stirred, way {}", round + 1), stir).extreme()
    }

    fn darkened(&self) -> Option<Trial> {
        let trial = self.base.changed("dark textures and vertex colours".into(), |job| {
            for image in job.textures.values_mut() {
                if let Image::Pattern { tone: tone @ (Tone::Colour | Tone::Contrast), .. } = image {
                    *tone = Tone::Dark;
                }
            }
            for (port, values) in self.subject.program.attributes().iter().zip(&mut job.mesh.attributes) {
                let is_free = !self.settings.attributes.contains_key(&port.name);
                if is_free && port.scalar == Scalar::F32 && Name::new(&port.name).has(COLOUR) {
                    values.iter_mut().flat_map(|colour| &mut colour[..3]).for_each(|value| *value = value.powi(5));
                }
            }
        });
        (trial.job != self.base.job).then(|| trial.extreme())
    }

    pub fn distant(&self, scale: f64) -> Option<Trial> {
        self.by_recipe(
            format!("a scene {scale} times as large"),
            Recipe { scale, ..self.found.recipe },
            self.base.job.size,
        )
    }

    /// The same space and shapes, with other values.
    pub fn refilled(&self) -> Vec<Trial> {
        let refill = |Recipe { fill, ignores_defaults, round, .. }| {
            let recipe = Recipe { fill, ignores_defaults, round, ..self.found.recipe };
            self.by_recipe(format!("other inputs, set {round}"), recipe, self.base.job.size)
        };
        let mut trials: Vec<_> = invent::recipes().step_by(3).filter_map(refill).collect();
        trials.dedup_by(|a, b| a.job == b.job);
        trials
    }

    pub fn resized(&self, [width, height]: [u32; 2]) -> Option<Trial> {
        self.settings
            .size
            .is_none()
            .then(|| self.by_recipe(format!("a size of {width}x{height}"), self.found.recipe, [width, height]))?
    }

    fn by_recipe(&self, label: String, recipe: Recipe, size: [u32; 2]) -> Option<Trial> {
        let job = invent::job(self.subject, self.settings, recipe, size);
        (job != self.base.job).then_some(Trial { job, label, is_extreme: true })
    }
}

/// An odd one just past what a float holds, and one that needs all 32 bits.
fn large_integers(scalar: Scalar) -> &'static [f64] {
    match scalar {
        Scalar::U32 => &[16_777_259.0, 4_026_531_881.0],
        Scalar::I32 => &[16_777_259.0, -1_879_048_201.0],
        _ => &[],
    }
}
