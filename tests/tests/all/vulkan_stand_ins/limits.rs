//! Limits and missing features that Mesa's software driver does not have.

use super::{BOTH, acting, run_acting};
use crate::harness::{Setup, compile, drawn, for_every_setup, is_apart, silent, this_test};
use anyhow::{Context, Result, ensure};
use tercet::glam::{Vec4, vec4};
use tercet::*;
use tercet_tests::drawing::*;
use tercet_tests::texels::tone;
use tercet_vulkan_stand_in::Act;

const COVER: &str = "vec4f(f32(i / 2u) * 4.0 - 1.0, f32(i % 2u) * 4.0 - 1.0, 0.5, 1.0)";

fn over_limit<T>(result: Result<T, Error>, figures: [u64; 2]) -> Result<()> {
    let error = result.err().context("it was not refused")?;
    ensure!(matches!(*error.kind(), ErrorKind::OverLimit { needed, limit, .. } if [needed, limit] == figures), error);
    Ok(())
}

/// Sums fifteen `vec4f`s. `inputs` are more parameters for the fragment stage.
fn fifteen_varyings(inputs: &str) -> PipelineDesc {
    let each = |text: fn(u32) -> String, separator| (0..15).map(text).collect::<Vec<_>>().join(separator);
    let wgsl = format!(
        "struct Varyings {{ @builtin(position) position: vec4f, {} }}
        @vertex fn cover(@builtin(vertex_index) i: u32) -> Varyings {{ return Varyings({COVER}, {}); }}
        @fragment fn sum(in: Varyings, {inputs}) -> @location(0) vec4f {{ return ({}) / 600.0; }}",
        each(|n| format!("@location({n}) v{n}: vec4f"), ", "),
        each(|n| format!("vec4f(4, 3, 2, 1) * {}", n + 1), ", "),
        each(|n| format!("in.v{n}"), " + "),
    );
    PipelineDesc::new(compile("fifteen varyings", &wgsl)).target(RGBA)
}

/// With the position they fill 64 components, so a point's size or one more built-in input is too much.
fn has_room_for_fifteen_varyings(device: &mut Device) -> Result<()> {
    let pipeline = device.create_pipeline(fifteen_varyings(""))?;
    drawn(device, pipeline, |pass| pass.draw(0..3))?.expect(|_, _| vec4(0.8, 0.6, 0.4, 0.2))?;
    over_limit(device.create_pipeline(fifteen_varyings("").topology(Topology::Points)), [65, 64])?;
    over_limit(device.create_pipeline(fifteen_varyings("@builtin(front_facing) front: bool")), [65, 64])
}

#[test]
fn android_takes_the_fifteen_varyings_that_es_3_promises() -> Result<()> {
    acting(&[Act::Android], BOTH, |setup, _| {
        let mut device = tercet::open(setup.desc())?;
        has_room_for_fifteen_varyings(&mut device)?;
        // wgpu gives every vertex stage a point size, and leaves that out of its own count. That the layer's
        // message arrives also shows that `validation` turns the layer on.
        if setup.backend == BackendKind::Wgpu {
            let messages = device.take_validation_messages();
            ensure!(matches!(&messages[..], [only] if only.contains("maxVertexOutputComponents")), "{messages:?}");
        }
        silent(&mut device)
    })
}

/// The restart value is no index, and an index that a draw leaves out does not count.
fn has_24_bit_indices(device: &mut Device) -> Result<()> {
    let wgsl = format!(
        "@vertex fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {{
            let i = index % 4u - 1u;
            return {COVER};
        }}
        @fragment fn fill() -> @location(0) vec4f {{ return vec4f(0.4); }}"
    );
    let desc = PipelineDesc::new(compile("far indices", &wgsl)).topology(Topology::TriangleStrip).target(RGBA);
    let (pipeline, most) = (device.create_pipeline(desc)?, (1u32 << 24) - 1);
    let near = device.create_indices("near", &[1u32, 2, 3, 1, 2])?;
    let far = device.create_indices("far", &[1, 2, most, u32::MAX, most + 1])?;
    let mut draw_indices = |end| {
        drawn(device, pipeline, |pass| {
            pass.set_indices(near);
            pass.draw_indexed(0..1);
            pass.set_indices(far);
            pass.draw_indexed(0..end);
        })
    };
    draw_indices(4)?.expect(|_, _| Vec4::splat(0.4))?;
    let figures = [most + 1, most].map(u64::from);
    over_limit(draw_indices(5), figures)?;
    let too_far = device.create_indices("too far", &[1, 2, most + 1])?;
    let swapped = |pass: &mut Pass| {
        for indices in [near, too_far] {
            pass.set_indices(indices);
            pass.draw_indexed(0..3);
        }
    };
    over_limit(drawn(device, pipeline, swapped), figures)?;
    if device.caps().has(Feature::Indirect) {
        let arguments = device.create_buffer_with(BufferDesc::new("draw", 20).indirect(), &[3u32, 1, 0, 0, 0])?;
        let indirect = |pass: &mut Pass| {
            pass.set_indices(too_far);
            pass.draw_indexed_indirect(arguments, 1);
        };
        over_limit(drawn(device, pipeline, indirect), figures)?;
    }
    Ok(())
}

