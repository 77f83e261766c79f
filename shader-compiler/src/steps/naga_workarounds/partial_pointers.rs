//! Rewrites calls that pass a pointer to part of a variable, as in `next(&state.seed)`.
//!
//! The fault: naga accepts them, but its SPIR-V writer has no id for an access chain that is an argument, and panics.
//!
//! Each call goes through a new function that takes the whole variable, copies the part out, calls, and copies it back.
//! WGSL's rules on aliasing make that the same.

use crate::diagnostic::{Diagnostic, Result};
use crate::ir::walk;
use crate::steps::indices::Indexing;
use crate::steps::rewrite::Piece;
use crate::steps::{Input, Rewrite};
use crate::syntax::{Contents, Operands, Tokens};
use naga::common::wgsl::TypeContext;
use naga::valid::FunctionInfo;
use naga::{AddressSpace, Expression, Function, Handle, Span, Statement, TypeInner};
use rustc_hash::FxHashMap;
use std::ops::Range;
use wgsl_parse::syntax::{self as ast, DeclarationKind, ExpressionNode};

pub(in crate::steps) fn copy_in_and_out(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let valid = unit.validated()?;
    let module = &*valid.module;
    let mut calls = Vec::new();
    for (caller, info) in valid.functions() {
        walk(&caller.body, &mut |statement, span| {
            if let Statement::Call { function, arguments, .. } = statement {
                let call = Call { module, caller, info, callee: &module.functions[*function], arguments, span };
                if arguments.iter().any(|&argument| call.is_part(argument)) {
                    calls.push(call);
                }
            }
        });
    }
    if calls.is_empty() {
        return Ok(());
    }
    let (tokens, contents) = (unit.document.tokens(), &unit.document.contents());
    let mut rewriter = Rewriter { rewrite, tokens, contents, operands: Operands::new(&unit.document) };
    for call in &calls {
        let location = unit.document.text.locate_span(call.span);
        let Some(declarations) = rewriter.call(call) else {
            let error = Diagnostic::error("unsupported", "this pointer to part of a variable cannot be passed on");
            return Err(error.at(location, "").help("copy the part to a `var` of its own, and pass a pointer to that"));
        };
        for declaration in declarations {
            rewriter.rewrite.append(&declaration, location.clone());
        }
    }
    Ok(())
}

/// A call in naga's module.
struct Call<'a> {
    module: &'a naga::Module,
    caller: &'a Function,
    info: &'a FunctionInfo,
    callee: &'a Function,
    arguments: &'a [Handle<Expression>],
    span: Span,
}

impl Call<'_> {
    fn inner(&self, value: Handle<Expression>) -> &TypeInner {
        self.info[value].ty.inner_with(&self.module.types)
    }

    fn type_of(&self, value: Handle<Expression>) -> String {
        self.module.to_ctx().type_resolution_to_string(&self.info[value].ty)
    }

    fn spell(&self, ty: Handle<naga::Type>) -> String {
        self.module.to_ctx().type_to_string(ty)
    }

    fn is_part(&self, value: Handle<Expression>) -> bool {
        matches!(self.caller.expressions[value], Expression::Access { .. } | Expression::AccessIndex { .. })
            && self.inner(value).pointer_space().is_some()
    }
}

struct Rewriter<'a, 'u> {
    rewrite: &'a mut Rewrite<'u>,
    tokens: &'a Tokens,
    contents: &'a Contents<'a>,
    operands: Operands,
}

/// The new function, as it is put together.
#[derive(Default)]
struct Wrapper {
    parameters: Vec<String>,
    /// What the call gives each parameter.
    arguments: Vec<Argument>,
    /// How it spells each variable that it was given.
    wholes: FxHashMap<Handle<Expression>, String>,
}

/// What it keeps of the old call stays in place, so a call in there can be rewritten too.
type Argument = Vec<Piece>;

