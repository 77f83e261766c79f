//! Where each declaration, and its name and type, lie among the tokens. The tree gives only some of those spans.

use super::Tokens;
use std::ops::Range;
use wgsl_parse::syntax::{Attribute, AttributeNode, DeclarationKind, GlobalDeclaration, TranslationUnit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ItemKind {
    Import,
    Directive,
    Struct,
    Function,
    EntryPoint,
    Variable,
    Override,
    Constant,
    Alias,
    Assertion,
    /// A lone `;`.
    Empty,
    /// A struct's member or a function's parameter.
    Member,
}

/// Something at module scope, or a member of it. All positions are token indices.
#[derive(Debug)]
pub(crate) struct Item {
    pub kind: ItemKind,
    /// From its first attribute to its closing `;`, `,` or `}`.
    pub tokens: Range<usize>,
    /// The first token after its attributes.
    pub keyword: usize,
    pub name: Option<usize>,
    /// The type that it is declared with, stands for or returns.
    pub ty: Option<Range<usize>>,
    /// The members of a struct or the parameters of a function.
    pub members: Vec<Item>,
    /// Its index among the tree's global declarations.
    pub(super) node: Option<usize>,
}

impl Item {
    fn new(all: &Tokens, kind: ItemKind, tokens: Range<usize>) -> Self {
        let keyword = all.skip_attributes(tokens.start);
        Self { kind, tokens, keyword, name: None, ty: None, members: Vec::new(), node: None }
    }
}

pub(super) fn list(tokens: &Tokens, tree: &TranslationUnit) -> Vec<Item> {
    let imports = tree.imports.iter().map(|_| ItemKind::Import);
    let directives = tree.global_directives.iter().map(|_| ItemKind::Directive);
    let preamble = imports.chain(directives).zip(tokens.top_level());
    let mut items: Vec<_> = preamble.map(|(kind, range)| Item::new(tokens, kind, range)).collect();
    for (index, node) in tree.global_declarations.iter().enumerate() {
        let range = tokens.index_at(node.span().start)..tokens.index_at(node.span().end);
        let mut item = Item { node: Some(index), ..Item::new(tokens, kind(node), range) };
        let name = declared_name(tokens, item.keyword);
        item.name = (!matches!(item.kind, ItemKind::Empty | ItemKind::Assertion)).then_some(name);
        match node.node() {
            GlobalDeclaration::Void | GlobalDeclaration::ConstAssert(_) => {}
            GlobalDeclaration::Declaration(value) => item.ty = value.ty.as_ref().map(|_| type_at(tokens, name + 2)),
            GlobalDeclaration::TypeAlias(_) => item.ty = Some(type_at(tokens, name + 2)),
            GlobalDeclaration::Struct(declared) => item.members = members(tokens, name + 2, declared.members.len()),
            GlobalDeclaration::Function(function) => {
                let arrow = tokens.after(name + 1);
                item.members = members(tokens, name + 2, function.parameters.len());
                item.ty = function.return_type.as_ref().map(|_| type_at(tokens, tokens.skip_attributes(arrow + 1)));
            }
        }
        items.push(item);
    }
    items
}

fn kind(node: &GlobalDeclaration) -> ItemKind {
    let is_stage = |of: &AttributeNode| matches!(**of, Attribute::Vertex | Attribute::Fragment | Attribute::Compute);
    match node {
        GlobalDeclaration::Void => ItemKind::Empty,
        GlobalDeclaration::ConstAssert(_) => ItemKind::Assertion,
        GlobalDeclaration::TypeAlias(_) => ItemKind::Alias,
        GlobalDeclaration::Struct(_) => ItemKind::Struct,
        GlobalDeclaration::Function(function) if function.attributes.iter().any(is_stage) => ItemKind::EntryPoint,
        GlobalDeclaration::Function(_) => ItemKind::Function,
        GlobalDeclaration::Declaration(declaration) => match declaration.kind {
            DeclarationKind::Override => ItemKind::Override,
            DeclarationKind::Var(_) => ItemKind::Variable,
            DeclarationKind::Const | DeclarationKind::Let => ItemKind::Constant,
        },
    }
}

/// The name after a keyword such as `fn`, `let` or `var<...>`.
pub(super) fn declared_name(tokens: &Tokens, keyword: usize) -> usize {
    skip_template_list(tokens, keyword + 1)
}

fn type_at(tokens: &Tokens, start: usize) -> Range<usize> {
    start..skip_template_list(tokens, tokens.path(start).end)
}

fn skip_template_list(tokens: &Tokens, index: usize) -> usize {
    if tokens.text(index) == "<" { tokens.after(index) } else { index }
}

/// The `count` entries of the form `@attribute name: Type,` from `start` on.
fn members(tokens: &Tokens, mut start: usize, count: usize) -> Vec<Item> {
    let next = || {
        let name = tokens.skip_attributes(start);
        let ty = type_at(tokens, name + 2);
        let end = ty.end + usize::from(tokens.text(ty.end) == ",");
        let member = Item { name: Some(name), ty: Some(ty), ..Item::new(tokens, ItemKind::Member, start..end) };
        start = end;
        member
    };
    std::iter::repeat_with(next).take(count).collect()
}

#[cfg(test)]
mod tests {
    use crate::syntax::Document;

    #[test]
    fn items_and_members_end_where_wgsl_ends_them() {
        let document = Document::of(
            "import a::{b, c}; struct S { @size(64) x: array<vec4<f32>, 2>, y: f32 }; \
             @group(0) @binding(0) var<storage, read> s: S; @fragment fn f() -> @location(0) vec4f { if a { } }",
        );
        let (tokens, items) = (document.tokens(), document.items());
        assert_eq!(items.iter().map(|item| document.name_of(item)).collect::<Vec<_>>(), ["", "S", "", "s", "f"]);
        let texts: Vec<_> = items[1].members.iter().map(|member| tokens.slice(member.tokens.clone())).collect();
        assert_eq!(texts, ["@size(64) x: array<vec4<f32>, 2>,", "y: f32"]);
        let types: Vec<_> = items.iter().filter_map(|item| Some(tokens.slice(item.ty.clone()?))).collect();
        assert_eq!(types, ["S", "vec4f"]);
    }
}
