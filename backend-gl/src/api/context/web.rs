//! WebGL contexts. A canvas is both the context's source and its one window.

use super::{CurrentGuard, Driver, Labelled};
use js_sys::{Array, Function, Object, Reflect};
use raw_window_handle::RawWindowHandle;
use std::cell::Cell;
use std::rc::Rc;
use tercet_renderer_core::backend::{BackendError, BackendResult, OpenOptions, WindowConfig};
use tercet_renderer_core::{BackendKind, WindowHandle};
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};

const UNMASKED_RENDERER: u32 = 0x9246;

/// The extensions that the backend can use in either version, then in WebGL 1 and 2 alone. Each comes with the
/// names that native drivers have for it, if they differ.
const COMMON: &[&str] = &[
    "EXT_clip_control",
    "EXT_color_buffer_half_float",
    "EXT_float_blend",
    "EXT_polygon_offset_clamp",
    "EXT_texture_compression_bptc",
    "EXT_texture_compression_rgtc",
    "EXT_texture_filter_anisotropic",
    "KHR_parallel_shader_compile",
    "OES_texture_float_linear",
    "WEBGL_compressed_texture_astc KHR_texture_compression_astc_ldr",
    "WEBGL_compressed_texture_etc",
    "WEBGL_compressed_texture_s3tc EXT_texture_compression_s3tc",
    "WEBGL_compressed_texture_s3tc_srgb EXT_texture_compression_s3tc_srgb",
];
const WEBGL1: &[&str] = &[
    "ANGLE_instanced_arrays",
    "EXT_blend_minmax",
    "EXT_frag_depth",
    "EXT_shader_texture_lod",
    "EXT_sRGB",
    "OES_element_index_uint",
    "OES_standard_derivatives",
    "OES_texture_float",
    "OES_texture_half_float",
    "OES_texture_half_float_linear",
    "OES_vertex_array_object",
    "WEBGL_color_buffer_float",
    "WEBGL_compressed_texture_etc1 OES_compressed_ETC1_RGB8_texture",
    "WEBGL_depth_texture OES_depth_texture OES_depth24",
    "WEBGL_draw_buffers EXT_draw_buffers",
];
const WEBGL2: &[&str] = &[
    "EXT_color_buffer_float",
    "EXT_disjoint_timer_query_webgl2 EXT_disjoint_timer_query",
    "WEBGL_provoking_vertex ANGLE_provoking_vertex",
];

impl<T> Labelled for T {}

fn get(object: &JsValue, name: &str) -> Option<JsValue> {
    Reflect::get(object, &name.into()).ok().filter(JsValue::is_truthy)
}

fn set(object: &JsValue, name: &str, value: impl Into<JsValue>) {
    let _ = Reflect::set(object, &name.into(), &value.into());
}

/// Calls by name, since the two kinds of canvas and of context share their methods but no type. None stands for a
/// missing method, an exception, null and false alike.
fn call(object: &JsValue, method: &str, arguments: &[JsValue]) -> Option<JsValue> {
    let method: Function = get(object, method)?.unchecked_into();
    method.apply(object, &arguments.iter().collect::<Array>()).ok().filter(JsValue::is_truthy)
}

fn canvas_of(window: &dyn WindowHandle) -> BackendResult<JsValue> {
    let handle = window.window_handle().map_err(|error| BackendError::Driver(error.to_string()))?;
    // SAFETY: these handles point at a `JsValue` that lives as long as the window.
    let pointed = |object: std::ptr::NonNull<_>| Some(unsafe { object.cast::<JsValue>().as_ref() }.clone());
    let canvas = match handle.as_raw() {
        RawWindowHandle::WebCanvas(handle) => pointed(handle.obj),
        RawWindowHandle::WebOffscreenCanvas(handle) => pointed(handle.obj),
        RawWindowHandle::Web(handle) => get(&js_sys::global(), "document").and_then(|document| {
            call(&document, "querySelector", &[format!("canvas[data-raw-handle='{}']", handle.id).into()])
        }),
        _ => None,
    };
    canvas.ok_or_else(|| BackendError::Unsupported("the window is not a canvas".into()))
}

