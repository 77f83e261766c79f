//! Makes up a program's types, functions and statements from a seed.

use super::program::{Access, Block, Expr, Function, Kind, Loop, LoopForm, Op, Program, Stmt, Type, Value, Variable};
use fastrand::Rng;

pub struct Generator {
    pub rng: Rng,
    /// Whether it uses large constants and scrambles bits. Without that, most of its integers stay small on ES 2.
    pub hashes: bool,
    pub scope: Vec<Variable>,
    pub functions: Vec<Function>,
    /// How many more calls it may make. Drivers inline them all, and then take their time.
    pub calls_left: u32,
    structs: Vec<Type>,
    variable_count: usize,
}

/// Where a block is, and so how it may be left.
#[derive(Clone)]
struct Context {
    /// Nothing in a `continuing` block, which has no `return`.
    result: Option<Type>,
    breaks: bool,
    continues: bool,
    /// How much deeper blocks may nest.
    depth: u32,
}

pub fn program(rng: &mut Rng) -> Program {
    let vectors = [Kind::I32, Kind::U32, Kind::F32].map(|kind| Type::Components(kind, 4));
    let table = Type::Array(Box::new(vectors[rng.usize(..3)].clone()), rng.usize(2..6));
    let uniforms = Type::Struct(0, vectors.into_iter().chain([table]).collect());
    let mut this = Generator {
        hashes: rng.bool(),
        rng: rng.fork(),
        scope: Vec::new(),
        functions: Vec::new(),
        calls_left: 0,
        structs: vec![uniforms.clone()],
        variable_count: 0,
    };
    this.declare(uniforms.clone(), Access::Read);
    this.declare(Type::PIXEL, Access::Read);
    for index in 1..rng.usize(1..4) {
        let members = (0..rng.usize(1..4)).map(|_| this.any_type(1)).collect();
        this.structs.push(Type::Struct(index, members));
    }
    let globals = (0..rng.usize(..3)).map(|_| this.declare_any(Access::Private)).collect();
    for _ in 0..rng.usize(..3) {
        this.function(false);
    }
    this.function(true);
    Program {
        uniforms: this.modest_value(&uniforms),
        seeds: [(); 4].map(|()| rng.u32(..)),
        in_vertex_stage: rng.u8(..4) == 0,
        structs: this.structs,
        globals,
        functions: this.functions,
        variable_count: this.variable_count,
    }
}

impl Generator {
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn integer_kind(&mut self) -> Kind {
        self.pick(&[Kind::I32, Kind::U32])
    }

    fn any_type(&mut self, nesting: u32) -> Type {
        match self.rng.u32(..8) {
            0 if nesting > 0 => Type::Array(Box::new(self.any_type(nesting - 1)), self.pick(&[1, 2, 3, 3, 4, 5, 6])),
            // Structs of structs of arrays would soon nest deeper than WebGL allows.
            1 if nesting > 1 || nesting == 1 && self.structs.len() == 2 => self.pick(&self.structs.clone()),
            _ => {
                let kind = self.pick(&[
                    Kind::Bool,
                    Kind::F32,
                    Kind::F32,
                    Kind::I32,
                    Kind::I32,
                    Kind::I32,
                    Kind::U32,
                    Kind::U32,
                    Kind::U32,
                ]);
                Type::Components(kind, self.pick(&[1, 1, 1, 1, 1, 2, 2, 3, 4]))
            }
        }
    }

    fn modest_value(&mut self, ty: &Type) -> Value {
        match *ty {
            Type::Components(kind, 1) => Value::Number(self.modest_number(kind)),
            _ => Value::Parts(ty.parts().iter().map(|part| self.modest_value(part)).collect()),
        }
    }

    fn declare(&mut self, ty: Type, access: Access) -> Variable {
        let variable = Variable { id: self.variable_count, ty, access };
        self.variable_count += 1;
        self.scope.push(variable.clone());
        variable
    }

