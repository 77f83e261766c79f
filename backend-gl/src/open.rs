//! Choosing a GPU, and putting a new context into the state that the rest of the backend assumes.

use crate::GlBackend;
use crate::cache::ProgramCache;
use crate::calls::Gl;
use crate::caps::{self, Has};
use crate::context::{self, Context, Driver};
use crate::format::{Formats, Storage};
use crate::gpu::{Gpu, named};
use crate::image::Shape;
use glow as gl;
use tercet_renderer_core::backend::{Backend, BackendError, BackendResult, OpenOptions};
use tercet_renderer_core::{Adapter, AdapterKind, BackendKind, Format};

struct Candidate {
    adapter: Adapter,
    gl: Gl,
    driver: Driver,
    context: Context,
}

fn candidates(kind: BackendKind, options: &OpenOptions) -> impl Iterator<Item = BackendResult<Candidate>> {
    context::candidates(kind, options).map(move |context| {
        let context = context?;
        let (raw, extras, driver) = context.load(kind, options.no_extensions)?;
        Ok(Candidate { adapter: caps::adapter(kind, &driver), gl: Gl { raw, extras }, driver, context })
    })
}

/// The GPUs on which `kind` can be opened without a window, fastest first.
pub fn adapters(kind: BackendKind) -> Vec<Adapter> {
    let mut adapters: Vec<_> = candidates(kind, &OpenOptions::default()).flatten().map(|found| found.adapter).collect();
    adapters.sort_by_key(|adapter| adapter.kind);
    adapters
}

/// Opens `gles2`, `gles3` or `gl3`.
pub fn open(kind: BackendKind, options: &OpenOptions) -> BackendResult<Box<dyn Backend>> {
    let Candidate { gl, driver, context, .. } = choose(kind, options)?;
    context.enter()?;
    let has = Has::new(kind, &gl, &driver);
    require_highp(has.fragment_bits, &driver.renderer)?;

    let cache = options
        .cache
        .as_deref()
        .filter(|_| !crate::WEB && has.program_binaries)
        .map(|folder| ProgramCache::new(folder, &driver));
    let mut gpu = Gpu::new(gl, has, Formats::new(&driver, &has), cache);
    if crate::WEB {
        reset(&gpu);
    }
    set_defaults(&mut gpu)?;
    try_targets(&mut gpu)?;
    if options.validation {
        gpu.start_validation();
    }
    Ok(Box::new(GlBackend {
        caps: caps::caps(&gpu.gl, &driver, &has, &gpu.formats),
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

/// ES 2 lets `highp` be absent, or as coarse as 16 bits. Floats and the integers kept in them would then differ.
fn require_highp(fragment_bits: i32, renderer: &str) -> BackendResult {
    if fragment_bits >= f32::MANTISSA_DIGITS as i32 - 1 {
        return Ok(());
    }
    Err(BackendError::Unsupported(format!(
        "{renderer} has no 32-bit `highp` in fragment shaders, which WGSL's `f32` needs"
    )))
}

fn choose(kind: BackendKind, options: &OpenOptions) -> BackendResult<Candidate> {
    let wanted = options.adapter.as_deref().unwrap_or_default();
    let (mut best, mut others, mut failure) = (None::<Candidate>, Vec::new(), None);
    for candidate in candidates(kind, options) {
        match candidate {
            Err(error) => failure = failure.or(Some(error)),
            Ok(found) if !found.adapter.name.to_ascii_lowercase().contains(&wanted.to_ascii_lowercase()) => {
                others.push(format!("`{}`", found.adapter.name));
            }
            Ok(found) if found.adapter.kind == AdapterKind::Discrete => return Ok(found),
            Ok(found) => best = best.filter(|best| best.adapter.kind <= found.adapter.kind).or(Some(found)),
        }
    }
    best.ok_or_else(|| match failure {
        _ if !others.is_empty() => {
            BackendError::Unsupported(format!("no adapter is named like `{wanted}`; there is {}", others.join(", ")))
        }
        Some(failure) => failure,
        None => BackendError::Driver("no GL driver is installed".into()),
    })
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
    for index in 0..caps::number(api, gl::MAX_VERTEX_ATTRIBS) {
        api.disable_vertex_attrib_array(index);
        if has.instancing {
            api.vertex_attrib_divisor(index, 0);
        }
    }
    if has.v3() {
        (0..caps::number(api, gl::MAX_COMBINED_TEXTURE_IMAGE_UNITS)).for_each(|unit| api.bind_sampler(unit, None));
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

/// Drivers may refuse to draw to a format whatever they advertise, so `Caps` lists only those that have worked.
fn try_targets(gpu: &mut Gpu) -> BackendResult {
    gpu.messages = Some(Vec::new());
    for &format in Format::ALL {
        let Some(mut storage) = gpu.formats.get(format) else { continue };
        storage.draw = storage.draw && can_draw(gpu, &mut storage, 1)?;
        storage.blend &= storage.draw;
        storage.multisample = storage.multisample && storage.draw && can_draw(gpu, &mut storage, 4)?;
        gpu.formats.set(storage);
    }
    gpu.messages = None;
    Ok(())
}

fn can_draw(gpu: &mut Gpu, storage: &mut Storage, samples: u32) -> BackendResult<bool> {
    let image = gpu.create_image(*storage, Shape { samples, ..Shape::flat([4, 4]) })?;
    let complete = gpu.attach_one(image.whole()).is_ok();
    if complete && storage.format == Format::Depth16 && gpu.has.kind != BackendKind::Gl3 {
        const DEPTH_BITS: u32 = 0x0D56;
        storage.depth_steps = (1u32 << (caps::number(&gpu.gl, DEPTH_BITS).clamp(16, 24) - 16)) as f32;
    }
    gpu.delete_image(image);
    gpu.check()?;
    Ok(gpu.messages.replace(Vec::new()).is_some_and(|errors| errors.is_empty()) && complete)
}

#[cfg(test)]
mod tests {
    use super::require_highp;

    #[test]
    fn a_gpu_without_full_highp_is_refused_by_name() {
        for bits in [0, 16] {
            let refusal = require_highp(bits, "Mali-400").unwrap_err().to_string();
            assert!(refusal.contains("Mali-400 has no 32-bit `highp`"), "{refusal}");
        }
        assert_eq!(require_highp(23, "Mali-T720"), Ok(()));
    }
}
