//! `scaling_bench`'s cases of ES 2's emulations for geometry: small writes to large buffers, and many instances.
//!
//! Every vertex is outside the picture, and a frame's time is that of its write and its submission.

use anyhow::Result;
use std::ops::Range;
use std::time::Duration;
use tercet::{
    BackendKind, Buffer, BufferDesc, Device, DeviceDesc, Format, PassDesc, Pipeline, PipelineDesc, Texture,
    TextureDesc, Topology, VertexFormat, VertexLayout,
};
use tercet_shader_compiler::Compiler;

const ROUNDS: usize = 15;
const STRIDE: u32 = 16;

/// What a vertex stage makes of the attribute at location 1, and how it passes that on.
struct Stage(&'static str, VertexFormat, &'static str, &'static str);

const PLAIN: Stage = Stage("vec4f", VertexFormat::Float32x4, "given.x", "");
const CONVERTED: Stage = Stage("vec4f", VertexFormat::Snorm16x4, "given.x", "");
const LIMITED: Stage = Stage("u32", VertexFormat::Uint32, "f32(given * 77u % 251u)", "");
const FLAT: Stage = Stage("vec4f", VertexFormat::Float32x4, "given.x", "@interpolate(flat)");

struct Bench {
    device: Device,
    target: Texture,
    clock: fn() -> Duration,
}

/// One draw, with a stream for each of two locations.
struct Draw {
    pipeline: Pipeline,
    streams: [Buffer; 2],
    indices: Buffer,
    count: u32,
}

impl Bench {
    fn new(clock: fn() -> Duration) -> Result<Self> {
        let mut device = tercet::open(DeviceDesc::new().backend(BackendKind::Gles2).no_extensions())?;
        let target = device.create_texture(TextureDesc::new("target", Format::Rgba8Unorm, 4, 4).target())?;
        Ok(Self { device, target, clock })
    }

    fn pipeline(&mut self, stage: &Stage, topology: Topology, per_instance: bool) -> Result<Pipeline> {
        let &Stage(ty, format, value, interpolation) = stage;
        let text = format!(
            "struct Varyings {{ @builtin(position) clip: vec4f, @location(0) {interpolation} tone: f32 }}
            @vertex fn place(@location(0) at: vec2f, @location(1) given: {ty}) -> Varyings {{
                return Varyings(vec4f(at + 9.0, 0.0, 1.0), {value});
            }}
            @fragment fn shade(in: Varyings) -> @location(0) vec4f {{ return vec4f(in.tone); }}"
        );
        let material = Compiler::new().compile_str("far.wgsl", &text).into_result()?;
        let mut second = VertexLayout::new(STRIDE).attribute(1, format, 0);
        second.per_instance = per_instance;
        let desc = PipelineDesc::new(material.shaders().next().expect("it has a variant")).topology(topology);
        let desc = desc.stream(VertexLayout::new(STRIDE).attribute(0, VertexFormat::Float32x2, 0)).stream(second);
        Ok(self.device.create_pipeline(desc.target(Format::Rgba8Unorm))?)
    }

    fn zeros(&mut self, count: u32) -> Result<Buffer> {
        Ok(self.device.create_buffer(BufferDesc::new("zeros", u64::from(count * STRIDE)).vertices())?)
    }

    /// The least milliseconds of a frame that writes `bytes` to `written`, and draws each of these ranges of instances.
    fn frame(&mut self, draw: &Draw, written: Buffer, bytes: &[u8], draws: &[Range<u32>]) -> Result<f64> {
        let mut least = f64::MAX;
        for _ in 0..ROUNDS {
            let mut pass = self.device.pass(PassDesc::new("frame").color(self.target))?;
            pass.set_pipeline(draw.pipeline);
            pass.set_vertices(0, draw.streams[0]);
            pass.set_vertices(1, draw.streams[1]);
            pass.set_indices(draw.indices);
            draws.iter().for_each(|instances| pass.draw_indexed_instanced(0..draw.count, 0, instances.clone()));
            let start = (self.clock)();
            self.device.write_buffer(written, bytes)?;
            self.device.submit([pass])?;
            least = least.min(((self.clock)() - start).as_secs_f64() * 1000.0);
            self.device.finish()?;
        }
        Ok(least)
    }
}

/// A frame that writes 64 bytes, against one that writes none. One that writes the whole buffer is there for scale.
pub fn writes(clock: fn() -> Duration) -> Result<()> {
    const VERTICES: u32 = (4 << 20) / STRIDE;
    println!("\n{:34}       all ms  no write ms  64 bytes ms  |  ratio", "a write, with 4 MiB of vertices");
    let mut bench = Bench::new(clock)?;
    let (vertices, once) = (bench.zeros(VERTICES)?, [Range { start: 0, end: 1 }]);
    let restarting: Vec<u32> = (0..VERTICES).map(|index| if index % 100 == 99 { u32::MAX } else { index }).collect();
    for (title, stage, topology, writes_indices) in [
        ("converted attributes", &CONVERTED, Topology::Triangles, false),
        ("attribute ranges", &LIMITED, Topology::Triangles, false),
        ("32-bit indices", &PLAIN, Topology::Triangles, true),
        ("strips that restart", &PLAIN, Topology::TriangleStrip, true),
        ("gathered, a write to vertices", &FLAT, Topology::Triangles, false),
        ("gathered, a write to indices", &FLAT, Topology::Triangles, true),
    ] {
        let list = if topology.is_strip() { restarting.clone() } else { (0..VERTICES).collect() };
        let (pipeline, indices) = (bench.pipeline(stage, topology, false)?, bench.device.create_indices("all", &list)?);
        let draw = Draw { pipeline, streams: [vertices; 2], indices, count: VERTICES };
        let written = if writes_indices { indices } else { vertices };
        let (still, changed) =
            (bench.frame(&draw, written, &[], &once)?, bench.frame(&draw, written, &[0; 64], &once)?);
        let all = if writes_indices { bytemuck::cast_slice(&list).to_vec() } else { vec![0; 4 << 20] };
        let whole = bench.frame(&draw, written, &all, &once)?;
        println!("{title:34}{whole:13.2}{still:13.2}{changed:13.2}  |{:7.2}", changed / still);
    }
    Ok(())
}

/// One draw of all instances, against draws of so few that each instance is a call.
pub fn instances(clock: fn() -> Duration) -> Result<()> {
    const UNBATCHED: u32 = 5;
    println!("\n{:34}     calls ms   one draw ms  |  ratio", "instances without instancing");
    let mut bench = Bench::new(clock)?;
    let pipeline = bench.pipeline(&PLAIN, Topology::Triangles, true)?;
    for (title, quads, count, is_rewritten) in [
        ("10,000 sprites", 1, 10_000, false),
        ("the same, written in each frame", 1, 10_000, true),
        ("2,000 cubes, written in each frame", 6, 2000, true),
        ("500 of 42 quads, the same", 42, 500, true),
        ("10 of 10,000 quads, the same", 10_000, 10, true),
    ] {
        let list: Vec<u16> = (0..quads).flat_map(|quad| [0, 1, 2, 2, 1, 3].map(|corner| 4 * quad + corner)).collect();
        let streams = [bench.zeros(4 * u32::from(quads))?, bench.zeros(count)?];
        let draw =
            Draw { pipeline, streams, indices: bench.device.create_indices("mesh", &list)?, count: list.len() as u32 };
        let bytes = vec![0; if is_rewritten { (count * STRIDE) as usize } else { 0 }];
        let mut time = |step: u32| {
            let draws: Vec<_> = (0..count / step).map(|index| index * step..(index + 1) * step).collect();
            bench.frame(&draw, streams[1], &bytes, &draws)
        };
        let (singly, at_once) = (time(UNBATCHED)?, time(count)?);
        println!("{title:34}{singly:13.2}{at_once:14.2}  |{:7.2}", at_once / singly);
    }
    Ok(())
}
