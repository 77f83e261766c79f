//! Where declarations start and end, and which words in them name something global.

use super::Tokens;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ItemKind {
    Import,
    Directive,
    Struct,
    Function,
    Variable,
    Override,
    Constant,
    Alias,
    /// An assertion, a lone `;` or a mistake.
    Other,
    /// A struct's member or a function's parameter.
    Member,
}

/// A declaration. All positions are token indices.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub kind: ItemKind,
    /// From its first attribute to its closing `;`, `,` or `}`.
    pub tokens: Range<usize>,
    /// The first token after its attributes.
    pub keyword: usize,
    pub name: Option<usize>,
}

impl Item {
    /// The tokens that its doc comments may lie before or among.
    pub fn head(&self) -> Range<usize> {
        self.tokens.start..self.keyword
    }
}

/// The words of one item, sorted by what they can mean.
#[derive(Default)]
pub(crate) struct Names {
    /// Names and `a::b::c` paths of global or built-in things.
    pub global: Vec<Range<usize>>,
    /// Declarations and uses of parameters and local values.
    pub local: Vec<usize>,
    /// Each use of a parameter or local value, with the word that declares it.
    pub declarations: Vec<(usize, usize)>,
}

impl Tokens {
    /// The declarations at module scope.
    pub fn items(&self) -> Vec<Item> {
        let mut items = Vec::new();
        let mut start = 0;
        while start < self.len() {
            let keyword = self.skip_attributes(start);
            let (kind, name) = match self.text(keyword) {
                "import" => (ItemKind::Import, None),
                "enable" | "requires" | "diagnostic" => (ItemKind::Directive, None),
                "struct" => (ItemKind::Struct, Some(keyword + 1)),
                "fn" => (ItemKind::Function, Some(keyword + 1)),
                "var" => (ItemKind::Variable, Some(self.declared_name(keyword))),
                "override" => (ItemKind::Override, Some(keyword + 1)),
                "const" => (ItemKind::Constant, Some(keyword + 1)),
                "alias" => (ItemKind::Alias, Some(keyword + 1)),
                _ => (ItemKind::Other, None),
            };
            let end = self.statement_end(keyword).max(start + 1);
            items.push(Item { kind, tokens: start..end, keyword, name });
            start = end;
        }
        items
    }

    pub fn name_of(&self, item: &Item) -> &str {
        item.name.map_or("", |name| self.text(name))
    }

    pub fn has_attribute(&self, item: &Item, names: &[&str]) -> bool {
        self.attributes(item.tokens.start).any(|attribute| names.contains(&self.text(attribute.start + 1)))
    }

    /// The members of a struct or the parameters of a function.
    pub fn members(&self, item: &Item) -> Vec<Item> {
        let mut members = Vec::new();
        let mut start = item.keyword + 3;
        while matches!(item.kind, ItemKind::Struct | ItemKind::Function)
            && !matches!(self.text(start), "" | ")" | "]" | "}")
        {
            let keyword = self.skip_attributes(start);
            let (mut end, mut templates) = (self.find(keyword, &[",", "<", ">"]), 0);
            while matches!(self.text(end), "<" | ">") || (templates > 0 && self.text(end) == ",") {
                templates += i32::from(self.text(end) == "<") - i32::from(self.text(end) == ">");
                end = self.find(end + 1, &[",", "<", ">"]);
            }
            end = (end + usize::from(self.text(end) == ",")).max(start + 1);
            members.push(Item { kind: ItemKind::Member, tokens: start..end, keyword, name: Some(keyword) });
            start = end;
        }
        members
    }

    /// The index after the statement, clause or declaration whose first token past its attributes is `keyword`.
    pub fn statement_end(&self, keyword: usize) -> usize {
        const WITH_BODY: [&str; 11] =
            ["{", "fn", "struct", "if", "for", "while", "loop", "switch", "case", "default", "continuing"];
        if !WITH_BODY.contains(&self.text(keyword)) {
            let end = self.find(keyword, &[";"]);
            return end + usize::from(self.text(end) == ";");
        }
        let mut end = self.after(self.find(keyword, &["{"]));
        while self.text(keyword) == "if" && self.text(end) == "else" {
            end = self.after(self.find(end, &["{"]));
        }
        end.min(self.len())
    }

