//! Spells `min`, `max` and `clamp` for the code that steps add.
//!
//! They are likely enough names for an entry point, which cannot be renamed, to do without them where one has it.

use super::Rewrite;

#[derive(Clone, Copy)]
pub(super) struct MinMax {
    are_hidden: bool,
}

/// The operands are all of one type, and may be written twice.
impl MinMax {
    pub fn new(module: &naga::Module) -> Self {
        Self { are_hidden: module.entry_points.iter().any(|entry| matches!(&*entry.name, "clamp" | "max" | "min")) }
    }

    pub fn min(self, a: &str, b: &str) -> String {
        if self.are_hidden { format!("select({a}, {b}, ({b}) < ({a}))") } else { format!("min({a}, {b})") }
    }

    pub fn max(self, a: &str, b: &str) -> String {
        if self.are_hidden { format!("select({a}, {b}, ({b}) > ({a}))") } else { format!("max({a}, {b})") }
    }

    pub fn clamp(self, value: &str, low: &str, high: &str) -> String {
        if self.are_hidden { self.min(&self.max(value, low), high) } else { format!("clamp({value}, {low}, {high})") }
    }

    /// The name of a function that gives the smaller of two `u32`.
    pub fn unsigned_min(self, rewrite: &mut Rewrite) -> String {
        if !self.are_hidden {
            return "min".to_owned();
        }
        rewrite.declare(
            "fn",
            "tercet_min",
            &format!("(a: u32, b: u32) -> u32 {{\n    return {};\n}}", self.min("a", "b")),
        )
    }
}
