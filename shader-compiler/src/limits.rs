//! Sizes past which a source is refused, before it can exhaust the stack, the memory or the author's patience.
//!
//! Each is far above what real shaders need. `docs/shader-limits.md` lists them. Most are checked on tokens, because
//! the harm would be done inside a parser.

use crate::diagnostic::{Diagnostic, Result};
use crate::ir::{expressions, functions};
use crate::source::Location;
use crate::syntax::{Document, Item, MappedText, Tokens};
use naga::{AddressSpace, Binding, Expression, TypeInner};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

pub(crate) const SOURCE_BYTES: usize = 1 << 20;
pub(crate) const IMPORTED_FILES: usize = 256;
pub(crate) const VARIANTS: usize = 1024;
/// Before `@exclude` thins them out.
pub(crate) const SWITCHES: usize = 20;
/// In all of a material's `@exclude`s, each of which is tried on every combination.
pub(crate) const EXCLUDED_NAMES: usize = 1000;
/// Of one `@material`. WGSL promises no more members in a struct.
pub(crate) const PARAMETERS: usize = 1023;
pub(crate) const UNIFORM_BYTES: u32 = 1 << 20;
pub(crate) const IMMEDIATE_BYTES: u32 = 128;
pub(crate) const STACK_BYTES: usize = 256 << 20;
/// The bytes that writing out each use of an alias may add to one variant.
pub(crate) const EXPANDED_ALIASES: usize = 8 << 20;
pub(crate) const NESTED_TYPES: usize = 64;
const NESTED_BRACKETS: usize = 120;
const NESTED_TEMPLATES: usize = 12;
const CHAINED_OPERATORS: usize = 1000;
const CHAINED_BRANCHES: usize = 500;
const FUNCTION_TOKENS: usize = 60_000;
const TOKENS_IN_ALL_VARIANTS: usize = 20_000_000;
const DECLARATIONS: usize = 10_000;
const EXPANDED_CONSTANTS: usize = 500_000;
/// The most that a `@location` or a `@group` may be.
const HIGHEST_NUMBER: u32 = 1023;
/// Of a type that a constant, a local, private or workgroup variable or an expression has.
const VALUE_BYTES: u32 = 256 << 10;

pub(crate) fn exceeded(what: &str, limit: impl std::fmt::Display, location: impl Into<Option<Location>>) -> Diagnostic {
    Diagnostic::error("limit", format!("{what} than the limit of {limit}")).at(location, "")
}

const OPERATOR_STARTS: [char; 12] = ['+', '-', '*', '/', '%', '&', '|', '^', '!', '~', '<', '>'];

/// Bounds how deep the syntax tree gets: a chain of operators or of `else if` is as deep as it is long.
pub(crate) fn check_nesting(document: &Document) -> Result<()> {
    let tokens = document.tokens();
    #[derive(Clone, Copy, Default)]
    struct Depth {
        operators: usize,
        branches: usize,
        /// Whether a further `==` would take the last one as its operand.
        follows_equality: bool,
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
            "<" if tokens.is_template_bracket(index) => outer.push(depth),
            ">" if tokens.is_template_bracket(index) => depth = outer.pop().unwrap_or_default(),
            "," | ";" => depth = Depth { operators: base.operators, follows_equality: false, ..depth },
            "&&" | "||" => depth = Depth { operators: depth.operators + 1, follows_equality: false, ..depth },
            "==" if depth.follows_equality => depth.operators += 1,
            "==" => depth.follows_equality = true,
            "else" if tokens.before(index) != "@" => depth.branches += 1,
            "if" if tokens.before(index) != "else" => depth.branches = base.branches,
            "->" => continue,
            symbol if symbol == "." || symbol.starts_with(OPERATOR_STARTS) => depth.operators += 1,
            _ => continue,
        }
        let here = || document.locate(index..index + 1);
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
    match tokens.texts().filter(|&text| matches!(text, "!" | "&&" | "||" | "(")).count() {
        ..=CHAINED_OPERATORS => Ok(()),
        _ => Err(exceeded("this condition has more operators", CHAINED_OPERATORS, location)),
    }
}

/// Judges by the tokens of the material as written, before any variant is linked.
pub(crate) fn check_total(tokens: usize, variants: usize) -> Result<()> {
    match tokens.saturating_mul(variants) {
        ..=TOKENS_IN_ALL_VARIANTS => Ok(()),
        _ => Err(exceeded(&format!("the {variants} variants have more tokens"), TOKENS_IN_ALL_VARIANTS, None)),
    }
}