/// A canvas that nobody sees. Workers have no document.
fn hidden_canvas() -> BackendResult<JsValue> {
    let global = js_sys::global();
    let canvas = match get(&global, "document") {
        Some(document) => call(&document, "createElement", &["canvas".into()]),
        None => get(&global, "OffscreenCanvas").and_then(|class| {
            Reflect::construct(class.unchecked_ref::<Function>(), &Array::of2(&1.into(), &1.into())).ok()
        }),
    };
    canvas.ok_or_else(|| BackendError::Driver("there are no canvases here".into()))
}

/// The browser chooses the GPU, so there is one.
pub(crate) fn candidates(kind: BackendKind, options: &OpenOptions) -> impl Iterator<Item = BackendResult<Context>> {
    std::iter::once(Context::new(kind, options.window.as_deref()))
}

pub(crate) struct Context {
    canvas: JsValue,
    context: JsValue,
    is_hidden: bool,
    /// The browser may take the context and restore it, empty, between two frames.
    was_lost: Rc<Cell<bool>>,
}

pub(crate) struct Surface {
    canvas: JsValue,
    context: JsValue,
}

impl Context {
    fn new(kind: BackendKind, window: Option<&dyn WindowHandle>) -> BackendResult<Self> {
        let (api, name) = match kind {
            BackendKind::Gles2 => ("webgl", "WebGL 1"),
            BackendKind::Gles3 => ("webgl2", "WebGL 2"),
            _ => return Err(BackendError::Unsupported("browsers have no desktop GL; use `gles3`".into())),
        };
        let canvas = window.map_or_else(hidden_canvas, canvas_of)?;
        let attributes = JsValue::from(Object::new());
        for unwanted in ["alpha", "antialias", "depth", "stencil"] {
            set(&attributes, unwanted, false);
        }
        set(&attributes, "powerPreference", "high-performance");
        let context = call(&canvas, "getContext", &[api.into(), attributes]).ok_or_else(|| {
            BackendError::Driver(format!("the browser has no {name}, or the canvas was used with another API"))
        })?;
        if call(&context, "isContextLost", &[]).is_some() {
            return Err(BackendError::Driver("the browser has not yet restored the canvas's context".into()));
        }
        let was_lost = Rc::new(Cell::new(false));
        if window.is_some() {
            let was_lost = was_lost.clone();
            let on_loss = Closure::<dyn Fn(JsValue)>::new(move |event| {
                was_lost.set(true);
                // Without this the browser never gives the context back.
                call(&event, "preventDefault", &[]);
            });
            call(&canvas, "addEventListener", &["webglcontextlost".into(), on_loss.into_js_value()]);
        }
        Ok(Self { canvas, context, is_hidden: window.is_none(), was_lost })
    }

    /// Turns the extensions on, which a restored context needs as much as a new one.
    pub fn load(&self, kind: BackendKind, options: &OpenOptions) -> BackendResult<(glow::Context, ExtraCalls, Driver)> {
        let context = &self.context;
        let extension = |name: &str| call(context, "getExtension", &[name.into()]);
        let text = |name: u32| call(context, "getParameter", &[name.into()])?.as_string();
        let renderer = extension("WEBGL_debug_renderer_info").map_or(glow::RENDERER, |_| UNMASKED_RENDERER);
        let is_webgl1 = !crate::api::version::is_v3(kind);
        let mut driver = Driver {
            renderer: text(renderer).unwrap_or_default(),
            version: text(glow::VERSION).unwrap_or_default(),
            extensions: Default::default(),
        };
        if !options.no_extensions {
            let known = COMMON.iter().chain(if is_webgl1 { WEBGL1 } else { WEBGL2 }).map(|names| names.split(' '));
            let present = known.filter(|names| names.clone().next().and_then(extension).is_some());
            // Every WebGL has depth with stencil.
            driver.extensions = present.flatten().chain(["OES_packed_depth_stencil"]).map(str::to_owned).collect();
        }
        let allowed = |name| driver.has(name).then(|| extension(name)).flatten();
        let extras = ExtraCalls {
            context: context.clone(),
            draw_buffers: allowed("WEBGL_draw_buffers"),
            provoking_vertex: allowed("WEBGL_provoking_vertex"),
            polygon_offset_clamp: allowed("EXT_polygon_offset_clamp"),
            // Even a device that goes without it must undo what an earlier one has set.
            clip_control: extension("EXT_clip_control"),
        };
        let gl = match is_webgl1 {
            true => glow::Context::from_webgl1_context(context.clone().unchecked_into()),
            false => glow::Context::from_webgl2_context(context.clone().unchecked_into()),
        };
        Ok((gl, extras, driver))
    }

