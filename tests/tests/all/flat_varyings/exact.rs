//! Every bit arrives, on the primitives that interpolation is worst at.

use crate::harness::{compile, on_every_backend};
use anyhow::{Context, Result, ensure};
use tercet::glam::{Vec2, Vec4, vec2, vec4};
use tercet::*;
use tercet_tests::drawing::*;

/// Each column of pixels shows the four bytes of one number.
const SHADER: &str = "
struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) floats: vec4f,
    @location(1) @interpolate(flat) signed: vec3i,
    @location(3) @interpolate(flat, either) unsigned: u32,
    @location(4) @interpolate(flat) float: f32,
    // ballast
}
@vertex fn place(@location(0) position: vec4f, @location(1) floats: vec4f, @location(2) bits: vec4u) -> Varyings {
    var out: Varyings;
    out.position = position;
    out.floats = floats;
    out.signed = bitcast<vec3i>(bits.xyz);
    out.unsigned = bits.w;
    out.float = -floats.x;
    return out;
}
@fragment fn show(in: Varyings) -> @location(0) vec4f {
    let column = u32(in.position.x) % 9u;
    if column < 4u { return unpack4x8unorm(bitcast<u32>(in.floats[column])); }
    if column < 7u { return unpack4x8unorm(bitcast<u32>(in.signed[column - 4u])); }
    return unpack4x8unorm(select(bitcast<u32>(in.float), in.unsigned, column == 7u));
}";

/// Each cell is a viewport with numbers of its own. Errors grow with the distance from the picture's corner.
const CELL: u32 = 16;
const COLUMNS: u32 = 128;
const CELLS: u32 = 2 * COLUMNS;

/// PCG's hash.
fn hash(seed: u32) -> u32 {
    let state = seed.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
    let word = (state >> ((state >> 28) + 4) ^ state).wrapping_mul(277_803_737);
    word >> 22 ^ word
}

/// The bits of four floats, then four integers. Between them the cells have every normal exponent.
fn numbers(cell: u32) -> [u32; 8] {
    const INTEGERS: [u32; 9] = [0, 1, 0xff, 0x7fff, 0x8000, 0xffff, 0x7fff_ffff, 0x8000_0000, u32::MAX];
    let random = |index: u32| hash(8 * cell + index);
    let exponent = (cell % 254 + 1) << 23;
    let any = random(0) & 0x807f_ffff | exponent;
    let whole = (cell as f32 - 128.0).to_bits();
    [any, exponent, exponent | 0x807f_ffff, whole, random(4), random(5), INTEGERS[cell as usize % 9], random(7)]
}

struct Random(u32);

impl Random {
    fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0 += 1;
        low + (high - low) * (hash(self.0) >> 8) as f32 / (1 << 24) as f32
    }

    fn point(&mut self, reach: f32) -> Vec2 {
        vec2(self.between(-reach, reach), self.between(-reach, reach))
    }

    /// At a distance of 0.1 to 1,000.
    fn in_perspective(&mut self, point: Vec2) -> Vec4 {
        point.extend(0.5).extend(1.0) * 10f32.powf(self.between(-1.0, 3.0))
    }
}

/// In both of ES 2's forms. With six more varyings, a GPU of 32 rows has no room for the one with a byte in each piece.
fn arrives_exactly(topology: Topology, count: usize, primitive: impl Fn(&mut Random) -> Vec<Vec4>) {
    let ballast: String = (5..11).map(|at| format!("@location({at}) @interpolate(flat) ballast{at}: vec4u,")).collect();
    for wgsl in [SHADER, &SHADER.replace("// ballast", &ballast)] {
        arrives_through(wgsl, topology, count, &primitive);
    }
}

