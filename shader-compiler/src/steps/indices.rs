//! Makes an index out of range select the last element, as it does on the GLSL targets.
//!
//! WGSL allows any element or zero there, and drivers give both.

use super::min_max::MinMax;
use super::{Input, Rewrite};
use crate::diagnostic::Result;
use crate::ir::Maxima;
use crate::syntax::Operands;
use naga::valid::FunctionInfo;
use naga::{ArraySize, Expression, Function, Handle, Module, Scalar, TypeInner};
use std::cell::{LazyCell, OnceCell};

pub(super) fn clamp(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let valid = unit.validated()?;
    let operands = LazyCell::new(|| Operands::new(&unit.document));
    let mut clamps = Vec::new();
    for (function, info) in valid.functions() {
        let indexing = Indexing::new(&valid.module, function, info);
        for (access, expression) in function.expressions.iter() {
            if let Some(length) = indexing.length_to_check(access)
                && let Some(index) = operands.last(expression, function.expressions.get_span(access))
            {
                let is_unsigned = match *expression {
                    Expression::Access { index, .. } => indexing.inner(index).scalar() == Some(Scalar::U32),
                    _ => false,
                };
                clamps.push((index, length, is_unsigned));
            }
        }
    }
    if clamps.is_empty() {
        return Ok(());
    }
    let min = MinMax::new(&valid.module).unsigned_min(rewrite);
    for (index, length, is_unsigned) in clamps {
        let last = match length {
            Length::Fixed(length) => format!("{}u", length - 1),
            Length::Bound(length) => format!("{length} - 1u"),
        };
        // As a `u32`, a negative index is above the last one too.
        let (open, close) = if is_unsigned { ("", "") } else { ("u32(", ")") };
        rewrite.enclose(index, &format!("{min}({open}"), &format!("{close}, {last})"));
    }
    Ok(())
}

/// Of an array, a matrix or a vector.
pub(super) enum Length {
    Fixed(u32),
    /// It depends on the buffer that is bound. This expression gives it, and it is at least 1.
    Bound(String),
}

/// The accesses of one function.
pub(super) struct Indexing<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub info: &'a FunctionInfo,
    maxima: OnceCell<Maxima>,
}

impl<'a> Indexing<'a> {
    pub fn new(module: &'a Module, function: &'a Function, info: &'a FunctionInfo) -> Self {
        Self { module, function, info, maxima: OnceCell::new() }
    }

