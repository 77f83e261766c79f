//! Keeps the bits of a float that is only copied on its way to a `bitcast`.
//!
//! GLSL 100 works a float's bits out from its value, which loses denormals, the sign of zero, infinities and NaNs. An
//! integer that travels in a float uniform is often one of those. So each variable and struct member on such a
//! [chain](chains) gets a *twin* of `u32`s. Every store to it also stores the [`bits`] in its twin, which the cast reads.
//!
//! Runs before `es2_integers`, which lowers the twins. Floats that nothing reads any more go with the dead code.

mod bits;
mod chains;
#[cfg(test)]
mod tests;

use crate::glsl::tree::{Expr, FunctionId, Member, Op, Program, Rewriter, Role, Stmt, StructId, Type, VarId};
use bits::{Twin, Twins, twin_type};
use chains::{Cell, Mask, all_components, cell, holds_floats, is_cast_to_bits};
use std::collections::BTreeMap;

pub(crate) fn run(program: &mut Program) {
    if !program.contains(is_cast_to_bits) {
        return;
    }
    let mut cells = chains::cells_on_chains(program);
    wrap_results(program, &mut cells);
    let twins = Twins::new(program, &cells);
    program.rewrite_exprs(&mut |cx, expr| twins.expr(cx, expr));
    program.rewrite_stmts(&mut |cx, stmt| twins.stmt(cx, stmt));
}

/// Puts each result that is among `cells` in a struct of one member, which has room for a twin.
fn wrap_results(program: &mut Program, cells: &mut BTreeMap<Cell, Mask>) {
    let mut wrappers = vec![None; program.functions.len()];
    for (index, wrapper) in wrappers.iter_mut().enumerate() {
        let Some(mask) = cells.remove(&Cell::Result(FunctionId(index))) else { continue };
        let function = &mut program.functions[index];
        let name = format!("{}_result", function.name);
        let members = function.result.take().map(|ty| Member { name: "value".to_owned(), ty });
        cells.insert(Cell::Member(program.structs.len(), 0), mask);
        *wrapper = Some(program.add_struct(name, members.into_iter().collect()));
        program.functions[index].result = wrapper.clone();
    }
    program.rewrite_exprs(&mut |cx, expr| match expr.op {
        Op::Call(function) if let Some(ty) = wrappers[function.0].clone() => cx.member(Expr { ty, ..expr }, 0),
        _ => expr,
    });
    program.rewrite_stmts(&mut |cx, stmt| match stmt {
        Stmt::Return(Some(value)) if let Some(ty) = wrappers[cx.function.0].clone() => {
            cx.emit(Stmt::Return(Some(Expr::construct(ty, vec![value]))));
        }
        // A variable's twin is declared along with it, which only a `Declare` can do.
        Stmt::Call { function, args, result: Some(var) }
            if wrappers[function.0].is_some() || cells.contains_key(&Cell::Variable(var)) =>
        {
            let wrapper = &wrappers[function.0];
            let ty = wrapper.as_ref().unwrap_or(&cx[var].ty).clone();
            let result = cx.add_variable("t", ty, Role::Temporary);
            cx.emit(Stmt::Call { function, args, result: Some(result) });
            let value = if wrapper.is_some() { cx.member(cx.read(result), 0) } else { cx.read(result) };
            cx.emit(Stmt::Declare { var, value: Some(value) });
        }
        other => cx.emit(other),
    });
}

