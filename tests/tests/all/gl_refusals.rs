//! What only a GL backend can refuse. It must do so before any step runs, with the line and label of what it refused.
//!
//! `egl_stand_ins` has the refusals that need a poor driver.

use crate::harness::{Setup, compile, gl_setups, on, silent};
use anyhow::{Context, Result, ensure};
use tercet::*;
use tercet_tests::Picture;
use tercet_tests::drawing::*;
use tercet_tests::texels::tone;

/// ES 2 counts no further.
const LIMIT: u32 = 1 << 24;

const COUNTING: &str = "
@vertex fn by_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f { return vec4f(f32(index)); }
@vertex fn by_instance(@builtin(instance_index) index: u32) -> @builtin(position) vec4f { return vec4f(f32(index)); }
@fragment fn fill() -> @location(0) vec4f { return vec4f(1.0); }";

const TWO_VIEWS: &str = "
@group(0) @binding(0) var first: texture_2d<f32>;
@group(0) @binding(1) var second: texture_2d<f32>;
@vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(select(-1.0, 3.0, i == 1), select(-1.0, 3.0, i == 2), 0.5, 1.0);
}
@fragment fn fill() -> @location(0) vec4f {
    return vec4f(textureLoad(first, vec2u(), 0).rg, textureLoad(second, vec2u(), 0).ba);
}";

/// An expression's value, and its line.
macro_rules! at {
    ($expression:expr) => {
        ($expression, line!())
    };
}
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(crate) use at;

/// Work that is to be refused, and the line that is to be blamed.
pub struct Refused(u32, Work);

impl Refused {
    pub fn new(line: u32, work: impl Into<Work>) -> Self {
        Self(line, work.into())
    }
}

/// A pass to a new target, with the pipeline set.
pub fn pass_with(device: &mut Device, pipeline: Pipeline) -> Result<Pass> {
    let target = device.create_texture(TextureDesc::new("picture", RGBA, 2, 2).target())?;
    let mut pass = device.pass(over_ground(target))?;
    pass.set_pipeline(pipeline);
    Ok(pass)
}

/// Submits a clear and a copy, then what `record` gives. The error must name `label` and say `words`, and the clear and
/// the copy must not have run. It does so twice, since the first try may leave something behind.
pub fn nothing_runs(
    device: &mut Device,
    label: &str,
    words: &str,
    record: impl Fn(&mut Device) -> Result<Refused>,
) -> Result<()> {
    let mut witness = |texel: [u8; 4]| {
        let desc = TextureDesc::new("witness", RGBA, 1, 1).target();
        device.create_texture_with(desc, &texel).map(|texture| (texture, texel))
    };
    let witnesses = [witness([1, 2, 3, 4])?, witness([5, 6, 7, 8])?];
    let [(cleared, _), (copied_to, _)] = witnesses;
    for _ in 0..2 {
        let Refused(line, work) = record(device)?;
        let clear = device.pass(over_ground(cleared))?;
        let submitted = device.submit([clear.into(), Work::copy_texture(cleared, copied_to), work]);
        let error = submitted.err().context("nothing was refused")?;
        for (texture, texel) in witnesses {
            ensure!(device.read_texture(texture)? == texel, "an earlier step has run before: {error}");
        }
        ensure!(error.location().line() == line, "not at line {line}: {error}");
        let message = error.kind().to_string();
        ensure!(message.contains(&format!("`{label}`")) && message.contains(words), "{message}");
    }
    Ok(())
}

fn on_each(is_wanted: impl Fn(&Setup) -> bool, test: impl Fn(&mut Device) -> Result<()> + Sync) -> Result<()> {
    gl_setups().filter(is_wanted).try_for_each(|setup| on(setup, &test).with_context(|| setup.to_string()))
}

fn is_es2(setup: &Setup) -> bool {
    setup.backend == BackendKind::Gles2
}

fn is_bare_es2(setup: &Setup) -> bool {
    is_es2(setup) && setup.bare
}

fn counting(device: &mut Device, entry: &'static str) -> Result<Pipeline> {
    let desc = PipelineDesc::new(compile("counting", COUNTING)).vertex(entry).label(entry);
    Ok(device.create_pipeline(desc.topology(Topology::Points).target(RGBA))?)
}

