//! Spells out the float built-ins whose SPIR-V instructions leave open what the GLSL targets settle.
//!
//! | Built-in | SPIR-V leaves open | Every target gives |
//! |---|---|---|
//! | `pack4x8unorm` and its kin | which way a tie goes | WGSL's `floor(0.5 + x)` |
//! | `pack2x16float`, `quantizeToF16` | the rounding, and subnormal halves | the nearest half, ties to even |
//! | `clamp` | the result if `low > high` | `min(max(x, low), high)` |
//! | `smoothstep` | the result if the edges fall | WGSL's formula |

use super::min_max::MinMax;
use super::{Input, Rewrite};
use crate::diagnostic::Result;
use naga::common::wgsl::TypeContext;
use naga::{Arena, Expression, Handle, Literal, MathFunction, Module, Scalar};

pub(super) fn spell_out(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let (valid, tokens) = (unit.validated()?, unit.document.tokens());
    let module = &*valid.module;
    let spell = MinMax::new(module);
    let hides_floor = module.entry_points.iter().any(|entry| entry.name == "floor");
    let floor = if hides_floor { "-ceil(-sum)" } else { "floor(sum)" };
    for (function, info) in valid.functions() {
        let arena = &function.expressions;
        for (call, expression) in arena.iter() {
            let &Expression::Math { fun, arg, arg1, arg2, .. } = expression else { continue };
            let inner = info[arg].ty.inner_with(&module.types);
            let Some((size, Scalar::F32)) = inner.vector_size_and_scalar() else { continue };
            let ty = || module.to_ctx().type_resolution_to_string(&info[arg].ty);
            let rises = |low: Option<_>, high: Option<_>| {
                let extent = |value: Option<_>| extent(module, arena, value?);
                extent(low).zip(extent(high)).is_some_and(|((_, low), (high, _))| low < high)
            };
            let definition = match fun {
                MathFunction::Pack4x8unorm => pack_normalized(spell, floor, 4, 0, 255),
                MathFunction::Pack4x8snorm => pack_normalized(spell, floor, 4, -1, 127),
                MathFunction::Pack2x16unorm => pack_normalized(spell, floor, 2, 0, 65_535),
                MathFunction::Pack2x16snorm => pack_normalized(spell, floor, 2, -1, 32_767),
                MathFunction::Pack2x16float => pack_halves(spell),
                MathFunction::QuantizeToF16 => {
                    quantize(spell, &ty(), &size.map_or("u32".to_owned(), |size| format!("vec{}<u32>", size as u8)))
                }
                MathFunction::Clamp if !rises(arg1, arg2) => clamp(spell, &ty()),
                MathFunction::SmoothStep if !rises(Some(arg), arg1) => smoothstep(spell, &ty()),
                _ => continue,
            };
            let Some(bytes) = arena.get_span(call).to_range() else { continue };
            let builtin = tokens.index_at(bytes.start);
            let name = rewrite.declare("fn", &format!("tercet_{}", tokens.text(builtin)), &definition);
            rewrite.replace(tokens.span(builtin), name);
        }
    }
    Ok(())
}

/// The least and the greatest component of a constant.
fn extent(module: &Module, arena: &Arena<Expression>, value: Handle<Expression>) -> Option<(f32, f32)> {
    match &arena[value] {
        &Expression::Literal(Literal::F32(value)) => Some((value, value)),
        Expression::ZeroValue(_) => Some((0.0, 0.0)),
        Expression::Splat { value, .. } => extent(module, arena, *value),
        Expression::Constant(constant) => extent(module, &module.global_expressions, module.constants[*constant].init),
        Expression::Compose { components, .. } => {
            components.iter().try_fold((f32::INFINITY, f32::NEG_INFINITY), |(least, greatest), &part| {
                extent(module, arena, part).map(|(low, high)| (least.min(low), greatest.max(high)))
            })
        }
        _ => None,
    }
}

