//! Gives its lanes to a zero value that is an argument of a vector, as in `vec4f(Light().color, 1)`.
//!
//! naga counts it as one lane. It folds `vec4f(vec2f(), 5, 7).y` to 5 while it parses and leaves no trace, so this works
//! on tokens. Only constructors, constants, parentheses, members and indices hand a zero value on. Any other operation
//! spells out its lanes, so one that changes nothing is the cure. It writes no name and copies nothing.

use crate::text::{ItemKind, Spliced, Tokens};
use rustc_hash::FxHashMap;
use std::ops::Range;

const SCALARS: [&str; 5] = ["bool", "f16", "f32", "i32", "u32"];

/// `None` if no vector has such an argument.
pub(crate) fn evaluate(text: &Spliced) -> Option<Spliced> {
    let tokens = text.tokens();
    if !(0..tokens.len()).any(|at| tokens.text(at) == "(" && tokens.text(at + 1) == ")") {
        return None;
    }
    let mut tracer = Tracer::new(&tokens);
    let mut edits = Vec::new();
    for callee in 0..tokens.len() {
        let Some(call) = tracer.constructor(callee).filter(|call| call.is_vector) else { continue };
        for argument in call.arguments {
            match tracer.zero_in(argument.clone()) {
                Some(Element::Number) => edits.extend(tokens.enclose(Some(argument), "", " * 1")),
                Some(Element::Bool) => edits.extend(tokens.enclose(Some(argument), "!(!", ")")),
                Some(Element::Struct(_)) | None => {}
            }
        }
    }
    text.changed(edits)
}

/// What is left of a type without its arrays, matrices and vectors. No index or swizzle changes it.
#[derive(Clone, Copy)]
enum Element<'a> {
    Number,
    Bool,
    Struct(&'a str),
}

struct Constructor {
    /// The token that names its type, past any aliases.
    ty: usize,
    arguments: Vec<Range<usize>>,
    is_vector: bool,
    end: usize,
}

/// Follows zero values through a module. Mistakes, such as cycles, are left for the parser to report.
struct Tracer<'a> {
    tokens: &'a Tokens,
    /// The kind of each global declaration, and the token of its name.
    globals: FxHashMap<&'a str, (ItemKind, usize)>,
    /// For each use of a local, the token that declares it.
    locals: FxHashMap<usize, usize>,
    /// For each alias, the first token of the type at the end of its chain.
    aliases: FxHashMap<&'a str, usize>,
    /// The first token of each member's type, by struct and name.
    members: FxHashMap<(&'a str, &'a str), usize>,
    /// What `zero_in` found for each constant, by the token of its name.
    constants: FxHashMap<usize, Option<Element<'a>>>,
}

impl<'a> Tracer<'a> {
    fn new(tokens: &'a Tokens) -> Self {
        let (globals, locals, aliases, members, constants) = Default::default();
        let mut tracer = Self { tokens, globals, locals, aliases, members, constants };
        for item in tokens.items() {
            let Some(at) = item.name else { continue };
            let name = tokens.text(at);
            tracer.globals.insert(name, (item.kind, at));
            match item.kind {
                ItemKind::Alias => _ = tracer.aliases.insert(name, at + 2),
                ItemKind::Function => tracer.locals.extend(tokens.names(&item).declarations),
                ItemKind::Struct => {
                    for member in tokens.members(&item) {
                        tracer.members.insert((name, tokens.name_of(&member)), member.keyword + 2);
                    }
                }
                _ => {}
            }
        }
        // Each round halves every chain.
        for _ in 0..usize::BITS - tracer.aliases.len().leading_zeros() {
            tracer.aliases = tracer.aliases.iter().map(|(&name, &ty)| (name, tracer.past_aliases(ty))).collect();
        }
        tracer
    }

    fn past_aliases(&self, ty: usize) -> usize {
        self.aliases.get(self.tokens.text(ty)).copied().unwrap_or(ty)
    }

