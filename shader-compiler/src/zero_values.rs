//! Spells out the lanes of a vector that `let` hands to a larger constant vector, as in `let z = vec3f(); vec4f(z, 1)`.
//!
//! naga folds nothing there, but counts a zero value or a named constant as one lane, and writes an
//! `OpConstantComposite` that is too short. `zero_arguments` has dealt with those that it folds.

use crate::module::functions;
use crate::text::Spliced;
use naga::proc::flatten_compose;
use naga::{Arena, Expression, Handle, Module, Scalar, TypeInner};
use std::collections::BTreeMap;

/// Applies an operation that changes nothing to each such vector. `None` if there is none.
pub(crate) fn evaluate_parts(text: &Spliced, module: &Module) -> Option<Spliced> {
    let mut parts = BTreeMap::new();
    for arena in functions(module).map(|function| &function.expressions).chain([&module.global_expressions]) {
        for (whole, expression) in arena.iter() {
            if let Expression::Compose { ty, components } = expression
                && matches!(module.types[*ty].inner, TypeInner::Vector { .. })
                && is_constant(arena, whole)
            {
                for part in flatten_compose(*ty, components, arena, &module.types) {
                    let ty = match arena[part] {
                        Expression::ZeroValue(ty) => ty,
                        Expression::Constant(constant) => module.constants[constant].ty,
                        _ => continue,
                    };
                    if let TypeInner::Vector { scalar, .. } = module.types[ty].inner {
                        parts.extend(arena.get_span(part).to_range().map(|at| ((at.start, at.end), scalar)));
                    }
                }
            }
        }
    }
    let around = |((start, end), scalar): ((usize, usize), Scalar)| {
        let (before, after) = if scalar == Scalar::BOOL { ("!(!(", "))") } else { ("((", ") * 1)") };
        [(start..start, before.to_owned()), (end..end, after.to_owned())]
    };
    text.changed(parts.into_iter().flat_map(around).collect())
}

/// Whether naga writes the scalar or vector as a SPIR-V constant.
fn is_constant(arena: &Arena<Expression>, value: Handle<Expression>) -> bool {
    match &arena[value] {
        Expression::Literal(_) | Expression::ZeroValue(_) | Expression::Constant(_) => true,
        Expression::Splat { value, .. } => is_constant(arena, *value),
        Expression::Compose { components, .. } => components.iter().all(|&part| is_constant(arena, part)),
        _ => false,
    }
}
