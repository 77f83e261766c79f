//! One closure, run on every backend, from a test.

use crate::case::{Failure, REFERENCE};
use crate::effect::{self, trial_values};
use crate::{Case, Effect, Error, Output, Picture, Run, Sweep, Tolerance, Verdict, platform, reference};
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use tercet::{BackendKind, Device, DeviceDesc, Field, OpenError, Rect, Values};

/// What a closure that draws gives back. `?` works in it on any error.
pub type Drawn<T = Picture> = Result<T, Box<dyn std::error::Error>>;

/// Something to draw on every backend, and how to judge it.
///
/// With `TERCET_UPDATE=1` it writes its reference picture. With `TERCET_SCENES=DIR` it [saves](Case::save) its case
/// there, for a report.
#[derive(Clone, Debug)]
pub struct Scene {
    name: String,
    /// `None` for all that the program was built with and the system can have.
    backends: Option<Vec<BackendKind>>,
    device: DeviceDesc,
    reference: Option<PathBuf>,
    tolerance: Tolerance,
    tolerances: BTreeMap<BackendKind, Tolerance>,
    excuses: BTreeMap<BackendKind, String>,
    crop: Option<Rect>,
    command: Option<String>,
    flat: bool,
}

impl Scene {
    /// A scene for every backend that the program was built with, each with its API's validation on.
    ///
    /// One that the system cannot have, such as OpenGL ES on macOS, is skipped with a note.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            backends: None,
            device: DeviceDesc::new().validation(true),
            reference: None,
            tolerance: Tolerance::default(),
            tolerances: BTreeMap::new(),
            excuses: BTreeMap::new(),
            crop: None,
            command: None,
            flat: false,
        }
    }

    /// Draws on these backends only.
    #[must_use]
    pub fn backends(self, backends: impl IntoIterator<Item = BackendKind>) -> Self {
        Self { backends: Some(backends.into_iter().collect()), ..self }
    }

    /// Opens each device with this description, which must name no backend.
    #[must_use]
    pub fn device(self, device: DeviceDesc) -> Self {
        Self { device, ..self }
    }

    /// Compares every backend with this PNG file, and not with `wgpu`.
    #[must_use]
    pub fn reference(self, path: impl Into<PathBuf>) -> Self {
        Self { reference: Some(path.into()), ..self }
    }

    /// Sets the limits for every backend.
    #[must_use]
    pub fn tolerance(self, tolerance: Tolerance) -> Self {
        Self { tolerance, ..self }
    }

    /// Sets the limits for one backend that must approximate.
    #[must_use]
    pub fn tolerance_on(mut self, backend: BackendKind, tolerance: Tolerance) -> Self {
        self.tolerances.insert(backend, tolerance);
        self
    }

    /// Lets `backend` be missing or refuse the scene. If it draws, it must still match.
    #[must_use]
    pub fn excuse(mut self, backend: BackendKind, reason: impl Into<String>) -> Self {
        self.excuses.insert(backend, reason.into());
        self
    }

    /// Says where the object is, for [`sweep`](Self::sweep).
    #[must_use]
    pub fn crop(self, crop: Rect) -> Self {
        Self { crop: Some(crop), ..self }
    }

    /// Sets the command that a report gives for repeating the scene.
    #[must_use]
    pub fn command(self, command: impl Into<String>) -> Self {
        Self { command: Some(command.into()), ..self }
    }

    /// Lets a picture of one colour match. Otherwise it is blank.
    #[must_use]
    pub fn flat(self) -> Self {
        Self { flat: true, ..self }
    }

    /// Calls `draw` once for each backend, on a new device, and compares the pictures.
    pub fn draw(&self, mut draw: impl FnMut(&mut Device) -> Drawn) -> Case {
        self.judge(self.chosen().into_iter().map(|backend| self.run(backend, &mut draw)).collect(), Vec::new())
    }

    /// Like [`draw`](Self::draw), and also finds the parameters that do nothing, or act on some backends only.
    ///
    /// `draw` is called many times on each device: twice with `values`, then with one parameter changed at a time.
    /// `parameters` has their names; if it is empty, all that the material declares are swept.
    ///
    /// # Panics
    /// If the material has no field of such a name.
    #[track_caller]
    pub fn sweep(
        &self,
        values: &Values,
        parameters: &[&str],
        mut draw: impl FnMut(&mut Device, &Values) -> Drawn,
    ) -> Case {
        let material = values.material();
        let named = |name: &&str| material.field(name).unwrap_or_else(|error| panic!("{error}"));
        let fields: Vec<&Field> = match parameters {
            [] => effect::parameters(material).collect(),
            names => names.iter().map(named).collect(),
        };
        let mut effects = vec![BTreeMap::new(); fields.len()];
        let runs = self.chosen().into_iter().map(|backend| {
            self.run(backend, |device| {
                let (base, again) = (draw(device, values)?, draw(device, values)?);
                for (field, effects) in fields.iter().zip(&mut effects) {
                    let effect = strongest_effect(field, values, |changed| {
                        Ok(Effect::measure(&base, &again, &draw(device, changed)?, self.crop))
                    })?;
                    effects.insert(backend.name().to_owned(), effect);
                }
                Ok(base)
            })
        });
        let runs = runs.collect();
        let measured = fields.iter().zip(effects).filter(|(_, effects)| !effects.is_empty());
        self.judge(runs, measured.map(|(field, effects)| Sweep::new(field.name.clone(), effects)).collect())
    }

    fn chosen(&self) -> Vec<BackendKind> {
        self.backends.clone().unwrap_or_else(|| built_backends().collect())
    }

    fn run(&self, backend: BackendKind, draw: impl FnOnce(&mut Device) -> Drawn) -> Run {
        let mut adapter = String::new();
        let drawn = open(&self.device, backend).and_then(|mut device| {
            adapter.clone_from(&device.caps().adapter.name);
            catch_failures(&mut device, draw)
        });
        let mut run = Run::new(backend.name(), adapter, drawn.map(|picture| vec![Output::new("colour", picture)]));
        run.tolerance = self.tolerances.get(&backend).unwrap_or(&self.tolerance).clone();
        if matches!(run.verdict, Verdict::Missing | Verdict::Refused) {
            run.excuse = self.excuses.get(&backend).cloned();
        }
        run
    }

    fn judge(&self, runs: Vec<Run>, parameters: Vec<Sweep>) -> Case {
        let mut case = Case { runs, parameters, ..Case::new(self.name.clone(), "default".into()) };
        case.command.clone_from(&self.command);
        let skipped = |run: &Run| {
            let may_skip = run.verdict == Verdict::Missing && self.backends.is_none();
            run.backend.parse().ok().filter(|_| may_skip).and_then(platform::skipped)
        };
        case.notes = case.runs.iter().filter_map(skipped).collect();
        case.runs.retain(|run| skipped(run).is_none());
        let is_blank = |picture: &Picture| !self.flat && picture.is_flat();
        if let Some(path) = &self.reference {
            let update = std::env::var_os("TERCET_UPDATE").is_some_and(|value| !value.is_empty() && value != "0");
            let stored =
                if update { reference::updated(path, &case, is_blank) } else { reference::stored(path, &case) };
            let outputs = stored.map(|picture| vec![Output::new("colour", picture)]);
            case.runs.insert(0, Run::new(REFERENCE, path.display().to_string(), outputs));
        }
        case.compare(is_blank);
        case.conclude();
        if let Some(Err(error)) = std::env::var_os("TERCET_SCENES").map(|folder| case.save(folder)) {
            panic!("TERCET_SCENES: {error}");
        }
        case
    }
}

