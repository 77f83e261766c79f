//! Sizes past which a source is refused, before it can exhaust the stack, the memory or the author's patience.
//!
//! Each is far above what real shaders need. `docs/materials.md` lists them. Most are checked on tokens, because
//! the harm would be done inside a parser.

use crate::diagnostic::{Diagnostic, Result};
use crate::source::{Location, SourceFile};
use crate::text::{ItemKind, Spliced, Tokens};
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub(crate) const SOURCE_BYTES: usize = 1 << 20;
pub(crate) const IMPORTED_FILES: usize = 256;
pub(crate) const VARIANTS: usize = 1024;
/// Before `@exclude` thins them out.
pub(crate) const SWITCHES: usize = 20;
pub(crate) const UNIFORM_BYTES: u32 = 1 << 20;
pub(crate) const IMMEDIATE_BYTES: u32 = 128;
pub(crate) const STACK_BYTES: usize = 256 << 20;
const NESTED_BRACKETS: usize = 120;
const NESTED_TYPES: u32 = 64;
const NESTED_TEMPLATES: usize = 12;
const CHAINED_OPERATORS: usize = 1000;
const CHAINED_BRANCHES: usize = 500;
const FUNCTION_TOKENS: usize = 60_000;
const TOKENS_IN_ALL_VARIANTS: usize = 20_000_000;
const DECLARATIONS: usize = 10_000;
const EXPANDED_CONSTANTS: usize = 500_000;
/// Of a type that a constant, a local or private variable or an expression has.
const VALUE_BYTES: u32 = 256 << 10;

fn exceeded(what: &str, limit: impl std::fmt::Display, location: impl Into<Option<Location>>) -> Diagnostic {
    Diagnostic::error("limit", format!("{what} than the limit of {limit}")).at(location, "")
}

/// Bounds how deep the syntax tree gets: a chain of operators or of `else if` is as deep as it is long.
pub(crate) fn check_nesting(file: &Arc<SourceFile>, tokens: &Tokens) -> Result<()> {
    #[derive(Clone, Copy, Default)]
    struct Depth {
        operators: usize,
        branches: usize,
    }
    let (mut outer, mut depth) = (Vec::new(), Depth::default());
    for index in 0..tokens.len() {
        let base: Depth = outer.last().copied().unwrap_or_default();
        match tokens.text(index) {
            "(" | "{" => outer.push(depth),
            "[" => {
                depth.operators += 1;
                outer.push(depth);
            }
            ")" | "]" => depth = outer.pop().unwrap_or_default(),
            "}" => depth = Depth { operators: 0, ..outer.pop().unwrap_or_default() },
            "," | ";" => depth.operators = base.operators,
            "else" if tokens.before(index) != "@" => depth.branches += 1,
            "if" if tokens.before(index) != "else" => depth.branches = base.branches,
            "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "&&" | "||" | "!" | "~" | "<" | ">" | "." => {
                depth.operators += 1
            }
            _ => continue,
        }
        let here = || file.at(tokens.span(index));
        if outer.len() > NESTED_BRACKETS {
            return Err(exceeded("brackets nest deeper", NESTED_BRACKETS, here()));
        } else if depth.operators > CHAINED_OPERATORS {
            return Err(exceeded("this expression chains more operators", CHAINED_OPERATORS, here())
                .help("split it with `let`"));
        } else if depth.branches > CHAINED_BRANCHES {
            return Err(exceeded("this `if` chains more branches", CHAINED_BRANCHES, here()).help("use a `switch`"));
        }
    }
    Ok(())
}

/// An `@exclude` is in a comment, where the checks on a file's tokens do not reach.
pub(crate) fn check_condition(tokens: &Tokens, location: Location) -> Result<()> {
    let count = |symbols: &[&str]| (0..tokens.len()).filter(|&index| symbols.contains(&tokens.text(index))).count();
    match count(&["!", "&&", "||", "("]) {
        ..=CHAINED_OPERATORS => Ok(()),
        _ => Err(exceeded("this condition has more operators", CHAINED_OPERATORS, location)),
    }
}

/// Judges by one variant, before any is parsed.
pub(crate) fn check_total(one: &Spliced, variants: usize) -> Result<()> {
    match one.tokens().len() * variants {
        ..=TOKENS_IN_ALL_VARIANTS => Ok(()),
        _ => Err(exceeded(&format!("the {variants} variants have more tokens"), TOKENS_IN_ALL_VARIANTS, None)),
    }
}

/// wesl's lexer tries each `name <` as a template, and takes twice as long for each further one that is open.
pub(crate) fn check_template_nesting(file: &Arc<SourceFile>, tokens: &Tokens) -> Result<()> {
    let (mut outer, mut open) = (Vec::new(), 0);
    for index in 1..tokens.len() {
        let base = outer.last().copied().unwrap_or(0);
        let is_operator = || matches!(tokens.source().as_bytes().get(tokens.span(index).end), Some(b'<' | b'='));
        match tokens.text(index) {
            "<" if tokens.is_word(index - 1) && !is_operator() => open += 1,
            ">" => open = base.max(open.max(1) - 1),
            "(" | "[" => outer.push(open),
            ")" | "]" => open = outer.pop().unwrap_or(0),
            "&&" | "||" => open = base,
            ";" | "{" | "}" => open = 0,
            _ => {}
        }
        if open > NESTED_TEMPLATES {
            let error = exceeded("more `<` are open here", NESTED_TEMPLATES, file.at(tokens.span(index)));
            return Err(error.help("put comparisons in parentheses, or name inner types with `alias`"));
        }
    }
    Ok(())
}

