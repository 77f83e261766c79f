//! The textures and passes that draw the clouds.

use super::Clouds;
use super::noise::Noise;
use crate::Tier;
use crate::kernel::{Kernel, Table};

use crate::wgsl::cloud_march;
use crate::wgsl::cloud_tiles::{self, TILE_EDGE};
use std::mem::replace;
use tercet::glam::Vec2;
use tercet::{AdapterKind, Device, Error, Format, Group, Texture, TextureDesc};

/// Where the march is to look for cloud.
enum Tiles {
    /// In the tiles that a coarse pass marks. The group holds that pass's inputs.
    Computed(Box<Table>, Group),
    /// Everywhere: the texture is one marked texel that covers the picture.
    Everywhere(Texture),
}

impl Tiles {
    fn texture(&self) -> Texture {
        match self {
            Self::Computed(table, _) => table.texture(),
            Self::Everywhere(texture) => *texture,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct LayerDesc {
    pub noise_edge: u32,
    /// Whether a coarse pass finds the clear air. `None` leaves that to the device's kind.
    pub tiles: Option<bool>,
    pub timed: bool,
}

pub(crate) struct CloudLayer {
    pub(super) noise: Noise,
    tiles: Tiles,
    pub picture: Table,
    march_inputs: Group,
}

impl CloudLayer {
    pub fn new(device: &mut Device, tier: Tier, format: Format, desc: LayerDesc) -> Result<Self, Error> {
        let noise = Noise::generate(device, desc.noise_edge)?;
        let atlas = noise.is_atlas;
        let table = |device: &mut Device, label, shader, format| {
            let mut kernel = Kernel::new(device, label, shader, tier, format)?;
            kernel.timed = desc.timed;
            Table::new(device, kernel, [1, 1])
        };
        // The coarse pass has too few rays to fill a large GPU, so there it costs more time than it saves.
        let is_large = tier == Tier::Compute && device.caps().adapter.kind == AdapterKind::Discrete;
        let tiles = if desc.tiles.unwrap_or(!is_large) {
            let shader = cloud_tiles::shader(cloud_tiles::Variant { atlas });
            let table = table(device, "cloud tiles", shader, Format::Rgba8Unorm)?;
            let inputs = device.create_group(noise.shape_inputs(table.kernel.shader()))?;
            Tiles::Computed(Box::new(table), inputs)
        } else {
            let desc = TextureDesc::new("cloud tiles", Format::Rgba8Unorm, 1, 1);
            Tiles::Everywhere(device.create_texture_with(desc, &[0, 0, 0, u8::MAX])?)
        };
        let picture = table(device, "clouds", cloud_march::shader(cloud_march::Variant { atlas }), format)?;
        let march_inputs = march_inputs(device, &picture, &noise, tiles.texture())?;
        Ok(Self { noise, tiles, picture, march_inputs })
    }

    /// The tables to fill, in order, each with its group 1.
    pub fn passes(&self) -> impl Iterator<Item = (&Table, Group)> {
        let tiles = match &self.tiles {
            Tiles::Computed(table, inputs) => Some((&**table, *inputs)),
            Tiles::Everywhere(_) => None,
        };
        tiles.into_iter().chain([(&self.picture, self.march_inputs)])
    }

    pub fn textures(&self) -> [Texture; 4] {
        [self.noise.shape.texture, self.noise.detail.texture, self.tiles.texture(), self.picture.texture()]
    }

    pub fn noise_edge(&self) -> u32 {
        self.noise.shape_edge
    }

    pub(super) fn tile_size(&self) -> Vec2 {
        match &self.tiles {
            Tiles::Computed(table, _) => table.texel_size(),
            Tiles::Everywhere(_) => Vec2::ZERO,
        }
    }

    /// Sizes the picture for a target, and says whether that made a new texture.
    pub fn fit(&mut self, device: &mut Device, clouds: &Clouds, target: [u32; 2]) -> Result<bool, Error> {
        let size = target.map(|pixels| (pixels as f32 * clouds.resolution_scale).ceil() as u32);
        let tile_counts = size.map(|rays| rays.div_ceil(TILE_EDGE as u32));
        if let Tiles::Computed(table, _) = &mut self.tiles
            && tile_counts != table.output.size[..2]
        {
            let output = table.kernel.create_output(device, tile_counts)?;
            let inputs = march_inputs(device, &self.picture, &self.noise, output.texture)?;
            device.destroy(replace(&mut self.march_inputs, inputs))?;
            replace(&mut table.output, output).destroy(device)?;
        }
        let changed = size != self.picture.output.size[..2];
        if changed {
            let output = self.picture.kernel.create_output(device, size)?;
            replace(&mut self.picture.output, output).destroy(device)?;
        }
        Ok(changed)
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        device.destroy(self.march_inputs)?;
        match self.tiles {
            Tiles::Computed(table, inputs) => {
                device.destroy(inputs)?;
                table.destroy(device)?;
            }
            Tiles::Everywhere(texture) => device.destroy(texture)?,
        }
        self.noise.destroy(device)?;
        self.picture.destroy(device)
    }
}

fn march_inputs(device: &mut Device, picture: &Table, noise: &Noise, tiles: Texture) -> Result<Group, Error> {
    device.create_group(noise.inputs(picture.kernel.shader()).texture(6, tiles))
}
