//! Where WGSL allows several results for an access out of range, every backend gives the same one.

use super::draw_with;
use super::probes::WHOLE_TARGET;
use super::spirv::computed;
use crate::harness::{compile, on_every_backend};
use anyhow::ensure;
use tercet::{Feature, Format, GroupDesc, PipelineDesc, Place, TextureDesc};

/// Runs `body` on a buffer of `Data` that starts as 0, 1, 2..., and checks that only `changes` were made.
///
/// `far` is 1,000 and `back` is -1. The list has four items.
#[track_caller]
fn check_kernel(declarations: &str, body: &str, changes: &[(usize, u32)]) {
    let wgsl = format!(
        "struct Item {{ v: vec2u, a: atomic<u32>, n: u32 }}
        struct Data {{ out: array<u32, 8>, grid: array<array<u32, 2>, 2>, m: mat2x2f, list: array<Item> }}
        @group(0) @binding(0) var<storage, read_write> data: Data;
        {declarations}
        @compute @workgroup_size(1) fn run() {{ let far = data.out[1] * 1000; let back = -i32(data.out[1]); {body} }}"
    );
    let words: Vec<u32> = (0..32).collect();
    let mut expected = words.clone();
    for &(index, value) in changes {
        expected[index] = value;
    }
    on_every_backend(|device| {
        if device.caps().has(Feature::Compute) {
            let found = computed(device, &wgsl, &words, |group| group)?;
            ensure!(found == expected, "   found {found:?}\nexpected {expected:?}");
        }
        Ok(())
    });
}

#[test]
fn a_read_from_storage_gives_the_last_element() {
    let body = "data.out[0] = data.list[far].n;
        data.out[1] = data.list[back].v[far];
        data.out[2] = data.list[4].v.x;
        data.out[3] = data.grid[0][far];
        data.out[4] = data.grid[back][0];
        data.out[5] = bitcast<u32>(data.m[far][0]);
        data.out[6] = atomicLoad(&data.list[far].a);
        let list = &data.list;
        data.out[7] = list[data.grid[far][far]].n;";
    check_kernel("", body, &[(0, 31), (1, 29), (2, 28), (3, 9), (4, 10), (5, 14), (6, 30), (7, 31)]);
}

#[test]
fn a_write_to_storage_is_dropped() {
    let body = "data.list[far].n = 99; data.list[back].v = vec2(99); data.list[4].n = 99; data.list[0].v[far] = 99;
        data.grid[0][far] = 99; data.grid[far][0] += 99; data.grid[back] = array(99u, 99u); data.out[far]++;
        data.m[far] = vec2(9.0); data.m[0][back] = 9; data.list[far].v += 1; (data.list[far].v) <<= vec2(1);
        let item = &data.list[far]; item.n--; (*item).v.x = 99;
        for (data.out[far] = 99; data.out[0] < 2; data.list[far].n *= 3) { data.out[0]++; }
        for (let last = &data.out[far]; data.out[2] < 3; *last = 99) { data.out[2]++; }";
    check_kernel("", body, &[(0, 2), (2, 3)]);
}

#[test]
fn a_write_in_range_keeps_its_meaning() {
    let functions = "fn next() -> u32 { data.out[0]++; return data.out[0]; }
        fn spoil() -> u32 { data.out[5] = 70; return 100; }";
    let body = "var i = far / 1000;
        let item = &data.list[i];
        i = 3;
        item.n = 50; item.v += 2; data.list[i].v *= vec2(2, 3); data.list[3].n--;
        data.grid[next()][next() - 2] -= next();
        data.out[i + 2] += spoil();";
    check_kernel(
        functions,
        body,
        &[(0, 3), (5, 105), (10, 7), (20, 22), (21, 23), (23, 50), (28, 56), (29, 87), (31, 30)],
    );
}

#[test]
fn an_atomic_operation_reads_the_last_element_and_changes_nothing() {
    let body = "data.out[0] = atomicAdd(&data.list[far].a, 5);
        data.out[2] = atomicExchange(&data.list[back].a, 5);
        atomicStore(&data.list[far].a, 5); atomicMin(&data.list[4].a, 5);
        var swap = atomicCompareExchangeWeak(&data.list[far].a, 30, 5);
        data.out[3] = swap.old_value;
        loop { swap = atomicCompareExchangeWeak(&data.list[0].a, 18, 60); if swap.exchanged { break; } }
        data.out[atomicSub(&data.list[far / 1000].a, 2) - 18] = 40;";
    check_kernel("", body, &[(0, 30), (2, 30), (3, 30), (4, 40), (18, 60), (22, 20)]);
}

#[test]
fn workgroup_memory_is_like_storage() {
    let memory = "var<workgroup> cells: array<u32, 3>; var<workgroup> counts: array<atomic<i32>, 2>;";
    let body = "cells[2] = 50; cells[far] = 99; atomicStore(&counts[1], 60); atomicAdd(&counts[back], 1);
        data.out[0] = cells[back]; data.out[2] = u32(atomicLoad(&counts[far]));
        data.out[3] = workgroupUniformLoad(&cells[arrayLength(&data.list)]);";
    check_kernel(memory, body, &[(0, 50), (2, 60), (3, 50)]);
}

