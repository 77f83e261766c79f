//! A pipeline's GLSL with this device's switches set, and the uniforms of the program that it links to.

use crate::ES2;
use crate::attributes::Inputs;
use crate::format::Packing;
use crate::frag_coord::{self, ViewportUniform};
use crate::gpu::Gpu;
use crate::group::Place;
use crate::link::Linking;
use crate::pipeline::Pipeline;
use crate::uniforms::{Form, Hidden, Upload};
use std::cell::Cell;
use std::fmt::Write;
use tercet_renderer_core::backend::{BackendError, BackendResult, Layout, LayoutEntry, PipelineInfo, StageInfo, Table};
use tercet_renderer_core::{Label, MAX_GROUPS, Workaround};
use tercet_shader_types::glsl::{
    ATLASES, DERIVATIVES, Glsl, HiddenValue, LEVEL_PROBE, LookupKind, TEXTURE_LOD, UniformSource,
};
use tercet_shader_types::{BindingKind, Scalar, Target};

/// What it takes to link any of a pipeline's programs.
pub(crate) struct Recipe {
    pub label: Label,
    /// The vertex stage, then the fragment stage if there is one.
    pub stages: Vec<Stage>,
    immediate_size: u32,
    /// The targets whose sRGB curve the shader must apply.
    encoded: Vec<usize>,
    /// The type of a colour that the fragment stage must write, though the pipeline has none.
    added_color: Option<&'static str>,
}

pub(crate) struct Stage {
    pub source: String,
    pub glsl: Glsl,
    pub is_fragment: bool,
    /// For each of the material's bindings that the layout has, its place and any uniform's size.
    bindings: Vec<Option<(Place, u32)>>,
    /// The texture unit of each of `glsl.units`.
    pub units: Vec<u32>,
}

impl Stage {
    fn new(target: Target, layouts: [&[LayoutEntry]; MAX_GROUPS], info: &StageInfo) -> BackendResult<Self> {
        let code = info.shader.glsl(info.entry_point(), target);
        let (source, glsl) = code.map_err(|reason| BackendError::Unsupported(reason.to_string()))?;
        let bindings = info.shader.material().bindings.iter().map(|binding| {
            let (group, entries) = (binding.group as usize, layouts.get(binding.group as usize)?);
            let entry = entries.iter().position(|entry| entry.binding == binding.binding)?;
            let size = if let BindingKind::Uniform { size } = entries[entry].kind { size } else { 0 };
            Some((Place { group, entry }, size))
        });
        let is_fragment = info.entry_point().stage == tercet_shader_types::Stage::Fragment;
        Ok(Self {
            source: source.to_owned(),
            glsl: glsl.clone(),
            is_fragment,
            bindings: bindings.collect(),
            units: vec![0; glsl.units.len()],
        })
    }

    pub fn binding(&self, index: u32) -> (Place, u32) {
        self.bindings[index as usize].expect("a pipeline's layout has all that its stages use")
    }
}

impl Recipe {
    pub fn new(gpu: &Gpu, layouts: &Table<Layout, Vec<LayoutEntry>>, info: &PipelineInfo) -> BackendResult<Self> {
        let layouts = info.layout.groups.map(|layout| layout.map_or(&[][..], |layout| &layouts[layout]));
        let stages = [&info.vertex].into_iter().chain(&info.fragment);
        let mut stages =
            stages.map(|stage| Stage::new(gpu.has.kind.target(), layouts, stage)).collect::<BackendResult<Vec<_>>>()?;
        number_units(&mut stages);
        if ES2 && gpu.replaces_frag_coord {
            frag_coord::replace(gpu, info, &mut stages)?;
        }
        let encodes = |&index: &usize| {
            let target = info.targets[index];
            gpu.formats.packing(target.format) == Packing::RawSrgb && target.write_mask != [false; 4]
        };
        let encoded = (0..info.targets.len()).filter(encodes).collect();
        let has_color = info.fragment.as_ref().is_some_and(|stage| !stage.entry_point().outputs.is_empty());
        // Any target is masked, but WebGL 2 still wants its type.
        let color_type = match info.targets.first().map(|target| target.format.scalar()) {
            Some(Scalar::U32) => "uvec4",
            Some(Scalar::I32) => "ivec4",
            _ => "vec4",
        };
        let added_color = (gpu.has.needs(Workaround::AlwaysWriteColor) && !has_color).then_some(color_type);
        Ok(Self { label: info.label.clone(), stages, immediate_size: info.layout.immediate_size, encoded, added_color })
    }

