//! Decides which of the driver's functions glow gets.
//!
//! Drivers answer a request for ES 2.0 with a 3.x context, where an ES 3 call would work and hide the mistake. So for
//! `gles2` only ES 2.0's functions and those of advertised extensions are loaded at all.

use super::{Driver, Labelled};
use glow::HasContext;
use std::ffi::{CStr, CString, c_char, c_void};
use tercet_renderer_core::BackendKind;
use tercet_renderer_core::backend::{BackendError, BackendResult};

/// The functions of ES 2.0 that the backend calls.
const ES2: &str = "ActiveTexture AttachShader BindAttribLocation BindBuffer BindFramebuffer BindRenderbuffer \
    BindTexture BlendColor BlendEquationSeparate BlendFuncSeparate BufferData BufferSubData CheckFramebufferStatus \
    Clear ClearColor ClearDepthf ClearStencil ColorMask CompileShader CompressedTexImage2D CompressedTexSubImage2D \
    CopyTexSubImage2D CreateProgram CreateShader CullFace DeleteBuffers DeleteFramebuffers DeleteProgram \
    DeleteRenderbuffers DeleteShader DeleteTextures DepthFunc DepthMask DepthRangef DetachShader Disable DisableVertexAttribArray \
    DrawArrays DrawElements Enable EnableVertexAttribArray Finish Flush FramebufferRenderbuffer FramebufferTexture2D \
    FrontFace GenBuffers GenFramebuffers GenRenderbuffers GenTextures GetBooleanv GetError GetIntegerv GetProgramInfoLog \
    GetProgramiv GetRenderbufferParameteriv GetShaderInfoLog GetShaderPrecisionFormat GetShaderiv GetUniformLocation \
    LinkProgram PixelStorei PolygonOffset ReadPixels RenderbufferStorage Scissor ShaderSource StencilFuncSeparate \
    StencilMask StencilOpSeparate TexImage2D TexParameteri TexSubImage2D Uniform1i Uniform4fv UseProgram \
    VertexAttrib4f VertexAttribPointer Viewport";

const INDEXED: &str = "Enablei Disablei ColorMaski BlendFuncSeparatei BlendEquationSeparatei";
const INSTANCED: &str = "DrawArraysInstanced DrawElementsInstanced VertexAttribDivisor";
const VERTEX_ARRAYS: &str = "GenVertexArrays BindVertexArray DeleteVertexArrays";
const PROGRAM_BINARY: &str = "GetProgramBinary ProgramBinary";
const VOLUMES: &str = "TexImage3D TexSubImage3D CopyTexSubImage3D";
const BASE_VERTEX: &str = "DrawElementsBaseVertex DrawElementsInstancedBaseVertex";

/// Extensions, and the functions that each adds with its vendor's suffix.
const EXTENSIONS: &[(&str, &str)] = &[
    ("ANGLE_instanced_arrays", INSTANCED),
    ("EXT_instanced_arrays", INSTANCED),
    ("NV_draw_instanced", "DrawArraysInstanced DrawElementsInstanced"),
    ("NV_instanced_arrays", "VertexAttribDivisor"),
    ("OES_draw_elements_base_vertex", BASE_VERTEX),
    ("EXT_draw_elements_base_vertex", BASE_VERTEX),
    ("OES_vertex_array_object", VERTEX_ARRAYS),
    ("EXT_draw_buffers", "DrawBuffers"),
    ("OES_texture_3D", VOLUMES),
    ("OES_draw_buffers_indexed", INDEXED),
    ("EXT_draw_buffers_indexed", INDEXED),
    ("ARB_draw_buffers_blend", "BlendFuncSeparatei BlendEquationSeparatei"),
    ("EXT_disjoint_timer_query", "GenQueries BeginQuery EndQuery GetQueryObjectuiv GetQueryObjectui64v"),
    ("KHR_debug", "DebugMessageControl GetDebugMessageLog ObjectLabel PushDebugGroup PopDebugGroup"),
    ("EXT_polygon_offset_clamp", "PolygonOffsetClamp"),
    ("EXT_clip_control", "ClipControl"),
    ("OES_get_program_binary", PROGRAM_BINARY),
    ("KHR_robustness", "GetGraphicsResetStatus"),
    ("EXT_robustness", "GetGraphicsResetStatus"),
    ("ARB_robustness", "GetGraphicsResetStatus"),
    ("ANGLE_provoking_vertex", "ProvokingVertex"),
];

