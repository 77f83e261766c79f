//! Reads the GLSL ES 100 that the printer and the helpers write. It trusts the text to be valid, and gives `None` for
//! what it does not know.

use super::MARKER;
use super::syntax::{Block, Expr, Function, Jump, Kind, Loop, LoopFacts, Node, Parameter, Shader, Slots, Stmt, Type};
use super::tokens::precedence;
use rustc_hash::FxHashMap;

/// The slots before the first variable, which are the interpreter's own.
pub(super) const RESERVED_SLOTS: usize = 3;

#[derive(Default)]
struct Parser<'t, 'a> {
    tokens: &'t [&'a str],
    is_vertex: bool,
    shader: Shader<'a>,
    /// The innermost of each name is last.
    variables: FxHashMap<&'a str, Vec<(usize, Type<'a>)>>,
    in_scope: Vec<&'a str>,
    structs: FxHashMap<&'a str, Type<'a>>,
    overloads: FxHashMap<&'a str, Vec<usize>>,
    /// Of the function being read: where its result goes, and each variable that it has written.
    result: Option<Expr<'a>>,
    written: Vec<Slots>,
    loops: Vec<LoopFacts>,
}

pub(super) fn parse<'a>(tokens: &[&'a str], is_vertex: bool) -> Option<Shader<'a>> {
    let mut parser = Parser { tokens, is_vertex, ..Parser::default() };
    parser.shader.components = vec![0; RESERVED_SLOTS];
    let vec4 = || Type::Vector(Kind::Float, 4);
    for (name, ty) in [("gl_FragCoord", vec4()), ("gl_FrontFacing", Type::BOOL)] {
        let slots = parser.declare(name, ty);
        parser.shader.inputs.push(slots);
    }
    for (name, ty) in [
        ("gl_Position", vec4()),
        ("gl_PointSize", Type::FLOAT),
        ("gl_FragColor", vec4()),
        ("gl_FragData", Type::Array(vec4().into(), 8)),
        ("gl_FragDepthEXT", Type::FLOAT),
    ] {
        let slots = parser.declare(name, ty);
        parser.shader.outputs.push(slots);
    }
    while !parser.tokens.is_empty() {
        parser.global()?;
    }
    Some(parser.shader)
}

fn expr<'a>(node: Node<'a>, args: Vec<Expr<'a>>, ty: Type<'a>) -> Expr<'a> {
    Expr { node, args, ty }
}

fn binary<'a>(operator: &'a str, left: Expr<'a>, right: Expr<'a>) -> Expr<'a> {
    let ty = match (&left.ty, &right.ty) {
        _ if !matches!(operator.as_bytes(), b"+" | b"-" | b"*" | b"/") => Type::BOOL,
        (Type::Vector(_, 1), ty) | (Type::Matrix(_), ty @ Type::Vector(_, 2..)) | (ty, _) => ty.clone(),
    };
    expr(Node::Binary(operator), vec![left, right], ty)
}

/// The variable that a place is part of.
fn root(place: &Expr) -> Option<Slots> {
    match place.node {
        Node::Variable(first) => Some(first..first + place.ty.size()),
        Node::Member(_) | Node::Index | Node::Swizzle(_) | Node::Origin(_) => root(&place.args[0]),
        _ => None,
    }
}

/// Each of `written` once, if it was declared before the slot `limit`.
fn outer(written: &[Slots], limit: usize) -> Vec<Slots> {
    let mut outer: Vec<_> = written.iter().filter(|slots| slots.start < limit).cloned().collect();
    outer.sort_by_key(|slots| slots.start);
    outer.dedup();
    outer
}

