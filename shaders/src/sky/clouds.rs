//! The sky's clouds, by either way of drawing them.

use super::bindings::Bindings;
use crate::atmosphere::Air;
use crate::clouds::{CloudLayer, CloudSlices, Clouds, LayerDesc, slab};
use crate::kernel::Table;
use crate::{Frame, Tier};
use tercet::{Device, Error, Format, Texture, Work};

pub(super) enum SkyClouds {
    Marched(Box<CloudLayer>),
    Sliced(Box<CloudSlices>),
}

impl SkyClouds {
    pub fn new(device: &mut Device, tier: Tier, format: Format, desc: LayerDesc) -> Result<Self, Error> {
        Ok(match tier {
            Tier::Cpu => Self::Sliced(CloudSlices::new(device, desc)?.into()),
            _ => Self::Marched(CloudLayer::new(device, tier, format, desc)?.into()),
        })
    }

    pub fn picture(&self) -> &Table {
        match self {
            Self::Marched(layer) => &layer.picture,
            Self::Sliced(slices) => &slices.picture,
        }
    }

    pub fn noise_edge(&self) -> u32 {
        match self {
            Self::Marched(layer) => layer.noise.shape_edge,
            Self::Sliced(slices) => slices.noise_edge(),
        }
    }

    pub fn textures(&self) -> Vec<Texture> {
        match self {
            Self::Marched(layer) => layer.textures().into(),
            Self::Sliced(slices) => slices.textures(),
        }
    }

    /// Sizes the picture for a target, and says whether that made a new texture.
    pub fn fit(&mut self, device: &mut Device, clouds: &Clouds, target: [u32; 2]) -> Result<bool, Error> {
        match self {
            Self::Marched(layer) => layer.fit(device, clouds, target),
            Self::Sliced(slices) => slices.fit(device, clouds, target),
        }
    }

    /// Records the drawing of the picture.
    pub fn record(
        &self,
        device: &mut Device,
        clouds: &Clouds,
        frame: &Frame,
        air: &Air,
        bindings: &mut Bindings,
        work: &mut Vec<Work>,
    ) -> Result<(), Error> {
        match self {
            Self::Marched(layer) => {
                let slab = layer.slab(clouds, frame, air);
                layer.passes().try_for_each(|(table, inputs)| {
                    bindings.fill(device, table, work, |pass| {
                        pass.set_group(1, inputs);
                        pass.set_uniforms(&slab);
                    })
                })
            }
            Self::Sliced(slices) => {
                let (observer, _) = bindings.uniforms()?;
                work.push(slices.blend(device, &observer, &slab(clouds, frame, air), clouds.view_steps)?.into());
                bindings.fill(device, &slices.picture, work, slices.resolve_inputs(clouds, frame, air))
            }
        }
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        match self {
            Self::Marched(layer) => layer.destroy(device),
            Self::Sliced(slices) => slices.destroy(device),
        }
    }
}
