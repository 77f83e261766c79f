//! Pipelines: fixed state, where each input comes from, and a program for each way of reading its textures.

use crate::attributes::Inputs;
use crate::convert;
use crate::format::Packing;
use crate::gpu::Gpu;
use crate::group::Place;
use crate::link::Linking;
use crate::program::{Program, Recipe, Stage};
use crate::raster::{Output, Raster};
use crate::units::Unit;
use std::cell::{OnceCell, RefCell};
use tercet_renderer_core::backend::{BackendError, BackendResult, Layout, LayoutEntry, PipelineInfo, Table};
use tercet_renderer_core::{ColorTarget, MAX_GROUPS, Topology};
use tercet_shader_types::glsl::{LEVEL_PROBE, LookupKind};

pub(crate) struct Pipeline {
    pub raster: Raster,
    pub topology: Topology,
    pub mode: u32,
    pub inputs: Inputs,
    /// Whether a flat varying needs each primitive's first vertex moved to where GL takes it from.
    pub first_last: bool,
    /// Whether a draw can be one GL call.
    pub is_direct: bool,
    pub units: Vec<Unit>,
    /// A bit for each group that it uses, and for each that some unit reads.
    pub groups: u32,
    pub unit_groups: u32,
    /// By group.
    pub blocks: [Vec<Block>; MAX_GROUPS],
    pub recipe: Recipe,
    variants: Variant,
}

/// A uniform block and its binding point, which both stages share.
pub(crate) struct Block {
    pub entry: usize,
    pub point: usize,
    pub size: u32,
}

/// One program, in a list that can grow while others are in use.
#[derive(Default)]
struct Variant {
    /// A bit for each unit that is switched to read a sheet.
    sheets: u32,
    linking: RefCell<Option<Linking>>,
    program: OnceCell<BackendResult<Program>>,
    next: OnceCell<Box<Variant>>,
}

impl Pipeline {
    /// Starts linking its usual program.
    pub fn new(gpu: &mut Gpu, layouts: &Table<Layout, Vec<LayoutEntry>>, info: &PipelineInfo) -> BackendResult<Self> {
        let has = gpu.has;
        let recipe = Recipe::new(gpu, layouts, info)?;
        let inputs = Inputs::new(&has, &mut gpu.known_inputs, &recipe.stages[0].glsl.attributes, &info.streams);
        let numbered = recipe.stages.iter().flat_map(|stage| stage.units.iter().zip(units(stage, has.texture_lod)));
        let mut numbered: Vec<_> = numbered.collect();
        numbered.sort_by_key(|&(number, _)| number);
        let units: Vec<_> = numbered.into_iter().map(|(_, unit)| unit).collect();
        check_units(gpu, read_units(&units), 0)?;
        if !has.v3() {
            recipe.stages.iter().try_for_each(|stage| gpu.inexact.check(&stage.source))?;
        }
        let mut blocks: [Vec<Block>; MAX_GROUPS] = Default::default();
        let mut points = 0..;
        for stage in &recipe.stages {
            for (Place { group, entry }, size) in stage.glsl.blocks.iter().map(|block| stage.binding(block.binding)) {
                if blocks[group].iter().all(|block| block.entry != entry) {
                    blocks[group].extend(points.next().map(|point| Block { entry, point, size }));
                }
            }
        }

        let mut varyings = info.fragment.iter().flat_map(|stage| &stage.entry_point().inputs);
        let flat =
            varyings.any(|port| port.interpolation.starts_with("flat") && !port.interpolation.ends_with("either"));
        let first_last = flat && has.v3() && !has.first_vertex && info.topology != Topology::Points;
        let linking = recipe.start(gpu, &inputs, 0)?;
        Ok(Self {
            raster: raster(gpu, info),
            topology: info.topology,
            mode: convert::topology(info.topology),
            first_last,
            is_direct: inputs.is_native() && !first_last,
            inputs,
            groups: info.layout.groups.iter().rfold(0, |bits, layout| bits << 1 | u32::from(layout.is_some())),
            unit_groups: units.iter().fold(0, |bits, unit| bits | unit.groups),
            units,
            blocks,
            recipe,
            variants: Variant { linking: Some(linking).into(), ..Variant::default() },
        })
    }

    /// The program in which these units read sheets. The first call for each waits for it to link.
    #[inline]
    pub fn program(&self, gpu: &mut Gpu, sheets: u32) -> BackendResult<&Program> {
        let mut variant = &self.variants;
        while variant.sheets != sheets {
            variant = variant.next.get_or_init(|| Box::new(Variant { sheets, ..Variant::default() }));
        }
        variant.program.get_or_init(|| self.link(gpu, variant)).as_ref().map_err(Clone::clone)
    }

