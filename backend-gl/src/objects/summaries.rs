//! A summary of a whole buffer, such as its highest index, that follows a write at the cost of the write.

use super::changes::Changes;
use std::ops::Range;

/// The elements that are summarised together.
const BLOCK: usize = 128;

/// A segment tree. Node `n` joins nodes `2n` and `2n + 1`, and the second half has a leaf for each block.
#[derive(Default)]
pub(crate) struct Summaries<T> {
    nodes: Vec<T>,
    /// The content id that the nodes stand for.
    as_of: u64,
}

impl<T: Copy + Default> Summaries<T> {
    /// The summary of the elements of `stride` bytes that fill `bytes`, of a buffer with these changes and content id.
    ///
    /// `of` summarises some of the elements. The default summary is that of none.
    pub fn whole(
        &mut self,
        (changes, content_id): (&Changes, u64),
        bytes: Range<usize>,
        stride: usize,
        of: impl Fn(Range<u32>) -> T,
        join: impl Fn(T, T) -> T,
    ) -> T {
        if self.as_of == content_id {
            return self.nodes[1];
        }
        let count = bytes.len().div_ceil(stride);
        let leaves = count.div_ceil(BLOCK).next_power_of_two();
        self.nodes.resize(2 * leaves, T::default());
        for changed in changes.since(self.as_of, bytes.clone()) {
            let [first, last] = [changed.start, changed.end - 1].map(|byte| (byte - bytes.start) / stride / BLOCK);
            for block in first..=last {
                self.nodes[leaves + block] = of((block * BLOCK) as u32..count.min((block + 1) * BLOCK) as u32);
            }
            for height in 1..=leaves.ilog2() {
                for node in (leaves + first) >> height..=(leaves + last) >> height {
                    self.nodes[node] = join(self.nodes[2 * node], self.nodes[2 * node + 1]);
                }
            }
        }
        self.as_of = content_id;
        self.nodes[1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    #[test]
    fn a_write_that_lowers_the_highest_is_followed_from_few_elements() {
        let mut numbers: Vec<u32> = (0..5000).collect();
        let (mut changes, mut summaries) = (Changes::new(8 + 4 * 5000, 1).unwrap(), Summaries::default());
        for (content_id, (at, value)) in (1..).zip([(0, 0), (4999, 1), (127, 9000), (2000, 8000), (127, 0), (2000, 0)])
        {
            numbers[at] = value;
            changes.mark(8 + 4 * at..12 + 4 * at, content_id);
            let read = Cell::new(0);
            let of = |elements: Range<u32>| {
                read.set(read.get() + elements.len());
                elements.map(|index| numbers[index as usize]).fold(0, u32::max)
            };
            let highest = summaries.whole((&changes, content_id), 8..8 + 4 * 5000, 4, of, u32::max);
            assert_eq!(Some(&highest), numbers.iter().max());
            assert!(content_id == 1 || read.get() <= 2 * BLOCK);
        }
    }
}
