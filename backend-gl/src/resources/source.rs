//! The text that a pipeline's programs are linked from: the compiler's GLSL, with this device's edits and switches.

use super::interface::{Interface, Layouts, Stage};
use crate::api::Gl;
use crate::emulation::{color_output, frag_coord, integers};
use tercet_renderer_core::Workaround;
use tercet_renderer_core::backend::{BackendResult, PipelineInfo};
use tercet_shader_types::glsl::{ATLASES, DERIVATIVES, TEXTURE_LOD};

/// What `main` is renamed to, in a fragment stage that gets another around it.
const INNER_MAIN: &str = "tc_inner_main";

/// What tells one pipeline's programs apart: all that is decided at link time and depends on what is bound.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Variant {
    /// A bit for each texture unit that is switched to read a mip atlas.
    pub atlas_units: u32,
}

pub(super) struct ProgramSource {
    /// The vertex stage, then the fragment stage if there is one.
    pub stages: Vec<Stage>,
    /// For a pipeline without a fragment stage, since GL needs one.
    empty_fragment: Option<String>,
}

impl ProgramSource {
    /// Makes the edits that all variants share.
    pub fn new(gl: &Gl, layouts: &Layouts, info: &PipelineInfo) -> BackendResult<Self> {
        let mut vertex = Stage::new(layouts, &info.layout, &info.vertex)?;
        let mut fragment = info.fragment.as_ref().map(|stage| Stage::new(layouts, &info.layout, stage)).transpose()?;
        if let Some(fragment) = &mut fragment {
            if !gl.abilities.exact_arithmetic() && gl.abilities.coarse.frag_coord {
                let sources = [&mut vertex.source, &mut fragment.source];
                frag_coord::replace(gl, info, [&vertex.glsl, &fragment.glsl], sources)?;
            }
            adapt_fragment(gl, info, &vertex, fragment);
        }
        let empty_fragment = fragment.is_none().then(|| {
            let writes_color = gl.abilities.needs(Workaround::AlwaysWriteColor);
            let main =
                if writes_color { &color_output::black_main(&gl.abilities, info, "") } else { "void main() {}\n" };
            format!("{}\n{main}", split_version(&vertex.source).0)
        });
        let mut stages: Vec<_> = [vertex].into_iter().chain(fragment).collect();
        if gl.abilities.needs(Workaround::NoFastMath) {
            for stage in &mut stages {
                stage.source = stage.source.replacen('\n', "\n#pragma optionNV(fastmath off)\n", 1);
            }
        }
        if !gl.abilities.exact_arithmetic() {
            stages.iter().try_for_each(|stage| integers::check(gl.abilities.coarse, &stage.source))?;
        }
        Ok(Self { stages, empty_fragment })
    }

    /// The vertex and the fragment shader.
    pub fn text(&self, interface: &Interface, variant: Variant) -> [String; 2] {
        let text = |position: usize| {
            let stage = &self.stages[position];
            let mut switches = Vec::new();
            for (lookup, unit) in stage.glsl.lookups.iter().zip(&interface.stage_units[position]) {
                if variant.atlas_units.unbounded_shr(*unit as u32) & 1 == 1 {
                    switches.extend(lookup.switch.as_deref());
                }
            }
            if !switches.is_empty() {
                switches.push(ATLASES);
            }
            with_defines(&stage.source, &switches)
        };
        [text(0), self.empty_fragment.clone().unwrap_or_else(|| text(1))]
    }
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

    let call_inner = format!("{INNER_MAIN}(); ");
    let mut outer_main = color_output::encoding_main(&gl.formats, &info.targets, &fragment.glsl, &call_inner);
    let has_color = info.fragment.as_ref().is_some_and(|stage| !stage.entry_point().outputs.is_empty());
    if outer_main.is_none() && !has_color && gl.abilities.needs(Workaround::AlwaysWriteColor) {
        outer_main = Some(color_output::black_main(&gl.abilities, info, &call_inner));
    }
    if let Some(outer_main) = outer_main {
        defines.push(format!("main {INNER_MAIN}"));
        fragment.source += &format!("\n#undef main\n{outer_main}");
    }
    fragment.source = with_defines(&fragment.source, &defines);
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
