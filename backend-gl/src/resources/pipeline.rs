//! Pipelines: fixed-function state, where each input comes from, and a program for each [`Variant`] in use.

use super::inputs::Inputs;
use super::interface::{Interface, Layouts};
use super::program::Program;
use super::source::{ProgramSource, Variant};
use crate::api::{Formats, Gl, Output, RasterState, convert};
use crate::emulation::widened_targets;
use crate::objects::{ArrayLayout, Linking, VertexArrays};
use tercet_renderer_core::backend::{BackendResult, PipelineInfo};
use tercet_renderer_core::{Label, Topology};

/// What draws must be looked at for, before their submission runs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Checks {
    pub geometry: bool,
    pub textures: bool,
}

impl Checks {
    pub fn any(self) -> bool {
        self.geometry || self.textures
    }
}

pub(crate) struct Pipeline {
    pub raster: RasterState,
    pub topology: Topology,
    pub mode: u32,
    pub inputs: Inputs,
    /// Whether a draw can be a single GL call on the user's buffers. If not, `array_layout` is empty.
    pub is_native: bool,
    pub array_layout: ArrayLayout,
    /// A bit for each group that it uses.
    pub groups: u32,
    pub interface: Interface,
    /// Those that it needs whatever is bound.
    pub checks: Checks,
    label: Label,
    source: ProgramSource,
    /// The default variant, until [`finish`](Self::finish).
    linking: Option<Linking>,
    /// A failure is kept too, so that a program that tries again in each frame does not link again.
    programs: Vec<(Variant, BackendResult<Program>)>,
}

impl Pipeline {
    /// Starts linking its default variant. Nothing can be drawn with it before [`finish`](Self::finish).
    pub fn start(gl: &Gl, arrays: &mut VertexArrays, layouts: &Layouts, info: &PipelineInfo) -> BackendResult<Self> {
        let mut source = ProgramSource::new(gl, layouts, info)?;
        let interface = Interface::new(&gl.abilities, &source.stages);
        interface.check_units(&gl.abilities, false)?;
        let inputs = Inputs::new(gl, info, &mut source.stages)?;
        let native_attributes = inputs.all_native();
        let units = interface.bound_units();
        // Two units may read one texture with different samplers.
        let may_conflict = units.len() > 1 && !gl.abilities.sampler_objects();
        let checks = Checks {
            geometry: inputs.have_limits(),
            textures: may_conflict || units.iter().any(|unit| !unit.access.is_regular()),
        };
        let mut pipeline = Self {
            raster: raster_state(&gl.formats, info),
            topology: info.topology,
            mode: convert::topology(info.topology),
            inputs,
            is_native: native_attributes.is_some(),
            array_layout: arrays.layout(native_attributes.unwrap_or_default()),
            groups: info.layout.groups.iter().rfold(0, |bits, layout| bits << 1 | u32::from(layout.is_some())),
            interface,
            checks,
            label: info.label.clone(),
            source,
            linking: None,
            programs: Vec::new(),
        };
        pipeline.linking = Some(pipeline.start_linking(gl, Variant::default())?);
        Ok(pipeline)
    }

    /// Whether [`finish`](Self::finish) would wait for the driver's threads.
    pub fn is_linking(&self, gl: &Gl) -> bool {
        self.linking.as_ref().is_some_and(|linking| linking.is_under_way(gl))
    }

    /// Waits for its default variant. A failure deletes it.
    pub fn finish(mut self, gl: &mut Gl) -> BackendResult<Self> {
        let linked = self.link(gl, Variant::default()).map(drop);
        if let Err(error) = linked.and_then(|()| gl.errors.check_unless_web()) {
            self.delete(gl);
            return Err(error);
        }
        Ok(self)
    }

    /// The program of a variant. The first call for each waits for the driver.
    pub fn link(&mut self, gl: &mut Gl, variant: Variant) -> BackendResult<&Program> {
        let position = self.programs.iter().position(|(known, _)| *known == variant).unwrap_or_else(|| {
            let program = self.link_new(gl, variant);
            self.programs.push((variant, program));
            self.programs.len() - 1
        });
        self.programs[position].1.as_ref().map_err(Clone::clone)
    }

    /// The program of a variant for which [`link`](Self::link) has succeeded.
    #[inline]
    pub fn program(&self, variant: Variant) -> &Program {
        match self.programs.iter().find(|(known, _)| *known == variant) {
            Some((_, Ok(program))) => program,
            _ => unreachable!("a submission's programs are linked before it is replayed"),
        }
    }

    fn start_linking(&self, gl: &Gl, variant: Variant) -> BackendResult<Linking> {
        let [vertex, fragment] = self.source.text(&self.interface, variant);
        let attributes: Vec<_> = self.inputs.attributes.iter().map(|attribute| attribute.name.as_str()).collect();
        Linking::start(gl, [&vertex, &fragment], &attributes)
    }

    #[cold]
    fn link_new(&mut self, gl: &mut Gl, variant: Variant) -> BackendResult<Program> {
        let linking = self.linking.take().map_or_else(|| self.start_linking(gl, variant), Ok)?;
        let name = linking.finish(gl)?;
        gl.labels.set(glow::PROGRAM, name, &self.label);
        Program::new(gl, name, &self.source.stages, &self.interface).inspect_err(|_| gl.bindings.delete_program(name))
    }

    pub fn delete(self, gl: &mut Gl) {
        if let Some(linking) = self.linking {
            linking.abandon(gl);
        }
        for program in self.programs.into_iter().flat_map(|(_, program)| program) {
            gl.bindings.delete_program(program.name);
        }
    }
}

fn raster_state(formats: &Formats, info: &PipelineInfo) -> RasterState {
    let PipelineInfo { cull, front_face, alpha_to_coverage, .. } = *info;
    let mut state = RasterState { cull, front_face, alpha_to_coverage, ..RasterState::WRITE_ALL };
    if let Some(first) = info.targets.first() {
        state.outputs = std::array::from_fn(|index| {
            let target = info.targets.get(index).unwrap_or(first);
            Output { blend: target.blend, mask: widened_targets::write_mask(formats, target, info.targets.len()) }
        });
    }
    if let Some(depth) = info.depth {
        let steps = formats.get(depth.format).map_or(1.0, |storage| storage.depth_steps);
        state.depth_test = Some(depth.compare);
        state.depth_write = depth.write;
        state.stencil = depth.stencil;
        state.bias = [depth.slope_bias, depth.bias as f32 * steps, depth.bias_clamp];
    }
    state
}
