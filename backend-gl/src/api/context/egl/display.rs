//! EGL displays: the window's, or one for each GPU.
//!
//! A display is one object for all in the process who ask for it alike, and `eglTerminate` ends it for them all. A
//! window's must end before its connection closes: NVIDIA's Wayland driver crashes otherwise, and a later connection
//! may get the same address. So Tercet asks for one of its own where it can, and ends only one that it has initialised.

use super::library::{Egl, attribute_list};
use crate::api::context::native::raw_display;
use glutin_egl_sys::egl::{self, types::EGLDisplay};
use raw_window_handle::RawDisplayHandle;
use std::collections::HashSet;
use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};
use std::sync::{Arc, Mutex, PoisonError};
use tercet_renderer_core::WindowHandle;
use tercet_renderer_core::backend::{BackendError, BackendResult, OpenOptions, Overrides};

const PLATFORM_XCB: u32 = 0x31DC;
const PLATFORM_XCB_SCREEN: u32 = 0x31DE;
const PLATFORM_SURFACELESS: u32 = 0x31DD;

/// Each owned display, once for each of its users. Holding the lock also keeps two threads from starting a driver at
/// once.
static OWNED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    /// Others use it, or it has no connection, so it is never ended.
    Shared,
    /// EGL counts its users, with `EGL_KHR_display_reference`.
    Counted,
    /// Tercet initialised it, and its last device ends it.
    Owned,
}

pub(super) struct Display {
    pub egl: &'static Egl,
    pub raw: EGLDisplay,
    pub version: (i32, i32),
    /// Whether it came from `eglGetPlatformDisplayEXT`, which decides how its windows are named.
    pub is_platform: bool,
    /// The window whose connection it borrows.
    pub window: Option<Arc<dyn WindowHandle>>,
    /// The library's and the display's.
    extensions: HashSet<String>,
    sharing: Sharing,
}

/// The window's display. Without a window, one for each GPU, or else the first other one that needs no window.
pub(super) fn open_all(options: &OpenOptions) -> Vec<BackendResult<Display>> {
    let egl = match Egl::get() {
        Ok(egl) => egl,
        Err(error) => return vec![Err(error)],
    };
    let mut owned = OWNED.lock().unwrap_or_else(PoisonError::into_inner);
    let overrides = &options.overrides;
    let client = Client { egl, extensions: egl.extensions(egl::NO_DISPLAY, overrides), overrides };
    let Some(window) = &options.window else { return client.headless_displays() };
    let display = client.window_display(window, &owned);
    owned.extend(display.iter().filter(|it| it.sharing == Sharing::Owned).map(|it| it.raw as usize));
    vec![display]
}

/// The library, before it has a display.
struct Client<'a> {
    egl: &'static Egl,
    extensions: HashSet<String>,
    overrides: &'a Overrides,
}

