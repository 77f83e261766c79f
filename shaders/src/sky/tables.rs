//! The atmosphere's look-up tables.

use super::SkyDesc;
use super::bindings::Bindings;
use crate::Tier;
use crate::atmosphere::Air;
use crate::kernel::{Kernel, Table};
use crate::wgsl::{bounce_table, sky_view_table, transmittance_table};
use tercet::{Device, Error, Format, Texture, Work};

// The shaders have the same sizes.
pub(super) const TRANSMITTANCE_SIZE: [u32; 2] = [256, 64];
const BOUNCE_SIZE: [u32; 2] = [32, 32];
pub(super) const SKY_VIEW_SIZE: [u32; 2] = [192, 108];

pub(super) struct Tables {
    transmittance: Table,
    bounces: Option<Table>,
    sky_view: Table,
    /// What the first two were built for.
    air: Option<Air>,
}

impl Tables {
    pub fn new(device: &mut Device, tier: Tier, format: Format, desc: &SkyDesc) -> Result<Self, Error> {
        let mut table = |label, shader, size| {
            let mut kernel = Kernel::new(device, label, shader, tier, format)?;
            kernel.timed = desc.timed;
            Table::new(device, kernel, size)
        };
        let variant = sky_view_table::Variant { tabled: desc.bounce_table };
        Ok(Self {
            transmittance: table("transmittance", transmittance_table::shader(), TRANSMITTANCE_SIZE)?,
            bounces: desc.bounce_table.then(|| table("bounces", bounce_table::shader(), BOUNCE_SIZE)).transpose()?,
            sky_view: table("sky view", sky_view_table::shader(variant), SKY_VIEW_SIZE)?,
            air: None,
        })
    }

    /// Each table, by the name of its variable in WGSL.
    pub fn variables(&self) -> impl Iterator<Item = (&'static str, Texture)> {
        [("transmittance_table", &self.transmittance), ("sky_view_table", &self.sky_view)]
            .into_iter()
            .chain(self.bounces.as_ref().map(|table| ("bounce_table", table)))
            .map(|(name, table)| (name, table.texture()))
    }

    /// Submits the cached tables if the air has changed, and records the sky-view table.
    pub fn update(
        &mut self,
        device: &mut Device,
        air: &Air,
        bindings: &mut Bindings,
        work: &mut Vec<Work>,
    ) -> Result<(), Error> {
        if self.air != Some(*air) {
            let mut cached = Vec::new();
            for table in std::iter::once(&self.transmittance).chain(&self.bounces) {
                bindings.fill(device, table, &mut cached, |_| ())?;
            }
            device.submit(cached)?;
            self.air = Some(*air);
        }
        bindings.fill(device, &self.sky_view, work, |_| ())
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        [self.transmittance, self.sky_view].into_iter().chain(self.bounces).try_for_each(|table| table.destroy(device))
    }
}
