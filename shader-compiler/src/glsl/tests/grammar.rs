//! Writes a well-typed shader from a list of numbers, each of which makes one choice in `grammar.txt`.
//!
//! Smaller and fewer numbers give a simpler shader, so shrinking the list shrinks the shader. The workspace's
//! `language::random` knows what its programs compute; these are only compiled, and so can use every feature.

use std::collections::{BTreeMap, BTreeSet};

const PLACEHOLDERS: &[(&str, &str)] = &[
    ("{S}", "1 2 3 4"),
    ("{N}", "2 3 4"),
    ("{M}", "2 3 4"),
    ("{K}", "f i u"),
    ("{J}", "i u"),
    (
        "{A}",
        "f1 f2 f3 f4 i1 i2 i3 i4 u1 u2 u3 u4 b1 b2 b3 b4 m22 m23 m24 m32 m33 m34 m42 m43 m44 \
         Floats Words Grid Pairs Turns Flags Pair Bag Deep",
    ),
];
/// The depths between which the chance of ending an expansion rises from none to certainty.
const LEAF_DEPTHS: std::ops::Range<usize> = 3..14;

#[derive(Default)]
pub struct Grammar {
    choices: BTreeMap<String, Vec<String>>,
    declarations: BTreeMap<String, String>,
}

impl Grammar {
    pub fn new() -> Self {
        let mut grammar = Self::default();
        let lines = include_str!("grammar.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        for line in lines.flat_map(fill_placeholders) {
            if let Some((name, text)) = line.split_once(" :: ") {
                grammar.declarations.insert(name.to_owned(), text.to_owned());
            } else {
                let (symbol, choices) = line.split_once(" := ").unwrap();
                grammar.choices.entry(symbol.to_owned()).or_default().extend(choices.split(" OR ").map(str::to_owned));
            }
        }
        grammar
    }

    pub fn shader(&self, numbers: &[u16]) -> String {
        let mut expansion = Expansion { grammar: self, numbers: numbers.iter(), flags: Vec::new(), out: String::new() };
        expansion.symbol("shader", 0);
        self.with_declarations(&expansion.out)
    }

    fn with_declarations(&self, code: &str) -> String {
        let mut mentioned = BTreeSet::new();
        let mut parts = vec![code];
        let mut searched = 0;
        while let Some(&part) = parts.get(searched) {
            let new_names = part.split(ends_name).filter(|name| mentioned.insert(*name));
            parts.extend(new_names.filter_map(|name| self.declarations.get(name)).map(String::as_str));
            searched += 1;
        }
        parts.join("\n").replace("; ", ";\n")
    }
}

fn fill_placeholders(line: &str) -> Vec<String> {
    let Some((placeholder, values)) = PLACEHOLDERS.iter().find(|(placeholder, _)| line.contains(placeholder)) else {
        return vec![line.to_owned()];
    };
    values.split(' ').flat_map(|value| fill_placeholders(&line.replace(placeholder, value))).collect()
}

fn ends_name(c: char) -> bool {
    !c.is_ascii_alphanumeric() && c != '_'
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(ends_name).unwrap_or(text.len()))
}

struct Expansion<'a> {
    grammar: &'a Grammar,
    numbers: std::slice::Iter<'a, u16>,
    flags: Vec<&'a str>,
    out: String,
}

impl<'a> Expansion<'a> {
    fn symbol(&mut self, symbol: &str, depth: usize) {
        let mut pieces = self.choose(symbol, depth).split('$');
        self.out.extend(pieces.next());
        for piece in pieces {
            let (inner, rest) = split_name(piece);
            let (flag, rest) = rest.strip_prefix(':').map_or(("", rest), split_name);
            self.flags.push(flag);
            self.symbol(inner, depth + 1);
            self.flags.pop();
            self.out += rest;
        }
    }

    fn choose(&mut self, symbol: &str, depth: usize) -> &'a str {
        let Some(choices) = self.grammar.choices.get(symbol) else { panic!("the grammar has no `{symbol}`") };
        let allowed = choices.iter().filter_map(|choice| match choice.strip_prefix('?').map(split_name) {
            Some((flag, rest)) => self.flags.contains(&flag).then_some(rest),
            None => Some(choice.as_str()),
        });
        let (leaves, branches): (Vec<&str>, Vec<&str>) = allowed.partition(|choice| !choice.contains('$'));
        let number = self.numbers.next().map(|&number| usize::from(number));
        let wants_leaf = number.is_none_or(|number| LEAF_DEPTHS.start + number % LEAF_DEPTHS.len() < depth);
        let from = if branches.is_empty() || wants_leaf && !leaves.is_empty() { leaves } else { branches };
        from[number.unwrap_or(0) / LEAF_DEPTHS.len() % from.len()]
    }
}
