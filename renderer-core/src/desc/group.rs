//! Bind groups.

use crate::{BufferRange, Label, Sampler, View};
use tercet_shader_types::Shader;

/// What a caller has given for one binding, not yet validated.
#[derive(Clone, Copy, Debug)]
pub(crate) enum BindingResource {
    Buffer(BufferRange),
    Texture(View),
    Sampler(Sampler),
}

/// The resources of one `@group`.
///
/// The group works with every variant of the material, and with any other shader that declares the group alike. A
/// uniform given no buffer takes its bytes from [`Pass::set_uniforms`](crate::Pass::set_uniforms). Anything else may
/// be left out until a pipeline uses it.
#[derive(Clone, Debug)]
pub struct GroupDesc {
    pub(crate) label: Label,
    pub(crate) shader: Shader,
    pub(crate) index: u32,
    pub(crate) entry_points: Vec<Label>,
    pub(crate) given: Vec<(u32, BindingResource)>,
}

impl GroupDesc {
    /// Group `index` as `shader`'s material declares it.
    pub fn new(shader: &Shader, index: u32) -> Self {
        Self {
            label: format!("{} group {index}", shader.material().name).into(),
            shader: shader.clone(),
            index,
            entry_points: Vec::new(),
            given: Vec::new(),
        }
    }

    setters! {
        /// Sets its name in errors and tools.
        label: impl Into<Label>,
    }

    /// Where two variables share a binding number, picks the one that this entry point uses.
    #[must_use]
    pub fn for_entry_point(mut self, name: impl Into<Label>) -> Self {
        self.entry_points.push(name.into());
        self
    }

    /// Binds a uniform or storage buffer, at an offset that is a multiple of 256.
    #[must_use]
    pub fn buffer(self, binding: u32, buffer: impl Into<BufferRange>) -> Self {
        self.with(binding, BindingResource::Buffer(buffer.into()))
    }

    /// Binds a texture, or one level of a storage texture.
    #[must_use]
    pub fn texture(self, binding: u32, texture: impl Into<View>) -> Self {
        self.with(binding, BindingResource::Texture(texture.into()))
    }

    /// Binds a sampler.
    #[must_use]
    pub fn sampler(self, binding: u32, sampler: Sampler) -> Self {
        self.with(binding, BindingResource::Sampler(sampler))
    }

    fn with(mut self, binding: u32, given: BindingResource) -> Self {
        self.given.retain(|(earlier, _)| *earlier != binding);
        self.given.push((binding, given));
        self
    }
}