    fn declare_any(&mut self, access: Access) -> Variable {
        let ty = self.any_type(2);
        self.declare(ty, access)
    }

    fn function(&mut self, is_main: bool) {
        let outer = self.scope.len();
        let (result, statements) = if is_main { (Type::U32, 7) } else { (self.any_type(2), 3) };
        // With one pointer at most, no two can point to the same variable.
        let kinds = [self.pick(&[Access::Pointer, Access::Read]), Access::Read];
        let count = if is_main { 0 } else { self.rng.usize(1..=2) };
        let parameters = kinds[..count].iter().map(|&access| self.declare_any(access)).collect();
        self.calls_left = if is_main { 3 } else { 1 };
        let mut body = Block::new();
        if is_main {
            // So that there is something to point to.
            for pointer in self
                .functions
                .clone()
                .iter()
                .map(|callee| &callee.parameters[0])
                .filter(|first| first.access == Access::Pointer)
            {
                let ty = if self.one_in(3) { Type::Array(Box::new(pointer.ty.clone()), 2) } else { pointer.ty.clone() };
                body.push(self.declaration(ty, Access::Local));
            }
        }
        body.extend(self.statements(
            statements,
            &Context { result: Some(result.clone()), breaks: false, continues: false, depth: 2 },
        ));
        let seen = self.scope[if is_main { 0 } else { outer }..].to_vec();
        body.extend(
            seen.iter()
                .filter(|variable| variable.access != Access::Read)
                .map(|variable| self.observation_of(variable)),
        );
        body.push(Stmt::Return(self.expr(&result, 2)));
        self.scope.truncate(outer);
        self.functions.push(Function { parameters, result, body });
    }

    fn statements(&mut self, most: usize, context: &Context) -> Block {
        let mut block = Block::new();
        for _ in 0..self.rng.usize(most.div_ceil(2)..=most) {
            let stmt = self.statement(context);
            let seen = if let Stmt::Declare(variable, _) = &stmt { Some(self.observation_of(variable)) } else { None };
            block.extend([stmt].into_iter().chain(seen));
        }
        block
    }

    /// A nested block, which now and then ends by jumping away.
    fn block(&mut self, context: &Context) -> Block {
        let outer = self.scope.len();
        let mut block = self.statements(2, &Context { depth: context.depth - 1, ..context.clone() });
        block.extend(if self.one_in(5) { self.jump(context) } else { None });
        self.scope.truncate(outer);
        block
    }

    fn jump(&mut self, context: &Context) -> Option<Stmt> {
        match self.rng.u32(..5) {
            0 | 1 => context.breaks.then_some(Stmt::Break),
            2 | 3 => context.continues.then_some(Stmt::Continue),
            _ => context.result.as_ref().map(|ty| Stmt::Return(self.expr(ty, 1))),
        }
    }

    fn declaration(&mut self, ty: Type, access: Access) -> Stmt {
        let value = match self.rng.u32(..5) {
            0 if access == Access::Local => None,
            1 if access == Access::Local => Some(self.constant(&ty)),
            _ => Some(self.expr(&ty, 3)),
        };
        Stmt::Declare(self.declare(ty, access), value)
    }

    fn statement(&mut self, context: &Context) -> Stmt {
        let nests = context.depth > 0;
        let chosen = match self.rng.u32(..14) {
            0..4 => self.assignment(),
            4 if nests => Some(Stmt::If(self.expr(&Type::BOOL, 2), self.block(context), self.block(context))),
            5 if nests => Some(self.switch(context)),
            6 | 7 if nests => Some(self.repetition(context)),
            8 => self.jump(context).map(|jump| Stmt::If(self.expr(&Type::BOOL, 2), vec![jump], Block::new())),
            9 | 10 => {
                self.any_call().map(|call| Stmt::Declare(self.declare(call.ty.clone(), Access::Read), Some(call)))
            }
            _ => None,
        };
        chosen.unwrap_or_else(|| {
            let (ty, access) = (self.any_type(2), self.pick(&[Access::Read, Access::Local]));
            self.declaration(ty, access)
        })
    }

