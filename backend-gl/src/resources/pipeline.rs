//! Pipelines: fixed-function state, where each input comes from, and a program for each [`Variant`] in use.

use super::forms::{self, Forms};
use super::inputs::Inputs;
use super::interface::{Entry, Form, Interface, Layouts};
use super::program::Program;
use super::proof::{self, Subject};
use super::source::{ProgramSource, Variant};
use crate::api::{Abilities, Formats, Gl, MAX_UNITS, RasterState, WEB, convert};
use crate::emulation::masked_targets::{self, MaskedTargets};
use crate::emulation::reads::Route;
use crate::emulation::widened_targets;
use crate::emulation::window_flip::{self, Flip};
use crate::objects::{ArrayLayout, Linking, VertexArrays};
use tercet_renderer_core::backend::{BackendError, BackendResult, PipelineInfo};
use tercet_renderer_core::{Label, MAX_GROUPS, Topology, Workaround};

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
    pub masked_targets: MaskedTargets,
    pub flip: Flip,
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
    /// None if its code relies on no limits.
    pub forms: Option<Box<Forms<Self>>>,
    label: Label,
    pub source: ProgramSource,
    /// The default variant and those that are warmed, until [`finish`](Self::finish).
    linking: Vec<(Variant, BackendResult<Linking>)>,
    /// A failure is kept too, so that a program that tries again in each frame does not link again.
    programs: Vec<(Variant, BackendResult<Program>)>,
    has_srgb_target: bool,
    /// What came of proving a variant with sRGB textures on these units.
    srgb_proofs: Vec<(Variant, u32, BackendResult)>,
}

impl Pipeline {
    /// Starts linking its default variant. Nothing can be drawn with it before [`finish`](Self::finish).
    pub fn start(gl: &Gl, arrays: &mut VertexArrays, layouts: &Layouts, info: &PipelineInfo) -> BackendResult<Self> {
        widened_targets::check_blending(&gl.formats, &info.targets)?;
        let half_floats = gl.abilities.half_floats().is_some();
        let limits =
            if gl.abilities.uniform_buffers() { Vec::new() } else { forms::limits(layouts, info, half_floats)? };
        let mut pipeline = Self::new(gl, arrays, layouts, info, Form::Fast)?;
        pipeline.linking.push((Variant::default(), Ok(pipeline.start_linking(gl, Variant::default())?)));
        if !limits.is_empty() {
            let has_two = limits.iter().any(|limit| limit.form == Form::Fast);
            let other = has_two.then(|| {
                super::crashes::check_exact_form(gl, info)
                    .and_then(|()| Self::new(gl, arrays, layouts, info, Form::Exact))
            });
            pipeline.forms = Some(Box::new(Forms { limits, in_use: Form::Fast, other, chosen_for: 0 }));
        }
        Ok(pipeline)
    }

    fn new(
        gl: &Gl,
        arrays: &mut VertexArrays,
        layouts: &Layouts,
        info: &PipelineInfo,
        form: Form,
    ) -> BackendResult<Self> {
        let (source, inputs) = ProgramSource::new(gl, layouts, info, form)?;
        let interface = Interface::new(&gl.abilities, &source.stages);
        interface.check_units(&gl.abilities, 0)?;
        let native_attributes = inputs.all_native();
        let units = interface.bound_units();
        // Two units may read one texture with different samplers.
        let may_conflict = units.len() > 1 && !gl.abilities.sampler_objects();
        let checks = Checks {
            geometry: inputs.have_limits(),
            textures: may_conflict
                || gl.abilities.needs(Workaround::ProvePrograms) && !units.is_empty()
                || units.iter().any(|unit| !unit.access.is_regular()),
        };
        Ok(Self {
            raster: raster_state(&gl.abilities, &gl.formats, info),
            masked_targets: MaskedTargets::of(&gl.abilities, &info.targets),
            flip: Flip::of(&gl.abilities, &source.text(&interface, Variant::default())),
            topology: info.topology,
            mode: convert::topology(info.topology),
            inputs,
            is_native: native_attributes.is_some(),
            array_layout: arrays.layout(native_attributes.unwrap_or_default()),
            groups: info.layout.groups.iter().rfold(0, |bits, layout| bits << 1 | u32::from(layout.is_some())),
            interface,
            checks,
            forms: None,
            label: info.label.clone(),
            source,
            linking: Vec::new(),
            programs: Vec::new(),
            has_srgb_target: gl.abilities.needs(Workaround::ProvePrograms)
                && info.targets.iter().filter_map(|it| gl.formats.get(it.format)).any(|it| proof::driver_converts(&it)),
            srgb_proofs: Vec::new(),
        })
    }