#[test]
fn a_storage_texture_drops_a_store_and_gives_the_nearest_texel() {
    let wgsl = "@group(0) @binding(0) var<storage, read_write> words: array<i32, 3>;
        @group(0) @binding(1) var source: texture_storage_2d<r32uint, read>;
        @group(0) @binding(2) var layers: texture_storage_2d_array<r32uint, write>;
        @compute @workgroup_size(1) fn run() {
            let far = words[0];
            words[1] = i32(textureLoad(source, vec2(far, -far)).x);
            words[2] = i32(textureLoad(source, vec2u(0, u32(far))).x);
            textureStore(layers, vec2(far, 0), 0, vec4(9));
            textureStore(layers, vec2(0, -1), 0, vec4(9));
            textureStore(layers, vec2u(2, 0), 0, vec4(9));
            textureStore(layers, vec2(0, 0), far, vec4(9));
            textureStore(layers, vec2(1, 0), 1, vec4(7));
        }";
    on_every_backend(|device| {
        if !device.caps().has(Feature::Compute) {
            return Ok(());
        }
        let desc = || TextureDesc::new("texels", Format::R32Uint, 2, 2).storage();
        let source = device.create_texture_with(desc(), bytemuck::cast_slice(&[10u32, 11, 12, 13]))?;
        let layers = device.create_texture_with(desc().layers(2), bytemuck::cast_slice(&[1u32; 8]))?;
        let found = computed(device, wgsl, &[5, 0, 0], |group| group.texture(1, source).texture(2, layers))?;
        ensure!(found == [5, 11, 12], "{found:?}");
        let texels: Vec<u32> = bytemuck::pod_collect_to_vec(&device.read_texture(layers)?);
        ensure!(texels == [1, 1, 1, 1, 1, 7, 1, 1], "{texels:?}");
        Ok(())
    });
}

#[test]
fn a_load_is_held_within_the_level_that_its_own_pixel_asks_for() {
    let wgsl = "@group(0) @binding(0) var t: texture_2d<f32>;
        @fragment fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return textureLoad(t, vec2(9), i32(at.x));
        }";
    let shader = compile("levels.wgsl", &format!("{wgsl}{WHOLE_TARGET}"));
    on_every_backend(|device| {
        let texture = device.create_texture(TextureDesc::new("levels", Format::Rgba8Unorm, 4, 4).levels(3))?;
        for level in 0..3 {
            let texels: Vec<u32> = (1..=16 >> (2 * level)).collect();
            device.write_texture(texture.level(level), bytemuck::cast_slice(&texels))?;
        }
        let group = device.create_group(GroupDesc::new(&shader, 0).texture(0, texture))?;
        let pixels = draw_with(device, PipelineDesc::new(shader.clone()), 4, |pass| {
            pass.set_group(0, group);
            pass.draw(0..3);
        })?;
        ensure!(pixels == [16, 4, 1, 1].repeat(4), "{pixels:?}");
        Ok(())
    });
}

#[test]
fn a_read_from_a_uniform_gives_the_last_element() {
    let wgsl = "struct Block { list: array<vec4f, 2>, m: mat2x2f, after: vec4f }
        @group(0) @binding(0) var<uniform> block: Block;
        @fragment fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {
            let i = i32(at.x) * 3 - 1;
            return vec4f(block.list[i].x, block.list[0][i * 2], block.m[i].x, block.m[0][i]) / 255;
        }";
    let shader = compile("uniform.wgsl", &format!("{wgsl}{WHOLE_TARGET}"));
    let floats: Vec<f32> = (1..=16u8).map(f32::from).collect();
    on_every_backend(|device| {
        let pixels = draw_with(device, PipelineDesc::new(shader.clone()), 4, |pass| {
            pass.set_uniform_bytes(Place::Binding { group: 0, binding: 0 }, bytemuck::cast_slice(&floats));
            pass.draw(0..3);
        })?;
        ensure!(pixels == [u32::from_le_bytes([5, 4, 11, 10]); 16], "{pixels:08x?}");
        Ok(())
    });
}

#[test]
fn an_absent_level_has_the_size_of_the_nearest() {
    const LEVELS: u32 = 3;
    const SIDE: u32 = 8;
    let flat = || TextureDesc::new("sized", Format::Rgba8Unorm, 32, 16).levels(LEVELS);
    let cube = TextureDesc::new("sized", Format::Rgba8Unorm, 32, 32).levels(LEVELS).cube();
    let kinds = [
        ("texture_2d<f32>", flat(), ".xyy", [32, 16, 16]),
        ("texture_2d_array<f32>", flat().layers(3), ".xyy", [32, 16, 16]),
        ("texture_3d<f32>", flat().volume(8), "", [32, 16, 8]),
        ("texture_cube<f32>", cube, ".xyy", [32, 32, 32]),
    ];
    for (kind, desc, swizzle, size) in kinds {
        // Rows take turns with a signed level, an unsigned one, and two constants.
        let wgsl = format!(
            "@group(0) @binding(0) var t: {kind};
            @fragment fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {{
                let sizes = array(textureDimensions(t, i32(at.x) - 2), textureDimensions(t, u32(at.x) * 20),
                    textureDimensions(t, 1), textureDimensions(t, 9));
                return vec4f(vec3f(sizes[u32(at.y) % 4]{swizzle}), 0) / 255;
            }}{WHOLE_TARGET}"
        );
        let shader = compile("sizes.wgsl", &wgsl);
        let pixel = |at: u32| {
            let (x, y) = (at % SIDE, at / SIDE);
            let level = [x.saturating_sub(2), x * 20, 1, 9][y as usize % 4].min(LEVELS - 1);
            u32::from_le_bytes([size[0] >> level, size[1] >> level, size[2] >> level, 0])
        };
        let expected: Vec<_> = (0..SIDE * SIDE).map(pixel).collect();
        on_every_backend(|device| {
            let texture = device.create_texture(desc.clone())?;
            let group = device.create_group(GroupDesc::new(&shader, 0).texture(0, texture))?;
            let pixels = draw_with(device, PipelineDesc::new(shader.clone()), SIDE, |pass| {
                pass.set_group(0, group);
                pass.draw(0..3);
            })?;
            ensure!(pixels == expected, "{kind}: {pixels:08x?}");
            Ok(())
        });
    }
}