    /// A WebGL context is always current.
    pub fn enter(&self) -> BackendResult<CurrentGuard> {
        if self.was_lost.get() { Err(BackendError::DeviceLost) } else { Ok(CurrentGuard::default()) }
    }

    /// It is `unsafe` only to match the native one.
    pub unsafe fn create_surface(&self, window: &dyn WindowHandle, _size: [u32; 2]) -> BackendResult<Surface> {
        if canvas_of(window)? != self.canvas {
            let why =
                "WebGL presents only to the canvas that the device was opened with; open a device for each canvas";
            return Err(BackendError::Unsupported(why.into()));
        }
        Ok(Surface { canvas: self.canvas.clone(), context: self.context.clone() })
    }
}

impl Surface {
    /// The browser decides when pictures are shown.
    pub fn configure(&self, config: WindowConfig) -> BackendResult {
        for (edge, length) in ["width", "height"].into_iter().zip(config.size) {
            // Setting even the same size blanks the canvas.
            if get(&self.canvas, edge).and_then(|old| old.as_f64()) != Some(length.into()) {
                set(&self.canvas, edge, length);
            }
        }
        Ok(())
    }

    /// The size of the default framebuffer, which the browser may keep below the canvas's.
    pub fn make_current(&self) -> BackendResult<Option<[u32; 2]>> {
        let edge = |name| Some(get(&self.context, name)?.as_f64()? as u32);
        Ok(edge("drawingBufferWidth").zip(edge("drawingBufferHeight")).map(Into::into))
    }

    /// The picture is shown when control returns to the browser.
    pub fn swap(&self) -> BackendResult {
        Ok(())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // A page may have only a few contexts, and the collector comes too late.
        if self.is_hidden
            && call(&self.context, "isContextLost", &[]).is_none()
            && let Some(extension) = call(&self.context, "getExtension", &["WEBGL_lose_context".into()])
        {
            call(&extension, "loseContext", &[]);
        }
    }
}

/// The few functions that glow lacks. They are `unsafe` only to match the native ones.
pub(crate) struct ExtraCalls {
    context: JsValue,
    draw_buffers: Option<JsValue>,
    provoking_vertex: Option<JsValue>,
    polygon_offset_clamp: Option<JsValue>,
    clip_control: Option<JsValue>,
}

impl ExtraCalls {
    pub unsafe fn is_lost(&self) -> bool {
        call(&self.context, "isContextLost", &[]).is_some()
    }

    pub unsafe fn provoking_vertex(&self, mode: u32) {
        if let Some(extension) = &self.provoking_vertex {
            call(extension, "provokingVertexWEBGL", &[mode.into()]);
        }
    }

    /// Only desktop GL has it.
    pub unsafe fn primitive_restart_index(&self, _index: u32) {}

    pub unsafe fn polygon_offset_clamp(&self, slope: f32, units: f32, clamp: f32) {
        if let Some(extension) = &self.polygon_offset_clamp {
            call(extension, "polygonOffsetClampEXT", &[slope, units, clamp].map(JsValue::from));
        }
    }

    pub unsafe fn clip_control(&self, origin: u32, depth: u32) {
        if let Some(extension) = &self.clip_control {
            call(extension, "clipControlEXT", &[origin, depth].map(JsValue::from));
        }
    }

    /// glow has this one, but wraps the list in a second array, which WebGL 1 refuses.
    pub unsafe fn draw_buffers(&self, points: &[u32]) {
        let points = [points.iter().map(|&point| JsValue::from(point)).collect::<Array>().into()];
        match &self.draw_buffers {
            Some(extension) => call(extension, "drawBuffersWEBGL", &points),
            None => call(&self.context, "drawBuffers", &points),
        };
    }
}
