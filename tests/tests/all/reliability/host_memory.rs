//! Each large allocation on the CPU fails in turn. The call must say `OutOfMemory`, and work when it is made again.
//!
//! An allocation that cannot fail aborts the process instead.

use crate::harness::{compile, drawn, for_every_setup, silent};
use anyhow::{Result, bail, ensure};
use std::cell::Cell;
use tercet::*;
use tercet_tests::drawing::*;
use tercet_tests::texels::tone;

const LARGE: usize = 200 << 10;

thread_local! {
    /// How many more large allocations this thread gets before one fails.
    static GRANTS: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Asked by the allocator.
pub(super) fn runs_out(size: usize) -> bool {
    let Some(left) = GRANTS.get().filter(|_| size >= LARGE) else { return false };
    GRANTS.set(left.checked_sub(1));
    left == 0
}

/// A device keeps memory for later calls, so on a shared one they might need none.
fn on_new_devices(test: impl Fn(&mut Device) -> Result<()>) {
    for_every_setup(|setup| {
        let mut device = tercet::open(setup.desc())?;
        test(&mut device)?;
        silent(&mut device)
    });
}

/// Fails the first large allocation of `call`, then the second, until it needs no more. Adds to `failures`.
fn persist<T>(failures: &mut usize, mut call: impl FnMut() -> Result<T, Error>) -> Result<T> {
    for granted in 0.. {
        GRANTS.set(Some(granted));
        let result = call();
        match (result, GRANTS.take().is_none()) {
            (Err(error), true) if matches!(error.kind(), ErrorKind::OutOfMemory { .. }) => *failures += 1,
            (Ok(_), true) => bail!("the call swallowed the failure"),
            (result, _) => return Ok(result?),
        }
    }
    unreachable!()
}

#[test]
fn buffers_and_the_draws_that_convert_them() {
    const COUNT: u32 = 120_000;
    // The flat varying, the half floats, the index and the restarts each need an emulation on some GL.
    let text = |interpolation| {
        format!(
            "struct Out {{ @builtin(position) clip: vec4f, @location(0) {interpolation} color: vec4f }}
            @vertex fn place(@location(0) at: vec2f, @location(1) color: vec4f, @builtin(vertex_index) i: u32) -> Out {{
                return Out(vec4f(at, f32(i) * 1e-9, 1.0), color);
            }}
            @fragment fn shade(in: Out) -> @location(0) vec4f {{ return in.color; }}"
        )
    };
    let shaders = ["", "@interpolate(flat)"].map(|interpolation| compile("large.wgsl", &text(interpolation)));
    // As half floats: -1, 3 and 1. The last three vertices cover the target in white, and the rest draw nothing.
    let (low, high, one) = (0xbc00u16, 0x4200, 0x3c00);
    let mut vertices = vec![[0u16; 6]; COUNT as usize - 3];
    vertices.extend([[low, low], [high, low], [low, high]].map(|[x, y]| [x, y, one, one, one, one]));
    let vertices: &[u32] = bytemuck::cast_slice(&vertices);
    let mut indices: Vec<u32> = (0..COUNT - 3).collect();
    indices.extend([u32::MAX, COUNT - 3, COUNT - 2, COUNT - 1]);
    let short = vec![0u16; 200_001];
    on_new_devices(|device| {
        let failures = &mut 0;
        let vertex_buffer = persist(failures, || device.create_vertices("vertices", vertices))?;
        let index_buffer = persist(failures, || device.create_indices("indices", &indices))?;
        persist(failures, || device.create_indices("odd", &short))?;
        // So large that its summary is too.
        let huge = BufferDesc::new("huge", 16 << 20).indices(IndexFormat::U16);
        let huge = persist(failures, || device.create_buffer(huge.clone()))?;
        device.destroy(huge)?;
        ensure!(*failures >= 4);
        for shader in &shaders {
            let layout =
                VertexLayout::new(12).attribute(0, VertexFormat::Float16x2, 0).attribute(1, VertexFormat::Float16x4, 4);
            let desc = PipelineDesc::new(shader.clone()).stream(layout).topology(Topology::TriangleStrip).target(RGBA);
            let pipeline = device.create_pipeline(desc)?;
            let picture = persist(failures, || {
                drawn(device, pipeline, |pass| {
                    pass.set_vertices(0, vertex_buffer);
                    pass.set_indices(index_buffer);
                    pass.draw_indexed(0..COUNT + 1);
                })
            })?;
            picture.expect(|_, _| glam::Vec4::ONE)?;
        }
        if device.caps().has(Feature::Storage) {
            let desc = BufferDesc::new("storage", 4 * vertices.len() as u64).storage();
            let buffer = persist(failures, || device.create_buffer_with(desc.clone(), vertices))?;
            ensure!(persist(failures, || device.read_buffer(buffer))? == bytemuck::cast_slice::<_, u8>(vertices));
        }
        Ok(())
    });
}

#[test]
fn textures_and_their_read_backs() {
    use Format::{Bc1Unorm, R8Uint, R8Unorm, Rg16Float, Rgba8Unorm, Rgba32Uint};
    on_new_devices(|device| {
        for format in [Rgba8Unorm, R8Unorm, R8Uint, Rg16Float, Rgba32Uint, Bc1Unorm] {
            let (caps, failures) = (device.caps().format(format), &mut 0);
            if !caps.sample.is_available() {
                continue;
            }
            let edge = if format.is_compressed() { 1024 } else { 512 };
            let desc = TextureDesc::new("large", format, edge, edge).retained();
            let bytes = [1, 50, 3, 52].repeat(format.byte_size(desc.size) as usize / 4);
            let texture = persist(failures, || device.create_texture_with(desc.clone(), &bytes))?;
            if caps.copy.is_available() && !format.is_compressed() {
                let copy = persist(failures, || device.create_texture(desc.clone()))?;
                persist(failures, || device.submit([Work::copy_texture(texture, copy)]))?;
                ensure!(persist(failures, || device.read_texture(copy))? == bytes, "{format:?} differs");
                device.destroy(copy)?;
            }
            ensure!(*failures > 0);
            device.destroy(texture)?;
        }

        // Writing over the first level makes the core keep what the others were generated from.
        let (failures, bytes) = (&mut 0, vec![7; 4 * 512 * 512]);
        let texture =
            device.create_texture_with(TextureDesc::new("levels", RGBA, 512, 512).levels(2).retained(), &bytes)?;
        persist(failures, || device.write_texture(texture, &bytes))?;
        ensure!(*failures > 0 && device.read_texture(texture)? == bytes);
        Ok(())
    });
}

#[test]
fn recorded_uniforms() {
    let bytes = vec![0; 1 << 20];
    on_new_devices(|device| {
        let (filler, failures) = (device.create_pipeline(quads("fill").target(RGBA))?, &mut 0);
        let picture = persist(failures, || {
            drawn(device, filler, |pass| {
                pass.set_uniform_bytes(FIRST_UNIFORM, &bytes);
                Quad::new(WHOLE, tone(1)).draw(pass);
            })
        })?;
        ensure!(*failures > 0);
        picture.expect(|_, _| tone(1))
    });
}
