//! What the window shows: the panel's controls, and the scene.

use super::difference::Difference;
use super::panel::Fold;
use super::{Choices, Host, Start, api_name, explain, orbit};
use crate::{Entry, SCENES, Scene, Studio, settings};
use anyhow::{Error, Result};
use egui::{CentralPanel, Color32, Grid, Key, Rect, RichText, Sense, Ui, pos2};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{Write, stderr};
use std::time::Duration;
use tercet::{BACKENDS, BackendKind, Device, DeviceDesc, Label, Setting, Stats, Texture};
use tercet_shaders::Camera;
use tercet_ui::{Painter, parameter_panel};

/// A device and the scenes on it.
pub struct Gpu {
    pub device: Device,
    studio: Studio,
}

/// All that decides a picture, whichever device draws it.
pub struct DrawParams<'a> {
    entry: &'a Entry,
    state: &'a SceneState,
    time: f64,
    pub size: [u32; 2],
}

impl Gpu {
    pub fn new(mut device: Device) -> Result<Self> {
        Ok(Self { studio: Studio::new(&mut device)?, device })
    }

    pub fn draw(&mut self, params: &DrawParams) -> Result<Texture> {
        settings::apply(self.studio.scene(&mut self.device, params.entry)?, &params.state.values)?;
        self.studio.draw(&mut self.device, params.entry, params.state.camera, params.time, params.size)
    }
}

/// What the user has done to a scene. It outlasts devices.
struct SceneState {
    camera: Camera,
    values: Vec<Setting>,
    starting_values: Vec<Setting>,
}

/// What only the window's owner can do.
pub enum Request {
    Backend(BackendKind),
    Quit,
}

#[derive(Clone)]
enum Message {
    Reloaded(String),
    /// The compiler's message about a saved shader, which holds until the next is saved.
    Mistake(String),
    /// Why the user's last choice could not be followed.
    Failure(String),
}

impl Message {
    /// Returns whether the user has dismissed it.
    fn show(&self, ui: &mut Ui) -> bool {
        let text = match self {
            Self::Reloaded(material) => RichText::new(format!("Reloaded {material}.")).weak(),
            Self::Mistake(error) => RichText::new(error).monospace().color(ui.visuals().error_fg_color),
            Self::Failure(error) => RichText::new(error).color(ui.visuals().error_fg_color),
        };
        ui.add(egui::Label::new(text).wrap());
        ui.button("Dismiss").clicked()
    }
}

pub struct Viewer {
    start: Start,
    /// The backends that have failed to open, which the keys pass over.
    pub missing: BTreeSet<BackendKind>,
    fold: Fold,
    entry: &'static Entry,
    states: HashMap<&'static str, SceneState>,
    /// The scene in the last picture that was drawn.
    drawn: Option<&'static Entry>,
    time: f64,
    paused: bool,
    difference: Option<Difference>,
    frame_seconds: f32,
    pass_times: BTreeMap<Label, Duration>,
    message: Option<Message>,
}

impl Viewer {
    pub fn new(start: Start) -> Self {
        Self {
            missing: BTreeSet::new(),
            fold: Fold::default(),
            entry: start.scene,
            states: HashMap::new(),
            drawn: None,
            time: start.time.unwrap_or(0.0),
            paused: start.time.is_some(),
            difference: None,
            frame_seconds: 1.0 / 60.0,
            pass_times: BTreeMap::new(),
            message: None,
            start,
        }
    }

    pub fn device_desc(&self, backend: Option<BackendKind>) -> DeviceDesc {
        let desc = self.start.device.clone();
        match backend {
            Some(backend) => desc.backend(backend),
            None => desc,
        }
    }

    pub fn title(&self, backend: BackendKind) -> String {
        let against = self.difference.as_ref().map(|difference| format!(" against {}", difference.backend));
        format!("Tercet: {} on {backend}{}", self.drawn.unwrap_or(self.entry).name, against.unwrap_or_default())
    }

    pub fn choices(&self, backend: Option<BackendKind>) -> Choices {
        let scene = self.drawn.unwrap_or(self.entry).name;
        let values =
            self.states.get(scene).into_iter().flat_map(|state| state.values.iter().zip(&state.starting_values));
        Choices {
            scene,
            backend,
            compared: self.difference.as_ref().map(|difference| difference.backend),
            time: self.paused.then_some(self.time),
            settings: values.filter(|(value, starting)| value != starting).map(|(value, _)| value.clone()).collect(),
        }
    }

    /// Shows an error until the user dismisses it, or makes another choice.
    pub fn report(&mut self, error: &Error) {
        _ = writeln!(stderr(), "error: {error:#}");
        self.message = Some(Message::Failure(explain(error)));
    }

    pub fn stop_comparing(&mut self) {
        self.difference = None;
    }

