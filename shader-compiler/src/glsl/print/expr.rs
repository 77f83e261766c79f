//! Prints expressions, with only the parentheses that their order of evaluation needs.

use super::Printer;
use crate::glsl::tree::{Binary, Expr, Literal, Math, Op, Scalar, Type, Unary, VarId, is_bitwise};
use naga::DerivativeAxis;
use naga::back::binary_operation_str;
use naga::common::wgsl::TryToWgsl;

/// How tightly an expression binds. Binary operators lie between these.
pub(super) const ANY: u8 = 0;
const PREFIX: u8 = 11;
pub(super) const POSTFIX: u8 = 12;

/// The built-ins that every dialect has under their WGSL names.
const BUILTINS: &str = "abs acos asin atan ceil clamp cos cross degrees distance dot exp exp2 floor fract length log \
    log2 max min mix normalize pow radians reflect refract sign sin smoothstep sqrt step tan";
/// The same for dialects with `extended_math`.
const EXTENDED_BUILTINS: &str = "acosh asinh atanh cosh determinant sinh tanh transpose trunc";

fn precedence(op: Binary) -> u8 {
    match op {
        Binary::LogicalOr => 1,
        Binary::LogicalAnd => 2,
        Binary::InclusiveOr => 3,
        Binary::ExclusiveOr => 4,
        Binary::And => 5,
        Binary::Equal | Binary::NotEqual => 6,
        Binary::Less | Binary::LessEqual | Binary::Greater | Binary::GreaterEqual => 7,
        Binary::ShiftLeft | Binary::ShiftRight => 8,
        Binary::Add | Binary::Subtract => 9,
        Binary::Multiply | Binary::Divide | Binary::Modulo => 10,
    }
}

/// GLSL's name for a built-in, in a dialect with or without `extended_math`. Those without one have to be lowered.
pub(crate) fn builtin(function: Math, extended_math: bool) -> Option<&'static str> {
    let from = |names: &'static str| names.split(' ').find(|&name| function.try_to_wgsl() == Some(name));
    match function {
        Math::Atan2 => Some("atan"),
        Math::FaceForward => Some("faceforward"),
        Math::InverseSqrt => Some("inversesqrt"),
        Math::Round if extended_math => Some("roundEven"),
        _ if extended_math => from(BUILTINS).or_else(|| from(EXTENDED_BUILTINS)),
        _ => from(BUILTINS),
    }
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
        Op::Binary(op) => precedence(op),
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
                    Unary::LogicalNot => "!",
                    Unary::BitwiseNot => "~",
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

            Op::Math(function) if let Some(name) = builtin(function, true) => self.call(name, args),
            Op::All => self.call("all", args),
            Op::Any => self.call("any", args),
            Op::Derivative(DerivativeAxis::X) => self.call("dFdx", args),
            Op::Derivative(DerivativeAxis::Y) => self.call("dFdy", args),
            Op::Derivative(DerivativeAxis::Width) => self.call("fwidth", args),
            Op::Call(function) => self.call(&self.functions[&function.0].clone(), args),
            Op::Named(ref name) => self.call(name, args),
            // Seen only in a tree that is printed between passes.
            Op::Math(function) => self.call(&format!("{function:?}"), args),
            Op::Uniform(ref read) => self.call(&read.path, args),
            Op::Texture(ref op) => self.call(&op.texture.name, args),
        }
    }

    fn binary(&mut self, op: Binary, left: &Expr, right: &Expr) {
        let (symbol, binds) = (binary_operation_str(op), precedence(op));
        // naga repeats the scalar in `v + 1.0`, which GLSL does by itself.
        let repeats = matches!(op, Binary::Add | Binary::Subtract | Binary::Divide) && left.ty == right.ty;
        let (left, right) = match (repeated(left), repeated(right)) {
            (_, Some(scalar)) if repeats => (left, scalar),
            (Some(scalar), _) if repeats => (scalar, right),
            _ => (left, right),
        };
        // Few readers know how bit operators rank, so their operands get parentheses.
        let on_bits = is_bitwise(op);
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
