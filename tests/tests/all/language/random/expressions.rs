//! Makes up expressions.
//!
//! Every operation has an operand that is known only at run time, because WGSL makes an error of constant operations
//! that overflow or divide by zero.

use super::generate::Generator;
use super::program::{Access, Expr, Kind, Op, PIXEL, Type, Variable};

/// Where the forms of an integer, or the ways to divide it, change.
const EDGES: [u32; 9] = [0xff, 0x8000, 0xffff, 0xff00, 0x10_0000, 0xff_ffff, 0x100_0000, 0x7fff_ffff, 0xffff_ffff];
const COUNTING: [&str; 5] =
    ["countOneBits", "countLeadingZeros", "countTrailingZeros", "firstLeadingBit", "firstTrailingBit"];

impl Generator {
    pub fn modest_number(&mut self, kind: Kind) -> f64 {
        let most = self.pick(&[3, 9, 9, 40, 300, 4096]);
        match kind {
            Kind::Bool => self.rng.bool().into(),
            Kind::I32 => self.rng.i32(-most..=most).into(),
            Kind::U32 => self.rng.i32(0..=most).into(),
            Kind::F32 => f64::from(self.rng.i32(-40..=40)) / 4.0,
        }
    }

    fn number(&mut self, kind: Kind) -> f64 {
        let bits = match self.rng.u32(..if self.hashes { 4 } else { 24 }) {
            0 => self.pick(&EDGES).wrapping_add(self.rng.u32(..2)),
            1 => self.rng.u32(..) >> self.pick(&[0, 0, 8, 12]),
            _ => return self.modest_number(kind),
        };
        match kind {
            Kind::I32 => bits.cast_signed().into(),
            Kind::U32 => bits.into(),
            Kind::Bool | Kind::F32 => self.modest_number(kind),
        }
    }

    /// A constant whose every number comes from `number`.
    fn constant_with(&mut self, ty: &Type, number: &impl Fn(&mut Self, Kind) -> f64) -> Expr {
        match ty.kind() {
            Some(kind) if ty.components() == 1 || self.rng.bool() => Expr::number(number(self, kind), ty),
            _ => Expr {
                op: Op::Construct,
                args: ty.parts().iter().map(|part| self.constant_with(part, number)).collect(),
                ty: ty.clone(),
            },
        }
    }

    pub fn constant(&mut self, ty: &Type) -> Expr {
        self.constant_with(ty, &Self::number)
    }

    fn operand(&mut self, ty: &Type, depth: u32) -> Expr {
        if self.one_in(3) { self.constant(ty) } else { self.expr(ty, depth) }
    }

    /// Never a constant.
    pub fn expr(&mut self, ty: &Type, depth: u32) -> Expr {
        let Some(depth) = depth.checked_sub(1).filter(|_| !self.one_in(8)) else { return self.leaf(ty) };
        let chosen = match (self.rng.u32(..14), ty.kind()) {
            (0 | 1, _) => self.call_giving(ty),
            (2, _) => self.read(ty, depth),
            (3, Some(_)) => {
                let test = Type::Components(Kind::Bool, self.pick(&[1, ty.components()]));
                Some(
                    Op::Builtin("select")
                        .of([self.operand(ty, depth), self.operand(ty, depth), self.expr(&test, depth)], ty),
                )
            }
            (4, Some(_)) if self.one_in(3) => {
                let table = Type::Array(Box::new(ty.clone()), self.pick(&[2, 3, 7]));
                let (table, length) = (self.constant(&table), table.parts().len());
                Some(Op::Index.of([table, self.index(length, depth)], ty))
            }
            (5, _) | (_, None) if !ty.parts().is_empty() => Some(self.construction(ty, depth)),
            _ => None,
        };
        chosen.unwrap_or_else(|| match ty.kind() {
            Some(Kind::Bool) => self.boolean(ty, depth),
            Some(Kind::F32) => self.float(ty, depth),
            Some(kind) => self.integer(kind, ty, depth),
            None => self.leaf(ty),
        })
    }

    fn leaf(&mut self, ty: &Type) -> Expr {
        if self.hashes && *ty == Type::U32 && self.one_in(5) {
            return Op::Seed(self.rng.usize(..4)).of([], ty);
        }
        let read = if ty.kind().is_some() && self.one_in(5) { None } else { self.read(ty, 0) };
        read.unwrap_or_else(|| match ty.kind() {
            Some(_) => {
                let pixel = Expr::read(&Variable { id: PIXEL, ty: Type::PIXEL, access: Access::Read });
                Op::Convert.of([self.swizzle(pixel, ty.components())], ty)
            }
            None => self.construction(ty, 0),
        })
    }

