//! Integer attributes, varyings and colours, all of which GLSL 100 has only as floats.
//!
//! A varying always travels as halves. Stages are compiled apart, so they cannot agree on less, and interpolating even
//! equal numbers can move them by more than a half when they are large.

use super::value::{Form, Value, call, scatter};
use super::widths::Width;
use crate::glsl::tree::{Binary, Expr, IoBinding, Math, Part, Rewriter, Role, Stmt, Type, VarId};
use tercet_shader_types::Stage;

const PARTS: [Part; 2] = [Part::LowHalves, Part::HighHalves];

pub(super) fn read(cx: &mut Rewriter, var: VarId, io: IoBinding, width: Width) -> Form {
    let is_attribute = cx.stage == Stage::Vertex;
    match width {
        Width::Small if is_attribute => return Form::Whole(cx.read(var)),
        Width::Rounded if is_attribute => return Form::Rounded(cx.read(var)),
        _ => {}
    }
    let [low, high] = PARTS.map(|part| {
        let half = sibling(cx, var, Role::Input(IoBinding { part, ..io }));
        if is_attribute { half } else { Expr::math(Math::Floor, vec![half.binary(Binary::Add, Expr::float(0.5))]) }
    });
    Form::zip(cx, low, high)
}

pub(super) fn write(cx: &mut Rewriter, var: VarId, io: IoBinding, value: Value) {
    let mut components = value.map_components(cx, Value::wide);
    if cx.stage == Stage::Fragment {
        // ES 2 has no integer targets. This is what one texel of RGBA8 can hold: the four bytes of the first channel.
        cx[var].ty = Type::vec(4);
        let place = cx.read(var);
        let value = call(cx, "tc_unpack4x8unorm", vec![components.remove(0)], Type::vec(4));
        return cx.emit(Stmt::Assign { place, value });
    }
    let components: Vec<Vec<Expr>> = components.into_iter().map(|component| scatter(cx, component)).collect();
    for (half, part) in PARTS.into_iter().enumerate() {
        let place = sibling(cx, var, Role::Output(IoBinding { part, ..io }));
        let value = Expr::construct(place.ty.clone(), components.iter().map(|halves| halves[half].clone()).collect());
        cx.emit(Stmt::Assign { place, value });
    }
}

/// A new variable for one half of an input or an output.
fn sibling(cx: &mut Rewriter, var: VarId, role: Role) -> Expr {
    let whole = cx[var].clone();
    let half = cx.add_variable(whole.name, whole.ty, role);
    cx.read(half).at(whole.span)
}
