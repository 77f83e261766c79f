//! When each part of a buffer was last written, so that what is made from it can catch up at the cost of the writes.

use std::ops::Range;
use tercet_renderer_core::backend::{BackendResult, host_memory};

/// The pages that are skipped at once if none has changed.
const GROUP: usize = 64;

/// The content id of the last write to each page of some bytes. Later writes have higher ids.
#[derive(Default)]
pub(crate) struct Changes {
    size: usize,
    pages: Vec<u64>,
    /// The highest id of each group of pages.
    groups: Vec<u64>,
}

impl Changes {
    /// In bytes.
    pub const PAGE: usize = 512;

    /// Of `size` bytes that all date from `content_id`.
    pub fn new(size: usize, content_id: u64) -> BackendResult<Self> {
        let filled = |count| host_memory::collect(count, std::iter::repeat_n(content_id, count));
        let pages = size.div_ceil(Self::PAGE);
        Ok(Self { size, pages: filled(pages)?, groups: filled(pages.div_ceil(GROUP))? })
    }

    /// Ignores what lies past the end.
    pub fn mark(&mut self, bytes: Range<usize>, content_id: u64) {
        let pages = bytes.start / Self::PAGE..bytes.end.min(self.size).div_ceil(Self::PAGE);
        if !pages.is_empty() {
            self.groups[pages.start / GROUP..pages.end.div_ceil(GROUP)].fill(content_id);
            self.pages[pages].fill(content_id);
        }
    }

    /// The stretches of `within` whose pages have been written after `content_id`, in order.
    pub fn since(&self, content_id: u64, within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let end = within.end.min(self.size);
        let end_page = if within.start < end { end.div_ceil(Self::PAGE) } else { 0 };
        let mut page = within.start / Self::PAGE;
        std::iter::from_fn(move || {
            while page < end_page && self.pages[page] <= content_id {
                page = if self.groups[page / GROUP] <= content_id { (page / GROUP + 1) * GROUP } else { page + 1 };
            }
            let first = page;
            while page < end_page && self.pages[page] > content_id {
                page += 1;
            }
            (first < page).then(|| within.start.max(first * Self::PAGE)..end.min(page * Self::PAGE))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_pages_join_and_are_cut_to_the_range() {
        let mut changes = Changes::new(100_000, 1).unwrap();
        changes.mark(600..604, 2);
        changes.mark(1020..1028, 3);
        changes.mark(99_996..100_008, 4);
        let since = |id, within| changes.since(id, within).map(|it| (it.start, it.end)).collect::<Vec<_>>();
        assert_eq!(since(0, 8..usize::MAX), [(8, 100_000)]);
        assert_eq!(since(1, 0..usize::MAX), [(512, 1536), (99_840, 100_000)]);
        assert_eq!(since(2, 700..1100), [(700, 1100)]);
        assert_eq!(since(3, 0..99_840), []);
        assert_eq!(since(0, 700..700), []);
    }
}
