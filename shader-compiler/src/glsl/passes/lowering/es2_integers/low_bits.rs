//! Masks, and other bit operations of which only the low bits can be set.
//!
//! The low bits of a sum, a product or a shift follow from the low bits of its operands. So `(index << 1u) & 2u` needs
//! no wide arithmetic, although `index << 1u` may not be small.

use super::fact::LIMIT;
use super::operators::{floor, generic, is_run_of_ones, masked, modulo, sealed};
use super::value::{Form, Value, call, scatter, whole_part};
use super::widths::Node;
use crate::glsl::analysis::Range;
use crate::glsl::tree::{Binary, Expr, Math, Op, Rewriter, Scalar, Type};

/// A wide integer's low half is right modulo this.
const LARGEST_MODULUS: f64 = 65536.0;
/// The product of two numbers below this is small.
const LARGEST_FACTOR: f64 = 4096.0;
/// Past this many groups of four bits, the general helpers cost no more.
const MOST_NIBBLES: u32 = 3;

/// Lowers an operand with all its bits.
pub(super) type Lower<'a> = &'a dyn Fn(&mut Rewriter, &Expr, &Node) -> Value;

/// Nothing if the operation is not one of these.
pub(super) fn lower(cx: &mut Rewriter, expr: &Expr, node: &Node, in_full: Lower) -> Option<Form> {
    let Op::Binary(op) = expr.op else { return None };
    if !expr.ty.is_integer() || !node.fact.is_small() || !node.fact.is_non_negative() {
        return None;
    }
    let mut low_bits = LowBits { cx, in_full };
    if let Some((side, mask)) = field(op, expr) {
        let residue = low_bits.operand(expr, node, side, (mask + 1).next_power_of_two().into());
        let is_field = mask & 1 == 1 && residue.range.within(0.0, mask.into());
        let value = if is_field { residue.value } else { masked(residue.value, mask) };
        return Some(Form::Whole(value.splat(expr.ty.components())));
    }
    if !matches!(op, Binary::And | Binary::InclusiveOr | Binary::ExclusiveOr) {
        return None;
    }
    if op != Binary::And && shares_no_bit(expr, node) {
        let [a, b] = [0, 1].map(|side| sealed(in_full(cx, &expr.args[side], &node.args[side]).narrowed(cx).whole()));
        return Some(Form::Whole(a.binary(Binary::Add, b)));
    }
    let bits = u32::BITS - (node.fact.proven.high as u32).leading_zeros();
    if bits > 4 * MOST_NIBBLES {
        return None;
    }
    let modulus = f64::from(bits.max(1)).exp2();
    let [a, b] = [0, 1].map(|side| low_bits.operand(expr, node, side, modulus));
    if bits <= 1 {
        return Some(Form::Whole(on_bits(op, a.reduced(modulus).value, b.reduced(modulus).value)));
    }
    let pairs = scatter(cx, a.value).into_iter().zip(scatter(cx, b.value));
    let components = pairs.map(|(a, b)| by_nibbles(cx, op, a, b, bits)).collect();
    Some(Form::Whole(Expr::construct(expr.ty.with_scalar(Scalar::Float), components)))
}

/// If the operation keeps one run of bits from the low half of an operand: which operand, and the mask.
fn field(op: Binary, expr: &Expr) -> Option<(usize, u32)> {
    let constant = |side: usize| expr.args[side].as_number().filter(|&number| number >= 1.0);
    let (side, mask) = match op {
        Binary::And => [0, 1].into_iter().find_map(|side| Some((side, constant(1 - side)?)))?,
        Binary::Modulo if expr.ty.scalar() == Some(Scalar::Uint) => {
            (0, constant(1).filter(|&divisor| (divisor as u32).is_power_of_two())? - 1.0)
        }
        _ => return None,
    };
    (mask < LARGEST_MODULUS && is_run_of_ones(mask as u32)).then_some((side, mask as u32))
}

