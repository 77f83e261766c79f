//! Makes names that clash with no other.

use naga::keywords::wgsl::{BUILTIN_IDENTIFIERS, RESERVED};
use rustc_hash::{FxHashMap, FxHashSet};

/// The names that are taken in one namespace.
#[derive(Default)]
pub(crate) struct Names {
    taken: FxHashSet<String>,
    /// The number last given to each wish, so that the next search starts there.
    numbers: FxHashMap<String, u32>,
}

impl Names {
    /// `words`, and all that WGSL reserves or predeclares.
    pub fn of_wgsl<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        Self::of(words.into_iter().chain(RESERVED.iter().copied()).chain(BUILTIN_IDENTIFIERS.iter().copied()))
    }

    pub fn of<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        Self { taken: words.into_iter().map(str::to_owned).collect(), numbers: FxHashMap::default() }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// Says whether it was free.
    pub fn insert(&mut self, name: &str) -> bool {
        !self.contains(name) && self.taken.insert(name.to_owned())
    }

    /// Takes `wish`, with a number after it if it is not free.
    pub fn fresh(&mut self, wish: &str) -> String {
        let separator = if wish.starts_with(char::is_uppercase) { "" } else { "_" };
        let mut name = wish.to_owned();
        while !self.insert(&name) {
            let number = self.numbers.entry(wish.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{wish}{separator}{number}");
        }
        name
    }
}

#[cfg(test)]
mod tests {
    use super::Names;

    #[test]
    fn a_fresh_name_is_neither_taken_nor_reserved_nor_predeclared() {
        let mut names = Names::of_wgsl(["a", "a_3", "B"]);
        let given = ["a", "a", "B", "c", "thread_local", "max"].map(|wish| names.fresh(wish));
        assert_eq!(given, ["a_2", "a_4", "B2", "c", "thread_local_2", "max_2"]);
    }
}
