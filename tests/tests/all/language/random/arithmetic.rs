//! WGSL's operators and built-ins on the CPU, written from the specification and sharing nothing with the compiler.

use super::program::{Expr, Kind, Op};

/// Floats are kept to multiples of 1/64 up to here, so that no order or fusing of operations can round them.
const LARGEST_FLOAT: f64 = 4096.0;

/// The components of the result, given those of each operand. Nothing where backends may rightly differ.
pub fn apply(expr: &Expr, args: &[Vec<f64>]) -> Option<Vec<f64>> {
    let (from, to) = (expr.args[0].ty.kind()?, expr.ty.kind()?);
    let across = if let Op::Builtin(name) = expr.op { across_components(name, from, args) } else { None };
    let component = |component: usize| {
        let args: Vec<f64> = args.iter().map(|arg| arg[component % arg.len()]).collect();
        match expr.op {
            Op::Unary(op) => Some(unary(op, from, args[0])),
            Op::Binary(op) => Some(binary(op, from, args[0], args[1])),
            Op::Builtin(name) => builtin(name, from, &args),
            Op::Scaled(power) => Some(convert(from, to, args[0] * f64::from(power).exp2())),
            Op::Bitcast => bitcast(from, to, args[0]),
            _ => Some(convert(from, to, args[0])),
        }
    };
    let components: Vec<f64> = across.or_else(|| (0..expr.ty.components()).map(component).collect())?;
    let is_exact = |number: &f64| (number * 64.0).fract() == 0.0 && number.abs() <= LARGEST_FLOAT;
    (to != Kind::F32 || components.iter().all(is_exact)).then_some(components)
}

fn bits(integer: f64) -> u32 {
    integer as i64 as u32
}

fn wrapped(kind: Kind, integer: i64) -> f64 {
    if kind == Kind::I32 { (integer as i32).into() } else { (integer as u32).into() }
}

fn unary(op: &str, kind: Kind, x: f64) -> f64 {
    match op {
        "!" => 1.0 - x,
        "~" => wrapped(kind, !(x as i64)),
        _ => binary("-", kind, 0.0, x),
    }
}

fn binary(op: &str, kind: Kind, x: f64, y: f64) -> f64 {
    let (a, b) = (x as i64, y as i64);
    let integer = match (op, kind) {
        ("==", _) => (x == y).into(),
        ("!=", _) => (x != y).into(),
        ("<", _) => (x < y).into(),
        ("<=", _) => (x <= y).into(),
        (">", _) => (x > y).into(),
        (">=", _) => (x >= y).into(),
        ("+", Kind::F32) => return x + y,
        ("-", Kind::F32) => return x - y,
        ("*", Kind::F32) => return x * y,
        ("/", Kind::F32) => return x / y,
        ("%", Kind::F32) => return x % y,
        ("+", _) => a + b,
        ("-", _) => a - b,
        ("*", _) => a.wrapping_mul(b),
        ("/", _) => a.checked_div(b).unwrap_or(a),
        ("%", _) => a.checked_rem(b).unwrap_or(0),
        ("&" | "&&", _) => a & b,
        ("|" | "||", _) => a | b,
        ("^", _) => a ^ b,
        ("<<", _) => a << (b % 32),
        (">>", _) => a >> (b % 32),
        _ => panic!("no operator {op}"),
    };
    wrapped(kind, integer)
}

fn convert(from: Kind, to: Kind, x: f64) -> f64 {
    match (from, to) {
        (_, Kind::Bool) => (x != 0.0).into(),
        (_, Kind::F32) => x,
        (Kind::F32, Kind::I32) => x.trunc().clamp(-2_147_483_648.0, 2_147_483_520.0),
        (Kind::F32, _) => x.trunc().clamp(0.0, 4_294_967_040.0),
        _ => wrapped(to, x as i64),
    }
}

fn bitcast(from: Kind, to: Kind, x: f64) -> Option<f64> {
    match (from, to) {
        // WGSL lets a zero have either sign.
        (Kind::F32, _) => (x != 0.0).then(|| wrapped(to, (x as f32).to_bits().into())),
        (_, Kind::F32) => Some(f32::from_bits(bits(x)).into()),
        _ => Some(wrapped(to, x as i64)),
    }
}

