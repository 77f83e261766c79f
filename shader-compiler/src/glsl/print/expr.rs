//! Prints expressions, with only the parentheses that their order of evaluation needs.

use super::Printer;
use crate::glsl::tree::{Binary, Expr, Literal, Math, Op, Scalar, Type, Unary, VarId};
use naga::DerivativeAxis;

/// How tightly an expression binds. Binary operators lie between these.
pub(super) const ANY: u8 = 0;
const PREFIX: u8 = 11;
pub(super) const POSTFIX: u8 = 12;

pub(super) fn operator(op: Binary) -> (&'static str, u8) {
    match op {
        Binary::LogicalOr => ("||", 1),
        Binary::LogicalAnd => ("&&", 2),
        Binary::Or => ("|", 3),
        Binary::Xor => ("^", 4),
        Binary::And => ("&", 5),
        Binary::Equal => ("==", 6),
        Binary::NotEqual => ("!=", 6),
        Binary::Less => ("<", 7),
        Binary::LessEqual => ("<=", 7),
        Binary::Greater => (">", 7),
        Binary::GreaterEqual => (">=", 7),
        Binary::ShiftLeft => ("<<", 8),
        Binary::ShiftRight => (">>", 8),
        Binary::Add => ("+", 9),
        Binary::Subtract => ("-", 9),
        Binary::Multiply => ("*", 10),
        Binary::Divide => ("/", 10),
        Binary::Remainder => ("%", 10),
    }
}

/// GLSL's name for a built-in, in a dialect with or without `extended_math`. Those without one have to be lowered.
pub(crate) fn builtin(function: Math, extended_math: bool) -> Option<&'static str> {
    Some(match function {
        Math::Abs => "abs",
        Math::Min => "min",
        Math::Max => "max",
        Math::Clamp => "clamp",
        Math::Cos => "cos",
        Math::Sin => "sin",
        Math::Tan => "tan",
        Math::Acos => "acos",
        Math::Asin => "asin",
        Math::Atan | Math::Atan2 => "atan",
        Math::Radians => "radians",
        Math::Degrees => "degrees",
        Math::Ceil => "ceil",
        Math::Floor => "floor",
        Math::Fract => "fract",
        Math::Exp => "exp",
        Math::Exp2 => "exp2",
        Math::Log => "log",
        Math::Log2 => "log2",
        Math::Pow => "pow",
        Math::Dot => "dot",
        Math::Cross => "cross",
        Math::Distance => "distance",
        Math::Length => "length",
        Math::Normalize => "normalize",
        Math::FaceForward => "faceforward",
        Math::Reflect => "reflect",
        Math::Refract => "refract",
        Math::Sign => "sign",
        Math::Mix => "mix",
        Math::Step => "step",
        Math::SmoothStep => "smoothstep",
        Math::Sqrt => "sqrt",
        Math::InverseSqrt => "inversesqrt",
        _ if !extended_math => return None,
        Math::Cosh => "cosh",
        Math::Sinh => "sinh",
        Math::Tanh => "tanh",
        Math::Asinh => "asinh",
        Math::Acosh => "acosh",
        Math::Atanh => "atanh",
        Math::Round => "roundEven",
        Math::Trunc => "trunc",
        Math::Transpose => "transpose",
        Math::Determinant => "determinant",
        _ => return None,
    })
}

fn literal(value: Literal) -> String {
    match value {
        Literal::Bool(value) => value.to_string(),
        // The shortest form of the largest float lies above it, and ANGLE reads that as infinity.
        Literal::Float(value) if value.abs() >= f32::MAX => {
            format!("{}3.4028234e38", if value < 0.0 { "-" } else { "" })
        }
        Literal::Float(value) => format!("{value:?}"),
        Literal::Int(i32::MIN) => "(-2147483647 - 1)".to_owned(),
        Literal::Int(value) => value.to_string(),
        Literal::Uint(value) => format!("{value}u"),
    }
}

/// The `x` of `vec3(x)`.
fn repeated(vector: &Expr) -> Option<&Expr> {
    let ([scalar], Op::Construct) = (&vector.args[..], &vector.op) else { return None };
    (vector.ty.components() > 1 && scalar.ty == vector.ty.with_components(1)).then_some(scalar)
}

fn binding(expr: &Expr) -> u8 {
    match expr.op {
        Op::Select => ANY,
        Op::Binary(op) => operator(op).1,
        Op::Unary(_) => PREFIX,
        Op::Literal(_) if expr.as_number().is_some_and(f64::is_sign_negative) => PREFIX,
        _ => POSTFIX,
    }
}

