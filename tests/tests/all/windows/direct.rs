//! A window shows what a texture would hold, whether passes draw straight into it or their picture is copied.

use super::{SIZE, Screen};
use crate::harness::{CHOICE, Setup, choice_of, for_every_setup, is_apart, run_apart, silent};
use anyhow::{Context, Result, ensure};
use std::sync::Arc;
use tercet::glam::{Vec4, vec4};
use tercet::*;
use tercet_tests::drawing::{GROUND, Quad, color, inside, quads};

const RED: Vec4 = vec4(0.9, 0.1, 0.002, 0.25);
const GREEN: Vec4 = vec4(0.004, 0.8, 0.3, 0.5);

/// Shapes that come out differently if anything is upside down.
struct Scene {
    fill: Pipeline,
    culled: Pipeline,
    facing: Pipeline,
    place: Pipeline,
    slopes: Option<Pipeline>,
    /// One that marks the stencil, and one that draws only there.
    stencil: Option<[Pipeline; 2]>,
    translucent: Pipeline,
    reads_alpha: Pipeline,
}

impl Scene {
    fn new(device: &mut Device, format: Format, depth: Format) -> Result<Self> {
        let has_slopes = device.caps().has(Feature::Derivatives);
        let plain = |entry| quads(entry).target(format).depth(depth);
        let blended = |blend| quads("fill").target(ColorTarget::new(format).blend(blend)).depth(depth);
        let stenciled = |face| plain("fill").depth(DepthState::new(depth).stencil(StencilState::new(face)));
        let mut create = |desc| device.create_pipeline(desc);
        let mut stencil = None;
        if depth.has_stencil() {
            let mark = stenciled(StencilFace::new(Compare::Always).pass(StencilOp::Replace));
            stencil = Some([create(mark)?, create(stenciled(StencilFace::new(Compare::Equal)))?]);
        }
        Ok(Self {
            fill: create(plain("fill"))?,
            culled: create(plain("fill").cull(Cull::Back))?,
            facing: create(plain("facing"))?,
            place: create(plain("place"))?,
            slopes: has_slopes.then(|| create(plain("slopes"))).transpose()?,
            stencil,
            translucent: create(blended(Blend::ALPHA))?,
            reads_alpha: create(blended(Blend::both(BlendEquation::add(BlendFactor::DstAlpha, BlendFactor::Zero))))?,
        })
    }

    /// Two passes to `target` around one elsewhere. The second ends with a draw by `last`.
    fn draw(&self, device: &mut Device, target: PassDesc, last: Pipeline) -> Result<()> {
        let cell = |x: u32, y: u32, color| Quad::new(Rect::new(10 * x + 1, 8 * y + 1, 8, 6), color);
        let mut first = device.pass(target.clone().clear(color(GROUND)))?;
        first.set_stencil_reference(5);
        first.set_pipeline(self.fill);
        // Its edges run through the centres of pixels.
        Quad { edges: vec4(1.5, 1.5, 8.5, 6.5), ..cell(0, 0, RED) }.draw(&mut first);
        cell(1, 0, RED).at_depth(0.3).draw(&mut first);
        for (pipeline, y) in [(self.culled, 1), (self.facing, 2)] {
            first.set_pipeline(pipeline);
            cell(0, y, GREEN).draw(&mut first);
            cell(1, y, GREEN).reversed().draw(&mut first);
        }
        for (pipeline, y) in [(Some(self.place), 0), (self.slopes, 1), (self.stencil.map(|[mark, _]| mark), 2)] {
            first.set_pipeline(pipeline.unwrap_or(self.fill));
            cell(2, y, vec4(0.2, 0.5, 0.0, 1.0)).draw(&mut first);
        }

        let other = device.create_texture(TextureDesc::new("other", Format::Rgba8Unorm, 9, 5).target())?;
        let between = device.pass(PassDesc::new("other").color(other))?;

        let mut second = device.pass(target.keep())?;
        second.set_pipeline(self.fill);
        Quad::new(Rect::new(14, 3, 6, 5), GREEN).at_depth(0.4).draw(&mut second);
        if let Some([_, test]) = self.stencil {
            second.set_stencil_reference(5);
            second.set_pipeline(test);
            Quad::new(Rect::new(24, 19, 9, 9), RED).at_depth(0.2).draw(&mut second);
        }
        second.set_viewport(Rect::new(33, 2, 20, 12));
        second.set_scissor(Rect::new(36, 4, 20, 7));
        second.set_pipeline(self.place);
        Quad::new(Rect::new(0, 0, SIZE[0], SIZE[1]), RED).draw(&mut second);
        second.set_pipeline(last);
        Quad::new(Rect::new(0, 0, 30, SIZE[1]), RED).at_depth(0.1).draw(&mut second);
        Ok(device.submit([first, between, second])?)
    }
}