impl<'a> Parser<'_, 'a> {
    fn peek(&self) -> &'a [u8] {
        if self.tokens.is_empty() { b"" } else { self.tokens[0].as_bytes() }
    }

    fn next(&mut self) -> Option<&'a str> {
        self.tokens.split_off_first().copied()
    }

    fn accept(&mut self, token: &str) -> bool {
        self.peek() == token.as_bytes() && self.next().is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.accept(token).then_some(())
    }

    fn allocate(&mut self, ty: &Type) -> Slots {
        let start = self.shader.components.len();
        ty.components(&mut self.shader.components);
        start..self.shader.components.len()
    }

    fn declare(&mut self, name: &'a str, ty: Type<'a>) -> Slots {
        let slots = self.allocate(&ty);
        self.variables.entry(name).or_default().push((slots.start, ty));
        self.in_scope.push(name);
        slots
    }

    fn leave_scope(&mut self, start: usize) {
        for name in self.in_scope.drain(start..) {
            self.variables.get_mut(name).and_then(Vec::pop);
        }
    }

    fn type_named(&self, name: &str) -> Option<Type<'a>> {
        let size = |digit: u8| usize::from(digit - b'0');
        Some(match *name.as_bytes() {
            [b'v', b'e', b'c', digit @ b'2'..=b'4'] => Type::Vector(Kind::Float, size(digit)),
            [b'i', b'v', b'e', b'c', digit @ b'2'..=b'4'] => Type::Vector(Kind::Int, size(digit)),
            [b'b', b'v', b'e', b'c', digit @ b'2'..=b'4'] => Type::Vector(Kind::Bool, size(digit)),
            [b'm', b'a', b't', digit @ b'2'..=b'4'] => Type::Matrix(size(digit)),
            ref other => match other {
                b"float" => Type::FLOAT,
                b"int" => Type::Vector(Kind::Int, 1),
                b"bool" => Type::BOOL,
                b"void" => Type::Vector(Kind::Float, 0),
                b"sampler2D" | b"samplerCube" | b"sampler3D" | b"sampler2DShadow" => Type::Vector(Kind::Sampler, 1),
                _ => return self.structs.get(name).cloned(),
            },
        })
    }

    /// Passes over a declaration's qualifiers, and gives the one that says where its value comes from.
    fn qualifiers(&mut self) -> &'a [u8] {
        let mut storage: &[u8] = b"";
        loop {
            match self.peek() {
                b"const" | b"highp" | b"mediump" | b"lowp" | b"invariant" | b"in" => {}
                word @ (b"uniform" | b"attribute" | b"varying" | b"out" | b"inout") => storage = word,
                _ => return storage,
            }
            self.next();
        }
    }

    fn ty(&mut self) -> Option<Type<'a>> {
        self.qualifiers();
        let name = self.next()?;
        self.type_named(name)
    }

    /// A name, and its type with the array size that may follow it.
    fn declarator(&mut self, ty: Type<'a>) -> Option<(&'a str, Type<'a>)> {
        let name = self.next()?;
        if !self.accept("[") {
            return Some((name, ty));
        }
        let length = self.next()?.parse().ok()?;
        self.expect("]")?;
        Some((name, Type::Array(ty.into(), length)))
    }

    fn global(&mut self) -> Option<()> {
        if matches!(self.tokens, ["precision", ..] | ["invariant", _, ";", ..]) {
            while self.next()? != ";" {}
            return Some(());
        }
        if self.accept("struct") {
            return self.structure();
        }
        let storage = self.qualifiers();
        if self.tokens.get(2) == Some(&"(") {
            return self.function();
        }
        let mut block = Block::default();
        self.declaration(&mut block)?;
        self.shader.start.stmts.append(&mut block.stmts);
        match storage {
            b"uniform" => self.shader.uniforms.append(&mut block.declared),
            b"varying" if self.is_vertex => self.shader.outputs.append(&mut block.declared),
            b"varying" | b"attribute" => self.shader.inputs.append(&mut block.declared),
            _ => {}
        }
        Some(())
    }

    fn structure(&mut self) -> Option<()> {
        let (name, mut members) = (self.next()?, Vec::new());
        self.expect("{")?;
        while !self.accept("}") {
            let ty = self.ty()?;
            members.push(self.declarator(ty)?);
            self.expect(";")?;
        }
        let size = members.iter().map(|(_, ty)| ty.size()).sum();
        self.structs.insert(name, Type::Struct(members.into(), size));
        self.expect(";")
    }

    fn function(&mut self) -> Option<()> {
        let (ty, name, scope) = (self.ty()?, self.next()?, self.in_scope.len());
        let result = self.allocate(&ty);
        self.result = Some(expr(Node::Variable(result.start), Vec::new(), ty.clone()));
        self.written.clear();
        let mut parameters = Vec::new();
        self.expect("(")?;
        while !self.accept(")") {
            let is_written_back = !self.qualifiers().is_empty();
            let ty = self.ty()?;
            let (name, ty) = self.declarator(ty)?;
            parameters.push(Parameter { slots: self.declare(name, ty.clone()), ty, is_written_back });
            self.accept(",");
        }
        let body = self.block()?;
        self.leave_scope(scope);
        self.overloads.entry(name).or_default().push(self.shader.functions.len());
        let written = outer(&self.written, result.start);
        self.shader.functions.push(Function { parameters, result: (result, ty), body, written });
        Some(())
    }

    fn declaration(&mut self, block: &mut Block<'a>) -> Option<()> {
        let element = self.ty()?;
        loop {
            let (name, ty) = self.declarator(element.clone())?;
            let value = if self.accept("=") { Some(self.expression()?) } else { None };
            let slots = self.declare(name, ty.clone());
            if let Some(value) = value {
                let place = expr(Node::Variable(slots.start), Vec::new(), ty.clone());
                block.stmts.push(Stmt::Expr(expr(Node::Assign, vec![place, value], ty)));
            }
            block.declared.push(slots);
            if !self.accept(",") {
                return self.expect(";");
            }
        }
    }

    /// Statements in braces, or one without.
    fn block(&mut self) -> Option<Block<'a>> {
        let (mut block, scope) = (Block::default(), self.in_scope.len());
        if self.accept("{") {
            while !self.accept("}") {
                self.statement(&mut block)?;
            }
        } else {
            self.statement(&mut block)?;
        }
        self.leave_scope(scope);
        Some(block)
    }

    fn statement(&mut self, block: &mut Block<'a>) -> Option<()> {
        let stmt = match self.peek() {
            b"{" => Stmt::Block(self.block()?),
            b"if" => {
                self.next();
                let (test, then) = (self.primary()?, self.block()?);
                Stmt::If(test, then, if self.accept("else") { self.block()? } else { Block::default() })
            }
            b"for" => self.for_loop()?,
            b"break" | b"continue" | b"return" | b"discard" => self.jump(block)?,
            _ if self.tokens.get(1)?.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') => {
                return self.declaration(block);
            }
            _ => Stmt::Expr(self.expression().filter(|_| self.accept(";"))?),
        };
        block.stmts.push(stmt);
        Some(())
    }

    fn jump(&mut self, block: &mut Block<'a>) -> Option<Stmt<'a>> {
        let stmt = match self.next()? {
            "discard" => Stmt::Discard,
            "continue" => {
                self.loops.last_mut()?.continues += 1;
                Stmt::Jump(Jump::Continue)
            }
            "break" => {
                self.loops.last_mut()?.exits += 1;
                Stmt::Jump(Jump::Break)
            }
            _ => {
                if self.peek() != b";" {
                    let value = self.expression()?;
                    block.stmts.push(Stmt::Expr(self.assign(self.result.clone()?, value)));
                }
                for facts in &mut self.loops {
                    facts.exits += 1;
                    facts.returns = true;
                }
                Stmt::Jump(Jump::Return)
            }
        };
        self.expect(";").map(|()| stmt)
    }

    fn for_loop(&mut self) -> Option<Stmt<'a>> {
        let (mut block, scope, first_write) = (Block::default(), self.in_scope.len(), self.written.len());
        self.next();
        self.expect("(")?;
        self.declaration(&mut block)?;
        let counter = block.declared[0].start;
        self.loops.push(LoopFacts { counter, ..LoopFacts::default() });
        let test = self.expression().filter(|_| self.accept(";"))?;
        let step = self.expression().filter(|_| self.accept(")"))?;
        let body = self.block()?;
        let facts = LoopFacts { written: outer(&self.written[first_write..], counter + 1), ..self.loops.pop()? };
        self.leave_scope(scope);
        block.stmts.push(Stmt::Loop(Box::new(Loop { test, step, body, facts })));
        Some(Stmt::Block(block))
    }

    fn assign(&mut self, place: Expr<'a>, value: Expr<'a>) -> Expr<'a> {
        self.written.extend(root(&place));
        let ty = place.ty.clone();
        expr(Node::Assign, vec![place, value], ty)
    }

    fn expression(&mut self) -> Option<Expr<'a>> {
        let left = self.operators(0)?;
        match self.peek() {
            b"?" => {
                self.next();
                let then = self.expression().filter(|_| self.accept(":"))?;
                let ty = then.ty.clone();
                let temporary = expr(Node::Variable(self.allocate(&ty).start), Vec::new(), ty.clone());
                Some(expr(Node::Conditional, vec![left, then, self.expression()?, temporary], ty))
            }
            b"=" | b"+=" | b"-=" | b"*=" | b"/=" => {
                let (operator, right) = (&self.next()?[..1], self.expression()?);
                let value = if operator == "=" { right } else { binary(operator, left.clone(), right) };
                Some(self.assign(left, value))
            }
            b"++" | b"--" => {
                let one = expr(Node::Number(1.0), Vec::new(), Type::Vector(left.ty.kind(), 1));
                let value = binary(&self.next()?[..1], left.clone(), one);
                Some(self.assign(left, value))
            }
            _ => Some(left),
        }
    }

    /// An expression whose operators bind more tightly than `above`.
    fn operators(&mut self, above: u8) -> Option<Expr<'a>> {
        let mut left = if matches!(self.peek(), b"-" | b"!") {
            let (operator, operand) = (self.next()?, self.operators(u8::MAX)?);
            let ty = operand.ty.clone();
            expr(Node::Unary(operator), vec![operand], ty)
        } else {
            self.accesses()?
        };
        while let Some(level) = precedence(self.tokens.first()?).filter(|&level| level > above) {
            left = binary(self.next()?, left, self.operators(level)?);
        }
        Some(left)
    }

    fn accesses(&mut self) -> Option<Expr<'a>> {
        let mut base = self.primary()?;
        loop {
            base = match self.peek() {
                b"." => self.member(base)?,
                b"[" => self.index(base)?,
                _ => return Some(base),
            };
        }
    }

    fn member(&mut self, base: Expr<'a>) -> Option<Expr<'a>> {
        self.next();
        let name = self.next()?;
        if let Type::Struct(members, _) = base.ty.clone() {
            let position = members.iter().position(|member| member.0 == name)?;
            let offset = members[..position].iter().map(|(_, ty)| ty.size()).sum();
            return Some(expr(Node::Member(offset), vec![self.in_slots(base)], members[position].1.clone()));
        }
        let component = |letter| match letter {
            b'x' | b'r' | b's' => 0,
            b'y' | b'g' | b't' => 1,
            b'z' | b'b' | b'p' => 2,
            _ => 3,
        };
        let ty = Type::Vector(base.ty.kind(), name.len());
        Some(expr(Node::Swizzle(name.bytes().map(component).collect()), vec![base], ty))
    }

    fn index(&mut self, base: Expr<'a>) -> Option<Expr<'a>> {
        self.next();
        let index = self.expression().filter(|_| self.accept("]"))?;
        if let Some(facts) = self.loops.iter_mut().find(|facts| index.node == Node::Variable(facts.counter)) {
            let is_uniform = root(&base).is_some_and(|slots| self.shader.uniforms.contains(&slots));
            facts.indexes_uniform |= is_uniform;
            facts.indexes_variable |= !is_uniform;
        }
        let ty = match base.ty {
            Type::Array(ref element, _) => Type::clone(element),
            Type::Matrix(edge) => Type::Vector(Kind::Float, edge),
            _ => Type::Vector(base.ty.kind(), 1),
        };
        Some(expr(Node::Index, vec![self.in_slots(base), index], ty))
    }

    /// `value` as a run of slots.
    fn in_slots(&mut self, value: Expr<'a>) -> Expr<'a> {
        if matches!(value.node, Node::Variable(_) | Node::Member(_) | Node::Index) {
            return value;
        }
        let ty = value.ty.clone();
        expr(Node::Variable(self.allocate(&ty).start), vec![value], ty)
    }

    fn primary(&mut self) -> Option<Expr<'a>> {
        let word = self.next()?;
        let number = |value, kind| Some(expr(Node::Number(value), Vec::new(), Type::Vector(kind, 1)));
        match word.as_bytes() {
            b"(" => self.expression().filter(|_| self.accept(")")),
            b"true" => number(1.0, Kind::Bool),
            b"false" => number(0.0, Kind::Bool),
            digits @ [b'0'..=b'9', ..] => {
                number(word.parse().ok()?, if digits.iter().all(u8::is_ascii_digit) { Kind::Int } else { Kind::Float })
            }
            _ if self.accept("(") => self.call(word),
            _ => {
                let (first, ty) = self.variables.get(word)?.last()?;
                Some(expr(Node::Variable(*first), Vec::new(), ty.clone()))
            }
        }
    }

    fn call(&mut self, name: &'a str) -> Option<Expr<'a>> {
        let mut args = Vec::new();
        while !self.accept(")") {
            args.push(self.expression()?);
            self.accept(",");
        }
        if let Some(ty) = self.type_named(name) {
            return Some(expr(Node::Construct, args, ty));
        }
        let takes_args = |&&index: &&usize| {
            let parameters = self.shader.functions[index].parameters.iter();
            parameters.map(|parameter| &parameter.ty).eq(args.iter().map(|arg| &arg.ty))
        };
        if let Some(&index) = self.overloads.get(name).and_then(|overloads| overloads.iter().find(takes_args)) {
            let Function { parameters, result, written, .. } = &self.shader.functions[index];
            let lent = parameters.iter().zip(&args).filter(|(parameter, _)| parameter.is_written_back);
            self.written.extend(lent.filter_map(|(_, arg)| root(arg)).chain(written.iter().cloned()));
            return Some(expr(Node::Call(index), args, result.1.clone()));
        }
        let widest = args.iter().map(|arg| &arg.ty).max_by_key(|ty| ty.size())?.clone();
        let ty = match name {
            MARKER => {
                let Node::Number(origin) = args.pop()?.node else { return None };
                let ty = args.first()?.ty.clone();
                return Some(expr(Node::Origin(origin as u32), args, ty));
            }
            "length" | "distance" | "dot" | "shadow2DEXT" => Type::FLOAT,
            "any" | "all" => Type::BOOL,
            "lessThan" | "lessThanEqual" | "greaterThan" | "greaterThanEqual" | "equal" | "notEqual" => {
                Type::Vector(Kind::Bool, widest.size())
            }
            _ if name.starts_with("texture") => Type::Vector(Kind::Float, 4),
            _ => widest,
        };
        Some(expr(Node::Builtin(name), args, ty))
    }
}
