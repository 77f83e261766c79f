//! SPIR-V that the compiler has repaired still means what the WGSL says, and our own shaders' is valid.

mod edited_materials;

use super::probes::WHOLE_TARGET;
use crate::harness::{compile, for_every_setup, on_every_backend, silent};
use anyhow::{Result, ensure};
use std::path::Path;
use std::process::Command;
use tercet::{
    BackendKind, BufferDesc, ColorAttachment, ComputePipelineDesc, Device, Feature, Format, GroupDesc, PassDesc,
    PipelineDesc, TextureDesc,
};
use tercet_shader_compiler::{Compiler, Input, Target};

/// What one workgroup leaves in the buffer at binding 0, which starts as `words`.
pub(super) fn computed(
    device: &mut Device,
    wgsl: &str,
    words: &[u32],
    bind: impl Fn(GroupDesc) -> GroupDesc,
) -> Result<Vec<u32>> {
    let shader = compile("kernel.wgsl", wgsl);
    let buffer = device.create_buffer_with(BufferDesc::new("words", 4 * words.len() as u64).storage(), words)?;
    let group = device.create_group(bind(GroupDesc::new(&shader, 0).buffer(0, buffer)))?;
    let pipeline = device.create_compute_pipeline(ComputePipelineDesc::new(shader))?;
    let mut pass = device.compute_pass("kernel")?;
    pass.set_pipeline(pipeline);
    pass.set_group(0, group);
    pass.dispatch(1, 1, 1);
    device.submit([pass])?;
    Ok(bytemuck::pod_collect_to_vec(&device.read_buffer(buffer)?))
}

/// Runs `test` on the backends that have storage and sample masks. wgpu writes its own SPIR-V, which has the faults
/// that no spelling of the WGSL avoids, so there the result is checked without the validation layer.
fn on_spirv_backends(test: impl Fn(&mut Device) -> Result<()>) {
    for_every_setup(|setup| {
        if !matches!(setup.backend, BackendKind::Wgpu | BackendKind::Vulkan) {
            return Ok(());
        }
        let mut device = tercet::open(setup.desc().validation(setup.backend == BackendKind::Vulkan))?;
        test(&mut device).and_then(|()| silent(&mut device))
    });
}

#[test]
fn whole_values_pass_between_buffers_and_workgroup_memory() {
    let wgsl = "struct Item { first: u32, @align(8) list: array<vec2u, 2> }
        @group(0) @binding(0) var<storage, read_write> stored: array<Item, 3>;
        var<workgroup> items: array<Item, 3>;
        @compute @workgroup_size(1) fn run() {
            let untouched = items[1];
            items = stored;
            items[0].list = array(items[2].list[1], items[1].list[0]);
            items[1] = items[2];
            items[2] = untouched;
            stored = items;
        }";
    on_every_backend(|device| {
        if device.caps().has(Feature::Compute) {
            let found = computed(device, wgsl, &(1..=18).collect::<Vec<_>>(), |group| group)?;
            let without_padding: Vec<_> =
                found.chunks(6).map(|item| [item[0], item[2], item[3], item[4], item[5]]).collect();
            ensure!(without_padding == [[1, 17, 18, 9, 10], [13, 15, 16, 17, 18], [0; 5]], "{found:?}");
        }
        Ok(())
    });
}

#[test]
fn a_storage_texture_is_counted_and_loaded_with_unsigned_coordinates() {
    let wgsl = "@group(0) @binding(0) var<storage, read_write> words: array<u32, 3>;
        @group(0) @binding(1) var layers: texture_storage_2d_array<r32uint, read>;
        @compute @workgroup_size(1) fn run() {
            words[0] = textureLoad(layers, vec2(words[0], words[1]), words[2]).x;
            words[1] = textureNumLayers(layers);
        }";
    on_spirv_backends(|device| {
        let texels: Vec<u32> = (100..130).collect();
        let desc = TextureDesc::new("layers", Format::R32Uint, 3, 2).layers(5).storage();
        let texture = device.create_texture_with(desc, bytemuck::cast_slice(&texels))?;
        let found = computed(device, wgsl, &[2, 1, 3], |group| group.texture(1, texture))?;
        ensure!(found == [123, 5, 3], "{found:?}");
        Ok(())
    });
}

#[test]
fn a_sample_mask_keeps_that_many_samples() {
    let wgsl = "struct Out { @location(0) color: vec4f, @builtin(sample_mask) mask: u32 }
        @fragment fn show(@builtin(position) p: vec4f, @builtin(sample_mask) covered: u32) -> Out {
            return Out(vec4f(0.8) * f32(covered != 0), 15u >> u32(p.x));
        }";
    let compiler = Compiler::new().targets([Target::Spirv, Target::Wgsl]);
    let material = compiler.compile_str("mask.wgsl", &format!("{wgsl}{WHOLE_TARGET}")).into_result().unwrap();
    on_spirv_backends(|device| {
        let shader = material.shader("default").unwrap();
        let pipeline = device.create_pipeline(PipelineDesc::new(shader).target(Format::Rgba8Unorm).samples(4))?;
        let desc = TextureDesc::new("row", Format::Rgba8Unorm, 5, 1);
        let samples = device.create_texture(desc.clone().samples(4).target_only())?;
        let resolved = device.create_texture(desc.target())?;
        let mut pass = device.pass(PassDesc::new("mask").color(ColorAttachment::new(samples).resolve(resolved)))?;
        pass.set_pipeline(pipeline);
        pass.draw(0..3);
        device.submit([pass])?;
        let reds: Vec<u8> = device.read_texture(resolved)?.into_iter().step_by(4).collect();
        ensure!(reds == [204, 153, 102, 51, 0], "{reds:?}");
        Ok(())
    });
}

/// Their build scripts run only after a change, so `scripts/test` would not always see these modules.
#[test]
fn every_shader_that_we_ship_passes_spirv_val() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let compiler = Compiler::new().targets([Target::Spirv]).dependency("tercet_shaders", root.join("shaders/src"));
    let file = tempfile::NamedTempFile::new()?;
    for folder in ["shaders/src", "ui/src", "examples/shaders", "examples/shared_block"] {
        for compiled in compiler.compile_all(&Input::find(root.join(folder))?) {
            ensure!(compiled.errors().next().is_none(), "{:?}", compiled.diagnostics);
            for source in compiled.material.iter().flat_map(|material| material.code.sources(Target::Spirv)) {
                let tercet::reflect::code::Source::Spirv(words) = source else { anyhow::bail!("it is not SPIR-V") };
                std::fs::write(&file, bytemuck::cast_slice(words))?;
                let judged = Command::new("spirv-val").args(["--target-env", "vulkan1.1"]).arg(file.path()).output()?;
                let said = String::from_utf8_lossy(&judged.stderr);
                ensure!(judged.status.success(), "{}: {said}", compiled.files[0].display());
            }
        }
    }
    Ok(())
}