/// naga copies a constant's value to each use, and its time grows with the square of a function's length.
pub(crate) fn check_expansion(text: &Spliced) -> Result<()> {
    let tokens = text.tokens();
    let at = |index: usize| text.locate(tokens.span(index));
    let items = tokens.items();
    if let Some(item) = items.get(DECLARATIONS) {
        return Err(exceeded("there are more declarations", DECLARATIONS, at(item.keyword)));
    }
    let mut constants = Constants {
        tokens: &tokens,
        declared: FxHashMap::default(),
        structs: Vec::new(),
        weights: FxHashMap::default(),
    };
    for item in &items {
        match item.kind {
            ItemKind::Function if item.tokens.len() > FUNCTION_TOKENS => {
                return Err(
                    exceeded("this function has more tokens", FUNCTION_TOKENS, at(item.keyword + 1)).help("split it")
                );
            }
            ItemKind::Struct | ItemKind::Alias => constants.structs.push(tokens.name_of(item)),
            _ => {}
        }
    }
    constants.structs.sort_unstable();
    for index in (0..tokens.len()).filter(|&index| tokens.text(index) == "const") {
        constants.declared.insert(tokens.text(index + 1), index);
    }
    let mut total = 0usize;
    for index in (0..tokens.len()).filter(|&index| !matches!(tokens.before(index), "." | "const")) {
        total = total.saturating_add(constants.weight(tokens.text(index)));
        if total > EXPANDED_CONSTANTS {
            let error =
                exceeded("with each use counted, the constants hold more values", EXPANDED_CONSTANTS, at(index));
            return Err(error.help("keep a large table in a `var<private>`, a uniform or a texture"));
        }
    }
    Ok(())
}

struct Constants<'a> {
    tokens: &'a Tokens,
    declared: FxHashMap<&'a str, usize>,
    structs: Vec<&'a str>,
    weights: FxHashMap<&'a str, usize>,
}

impl<'a> Constants<'a> {
    /// About how many values an array or struct constant holds; zero for anything else.
    fn weight(&mut self, name: &'a str) -> usize {
        let Some(&keyword) = self.declared.get(name) else { return 0 };
        if let Some(&weight) = self.weights.get(name) {
            return weight;
        }
        // A cycle is naga's to report.
        self.weights.insert(name, 0);
        let tokens = self.tokens;
        let value = tokens.find(keyword, &["="])..tokens.find(keyword, &[";"]);
        let builds = |index| tokens.text(index) == "array" || self.structs.binary_search(&tokens.text(index)).is_ok();
        let is_composite = value.clone().any(builds);
        let whole_uses =
            value.clone().filter(|&index| tokens.before(index) != "." && !matches!(tokens.text(index + 1), "." | "["));
        let inner: Vec<_> = whole_uses.map(|index| self.weight(tokens.text(index))).collect();
        let weight = match is_composite {
            true => inner
                .into_iter()
                .fold(1 + value.filter(|&index| tokens.text(index) == ",").count(), usize::saturating_add),
            false => inner.into_iter().max().unwrap_or(0),
        };
        self.weights.insert(name, weight);
        weight
    }
}

/// A value is written out in full where GLSL has to zero or copy it.
pub(crate) fn check_types(module: &naga::Module, text: &Spliced) -> Result<()> {
    let mut depths: Vec<u32> = Vec::new();
    for (handle, ty) in module.types.iter() {
        let depth = match &ty.inner {
            naga::TypeInner::Array { base, .. } => depths[base.index()] + 1,
            naga::TypeInner::Struct { members, .. } => {
                members.iter().map(|of| depths[of.ty.index()] + 1).max().unwrap_or(1)
            }
            _ => 0,
        };
        if depth > NESTED_TYPES {
            return Err(exceeded("types nest deeper", NESTED_TYPES, text.locate_span(module.types.get_span(handle))));
        }
        depths.push(depth);
    }
    let check = |ty: naga::Handle<naga::Type>, span| match module.types[ty].inner.try_size(module.to_ctx()) {
        Some(size) if size <= VALUE_BYTES => Ok(()),
        _ => Err(exceeded("this value takes more bytes", VALUE_BYTES, text.locate_span(span))),
    };
    let check_expressions = |expressions: &naga::Arena<naga::Expression>| {
        expressions.iter().try_for_each(|(handle, expression)| match *expression {
            naga::Expression::ZeroValue(ty) | naga::Expression::Compose { ty, .. } => {
                check(ty, expressions.get_span(handle))
            }
            _ => Ok(()),
        })
    };
    for (handle, global) in
        module.global_variables.iter().filter(|(_, global)| global.space == naga::AddressSpace::Private)
    {
        check(global.ty, module.global_variables.get_span(handle))?;
    }
    for function in module
        .functions
        .iter()
        .map(|(_, function)| function)
        .chain(module.entry_points.iter().map(|entry| &entry.function))
    {
        let locals = &function.local_variables;
        locals.iter().try_for_each(|(handle, local)| check(local.ty, locals.get_span(handle)))?;
        check_expressions(&function.expressions)?;
    }
    check_expressions(&module.global_expressions)
}