/// For a text that `wgsl_parse::parse_str` may be given. Its time doubles with each further `name <` that is open.
pub(crate) fn check_template_nesting(document: &Document) -> Result<()> {
    let tokens = document.tokens();
    let (mut outer, mut open) = (Vec::new(), 0);
    for index in 1..tokens.len() {
        let base = outer.last().copied().unwrap_or(0);
        match tokens.text(index) {
            "<" if tokens.is_word(index - 1) => open += 1,
            ">" | ">=" if open > base => open -= 1,
            ">>" => open = base.max(open.max(2) - 2),
            "(" | "[" => outer.push(open),
            ")" | "]" => open = outer.pop().unwrap_or(0),
            "&&" | "||" => open = base,
            ";" | "{" | "}" => open = 0,
            _ => {}
        }
        if open > NESTED_TEMPLATES {
            let error = exceeded("more `<` are open here", NESTED_TEMPLATES, document.locate(index..index + 1));
            return Err(error.help("put comparisons in parentheses, or name inner types with `alias`"));
        }
    }
    Ok(())
}

/// naga recurses along chains of declarations, and its time grows with the square of a function's length.
pub(crate) fn check_declarations(document: &Document) -> Result<()> {
    let tokens = document.tokens();
    let at = |index: usize| document.locate(index..index + 1);
    if let Some(item) = tokens.top_level().nth(DECLARATIONS) {
        return Err(exceeded("there are more declarations", DECLARATIONS, at(tokens.skip_attributes(item.start))));
    }
    for long in tokens.top_level().filter(|item| item.len() > FUNCTION_TOKENS) {
        let keyword = tokens.skip_attributes(long.start);
        if tokens.text(keyword) == "fn" {
            return Err(exceeded("this function has more tokens", FUNCTION_TOKENS, at(keyword + 1)).help("split it"));
        }
    }
    Ok(())
}

/// Refuses a `@location` or a `@group` that no device has. naga's validator keeps a bit for each lower location.
pub(crate) fn check_numbers(module: &naga::Module, document: &Document) -> Result<()> {
    let too_high = |attribute: &str, number: u32, location: Option<Location>| {
        let error = exceeded(&format!("`@{attribute}({number})` is higher"), HIGHEST_NUMBER, location);
        Err(error.help("number them from 0; a device has only a few"))
    };
    // `tokens_of` picks the place to blame from the declaration that is called `name`.
    let check = |binding: &Option<Binding>, name: &str, tokens_of: &dyn Fn(&Item) -> Option<Range<usize>>| {
        let number = match *binding {
            Some(Binding::Location { location, .. }) if location > HIGHEST_NUMBER => location,
            _ => return Ok(()),
        };
        let item = document.items().iter().find(|item| document.name_of(item) == name);
        too_high("location", number, item.and_then(tokens_of).and_then(|tokens| document.locate(tokens)))
    };
    let member = |index: usize| move |item: &Item| Some(item.members.get(index)?.tokens.clone());
    for (_, ty) in module.types.iter() {
        if let (Some(name), TypeInner::Struct { members, .. }) = (&ty.name, &ty.inner) {
            members.iter().enumerate().try_for_each(|(index, of)| check(&of.binding, name, &member(index)))?;
        }
    }
    for naga::EntryPoint { name, function, .. } in &module.entry_points {
        function.arguments.iter().enumerate().try_for_each(|(index, of)| check(&of.binding, name, &member(index)))?;
        function.result.iter().try_for_each(|result| check(&result.binding, name, &|item| item.ty.clone()))?;
    }
    for (handle, global) in module.global_variables.iter() {
        if let Some(place) = global.binding.filter(|place| place.group > HIGHEST_NUMBER) {
            return too_high("group", place.group, document.text.locate_span(module.global_variables.get_span(handle)));
        }
    }
    Ok(())
}