    pub fn inner(&self, value: Handle<Expression>) -> &'a TypeInner {
        self.info[value].ty.inner_with(&self.module.types)
    }

    /// The length of what `access` indexes, if it is an access whose index may be out of range.
    pub fn length_to_check(&self, access: Handle<Expression>) -> Option<Length> {
        let (base, maximum) = match self.function.expressions[access] {
            Expression::Access { base, index } => {
                (base, self.maxima.get_or_init(|| Maxima::new(self.module, self.function, self.info)).of(index))
            }
            Expression::AccessIndex { base, index } => (base, index),
            _ => return None,
        };
        let length = match *self.pointee(base) {
            TypeInner::Vector { size, .. } | TypeInner::ValuePointer { size: Some(size), .. } => size as u32,
            TypeInner::Matrix { columns, .. } => columns as u32,
            TypeInner::Array { size: ArraySize::Constant(length), .. } => length.get(),
            TypeInner::Array { .. } if maximum > 0 => {
                return Some(Length::Bound(format!("arrayLength(&{})", self.global_path(base)?)));
            }
            _ => return None,
        };
        (maximum >= length).then_some(Length::Fixed(length))
    }

    /// What follows a value, or a reference, to select its member or element `index`.
    pub fn selector(&self, base: Handle<Expression>, index: u32) -> Option<String> {
        match self.pointee(base) {
            TypeInner::Struct { members, .. } => Some(format!(".{}", members[index as usize].name.as_ref()?)),
            _ => Some(format!("[{index}]")),
        }
    }

    fn pointee(&self, value: Handle<Expression>) -> &'a TypeInner {
        match self.inner(value) {
            TypeInner::Pointer { base, .. } => &self.module.types[*base].inner,
            other => other,
        }
    }

    /// Spells a global or a member of one. No parameter can point to storage, so that is where such an array is.
    fn global_path(&self, pointer: Handle<Expression>) -> Option<String> {
        match self.function.expressions[pointer] {
            Expression::GlobalVariable(global) => self.module.global_variables[global].name.clone(),
            Expression::AccessIndex { base, index } => Some(self.global_path(base)? + &self.selector(base, index)?),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, rewritten, try_step};
    use super::clamp;
    use crate::options::Settings;

    fn shader(body: &str) -> String {
        format!(
            "struct List {{ count: u32, items: array<mat2x3f> }} @group(0) @binding(0) var<storage> list: List;
            fn bump(i: ptr<function, i32>) {{ *i += 9; }}
            fn f(i: i32, n: u32) {{ var a: array<u32, 8>; {body} }}"
        )
    }

    #[test]
    fn each_index_of_a_chain_is_clamped() {
        check(
            clamp,
            &shader("let p = &list.items; let x = p[a[n]][i][n] + p[3][1].z;"),
            "p[min(a[min(n, 7u)], arrayLength(&list.items) - 1u)][min(u32(i), 1u)][min(n, 2u)]
                + p[min(u32(3), arrayLength(&list.items) - 1u)][1].z",
        );
    }

    #[test]
    fn an_index_that_is_plainly_in_range_is_left() {
        for body in [
            "a[7] = a[n % 8] + a[i & 7] + a[min(n, 7)] + a[clamp(i, 0, 7)] + u32(list.items[0][1].x);",
            "a[(n & 1) * 4 + n % 4] = a[select(1, 2, i > 0)] + a[u32(i > 0)];",
            "for (var j = 0; j < 4; j++) { for (var k = 0u; k <= min(n, 1); k += 1) { a[j * 2 + i32(k)] = 1; } }",
        ] {
            assert_eq!(rewritten(clamp, &shader(body)), None, "{body}");
        }
    }

    #[test]
    fn an_index_that_only_seems_in_range_is_clamped() {
        for body in [
            "a[i % 8] = 1;",
            "a[min(i, 7)] = 1;",
            "a[clamp(i, -1, 7)] = 1;",
            "a[n % 8 - 1] = 1;",
            "for (var j = 0; j <= 8; j++) { a[j] = 1; }",
            "for (var j = -1; j < 8; j++) { a[j] = 1; }",
            "for (var j = i; j < 8; j++) { a[j] = 1; }",
            "for (var j = 0; j < 8; j++) { bump(&j); a[j] = 1; }",
            "for (var j = 0; j < 8; j++) { j += 2; a[j] = 1; }",
            "var j = 0; let first = j; for (; first < 8; j++) { a[j] = 1; }",
            "var j = 0; for (; j < 8; j++) {} a[j] = 1;",
        ] {
            check(clamp, &shader(body), "7u)] = 1;");
        }
    }

    #[test]
    fn clamps_that_nest_too_deep_for_naga_are_a_limit() {
        let source = shader(&format!("var b: array<i32, 2>; _ = {}i{};", "b[".repeat(90), "]".repeat(90)));
        let on_a_deep_stack = std::thread::Builder::new().stack_size(crate::limits::STACK_BYTES);
        let step = move || try_step(clamp, &source, &Settings::new()).unwrap_err().code().to_owned();
        assert_eq!(on_a_deep_stack.spawn(step).unwrap().join().unwrap(), "limit");
    }

    #[test]
    fn an_entry_point_may_be_called_min() {
        let source = shader("a[n] = 1;") + "@compute @workgroup_size(1) fn min() {}";
        check(clamp, &source, "a[tercet_min(n, 7u)] = 1;");
    }
}
