//! The backend's own shaders. Their SPIR-V is committed, so that the backend needs no translator to build or run.
//!
//! After changing the WGSL, write it again with `TERCET_BLESS=1 cargo test -p tercet-backend-vk builtin`.

use crate::device::{Gpu, Owned};
use crate::objects::{ShaderStage, VkLayout};
use ash::vk::{self, ShaderStageFlags as Stages};
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendResult, LayoutEntry};
use tercet_shader_types::BindingKind;

/// An entry point's name, stage and code.
type Builtin = (&'static str, Stages, &'static [u8]);

pub const COVER: Builtin = ("cover", Stages::VERTEX, include_bytes!("cover.spv"));
pub const SHOW: Builtin = ("show", Stages::FRAGMENT, include_bytes!("show.spv"));
pub const CHECK: Builtin = ("check", Stages::COMPUTE, include_bytes!("check.spv"));

pub fn stage(gpu: &Arc<Gpu>, (name, stage, spirv): Builtin) -> BackendResult<ShaderStage> {
    let code: Vec<u32> = spirv.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    // SAFETY: our own shaders are valid, and need nothing optional.
    unsafe { ShaderStage::new(gpu, &code, name, stage) }
}

/// The layouts of a shader with one group of these bindings, and `immediate_size` bytes of immediates in `stage`.
pub fn layouts(
    gpu: &Arc<Gpu>,
    bindings: &[BindingKind],
    stage: Stages,
    immediate_size: usize,
) -> BackendResult<(VkLayout, Owned<vk::PipelineLayout>)> {
    let entries: Vec<_> = bindings.iter().zip(0..).map(|(&kind, binding)| LayoutEntry { binding, kind }).collect();
    let group = VkLayout::new(gpu, &entries)?;
    let sets = [group.raw.raw];
    let immediates = [vk::PushConstantRange { stage_flags: stage, offset: 0, size: immediate_size as u32 }];
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&immediates);
    // SAFETY: every device takes this little.
    Ok((group, gpu.own(unsafe { gpu.device.create_pipeline_layout(&info, None) })?))
}

#[cfg(test)]
mod tests {
    use naga::back::spv::{Options, PipelineOptions, WriterFlags, write_vec};
    use naga::valid::{Capabilities, ValidationFlags, Validator};
    use std::path::Path;

    #[test]
    fn the_spirv_is_what_the_wgsl_compiles_to() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/builtin");
        let options = Options {
            lang_version: (1, 3),
            flags: WriterFlags::empty(),
            force_loop_bounding: false,
            ..Default::default()
        };
        for wgsl in [include_str!("present.wgsl"), include_str!("indirect.wgsl")] {
            let module = naga::front::wgsl::parse_str(wgsl).unwrap();
            let info = Validator::new(ValidationFlags::all(), Capabilities::IMMEDIATES).validate(&module).unwrap();
            for entry in &module.entry_points {
                let stage = PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone() };
                let words = write_vec(&module, &info, &options, Some(&stage)).unwrap();
                let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
                let path = folder.join(&entry.name).with_extension("spv");
                if std::env::var_os("TERCET_BLESS").is_some() {
                    std::fs::write(&path, &bytes).unwrap();
                }
                assert!(std::fs::read(&path).unwrap() == bytes, "{} is stale; set TERCET_BLESS=1", path.display());
            }
        }
    }
}
