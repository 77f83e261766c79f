//! Rewrites calls that pass a pointer to part of a variable, as in `next(&state.seed)`.
//!
//! naga accepts them but cannot write them as SPIR-V, here or inside wgpu. Each goes through a new function that takes
//! the whole variable, copies the part out, calls, and copies it back. WGSL's rules on aliasing make that the same.

use crate::diagnostic::{Diagnostic, Result};
use crate::module::{Parsed, functions_with_info, walk_with_spans};
use crate::text::{Edit, Spliced, Tokens, fresh_name};
use naga::common::wgsl::TypeContext;
use naga::valid::FunctionInfo;
use naga::{AddressSpace, Expression, Function, Handle, Span, Statement, TypeInner};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// `None` if there is no such call. One in the arguments of another is left for the next round.
pub(crate) fn rewrite(text: &Spliced, parsed: &Parsed) -> Result<Option<Spliced>> {
    let module = &parsed.module;
    let mut calls = Vec::new();
    for (caller, info) in functions_with_info(parsed) {
        walk_with_spans(&caller.body, &mut |statement, span| {
            if let Statement::Call { function, arguments, .. } = statement {
                let call = Call { module, caller, info, callee: &module.functions[*function], arguments, span };
                if arguments.iter().any(|&argument| call.is_part(argument)) {
                    calls.push(call);
                }
            }
        });
    }
    if calls.is_empty() {
        return Ok(None);
    }
    let tokens = text.tokens();
    let taken = tokens.words().map(str::to_owned).collect();
    let mut rewriter = Rewriter { tokens: &tokens, taken, edits: Vec::new(), saved: FxHashMap::default() };
    let mut added = Vec::new();
    for call in &calls {
        let location = text.locate_span(call.span);
        let Some(wrapper) = rewriter.call(call) else {
            let error = Diagnostic::error("unsupported", "this pointer to part of a variable cannot be passed on");
            return Err(error.at(location, "").help("copy the part to a `var` of its own, and pass a pointer to that"));
        };
        added.push((wrapper, location));
    }
    let mut rewritten = text.edited(rewriter.edits);
    added.into_iter().for_each(|(wrapper, location)| rewritten.push(&wrapper, location));
    Ok(Some(rewritten))
}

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

    fn spell_type(&self, value: Handle<Expression>) -> String {
        self.module.to_ctx().type_resolution_to_string(&self.info[value].ty)
    }

    fn base(&self, value: Handle<Expression>) -> Option<Handle<Expression>> {
        match self.caller.expressions[value] {
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => Some(base),
            _ => None,
        }
    }

    fn is_part(&self, value: Handle<Expression>) -> bool {
        self.base(value).is_some() && self.inner(value).pointer_space().is_some()
    }

    /// What follows a value to select its member or element `index`.
    fn selector(&self, pointer: Handle<Expression>, index: u32) -> Option<String> {
        match self.inner(pointer).pointer_base_type()?.inner_with(&self.module.types) {
            TypeInner::Struct { members, .. } => Some(format!(".{}", members[index as usize].name.as_ref()?)),
            _ => Some(format!("[{index}]")),
        }
    }

    fn declarations_of(&self, name: &str) -> usize {
        let variables = self.caller.local_variables.iter().filter_map(|(_, local)| local.name.as_ref());
        variables.chain(self.caller.named_expressions.values()).filter(|declared| *declared == name).count()
    }
}

struct Rewriter<'a> {
    tokens: &'a Tokens,
    taken: FxHashSet<String>,
    edits: Vec<Edit>,
    /// The names given to indices that a `let` evaluates ahead of the call, by their first tokens.
    saved: FxHashMap<usize, String>,
}

/// The new function, as it is put together.
#[derive(Default)]
struct Wrapper {
    /// Each parameter's declaration, and what the call gives it.
    parameters: Vec<(String, String)>,
    /// How it spells each variable that it was given.
    wholes: FxHashMap<Handle<Expression>, String>,
}