    /// The name after `let`, `const` or `var<...>`.
    pub fn declared_name(&self, keyword: usize) -> usize {
        if self.text(keyword + 1) == "<" { self.find(keyword, &[">"]) + 1 } else { keyword + 1 }
    }

    /// Sorts an item's words by WGSL's rules of scope. Its own name and its members' names are left out.
    pub fn names(&self, item: &Item) -> Names {
        let mut names = Names::default();
        let members: Vec<usize> = self.members(item).iter().map(|member| member.keyword).collect();
        // Each local's name, with where it is declared and the tokens over which it is in scope.
        let mut scopes = rustc_hash::FxHashMap::<&str, Vec<(usize, Range<usize>)>>::default();
        let mut block_ends = vec![item.tokens.end];
        let mut declared = None;
        let mut index = item.tokens.start;
        while index < item.tokens.end {
            block_ends.retain(|&end| end > index);
            let (word, mut next) = (self.text(index), index + 1);
            match word {
                "@" if matches!(self.text(next), "builtin" | "interpolate" | "diagnostic" | "if" | "elif") => {
                    next = self.after(index + 2);
                }
                "@" => next += 1,
                "{" => block_ends.push(self.after(index)),
                "for" => block_ends.push(self.statement_end(index)),
                "let" | "var" | "const" if index != item.keyword => {
                    next = self.declared_name(index);
                    let scope = self.find(index, &[";"])..block_ends.last().copied().unwrap_or(index);
                    scopes.entry(self.text(next)).or_default().push((next, scope));
                    declared = Some(next);
                }
                "var" => next = self.declared_name(index),
                _ if !self.is_word(index) || self.before(index) == "." || Some(index) == item.name => {}
                _ if members.binary_search(&index).is_ok() => {
                    if item.kind == ItemKind::Function {
                        scopes.entry(word).or_default().push((index, self.find(item.keyword, &["{"])..item.tokens.end));
                        names.local.push(index);
                    }
                }
                _ => {
                    while self.text(next) == "::" {
                        next += 2;
                    }
                    let in_scope =
                        scopes.get(word).and_then(|all| all.iter().rfind(|(_, scope)| scope.contains(&index)));
                    if next == index + 1 && (in_scope.is_some() || declared == Some(index)) {
                        names.local.push(index);
                        names.declarations.extend(in_scope.map(|&(declaration, _)| (index, declaration)));
                    } else {
                        names.global.push(index..next);
                    }
                }
            }
            index = next.max(index + 1);
        }
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_and_members_end_where_wgsl_ends_them() {
        let tokens = Tokens::new(
            "import a::{b, c}; struct S { @size(64) x: array<vec4<f32>, 2>, y: f32 }; \
             @group(0) @binding(0) var<storage, read> s: S; @fragment fn f() -> @location(0) vec4f { if a { } }"
                .into(),
        );
        let items = tokens.items();
        assert_eq!(items.iter().map(|item| tokens.name_of(item)).collect::<Vec<_>>(), ["", "S", "", "s", "f"]);
        let members = tokens.members(&items[1]);
        let texts: Vec<_> =
            members.iter().map(|member| &tokens.source()[tokens.bytes(member.tokens.clone())]).collect();
        assert_eq!(texts, ["@size(64) x: array<vec4<f32>, 2>,", "y: f32"]);
    }

    #[test]
    fn a_local_hides_a_global_only_within_its_scope() {
        let tokens = Tokens::new(
            "fn f(@builtin(position) p: p, q: T) { let a = a + p.a; { var<function> b = a; } b; \
             for (var c = 0; c < 1; c++) { c; } c; m::q; }"
                .into(),
        );
        let names = tokens.names(&tokens.items()[0]);
        let global: Vec<_> = names.global.into_iter().map(|path| &tokens.source()[tokens.bytes(path)]).collect();
        assert_eq!(global, ["fn", "p", "T", "a", "b", "c", "m::q"]);
    }
}
