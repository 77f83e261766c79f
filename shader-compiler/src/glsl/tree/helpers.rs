//! Declarations written as GLSL text: functions, and the uniforms that the compiler adds.
//!
//! One is printed only if the tree or another printed helper mentions its name, so a pass may define more than it uses.

use super::{Expr, Program, Scalar, Type};
use rustc_hash::{FxHashMap, FxHashSet};

const GENERIC_TYPES: [(&str, Scalar); 4] =
    [("genType", Scalar::Float), ("genIType", Scalar::Int), ("genUType", Scalar::Uint), ("genBType", Scalar::Bool)];

#[derive(Clone, Debug, Default)]
pub(crate) struct Helpers {
    /// Several texts under one name are overloads.
    texts: FxHashMap<String, Vec<String>>,
    generic: FxHashSet<(String, u8)>,
    /// More helpers, which are prepared once for all programs.
    pub shared: Option<&'static Helpers>,
}

impl Helpers {
    /// Names start with `tc_`, or for a uniform with the stage's prefix. The text cannot mention the author's structs.
    pub fn define(&mut self, name: &str, text: impl Into<String>) {
        let text = text.into();
        let overloads = self.texts.entry(name.to_owned()).or_default();
        if !overloads.contains(&text) {
            overloads.push(text);
        }
    }

    /// Defines each paragraph of `library` under the first `tc_` name outside its comments.
    pub fn define_all(&mut self, library: &str) {
        for paragraph in library.replace('\r', "").split("\n\n") {
            if let Some(name) = words(paragraph).find(|word| word.starts_with("tc_")) {
                self.define(name, paragraph.trim());
            }
        }
    }

    /// Defines `name`, and what it calls, from the paragraphs of `library`, for one size of vector. The text says
    /// `genType`, `genIType`, `genUType` and `genBType` for the types of that size, as GLSL's specification does.
    pub fn define_generic(&mut self, library: &'static str, name: &str, components: u8) {
        if !self.generic.insert((name.to_owned(), components)) {
            return;
        }
        for paragraph in library.replace('\r', "").split("\n\n").filter(|paragraph| paragraph.contains(name)) {
            let mut names = words(paragraph).filter(|word| word.starts_with("tc_"));
            if names.next() == Some(name) {
                names.for_each(|callee| self.define_generic(library, callee, components));
                let mut text = paragraph.trim().to_owned();
                for (generic, scalar) in GENERIC_TYPES {
                    text = text.replace(generic, &Type::Vector(scalar, components).glsl());
                }
                self.define(name, text);
            }
        }
    }

    /// Defines `name` unless it already stands for something else, and tells whether it stands for `text`.
    pub fn claim(&mut self, name: &str, text: String) -> bool {
        let overloads = self.texts.entry(name.to_owned()).or_insert_with(|| vec![text.clone()]);
        *overloads == [text]
    }

    pub fn contains(&self, name: &str) -> bool {
        self.texts.contains_key(name) || self.shared.is_some_and(|shared| shared.contains(name))
    }

    /// What follows the head of the function's first overload.
    pub fn body(&self, name: &str) -> Option<&str> {
        let overloads = self.texts.get(name).or_else(|| self.shared?.texts.get(name))?;
        Some(overloads.first()?.split_once('{')?.1)
    }

    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.texts.values_mut().flatten()
    }

    /// The texts that `names` need, each after those that it mentions.
    pub fn needed_by<'a>(&'a self, names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
        let (mut seen, mut texts) = (FxHashSet::default(), Vec::new());
        names.into_iter().for_each(|name| self.collect(name, &mut seen, &mut texts));
        texts
    }

    fn collect<'a>(&'a self, name: &'a str, seen: &mut FxHashSet<&'a str>, texts: &mut Vec<&'a str>) {
        let overloads = self.texts.get(name).or_else(|| self.shared?.texts.get(name));
        let Some(overloads) = overloads.filter(|_| seen.insert(name)) else { return };
        for text in overloads {
            words(text).for_each(|word| self.collect(word, seen, texts));
            texts.push(text);
        }
    }
}

impl Program {
    /// Defines a helper function and calls it.
    pub fn call_helper(&mut self, name: &str, text: impl Into<String>, args: Vec<Expr>, ty: Type) -> Expr {
        self.helpers.define(name, text);
        Expr::named(name, args, ty)
    }

    /// Calls a function of a library for [`Helpers::define_generic`], at the size of its first argument.
    pub fn call_generic(&mut self, library: &'static str, name: &str, args: Vec<Expr>, ty: Type) -> Expr {
        self.helpers.define_generic(library, name, args[0].ty.components());
        Expr::named(name, args, ty)
    }
}

/// The names outside comments that could be a helper's, which all have an underscore.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')).filter(|word| word.contains('_'))
}

#[cfg(test)]
mod tests {
    use super::Helpers;

    #[test]
    fn only_helpers_in_use_are_given_and_callees_come_first() {
        let mut helpers = Helpers::default();
        helpers.define_all("tc_a(tc_c) // tc_b, tc_b\n\n// tc_a\ntc_b()\n\ntc_c(my_tc_b)");
        assert_eq!(helpers.needed_by(["tc_a"]), ["tc_c(my_tc_b)", "tc_a(tc_c) // tc_b, tc_b"]);
    }
}
