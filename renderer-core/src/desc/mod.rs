//! Descriptions of resources and passes. Each is built with `new` and chained setters.

/// Chained setters that store their argument in the field of the same name.
macro_rules! setters {
    ($($(#[$docs:meta])* $field:ident: $type:ty,)*) => {$(
        $(#[$docs])*
        #[must_use]
        pub fn $field(mut self, $field: $type) -> Self {
            self.$field = $field.into();
            self
        }
    )*};
}

/// Chained setters that turn on the field of the same name.
macro_rules! flags {
    ($($(#[$docs:meta])* $field:ident,)*) => {$(
        $(#[$docs])*
        #[must_use]
        pub fn $field(mut self) -> Self {
            self.$field = true;
            self
        }
    )*};
}

mod buffer;
mod group;
mod pass;
mod pipeline;
mod sampler;
mod state;
mod texture;
mod window;

pub use buffer::{BufferDesc, BufferRange};
pub(crate) use group::BindingResource;
pub use group::GroupDesc;
pub use pass::{Color, ColorAttachment, DepthAttachment, Load, PassDesc, Rect, Viewport};
pub use pipeline::{ComputePipelineDesc, PipelineDesc, VertexLayout};
pub use sampler::{Filter, SamplerDesc, Wrap};
pub use state::{
    Blend, BlendEquation, BlendFactor, BlendOp, ColorTarget, Compare, Cull, DepthState, StencilFace, StencilOp,
    StencilState, Topology, Winding,
};
pub use texture::{Region, Slice, TextureDesc, View};
pub use window::{PresentMode, WindowDesc, WindowHandle};
