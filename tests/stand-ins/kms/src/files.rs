//! Puts a folder of plain files in the place of `/dev/dri`.

use libc::{c_char, c_int, c_uint};
use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

pub(crate) fn folder() -> Option<PathBuf> {
    std::env::var_os("STAND_IN_DRI").map(PathBuf::from)
}

/// Whether the card at `path` has this behaviour.
pub(crate) fn acts(path: &Path, behaviour: &str) -> bool {
    use std::io::{BufRead, BufReader};
    let line = std::fs::File::open(path).ok().and_then(|file| BufReader::new(file).lines().next()?.ok());
    line.is_some_and(|line| line.split(',').any(|name| name == behaviour))
}

/// The card that `descriptor` is open on, if it is one.
pub(crate) fn card_of(descriptor: c_int) -> Option<PathBuf> {
    let path = std::fs::read_link(format!("/proc/self/fd/{descriptor}")).ok()?;
    (path.parent()? == folder()? && path.file_name()?.as_bytes().starts_with(b"card")).then_some(path)
}

/// Where a path under `/dev/dri` leads. None for any other.
///
/// # Safety
/// `path` ends in a zero.
unsafe fn moved(path: *const c_char) -> Option<PathBuf> {
    // SAFETY: by the caller.
    let path = Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes()));
    let rest = path.strip_prefix("/dev/dri").ok()?;
    Some(folder()?.join(rest))
}

/// # Safety
/// As libc's. Its last argument is variadic, which these machines pass as any other.
#[unsafe(no_mangle)]
unsafe extern "C" fn open64(path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    // SAFETY: by the caller.
    unsafe {
        let Some(moved) = moved(path) else { return libc::openat(libc::AT_FDCWD, path, flags, mode) };
        if acts(&moved, "forbidden") {
            *libc::__errno_location() = libc::EACCES;
            return -1;
        }
        let moved = CString::from_vec_unchecked(moved.into_os_string().into_vec());
        libc::openat(libc::AT_FDCWD, moved.as_ptr(), flags, mode)
    }
}

/// # Safety
/// As libc's.
#[unsafe(no_mangle)]
unsafe extern "C" fn opendir(path: *const c_char) -> *mut libc::DIR {
    // SAFETY: by the caller.
    unsafe {
        match open64(path, libc::O_RDONLY | libc::O_DIRECTORY | libc::O_CLOEXEC, 0) {
            -1 => std::ptr::null_mut(),
            descriptor => libc::fdopendir(descriptor),
        }
    }
}

/// GBM takes only a character device.
///
/// # Safety
/// As libc's.
#[unsafe(no_mangle)]
unsafe extern "C" fn fstat64(descriptor: c_int, status: *mut libc::stat64) -> c_int {
    // SAFETY: by the caller.
    unsafe {
        let result = libc::fstatat64(descriptor, c"".as_ptr(), status, libc::AT_EMPTY_PATH);
        if result == 0 && card_of(descriptor).is_some() {
            (*status).st_mode = libc::S_IFCHR | 0o660;
        }
        result
    }
}