    /// Starts linking the variant that reads groups with these entries. Units of other groups keep their defaults.
    pub fn warm(&mut self, gl: &Gl, groups: &[&[Entry]; MAX_GROUPS]) {
        let mut reads = [None; MAX_UNITS];
        for (unit, read) in self.interface.bound_units().iter().zip(&mut reads) {
            if let Some((view, sampler)) = unit.bound(groups) {
                *read = Route::new(&gl.abilities, &unit.access, view, sampler).defines();
            }
        }
        if self.source.variant(&reads).is_none() {
            let variant = self.source.add_variant(&reads);
            self.linking.push((variant, self.start_linking(gl, variant)));
        }
    }

    /// Takes a form that serves this submission's draws so far, and one more that needs `form`. The exact form is
    /// linked when it is first needed.
    pub fn allow_for(&mut self, gl: &mut Gl, form: Form, submission: u64) -> BackendResult {
        let Some(forms) = &mut self.forms else { return Ok(()) };
        let is_first_draw = std::mem::replace(&mut forms.chosen_for, submission) != submission;
        if form == forms.in_use || form == Form::Fast && !is_first_draw {
            return Ok(());
        }
        let Some(other) = &mut forms.other else { return Ok(()) };
        let linked = other.as_mut().map_err(|error| error.clone()).and_then(|it| it.link(gl, Variant::default()));
        linked.map_err(|error| match error {
            BackendError::Unsupported(why) | BackendError::Driver(why) => BackendError::Unsupported(format!(
                "its uniforms or attributes are large, so it needs its 32-bit form, which this device cannot run: {why}"
            )),
            other => other,
        })?;
        forms.in_use = form;
        let mut forms = self.forms.take();
        if let Some(Some(Ok(other))) = forms.as_mut().map(|forms| &mut forms.other) {
            std::mem::swap(self, other);
        }
        self.forms = forms;
        Ok(())
    }

    /// Whether [`finish`](Self::finish) would wait for the driver's threads.
    pub fn is_linking(&self, gl: &Gl) -> bool {
        self.linking.iter().flat_map(|(_, linking)| linking).any(|linking| linking.is_under_way(gl))
    }

    /// Waits for the variants that were started. A failure deletes it.
    pub fn finish(mut self, gl: &mut Gl) -> BackendResult<Self> {
        let started: Vec<_> = self.linking.iter().map(|&(variant, _)| variant).collect();
        let linked = started.into_iter().try_for_each(|variant| self.link(gl, variant).map(drop));
        if let Err(error) = linked.and_then(|()| gl.errors.check_unless_web()) {
            self.delete(gl);
            return Err(error);
        }
        Ok(self)
    }

    /// The program of a variant. The first call for each waits for the driver.
    pub fn link(&mut self, gl: &mut Gl, variant: Variant) -> BackendResult<&Program> {
        let position = match self.programs.iter().position(|(known, _)| *known == variant) {
            Some(position) => position,
            None => {
                let program = lasting(self.link_new(gl, variant))?;
                self.programs.push((variant, program));
                self.programs.len() - 1
            }
        };
        self.programs[position].1.as_ref().map_err(Clone::clone)
    }

    /// Links the flipped twin of each program that it has, and proves it as that was.
    pub fn link_flipped(&mut self, gl: &mut Gl) -> BackendResult {
        for position in 0..self.programs.len() {
            if let (mut variant @ Variant { is_flipped: false, .. }, Ok(_)) = self.programs[position] {
                variant.is_flipped = true;
                self.link(gl, variant)?;
            }
        }
        for position in 0..self.srgb_proofs.len() {
            if let (mut variant @ Variant { is_flipped: false, .. }, units, Ok(())) = self.srgb_proofs[position] {
                variant.is_flipped = true;
                self.prove_with_srgb(gl, variant, units)?;
            }
        }
        Ok(())
    }

