//! Choosing a backend at start-up, and again after a loss.

use crate::backends::{self, BACKENDS};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::task::Poll;
use tercet_renderer_core::backend::{BackendError, BackendResult, OpenBackend, OpenOptions};
use tercet_renderer_core::{AdapterKind, BackendKind, Device, Held, Recovery, UnknownBackend, WindowDesc};
use tercet_shader_types::Profile;

/// Which device to open.
///
/// Backends named here are tried in order. Without any, `TERCET_BACKEND=a,b` gives the order. Without that, the first
/// of [`BACKENDS`] that runs on a GPU is taken, or else the first that runs at all.
#[derive(Clone, Debug, Default)]
pub struct DeviceDesc {
    backends: Vec<BackendKind>,
    window: Option<WindowDesc>,
    adapter: Option<String>,
    profile: Option<Held>,
    validation: bool,
    no_extensions: bool,
    half_precision: bool,
    simulate_half_precision: bool,
    cache: Option<PathBuf>,
}

impl DeviceDesc {
    /// The best device that works, with no window and no need of a display.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a backend to try.
    ///
    /// [`BackendKind::Null`] needs no driver and draws nothing, which suits tests of a program's own logic:
    ///
    /// ```
    /// use tercet::{BackendKind, DeviceDesc};
    ///
    /// let mut device = tercet::open(DeviceDesc::new().backend(BackendKind::Null))?;
    /// device.create_indices("quad", &[0u16, 1, 2, 2, 1, 3])?;
    /// assert_eq!(device.take_stats().uploaded_bytes, 12);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn backend(mut self, backend: BackendKind) -> Self {
        self.backends.push(backend);
        self
    }

    /// Presents to this window, through [`PassDesc::window`](crate::PassDesc::window).
    #[must_use]
    pub fn window(mut self, window: WindowDesc) -> Self {
        self.window = Some(window);
        self
    }

    /// Takes only an [adapter](crate::adapters) whose name contains this, in any case.
    #[must_use]
    pub fn adapter(mut self, name: impl Into<String>) -> Self {
        self.adapter = Some(name.into());
        self
    }

    /// Refuses what devices of this class cannot do, whatever the backend.
    #[must_use]
    pub fn profile(mut self, profile: Profile) -> Self {
        self.profile = Some(profile.into());
        self
    }

    /// Turns on the API's own validation, for [`Device::take_validation_messages`]. Tercet's checks are always on.
    #[must_use]
    pub fn validation(mut self, on: bool) -> Self {
        self.validation = on;
        self
    }

    /// Has the GL backends use no extension, and `wgpu` only WebGPU's default features, as on the poorest device.
    #[must_use]
    pub fn no_extensions(mut self) -> Self {
        self.no_extensions = true;
        self
    }

    /// Accepts a GPU whose fragment stages compute with 16-bit floats, such as the Mali-400, which is otherwise refused.
    ///
    /// Pictures there are approximate, and a pipeline that cannot work in 16 bits is refused. On any other GPU this
    /// changes nothing: [`Caps::precision`](crate::Caps::precision) tells which it is. It has no effect in a browser.
    #[must_use]
    pub fn half_precision(mut self) -> Self {
        self.half_precision = true;
        self
    }

    /// Like [`half_precision`](Self::half_precision), and has `gles2` on a 32-bit GPU round and refuse as such a GPU
    /// does, to show what it would draw. The rounding makes fragment stages several times slower.
    #[must_use]
    pub fn simulate_half_precision(mut self) -> Self {
        self.simulate_half_precision = true;
        self.half_precision()
    }

    /// Keeps compiled pipelines in this folder, to start faster next time.
    #[must_use]
    pub fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache = Some(folder.into());
        self
    }

    fn options(&self) -> Result<OpenOptions, OpenError> {
        Ok(OpenOptions {
            window: self.window.as_ref().map(|window| window.handle().clone()),
            adapter: self.adapter.clone(),
            validation: self.validation,
            no_extensions: self.no_extensions,
            half_precision: self.half_precision,
            simulate_half_precision: self.simulate_half_precision,
            cache: self.cache.clone(),
            overrides: environment("TERCET_DRIVER").parse().map_err(OpenError::BadOverride)?,
        })
    }

    /// The backends that were asked for; none if any will do.
    fn named_backends(&self) -> Result<Vec<BackendKind>, UnknownBackend> {
        if self.backends.is_empty() { parse_order(&environment("TERCET_BACKEND")) } else { Ok(self.backends.clone()) }
    }
}

