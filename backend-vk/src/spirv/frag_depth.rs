//! Clamps `frag_depth` to one depth range, for a device that cannot clamp it to the viewport's and still clip.

use super::binary::{self, HEADER_WORDS, declarations, instructions};
use super::edit::built_in;
use spirv::{BuiltIn, GlslStd450Op, Op, Word};
use tercet_renderer_core::backend::DepthRange;

/// The header's word that holds the first unused id.
const BOUND: usize = 3;

/// The module with a clamp before each store to the depth. `None` if it lacks what the compiler's modules have for that.
pub fn clamped(code: &[Word], range: DepthRange) -> Option<Vec<Word>> {
    let depth = built_in(code, BuiltIn::FragDepth)?;
    let float = declarations(code).find(|it| it.op == Op::TypeFloat && it.operands.get(1) == Some(&32))?;
    // The compiler imports `GLSL.std.450` and nothing else.
    let library = *declarations(code).find(|it| it.op == Op::ExtInstImport)?.operands.first()?;
    let float_type = float.operands[0];
    let mut edited = code[..HEADER_WORDS].to_vec();
    let [near, far] = [new_id(&mut edited)?, new_id(&mut edited)?];
    for instruction in instructions(code) {
        match (instruction.op, instruction.operands) {
            (Op::Store, &[pointer, value]) if pointer == depth => {
                let (result, clamp) = (new_id(&mut edited)?, GlslStd450Op::FClamp as Word);
                binary::push(&mut edited, Op::ExtInst, &[float_type, result, library, clamp, value, near, far]);
                binary::push(&mut edited, Op::Store, &[depth, result]);
            }
            _ => edited.extend(&code[instruction.start..instruction.end()]),
        }
        if instruction.start == float.start {
            binary::push(&mut edited, Op::Constant, &[float_type, near, range[0].to_bits()]);
            binary::push(&mut edited, Op::Constant, &[float_type, far, range[1].to_bits()]);
        }
    }
    Some(edited)
}

fn new_id(code: &mut [Word]) -> Option<Word> {
    let id = code[BOUND];
    code[BOUND] = id.checked_add(1)?;
    Some(id)
}
