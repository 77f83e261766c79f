//! What a window really shows, read from the X server.

mod depths;
mod direct;
mod resizes;
mod screen;

pub use direct::passes_keep_depth_and_samples;
pub use screen::Screen;

use crate::harness::{Setup, compile, for_every_setup, setups, silent};
use anyhow::{Context, Result, ensure};
use screen::XWindow;
use std::sync::{Arc, LazyLock};
use tercet::backend::Fault;
use tercet::{
    Device, DeviceDesc, ErrorKind, Format, PassDesc, Pipeline, PipelineDesc, Place, PresentMode, Shader, TextureDesc,
    Window, WindowDesc,
};
use tercet_tests::drawing::inside;

pub const SIZE: [u32; 2] = [61, 43];

static GRADIENT: LazyLock<Shader> = LazyLock::new(|| {
    let wgsl = "
        var<immediate> blue: f32;
        @vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
            return vec4f(f32(i / 2u) * 4.0 - 1.0, f32(i % 2u) * 4.0 - 1.0, 0.5, 1.0);
        }
        @fragment fn fill(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return vec4f(vec3f(floor(at.xy) * vec2f(2.0, 3.0) + 20.0, blue) / 255.0, 0.25);
        }";
    compile("gradient", wgsl)
});

pub fn gradient(blue: u8) -> impl Fn(u32, u32) -> [u8; 3] {
    move |x, y| [20 + 2 * x as u8, 20 + 3 * y as u8, blue]
}

/// A window, and how to fill it.
pub struct Shown {
    pub x: Arc<XWindow>,
    pub window: Window,
    pipeline: Pipeline,
}

impl Shown {
    pub fn open(screen: &Arc<Screen>, setup: Setup) -> Result<(Device, Self)> {
        Self::on(screen.window(SIZE)?, setup.desc())
    }

    pub fn on(x: Arc<XWindow>, desc: DeviceDesc) -> Result<(Device, Self)> {
        let mut device = tercet::open(desc.window(WindowDesc::new(x.clone(), SIZE[0], SIZE[1])))?;
        let pipeline = device.create_pipeline(PipelineDesc::new(GRADIENT.clone()).target(device.window_format()))?;
        let shown = Self { x, window: device.window()?, pipeline };
        Ok((device, shown))
    }

    fn pass(&self, device: &mut Device, blue: u8) -> Result<tercet::Pass, tercet::Error> {
        let mut pass = device.pass(PassDesc::to_window(self.window))?;
        self.fill(&mut pass, blue);
        Ok(pass)
    }

    fn fill(&self, pass: &mut tercet::Pass, blue: u8) {
        pass.set_pipeline(self.pipeline);
        pass.set_uniform_bytes(Place::Immediates, &f32::from(blue).to_le_bytes());
        pass.draw(0..3);
    }

    pub fn draw(&self, device: &mut Device, blue: u8) -> Result<(), tercet::Error> {
        let pass = self.pass(device, blue)?;
        device.submit([pass])
    }

    pub fn resize(&self, device: &mut Device, size: [u32; 2]) -> Result<()> {
        self.x.resize(size)?;
        Ok(device.resize_window(self.window, size[0], size[1])?)
    }

    /// Draws one frame, which must be the whole picture.
    pub fn shows(&self, device: &mut Device, size: [u32; 2], blue: u8) -> Result<()> {
        self.draw(device, blue)?;
        self.x.expect(size, gradient(blue))
    }
}

fn with_a_window(test: impl Fn(&mut Device, &Shown, &Arc<Screen>) -> Result<()>) {
    let screen = Screen::start(24).unwrap();
    for_every_setup(|setup| {
        let (mut device, shown) = Shown::open(&screen, setup)?;
        test(&mut device, &shown, &screen)?;
        silent(&mut device)
    });
}

#[test]
fn a_window_follows_its_size_mode_and_suspension() {
    with_a_window(|device, shown, _| {
        shown.shows(device, SIZE, 10).context("at first")?;
        for (size, blue) in [([90, 70], 30), ([17, 55], 50), (SIZE, 70)] {
            shown.resize(device, size)?;
            shown.shows(device, size, blue).context("after a resize")?;
        }

        device.resize_window(shown.window, 0, 0)?;
        shown.draw(device, 80).context("while minimised")?;
        device.resize_window(shown.window, SIZE[0], SIZE[1])?;
        shown.shows(device, SIZE, 90).context("after being minimised")?;

        for (mode, blue) in [(PresentMode::Immediate, 110), (PresentMode::Mailbox, 130), (PresentMode::Vsync, 150)] {
            device.set_present_mode(shown.window, mode)?;
            (0..10).try_for_each(|_| shown.draw(device, 0))?;
            shown.shows(device, SIZE, blue).with_context(|| format!("in {mode:?}"))?;
        }

        device.suspend(shown.window)?;
        shown.draw(device, 170)?;
        device.finish()?;
        shown.x.expect(SIZE, gradient(150)).context("while suspended")?;
        device.resume(shown.window)?;
        shown.shows(device, SIZE, 190).context("after resuming")
    });
}

