//! WebGPU's limits on what a group or a pipeline has in all.
//!
//! A layout has every variable that the material declares in the group, and shows each to all stages that may use its
//! kind. So a variable counts whether or not any code reads it.

use super::layout;
use crate::backend::{LayoutEntry, StageInfo};
use crate::error::Checked;
use crate::resources::PipelineRecord;
use crate::validate::Checker;
use crate::{Feature, Format, FormatKind, Topology};
use tercet_shader_types::{BindingKind, StorageAccess};

fn is_uniform(kind: BindingKind) -> bool {
    matches!(kind, BindingKind::Uniform { .. })
}

fn is_storage_buffer(kind: BindingKind) -> bool {
    matches!(kind, BindingKind::Storage { .. })
}

fn is_storage_texture(kind: BindingKind) -> bool {
    matches!(kind, BindingKind::StorageTexture { .. })
}

/// Checks the entries of one group, or of all the groups of a pipeline.
pub(crate) fn bindings(entries: &[LayoutEntry], check: Checker<'_>) -> Checked {
    let limits = &check.caps.limits;
    let count = |is_counted: fn(BindingKind) -> bool| entries.iter().filter(|of| is_counted(of.kind)).count() as u64;
    let (uniforms, storage_buffers) = (count(is_uniform), count(is_storage_buffer));
    for (what, declared, limit) in [
        ("uniform blocks", uniforms, limits.uniform_blocks),
        ("declared storage buffers", storage_buffers, limits.storage_buffers),
        ("declared storage textures", count(is_storage_texture), limits.storage_textures),
        ("declared textures", count(|kind| matches!(kind, BindingKind::Texture { .. })), limits.textures),
        ("declared samplers", count(|kind| matches!(kind, BindingKind::Sampler { .. })), limits.samplers),
        ("declared uniform and storage buffers", uniforms + storage_buffers, limits.stage_buffers),
    ] {
        check.limit(what, declared, limit)?;
    }
    entries.iter().try_for_each(|entry| binding(entry.kind, check))
}

/// A device without storage makes nothing of its declarations, and refuses the code that uses them.
fn binding(kind: BindingKind, check: Checker<'_>) -> Checked {
    let limits = &check.caps.limits;
    match kind {
        BindingKind::Uniform { size } => check.limit("a uniform block's bytes", size, limits.uniform_size),
        BindingKind::Storage { size, .. } if check.caps.has(Feature::Storage) => {
            check.limit("a storage binding's bytes", size, limits.storage_size)
        }
        BindingKind::StorageTexture { access, format, .. } if check.caps.has(Feature::Storage) => {
            let Some(format) = Format::of_texel(format) else { return Ok(()) };
            let can = check.caps.format(format);
            match access {
                StorageAccess::ReadWrite => check.format(can.read_write_storage, format, "both load and store"),
                _ => check.format(can.storage, format, "store to"),
            }
        }
        _ => Ok(()),
    }
}

/// What only a render pipeline has.
pub(crate) fn render(record: &PipelineRecord, check: Checker<'_>) -> Checked {
    let (info, limits) = (&record.info, &check.caps.limits);
    vertex_bindings(record, check)?;
    color_bytes(&record.formats.colors, check)?;
    let outputs = info.vertex.entry_point().outputs.len() as u64 + u64::from(info.topology == Topology::Points);
    check.limit("varyings, with a point's size", outputs, limits.varyings)?;

    let Some(fragment) = info.fragment.as_ref().map(StageInfo::entry_point) else { return Ok(()) };
    let is_counted = |name: &&String| !matches!(name.as_str(), "position" | "frag_depth");
    let builtins =
        fragment.builtins.iter().filter(is_counted).count().saturating_sub(fragment.writes_sample_mask.into());
    check.limit("varyings, with the built-in inputs", (fragment.inputs.len() + builtins) as u64, limits.varyings)?;
    let locations = fragment.outputs.last().map_or(0, |last| u64::from(last.location) + 1);
    check.limit("the locations of colour outputs", locations, limits.color_locations)?;
    if let (true, Some(first)) = (info.alpha_to_coverage, record.formats.colors[0]) {
        check.require(
            !fragment.writes_sample_mask,
            "it writes `sample_mask`, so it cannot have alpha to coverage too",
        )?;
        check.format(check.caps.format(first).blend, first, "take coverage from the alpha of")?;
    }
    Ok(())
}

/// The vertex stage sees all that is not writable, but no storage of a kind that the device allows it none of.
fn vertex_bindings(record: &PipelineRecord, check: Checker<'_>) -> Checked {
    let (vertex, limits) = (&record.info.vertex, &check.caps.limits);
    let declared = record.requirements.groups.iter().flat_map(|group| &group.declared).map(|of| of.entry.kind);
    let seen = |is_counted: fn(BindingKind) -> bool| {
        declared.clone().filter(|&kind| is_counted(kind) && !layout::is_writable(kind)).count() as u64
    };
    let check_storage = |what, is_counted: fn(BindingKind) -> bool, limit: u32| {
        let (used, bindings) = (&vertex.entry_point().bindings, &vertex.shader.material().bindings);
        let is_seen = limit > 0 || used.iter().any(|&at| is_counted(bindings[at as usize].kind));
        check.limit(what, if is_seen { seen(is_counted) } else { 0 }, limit)
    };
    check_storage("read-only storage buffers beside a vertex stage", is_storage_buffer, limits.vertex_storage_buffers)?;
    check_storage(
        "read-only storage textures beside a vertex stage",
        is_storage_texture,
        limits.vertex_storage_textures,
    )?;
    let buffers = seen(is_uniform) + seen(is_storage_buffer) + record.info.streams.len() as u64;
    check.limit("vertex streams, uniform blocks and read-only storage buffers", buffers, limits.stage_buffers)
}

/// WebGPU's "color attachment bytes per sample", of a pipeline or a pass.
pub(crate) fn color_bytes(colors: &[Option<Format>], check: Checker<'_>) -> Checked {
    let total = colors.iter().flatten().fold(0u32, |total, format| {
        // Tiled GPUs keep four normalised bytes as four halves.
        let is_widened = format.channels() == 4 && matches!(format.kind(), FormatKind::Unorm | FormatKind::Srgb);
        let alignment = (format.block_bytes() / format.channels()).max(1);
        total.next_multiple_of(alignment) + if is_widened { 8 } else { format.block_bytes() }
    });
    check.limit("the colour targets' bytes per sample", total, check.caps.limits.color_bytes_per_sample)
}