    fn construction(&mut self, ty: &Type, depth: u32) -> Expr {
        let mut parts = ty.parts();
        match *ty {
            Type::Components(..) if self.one_in(4) => parts.truncate(1),
            Type::Components(kind, 3..) if self.rng.bool() => drop(parts.splice(1..3, [Type::Components(kind, 2)])),
            _ => {}
        }
        let (varying, depth) = (self.rng.usize(..parts.len()), if parts.len() > 2 { 0 } else { depth });
        let part = |(index, part)| if index == varying { self.expr(part, depth) } else { self.operand(part, 0) };
        Expr { op: Op::Construct, args: parts.iter().enumerate().map(part).collect(), ty: ty.clone() }
    }

    fn swizzle(&mut self, vector: Expr, count: usize) -> Expr {
        let ty = Type::Components(vector.ty.kind().unwrap(), count);
        Op::Swizzle((0..count).map(|_| self.rng.usize(..vector.ty.components())).collect()).of([vector], &ty)
    }

    /// Below `length`, in one of the ways that authors see to that.
    fn index(&mut self, length: usize, depth: u32) -> Expr {
        let (ty, last) = (Type::Components(self.integer_kind(), 1), length as f64 - 1.0);
        match self.expr(&ty, depth) {
            index if ty == Type::U32 && self.rng.bool() => index.then(Op::Binary("%"), &[last + 1.0]),
            index if length.is_power_of_two() && self.rng.bool() => index.then(Op::Binary("&"), &[last]),
            index => index.then(Op::Builtin("clamp"), &[0.0, last]),
        }
    }

    /// A component, element or member. Only with some depth is an index worked out at run time.
    pub fn any_part(&mut self, base: Expr, depth: u32) -> Expr {
        let parts = base.ty.parts();
        let at = self.rng.usize(..parts.len());
        match base.ty {
            Type::Struct(..) => Op::Member(at).of([base], &parts[at]),
            _ if depth > 0 && self.rng.bool() => Op::Index.of([base, self.index(parts.len(), depth - 1)], &parts[at]),
            Type::Components(..) => Op::Swizzle(vec![at]).of([base], &parts[at]),
            Type::Array(..) => Op::Index.of([base, Expr::number(at as f64, &Type::U32)], &parts[at]),
        }
    }

    /// A variable or a part of one, by preference one declared lately.
    fn read(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        (0..12).find_map(|_| {
            let at = self.rng.usize(..self.scope.len()).max(self.rng.usize(..self.scope.len()));
            let mut value = Expr::read(&self.scope[at]);
            while value.ty != *ty && !value.ty.parts().is_empty() {
                let swizzles = ty.components() > 1 && value.ty.kind() == ty.kind();
                value = if swizzles { self.swizzle(value, ty.components()) } else { self.any_part(value, depth) };
            }
            (value.ty == *ty).then_some(value)
        })
    }

    fn call_giving(&mut self, ty: &Type) -> Option<Expr> {
        self.call(self.functions.iter().rposition(|function| function.result == *ty)?)
    }

    pub fn any_call(&mut self) -> Option<Expr> {
        let function = self.rng.choice(0..self.functions.len())?;
        self.call(function)
    }

    fn call(&mut self, function: usize) -> Option<Expr> {
        self.calls_left = self.calls_left.checked_sub(1)?;
        let (parameters, ty) = (self.functions[function].parameters.clone(), self.functions[function].result.clone());
        let argument = |parameter: &Variable| match parameter.access {
            Access::Pointer => self.address(&parameter.ty),
            _ => Some(self.operand(&parameter.ty, 1)),
        };
        Some(Expr { op: Op::Call(function), args: parameters.iter().map(argument).collect::<Option<_>>()?, ty })
    }

    /// Of a local, or of an element or member of one. WGSL has no pointers to components.
    fn address(&mut self, ty: &Type) -> Option<Expr> {
        let locals = self.scope.iter().filter(|variable| matches!(variable.access, Access::Local | Access::Pointer));
        locals.rev().map(Expr::read).collect::<Vec<_>>().into_iter().find_map(|mut place| {
            while place.ty != *ty && place.ty.kind().is_none() {
                place = self.any_part(place, 1);
            }
            (place.ty == *ty).then(|| Op::Address.of([place], ty))
        })
    }

