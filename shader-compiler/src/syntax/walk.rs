//! The one walk over the syntax tree. It lists what declarations contain, and resolves names by WGSL's rules of scope.

use super::items::declared_name;
use super::{Document, Item, Tokens};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;
use wgsl_parse::SyntaxNode;
use wgsl_parse::syntax::{
    Attribute, AttributeNode, CaseSelector, CompoundStatement, Declaration, Expression, ExpressionNode, FunctionCall,
    GlobalDeclaration, Statement, StatementNode, TypeExpression,
};

/// What some items contain, at any depth. All positions are token indices.
#[derive(Default)]
pub(crate) struct Contents<'a> {
    /// Each use of a global or predeclared name, or of an `a::b::c` path.
    pub globals: Vec<Range<usize>>,
    pub locals: Vec<Local<'a>>,
    /// For each use of a local, its index in `locals`.
    local_uses: FxHashMap<usize, usize>,
    pub statements: Vec<&'a StatementNode>,
    /// wgsl-parse ends the span of `a` in `a.b` or `a[i]` where the whole ends. The other spans are right.
    pub expressions: Vec<&'a ExpressionNode>,
    /// By their first bytes. Those that are statements too.
    pub calls: BTreeMap<usize, &'a FunctionCall>,
}

/// A parameter, or a `let`, `var` or `const` in a function.
pub(crate) struct Local<'a> {
    pub name: usize,
    /// Its declaration and its uses.
    pub mentions: Vec<usize>,
    /// Where it hides any other of its name.
    pub scope: Range<usize>,
    /// None for a parameter.
    pub declaration: Option<&'a Declaration>,
}

impl<'a> Contents<'a> {
    /// The local that the name at this token means, if it means one.
    pub fn local_at(&self, token: usize) -> Option<&Local<'a>> {
        self.local_uses.get(&token).map(|&index| &self.locals[index])
    }
}

impl Document {
    /// Of all the items.
    pub fn contents(&self) -> Contents<'_> {
        self.contents_of(self.items(), &|_| true)
    }

    /// A name is neither declared nor used at a token for which `is_present` is false.
    pub fn contents_of<'a>(&'a self, items: &[Item], is_present: &dyn Fn(usize) -> bool) -> Contents<'a> {
        let mut walker =
            Walker { tokens: self.tokens(), is_present, visible: FxHashMap::default(), found: Contents::default() };
        for (item, node) in items.iter().filter_map(|item| Some((item, self.node(item)?))) {
            walker.item(item, node);
        }
        walker.found
    }
}

struct Walker<'a, 'f> {
    tokens: &'a Tokens,
    is_present: &'f dyn Fn(usize) -> bool,
    /// The locals of each name, innermost last. One whose scope has ended is dropped at the next use of the name.
    visible: FxHashMap<&'a str, Vec<usize>>,
    found: Contents<'a>,
}

