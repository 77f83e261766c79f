//! What a phone's or a board's GPU needs: pre-rotation, lazy memory, and passes that can overlap.

use super::acting;
use crate::harness::{compile, silent};
use crate::windows::{SIZE, Screen, Shown, gradient, passes_keep_depth_and_samples};
use anyhow::{Context, Result, ensure};
use std::sync::atomic::Ordering::SeqCst;
use tercet::{BackendKind, Color, Format, GroupDesc, PassDesc, PipelineDesc, TextureDesc};
use tercet_vulkan_stand_in::Act;

const VULKAN: &[BackendKind] = &[BackendKind::Vulkan];

#[test]
fn the_picture_is_turned_as_the_surface_asks() -> Result<()> {
    acting(&[Act::Rotated, Act::NeverSuboptimal], VULKAN, |setup, controls| {
        let (mut device, shown) = Shown::open(&Screen::start(24)?, setup)?;
        let [width, height] = SIZE;
        // In the order of Vulkan's flags: 0 to 3 clockwise quarter turns, and the same after a mirror.
        for transform in [0, 2, 1, 3, 4, 6, 5, 7] {
            controls.transform.store(1 << transform, SeqCst);
            let size = if transform % 2 == 1 { [height, width] } else { SIZE };
            device.resize_window(shown.window, size[0], size[1])?;
            let blue = 30 * transform;
            shown.draw(&mut device, blue)?;
            let expected = |x, y| {
                let (right, below) = (width - 1 - x, height - 1 - y);
                let (x, y) = [(x, y), (y, right), (right, below), (below, x)][usize::from(transform % 4)];
                gradient(blue)(if transform >= 4 { size[0] - 1 - x } else { x }, y)
            };
            shown.x.expect(SIZE, expected).with_context(|| format!("with transform {transform}"))?;
        }
        silent(&mut device)
    })
}

#[test]
fn a_windows_depth_and_samples_take_lazy_memory() -> Result<()> {
    acting(&[Act::LazyMemory], VULKAN, |setup, controls| {
        passes_keep_depth_and_samples(&Screen::start(24)?, setup)?;
        let count = controls.lazy_allocations.load(SeqCst);
        ensure!(count == 2, "{count} allocations were lazy");
        Ok(())
    })
}

const READERS: &str = "
    @group(0) @binding(0) var drawn: texture_2d<f32>;
    struct Varyings { @builtin(position) position: vec4f, @location(0) color: vec4f }
    fn corner(i: u32) -> vec4f { return vec4f(f32(i / 2u) * 4.0 - 1.0, f32(i % 2u) * 4.0 - 1.0, 0.5, 1.0); }
    @vertex fn cover(@builtin(vertex_index) i: u32) -> Varyings { return Varyings(corner(i), vec4f()); }
    @vertex fn read_early(@builtin(vertex_index) i: u32) -> Varyings {
        return Varyings(corner(i), textureLoad(drawn, vec2u(), 0));
    }
    @fragment fn pass_on(in: Varyings) -> @location(0) vec4f { return in.color; }
    @fragment fn read_late(in: Varyings) -> @location(0) vec4f { return textureLoad(drawn, vec2u(), 0); }";

/// Synchronisation validation is on, and reports a read that does not wait.
#[test]
fn only_a_vertex_stage_that_reads_textures_waits_for_the_pass_before() -> Result<()> {
    /// Vulkan's bits for the four stages of fragment work, and for the vertex shader.
    const FRAGMENT_WORK: u32 = 0x780;
    const VERTEX_SHADER: u32 = 0x8;
    acting(&[], VULKAN, |setup, controls| {
        let (device, shader) = (&mut tercet::open(setup.desc())?, compile("readers", READERS));
        let desc = TextureDesc::new("picture", Format::Rgba8Unorm, 1, 1).target();
        for (vertex, fragment, waiting) in [("cover", "read_late", 0), ("read_early", "pass_on", VERTEX_SHADER)] {
            let (drawn, target) = (device.create_texture(desc.clone())?, device.create_texture(desc.clone())?);
            let group = device.create_group(GroupDesc::new(&shader, 0).texture(0, drawn))?;
            device.finish()?;
            controls.waiting_stages.store(0, SeqCst);
            let pipeline = PipelineDesc::new(shader.clone()).vertex(vertex).fragment(fragment).target(desc.format);
            let first = device.pass(PassDesc::new("first").color(drawn).clear(Color::WHITE))?;
            let mut second = device.pass(PassDesc::new("second").color(target))?;
            second.set_pipeline(device.create_pipeline(pipeline)?);
            second.set_group(0, group);
            second.draw(0..3);
            device.submit([first, second])?;
            let found = controls.waiting_stages.load(SeqCst) & !FRAGMENT_WORK;
            ensure!(found == waiting, "with `{vertex}` the stages {found:#x} wait");
            ensure!(device.read_texture(target)? == [255; 4]);
        }
        silent(device)
    })
}
