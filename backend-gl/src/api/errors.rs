//! GL's error flags, and the driver's own words for them.

use super::abilities::Abilities;
use super::calls::Calls;
use super::version::WEB;
use std::rc::Rc;
use tercet_renderer_core::backend::{BackendError, BackendResult};

const CONTEXT_LOST_WEBGL: u32 = 0x9242;
/// NVIDIA checks shadow samplers when a program is bound, which is before its textures are.
const NVIDIA_EARLY_SAMPLER_CHECK: u32 = 131_222;

pub(crate) struct Errors {
    calls: Rc<Calls>,
    has_debug_log: bool,
    /// The number of GL errors so far, other than running out of memory.
    pub count: u64,
    /// With validation, what the driver has complained of.
    pub messages: Option<Vec<String>>,
}

impl Errors {
    pub(super) fn new(calls: Rc<Calls>, abilities: &Abilities) -> Self {
        Self { calls, has_debug_log: abilities.debug(), count: 0, messages: None }
    }

    pub fn start_validation(&mut self) {
        self.messages = Some(Vec::new());
        if WEB || !self.has_debug_log {
            return;
        }
        let (calls, any) = (&self.calls, glow::DONT_CARE);
        let undefined = glow::DEBUG_TYPE_UNDEFINED_BEHAVIOR;
        calls.debug_message_control(any, any, any, &[], false);
        calls.debug_message_control(glow::DEBUG_SOURCE_API, glow::DEBUG_TYPE_ERROR, any, &[], true);
        calls.debug_message_control(glow::DEBUG_SOURCE_API, undefined, any, &[], true);
        calls.debug_message_control(glow::DEBUG_SOURCE_API, undefined, any, &[NVIDIA_EARLY_SAMPLER_CHECK], false);
        calls.enable(glow::DEBUG_OUTPUT);
        calls.enable(glow::DEBUG_OUTPUT_SYNCHRONOUS);
        // A debug context has logged everything so far, the formats that were tried in vain included.
        let logged = calls.get_u32(glow::DEBUG_LOGGED_MESSAGES);
        if logged > 0 {
            calls.get_debug_message_log(logged);
        }
    }

    /// Fails if GL has an error: some call was then ignored, and what is drawn next would be wrong.
    pub fn check(&mut self) -> BackendResult {
        let mut result = Ok(());
        // There is one flag for each kind of error.
        for _ in 0..8 {
            let name = match self.calls.get_error() {
                glow::NO_ERROR => break,
                glow::CONTEXT_LOST | CONTEXT_LOST_WEBGL => return Err(BackendError::DeviceLost),
                glow::OUT_OF_MEMORY => {
                    result = Err(BackendError::OutOfMemory);
                    continue;
                }
                glow::INVALID_ENUM => "GL_INVALID_ENUM",
                glow::INVALID_VALUE => "GL_INVALID_VALUE",
                glow::INVALID_OPERATION => "GL_INVALID_OPERATION",
                glow::INVALID_FRAMEBUFFER_OPERATION => "GL_INVALID_FRAMEBUFFER_OPERATION",
                _ => "an unknown error",
            };
            self.count += 1;
            let message = format!("the driver refused a call with {name}");
            if let Some(messages) = &mut self.messages {
                messages.push(message.clone());
            }
            result = result.and(Err(BackendError::Driver(message)));
        }
        if let Some(messages) = &mut self.messages
            && !WEB
            && self.has_debug_log
            && self.calls.get_u32(glow::DEBUG_LOGGED_MESSAGES) > 0
        {
            messages.extend(self.calls.get_debug_message_log(16).iter().map(|entry| format!("{entry:?}")));
        }
        result
    }

    /// The check for calls that a frame makes. In a browser it would wait for another process each time, so there an
    /// error fails the next call that creates or reads something. WebGL reads no buffer out of bounds meanwhile.
    #[inline]
    pub fn check_unless_web(&mut self) -> BackendResult {
        if WEB && self.messages.is_none() { Ok(()) } else { self.check() }
    }
}
