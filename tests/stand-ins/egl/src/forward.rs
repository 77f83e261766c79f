//! Calling the real driver, and defining functions that take its place.

use libloading::Library;
use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

pub(crate) type Pointer = *const c_void;

pub(crate) fn acts(behaviour: &str) -> bool {
    static BEHAVIOURS: LazyLock<String> = LazyLock::new(|| std::env::var("STAND_IN").unwrap_or_default());
    BEHAVIOURS.split(',').any(|name| name == behaviour)
}

pub(crate) fn real_address(name: &str) -> Pointer {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
        let path = std::env::var_os("STAND_IN_REAL_EGL").expect("STAND_IN_REAL_EGL is set");
        // SAFETY: it is the system's libEGL.
        unsafe { Library::new(path) }.expect("the real libEGL loads")
    });
    let name = format!("{name}\0");
    // SAFETY: that is the type of `eglGetProcAddress`, and the name ends in a zero.
    unsafe {
        let ask = LIBRARY.get::<unsafe extern "system" fn(*const u8) -> Pointer>(b"eglGetProcAddress\0").unwrap();
        LIBRARY.get::<Pointer>(name.as_bytes()).map_or_else(|_| ask(name.as_ptr()), |symbol| *symbol)
    }
}

/// Calls the real driver: `real!(glClear(mask => u32))`, or with `-> Type` after it.
macro_rules! real {
    ($name:ident($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {{
        type Function = unsafe extern "system" fn($($type),*) $(-> $result)?;
        static FUNCTION: std::sync::LazyLock<Function> = std::sync::LazyLock::new(|| {
            // SAFETY: the caller of the macro names the function's type.
            unsafe { std::mem::transmute::<crate::forward::Pointer, Function>(crate::forward::real_address(stringify!($name))) }
        });
        // SAFETY: the arguments are those that the program gave the driver, or are as sound.
        unsafe { FUNCTION($($argument),*) }
    }};
}
pub(crate) use real;

/// Defines functions that take the driver's place, and `address` to find them. In each, `forward!()` calls the driver.
macro_rules! overrides {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {
        $(pub(crate) extern "system" fn $name($($argument: $type),*) $(-> $result)? {
            #[allow(unused_macros, reason = "some call the driver with other arguments")]
            macro_rules! forward {
                () => { crate::forward::real!($name($($argument => $type),*) $(-> $result)?) };
            }
            $body
        })*

        pub(crate) fn address(name: &str) -> Option<crate::forward::Pointer> {
            match name {
                $(stringify!($name) => Some($name as crate::forward::Pointer),)*
                _ => None,
            }
        }
    };
}
pub(crate) use overrides;

/// The driver's text.
pub(crate) fn text(pointer: *const c_char) -> String {
    // SAFETY: drivers give null, or text that ends in a zero.
    unsafe { pointer.as_ref().map(|start| CStr::from_ptr(start).to_string_lossy().into_owned()) }.unwrap_or_default()
}

/// Text that lasts, as a driver's does.
pub(crate) fn lasting(text: String) -> *const c_char {
    (text + "\0").leak().as_ptr().cast()
}