impl Rewriter<'_> {
    /// Edits the call, and gives the declarations to add.
    fn call(&mut self, call: &Call) -> Option<String> {
        let (tokens, callee) = (self.tokens, call.callee.name.as_ref()?);
        let start = self.tokens_of(call.span)?.find(|&at| tokens.text(at) == callee && tokens.text(at + 1) == "(")?;
        let (mut wrapper, mut passed) = (Wrapper::default(), Vec::new());
        let [mut globals, mut before, mut after] = <[String; 3]>::default();
        let mut next = start + 2;
        for (&argument, parameter) in call.arguments.iter().zip(&call.callee.arguments) {
            let written = next..tokens.argument_end(next);
            next = written.end + 1;
            let kind = call.module.to_ctx().type_to_string(parameter.ty);
            if !call.is_part(argument) {
                let given = tokens.source()[tokens.bytes(written)].to_owned();
                passed.push(self.parameter(&mut wrapper, parameter.name.as_deref()?, &kind, given));
                continue;
            }
            let (place, copy) =
                (self.place(call, argument, &written, &mut wrapper)?, fresh_name("part", &mut self.taken));
            match call.module.types[parameter.ty].inner {
                TypeInner::Pointer { base, space: AddressSpace::Private } => {
                    globals += &format!("\nvar<private> {copy}: {};\n", call.module.to_ctx().type_to_string(base));
                    before += &format!("    {copy} = {place};\n");
                }
                _ => before += &format!("    var {copy} = {place};\n"),
            }
            after += &format!("    {place} = {copy};\n");
            passed.push(format!("&{copy}"));
        }
        let name = fresh_name(&format!("{callee}_on_part"), &mut self.taken);
        let (declared, given): (Vec<_>, Vec<_>) = wrapper.parameters.into_iter().unzip();
        self.edits.push((tokens.bytes(start..tokens.after(start + 1)), format!("{name}({})", given.join(", "))));
        let (head, inner) =
            (format!("{globals}\nfn {name}({})", declared.join(", ")), format!("{callee}({})", passed.join(", ")));
        Some(match &call.callee.result {
            Some(result) => {
                let (kind, value) =
                    (call.module.to_ctx().type_to_string(result.ty), fresh_name("result", &mut self.taken));
                format!("{head} -> {kind} {{\n{before}    let {value} = {inner};\n{after}    return {value};\n}}\n")
            }
            None => format!("{head} {{\n{before}    {inner};\n{after}}}\n"),
        })
    }

    fn parameter(&mut self, wrapper: &mut Wrapper, wish: &str, kind: &str, given: String) -> String {
        let name = fresh_name(wish, &mut self.taken);
        wrapper.parameters.push((format!("{name}: {kind}"), given));
        name
    }

    /// How the wrapper spells what `pointer` points to. `written` are the argument's tokens.
    fn place(
        &mut self,
        call: &Call,
        pointer: Handle<Expression>,
        written: &Range<usize>,
        wrapper: &mut Wrapper,
    ) -> Option<String> {
        let (name, operator) = match call.caller.expressions[pointer] {
            Expression::AccessIndex { base, index } => {
                return Some(self.place(call, base, written, wrapper)? + &call.selector(base, index)?);
            }
            Expression::Access { base, index } => {
                let outer = self.place(call, base, written, wrapper)?;
                let given = self.index(call.caller.expressions.get_span(pointer), written)?;
                return Some(format!("{outer}[{}]", self.parameter(wrapper, "index", &call.spell_type(index), given)));
            }
            Expression::GlobalVariable(global) => return call.module.global_variables[global].name.clone(),
            Expression::LocalVariable(local) => (call.caller.local_variables[local].name.as_ref()?, "&"),
            Expression::FunctionArgument(index) => (call.caller.arguments[index as usize].name.as_ref()?, ""),
            _ => return None,
        };
        // Where the pointer came by a `let`, the variable's name may have been given to something else since.
        let first_word = written.clone().find(|&at| self.tokens.is_word(at))?;
        (self.tokens.text(first_word) == name || call.declarations_of(name) == 1).then_some(())?;
        if !wrapper.wholes.contains_key(&pointer) {
            let whole = self.parameter(wrapper, name, &call.spell_type(pointer), format!("{operator}{name}"));
            wrapper.wholes.insert(pointer, format!("(*{whole})"));
        }
        wrapper.wholes.get(&pointer).cloned()
    }

    /// What the call must write for the last index of the expression at `span`.
    fn index(&mut self, span: Span, written: &Range<usize>) -> Option<String> {
        let tokens = self.tokens;
        let index = tokens.index_operand(span.to_range()?)?;
        let (open, bytes) = (index.start - 1, tokens.bytes(index));
        let value = &tokens.source()[bytes.clone()];
        if written.contains(&open) {
            return Some(value.to_owned());
        }
        if !self.saved.contains_key(&open) {
            let statement =
                (0..open).rev().find(|&at| tokens.text(at) == "let").filter(|&at| tokens.before(at) != "(")?;
            let name = fresh_name("index", &mut self.taken);
            self.edits.push((tokens.bytes(statement..statement), format!("let {name} = {value}; ")));
            self.edits.push((bytes, name.clone()));
            self.saved.insert(open, name);
        }
        self.saved.get(&open).cloned()
    }

    fn tokens_of(&self, span: Span) -> Option<Range<usize>> {
        span.to_range().map(|bytes| self.tokens.index_at(bytes.start)..self.tokens.index_at(bytes.end))
    }
}
