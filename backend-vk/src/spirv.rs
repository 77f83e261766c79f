//! What we do to a SPIR-V module before the driver sees it: check its needs, renumber its bindings, and take out a
//! point size that nothing reads.

use ash::vk;
use tercet_renderer_core::backend::{BackendError, BackendResult};

const HEADER_WORDS: usize = 5;
const OP_NAME: u32 = 5;
const OP_ENTRY_POINT: u32 = 15;
const OP_CAPABILITY: u32 = 17;
const OP_FUNCTION: u32 = 54;
const OP_VARIABLE: u32 = 59;
const OP_STORE: u32 = 62;
const OP_DECORATE: u32 = 71;
const POINT_SIZE: u32 = 1;
const BUILT_IN: u32 = 11;
const BINDING: u32 = 33;
const DESCRIPTOR_SET: u32 = 34;

/// Each instruction's position, opcode and operands.
fn instructions(code: &[u32]) -> impl Iterator<Item = (usize, u32, &[u32])> {
    let mut next = HEADER_WORDS;
    std::iter::from_fn(move || {
        let (at, word) = (next, *code.get(next)?);
        next += word as usize >> 16;
        Some((at, word & 0xffff, code.get(at + 1..next)?))
    })
}

/// The instructions before the first function.
fn declarations(code: &[u32]) -> impl Iterator<Item = (usize, u32, &[u32])> {
    instructions(code).take_while(|&(_, opcode, _)| opcode != OP_FUNCTION)
}

/// Refuses a module that declares a capability that the device was not opened with.
pub fn check_capabilities(code: &[u32], enabled: &vk::PhysicalDeviceFeatures) -> BackendResult {
    for (_, opcode, operands) in declarations(code) {
        let (OP_CAPABILITY, &[capability]) = (opcode, operands) else { continue };
        let (what, flag) = match capability {
            // Matrix, Shader, Sampled1D, Image1D, ImageQuery and DerivativeControl come with every device.
            0 | 1 | 43 | 44 | 50 | 51 => continue,
            9 | 4433..=4436 => ("`f16`", vk::FALSE),
            10..=12 => ("64-bit numbers", vk::FALSE),
            25 => ("gathers with an offset", enabled.shader_image_gather_extended),
            32 => ("`clip_distances`", enabled.shader_clip_distance),
            34 | 45 => ("cube arrays", enabled.image_cube_array),
            35 => ("shading per sample", enabled.sample_rate_shading),
            49 => ("a storage format of fewer than four channels", enabled.shader_storage_image_extended_formats),
            61..=68 => ("subgroups", vk::FALSE),
            _ => ("an extension of WGSL", vk::FALSE),
        };
        if flag == vk::FALSE {
            let why = format!("the shader uses {what} (SPIR-V capability {capability}), which is not available");
            return Err(BackendError::Unsupported(why));
        }
    }
    Ok(())
}

/// The module with each binding number replaced by `renumber(group, binding)`, where that has an answer.
pub fn with_bindings(code: &[u32], renumber: impl Fn(u32, u32) -> Option<u32>) -> Vec<u32> {
    let decorations = |wanted| {
        declarations(code).filter_map(move |(at, opcode, operands)| match (opcode, operands) {
            (OP_DECORATE, &[variable, decoration, value]) if decoration == wanted => Some((at, variable, value)),
            _ => None,
        })
    };
    let groups: Vec<_> = decorations(DESCRIPTOR_SET).collect();
    let mut patched = code.to_vec();
    for (at, variable, binding) in decorations(BINDING) {
        let group = groups.iter().find(|&&(_, other, _)| other == variable);
        patched[at + 3] = group.and_then(|&(_, _, group)| renumber(group, binding)).unwrap_or(binding);
    }
    patched
}

/// The module without its `PointSize` output. Every vertex stage has one, in case it draws points, but it counts as a
/// component: with the position, one too many for fifteen varyings on a device with 64.
pub fn without_point_size(code: &[u32]) -> Vec<u32> {
    let point_size = declarations(code).find_map(|(_, opcode, operands)| match (opcode, operands) {
        (OP_DECORATE, &[variable, BUILT_IN, POINT_SIZE]) => Some(variable),
        _ => None,
    });
    let Some(point_size) = point_size else { return code.to_vec() };
    let mut stripped = code[..HEADER_WORDS].to_vec();
    for (at, opcode, operands) in instructions(code) {
        match (opcode, operands) {
            (OP_NAME | OP_DECORATE | OP_STORE, &[id, ..]) | (OP_VARIABLE, &[_, id, ..]) if id == point_size => {}
            (OP_ENTRY_POINT, [_, _, rest @ ..]) => {
                // The interface follows the name, whose last word ends in a NUL.
                let name_words = rest.iter().position(|word| word >> 24 == 0).map_or(rest.len(), |last| last + 1);
                let (head, interface) = operands.split_at(2 + name_words);
                let kept = head.iter().chain(interface.iter().filter(|&&id| id != point_size));
                stripped.push((kept.clone().count() as u32 + 1) << 16 | opcode);
                stripped.extend(kept);
            }
            _ => stripped.extend(&code[at..=at + operands.len()]),
        }
    }
    stripped
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(instructions: &[(u32, &[u32])]) -> Vec<u32> {
        let mut code = vec![0; HEADER_WORDS];
        for (opcode, operands) in instructions {
            code.push((operands.len() as u32 + 1) << 16 | opcode);
            code.extend(*operands);
        }
        code
    }

    #[test]
    fn bindings_are_renumbered_within_their_own_group() {
        let decorated = |first, second| {
            module(&[
                (OP_DECORATE, &[7, BINDING, first]),
                (OP_DECORATE, &[8, DESCRIPTOR_SET, 2]),
                (OP_DECORATE, &[7, DESCRIPTOR_SET, 1]),
                (OP_DECORATE, &[8, BINDING, second]),
            ])
        };
        let renumbered = with_bindings(&decorated(900, 900), |group, binding| Some(group * 10 + binding / 900));
        assert_eq!(renumbered, decorated(11, 21));
    }

    #[test]
    fn the_point_size_goes_and_the_numbers_that_look_like_it_stay() {
        // The entry point's name is the one byte 9.
        let before = module(&[
            (OP_ENTRY_POINT, &[0, 4, 9, 8, 9, 10]),
            (OP_DECORATE, &[8, BUILT_IN, 0]),
            (OP_DECORATE, &[9, BUILT_IN, POINT_SIZE]),
            (OP_VARIABLE, &[2, 9, 3]),
            (OP_VARIABLE, &[2, 10, 9]),
            (OP_FUNCTION, &[1, 4, 0, 5]),
            (OP_STORE, &[9, 6]),
            (OP_STORE, &[8, 6]),
        ]);
        let after = module(&[
            (OP_ENTRY_POINT, &[0, 4, 9, 8, 10]),
            (OP_DECORATE, &[8, BUILT_IN, 0]),
            (OP_VARIABLE, &[2, 10, 9]),
            (OP_FUNCTION, &[1, 4, 0, 5]),
            (OP_STORE, &[8, 6]),
        ]);
        assert_eq!(without_point_size(&before), after);
    }

    #[test]
    fn a_capability_needs_its_feature() {
        let code = module(&[(OP_CAPABILITY, &[1]), (OP_CAPABILITY, &[45])]);
        let none = vk::PhysicalDeviceFeatures::default();
        assert!(check_capabilities(&code, &none).is_err_and(|error| error.to_string().contains("cube arrays")));
        assert_eq!(check_capabilities(&code, &none.image_cube_array(true)), Ok(()));
    }
}
