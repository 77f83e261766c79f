//! What a comment is on.

use super::On;
use crate::syntax::{Document, ItemKind, Tokens};
use rustc_hash::FxHashMap;

/// The members and uniforms of a file. Each is given as its kind and its first token.
pub(super) struct Owners<'a> {
    tokens: &'a Tokens,
    /// By each token that its comments may stand before.
    by_next: FxHashMap<usize, (On, usize)>,
    /// By the token after its last.
    by_end: FxHashMap<usize, (On, usize)>,
}

impl<'a> Owners<'a> {
    pub fn new(document: &'a Document) -> Self {
        let tokens = document.tokens();
        let mut owners = Self { tokens, by_next: FxHashMap::default(), by_end: FxHashMap::default() };
        for item in document.items() {
            let members = if item.kind == ItemKind::Struct { &item.members[..] } else { &[] };
            let is_uniform =
                item.kind == ItemKind::Variable && matches!(tokens.text(item.keyword + 2), "uniform" | "immediate");
            let variable = is_uniform.then_some((item, On::Variable));
            for (owner, on) in members.iter().map(|member| (member, On::Member)).chain(variable) {
                let found = (on, owner.tokens.start);
                owners.by_next.extend((owner.tokens.start..=owner.keyword).map(|index| (index, found)));
                owners.by_end.insert(owner.tokens.end, found);
            }
        }
        owners
    }

    /// What comes after the comment that starts at this byte.
    pub fn after(&self, comment: usize) -> (On, usize) {
        self.by_next.get(&self.tokens.index_at(comment)).copied().unwrap_or((On::Other, 0))
    }

    /// The kind of what ends just before the comment, on its line.
    pub fn beside(&self, comment: usize) -> Option<On> {
        let next = self.tokens.index_at(comment);
        let &(on, _) = self.by_end.get(&next)?;
        (!self.tokens.source()[self.tokens.span(next - 1).end..comment].contains('\n')).then_some(on)
    }
}
