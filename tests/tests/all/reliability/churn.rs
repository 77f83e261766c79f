//! Creating and destroying resources in every frame leaves memory flat.
//!
//! It reads glibc's count of the heap in use, which covers the drivers too, and on Mesa the GPU's memory.

use super::setting;
use crate::harness::{for_every_setup, is_apart, run_apart};
use anyhow::bail;
use tercet::*;
use tercet_tests::drawing::*;
use tercet_tests::texels::tone;

/// The heap is read this many times. The first quarter is for caches to fill.
const READINGS: u64 = 20;
/// For the allocator's own caches. It does not rise with the number of frames.
const SLACK: usize = 16 << 10;
/// glibc counts what these hold as in use.
const NO_THREAD_CACHES: (&str, &str) = ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");

fn heap_in_use() -> usize {
    // SAFETY: it takes no argument and only reads the allocator's counters.
    let counts = unsafe { libc::mallinfo2() };
    counts.uordblks + counts.hblkhd
}

/// Makes everything for one picture, draws it, and destroys it all while it may be in flight.
fn frame(device: &mut Device, number: u64, pipelines: &mut [Pipeline; 2]) -> Result<(), Error> {
    if number.is_multiple_of(50) {
        device.destroy(pipelines[0])?;
        pipelines[0] = device.create_pipeline(points("plain"))?;
    }
    let edge = 4 + number as u32 % 5;
    let texture = device.create_texture(TextureDesc::new("texture", RGBA, edge, 4).levels(2))?;
    device.write_texture(texture, &[90; 128][..16 * edge as usize])?;
    let target = device.create_texture(TextureDesc::new("target", RGBA, edge, edge).target())?;
    let sampler = device.create_sampler(SamplerDesc::new("sampler", Filter::Nearest).wrap(Wrap::Repeat))?;
    let group = device.create_group(read_group("sample_2d", texture, &[sampler]))?;
    let vertices = device.create_vertices("vertices", &[vertex(centre(3, 3), tone(0))])?;
    let indices = device.create_indices("indices", &[0u32])?;

    let mut pass = device.pass(over_ground(target))?;
    Sweep::unit([edge; 2]).draw(&mut pass, pipelines[1], group);
    pass.set_pipeline(pipelines[0]);
    pass.set_vertices(0, vertices);
    pass.set_indices(indices);
    pass.draw_indexed(0..1);
    device.submit([pass])?;
    if number.is_multiple_of(3) {
        let abandoned = device.start_texture_read(target)?;
        device.destroy(abandoned)?;
    }
    device.destroy(group)?;
    device.destroy(sampler)?;
    [texture, target].into_iter().try_for_each(|texture| device.destroy(texture))?;
    [vertices, indices].into_iter().try_for_each(|buffer| device.destroy(buffer))
}

/// `TERCET_FRAMES` sets the length.
#[test]
fn memory_stays_flat() {
    // Other tests allocate too, so it runs again in a process of its own.
    if !is_apart() {
        return println!("{}", run_apart(&["memory_stays_flat"], &[NO_THREAD_CACHES]).unwrap());
    }
    let frames = setting("TERCET_FRAMES", 600);
    for_every_setup(|setup| {
        // Vulkan's validation layer keeps a history, which grows.
        let mut device = tercet::open(setup.desc().validation(false))?;
        let mut pipelines =
            [device.create_pipeline(points("plain"))?, device.create_pipeline(reads("sample_2d").target(RGBA))?];
        let mut heap = Vec::with_capacity(READINGS as usize);
        // wgpu's pools reach their full size at a moment that varies from run to run. A leak grows in every round.
        for frames in [frames, 2 * frames, 4 * frames] {
            heap.clear();
            let stretch = frames.div_ceil(READINGS);
            for reading in 0..READINGS {
                (0..stretch).try_for_each(|number| frame(&mut device, reading * stretch + number, &mut pipelines))?;
                device.finish()?;
                heap.push(heap_in_use());
            }
            let quarters: Vec<_> = heap.chunks(heap.len() / 4).collect();
            let (early, late) = (*quarters[1].iter().max().unwrap(), *quarters[3].iter().min().unwrap());
            println!("{setup}: {early} bytes in use in the second quarter of {frames} frames, and {late} in the last");
            if late <= early + SLACK {
                return Ok(());
            }
        }
        bail!("the heap grows: {heap:?}")
    });
}