#[test]
fn a_vertex_index_past_the_limit() -> Result<()> {
    on_each(is_es2, |device| {
        let pipeline = counting(device, "by_vertex")?;
        nothing_runs(device, "by_vertex", "a draw needs 16777217", |device| {
            let mut pass = pass_with(device, pipeline)?;
            pass.draw(0..3);
            let ((), line) = at!(pass.draw(LIMIT - 2..LIMIT + 1));
            pass.draw(0..3);
            Ok(Refused::new(line, pass))
        })
    })
}

#[test]
fn an_index_or_a_base_vertex_past_the_limit() -> Result<()> {
    on_each(is_es2, |device| {
        let pipeline = counting(device, "by_vertex")?;
        let indices = device.create_indices("indices", &[0, 1, 2, LIMIT])?;
        for (drawn, base_vertex) in [(0..4, 0), (0..3, LIMIT as i32 - 2)] {
            nothing_runs(device, "by_vertex", "a draw needs 16777217", |device| {
                let mut pass = pass_with(device, pipeline)?;
                pass.set_indices(indices);
                // This passes, though its buffer holds an index that would not.
                pass.draw_indexed(0..3);
                let ((), line) = at!(pass.draw_indexed_instanced(drawn.clone(), base_vertex, 0..1));
                Ok(Refused::new(line, pass))
            })?;
        }
        Ok(())
    })
}

#[test]
fn an_instance_index_past_the_limit() -> Result<()> {
    on_each(is_es2, |device| {
        let pipeline = counting(device, "by_instance")?;
        nothing_runs(device, "by_instance", "a draw needs 16777217", |device| {
            let mut pass = pass_with(device, pipeline)?;
            // The last that can be counted.
            pass.draw_instanced(0..1, LIMIT - 1..LIMIT);
            let ((), line) = at!(pass.draw_instanced(0..1, LIMIT - 1..LIMIT + 1));
            Ok(Refused::new(line, pass))
        })
    })
}

/// Without extensions, ES 3 reorders the vertices of a pipeline with a flat varying.
#[test]
fn more_vertices_than_can_be_reordered() -> Result<()> {
    let wgsl = "
        struct Varyings { @builtin(position) position: vec4f, @location(0) @interpolate(flat) tone: f32 }
        @vertex fn place(@builtin(vertex_index) i: u32) -> Varyings { return Varyings(vec4f(), f32(i)); }
        @fragment fn fill(in: Varyings) -> @location(0) vec4f { return vec4f(in.tone); }";
    for setup in gl_setups().filter(|setup| setup.backend == BackendKind::Gles3) {
        let device = &mut tercet::open(setup.desc().no_extensions())?;
        let pipeline = device.create_pipeline(PipelineDesc::new(compile("flat", wgsl)).label("flat").target(RGBA))?;
        nothing_runs(device, "flat", "90000000 indices must be rewritten", |device| {
            let mut pass = pass_with(device, pipeline)?;
            let ((), line) = at!(pass.draw(0..90_000_000));
            Ok(Refused::new(line, pass))
        })?;
        silent(device)?;
    }
    Ok(())
}

/// The first triangle spans more than 16-bit indices reach, so every vertex of the strip would be copied out.
#[test]
fn more_vertices_than_can_be_gathered() -> Result<()> {
    on_each(is_bare_es2, |device| {
        let attributes = device.caps().limits.shader.attributes;
        let inputs: String = (0..attributes).map(|index| format!("@location({index}) a{index}: f32, ")).collect();
        let sum: String = (0..attributes).map(|index| format!(" + a{index}")).collect();
        let wgsl = format!(
            "@vertex fn place({inputs}) -> @builtin(position) vec4f {{ return vec4f(){sum}; }}
            @fragment fn fill() -> @location(0) vec4f {{ return vec4f(1.0); }}"
        );
        let stream =
            (0..attributes).fold(VertexLayout::new(4), |it, index| it.attribute(index, VertexFormat::Float32, 0));
        let desc = PipelineDesc::new(compile("wide", &wgsl)).label("wide").stream(stream);
        let pipeline = device.create_pipeline(desc.topology(Topology::TriangleStrip).target(RGBA))?;
        let vertices = device.create_buffer(BufferDesc::new("vertices", 4 * 70_001).vertices())?;
        let count = (1 << 26) / attributes / 3 + 10;
        let mut indices = vec![0u32; count as usize];
        indices[1] = 70_000;
        let indices = device.create_indices("strip", &indices)?;
        nothing_runs(device, "wide", "vertices must be copied out", |device| {
            let mut pass = pass_with(device, pipeline)?;
            pass.set_vertices(0, vertices);
            pass.set_indices(indices);
            let ((), line) = at!(pass.draw_indexed(0..count));
            Ok(Refused::new(line, pass))
        })
    })
}

