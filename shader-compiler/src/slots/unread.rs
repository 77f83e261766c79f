//! Notes which bytes of its blocks each entry point leaves unread.
//!
//! The core lets a block of another layout pass if it differs only there: a shadow pass can take an object's block as
//! it was packed for the object's own material.

use super::reads::members_read;
use crate::variant::VariantModule;
use naga::TypeInner;
use std::ops::Range;
use tercet_shader_types::{BindingKind, MaterialData, Unread};

/// `variants` read their parameters where the table has them.
pub(crate) fn note_unread(variants: &[VariantModule], material: &mut MaterialData) {
    for (variant, described) in variants.iter().zip(&mut material.variants) {
        for (index, entry) in described.entry_points.iter_mut().enumerate() {
            let bound = entry.bindings.iter().map(|&at| (at, &material.bindings[at as usize]));
            let uniforms = bound.filter(|(_, binding)| matches!(binding.kind, BindingKind::Uniform { .. }));
            let immediates = entry.immediates.map(|at| (None, &material.immediates[at as usize].name));
            for (binding, name) in uniforms.map(|(at, binding)| (Some(at), &binding.name)).chain(immediates) {
                let ranges = unread_bytes(variant, index, name).into_iter();
                entry.unread.extend(ranges.map(|Range { start, end }| Unread { binding, start, end }));
            }
        }
    }
}

/// Whole members of the block, with neighbours joined.
fn unread_bytes(variant: &VariantModule, entry: usize, variable: &str) -> Vec<Range<u32>> {
    let module = &variant.declared.module;
    let global = module.global_variables.iter().find(|(_, global)| global.name.as_deref() == Some(variable));
    let Some(TypeInner::Struct { members, span }) = global.map(|(_, global)| &module.types[global.ty].inner) else {
        return Vec::new();
    };
    let read = members_read(&variant.live, entry, variable, members.len());
    let ends = members.iter().skip(1).map(|next| next.offset).chain([*span]);
    let mut unread: Vec<Range<u32>> = Vec::new();
    for (_, (member, end)) in members.iter().zip(ends).enumerate().filter(|(index, _)| !read.contains(index)) {
        match unread.last_mut() {
            Some(last) if last.end == member.offset => last.end = end,
            _ => unread.push(member.offset..end),
        }
    }
    unread
}
