//! A group works with any shader that declares it alike, however that uses it. Otherwise the error says what differs.

use crate::harness::{compile, drawn, on_every_backend};
use anyhow::{Result, ensure};
use tercet::glam::{Vec4, vec4};
use tercet::*;
use tercet_tests::drawing::*;

const TEXELS: [u8; 8] = [0, 100, 200, 255, 200, 100, 0, 255];
const FIRST: Vec4 = vec4(0.0, 100.0 / 255.0, 200.0 / 255.0, 1.0);
const MEAN: Vec4 = vec4(100.0 / 255.0, 100.0 / 255.0, 100.0 / 255.0, 1.0);

const TEXTURE: &str = "@binding(0) var t: texture_2d<f32>;";
const SAMPLER: &str = "@binding(1) var s: sampler;";
const GAIN: &str = "@binding(2) var<uniform> gain: vec4f;";
const LOAD: &str = "textureLoad(t, vec2i(0), 0)";
const SAMPLE: &str = "textureSampleLevel(t, s, vec2f(0.5), 0)";

/// Covers the target with the product of one expression for each stage. Group 3 is where `wgpu` may keep immediates.
fn shader(declarations: &[&str], in_vertex: &str, in_fragment: &str) -> Shader {
    let declarations: String = declarations.iter().map(|text| format!("@group(3) {text}\n")).collect();
    let text = format!(
        "{declarations}var<immediate> scale: vec4f;
        struct Out {{ @builtin(position) clip: vec4f, @location(0) color: vec4f }}
        @vertex fn cover(@builtin(vertex_index) i: u32) -> Out {{
            return Out(vec4f(f32(i % 2u) * 4.0 - 1.0, f32(i / 2u) * 4.0 - 1.0, 0.0, 1.0), vec4f({in_vertex}));
        }}
        @fragment fn shade(@location(0) color: vec4f) -> @location(0) vec4f {{ return color * {in_fragment}; }}"
    );
    compile("alike.wgsl", &text)
}

fn showing(value: &str) -> Shader {
    shader(&[TEXTURE, SAMPLER, GAIN], "1", value)
}

fn pipeline(device: &mut Device, shader: &Shader) -> Result<Pipeline, Error> {
    device.create_pipeline(PipelineDesc::new(shader.clone()).target(RGBA))
}

/// Two texels under a linear sampler.
fn group(device: &mut Device, shader: &Shader) -> Result<Group, Error> {
    let texture = device.create_texture_with(TextureDesc::new("two", RGBA, 2, 1), &TEXELS)?;
    let sampler = device.create_sampler(SamplerDesc::new("smooth", Filter::Linear))?;
    device.create_group(GroupDesc::new(shader, 3).texture(0, texture).sampler(1, sampler))
}

fn draw(pass: &mut Pass, group: Group) {
    pass.set_group(3, group);
    pass.set_uniform_bytes(Place::Binding { group: 3, binding: 2 }, bytemuck::bytes_of(&Vec4::ONE));
    pass.set_uniform_bytes(Place::Immediates, bytemuck::bytes_of(&Vec4::ONE));
    pass.draw(0..3);
}

fn shows(device: &mut Device, pipeline: Pipeline, group: Group, color: Vec4) -> Result<()> {
    drawn(device, pipeline, |pass| draw(pass, group))?.expect(|_, _| color)
}

fn is_refused(device: &mut Device, pipeline: Pipeline, group: Group, difference: &str) -> Result<()> {
    let error = drawn(device, pipeline, |pass| draw(pass, group)).err();
    let is_it = |error: &Error| matches!(error.kind(), ErrorKind::WrongGroup { index: 3, .. });
    ensure!(error.as_ref().is_some_and(|error| is_it(error) && error.to_string().contains(difference)), "{error:?}");
    Ok(())
}

#[test]
fn one_group_serves_those_that_load_sample_or_leave_it_idle() {
    let (scaled_load, scaled_sample) = (format!("{LOAD} * gain * scale"), format!("{SAMPLE} * gain * scale"));
    let uses = [(LOAD, FIRST), (SAMPLE, MEAN), ("gain", Vec4::ONE), (&scaled_load, FIRST), (&scaled_sample, MEAN)];
    let shaders = uses.map(|(value, _)| showing(value));
    on_every_backend(|device| {
        let pipelines = shaders.iter().map(|shader| pipeline(device, shader)).collect::<Result<Vec<_>, _>>()?;
        let groups = shaders.iter().map(|shader| group(device, shader)).collect::<Result<Vec<_>, _>>()?;
        // The second round outgrows the memory for recorded uniforms, which the groups point into.
        for ballast in [0, 20_000] {
            let picture = drawn(device, pipelines[0], |pass| {
                (0..ballast).for_each(|_| pass.set_uniform_bytes(FIRST_UNIFORM, &[0; 256]));
                for (x, y) in (0..SIZE[1]).flat_map(|y| (0..SIZE[0]).map(move |x| (x, y))) {
                    pass.set_pipeline(pipelines[x as usize % uses.len()]);
                    pass.set_scissor(Rect::new(x, y, 1, 1));
                    draw(pass, groups[y as usize % uses.len()]);
                }
            })?;
            picture.expect(|x, _| uses[x as usize % uses.len()].1)?;
        }
        Ok(())
    });
}

