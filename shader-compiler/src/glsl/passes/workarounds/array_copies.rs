//! Says which copies of arrays drivers get wrong. It is no pass: `lowering::array_values` asks, as it writes each copy.

use crate::glsl::tree::{Expr, Op, Program, Type, VarId};
use rustc_hash::FxHashSet;

/// Mesa 25 and 26 mix up arrays, and matrices with a run-time index, that trade contents from the first part to the
/// last. That is also how they carry out one assignment, so such a copy is split, and runs backwards.
pub(crate) struct BackwardCopies {
    /// The variables that have a run-time index somewhere.
    indexed: FxHashSet<VarId>,
}

impl BackwardCopies {
    pub fn of(program: &Program) -> Self {
        let mut indexed = FxHashSet::default();
        program.walk_exprs(&mut |expr| {
            if expr.op == Op::Index && expr.args[1].as_number().is_none() {
                indexed.extend(expr.root());
            }
        });
        Self { indexed }
    }

    pub fn must_split(&self, program: &Program, into: VarId, value: &Expr) -> bool {
        let stays_in_memory = self.indexed.contains(&into) || program.holds_array(&program[into].ty);
        stays_in_memory && copies_elements(program, value)
    }

    /// Whether the parts of a value that is split are stored from the last to the first.
    pub fn applies_to(value: &Expr) -> bool {
        value.ty.elements().is_some() && value.contains(&|part| part.as_var().is_some())
    }
}

/// Several drivers fail to write an `inout` or `out` array back into a part of a variable.
pub(crate) fn needs_whole_variable(program: &Program, argument: &Expr) -> bool {
    argument.is_access() && program.holds_array(&argument.ty)
}

fn has_elements(program: &Program, ty: &Type) -> bool {
    matches!(ty, Type::Array(..) | Type::Matrix { .. })
        || program.members(ty).iter().any(|member| has_elements(program, &member.ty))
}

/// Whether the value is, or is put together from, an array or matrix in a variable.
fn copies_elements(program: &Program, value: &Expr) -> bool {
    match (&value.op, &value.ty) {
        (Op::Construct, Type::Array(..) | Type::Struct(_)) => {
            value.args.iter().any(|part| copies_elements(program, part))
        }
        _ => value.root().is_some() && has_elements(program, &value.ty),
    }
}
