//! naga's parser and validator, with their errors traced back to the author's files.

use crate::diagnostic::{Diagnostic, Result};
use crate::text::Spliced;
use naga::valid::{Capabilities, FunctionInfo, ModuleInfo, ValidationFlags, Validator};
use naga::{Arena, Block, Expression, Function, Handle, Literal, Statement};
use std::error::Error;

/// WebGPU's core language, and immediates. What needs an optional feature of a device is refused.
const CAPABILITIES: Capabilities = Capabilities::MULTISAMPLED_SHADING
    .union(Capabilities::CUBE_ARRAY_TEXTURES)
    .union(Capabilities::LINEAR_INTERPOLATION)
    .union(Capabilities::IMMEDIATES);

/// A valid module.
#[derive(Clone)]
pub(crate) struct Parsed {
    pub module: naga::Module,
    pub info: ModuleInfo,
}

impl Parsed {
    pub fn new(text: &Spliced) -> Result<Self> {
        Self::validate(parse(text)?, text)
    }

    pub fn validate(module: naga::Module, text: &Spliced) -> Result<Self> {
        match Validator::new(ValidationFlags::all(), CAPABILITIES).validate(&module) {
            Ok(info) => Ok(Self { module, info }),
            Err(error) => {
                // naga goes from the function inwards; the innermost cause and place say the most.
                let outermost: &dyn Error = error.as_inner();
                let causes: Vec<_> = std::iter::successors(Some(outermost), |&cause| cause.source()).collect();
                let mut causes = causes.iter().rev().map(|cause| without_handles(&cause.to_string()));
                let mut diagnostic = Diagnostic::error("wgsl", causes.next().unwrap_or_default());
                let mut spans: Vec<_> = error.spans().filter_map(|(span, _)| text.locate_span(*span)).collect();
                if let naga::valid::ValidationError::EntryPoint { name, .. } = error.as_inner() {
                    spans.splice(..0, declaration(text, name));
                }
                diagnostic = diagnostic.at(spans.pop(), "");
                Err(causes.fold(diagnostic, Diagnostic::note))
            }
        }
    }
}

pub(crate) fn parse(text: &Spliced) -> Result<naga::Module> {
    naga::front::wgsl::parse_str(text.as_str()).map_err(|error| {
        let labelled = error.labels().fold(Diagnostic::error("wgsl", error.message()), |all, (span, label)| {
            all.at(text.locate_span(span), label)
        });
        error.notes().fold(labelled, Diagnostic::note)
    })
}

/// Where the module-scope name is declared.
pub(crate) fn declaration(text: &Spliced, name: &str) -> Option<crate::source::Location> {
    let tokens = text.tokens();
    let item = tokens.items().into_iter().find(|item| tokens.name_of(item) == name)?;
    text.locate(tokens.span(item.name?))
}

/// Drops the likes of `[12]`: indices into naga's arenas, which mean nothing to an author.
fn without_handles(message: &str) -> String {
    let is_handle = |word: &str| {
        word.strip_prefix('[').and_then(|word| word.strip_suffix(']')).is_some_and(|n| n.parse::<u32>().is_ok())
    };
    message.split(' ').filter(|word| !is_handle(word)).collect::<Vec<_>>().join(" ")
}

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

/// Whether a lane of an integer scalar or vector passes `test`, which gets its value if that is a literal.
pub(crate) fn any_lane(
    module: &naga::Module,
    arena: &Arena<Expression>,
    of: Handle<Expression>,
    test: fn(Option<i64>) -> bool,
) -> bool {
    match &arena[of] {
        Expression::Literal(Literal::I32(value)) => test(Some((*value).into())),
        Expression::Literal(Literal::U32(value)) => test(Some((*value).into())),
        Expression::ZeroValue(_) => test(Some(0)),
        Expression::Splat { value, .. } => any_lane(module, arena, *value, test),
        Expression::Compose { components, .. } => components.iter().any(|&lane| any_lane(module, arena, lane, test)),
        Expression::Constant(constant) => {
            any_lane(module, &module.global_expressions, module.constants[*constant].init, test)
        }
        _ => test(None),
    }
}

pub(crate) fn functions(module: &naga::Module) -> impl Iterator<Item = &Function> {
    let entry_points = module.entry_points.iter().map(|entry| &entry.function);
    module.functions.iter().map(|(_, function)| function).chain(entry_points)
}

pub(crate) fn functions_with_info(parsed: &Parsed) -> impl Iterator<Item = (&Function, &FunctionInfo)> {
    let Parsed { module, info } = parsed;
    let entry_points = module.entry_points.iter().enumerate().map(|(at, of)| (&of.function, info.get_entry_point(at)));
    module.functions.iter().map(|(handle, function)| (function, &info[handle])).chain(entry_points)
}

pub(crate) fn functions_mut(module: &mut naga::Module) -> impl Iterator<Item = &mut Function> {
    let entry_points = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    module.functions.iter_mut().map(|(_, function)| function).chain(entry_points)
}