/// The variable's value. It is empty if there is none, as in a browser.
fn environment(name: &str) -> String {
    std::env::var_os(name).unwrap_or_default().to_string_lossy().into_owned()
}

fn parse_order(names: &str) -> Result<Vec<BackendKind>, UnknownBackend> {
    names.split(',').filter(|name| !name.trim().is_empty()).map(str::parse).collect()
}

/// Why no device could be opened.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// `TERCET_BACKEND` has a name that is no backend's.
    #[error("TERCET_BACKEND: {0}")]
    UnknownBackend(UnknownBackend),
    /// `TERCET_DRIVER` has an item that means nothing.
    #[error("TERCET_DRIVER: {0}")]
    BadOverride(String),
    /// Each backend that was tried, and why it failed.
    #[error("no backend works here:{}", list(.0))]
    NoneWorks(Vec<(BackendKind, String)>),
}

impl std::fmt::Debug for OpenError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

fn list(failures: &[(BackendKind, String)]) -> String {
    if failures.is_empty() {
        return " this program was built with none of tercet's backend features".to_owned();
    }
    failures.iter().map(|(backend, reason)| format!("\n  {backend}: {reason}")).collect()
}

/// Opens a device. A backend whose library or driver is missing gives way to the next.
///
/// This blocks; in a browser use [`open_async`].
#[cfg(not(target_family = "wasm"))]
pub fn open(desc: DeviceDesc) -> Result<Device, OpenError> {
    pollster::block_on(open_async(desc))
}

/// Opens a device without blocking.
pub async fn open_async(desc: DeviceDesc) -> Result<Device, OpenError> {
    choose(&desc, desc.options()?, |backend| {
        let mut device = Device::new(backend, desc.profile);
        if let Some(window) = &desc.window {
            device.create_window(window.clone())?;
        }
        Ok(device)
    })
    .await
}

/// Moves `device` to a newly opened backend: after it was lost, or to change API while running.
///
/// Every handle stays valid, but for read-backs. The result lists the buffers and textures to fill again. The device
/// keeps its windows, so `desc` needs none. If it has one, the first window is shown there from now on, with its size and
/// settings unchanged: a canvas cannot change API.
///
/// A lost backend is closed before the new one opens. One that works is kept until the new one holds every resource,
/// so on an error the device is as it was. This blocks; in a browser use [`recover_async`].
#[cfg(not(target_family = "wasm"))]
pub fn recover(device: &mut Device, desc: DeviceDesc) -> Result<Recovery, OpenError> {
    pollster::block_on(recover_async(device, desc))
}

/// Moves `device` to a newly opened backend without blocking.
pub async fn recover_async(device: &mut Device, desc: DeviceDesc) -> Result<Recovery, OpenError> {
    let mut options = desc.options()?;
    options.window = options.window.or_else(|| device.first_window_handle());
    let window = options.window.clone();
    device.release_for_move();
    let moving = Moving(device);
    choose(&desc, options, |backend| moving.0.move_to(backend, desc.profile, window.clone())).await
}

/// Gives a device its surfaces back when a move has failed, or its future was dropped.
struct Moving<'a>(&'a mut Device);

impl Drop for Moving<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.0.attach_windows() {
            log::info!("a window has no surface: {error}");
        }
    }
}

