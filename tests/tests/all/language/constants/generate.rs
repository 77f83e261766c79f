//! Makes a constant expression together with its twin, whose leaves are known only at run time.

use super::operations;
use super::types::{Scalar, Type};
use fastrand::Rng;

/// Floats are small multiples of a half, and this keeps what is made of them exact in an `f32`.
const DEEPEST: u32 = 4;

/// The parameters of a case's function. Each is zero.
pub const ZEROS: &str = "zf: f32, zi: i32, zu: u32, no: bool";

/// WGSL that declares `fn case_SEED(ZEROS) -> bool`, which tells whether the two agree.
pub fn case(seed: u64) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), seed, globals: Vec::new(), locals: Vec::new() };
    let depth = generator.rng.u32(1..=DEEPEST);
    let context = Context { depth, scope: Scope::Function, has_arithmetic: true };
    let (ty, value) = if generator.rng.u8(..6) == 0 {
        let size = generator.rng.usize(1..=4);
        let form = generator.pick(&operations::inexact(size));
        (Type::Vector(size, Scalar::F32), generator.operation(form, size, Scalar::F32, context.deeper()))
    } else {
        let ty = generator.any_type();
        let value = generator.value(&ty, context);
        (ty, value)
    };
    let (globals, locals, same) = (generator.globals.concat(), generator.locals.concat(), ty.same("folded", "hidden"));
    format!(
        "{globals}fn case_{seed}({ZEROS}) -> bool {{\n{locals}    let folded = {};\n    let hidden = {};\n    \
         return {same};\n}}\n",
        value.folded, value.hidden
    )
}

struct Twins {
    folded: String,
    hidden: String,
}

impl Twins {
    fn map(self, both: impl Fn(&str) -> String) -> Self {
        Self { folded: both(&self.folded), hidden: both(&self.hidden) }
    }

    fn call(function: &str, arguments: &[Self]) -> Self {
        let list = |side: fn(&Self) -> &str| arguments.iter().map(side).collect::<Vec<_>>().join(", ");
        let (folded, hidden) = (list(|twins| &twins.folded), list(|twins| &twins.hidden));
        Self { folded: format!("{function}({folded})"), hidden: format!("{function}({hidden})") }
    }
}

/// What an expression is the value of, which decides the names that it may use.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    GlobalConst,
    LocalConst,
    Override,
    Function,
}

#[derive(Clone, Copy)]
struct Context {
    depth: u32,
    scope: Scope,
    has_arithmetic: bool,
}

impl Context {
    fn deeper(self) -> Self {
        Self { depth: self.depth - 1, ..self }
    }

    fn without_arithmetic(self) -> Self {
        Self { has_arithmetic: false, ..self }
    }
}

struct Generator {
    rng: Rng,
    seed: u64,
    globals: Vec<String>,
    locals: Vec<String>,
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn any_type(&mut self) -> Type {
        match self.rng.u8(..12) {
            0 | 1 => Type::Matrix(self.rng.usize(2..=4), self.rng.usize(2..=4)),
            2 => Type::Array(Type::Vector(self.rng.usize(1..=4), self.pick(&Scalar::ALL)).into(), 2),
            3 => self.pick(&Type::STRUCTS),
            4 | 5 => Type::Vector(self.rng.usize(1..=4), Scalar::F32),
            _ => Type::Vector(self.rng.usize(1..=4), self.pick(&Scalar::ALL)),
        }
    }

    fn value(&mut self, ty: &Type, context: Context) -> Twins {
        if self.rng.u8(..8) == 0 {
            return zero(ty);
        }
        if context.depth == 0 {
            return self.construct(ty, context);
        }
        match (self.rng.u8(..10), ty) {
            (0 | 1, _) => self.named(ty, context),
            (2 | 3, _) => self.part(ty, context.deeper()),
            (4..8, &Type::Vector(size, scalar)) if context.has_arithmetic => {
                let form = self.pick(&operations::exact(size, scalar));
                if scalar == Scalar::F32 && self.rng.u8(..4) == 0 && size > 1 {
                    return self.transformed(size, context.deeper());
                }
                self.operation(form, size, scalar, context.deeper())
            }
            (4..8, &Type::Matrix(columns, rows)) if context.has_arithmetic => {
                self.matrix(columns, rows, context.deeper())
            }
            _ => self.construct(ty, context.deeper()),
        }
    }

