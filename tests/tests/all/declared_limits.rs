//! Each of WebGPU's limits on a pipeline, at its edge: the device takes that many, and the core refuses one more.
//!
//! The harness fails on any message from the API's validation, so the core's count is also the API's.

use crate::harness::{compile, on_every_backend};
use anyhow::{Context, Result, ensure};
use tercet::*;
use tercet_shader_compiler::{Compiler, Target};
use tercet_tests::drawing::RGBA;

const POINT: &str = "@vertex fn point() -> @builtin(position) vec4f { return vec4f(0.0, 0.0, 0.0, 1.0); }";
/// More than four groups can hold are never reached.
const MOST: u32 = 4 * 64;

fn is_over_limit<T>(result: Result<T, Error>, most: u32) -> Result<()> {
    let error = result.err().context("it was not refused")?;
    let figures = [most + 1, most].map(u64::from);
    ensure!(matches!(*error.kind(), ErrorKind::OverLimit { needed, limit, .. } if [needed, limit] == figures), error);
    Ok(())
}

/// A shader with `count` variables over this many groups. It mentions one in each.
fn declaring(count: u32, groups: u32, declaration: &str) -> Shader {
    let declare = |n| format!("@group({}) @binding({n}) {}\n", n % groups, declaration.replace('#', &format!("v{n}")));
    let declarations: String = (0..count).map(declare).collect();
    let mentions: String = (0..groups).map(|n| format!("_ = v{n};")).collect();
    let fragment = format!("@fragment fn fill() -> @location(0) vec4f {{ {mentions} return vec4f(1.0); }}");
    compile("declarations", &[&declarations, POINT, &fragment].concat())
}

#[test]
fn what_is_declared_counts_whether_or_not_it_is_read() {
    let tried = on_every_backend(|device| {
        let limits = device.caps().limits;
        let kinds = [
            (limits.uniform_blocks, "var<uniform> #: vec4f;"),
            (limits.storage_buffers, "var<storage> #: u32;"),
            (limits.storage_textures, "var #: texture_storage_2d<r32uint, write>;"),
            (limits.textures, "var #: texture_2d<f32>;"),
            (limits.samplers, "var #: sampler;"),
        ];
        let mut tried = 0;
        for (limit, declaration) in kinds.into_iter().filter(|&(limit, ..)| limit < MOST) {
            let pipeline = |count| PipelineDesc::new(declaring(count, 4, declaration)).target(RGBA);
            device.create_pipeline(pipeline(limit)).context(declaration)?;
            is_over_limit(device.create_pipeline(pipeline(limit + 1)), limit).context(declaration)?;
            if limit < MOST / 4 {
                let group = GroupDesc::new(&declaring(limit + 1, 1, declaration), 0);
                is_over_limit(device.create_group(group), limit).context(declaration)?;
            }
            tried += 1;
        }
        Ok(tried)
    });
    for (setup, tried) in tried {
        assert!(tried >= if setup.to_string() == "wgpu-bare" { 5 } else { 1 }, "{setup}");
    }
}

/// Passes `count` floats, to a fragment stage with these other inputs.
fn varyings(count: u32, inputs: &str) -> PipelineDesc {
    let members: String = (0..count).map(|n| format!("@location({n}) v{n}: f32,")).collect();
    let wgsl = format!(
        "struct Out {{ @builtin(position) position: vec4f, {members} }} struct In {{ {members} }}
        @vertex fn point() -> Out {{ return Out(); }}
        @fragment fn fill(in: In, {inputs}) -> @location(0) vec4f {{ return vec4f(in.v0); }}"
    );
    PipelineDesc::new(compile("varyings", &wgsl)).target(RGBA)
}

#[test]
fn a_points_size_and_built_in_inputs_count_as_varyings() {
    on_every_backend(|device| {
        let limit = device.caps().limits.varyings;
        assert_eq!(limit < u32::MAX, device.caps().backend() == BackendKind::Wgpu);
        if limit == u32::MAX {
            return Ok(());
        }
        let facing = "@builtin(front_facing) front: bool";
        device.create_pipeline(varyings(limit - 1, facing).topology(Topology::Points))?;
        device.create_pipeline(varyings(limit, ""))?;
        is_over_limit(device.create_pipeline(varyings(limit, "").topology(Topology::Points)), limit)?;
        is_over_limit(device.create_pipeline(varyings(limit, facing)), limit)
    });
}

#[test]
fn the_bytes_of_a_sample_are_counted_as_webgpu_counts_them() -> Result<()> {
    use Format::{R8Unorm, R32Float, Rgba8Unorm, Rgba16Float, Rgba32Float};
    let mut device = tercet::open(DeviceDesc::new().backend(BackendKind::Null))?;
    let mut bytes_over_32 = |formats: &[Format]| {
        let mut target = |&format| device.create_texture(TextureDesc::new("target", format, 1, 1).target()).unwrap();
        let desc = formats.iter().map(&mut target).fold(PassDesc::new("pass"), PassDesc::color);
        device.pass(desc).err().map(|error| match *error.kind() {
            ErrorKind::OverLimit { needed, limit: 32, .. } => needed,
            _ => panic!("{error}"),
        })
    };
    assert_eq!(bytes_over_32(&[Rgba8Unorm; 4]), None);
    assert_eq!(bytes_over_32(&[Rgba8Unorm; 5]), Some(40));
    assert_eq!(bytes_over_32(&[R32Float, Rgba16Float, Rgba32Float, R8Unorm, R8Unorm]), None);
    assert_eq!(bytes_over_32(&[R8Unorm, R32Float, Rgba16Float, Rgba32Float, R8Unorm]), Some(33));
    Ok(())
}

#[test]
fn a_stage_that_writes_the_sample_mask_cannot_have_alpha_to_coverage() -> Result<()> {
    let fragments = "
        struct Masked { @location(0) color: vec4f, @builtin(sample_mask) mask: u32 }
        @fragment fn give() -> Masked { return Masked(); }
        @fragment fn take(@builtin(sample_mask) mask: u32) -> @location(0) vec4f { return vec4f(f32(mask)); }";
    let compiler = Compiler::new().targets([Target::Wgsl]);
    let material = compiler.compile_str("outputs", &[POINT, fragments].concat()).into_result()?;
    let desc = |entry| PipelineDesc::new(material.shaders().next().unwrap()).fragment(entry).target(RGBA).samples(4);
    let mut device = tercet::open(DeviceDesc::new().backend(BackendKind::Null))?;
    device.create_pipeline(desc("give"))?;
    device.create_pipeline(desc("take").alpha_to_coverage())?;
    let error = device.create_pipeline(desc("give").alpha_to_coverage()).err().context("it was not refused")?;
    ensure!(matches!(error.kind(), ErrorKind::Invalid { problem, .. } if problem.contains("sample_mask")), error);
    Ok(())
}
