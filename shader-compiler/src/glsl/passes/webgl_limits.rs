//! Warns of code that native drivers take but browsers refuse for its depth or size.

use super::deep_structs::{DEEPEST_STRUCT, depth};
use crate::glsl::Remark;
use crate::glsl::tree::{Expr, Program, Span, Stmt, Type, Variable, walk};
use rustc_hash::FxHashMap;

/// Of the syntax tree, less what a function and a declaration add to it.
const DEEPEST_CODE: usize = 250;
const DEEPEST_CALL: usize = 255;
/// A browser counts 16 bytes for each scalar or vector in an array, and allows a variable 64 KiB.
const MOST_ROWS: u32 = 4096;

pub(super) fn run(program: &mut Program) {
    let (mut found, mut calls, mut depths) = (Vec::new(), Vec::<usize>::new(), FxHashMap::default());
    for function in &program.functions {
        let (mut deepest_callee, mut span) = (0, None);
        walk(&function.body, &mut |stmt| {
            stmt.each_call(&mut |callee, _| deepest_callee = deepest_callee.max(calls[callee.0]));
            span = span.or_else(|| stmt.exprs().map(|expr| expr.span).find(Span::is_defined));
            let Some(Variable { ty, span, .. }) = stmt.declared().map(|var| &program[var]) else { return };
            if rows(program, ty) > MOST_ROWS {
                found.push((*span, format!("a variable of more than {MOST_ROWS} scalars or vectors")));
            }
            if depth(program, ty, &mut depths) > DEEPEST_STRUCT {
                found
                    .push((*span, format!("arrays of structs or of arrays that nest more than {DEEPEST_STRUCT} deep")));
            }
        });
        let span = span.unwrap_or_default();
        calls.push(deepest_callee + 1);
        if deepest_callee == DEEPEST_CALL {
            found.push((span, format!("calls that nest more than {DEEPEST_CALL} deep")));
        }
        if block_depth(&function.body) > DEEPEST_CODE {
            found.push((span, "code that nests as deeply as this function's".to_owned()));
        }
    }
    for (span, what) in found {
        program.warn(
            Remark::new("webgl-limit", span, format!("WebGL refuses {what}")).label("runs only outside a browser"),
        );
    }
}

fn rows(program: &Program, ty: &Type) -> u32 {
    match *ty {
        Type::Array(ref element, length) => length.saturating_mul(rows(program, element)),
        Type::Matrix { columns, .. } => columns.into(),
        Type::Struct(_) => program.members(ty).iter().map(|member| rows(program, &member.ty)).sum(),
        Type::Lanes(..) | Type::Opaque => 1,
    }
}

/// A statement and each block inside it are a level each.
fn block_depth(block: &[Stmt]) -> usize {
    let depths = block
        .iter()
        .flat_map(|stmt| stmt.blocks().map(|inner| block_depth(inner)).chain(stmt.exprs().map(Expr::depth)));
    2 + depths.max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::lowered;
    use tercet_shader_types::Target;

    #[test]
    fn a_variable_past_the_limit_is_reported() {
        for (length, warnings) in [(4096, 0), (4097, 1)] {
            let source = format!("fn f(x: f32) -> f32 {{ var a: array<f32, {length}>; a[0] = x; return a[1]; }}");
            assert_eq!(lowered(Target::Glsl300, &[run], &source).warnings.len(), warnings);
        }
    }
}
