//! What flat varyings cost on GL, what is refused, and stages from stored materials.

use crate::gl_refusals::{Refused, nothing_runs, pass_with};
use crate::harness::{compile, drawn, gl_setups, on, on_every_backend};
use anyhow::{Context, Result, ensure};
use tercet::glam::{Vec4, vec2};
use tercet::*;
use tercet_tests::drawing::*;
use tercet_tests::texels::tone;
use tercet_tests::wgsl;

/// A pipeline for lines that uses every attribute. All but the first make up a flat varying, and `position` may read
/// their `sum`.
fn with_every_attribute(device: &mut Device, ty: &str, position: &str, per_instance: bool) -> Result<Pipeline, Error> {
    let locations = 1..device.caps().limits.shader.attributes;
    let inputs: String = locations.clone().map(|index| format!("@location({index}) a{index}: {ty}, ")).collect();
    let sum: String = locations.clone().map(|index| format!(" + a{index}.x")).collect();
    let wgsl = format!(
        "struct Varyings {{ @builtin(position) position: vec4f, @location(0) @interpolate(flat) sum: f32 }}
        @vertex fn place(@location(0) at: vec4f, {inputs}) -> Varyings {{
            let sum = 0.0{sum};
            return Varyings({position}, sum);
        }}
        @fragment fn fill(in: Varyings) -> @location(0) vec4f {{ return vec4f(in.sum); }}"
    );
    let mut terms = locations.fold(VertexLayout::new(4), |it, index| it.attribute(index, VertexFormat::Float32, 0));
    terms.per_instance = per_instance;
    let desc = PipelineDesc::new(compile("full", &wgsl)).label("full").topology(Topology::Lines).target(RGBA);
    device.create_pipeline(desc.stream(VertexLayout::new(16).attribute(0, VertexFormat::Float32x4, 0)).stream(terms))
}

/// Runs `test` where flat lines are drawn from a copy.
fn where_emulated(test: impl Fn(&mut Device) -> Result<()> + Sync) -> Result<()> {
    let is_native = |device: &Device| device.caps().feature(Feature::FlatVaryings) == Support::Native;
    gl_setups().try_for_each(|setup| {
        on(setup, |device| if is_native(device) { Ok(()) } else { test(device) }).with_context(|| setup.to_string())
    })
}

#[test]
fn only_a_large_per_vertex_attribute_that_other_outputs_read_too_takes_another_slot() -> Result<()> {
    where_emulated(|device| {
        with_every_attribute(device, "vec3f", "at", false)?;
        with_every_attribute(device, "vec3f", "at + sum", true)?;
        with_every_attribute(device, "vec2f", "at + sum", false)?;
        let error = with_every_attribute(device, "vec3f", "at + sum", false).err().context("nothing was refused")?;
        let needed = format!("it needs {} vertex attributes", 2 * device.caps().limits.shader.attributes - 1);
        ensure!(error.kind().is_refusal() && error.to_string().contains(&needed), "{error}");
        Ok(())
    })
}

#[test]
fn more_vertices_than_can_be_copied_are_refused() -> Result<()> {
    let wgsl = "
        struct Varyings { @builtin(position) position: vec4f, @location(0) @interpolate(flat) tone: f32 }
        @vertex fn place(@builtin(vertex_index) i: u32, @location(0) x: f32) -> Varyings {
            return Varyings(vec4f(f32(i) + x), f32(i));
        }
        @fragment fn fill(in: Varyings) -> @location(0) vec4f { return vec4f(in.tone); }";
    where_emulated(|device| {
        // ES 2 cannot count so many vertices of lines.
        let (topology, count) = match device.caps().backend() {
            BackendKind::Gles2 => (Topology::TriangleStrip, 12_000_002),
            _ => (Topology::LineStrip, 18_000_001),
        };
        let desc = PipelineDesc::new(compile("long", wgsl)).label("long").topology(topology);
        let pipeline = device.create_pipeline(desc.target(RGBA))?;
        let vertices = device.create_buffer(BufferDesc::new("long", 4 * u64::from(count)).vertices())?;
        nothing_runs(device, "long", "first vertex the draw's 36000000 vertices must be copied out", |device| {
            let mut pass = pass_with(device, pipeline)?;
            pass.set_vertices(0, vertices);
            let ((), line) = (pass.draw(0..count), line!());
            Ok(Refused::new(line, pass))
        })?;
        Ok(device.destroy(vertices)?)
    })
}

/// Draws a line along one row, then a triangle over everything, each with a colour for each vertex.
fn takes_the_first_vertex(device: &mut Device, vertex_stage: &Shader, fragment_stage: &Shader) -> Result<()> {
    let corners = [vec2(-2.0, 2.5), vec2(60.0, 2.5), vec2(-2.0, -1.0), vec2(60.0, -1.0), vec2(-2.0, 40.0)];
    let vertices: Vec<_> = corners.into_iter().zip(0..).map(|(corner, index)| vertex(corner, tone(index))).collect();
    let vertices = device.create_vertices("vertices", &vertices)?;
    let cases: [(_, _, (Rect, Vec4)); 2] =
        [(Topology::Lines, 0..2, (row(2), tone(0))), (Topology::Triangles, 2..5, (WHOLE, tone(2)))];
    for (topology, range, expected) in cases {
        let desc = PipelineDesc::new(fragment_stage.clone()).vertex_shader(vertex_stage.clone()).topology(topology);
        let pipeline = device.create_pipeline(desc.vertex("plain_flat").fragment("shade_flat").target(RGBA))?;
        let found = drawn(device, pipeline, |pass| {
            pass.set_vertices(0, vertices);
            pass.draw(range);
        })?;
        found.expect(painted(&[expected]))?;
    }
    Ok(())
}

fn stored_mesh() -> Shader {
    Material::from_bytes(include_bytes!("../materials/v1/mesh.tercet")).unwrap().shader("default").unwrap()
}

#[test]
fn a_file_of_version_1_takes_the_first_vertex() {
    let stored = stored_mesh();
    on_every_backend(|device| takes_the_first_vertex(device, &stored, &stored));
}

#[test]
fn a_stage_of_version_1_works_with_a_current_one_or_is_refused() {
    let (stored, current) = (stored_mesh(), wgsl::mesh::shader());
    on_every_backend(|device| {
        for (vertex_stage, fragment_stage) in [(&stored, &current), (&current, &stored)] {
            let result = takes_the_first_vertex(device, vertex_stage, fragment_stage);
            if device.caps().backend() == BackendKind::Gles2 {
                let error = result.err().context("nothing was refused")?;
                ensure!(error.to_string().contains("compile both again"), "{error}");
            } else {
                result?;
            }
        }
        Ok(())
    });
}
