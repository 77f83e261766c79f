//! The text that a pipeline's programs are linked from: the compiler's GLSL, with this device's edits and switches.

use super::inputs::Inputs;
use super::interface::{Form, Interface, Layouts, Stage};
use crate::api::{ES2, Gl, MAX_UNITS};
use crate::emulation::{color_output, depth, flat_bytes, frag_coord, integers, reversed_depth};
use tercet_renderer_core::backend::{BackendResult, PipelineInfo};
use tercet_renderer_core::{Compare, Topology, Workaround};
use tercet_shader_types::glsl::{ATLASES, DERIVATIVES, Lookup, POINT_SIZE, Read, TEXTURE_LOD};

/// What `main` is renamed to, in a fragment stage that gets another around it.
const INNER_MAIN: &str = "tc_inner_main";
const CALL_INNER_MAIN: &str = "tc_inner_main(); ";

/// For each texture unit, the emulated read that its macros must describe. None needs no macro.
pub(crate) type Reads = [Option<Read>; MAX_UNITS];

/// What tells one pipeline's programs apart: all that is decided at link time and depends on what is bound.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Variant {
    /// Which of the source's [`Reads`], counted from 1. With 0 no macro is defined.
    reads: u32,
    /// Whether the fragment stage writes the depth, as all must in a pass over emulated reversed depth.
    pub reversed_depth: bool,
}

pub(crate) struct ProgramSource {
    /// The vertex stage, then the fragment stage if there is one.
    pub(super) stages: Vec<Stage>,
    /// For a pipeline without a fragment stage, since GL needs one.
    empty_fragment: Option<String>,
    /// The text of [`Variant::reversed_depth`], or why there can be none. `None` if the default variant serves.
    reversed: Option<BackendResult<[String; 2]>>,
    /// Those of its variants.
    reads: Vec<Reads>,
}

impl ProgramSource {
    /// Makes the edits that all variants share, and gives the attributes that the vertex stage then has.
    pub(super) fn new(gl: &Gl, layouts: &Layouts, info: &PipelineInfo, form: Form) -> BackendResult<(Self, Inputs)> {
        let (mut source, inputs) = Self::edited(gl, layouts, info, form, false)?;
        let fragment = source.stages.get(1).map(|stage| stage.source.as_str());
        if !reversed_depth::affects(&gl.abilities, info, fragment) {
            return Ok((source, inputs));
        }
        let reversed = Self::edited(gl, layouts, info, form, true);
        // Any pass that draws with such a pipeline has reversed depth.
        if info.depth.is_some_and(|it| it.write && matches!(it.compare, Compare::Greater | Compare::GreaterEqual)) {
            return reversed;
        }
        source.reversed = Some(reversed.map(|(reversed, _)| reversed.pair(|at| reversed.stages[at].source.clone())));
        Ok((source, inputs))
    }

    fn edited(
        gl: &Gl,
        layouts: &Layouts,
        info: &PipelineInfo,
        form: Form,
        is_reversed: bool,
    ) -> BackendResult<(Self, Inputs)> {
        let mut vertex = Stage::new(layouts, &info.layout, &info.vertex, form)?;
        let mut fragment =
            info.fragment.as_ref().map(|stage| Stage::new(layouts, &info.layout, stage, form)).transpose()?;
        if is_reversed {
            reversed_depth::check(&gl.abilities, info, fragment.as_ref().map_or(0, |stage| stage.glsl.varying_rows))?;
            reversed_depth::edit_vertex(&mut vertex.source);
        }
        if let Some(fragment) = &mut fragment {
            if !gl.abilities.exact_arithmetic() && gl.abilities.coarse.frag_coord {
                let sources = [&mut vertex.source, &mut fragment.source];
                frag_coord::replace(gl, info, [&vertex.glsl, &fragment.glsl], sources)?;
            }
            adapt_depth(gl, info, is_reversed, &mut fragment.source);
            if !gl.abilities.flat_varyings() {
                flat_bytes::enable_if_room(gl, info, &vertex.glsl, [&mut vertex.source, &mut fragment.source]);
            }
            adapt_fragment(gl, info, &vertex, fragment);
        }
        if is_reversed || gl.abilities.clip_control() {
            depth::keep_clip_z(&mut vertex.source)?;
        }
        if info.topology != Topology::Points {
            // NVIDIA and ANGLE count it among the varyings, so a full set would not link.
            vertex.source = vertex.source.replace(POINT_SIZE, "");
        }
        let empty_fragment = fragment.is_none().then(|| empty_fragment(gl, info, is_reversed, &vertex));
        let mut stages: Vec<_> = [vertex].into_iter().chain(fragment).collect();
        if gl.abilities.needs(Workaround::NoFastMath) {
            for stage in &mut stages {
                stage.source = stage.source.replacen('\n', "\n#pragma optionNV(fastmath off)\n", 1);
            }
        }
        if !gl.abilities.exact_arithmetic() {
            stages.iter().try_for_each(|stage| integers::check(gl.abilities.coarse, &stage.source))?;
        }
        let inputs = Inputs::new(&gl.abilities, info, &mut stages)?;
        Ok((Self { stages, empty_fragment, reversed: None, reads: Vec::new() }, inputs))
    }

    /// The variant that makes these reads, if it is the default one or has been added.
    #[inline]
    pub fn variant(&self, reads: &Reads) -> Option<Variant> {
        if !ES2 || reads.iter().all(Option::is_none) {
            return Some(Variant::default());
        }
        let position = self.reads.iter().position(|known| known == reads)?;
        Some(Variant { reads: position as u32 + 1, ..Variant::default() })
    }

