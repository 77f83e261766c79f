//! Spells out the lanes of a vector that goes into a larger constant vector, as in `vec4f(vec3f(), 1)`.
//!
//! naga counts a zero value or a named constant there as one lane. It then reads the wrong lane while it evaluates
//! constants, and writes an `OpConstantComposite` that is too short. Any operation on the value gives it its lanes.

use crate::module::functions;
use crate::text::{ItemKind, Spliced, Tokens};
use naga::proc::flatten_compose;
use naga::{Arena, Expression, Handle, Module, Scalar, TypeInner};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::ops::Range;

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

/// Puts `select(a, a, true)` for each argument of a vector that may be a part of a zero struct or array, as in
/// `vec4f(Light().color, 1)`. It suits every type, and none is known before parsing. `None` if there is no such argument.
pub(crate) fn select_parts(text: &Spliced) -> Option<Spliced> {
    let tokens = text.tokens();
    let items = tokens.items();
    let named = |kinds: &[ItemKind]| -> FxHashSet<&str> {
        items.iter().filter(|item| kinds.contains(&item.kind)).map(|item| tokens.name_of(item)).collect()
    };
    let (types, functions) = (named(&[ItemKind::Struct, ItemKind::Alias]), named(&[ItemKind::Function]));
    let is_zero = |at: usize| {
        let is_array = tokens.text(at) == "array";
        let open = if is_array { tokens.find(at, &["(", ";", "=", "{"]) } else { at + 1 };
        (is_array || types.contains(tokens.text(at))) && tokens.text(open) == "(" && tokens.text(open + 1) == ")"
    };
    let is_shadowed = (0..tokens.len()).any(|at| tokens.text(at) == "select" && tokens.text(at + 1) != "(");
    if !(0..tokens.len()).any(is_zero) || is_shadowed || functions.contains("select") || types.contains("select") {
        return None;
    }

    // The constants that may hold such a zero. One may be declared after its use.
    let mut holders = FxHashSet::default();
    let may_hold = |holders: &FxHashSet<&str>, mut range: Range<usize>| {
        range.any(|at| is_zero(at) || (holders.contains(tokens.text(at)) && tokens.before(at) != "."))
    };
    let constants: Vec<_> = (0..tokens.len()).filter(|&at| tokens.text(at) == "const").collect();
    loop {
        let known = holders.len();
        for &at in &constants {
            if may_hold(&holders, at + 2..tokens.find(at, &[";"])) {
                holders.insert(tokens.text(at + 1));
            }
        }
        if holders.len() == known {
            break;
        }
    }

    let is_vector = |at: usize| tokens.text(at).starts_with("vec") && is_vector_or_matrix(tokens.text(at));
    let mut edits = Vec::new();
    for open in (1..tokens.len()).filter(|&at| tokens.text(at) == "(" && is_vector(type_start(&tokens, at))) {
        let mut start = open + 1;
        while start + 1 < tokens.after(open) {
            let argument = start..tokens.argument_end(start);
            start = argument.end + 1;
            // A call may have an effect, which must not come twice.
            let is_call = |at: usize| {
                let has_arguments = tokens.text(at + 1) == "(" && tokens.text(at + 2) != ")";
                functions.contains(tokens.text(at)) || (tokens.is_word(at) && has_arguments)
            };
            if !argument.clone().any(is_call) && may_hold(&holders, argument.clone()) {
                let copy = &tokens.source()[tokens.bytes(argument.clone())];
                edits.extend(tokens.enclose(Some(argument), &format!("select({copy}, "), ", true)"));
            }
        }
    }
    text.changed(edits)
}

/// Applies an operation that changes nothing to each such vector that parsing has left, as one that came by a `let`.
/// `None` if there is none.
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
