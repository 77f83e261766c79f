//! Writes the expression that gives the bits of a float expression.

use super::chains::{Cell, Mask, Origin, all_components, cell, copied_operands, each_origin, is_attribute};
use crate::glsl::passes::lowering::es2_integers::from_halves;
use crate::glsl::tree::{
    Count, Expr, IoBinding, Literal, Op, Part, Program, Rewriter, Role, Scalar, Stmt, Type, UniformRead, VarId,
};
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub(super) struct Twin {
    /// The variable or member.
    pub op: Op,
    /// The components whose bits it keeps.
    pub mask: Mask,
}

#[derive(Default)]
pub(super) struct Twins {
    pub by_cell: FxHashMap<Cell, Twin>,
}

/// A matrix has an array of its columns.
pub(super) fn twin_type(ty: &Type) -> Type {
    match ty.elements() {
        Some((element, count)) if ty.scalar().is_none() => Type::array(twin_type(&element), count),
        _ => ty.with_scalar(Scalar::Uint),
    }
}

pub(super) fn cast(value: Expr, ty: Type) -> Expr {
    if value.ty == ty { value } else { Expr::new(Op::Bitcast, vec![value], ty) }
}

impl Twins {
    /// Whether the bits of some component in `mask` come from a source or a twin.
    pub fn has_bits(&self, program: &Program, float: &Expr, mask: Mask) -> bool {
        let mut found = false;
        each_origin(program, float, mask, &mut |origin| match origin {
            Origin::Source => found = true,
            Origin::Component(cell, _) => found |= self.by_cell.contains_key(&cell),
        });
        found
    }

    /// The bits of the components in `mask`; the others hold anything. Those of a place with a twin are a place.
    ///
    /// What both expressions need moves from `float` into temporaries, so that nothing is computed twice.
    pub fn bits(&self, cx: &mut Rewriter, float: &mut Expr, mask: Mask) -> Expr {
        let ty = twin_type(&float.ty);
        match float.op {
            _ if mask == 0 => Expr::zero(&ty),
            Op::Zero => Expr::zero(&ty),
            Op::Literal(Literal::Float(value)) => Expr::uint(value.to_bits()),
            Op::Construct => Expr::new(Op::Construct, self.of_operands(cx, float, mask), ty),
            _ if !self.has_bits(cx, float, mask) => from_value(cx, float, mask),
            Op::Bitcast => cast(saved(cx, &mut float.args[0]), ty),
            Op::Uniform(_) => of_uniform(cx, float, mask),
            Op::Var(var) if is_attribute(cx, var) => of_attribute(cx, var),
            Op::Swizzle(_) => Expr::new(float.op.clone(), self.of_operands(cx, float, mask), ty),
            Op::Index => {
                let mut base = self.of_operands(cx, float, mask).remove(0);
                if !base.is_place() {
                    base = cx.save(base);
                }
                base.index(saved(cx, &mut float.args[1]))
            }
            Op::Select => {
                let mut args = self.of_operands(cx, float, mask);
                args.insert(0, saved(cx, &mut float.args[0]));
                Expr::new(Op::Select, args, ty)
            }
            _ => {
                let twin = cell(float).and_then(|cell| self.by_cell.get(&cell)).expect("no other operation has bits");
                float.args.iter_mut().for_each(|base| save_all_but_accesses(cx, base));
                Expr::new(twin.op.clone(), float.args.clone(), ty)
            }
        }
    }

    fn of_operands(&self, cx: &mut Rewriter, float: &mut Expr, mask: Mask) -> Vec<Expr> {
        let operands = copied_operands(float, mask).into_iter();
        operands.map(|(operand, mask)| self.bits(cx, &mut float.args[operand], mask)).collect()
    }
}

/// Leaves in `expr`, and gives, what is cheap to repeat.
fn saved(cx: &mut Rewriter, expr: &mut Expr) -> Expr {
    *expr = cx.save(expr.take());
    expr.clone()
}

/// Makes `expr` cheap to repeat. A place stays one.
fn save_all_but_accesses(cx: &mut Rewriter, expr: &mut Expr) {
    if !expr.is_access() {
        *expr = cx.save(expr.take());
        return;
    }
    expr.args.iter_mut().for_each(|operand| save_all_but_accesses(cx, operand));
}

/// Casts only the components in `mask`, which `component` gives.
fn cast_vector(float: &Expr, mask: Mask, component: impl Fn(u8) -> Expr) -> Expr {
    let ty = twin_type(&float.ty);
    if mask == all_components(&ty) {
        return cast(float.clone(), ty);
    }
    let part = |at: u8| if mask >> at & 1 == 1 { cast(component(at), Type::UINT) } else { Expr::uint(0) };
    Expr::construct(ty, (0..float.ty.components()).map(part).collect())
}

/// The bits of what has been computed.
fn from_value(cx: &mut Rewriter, float: &mut Expr, mask: Mask) -> Expr {
    let float = saved(cx, float);
    let Some((_, count)) = float.ty.elements().filter(|_| float.ty.scalar().is_none()) else {
        return cast_vector(&float, mask, |at| float.clone().component(at));
    };
    let bits = cx.unassigned("bits", twin_type(&float.ty));
    cx.repeat(Count::up_to(count), |cx, index| {
        let value = from_value(cx, &mut float.index(index.clone()), mask);
        cx.emit(Stmt::Assign { place: bits.clone().index(index), value });
    });
    bits
}

/// A cast that is applied straight to a read has the word uploaded as halves.
fn of_uniform(cx: &mut Rewriter, float: &mut Expr, mask: Mask) -> Expr {
    float.args.iter_mut().for_each(|index| *index = cx.save(index.take()));
    let Op::Uniform(read) = &float.op else { unreachable!("the caller has matched it") };
    cast_vector(float, mask, |at| {
        let path = format!("{}.{}", read.path, ['x', 'y', 'z', 'w'][usize::from(at)]);
        let word = UniformRead { offset: read.offset + 4 * u32::from(at), path, ..UniformRead::clone(read) };
        Expr::new(Op::Uniform(Rc::new(word)), float.args.clone(), Type::FLOAT).at(float.span)
    })
}

fn of_attribute(cx: &mut Rewriter, var: VarId) -> Expr {
    let whole = cx[var].clone();
    let Role::Input(io) = whole.role else { unreachable!("the caller has matched it") };
    let [low, high] = [Part::LowHalves, Part::HighHalves].map(|part| {
        let half = cx.add_variable(&whole.name, whole.ty.clone(), Role::Input(IoBinding { part, ..io }));
        cx.read(half).at(whole.span)
    });
    from_halves(low, high, twin_type(&whole.ty))
}
