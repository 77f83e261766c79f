//! A branch may depend on any of a pipeline's uniform blocks. Some drivers compile such uniforms into the code.

use super::probes::WHOLE_TARGET;
use crate::harness::{compile, on_every_backend};
use anyhow::{Result, ensure};
use tercet::*;

const WIDTH: u32 = 8;

/// The type of a block, its size in floats, a float in it, and that float's index.
const KINDS: [(&str, usize, &str, usize); 6] = [
    ("vec4f", 4, ".y", 1),
    ("f32", 1, "", 0),
    ("Pair", 2, ".second", 1),
    ("array<vec4f, 2>", 8, "[1].z", 6),
    ("mat3x2f", 6, "[2].y", 5),
    ("Nested", 20, ".turn[2].z", 14),
];

const STRUCTS: &str = "struct Pair { first: f32, second: f32 } struct Nested { @size(16) pair: Pair, turn: mat4x4f }\n";

/// `visits(x)` is the sum of `block + 1` over the blocks whose float is below `x`.
fn source(blocks: u32) -> String {
    let (mut declarations, mut branches) = (STRUCTS.to_owned(), String::new());
    for (block, (ty, _, float, _)) in (0..blocks).zip(KINDS.iter().cycle()) {
        declarations += &format!("@group({}) @binding({block}) var<uniform> u{block}: {ty};\n", block / 4);
        // A loop, so that the branch stays one.
        branches += &format!("if u{block}{float} < x {{ for (var k = 0u; k < steps + {block}; k++) {{ sum++; }} }}\n");
    }
    // lavapipe leaves small shaders alone.
    let padding: String = (0..40).map(|k| format!("noise = fract(noise * {k}.5 + x);\n")).collect();
    format!(
        "{declarations}
        fn visits(x: f32) -> u32 {{
            var noise = x;
            {padding}
            let steps = select(0u, 1u, noise < 2.0);
            var sum = 0u;
            {branches}
            return sum;
        }}"
    )
}

fn threshold(block: u32, round: u32) -> f32 {
    ((3 * block + round) % WIDTH) as f32
}

fn expected(blocks: u32, round: u32) -> Vec<u32> {
    let visits = |x: u32| (0..blocks).filter(|&block| threshold(block, round) <= x as f32).map(|block| block + 1).sum();
    (0..WIDTH).map(visits).collect()
}

fn uniforms(blocks: u32, round: u32) -> impl Iterator<Item = (Place, Vec<u8>)> {
    (0..blocks).zip(KINDS.iter().cycle()).map(move |(block, &(_, size, _, index))| {
        let mut floats = vec![99.0; size];
        floats[index] = threshold(block, round);
        (Place::Binding { group: block / 4, binding: block }, bytemuck::cast_slice(&floats).to_vec())
    })
}

/// Draws twice with other values, which a driver that has compiled the first ones in must notice.
fn check_draws(device: &mut Device, shader: &Shader, blocks: u32, vertices: u32) -> Result<()> {
    let pipeline = device.create_pipeline(PipelineDesc::new(shader.clone()).target(Format::Rgba8Unorm))?;
    let target = device.create_texture(TextureDesc::new("visits", Format::Rgba8Unorm, WIDTH, 2).target())?;
    let mut pass = device.pass(PassDesc::new("branches").color(target))?;
    pass.set_pipeline(pipeline);
    for round in 0..2 {
        for (place, bytes) in uniforms(blocks, round) {
            pass.set_uniform_bytes(place, &bytes);
        }
        pass.set_scissor(Rect::new(0, round, WIDTH, 1));
        pass.draw(0..vertices);
    }
    device.submit([pass])?;
    let found: Vec<u32> = bytemuck::pod_collect_to_vec(&device.read_texture(target)?);
    ensure!(found == [expected(blocks, 0), expected(blocks, 1)].concat(), "{blocks} blocks: {found:?}");
    Ok(())
}

/// Those of some counts on either side of four that the device can bind, with their shaders.
fn shaders(entry_points: &str) -> impl Fn(&Device) -> Vec<(u32, Shader)> + Sync + use<> {
    let build = |blocks| (blocks, compile("branches.wgsl", &(source(blocks) + entry_points)));
    let built = [3, 4, 7, 12].map(build);
    move |device| built.iter().filter(|(blocks, _)| *blocks <= device.caps().limits.uniform_blocks).cloned().collect()
}

#[test]
fn a_fragment_stage_branches_on_every_block() {
    let fragment = "@fragment fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return vec4f(f32(visits(at.x)) / 255.0, 0.0, 0.0, 0.0);
    }";
    let shaders = shaders(&format!("{WHOLE_TARGET}{fragment}"));
    on_every_backend(|device| shaders(device).iter().try_for_each(|(blocks, it)| check_draws(device, it, *blocks, 3)));
}

#[test]
fn a_vertex_stage_branches_on_every_block() {
    // A triangle over each column.
    let shaders = shaders(
        "struct Corner { @builtin(position) at: vec4f, @location(0) visits: f32 }
        @vertex fn place(@builtin(vertex_index) index: u32) -> Corner {
            let x = f32(index / 3) + 0.5;
            let at = array(vec2(-0.4, -2.0), vec2(0.4, -2.0), vec2(0.0, 9.0))[index % 3];
            return Corner(vec4f((x + at.x) / 4.0 - 1.0, at.y, 0.0, 1.0), f32(visits(x)) / 255.0);
        }
        @fragment fn show(corner: Corner) -> @location(0) vec4f { return vec4f(corner.visits, 0.0, 0.0, 0.0); }",
    );
    on_every_backend(|device| {
        shaders(device).iter().try_for_each(|(blocks, shader)| check_draws(device, shader, *blocks, 3 * WIDTH))
    });
}

#[test]
fn a_kernel_branches_on_every_block() {
    let shaders = shaders(
        "@group(3) @binding(0) var<storage, read_write> sums: array<u32>;
        @compute @workgroup_size(8) fn count(@builtin(local_invocation_index) x: u32) {
            sums[x] = visits(f32(x) + 0.5);
        }",
    );
    on_every_backend(|device| {
        if !device.caps().has(Feature::Compute) {
            return Ok(());
        }
        for (blocks, shader) in shaders(device) {
            let kernel = device.create_compute_pipeline(ComputePipelineDesc::new(shader.clone()))?;
            let sums = device.create_buffer(BufferDesc::new("sums", (4 * WIDTH).into()).storage())?;
            let group = device.create_group(GroupDesc::new(&shader, 3).buffer(0, sums))?;
            let mut pass = device.compute_pass("branches")?;
            pass.set_pipeline(kernel);
            pass.set_group(3, group);
            for (place, bytes) in uniforms(blocks, 0) {
                pass.set_uniform_bytes(place, &bytes);
            }
            pass.dispatch(1, 1, 1);
            device.submit([pass])?;
            let found: Vec<u32> = bytemuck::pod_collect_to_vec(&device.read_buffer(sums)?);
            ensure!(found == expected(blocks, 0), "{blocks} blocks: {found:?}");
        }
        Ok(())
    });
}