/// Whether one operand lies below the lowest bit of the other, as in `row << 4u | column`.
fn shares_no_bit(expr: &Expr, node: &Node) -> bool {
    let is_below = |side: usize| {
        let unit = f64::from(trailing_zeros(&expr.args[1 - side])).exp2();
        node.args[side].fact.proven.high < unit
    };
    node.args.iter().all(|arg| arg.fact.is_small() && arg.fact.is_non_negative()) && (is_below(0) || is_below(1))
}

/// How many of the lowest bits are plainly zero.
fn trailing_zeros(expr: &Expr) -> u32 {
    let of = |side: usize| trailing_zeros(&expr.args[side]);
    let zeros = match expr.op {
        _ if let Some(number) = expr.as_number() => (number as i64).trailing_zeros(),
        Op::Binary(Binary::ShiftLeft) => of(0) + expr.args[1].as_number().map_or(0, |count| count as u32 % 32),
        Op::Binary(Binary::Multiply) => of(0) + of(1),
        Op::Binary(Binary::And) => of(0).max(of(1)),
        Op::Binary(Binary::InclusiveOr | Binary::ExclusiveOr) => of(0).min(of(1)),
        _ => 0,
    };
    zeros.min(u32::BITS)
}

/// On floats that are 0 or 1.
fn on_bits(op: Binary, a: Expr, b: Expr) -> Expr {
    match op {
        Binary::And => a.binary(Binary::Multiply, b),
        Binary::InclusiveOr => Expr::math(Math::Max, vec![a, b]),
        _ => sealed(a.binary(Binary::Subtract, b)),
    }
}

/// The lowest `bits` of the operation on two scalars.
fn by_nibbles(cx: &mut Rewriter, op: Binary, a: Expr, b: Expr, bits: u32) -> Expr {
    let operands = [a, b].map(|operand| cx.save(operand));
    let terms = (0..bits).step_by(4).map(|first| {
        let worth = |bit: u32| Expr::float(if bit < bits { (1 << bit) as f32 } else { 0.0 });
        let [a, b] = operands.clone().map(|operand| call(cx, "tc_nibble", vec![operand, worth(first)], Type::vec(4)));
        let weights = Expr::construct(Type::vec(4), (first..first + 4).map(worth).collect());
        Expr::new(Op::Math(Math::Dot), vec![on_bits(op, a, b), weights], Type::FLOAT)
    });
    terms.reduce(|sum, term| sum.binary(Binary::Add, term)).unwrap_or(Expr::float(0.0))
}

/// A float that holds a whole number exactly, and equals some integer modulo a power of two.
struct Residue {
    value: Expr,
    /// Holds zero, and any sum of some of the value's terms.
    range: Range,
}

impl Residue {
    /// From zero to below the modulus.
    fn reduced(self, modulus: f64) -> Self {
        if let Some(number) = self.value.as_number() {
            let number = number.rem_euclid(modulus);
            return Self { value: Expr::number(number, &self.value.ty), range: Range::new(0.0, number) };
        }
        if self.range.within(0.0, modulus - 1.0) {
            return self;
        }
        Self { value: modulo(self.value, modulus as f32), range: Range::new(0.0, modulus - 1.0) }
    }
}

struct LowBits<'a, 'p> {
    cx: &'a mut Rewriter<'p>,
    in_full: Lower<'a>,
}

impl LowBits<'_, '_> {
    fn operand(&mut self, expr: &Expr, node: &Node, index: usize, modulus: f64) -> Residue {
        self.residue(&expr.args[index], &node.args[index], modulus)
    }

