//! Integer attributes and colours, both of which GLSL 100 has only as floats. Varyings are floats by now.

use super::value::{Form, Value, call};
use super::widths::Width;
use crate::glsl::tree::{IoBinding, Part, Rewriter, Role, Stmt, Type, VarId};

pub(super) fn read(cx: &mut Rewriter, var: VarId, io: IoBinding, width: Width) -> Form {
    match width {
        Width::Small => Form::Whole(cx.read(var)),
        Width::Rounded => Form::Rounded(cx.read(var)),
        Width::Wide => {
            let whole = cx[var].clone();
            let [low, high] = [Part::LowHalves, Part::HighHalves].map(|part| {
                let half = cx.add_variable(&whole.name, whole.ty.clone(), Role::Input(IoBinding { part, ..io }));
                cx.read(half).at(whole.span)
            });
            Form::zip(cx, low, high)
        }
    }
}

/// ES 2 has no integer targets. This is what one texel of RGBA8 can hold: the four bytes of the first channel.
pub(super) fn write(cx: &mut Rewriter, var: VarId, value: Value) {
    let first = value.map_components(cx, Value::wide).remove(0);
    cx[var].ty = Type::vec(4);
    let place = cx.read(var);
    let value = call(cx, "tc_unpack4x8unorm", vec![first], Type::vec(4));
    cx.emit(Stmt::Assign { place, value });
}
