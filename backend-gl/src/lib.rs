//! Tercet's OpenGL ES 2, ES 3 and GL 3.3 backends, which in a browser are WebGL 1 and 2.
//!
//! Use them through the `tercet` crate. Everything is drawn offscreen with row 0 at the top, and turned over once to
//! be shown. GL orders its own commands and keeps deleted objects alive, so there is nothing to track between frames.
//!
//! The crate is a stack of layers. Each uses only those listed before it.
//!
//! | Layer | Job |
//! |---|---|
//! | `api` | The context, its calls, what it can do, and the cache of its state |
//! | `objects` | GL's own objects: buffers, images, framebuffers, programs |
//! | `transfer` | Clears, copies, mipmaps and read-backs |
//! | `emulation` | What ES 2 and weak drivers lack, one file each |
//! | `resources` | What Tercet has and GL has not: groups, pipelines, windows |
//! | `replay` | A submission: first all that can be refused, then the commands |
//! | `backend` | The `Backend` trait |
//! | `probes`, `open` | Choosing a GPU, and finding out by drawing what it gets wrong |

mod api;
mod backend;
mod emulation;
mod objects;
mod open;
mod probes;
mod replay;
mod resources;
mod transfer;

#[cfg(all(feature = "kms", target_os = "linux"))]
pub use api::context::{Screen, ScreenDesc, ScreenError};
pub use open::{adapters, open};
