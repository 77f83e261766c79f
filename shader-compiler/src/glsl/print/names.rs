//! Keeps the author's names where GLSL allows them, and changes as little as it can where it does not.

use crate::glsl::tree::Helpers;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::LazyLock;

/// WebGL 1 allows 256 characters, and a name may be part of a longer one.
const LONGEST_STEM: usize = 64;

/// The keywords, reserved words, functions and macros of every version of GLSL, but see [`is_reserved`].
static RESERVED: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| include_str!("reserved.txt").split_whitespace().collect());

/// Letters and digits of ASCII, with single underscores between them.
pub(crate) fn stem(name: &str) -> String {
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut stem = words.join("_");
    stem.truncate(LONGEST_STEM);
    match stem.trim_end_matches('_') {
        "" => "x".to_owned(),
        stem => stem.to_owned(),
    }
}

/// `gl` counts as well as `gl_x`, because it may become `gl_2`.
fn has_reserved_prefix(name: &str) -> bool {
    let first_word = name.split('_').next().unwrap_or(name);
    ["gl", "GL", "webgl", "ANGLE", "tc", "TC"].contains(&first_word) || name.starts_with(|c: char| c.is_ascii_digit())
}

/// Types and functions come in families: a short prefix, a word, and a size or a shape.
fn is_reserved(name: &str) -> bool {
    const PREFIXES: &[&str] = &["", "b", "d", "f", "h", "i", "u", "f16", "i16", "u16", "i64", "u64"];
    const SHAPED: &[&str] = &["sampler", "image", "texture", "texel", "shadow", "atomic", "subpass", "pack", "unpack"];
    let is_in_family = |bare: &str| {
        let after = |word: &&str| bare.strip_prefix(word)?.chars().next();
        let has_size = ["vec", "mat"].iter().filter_map(after).any(|next| ('2'..='4').contains(&next));
        has_size || SHAPED.iter().filter_map(after).any(|next| next.is_ascii_digit() || next.is_ascii_uppercase())
    };
    RESERVED.contains(name) || PREFIXES.iter().filter_map(|prefix| name.strip_prefix(prefix)).any(is_in_family)
}

/// The names in scope. None hides another, so a moved expression can never change its meaning.
pub(super) struct Names<'a> {
    helpers: &'a Helpers,
    taken: FxHashSet<String>,
    order: Vec<String>,
    /// The last number tried for each stem.
    numbers: FxHashMap<String, u32>,
}

impl<'a> Names<'a> {
    pub fn new(helpers: &'a Helpers) -> Self {
        Self { helpers, taken: FxHashSet::default(), order: Vec::new(), numbers: FxHashMap::default() }
    }

    pub fn add(&mut self, wish: &str) -> String {
        let mut stem = stem(wish);
        if has_reserved_prefix(&stem) {
            stem.insert_str(0, "x_");
        }
        let mut name = if is_reserved(&stem) { format!("{stem}_") } else { stem.clone() };
        while self.helpers.contains(&name) || !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(stem.clone()).or_insert(1);
            *number += 1;
            name = format!("{stem}_{number}");
        }
        self.order.push(name.clone());
        name
    }

    /// Marks the start of a scope, for [`Self::leave`].
    pub fn enter(&self) -> usize {
        self.order.len()
    }

    pub fn leave(&mut self, scope: usize) {
        for name in self.order.drain(scope..) {
            self.taken.remove(&name);
        }
    }

    /// Starts the numbers again, for a new function.
    pub fn renumber(&mut self) {
        self.numbers.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::{Helpers, Names};

    #[test]
    fn names_change_only_as_far_as_glsl_needs() {
        let helpers = Helpers::default();
        let mut names = Names::new(&helpers);
        let wishes =
            ["angle_step", "input", "texture2D", "gl_x", "_webgl_y", "a__b", "größe", "色", "光", "angle_step"];
        let given =
            ["angle_step", "input_", "texture2D_", "x_gl_x", "x_webgl_y", "a_b", "gr_e", "x", "x_2", "angle_step_2"];
        assert_eq!(wishes.map(|wish| names.add(wish)), given);
        assert!(names.add(&"n".repeat(300)).len() < 256);
    }
}