#[test]
fn a_scissor_counts_from_the_top_left_of_a_window_and_of_a_smaller_target() {
    let rect = tercet::Rect::new(5, 3, 20, 9);
    let expected = |x, y| if inside(rect, x, y) { gradient(40)(x, y) } else { [0; 3] };
    with_a_window(|device, shown, _| {
        let target = device.create_texture(TextureDesc::new("small", Format::Rgba8Unorm, 30, 14).target())?;
        let mut passes = [device.pass(PassDesc::new("small").color(target))?, device.pass(PassDesc::window())?];
        for pass in &mut passes {
            pass.set_scissor(rect);
            shown.fill(pass, 40);
        }
        device.submit(passes)?;
        for (texel, at) in device.read_texture(target)?.chunks(4).zip(0..) {
            ensure!(texel[..3] == expected(at % 30, at / 30), "texel {at} is {texel:?}");
        }
        shown.x.expect(SIZE, expected)
    });
}

/// As when a resize is reported before the server has made it, or the server refuses it.
#[test]
fn a_size_that_the_surface_does_not_have_does_no_harm() {
    with_a_window(|device, shown, _| {
        device.resize_window(shown.window, SIZE[0], 2 * SIZE[1])?;
        (0..3).try_for_each(|_| shown.draw(device, 10))?;
        device.resize_window(shown.window, SIZE[0], SIZE[1])?;
        shown.shows(device, SIZE, 30)
    });
}

#[test]
fn one_submission_fills_a_linear_window_and_an_srgb_one_with_depth_and_samples() {
    let encode = |linear: u8| (255.0 * (1.055 * (f64::from(linear) / 255.0).powf(1.0 / 2.4) - 0.055)).round() as u8;
    with_a_window(|device, linear, screen| {
        let (x, caps) = (screen.window([33, 50])?, device.caps());
        let samples = if caps.has(tercet::Feature::Multisampling) { 4 } else { 1 };
        let has_srgb = caps.format(Format::Rgba8Srgb).target.is_available();
        let desc = WindowDesc::new(x.clone(), 33, 50).depth(Format::Depth16).samples(samples).srgb();
        let window = match device.create_window(desc) {
            Err(error) if !has_srgb && error.kind().is_refusal() => return linear.shows(device, SIZE, 40),
            window => window?,
        };
        let desc = PipelineDesc::new(GRADIENT.clone()).target(Format::Rgba8Srgb).depth(Format::Depth16);
        let srgb = Shown { x, window, pipeline: device.create_pipeline(desc.samples(samples))? };

        let passes = [linear.pass(device, 40)?, srgb.pass(device, 100)?];
        device.submit(passes)?;
        linear.x.expect(SIZE, gradient(40)).context("linear")?;
        srgb.x.expect([33, 50], |x, y| gradient(100)(x, y).map(encode)).context("sRGB")?;

        device.destroy(srgb.window)?;
        linear.shows(device, SIZE, 60).context("after the other window has gone")
    });
}

#[test]
fn a_swapchain_that_is_out_of_date_suboptimal_or_lost_shows_the_next_frame() {
    use Fault::{OutOfDateAtAcquire, OutOfDateAtPresent, SuboptimalAtAcquire, SuboptimalAtPresent, SurfaceLost};
    with_a_window(|device, shown, _| {
        let faults = [OutOfDateAtAcquire, OutOfDateAtPresent, SuboptimalAtAcquire, SuboptimalAtPresent, SurfaceLost];
        for (fault, blue) in faults.into_iter().zip((20..).step_by(20)) {
            let can_meet = device.inject(fault);
            ensure!(can_meet || device.caps().backend() != tercet::BackendKind::Vulkan, "{fault:?} was not injected");
            match shown.draw(device, 0) {
                Err(error) if fault == SurfaceLost && *error.kind() == ErrorKind::SurfaceLost => {
                    device.suspend(shown.window)?;
                    device.resume(shown.window)?;
                }
                drawn => drawn?,
            }
            shown.shows(device, SIZE, blue).with_context(|| format!("after {fault:?}"))?;
        }
        Ok(())
    });
}

#[test]
fn one_window_moves_through_every_backend() -> Result<()> {
    let (screen, setups) = (Screen::start(24)?, setups());
    let (mut device, shown) = Shown::open(&screen, setups[0])?;
    for (setup, blue) in setups.iter().chain(setups.iter().rev()).zip((10..).step_by(10)) {
        tercet::recover(&mut device, setup.desc()).with_context(|| format!("moving to {setup}"))?;
        shown.shows(&mut device, SIZE, blue).with_context(|| format!("on {setup}"))?;
        silent(&mut device)?;
    }
    Ok(())
}
