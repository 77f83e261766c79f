//! GL's own objects, each with what the backend must remember about it.

mod buffer;
mod framebuffer;
mod image;
pub(crate) mod packing;
mod program;
mod shape;
mod sync;
mod texture;
mod vertex_array;

pub(crate) use buffer::{Buffer, Buffers, IndexSummary, RESTART};
pub(crate) use framebuffer::{Attachments, DEPTH, Framebuffers, PerAttachment};
pub(crate) use image::{Image, ImageName, Subimage, TexParams, lay_out, must_draw_blits};
pub(crate) use program::{Linking, Uniform};
pub(crate) use shape::Shape;
pub(crate) use sync::{Fence, Timers};
pub(crate) use texture::{ShadowCopy, Texture, Textures};
pub(crate) use vertex_array::{ArrayLayout, StreamAttribute, Streams, VertexArrays};