impl Rewriter<'_, '_> {
    /// Edits the call, and gives the declarations to add.
    fn call(&mut self, call: &Call) -> Option<Vec<String>> {
        let bytes = call.span.to_range()?;
        let (written, callee) = (self.contents.calls.get(&bytes.start)?, call.callee.name.as_ref()?);
        let mut wrapper = Wrapper::default();
        let (mut declarations, mut passed) = (Vec::new(), Vec::new());
        let (mut copy_in, mut copy_out) = (String::new(), String::new());
        let typed = call.arguments.iter().zip(&call.callee.arguments);
        for ((&argument, parameter), written) in typed.zip(&written.arguments) {
            if !call.is_part(argument) {
                let given = vec![Piece::Kept(written.span().range())];
                passed.push(self.parameter(&mut wrapper, parameter.name.as_ref()?, &call.spell(parameter.ty), given));
                continue;
            }
            let place = self.place(call, argument, written, &mut wrapper)?;
            let copy = self.rewrite.fresh("part");
            if let TypeInner::Pointer { base, space: AddressSpace::Private } = call.module.types[parameter.ty].inner {
                declarations.push(format!("var<private> {copy}: {};", call.spell(base)));
                copy_in += &format!("    {copy} = {place};\n");
            } else {
                copy_in += &format!("    var {copy} = {place};\n");
            }
            copy_out += &format!("    {place} = {copy};\n");
            passed.push(format!("&{copy}"));
        }
        let name = self.rewrite.fresh(&format!("{callee}_on_part"));
        self.rewrite.splice(bytes, Piece::call(&name, wrapper.arguments));

        let head = format!("fn {name}({})", wrapper.parameters.join(", "));
        let inner = format!("{callee}({})", passed.join(", "));
        declarations.push(match &call.callee.result {
            Some(result) => {
                let (ty, value) = (call.spell(result.ty), self.rewrite.fresh("result"));
                format!("{head} -> {ty} {{\n{copy_in}    let {value} = {inner};\n{copy_out}    return {value};\n}}")
            }
            None => format!("{head} {{\n{copy_in}    {inner};\n{copy_out}}}"),
        });
        Some(declarations)
    }

    fn parameter(&mut self, wrapper: &mut Wrapper, wish: &str, ty: &str, given: Argument) -> String {
        let name = self.rewrite.fresh(wish);
        wrapper.parameters.push(format!("{name}: {ty}"));
        wrapper.arguments.push(given);
        name
    }

    /// How the wrapper spells what `pointer` points to. That is all or the start of the argument `written`.
    fn place(
        &mut self,
        call: &Call,
        pointer: Handle<Expression>,
        written: &ExpressionNode,
        wrapper: &mut Wrapper,
    ) -> Option<String> {
        let (name, operator) = match call.caller.expressions[pointer] {
            Expression::AccessIndex { base, index } => {
                let selector = Indexing::new(call.module, call.caller, call.info).selector(base, index)?;
                return Some(self.place(call, base, written, wrapper)? + &selector);
            }
            Expression::Access { base, index } => {
                let outer = self.place(call, base, written, wrapper)?;
                let expressions = &call.caller.expressions;
                let bytes = self.operands.last(&expressions[pointer], expressions.get_span(pointer))?;
                let given = self.index(bytes, written)?;
                return Some(format!("{outer}[{}]", self.parameter(wrapper, "index", &call.type_of(index), given)));
            }
            Expression::GlobalVariable(global) => return call.module.global_variables[global].name.clone(),
            Expression::LocalVariable(local) => (call.caller.local_variables[local].name.as_ref()?, "&"),
            Expression::FunctionArgument(index) => (call.caller.arguments[index as usize].name.as_ref()?, ""),
            _ => return None,
        };
        if !wrapper.wholes.contains_key(&pointer) {
            let given = self.variable(written, operator)?;
            let whole = self.parameter(wrapper, name, &call.type_of(pointer), given);
            wrapper.wholes.insert(pointer, format!("(*{whole})"));
        }
        wrapper.wholes.get(&pointer).cloned()
    }

    /// What the call must write, after `operator`, for the local variable or parameter that `written` points into.
    fn variable(&mut self, written: &ExpressionNode, operator: &str) -> Option<Argument> {
        let mention = self.tokens.index_at(root(written).span().start);
        let mut local = self.contents.local_at(mention)?;
        let mut is_direct = true;
        while let Some(pointer) = local.declaration.filter(|declaration| declaration.kind == DeclarationKind::Let) {
            let root = root(pointer.initializer.as_ref()?);
            local = self.contents.local_at(self.tokens.index_at(root.span().start))?;
            is_direct = false;
        }
        Some(if is_direct {
            vec![Piece::Text(operator.to_owned()), Piece::Kept(self.tokens.span(mention))]
        } else {
            // Since the `let`, its name may have been given to something else.
            vec![Piece::Text(format!("{operator}{}", self.rewrite.rename(local.name)))]
        })
    }

