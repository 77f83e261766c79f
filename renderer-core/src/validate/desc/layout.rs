//! Works out a group's layout from what a material declares.

use crate::backend::LayoutEntry;
use crate::error::Checked;
use crate::{ErrorKind, MAX_GROUPS};
use tercet_shader_types::{Binding, BindingKind, Material, StorageAccess};

/// The core tracks a group's entries in the bits of a `u64`.
const MAX_ENTRIES: usize = 64;

/// The variables of group `index`, by rising binding number. Of two that share a number, the one in `preferred` wins.
pub(crate) fn declared<'a>(material: &'a Material, index: u32, preferred: &[u32]) -> Checked<Vec<&'a Binding>> {
    if index as usize >= MAX_GROUPS {
        return Err(ErrorKind::invalid(&material.name, format!("it uses group {index}, but groups run from 0 to 3")));
    }
    // Each with whether it is preferred.
    let mut found: Vec<(&Binding, bool)> = Vec::new();
    for (binding, at) in material.bindings.iter().zip(0..).filter(|(binding, _)| binding.group == index) {
        let candidate = (binding, preferred.contains(&at));
        match found.binary_search_by_key(&binding.binding, |(known, _)| known.binding) {
            Ok(place) if candidate.1 && !found[place].1 => found[place] = candidate,
            Ok(_) => {}
            Err(_) if found.len() == MAX_ENTRIES => {
                let problem = format!("group {index} has more bindings than the {MAX_ENTRIES} that a group can have");
                return Err(ErrorKind::invalid(&material.name, problem));
            }
            Err(place) => found.insert(place, candidate),
        }
    }
    Ok(found.into_iter().map(|(binding, _)| binding).collect())
}

pub(crate) fn entry(binding: &Binding) -> LayoutEntry {
    let kind = match binding.kind {
        // WebGL 2 rounds a block up to 16 bytes, and refuses a shorter range.
        BindingKind::Uniform { size } => BindingKind::Uniform { size: size.max(1).next_multiple_of(16) },
        other => other,
    };
    LayoutEntry { binding: binding.binding, kind }
}

pub(crate) fn entries(declared: &[&Binding]) -> Vec<LayoutEntry> {
    declared.iter().map(|binding| entry(binding)).collect()
}

/// `None` unless it is a storage texture or a writable storage buffer.
pub(crate) fn storage_access(kind: BindingKind) -> Option<StorageAccess> {
    match kind {
        BindingKind::Storage { writable: true, .. } => Some(StorageAccess::ReadWrite),
        BindingKind::StorageTexture { access, .. } => Some(access),
        _ => None,
    }
}

pub(crate) fn is_writable(kind: BindingKind) -> bool {
    storage_access(kind).is_some_and(|access| access != StorageAccess::Read)
}
