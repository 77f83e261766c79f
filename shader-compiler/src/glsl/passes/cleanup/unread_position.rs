//! Hands zeros to a fragment stage that takes `@builtin(position)` and never reads it, as is common with a struct.
//!
//! GLSL ES counts any mention of `gl_FragCoord` as a varying, and where it is coarse the backend replaces it with one.

use crate::glsl::analysis::Usage;
use crate::glsl::tree::{Expr, IoBinding, Op, Program, Role, Slot, VarId, walk};

pub(crate) fn run(program: &mut Program) {
    let is_position = |role| matches!(role, Role::Input(IoBinding { slot: Slot::Position { .. }, .. }));
    let Some(position) = program.variables.iter().position(|variable| is_position(variable.role)) else { return };
    if is_unread(program, VarId(position)) {
        program.rewrite_exprs(&mut |_, expr| match expr.as_var() {
            Some(var) if var.0 == position => Expr::zero(&expr.ty),
            _ => expr,
        });
    }
}

/// Whether `main` hands it to a parameter that nothing mentions, or to a member that nothing selects.
fn is_unread(program: &Program, position: VarId) -> bool {
    let (usage, mut is_unread) = (Usage::of(program), false);
    let is_position = |expr: &Expr| expr.as_var() == Some(position);
    let mut visit = |parameter: VarId, arg: &Expr| {
        if is_position(arg) {
            is_unread = usage.mentions[parameter.0] == 0;
        } else if arg.op == Op::Construct
            && let Some(member) = arg.args.iter().position(is_position)
        {
            is_unread = !program.contains(|expr| expr.op == Op::Member(member) && expr.args[0].ty == arg.ty);
        }
    };
    walk(&program.main().body, &mut |stmt| {
        stmt.each_call(&mut |callee, args| {
            program.functions[callee.0].parameters.iter().zip(args).for_each(|(&to, arg)| visit(to, arg));
        });
    });
    is_unread
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::written;
    use tercet_shader_types::Target;

    #[test]
    fn only_a_position_that_is_read_is_mentioned() {
        for (parameters, value, is_read) in [
            ("v: V", "v.c", false),
            ("v: V", "v.p", true),
            ("v: V", "inner(v)", true),
            ("v: V", "array(v, v)[i32(v.c.x)].p", true),
            ("@builtin(position) p: vec4f", "vec4f(1)", false),
            ("@builtin(position) p: vec4f", "p", true),
        ] {
            let source = format!(
                "struct V {{ @location(0) c: vec4f, @builtin(position) p: vec4f }}
                fn inner(v: V) -> vec4f {{ var copy = v; let at = &copy; return (*at).p; }}
                @fragment fn f({parameters}) -> @location(0) vec4f {{ return {value}; }}"
            );
            for target in [Target::Glsl100, Target::Glsl300] {
                let glsl = written(target, &source).unwrap().source;
                assert_eq!(glsl.contains("gl_FragCoord"), is_read, "{glsl}");
            }
        }
    }
}
