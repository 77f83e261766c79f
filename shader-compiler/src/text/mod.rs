//! Reading and editing WGSL as text.
//!
//! Every rewrite splices the author's own text rather than printing a tree, so literals, attributes and comments
//! survive, and each byte of the result can be traced to a file and line.

mod outline;
mod spliced;
mod tokens;

pub(crate) use outline::{Item, ItemKind};
pub(crate) use spliced::Spliced;
pub(crate) use tokens::Tokens;
