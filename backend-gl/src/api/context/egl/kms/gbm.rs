//! libgbm, loaded at run time: a surface that EGL draws to, whose finished buffers a card can show.

use super::super::library::{function, load_first};
use super::ScreenError;
use super::card::Card;
use drm::buffer::{self, DrmFourcc};
use libloading::Library;
use std::ffi::{c_int, c_void};
use std::os::fd::{AsFd, AsRawFd};
use std::ptr::NonNull;
use std::sync::LazyLock;

/// The format that nearly every card can show.
pub(super) const FORMAT: DrmFourcc = DrmFourcc::Xrgb8888;
pub(super) const DEPTH: u32 = 24;
pub(super) const BITS_PER_PIXEL: u32 = 32;

const USE_SCANOUT: u32 = 1 << 0;
const USE_RENDERING: u32 = 1 << 2;

type Object = NonNull<c_void>;

/// `union gbm_bo_handle`.
#[repr(C)]
union BufferHandle {
    number: u32,
    _widest: u64,
}

struct Functions {
    create_device: unsafe extern "C" fn(c_int) -> Option<Object>,
    device_destroy: unsafe extern "C" fn(Object),
    surface_create: unsafe extern "C" fn(Object, u32, u32, u32, u32) -> Option<Object>,
    surface_destroy: unsafe extern "C" fn(Object),
    surface_lock_front_buffer: unsafe extern "C" fn(Object) -> Option<Object>,
    surface_release_buffer: unsafe extern "C" fn(Object, Object),
    surface_has_free_buffers: unsafe extern "C" fn(Object) -> c_int,
    bo_get_handle: unsafe extern "C" fn(Object) -> BufferHandle,
    bo_get_stride: unsafe extern "C" fn(Object) -> u32,
}

static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| load_first(&["libgbm.so.1", "libgbm.so"]));

impl Functions {
    fn load() -> Option<Self> {
        let library = LIBRARY.as_ref()?;
        // SAFETY: the fields have the types that gbm.h gives, and the library is never unloaded.
        unsafe {
            Some(Self {
                create_device: function(library, "gbm_create_device")?,
                device_destroy: function(library, "gbm_device_destroy")?,
                surface_create: function(library, "gbm_surface_create")?,
                surface_destroy: function(library, "gbm_surface_destroy")?,
                surface_lock_front_buffer: function(library, "gbm_surface_lock_front_buffer")?,
                surface_release_buffer: function(library, "gbm_surface_release_buffer")?,
                surface_has_free_buffers: function(library, "gbm_surface_has_free_buffers")?,
                bo_get_handle: function(library, "gbm_bo_get_handle")?,
                bo_get_stride: function(library, "gbm_bo_get_stride")?,
            })
        }
    }
}

/// A `gbm_surface`, and the `gbm_device` that it is on.
pub(super) struct Surface {
    gbm: Functions,
    pub device: Object,
    pub raw: Object,
    size: [u32; 2],
}

// SAFETY: GBM's objects belong to no thread.
unsafe impl Send for Surface {}
// SAFETY: the methods that reach GBM are unsafe, and are only for the thread that presents.
unsafe impl Sync for Surface {}

/// A finished picture, which EGL leaves alone until it is released.
pub(super) struct Buffer {
    raw: Object,
    handle: buffer::Handle,
    size: [u32; 2],
    pitch: u32,
}

impl Surface {
    /// # Safety
    /// The card outlives the surface.
    pub unsafe fn new(card: &Card, size @ [width, height]: [u32; 2]) -> Result<Self, ScreenError> {
        let gbm = Functions::load().ok_or(ScreenError::NoGbm)?;
        let failure = |what: &str| ScreenError::Driver(format!("libgbm has no {what} for {}", card.path.display()));
        // SAFETY: the caller answers for the card, and the device is destroyed only if nothing keeps it.
        unsafe {
            let device = (gbm.create_device)(card.as_fd().as_raw_fd()).ok_or_else(|| failure("GL driver"))?;
            let Some(raw) = (gbm.surface_create)(device, width, height, FORMAT as u32, USE_SCANOUT | USE_RENDERING)
            else {
                (gbm.device_destroy)(device);
                return Err(failure(&format!("{FORMAT} surface of {width}x{height}")));
            };
            Ok(Self { gbm, device, raw, size })
        }
    }

    /// # Safety
    /// This thread's EGL surface on it has been swapped once since the last call.
    pub unsafe fn lock_front_buffer(&self) -> Option<Buffer> {
        // SAFETY: by the caller. On a card, a buffer's handle is the number.
        unsafe {
            let raw = (self.gbm.surface_lock_front_buffer)(self.raw)?;
            let Some(handle) = drm::control::from_u32((self.gbm.bo_get_handle)(raw).number) else {
                (self.gbm.surface_release_buffer)(self.raw, raw);
                return None;
            };
            Some(Buffer { raw, handle, size: self.size, pitch: (self.gbm.bo_get_stride)(raw) })
        }
    }

    /// # Safety
    /// The buffer is of this thread's EGL surface on it, which still exists.
    pub unsafe fn release(&self, buffer: Buffer) {
        // SAFETY: by the caller.
        unsafe { (self.gbm.surface_release_buffer)(self.raw, buffer.raw) }
    }

    /// # Safety
    /// This thread has an EGL surface on it.
    pub unsafe fn has_free_buffers(&self) -> bool {
        // SAFETY: by the caller.
        unsafe { (self.gbm.surface_has_free_buffers)(self.raw) != 0 }
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: EGL's displays and surfaces keep the window alive, so they are gone.
        unsafe {
            (self.gbm.surface_destroy)(self.raw);
            (self.gbm.device_destroy)(self.device);
        }
    }
}

impl buffer::Buffer for Buffer {
    fn size(&self) -> (u32, u32) {
        self.size.into()
    }

    fn format(&self) -> DrmFourcc {
        FORMAT
    }

    fn pitch(&self) -> u32 {
        self.pitch
    }

    fn handle(&self) -> buffer::Handle {
        self.handle
    }
}