#[test]
fn one_stage_may_load_what_the_other_samples() {
    let declarations = [TEXTURE, SAMPLER];
    let [loads, samples] = [LOAD, SAMPLE].map(|value| shader(&declarations, value, value));
    let unlike = shader(&["@binding(0) var t: texture_2d<u32>;"], LOAD, "1");
    on_every_backend(|device| {
        if !device.caps().has(Feature::VertexTextures) {
            return Ok(());
        }
        for (vertex, fragment) in [(&loads, &samples), (&samples, &loads)] {
            let desc = PipelineDesc::new(fragment.clone()).vertex_shader(vertex.clone()).target(RGBA);
            let (pipeline, group) = (device.create_pipeline(desc)?, group(device, fragment)?);
            shows(device, pipeline, group, FIRST * MEAN)?;
        }
        let desc = PipelineDesc::new(loads.clone()).vertex_shader(unlike.clone()).target(RGBA);
        let error = device.create_pipeline(desc).unwrap_err().to_string();
        ensure!(error.contains("`t` at binding 0 is a D2 texture of `f32` in one, but a D2 texture of `u32`"), error);
        Ok(())
    });
}

#[test]
fn what_cannot_be_filtered_is_refused_only_where_it_is_sampled() {
    let [loads, samples, idle] = [LOAD, SAMPLE, "gain"].map(showing);
    let refused = on_every_backend(|device| {
        let caps = device.caps().format(Format::Rgba32Float);
        if !caps.sample.is_available() {
            return Ok(false);
        }
        let desc = TextureDesc::new("floats", Format::Rgba32Float, 1, 1);
        let texture = device.create_texture_with(desc, bytemuck::bytes_of(&FIRST))?;
        let sampler = device.create_sampler(SamplerDesc::new("smooth", Filter::Linear))?;
        let group = device.create_group(GroupDesc::new(&loads, 3).texture(0, texture).sampler(1, sampler))?;
        let (sampling, idling) = (pipeline(device, &samples)?, pipeline(device, &idle)?);
        shows(device, idling, group, Vec4::ONE)?;
        match caps.filter.is_available() {
            true => shows(device, sampling, group, FIRST)?,
            false => is_refused(device, sampling, group, "`t` at binding 0 is sampled, but `floats` is Rgba32Float")?,
        }
        Ok(!caps.filter.is_available())
    });
    assert!(refused.iter().all(|&(setup, refused)| refused || setup != tercet_tests::Setup::bare(BackendKind::Wgpu)));
}

#[test]
fn a_sampler_that_meets_depth_must_not_filter() {
    let declarations = ["@binding(0) var t: texture_depth_2d;", SAMPLER, GAIN];
    let values = [LOAD, "textureSample(t, s, vec2f(0.5))", "gain"];
    let [loads, samples, idle] = values.map(|value| shader(&declarations, "1", value));
    let samples_elsewhere =
        shader(&declarations, "1", "gain; } @fragment fn other() { _ = textureSample(t, s, vec2f())");
    on_every_backend(|device| {
        if !device.caps().format(Format::Depth16).sample.is_available() {
            return Ok(());
        }
        let depth = device.create_texture(TextureDesc::new("depth", Format::Depth16, 1, 1).target())?;
        let pass = device.pass(PassDesc::new("clear").depth(depth).clear_depth(0.2))?;
        device.submit([pass])?;
        let mut group = |shader, filter| {
            let sampler = device.create_sampler(SamplerDesc::new("reader", filter))?;
            device.create_group(GroupDesc::new(shader, 3).texture(0, depth).sampler(1, sampler))
        };
        let (nearest, linear) = (group(&idle, Filter::Nearest)?, group(&loads, Filter::Linear)?);
        let sampling = pipeline(device, &samples)?;
        shows(device, sampling, nearest, Vec4::splat(0.2))?;
        is_refused(device, sampling, linear, "`s` at binding 1 samples depth, but `reader` has a linear filter")?;
        let idling =
            device.create_pipeline(PipelineDesc::new(samples_elsewhere.clone()).fragment("shade").target(RGBA))?;
        shows(device, idling, linear, Vec4::ONE)
    });
}

#[test]
fn a_real_difference_is_named() {
    let cases: [(&[&str], &str); 5] = [
        (
            &["@binding(0) var t: texture_cube<f32>;", SAMPLER, GAIN],
            "`t` at binding 0 is a D2 texture of `f32` in the pipeline, but a Cube",
        ),
        (&[TEXTURE, GAIN], "`s` at binding 1 is a `sampler` in the pipeline, but not declared in the group"),
        (&[TEXTURE, "@binding(1) var s: sampler_comparison;", GAIN], "but a `sampler_comparison` in the group"),
        (
            &[TEXTURE, SAMPLER, "@binding(2) var<uniform> gain: mat4x4f;"],
            "16 bytes in the pipeline, but a uniform of 64",
        ),
        (&[TEXTURE, SAMPLER, GAIN, "@binding(7) var more: sampler;"], "binding 7 is not declared in the pipeline"),
    ];
    let (samples, others) = (showing(SAMPLE), cases.map(|(declarations, _)| shader(declarations, "1", "1")));
    on_every_backend(|device| {
        let pipeline = pipeline(device, &samples)?;
        for (other, (_, difference)) in others.iter().zip(cases) {
            let group = device.create_group(GroupDesc::new(other, 3))?;
            is_refused(device, pipeline, group, difference)?;
        }
        Ok(())
    });
}

#[test]
fn a_replaced_material_may_sample_what_it_loaded() {
    // Declarations of its own, since another test leaves a group that could not be sampled.
    let [loads, samples] = [LOAD, SAMPLE].map(|value| shader(&[TEXTURE, SAMPLER], "1", value));
    on_every_backend(|device| {
        let (pipeline, group) = (pipeline(device, &loads)?, group(device, &loads)?);
        device.replace_material(loads.material(), samples.material().clone())?;
        shows(device, pipeline, group, MEAN)
    });
}
