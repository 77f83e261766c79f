//! Built-in functions that take or give integers.

use super::operators::carry;
use super::value::{Form, HALVES, Value, call};
use crate::glsl::tree::{Binary, Expr, Math, Rewriter, Type};

/// One component of a function that works component-wise.
pub(super) fn on_halves(cx: &mut Rewriter, function: Math, first: Value, mut rest: Vec<Value>) -> Form {
    let unsigned = first.unsigned;
    let by_kind = |for_unsigned, for_signed| if unsigned { for_unsigned } else { for_signed };
    let (least, greatest) = (by_kind("tc_least", "tc_signed_least"), by_kind("tc_greatest", "tc_signed_greatest"));
    // A bit field's offset and count are passed as floats, and all else as halves.
    let field_operands = if matches!(function, Math::ExtractBits | Math::InsertBits) { 2 } else { 0 };
    let field = rest.split_off(rest.len() - field_operands);
    let mut args: Vec<Expr> = std::iter::once(first).chain(rest).map(|arg| arg.wide(cx)).collect();
    args.extend(field.into_iter().map(|number| number.nearest_float(cx)));
    let (name, is_small) = match function {
        Math::Abs if unsigned => return Form::Wide(args.remove(0)),
        Math::Abs => ("tc_magnitude", false),
        Math::Min => (least, false),
        Math::Max => (greatest, false),
        Math::Clamp => {
            let high = args.remove(2);
            args = vec![call(cx, greatest, args, HALVES), high];
            (least, false)
        }
        Math::ReverseBits => ("tc_reverse_bits", false),
        Math::ExtractBits => (by_kind("tc_extract_bits", "tc_signed_extract_bits"), false),
        Math::InsertBits => ("tc_insert_bits", false),
        Math::CountOneBits => ("tc_count_ones", true),
        Math::CountLeadingZeros => ("tc_leading_zeros", true),
        Math::CountTrailingZeros => ("tc_trailing_zeros", true),
        Math::FirstLeadingBit => (by_kind("tc_first_leading_bit", "tc_signed_first_leading_bit"), true),
        Math::FirstTrailingBit => ("tc_first_trailing_bit", true),
        Math::Sign => ("tc_sign", true),
        // No other takes an integer. The verifier names one that a new naga adds.
        _ => return Form::Wide(Expr::math(function, args)),
    };
    if is_small { Form::Whole(call(cx, name, args, Type::FLOAT)) } else { Form::Wide(call(cx, name, args, HALVES)) }
}

/// The helper for a function that packs or unpacks, and how many floats it gives.
fn packing(function: Math) -> Option<(&'static str, u8)> {
    Some(match function {
        Math::Pack4x8unorm => ("tc_pack4x8unorm", 2),
        Math::Pack4x8snorm => ("tc_pack4x8snorm", 2),
        Math::Pack2x16unorm => ("tc_pack2x16unorm", 2),
        Math::Pack2x16snorm => ("tc_pack2x16snorm", 2),
        Math::Pack2x16float => ("tc_pack2x16float", 2),
        Math::Pack4xI8 | Math::Pack4xU8 => ("tc_pack_bytes", 2),
        Math::Pack4xI8Clamp => ("tc_pack4xi8_clamp", 2),
        Math::Pack4xU8Clamp => ("tc_pack4xu8_clamp", 2),
        Math::Unpack4x8unorm => ("tc_unpack4x8unorm", 4),
        Math::Unpack4x8snorm => ("tc_unpack4x8snorm", 4),
        Math::Unpack2x16unorm => ("tc_unpack2x16unorm", 2),
        Math::Unpack2x16snorm => ("tc_unpack2x16snorm", 2),
        Math::Unpack2x16float => ("tc_unpack2x16float", 2),
        Math::Unpack4xI8 => ("tc_signed_bytes", 4),
        Math::Unpack4xU8 => ("tc_bytes", 4),
        Math::Dot4I8Packed => ("tc_signed_dot_bytes", 1),
        Math::Dot4U8Packed => ("tc_dot_bytes", 1),
        _ => return None,
    })
}

pub(super) fn spans_components(function: Math) -> bool {
    function == Math::Dot || packing(function).is_some()
}

/// A function for which [`spans_components`] holds.
pub(super) fn across_components(cx: &mut Rewriter, function: Math, mut args: Vec<Value>, wide: bool) -> Form {
    let Some((name, floats)) = packing(function) else { return dot(cx, args.remove(0), args.remove(0), wide) };
    let operand = |arg: Value| {
        let convert: fn(Value, &mut Rewriter) -> Expr = match function {
            _ if arg.component_count() == 1 => return arg.wide(cx),
            Math::Pack4xI8 | Math::Pack4xU8 => |component, cx| component.wide(cx).component(0),
            Math::Pack4xI8Clamp | Math::Pack4xU8Clamp => Value::nearest_float,
            _ => return arg.plain(),
        };
        Expr::construct(Type::vec(4), arg.map_components(cx, convert))
    };
    let packs = args[0].component_count() > 1;
    let args = args.into_iter().map(operand).collect();
    let result = call(cx, name, args, Type::vec(floats));
    match function {
        _ if packs => Form::Wide(result),
        Math::Unpack4xI8 | Math::Unpack4xU8 | Math::Dot4I8Packed | Math::Dot4U8Packed => Form::Whole(result),
        _ => Form::Plain(result),
    }
}

fn dot(cx: &mut Rewriter, a: Value, b: Value, wide: bool) -> Form {
    if !wide && !a.is_wide() && !b.is_wide() {
        return Form::Whole(Expr::named("dot", vec![a.whole(), b.whole()], Type::FLOAT));
    }
    let pairs = a.components(cx).into_iter().zip(b.components(cx));
    let products = pairs.map(|(a, b)| {
        let factors = vec![a.wide(cx), b.wide(cx)];
        call(cx, "tc_multiply", factors, HALVES)
    });
    let sum = products.reduce(|sum, product| sum.binary(Binary::Add, product)).unwrap_or(Expr::zero(&HALVES));
    Form::Wide(carry(cx, sum))
}
