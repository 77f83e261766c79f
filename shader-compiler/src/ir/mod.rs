//! naga's module of a text: parsed, validated, pruned and walked, with its errors traced back to the author's files.

mod counters;
mod dead_code;
mod dependencies;
mod discards;
mod maxima;
mod uniformity;

pub(crate) use dependencies::{is_writable_storage, operands};
pub(crate) use discards::Demotions;
pub(crate) use maxima::Maxima;
pub(crate) use uniformity::divergent_derivatives;

use crate::diagnostic::{Diagnostic, Result};
use crate::syntax::{Document, MappedText};
use naga::valid::{Capabilities, FunctionInfo, ModuleInfo, ValidationError, ValidationFlags, Validator};
use naga::{Arena, Block, Expression, Function, Handle, Literal, Module, SampleLevel, Span, Statement, WithSpan};
use std::error::Error;
use std::sync::Arc;

/// WebGPU's core language, and immediates. What needs an optional feature of a device is refused.
const CAPABILITIES: Capabilities = Capabilities::MULTISAMPLED_SHADING
    .union(Capabilities::CUBE_ARRAY_TEXTURES)
    .union(Capabilities::LINEAR_INTERPOLATION)
    .union(Capabilities::IMMEDIATES);

/// A valid module. Clones share it.
#[derive(Clone)]
pub(crate) struct Validated {
    pub module: Arc<Module>,
    pub info: Arc<ModuleInfo>,
}

/// Why the validator refuses a module.
pub(crate) type Invalid = Box<WithSpan<ValidationError>>;

pub(crate) fn parse(text: &MappedText) -> Result<Module> {
    naga::front::wgsl::parse_str(text.as_str()).map_err(|error| {
        // The steps wrap calls around indices, so a text within Tercet's own limits can pass naga's.
        if error.notes().any(|note| note.contains("recursion limit")) {
            let message = "with the compiler's checks added, an expression nests deeper than the limit of 200";
            return Diagnostic::error("limit", message).help("split it with `let`");
        }
        let mut diagnostic = Diagnostic::error("wgsl", error.message());
        for (span, label) in error.labels() {
            diagnostic = diagnostic.at(text.locate_span(span), label);
        }
        error.notes().fold(diagnostic, Diagnostic::note)
    })
}

impl Validated {
    pub fn new(module: Arc<Module>) -> std::result::Result<Self, Invalid> {
        let info = Validator::new(ValidationFlags::all(), CAPABILITIES).validate(&module)?;
        Ok(Self { module, info: Arc::new(info) })
    }

    /// The module without the branches that cannot run, and without what no entry point then uses.
    pub fn without_dead_code(&self, document: &Document) -> Result<Self> {
        let mut module = Module::clone(&self.module);
        dead_code::remove(&mut module);
        Self::new(Arc::new(module)).map_err(|error| describe(&error, document))
    }

    /// Entry points included.
    pub fn functions(&self) -> impl Iterator<Item = (&Function, &FunctionInfo)> {
        let called = self.module.functions.iter().map(|(handle, function)| (function, &self.info[handle]));
        let entry_points = self.module.entry_points.iter().enumerate();
        called.chain(entry_points.map(|(index, entry)| (&entry.function, self.info.get_entry_point(index))))
    }
}

/// naga goes from the function inwards. The innermost cause and place say the most, so they come first.
pub(crate) fn describe(error: &Invalid, document: &Document) -> Diagnostic {
    let outermost: &dyn Error = error.as_inner();
    let causes: Vec<_> = std::iter::successors(Some(outermost), |&cause| cause.source()).collect();
    let mut causes = causes.iter().rev().map(|cause| without_handles(&cause.to_string()));
    let innermost = error.spans().filter_map(|(span, _)| document.text.locate_span(*span)).last();
    let location = match error.as_inner() {
        ValidationError::EntryPoint { name, .. } => innermost.or_else(|| document.locate_function(name)),
        _ => innermost,
    };
    let diagnostic = Diagnostic::error("wgsl", causes.next().unwrap_or_default()).at(location, "");
    causes.fold(diagnostic, Diagnostic::note)
}

/// Drops the likes of `[12]`: indices into naga's arenas, which mean nothing to an author.
fn without_handles(message: &str) -> String {
    let is_handle = |word: &str| {
        word.strip_prefix('[').and_then(|word| word.strip_suffix(']')).is_some_and(|n| n.parse::<u32>().is_ok())
    };
    message.split(' ').filter(|word| !is_handle(word)).collect::<Vec<_>>().join(" ")
}

/// Calls `visit` on every statement, outer ones first.
pub(crate) fn walk<'a>(block: &'a Block, visit: &mut impl FnMut(&'a Statement, Span)) {
    for (statement, span) in block.span_iter() {
        visit(statement, *span);
        match statement {
            Statement::Block(inner) => walk(inner, visit),
            Statement::If { accept, reject, .. } => [accept, reject].into_iter().for_each(|inner| walk(inner, visit)),
            Statement::Loop { body, continuing, .. } => [body, continuing].into_iter().for_each(|of| walk(of, visit)),
            Statement::Switch { cases, .. } => cases.iter().for_each(|case| walk(&case.body, visit)),
            _ => {}
        }
    }
}

/// Whether the body of a loop has a `break` that leaves that loop.
pub(crate) fn breaks(block: &Block) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Break => true,
        Statement::Block(inner) => breaks(inner),
        Statement::If { accept, reject, .. } => breaks(accept) || breaks(reject),
        _ => false,
    })
}

/// Whether it compares neighbouring pixels.
pub(crate) fn takes_derivatives(expression: &Expression) -> bool {
    match expression {
        Expression::ImageSample { gather: None, level, .. } => {
            matches!(level, SampleLevel::Auto | SampleLevel::Bias(_))
        }
        other => matches!(other, Expression::Derivative { .. }),
    }
}

/// Those of every function, then those at module scope. Each comes with the arena that holds its operands.
pub(crate) fn expressions(module: &Module) -> impl Iterator<Item = (&Arena<Expression>, &Expression, Span)> {
    let arenas = functions(module).map(|function| &function.expressions).chain([&module.global_expressions]);
    arenas.flat_map(|arena| arena.iter().map(move |(handle, expression)| (arena, expression, arena.get_span(handle))))
}

/// Whether a component of an integer scalar or vector passes `test`, which gets its value if that is a literal.
pub(crate) fn any_component(
    module: &Module,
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

pub(crate) fn functions(module: &Module) -> impl Iterator<Item = &Function> {
    let entry_points = module.entry_points.iter().map(|entry| &entry.function);
    module.functions.iter().map(|(_, function)| function).chain(entry_points)
}

pub(crate) fn functions_mut(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let entry_points = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    module.functions.iter_mut().map(|(_, function)| function).chain(entry_points)
}
