//! The identity of a block of uniforms: which field, of which type, lies at which offsets.
//!
//! Generated Rust and [`Values`] say what they wrote, and the core holds that against the reflection of the pipeline
//! that draws. Both sides take their fingerprints from here.

use crate::{Field, Values};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// What some packed bytes hold.
#[doc(hidden)]
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlockLayout {
    /// What an error calls the bytes.
    pub name: Cow<'static, str>,
    /// In bytes.
    pub size: u32,
    /// Whether it is one of the author's structs, which may also be a member of a larger block.
    pub is_struct: bool,
    /// The [fingerprint](Field::fingerprint) of each field that is written, in rising order.
    pub fields: Cow<'static, [u64]>,
}

/// How generated Rust writes a layout.
#[doc(hidden)]
pub const fn block_layout(name: &'static str, size: u32, is_struct: bool, fields: &'static [u64]) -> BlockLayout {
    BlockLayout { name: Cow::Borrowed(name), size, is_struct, fields: Cow::Borrowed(fields) }
}

impl Field {
    /// Its path within the block `variable`, so that two materials may call a shared block differently.
    ///
    /// A borrowed parameter, and a uniform that is only numbers, keep their whole names.
    #[doc(hidden)]
    pub fn name_within(&self, variable: &str) -> &str {
        match self.name.strip_prefix(variable) {
            Some(rest) if rest.starts_with(['.', '[']) => rest.trim_start_matches('.'),
            _ => &self.name,
        }
    }

    /// A hash of `name`, its type, and its offsets from byte `start`.
    ///
    /// It is 64-bit FNV-1a, since a build script and the program that it builds must agree on it.
    #[doc(hidden)]
    pub fn fingerprint(&self, name: &str, start: u32) -> u64 {
        let shape = [name.len() as u32, self.scalar as u32, self.rows, self.columns];
        let offsets = self.offsets.iter().map(|offset| offset.wrapping_sub(start));
        let bytes = shape.into_iter().chain(offsets).flat_map(u32::to_le_bytes).chain(name.bytes());
        bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
    }
}

/// One uniform of a [`Values`], packed for one variant.
///
/// Unlike plain bytes it knows its place and its layout, so a pipeline that reads other fields there refuses it.
#[derive(Clone, Debug)]
pub struct UniformBlock {
    bytes: Vec<u8>,
    binding: Option<(u32, u32)>,
    layout: &'static BlockLayout,
}

impl UniformBlock {
    /// Its bytes, in WGSL's layout.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its `@group` and `@binding`; `None` for a `var<immediate>`.
    pub fn binding(&self) -> Option<(u32, u32)> {
        self.binding
    }

    #[doc(hidden)]
    pub fn layout(&self) -> &'static BlockLayout {
        self.layout
    }
}

impl Values {
    /// Like [`binding_bytes`](Self::binding_bytes), for `set_uniform_block` or `write_uniform_block`.
    ///
    /// `None` if there is no such uniform or variant.
    pub fn binding_block(&self, binding: u32, variant: u32) -> Option<UniformBlock> {
        let declared = self.material().bindings.get(binding as usize)?;
        let bytes = self.binding_bytes(binding, variant);
        let layout = self.layout(&declared.name, &declared.fields, &bytes, variant)?;
        Some(UniformBlock { bytes, binding: Some((declared.group, declared.binding)), layout })
    }

    /// The same for an index into [`immediates`](crate::MaterialData::immediates).
    pub fn immediate_block(&self, block: u32, variant: u32) -> Option<UniformBlock> {
        let declared = self.material().immediates.get(block as usize)?;
        let bytes = self.immediate_bytes(block, variant);
        let layout = self.layout(&declared.name, &declared.fields, &bytes, variant)?;
        Some(UniformBlock { bytes, binding: None, layout })
    }

    fn layout(&self, variable: &str, fields: &[Field], bytes: &[u8], variant: u32) -> Option<&'static BlockLayout> {
        let material = self.material();
        let variant_name = &material.variants.get(variant as usize).filter(|_| !bytes.is_empty())?.name;
        let written = fields.iter().filter(|field| field.variants.contains(&variant));
        let fingerprints: BTreeSet<_> =
            written.map(|field| field.fingerprint(field.name_within(variable), 0)).collect();
        Some(intern(BlockLayout {
            name: format!("`{variable}` of material `{}`, for variant `{variant_name}`", material.name).into(),
            size: bytes.len() as u32,
            is_struct: false,
            fields: fingerprints.into_iter().collect(),
        }))
    }
}

/// Keeps one copy of each distinct layout for good, so that a draw tells them apart by address as it does generated ones.
fn intern(layout: BlockLayout) -> &'static BlockLayout {
    static KNOWN: Mutex<BTreeSet<&'static BlockLayout>> = Mutex::new(BTreeSet::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&known) = known.get(&layout) {
        return known;
    }
    let kept = Box::leak(Box::new(layout));
    known.insert(kept);
    kept
}
