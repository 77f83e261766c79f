//! What the demo needs of a scene.

use anyhow::Result;
use tercet::{Device, Parameters, Setting, Texture};
use tercet_shaders::{Camera, Frame, Quality, Targets};

/// A scene's name, and how to build it on a device.
#[derive(Debug)]
pub struct Entry {
    pub name: &'static str,
    pub create: fn(&mut Device, &Targets) -> Result<Box<dyn Scene>>,
    /// Why ES 2 is held to wider limits, if it is.
    pub es2_approximates: Option<&'static str>,
}

impl Entry {
    /// Compares the backends within this scene's limits.
    #[cfg(not(target_family = "wasm"))]
    pub fn comparison(&self) -> tercet_parity::Scene {
        let scene = tercet_parity::Scene::new(self.name);
        let Some(reason) = self.es2_approximates else { return scene };
        scene.tolerance_on(tercet::BackendKind::Gles2, tercet_parity::Tolerance::new(2.0, 3.0, reason))
    }
}

/// One picture to draw.
pub struct Shot<'a> {
    pub camera: Camera,
    /// Seconds.
    pub time: f64,
    pub targets: &'a Targets,
    /// An `Rgba8Unorm` texture of the size of `targets`.
    pub output: Texture,
}

impl Shot<'_> {
    /// The frame with this camera and time.
    pub fn frame(&self) -> Frame {
        let mut frame = Frame::new(self.camera);
        frame.time = self.time;
        frame
    }
}

/// Values to apply over those that a scene starts with.
#[derive(Clone, Debug)]
pub struct Preset {
    pub name: &'static str,
    pub settings: Vec<Setting>,
}

impl Preset {
    pub fn new(name: &'static str, settings: &[(&str, &[f64])]) -> Self {
        Self { name, settings: settings.iter().map(|&(name, values)| Setting::new(name, values)).collect() }
    }
}

/// Which form of the materials the device gets.
pub(crate) fn quality_counter(device: &Device) -> (&'static str, String) {
    ("quality", Quality::of(device.caps()).to_string())
}

/// Something to draw. Its picture depends only on the [`Shot`] and its parameters, so that it can be built again on
/// another device and look the same.
pub trait Scene {
    /// Where the orbit starts.
    fn camera(&self) -> Camera;

    /// Everything that the panel and `--set` can change, in titled sets.
    fn parameters(&mut self) -> Vec<(&'static str, &mut dyn Parameters)>;

    fn presets(&self) -> Vec<Preset> {
        Vec::new()
    }

    /// Figures about the last frames, with their names.
    fn counters(&mut self, device: &mut Device) -> Vec<(&'static str, String)> {
        vec![quality_counter(device)]
    }

    /// Submits the work that fills `shot.output`.
    fn draw(&mut self, device: &mut Device, shot: &Shot) -> Result<()>;
}