    pub fn start(&self, gpu: &Gpu, inputs: &Inputs, sheets: u32) -> BackendResult<Linking> {
        let mut sources = [String::new(), String::new()];
        for (stage, source) in self.stages.iter().zip(&mut sources) {
            *source = self.source(gpu, stage, sheets);
        }
        if self.stages.len() == 1 {
            let body = self.added_color.map_or_else(|| "void main() {}".to_owned(), |ty| black_main(gpu, ty, ""));
            sources[1] = format!("{}\n{body}\n", split_version(&sources[0]).0);
        }
        gpu.start_link([&sources[0], &sources[1]], &inputs.names)
    }

    /// The two stages' names for immediates that can be one uniform, and so take one call.
    fn shared_immediates(&self) -> Option<[&str; 2]> {
        let [vertex, fragment] = [0, 1].map(|stage| self.stages.get(stage)?.glsl.immediates.as_ref());
        let (vertex, fragment) = vertex.zip(fragment).filter(|(vertex, fragment)| vertex.length == fragment.length)?;
        Some([&vertex.name, &fragment.name])
    }

    fn source(&self, gpu: &Gpu, stage: &Stage, sheets: u32) -> String {
        let switched = stage.units.iter().zip(&stage.glsl.lookups).filter(|&(unit, _)| ES2 && sheets >> unit & 1 == 1);
        let mut defines: Vec<String> = switched.filter_map(|(_, lookup)| lookup.switch.clone()).collect();
        defines.extend((!defines.is_empty()).then(|| ATLASES.to_owned()));
        let mut ending = String::new();
        if stage.is_fragment {
            defines.extend(self.shared_immediates().map(|[vertex, fragment]| format!("{fragment} {vertex}")));
            if !gpu.has.v3() {
                defines.extend(gpu.has.derivatives.then(|| DERIVATIVES.to_owned()));
                defines.extend(gpu.has.texture_lod.then(|| TEXTURE_LOD.to_owned()));
            }
            if ES2 && !self.encoded.is_empty() {
                defines.push("main tc_linear_main".to_owned());
                ending = self.encoding_main(stage);
            } else if let Some(ty) = self.added_color {
                defines.push("main tc_colorless_main".to_owned());
                ending = format!("\n#undef main\n{}\n", black_main(gpu, ty, "tc_colorless_main(); "));
            }
        }
        let (version, body) = split_version(&stage.source);
        let defines: String = defines.iter().flat_map(|define| ["#define ", define, "\n"]).collect();
        format!("{version}\n{defines}{body}{ending}")
    }

    fn encoding_main(&self, stage: &Stage) -> String {
        let several = stage.glsl.extensions.iter().any(|name| name == "GL_EXT_draw_buffers");
        let mut text = format!("\n#undef main\n{}\nvoid main() {{\n    tc_linear_main();\n", include_str!("srgb.glsl"));
        for index in &self.encoded {
            let output = if several { format!("gl_FragData[{index}]") } else { "gl_FragColor".to_owned() };
            let _ = writeln!(text, "    {output} = tc_encode_srgb({output});");
        }
        text + "}\n"
    }
}

/// A fragment stage's `main` that runs `first`, and then writes a black of type `ty`.
fn black_main(gpu: &Gpu, ty: &str, first: &str) -> String {
    if gpu.has.v3() {
        format!("layout(location = 0) out highp {ty} tc_color;\nvoid main() {{ {first}tc_color = {ty}(0); }}")
    } else {
        format!("void main() {{ {first}gl_FragColor = vec4(0.0); }}")
    }
}

/// Goes by group and binding, so that a group which many pipelines share stays on the same units. Textures that
/// only give their size are never bound, and come last.
fn number_units(stages: &mut [Stage]) {
    let mut all = Vec::new();
    for (position, stage) in stages.iter().enumerate() {
        let place = |binding| stage.binding(binding).0;
        let keys = stage.glsl.units.iter().map(|unit| (place(unit.texture), unit.sampler.map(place)));
        let is_unbound = |index: usize| stage.glsl.lookups.get(index).is_some_and(|it| it.kind == LookupKind::Size);
        all.extend(keys.enumerate().map(|(index, key)| ((is_unbound(index), key), position, index)));
    }
    all.sort();
    for ((_, stage, index), unit) in all.into_iter().zip(0..) {
        stages[stage].units[index] = unit;
    }
}

/// The `#version` line, and all after it.
fn split_version(source: &str) -> (&str, &str) {
    source.split_once('\n').unwrap_or((source, ""))
}