fn arrives_through(wgsl: &str, topology: Topology, count: usize, primitive: impl Fn(&mut Random) -> Vec<Vec4>) {
    let random = &mut Random(0);
    let vertices: Vec<[f32; 4]> = (0..count).flat_map(|_| primitive(random)).map(Vec4::into).collect();
    let instances: Vec<[u32; 8]> = (0..CELLS).map(numbers).collect();
    let shader = compile("exact", wgsl);
    on_every_backend(|device| {
        let mut per_instance =
            VertexLayout::new(32).attribute(1, VertexFormat::Float32x4, 0).attribute(2, VertexFormat::Uint32x4, 16);
        per_instance.per_instance = true;
        let per_vertex = VertexLayout::new(16).attribute(0, VertexFormat::Float32x4, 0);
        let desc = PipelineDesc::new(shader.clone()).stream(per_vertex).stream(per_instance).topology(topology);
        let pipeline = device.create_pipeline(desc.target(RGBA))?;
        let target = device.create_texture(TextureDesc::new("cells", RGBA, COLUMNS * CELL, 2 * CELL).target())?;
        let mut pass = device.pass(over_ground(target))?;
        pass.set_pipeline(pipeline);
        pass.set_vertices(0, device.create_vertices("vertices", &vertices)?);
        pass.set_vertices(1, device.create_vertices("instances", &instances)?);
        for cell in 0..CELLS {
            let rect = Rect::new(cell % COLUMNS * CELL, cell / COLUMNS * CELL, CELL, CELL);
            pass.set_viewport(rect);
            pass.set_scissor(rect);
            pass.draw_instanced(0..vertices.len() as u32, cell..cell + 1);
        }
        device.submit([pass])?;
        check(&device.read_texture(target)?).with_context(|| format!("{topology:?}"))
    });
}

fn check(texels: &[u8]) -> Result<()> {
    let ground = u32::from_le_bytes(GROUND.to_array().map(|channel| (channel * 255.0).round() as u8));
    let mut covered = 0;
    for (found, index) in bytemuck::pod_collect_to_vec::<u8, u32>(texels).into_iter().zip(0..) {
        let (x, y) = (index % (COLUMNS * CELL), index / (COLUMNS * CELL));
        let numbers = numbers(y / CELL * COLUMNS + x / CELL);
        let expected = numbers.get(x as usize % 9).copied().unwrap_or(numbers[0] ^ 1 << 31);
        ensure!(found == ground || found == expected, "pixel {x}, {y} has {found:#010x}, not {expected:#010x}");
        covered += u32::from(found != ground);
    }
    ensure!(covered >= 4 * CELLS, "only {covered} pixels are covered");
    Ok(())
}

#[test]
fn on_tiny_triangles() {
    arrives_exactly(Topology::Triangles, 150, |random| {
        let center = random.point(1.0);
        [(); 3].map(|()| center + random.point(0.1)).map(|corner| random.in_perspective(corner)).into()
    });
}

/// A twentieth of a pixel wide.
#[test]
fn on_slivers() {
    arrives_exactly(Topology::Triangles, 150, |random| {
        let (start, end) = (random.point(1.0), random.point(1.0));
        let across = (end - start).normalize().perp() * 0.1 / CELL as f32;
        [start, end, start.midpoint(end) + across].map(|corner| random.in_perspective(corner)).into()
    });
}

#[test]
fn on_triangles_that_leave_the_picture() {
    arrives_exactly(Topology::Triangles, 4, |random| {
        [(); 3].map(|()| random.point(50.0)).map(|corner| random.in_perspective(corner)).into()
    });
}

/// Ground that reaches 1,000 ahead and behind, cut by a near plane at 0.01.
#[test]
fn on_a_triangle_that_passes_behind_the_eye() {
    arrives_exactly(Topology::Triangles, 1, |_| {
        let corners = [(-900.0, 1000.0), (800.0, 700.0), (30.0, -1000.0)];
        corners.map(|(x, distance)| vec4(x, -0.004 + 0.3 * distance, distance - 0.01, distance)).into()
    });
}

/// A wall that all but passes through the eye. Beside its far edge, too few bits are left for pieces of two bytes.
#[test]
fn on_a_wall_seen_edge_on_if_there_are_rows_to_spare() {
    arrives_through(SHADER, Topology::Triangles, 1, |_| {
        let edge = 0.48 * 2.0 / CELL as f32;
        let corners = [(edge, -0.9, 1e4), (edge, 0.9, 1e4), (edge - 2e-6, 0.0, -1e4)];
        corners.map(|(x, y, distance)| vec4(x * distance, y * distance, distance * 0.5 - 0.005, distance)).into()
    });
}

#[test]
fn on_lines() {
    arrives_exactly(Topology::Lines, 20, |random| {
        [(); 2].map(|()| random.point(1.5)).map(|end| random.in_perspective(end)).into()
    });
}

#[test]
fn on_points() {
    arrives_exactly(Topology::Points, 50, |random| {
        let point = random.point(0.9);
        vec![random.in_perspective(point)]
    });
}
