//! The scenes on one device, and the textures that they draw to.

use crate::{Entry, Scene, Shot};
use anyhow::{Context, Result};
use std::collections::HashMap;
use tercet::{Device, Format, Texture, TextureDesc};
use tercet_shaders::{Camera, Targets};

/// Builds each scene when it is first asked for, and draws it.
pub struct Studio {
    targets: Targets,
    output: Texture,
    scenes: HashMap<&'static str, Box<dyn Scene>>,
}

impl Studio {
    pub fn new(device: &mut Device) -> Result<Self> {
        Ok(Self { targets: Targets::new(device, [1, 1])?, output: output(device, [1, 1])?, scenes: HashMap::new() })
    }

    pub fn scene(&mut self, device: &mut Device, entry: &Entry) -> Result<&mut dyn Scene> {
        if !self.scenes.contains_key(entry.name) {
            let scene =
                (entry.create)(device, &self.targets).with_context(|| format!("cannot build `{}`", entry.name))?;
            self.scenes.insert(entry.name, scene);
        }
        Ok(self.scenes.get_mut(entry.name).expect("it has been built").as_mut())
    }

    /// Draws one picture, and gives the `Rgba8Unorm` texture that holds it until the next.
    pub fn draw(
        &mut self,
        device: &mut Device,
        entry: &Entry,
        camera: Camera,
        time: f64,
        size: [u32; 2],
    ) -> Result<Texture> {
        if size != self.targets.size() {
            self.targets.resize(device, size)?;
            let resized = output(device, size)?;
            device.destroy(std::mem::replace(&mut self.output, resized))?;
        }
        self.scene(device, entry)?;
        let shot = Shot { camera, time, targets: &self.targets, output: self.output };
        self.scenes.get_mut(entry.name).expect("it has been built").draw(device, &shot)?;
        Ok(self.output)
    }
}

fn output(device: &mut Device, [width, height]: [u32; 2]) -> Result<Texture> {
    Ok(device.create_texture(TextureDesc::new("picture", Format::Rgba8Unorm, width, height).target())?)
}
