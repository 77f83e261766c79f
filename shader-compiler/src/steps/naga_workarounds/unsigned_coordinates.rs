//! Gives signed coordinates to each `textureLoad` without a level: from a storage or multisampled texture.
//!
//! The fault: to keep unsigned coordinates in range, naga's SPIR-V writer (`write_restricted_coordinates`) subtracts an
//! unsigned vector that it builds from signed ones, which is invalid. `texture_loads` converts those of the other loads.

use crate::diagnostic::Result;
use crate::steps::{Input, Rewrite};
use naga::{Expression, Scalar, TypeInner};
use std::cell::LazyCell;

pub(in crate::steps) fn convert(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let valid = unit.validated()?;
    let calls = LazyCell::new(|| unit.document.contents().calls);
    for (function, info) in valid.functions() {
        for (load, expression) in function.expressions.iter() {
            if let &Expression::ImageLoad { coordinate, level: None, .. } = expression
                && let TypeInner::Vector { size, scalar: Scalar::U32 } =
                    *info[coordinate].ty.inner_with(&valid.module.types)
                && let Some(bytes) = function.expressions.get_span(load).to_range()
                && let Some(call) = calls.get(&bytes.start)
            {
                rewrite.enclose(call.arguments[1].span().range(), &format!("vec{}<i32>(", size as u8), ")");
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::convert;
    use crate::steps::testing::{check, naga_spirv, rewritten};
    use spirv::Op;

    fn loading(statements: &str) -> String {
        format!(
            "@group(0) @binding(0) var s: texture_storage_2d<rgba8uint, read>;
            @fragment fn f(@location(0) @interpolate(flat) at: vec2u) {{ {statements} }}"
        )
    }

    #[test]
    fn naga_still_builds_an_unsigned_vector_from_signed_parts() {
        let code = naga_spirv(&loading("let a = textureLoad(s, at);")).unwrap();
        let all = |wanted: Op| code.iter().filter(move |(op, _)| *op == wanted).map(|(_, operands)| operands);
        let component_type = |vector: u32| all(Op::TypeVector).find(|ty| ty[0] == vector).unwrap()[1];
        let type_of = |constant: u32| all(Op::Constant).find(|found| found[1] == constant).unwrap()[0];
        assert!(all(Op::ConstantComposite).any(|vector| component_type(vector[0]) != type_of(vector[2])));
    }

    #[test]
    fn a_load_in_the_coordinates_of_another_is_converted_too() {
        check(
            convert,
            &loading("let a = textureLoad(s, textureLoad(s, array<vec2u, 1>(at)[0]).xy,);"),
            "textureLoad(s, vec2<i32>(textureLoad(s, vec2<i32>(array<vec2u, 1>(at)[0])).xy),);",
        );
        assert_eq!(rewritten(convert, &loading("let a = textureLoad(s, vec2i(at));")), None);
    }

    #[test]
    fn locals_may_have_the_names_of_the_types() {
        let source = loading("let vec2 = at; let i32 = 1u; let a = textureLoad(s, vec2 + i32);");
        check(convert, &source, "textureLoad(s, vec2<i32>(vec2_2 + i32_2));");
    }
}