/// `floor` is an expression that rounds `sum` down.
fn pack_normalized(spell: MinMax, floor: &str, size: usize, low: i32, scale: u32) -> String {
    let (ty, width) = (format!("vec{size}<f32>"), 32 / size);
    let held = spell.clamp("v", &format!("{ty}({low})"), &format!("{ty}(1)"));
    let fields: Vec<_> = (0..size).map(|index| format!("(bits[{index}] << {})", index * width)).collect();
    format!(
        "(v: {ty}) -> u32 {{\n    \
         let sum = 0.5 + {scale} * {held};\n    \
         let units = vec{size}<i32>({floor});\n    \
         let bits = vec{size}<u32>(units) & vec{size}<u32>({});\n    \
         return {};\n}}",
        (1 << width) - 1,
        fields.join(" | ")
    )
}

/// Statements that count `v` in `units` of a half's last place. `exponent` is an `f32`'s, raised to a normal half's.
fn half_units(spell: MinMax, ty: &str, bits: &str) -> String {
    let exponent = spell.max(&format!("(bitcast<{bits}>(v) >> {bits}(23)) & {bits}(255)"), &format!("{bits}(113)"));
    format!(
        "let exponent = {exponent};\n    \
         let units = round(v * bitcast<{ty}>((264 - exponent) << {bits}(23)));"
    )
}

/// A mantissa that rounds up carries into the exponent.
fn pack_halves(spell: MinMax) -> String {
    let size = spell.min("((exponent - 113) << vec2(10)) + vec2<u32>(abs(units))", "vec2(0x7c00u)");
    format!(
        "(v: vec2<f32>) -> u32 {{\n    {}\n    \
         let bits = ((bitcast<vec2<u32>>(v) >> vec2(16)) & vec2(0x8000)) | {size};\n    \
         return bits.x | (bits.y << 16);\n}}",
        half_units(spell, "vec2<f32>", "vec2<u32>")
    )
}

fn quantize(spell: MinMax, ty: &str, bits: &str) -> String {
    let units = half_units(spell, ty, bits);
    format!("(v: {ty}) -> {ty} {{\n    {units}\n    return units * bitcast<{ty}>((exponent - 10) << {bits}(23));\n}}")
}

fn clamp(spell: MinMax, ty: &str) -> String {
    let held = spell.min(&spell.max("x", "low"), "high");
    format!("(x: {ty}, low: {ty}, high: {ty}) -> {ty} {{\n    return {held};\n}}")
}

fn smoothstep(spell: MinMax, ty: &str) -> String {
    let held = spell.clamp("(x - edge0) / (edge1 - edge0)", &format!("{ty}(0)"), &format!("{ty}(1)"));
    format!("(edge0: {ty}, edge1: {ty}, x: {ty}) -> {ty} {{\n    let t = {held};\n    return t * t * (3 - 2 * t);\n}}")
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, rewritten};
    use super::spell_out;

    #[test]
    fn only_bounds_that_may_fall_need_a_function() {
        let shader = |value: &str| format!("const TOP = vec2f(1, 2); fn f(x: f32, n: i32) {{ let a = {value}; }}");
        for value in ["clamp(x, 0, 1)", "clamp(n, n, 3)", "smoothstep(vec2f(), TOP, vec2(x))"] {
            assert_eq!(rewritten(spell_out, &shader(value)), None);
        }
        check(spell_out, &shader("clamp(1, x, smoothstep(1, 0, x))"), "tercet_clamp(1, x, tercet_smoothstep(1, 0, x))");
    }

    #[test]
    fn an_entry_point_may_be_called_floor() {
        check(spell_out, "@fragment fn floor(@location(0) v: vec4f) { _ = pack4x8snorm(v); }", "-ceil(-sum)");
    }

    #[test]
    fn entry_points_may_have_the_names_of_the_bounds() {
        let body = "let a = pack2x16float(quantizeToF16(v)) + pack2x16snorm(v); let b = smoothstep(v, v, v);";
        check(spell_out, &format!("@fragment fn min(@location(0) v: vec2f) {{ {body} }}"), "select(");
    }
}