/// Without extensions an explicit level takes an atlas, which is half as wide again as its texture.
#[test]
fn an_atlas_that_does_not_fit() -> Result<()> {
    on_each(is_bare_es2, |device| {
        let pipeline = device.create_pipeline(reads("sample_level").target(RGBA))?;
        let sampler = device.create_sampler(SamplerDesc::new("linear", Filter::Linear))?;
        let widest = device.caps().limits.texture_size;
        let mut group = |width| {
            let texture = device.create_texture(TextureDesc::new("strip", RGBA, width, 1).mipmaps())?;
            device.create_group(read_group("sample_level", texture, &[sampler]))
        };
        let (narrow, wide) = (group(4)?, group(widest)?);
        nothing_runs(device, "sample_level", "side by side", |device| {
            let mut pass = pass_with(device, pipeline)?;
            Sweep::unit([2, 2]).draw(&mut pass, pipeline, narrow);
            pass.set_group(1, wide);
            let ((), line) = at!(pass.draw(0..3));
            Ok(Refused::new(line, pass))
        })
    })
}

/// A pipeline, and a group that gives it level 0 and level 1 of the texture.
fn two_views(device: &mut Device, texture: Texture) -> Result<(Pipeline, Group)> {
    let shader = compile("two views", TWO_VIEWS);
    let group = GroupDesc::new(&shader, 0).texture(0, texture.levels(0..1)).texture(1, texture.levels(1..2));
    let group = device.create_group(group)?;
    Ok((device.create_pipeline(PipelineDesc::new(shader).label("two views").target(RGBA))?, group))
}

#[test]
fn two_ranges_of_a_compressed_texture() -> Result<()> {
    on_each(
        |setup| !is_es2(setup),
        |device| {
            let format =
                if device.caps().backend() == BackendKind::Gl3 { Format::Bc4Unorm } else { Format::Etc2Rgb8Unorm };
            let blocks = device.create_texture(TextureDesc::new("blocks", format, 8, 8).levels(2))?;
            let (pipeline, group) = two_views(device, blocks)?;
            nothing_runs(device, "two views", "two ranges of one compressed texture", |device| {
                let mut pass = pass_with(device, pipeline)?;
                pass.set_group(0, group);
                let ((), line) = at!(pass.draw(0..3));
                Ok(Refused::new(line, pass))
            })
        },
    )
}

/// The second view is read from a copy, which is made before the submission runs and must not be filled then.
#[test]
fn a_draw_sees_what_earlier_steps_have_written_to_a_copied_texture() -> Result<()> {
    on_each(
        |_| true,
        |device| {
            let source = device.create_texture(TextureDesc::new("source", RGBA, 2, 2).mipmaps().target())?;
            let (pipeline, group) = two_views(device, source)?;
            let (mut work, mut pictures) = (Vec::<Work>::new(), Vec::new());
            for expected in [tone(1), tone(2)] {
                let picture = device.create_texture(TextureDesc::new("picture", RGBA, 1, 1).target())?;
                let clear = device.pass(PassDesc::new("clear").color(source).clear(color(expected)))?;
                let mut read = device.pass(over_ground(picture))?;
                read.set_pipeline(pipeline);
                read.set_group(0, group);
                read.draw(0..3);
                work.extend([clear.into(), Work::generate_mipmaps(source), read.into()]);
                pictures.push((picture, expected));
            }
            device.submit(work)?;
            pictures.into_iter().try_for_each(|(picture, expected)| {
                Picture::new(1, device.read_texture(picture)?).expect(|_, _| expected)
            })
        },
    )
}
