//! A material whose reflection was edited to disagree with its code gives an error or a harmless draw, never a crash.

use crate::harness::on_every_backend;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::sync::Arc;
use tercet::reflect::{BindingKind, Dimension, SampleType, Stage};
use tercet::*;
use tercet_shader_compiler::{Compiler, Target};

const DRAWING: &str = "
    struct Look { tint: vec4f, more: array<vec4f, 3> }
    @group(0) @binding(0) var<uniform> look: Look;
    @group(0) @binding(1) var picture: texture_2d<f32>;
    @group(0) @binding(2) var nearest: sampler;
    var<immediate> shift: mat4x4f;
    struct Varyings { @builtin(position) position: vec4f, @location(0) uv: vec2f }
    @vertex fn place(@location(0) at: vec2f, @location(1) uv: vec2f) -> Varyings {
        return Varyings(vec4f(at, 0.5, 1.0) + shift[3], uv);
    }
    @fragment fn shade(in: Varyings) -> @location(0) vec4f {
        return textureSample(picture, nearest, in.uv) + look.tint + look.more[2];
    }";

const COMPUTING: &str = "
    @group(0) @binding(0) var<storage, read_write> words: array<u32, 16>;
    @group(0) @binding(1) var texels: texture_storage_2d<rgba32uint, write>;
    var<workgroup> between: array<u32, 16>;
    @compute @workgroup_size(16) fn run(@builtin(local_invocation_index) i: u32) {
        between[i] = words[i];
        workgroupBarrier();
        words[i] = between[15 - i];
        textureStore(texels, vec2(i % 4, i / 4), vec4(i));
    }";

/// Where in the material's JSON, the value to put there, and part of the error that `vulkan` must give.
type Edit = (&'static str, Value, &'static str);

/// Gives each binding that an entry point lists whatever the reflection asks for.
fn group(device: &mut Device, shader: &Shader) -> Result<Option<Group>, Error> {
    let listed: Vec<_> = shader.variant().entry_points.iter().flat_map(|entry| &entry.bindings).collect();
    let mut desc = GroupDesc::new(shader, 0);
    for &index in &listed {
        let declared = &shader.material().bindings[*index as usize];
        let number = declared.binding;
        let buffer = |size: u32| BufferDesc::new("bound", size.into());
        desc = match declared.kind {
            _ if declared.group != 0 => desc,
            BindingKind::Uniform { size } => desc.buffer(number, device.create_buffer(buffer(size).uniform())?),
            BindingKind::Storage { size, .. } => desc.buffer(number, device.create_buffer(buffer(size).storage())?),
            BindingKind::Texture { dimension, sample_type, .. } => {
                let format = if sample_type == SampleType::Uint { Format::Rgba8Uint } else { Format::Rgba8Unorm };
                let flat = TextureDesc::new("bound", format, 4, 4);
                desc.texture(
                    number,
                    device.create_texture(if dimension == Dimension::Cube { flat.cube() } else { flat })?,
                )
            }
            BindingKind::StorageTexture { format, .. } => {
                let format = Format::of_texel(format).expect("the edits name formats that exist");
                desc.texture(number, device.create_texture(TextureDesc::new("bound", format, 4, 4).storage())?)
            }
            BindingKind::Sampler { comparison: true, .. } => {
                let comparing = SamplerDesc::new("bound", Filter::Nearest).compare(Compare::Less);
                desc.sampler(number, device.create_sampler(comparing)?)
            }
            _ => desc.sampler(number, device.create_sampler(SamplerDesc::new("bound", Filter::Nearest))?),
        };
    }
    if listed.is_empty() { Ok(None) } else { device.create_group(desc).map(Some) }
}

fn draw(device: &mut Device, shader: &Shader) -> Result<(), Error> {
    let pipeline = device.create_pipeline(PipelineDesc::new(shader.clone()).target(Format::Rgba8Unorm))?;
    let target = device.create_texture(TextureDesc::new("target", Format::Rgba8Unorm, 4, 4).target())?;
    let corners = [[-1f32, -1.0, 0.0, 0.0], [3.0, -1.0, 0.0, 0.0], [-1.0, 3.0, 0.0, 0.0]];
    let mut pass = device.pass(PassDesc::new("edited").color(target))?;
    pass.set_pipeline(pipeline);
    if let Some(group) = group(device, shader)? {
        pass.set_group(0, group);
    }
    pass.set_vertices(0, device.create_vertices("corners", &corners)?);
    pass.set_uniform_bytes(Place::Immediates, &vec![0; shader.material().immediates[0].size as usize]);
    pass.draw(0..3);
    device.submit([pass])?;
    device.finish()
}

fn dispatch(device: &mut Device, shader: &Shader) -> Result<(), Error> {
    let pipeline = device.create_compute_pipeline(ComputePipelineDesc::new(shader.clone()))?;
    let mut pass = device.compute_pass("edited")?;
    pass.set_pipeline(pipeline);
    if let Some(group) = group(device, shader)? {
        pass.set_group(0, group);
    }
    pass.dispatch(1, 1, 1);
    device.submit([pass])?;
    device.finish()
}

fn run(device: &mut Device, material: Value) -> Result<()> {
    let material = Arc::new(serde_json::from_value::<Material>(material)?);
    let shader = material.shaders().next().context("it has no variant")?;
    match shader.variant().entry_points[0].stage {
        Stage::Compute => Ok(dispatch(device, &shader)?),
        _ => Ok(draw(device, &shader)?),
    }
}

