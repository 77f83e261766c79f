//! Links either kind of shader, and gives both the same values.
//!
//! Every `unsafe` block rests on this thread's context being current.

use crate::scene::{ATTRIBUTES, Scene};
use anyhow::{Context, Error, Result, bail, ensure};
use glow::HasContext;
use tercet_shader_types::glsl::{AttributeSource, Glsl, RowComponent, UniformSource};
use tercet_shader_types::{EntryPoint, Shader, Stage, Target, Values};

/// A program whose uniforms are set.
pub struct Program {
    raw: glow::Program,
    /// By binding point.
    blocks: Vec<glow::Buffer>,
}

impl Program {
    /// Tercet's output, fed as its reflection says.
    pub fn generated(scene: &Scene, shader: &Shader, target: Target, values: &Values) -> Result<Self> {
        let stage = |stage: Stage| {
            let entry = shader.variant().entry_points.iter().find(|entry| entry.stage == stage).context("a stage")?;
            let (source, glsl) = shader.glsl(entry, target).map_err(|error| Error::msg(format!("{error:?}")))?;
            anyhow::Ok((entry, source, glsl))
        };
        let stages = [stage(Stage::Vertex)?, stage(Stage::Fragment)?];
        let attributes = stages[0].2.attributes.iter().map(|attribute| match attribute.source {
            AttributeSource::Location(location) => (location, attribute.name.as_str()),
            _ => (ATTRIBUTES.len() as u32 - 1, attribute.name.as_str()),
        });
        let mut program = Self::link(scene.gl, stages.map(|(_, source, _)| source), attributes)?;
        for (entry, _, glsl) in stages {
            program.feed(scene, shader, entry, glsl, values)?;
        }
        Ok(program)
    }

    fn feed(&mut self, scene: &Scene, shader: &Shader, entry: &EntryPoint, glsl: &Glsl, values: &Values) -> Result<()> {
        let words = |source| {
            let mut bytes = match source {
                UniformSource::Binding(binding) => values.binding_bytes(binding, shader.variant_index()),
                UniformSource::Immediates => {
                    values.immediate_bytes(entry.immediates.unwrap_or(0), shader.variant_index())
                }
            };
            bytes.resize(bytes.len().next_multiple_of(16), 0);
            bytemuck::pod_collect_to_vec::<u8, u32>(&bytes)
        };
        let (gl, raw) = (scene.gl, self.raw);
        // SAFETY: see the module.
        unsafe {
            let location = |name: &str| gl.get_uniform_location(raw, name);
            for unit in &glsl.units {
                let texture = &shader.material().bindings[unit.texture as usize].name;
                gl.uniform_1_i32(location(&unit.name).as_ref(), scene.unit(texture)?);
            }
            if let Some(rows) = &glsl.rows {
                let floats = rows
                    .rows
                    .iter()
                    .flat_map(|row| row.components.map(|component| float(component, &words(row.source))));
                gl.uniform_4_f32_slice(location(&rows.name).as_ref(), &floats.collect::<Vec<_>>());
            }
            if let Some(array) = &glsl.immediates {
                gl.uniform_4_u32_slice(location(&array.name).as_ref(), &words(UniformSource::Immediates));
            }
            for block in &glsl.blocks {
                let Some(index) = gl.get_uniform_block_index(raw, &block.name) else { continue };
                let (buffer, words) =
                    (gl.create_buffer().map_err(Error::msg)?, words(UniformSource::Binding(block.binding)));
                gl.bind_buffer(glow::UNIFORM_BUFFER, Some(buffer));
                gl.buffer_data_u8_slice(glow::UNIFORM_BUFFER, bytemuck::cast_slice(&words), glow::STATIC_DRAW);
                gl.uniform_block_binding(raw, index, self.blocks.len() as u32);
                self.blocks.push(buffer);
            }
        }
        Ok(())
    }

