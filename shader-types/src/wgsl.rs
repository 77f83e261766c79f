//! A variant as WGSL, with the edits that some devices need. A contract with the wgpu backend, not public API.
//!
//! The edits are found at build time, so that the backend never reads WGSL.
#![doc(hidden)]

use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Where a `var<immediate>` goes on a device without immediates. Rebinding the last group disturbs no other.
pub const IMMEDIATES_GROUP: usize = 3;
/// The highest binding that WebGPU promises, so that its dynamic offset comes last.
pub const IMMEDIATES_BINDING: u32 = 999;

const DERIVATIVE_RULE: &str = "derivative_uniformity";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wgsl {
    /// Plain WGSL, with its overrides already given their values.
    pub text: String,
    /// In the order of the text. They do not overlap.
    pub edits: Vec<Edit>,
}

/// Replaces the bytes from `start` to `end` with `text`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub when: Condition,
    pub start: u32,
    pub end: u32,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    /// The device has no `var<immediate>`, so it becomes a uniform.
    NoImmediates,
    /// A browser refuses a derivative or a `textureSample` in a branch that it cannot prove uniform. Every other backend
    /// runs it, so the rule is lifted, unless the author has a directive about it.
    Browser,
}

impl Wgsl {
    /// Finds the edits, given the bytes of each token of `text`.
    pub fn new(text: String, tokens: &[Range<usize>]) -> Self {
        let word = |index: usize| tokens.get(index).map_or("", |token| &text[token.clone()]);
        let edit =
            |when, bytes: Range<usize>, text| Edit { when, start: bytes.start as u32, end: bytes.end as u32, text };
        let mut edits = Vec::new();

        let sets_derivative_rule = (0..tokens.len()).any(|at| {
            let is_attribute = at > 0 && word(at - 1) == "@";
            word(at) == "diagnostic" && word(at + 1) == "(" && word(at + 4) == DERIVATIVE_RULE && !is_attribute
        });
        if !sets_derivative_rule {
            // On the first line, so that the browser's messages keep their line numbers.
            edits.push(edit(Condition::Browser, 0..0, format!("diagnostic(off, {DERIVATIVE_RULE}); ")));
        }

        let mut first = 0;
        while first < tokens.len() {
            let (last, replacement) = match [word(first), word(first + 1), word(first + 2)] {
                ["var", "<", "immediate"] => {
                    (first + 2, format!("@group({IMMEDIATES_GROUP}) @binding({IMMEDIATES_BINDING}) var<uniform"))
                }
                ["ptr", "<", "immediate"] => (first + 2, "ptr<uniform".to_owned()),
                // The directive changes nothing, but would be refused for naming `immediate_address_space`.
                ["requires", ..] => {
                    let semicolon = (first..tokens.len()).find(|&at| word(at) == ";");
                    (semicolon.unwrap_or(tokens.len() - 1), String::new())
                }
                _ => {
                    first += 1;
                    continue;
                }
            };
            edits.push(edit(Condition::NoImmediates, tokens[first].start..tokens[last].end, replacement));
            first = last + 1;
        }
        Self { text, edits }
    }

    /// The text after the edits whose condition `holds`.
    pub fn edited(&self, holds: impl Fn(Condition) -> bool) -> String {
        let mut edited = String::with_capacity(self.text.len());
        let mut copied = 0;
        for edit in self.edits.iter().filter(|edit| holds(edit.when)) {
            edited += &self.text[copied..edit.start as usize];
            edited += &edit.text;
            copied = edit.end as usize;
        }
        edited + &self.text[copied..]
    }

    pub(crate) fn is_consistent(&self) -> bool {
        let bounds = || self.edits.iter().flat_map(|edit| [edit.start as usize, edit.end as usize]);
        bounds().is_sorted() && bounds().all(|at| self.text.is_char_boundary(at))
    }
}
