//! What happens to a pass's targets before and after its draws.

use crate::Objects;
use crate::format::Packing;
use crate::framebuffer::{Attachments, DEPTH};
use crate::gpu::Gpu;
use crate::image::{Image, Picture};
use crate::raster::{Output, Raster};
use crate::replay::replay;
use crate::texture::Texture;
use crate::timer::Timers;
use glow as gl;
use tercet_renderer_core::backend::{BackendResult, Commands, Table, Targets};
use tercet_renderer_core::{self as core, BackendKind, Load, MAX_COLOR_TARGETS, Rect, Slice, Workaround};

type Textures = Table<core::Texture, Texture>;
/// Scratch textures for the targets that ES 2 cannot attach, in the order of [`Attachments`].
type StandIns = [Option<Image>; DEPTH + 1];

/// In the order of [`Attachments`].
pub(crate) fn slices(targets: &Targets) -> [Option<Slice>; DEPTH + 1] {
    std::array::from_fn(|index| match targets.colors.get(index) {
        Some(color) => color.map(|color| color.slice),
        None => targets.depth.map(|depth| depth.slice),
    })
}

pub(crate) fn render(
    gpu: &mut Gpu,
    objects: &mut Objects,
    timers: &mut Timers,
    targets: &Targets,
    pass: &Commands,
) -> BackendResult {
    let mut stand_ins = StandIns::default();
    let bound = bind(gpu, &objects.textures, targets, &mut stand_ins);
    // Mali needs a complete framebuffer when a query begins (ANGLE's `bindCompleteFramebufferForTimerQueries`).
    if let Some(timer) = pass.timer {
        timers.begin(gpu, timer);
    }
    let result = bound
        .and_then(|framebuffer| clear(gpu, &objects.textures, targets, &stand_ins, framebuffer).map(|()| framebuffer))
        .and_then(|framebuffer| replay(gpu, objects, targets, framebuffer, pass))
        .and_then(|()| store(gpu, &objects.textures, targets, &stand_ins));
    stand_ins.into_iter().flatten().for_each(|image| gpu.return_scratch(image));
    let resolved = targets.colors.iter().flatten().map(|color| color.resolve);
    for slice in slices(targets).into_iter().chain(resolved).flatten() {
        objects.textures[slice.texture].touch(slice.level);
    }
    result
}

fn picture(textures: &Textures, slice: Slice) -> Picture<'_> {
    textures[slice.texture].home.picture(slice.level, slice.layer)
}

fn attachments<'a>(textures: &'a Textures, targets: &Targets, stand_ins: &'a StandIns) -> Attachments<'a> {
    let slices = slices(targets);
    std::array::from_fn(|index| {
        stand_ins[index].as_ref().map(Image::whole).or_else(|| Some(picture(textures, slices[index]?)))
    })
}

fn cleared<T>(load: Load<T>) -> Option<T> {
    if let Load::Clear(value) = load { Some(value) } else { None }
}

/// The values that the colour targets, and the depth, are cleared to.
fn clear_values(targets: &Targets) -> ([Option<[f32; 4]>; MAX_COLOR_TARGETS], Option<f32>) {
    let colors = targets.colors.map(|color| cleared(color?.load).map(|color| color.to_array()));
    (colors, targets.depth.and_then(|depth| cleared(depth.load)))
}

fn bind(
    gpu: &mut Gpu,
    textures: &Textures,
    targets: &Targets,
    stand_ins: &mut StandIns,
) -> BackendResult<glow::Framebuffer> {
    let (colors, depth) = clear_values(targets);
    for (index, slice) in slices(targets).into_iter().enumerate() {
        let Some(real) = slice.map(|slice| picture(textures, slice)) else { continue };
        if real.image.shape.sheet || !gpu.can_attach(&real) {
            let stand_in = stand_ins[index].insert(gpu.borrow_scratch(&real)?);
            if colors.get(index).map_or(depth.is_none(), Option::is_none) {
                gpu.copy(real, stand_in.whole())?;
            }
        }
    }
    gpu.attach(&attachments(textures, targets, stand_ins))
}

/// Leaves the pass's framebuffer bound.
fn clear(
    gpu: &mut Gpu,
    textures: &Textures,
    targets: &Targets,
    stand_ins: &StandIns,
    framebuffer: glow::Framebuffer,
) -> BackendResult {
    let ((colors, depth), attachments) = (clear_values(targets), attachments(textures, targets, stand_ins));
    gpu.open_area(Rect::new(0, 0, targets.size[0], targets.size[1]));
    let clears_all = !gpu.has.v3() && targets.colors[1].is_some();
    for (index, color) in colors.into_iter().enumerate() {
        let Some((color, picture)) = color.zip(attachments[index]) else { continue };
        if clears_all {
            gpu.attach_one(picture)?;
        }
        gpu.clear_color(index, &picture, color)?;
    }
    gpu.bind_framebuffer(Some(framebuffer));
    let has_stencil = attachments[DEPTH].is_some_and(|depth| depth.image.storage.format.has_stencil());
    gpu.clear_depth(depth, targets.depth.filter(|_| has_stencil).and_then(|depth| cleared(depth.load_stencil)))
}

fn store(gpu: &mut Gpu, textures: &Textures, targets: &Targets, stand_ins: &StandIns) -> BackendResult {
    let attachments = attachments(textures, targets, stand_ins);
    for (color, drawn) in targets.colors.iter().flatten().zip(attachments.into_iter().flatten()) {
        if let Some(resolve) = color.resolve {
            gpu.resolve(drawn, picture(textures, resolve))?;
        }
        if drawn.image.storage.packing == Packing::Widened && targets.colors[1].is_some() {
            mend_channels(gpu, drawn)?;
        }
    }
    for (stand_in, slice) in stand_ins.iter().zip(slices(targets)) {
        if let Some((stand_in, slice)) = stand_in.as_ref().zip(slice) {
            gpu.copy(stand_in.whole(), picture(textures, slice))?;
        }
    }
    if gpu.has.kind == BackendKind::Gles3 && !gpu.has.needs(Workaround::NoInvalidation) {
        discard(gpu, targets, &attachments)?;
    }
    Ok(())
}

/// Puts 0, 0 and 1 back in the channels that the format lacks.
fn mend_channels(gpu: &mut Gpu, picture: Picture) -> BackendResult {
    gpu.attach_one(picture)?;
    gpu.open_area(picture.rect);
    let mask = std::array::from_fn(|channel| channel as u32 >= picture.image.storage.format.channels());
    gpu.set_raster(&Raster { outputs: [Output { blend: None, mask }; MAX_COLOR_TARGETS], ..Raster::OPEN });
    gpu.clear_color(0, &picture, [0.0; 4])
}

/// Spares a tiling GPU from writing out what nobody will read.
fn discard(gpu: &mut Gpu, targets: &Targets, attachments: &Attachments) -> BackendResult {
    let colors = targets.colors.iter().flatten().zip(gl::COLOR_ATTACHMENT0..).filter(|(color, _)| color.discard);
    let depth = targets.depth.filter(|depth| depth.discard).map(|_| gl::DEPTH_STENCIL_ATTACHMENT);
    let (mut points, mut count) = ([0; DEPTH + 1], 0);
    for point in colors.map(|(_, point)| point).chain(depth) {
        points[count] = point;
        count += 1;
    }
    if count > 0 {
        gpu.attach(attachments)?;
        gpu.gl.invalidate_framebuffer(gl::FRAMEBUFFER, &points[..count]);
    }
    Ok(())
}