    /// Lays out one frame, and draws the scene for it.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        gpu: &mut Gpu,
        painter: &mut Painter,
        host: &mut dyn Host,
    ) -> Result<Option<Request>> {
        if ui.ctx().current_pass_index() == 0 {
            self.advance(ui.input(|input| input.unstable_dt), gpu, host)?;
        }
        let entry = self.entry;
        let shown = self.show_scene(ui, gpu, painter, host);
        match (shown, self.drawn) {
            (Ok(request), _) => {
                self.drawn = Some(entry);
                if request.is_some() {
                    if let Some(difference) = &mut self.difference {
                        difference.leave_device();
                    }
                    self.pass_times.clear();
                    self.forget_failure();
                }
                Ok(request)
            }
            // A scene that this device refuses gives way to the last one.
            (Err(error), Some(drawn)) if drawn.name != entry.name => {
                self.entry = drawn;
                self.report(&error);
                Ok(None)
            }
            (Err(error), _) => {
                self.stop_comparing();
                Err(error)
            }
        }
    }

    fn advance(&mut self, seconds: f32, gpu: &mut Gpu, host: &mut dyn Host) -> Result<()> {
        self.frame_seconds += (seconds - self.frame_seconds) * (4.0 * seconds).min(1.0);
        if !self.paused {
            self.time += f64::from(seconds.min(0.25));
        }
        let timings = gpu.device.take_timings();
        if !timings.is_empty() {
            self.pass_times = timings.into_iter().map(|timing| (timing.label, timing.duration)).collect();
        }
        // One saved file may be part of several materials, so an error in any is shown before a success.
        if let Some(reload) = host.reload_shaders(&mut gpu.device).into_iter().max_by_key(Result::is_err) {
            self.message = Some(reload.map_or_else(Message::Mistake, Message::Reloaded));
            if let Some(other) = self.difference.as_mut().and_then(|difference| difference.other.as_mut()) {
                host.catch_up(&mut other.device)?;
            }
        }
        Ok(())
    }

    fn show_scene(
        &mut self,
        ui: &mut Ui,
        gpu: &mut Gpu,
        painter: &mut Painter,
        host: &mut dyn Host,
    ) -> Result<Option<Request>> {
        let entry = self.entry;
        let scene = gpu.studio.scene(&mut gpu.device, entry)?;
        let mut state = match self.states.remove(entry.name) {
            Some(state) => state,
            None => self.first_state(scene)?,
        };
        let backend = gpu.device.caps().backend();
        let mut request = self.read_keys(ui, backend);
        let mut resets_camera = is_pressed(ui, Key::R);
        let edited = settings::apply(scene, &state.values).and_then(|()| {
            let stats = gpu.device.take_stats();
            let (mut fold, message) = (self.fold, self.message.clone());
            let mut is_dismissed = false;
            let edited = fold.show(
                ui,
                |ui| resets_camera |= ui.button("Reset camera").clicked(),
                |ui| is_dismissed = message.is_some_and(|message| message.show(ui)),
                |ui| {
                    request = self.choose(ui, backend).or(request.take());
                    self.figures(ui, &mut gpu.device, scene, stats);
                    ui.push_id(entry.name, |ui| edit(ui, scene, &mut state)).inner
                },
            );
            self.fold = fold;
            if is_dismissed {
                self.message = None;
            }
            edited.unwrap_or(Ok(()))
        });
        if resets_camera {
            state.camera = scene.camera();
        }
        let view = |ui: &mut Ui| self.view(ui, entry, &mut state, (gpu, painter, host));
        let drawn = edited.and_then(|()| CentralPanel::no_frame().show(ui, view).inner);
        self.states.insert(entry.name, state);
        drawn.map(|()| request)
    }

    fn first_state(&self, scene: &mut dyn Scene) -> Result<SceneState> {
        let starting_values = settings::snapshot(scene);
        if self.entry.name == self.start.scene.name {
            settings::start(scene, self.start.preset.as_deref(), &self.start.settings)?;
        }
        Ok(SceneState { camera: scene.camera(), values: settings::snapshot(scene), starting_values })
    }

    fn read_keys(&mut self, ui: &Ui, backend: BackendKind) -> Option<Request> {
        let pressed = |key| is_pressed(ui, key);
        self.missing.remove(&backend);
        let usable: Vec<_> = BACKENDS.iter().copied().filter(|known| !self.missing.contains(known)).collect();
        let next_backend = after(&usable, |&known| known == backend);
        self.paused ^= pressed(Key::Space);
        if pressed(Key::P) {
            self.fold.toggle(ui);
        }
        if pressed(Key::N) {
            self.choose_scene(after(SCENES, |entry| entry.name == self.entry.name));
        }
        if pressed(Key::D) {
            self.compare_with(self.difference.is_none().then_some(*next_backend));
        }
        if pressed(Key::B) {
            return Some(Request::Backend(*next_backend));
        }
        pressed(Key::Escape).then_some(Request::Quit)
    }

    fn choose_scene(&mut self, entry: &'static Entry) {
        self.entry = entry;
        self.pass_times.clear();
        self.forget_failure();
    }

    fn forget_failure(&mut self) {
        self.message.take_if(|message| matches!(message, Message::Failure(_)));
    }

    pub fn compare_with(&mut self, backend: Option<BackendKind>) {
        self.forget_failure();
        self.difference = backend.map(|backend| Difference::new(backend, self.device_desc(Some(backend))));
    }

    fn choose(&mut self, ui: &mut Ui, backend: BackendKind) -> Option<Request> {
        if let Some(entry) = pick(ui, "Scene", SCENES, |entry| (entry.name, entry.name == self.entry.name)) {
            self.choose_scene(entry);
        }
        let chosen = pick(ui, "Backend", BACKENDS, |&known| (api_name(known), known == backend));
        if chosen.is_some() {
            self.forget_failure();
        }
        let compared = self.difference.as_ref().map(|difference| difference.backend);
        if let Some(&other) = pick(ui, "Compare", BACKENDS, |&known| (api_name(known), Some(known) == compared)) {
            self.compare_with((Some(other) != compared).then_some(other));
        }
        ui.horizontal(|ui| {
            ui.checkbox(&mut self.paused, "Paused");
            ui.add(egui::DragValue::new(&mut self.time).speed(0.05).fixed_decimals(1).suffix(" s"));
        });
        chosen.filter(|&&chosen| chosen != backend).map(|&chosen| Request::Backend(chosen))
    }

    fn figures(&self, ui: &mut Ui, device: &mut Device, scene: &mut dyn Scene, stats: Stats) {
        ui.separator();
        ui.weak(&device.caps().adapter.name);
        let frame = format!("{:.1} ms, {} passes, {} draws", 1e3 * self.frame_seconds, stats.passes, stats.draws);
        let passes =
            self.pass_times.iter().map(|(label, time)| (&**label, format!("{:.2} ms", 1e3 * time.as_secs_f64())));
        Grid::new("figures").show(ui, |ui| {
            for (name, value) in [("frame", frame)].into_iter().chain(passes).chain(scene.counters(device)) {
                ui.label(name);
                ui.label(value);
                ui.end_row();
            }
        });
        ui.separator();
    }

    fn view(
        &mut self,
        ui: &mut Ui,
        entry: &Entry,
        state: &mut SceneState,
        (gpu, painter, host): (&mut Gpu, &mut Painter, &mut dyn Host),
    ) -> Result<()> {
        let (rect, response) = ui.allocate_exact_size(ui.available_size().max(egui::Vec2::ZERO), Sense::drag());
        orbit::steer(&mut state.camera, &response);
        let scale = ui.pixels_per_point() * if self.difference.is_some() { 0.5 } else { 1.0 };
        let largest = gpu.device.caps().limits.texture_size as f32;
        let pixels = rect.size() * scale.min(largest / rect.size().max_elem());
        let size = [pixels.x, pixels.y].map(|edge| (edge.round() as u32).max(1));
        let params = DrawParams { entry, state, time: self.time, size };

        let Some(difference) = &mut self.difference else {
            let texture = gpu.draw(&params)?;
            let id = painter.show_texture(&mut gpu.device, 0, texture)?;
            ui.painter().image(id, rect, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
            return Ok(());
        };
        let updated = difference.update(ui.ctx(), gpu, host, &params);
        difference.paint(ui, rect, gpu.device.caps().backend());
        if let Err(error) = updated {
            self.stop_comparing();
            self.report(&error);
        }
        Ok(())
    }
}