/// Tries other values of `field` until one plainly acts.
fn strongest_effect(
    field: &Field,
    values: &Values,
    mut measure: impl FnMut(&Values) -> Drawn<Effect>,
) -> Drawn<Effect> {
    let mut strongest = Effect::default();
    for trial in trial_values(field, &values.get(&field.name)?) {
        let mut changed = values.clone();
        changed.set(&field.name, &trial)?;
        let effect = measure(&changed)?;
        if effect.signal.mean >= strongest.signal.mean {
            strongest = effect;
        }
        if strongest.is_significant() {
            break;
        }
    }
    Ok(strongest)
}

/// Calls `check` once for each backend that the program was built with, on a new device with validation on.
///
/// # Panics
/// After the last, if any was missing, or gave an error, a panic or a validation message. It names each. One that
/// the system cannot have is skipped.
#[track_caller]
pub fn on_every_backend<T>(mut check: impl FnMut(&mut Device) -> Drawn<T>) -> Vec<(BackendKind, T)> {
    let (mut results, mut failures) = (Vec::new(), Vec::new());
    for backend in built_backends() {
        let opened = open(&DeviceDesc::new().validation(true), backend);
        match opened.and_then(|mut device| catch_failures(&mut device, &mut check)) {
            Ok(result) => results.push((backend, result)),
            Err((Verdict::Missing, _)) if let Some(note) = platform::skipped(backend) => println!("note: {note}"),
            Err((verdict, reason)) => failures.push(format!("{backend}: {verdict}: {reason}")),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(!results.is_empty(), "this program was built with none of tercet's backend features");
    results
}

pub(crate) fn built_backends() -> impl Iterator<Item = BackendKind> {
    BackendKind::ALL.iter().copied().filter(|backend| tercet::BACKENDS.contains(backend))
}

pub(crate) fn open(desc: &DeviceDesc, backend: BackendKind) -> Result<Device, Failure> {
    tercet::open(desc.clone().backend(backend)).map_err(|error| match error {
        OpenError::NoneWorks(mut reasons) if reasons.len() == 1 => (Verdict::Missing, reasons.remove(0).1),
        other => (Verdict::Missing, other.to_string()),
    })
}

/// Turns an error, a panic or a validation message into a verdict.
pub(crate) fn catch_failures<T>(device: &mut Device, work: impl FnOnce(&mut Device) -> Drawn<T>) -> Result<T, Failure> {
    let outcome = catch_unwind(AssertUnwindSafe(|| work(device))).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        (Verdict::Crashed, text.unwrap_or("it panicked").to_owned())
    })?;
    let messages = device.take_validation_messages();
    let result = outcome.map_err(|error| failure(&*error))?;
    if messages.is_empty() { Ok(result) } else { Err((Verdict::Crashed, messages.join("\n"))) }
}

fn failure(error: &(dyn std::error::Error + 'static)) -> Failure {
    let causes = || std::iter::successors(Some(error), |error| error.source());
    let from_device = causes().find_map(|error| match error.downcast_ref() {
        Some(Error::Device(error)) => Some(error),
        _ => error.downcast_ref::<tercet::Error>(),
    });
    match from_device.map(tercet::Error::kind) {
        Some(kind) if kind.is_refusal() => (Verdict::Refused, kind.to_string()),
        _ => (Verdict::Crashed, causes().map(ToString::to_string).collect::<Vec<_>>().join(": ")),
    }
}