    /// The program of a variant for which [`link`](Self::link) has succeeded.
    #[inline]
    pub fn program(&self, variant: Variant) -> &Program {
        match self.programs.iter().find(|(known, _)| *known == variant) {
            Some((_, Ok(program))) => program,
            _ => unreachable!("a submission's programs are linked before it is replayed"),
        }
    }

    fn text(&self, variant: Variant) -> [String; 2] {
        let mut text = self.source.text(&self.interface, variant);
        if !WEB && variant.is_flipped {
            window_flip::edit(&mut text);
        }
        text
    }

    fn start_linking(&self, gl: &Gl, variant: Variant) -> BackendResult<Linking> {
        let [vertex, fragment] = self.text(variant);
        let attributes: Vec<_> = self.inputs.attributes.iter().map(|attribute| attribute.name.as_str()).collect();
        Linking::start(gl, [&vertex, &fragment], &attributes)
    }

    #[cold]
    fn link_new(&mut self, gl: &mut Gl, variant: Variant) -> BackendResult<Program> {
        let linking = match self.linking.iter().position(|(started, _)| *started == variant) {
            Some(position) => self.linking.swap_remove(position).1?,
            None => self.start_linking(gl, variant)?,
        };
        let name = linking.finish(gl)?;
        gl.labels.set(glow::PROGRAM, name, &self.label);
        let program = Program::new(gl, name, &self.source.stages, &self.interface);
        let proved = program.and_then(|program| self.prove(gl, name, variant, 0).map(|()| program));
        proved.inspect_err(|_| gl.bindings.delete_program(name))
    }

    /// Refuses a linked variant if the driver would skip its draws with sRGB textures on these units.
    #[inline]
    pub fn prove_with_srgb(&mut self, gl: &mut Gl, variant: Variant, units: u32) -> BackendResult {
        if units == 0 {
            return Ok(());
        }
        if let Some((.., known)) = self.srgb_proofs.iter().find(|proof| (proof.0, proof.1) == (variant, units)) {
            return known.clone();
        }
        let proved = lasting(self.prove(gl, self.program(variant).name, variant, units))?;
        self.srgb_proofs.push((variant, units, proved.clone()));
        proved
    }

    fn prove(&self, gl: &mut Gl, program: glow::Program, variant: Variant, srgb_units: u32) -> BackendResult {
        if !gl.abilities.needs(Workaround::ProvePrograms) {
            return Ok(());
        }
        let Self { raster, has_srgb_target, .. } = *self;
        let sources = self.text(variant);
        let attributes = self.inputs.attributes.iter().map(|attribute| attribute.name.as_str()).collect();
        proof::prove(gl, Subject { program, sources, attributes, raster, has_srgb_target, srgb_units })
    }

    pub fn delete(self, gl: &mut Gl) {
        if let Some(Ok(other)) = self.forms.and_then(|forms| forms.other) {
            other.delete(gl);
        }
        for linking in self.linking.into_iter().flat_map(|(_, linking)| linking) {
            linking.abandon(gl);
        }
        for program in self.programs.into_iter().flat_map(|(_, program)| program) {
            gl.bindings.delete_program(program.name);
        }
    }
}

/// An outcome that is worth remembering, or else the lack of memory, which may pass.
fn lasting<T>(outcome: BackendResult<T>) -> BackendResult<BackendResult<T>> {
    if matches!(outcome, Err(BackendError::OutOfMemory)) { Err(BackendError::OutOfMemory) } else { Ok(outcome) }
}

fn raster_state(abilities: &Abilities, formats: &Formats, info: &PipelineInfo) -> RasterState {
    let PipelineInfo { cull, front_face, alpha_to_coverage, .. } = *info;
    let mut state = RasterState { cull, front_face, alpha_to_coverage, ..RasterState::WRITE_ALL };
    for (index, output) in state.outputs.iter_mut().enumerate() {
        *output = masked_targets::output(abilities, formats, &info.targets, index).unwrap_or(*output);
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
