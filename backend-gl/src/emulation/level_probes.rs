//! Textures whose levels each hold their own number. A shader without derivatives samples one to learn which level the
//! hardware would pick, and then reads that level of a mip atlas.

use crate::api::{Gl, Storage};
use crate::objects::{Image, Shape, TexParams};
use tercet_renderer_core::backend::BackendResult;
use tercet_shader_types::Dimension;
use tercet_shader_types::glsl::{CUBE_LEVEL_PROBE, LEVEL_PROBE, LEVEL_PROBE_LAST_LEVEL};

/// Each probe's sampler uniform, its dimension and its layers.
const PROBES: [(&str, Dimension, u32); 2] = [(LEVEL_PROBE, Dimension::D2, 1), (CUBE_LEVEL_PROBE, Dimension::Cube, 6)];

/// The texture unit of each probe that a program reads.
#[derive(Clone, Copy, Default)]
pub(crate) struct ProbeUnits([Option<usize>; PROBES.len()]);

impl ProbeUnits {
    /// Gives them the units from `first` on.
    pub fn of(gl: &Gl, program: glow::Program, first: usize) -> Self {
        if gl.abilities.all_texture_lookups() {
            return Self::default();
        }
        let mut free = first..;
        Self(PROBES.map(|(name, ..)| gl.calls.get_uniform_location(program, name).and_then(|_| free.next())))
    }

    /// Each one's sampler uniform and unit.
    pub fn named(self) -> impl Iterator<Item = (&'static str, usize)> {
        PROBES.into_iter().zip(self.0).filter_map(|((name, ..), unit)| Some((name, unit?)))
    }

    pub fn count(self) -> usize {
        self.0.iter().flatten().count()
    }
}

/// Those that some program has needed.
#[derive(Default)]
pub(crate) struct LevelProbes([Option<Image>; PROBES.len()]);

impl LevelProbes {
    pub fn prepare(&mut self, gl: &mut Gl, units: ProbeUnits) -> BackendResult {
        for (index, (_, dimension, layers)) in PROBES.into_iter().enumerate() {
            if units.0[index].is_some() && self.0[index].is_none() {
                self.0[index] = Some(create(gl, dimension, layers)?);
            }
        }
        Ok(())
    }

    pub fn bind(&self, gl: &mut Gl, units: ProbeUnits) {
        for (probe, unit) in self.0.iter().zip(units.0) {
            if let (Some(probe), Some(unit)) = (probe, unit) {
                probe.bind(gl, unit, probe.params.get());
            }
        }
    }
}

fn create(gl: &mut Gl, dimension: Dimension, layers: u32) -> BackendResult<Image> {
    let (edge, levels) = (1 << LEVEL_PROBE_LAST_LEVEL, LEVEL_PROBE_LAST_LEVEL + 1);
    let shape = Shape { dimension, size: [edge, edge, layers], levels, samples: 1, atlas: false, border: false };
    let image = Image::new(gl, Storage::rgba8(&gl.abilities), shape)?;
    for (level, layer) in shape.slices() {
        let slice = image.slice(level, layer);
        slice.upload(gl, &vec![(255 * level / LEVEL_PROBE_LAST_LEVEL) as u8; slice.byte_size()])?;
    }
    let (min, mag) = (glow::LINEAR_MIPMAP_LINEAR as u16, glow::LINEAR as u16);
    let wrap = if dimension == Dimension::Cube { glow::CLAMP_TO_EDGE } else { glow::REPEAT };
    image.bind(gl, 0, TexParams { min, mag, wraps: [wrap as u16; 3], ..image.params.get() });
    Ok(image)
}
