//! Walks over naga's functions, statements and expressions.

use naga::{Arena, Block, Expression, Function, Handle, Literal, Statement};

/// Calls `visit` on every statement, outer ones first.
pub(crate) fn walk<'a>(block: &'a Block, visit: &mut impl FnMut(&'a Statement)) {
    walk_with_spans(block, &mut |statement, _| visit(statement));
}

pub(crate) fn walk_with_spans<'a>(block: &'a Block, visit: &mut impl FnMut(&'a Statement, naga::Span)) {
    for (statement, span) in block.span_iter() {
        visit(statement, *span);
        match statement {
            Statement::Block(inner) => walk_with_spans(inner, visit),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                walk_with_spans(first, visit);
                walk_with_spans(second, visit);
            }
            Statement::Switch { cases, .. } => cases.iter().for_each(|case| walk_with_spans(&case.body, visit)),
            _ => {}
        }
    }
}

/// Whether a component of an integer scalar or vector passes `test`, which gets its value if that is a literal.
pub(crate) fn any_component(
    module: &naga::Module,
    arena: &Arena<Expression>,
    of: Handle<Expression>,
    test: fn(Option<i64>) -> bool,
) -> bool {
    match &arena[of] {
        Expression::Literal(Literal::I32(value)) => test(Some((*value).into())),
        Expression::Literal(Literal::U32(value)) => test(Some((*value).into())),
        Expression::ZeroValue(_) => test(Some(0)),
        Expression::Splat { value, .. } => any_component(module, arena, *value, test),
        Expression::Compose { components, .. } => {
            components.iter().any(|&part| any_component(module, arena, part, test))
        }
        Expression::Constant(constant) => {
            any_component(module, &module.global_expressions, module.constants[*constant].init, test)
        }
        _ => test(None),
    }
}

pub(crate) fn functions(module: &naga::Module) -> impl Iterator<Item = &Function> {
    let entry_points = module.entry_points.iter().map(|entry| &entry.function);
    module.functions.iter().map(|(_, function)| function).chain(entry_points)
}

pub(crate) fn functions_mut(module: &mut naga::Module) -> impl Iterator<Item = &mut Function> {
    let entry_points = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    module.functions.iter_mut().map(|(_, function)| function).chain(entry_points)
}