/// Bounds how deep types nest, and how large values are. One is written out in full where GLSL has to zero or copy it,
/// and where SPIR-V copies workgroup memory.
pub(crate) fn check_types(module: &naga::Module, text: &MappedText) -> Result<()> {
    let mut depths: Vec<usize> = Vec::new();
    for (handle, ty) in module.types.iter() {
        let depth = match &ty.inner {
            TypeInner::Array { base, .. } => depths[base.index()] + 1,
            TypeInner::Struct { members, .. } => members.iter().map(|of| depths[of.ty.index()] + 1).max().unwrap_or(1),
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
    let is_value = |space| matches!(space, AddressSpace::Private | AddressSpace::WorkGroup);
    for (handle, global) in module.global_variables.iter().filter(|(_, of)| is_value(of.space)) {
        check(global.ty, module.global_variables.get_span(handle))?;
    }
    for locals in functions(module).map(|function| &function.local_variables) {
        locals.iter().try_for_each(|(handle, local)| check(local.ty, locals.get_span(handle)))?;
    }
    for (_, expression, span) in expressions(module) {
        if let Expression::ZeroValue(ty) | Expression::Compose { ty, .. } = *expression {
            check(ty, span)?;
        }
    }
    Ok(())
}

/// Bounds the values that naga makes as it copies each constant to each of its uses.
///
/// It counts on tokens, since naga also evaluates the constants of a text that has no tree.
pub(crate) fn check_constants(document: &Document) -> Result<()> {
    let tokens = document.tokens();
    let mut constants = Constants::new(tokens);
    let mut total = 0usize;
    for index in 0..tokens.len() {
        total = total.saturating_add(constants.weight_of_use(index).all);
        if total > EXPANDED_CONSTANTS {
            let what = "with each use counted, the constants hold more values";
            let error = exceeded(what, EXPANDED_CONSTANTS, document.locate(index..index + 1));
            return Err(error.help("keep a large table in a `var<private>`, a uniform or a texture"));
        }
    }
    Ok(())
}

/// About how many values an array or struct constant holds; zero for anything else.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Weight {
    all: usize,
    /// Those that come from other constants, which bounds what one of its parts can add to a further one.
    nested: usize,
}

/// Declarations are known by the index of their `const`.
struct Constants<'a> {
    tokens: &'a Tokens,
    global: FxHashMap<&'a str, usize>,
    /// Each name's declarations at any scope, in order, from `const` to `;`.
    declared: FxHashMap<&'a str, Vec<Range<usize>>>,
    type_names: FxHashSet<&'a str>,
    weights: FxHashMap<usize, Weight>,
}

impl<'a> Constants<'a> {
    fn new(tokens: &'a Tokens) -> Self {
        let (global, declared, weights) = Default::default();
        let mut constants = Self { tokens, global, declared, type_names: FxHashSet::from_iter(["array"]), weights };
        for keyword in tokens.top_level().map(|item| tokens.skip_attributes(item.start)) {
            let name = tokens.text(keyword + 1);
            match tokens.text(keyword) {
                "const" => _ = constants.global.insert(name, keyword),
                "struct" | "alias" => _ = constants.type_names.insert(name),
                _ => {}
            }
        }
        for keyword in (0..tokens.len()).filter(|&index| tokens.text(index) == "const") {
            let whole = keyword..tokens.find(keyword + 1, &[";", "const"]);
            constants.declared.entry(tokens.text(keyword + 1)).or_default().push(whole);
        }
        constants
    }

    /// Without following scopes, the word means the latest constant of its name, or else the global one.
    fn weight_of_use(&mut self, index: usize) -> Weight {
        let name = self.tokens.text(index);
        let Some(all) = self.declared.get(name).filter(|_| !matches!(self.tokens.before(index), "." | "const")) else {
            return Weight::default();
        };
        let earlier = &all[..all.partition_point(|whole| whole.end < index)];
        let latest = earlier.last().map(|whole| whole.start);
        let candidates = [latest, self.global.get(name).copied()];
        candidates.into_iter().flatten().map(|keyword| self.weight(keyword)).max().unwrap_or_default()
    }

    fn weight(&mut self, keyword: usize) -> Weight {
        if let Some(&weight) = self.weights.get(&keyword) {
            return weight;
        }
        // A cycle is naga's to report.
        self.weights.insert(keyword, Weight::default());
        let tokens = self.tokens;
        let value = tokens.find(keyword + 1, &["=", "const"])..tokens.find(keyword + 1, &[";", "const"]);
        let is_composite = value.clone().any(|index| self.type_names.contains(tokens.text(index)));
        let inner = value.clone().map(|index| match self.weight_of_use(index) {
            Weight { nested, .. } if matches!(tokens.text(index + 1), "." | "[") => Weight { all: nested, nested },
            whole => whole,
        });
        let weight = if is_composite {
            let nested = inner.map(|weight| weight.all).fold(0, usize::saturating_add);
            let commas = value.filter(|&index| tokens.text(index) == ",").count();
            Weight { all: nested.saturating_add(commas + 1), nested }
        } else {
            inner.max().unwrap_or_default()
        };
        self.weights.insert(keyword, weight);
        weight
    }
}
