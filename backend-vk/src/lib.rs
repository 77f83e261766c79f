//! Tercet's Vulkan backend. Use it through the `tercet` crate.
//!
//! It needs Vulkan 1.1 and one queue. Three rules keep it simple:
//!
//! - Every resource has a resting state in which anything may read it. Whatever writes it waits for earlier work, and
//!   leaves it at rest again, so nothing is tracked between steps. Only vertex and compute stages wait for what render
//!   passes have drawn (`queue::encoder`).
//! - Every call records into the open submission, so calls take effect in order (`queue`).
//! - Every Vulkan object is destroyed by dropping it, which the queue puts off until the GPU is done with it
//!   (`device`).
//!
//! Each module uses only those in the rows below its own.
//!
//! | Modules | Job |
//! |---|---|
//! | `backend` | The `Backend` trait: opening, and one submission from start to end |
//! | `pipeline`, `replay`, `present` | Compiling pipelines; recording command buffers; windows |
//! | `builtin` | The backend's own shaders |
//! | `objects` | What handles stand for: buffers, textures, samplers, descriptor sets, render passes |
//! | `queue`, `caps` | Submissions in flight, and barriers; what the GPU can do |
//! | `device` | The instance, the physical and logical device, memory |
//! | `convert`, `spirv` | Pure functions: the core's values as Vulkan's; checks and edits of shader code |

#![cfg(not(target_family = "wasm"))]

mod backend;
mod builtin;
mod caps;
mod convert;
mod device;
mod objects;
mod pipeline;
mod present;
mod queue;
mod replay;
mod spirv;

pub use backend::{adapters, open};
