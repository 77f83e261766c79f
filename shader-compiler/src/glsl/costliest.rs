//! Finds the places in the author's source that an estimate comes from. It writes the stage again, so it is only for
//! one that has been refused.

use super::estimate::{self, MARKER};
use super::print;
use super::tree::{Expr, Op, Program, Span, walk_mut};
use tercet_shader_types::glsl::Gpu;

/// A span is undefined for code that the compiler added, and may come many times.
#[derive(Default)]
pub(crate) struct Costliest {
    pub instructions: Vec<(Span, f32)>,
    /// A 1 for each value that is held when most are.
    pub registers: Vec<(Span, f32)>,
    pub obstacle: Span,
}

pub(super) fn find(mut program: Program, gpu: Gpu) -> Option<Costliest> {
    let mut spans = vec![Span::UNDEFINED];
    let mut mark = |expr: &mut Expr| {
        if expr.span.is_defined() && !expr.args.is_empty() && !expr.is_access() && expr.op != Op::Construct {
            let (ty, place) = (expr.ty.clone(), Expr::int(spans.len() as i32));
            spans.push(expr.span);
            *expr = Expr::named(MARKER, vec![expr.take(), place], ty);
        }
    };
    for function in &mut program.functions {
        walk_mut(&mut function.body, &mut |stmt| stmt.walk_exprs_mut(&mut mark));
    }
    let origins = estimate::origins(&print::run(&program), &program.interface, program.stage, gpu)?;
    Some(Costliest {
        instructions: origins.instructions.into_iter().map(|(place, cost)| (spans[place as usize], cost)).collect(),
        registers: origins.registers.into_iter().map(|place| (spans[place as usize], 1.0)).collect(),
        obstacle: spans[origins.obstacle as usize],
    })
}