    fn assignment(&mut self) -> Option<Stmt> {
        let writable: Vec<Variable> =
            self.scope.iter().filter(|variable| variable.access != Access::Read).cloned().collect();
        let mut place = Expr::read(self.rng.choice(&writable)?);
        while !place.ty.parts().is_empty() && !self.one_in(3) {
            place = self.any_part(place, 1);
        }
        let op = match place.ty.kind() {
            _ if self.one_in(3) => "",
            Some(Kind::F32) => self.pick(&["+", "-"]),
            Some(Kind::I32 | Kind::U32) => self.integer_operator(),
            Some(Kind::Bool) => self.pick(&["&", "|"]),
            None => "",
        };
        let value = self.right_operand(op, &place.ty, 2);
        Some(Stmt::Assign(place, op, value))
    }

    fn switch(&mut self, context: &Context) -> Stmt {
        let ty = Type::Components(self.integer_kind(), 1);
        let selector = self.expr(&ty, 1).then(Op::Binary("%"), &[5.0]);
        let mut labels = self.pick(&[vec![vec![0], vec![1, 3]], vec![vec![2]], vec![vec![1], vec![4, 0], vec![2]]]);
        labels.insert(self.rng.usize(..=labels.len()), Vec::new());
        let context = Context { breaks: true, ..context.clone() };
        Stmt::Switch(selector, labels.into_iter().map(|labels| (labels, self.block(&context))).collect())
    }

    fn repetition(&mut self, context: &Context) -> Stmt {
        let ty = Type::Components(self.integer_kind(), 1);
        let near = Expr::number(self.pick(&[0.0, 0.0, 1.0]), &ty);
        let far = match self.rng.u32(..3) {
            0 => self.expr(&ty, 1).then(Op::Builtin("clamp"), &[1.0, 4.0]),
            1 => self.expr(&ty, 1).then(Op::Binary("%"), &[5.0]).then(Op::Binary("+"), &[1.0]),
            _ => Expr::number(self.rng.u32(1..6).into(), &ty),
        };
        let (start, comparison, end, step) = match self.rng.u32(..4) {
            0 => (far, ">", near, ("-", 1.0)),
            _ => (near, self.pick(&["<", "<", "<="]), far, ("+", self.pick(&[1.0, 1.0, 2.0]))),
        };
        let (outer, form) =
            (self.scope.len(), self.pick(&[LoopForm::For, LoopForm::For, LoopForm::While, LoopForm::Continuing]));
        let counter = self.declare(ty.clone(), Access::Read);
        let test = Op::Binary(comparison).of([Expr::read(&counter), end], &Type::BOOL);
        let body = self.block(&Context { breaks: true, continues: true, ..context.clone() });
        let stays = Context { result: None, breaks: false, continues: false, depth: 1 };
        let continuing = if form == LoopForm::Continuing { self.block(&stays) } else { Block::new() };
        self.scope.truncate(outer);
        let step = (step.0, Expr::number(step.1, &ty));
        Stmt::Loop(Box::new(Loop { form, counter, start, test, step, body, continuing }))
    }

    /// Adds one number of the variable to the checksum.
    fn observation_of(&mut self, variable: &Variable) -> Stmt {
        let mut value = Expr::read(variable);
        while !value.ty.parts().is_empty() {
            value = self.any_part(value, 0);
        }
        if value.ty.kind() == Some(Kind::F32) {
            value = Op::Scaled(6).of([value], &Type::Components(Kind::I32, 1));
        }
        // The checksum is a hash, and would make all that it takes in wide. A remainder is small whatever it comes from.
        if !self.hashes && value.ty != Type::BOOL {
            value = value.then(Op::Binary("%"), &[65521.0]);
        }
        Stmt::Observe(Op::Convert.of([value], &Type::U32))
    }
}
