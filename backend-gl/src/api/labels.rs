//! Object labels and debug groups, for tools such as RenderDoc.

use super::abilities::Abilities;
use super::calls::Calls;
use super::context::Labelled;
use super::version::WEB;
use std::rc::Rc;

/// Every driver's stack of debug groups is this deep. Groups below it are left out.
const MAX_DEPTH: u32 = 63;

pub(crate) struct Labels {
    calls: Rc<Calls>,
    is_supported: bool,
    depth: u32,
}

impl Labels {
    pub(super) fn new(calls: Rc<Calls>, abilities: &Abilities) -> Self {
        Self { calls, is_supported: abilities.debug(), depth: 0 }
    }

    pub fn set(&self, kind: u32, object: impl Labelled, label: &str) {
        if !WEB && self.is_supported {
            self.calls.object_label(kind, object.number(), Some(acceptable(label)));
        }
    }

    pub fn push_group(&mut self, label: &str) {
        self.depth += 1;
        if !WEB && self.is_supported && self.depth <= MAX_DEPTH {
            self.calls.push_debug_group(glow::DEBUG_SOURCE_APPLICATION, 0, acceptable(label));
        }
    }

    pub fn pop_group(&mut self) {
        if !WEB && self.is_supported && self.depth <= MAX_DEPTH {
            self.calls.pop_debug_group();
        }
        self.depth -= 1;
    }

    pub fn pop_all_groups(&mut self) {
        while self.depth > 0 {
            self.pop_group();
        }
    }
}

/// Cuts a label to the length that every driver takes. Some take a length of 0 for text that ends in a zero.
fn acceptable(label: &str) -> &str {
    if label.is_empty() { "unnamed" } else { &label[..label.floor_char_boundary(255)] }
}