impl<'a> Walker<'a, '_> {
    fn item(&mut self, item: &Item, node: &'a GlobalDeclaration) {
        self.attributes(node.attributes());
        match node {
            GlobalDeclaration::Void => {}
            GlobalDeclaration::ConstAssert(assertion) => self.expression(&assertion.expression),
            GlobalDeclaration::TypeAlias(alias) => self.type_of(item, Some(&alias.ty)),
            GlobalDeclaration::Declaration(declaration) => {
                self.type_of(item, declaration.ty.as_ref());
                self.expressions(&declaration.initializer);
            }
            GlobalDeclaration::Struct(declaration) => {
                for (member, node) in item.members.iter().zip(&declaration.members) {
                    self.attributes(&node.attributes);
                    self.type_of(member, Some(&node.ty));
                }
            }
            GlobalDeclaration::Function(function) => {
                for (parameter, node) in item.members.iter().zip(&function.parameters) {
                    self.attributes(&node.attributes);
                    self.type_of(parameter, Some(&node.ty));
                }
                self.attributes(&function.return_attributes);
                self.type_of(item, function.return_type.as_ref());
                let body = self.tokens.find(item.keyword, &["{"])..item.tokens.end;
                for parameter in &item.members {
                    self.declare(parameter.keyword, body.clone(), None);
                }
                self.statements(&function.body.statements, body.end);
            }
        }
    }

    fn type_of(&mut self, item: &Item, ty: Option<&'a TypeExpression>) {
        if let (Some(tokens), Some(ty)) = (&item.ty, ty) {
            self.ty(tokens.start, ty);
        }
    }

    fn ty(&mut self, start: usize, ty: &'a TypeExpression) {
        self.name(start);
        self.expressions(template_arguments(ty));
    }

    fn attributes(&mut self, attributes: &'a [AttributeNode]) {
        use Attribute::{Align, Binding, BlendSrc, Custom, Group, Id, Location, Size, WorkgroupSize};
        for attribute in attributes {
            match attribute.node() {
                Align(value) | Binding(value) | BlendSrc(value) | Group(value) | Id(value) | Location(value)
                | Size(value) => self.expression(value),
                WorkgroupSize(size) => self.expressions([&size.x].into_iter().chain(&size.y).chain(&size.z)),
                Custom(custom) => self.expressions(custom.arguments.iter().flatten()),
                // The words in the others, switches included, are not names of declarations.
                _ => {}
            }
        }
    }

    fn block(&mut self, block: &'a CompoundStatement) {
        if let Some(last) = block.statements.last() {
            self.statements(&block.statements, self.tokens.index_at(last.span().end));
        }
    }

    /// What they declare is in scope up to the token `scope_end`.
    fn statements(&mut self, statements: impl IntoIterator<Item = &'a StatementNode>, scope_end: usize) {
        for statement in statements {
            self.statement(statement, scope_end);
        }
    }

    fn statement(&mut self, statement: &'a StatementNode, scope_end: usize) {
        self.found.statements.push(statement);
        let keyword = self.tokens.skip_attributes(self.tokens.index_at(statement.span().start));
        let end = self.tokens.index_at(statement.span().end);
        match statement.node() {
            Statement::Void | Statement::Break(_) | Statement::Continue(_) | Statement::Discard(_) => {}
            Statement::Compound(block) => self.block(block),
            Statement::Assignment(assignment) => self.expressions([&assignment.lhs, &assignment.rhs]),
            Statement::Increment(increment) => self.expression(&increment.expression),
            Statement::Decrement(decrement) => self.expression(&decrement.expression),
            Statement::Return(exit) => self.expressions(&exit.expression),
            Statement::ConstAssert(assertion) => self.expression(&assertion.expression),
            Statement::FunctionCall(statement) => {
                self.found.calls.insert(self.tokens.span(keyword).start, &statement.call);
                self.ty(keyword, &statement.call.ty);
                self.expressions(&statement.call.arguments);
            }
            Statement::Declaration(declaration) => {
                let name = declared_name(self.tokens, keyword);
                if let Some(ty) = &declaration.ty {
                    self.ty(name + 2, ty);
                }
                self.expressions(&declaration.initializer);
                self.declare(name, end..scope_end, Some(declaration));
            }
            Statement::If(chain) => {
                self.expression(&chain.if_clause.expression);
                self.block(&chain.if_clause.body);
                for clause in &chain.else_if_clauses {
                    self.expression(&clause.expression);
                    self.block(&clause.body);
                }
                if let Some(clause) = &chain.else_clause {
                    self.block(&clause.body);
                }
            }
            Statement::Switch(switch) => {
                self.expression(&switch.expression);
                for clause in &switch.clauses {
                    for selector in &clause.case_selectors {
                        if let CaseSelector::Expression(value) = selector {
                            self.expression(value);
                        }
                    }
                    self.block(&clause.body);
                }
            }
            Statement::Loop(repeated) => {
                self.statements(&repeated.body.statements, end);
                if let Some(continuing) = &repeated.continuing {
                    self.statements(&continuing.body.statements, end);
                    self.expressions(continuing.break_if.as_ref().map(|exit| &exit.expression));
                }
            }
            Statement::For(repeated) => {
                self.statements(&repeated.initializer, end);
                self.expressions(&repeated.condition);
                self.statements(&repeated.update, end);
                self.block(&repeated.body);
            }
            Statement::While(repeated) => {
                self.expression(&repeated.condition);
                self.block(&repeated.body);
            }
        }
    }

    fn expressions(&mut self, expressions: impl IntoIterator<Item = &'a ExpressionNode>) {
        for expression in expressions {
            self.expression(expression);
        }
    }

    /// Does not recurse, since a chain of operators is as deep as it is long.
    fn expression(&mut self, root: &'a ExpressionNode) {
        let mut pending = vec![root];
        while let Some(expression) = pending.pop() {
            self.found.expressions.push(expression);
            let start = expression.span().start;
            match expression.node() {
                Expression::Literal(_) => {}
                Expression::Parenthesized(inner) => pending.push(&inner.expression),
                Expression::NamedComponent(access) => pending.push(&access.base),
                Expression::Indexing(access) => pending.extend([&access.index, &access.base]),
                Expression::Unary(operation) => pending.push(&operation.operand),
                Expression::Binary(operation) => pending.extend([&operation.right, &operation.left]),
                Expression::TypeOrIdentifier(name) => {
                    self.name(self.tokens.index_at(start));
                    pending.extend(template_arguments(name).rev());
                }
                Expression::FunctionCall(node) => {
                    self.found.calls.insert(start, node);
                    self.name(self.tokens.index_at(start));
                    pending.extend(template_arguments(&node.ty).chain(&node.arguments).rev());
                }
            }
        }
    }

    fn declare(&mut self, name: usize, scope: Range<usize>, declaration: Option<&'a Declaration>) {
        if (self.is_present)(name) {
            self.visible.entry(self.tokens.text(name)).or_default().push(self.found.locals.len());
            self.found.locals.push(Local { name, mentions: vec![name], scope, declaration });
        }
    }

    fn name(&mut self, start: usize) {
        let (word, path) = (self.tokens.text(start), self.tokens.path(start));
        if word == "_" || !(self.is_present)(start) {
            return;
        }
        if let Some(visible) = self.visible.get_mut(word).filter(|_| path.len() == 1) {
            while visible.pop_if(|local| self.found.locals[*local].scope.end <= start).is_some() {}
            if let Some(&local) = visible.last() {
                self.found.locals[local].mentions.push(start);
                self.found.local_uses.insert(start, local);
                return;
            }
        }
        self.found.globals.push(path);
    }
}

