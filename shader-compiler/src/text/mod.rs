//! Reading and editing WGSL as text.
//!
//! Every rewrite splices the author's own text rather than printing a tree, so literals, attributes and comments
//! survive, and each byte of the result can be traced to a file and line.

mod operands;
mod outline;
mod spliced;
mod tokens;

pub(crate) use outline::{Item, ItemKind};
pub(crate) use spliced::{Edit, Spliced};
pub(crate) use tokens::Tokens;

/// `wish`, with a number after it if that is taken.
pub(crate) fn fresh_name(wish: &str, taken: &mut rustc_hash::FxHashSet<String>) -> String {
    let numbered =
        (2..).map(|number| format!("{wish}{}{number}", if wish.starts_with(char::is_uppercase) { "" } else { "_" }));
    std::iter::once(wish.to_owned()).chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
}
