//! The textures and passes that draw the clouds.

use super::noise::Noise;
use super::{Clouds, picture_size, slab};
use crate::atmosphere::Air;
use crate::kernel::{Kernel, Table};
use crate::wgsl::cloud_march;
use crate::wgsl::cloud_tiles::{self, TILE_EDGE};
use crate::wgsl::slab::Slab;
use crate::{Frame, Tier};
use std::mem::replace;
use tercet::glam::Vec2;
use tercet::{AdapterKind, Device, Error, Format, Group, Texture, TextureDesc};

#[derive(Clone, Copy)]
pub(crate) struct LayerDesc {
    pub noise_edge: u32,
    /// Whether a coarse pass finds the clear air. `None` leaves that to the device's kind.
    pub tiles: Option<bool>,
    pub timed: bool,
}

pub(crate) struct CloudLayer {
    pub noise: Noise,
    /// The pass that marks the tiles in which the march is to look for cloud, and the group of its inputs.
    coarse: Option<(Table, Group)>,
    /// What that pass fills. Without it, one marked texel that covers the picture.
    tiles: Texture,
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
        let (tiles, coarse) = if desc.tiles.unwrap_or(!is_large) {
            let shader = cloud_tiles::shader(cloud_tiles::Variant { atlas });
            let table = table(device, "cloud tiles", shader, Format::Rgba8Unorm)?;
            let inputs = device.create_group(noise.shape_inputs(&table.kernel.shader))?;
            (table.texture(), Some((table, inputs)))
        } else {
            let desc = TextureDesc::new("cloud tiles", Format::Rgba8Unorm, 1, 1);
            (device.create_texture_with(desc, &[0, 0, 0, u8::MAX])?, None)
        };
        let picture = table(device, "clouds", cloud_march::shader(cloud_march::Variant { atlas }), format)?;
        let march_inputs = march_inputs(device, &picture, &noise, tiles)?;
        Ok(Self { noise, coarse, tiles, picture, march_inputs })
    }

    /// The tables to fill, in order, each with its group 1.
    pub fn passes(&self) -> impl Iterator<Item = (&Table, Group)> {
        let coarse = self.coarse.iter().map(|(table, inputs)| (table, *inputs));
        coarse.chain([(&self.picture, self.march_inputs)])
    }

    pub fn textures(&self) -> [Texture; 4] {
        [self.noise.shape.texture, self.noise.detail.texture, self.tiles, self.picture.texture()]
    }

    pub fn slab(&self, clouds: &Clouds, frame: &Frame, air: &Air) -> Slab {
        Slab {
            texel_size: self.picture.texel_size(),
            tile_size: self.coarse.as_ref().map_or(Vec2::ZERO, |(table, _)| table.texel_size()),
            shape_atlas: self.noise.shape.atlas_shape,
            ..slab(clouds, frame, air)
        }
    }

    /// Sizes the picture for a target, and says whether that made a new texture.
    pub fn fit(&mut self, device: &mut Device, clouds: &Clouds, target: [u32; 2]) -> Result<bool, Error> {
        let size = picture_size(clouds, target);
        let tile_counts = size.map(|rays| rays.div_ceil(TILE_EDGE as u32));
        if let Some((table, _)) = &mut self.coarse
            && tile_counts != table.output.size[..2]
        {
            let output = table.kernel.create_output(device, tile_counts)?;
            let inputs = march_inputs(device, &self.picture, &self.noise, output.texture)?;
            device.destroy(replace(&mut self.march_inputs, inputs))?;
            self.tiles = output.texture;
            replace(&mut table.output, output).destroy(device)?;
        }
        self.picture.resize(device, size)
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        device.destroy(self.march_inputs)?;
        match self.coarse {
            Some((table, inputs)) => {
                device.destroy(inputs)?;
                table.destroy(device)?;
            }
            None => device.destroy(self.tiles)?,
        }
        self.noise.destroy(device)?;
        self.picture.destroy(device)
    }
}

fn march_inputs(device: &mut Device, picture: &Table, noise: &Noise, tiles: Texture) -> Result<Group, Error> {
    device.create_group(noise.inputs(&picture.kernel.shader).texture(6, tiles))
}