fn builtin(name: &str, kind: Kind, args: &[f64]) -> Option<f64> {
    let (x, word) = (args[0], bits(args[0]));
    let integer: i64 = match (name, args) {
        ("abs", _) if kind == Kind::F32 => return Some(x.abs()),
        ("min", &[_, y]) => return Some(x.min(y)),
        ("max", &[_, y]) => return Some(x.max(y)),
        ("clamp", &[_, low, high]) => return (kind != Kind::F32 || low <= high).then(|| x.max(low).min(high)),
        ("select", &[_, y, pick]) => return Some(if pick == 0.0 { x } else { y }),
        ("sign", _) => return Some(if x == 0.0 { 0.0 } else { x.signum() }),
        ("floor", _) => return Some(x.floor()),
        ("ceil", _) => return Some(x.ceil()),
        ("trunc", _) => return Some(x.trunc()),
        ("round", _) => return Some(x.round_ties_even()),
        ("fract", _) => return Some(x - x.floor()),
        ("saturate", _) => return Some(x.clamp(0.0, 1.0)),
        ("step", &[_, y]) => (x <= y).into(),
        ("abs", _) => (x as i64).abs(),
        ("countOneBits", _) => word.count_ones().into(),
        ("countLeadingZeros", _) => word.leading_zeros().into(),
        ("countTrailingZeros", _) => word.trailing_zeros().into(),
        ("reverseBits", _) => word.reverse_bits().into(),
        ("firstLeadingBit", _) => if x < 0.0 { !word } else { word }.checked_ilog2().map_or(-1, i64::from),
        ("firstTrailingBit", _) if word == 0 => -1,
        ("firstTrailingBit", _) => word.trailing_zeros().into(),
        ("extractBits", &[_, offset, count]) => {
            let (offset, count) = field(offset, count);
            let taken = (i64::from(word) >> offset) & ((1 << count) - 1);
            if kind == Kind::I32 && count > 0 && taken >> (count - 1) == 1 { taken - (1 << count) } else { taken }
        }
        ("insertBits", &[_, new, offset, count]) => {
            let (offset, count) = field(offset, count);
            let mask = ((1 << count) - 1) << offset;
            i64::from(word) & !mask | ((new as i64) << offset) & mask
        }
        _ => panic!("no built-in {name}"),
    };
    Some(wrapped(kind, integer))
}

fn field(offset: f64, count: f64) -> (u32, u32) {
    let offset = bits(offset).min(32);
    (offset, bits(count).min(32 - offset))
}

fn across_components(name: &str, kind: Kind, args: &[Vec<f64>]) -> Option<Vec<f64>> {
    let bytes = |arg: usize| {
        let signed = name.contains("I8");
        bits(args[arg][0]).to_le_bytes().map(|byte| if signed { f64::from(byte as i8) } else { f64::from(byte) })
    };
    let dot = |kind, a: &[f64], b: &[f64]| {
        a.iter().zip(b).fold(0.0, |sum, (&a, &b)| binary("+", kind, sum, binary("*", kind, a, b)))
    };
    let pack = |least: f64, most: f64| {
        f64::from(u32::from_le_bytes(std::array::from_fn(|component| {
            bits(args[0][component].clamp(least, most)) as u8
        })))
    };
    Some(vec![match name {
        "all" => args[0].iter().all(|&component| component != 0.0).into(),
        "any" => args[0].iter().any(|&component| component != 0.0).into(),
        "dot" => dot(kind, &args[0], &args[1]),
        "dot4I8Packed" | "dot4U8Packed" => dot(Kind::I32, &bytes(0), &bytes(1)),
        "pack4xI8" | "pack4xU8" => pack(f64::MIN, f64::MAX),
        "pack4xI8Clamp" => pack(-128.0, 127.0),
        "pack4xU8Clamp" => pack(0.0, 255.0),
        "unpack4xI8" | "unpack4xU8" => return Some(bytes(0).to_vec()),
        _ => return None,
    }])
}
