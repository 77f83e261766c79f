//! A linked program of a pipeline, and the uniforms that draws must feed it.

use super::interface::{Binding, Interface, Stage};
use crate::api::{Calls, Gl};
use crate::emulation::frag_coord::VIEWPORT_UNIFORM;
use crate::emulation::level_probes::ProbeUnits;
use crate::emulation::uniforms::{Form, Upload};
use crate::objects::Uniform;
use tercet_renderer_core::MAX_GROUPS;
use tercet_renderer_core::backend::BackendResult;
use tercet_shader_types::glsl::{HiddenValue, UniformSource};

/// A `vec4` about one texture unit, and that unit.
pub(crate) type UnitUniform = (Uniform<[f32; 4]>, usize);

/// A uniform that the driver has dropped is left out.
pub(crate) struct Program {
    pub name: glow::Program,
    pub immediates: Vec<Upload>,
    /// Without uniform buffers: each group's uniforms, with their entries.
    pub uploads: [Vec<(usize, Upload)>; MAX_GROUPS],
    /// Those of each [`HiddenValue`].
    pub texture_sizes: Vec<UnitUniform>,
    pub atlases: Vec<UnitUniform>,
    base_vertex: Option<Uniform<i32>>,
    first_instance: Option<Uniform<i32>>,
    pub probe_units: ProbeUnits,
    /// Where `gl_FragCoord` is replaced.
    pub viewport: Option<Uniform<[f32; 8]>>,
}

impl Program {
    /// `name` is linked from `stages`, and in use.
    pub(super) fn new(gl: &Gl, name: glow::Program, stages: &[Stage], interface: &Interface) -> BackendResult<Self> {
        let calls = &*gl.calls;
        let probe_units = ProbeUnits::of(gl, name, interface.level_probe_unit());
        interface.check_units(&gl.abilities, probe_units.count())?;
        let set_unit = |sampler: &str, unit: usize| {
            calls.uniform_1_i32(calls.get_uniform_location(name, sampler).as_ref(), unit as i32);
        };
        probe_units.named().for_each(|(sampler, unit)| set_unit(sampler, unit));
        for block in interface.blocks.iter().flatten() {
            for index in block.names.iter().filter_map(|block| calls.get_uniform_block_index(name, block)) {
                calls.uniform_block_binding(name, index, block.point as u32);
            }
        }
        let mut program = Self {
            name,
            immediates: Vec::new(),
            uploads: Default::default(),
            texture_sizes: Vec::new(),
            atlases: Vec::new(),
            base_vertex: None,
            first_instance: None,
            probe_units,
            viewport: if gl.abilities.coarse.frag_coord { Uniform::find(calls, name, VIEWPORT_UNIFORM) } else { None },
        };
        for (stage, units) in stages.iter().zip(&interface.stage_units) {
            for (declared, &unit) in stage.glsl.units.iter().zip(units) {
                set_unit(&declared.name, unit);
            }
            program.find_uploads(calls, stage);
            program.find_hidden(calls, stage, units);
        }
        Ok(program)
    }

    fn find_uploads(&mut self, calls: &Calls, stage: &Stage) {
        let locate = |array: &str, row: usize| calls.get_uniform_location(self.name, &format!("{array}[{row}]"));
        if let Some(array) = &stage.glsl.immediates
            && let Some(location) = locate(&array.name, 0)
        {
            self.immediates.push(Upload::new(location, Form::Words(16 * array.length as usize)));
        }
        let Some(plan) = &stage.glsl.rows else { return };
        let mut first_row = 0;
        for rows in plan.rows.chunk_by(|row, next| row.source == next.source) {
            let components = rows.iter().flat_map(|row| row.components).collect();
            let location = locate(&plan.name, first_row);
            first_row += rows.len();
            let Some(location) = location else { continue };
            let upload = |size| Upload::new(location, Form::of_components(components, size));
            match rows[0].source {
                UniformSource::Immediates => self.immediates.push(upload(stage.immediate_size)),
                UniformSource::Binding(binding) => {
                    let Binding { slot, size } = stage.binding(binding);
                    self.uploads[slot.group].push((slot.entry, upload(size)));
                }
            }
        }
    }

    /// `units` has the texture unit of each of the stage's sampler uniforms.
    fn find_hidden(&mut self, calls: &Calls, stage: &Stage, units: &[usize]) {
        for hidden in stage.glsl.hidden.iter().chain(&stage.glsl.switched) {
            let about = |index: u32| Some((Uniform::find(calls, self.name, &hidden.name)?, units[index as usize]));
            match hidden.value {
                HiddenValue::TextureSize(index) => self.texture_sizes.extend(about(index)),
                HiddenValue::Atlas(index) => self.atlases.extend(about(index)),
                HiddenValue::BaseVertex => self.base_vertex = Uniform::find(calls, self.name, &hidden.name),
                HiddenValue::FirstInstance => self.first_instance = Uniform::find(calls, self.name, &hidden.name),
            }
        }
    }

    /// Says where moved pointers start, which `gl_VertexID` and `gl_InstanceID` know nothing of.
    #[inline]
    pub fn set_first_vertex_and_instance(&self, calls: &Calls, vertex: u32, instance: u32) {
        if let Some(uniform) = &self.base_vertex {
            uniform.set(calls, vertex as i32);
        }
        if let Some(uniform) = &self.first_instance {
            uniform.set(calls, instance as i32);
        }
    }
}
