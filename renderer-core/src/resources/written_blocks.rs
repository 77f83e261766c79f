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

/// The runs of one buffer.
#[derive(Default)]
pub(crate) struct WrittenBlocks {
    /// In order. They do not overlap.
    runs: Vec<BlockRun>,
    /// Room for those that a write leaves in the place of others.
    replacement: Vec<BlockRun>,
}

/// Takes the layout of a block, and where it starts.
pub(crate) type AddBlock<'a> = &'a mut dyn FnMut(&'static BlockLayout, usize);

impl WrittenBlocks {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// The indices of the runs that overlap `bytes`.
    fn overlapping(&self, bytes: &Range<u32>) -> Range<usize> {
        self.runs.partition_point(|run| run.end <= bytes.start)..self.runs.partition_point(|run| run.start < bytes.end)
    }

    /// Takes note of a write to `bytes`, which are not empty. `blocks` lists those that it holds, in order.
    ///
    /// Writing a block over its like leaves as many runs as before, so none has to move.
    pub fn write(&mut self, bytes: Range<u32>, blocks: &dyn Fn(AddBlock)) {
        let hit = self.overlapping(&bytes);
        // With the neighbours, which the new blocks may join.
        let replaced = hit.start.saturating_sub(1)..self.runs.len().min(hit.end + 1);
        let (old, new) = (&self.runs[replaced.clone()], &mut self.replacement);
        for &run in old.iter().filter(|run| run.start < bytes.start) {
            new.push(BlockRun { end: run.end.min(bytes.start), ..run });
        }
        blocks(&mut |layout, start| append(new, BlockRun::new(layout, start as u32)));
        for &run in old.iter().filter(|run| run.end > bytes.end) {
            append(new, run.starting_at(run.start.max(bytes.end)));
        }
        self.runs.splice(replaced, new.drain(..));
    }

    /// The runs that a binding of `bytes` sees, counted from its start.
    pub fn seen_through(&self, bytes: Range<u32>) -> impl Iterator<Item = BlockRun> {
        self.runs[self.overlapping(&bytes)].iter().filter_map(move |run| run.seen_through(&bytes))
    }
}

/// Adds a run after the others, and joins it to the last if it carries that one on.
fn append(runs: &mut Vec<BlockRun>, run: BlockRun) {
    match runs.last_mut() {
        Some(last)
            if std::ptr::eq(last.layout, run.layout)
                && last.end == run.start
                && last.block_start(run.start) == run.origin =>
        {
            last.end = run.end;
        }
        _ => runs.push(run),
    }
}
