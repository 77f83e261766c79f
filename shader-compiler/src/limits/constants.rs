//! Bounds the values that naga makes as it copies each constant to each of its uses.
//!
//! It counts on tokens, since naga also evaluates the constants of a text that has no tree.

use super::{EXPANDED_CONSTANTS, exceeded};
use crate::diagnostic::Result;
use crate::syntax::{Document, Tokens};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

pub(crate) fn check_constants(document: &Document) -> Result<()> {
    let tokens = document.tokens();
    let mut constants = Constants::new(tokens);
    let mut total = 0usize;
    for index in 0..tokens.len() {
        total = total.saturating_add(constants.weight_of_use(index).all);
        if total > EXPANDED_CONSTANTS {
            let what = "with each use counted, the constants hold more values";
            let error = exceeded(what, EXPANDED_CONSTANTS, document.locate(index..index + 1));
            return Err(error.help("keep a large table in a `var<private>`, a uniform or a texture"));
        }
    }
    Ok(())
}

/// About how many values an array or struct constant holds; zero for anything else.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Weight {
    all: usize,
    /// Those that come from other constants, which bounds what one of its parts can add to a further one.
    nested: usize,
}

/// Declarations are known by the index of their `const`.
struct Constants<'a> {
    tokens: &'a Tokens,
    global: FxHashMap<&'a str, usize>,
    /// Each name's declarations at any scope, in order, from `const` to `;`.
    declared: FxHashMap<&'a str, Vec<Range<usize>>>,
    type_names: FxHashSet<&'a str>,
    weights: FxHashMap<usize, Weight>,
}

impl<'a> Constants<'a> {
    fn new(tokens: &'a Tokens) -> Self {
        let (global, declared, weights) = Default::default();
        let mut constants = Self { tokens, global, declared, type_names: FxHashSet::from_iter(["array"]), weights };
        for keyword in tokens.top_level().map(|item| tokens.skip_attributes(item.start)) {
            let name = tokens.text(keyword + 1);
            match tokens.text(keyword) {
                "const" => _ = constants.global.insert(name, keyword),
                "struct" | "alias" => _ = constants.type_names.insert(name),
                _ => {}
            }
        }
        for keyword in (0..tokens.len()).filter(|&index| tokens.text(index) == "const") {
            let whole = keyword..tokens.find(keyword + 1, &[";", "const"]);
            constants.declared.entry(tokens.text(keyword + 1)).or_default().push(whole);
        }
        constants
    }

    /// Without following scopes, the word means the latest constant of its name, or else the global one.
    fn weight_of_use(&mut self, index: usize) -> Weight {
        let name = self.tokens.text(index);
        let Some(all) = self.declared.get(name).filter(|_| !matches!(self.tokens.before(index), "." | "const")) else {
            return Weight::default();
        };
        let earlier = &all[..all.partition_point(|whole| whole.end < index)];
        let latest = earlier.last().map(|whole| whole.start);
        let candidates = [latest, self.global.get(name).copied()];
        candidates.into_iter().flatten().map(|keyword| self.weight(keyword)).max().unwrap_or_default()
    }

    fn weight(&mut self, keyword: usize) -> Weight {
        if let Some(&weight) = self.weights.get(&keyword) {
            return weight;
        }
        // A cycle is naga's to report.
        self.weights.insert(keyword, Weight::default());
        let tokens = self.tokens;
        let value = tokens.find(keyword + 1, &["=", "const"])..tokens.find(keyword + 1, &[";", "const"]);
        let is_composite = value.clone().any(|index| self.type_names.contains(tokens.text(index)));
        let inner = value.clone().map(|index| match self.weight_of_use(index) {
            Weight { nested, .. } if matches!(tokens.text(index + 1), "." | "[") => Weight { all: nested, nested },
            whole => whole,
        });
        let weight = if is_composite {
            let nested = inner.map(|weight| weight.all).fold(0, usize::saturating_add);
            let commas = value.filter(|&index| tokens.text(index) == ",").count();
            Weight { all: nested.saturating_add(commas + 1), nested }
        } else {
            inner.max().unwrap_or_default()
        };
        self.weights.insert(keyword, weight);
        weight
    }
}
