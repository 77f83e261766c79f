//! `@builtin(position)` is exact in a wide target, also where a varying stands in for a coarse `gl_FragCoord`.

use crate::harness::{CHOICE, compile, on_every_backend, run_apart, setups};
use anyhow::{Result, ensure};
use tercet::{
    BackendKind, DepthState, Device, Format, PassDesc, PipelineDesc, Place, Rect, TextureDesc, Topology, Viewport,
};

const SIZE: [u32; 2] = [2045, 9];
const AREAS: [(Rect, [f32; 2]); 2] =
    [(Rect::new(0, 0, 1301, 4), [0.0, 1.0]), (Rect::new(1033, 4, 1012, 5), [0.25, 0.75])];

/// Red and green are the low bytes of twice x and y. Blue and alpha say whether z and w lie on the given planes.
const SHADER: &str = "
struct Given { corners: array<vec4f, 3>, z: vec4f, w: vec4f }
@group(0) @binding(0) var<uniform> given: Given;

@vertex fn place(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return given.corners[index];
}

@fragment fn show(@builtin(position) p: vec4f) -> @location(0) vec4f {
    let at = vec3f(p.xy, 1.0);
    let error = abs(p.zw - vec2f(dot(given.z.xyz, at), dot(given.w.xyz, at)));
    return vec4f(fract(p.xy / 128.0) * 256.0 / 255.0, step(error, vec2f(1e-5)));
}";

/// In normalised device coordinates, with w.
type Corners = [[f32; 4]; 3];

/// The factors of x, y and 1 that give z in the framebuffer, then 1 / w, for corners at (-1, -1), (3, -1) and (-1, 3).
fn planes([first, right, top]: Corners, (rect, [near, far]): (Rect, [f32; 2]), slope_bias: f32) -> [[f32; 4]; 2] {
    let plane = |value: &dyn Fn([f32; 4]) -> f32| {
        let along_x = (value(right) - value(first)) / (2.0 * rect.width as f32);
        let along_y = (value(first) - value(top)) / (2.0 * rect.height as f32);
        [along_x, along_y, value(first) - along_x * rect.x as f32 - along_y * (rect.y + rect.height) as f32, 0.0]
    };
    let mut z = plane(&|corner| near + corner[2] * (far - near));
    z[2] += slope_bias * z[0].abs().max(z[1].abs());
    [z, plane(&|corner| 1.0 / corner[3])]
}

/// Draws in each of the areas, checks every pixel that was reached, and counts them.
fn drawn(device: &mut Device, topology: Topology, corners: Corners, slope_bias: f32) -> Result<usize> {
    let depth = DepthState::new(Format::Depth16).slope_bias(slope_bias);
    let desc = PipelineDesc::new(compile("position.wgsl", SHADER)).topology(topology);
    let pipeline = device.create_pipeline(desc.target(Format::Rgba8Unorm).depth(depth))?;
    let [target, depth] =
        [Format::Rgba8Unorm, Format::Depth16].map(|of| TextureDesc::new("wide", of, SIZE[0], SIZE[1]));
    let (target, depth) = (device.create_texture(target.target())?, device.create_texture(depth.target_only())?);
    let mut pass = device.pass(PassDesc::new("position").color(target).depth(depth))?;
    pass.set_pipeline(pipeline);
    for area in AREAS {
        let clip = corners.map(|[x, y, z, w]| [x * w, y * w, z * w, w]);
        let given = [&clip[..], &planes(corners, area, slope_bias)].concat();
        pass.set_viewport(Viewport::new(area.0).depth(area.1));
        pass.set_uniform_bytes(Place::Binding { group: 0, binding: 0 }, bytemuck::cast_slice(&given));
        pass.draw(0..3);
    }
    device.submit([pass])?;
    let pixels = device.read_texture(target)?;
    // Twice a pixel's center is odd, so no pixel that was drawn has the clear colour's red.
    let reached = (0..).zip(pixels.chunks(4)).filter(|(_, pixel)| pixel[..2] != [0, 0]);
    for (index, pixel) in reached.clone() {
        let [x, y] = [index % SIZE[0], index / SIZE[0]];
        let expected = [(2 * x + 1) as u8, (2 * y + 1) as u8, 255, 255];
        ensure!(pixel == expected, "{topology:?}: ({x}, {y}) is {pixel:?}, not {expected:?}");
    }
    Ok(reached.count())
}

#[test]
fn is_exact_in_triangles_lines_and_points() {
    on_every_backend(|device| {
        let is_replaced = device.caps().workarounds().any(|workaround| workaround.name() == "position_in_varying");
        ensure!(is_replaced || !std::env::var("TERCET_DRIVER").is_ok_and(|items| items == "position_in_varying"));

        let leaning = [[-1.0, -1.0, 0.1, 1.0], [3.0, -1.0, 0.7, 2.0], [-1.0, 3.0, 0.3, 3.0]];
        let all: u32 = AREAS.iter().map(|(rect, _)| rect.width * rect.height).sum();
        for slope_bias in [0.0, 2.0] {
            ensure!(drawn(device, Topology::Triangles, leaning, slope_bias)? == all as usize);
        }
        // The first line of each area, and the first point, lie on edges between pixels.
        let level = |corners: [[f32; 2]; 3]| corners.map(|[x, y]| [x, y, 0.3, 3.0]);
        ensure!(drawn(device, Topology::LineStrip, level([[-0.9, 0.0], [0.9, 0.0], [-0.7, 0.9]]), 0.0)? > 2000);
        ensure!(drawn(device, Topology::Points, level([[0.0, 0.0], [0.99, -0.7], [0.71, 0.3]]), 0.0)? == 6);
        Ok(())
    });
}

#[test]
fn is_the_same_from_a_varying() -> Result<()> {
    if setups().iter().any(|setup| setup.backend == BackendKind::Gles2) {
        let variables = [("TERCET_DRIVER", "position_in_varying"), (CHOICE, "gles2")];
        run_apart(&["position::is_exact", "probes::are_green_on_every_backend"], &variables)?;
    }
    Ok(())
}