    /// `text` holds both stages, in either dialect. Its uniforms are plain ones with the WGSL's names.
    pub fn by_hand(scene: &Scene, text: &str, target: Target, values: &Values) -> Result<Self> {
        let version = if target == Target::Glsl100 { "100" } else { "300 es" };
        let [vertex, fragment] = ["VERTEX", "FRAGMENT"]
            .map(|stage| format!("#version {version}\n#define {stage}\n{}\n{text}", include_str!("common.glsl")));
        let (gl, program) = (scene.gl, Self::link(scene.gl, [&vertex, &fragment], (0..).zip(ATTRIBUTES))?);
        // SAFETY: see the module.
        unsafe {
            for index in 0..gl.get_active_uniforms(program.raw) {
                let uniform = gl.get_active_uniform(program.raw, index).context("an active uniform")?;
                let at = gl.get_uniform_location(program.raw, &uniform.name);
                if uniform.utype == glow::SAMPLER_2D {
                    gl.uniform_1_i32(at.as_ref(), scene.unit(&uniform.name)?);
                    continue;
                }
                let numbers: Vec<f32> = values.get(&uniform.name)?.into_iter().map(|number| number as f32).collect();
                match uniform.utype {
                    glow::FLOAT | glow::BOOL => gl.uniform_1_f32_slice(at.as_ref(), &numbers),
                    glow::FLOAT_VEC2 => gl.uniform_2_f32_slice(at.as_ref(), &numbers),
                    glow::FLOAT_VEC3 => gl.uniform_3_f32_slice(at.as_ref(), &numbers),
                    glow::FLOAT_VEC4 => gl.uniform_4_f32_slice(at.as_ref(), &numbers),
                    glow::FLOAT_MAT4 => gl.uniform_matrix_4_f32_slice(at.as_ref(), false, &numbers),
                    other => bail!("`{}` has the type {other:#x}", uniform.name),
                }
            }
        }
        Ok(program)
    }

    /// Leaves the program in use.
    fn link<'a>(
        gl: &glow::Context,
        sources: [&str; 2],
        attributes: impl Iterator<Item = (u32, &'a str)>,
    ) -> Result<Self> {
        // SAFETY: see the module.
        unsafe {
            let raw = gl.create_program().map_err(Error::msg)?;
            for (stage, source) in [glow::VERTEX_SHADER, glow::FRAGMENT_SHADER].into_iter().zip(sources) {
                let shader = gl.create_shader(stage).map_err(Error::msg)?;
                gl.shader_source(shader, source);
                gl.compile_shader(shader);
                ensure!(gl.get_shader_compile_status(shader), gl.get_shader_info_log(shader));
                gl.attach_shader(raw, shader);
            }
            attributes.for_each(|(location, name)| gl.bind_attrib_location(raw, location, name));
            gl.link_program(raw);
            ensure!(gl.get_program_link_status(raw), gl.get_program_info_log(raw));
            gl.use_program(Some(raw));
            Ok(Self { raw, blocks: Vec::new() })
        }
    }

    pub fn bind(&self, gl: &glow::Context) {
        // SAFETY: see the module.
        unsafe {
            gl.use_program(Some(self.raw));
            (0..).zip(&self.blocks).for_each(|(at, &block)| gl.bind_buffer_base(glow::UNIFORM_BUFFER, at, Some(block)));
        }
    }
}

fn float(component: RowComponent, words: &[u32]) -> f32 {
    let word = |offset: u32| words[offset as usize / 4];
    match component {
        RowComponent::Unused => 0.0,
        RowComponent::Float(offset) => f32::from_bits(word(offset)),
        RowComponent::Int(offset) => word(offset).cast_signed() as f32,
        RowComponent::Uint(offset) => word(offset) as f32,
        RowComponent::LowHalf(offset) => (word(offset) & 0xffff) as f32,
        RowComponent::HighHalf(offset) => (word(offset) >> 16) as f32,
    }
}