    /// Of the type that starts at `ty`.
    fn element(&self, ty: usize) -> Element<'a> {
        let inner = |&ty: &usize| (self.tokens.text(ty + 1) == "<").then(|| self.past_aliases(ty + 2));
        let nested = std::iter::successors(Some(self.past_aliases(ty)), inner);
        // An array may hold a vector at its deepest level, and that a scalar.
        let innermost = nested.take(crate::limits::NESTED_TYPES as usize + 2).last().unwrap_or(ty);
        match self.tokens.text(innermost) {
            name if self.globals.contains_key(name) => Element::Struct(name),
            "bool" => Element::Bool,
            _ => Element::Number,
        }
    }

    /// The call that starts at `callee`, if it makes a vector, a matrix, an array, a struct or a zero scalar.
    fn constructor(&self, callee: usize) -> Option<Constructor> {
        let tokens = self.tokens;
        if !matches!(tokens.text(callee + 1), "(" | "<") {
            return None;
        }
        let ty = self.past_aliases(callee);
        let name = tokens.text(ty);
        let is_vector = match self.globals.get(name) {
            Some((ItemKind::Struct, _)) => false,
            None if is_composite(name) => name.starts_with("vec"),
            None if SCALARS.contains(&name) && tokens.text(callee + 2) == ")" => false,
            _ => return None,
        };
        let open = Some(tokens.after_template(callee + 1)).filter(|&open| tokens.text(open) == "(")?;
        Some(Constructor { ty, arguments: arguments(tokens, open), is_vector, end: tokens.after(open) })
    }

    /// The expression's element, if it may be or hold a zero value.
    fn zero_in(&mut self, Range { start, end }: Range<usize>) -> Option<Element<'a>> {
        let tokens = self.tokens;
        let call = self.constructor(start);
        let mut at = call.as_ref().map_or(tokens.after(start), |call| call.end);
        let mut element = match call {
            Some(call) => self.zero_in_call(call)?,
            None if tokens.text(start) == "(" => self.zero_in(start + 1..at - 1)?,
            None => self.zero_in_constant(start)?,
        };
        while at < end {
            match (tokens.text(at), element) {
                (".", Element::Struct(name)) => {
                    element = self.element(*self.members.get(&(name, tokens.text(at + 1)))?)
                }
                ("." | "[", _) => {}
                _ => return None,
            }
            at = tokens.after(at) + usize::from(tokens.text(at) == ".");
        }
        Some(element)
    }

    fn zero_in_call(&mut self, call: Constructor) -> Option<Element<'a>> {
        let written = self.element(call.ty);
        if call.arguments.is_empty() {
            return Some(written);
        } else if call.is_vector {
            // Its arguments get the cure.
            return None;
        }
        let held = call.arguments.into_iter().find_map(|argument| self.zero_in(argument))?;
        let (name, has_template) = (self.tokens.text(call.ty), self.tokens.text(call.ty + 1) == "<");
        let is_inferred = !has_template && !self.globals.contains_key(name) && !name.ends_with(['f', 'h', 'i', 'u']);
        Some(if is_inferred { held } else { written })
    }

    fn zero_in_constant(&mut self, word: usize) -> Option<Element<'a>> {
        let tokens = self.tokens;
        let global = || self.globals.get(tokens.text(word)).map(|(_, name)| name);
        let name = *self.locals.get(&word).or_else(global).filter(|&&name| tokens.before(name) == "const")?;
        if let Some(&known) = self.constants.get(&name) {
            return known;
        }
        self.constants.insert(name, None);
        let found = self.zero_in(tokens.find(name, &["=", ";"]) + 1..tokens.find(name, &[";"]));
        self.constants.insert(name, found);
        found
    }
}

/// Whether it is the predeclared name of an array, a vector or a matrix.
fn is_composite(name: &str) -> bool {
    matches!(
        name.strip_suffix(['f', 'h', 'i', 'u']).unwrap_or(name).as_bytes(),
        b"array" | [b'v', b'e', b'c', b'2'..=b'4'] | [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4']
    )
}

/// Those of the call whose parenthesis is at `open`. A comma in a template list ends none.
fn arguments(tokens: &Tokens, open: usize) -> Vec<Range<usize>> {
    let (mut start, mut at, close) = (open + 1, open + 1, tokens.after(open) - 1);
    let mut arguments = Vec::new();
    while at < close {
        let word = tokens.text(at);
        if word == "," {
            arguments.push(start..at);
            start = at + 1;
        }
        let call = (is_composite(word) || word == "bitcast").then(|| tokens.after_template(at + 1));
        at = call.filter(|&open| tokens.text(open) == "(").unwrap_or(tokens.after(at));
    }
    arguments.extend((start < close).then_some(start..close));
    arguments
}
