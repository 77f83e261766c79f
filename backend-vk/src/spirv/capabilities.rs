//! Which device feature each SPIR-V capability needs.

use super::binary::declarations;
use ash::vk;
use spirv::{Capability, Op, Word};
use tercet_renderer_core::backend::{BackendError, BackendResult};

/// Refuses a module that declares a capability that the device was not opened with.
pub fn check(code: &[Word], enabled: &vk::PhysicalDeviceFeatures) -> BackendResult {
    for instruction in declarations(code) {
        let (Op::Capability, &[number]) = (instruction.op, instruction.operands) else { continue };
        if let Some((what, vk::FALSE)) = feature(number, enabled) {
            let why = format!("the shader uses {what} (SPIR-V capability {number}), which is not available");
            return Err(BackendError::Unsupported(why));
        }
    }
    Ok(())
}

/// The capability in WGSL's terms, and whether it is enabled. `None` if every device has it.
fn feature(number: Word, enabled: &vk::PhysicalDeviceFeatures) -> Option<(&'static str, vk::Bool32)> {
    use Capability::*;
    Some(match Capability::from_u32(number) {
        Some(Matrix | Shader | Sampled1D | Image1D | ImageQuery | DerivativeControl) => return None,
        Some(ImageGatherExtended) => ("gathers with an offset", enabled.shader_image_gather_extended),
        Some(ClipDistance) => ("`clip_distances`", enabled.shader_clip_distance),
        Some(ImageCubeArray | SampledCubeArray) => ("cube arrays", enabled.image_cube_array),
        Some(SampleRateShading) => ("shading per sample", enabled.sample_rate_shading),
        Some(StorageImageExtendedFormats) => {
            ("a storage format of fewer than four channels", enabled.shader_storage_image_extended_formats)
        }
        Some(Float16 | StorageBuffer16BitAccess | UniformAndStorageBuffer16BitAccess) => ("`f16`", vk::FALSE),
        Some(StoragePushConstant16 | StorageInputOutput16) => ("`f16`", vk::FALSE),
        Some(Float64 | Int64 | Int64Atomics) => ("64-bit numbers", vk::FALSE),
        _ if (GroupNonUniform as Word..=GroupNonUniformQuad as Word).contains(&number) => ("subgroups", vk::FALSE),
        _ => ("an extension of WGSL", vk::FALSE),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spirv::binary::module;

    #[test]
    fn a_capability_needs_its_feature() {
        let (shader, cube_arrays) = (Capability::Shader as Word, Capability::SampledCubeArray as Word);
        let code = module(&[(Op::Capability, &[shader]), (Op::Capability, &[cube_arrays])]);
        let none = vk::PhysicalDeviceFeatures::default();
        assert!(check(&code, &none).is_err_and(|error| error.to_string().contains("cube arrays")));
        assert_eq!(check(&code, &none.image_cube_array(true)), Ok(()));
    }
}
