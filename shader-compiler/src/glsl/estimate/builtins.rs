//! GLSL's operators and functions, in the instructions that Mesa lowers them to.

use super::code::{Code, FALSE, Op, TRUE, Value};
use super::syntax::{Kind, Type};
use std::f32::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

type Values = Vec<Value>;

fn number(value: f32) -> [Value; 1] {
    [Value::Number(value)]
}

impl Code {
    fn add(&mut self, a: &[Value], b: &[Value]) -> Values {
        self.apply(Op::Add, &[a, b])
    }

    fn multiply(&mut self, a: &[Value], b: &[Value]) -> Values {
        self.apply(Op::Multiply, &[a, b])
    }

    fn subtract(&mut self, a: &[Value], b: &[Value]) -> Values {
        self.chain(Op::Add, a, Op::Negate, &[b])
    }

    fn divide(&mut self, a: &[Value], b: &[Value]) -> Values {
        self.chain(Op::Multiply, a, Op::Reciprocal, &[b])
    }

    fn multiply_add(&mut self, a: &[Value], b: &[Value], c: &[Value]) -> Values {
        self.chain(Op::Add, c, Op::Multiply, &[a, b])
    }

    /// `outer(first, inner(operands))`.
    fn chain(&mut self, outer: Op, first: &[Value], inner: Op, operands: &[&[Value]]) -> Values {
        let second = self.apply(inner, operands);
        self.apply(outer, &[first, &second])
    }

    /// `outer(inner(operands))`.
    fn nest(&mut self, outer: Op, inner: Op, operands: &[&[Value]]) -> Values {
        let value = self.apply(inner, operands);
        self.apply(outer, &[&value])
    }

    fn reduce(&mut self, op: Op, values: &[Value]) -> Values {
        values[1..].iter().fold(vec![values[0]], |total, &value| self.apply(op, &[&total, &[value]]))
    }

    fn dot(&mut self, a: &[Value], b: &[Value]) -> Values {
        let is_known = |value: &Value| matches!(value, Value::Number(_));
        let terms = a.iter().zip(b).filter(|(a, b)| **a != FALSE && **b != FALSE).count();
        if self.is_scalar || terms < 2 || a.iter().chain(b).all(is_known) {
            let products: Values = a.iter().zip(b).flat_map(|(&a, &b)| self.multiply(&[a], &[b])).collect();
            return self.reduce(Op::Add, &products);
        }
        let index = self.pure(Op::Dot, 1, [a, b].concat(), a.len());
        self.results(index)
    }

    fn length(&mut self, vector: &[Value]) -> Values {
        if vector.len() == 1 {
            return self.apply(Op::Abs, &[vector]);
        }
        let square = self.dot(vector, vector);
        self.apply(Op::Sqrt, &[&square])
    }

    fn transform(&mut self, matrix: &[Value], vector: &[Value]) -> Values {
        let columns = matrix.chunks(vector.len()).zip(vector);
        columns.fold(vec![FALSE], |sum, (column, &weight)| self.multiply_add(column, &[weight], &sum))
    }

    /// A polynomial with this many terms. Only its cost matters, and that its coefficients differ.
    fn polynomial(&mut self, x: &[Value], terms: u8) -> Values {
        let coefficient = |term: u8| number(0.3 / (f32::from(term) + 0.7));
        (1..terms).fold(coefficient(0).to_vec(), |sum, term| self.multiply_add(&sum, x, &coefficient(term)))
    }

    fn arcsine(&mut self, x: &[Value]) -> Values {
        let size = self.apply(Op::Abs, &[x]);
        let (series, rest) = (self.polynomial(&size, 4), self.subtract(&[TRUE], &size));
        let product = self.chain(Op::Multiply, &series, Op::Sqrt, &[&rest]);
        let angle = self.subtract(&number(FRAC_PI_2), &product);
        self.chain(Op::Multiply, &angle, Op::Sign, &[x])
    }

    fn arctangent(&mut self, x: &[Value]) -> Values {
        let size = self.apply(Op::Abs, &[x]);
        let (is_small, inverse) = (self.apply(Op::Less, &[&size, &[TRUE]]), self.apply(Op::Reciprocal, &[x]));
        let reduced = self.apply(Op::Select, &[&is_small, x, &inverse]);
        let square = self.multiply(&reduced, &reduced);
        let (series, base) =
            (self.polynomial(&square, 6), self.apply(Op::Select, &[&is_small, &[FALSE], &number(-FRAC_PI_2)]));
        let angle = self.multiply_add(&series, &reduced, &base);
        self.chain(Op::Multiply, &angle, Op::Sign, &[x])
    }