fn survives(wgsl: &str, edits: &[Edit]) {
    on_every_backend(|device| {
        if wgsl == COMPUTING && !device.caps().has(Feature::Compute) {
            return Ok(());
        }
        // With GLSL in the material, many edits would be refused as it is read, and never reach the other backends.
        let backend = device.caps().backend();
        let compiler = if backend <= BackendKind::Gl3 {
            Compiler::new()
        } else {
            Compiler::new().targets([Target::Spirv, Target::Wgsl])
        };
        let mut original = serde_json::to_value(&*compiler.compile_str("edited.wgsl", wgsl).into_result()?)?;
        // So would a block that is too small for its fields.
        for block in ["/bindings/0/fields", "/immediates/0/fields"] {
            if let Some(fields) = original.pointer_mut(block) {
                *fields = json!([]);
            }
        }
        run(device, original.clone()).context("before any edit")?;
        for (place, value, expected) in edits {
            let mut edited = original.clone();
            *edited.pointer_mut(place).with_context(|| format!("there is no {place}"))? = value.clone();
            let outcome = run(device, edited).map_err(|error| error.to_string());
            let is_refused = outcome.as_ref().is_err_and(|error| error.contains(expected));
            ensure!(is_refused || backend != BackendKind::Vulkan, "with {place} = {value}: {outcome:?}");
        }
        run(device, original).context("after the edits")
    });
}

#[test]
fn a_draw_survives_edited_bindings() {
    let edits = [
        ("/variants/0/entry_points/1/bindings", json!([]), "@binding(0), which the entry point does not list"),
        // The layout still has the texture, but the group need not.
        ("/variants/0/entry_points/1/bindings", json!([0, 2]), "@binding(1), which the entry point does not list"),
        ("/bindings/1/binding", json!(7), "@binding(1), which the entry point does not list"),
        ("/bindings/0/group", json!(1), "@group(0) @binding(0), which the entry point does not list"),
        ("/bindings/0/kind/uniform/size", json!(16), "as Uniform { size: 64 }"),
        ("/bindings/1/kind", json!({ "uniform": { "size": 16 } }), "@binding(1) as Texture"),
        ("/bindings/2/kind", json!({ "storage": { "size": 16, "writable": false } }), "@binding(2) as Sampler"),
        ("/bindings/1/kind/texture/dimension", json!("cube"), "dimension: D2"),
        ("/bindings/1/kind/texture/sample_type", json!("uint"), "sample_type: Uint"),
        ("/bindings/1/kind/texture/sample_type", json!("unfiltered_float"), "samples @group(0) @binding(1)"),
        ("/bindings/2/kind/sampler/comparison", json!(true), "@binding(2) as a `sampler`"),
        ("/variants/0/entry_points/0/immediates", json!(null), "64 bytes of `var<immediate>`, not 0"),
        ("/immediates/0/size", json!(16), "64 bytes of `var<immediate>`, not 16"),
    ];
    survives(DRAWING, &edits);
}

#[test]
fn a_draw_survives_edited_entry_points() {
    let edits = [
        ("/variants/0/entry_points/0/name", json!("other"), "has no Vertex entry point of that name"),
        ("/variants/0/entry_points/0/code/spirv/spirv", json!(1), "has no Vertex entry point of that name"),
        ("/variants/0/entry_points/0/inputs", json!([]), "has the inputs [2 F32 at @location(0), 2 F32 at"),
        ("/variants/0/entry_points/0/inputs/1/location", json!(5), "has the inputs"),
        ("/variants/0/entry_points/0/inputs/1/scalar", json!("u32"), "has the inputs"),
        ("/variants/0/entry_points/1/inputs", json!([]), "has the inputs"),
        ("/code/spirv/0/spirv", json!([]), "is damaged"),
    ];
    survives(DRAWING, &edits);
}

#[test]
fn a_dispatch_survives_edited_reflection() {
    let edits = [
        ("/variants/0/entry_points/0/bindings", json!([]), "which the entry point does not list"),
        ("/variants/0/entry_points/0/workgroup_size", json!([1, 1, 1]), "a workgroup size of [16, 1, 1]"),
        ("/variants/0/entry_points/0/workgroup_bytes", json!(0), "64 bytes of `var<workgroup>`"),
        ("/bindings/0/kind/storage/size", json!(4), "as Storage { size: 64"),
        ("/bindings/0/kind/storage/writable", json!(false), "writable: false"),
        ("/bindings/1/kind/storage_texture/format", json!("r32uint"), "format: Rgba32Uint"),
        ("/bindings/1/kind/storage_texture/access", json!("read"), "access: Write"),
    ];
    survives(COMPUTING, &edits);
}

#[test]
fn a_sampler_is_followed_through_calls() {
    let wgsl = DRAWING.replace("textureSample(", "outer(")
        + "fn outer(t: texture_2d<f32>, s: sampler, uv: vec2f) -> vec4f { return inner(uv, s, t); }
        fn inner(uv: vec2f, s: sampler, t: texture_2d<f32>) -> vec4f { return textureSample(t, s, uv); }";
    survives(&wgsl, &[("/bindings/2/kind/sampler/comparison", json!(true), "@binding(2) as a `sampler`")]);
}
