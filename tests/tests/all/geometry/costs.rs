//! The calls and bytes that reach the driver, as its stand-in counts them.

use super::*;
use crate::egl_stand_ins::under;
use anyhow::ensure;

/// The draw calls, and the bytes written to buffers, since the last look.
fn take_counts() -> Result<[usize; 2]> {
    // SAFETY: it is the stand-in, whose functions have this type.
    unsafe {
        let library = libloading::Library::new("libEGL.so.1")?;
        let count = |name: &[u8]| library.get::<extern "C" fn() -> usize>(name).map(|take| take());
        Ok([count(b"take_draw_count")?, count(b"take_byte_count")?])
    }
}

/// Runs the calling test again, under the stand-in.
fn counted(test: fn(crate::harness::Setup) -> Result<()>) -> Result<()> {
    under("counts", "", &[BackendKind::Gles2], test)
}

#[test]
fn ten_thousand_sprites_are_two_calls_and_are_sent_once() -> Result<()> {
    counted(|setup| {
        let device = &mut tercet::open(setup.desc().no_extensions())?;
        let (mut mesh, target) = (sprites(device, 10_000)?, target(device)?);
        let frame = |device: &mut Device, mesh: &Mesh, instances: u32| {
            take_counts()?;
            mesh.submit(device, target, std::iter::once(0..instances))?;
            take_counts()
        };
        frame(device, &mesh, 10_000)?;
        assert_eq!(frame(device, &mesh, 10_000)?, [2, 0]);

        device.write_buffer(mesh.instances.buffer.at(6000), &[0; 64])?;
        let [calls, bytes] = frame(device, &mesh, 10_000)?;
        ensure!(calls == 2 && (1..8192).contains(&bytes), "{calls} calls and {bytes} bytes");

        // Each of four vertices has the instance's attributes and its number. The mesh is not sent again.
        device.write_buffer(mesh.instances, &vec![0; 10_000 * STRIDE])?;
        assert_eq!(frame(device, &mesh, 10_000)?, [2, 10_000 * 4 * (STRIDE + 4)]);

        // A large mesh is not copied.
        (mesh.indices, mesh.elements) = (Some(device.create_indices("large", &[0u16; 3000])?), 0..3000);
        frame(device, &mesh, 1)?;
        assert_eq!(frame(device, &mesh, 20)?, [20, 0]);
        Ok(())
    })
}

#[test]
fn a_small_write_sends_little_of_a_large_copy() -> Result<()> {
    const COUNT: u32 = 30_000;
    counted(|setup| {
        let device = &mut tercet::open(setup.desc().no_extensions())?;
        let (mut mesh, target) = (sprites(device, 1)?, target(device)?);
        let vertices = device.create_buffer(BufferDesc::new("large", STRIDE as u64 * u64::from(COUNT)).vertices())?;
        let restarting: Vec<u32> = (0..COUNT).map(|index| if index % 100 == 99 { u32::MAX } else { index }).collect();
        let indices = device.create_indices("large", &restarting)?;
        (mesh.vertices, mesh.indices, mesh.elements) = (vertices.into(), Some(indices), 0..COUNT);
        // Converted attributes and rewritten indices, and then gathered vertices.
        for is_flat in [false, true] {
            mesh.pipeline = pipeline(device, Topology::TriangleStrip, is_flat, VertexFormat::Snorm8x4)?;
            take_counts()?;
            mesh.submit(device, target, std::iter::once(0..1))?;
            let [_, whole] = take_counts()?;
            for buffer in [vertices, indices] {
                device.write_buffer(buffer.at(40_000), &[0; 64])?;
                take_counts()?;
                mesh.submit(device, target, std::iter::once(0..1))?;
                let [_, bytes] = take_counts()?;
                ensure!((1..whole / 50).contains(&bytes), "{bytes} bytes of {whole}, flat: {is_flat}");
            }
        }
        Ok(())
    })
}
