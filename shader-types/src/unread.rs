//! Where a block may differ from its declaration without an entry point noticing.

use serde::{Deserialize, Serialize};

/// Bytes of a block that an entry point's code does not read.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unread {
    /// An index into the material's bindings. `None` is the entry point's immediates.
    pub binding: Option<u32>,
    pub start: u32,
    pub end: u32,
}