/// Whether the driver is known to have WebGPU's fill rule in a window. llvmpipe has it only with clip control.
fn is_known_to_draw_directly(setup: Setup, device: &Device) -> Option<bool> {
    let name = &device.caps().adapter.name;
    match setup.backend {
        BackendKind::Vulkan | BackendKind::Wgpu => Some(false),
        _ if name.contains("softpipe") => Some(true),
        _ if name.contains("llvmpipe") && setup.bare => Some(false),
        BackendKind::Gl3 | BackendKind::Gles3 if name.contains("llvmpipe") => Some(true),
        _ => None,
    }
}

fn shows_what_a_texture_holds(screen: &Arc<Screen>, setup: Setup, is_srgb: bool) -> Result<()> {
    let (x, depth) = (screen.window(SIZE)?, if setup.bare { Format::Depth16 } else { Format::Depth24Stencil8 });
    let window = WindowDesc::new(x.clone(), SIZE[0], SIZE[1]).depth(depth);
    let device = &mut tercet::open(setup.desc().window(if is_srgb { window.srgb() } else { window }))?;
    let format = device.window_format();
    let scene = Scene::new(device, format, depth)?;
    let texture = |format| TextureDesc::new("reference", format, SIZE[0], SIZE[1]).target();
    let reference = device.create_texture(texture(format))?;
    let reference_depth = device.create_texture(texture(depth).target_only())?;

    let shader_blends = device.caps().format(format).blend != Support::Native;
    let frames =
        [(scene.fill, false), (scene.reads_alpha, true), (scene.translucent, shader_blends), (scene.fill, false)];
    for (frame, (last, needs_copy)) in frames.into_iter().enumerate() {
        scene.draw(device, PassDesc::new("reference").color(reference).depth(reference_depth), last)?;
        let texels = device.read_texture(reference)?;
        let texels = texels.as_chunks::<4>().0;
        device.take_stats();
        scene.draw(device, PassDesc::window(), last)?;
        let copies = device.take_stats().window_copies;
        if let Some(can_draw_directly) = is_known_to_draw_directly(setup, device) {
            ensure!(copies == u64::from(needs_copy || !can_draw_directly), "frame {frame} took {copies} copies");
        }
        let expected = |x, y| std::array::from_fn(|channel| texels[(y * SIZE[0] + x) as usize][channel]);
        x.expect(SIZE, expected).with_context(|| format!("in frame {frame}, with {copies} copies"))?;
    }
    silent(device)
}

#[test]
fn a_window_shows_what_a_texture_holds() -> Result<()> {
    let screen = Screen::start(24)?;
    for_every_setup(|setup| {
        shows_what_a_texture_holds(&screen, setup, false).context("linear")?;
        shows_what_a_texture_holds(&screen, setup, true).context("sRGB")
    });
    Ok(())
}

/// Like the boards' GPUs, softpipe keeps one fill rule in memory, so it draws directly without clip control.
#[test]
fn without_clip_control_the_vertex_stage_turns_the_picture_over() -> Result<()> {
    let Some(chosen) = choice_of(|setup| setup.backend == BackendKind::Gles2).filter(|_| !is_apart()) else {
        return Ok(());
    };
    let variables = [(CHOICE, &chosen[..]), ("GALLIUM_DRIVER", "softpipe"), ("TERCET_DRIVER", "-GL_EXT_clip_control")];
    run_apart(&["a_window_shows_what_a_texture_holds", "windows::resizes::"], &variables).map(drop)
}

/// Two frames, whose second pass draws behind and beside what the first has drawn.
pub fn passes_keep_depth_and_samples(screen: &Arc<Screen>, setup: Setup) -> Result<()> {
    let (x, samples) = (screen.window(SIZE)?, if setup.backend == BackendKind::Gles2 { 1 } else { 4 });
    let window = WindowDesc::new(x.clone(), SIZE[0], SIZE[1]).depth(Format::Depth16).samples(samples);
    let device = &mut tercet::open(setup.desc().window(window))?;
    let pipeline = quads("fill").target(device.window_format()).depth(Format::Depth16).samples(samples);
    let pipeline = device.create_pipeline(pipeline)?;
    for top in [3, 20] {
        let (near, far) = (Rect::new(5, top, 20, 9), Rect::new(15, top + 4, 20, 9));
        let mut passes = [device.pass(PassDesc::window())?, device.pass(PassDesc::window().keep())?];
        let quads = [Quad::new(near, Vec4::X).at_depth(0.2), Quad::new(far, Vec4::Y).at_depth(0.7)];
        for (pass, quad) in passes.iter_mut().zip(quads) {
            pass.set_pipeline(pipeline);
            quad.draw(pass);
        }
        device.submit(passes)?;
        x.expect(SIZE, |x, y| match (inside(near, x, y), inside(far, x, y)) {
            (true, _) => [255, 0, 0],
            (false, true) => [0, 255, 0],
            (false, false) => [0; 3],
        })?;
    }
    silent(device)
}

#[test]
fn a_later_pass_keeps_a_windows_depth_and_samples() -> Result<()> {
    let screen = Screen::start(24)?;
    for_every_setup(|setup| passes_keep_depth_and_samples(&screen, setup));
    Ok(())
}