impl Printer<'_> {
    /// Prints `expr`, in parentheses if it binds less tightly than `least`.
    pub(super) fn expr(&mut self, expr: &Expr, least: u8) {
        if binding(expr) < least {
            return self.list(std::slice::from_ref(expr));
        }
        let args = &expr.args[..];
        match expr.op {
            Op::Literal(value) => self.put(&literal(value)),
            Op::Zero => self.zero(&expr.ty),
            Op::Var(var) => self.variable(var),
            Op::Symbol(ref name) => self.put(name),
            Op::Construct | Op::Convert => self.call(&self.type_name(&expr.ty), args),
            Op::Member(index) => {
                self.expr(&args[0], POSTFIX);
                if let Type::Struct(id) = args[0].ty {
                    self.out += &format!(".{}", self.structs[&id].1[index]);
                }
            }
            Op::Index => {
                self.expr(&args[0], POSTFIX);
                self.put("[");
                match args[1].as_number() {
                    Some(constant) => self.put(&constant.to_string()),
                    None if args[1].ty == Type::FLOAT => self.call("int", &args[1..]),
                    None => self.expr(&args[1], ANY),
                }
                self.put("]");
            }
            Op::Swizzle(components) => {
                self.expr(&args[0], POSTFIX);
                self.put(".");
                for &component in &components[..expr.ty.components().into()] {
                    self.out.push(['x', 'y', 'z', 'w'][usize::from(component)]);
                }
            }
            Op::Unary(op) => {
                self.put(match op {
                    Unary::Negate => "-",
                    Unary::Not => "!",
                    Unary::Complement => "~",
                });
                self.expr(&args[0], POSTFIX);
            }
            Op::Binary(op) => self.binary(op, &args[0], &args[1]),
            Op::Select => {
                for (arg, after) in args.iter().zip([" ? ", " : ", ""]) {
                    self.expr(arg, ANY + 1);
                    self.put(after);
                }
            }
            Op::Bitcast => match (args[0].ty.scalar(), expr.ty.scalar()) {
                (Some(Scalar::Float), Some(Scalar::Int)) => self.call("floatBitsToInt", args),
                (Some(Scalar::Float), _) => self.call("floatBitsToUint", args),
                (Some(Scalar::Int), Some(Scalar::Float)) => self.call("intBitsToFloat", args),
                (_, Some(Scalar::Float)) => self.call("uintBitsToFloat", args),
                _ => self.call(&expr.ty.glsl(), args),
            },
            Op::Math(function) => match builtin(function, true) {
                Some(name) => self.call(name, args),
                None => self.call(&format!("{function:?}"), args),
            },
            Op::All => self.call("all", args),
            Op::Any => self.call("any", args),
            Op::Derivative(DerivativeAxis::X) => self.call("dFdx", args),
            Op::Derivative(DerivativeAxis::Y) => self.call("dFdy", args),
            Op::Derivative(DerivativeAxis::Width) => self.call("fwidth", args),
            Op::Call(function) => self.call(&self.functions[&function.0].clone(), args),
            Op::Named(ref name) => self.call(name, args),
            // Seen only in a tree that is printed between passes.
            Op::Uniform(ref read) => self.call(&read.path, args),
            Op::Texture(ref op) => self.call(&op.texture.name, args),
        }
    }

    fn binary(&mut self, op: Binary, left: &Expr, right: &Expr) {
        let (symbol, binds) = operator(op);
        // naga repeats the scalar in `v + 1.0`, which GLSL does by itself.
        let (left, right) = match (op, repeated(left), repeated(right)) {
            (Binary::Add | Binary::Subtract | Binary::Divide, _, Some(scalar)) if left.ty == right.ty => (left, scalar),
            (Binary::Add | Binary::Subtract | Binary::Divide, Some(scalar), _) if left.ty == right.ty => {
                (scalar, right)
            }
            _ => (left, right),
        };
        // Few readers know how bit operators rank, so their operands get parentheses.
        let on_bits = op.is_bitwise();
        self.expr(left, if on_bits && left.op != Op::Binary(op) { PREFIX } else { binds });
        self.out.extend([" ", symbol, " "]);
        self.expr(right, if on_bits { PREFIX } else { binds + 1 });
    }

    pub(super) fn variable(&mut self, var: VarId) {
        self.out += self.variables.get(&var).unwrap_or(&self.program[var].name);
    }

    fn call(&mut self, name: &str, args: &[Expr]) {
        self.put(name);
        self.list(args);
    }

    pub(super) fn list(&mut self, args: &[Expr]) {
        self.put("(");
        for (index, arg) in args.iter().enumerate() {
            self.put(if index > 0 { ", " } else { "" });
            self.expr(arg, ANY);
        }
        self.put(")");
    }

    fn zero(&mut self, ty: &Type) {
        let parts = match ty {
            Type::Array(element, length) => vec![Expr::zero(element); *length as usize],
            Type::Struct(_) => self.program.members(ty).iter().map(|member| Expr::zero(&member.ty)).collect(),
            _ => vec![Expr::zero(&ty.with_components(1))],
        };
        self.call(&self.type_name(ty), &parts);
    }
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::check;

    #[test]
    fn parentheses_keep_the_order_of_evaluation() {
        check(
            |_| {},
            "fn f(x: f32) -> f32 { return x - (x - -1.0) * -(-x) / (x * x); }",
            "return x - (x - -1.0) * -(-x) / (x * x);",
        );
    }

    #[test]
    fn extreme_floats_stay_finite_and_stay_floats() {
        check(
            |_| {},
            "fn f(x: f32) -> f32 { return x * 3.40282347e38 + 1e-7 + 1e20; }",
            "x * 3.4028234e38 + 1e-7 + 1e20",
        );
    }
}