    fn literal(&mut self, scalar: Scalar) -> Twins {
        let is_large = self.rng.u8(..6) == 0;
        let (value, suffix, zero) = match scalar {
            Scalar::F32 => (format!("{:?}", f32::from(self.rng.i8(-6..=6)) / 2.0), self.pick(&["", "f"]), "+ zf"),
            Scalar::I32 if is_large => (self.rng.i32(-i32::MAX..).to_string(), "i", "+ zi"),
            Scalar::I32 => (self.rng.i8(-7..=7).to_string(), self.pick(&["", "i"]), "+ zi"),
            Scalar::U32 if is_large => (self.rng.u32(..).to_string(), "u", "+ zu"),
            Scalar::U32 => (self.rng.u8(..8).to_string(), "u", "+ zu"),
            Scalar::Bool => (self.rng.bool().to_string(), "", "| no"),
        };
        let folded = if value.starts_with('-') { format!("({value}{suffix})") } else { format!("{value}{suffix}") };
        Twins { hidden: format!("({folded} {zero})"), folded }
    }

    fn construct(&mut self, ty: &Type, context: Context) -> Twins {
        let (inferred, parts) = match *ty {
            Type::Vector(1, scalar) => return self.literal(scalar),
            Type::Vector(size, scalar) => {
                let sizes = if self.rng.u8(..5) == 0 { vec![1] } else { self.split(size) };
                (format!("vec{size}"), sizes.into_iter().map(|size| Type::Vector(size, scalar)).collect())
            }
            Type::Matrix(columns, rows) => {
                let (size, count) = self.pick(&[(rows, columns), (rows, columns), (1, rows * columns)]);
                (format!("mat{columns}x{rows}"), vec![Type::Vector(size, Scalar::F32); count])
            }
            Type::Array(ref element, length) => ("array".to_owned(), vec![Type::clone(element); length]),
            Type::Pair | Type::Nest => (ty.to_string(), ty.parts().into_iter().map(|(_, part)| part).collect()),
        };
        // Many parts, each of them deep, would make a case slow to compile and hard to read.
        let context = Context { depth: if parts.len() > 4 { 0 } else { context.depth }, ..context };
        let arguments: Vec<_> = parts.iter().map(|part| self.value(part, context)).collect();
        Twins::call(&if self.rng.bool() { inferred } else { ty.to_string() }, &arguments)
    }

    /// Numbers that add up to `size`.
    fn split(&mut self, mut size: usize) -> Vec<usize> {
        let mut sizes = Vec::new();
        while size > 0 {
            let part = self.rng.usize(1..=size);
            sizes.push(part);
            size -= part;
        }
        sizes
    }

    /// Takes it out of something larger.
    fn part(&mut self, ty: &Type, context: Context) -> Twins {
        let mut wholes = vec![Type::Array(ty.clone().into(), 2)];
        wholes.extend(Type::STRUCTS.into_iter().filter(|whole| whole.parts().iter().any(|(_, part)| part == ty)));
        if let Type::Vector(size, scalar) = *ty {
            let from = self.rng.usize(2..=4);
            if self.rng.bool() {
                let swizzle: String = (0..size).map(|_| self.pick(&['x', 'y', 'z', 'w'][..from])).collect();
                return self.value(&Type::Vector(from, scalar), context).map(|whole| format!("{whole}.{swizzle}"));
            }
            wholes.extend((size == 1).then_some(Type::Vector(from, scalar)));
            wholes.extend((size > 1 && scalar == Scalar::F32).then_some(Type::Matrix(from, size)));
        }
        let whole = self.pick(&wholes);
        let selectors: Vec<_> = whole.parts().into_iter().filter(|(_, part)| part == ty).collect();
        let (selector, _) = self.pick(&selectors);
        self.value(&whole, context).map(|whole| format!("{whole}{selector}"))
    }

