//! Screens and windows with more or fewer than 24 bits.

use super::{SIZE, Screen, Shown};
use crate::drivers::swiftshader;
use crate::harness::{CHOICE, choice_of, for_every_setup, is_apart, run_apart, silent};
use anyhow::{Context, Result, ensure};
use tercet::{BackendKind, DeviceDesc, OpenError};

/// Each backend shows the picture, or does not open and lets the next one show it. It may give two reasons: a fault of
/// lavapipe's, and, for those in `without_format`, that the window has no format for them.
fn shows_at_depth(screen_depth: u8, window_depth: u8, without_format: &[BackendKind]) -> Result<()> {
    let screen = Screen::start(screen_depth)?;
    let shows = |desc: DeviceDesc| {
        let (mut device, shown) = Shown::on(screen.window_of_depth(SIZE, window_depth)?, desc)?;
        shown.shows(&mut device, SIZE, 100)?;
        shown.resize(&mut device, [75, 20])?;
        shown.shows(&mut device, [75, 20], 200)?;
        silent(&mut device)
    };
    for_every_setup(|setup| match shows(setup.desc()) {
        Err(error) if error.is::<OpenError>() => {
            let why = error.to_string();
            let lacks_format = without_format.contains(&setup.backend) && why.contains("no colour format");
            ensure!(lacks_format || why.contains("driver shows nothing"), why);
            shows(setup.desc().backend(BackendKind::Gles3)).context("on the next backend")
        }
        shown => shown,
    });
    Ok(())
}

/// wgpu has no format of 16 bits, and an old Mesa offers Vulkan none.
#[test]
fn a_screen_of_16_bits_shows_the_nearest_colours() -> Result<()> {
    shows_at_depth(16, 16, &[BackendKind::Wgpu, BackendKind::Vulkan])
}

/// wgpu has no format with the channels in X11's order.
#[test]
fn a_screen_of_30_bits_shows_the_same_colours() -> Result<()> {
    shows_at_depth(30, 30, &[BackendKind::Wgpu])
}

/// The shader writes an alpha of a quarter.
#[test]
fn a_window_with_alpha_is_opaque() -> Result<()> {
    shows_at_depth(24, 32, &[])
}

/// An old lavapipe cannot show it.
#[test]
fn a_window_with_alpha_is_opaque_on_swiftshader() -> Result<()> {
    if is_apart() {
        return shows_at_depth(24, 32, &[]);
    }
    let manifest = swiftshader()?;
    if let Some(chosen) = choice_of(|setup| matches!(setup.backend, BackendKind::Wgpu | BackendKind::Vulkan)) {
        let variables = [(CHOICE, chosen.as_str()), ("VK_DRIVER_FILES", &manifest), ("VK_ICD_FILENAMES", &manifest)];
        run_apart(&["is_opaque_on_swiftshader"], &variables)?;
    }
    Ok(())
}
