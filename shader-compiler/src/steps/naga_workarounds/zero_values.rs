//! Spells out the components of a zero value or a constant that is part of a vector, as in `vec4f(Light().color, 1)`.
//!
//! The fault: naga's `flatten_compose` counts a `ZeroValue` or a `Constant` as one component. Any operation on the part
//! spells its components out, so the cure is one that changes nothing.
//!
//! The fault shows in two places, and no one reading of the text finds both:
//! - naga folds `vec4f(vec2f(), 5, 7).y` to 5 while it parses, and leaves no trace. So [`expand_arguments`] works on the
//!   syntax tree, before naga runs.
//! - Of `let z = vec3f(); vec4f(z, 1)` naga folds nothing, but writes an `OpConstantComposite` that is too short. That
//!   happens only if it has folded all the other parts, which [`expand_lets`] reads from its module.

use crate::diagnostic::Result;
use crate::ir::expressions;
use crate::steps::{Input, Rewrite};
use crate::syntax::{Contents, Document};
use naga::proc::flatten_compose;
use naga::{Arena, Scalar, TypeInner};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use wgsl_parse::syntax::{
    BinaryOperator, DeclarationKind, Expression, ExpressionNode, FunctionCall, GlobalDeclaration, Struct,
    TypeExpression,
};

const SCALARS: [&str; 5] = ["bool", "f16", "f32", "i32", "u32"];
/// What ends a short name such as `vec2f`.
const SCALAR_SUFFIXES: [char; 4] = ['f', 'h', 'i', 'u'];

/// Cures each argument of a vector that may be a zero value.
pub(in crate::steps) fn expand_arguments(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let (document, contents) = (&*unit.document, unit.document.contents());
    let globals = document.items().iter().filter_map(|item| Some((document.name_of(item), document.node(item)?)));
    let mut tracer =
        Tracer { document, contents: &contents, globals: globals.collect(), constants: FxHashMap::default() };
    for call in contents.calls.values() {
        if tracer.constructor(call) != Some(Constructor::Vector) {
            continue;
        }
        for argument in &call.arguments {
            match tracer.zero_in(argument) {
                Some(Element::Number) => rewrite.enclose(argument.span().range(), "", " * 1"),
                Some(Element::Bool) => rewrite.enclose(argument.span().range(), "!(!(", "))"),
                Some(Element::Struct(_)) | None => {}
            }
        }
    }
    Ok(())
}

/// Cures each vector that a `let` hands to a larger constant vector.
pub(in crate::steps) fn expand_lets(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let module = unit.module()?;
    let mut parts = BTreeMap::new();
    for (arena, whole, _) in expressions(module) {
        let naga::Expression::Compose { ty, components } = whole else { continue };
        if !matches!(module.types[*ty].inner, TypeInner::Vector { .. }) || !is_constant(arena, whole) {
            continue;
        }
        for part in flatten_compose(*ty, components, arena, &module.types) {
            let ty = match arena[part] {
                naga::Expression::ZeroValue(ty) => ty,
                naga::Expression::Constant(constant) => module.constants[constant].ty,
                _ => continue,
            };
            if let TypeInner::Vector { scalar, .. } = module.types[ty].inner {
                parts.extend(arena.get_span(part).to_range().map(|bytes| ((bytes.start, bytes.end), scalar)));
            }
        }
    }
    for ((start, end), scalar) in parts {
        let (before, after) = if scalar == Scalar::BOOL { ("!(!(", "))") } else { ("((", ") * 1)") };
        rewrite.enclose(start..end, before, after);
    }
    Ok(())
}

/// Whether naga writes the scalar or vector as a SPIR-V constant.
fn is_constant(arena: &Arena<naga::Expression>, value: &naga::Expression) -> bool {
    use naga::Expression::{Compose, Constant, Literal, Splat, ZeroValue};
    match value {
        Literal(_) | ZeroValue(_) | Constant(_) => true,
        Splat { value, .. } => is_constant(arena, &arena[*value]),
        Compose { components, .. } => components.iter().all(|&part| is_constant(arena, &arena[part])),
        _ => false,
    }
}

/// What is left of a type without its arrays, matrices and vectors. No index or swizzle changes it.
#[derive(Clone, Copy)]
enum Element<'a> {
    Number,
    Bool,
    Struct(&'a Struct),
}

#[derive(PartialEq)]
enum Constructor {
    Vector,
    /// Of an array or a matrix, which takes its element from its arguments.
    Inferred,
    /// Of a zero scalar, a struct, or an array or a matrix whose element is written.
    Explicit,
}

/// Follows zero values through constructors, constants, parentheses, members, indices and `&&`. Nothing else does.
struct Tracer<'a> {
    document: &'a Document,
    contents: &'a Contents<'a>,
    globals: FxHashMap<&'a str, &'a GlobalDeclaration>,
    /// What `zero_in` found for the value of each constant, by its first byte.
    constants: FxHashMap<usize, Option<Element<'a>>>,
}

