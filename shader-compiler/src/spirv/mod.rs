//! SPIR-V, by naga, with repairs of the faults that no other spelling of the WGSL avoids.

mod binary;
mod sample_mask;
mod storage_images;
mod workgroup_layout;

use crate::diagnostic::{Diagnostic, Result};
use crate::ir::Validated;
use binary::Binary;
use naga::back::spv::{self, Capability, Options, PipelineOptions, WriterFlags, ZeroInitializeWorkgroupMemoryMode};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use std::hash::BuildHasher;
use std::path::Path;

/// What WebGPU's core language needs. Left free, naga would take newer instructions for packed bytes.
const CAPABILITIES: [Capability; 10] = [
    Capability::Shader,
    Capability::Sampled1D,
    Capability::Image1D,
    Capability::ImageQuery,
    Capability::DerivativeControl,
    Capability::SampledCubeArray,
    Capability::ImageCubeArray,
    Capability::SampleRateShading,
    Capability::StorageImageExtendedFormats,
    Capability::StorageImageWriteWithoutFormat,
];

pub(crate) fn write(module: &Validated, wgsl: &str, entry: usize) -> Result<Vec<u32>> {
    let words = translate(module, entry).map_err(|error| Diagnostic::error("spirv", error.to_string()))?;
    let too_large = || {
        Diagnostic::error("too-large", "a value has more parts than one SPIR-V instruction can list")
            .help("copy a large array element by element")
    };
    let mut binary = Binary::decode(&words).ok_or_else(too_large)?;
    sample_mask::repair(&mut binary);
    storage_images::query_without_level(&mut binary);
    storage_images::declare_reads_without_format(&mut binary);
    workgroup_layout::repair(&mut binary);
    let words = binary.encode().ok_or_else(too_large)?;
    dump(&words, wgsl)?;
    Ok(words)
}

/// Every option is stated: naga's defaults flip y and depend on the build profile.
fn translate(parsed: &Validated, entry: usize) -> std::result::Result<Vec<u32>, spv::Error> {
    let options = Options {
        // The newest that Vulkan 1.1 takes.
        lang_version: (1, 3),
        flags: WriterFlags::FORCE_POINT_SIZE | WriterFlags::CLAMP_FRAG_DEPTH,
        // With an empty map, this keeps the author's groups and bindings.
        fake_missing_bindings: true,
        binding_map: Default::default(),
        capabilities: Some(CAPABILITIES.into_iter().collect()),
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            buffer: BoundsCheckPolicy::Restrict,
            image_load: BoundsCheckPolicy::Restrict,
            binding_array: BoundsCheckPolicy::Restrict,
        },
        zero_initialize_workgroup_memory: ZeroInitializeWorkgroupMemoryMode::Polyfill,
        // As wgpu has it. Without the counter's test at the top, lavapipe and SwiftShader get loops wrong that
        // neighbouring pixels leave at different times.
        force_loop_bounding: true,
        ray_query_initialization_tracking: true,
        trace_ray_argument_validation: true,
        use_storage_input_output_16: false,
        debug_info: None,
        task_dispatch_limits: None,
        mesh_shader_primitive_indices_clamp: true,
        emit_int_div_checks: true,
    };
    let entry = &parsed.module.entry_points[entry];
    let pipeline = PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone() };
    spv::write_vec(&parsed.module, &parsed.info, &options, Some(&pipeline))
}

/// Saves the module in the folder that `TERCET_SPIRV_DUMP` names, so that a validator can judge all that a run made.
/// It becomes `HASH.spv`, with its source beside it as `HASH.wgsl`.
fn dump(words: &[u32], wgsl: &str) -> Result<()> {
    const VARIABLE: &str = "TERCET_SPIRV_DUMP";
    let Some(folder) = std::env::var_os(VARIABLE).filter(|folder| !folder.is_empty()) else { return Ok(()) };
    let stem = Path::new(&folder).join(format!("{:016x}", rustc_hash::FxBuildHasher.hash_one(words)));
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    for (extension, contents) in [("spv", &bytes[..]), ("wgsl", wgsl.as_bytes())] {
        let path = stem.with_extension(extension);
        let failed = |error| Diagnostic::io("write", &path, &error).note(format_args!("{VARIABLE} names this folder"));
        std::fs::write(&path, contents).map_err(failed)?;
    }
    Ok(())
}
