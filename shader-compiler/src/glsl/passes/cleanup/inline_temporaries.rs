//! Puts a temporary that is used once back into the expression that uses it, and restores `&&` and `||`.
//!
//! A value only ever moves past other declarations, which change nothing that it could read.

use crate::glsl::analysis::Usage;
use crate::glsl::tree::{Binary, Block, Expr, Literal, Op, Program, Role, Stmt, Unary, VarId, walk};
use rustc_hash::FxHashMap;
use tercet_shader_types::Stage;

/// WebGL refuses a tree more than 256 deep, statements included.
const DEEPEST_EXPRESSION: usize = 40;

pub(crate) fn run(program: &mut Program) {
    let (usage, mut derives) = (&Usage::of(program), Vec::new());
    program.edit_bodies(|program, _, body| {
        let facts = Facts { program, usage, derives: &derives };
        Inliner::block(body, &facts);
        let mut body_derives = false;
        if program.stage == Stage::Fragment {
            walk(body, &mut |stmt| {
                body_derives |= stmt.exprs().any(|expr| facts.may_take_derivatives(expr));
                body_derives |= matches!(stmt, Stmt::Call { function, .. } if derives[function.0]);
            });
        }
        derives.push(body_derives);
    });
}

struct Facts<'a> {
    program: &'a Program,
    usage: &'a Usage,
    /// By function, for those that are done: whether it may take derivatives.
    derives: &'a [bool],
}

impl Facts<'_> {
    fn is_inlinable(&self, var: VarId) -> bool {
        self.program[var].role == Role::Temporary && self.usage.mentions[var.0] == 1 && self.usage.is_fixed(var)
    }

    fn may_take_derivatives(&self, expr: &Expr) -> bool {
        expr.contains(&|part| match part.op {
            Op::Call(function) => self.derives[function.0],
            Op::Named(_) => true,
            _ => part.takes_derivatives(),
        })
    }
}

struct Inliner<'a> {
    facts: &'a Facts<'a>,
    output: Vec<Option<Stmt>>,
    /// Where in `output` each temporary that may still move is declared.
    movable: FxHashMap<VarId, usize>,
}

impl<'a> Inliner<'a> {
    fn block(block: &mut Block, facts: &'a Facts) {
        let mut inliner = Self { facts, output: Vec::with_capacity(block.len()), movable: FxHashMap::default() };
        for mut stmt in std::mem::take(block) {
            stmt.blocks_mut().for_each(|inner| Self::block(inner, facts));
            // An `inout` argument keeps its indices in temporaries. NVIDIA's driver works them out again after the
            // call, which may have changed what they read.
            let by_reference = if matches!(stmt, Stmt::Call { .. }) { facts.program.places(&stmt) } else { Vec::new() };
            for (index, expr) in stmt.exprs_mut().enumerate() {
                if !by_reference.contains(&index) {
                    inliner.substitute(expr, false);
                }
            }
            let restored = inliner.restore_short_circuit(&mut stmt);
            match stmt {
                Stmt::Declare { var, value: Some(ref value) } => {
                    // A restored operator is mentioned by its two assignments too.
                    let once = facts.is_inlinable(var) || restored && facts.usage.mentions[var.0] == 3;
                    if once && value.depth() < DEEPEST_EXPRESSION {
                        inliner.movable.insert(var, inliner.output.len());
                    }
                }
                Stmt::Declare { .. } => {}
                _ => inliner.movable = FxHashMap::default(),
            }
            if let Stmt::If { test, then, otherwise } = &mut stmt
                && then.is_empty()
            {
                *test = test.take().negated();
                std::mem::swap(then, otherwise);
            }
            inliner.output.push(Some(stmt));
        }
        *block = inliner.output.into_iter().flatten().collect();
    }

    fn substitute(&mut self, expr: &mut Expr, may_be_skipped: bool) {
        if let Some(index) = expr.as_var().and_then(|var| self.movable.remove(&var))
            && let Some(Stmt::Declare { value: Some(value), .. }) = &mut self.output[index]
            && !(may_be_skipped && self.facts.may_take_derivatives(value))
        {
            *expr = value.take();
            self.output[index] = None;
            return;
        }
        let skips = match expr.op {
            Op::Binary(Binary::And | Binary::InclusiveOr) => expr.ty.is_bool(),
            _ => expr.op == Op::Select || expr.short_circuits(),
        };
        for (index, arg) in expr.args.iter_mut().enumerate() {
            self.substitute(arg, may_be_skipped || skips && index > 0);
        }
        if let Op::Swizzle(components) = expr.op
            && matches!(expr.args[0].op, Op::Swizzle(_))
        {
            *expr = expr.args[0].take().swizzle(&components[..expr.ty.components().into()]).at(expr.span);
        }
    }

    /// `bool t; if (a) { t = b; } else { t = false; }` is `bool t = a && b;`.
    fn restore_short_circuit(&mut self, stmt: &mut Stmt) -> bool {
        let Stmt::If { test, then, otherwise } = stmt else { return false };
        let [Stmt::Assign { place, value }] = &mut then[..] else { return false };
        let [Stmt::Assign { place: same, value: constant }] = &otherwise[..] else { return false };
        let Op::Literal(Literal::Bool(constant)) = constant.op else { return false };
        let Some(&Some(Stmt::Declare { var, value: None })) = self.output.last() else { return false };
        if place.as_var() != Some(var) || place != same {
            return false;
        }
        let value = match (constant, &test.op) {
            (false, _) => test.take().binary(Binary::LogicalAnd, value.take()),
            (true, Op::Unary(Unary::LogicalNot)) => test.take().negated().binary(Binary::LogicalOr, value.take()),
            (true, _) => test.take().unary(Unary::LogicalNot).binary(Binary::LogicalOr, value.take()),
        };
        self.output.pop();
        *stmt = Stmt::Declare { var, value: Some(value) };
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::check;

    #[test]
    fn expressions_and_short_circuits_come_back() {
        check(
            |_| {},
            "fn f(x: f32) -> f32 { let y = x * 2.0 + 1.0; return f32(y > 1.0 && x < 3.0 || x == 9.0); }",
            "float y = x * 2.0 + 1.0; return float(y > 1.0 && x < 3.0 || x == 9.0);",
        );
    }

    #[test]
    fn a_read_stays_before_a_call_that_changes_it() {
        check(
            |_| {},
            "var<private> n: f32; fn bump() -> f32 { n += 1.0; return n; }
             fn f(x: f32) -> f32 { return n + bump(); }",
            "float t = n; float result = bump(); return t + result;",
        );
    }

    #[test]
    fn a_derivative_stays_out_of_a_branch() {
        check(
            |_| {},
            "fn f(x: f32) -> f32 { return select(0.0, dpdx(x), x > 0.0); }",
            "float t = dFdx(x); return x > 0.0 ? t : 0.0;",
        );
    }
}