impl Twins {
    /// Adds the twins. Those of members and of parameters come after all the others, in the same order.
    fn new(program: &mut Program, cells: &BTreeMap<Cell, Mask>) -> Self {
        let mut twins = Self::default();
        for (&cell, &mask) in cells {
            let op = match cell {
                Cell::Variable(var) => {
                    let float = program[var].clone();
                    Op::Var(program.add_variable(format!("{}_bits", float.name), twin_type(&float.ty), float.role))
                }
                Cell::Member(id, index) => {
                    let members = &mut program.structs[id].members;
                    let Member { name, ty } = &members[index];
                    members.push(Member { name: format!("{name}_bits"), ty: twin_type(ty) });
                    Op::Member(members.len() - 1)
                }
                Cell::Result(_) => unreachable!("results have become members"),
            };
            twins.by_cell.insert(cell, Twin { op, mask });
        }
        for function in &mut program.functions {
            let added = function.parameters.iter().filter_map(|&parameter| twins.twin_of(parameter));
            let added: Vec<VarId> = added.map(|(twin, _)| twin).collect();
            function.parameters.extend(added);
        }
        twins
    }

    fn twin_of(&self, var: VarId) -> Option<(VarId, Mask)> {
        match *self.by_cell.get(&Cell::Variable(var))? {
            Twin { op: Op::Var(twin), mask } => Some((twin, mask)),
            _ => None,
        }
    }

    fn expr(&self, cx: &mut Rewriter, mut expr: Expr) -> Expr {
        match (&expr.op, &expr.ty) {
            _ if is_cast_to_bits(&expr) && self.has_bits(cx, &expr.args[0], all_components(&expr.ty)) => {
                let bits = self.bits(cx, &mut expr.args[0], all_components(&expr.ty));
                return bits::cast(bits, expr.ty).at(expr.span);
            }
            (Op::Construct, &Type::Struct(StructId(id))) => {
                self.append_bits(cx, &mut expr.args, |_, index| Cell::Member(id, index));
            }
            (&Op::Call(function), _) => self.append_arguments(cx, function, &mut expr.args),
            _ => {}
        }
        expr
    }

    fn append_arguments(&self, cx: &mut Rewriter, function: FunctionId, args: &mut Vec<Expr>) {
        self.append_bits(cx, args, |program, index| Cell::Variable(program.functions[function.0].parameters[index]));
    }

    /// Appends the bits of each operand that fills a cell with a twin.
    fn append_bits(&self, cx: &mut Rewriter, args: &mut Vec<Expr>, filled: impl Fn(&Program, usize) -> Cell) {
        for index in 0..args.len() {
            if let Some(&Twin { mask, .. }) = self.by_cell.get(&filled(cx, index)) {
                let bits = self.bits(cx, &mut args[index], mask);
                args.push(bits);
            }
        }
    }

    fn stmt(&self, cx: &mut Rewriter, mut stmt: Stmt) {
        let twin_stmt = match &mut stmt {
            Stmt::Declare { var, value } => self.twin_of(*var).map(|(var, mask)| {
                let value = value.as_mut().map(|value| self.bits(cx, value, mask));
                Stmt::Declare { var, value }
            }),
            Stmt::Assign { place, value } if holds_floats(&place.ty) => self.twin_store(cx, place, value),
            Stmt::Call { function, args, .. } => {
                self.append_arguments(cx, *function, args);
                None
            }
            _ => None,
        };
        cx.emit(stmt);
        if let Some(twin_stmt) = twin_stmt {
            cx.emit(twin_stmt);
        }
    }

    fn twin_store(&self, cx: &mut Rewriter, place: &mut Expr, value: &mut Expr) -> Option<Stmt> {
        let mask = self.stored_components(place);
        if mask == 0 {
            return None;
        }
        // The float is stored first, which could change what its bits are worked out from.
        let bits = self.bits(cx, value, mask);
        let value = cx.save(bits);
        Some(Stmt::Assign { place: self.bits(cx, place, mask), value })
    }

    /// Which components of a place have their bits kept.
    fn stored_components(&self, place: &Expr) -> Mask {
        if let Some(cell) = cell(place) {
            return self.by_cell.get(&cell).map_or(0, |twin| twin.mask);
        }
        let of_base = self.stored_components(&place.args[0]);
        let is_kept = |component: &u8| chains::copied_operands(place, 1 << component)[0].1 & of_base != 0;
        chains::components(all_components(&place.ty)).filter(is_kept).map(|component| 1 << component).sum()
    }
}
