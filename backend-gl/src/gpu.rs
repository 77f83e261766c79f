//! The context and what the backend keeps about it. Each module adds its own operations to [`Gpu`].

use crate::attributes::Attribute;
use crate::blit::Blitters;
use crate::cache::ProgramCache;
use crate::calls::Gl;
use crate::caps::Has;
use crate::context::Named;
use crate::draw::Feeds;
use crate::format::Formats;
use crate::framebuffer::Framebuffers;
use crate::image::Image;
use crate::indices::Rewrites;
use crate::precision::Inexact;
use crate::raster::Fixed;
use crate::state::Bound;
use crate::transfer::Scratch;
use tercet_renderer_core::backend::{BackendError, BackendResult};

const CONTEXT_LOST_WEBGL: u32 = 0x9242;
/// Every driver's stack of debug groups is this deep. Groups below it are left out.
const DEBUG_DEPTH: u32 = 63;

pub(crate) struct Gpu {
    pub gl: Gl,
    pub has: Has,
    pub formats: Formats,
    pub inexact: Inexact,
    /// Unlike a workaround, this holds in a browser too.
    pub replaces_frag_coord: bool,
    pub bound: Bound,
    pub fixed: Fixed,
    pub framebuffers: Framebuffers,
    pub blitters: Blitters,
    pub scratch: Scratch,
    pub rewrites: Rewrites,
    pub feeds: Feeds,
    pub ruler: Option<Image>,
    pub cache: Option<ProgramCache>,
    pub known_inputs: Vec<Vec<Attribute>>,
    /// The buffer that holds the uniforms of the pass being drawn.
    pub recorded_uniforms: Option<glow::Buffer>,
    /// Room for converted values on their way to GL.
    pub staging: Vec<f32>,
    stamp: u64,
    debug_depth: u32,
    /// The number of submissions so far.
    pub submissions: u64,
    /// The number of GL errors so far, other than running out of memory.
    pub refusals: u64,
    /// With validation, what the driver has complained of.
    pub messages: Option<Vec<String>>,
}

/// glow fails to name a new object only when the context is gone.
pub(crate) fn named<T>(created: Result<T, String>) -> BackendResult<T> {
    created.map_err(|_| BackendError::DeviceLost)
}

impl Gpu {
    pub fn new(gl: Gl, has: Has, formats: Formats) -> Self {
        Self {
            gl,
            has,
            formats,
            inexact: Inexact::default(),
            replaces_frag_coord: false,
            bound: Bound::default(),
            fixed: Fixed::default(),
            framebuffers: Framebuffers::default(),
            blitters: Blitters::default(),
            scratch: Scratch::default(),
            rewrites: Rewrites::default(),
            feeds: Feeds::default(),
            ruler: None,
            cache: None,
            known_inputs: Vec::new(),
            recorded_uniforms: None,
            staging: Vec::new(),
            stamp: 0,
            debug_depth: 0,
            submissions: 0,
            refusals: 0,
            messages: None,
        }
    }

    /// A number for some contents, never 0 and never given twice.
    pub fn next_stamp(&mut self) -> u64 {
        self.stamp += 1;
        self.stamp
    }

    /// Makes `staging` the contents of a vertex buffer.
    pub fn send_staging(&mut self, buffer: glow::Buffer, usage: u32) -> BackendResult {
        self.bind_buffer(glow::ARRAY_BUFFER, buffer);
        self.gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytemuck::cast_slice(&self.staging), usage);
        self.check_natively()
    }

    pub fn start_validation(&mut self) {
        self.messages = Some(Vec::new());
        if self.has.debug() {
            let any = glow::DONT_CARE;
            self.gl.debug_message_control(any, any, any, &[], false);
            for kind in [glow::DEBUG_TYPE_ERROR, glow::DEBUG_TYPE_UNDEFINED_BEHAVIOR] {
                self.gl.debug_message_control(glow::DEBUG_SOURCE_API, kind, any, &[], true);
            }
            // NVIDIA checks shadow samplers when a program is bound, which is before its textures are.
            let (kind, early_check) = (glow::DEBUG_TYPE_UNDEFINED_BEHAVIOR, 131_222);
            self.gl.debug_message_control(glow::DEBUG_SOURCE_API, kind, any, &[early_check], false);
            self.gl.enable(glow::DEBUG_OUTPUT);
            self.gl.enable(glow::DEBUG_OUTPUT_SYNCHRONOUS);
            // A debug context has logged everything so far, the formats that were tried in vain included.
            let logged = self.gl.number(glow::DEBUG_LOGGED_MESSAGES);
            if logged > 0 {
                self.gl.get_debug_message_log(logged);
            }
        }
    }

    /// Fails if GL has an error: some call was then ignored, and what is drawn next would be wrong.
    pub fn check(&mut self) -> BackendResult {
        let mut result = Ok(());
        // There is one flag for each kind of error.
        for _ in 0..8 {
            let name = match self.gl.get_error() {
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
            self.refusals += 1;
            let message = format!("the driver refused a call with {name}");
            if let Some(messages) = &mut self.messages {
                messages.push(message.clone());
            }
            result = result.and(Err(BackendError::Driver(message)));
        }
        if let Some(messages) = self.messages.as_mut().filter(|_| self.has.debug())
            && self.gl.get_parameter_i32(glow::DEBUG_LOGGED_MESSAGES) > 0
        {
            messages.extend(self.gl.get_debug_message_log(16).iter().map(|entry| format!("{entry:?}")));
        }
        result
    }

    /// The check for calls that a frame makes. In a browser it would wait for another process each time, so there an
    /// error fails the next call that creates or reads something. WebGL reads no buffer out of bounds meanwhile.
    #[inline]
    pub fn check_natively(&mut self) -> BackendResult {
        if crate::WEB && self.messages.is_none() { Ok(()) } else { self.check() }
    }

    /// Names an object for tools such as RenderDoc.
    pub fn label(&self, kind: u32, object: impl Named, label: &str) {
        if self.has.debug() {
            self.gl.object_label(kind, object.number(), Some(short(label)));
        }
    }

    pub fn push_debug_group(&mut self, label: &str) {
        self.debug_depth += 1;
        if self.has.debug() && self.debug_depth <= DEBUG_DEPTH {
            self.gl.push_debug_group(glow::DEBUG_SOURCE_APPLICATION, 0, short(label));
        }
    }

    pub fn pop_debug_group(&mut self) {
        if self.has.debug() && self.debug_depth <= DEBUG_DEPTH {
            self.gl.pop_debug_group();
        }
        self.debug_depth -= 1;
    }

    pub fn close_debug_groups(&mut self) {
        (0..self.debug_depth).for_each(|_| self.pop_debug_group());
    }
}

/// Within the length that every driver takes, and not empty, which some read as text that ends in a zero.
fn short(label: &str) -> &str {
    if label.is_empty() { "unnamed" } else { &label[..label.floor_char_boundary(255)] }
}
