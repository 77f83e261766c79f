//! Creating and writing buffers.

use super::{Device, Driver};
use crate::backend::{AnyHandle, BackendResult, host_memory};
use crate::error::Checked;
use crate::packed::{each_block_of, pack_all};
use crate::resources::{AddBlock, BufferRecord, IndexSummary, WrittenBlocks};
use crate::validate::desc::buffer;
use crate::validate::{aligned, within};
use crate::{Buffer, BufferDesc, BufferRange, Error, Index, Label, Packed};
use tercet_shader_types::UniformBlock;

fn padded_size(desc: &BufferDesc) -> u64 {
    desc.size.max(1).next_multiple_of(16)
}

/// What the core keeps of a new buffer's contents.
fn host_copy(desc: &BufferDesc) -> BackendResult<(Vec<u8>, Option<IndexSummary>)> {
    // Validation reads indices and uniform integers, unless shaders can change them.
    let is_validated = !desc.storage && (desc.uniform || desc.indices.is_some());
    let contents = host_memory::zeroed(if is_validated || desc.retained { padded_size(desc) } else { 0 })?;
    let format = desc.indices.filter(|_| is_validated);
    let indices = format.map(|format| IndexSummary::of_zeros(format, (desc.size / u64::from(format.size())) as usize));
    Ok((contents, indices.transpose()?))
}

impl Driver {
    pub(super) fn create_buffer(&mut self, buffer: Buffer, desc: &BufferDesc) -> Checked {
        let padded = BufferDesc { size: padded_size(desc), ..desc.clone() };
        self.call(&desc.label, |backend| backend.create_buffer(buffer, &padded))
    }
}

impl Device {
    /// Creates a buffer of zeros.
    #[track_caller]
    pub fn create_buffer(&mut self, desc: BufferDesc) -> Result<Buffer, Error> {
        buffer::validate(&desc, self.caps())?;
        let (contents, indices) = host_copy(&desc).map_err(|error| self.driver.error(&desc.label, error))?;
        let blocks = desc.uniform.then(WrittenBlocks::default);
        let record = BufferRecord { desc, contents, indices, blocks };
        Ok(self.resources.buffers.insert(record, |buffer, record| self.driver.create_buffer(buffer, &record.desc))?)
    }

    /// Creates a buffer that starts with `values`.
    #[track_caller]
    pub fn create_buffer_with<T: Packed>(&mut self, desc: BufferDesc, values: &[T]) -> Result<Buffer, Error> {
        let buffer = self.create_buffer(desc)?;
        if let Err(error) = self.write(buffer, values) {
            self.destroy_any(AnyHandle::Buffer(buffer))?;
            return Err(error);
        }
        Ok(buffer)
    }

    /// Creates a vertex buffer that holds exactly `vertices`.
    #[track_caller]
    pub fn create_vertices<V: Packed>(&mut self, label: impl Into<Label>, vertices: &[V]) -> Result<Buffer, Error> {
        self.create_buffer_with(BufferDesc::new(label, (vertices.len() * V::SIZE) as u64).vertices(), vertices)
    }

    /// Creates an index buffer that holds exactly `indices`.
    #[track_caller]
    pub fn create_indices<I: Index>(&mut self, label: impl Into<Label>, indices: &[I]) -> Result<Buffer, Error> {
        self.create_buffer_with(BufferDesc::new(label, (indices.len() * I::SIZE) as u64).indices(I::FORMAT), indices)
    }

    /// The description that `buffer` was created with.
    #[track_caller]
    pub fn buffer_desc(&self, buffer: Buffer) -> Result<&BufferDesc, Error> {
        Ok(&self.resources.buffers.get(buffer)?.desc)
    }

