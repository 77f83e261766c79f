//! After `discard` an invocation goes on as a helper: its neighbours' derivatives are right, and it writes nothing.

use super::draw_with;
use super::probes::WHOLE_TARGET;
use crate::harness::{compile, on_every_backend};
use anyhow::ensure;
use tercet::{BufferDesc, Feature, Filter, Format, GroupDesc, PipelineDesc, SamplerDesc, Shader, TextureDesc};

const SIDE: u32 = 8;

/// `body` has `x`, the pixel's column, and `is_even`. `clip` discards the even columns.
fn shader(declarations: &str, body: &str) -> Shader {
    let wgsl = format!(
        "fn clip(is_even: bool) {{ if is_even {{ discard; }} }}
        {declarations}
        @fragment fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            var x = floor(at.x);
            let is_even = x % 2 == 0;
            {body}
        }}{WHOLE_TARGET}"
    );
    compile("discards.wgsl", &wgsl)
}

/// The picture in which even columns are left clear, and odd ones have this red.
fn odd_columns(red: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..SIDE * SIDE).map(|at| at % SIDE).map(|x| if x % 2 == 0 { 0 } else { red(x) }).collect()
}

#[test]
fn a_derivative_sees_what_a_discarded_neighbour_goes_on_to_compute() {
    let functions = "fn slope(x: f32) -> f32 { return dpdx(x * x); }
        fn clipped(x: f32, is_even: bool) -> f32 { clip(is_even); return x * x; }";
    for body in [
        "if is_even { discard; } x *= x; return vec4f(dpdx(x), 0, 0, 0) / 255;",
        "clip(is_even); return vec4f(slope(x), 0, 0, 0) / 255;",
        "return vec4f(fwidth(clipped(x, is_even)), 0, 0, 0) / 255;",
        "let d = slope(x); clip(is_even); if at.y > 3 { return vec4f(d, 0, 0, 0) / 255; }
        return vec4f(d / 255, 0, 0, 0);",
        "var d = 0.0; for (var i = 0; i < 2; i++) { d = dpdx(x); x *= x; clip(is_even); }
        return vec4f(d, 0, 0, 0) / 255;",
        "var sum = 0.0; var i = 0.0; clip(is_even); while i != x { sum += x; i += 1; }
        return vec4f(dpdx(sum), 0, 0, 0) / 255;",
        "switch i32(x) % 2 { case 0 { discard; } default {} } return vec4f(slope(x), 0, 0, 0) / 255;",
        // Only the `discard` ends this loop.
        "let d = slope(x); if is_even { while true { discard; } }
        return vec4f(d, select(0.0, 1.0, dpdy(x) == 99 && d < 0), 0, 0) / 255;",
        // A helper finishes long loops, whatever their form.
        "clip(is_even); var k = 0.0; while k < 20000 { k += 1; } return vec4f(slope(x + k - 20000), 0, 0, 0) / 255;",
        "const STEP = 1i; var sum = 0.0; clip(is_even);
        for (var i = 0; i < 130; i += STEP) { for (var j = 0; j < 130 && sum >= 0; j += STEP) { sum += 1; } }
        return vec4f(slope(x + sum - 16900), 0, 0, 0) / 255;",
        "var k = 0.0; loop { clip(is_even); k += 1; if k == 17000 { break; } }
        return vec4f(slope(x + k - 17000), 0, 0, 0) / 255;",
    ] {
        let shader = shader(functions, body);
        on_every_backend(|device| {
            if !device.caps().has(Feature::Derivatives) {
                return Ok(());
            }
            let pixels = draw_with(device, PipelineDesc::new(shader.clone()), SIDE, |pass| pass.draw(0..3))?;
            ensure!(pixels == odd_columns(|x| x * x - (x - 1) * (x - 1)), "{body}\n{pixels:?}");
            Ok(())
        });
    }
}

#[test]
fn sampling_chooses_its_level_from_a_discarded_neighbour() {
    let bindings = "@group(0) @binding(0) var t: texture_2d<f32>; @group(0) @binding(1) var s: sampler;";
    // Two texels to a pixel is level 1.
    let body = "var uv = vec2f(); clip(is_even); for (var i = 0.0; i < x; i += 1) { uv.x += 0.5; }
        return textureSample(t, s, uv);";
    let shader = shader(bindings, body);
    on_every_backend(|device| {
        let texture = device.create_texture(TextureDesc::new("levels", Format::Rgba8Unorm, 4, 4).levels(3))?;
        for level in 0..3 {
            let texels = vec![10 * (level + 1); 16 >> (2 * level)];
            device.write_texture(texture.level(level), bytemuck::cast_slice(&texels))?;
        }
        let sampler = device.create_sampler(SamplerDesc::new("nearest", Filter::Nearest))?;
        let group = device.create_group(GroupDesc::new(&shader, 0).texture(0, texture).sampler(1, sampler))?;
        let pixels = draw_with(device, PipelineDesc::new(shader.clone()), SIDE, |pass| {
            pass.set_group(0, group);
            pass.draw(0..3);
        })?;
        ensure!(pixels == odd_columns(|_| 20), "{pixels:?}");
        Ok(())
    });
}

#[test]
fn a_helper_writes_nothing() {
    let storage = "struct Counts { before: atomic<u32>, after: atomic<u32>, marks: array<u32> }
        @group(0) @binding(0) var<storage, read_write> counts: Counts;
        fn mark(x: f32) { counts.marks[u32(x)] = 1; }";
    let body = "atomicAdd(&counts.before, 1); clip(is_even); atomicAdd(&counts.after, 1); mark(x);
        return vec4f(dpdx(x), 0, 0, 0) / 255;";
    let shader = shader(storage, body);
    on_every_backend(|device| {
        if !device.caps().has(Feature::Storage) {
            return Ok(());
        }
        let buffer = device.create_buffer_with(BufferDesc::new("counts", 40).storage(), &[0u32; 10])?;
        let group = device.create_group(GroupDesc::new(&shader, 0).buffer(0, buffer))?;
        let pixels = draw_with(device, PipelineDesc::new(shader.clone()), SIDE, |pass| {
            pass.set_group(0, group);
            pass.draw(0..3);
        })?;
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(&device.read_buffer(buffer)?);
        ensure!(pixels == odd_columns(|_| 1) && words == [64, 32, 0, 1, 0, 1, 0, 1, 0, 1], "{words:?} {pixels:?}");
        Ok(())
    });
}
