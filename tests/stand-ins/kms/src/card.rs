//! A card's answers.
//!
//! | Connector | State | Modes | CRTC |
//! |---|---|---|---|
//! | Composite-1 | Unknown | 24x16 | Either |
//! | HDMI-A-1 | Connected | 80x60, 64x48 (preferred), and 40x30 at 75 and 60 Hz | The second, which shows the console |
//! | HDMI-A-2 | Connected | 32x24 | Only the first, which is off |
//!
//! Its file holds the dumb buffers, which Mesa maps, and after them the event of a page flip. The flip is done once the
//! program has read that.

use crate::files::{acts, folder};
use drm_ffi::*;
use libc::{EACCES, EBUSY, EINVAL, ENOENT, EOPNOTSUPP, c_int, c_void};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Mutex;

const CRTCS: [u32; 2] = [10, 11];
/// Each has the encoder whose number is ten more.
const CONNECTORS: [u32; 3] = [20, 21, 22];
const CONSOLE: u32 = 99;
const BUFFER_BYTES: u64 = 1 << 16;
const EVENT_OFFSET: u64 = 1 << 28;

type Answer = Result<(), c_int>;

struct State {
    buffers: u32,
    framebuffers: BTreeMap<u32, drm_mode_fb_cmd>,
    last_framebuffer: u32,
    /// None while the console is shown, or nothing.
    shown: Option<Picture>,
    due: Option<Picture>,
    pictures: u32,
    flips: u32,
}

/// A framebuffer, and what it held when it was handed over.
struct Picture {
    framebuffer: u32,
    pixels: Vec<u8>,
}

static STATE: Mutex<State> = Mutex::new(State {
    buffers: 0,
    framebuffers: BTreeMap::new(),
    last_framebuffer: CONSOLE,
    shown: None,
    due: None,
    pictures: 0,
    flips: 0,
});

/// # Safety
/// `descriptor` is open on the card at `path`, and `argument` is what request `number` takes.
pub(crate) unsafe fn ioctl(path: &Path, descriptor: c_int, number: u8, argument: *mut c_void) -> Answer {
    // SAFETY: by the caller. The file is not closed here.
    let file = ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) });
    let mut card = Card { path, file: &file, state: &mut STATE.lock().unwrap() };
    card.check_pictures();
    // SAFETY: by the caller. The numbers are those of drm.h.
    unsafe {
        match number {
            0x0C => capability(&mut *argument.cast()),
            0x11 => Err(if card.acts("busy") { EACCES } else { EINVAL }),
            0xA0.. if card.acts("draws_only") => Err(EOPNOTSUPP),
            0xA0 => card.resources(&mut *argument.cast()),
            0xA1 => crtc(&mut *argument.cast()),
            0xA2 => card.set_crtc(&*argument.cast()),
            0xA6 => encoder(&mut *argument.cast()),
            0xA7 => card.connector(&mut *argument.cast()),
            0xAE => card.add_framebuffer(&mut *argument.cast()),
            0xAF => card.remove_framebuffer(*argument.cast()),
            0xB0 => card.flip(&*argument.cast()),
            0xB2 => card.create_dumb(&mut *argument.cast()),
            0xB3 => map_dumb(&mut *argument.cast()),
            // Destroying a dumb buffer.
            0xB4 => Ok(()),
            _ => Err(EINVAL),
        }
    }
}

struct Card<'a> {
    path: &'a Path,
    file: &'a File,
    state: &'a mut State,
}

fn log(line: &str) {
    let mut log = File::options().create(true).append(true).open(folder().unwrap().join("log")).unwrap();
    writeln!(log, "{line}").unwrap();
}

/// Answers with a list as the kernel does: its length always, and its items if there is room.
///
/// # Safety
/// `address` has room for `count` items.
unsafe fn list<T: Copy>(items: &[T], address: u64, count: &mut u32) {
    if !items.is_empty() && *count as usize >= items.len() {
        // SAFETY: by the caller.
        unsafe { std::ptr::copy_nonoverlapping(items.as_ptr(), address as *mut T, items.len()) };
    }
    *count = items.len() as u32;
}

fn mode(hdisplay: u16, vdisplay: u16, vrefresh: u32) -> drm_mode_modeinfo {
    drm_mode_modeinfo { hdisplay, vdisplay, vrefresh, ..Default::default() }
}