/// The name under which to ask the driver for a function, if it may be used.
pub(crate) fn resolve(kind: BackendKind, driver: &Driver, name: &str) -> Option<String> {
    let lists = |list: &str| list.split(' ').any(|function| name.strip_prefix("gl") == Some(function));
    let extension = EXTENSIONS.iter().find(|(extension, functions)| lists(functions) && driver.has(extension));
    let suffix = extension.and_then(|(extension, _)| extension.split('_').next());
    let core_in_es3 = [INSTANCED, VERTEX_ARRAYS, PROGRAM_BINARY, VOLUMES, "DrawBuffers"].into_iter().any(lists);
    match (kind, suffix) {
        (BackendKind::Gles2, None) => lists(ES2).then(|| name.to_owned()),
        (BackendKind::Gles3, Some(_)) if core_in_es3 => Some(name.to_owned()),
        (BackendKind::Gl3, Some(suffix)) if suffix != "ARB" && !lists("PolygonOffsetClamp") => Some(name.to_owned()),
        (_, Some(suffix)) => Some(format!("{name}{suffix}")),
        (_, None) => Some(name.to_owned()),
    }
}

/// The few functions that glow lacks. Each does nothing where the driver lacks it too.
#[derive(Default)]
pub(crate) struct ExtraCalls {
    provoking_vertex: Option<unsafe extern "system" fn(u32)>,
    primitive_restart_index: Option<unsafe extern "system" fn(u32)>,
    polygon_offset_clamp: Option<unsafe extern "system" fn(f32, f32, f32)>,
    clip_control: Option<unsafe extern "system" fn(u32, u32)>,
    reset_status: Option<unsafe extern "system" fn() -> u32>,
}

impl ExtraCalls {
    /// # Safety
    /// The context is current.
    pub unsafe fn is_lost(&self) -> bool {
        // SAFETY: by the caller.
        self.reset_status.is_some_and(|call| unsafe { call() } != glow::NO_ERROR)
    }

    /// # Safety
    /// The context is current, and has the function.
    pub unsafe fn provoking_vertex(&self, mode: u32) {
        if let Some(call) = self.provoking_vertex {
            // SAFETY: by the caller.
            unsafe { call(mode) };
        }
    }

    /// # Safety
    /// The context is current, and has the function.
    pub unsafe fn primitive_restart_index(&self, index: u32) {
        if let Some(call) = self.primitive_restart_index {
            // SAFETY: by the caller.
            unsafe { call(index) };
        }
    }

    /// # Safety
    /// The context is current, and has the function.
    pub unsafe fn polygon_offset_clamp(&self, slope: f32, units: f32, clamp: f32) {
        if let Some(call) = self.polygon_offset_clamp {
            // SAFETY: by the caller.
            unsafe { call(slope, units, clamp) };
        }
    }

    /// # Safety
    /// The context is current, and has the function.
    pub unsafe fn clip_control(&self, origin: u32, depth: u32) {
        if let Some(call) = self.clip_control {
            // SAFETY: by the caller.
            unsafe { call(origin, depth) };
        }
    }
}

macro_rules! labelled {
    ($($type:ident)*) => {$(
        impl Labelled for glow::$type {
            fn number(&self) -> u32 {
                self.0.get()
            }
        }
    )*};
}

labelled!(NativeBuffer NativeTexture NativeRenderbuffer NativeSampler NativeProgram);

type Address = *const c_void;
type GetString = unsafe extern "system" fn(u32) -> *const c_char;

/// Stands in for `glGetString`, so that glow does not go on to ask an ES 3 context in ES 3's way.
extern "system" fn es2_strings(name: u32) -> *const c_char {
    if name == glow::VERSION { c"OpenGL ES 2.0".as_ptr() } else { c"".as_ptr() }
}

/// A driver may give an older context than was asked for, as Windows does when it has only its own OpenGL 1.1.
fn is_new_enough(kind: BackendKind, version: &str) -> bool {
    let (prefix, least) = match kind {
        BackendKind::Gles2 => ("OpenGL ES ", (2, 0)),
        BackendKind::Gles3 => ("OpenGL ES ", (3, 0)),
        _ => ("", (3, 3)),
    };
    let numbers = version.strip_prefix(prefix).unwrap_or_default().split(|letter: char| !letter.is_ascii_digit());
    let mut numbers = numbers.map_while(|number| number.parse::<u32>().ok());
    numbers.next().zip(numbers.next()).is_some_and(|found| found >= least)
}