    /// Packs `values` and writes them, as [`write_buffer`](Self::write_buffer) does.
    ///
    /// A uniform buffer remembers the generated blocks that it holds, and draws check them as they do those of
    /// [`Pass::set_uniforms`](crate::Pass::set_uniforms).
    #[track_caller]
    pub fn write<T: Packed>(&mut self, to: impl Into<BufferRange>, values: &[T]) -> Result<(), Error> {
        let to = to.into();
        let size = values.len().saturating_mul(T::SIZE);
        let mut bytes = self.take_staging(to.buffer, size)?;
        pack_all(values, &mut bytes);
        let written = self.write_blocks(to, &bytes, &|mut add| each_block_of(values, to.offset as usize, &mut add));
        // One large mesh should not hold its memory for good.
        if bytes.capacity() <= 16 << 20 {
            self.staging = bytes;
        }
        written
    }

    /// `size` zeros, for a write to `buffer`.
    fn take_staging(&mut self, buffer: Buffer, size: usize) -> Checked<Vec<u8>> {
        let label = &self.resources.buffers.get(buffer)?.desc.label;
        self.staging.clear();
        host_memory::grow_to(&mut self.staging, size).map_err(|error| self.driver.error(label, error))?;
        self.staging.resize(size, 0);
        Ok(std::mem::take(&mut self.staging))
    }

    /// Like [`write`](Self::write), from [`Values`](tercet_shader_types::Values).
    #[track_caller]
    pub fn write_uniform_block(&mut self, to: impl Into<BufferRange>, block: &UniformBlock) -> Result<(), Error> {
        let to = to.into();
        self.write_blocks(to, block.bytes(), &|add| add(block.layout(), to.offset as usize))
    }

    /// Writes `bytes` at the start of a buffer or range, without waiting for the GPU.
    ///
    /// Every pass of the next submission sees the write, even one recorded before it. The offset and the length are
    /// multiples of 4, or of 2 for 16-bit indices.
    #[track_caller]
    pub fn write_buffer(&mut self, to: impl Into<BufferRange>, bytes: &[u8]) -> Result<(), Error> {
        self.write_blocks(to.into(), bytes, &|_| {})
    }

    /// `written` lists the blocks in `bytes` that know their layout.
    #[track_caller]
    fn write_blocks(&mut self, to: BufferRange, bytes: &[u8], written: &dyn Fn(AddBlock)) -> Result<(), Error> {
        let BufferRecord { desc, contents, indices, blocks } = self.resources.buffers.get_mut(to.buffer)?;
        let room = buffer::range_size(to, desc)?;
        within(&desc.label, "the write", to.offset + bytes.len() as u64, to.offset + room)?;
        let unit = desc.indices.filter(|_| indices.is_some()).map_or(4, |format| format.size());
        aligned(&desc.label, "the offset", to.offset, unit)?;
        aligned(&desc.label, "the length", bytes.len() as u64, unit)?;
        if bytes.is_empty() {
            return Ok(());
        }

        let range = to.offset as usize..to.offset as usize + bytes.len();
        // Backends write whole words, so a lone 16-bit index at either end takes its neighbour along.
        let words = range.start & !3..range.end.next_multiple_of(4);
        let mut padded = bytes;
        if words != range {
            self.index_staging.clear();
            let grown = host_memory::grow_to(&mut self.index_staging, words.len());
            grown.map_err(|error| self.driver.error(&desc.label, error))?;
            self.index_staging.extend_from_slice(&contents[words.start..range.start]);
            self.index_staging.extend_from_slice(bytes);
            self.index_staging.extend_from_slice(&contents[range.end..words.end]);
            padded = &self.index_staging;
        }
        self.driver.call(&desc.label, |backend| backend.write_buffer(to.buffer, words.start as u64, padded))?;
        if let Some(kept) = contents.get_mut(range.clone()) {
            kept.copy_from_slice(bytes);
        }
        if let Some(blocks) = blocks {
            blocks.write(range.start as u32..range.end as u32, written);
        }
        if let Some(indices) = indices {
            indices.update(contents, range);
        }
        self.stats.uploaded_bytes += bytes.len() as u64;
        Ok(())
    }
}