#[test]
fn an_index_past_the_devices_largest_is_refused() -> Result<()> {
    acting(&[Act::SmallIndices], BOTH, |setup, _| {
        let mut device = tercet::open(setup.desc())?;
        has_24_bit_indices(&mut device)?;
        silent(&mut device)
    })
}

#[test]
fn the_es_3_profile_has_24_bit_indices_on_any_device() {
    for_every_setup(|setup| {
        if setup.backend == BackendKind::Gles2 {
            return Ok(());
        }
        let mut device = tercet::open(setup.desc().profile(Profile::Es3))?;
        has_24_bit_indices(&mut device)?;
        silent(&mut device)
    });
}

/// wgpu lowers its limits on storage to fit, and checks those.
#[test]
fn a_fragment_stage_with_too_many_outputs_and_storage_bindings_is_refused() -> Result<()> {
    acting(&[Act::FewOutputs], &[BackendKind::Vulkan], |setup, _| {
        let mut device = tercet::open(setup.desc())?;
        let mut with_buffers = |count| {
            let declare = |n| format!("@group(0) @binding({n}) var<storage, read_write> b{n}: f32;");
            let declarations: String = (0..count).map(declare).collect();
            let writes: String = (0..count).map(|n| format!("b{n} = 1.0;")).collect();
            let wgsl = format!(
                "{declarations}
                @vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {{ return {COVER}; }}
                @fragment fn fill() -> @location(0) vec4f {{ {writes} return vec4f(1.0); }}"
            );
            device.create_pipeline(PipelineDesc::new(compile("outputs", &wgsl)).target(RGBA))
        };
        with_buffers(3)?;
        let error = with_buffers(4).err().context("it was not refused")?;
        ensure!(error.kind().is_refusal() && error.to_string().contains("uses 5 colour outputs"), error);
        silent(&mut device)
    })
}

/// Each bad record would draw some of its points if it reached the driver.
fn drops_draws_that_are_out_of_range(setup: Setup) -> Result<()> {
    let mut device = tercet::open(setup.desc())?;
    let colors = VertexLayout::new(16).attribute(1, VertexFormat::Float32x4, 0).per_instance();
    let places = VertexLayout::new(8).attribute(0, VertexFormat::Float32x2, 0);
    let pipeline = device.create_pipeline(points("plain").stream(places).stream(colors))?;
    let places: Vec<_> = (0..16).map(|x| clip(centre(x, 0), SIZE)).collect();
    let (places, colors) = (device.create_vertices("places", &places)?, device.create_vertices("colors", &[tone(1)])?);
    let indices = device.create_indices("indices", &[8u32, 9, 10, 11, 12, 13, 14, 15])?;
    let plain = [[1, 1, 0, 0], [16, 1, 1, 0], [1, 2, 2, 0], [1, 1, 3, u32::MAX], [4, 1, u32::MAX, 0], [1, 1, 5, 0]];
    let mut indexed = vec![[0; 5]; 70];
    indexed.extend([[1, 1, 0, 0, 0], [8, 1, 1, 0, 0], [1, 1, 2, 0, 1], [4, 1, u32::MAX, 0, 0], [2, 1, 6, 0, 0]]);
    let words = [plain.as_flattened(), indexed.as_flattened()].concat();
    let arguments = device.create_buffer_with(BufferDesc::new("draws", 4 * words.len() as u64).indirect(), &words)?;
    let picture = drawn(&mut device, pipeline, |pass| {
        pass.set_vertices(0, places);
        pass.set_vertices(1, colors);
        pass.set_indices(indices);
        pass.draw_indexed_indirect(arguments.at(size_of_val(&plain) as u64), indexed.len() as u32);
        pass.draw_indirect(arguments, plain.len() as u32);
    })?;
    picture.expect(|x, y| if y == 0 && [0, 5, 8, 14, 15].contains(&x) { tone(1) } else { GROUND })?;
    silent(&mut device)
}

#[test]
fn without_the_robustness_feature_indirect_draws_are_checked() -> Result<()> {
    acting(&[Act::PlainRobustness], BOTH, |setup, _| drops_draws_that_are_out_of_range(setup))
}

#[test]
fn with_the_robustness_extension_hidden_indirect_draws_are_checked() -> Result<()> {
    if !is_apart() {
        return run_acting(
            &[],
            &[BackendKind::Vulkan],
            &[&this_test(), "--exact"],
            &[("TERCET_DRIVER", "-VK_EXT_robustness2")],
        );
    }
    drops_draws_that_are_out_of_range(Setup::full(BackendKind::Vulkan))
}
