//! Which bytes of a uniform buffer were packed from blocks that know their layout.

use std::ops::Range;
use tercet_shader_types::BlockLayout;

/// Blocks of one layout that follow each other without a gap. Later writes may have cut into the first and the last.
#[derive(Clone, Copy)]
pub(crate) struct BlockRun {
    pub layout: &'static BlockLayout,
    /// The bytes that still hold them.
    pub start: u32,
    pub end: u32,
    /// Where the block that holds byte `start` begins.
    pub origin: u32,
}

/// Layouts are the same if they have one address.
impl PartialEq for BlockRun {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.layout, other.layout)
            && (self.start, self.end, self.origin) == (other.start, other.end, other.origin)
    }
}

impl BlockRun {
    /// One whole block.
    #[inline]
    pub fn new(layout: &'static BlockLayout, start: u32) -> Self {
        Self { layout, start, end: start + layout.size, origin: start }
    }

    /// Where the block begins that holds this byte of the run.
    pub fn block_start(&self, byte: u32) -> u32 {
        byte - (byte - self.origin) % self.layout.size
    }

    fn starting_at(self, start: u32) -> Self {
        Self { start, origin: self.block_start(start), ..self }
    }

    /// What a binding of `bytes` sees of it, counted from the binding's start.
    ///
    /// A block that begins before the binding is left out: the program has picked a part of it by hand.
    fn seen_through(mut self, bytes: &Range<u32>) -> Option<Self> {
        if self.origin < bytes.start {
            let first_whole = self.origin + (bytes.start - self.origin).next_multiple_of(self.layout.size);
            self = self.starting_at(first_whole);
        }
        let [start, end, origin] = [self.start, self.end.min(bytes.end), self.origin].map(|byte| byte - bytes.start);
        (start < end).then_some(Self { start, end, origin, ..self })
    }
}

/// The runs of one buffer, in order. They do not overlap.
#[derive(Default)]
pub(crate) struct WrittenBlocks(Vec<BlockRun>);

impl WrittenBlocks {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The indices of the runs that overlap `bytes`.
    fn overlapping(&self, bytes: &Range<u32>) -> Range<usize> {
        self.0.partition_point(|run| run.end <= bytes.start)..self.0.partition_point(|run| run.start < bytes.end)
    }

    /// Takes note that something else has been written to `bytes`, which are not empty.
    pub fn forget(&mut self, bytes: Range<u32>) {
        let hit = self.overlapping(&bytes);
        let runs = &self.0[hit.clone()];
        let before =
            runs.first().filter(|run| run.start < bytes.start).map(|&run| BlockRun { end: bytes.start, ..run });
        let after = runs.last().filter(|run| run.end > bytes.end).map(|run| run.starting_at(bytes.end));
        self.0.drain(hit.clone());
        for run in [after, before].into_iter().flatten() {
            self.0.insert(hit.start, run);
        }
    }

    /// Adds a block, whose bytes have been forgotten.
    pub fn add(&mut self, layout: &'static BlockLayout, start: u32) {
        let (new, at) = (BlockRun::new(layout, start), self.0.partition_point(|run| run.end <= start));
        match self.0[..at].last_mut() {
            Some(last)
                if std::ptr::eq(last.layout, layout) && last.end == start && last.block_start(start) == start =>
            {
                last.end = new.end;
            }
            _ => self.0.insert(at, new),
        }
    }

    /// The runs that a binding of `bytes` sees, counted from its start.
    pub fn seen_through(&self, bytes: Range<u32>) -> impl Iterator<Item = BlockRun> {
        self.0[self.overlapping(&bytes)].iter().filter_map(move |run| run.seen_through(&bytes))
    }
}
