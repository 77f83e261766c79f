//! Spells out the lanes of a vector that goes into a larger constant vector, as in `vec4f(vec3f(), 1)`.
//!
//! naga counts a zero value or a named constant there as one lane. It then reads the wrong lane while it evaluates
//! constants, and writes an `OpConstantComposite` that is too short. Any operation on the value gives it its lanes.

use crate::module::functions;
use crate::text::{ItemKind, Spliced, Tokens};
use naga::proc::flatten_compose;
use naga::{Arena, Expression, Handle, Module, Scalar, TypeInner};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Turns each zero vector or matrix `T()` into the conversion `T(T())`. `None` if there is none.
///
/// This comes before parsing, which folds `vec4f(vec2f(), 5, 7).y` to 5 and leaves no trace.
pub(crate) fn convert_constructors(text: &Spliced) -> Option<Spliced> {
    let tokens = text.tokens();
    let empty_calls = (1..tokens.len()).filter(|&at| tokens.text(at) == "(" && tokens.text(at + 1) == ")");
    let declared: FxHashMap<&str, Option<&str>> = (tokens.items().iter())
        .map(|item| (tokens.name_of(item), (item.kind == ItemKind::Alias).then(|| tokens.text(item.keyword + 3))))
        .collect();
    let mut edits = Vec::new();
    for open in empty_calls {
        let start = type_start(&tokens, open);
        // Aliases may be a cycle here, which is for the parser to report.
        let mut chain = std::iter::successors(Some(tokens.text(start)), |name| *declared.get(name)?);
        let Some(name) = chain.by_ref().take(declared.len() + 1).find(|name| !declared.contains_key(name)) else {
            continue;
        };
        let ty = &tokens.source()[tokens.bytes(start..open)];
        let is_converted = tokens.source()[..tokens.span(start).start].ends_with(&format!("{ty}("));
        if matches!(ty, "vec2" | "vec3" | "vec4") && name == ty {
            edits.push((tokens.bytes(open + 1..open + 1), "0".to_owned()));
        } else if is_vector_or_matrix(name) && !is_converted {
            edits.extend(tokens.enclose(Some(start..open + 2), &format!("{ty}("), ")"));
        }
    }
    text.changed(edits)
}

/// The first token of the `name` or `name<element>` that ends before `end`.
fn type_start(tokens: &Tokens, end: usize) -> usize {
    let opening = (end.saturating_sub(4).max(1)..end).rfind(|&at| tokens.text(at) == "<");
    opening.filter(|_| tokens.before(end) == ">").unwrap_or(end) - 1
}

fn is_vector_or_matrix(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        [b'v', b'e', b'c', b'2'..=b'4']
            | [b'v', b'e', b'c', b'2'..=b'4', b'f' | b'i' | b'u']
            | [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4']
            | [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4', b'f']
    )
}

/// Applies an operation that changes nothing to each such vector that is left: a part of a zero struct or array, or a
/// constant that came by a `let`. `None` if there is none.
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