/// # Safety
/// `address` gives the functions of the current context.
pub(super) unsafe fn load(
    kind: BackendKind,
    is_allowed: impl Fn(&str) -> bool,
    address: impl Fn(&CStr) -> Address,
) -> BackendResult<(glow::Context, ExtraCalls, Driver)> {
    // SAFETY: the address is null or that of `glGetString`.
    let get_string = unsafe { function::<GetString>(address(c"glGetString")) };
    let string = |name| {
        // SAFETY: the context is current, and GL's strings end in a zero and outlive this call.
        let text = unsafe { CStr::from_ptr(get_string?(name).as_ref()?) };
        Some(text.to_string_lossy().into_owned())
    };
    let version = string(glow::VERSION).ok_or_else(|| BackendError::Driver("the context does not answer".into()))?;
    let renderer = string(glow::RENDERER).unwrap_or_default();
    if !is_new_enough(kind, &version) {
        return Err(BackendError::Unsupported(format!("{renderer} has only version `{version}`, too old for {kind}")));
    }
    let listed: Vec<String> = if kind == BackendKind::Gl3 {
        // SAFETY: the context is current. A core profile lists its extensions one by one, which glow does.
        let unfiltered = unsafe { glow::Context::from_loader_function_cstr(&address) };
        unfiltered.supported_extensions().iter().cloned().collect()
    } else {
        string(glow::EXTENSIONS).unwrap_or_default().split_whitespace().map(str::to_owned).collect()
    };
    let allowed = listed.iter().filter(|name| is_allowed(name));
    let extensions = allowed.map(|name| name.trim_start_matches("GL_").to_owned()).collect();
    let driver = Driver { renderer, version, extensions };

    let find = |name: &str| match resolve(kind, &driver, name).map(CString::new) {
        Some(Ok(name)) => address(&name),
        None if name == "glGetString" => es2_strings as Address,
        _ => std::ptr::null(),
    };
    let is_robust = driver.has_any(&["KHR_robustness", "EXT_robustness", "ARB_robustness"]);
    let reset_status = if is_robust { find("glGetGraphicsResetStatus") } else { std::ptr::null() };
    // SAFETY: the context is current, and each address is null or that of a function with the named one's signature.
    unsafe {
        let extras = ExtraCalls {
            reset_status: function(reset_status),
            provoking_vertex: function(find("glProvokingVertex")),
            primitive_restart_index: function(find("glPrimitiveRestartIndex")),
            polygon_offset_clamp: function(find("glPolygonOffsetClamp")),
            clip_control: function(find("glClipControl")),
        };
        Ok((glow::Context::from_loader_function(find), extras, driver))
    }
}

/// # Safety
/// `F` is a function pointer, and the address is null or that of such a function.
unsafe fn function<F>(address: Address) -> Option<F> {
    // SAFETY: by the caller. `None` of a function pointer is null.
    unsafe { std::mem::transmute_copy(&address) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The functions between the first `start` and the `end` after it in Khronos's registry.
    fn registered(start: &str, end: &str) -> Vec<&'static str> {
        let registry = std::str::from_utf8(khronos_api::GL_XML).unwrap();
        let part = registry.split_once(start).map_or("", |(_, rest)| rest.split_once(end).unwrap().0);
        part.split("<command name=\"").skip(1).map(|rest| rest.split_once('"').unwrap().0).collect()
    }

    #[test]
    fn a_context_that_is_too_old_or_of_the_other_api_is_not_taken() {
        let taken_for = |version| {
            [BackendKind::Gles2, BackendKind::Gles3, BackendKind::Gl3].map(|kind| is_new_enough(kind, version))
        };
        assert_eq!(taken_for("OpenGL ES 2.0 Mesa 26.1.0"), [true, false, false]);
        assert_eq!(taken_for("OpenGL ES 3.2 V@0676.0"), [true, true, false]);
        assert_eq!(taken_for("4.1 Metal - 88"), [false, false, true]);
        assert_eq!(taken_for("3.3.0 NVIDIA 580.95"), [false, false, true]);
        for old in ["1.1.0", "3.2 (Core Profile) Mesa 22.3.6", "OpenGL ES-CM 1.1", "OpenGL ES 1.1", ""] {
            assert_eq!(taken_for(old), [false; 3], "{old}");
        }
    }

    /// glow panics on a function that was not loaded, so whatever `gles2` has run, it has run with these.
    #[test]
    fn gles2_is_given_only_the_functions_of_es_2_and_of_the_drivers_extensions() {
        let es2 = registered("name=\"GL_ES_VERSION_2_0\"", "</feature>");
        assert_eq!(es2.len(), 142);
        let mut every_function = registered("</commands>", "</registry>");
        every_function.sort_unstable();
        every_function.dedup();
        let given = |extension: Option<&str>| -> Vec<String> {
            let extensions = extension.into_iter().map(str::to_owned).collect();
            let driver = Driver { renderer: String::new(), version: String::new(), extensions };
            let listed = every_function.iter().filter_map(|name| resolve(BackendKind::Gles2, &driver, name));
            listed.filter(|name| !es2.contains(&name.as_str())).collect()
        };

        assert_eq!(given(None), [""; 0]);
        // That one is newer than the registry.
        for &(extension, functions) in EXTENSIONS.iter().filter(|(name, _)| *name != "ANGLE_provoking_vertex") {
            let allowed = registered(&format!("<extension name=\"GL_{extension}\""), "</extension>");
            let given = given(Some(extension));
            assert_eq!(given.len(), functions.split(' ').count(), "{extension} gives {given:?}");
            assert!(given.iter().all(|name| allowed.contains(&name.as_str())), "{extension} gives {given:?}");
        }
    }
}
