//! Turns a constant array that is indexed at run time into a function that finds the element by halving.
//!
//! GLSL 100 has no constant arrays, so each invocation would otherwise fill the array and then search it.

use super::indexing::{Indices, LONGEST_CHAIN};
use crate::glsl::analysis::Usage;
use crate::glsl::tree::{Binary, Block, Expr, Function, FunctionId, Op, Program, Role, Stmt, Type, VarId};
use rustc_hash::FxHashMap;

pub(crate) fn run(program: &mut Program) {
    let mut tables = FxHashMap::default();
    program.walk(&mut |stmt| {
        if let Stmt::Declare { var, value: Some(value) } = stmt
            && let (Op::Construct, Type::Array(element, length)) = (&value.op, &value.ty)
            && *length > LONGEST_CHAIN
            && !program.holds_array(element)
        {
            tables.insert(*var, value.args.clone());
        }
    });
    if tables.is_empty() {
        return;
    }
    let (usage, indices) = (Usage::of(program), Indices::of(program));
    let is_constant_global = |var: VarId| program[var].role == Role::Global && usage.is_fixed(var);
    let is_constant = |element: &Expr| element.is_constant_given(&is_constant_global);
    tables.retain(|&var, elements| usage.is_fixed(var) && elements.iter().all(is_constant));

    let (mut lookups, mut known) = (Vec::new(), FxHashMap::default());
    program.rewrite_exprs(&mut |cx, mut expr| {
        if expr.op != Op::Index || indices.constant(&expr.args[1]).is_some() {
            return expr;
        }
        let Some(table) = expr.args[0].as_var().filter(|var| tables.contains_key(var)) else { return expr };
        let function = *known.entry(table).or_insert_with(|| {
            lookups.push(lookup(cx, table, &tables[&table]));
            FunctionId(cx.functions.len() + lookups.len() - 1)
        });
        expr.args.remove(0);
        Expr { op: Op::Call(function), ..expr }
    });
    program.prepend_functions(lookups);
}

fn lookup(program: &mut Program, table: VarId, elements: &[Expr]) -> Function {
    let parameter = program.add_variable("index", Type::INT, Role::Parameter);
    let (index, last) = (program.read(parameter), &elements[elements.len() - 1]);
    let mut body = vec![Stmt::when(below(&index, 0), vec![Stmt::Return(Some(last.clone()))])];
    halve(&index, 0, elements, &mut body);
    let name = format!("{}_at", program[table].name);
    Function { name, parameters: vec![parameter], result: Some(last.ty.clone()), body }
}

fn below(index: &Expr, limit: usize) -> Expr {
    index.clone().binary(Binary::Less, Expr::int(limit as i32))
}

/// Returns one of `elements`, whose first has the index `first`.
fn halve(index: &Expr, first: usize, elements: &[Expr], out: &mut Block) {
    match elements {
        [one, others @ ..] if others.iter().all(|other| other == one) => out.push(Stmt::Return(Some(one.clone()))),
        [one, other] => out.push(Stmt::Return(Some(Expr::select(below(index, first + 1), one.clone(), other.clone())))),
        _ => {
            let (lower, upper) = elements.split_at(elements.len() / 2);
            let mut then = Block::new();
            halve(index, first, lower, &mut then);
            out.push(Stmt::when(below(index, first + lower.len()), then));
            halve(index, first + lower.len(), upper, out);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check;

    #[test]
    fn a_constant_array_becomes_a_function() {
        check(
            run,
            "const T = array(1.0, 1.0, 3.0, 4.0, 5.0);
             fn f(x: f32) -> f32 { return T[i32(x)]; }",
            "if (index < 0) { return 5.0; } if (index < 2) { return 1.0; } if (index < 3) { return 3.0; }
             return index < 4 ? 4.0 : 5.0;",
        );
    }

    #[test]
    fn an_array_that_changes_is_left() {
        check(
            run,
            "fn f(x: f32) -> f32 { var t = array(1.0, 2.0, 3.0, 4.0, 5.0); t[0] = x; return t[i32(x)]; }",
            "return t[int(x)];",
        );
    }
}