fn capability(asked: &mut drm_get_cap) -> Answer {
    asked.value = (asked.capability == u64::from(DRM_CAP_DUMB_BUFFER)).into();
    Ok(())
}

fn crtc(crtc: &mut drm_mode_crtc) -> Answer {
    if crtc.crtc_id == CRTCS[1] {
        *crtc = drm_mode_crtc { fb_id: CONSOLE, mode_valid: 1, mode: mode(80, 60, 60), ..*crtc };
    }
    Ok(())
}

fn possible_crtcs(connector: u32) -> u32 {
    if connector == CONNECTORS[2] { 0b01 } else { 0b11 }
}

fn encoder(encoder: &mut drm_mode_get_encoder) -> Answer {
    let connector = encoder.encoder_id - 10;
    encoder.possible_crtcs = possible_crtcs(connector);
    encoder.crtc_id = if connector == CONNECTORS[1] { CRTCS[1] } else { 0 };
    Ok(())
}

fn map_dumb(buffer: &mut drm_mode_map_dumb) -> Answer {
    buffer.offset = u64::from(buffer.handle) * BUFFER_BYTES;
    Ok(())
}

impl Card<'_> {
    fn acts(&self, behaviour: &str) -> bool {
        acts(self.path, behaviour)
    }

    /// # Safety
    /// The lists have room for their counts.
    unsafe fn resources(&self, asked: &mut drm_mode_card_res) -> Answer {
        let connectors = &CONNECTORS[self.acts("unplugged").into()..];
        // SAFETY: by the caller.
        unsafe {
            list(&CRTCS, asked.crtc_id_ptr, &mut asked.count_crtcs);
            list(connectors, asked.connector_id_ptr, &mut asked.count_connectors);
            list(&CONNECTORS.map(|connector| connector + 10), asked.encoder_id_ptr, &mut asked.count_encoders);
        }
        Ok(())
    }

    /// # Safety
    /// The lists have room for their counts.
    unsafe fn connector(&self, asked: &mut drm_mode_get_connector) -> Answer {
        const CONNECTED: u32 = 1;
        const DISCONNECTED: u32 = 2;
        const UNKNOWN: u32 = 3;
        let preferred = drm_mode_modeinfo { type_: DRM_MODE_TYPE_PREFERRED, ..mode(64, 48, 60) };
        let index = asked.connector_id - CONNECTORS[0];
        let (connection, modes) = match index {
            0 => (UNKNOWN, vec![mode(24, 16, 50)]),
            _ if self.acts("unplugged") || self.acts("composite") => (DISCONNECTED, vec![]),
            1 => (CONNECTED, vec![mode(80, 60, 60), preferred, mode(40, 30, 75), mode(40, 30, 60)]),
            _ => (CONNECTED, vec![mode(32, 24, 60)]),
        };
        asked.connection = connection;
        asked.connector_type = if index == 0 { DRM_MODE_CONNECTOR_Composite } else { DRM_MODE_CONNECTOR_HDMIA };
        asked.connector_type_id = index.max(1);
        asked.encoder_id = if index == 1 { asked.connector_id + 10 } else { 0 };
        // SAFETY: by the caller.
        unsafe {
            list(&modes, asked.modes_ptr, &mut asked.count_modes);
            list(&[asked.connector_id + 10], asked.encoders_ptr, &mut asked.count_encoders);
        }
        Ok(())
    }

    fn create_dumb(&mut self, buffer: &mut drm_mode_create_dumb) -> Answer {
        self.state.buffers += 1;
        buffer.handle = self.state.buffers;
        // Wider than a row, as on real cards.
        buffer.pitch = buffer.width * buffer.bpp / 8 + 64;
        buffer.size = BUFFER_BYTES;
        assert!(u64::from(buffer.pitch * buffer.height) <= BUFFER_BYTES);
        if self.file.metadata().unwrap().len() < EVENT_OFFSET {
            self.file.set_len(EVENT_OFFSET).unwrap();
        }
        Ok(())
    }

    fn add_framebuffer(&mut self, framebuffer: &mut drm_mode_fb_cmd) -> Answer {
        if (framebuffer.depth, framebuffer.bpp) != (24, 32) || framebuffer.handle > self.state.buffers {
            return Err(EINVAL);
        }
        self.state.last_framebuffer += 1;
        framebuffer.fb_id = self.state.last_framebuffer;
        self.state.framebuffers.insert(framebuffer.fb_id, *framebuffer);
        assert!(self.state.framebuffers.len() <= 3, "framebuffers are leaked");
        Ok(())
    }

    fn remove_framebuffer(&mut self, framebuffer: u32) -> Answer {
        let mut held = self.state.shown.iter().chain(&self.state.due);
        assert!(held.all(|picture| picture.framebuffer != framebuffer), "a framebuffer in use is removed");
        self.state.framebuffers.remove(&framebuffer).map(drop).ok_or(ENOENT)
    }

    /// Its rows, with nothing between them.
    fn pixels(&self, framebuffer: u32) -> Vec<u8> {
        let drm_mode_fb_cmd { width, height, pitch, handle, .. } = self.state.framebuffers[&framebuffer];
        let mut bytes = vec![0; (pitch * height) as usize];
        self.file.read_exact_at(&mut bytes, u64::from(handle) * BUFFER_BYTES).unwrap();
        bytes.chunks(pitch as usize).flat_map(|row| &row[..4 * width as usize]).copied().collect()
    }

    fn take_picture(&mut self, framebuffer: u32) -> Picture {
        let pixels = self.pixels(framebuffer);
        std::fs::write(folder().unwrap().join(format!("shown-{}", self.state.pictures)), &pixels).unwrap();
        self.state.pictures += 1;
        Picture { framebuffer, pixels }
    }

    /// Ends a flip whose event has been read, and checks that nothing has drawn to a picture that the card holds.
    fn check_pictures(&mut self) {
        if self.state.due.is_some() && self.file.stream_position().unwrap() > EVENT_OFFSET {
            self.state.shown = self.state.due.take();
        }
        for picture in self.state.shown.iter().chain(&self.state.due) {
            assert!(self.pixels(picture.framebuffer) == picture.pixels, "a picture is drawn to while it is shown");
        }
    }

    /// # Safety
    /// The list of connectors is as long as its count.
    unsafe fn set_crtc(&mut self, asked: &drm_mode_crtc) -> Answer {
        assert!(self.state.due.is_none(), "the event of a flip is left unread");
        let drm_mode_crtc { crtc_id, fb_id, mode: drm_mode_modeinfo { hdisplay, vdisplay, vrefresh, .. }, .. } = *asked;
        if asked.mode_valid == 0 {
            self.state.shown = None;
            log(&format!("CRTC {crtc_id} off"));
            return Ok(());
        }
        assert_eq!(asked.count_connectors, 1);
        // SAFETY: by the caller.
        let connector = unsafe { *(asked.set_connectors_ptr as *const u32) };
        let is_refused = self.acts("refuses_modes") && fb_id != CONSOLE;
        if is_refused || possible_crtcs(connector) & 1 << (crtc_id - CRTCS[0]) == 0 {
            return Err(EINVAL);
        }
        self.state.shown = (fb_id != CONSOLE).then(|| self.take_picture(fb_id));
        let what = if fb_id == CONSOLE { "console" } else { "picture" };
        log(&format!("{what} from CRTC {crtc_id} to connector {connector}, {hdisplay}x{vdisplay} at {vrefresh}"));
        Ok(())
    }

    fn flip(&mut self, asked: &drm_mode_crtc_page_flip) -> Answer {
        assert_eq!(asked.flags, DRM_MODE_PAGE_FLIP_EVENT, "a flip waits for the refresh, and says when it is done");
        if self.state.due.is_some() {
            return Err(EBUSY);
        }
        self.state.flips += 1;
        if self.acts("blanks") && self.state.flips == 2 {
            self.state.shown = None;
        }
        if self.state.shown.is_none() {
            return Err(EINVAL);
        }
        self.state.due = Some(self.take_picture(asked.fb_id));
        log("flip");
        // A `drm_event_vblank`: the type, the length, and at the end the CRTC.
        let event = [DRM_EVENT_FLIP_COMPLETE, 32, 0, 0, 0, 0, 0, asked.crtc_id].map(u32::to_ne_bytes);
        self.file.write_all_at(event.as_flattened(), EVENT_OFFSET).unwrap();
        self.file.seek(SeekFrom::Start(EVENT_OFFSET)).unwrap();
        Ok(())
    }
}
