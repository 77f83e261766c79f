//! Moves a loop's `continuing` block into its body, unless it fits in the head of a GLSL `for`.

use crate::glsl::tree::{Block, Expr, Program, Stmt, merge_continuing};
use rustc_hash::FxHashSet;

pub(crate) fn run(program: &mut Program) {
    if !program.contains_stmt(Stmt::is_loop) {
        return;
    }
    program.rewrite_stmts(&mut |cx, stmt| match stmt {
        Stmt::Loop { body, continuing, span } if !fits_in_head(&body, &continuing) => {
            let body = merge_continuing(cx, body, continuing);
            cx.emit(Stmt::Loop { body, continuing: Block::new(), span });
        }
        other => cx.emit(other),
    });
}

fn fits_in_head(body: &Block, continuing: &Block) -> bool {
    let declared: FxHashSet<_> = body.iter().filter_map(Stmt::declared).collect();
    let is_from_body = |expr: &Expr| expr.as_var().is_some_and(|var| declared.contains(&var));
    let fits =
        |stmt: &Stmt| matches!(stmt, Stmt::Assign { .. }) && !stmt.exprs().any(|expr| expr.contains(&is_from_body));
    continuing.len() <= 2 && continuing.iter().all(fits)
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check_for;
    use tercet_shader_types::Target;

    #[test]
    fn the_block_is_copied_before_each_continue() {
        check_for(
            Target::Glsl300,
            &[run],
            "fn f(x: f32) -> f32 { var s = 0.0; loop { let old = s; if s < 2.0 { continue; } s += x; continuing { s += 1.0; break if old > 9.0; } } return s; }",
            "if (s < 2.0) { s += 1.0; if (old > 9.0) { break; } continue; }",
        );
    }

    #[test]
    fn the_block_is_not_repeated_behind_a_continue_that_is_always_taken() {
        check_for(
            Target::Glsl300,
            &[crate::glsl::passes::lowering::switches::run, run],
            "fn f(x: f32) -> f32 { var s = 0.0; loop { switch 1 { default: { continue; } } s += x; continuing { let next = s + 1.0; s = next; break if s > x; } } return s; }",
            "while (true) { float next = s + 1.0; s = next; if (s > x) { break; } continue; } return s;",
        );
    }

    #[test]
    fn a_block_with_a_loop_is_not_copied() {
        check_for(
            Target::Glsl300,
            &[run],
            "fn f(x: f32) -> f32 { var s = 0.0; loop { if s < 2.0 { continue; } s += x; continuing { while s < x { s += 1.0; } break if s > 9.0; } } return s; }",
            "for (int once = 0; once < 1; once++) { if (s < 2.0) { break; } s += x; }",
        );
    }
}