    /// What the call must write for the index at these bytes.
    fn index(&mut self, index: Range<usize>, written: &ExpressionNode) -> Option<Argument> {
        if written.span().range().contains(&index.start) {
            return Some(vec![Piece::Kept(index)]);
        }
        // The pointer came by a `let`, and the index must keep the value that it had there.
        Some(vec![Piece::Text(self.rewrite.hoist(index, self.contents, "index")?)])
    }
}

/// The name that a pointer expression starts from.
fn root(mut expression: &ExpressionNode) -> &ExpressionNode {
    loop {
        expression = match expression.node() {
            ast::Expression::Parenthesized(inner) => &inner.expression,
            ast::Expression::Unary(operation) => &operation.operand,
            ast::Expression::NamedComponent(access) => &access.base,
            ast::Expression::Indexing(access) => &access.base,
            _ => return expression,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::copy_in_and_out;
    use crate::steps::testing::{check, naga_spirv, rewritten};

    fn source(statements: &str) -> String {
        format!(
            "struct S {{ n: i32, list: array<i32, 4> }}
            fn next(p: ptr<function, i32>, by: i32) -> i32 {{ *p += by; return *p; }}
            @fragment fn f() {{ var s: S; var t: S; var i = 1; {statements} }}"
        )
    }

    #[test]
    fn naga_still_cannot_write_a_pointer_to_a_part() {
        let outcome = std::panic::catch_unwind(|| naga_spirv(&source("next(&s.n, 1);")).is_ok());
        assert!(!outcome.unwrap_or(false));
    }

    #[test]
    fn the_part_is_copied_in_and_out() {
        check(
            copy_in_and_out,
            &source("next(&s.list[i], 2);"),
            "next_on_part(&s, i, 2); }
            fn next_on_part(s_2: ptr<function, S>, index: i32, by_2: i32) -> i32 {
                var part = (*s_2).list[index];
                let result = next(&part, by_2);
                (*s_2).list[index] = part;
                return result;
            }",
        );
        assert_eq!(rewritten(copy_in_and_out, &source("next(&i, 1);")), None);
    }

    #[test]
    fn a_private_part_is_copied_to_a_private_variable() {
        let source = "var<private> all: array<u32, 2>; fn g(p: ptr<private, u32>) {} fn f() { g(&all[1]); }";
        check(copy_in_and_out, source, "g_on_part(); } var<private> part: u32; fn g_on_part() { part = all[1];");
    }

    #[test]
    fn calls_in_arguments_and_indices_are_rewritten_in_the_same_run() {
        check(
            copy_in_and_out,
            &source("next(&s.list[next(&t.n, 1)], next(&t.n, 2));"),
            "next_on_part_3(&s, next_on_part(&t, 1), next_on_part_2(&t, 2));",
        );
    }

    #[test]
    fn an_index_in_a_let_is_evaluated_once_where_it_stands() {
        check(
            copy_in_and_out,
            &source("let p = &s.list[next(&s.n, i)]; i++; next(p, 1); next(p, 2);"),
            "let index = next_on_part(&s_3, i); let p = &s_3.list[index]; i++;
            next_on_part_2(&s_3, index, 1); next_on_part_3(&s_3, index, 2);",
        );
        let in_header = source("for (let p = &s.list[i]; i < 2; i++) { next(p, 1); }");
        check(copy_in_and_out, &in_header, "let index = i; for (let p = &s_2.list[index]; i < 2; i++)");
    }

    #[test]
    fn the_variable_may_be_hidden_where_the_call_is() {
        check(
            copy_in_and_out,
            &source("let p = &s.n; { var s: S; let part = 1; let next_on_part = 2; next(p, s.n); }"),
            "let p = &s_2.n; { var s: S; let part = 1; let next_on_part = 2; next_on_part_2(&s_2, s.n); }",
        );
    }
}
