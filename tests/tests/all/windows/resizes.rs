//! The first frame after a resize fills the window, in whichever order the window and the device learn of it.

use super::{SIZE, with_a_window};
use anyhow::Context;

const SIZES: [[u32; 2]; 3] = [[90, 70], [17, 75], SIZE];

/// As under a window manager, which grants a request later.
#[test]
fn a_resize_that_is_reported_before_it_happens() {
    with_a_window(|device, shown, _| {
        for (size, blue) in SIZES.into_iter().zip([30, 50, 70]) {
            device.resize_window(shown.window, size[0], size[1])?;
            shown.draw(device, 0)?;
            device.finish()?;
            shown.x.resize(size)?;
            shown.shows(device, size, blue).with_context(|| format!("at {size:?}"))?;
        }
        Ok(())
    });
}

/// As when a frame is drawn before the event is read. Until then the old picture is stretched.
#[test]
fn a_resize_that_happens_before_it_is_reported() {
    with_a_window(|device, shown, _| {
        shown.shows(device, SIZE, 10)?;
        for (size, blue) in SIZES.into_iter().zip([30, 70, 110]) {
            shown.x.resize(size)?;
            shown.draw(device, blue)?;
            let stretched = shown.x.expect_channels(size, |_, _| [None, None, Some(blue)]);
            stretched.with_context(|| format!("before {size:?} is reported"))?;
            device.resize_window(shown.window, size[0], size[1])?;
            shown.shows(device, size, blue + 20).with_context(|| format!("at {size:?}"))?;
        }
        Ok(())
    });
}
