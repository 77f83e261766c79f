//! A ready-made outdoor material for a [`Culler`]'s clusters, which can also be shaded from a visibility buffer.

use super::Culler;
use super::bounds::View;
use super::buffers::with_streams;
use super::visibility::{ID_FORMAT, VisibilityBuffer};
use crate::cache::PipelineCache;
use crate::frame::up_for;
use crate::kernel::pass_desc;
use crate::quality::{self, has_half_precision, is_reduced};
use crate::validate::{check_ranges, invalid};
use crate::wgsl::scenery::Outdoors;
use crate::wgsl::scenery_ids::{IdView, entry};
use crate::wgsl::{scenery_forward, scenery_ids, scenery_resolve};
use crate::{Frame, Targets, Tier, parameters};
use tercet::glam::camera::rh::{proj::directx::orthographic, view::look_at_mat4};
use tercet::glam::{Mat4, Vec3, Vec4};
use tercet::{
    Color, DepthAttachment, Device, Error, Filter, Format, Group, GroupDesc, Pass, Pipeline, PipelineDesc, Sampler,
    SamplerDesc, Shader, Texture, TextureDesc, Work, Wrap,
};

const SHADOW_FORMAT: Format = Format::Rgba8Unorm;
/// Within the range of a 16-bit float.
const LONGEST_HALF_PRECISION_RANGE: f32 = 60_000.0;

parameters! {
    /// The air and the shadows around [`Scenery`]. Lengths are in metres.
    pub struct Ambience {
        /// The radiance of the haze away from the sun.
        haze_color: Vec3 = Vec3::new(0.35, 0.45, 0.6), range(0.0, 1e6), section("Haze");
        /// The radiance of the haze towards the sun.
        haze_sun_color: Vec3 = Vec3::new(0.8, 0.7, 0.6), range(0.0, 1e6), section("Haze");
        /// Its extinction at height 0, per metre.
        haze_density: f32 = 0.0, range(0.0, 0.1), section("Haze");
        /// The height in which it thins by a factor of e.
        haze_height: f32 = 300.0, range(1.0, 10_000.0), section("Haze");
        /// How much sunlight comes through foliage.
        translucency: f32 = 0.5, range(0.0, 4.0), section("Shadows");
        /// The middle of the ball in which shadows fall.
        shadow_center: Vec3 = Vec3::ZERO, section("Shadows");
        /// That ball's radius.
        shadow_radius: f32 = 100.0, range(0.1, 100_000.0), section("Shadows");
    }
}

#[derive(Clone, Copy, PartialEq)]
enum PipelineKey {
    Forward { collapse: bool },
    Ids { collapse: bool },
    Shadow,
}

/// No board culls on its GPU, so a variant that collapses is never reduced.
pub(super) fn forward_shader(collapse: bool, reduced: bool) -> Shader {
    let variant = scenery_forward::Variant { collapse, reduced: reduced && !collapse };
    scenery_forward::shader(variant).expect("only both switches together are left out")
}

/// Draws one [`Culler`]'s clusters as the first pass of a frame, both sides of every triangle.
pub struct Scenery {
    pipelines: PipelineCache<PipelineKey>,
    sampler: Sampler,
    /// Group 1 of the forward, id and resolve materials.
    groups: [Group; 3],
    shadow_map: Texture,
    shadow_size: u32,
    /// The sun's view that the shadow map holds.
    shadow_view: Option<Mat4>,
    visibility: Option<VisibilityBuffer>,
    checked: Ambience,
}

impl Scenery {
    /// `albedo` multiplies the colours, and cuts out where its alpha is below a half. The shadow map has `shadow_size`
    /// texels along an edge, or as many as the device allows.
    pub fn new(
        device: &mut Device,
        targets: &Targets,
        culler: &Culler,
        albedo: Texture,
        shadow_size: u32,
    ) -> Result<Self, Error> {
        let shadow_size = quality::shadow_size(device.caps(), shadow_size).min(device.caps().limits.texture_size);
        let shadow_map = TextureDesc::new("scenery shadows", SHADOW_FORMAT, shadow_size, shadow_size).target();
        let shadow_map = device.create_texture(shadow_map)?;
        let sampler = device.create_sampler(SamplerDesc::new("scenery", Filter::Linear).wrap(Wrap::Repeat))?;
        let textured = |shader| GroupDesc::new(&shader, 1).texture(1, albedo).sampler(2, sampler);
        let groups = [
            device.create_group(textured(forward_shader(false, false)).texture(3, shadow_map))?,
            device.create_group(textured(scenery_ids::shader(Default::default())))?,
            device.create_group(textured(scenery_resolve::shader()).texture(3, shadow_map))?,
        ];
        let clusters = &culler.geometry.drawn;
        let visibility =
            (culler.best != Tier::Cpu).then(|| VisibilityBuffer::new(device, targets, clusters)).transpose()?;
        Ok(Self {
            pipelines: PipelineCache::default(),
            sampler,
            groups,
            shadow_map,
            shadow_size,
            shadow_view: None,
            visibility,
            checked: Ambience::default(),
        })
    }

