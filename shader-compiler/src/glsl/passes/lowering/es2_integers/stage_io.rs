//! Integer attributes, varyings and colours, all of which GLSL 100 has only as floats.
//!
//! A varying always travels as halves. Stages are compiled apart, so they cannot agree on less, and interpolating even
//! equal numbers can move them by more than a half when they are large.

use super::value::{Form, Value, call, scatter};
use crate::glsl::tree::{Binary, Expr, Math, Part, Port, Rewriter, Role, Slot, Stmt, Type, VarId};
use tercet_shader_types::Stage;

const PARTS: [Part; 2] = [Part::LowHalves, Part::HighHalves];

pub(super) fn read(cx: &mut Rewriter, var: VarId, port: Port, wide: bool) -> Form {
    let is_attribute = cx.stage == Stage::Vertex;
    if !matches!(port.slot, Slot::Location(_)) || is_attribute && !wide {
        return Form::Whole(cx.read(var));
    }
    let [low, high] = PARTS.map(|part| {
        let half = sibling(cx, var, Role::Input(Port { part, ..port }));
        if is_attribute { half } else { Expr::math(Math::Floor, vec![half.binary(Binary::Add, Expr::float(0.5))]) }
    });
    Form::zip(cx, low, high)
}

pub(super) fn write(cx: &mut Rewriter, var: VarId, port: Port, value: Value) {
    let mut lanes: Vec<Expr> = value.lanes(cx).into_iter().map(|lane| lane.wide(cx)).collect();
    if cx.stage == Stage::Fragment {
        // ES 2 has no integer targets. This is what one texel of RGBA8 can hold: the four bytes of the first channel.
        cx[var].ty = Type::vec(4);
        let stmt = Stmt::Assign {
            place: cx.read(var),
            value: call(cx, "tc_unpack4x8unorm", vec![lanes.remove(0)], Type::vec(4)),
        };
        return cx.emit(stmt);
    }
    let lanes: Vec<Vec<Expr>> = lanes.into_iter().map(|lane| scatter(cx, lane)).collect();
    for (half, part) in PARTS.into_iter().enumerate() {
        let place = sibling(cx, var, Role::Output(Port { part, ..port }));
        let value = Expr::construct(place.ty.clone(), lanes.iter().map(|halves| halves[half].clone()).collect());
        cx.emit(Stmt::Assign { place, value });
    }
}

/// A new variable for one half of a port.
fn sibling(cx: &mut Rewriter, var: VarId, role: Role) -> Expr {
    let whole = cx[var].clone();
    let half = cx.add_variable(whole.name, whole.ty, role);
    cx.read(half).at(whole.span)
}