/// Offers backends to `adopt`, best first, until it takes one.
async fn choose<T>(
    desc: &DeviceDesc,
    options: OpenOptions,
    mut adopt: impl FnMut(OpenBackend) -> Result<T, crate::Error>,
) -> Result<T, OpenError> {
    let named = desc.named_backends().map_err(OpenError::UnknownBackend)?;
    let mut failures = Vec::new();
    let mut offer = |kind, opened: BackendResult<OpenBackend>| {
        let reason = match opened.map(&mut adopt) {
            Ok(Ok(adopted)) => return Some(adopted),
            Ok(Err(error)) => error.kind().to_string(),
            Err(error) => error.to_string(),
        };
        log::info!("passing over {kind}: {reason}");
        failures.push((kind, reason));
        None
    };
    // An old GPU with only GL still beats a software Vulkan driver, so those wait until the end.
    // Not in a browser, where a canvas keeps the first API that is opened on it.
    let software_waits = named.is_empty() && !cfg!(target_family = "wasm");
    let mut software = Vec::new();
    for &kind in if named.is_empty() { BACKENDS } else { &named } {
        match catching_panics(backends::open(kind, &options)).await {
            Ok(backend) if software_waits && backend.caps().adapter.kind == AdapterKind::Software => {
                software.push((kind, backend));
            }
            opened => {
                if let Some(adopted) = offer(kind, opened) {
                    return Ok(adopted);
                }
            }
        }
    }
    let adopted = software.into_iter().find_map(|(kind, backend)| offer(kind, Ok(backend)));
    adopted.ok_or(OpenError::NoneWorks(failures))
}

/// Turns a panic into an error, so that a library that trips over a driver's answers leaves the next backend its turn.
async fn catching_panics<T>(opening: impl Future<Output = BackendResult<T>>) -> BackendResult<T> {
    let mut opening = std::pin::pin!(opening);
    std::future::poll_fn(|context| {
        catch_unwind(AssertUnwindSafe(|| opening.as_mut().poll(context))).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Poll::Ready(Err(BackendError::Driver(format!("it panicked: {}", message.unwrap_or_default()))))
        })
    })
    .await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_may_have_spaces_capitals_and_a_trailing_comma() {
        assert_eq!(parse_order(" Vulkan, gles2,"), Ok(vec![BackendKind::Vulkan, BackendKind::Gles2]));
        assert_eq!(parse_order(""), Ok(vec![]));
    }

    #[test]
    fn an_unknown_name_is_quoted_beside_the_known_ones() {
        let message = OpenError::UnknownBackend(parse_order("gl3,metal").unwrap_err()).to_string();
        assert!(message.contains("`metal`") && message.contains("gles2, gles3"), "{message}");
    }

    #[test]
    fn a_panic_while_opening_is_an_error_with_its_message() {
        let opening = async { Ok(u32::MAX.checked_add(std::hint::black_box(1)).expect("a limit overflowed")) };
        let error = pollster::block_on(catching_panics(opening)).unwrap_err();
        assert_eq!(error.to_string(), "it panicked: a limit overflowed");
    }

    #[test]
    fn the_null_backend_opens_only_when_the_program_names_it() {
        assert!(!BACKENDS.contains(&BackendKind::Null) && !BackendKind::ALL.contains(&BackendKind::Null));
        assert!(parse_order("null").is_err());
        let desc = DeviceDesc::new().backend(BackendKind::Null);
        assert_eq!(crate::adapters(BackendKind::Null), [open(desc.clone()).unwrap().caps().adapter.clone()]);
        assert!(open(desc.adapter("no such adapter")).is_err());
    }

    #[test]
    fn what_was_retained_on_the_null_backend_moves_to_one_that_draws_and_back() {
        let null = DeviceDesc::new().backend(BackendKind::Null);
        let mut device = open(null.clone()).unwrap();
        let desc = crate::TextureDesc::new("dots", crate::Format::Rgba8Unorm, 2, 2).mipmaps().retained();
        let texture = device.create_texture_with(desc, &[200; 16]).unwrap();
        device.write_texture(texture, &[7; 16]).unwrap();

        assert_eq!(recover(&mut device, DeviceDesc::new()), Ok(Recovery::default()));
        assert_eq!(device.read_texture(texture), Ok(vec![7; 16]));
        assert_eq!(device.read_texture(texture.level(1)), Ok(vec![200; 4]));

        assert_eq!(recover(&mut device, null), Ok(Recovery::default()));
        assert!(device.read_texture(texture).unwrap_err().kind().is_refusal());
    }

    #[test]
    fn when_none_works_each_says_why() {
        let error = open(DeviceDesc::new().adapter("no such adapter")).unwrap_err();
        let OpenError::NoneWorks(failures) = error else { panic!("{error}") };
        assert_eq!(failures.iter().map(|(backend, _)| *backend).collect::<Vec<_>>(), BACKENDS);
        assert!(failures.iter().all(|(_, reason)| reason.contains("no such adapter")), "{failures:?}");
    }
}