    fn boolean(&mut self, ty: &Type, depth: u32) -> Expr {
        let compared = Type::Components(self.pick(&[Kind::I32, Kind::U32, Kind::F32]), ty.components());
        match self.rng.u32(..10) {
            0 => Op::Unary("!").of([self.expr(ty, depth)], ty),
            1 | 2 => {
                let op = self
                    .pick(&["&", "|", "==", "!=", "&&", "||", "&&", "||"][..if ty.components() > 1 { 4 } else { 8 }]);
                Op::Binary(op).of([self.expr(ty, depth), self.expr(ty, depth)], ty)
            }
            3 if ty.components() == 1 => {
                let vector = Type::Components(Kind::Bool, self.rng.usize(2..=4));
                Op::Builtin(self.pick(&["all", "any"])).of([self.expr(&vector, depth)], ty)
            }
            4 => Op::Convert.of([self.expr(&compared, depth)], ty),
            _ => {
                let op = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
                Op::Binary(op).of([self.expr(&compared, depth), self.operand(&compared, depth)], ty)
            }
        }
    }

    /// Keeps to short numbers, of which every GPU's arithmetic is exact.
    fn float(&mut self, ty: &Type, depth: u32) -> Expr {
        let integer = Type::Components(self.integer_kind(), ty.components());
        match self.rng.u32(..12) {
            0 | 1 => Op::Convert.of([self.expr(&integer, depth).then(Op::Binary("%"), &[61.0])], ty),
            2 | 3 => {
                let whole = self.expr(ty, depth).then(Op::Builtin("floor"), &[]);
                Op::Binary("*").of([whole, self.operand(ty, depth)], ty).then(Op::Builtin("clamp"), &[-60.0, 60.0])
            }
            4 => self.expr(ty, depth).then(Op::Binary(self.pick(&["/", "%"])), &[self.pick(&[2.0, -2.0, 4.0])]),
            5 | 6 => {
                let name = self.pick(&["abs", "sign", "floor", "ceil", "trunc", "round", "fract", "saturate"]);
                self.expr(ty, depth).then(Op::Builtin(name), &[])
            }
            7 => {
                Op::Builtin(self.pick(&["min", "max", "step"])).of([self.expr(ty, depth), self.operand(ty, depth)], ty)
            }
            8 if self.hashes => {
                // Any sign, and a size from 8 to 32 with eight bits after the first.
                let bits = self
                    .expr(&Type::Components(Kind::U32, ty.components()), depth)
                    .then(Op::Binary("&"), &[0x80ff_8000_u32.into()]);
                Op::Bitcast.of([bits.then(Op::Binary("|"), &[0x4100_0000.into()])], ty)
            }
            9 => self.expr(ty, depth).then(Op::Unary("-"), &[]),
            _ => Op::Binary(self.pick(&["+", "-"])).of([self.expr(ty, depth), self.operand(ty, depth)], ty),
        }
    }

