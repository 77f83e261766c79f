//! Choosing a GPU, and putting a new context into the state that the rest of the backend assumes.

use crate::GlBackend;
use crate::cache::ProgramCache;
use crate::calls::Gl;
use crate::caps::{self, Has};
use crate::context::{self, Context, Driver};
use crate::format::Formats;
use crate::gpu::{Gpu, named};
use glow as gl;
use tercet_renderer_core::backend::{BackendError, BackendResult, OpenBackend, OpenOptions, Workarounds};
use tercet_renderer_core::{Adapter, AdapterKind, BackendKind};

struct Candidate {
    adapter: Adapter,
    gl: Gl,
    driver: Driver,
    context: Context,
}

fn candidates(kind: BackendKind, options: &OpenOptions) -> impl Iterator<Item = BackendResult<Candidate>> {
    context::candidates(kind, options).map(move |context| {
        let context = context?;
        let _entered = context.enter()?;
        let (raw, extras, driver) = context.load(kind, options)?;
        Ok(Candidate { adapter: caps::adapter(kind, &driver), gl: Gl { raw, extras }, driver, context })
    })
}

/// The GPUs on which `kind` can be opened without a window, fastest first.
pub fn adapters(kind: BackendKind) -> Vec<Adapter> {
    let mut adapters: Vec<_> = candidates(kind, &OpenOptions::default()).flatten().map(|found| found.adapter).collect();
    adapters.sort_by_key(|adapter| adapter.kind);
    adapters
}

/// Opens `gles2`, `gles3` or `gl3`, on the fastest GPU that can run it.
pub fn open(kind: BackendKind, options: &OpenOptions) -> BackendResult<OpenBackend> {
    let wanted = options.adapter.as_deref().unwrap_or_default();
    let (mut slower, mut misnamed) = (Vec::<Candidate>::new(), Vec::new());
    // Why a context could not be made, and why one that could was refused.
    let (mut failure, mut refusal) = (None, None);
    for candidate in candidates(kind, options) {
        match candidate {
            Err(error) => failure = failure.or(Some(error)),
            Ok(found) if !found.adapter.name.to_ascii_lowercase().contains(&wanted.to_ascii_lowercase()) => {
                misnamed.push(format!("`{}`", found.adapter.name));
            }
            // A browser offers no other.
            Ok(found) if crate::WEB => return start(found, options),
            // None is faster, so the other drivers need not start.
            Ok(found) if found.adapter.kind == AdapterKind::Discrete => {
                match start(found, options).inspect_err(passing_over) {
                    Err(error) => refusal = refusal.or(Some(error)),
                    backend => return backend,
                }
            }
            Ok(found) => slower.insert(slower.partition_point(|it| it.adapter.kind <= found.adapter.kind), found),
        }
    }
    for found in slower {
        match start(found, options).inspect_err(passing_over) {
            Err(error) => refusal = refusal.or(Some(error)),
            backend => return backend,
        }
    }
    Err(match (refusal, failure) {
        (Some(refusal), _) => refusal,
        _ if !misnamed.is_empty() => {
            BackendError::Unsupported(format!("no adapter is named like `{wanted}`; there is {}", misnamed.join(", ")))
        }
        (_, Some(failure)) => failure,
        _ => BackendError::Driver("no GL driver is installed".into()),
    })
}

/// Without this, a program that runs on a software driver would give no hint why.
fn passing_over(refusal: &BackendError) {
    log::info!("passing over a GPU: {refusal}");
}

fn start(candidate: Candidate, options: &OpenOptions) -> BackendResult<OpenBackend> {
    let Candidate { adapter, gl, driver, context } = candidate;
    let _entered = context.enter()?;
    let workarounds = Workarounds::new(&adapter, &options.overrides);
    let has = Has::new(adapter.backend, &driver, &|name| gl.number(name), workarounds)?;
    let cache = options
        .cache
        .as_deref()
        .filter(|_| !crate::WEB && has.program_binaries)
        .map(|folder| ProgramCache::new(folder, &driver));
    let mut gpu = Gpu::new(gl, has, Formats::new(&driver, &has));
    if crate::WEB {
        reset(&gpu);
    }
    set_defaults(&mut gpu)?;
    if !has.v3() {
        gpu.measure_arithmetic(&driver.renderer, &options.overrides)?;
        gpu.measure_frag_coord(&options.overrides)?;
    }
    gpu.try_targets(&options.overrides)?;
    gpu.cache = cache;
    if options.validation {
        gpu.start_validation();
    }
    gpu.prepare_for_context_switch();
    Ok(OpenBackend::new(GlBackend {
        caps: caps::caps(&driver, &|name| gpu.gl.number(name), &gpu.has, &gpu.formats),
        gpu,
        objects: Default::default(),
        in_flight: Default::default(),
        timers: Default::default(),
        readbacks: Default::default(),
        windows: Default::default(),
        fault: None,
        lost: false,
        context,
    }))
}

/// A canvas keeps its context for good, so an earlier device may have left its state there.
fn reset(Gpu { gl: api, has, .. }: &Gpu) {
    let switches = [
        gl::BLEND,
        gl::CULL_FACE,
        gl::DEPTH_TEST,
        gl::STENCIL_TEST,
        gl::POLYGON_OFFSET_FILL,
        gl::SAMPLE_ALPHA_TO_COVERAGE,
    ];
    switches.into_iter().for_each(|switch| api.disable(switch));
    api.front_face(gl::CCW);
    api.color_mask(true, true, true, true);
    api.depth_mask(true);
    api.stencil_mask(0xff);
    api.depth_range(0.0, 1.0);
    api.blend_color(0.0, 0.0, 0.0, 0.0);
    api.active_texture(gl::TEXTURE0);
    api.bind_framebuffer(gl::FRAMEBUFFER, None);
    if has.vertex_arrays {
        api.bind_vertex_array(None);
    }
    for index in 0..api.number(gl::MAX_VERTEX_ATTRIBS) {
        api.disable_vertex_attrib_array(index);
        if has.instancing {
            api.vertex_attrib_divisor(index, 0);
        }
    }
    if has.v3() {
        (0..api.number(gl::MAX_COMBINED_TEXTURE_IMAGE_UNITS)).for_each(|unit| api.bind_sampler(unit, None));
    }
}

fn set_defaults(gpu: &mut Gpu) -> BackendResult {
    let api = &gpu.gl;
    api.disable(gl::DITHER);
    api.enable(gl::SCISSOR_TEST);
    api.pixel_store_i32(gl::UNPACK_ALIGNMENT, 1);
    api.pixel_store_i32(gl::PACK_ALIGNMENT, 1);
    if gpu.has.first_vertex {
        api.provoking_vertex(gl::FIRST_VERTEX_CONVENTION);
    }
    match gpu.has.kind {
        BackendKind::Gl3 => {
            api.enable(gl::FRAMEBUFFER_SRGB);
            api.enable(gl::TEXTURE_CUBE_MAP_SEAMLESS);
            gpu.bound.shared_array = Some(named(api.create_vertex_array())?);
        }
        // WebGL 2 has it always on, and refuses to be told so.
        BackendKind::Gles3 if !crate::WEB => api.enable(gl::PRIMITIVE_RESTART_FIXED_INDEX),
        _ => {}
    }
    Ok(())
}