    /// Clears `targets`, draws what survived [`Culler::cull`], and submits that. `culler` is the one given to `new`.
    ///
    /// The shadow map is drawn again only when the sun or its ball has moved.
    pub fn draw(
        &mut self,
        device: &mut Device,
        frame: &Frame,
        targets: &Targets,
        culler: &Culler,
        ambience: &Ambience,
    ) -> Result<(), Error> {
        if *ambience != self.checked {
            check_ranges("ambience", *ambience)?;
            self.checked = *ambience;
        }
        if culler.method.tier.is_some() && culler.view.size != targets.size() {
            let (culled, drawn) = (culler.view.size, targets.size());
            let problem = format!("it was culled for {culled:?} pixels, but the targets have {drawn:?}");
            return Err(invalid("scenery", problem));
        }
        let outdoors = self.update_shadows(device, frame, targets, culler, ambience)?;
        let [forward_group, id_group, resolve_group] = self.groups;
        let shading = |pass: &mut Pass, pipeline, group| {
            frame.bind(pass, targets);
            pass.set_pipeline(pipeline);
            pass.set_group(1, group);
            pass.set_uniforms(&outdoors);
        };
        let (collapse, timed) = (culler.method.collapses(), culler.timed);

        let Some(visibility) = self.visibility.as_mut().filter(|_| culler.method.visibility_buffer) else {
            let mut pass = device.pass(pass_desc("forward", timed).color(targets.color()).depth(targets.depth()))?;
            shading(&mut pass, self.pipeline(device, targets, PipelineKey::Forward { collapse })?, forward_group);
            culler.draw(&mut pass);
            return device.submit([pass]);
        };
        let (ids, geometry_group) = visibility.ids(device, targets.size())?;
        let mut resolve = device.pass(pass_desc("resolve", timed).color(targets.color()))?;
        shading(&mut resolve, visibility.resolve, resolve_group);
        resolve.set_group(2, geometry_group);
        resolve.draw(0..3);

        let mut raster = device.pass(pass_desc("visibility", timed).color(ids).depth(targets.depth()))?;
        raster.set_pipeline(self.pipeline(device, targets, PipelineKey::Ids { collapse })?);
        raster.set_group(1, id_group);
        raster.set_uniforms(&IdView { view_projection: frame.uniforms(targets.size(), false).view_projection });
        culler.draw(&mut raster);
        device.submit([Work::from(raster), resolve.into()])
    }

    /// Frees its resources, which do not include `albedo`.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        if let Some(visibility) = self.visibility {
            visibility.destroy(device)?;
        }
        self.groups.into_iter().try_for_each(|group| device.destroy(group))?;
        self.pipelines.destroy(device)?;
        device.destroy(self.sampler)?;
        device.destroy(self.shadow_map)
    }

    fn pipeline(&mut self, device: &mut Device, targets: &Targets, key: PipelineKey) -> Result<Pipeline, Error> {
        let unshaded = |collapse| PipelineDesc::new(scenery_ids::shader(scenery_ids::Variant { collapse }));
        let reduced = is_reduced(device.caps());
        self.pipelines.get(device, key, || {
            let desc = match key {
                PipelineKey::Forward { collapse } => {
                    PipelineDesc::new(forward_shader(collapse, reduced)).target(targets.format())
                }
                PipelineKey::Ids { collapse } => {
                    unshaded(collapse).vertex(entry::VS_IDS).fragment(entry::FS_IDS).target(ID_FORMAT)
                }
                PipelineKey::Shadow => {
                    unshaded(false).vertex(entry::VS_SHADOW).fragment(entry::FS_SHADOW).target(SHADOW_FORMAT)
                }
            };
            with_streams(desc).depth(targets.depth_format())
        })
    }

    fn update_shadows(
        &mut self,
        device: &mut Device,
        frame: &Frame,
        targets: &Targets,
        culler: &Culler,
        ambience: &Ambience,
    ) -> Result<Outdoors, Error> {
        let sun = frame.light.sun_direction.normalize_or(Vec3::Y);
        let radius = ambience.shadow_radius;
        // Casters reach well beyond the ball towards the sun, as hills at sunset do.
        let (range, size) = (4.0 * radius, self.shadow_size);
        let eye = ambience.shadow_center + sun * (range - radius);
        let view_projection = orthographic(-radius, radius, -radius, radius, 0.0, range)
            * look_at_mat4(eye, ambience.shadow_center, up_for(sun));
        if self.shadow_view != Some(view_projection) {
            let depth = TextureDesc::new("shadow depth", targets.depth_format(), size, size).target_only();
            let depth = device.create_texture(depth)?;
            let desc = pass_desc("shadows", culler.timed).color(self.shadow_map).clear(Color::WHITE);
            let mut pass = device.pass(desc.depth(DepthAttachment::new(depth).discard()))?;
            pass.set_pipeline(self.pipeline(device, targets, PipelineKey::Shadow)?);
            pass.set_group(1, self.groups[1]);
            pass.set_uniforms(&IdView { view_projection });
            culler.buffers.draw(&mut pass, &culler.geometry.drawn, Some(&View::new(view_projection, [size; 2])));
            device.submit([pass])?;
            device.destroy(depth)?;
            self.shadow_view = Some(view_projection);
        }
        let half = 0.5 * size as f32;
        let caps = device.caps();
        Ok(Outdoors {
            shadow_x: half * (Vec4::W + view_projection.row(0)),
            shadow_y: half * (Vec4::W - view_projection.row(1)),
            shadow_depth: view_projection.row(2) - Vec4::W * quality::shadow_bias(caps),
            haze_color: ambience.haze_color,
            haze_density: ambience.haze_density,
            haze_sun_color: ambience.haze_sun_color,
            haze_falloff: ambience.haze_height.recip(),
            translucency: ambience.translucency,
            shadow_size: size as f32,
            shadow_texel: radius / half,
            shadow_range: if has_half_precision(caps) { range.min(LONGEST_HALF_PRECISION_RANGE) } else { range },
        })
    }
}