    fn arctangent_of_ratio(&mut self, y: &[Value], x: &[Value]) -> Values {
        let flips = self.apply(Op::GreaterEqual, &[&[FALSE], x]);
        let (top, bottom) = (self.apply(Op::Select, &[&flips, x, y]), self.apply(Op::Select, &[&flips, y, x]));
        let is_huge = self.apply(Op::GreaterEqual, &[&bottom, &number(1e18)]);
        let scale = self.apply(Op::Select, &[&is_huge, &number(0.25), &[TRUE]]);
        let (top, bottom) = (self.multiply(&top, &scale), self.multiply(&bottom, &scale));
        let (ratio, is_diagonal) = (self.divide(&top, &bottom), self.apply(Op::Equal, &[x, y]));
        let ratio = self.apply(Op::Select, &[&is_diagonal, &[TRUE], &ratio]);
        let angle = self.arctangent(&ratio);
        let angle = self.multiply_add(&flips, &number(FRAC_PI_2), &angle);
        let is_below = self.chain(Op::Less, &[FALSE], Op::Min, &[y, &bottom]);
        let negated = self.apply(Op::Negate, &[&angle]);
        self.apply(Op::Select, &[&is_below, &angle, &negated])
    }

    fn power(&mut self, base: &[Value], exponent: &[Value]) -> Values {
        let all_are = |value: f32| exponent.iter().all(|&exponent| exponent == Value::Number(value));
        if all_are(2.0) {
            return self.multiply(base, base);
        }
        let product = self.chain(Op::Multiply, exponent, Op::Log2, &[base]);
        self.apply(Op::Exp2, &[&product])
    }

    fn refract(&mut self, ray: &[Value], normal: &[Value], ratio: &[Value]) -> Values {
        let (cosine, mut sine) = (self.dot(normal, ray), vec![TRUE]);
        for factor in [&cosine[..], ratio] {
            let square = self.multiply(factor, factor);
            let product = self.multiply(&square, &sine);
            sine = self.subtract(&[TRUE], &product);
        }
        let root = self.apply(Op::Sqrt, &[&sine]);
        let along = self.multiply_add(ratio, &cosine, &root);
        let (straight, bend) = (self.multiply(ratio, ray), self.multiply(&along, normal));
        let (bent, reflects) = (self.subtract(&straight, &bend), self.apply(Op::Less, &[&sine, &[FALSE]]));
        self.apply(Op::Select, &[&reflects, &[FALSE], &bent])
    }

    pub fn convert(&mut self, values: Values, from: Kind, to: Kind) -> Values {
        match (from, to) {
            (Kind::Int | Kind::Float, Kind::Bool) => self.apply(Op::NotEqual, &[&values, &[FALSE]]),
            (Kind::Float, Kind::Int) => self.apply(Op::Truncate, &[&values]),
            (Kind::Int | Kind::Bool, Kind::Float) => self.apply(Op::Convert, &[&values]),
            _ => values,
        }
    }

    pub fn binary(&mut self, operator: &str, types: [&Type; 2], a: &[Value], b: &[Value]) -> Values {
        match (operator.as_bytes(), types) {
            (b"+", _) => self.add(a, b),
            (b"-", _) => self.subtract(a, b),
            (b"*", [&Type::Matrix(edge), _]) if b.len() > 1 => {
                b.chunks(edge).flat_map(|column| self.transform(a, column)).collect()
            }
            (b"*", [_, &Type::Matrix(edge)]) if a.len() > 1 => {
                b.chunks(edge).flat_map(|column| self.dot(a, column)).collect()
            }
            (b"*", _) => self.multiply(a, b),
            (b"/", [Type::Vector(Kind::Int, _), _]) => {
                if let (&[Value::Number(a)], &[Value::Number(b)]) = (a, b) {
                    return number((a / b).trunc()).to_vec();
                }
                let quotient = self.divide(a, b);
                self.apply(Op::Truncate, &[&quotient])
            }
            (b"/", _) => self.divide(a, b),
            (b"<", _) => self.apply(Op::Less, &[a, b]),
            (b">", _) => self.apply(Op::Less, &[b, a]),
            (b">=", _) => self.apply(Op::GreaterEqual, &[a, b]),
            (b"<=", _) => self.apply(Op::GreaterEqual, &[b, a]),
            (b"&&", _) => self.apply(Op::And, &[a, b]),
            (b"||", _) => self.apply(Op::Or, &[a, b]),
            (b"==", _) => {
                let each = self.apply(Op::Equal, &[a, b]);
                self.reduce(Op::And, &each)
            }
            _ => {
                let each = self.apply(Op::NotEqual, &[a, b]);
                self.reduce(Op::Or, &each)
            }
        }
    }