    #[cold]
    fn link(&self, gpu: &mut Gpu, variant: &Variant) -> BackendResult<Program> {
        let linking =
            variant.linking.take().map_or_else(|| self.recipe.start(gpu, &self.inputs, variant.sheets), Ok)?;
        let name = gpu.finish_link(linking)?;
        let has_ruler = !gpu.has.v3() && gpu.gl.get_uniform_location(name, LEVEL_PROBE).is_some();
        check_units(gpu, self.ruler_unit(), has_ruler.into()).inspect_err(|_| gpu.delete_program(name))?;
        Ok(Program::new(gpu, self, name))
    }

    /// The first unit that it does not read a texture from.
    pub fn ruler_unit(&self) -> usize {
        read_units(&self.units)
    }

    /// Whether [`linked`](Self::linked) would wait for the driver's threads.
    pub fn is_linking(&self, gpu: &Gpu) -> bool {
        let is_unfinished = |linking: &Linking| !gpu.gl.get_program_completion_status(linking.program);
        gpu.has.parallel_link && self.variants.linking.borrow().as_ref().is_some_and(is_unfinished)
    }

    /// Waits for its usual program. If that fails there is nothing left to delete.
    pub fn linked(self, gpu: &mut Gpu) -> BackendResult<Self> {
        self.program(gpu, 0)?;
        if let Err(error) = gpu.check_natively() {
            self.delete(gpu);
            return Err(error);
        }
        Ok(self)
    }

    pub fn delete(self, gpu: &mut Gpu) {
        for variant in std::iter::successors(Some(&self.variants), |variant| variant.next.get().map(Box::as_ref)) {
            if let Some(linking) = variant.linking.take() {
                gpu.abandon_link(linking);
            }
            if let Some(Ok(program)) = variant.program.get() {
                gpu.delete_program(program.name);
            }
        }
    }
}

/// How many of them are bound. Those that only give a size come last.
fn read_units(units: &[Unit]) -> usize {
    units.iter().filter(|unit| unit.kind != LookupKind::Size).count()
}

/// The core checks each stage by itself, but GL also has a limit for both together.
fn check_units(gpu: &Gpu, textures: usize, rulers: usize) -> BackendResult {
    if textures + rulers <= gpu.has.units as usize {
        return Ok(());
    }
    let ruler = if rulers > 0 { ", and one more to find their levels without derivatives," } else { "" };
    Err(BackendError::Unsupported(format!(
        "its two stages need {textures} texture units{ruler} where the device has {} in all; read fewer textures",
        gpu.has.units
    )))
}

fn units(stage: &Stage, texture_lod: bool) -> impl Iterator<Item = Unit> {
    stage.glsl.units.iter().enumerate().map(move |(index, unit)| {
        let (texture, sampler) = (stage.binding(unit.texture).0, unit.sampler.map(|sampler| stage.binding(sampler).0));
        let lookup = stage.glsl.lookups.get(index);
        Unit {
            texture,
            sampler,
            groups: 1 << texture.group | sampler.map_or(0, |sampler| 1 << sampler.group),
            kind: lookup.map_or(LookupKind::Automatic, |lookup| lookup.kind),
            offset: lookup.is_some_and(|lookup| lookup.offset),
            names_levels: texture_lod || !stage.is_fragment,
        }
    })
}

fn raster(gpu: &Gpu, info: &PipelineInfo) -> Raster {
    let output = |target: &ColorTarget| {
        // The channels that a widened format lacks must keep their values. Several targets are mended after the pass.
        let widened = info.targets.len() == 1 && gpu.formats.packing(target.format) == Packing::Widened;
        let channels = if widened { target.format.channels() as usize } else { 4 };
        Output {
            blend: target.blend,
            mask: std::array::from_fn(|channel| target.write_mask[channel] && channel < channels),
        }
    };
    let mut raster = Raster {
        cull: info.cull,
        front_face: info.front_face,
        alpha_to_coverage: info.alpha_to_coverage,
        ..Raster::OPEN
    };
    if let Some(first) = info.targets.first() {
        raster.outputs = std::array::from_fn(|index| output(info.targets.get(index).unwrap_or(first)));
    }
    if let Some(depth) = info.depth {
        (raster.depth_test, raster.depth_write, raster.stencil) = (Some(depth.compare), depth.write, depth.stencil);
        let steps = gpu.formats.get(depth.format).map_or(1.0, |storage| storage.depth_steps);
        raster.bias = [depth.slope_bias, depth.bias as f32 * steps, depth.bias_clamp];
    }
    raster
}
