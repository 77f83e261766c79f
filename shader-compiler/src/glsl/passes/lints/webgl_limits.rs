//! Notes code that native drivers take but browsers refuse for its depth or size.

use crate::glsl::analysis::{DEEPEST_STRUCT, StructDepths};
use crate::glsl::diagnostic::GlslDiagnostic;
use crate::glsl::tree::{Expr, Program, Span, Stmt, Type, Variable, walk};

/// WebGL's limit on the depth of the syntax tree, less the levels that a function and a declaration add.
const DEEPEST_CODE: usize = 250;
const DEEPEST_CALL: usize = 255;
/// A browser counts 16 bytes for each scalar or vector in an array, and allows a variable 64 KiB.
const MOST_ROWS: u32 = 4096;

pub(crate) fn run(program: &mut Program) {
    let mut found = Vec::new();
    let mut struct_depths = StructDepths::default();
    // By function: how deeply it and its callees nest.
    let mut call_depths: Vec<usize> = Vec::new();
    for function in &program.functions {
        let (mut deepest_callee, mut first_span) = (0, None);
        walk(&function.body, &mut |stmt| {
            stmt.each_call(&mut |callee, _| deepest_callee = deepest_callee.max(call_depths[callee.0]));
            first_span = first_span.or_else(|| stmt.exprs().map(|expr| expr.span).find(Span::is_defined));
            let Some(Variable { ty, span, .. }) = stmt.declared().map(|var| &program[var]) else { return };
            if rows(program, ty) > MOST_ROWS {
                found.push((*span, format!("a variable of more than {MOST_ROWS} scalars or vectors")));
            }
            if struct_depths.of(program, ty) > DEEPEST_STRUCT {
                let what = format!("arrays of structs or of arrays that nest more than {DEEPEST_STRUCT} deep");
                found.push((*span, what));
            }
        });
        let span = first_span.unwrap_or_default();
        call_depths.push(deepest_callee + 1);
        if deepest_callee == DEEPEST_CALL {
            found.push((span, format!("calls that nest more than {DEEPEST_CALL} deep")));
        }
        if block_depth(&function.body) > DEEPEST_CODE {
            found.push((span, "code that nests as deeply as this function's".to_owned()));
        }
    }
    for (span, what) in found {
        let note = GlslDiagnostic::new("webgl-limit", span, format!("WebGL refuses {what}"));
        program.warn(GlslDiagnostic { is_note: true, ..note.label("runs only outside a browser") });
    }
}

fn rows(program: &Program, ty: &Type) -> u32 {
    match *ty {
        Type::Array(ref element, length) => length.saturating_mul(rows(program, element)),
        Type::Matrix { columns, .. } => columns.into(),
        Type::Struct(_) => program.members(ty).iter().map(|member| rows(program, &member.ty)).sum(),
        Type::Vector(..) | Type::Opaque => 1,
    }
}

/// A statement and each block inside it are a level each.
fn block_depth(block: &[Stmt]) -> usize {
    let blocks = block.iter().flat_map(Stmt::blocks).map(|inner| block_depth(inner));
    let exprs = block.iter().flat_map(Stmt::exprs).map(Expr::depth);
    2 + blocks.chain(exprs).max().unwrap_or(0)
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
