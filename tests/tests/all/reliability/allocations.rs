//! A steady frame makes no heap allocation in our code.

use super::host_memory::runs_out;
use crate::harness::on_every_backend;
use anyhow::{Result, ensure};
use std::alloc::{GlobalAlloc, Layout, System};
use std::backtrace::Backtrace;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use tercet::*;
use tercet_tests::drawing::*;
use tercet_tests::texels::tone;
use tercet_tests::{Survivor, wgsl};

thread_local! {
    /// Where this thread has allocated, while it is watched. Without a destructor, it needs no allocation itself.
    static SEEN: Cell<Option<ManuallyDrop<Vec<Backtrace>>>> = const { Cell::new(None) };
}

struct Watcher;

#[global_allocator]
static ALLOCATOR: Watcher = Watcher;

fn note() {
    // Taking the list stops the watch, so that the backtrace can allocate.
    if let Some(mut seen) = SEEN.take() {
        seen.push(Backtrace::force_capture());
        SEEN.set(Some(seen));
    }
}

// SAFETY: every call fails, or goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watcher {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note();
        if runs_out(layout.size()) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        note();
        if runs_out(size) {
            return std::ptr::null_mut();
        }
        // SAFETY: as above.
        unsafe { System.realloc(old, layout, size) }
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(old, layout) }
    }
}

/// The backtraces of what `work` allocates, but for what wgpu allocates inside its own calls.
pub(crate) fn our_allocations(work: impl FnOnce() -> Result<(), Error>) -> Result<Vec<String>> {
    SEEN.set(Some(ManuallyDrop::default()));
    let result = work();
    let seen = ManuallyDrop::into_inner(SEEN.take().unwrap());
    result?;
    let is_wgpu = |trace: &String| [": wgpu::", "<wgpu::", "wgpu_core::"].iter().any(|name| trace.contains(name));
    Ok(seen.iter().map(Backtrace::to_string).filter(|trace| !is_wgpu(trace)).collect())
}

#[test]
fn a_steady_frame_allocates_nothing() {
    on_every_backend(|device| {
        let (scene, target) = (Survivor::new(device, false)?, TextureDesc::new("overlay", RGBA, SIZE[0], SIZE[1]));
        let (copy, target) = (device.create_texture(target.clone())?, device.create_texture(target.target())?);
        let immediate = PipelineDesc::new(wgsl::immediate::shader()).fragment("plain").topology(Topology::Points);
        let (immediate, dots) =
            (device.create_pipeline(immediate.target(RGBA))?, device.create_pipeline(points("numbered"))?);
        let streamed = device.create_buffer(BufferDesc::new("streamed", 48).vertices().dynamic())?;
        let indices = device.create_indices("indices", &[0u16; 2])?;
        let frame = |device: &mut Device, number: u32| {
            scene.draw(device)?;
            device.write(streamed, &[vertex(centre(number % 20, 0), tone(number)); 2])?;
            device.write(indices, &[number as u16 % 2, 1])?;
            let mut pass = device.pass(over_ground(target))?;
            pass.push_debug_group("streamed");
            pass.set_pipeline(dots);
            pass.set_vertices(0, streamed);
            pass.set_indices(indices);
            pass.draw_indexed_instanced(0..2, 0, 0..3);
            pass.set_pipeline(immediate);
            for y in 0..10 {
                pass.set_scissor(row(y));
                pass.set_uniform_bytes(Place::Immediates, &[0; 128]);
                pass.draw(0..1);
            }
            device.submit([pass.into(), Work::copy_texture(target, copy)])?;
            device.take_stats();
            Ok(())
        };
        (0..20).try_for_each(|number| frame(device, number))?;
        let found = our_allocations(|| (20..24).try_for_each(|number| frame(device, number)))?;
        ensure!(found.is_empty(), "{} allocations in four frames, the first at\n{}", found.len(), found[0]);
        ensure!(!our_allocations(|| device.create_indices("new", &[0u16]).map(drop))?.is_empty(), "the watch is blind");
        Ok(())
    });
}
