//! A screen with no window system, on Mesa's own GBM and EGL. `tests/stand-ins/kms` acts as the kernel's cards.
//!
//! The stand-in is loaded as a process starts, so each test runs itself again in another.

#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]

use crate::harness::{gl_setups, is_apart, run_apart, silent, this_test};
use anyhow::{Result, ensure};
use std::path::PathBuf;
use tercet::glam::vec4;
use tercet::*;
use tercet_tests::drawing::{Quad, quads};

const PICTURE: &str = "picture from CRTC 11 to connector 21, 64x48 at 60";
const CONSOLE: &str = "console from CRTC 11 to connector 21, 80x60 at 60";
const ORANGE: [u8; 3] = [255, 153, 51];

/// The folder that stands for `/dev/dri`.
struct Cards {
    folder: PathBuf,
    pictures_seen: u32,
}

fn on_stand_in(test: fn(&mut Cards) -> Result<()>) -> Result<()> {
    if is_apart() {
        return test(&mut Cards { folder: std::env::var("STAND_IN_DRI")?.into(), pictures_seen: 0 });
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().canonicalize()?;
    let library = std::env::current_exe()?.with_file_name("libtercet_kms_stand_in.so");
    let variables = [
        ("LD_PRELOAD", &*library.to_string_lossy()),
        ("STAND_IN_DRI", &*path.to_string_lossy()),
        ("GBM_ALWAYS_SOFTWARE", "1"),
        // A dumb buffer has no fence, so drawing must be over when the swap returns.
        ("LP_NUM_THREADS", "0"),
    ];
    run_apart(&[&this_test(), "--exact"], &variables).map(drop)
}

impl Cards {
    /// Replaces the cards with one for each line of behaviours.
    fn install(&self, cards: &[&str]) -> Result<()> {
        for entry in std::fs::read_dir(&self.folder)? {
            std::fs::remove_file(entry?.path())?;
        }
        for (number, behaviours) in cards.iter().enumerate() {
            std::fs::write(self.folder.join(format!("card{number}")), format!("{behaviours}\n"))?;
        }
        Ok(())
    }

    /// Checks what the card has been told since the last call.
    fn expect_log(&self, lines: &[&str]) -> Result<()> {
        let path = self.folder.join("log");
        let log = std::fs::read_to_string(&path).unwrap_or_default();
        ensure!(log.lines().eq(lines.iter().copied()), "expected {lines:#?}, and the log has:\n{log}");
        Ok(std::fs::write(path, "")?)
    }

    /// Presents an orange corner on a shade of blue, and checks every pixel that the card then has to show. The window
    /// is `scale` times as small as the screen.
    fn present(&mut self, device: &mut Device, screen: &Screen, scale: u32) -> Result<()> {
        let blue = (10 + 3 * self.pictures_seen) as u8;
        let pipeline = device.create_pipeline(quads("fill").target(device.window_format()))?;
        let mut pass = device.pass(PassDesc::window().clear(Color::new(0.0, 0.2, f32::from(blue) / 255.0, 1.0)))?;
        pass.set_pipeline(pipeline);
        Quad::new(Rect::new(0, 0, 5, 3), vec4(1.0, 0.6, 0.2, 1.0)).draw(&mut pass);
        device.submit([pass])?;

        let shown = std::fs::read(self.folder.join(format!("shown-{}", self.pictures_seen)))?;
        self.pictures_seen += 1;
        let [width, height] = screen.size();
        ensure!(shown.len() as u32 == 4 * width * height);
        for (index, &[b, g, r, _]) in (0..).zip(shown.as_chunks().0) {
            let (x, y) = (index % width, index / width);
            let expected = if x < 5 * scale && y < 3 * scale { ORANGE } else { [0, 51, blue] };
            ensure!([r, g, b] == expected, "({x}, {y}) is {:?}, not {expected:?}", [r, g, b]);
        }
        Ok(())
    }
}

fn open_on(screen: &Screen) -> Result<Device, OpenError> {
    tercet::open(DeviceDesc::new().backend(BackendKind::Gles2).window(screen.window()))
}

#[test]
fn each_picture_reaches_the_screen_by_a_flip_and_the_console_comes_back() -> Result<()> {
    on_stand_in(|cards| {
        cards.install(&["draws_only", "unplugged", ""])?;
        let screen = Screen::open(ScreenDesc::new())?;
        ensure!((screen.connector(), screen.size(), screen.refresh_rate()) == ("HDMI-A-1", [64, 48], 60));
        for setup in gl_setups() {
            let mut device = tercet::open(setup.desc().window(screen.window()))?;
            cards.expect_log(&[])?;
            // More than the surface has buffers.
            (0..5).try_for_each(|_| cards.present(&mut device, &screen, 1))?;
            device.resize_window(device.window()?, 32, 24)?;
            cards.present(&mut device, &screen, 2)?;
            silent(&mut device)?;
            drop(device);
            cards.expect_log(&[PICTURE, "flip", "flip", "flip", "flip", "flip", CONSOLE])?;
        }
        Ok(())
    })
}

#[test]
fn a_screen_outlasts_suspending_blanking_and_a_change_of_backend() -> Result<()> {
    on_stand_in(|cards| {
        cards.install(&["blanks"])?;
        let screen = Screen::open(ScreenDesc::new())?;
        let mut device = tercet::open(DeviceDesc::new().window(screen.window()))?;
        (0..2).try_for_each(|_| cards.present(&mut device, &screen, 1))?;
        // The screen is blanked under this frame, which was drawn straight into the surface and goes with it.
        let pass = device.pass(PassDesc::window())?;
        device.submit([pass])?;
        (0..2).try_for_each(|_| cards.present(&mut device, &screen, 1))?;
        cards.expect_log(&[PICTURE, "flip", CONSOLE, PICTURE, "flip"])?;

        ensure!(open_on(&screen).unwrap_err().to_string().contains("already shows a window"));
        for backend in [BackendKind::Vulkan, BackendKind::Wgpu] {
            let refusal = tercet::open(DeviceDesc::new().backend(backend).window(screen.window())).unwrap_err();
            ensure!(refusal.to_string().contains("only the GL backends"), "{refusal}");
        }
        device.suspend(device.window()?)?;
        cards.expect_log(&[CONSOLE])?;
        device.resume(device.window()?)?;
        cards.present(&mut device, &screen, 1)?;
        tercet::recover(&mut device, DeviceDesc::new().backend(BackendKind::Gles2))?;
        cards.present(&mut device, &screen, 1)?;
        // The device keeps the screen.
        drop(screen);
        drop(device);
        cards.expect_log(&[PICTURE, CONSOLE, PICTURE, CONSOLE])
    })
}

#[test]
fn the_connector_and_the_mode_can_be_chosen() -> Result<()> {
    on_stand_in(|cards| {
        let any = ScreenDesc::new;
        for (card, desc, log) in [
            ("", any().size(40, 30), ["picture from CRTC 11 to connector 21, 40x30 at 60", CONSOLE]),
            ("", any().connector("hdmi-a-2"), ["picture from CRTC 10 to connector 22, 32x24 at 60", "CRTC 10 off"]),
            (
                "composite",
                any().card("/dev/dri/card0"),
                ["picture from CRTC 10 to connector 20, 24x16 at 50", "CRTC 10 off"],
            ),
        ] {
            cards.install(&[card])?;
            let screen = Screen::open(desc)?;
            cards.present(&mut open_on(&screen)?, &screen, 1)?;
            cards.expect_log(&log)?;
        }
        Ok(())
    })
}

#[test]
fn each_reason_for_no_picture_is_named_with_its_way_out() -> Result<()> {
    on_stand_in(|cards| {
        let any = ScreenDesc::new;
        for (installed, desc, words) in [
            (&[][..], any(), "no card that drives a screen at /dev/dri; turn on"),
            (&["draws_only"], any(), "no card that drives a screen at /dev/dri; turn on"),
            (&[""], any().card("/dev/dri/card7"), "at /dev/dri/card7"),
            (&["draws_only", "forbidden"], any(), "no permission to open /dev/dri/card1; add the user"),
            (&["unplugged", "busy"], any(), "/dev/dri/card1 has another DRM master"),
            (&["unplugged", "draws_only"], any(), "no screen is connected to HDMI-A-1 or HDMI-A-2"),
            (&["composite"], any().connector("HDMI-A-2"), "no screen is connected to HDMI-A-2;"),
            (&[""], any().connector("HDMI-1"), "no connector `HDMI-1`; there is Composite-1, HDMI-A-1, HDMI-A-2"),
            (&[""], any().size(0, 9), "on HDMI-A-1 has no mode of 0x9; it has 80x60, 64x48, 40x30"),
        ] {
            cards.install(installed)?;
            let message = Screen::open(desc).unwrap_err().to_string();
            ensure!(message.contains(words), "{message}");
        }

        cards.install(&["refuses_modes"])?;
        let screen = Screen::open(any())?;
        let mut device = open_on(&screen)?;
        // More often than the surface has buffers to lose.
        for _ in 0..5 {
            let message = cards.present(&mut device, &screen, 1).unwrap_err().to_string();
            ensure!(message.contains("/dev/dri/card0 cannot set the mode of HDMI-A-1"), "{message}");
        }
        drop(device);
        cards.expect_log(&[])
    })
}