    fn named(&mut self, ty: &Type, context: Context) -> Twins {
        let mut scopes = vec![Scope::GlobalConst, context.scope];
        if context.scope == Scope::Function {
            scopes.extend([Scope::LocalConst, Scope::Override]);
        }
        scopes.retain(|&scope| scope != Scope::Override || matches!(ty, Type::Vector(1, _)));
        let scope = self.pick(&scopes);
        let Twins { folded, hidden } = self.value(ty, Context { scope, ..context });
        let name = format!("k{}_{}", self.seed, self.globals.len() + self.locals.len());
        let written_type = if self.rng.bool() { format!(": {ty}") } else { String::new() };
        let declaration = format!("{name}{written_type} = {folded};\n");
        match scope {
            Scope::GlobalConst => self.globals.push(format!("const {declaration}")),
            Scope::Override => self.globals.push(format!("override {declaration}")),
            Scope::LocalConst => self.locals.push(format!("    const {declaration}")),
            Scope::Function => self.locals.push(format!("    let {declaration}")),
        }
        Twins { folded: name, hidden }
    }

    fn operation(&mut self, form: &str, size: usize, scalar: Scalar, context: Context) -> Twins {
        let form = form.replace("{T}", &Type::Vector(size, scalar).to_string());
        let (number, other_size) = (self.pick(&Scalar::ALL[..3]), self.rng.usize(2..=4));
        let mut pieces = form.split('$');
        let start = pieces.next().unwrap_or_default();
        let mut twins = Twins { folded: start.to_owned(), hidden: start.to_owned() };
        for piece in pieces {
            let (letter, rest) = piece.split_at(1);
            let ty = match letter {
                "T" | "t" => Type::Vector(size, scalar),
                "S" => Type::Vector(1, scalar),
                "F" => Type::Vector(size, Scalar::F32),
                "I" => Type::Vector(size, Scalar::I32),
                "U" => Type::Vector(size, Scalar::U32),
                "B" => Type::Vector(size, Scalar::Bool),
                "N" => Type::Vector(size, number),
                "V" | "v" => Type::Vector(other_size, scalar),
                "W" => Type::Vector(1, Scalar::Bool),
                "u" => Type::Vector(1, Scalar::U32),
                _ => panic!("`{form}` has an unknown operand"),
            };
            let operand =
                self.value(&ty, if matches!(letter, "t" | "v") { context.without_arithmetic() } else { context });
            twins.folded += &(operand.folded + rest);
            twins.hidden += &(operand.hidden + rest);
        }
        twins
    }

    /// A vector times a matrix, or a matrix times a vector.
    fn transformed(&mut self, size: usize, context: Context) -> Twins {
        let other = self.rng.usize(2..=4);
        let vector = Type::Vector(other, Scalar::F32);
        match self.rng.bool() {
            true => self.binary(&vector, "*", &Type::Matrix(size, other), context),
            false => self.binary(&Type::Matrix(other, size), "*", &vector, context),
        }
    }

    fn matrix(&mut self, columns: usize, rows: usize, context: Context) -> Twins {
        let (ty, scalar, inner) = (Type::Matrix(columns, rows), Type::Vector(1, Scalar::F32), self.rng.usize(2..=4));
        match self.rng.u8(..6) {
            0 => self.binary(&ty, "+", &ty, context),
            1 => self.binary(&ty, "-", &ty, context),
            2 => self.binary(&ty, "*", &scalar, context),
            3 => self.binary(&scalar, "*", &ty, context),
            4 => Twins::call(&ty.to_string(), &[self.value(&ty, context)]),
            _ => self.binary(&Type::Matrix(inner, rows), "*", &Type::Matrix(columns, inner), context),
        }
    }

    fn binary(&mut self, left: &Type, operator: &str, right: &Type, context: Context) -> Twins {
        let mut contexts = [context, if operator == "*" { context.without_arithmetic() } else { context }];
        self.rng.shuffle(&mut contexts);
        let (left, right) = (self.value(left, contexts[0]), self.value(right, contexts[1]));
        Twins {
            folded: format!("({} {operator} {})", left.folded, right.folded),
            hidden: format!("({} {operator} {})", left.hidden, right.hidden),
        }
    }
}

fn zero(ty: &Type) -> Twins {
    let hidden = match *ty {
        Type::Vector(_, scalar) => format!("{ty}({})", ["zf", "zi", "zu", "no"][scalar as usize]),
        _ => Twins::call(&ty.to_string(), &ty.parts().iter().map(|(_, part)| zero(part)).collect::<Vec<_>>()).hidden,
    };
    Twins { folded: format!("{ty}()"), hidden }
}