    /// `None` for a function that GLSL ES 100 does not have.
    pub fn builtin(&mut self, name: &str, args: &[&[Value]]) -> Option<Values> {
        if let Some(op) = single_instruction(name) {
            return Some(self.apply(op, args));
        }
        Some(match (name, args) {
            ("greaterThan", &[a, b]) => self.apply(Op::Less, &[b, a]),
            ("lessThanEqual", &[a, b]) => self.apply(Op::GreaterEqual, &[b, a]),
            ("step", &[edge, x]) => self.nest(Op::Convert, Op::GreaterEqual, &[x, edge]),
            ("any", &[x]) => self.reduce(Op::Or, x),
            ("all", &[x]) => self.reduce(Op::And, x),
            ("dot", &[a, b]) => self.dot(a, b),
            ("length", &[x]) => self.length(x),
            ("radians", &[x]) => self.multiply(x, &number(PI / 180.0)),
            ("degrees", &[x]) => self.multiply(x, &number(180.0 / PI)),
            ("pow", &[base, exponent]) => self.power(base, exponent),
            ("exp", &[x]) => self.nest(Op::Exp2, Op::Multiply, &[x, &number(LOG2_E)]),
            ("log", &[x]) => self.chain(Op::Multiply, &number(LN_2), Op::Log2, &[x]),
            ("asin", &[x]) => self.arcsine(x),
            ("atan", &[x]) => self.arctangent(x),
            ("atan", &[y, x]) => self.arctangent_of_ratio(y, x),
            ("refract", &[ray, normal, ratio]) => self.refract(ray, normal, ratio),
            ("acos", &[x]) => {
                let angle = self.arcsine(x);
                self.subtract(&number(FRAC_PI_2), &angle)
            }
            ("tan", &[x]) => {
                let (sine, cosine) = (self.apply(Op::Sin, &[x]), self.apply(Op::Cos, &[x]));
                self.divide(&sine, &cosine)
            }
            ("mod", &[a, b]) => {
                let quotient = self.divide(a, b);
                let whole = self.chain(Op::Multiply, b, Op::Floor, &[&quotient]);
                self.subtract(a, &whole)
            }
            ("clamp", &[x, low, high]) if low.iter().all(|&v| v == FALSE) && high.iter().all(|&v| v == TRUE) => {
                self.apply(Op::Saturate, &[x])
            }
            ("clamp", &[x, low, high]) => self.chain(Op::Min, high, Op::Max, &[x, low]),
            ("mix", &[_, b, part]) if part.iter().all(|&part| part == TRUE) => b.to_vec(),
            ("mix", &[a, b, part]) => {
                let change = self.subtract(b, a);
                self.multiply_add(&change, part, a)
            }
            ("smoothstep", &[low, high, x]) => {
                let (above, span) = (self.subtract(x, low), self.subtract(high, low));
                let ratio = self.divide(&above, &span);
                let part = self.apply(Op::Saturate, &[&ratio]);
                let ease = self.multiply_add(&part, &number(-2.0), &number(3.0));
                self.chain(Op::Multiply, &part, Op::Multiply, &[&part, &ease])
            }
            ("distance", &[a, b]) => {
                let difference = self.subtract(a, b);
                self.length(&difference)
            }
            ("normalize", &[x]) => {
                let square = self.dot(x, x);
                self.chain(Op::Multiply, x, Op::InverseSqrt, &[&square])
            }
            ("cross", &[&[ax, ay, az], &[bx, by, bz]]) => {
                let (first, second) =
                    (self.multiply(&[ay, az, ax], &[bz, bx, by]), self.multiply(&[az, ax, ay], &[by, bz, bx]));
                self.subtract(&first, &second)
            }
            ("reflect", &[ray, normal]) => {
                let cosine = self.dot(normal, ray);
                let twice = self.multiply(&cosine, &number(-2.0));
                self.multiply_add(&twice, normal, ray)
            }
            ("faceforward", &[normal, ray, reference]) => {
                let (cosine, negated) = (self.dot(reference, ray), self.apply(Op::Negate, &[normal]));
                let faces = self.apply(Op::Less, &[&cosine, &[FALSE]]);
                self.apply(Op::Select, &[&faces, normal, &negated])
            }
            ("fwidth", &[x]) => {
                let across = self.nest(Op::Abs, Op::DerivativeX, &[x]);
                let down = self.nest(Op::Abs, Op::DerivativeY, &[x]);
                self.add(&across, &down)
            }
            // The coordinate comes first, and the sampler last.
            (_, &[sampler, coordinate, ref rest @ ..]) if name.starts_with("texture") || name == "shadow2DEXT" => {
                let width = if name == "shadow2DEXT" { 1 } else { 4 };
                let index =
                    self.pure(Op::Texture, width, [coordinate, &rest.concat(), sampler].concat(), coordinate.len());
                self.results(index)
            }
            _ => return None,
        })
    }
}

fn single_instruction(name: &str) -> Option<Op> {
    Some(match name.as_bytes() {
        b"abs" => Op::Abs,
        b"min" => Op::Min,
        b"max" => Op::Max,
        b"floor" => Op::Floor,
        b"ceil" => Op::Ceil,
        b"fract" => Op::Fract,
        b"sign" => Op::Sign,
        b"sqrt" => Op::Sqrt,
        b"inversesqrt" => Op::InverseSqrt,
        b"exp2" => Op::Exp2,
        b"log2" => Op::Log2,
        b"sin" => Op::Sin,
        b"cos" => Op::Cos,
        b"lessThan" => Op::Less,
        b"greaterThanEqual" => Op::GreaterEqual,
        b"equal" => Op::Equal,
        b"notEqual" => Op::NotEqual,
        b"not" => Op::Not,
        b"matrixCompMult" => Op::Multiply,
        b"dFdx" => Op::DerivativeX,
        b"dFdy" => Op::DerivativeY,
        _ => return None,
    })
}
