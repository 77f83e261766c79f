//! Validates descriptions, when a resource is created or a pass is opened, and fills in their defaults.

pub(crate) mod alike;
pub(crate) mod attachments;
pub(crate) mod buffer;
pub(crate) mod es2_textures;
pub(crate) mod group;
pub(crate) mod layout;
pub(crate) mod limits;
pub(crate) mod pipeline;
mod sample_shading;
pub(crate) mod stage;
pub(crate) mod texture;