    pub fn add_variant(&mut self, reads: &Reads) -> Variant {
        self.variant(reads).unwrap_or_else(|| {
            self.reads.push(*reads);
            Variant { reads: self.reads.len() as u32, ..Variant::default() }
        })
    }

    /// The variant to link for a pass over emulated reversed depth.
    pub fn reversed_variant(&self) -> BackendResult<Variant> {
        match &self.reversed {
            Some(Err(refusal)) => Err(refusal.clone()),
            _ => Ok(self.in_pass(Variant::default(), true)),
        }
    }

    /// What `variant` becomes in a pass that is, or is not, over emulated reversed depth.
    #[inline]
    pub fn in_pass(&self, mut variant: Variant, is_reversed: bool) -> Variant {
        variant.reversed_depth = is_reversed && self.reversed.is_some();
        variant
    }

    /// The vertex and the fragment shader.
    pub(super) fn text(&self, interface: &Interface, variant: Variant) -> [String; 2] {
        // Only ES 2 has switches, and it has no reversed depth.
        if let (true, Some(Ok(text))) = (variant.reversed_depth, &self.reversed) {
            return text.clone();
        }
        let text = |position: usize| {
            let stage = &self.stages[position];
            let mut defines = Vec::new();
            if ES2 && let Some(reads) = variant.reads.checked_sub(1).map(|at| &self.reads[at as usize]) {
                for (index, (lookup, &unit)) in
                    stage.glsl.lookups.iter().zip(&interface.stage_units[position]).enumerate()
                {
                    if let Some(Some(read)) = reads.get(unit) {
                        describe_read(read, index, lookup, &mut defines);
                    }
                }
            }
            if !defines.is_empty() {
                defines.push(ATLASES.to_owned());
            }
            with_defines(&stage.source, &defines)
        };
        self.pair(text)
    }

    fn pair(&self, text: impl Fn(usize) -> String) -> [String; 2] {
        [text(0), self.empty_fragment.clone().unwrap_or_else(|| text(1))]
    }
}

/// Adds the macros for the unit that has this index in its stage.
fn describe_read(read: &Read, index: usize, lookup: &Lookup, defines: &mut Vec<String>) {
    if read.native {
        return defines.push(Read::native_macro(index));
    }
    defines.extend(lookup.switch.clone());
    defines
        .extend([read.sampler_macro(index), read.layout_macro(index)].map(|(name, value)| format!("{name} {value}")));
}

fn adapt_depth(gl: &Gl, info: &PipelineInfo, is_reversed: bool, fragment: &mut String) {
    if is_reversed {
        reversed_depth::edit_fragment(gl, info, fragment);
    }
    if is_reversed || info.writes_frag_depth() {
        depth::clamp_frag_depth(&gl.abilities, fragment);
    }
}

fn empty_fragment(gl: &Gl, info: &PipelineInfo, is_reversed: bool, vertex: &Stage) -> String {
    let mut source = format!("{}\nprecision highp float;\nvoid main() {{\n}}\n", split_version(&vertex.source).0);
    adapt_depth(gl, info, is_reversed, &mut source);
    if gl.abilities.needs(Workaround::AlwaysWriteColor) {
        return with_outer_main(&source, &color_output::black_main(&gl.abilities, info, CALL_INNER_MAIN));
    }
    source
}

fn adapt_fragment(gl: &Gl, info: &PipelineInfo, vertex: &Stage, fragment: &mut Stage) {
    let mut defines = Vec::new();
    // Under one name the two stages' immediates are one uniform, and take one call.
    if let (Some(theirs), Some(ours)) = (&vertex.glsl.immediates, &fragment.glsl.immediates)
        && theirs.length == ours.length
    {
        defines.push(format!("{} {}", ours.name, theirs.name));
    }

    if !gl.abilities.all_texture_lookups() {
        if gl.abilities.derivatives() {
            defines.push(DERIVATIVES.to_owned());
        }
        if gl.abilities.texture_lod() {
            defines.push(TEXTURE_LOD.to_owned());
        }
    }

    let mut outer_main = color_output::encoding_main(&gl.formats, &info.targets, &fragment.glsl, CALL_INNER_MAIN);
    let has_color = info.fragment.as_ref().is_some_and(|stage| !stage.entry_point().outputs.is_empty());
    if outer_main.is_none() && !has_color && gl.abilities.needs(Workaround::AlwaysWriteColor) {
        outer_main = Some(color_output::black_main(&gl.abilities, info, CALL_INNER_MAIN));
    }
    if let Some(outer_main) = outer_main {
        fragment.source = with_outer_main(&fragment.source, &outer_main);
    }
    fragment.source = with_defines(&fragment.source, &defines);
}

fn with_outer_main(source: &str, outer_main: &str) -> String {
    format!("{}\n#undef main\n{outer_main}", with_defines(source, &[format!("main {INNER_MAIN}")]))
}

fn with_defines(source: &str, defines: &[impl AsRef<str>]) -> String {
    let (version, body) = split_version(source);
    let defines: String = defines.iter().map(|define| format!("#define {}\n", define.as_ref())).collect();
    format!("{version}\n{defines}{body}")
}

/// The `#version` line, and all after it.
fn split_version(source: &str) -> (&str, &str) {
    source.split_once('\n').unwrap_or((source, ""))
}