fn template_arguments(ty: &TypeExpression) -> impl DoubleEndedIterator<Item = &ExpressionNode> {
    ty.template_args.iter().flatten().map(|argument| &argument.expression)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn globals(source: &str) -> Vec<String> {
        let document = Document::of(source);
        document.contents().globals.into_iter().map(|path| document.tokens().slice(path).to_owned()).collect()
    }

    #[test]
    fn a_local_hides_a_global_only_within_its_scope() {
        let source = "fn f(@builtin(position) p: p, q: T) { let a = a + p.a; { var<function> b = a; } b++; \
             for (var c = 0; c < 1; c++) { c++; } c++; m::q(); }";
        assert_eq!(globals(source), ["p", "T", "a", "b", "c", "m::q"]);
    }

    #[test]
    fn continuing_sees_the_body_of_its_loop() {
        let source = "fn f() { loop { let a = 1; continuing { let b = a; break if a == b; } } _ = a + b; }";
        assert_eq!(globals(source), ["a", "b"]);
    }

    #[test]
    fn names_are_found_in_attributes_types_and_selectors() {
        let source = "struct S { @size(A) x: array<B, C> } @group(D) @binding(E) var<uniform> u: F;
            @workgroup_size(G, H) fn f() -> @location(I) J { switch K { case L, default { let x: M = N<O>(P)[Q].x; } } }";
        assert_eq!(globals(source).concat(), "AarrayBCDEFGHIJKLMNOPQ");
    }
}