    pub fn integer_operator(&mut self) -> &'static str {
        let operators = ["+", "+", "+", "-", "-", "*", "*", "/", "%", "&", "|", "<<", ">>", "^", "^", ">>"];
        self.pick(&operators[..if self.hashes { 16 } else { 13 }])
    }

    /// What can stand after `op` when a value of type `ty` stands before it.
    pub fn right_operand(&mut self, op: &str, ty: &Type, depth: u32) -> Expr {
        let counts = Type::Components(Kind::U32, ty.components());
        let beside = if "+-*/%".contains(op) && !op.is_empty() && self.one_in(4) { ty.parts().pop() } else { None };
        let ty = beside.as_ref().unwrap_or(ty);
        match (op, self.rng.u32(..4)) {
            ("<<" | ">>", 0) if self.hashes => self.expr(&counts, depth),
            ("<<" | ">>", 1) => self.expr(&counts, depth).then(Op::Binary("%"), &[self.pick(&[4.0, 17.0])]),
            ("<<" | ">>", _) => {
                self.constant_with(&counts, &|this, _| this.rng.u32(..if this.hashes { 32 } else { 8 }).into())
            }
            ("/" | "%", 0 | 1) => self.constant_with(ty, &|this, kind| {
                Some(this.number(kind)).filter(|&number| number != 0.0).unwrap_or(8.0)
            }),
            ("/" | "%", _) => self.expr(ty, depth),
            _ => self.operand(ty, depth),
        }
    }

    fn integer(&mut self, kind: Kind, ty: &Type, depth: u32) -> Expr {
        let like = |kind| Type::Components(kind, ty.components());
        let other = like(if kind == Kind::I32 { Kind::U32 } else { Kind::I32 });
        match self.rng.u32(..if self.hashes { 24 } else { 20 }) {
            0 => self.pick(&[Op::Convert, Op::Bitcast]).of([self.expr(&other, depth)], ty),
            1 => Op::Convert.of([self.expr(&like(Kind::Bool), depth)], ty),
            2 => Op::Scaled(self.pick(&[0, 0, 2, 6])).of([self.expr(&like(Kind::F32), depth)], ty),
            3 if kind == Kind::I32 => self
                .expr(ty, depth)
                .then(self.pick(&[Op::Unary("-"), Op::Unary("~"), Op::Builtin("sign"), Op::Builtin("abs")]), &[]),
            4 => Op::Builtin(self.pick(&["min", "max"])).of([self.expr(ty, depth), self.operand(ty, depth)], ty),
            5 => Op::Builtin("clamp").of([self.expr(ty, depth), self.operand(ty, 0), self.leaf(ty)], ty),
            6 if ty.components() == 1 => {
                let vector = Type::Components(kind, self.rng.usize(2..=4));
                Op::Builtin("dot").of([self.expr(&vector, depth), self.operand(&vector, 0)], ty)
            }
            7 => {
                let op = self.integer_operator();
                let right = like(if matches!(op, "<<" | ">>") { Kind::U32 } else { kind });
                Op::Binary(op).of([self.constant(ty), self.expr(&right, depth)], ty)
            }
            20.. => self.on_bits(kind, ty, depth),
            _ => {
                let op = self.integer_operator();
                Op::Binary(op).of([self.expr(ty, depth), self.right_operand(op, ty, depth)], ty)
            }
        }
    }

    fn on_bits(&mut self, kind: Kind, ty: &Type, depth: u32) -> Expr {
        let floats = Type::Components(Kind::F32, ty.components());
        let by_kind = |signed, unsigned| Op::Builtin(if kind == Kind::I32 { signed } else { unsigned });
        match self.rng.u32(..10) {
            0 => self.expr(ty, depth).then(self.pick(&[Op::Unary("~"), Op::Builtin("reverseBits")]), &[]),
            1 => Op::Builtin("extractBits").of([self.expr(ty, depth), self.bit_count(), self.bit_count()], ty),
            2 => Op::Builtin("insertBits")
                .of([self.expr(ty, depth), self.operand(ty, 0), self.bit_count(), self.bit_count()], ty),
            3 => Op::Bitcast.of([self.expr(&floats, depth).then(Op::Binary("+"), &[1.0 / 64.0])], ty),
            4 => Op::Scaled(self.pick(&[18, 24, 28, 31])).of([self.expr(&floats, depth)], ty),
            5 | 6 if *ty == Type::U32 => {
                let name = self.pick(&["pack4xI8", "pack4xU8", "pack4xI8Clamp", "pack4xU8Clamp"]);
                let components = Type::Components(if name.contains('I') { Kind::I32 } else { Kind::U32 }, 4);
                Op::Builtin(name).of([self.expr(&components, depth)], ty)
            }
            5 | 6 if ty.components() == 4 => by_kind("unpack4xI8", "unpack4xU8").of([self.expr(&Type::U32, depth)], ty),
            7 if ty.components() == 1 => by_kind("dot4I8Packed", "dot4U8Packed")
                .of([self.expr(&Type::U32, depth), self.operand(&Type::U32, 0)], ty),
            _ => self.expr(ty, depth).then(Op::Builtin(self.pick(&COUNTING)), &[]),
        }
    }

    fn bit_count(&mut self) -> Expr {
        match self.rng.u32(..4) {
            0 => self.leaf(&Type::U32),
            1 => self.leaf(&Type::U32).then(Op::Binary("%"), &[35.0]),
            _ => Expr::number(self.rng.u32(..=16).into(), &Type::U32),
        }
    }
}
