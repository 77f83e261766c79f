//! Catches this process's DRM ioctls. The `drm` crate makes them without libc, so a seccomp filter turns each into a
//! signal, whose handler answers in the kernel's place.

use crate::{card, files};
use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, c_int, c_void};
use std::mem::offset_of;

/// The second byte of a DRM ioctl's number.
const DRM: u32 = (b'd' as u32) << 8;

pub(crate) fn trap() {
    let step = |code: u32, k: u32, skip_unless: u8| libc::sock_filter { code: code as u16, jt: 0, jf: skip_unless, k };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, offset_of!(libc::seccomp_data, nr) as u32, 0),
        step(BPF_JMP | BPF_JEQ | BPF_K, libc::SYS_ioctl as u32, 4),
        // The low half of the second argument.
        step(BPF_LD | BPF_W | BPF_ABS, offset_of!(libc::seccomp_data, args) as u32 + 8, 0),
        step(BPF_ALU | BPF_AND | BPF_K, 0xFF00, 0),
        step(BPF_JMP | BPF_JEQ | BPF_K, DRM, 1),
        step(BPF_RET | BPF_K, libc::SECCOMP_RET_TRAP, 0),
        step(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the handler has the type that `SA_SIGINFO` asks for, and the kernel copies the filter.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = answer as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO;
        assert_eq!(libc::sigaction(libc::SIGSYS, &action, std::ptr::null_mut()), 0);
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &raw const program), 0);
    }
}

/// The signal comes only from a call to `ioctl`, so this may do whatever a function may.
extern "C" fn answer(_signal: c_int, _info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes the thread's registers.
    let machine = unsafe { &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext };
    #[cfg(target_arch = "x86_64")]
    let (registers, [first, second, third, result]) =
        (&mut machine.gregs, [libc::REG_RDI, libc::REG_RSI, libc::REG_RDX, libc::REG_RAX].map(|index| index as usize));
    #[cfg(target_arch = "aarch64")]
    let (registers, [first, second, third, result]) = (&mut machine.regs, [0, 1, 2, 0]);

    let descriptor = registers[first] as c_int;
    let outcome = match files::card_of(descriptor) {
        // SAFETY: the argument is the one that the program gave the kernel for this request.
        Some(path) => unsafe { card::ioctl(&path, descriptor, registers[second] as u8, registers[third] as _) },
        None => Err(libc::ENOTTY),
    };
    registers[result] = outcome.map_or_else(|error| -i64::from(error), |()| 0) as _;
}
