//! What a surface sees of the scene around it, and the bind group that brings it to the shaders.

use crate::cache::GroupCache;
use crate::wgsl::surroundings::ShadowView;
use crate::{EnvironmentMap, Targets, textures};
use tercet::{Device, Error, Filter, GroupDesc, Pass, Sampler, SamplerDesc, Shader, Texture};

/// The distance to the opaque scene at each pixel, from [`GBuffer::depth`](crate::geometry::GBuffer::depth).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpaqueDepth(pub(crate) Texture);

/// Where the sun is hidden, from [`Shadows::draw`](crate::geometry::Shadows::draw). It
/// stays right until the sun or an object moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShadowMap {
    pub(crate) texture: Texture,
    pub(crate) view: ShadowView,
}

/// What surfaces can see of the scene around them. Each part may be left out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Surroundings {
    /// What they reflect. Without it, each reflects its own `env_color`.
    pub environment: Option<EnvironmentMap>,
    /// Where the sun is hidden. Without it, nowhere.
    pub shadows: Option<ShadowMap>,
    /// How far it is to the opaque scene. Without it, oil lies flat on its floor and water has no bed.
    pub depth: Option<OpaqueDepth>,
}

impl Surroundings {
    /// No environment, shadows or depth.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what surfaces reflect.
    #[must_use]
    pub fn environment(self, environment: EnvironmentMap) -> Self {
        Self { environment: Some(environment), ..self }
    }

    /// Sets where the sun is hidden.
    #[must_use]
    pub fn shadows(self, shadows: ShadowMap) -> Self {
        Self { shadows: Some(shadows), ..self }
    }

    /// Sets the depth of the opaque scene.
    #[must_use]
    pub fn depth(self, depth: OpaqueDepth) -> Self {
        Self { depth: Some(depth), ..self }
    }
}

const GROUP: u32 = 2;

/// Fills group 2 with as much of `surroundings.wgsl` as one material declares.
pub(crate) struct SurroundingsGroup {
    shader: Shader,
    nearest: Sampler,
    smooth: Sampler,
    /// Stands in for a missing map. As a depth it is 0, so that nothing lies behind a surface.
    black: Texture,
    group: GroupCache<[Option<Texture>; 4]>,
}

impl SurroundingsGroup {
    pub fn new(device: &mut Device, shader: Shader) -> Result<Self, Error> {
        Ok(Self {
            shader,
            nearest: device.create_sampler(SamplerDesc::new("nearest", Filter::Nearest))?,
            smooth: device.create_sampler(SamplerDesc::new("smooth", Filter::Linear))?,
            black: textures::square_texture(device, "black", &[0; 4])?,
            group: GroupCache::default(),
        })
    }

    pub fn bind(
        &mut self,
        device: &mut Device,
        pass: &mut Pass,
        targets: &Targets,
        surroundings: &Surroundings,
    ) -> Result<(), Error> {
        let declared = || self.shader.material().bindings.iter().filter(|binding| binding.group == GROUP);
        let textures @ [shadows, environment, color, depth] = [
            Some(surroundings.shadows.map_or(self.black, |shadows| shadows.texture)),
            surroundings.environment.map(|environment| environment.texture),
            Some(targets.color_copy),
            Some(surroundings.depth.map_or(self.black, |depth| depth.0)),
        ];
        let group = self.group.get(device, textures, || {
            declared().fold(GroupDesc::new(&self.shader, GROUP), |desc, binding| {
                let texture = match binding.name.as_str() {
                    "nearest_sampler" => return desc.sampler(binding.binding, self.nearest),
                    "smooth_sampler" => return desc.sampler(binding.binding, self.smooth),
                    "shadow_map" => shadows,
                    "environment_map" => environment,
                    "opaque_color" => color,
                    "opaque_depth" => depth,
                    _ => None,
                };
                match texture {
                    Some(texture) => desc.texture(binding.binding, texture),
                    None => desc,
                }
            })
        })?;
        pass.set_group(GROUP, group);
        pass.set_uniforms(&surroundings.shadows.map_or_else(ShadowView::default, |shadows| shadows.view));
        Ok(())
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        self.group.destroy(device)?;
        device.destroy(self.nearest)?;
        device.destroy(self.smooth)?;
        device.destroy(self.black)
    }
}
