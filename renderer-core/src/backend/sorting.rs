//! A stable sort for lists that are short, or nearly in order.
//!
//! The standard library's takes about 4 KB of wasm for each type that it sorts.

/// Sorts by insertion, which takes linear time on a list that is nearly in order.
pub fn sort_short<T>(items: &mut [T], is_before: impl Fn(&T, &T) -> bool) {
    for end in 1..items.len() {
        let mut at = end;
        while at > 0 && is_before(&items[at], &items[at - 1]) {
            items.swap(at, at - 1);
            at -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn equal_items_keep_their_order() {
        let mut items = [(2, 'a'), (1, 'b'), (2, 'c'), (0, 'd'), (1, 'e')];
        super::sort_short(&mut items, |a, b| a.0 < b.0);
        assert_eq!(String::from_iter(items.map(|item| item.1)), "dbeac");
    }
}