    fn residue(&mut self, expr: &Expr, node: &Node, modulus: f64) -> Residue {
        match expr.op {
            Op::Binary(Binary::ShiftRight)
                if !node.args[0].fact.is_small()
                    && let Some(unit) = expr.args[1].as_number().map(f64::exp2)
                    && unit * modulus <= LARGEST_MODULUS =>
            {
                let Residue { value, range } = self.operand(expr, node, 0, unit * modulus);
                let value = floor(value.binary(Binary::Divide, Expr::float(unit as f32)));
                Residue { value, range: Range::new((range.low / unit).floor(), (range.high / unit).floor()) }
            }
            _ if node.fact.is_small() => self.computed_in_full(expr, node),
            Op::Binary(op @ (Binary::Add | Binary::Subtract)) => self.arithmetic(op, expr, node, modulus),
            Op::Binary(Binary::Multiply) if modulus <= LARGEST_FACTOR => {
                self.arithmetic(Binary::Multiply, expr, node, modulus)
            }
            Op::Binary(Binary::ShiftLeft) => self.shifted_left(expr, node, modulus),
            Op::Convert | Op::Bitcast if expr.args[0].ty.is_integer() => self.operand(expr, node, 0, modulus),
            Op::Convert if expr.args[0].ty.scalar() == Some(Scalar::Float) => {
                let float = (self.in_full)(self.cx, &expr.args[0], &node.args[0]);
                Residue { value: whole_part(self.cx, float, &expr.ty), range: Range::of_type(&expr.ty) }
            }
            Op::Construct => {
                let parts: Vec<Residue> =
                    (0..expr.args.len()).map(|at| self.operand(expr, node, at, modulus)).collect();
                let range = parts.iter().fold(Range::new(0.0, 0.0), |all, part| all.union(part.range));
                let parts = parts.into_iter().map(|part| part.value).collect();
                Residue { value: Expr::construct(expr.ty.with_scalar(Scalar::Float), parts), range }
            }
            _ => self.computed_in_full(expr, node),
        }
    }

    fn computed_in_full(&mut self, expr: &Expr, node: &Node) -> Residue {
        let value = (self.in_full)(self.cx, expr, node);
        if node.fact.is_small() && !value.is_wide() {
            return Residue { value: value.whole(), range: node.fact.partial_sums };
        }
        let halves = value.map_components(self.cx, |component, cx| component.wide(cx).component(0));
        let value = Expr::construct(expr.ty.with_scalar(Scalar::Float), halves);
        Residue { value, range: Range::new(0.0, LARGEST_MODULUS - 1.0) }
    }

    /// Reduces the operands only as far as it takes to keep the result small.
    fn arithmetic(&mut self, op: Binary, expr: &Expr, node: &Node, modulus: f64) -> Residue {
        let range_of = |a: &Residue, b: &Residue| match op {
            Binary::Add => a.range.combine(b.range, |a, b| a + b),
            Binary::Subtract => a.range.combine(b.range, |a, b| a - b),
            _ => a.range.combine(b.range, |a, b| a * b),
        };
        let [mut a, mut b] = [0, 1].map(|side| self.operand(expr, node, side, modulus));
        while !range_of(&a, &b).within(-LIMIT, LIMIT) {
            if a.range.magnitude() >= b.range.magnitude() {
                a = a.reduced(modulus);
            } else {
                b = b.reduced(modulus);
            }
        }
        Residue { range: range_of(&a, &b), value: a.value.binary(op, b.value) }
    }

    /// A power of two changes only the exponent, so the product is exact however large it is.
    fn shifted_left(&mut self, expr: &Expr, node: &Node, modulus: f64) -> Residue {
        let mut shifted = self.operand(expr, node, 0, modulus);
        let count = self.operand(expr, node, 1, 32.0).reduced(32.0);
        // Any longer shift also leaves only zeros.
        let longest = count.range.high.min(modulus.log2().round());
        let factor = match count.value.as_number() {
            Some(_) => Expr::float(longest.exp2() as f32),
            None => generic(
                self.cx,
                "tc_power",
                vec![Expr::math(Math::Min, vec![count.value, Expr::float(longest as f32)])],
            ),
        };
        // VideoCore IV rounds down by way of an `i32`.
        if shifted.range.magnitude() * longest.exp2() > f64::from(i32::MAX) {
            shifted = shifted.reduced(modulus);
        }
        let range = shifted.range.combine(Range::new(1.0, longest.exp2()), |a, b| a * b);
        Residue { value: shifted.value.binary(Binary::Multiply, factor), range }
    }
}
