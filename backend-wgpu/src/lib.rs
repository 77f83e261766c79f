//! Tercet on wgpu: Vulkan, Metal, Direct3D 12, or WebGPU in a browser.
//!
//! Tercet's rules are WebGPU's, so most calls map one to one. The rest:
//!
//! - Any uniform may take recorded bytes, so each has a dynamic offset, into one page that every submission
//!   refills. Without native immediates, they go through that page too.
//! - WebGPU wants every binding filled and a strip's index format fixed, so groups get placeholders and strips a
//!   second pipeline.
//! - It has no mip generation, and surfaces differ in format, so both are blits.
//!
//! In a browser nothing blocks. Use this crate through `tercet`.
//!
//! Each module uses only those in the rows below its own.
//!
//! | Modules | Job |
//! |---|---|
//! | `backend` | The `Backend` trait: opening, and one submission from start to end |
//! | `replay` | Encoding passes, blits and timers |
//! | `objects` | What handles stand for: buffers, textures, groups, pipelines; the page |
//! | `caps`, `window` | What the device can do; surfaces |
//! | `device`, `convert` | The device, its queue, uploads and errors; the core's values as wgpu's |

#![deny(unsafe_code)]

mod backend;
mod caps;
mod convert;
mod device;
mod objects;
mod replay;
mod window;

pub use backend::{adapters, open};
