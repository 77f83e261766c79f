//! The operators and built-ins that naga folds, each in a form that is valid for any operands.
//!
//! In a form, `{T}` is the result's type, and these stand for new operands:
//!
//! | Letter | Operand |
//! |---|---|
//! | `T`, `S` | of the result's type; of its scalar |
//! | `F`, `I`, `U`, `B` | as many `f32`, `i32`, `u32` or `bool` as the result has components |
//! | `N` | as many of some number, the same throughout the form |
//! | `V`, `W` | a vector of the result's scalar, of one size throughout the form; a `bool` |
//! | `t`, `v` | like `T` and `V`, but made without arithmetic, so that a product stays exact |
//! | `u` | one `u32` |

use super::types::Scalar;

const NUMBERS: &[&str] = &[
    "($T + $T)",
    "($T - $T)",
    "($T * $t)",
    "($S + $T)",
    "($T - $S)",
    "($t * $S)",
    "abs($T)",
    "min($T, $T)",
    "max($T, $T)",
    "clamp($T, min($T, {T}(1)), max($T, {T}(2)))",
    "{T}($B)",
];

const FLOATS: &[&str] = &[
    "(-$T)",
    "($T / 2.0)",
    // With abstract integers, which must turn into floats.
    "($T / 2)",
    "(1 - $T)",
    "array($T, $T * 2)[1]",
    "($T % 2.0)",
    "floor($T)",
    "ceil($T)",
    "round($T)",
    "trunc($T)",
    "fract($T)",
    "sign($T)",
    "saturate($T)",
    "step($T, $T)",
    "fma($T, $t, $T)",
    "{T}($I % 8)",
    "{T}($U % 8)",
];

const INTEGERS: &[&str] = &[
    "($T & $T)",
    "($T | $T)",
    "($T ^ $T)",
    "(~$T)",
    "($T / (($T & {T}(7)) + 1))",
    "($T % (($T & {T}(7)) + 1))",
    "(($T & {T}(255)) << ($U % 20))",
    "($T >> ($U % 32))",
    "countOneBits($T)",
    "countLeadingZeros($T)",
    "countTrailingZeros($T)",
    "firstLeadingBit($T)",
    "firstTrailingBit($T)",
    "reverseBits($T)",
    "extractBits($T, $u % 17, $u % 17)",
    "insertBits($T, $T, $u % 17, $u % 17)",
    "{T}($F)",
];

const SIGNED: &[&str] = &["(-$T)", "sign($T)", "($T / (-2 - ($T & {T}(3))))", "($T % -3)", "{T}($U)"];

const BOOLS: &[&str] = &[
    "(!$T)",
    "($T & $T)",
    "($T | $T)",
    "($T == $T)",
    "($T != $T)",
    "($N == $N)",
    "($N != $N)",
    "(($N) < $N)",
    "($N <= $N)",
    "($N > $N)",
    "($N >= $N)",
    "{T}($N)",
];

/// Those whose result is exact, and so can be an operand.
pub fn exact(size: usize, scalar: Scalar) -> Vec<&'static str> {
    let of_scalar: &[&[&str]] = match scalar {
        Scalar::F32 => &[NUMBERS, FLOATS],
        Scalar::I32 => &[NUMBERS, INTEGERS, SIGNED],
        Scalar::U32 => &[NUMBERS, INTEGERS, &["{T}($I * 1i)"]],
        Scalar::Bool => &[BOOLS],
    };
    let of_size: &[&str] = match (size, scalar) {
        (1, Scalar::Bool) => &["all($V)", "any($V)", "($T && $T)", "($T || $T)"],
        (1, Scalar::F32) => &["dot($V, $v)", "select(1, $T, $W)", "max(-1, $T)", "(vec3(vec2(1, 2), $T).x / 2)"],
        // naga refuses a bare zero value as the operand of a packed product.
        (1, Scalar::I32) => &["dot($V, $v)", "dot4I8Packed($u | 0, $u | 0)"],
        (1, Scalar::U32) => &["dot($V, $v)", "dot4U8Packed($u | 0, $u | 0)"],
        (3, Scalar::F32) => &["cross($T, $t)", "faceForward($T, $T, $t)"],
        (_, Scalar::F32) => &["faceForward($T, $T, $t)"],
        _ => &[],
    };
    [&of_scalar.concat(), of_size, &["select($T, $T, $B)", "select($T, $T, $W)", "{T}($T)"]].concat()
}

/// Those of floats that are only close.
pub fn inexact(size: usize) -> Vec<&'static str> {
    let of_size: &[&str] = match size {
        1 => &["length($V)", "length($T)", "distance($V, $V)", "distance($T, $T)"],
        _ => &["normalize(abs($T) + 1)", "reflect($t, $t)", "refract(saturate($t), saturate($t), 0.5)"],
    };
    let of_any_size = [
        "($T / (abs($T) + 1))",
        "sin($t)",
        "cos($t)",
        "tan(fract($T))",
        "asin(fract($T))",
        "acos(fract($T))",
        "atan($T)",
        "atan2($t + 0.25, $t + 0.25)",
        "sinh($t)",
        "cosh($t)",
        "tanh($t)",
        "asinh($t)",
        "acosh(abs($t) + 1.5)",
        "atanh(fract($t))",
        "exp($t)",
        "exp2($t)",
        "log(abs($T) + 1)",
        "log2(abs($T) + 1)",
        "pow(abs($t) + 1, $t)",
        "sqrt(abs($T))",
        "inverseSqrt(abs($T) + 1)",
        "degrees($T)",
        "radians($T)",
    ];
    [of_size, &of_any_size].concat()
}