impl<'a> Tracer<'a> {
    fn element(&self, ty: &TypeExpression) -> Element<'a> {
        let name = ty.ident.name();
        let first_argument = ty.template_args.iter().flatten().next().map(|argument| argument.expression.node());
        match (self.globals.get(name.as_str()), first_argument) {
            (Some(GlobalDeclaration::Struct(declaration)), _) => Element::Struct(declaration),
            (_, Some(Expression::TypeOrIdentifier(inner))) => self.element(inner),
            _ if *name == "bool" => Element::Bool,
            _ => Element::Number,
        }
    }

    fn constructor(&self, call: &FunctionCall) -> Option<Constructor> {
        let name = call.ty.ident.name();
        if let Some(global) = self.globals.get(name.as_str()) {
            return matches!(global, GlobalDeclaration::Struct(_)).then_some(Constructor::Explicit);
        }
        let is_inferred = call.ty.template_args.is_none() && !name.ends_with(SCALAR_SUFFIXES);
        match name.strip_suffix(SCALAR_SUFFIXES).unwrap_or(&name).as_bytes() {
            [b'v', b'e', b'c', b'2'..=b'4'] => Some(Constructor::Vector),
            b"array" | [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4'] => {
                Some(if is_inferred { Constructor::Inferred } else { Constructor::Explicit })
            }
            _ => (SCALARS.contains(&name.as_str()) && call.arguments.is_empty()).then_some(Constructor::Explicit),
        }
    }

    /// The expression's element, if it may be or hold a zero value.
    fn zero_in(&mut self, expression: &'a ExpressionNode) -> Option<Element<'a>> {
        match expression.node() {
            Expression::Parenthesized(inner) => self.zero_in(&inner.expression),
            Expression::Indexing(access) => self.zero_in(&access.base),
            Expression::NamedComponent(access) => match self.zero_in(&access.base)? {
                Element::Struct(Struct { members, .. }) => {
                    let member = members.iter().find(|member| *member.ident.name() == *access.component.name())?;
                    Some(self.element(&member.ty))
                }
                swizzled => Some(swizzled),
            },
            Expression::FunctionCall(call) => self.zero_in_call(call),
            Expression::TypeOrIdentifier(_) => self.zero_in_constant(expression.span().start),
            // If the left side decides, it is the result.
            Expression::Binary(and) if and.operator == BinaryOperator::ShortCircuitAnd => self.zero_in(&and.left),
            Expression::Literal(_) | Expression::Unary(_) | Expression::Binary(_) => None,
        }
    }

    fn zero_in_call(&mut self, call: &'a FunctionCall) -> Option<Element<'a>> {
        let (constructor, written) = (self.constructor(call)?, self.element(&call.ty));
        let mut held = || call.arguments.iter().find_map(|argument| self.zero_in(argument));
        match constructor {
            _ if call.arguments.is_empty() => Some(written),
            // Its own arguments get the cure.
            Constructor::Vector => None,
            Constructor::Inferred => held(),
            Constructor::Explicit => held().map(|_| written),
        }
    }

    /// For the name that starts at this byte. An override counts, since it becomes a constant.
    fn zero_in_constant(&mut self, byte: usize) -> Option<Element<'a>> {
        let tokens = self.document.tokens();
        let name = tokens.index_at(byte);
        let declaration = match (self.contents.local_at(name), self.globals.get(tokens.text(name))) {
            (Some(local), _) => local.declaration?,
            (None, Some(GlobalDeclaration::Declaration(global))) => global,
            (None, _) => return None,
        };
        let is_constant = matches!(declaration.kind, DeclarationKind::Const | DeclarationKind::Override);
        let value = declaration.initializer.as_ref().filter(|_| is_constant)?;
        let key = value.span().start;
        if let Some(&known) = self.constants.get(&key) {
            return known;
        }
        // This ends a cycle, which is for naga to report.
        self.constants.insert(key, None);
        let found = self.zero_in(value);
        self.constants.insert(key, found);
        found
    }
}

#[cfg(test)]
mod tests {
    use super::{expand_arguments, expand_lets};
    use crate::steps::testing::{check, naga_error, naga_spirv, rewritten};

    const THROUGH_A_LET: &str = "@fragment fn f() -> @location(0) vec4f { let z = vec3f(); return vec4f(z, 1); }";

    #[test]
    fn naga_still_folds_the_wrong_component() {
        let source = "const_assert vec4f(vec2f(), 5, 7).y == 0;";
        assert!(naga_error(source).contains("const_assert"));
        check(expand_arguments, source, "vec4f(vec2f() * 1, 5, 7)");
    }

    #[test]
    fn naga_still_writes_a_constant_with_too_few_parts() {
        let code = naga_spirv(THROUGH_A_LET).unwrap();
        // A type, a result and two parts.
        assert!(code.iter().any(|(op, operands)| *op == spirv::Op::ConstantComposite && operands.len() == 4));
    }

    #[test]
    fn a_zero_value_is_followed_to_the_argument_however_deep() {
        check(
            expand_arguments,
            "struct S { v: vec2f, b: array<vec2<bool>, 2> } const Z = S();
            fn f() { const own = (Z).b; _ = vec3(own[1], true); _ = vec4(array(vec3f(), vec3(Z.v, 1))[1], 1); }",
            "_ = vec3(!(!(own[1])), true); _ = vec4(array(vec3f(), vec3(Z.v * 1, 1))[1] * 1, 1);",
        );
    }

    #[test]
    fn a_zero_value_is_followed_through_a_short_circuit() {
        let source = "const_assert vec3(vec2(bool() && true), true).z;";
        assert!(naga_error(source).contains("Splat"));
        check(expand_arguments, source, "vec2(!(!(bool() && true)))");
    }

    #[test]
    fn the_authors_namesakes_are_not_taken_for_zero_values() {
        let source = "const Z = vec2f(); fn vec2i() -> vec2f { return Z; } fn f(Z: vec2f) { _ = vec4(Z, vec2i()); }";
        assert_eq!(rewritten(expand_arguments, source), None);
    }

    #[test]
    fn a_let_is_cured_only_if_the_whole_vector_is_constant() {
        check(expand_lets, THROUGH_A_LET, "let z = ((vec3f()) * 1);");
        assert_eq!(rewritten(expand_lets, "fn f(x: f32) -> vec4f { let z = vec3f(); return vec4f(z, x); }"), None);
    }
}