pub(crate) struct Program {
    pub name: glow::Program,
    pub immediates: Vec<Upload>,
    /// ES 2's uniforms by group, each with its entry.
    pub uploads: [Vec<(usize, Upload)>; MAX_GROUPS],
    /// They name texture units, not places in a stage's list.
    pub hidden: Vec<Hidden>,
    /// If so, from the unit after the pipeline's last.
    pub reads_ruler: bool,
    pub viewport: Option<ViewportUniform>,
    /// What is added to `gl_VertexID` and to `gl_InstanceID`.
    counts_from: [Option<(glow::UniformLocation, Cell<u32>)>; 2],
}

impl Program {
    /// `name` is linked and in use. A uniform that the driver has dropped has no location, and is left out.
    pub fn new(gpu: &Gpu, pipeline: &Pipeline, name: glow::Program) -> Self {
        let api = &gpu.gl;
        gpu.label(glow::PROGRAM, name, &pipeline.recipe.label);
        let ruler = api.get_uniform_location(name, LEVEL_PROBE);
        api.uniform_1_i32(ruler.as_ref(), pipeline.ruler_unit() as i32);
        let mut program = Self {
            name,
            immediates: Vec::new(),
            uploads: Default::default(),
            hidden: Vec::new(),
            reads_ruler: ruler.is_some(),
            viewport: ViewportUniform::find(gpu, name),
            counts_from: [None, None],
        };

        for stage in &pipeline.recipe.stages {
            for (unit, &index) in stage.glsl.units.iter().zip(&stage.units) {
                api.uniform_1_i32(api.get_uniform_location(name, &unit.name).as_ref(), index as i32);
            }
            for block in &stage.glsl.blocks {
                let Place { group, entry } = stage.binding(block.binding).0;
                let point = pipeline.blocks[group].iter().find(|known| known.entry == entry).map(|known| known.point);
                if let Some((index, point)) = api.get_uniform_block_index(name, &block.name).zip(point) {
                    api.uniform_block_binding(name, index, point as u32);
                }
            }
            program.find_uploads(gpu, stage, pipeline.recipe.immediate_size);
            program.find_hidden(gpu, stage);
        }
        program
    }

    fn find_uploads(&mut self, gpu: &Gpu, stage: &Stage, immediate_size: u32) {
        let locate = |array: &str, row: usize| gpu.gl.get_uniform_location(self.name, &format!("{array}[{row}]"));
        if let Some(array) = &stage.glsl.immediates {
            let form = Form::Words(16 * array.length as usize);
            self.immediates.extend(locate(&array.name, 0).map(|location| Upload::new(location, form)));
        }
        let Some(plan) = stage.glsl.rows.as_ref().filter(|_| ES2) else { return };
        let mut first = 0;
        for rows in plan.rows.chunk_by(|row, next| row.source == next.source) {
            let lanes = rows.iter().flat_map(|row| row.components).collect();
            match (locate(&plan.name, first), rows[0].source) {
                (None, _) => {}
                (Some(location), UniformSource::Immediates) => {
                    self.immediates.push(Upload::new(location, Form::of_lanes(lanes, immediate_size)));
                }
                (Some(location), UniformSource::Binding(binding)) => {
                    let (Place { group, entry }, size) = stage.binding(binding);
                    self.uploads[group].push((entry, Upload::new(location, Form::of_lanes(lanes, size))));
                }
            }
            first += rows.len();
        }
    }

    fn find_hidden(&mut self, gpu: &Gpu, Stage { glsl, units, .. }: &Stage) {
        for hidden in glsl.hidden.iter().chain(&glsl.switched) {
            let Some(location) = gpu.gl.get_uniform_location(self.name, &hidden.name) else { continue };
            let value = match hidden.value {
                HiddenValue::TextureSize(unit) => HiddenValue::TextureSize(units[unit as usize]),
                HiddenValue::Atlas(unit) => HiddenValue::Atlas(units[unit as usize]),
                HiddenValue::Sampler(unit) => HiddenValue::Sampler(units[unit as usize]),
                first @ (HiddenValue::BaseVertex | HiddenValue::FirstInstance) => {
                    self.counts_from[usize::from(first == HiddenValue::FirstInstance)] = Some((location, Cell::new(0)));
                    continue;
                }
            };
            self.hidden.push(Hidden::new(location, value));
        }
    }

    /// Says where moved pointers start, which GL's own counters know nothing of.
    #[inline]
    pub fn count_from(&self, gpu: &Gpu, vertex: u32, instance: u32) {
        for (uniform, first) in self.counts_from.iter().zip([vertex, instance]) {
            if let Some((location, sent)) = uniform
                && sent.replace(first) != first
            {
                gpu.gl.uniform_1_i32(Some(location), first as i32);
            }
        }
    }
}