impl Client<'_> {
    fn has_platform(&self, name: &str) -> bool {
        let mut names = ["KHR", "EXT", "MESA"].into_iter().map(|vendor| format!("EGL_{vendor}_platform_{name}"));
        names.any(|name| self.extensions.contains(&name)) && self.egl.GetPlatformDisplayEXT.is_loaded()
    }

    fn headless_displays(&self) -> Vec<BackendResult<Display>> {
        let open = |platform, native| {
            // SAFETY: it is one of EGL's own devices, or nothing.
            let raw = unsafe { self.platform_display(platform, native, &[]) }?;
            self.initialize(raw, true, Sharing::Shared)
        };
        let mut displays: Vec<_> = self.devices().into_iter().map(|it| open(egl::PLATFORM_DEVICE_EXT, it)).collect();
        if displays.iter().all(Result::is_err) && self.has_platform("surfaceless") {
            displays.push(open(PLATFORM_SURFACELESS, null_mut()));
        }
        if displays.iter().all(Result::is_err) {
            // SAFETY: null stands for the default display.
            let default = unsafe { self.plain_display(null_mut()) };
            displays.push(default.and_then(|raw| self.initialize(raw, false, Sharing::Shared)));
        }
        displays
    }

    fn devices(&self) -> Vec<*mut c_void> {
        let has = |name| self.extensions.contains(name);
        let can_list = has("EGL_EXT_device_base") || has("EGL_EXT_device_enumeration");
        if !can_list || !self.has_platform("device") {
            return Vec::new();
        }
        let mut count = 0;
        // SAFETY: the first call only counts, and the second writes no more than that many.
        let devices = unsafe {
            self.egl.QueryDevicesEXT(0, null_mut(), &mut count);
            let mut devices = vec![std::ptr::null(); count.max(0) as usize];
            self.egl.QueryDevicesEXT(count, devices.as_mut_ptr(), &mut count);
            devices
        };
        devices.into_iter().filter(|device| !device.is_null()).map(<*const c_void>::cast_mut).collect()
    }

    fn window_display(&self, window: &Arc<dyn WindowHandle>, owned: &[usize]) -> BackendResult<Display> {
        let address = |pointer: Option<NonNull<c_void>>| pointer.map_or(null_mut(), NonNull::as_ptr);
        let (name, platform, native, screen) = match raw_display(&**window)? {
            RawDisplayHandle::Xlib(x) => {
                let screen = [egl::PLATFORM_X11_SCREEN_EXT, x.screen as u32];
                ("x11", egl::PLATFORM_X11_EXT, address(x.display), Some(screen))
            }
            RawDisplayHandle::Xcb(x) => {
                ("xcb", PLATFORM_XCB, address(x.connection), Some([PLATFORM_XCB_SCREEN, x.screen as u32]))
            }
            RawDisplayHandle::Wayland(it) => ("wayland", egl::PLATFORM_WAYLAND_EXT, it.display.as_ptr(), None),
            RawDisplayHandle::Gbm(it) => ("gbm", egl::PLATFORM_GBM_MESA, it.gbm_device.as_ptr(), None),
            RawDisplayHandle::Android(_) | RawDisplayHandle::Ohos(_) | RawDisplayHandle::Windows(_) => {
                ("default", egl::NONE, null_mut(), None)
            }
            other => return Err(BackendError::Unsupported(format!("EGL cannot draw to a display like {other:?}"))),
        };
        let is_platform = self.has_platform(name);
        if platform == PLATFORM_XCB && !is_platform {
            let why = "the driver's EGL takes no XCB connection; give it the window's Xlib handles";
            return Err(BackendError::Unsupported(why.into()));
        }
        // SAFETY: the display keeps the window alive, and the window its connection.
        let (raw, is_counted) = unsafe {
            if is_platform {
                self.least_shared_display(platform, native, screen)?
            } else {
                (self.plain_display(native)?, false)
            }
        };
        // SAFETY: EGL checks the display, and gives null for one that nobody has initialised.
        let is_new = unsafe { self.egl.QueryString(raw, egl::VERSION as i32) }.is_null();
        let sharing = if is_counted {
            Sharing::Counted
        } else if !native.is_null() && (is_new || owned.contains(&(raw as usize))) {
            Sharing::Owned
        } else {
            Sharing::Shared
        };
        let mut display = self.initialize(raw, is_platform, sharing)?;
        display.window = Some(window.clone());
        Ok(display)
    }

    /// The display, and whether EGL counts its users.
    ///
    /// # Safety
    /// `native` is a connection of that platform.
    unsafe fn least_shared_display(
        &self,
        platform: u32,
        native: *mut c_void,
        screen: Option<[u32; 2]>,
    ) -> BackendResult<(EGLDisplay, bool)> {
        // SAFETY: by the caller.
        let get = |attributes: &[[u32; 2]]| unsafe { self.platform_display(platform, native, attributes) };
        // The extension lets a driver refuse this for any platform.
        if self.extensions.contains("EGL_KHR_display_reference")
            && let Ok(counted) = get(&[screen.as_slice(), &[[egl::TRACK_REFERENCES_KHR, egl::TRUE]]].concat())
        {
            return Ok((counted, true));
        }
        // Mesa tells displays apart by their attributes, and nobody else names the screen twice.
        if let Some(screen) = screen
            && let Ok(private) = get(&[screen, screen])
        {
            return Ok((private, false));
        }
        Ok((get(screen.as_slice())?, false))
    }

    /// # Safety
    /// `native` is what that platform takes, and outlives the display's use.
    unsafe fn platform_display(
        &self,
        platform: u32,
        native: *mut c_void,
        attributes: &[[u32; 2]],
    ) -> BackendResult<EGLDisplay> {
        // SAFETY: by the caller.
        let raw = unsafe { self.egl.GetPlatformDisplayEXT(platform, native, attribute_list(attributes).as_ptr()) };
        self.egl.created("eglGetPlatformDisplayEXT", raw)
    }

    /// # Safety
    /// `native` is null, or a connection that outlives the display's use.
    unsafe fn plain_display(&self, native: *mut c_void) -> BackendResult<EGLDisplay> {
        // SAFETY: by the caller.
        self.egl.created("eglGetDisplay", unsafe { self.egl.GetDisplay(native) })
    }

    fn initialize(&self, raw: EGLDisplay, is_platform: bool, sharing: Sharing) -> BackendResult<Display> {
        let (egl, mut version) = (self.egl, (0, 0));
        // SAFETY: EGL checks the display, and writes two numbers.
        egl.succeeded("eglInitialize", unsafe { egl.Initialize(raw, &mut version.0, &mut version.1) })?;
        let extensions = &self.extensions | &egl.extensions(raw, self.overrides);
        Ok(Display { egl, raw, version, is_platform, window: None, extensions, sharing })
    }
}

impl Display {
    /// Whether it has the extension, which is named in full.
    pub fn has(&self, extension: &str) -> bool {
        self.extensions.contains(extension)
    }

    /// Whether a context can be asked for by minor version and profile, and a config by ES 3.
    pub fn takes_context_attributes(&self) -> bool {
        self.version >= (1, 5) || self.has("EGL_KHR_create_context")
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        if self.sharing == Sharing::Shared {
            return;
        }
        let mut owned = OWNED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(position) = owned.iter().position(|&user| user == self.raw as usize) {
            owned.swap_remove(position);
        }
        if !owned.contains(&(self.raw as usize)) {
            // SAFETY: its context and surfaces are gone, and either EGL counts the other users or Tercet was the first.
            unsafe { self.egl.Terminate(self.raw) };
        }
    }
}
