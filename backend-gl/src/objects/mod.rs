//! GL's own objects, each with what the backend must remember about it.

mod buffer;
mod fence;
mod framebuffer;
mod image;
pub(crate) mod packing;
mod program;
pub(crate) mod sampler;
mod shape;
mod texture;
mod timer;
mod uniform;
mod vertex_array;

pub(crate) use buffer::{Buffer, Buffers, IndexSummary, RESTART};
pub(crate) use fence::Fence;
pub(crate) use framebuffer::{Attachments, DEPTH, Framebuffers, PerAttachment};
pub(crate) use image::{Image, ImageName, Subimage, TexParams, must_draw_blits};
pub(crate) use program::Linking;
pub(crate) use shape::Shape;
pub(crate) use texture::{Texture, Textures};
pub(crate) use timer::Timers;
pub(crate) use uniform::Uniform;
pub(crate) use vertex_array::{ArrayLayout, StreamAttribute, Streams, VertexArrays};
