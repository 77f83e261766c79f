//! Acts as the kernel's side of KMS, so that a `Screen` runs on real GBM, EGL and `kms_swrast` with no card.
//!
//! Load it with `LD_PRELOAD`. The folder that `STAND_IN_DRI` names takes the place of `/dev/dri`, and no DRM ioctl
//! reaches the kernel. Each file there is a card, and starts with a line of behaviours, with commas between:
//!
//! | Behaviour | The card |
//! |---|---|
//! | `draws_only` | has no KMS |
//! | `forbidden` | may not be opened |
//! | `busy` | has another master |
//! | `unplugged` | has no screen connected, and no composite socket |
//! | `composite` | has no screen connected, but for what may be on its composite socket |
//! | `blanks` | has its CRTC turned off before the second page flip |
//! | `refuses_modes` | sets no mode but the console's |
//!
//! Otherwise it is as `card.rs` describes. It writes what it is told to show to `log` in the folder, and the pixels to
//! `shown-N`. It ends the process where a real card would tear, blank or hang.

// `ioctls.rs` knows the registers of these.
#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]

mod card;
mod files;
mod ioctls;

#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;

extern "C" fn start() {
    if files::folder().is_some() {
        ioctls::trap();
    }
}