/// Whether a shortcut's key went down. With Ctrl or the like, it is the system's or the browser's.
fn is_pressed(ui: &Ui, key: Key) -> bool {
    let is_plain = ui.input(|input| {
        input.events.iter().any(|event| match *event {
            egui::Event::Key { key: down, pressed: true, modifiers, .. } => {
                down == key && !(modifiers.ctrl || modifiers.alt || modifiers.mac_cmd)
            }
            _ => false,
        })
    });
    is_plain && !ui.ctx().egui_wants_keyboard_input()
}

/// The presets, and a control for each parameter.
fn edit(ui: &mut Ui, scene: &mut dyn Scene, state: &mut SceneState) -> Result<()> {
    let mut presets = scene.presets();
    presets.insert(0, crate::Preset::new("reset", &[]));
    let preset = pick(ui, "Preset", &presets, |preset| (preset.name, false));
    if let Some(preset) = preset {
        settings::apply(scene, &state.starting_values)?;
        settings::apply(scene, &preset.settings)?;
    }
    let mut sets: Vec<_> = scene.parameters().into_iter().map(|(_, set)| set).collect();
    if parameter_panel(ui, &mut sets) || preset.is_some() {
        state.values = settings::snapshot(scene);
    }
    Ok(())
}

/// A row of buttons. `describe` gives each option's text and whether it is lit.
fn pick<'a, T>(
    ui: &mut Ui,
    title: &str,
    options: &'a [T],
    describe: impl Fn(&T) -> (&'static str, bool),
) -> Option<&'a T> {
    let mut clicked = None;
    ui.horizontal_wrapped(|ui| {
        ui.strong(title);
        for option in options {
            let (text, lit) = describe(option);
            if ui.selectable_label(lit, text).clicked() {
                clicked = Some(option);
            }
        }
    });
    clicked
}

/// The item after the one that `is_current` accepts, going round.
fn after<T>(items: &[T], is_current: impl Fn(&T) -> bool) -> &T {
    &items[items.iter().position(is_current).map_or(0, |index| (index + 1) % items.len())]
}
