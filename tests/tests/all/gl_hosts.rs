//! The GL backends in a program that has GL of its own.

use crate::harness::{gl_setups, is_apart, run_apart, silent};
use crate::windows::{SIZE, Screen};
use anyhow::{Result, ensure};
use libloading::Library;
use raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
use std::ffi::{CString, c_ulong, c_void};
use std::ptr::null;
use tercet::{Color, Device, Format, PassDesc, TextureDesc, WindowDesc};

type Pointer = *const c_void;

/// Calls a function of a library: `call!(library.name(value => Type) -> Type)`.
macro_rules! call {
    ($library:ident.$name:ident($($argument:expr => $type:ty),*) -> $result:ty) => {
        // SAFETY: each use names the function's type, and gives it live handles.
        unsafe {
            let function = $library.get::<unsafe extern "C" fn($($type),*) -> $result>(stringify!($name).as_bytes());
            function.unwrap()($($argument),*)
        }
    };
}

/// It stays loaded, since a driver may leave threads behind.
fn load(name: &str) -> Result<&'static Library> {
    // SAFETY: a system library.
    Ok(Box::leak(Box::new(unsafe { Library::new(name) }?)))
}

fn clears(device: &mut Device) -> Result<()> {
    let target = device.create_texture(TextureDesc::new("dot", Format::Rgba8Unorm, 1, 1).target())?;
    let pass = device.pass(PassDesc::new("clear").color(target).clear(Color::new(0.2, 0.4, 0.6, 1.0)))?;
    device.submit([pass])?;
    ensure!(device.read_texture(target)? == [51, 102, 153, 255]);
    silent(device)
}

/// Xlib ends the process at an error, so this has its own.
#[test]
fn a_glx_context_keeps_its_thread() -> Result<()> {
    if !is_apart() {
        return run_apart(&["a_glx_context_keeps_its_thread"], &[]).map(drop);
    }
    let (screen, xlib, glx) = (Screen::start(24)?, load("libX11.so.6")?, load("libGL.so.1")?);
    let name = CString::new(screen.name())?;
    let display = call!(xlib.XOpenDisplay(name.as_ptr().cast() => Pointer) -> Pointer);
    let (mut count, any) = (0, [0]);
    let configs = call!(glx.glXChooseFBConfig(
        display => Pointer, 0 => i32, any.as_ptr() => *const i32, &raw mut count => *mut i32
    ) -> *const Pointer);
    ensure!(count > 0);
    // SAFETY: there is one.
    let config = unsafe { *configs };
    const CULL_FACE: u32 = 0x0B44;
    const RGBA_TYPE: i32 = 0x8014;
    let context = call!(glx.glXCreateNewContext(
        display => Pointer, config => Pointer, RGBA_TYPE => i32, null() => Pointer, 1 => i32
    ) -> Pointer);
    let make_current = |context: Pointer| {
        call!(glx.glXMakeContextCurrent(display => Pointer, 0 => c_ulong, 0 => c_ulong, context => Pointer) -> i32) == 1
    };
    let host_is_whole = || {
        call!(glx.glXGetCurrentContext() -> Pointer) == context && call!(glx.glIsEnabled(CULL_FACE => u32) -> u8) == 1
    };
    // Tercet comes first, and has never seen the host's context.
    let mut first = gl_setups().next().map(|setup| tercet::open(setup.desc())).transpose()?;
    first.iter_mut().try_for_each(clears)?;
    ensure!(make_current(context));
    call!(glx.glEnable(CULL_FACE => u32) -> ());

    for setup in gl_setups() {
        let mut device = tercet::open(setup.desc())?;
        ensure!(host_is_whole(), "after opening {setup}");
        clears(&mut device)?;
        ensure!(host_is_whole(), "after drawing with {setup}");
        // The host may let go for a while, and must be able to come back.
        ensure!(make_current(null()));
        clears(&mut device)?;
        ensure!(make_current(context));
        drop(device);
        ensure!(host_is_whole(), "after closing {setup}");
    }
    ensure!(make_current(null()));
    Ok(())
}

#[test]
fn closing_a_device_leaves_the_hosts_egl_display_open() -> Result<()> {
    const PLATFORM_XCB: u32 = 0x31DC;
    const SCREEN: isize = 0x31DE;
    const NONE: isize = 0x3038;
    const VERSION: i32 = 0x3054;
    let (screen, egl) = (Screen::start(24)?, load("libEGL.so.1")?);
    let window = screen.window(SIZE)?;
    let RawDisplayHandle::Xcb(handle) = window.display_handle()?.as_raw() else { unreachable!() };
    let connection = handle.connection.unwrap().as_ptr();
    // As a toolkit asks for it: with its screen, or with nothing.
    let displays = [&[SCREEN, 0, NONE][..], &[NONE]].map(|attributes| {
        call!(egl.eglGetPlatformDisplay(
            PLATFORM_XCB => u32, connection => Pointer, attributes.as_ptr() => *const isize
        ) -> Pointer)
    });
    for setup in gl_setups() {
        let mut device = tercet::open(setup.desc().window(WindowDesc::new(window.clone(), SIZE[0], SIZE[1])))?;
        for display in displays {
            ensure!(call!(egl.eglInitialize(display => Pointer, null() => Pointer, null() => Pointer) -> u32) == 1);
        }
        clears(&mut device)?;
        drop(device);
        for display in displays {
            ensure!(!call!(egl.eglQueryString(display => Pointer, VERSION => i32) -> Pointer).is_null(), "{setup}");
        }
    }
    for display in displays {
        call!(egl.eglTerminate(display => Pointer) -> u32);
    }
    Ok(())
}
