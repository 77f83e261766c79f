//! Keeps indices in range, and within WebGL 1's rule that an index is made of constants and loop counters.
//!
//! An index out of range selects the last element, as it does on the other backends.

use crate::glsl::analysis::Ranges;
use crate::glsl::tree::{Binary, Count, Expr, Math, Op, Program, Rewriter, Role, Scalar, Stmt, Type, VarId, walk};
use rustc_hash::FxHashMap;

/// Up to this many elements are told apart by a chain of `if`.
pub(super) const LONGEST_CHAIN: u32 = 4;
/// Up to this many are searched by one loop. For more, an outer loop finds the stretch to search.
const LONGEST_SEARCH: u32 = 32;
/// The most operations in a `let` that is written out to keep an index constant.
const LARGEST_DEFINITION: usize = 24;

pub(crate) fn run(program: &mut Program) {
    if !program.contains(|expr| expr.op == Op::Index) {
        return;
    }
    let indices = Indices::of(program);
    program.rewrite_stmts(&mut |cx, mut stmt| {
        let places = cx.places(&stmt);
        for (index, expr) in stmt.exprs_mut().enumerate() {
            if places.contains(&index) { indices.lower_indices(cx, expr) } else { indices.read(cx, expr) }
        }
        match stmt {
            Stmt::Assign { place, value } if indices.needs_search(cx, &place) => {
                let value = cx.save(value);
                indices.write(cx, place, &value);
            }
            Stmt::Call { function, mut args, result } => {
                let mut copies = Vec::new();
                for index in places {
                    if indices.needs_search(cx, &args[index]) {
                        let mut value = args[index].clone();
                        indices.read(cx, &mut value);
                        copies.push((std::mem::replace(&mut args[index], value.clone()), value));
                    }
                }
                cx.emit(Stmt::Call { function, args, result });
                for (place, value) in copies {
                    indices.write(cx, place, &value);
                }
            }
            other => cx.emit(other),
        }
    });
}

/// Emits the code for one outcome of a search.
pub(super) type Found<'a, T> = &'a mut dyn FnMut(&mut Rewriter, T);

#[derive(Default)]
pub(super) struct Indices {
    ranges: Ranges,
    /// Counters, and the variables that follow from them, in terms of counters alone.
    constants: FxHashMap<VarId, Expr>,
}

impl Indices {
    pub fn of(program: &Program) -> Self {
        let mut this = Self { ranges: Ranges::of_program(program), constants: FxHashMap::default() };
        if !program.abilities().dynamic_indexing {
            program.walk(&mut |stmt| this.note(program, stmt));
        }
        this
    }

    /// Skips the analysis if no uniform is indexed at run time.
    pub fn for_uniforms(program: &Program) -> Self {
        if program.contains(Expr::is_indexed_uniform) { Self::of(program) } else { Self::default() }
    }

    /// Takes a parameter for a counter if every call passes it a constant index.
    pub fn with_counted_parameters(program: &Program) -> Self {
        let mut this = Self { ranges: Ranges::empty(program), constants: FxHashMap::default() };
        for &parameter in program.functions.iter().flat_map(|function| &function.parameters) {
            if program[parameter].role == Role::Parameter && this.ranges.usage.is_fixed(parameter) {
                this.constants.insert(parameter, program.read(parameter));
            }
        }
        for function in program.functions.iter().rev() {
            walk(&function.body, &mut |stmt| {
                this.note(program, stmt);
                stmt.each_call(&mut |callee, args| {
                    for (parameter, arg) in program.functions[callee.0].parameters.iter().zip(args) {
                        if this.constant(arg).is_none() {
                            this.constants.remove(parameter);
                        }
                    }
                });
            });
        }
        this
    }

    fn note(&mut self, program: &Program, stmt: &Stmt) {
        match *stmt {
            Stmt::For { counter, .. } => {
                self.constants.insert(counter, program.read(counter));
            }
            Stmt::Declare { var, value: Some(ref value) } if self.ranges.usage.is_fixed(var) => {
                let Some(constant) = self.constant(value) else { return };
                let mut size = 0;
                constant.walk(&mut |_| size += 1);
                if size <= LARGEST_DEFINITION || program.proven_indices.contains_key(&var) {
                    self.constants.insert(var, constant);
                }
            }
            _ => {}
        }
    }

    /// The same value in a form that WebGL 1 accepts as an index, if it has one.
    pub fn constant(&self, expr: &Expr) -> Option<Expr> {
        match expr.op {
            Op::Var(var) => self.constants.get(&var).cloned(),
            Op::Literal(_)
            | Op::Unary(_)
            | Op::Binary(_)
            | Op::Select
            | Op::Convert
            | Op::Math(Math::Min | Math::Max | Math::Abs | Math::Floor)
                if expr.ty.components() == 1 && expr.ty.scalar().is_some() =>
            {
                let args = expr.args.iter().map(|arg| self.constant(arg)).collect::<Option<_>>()?;
                Some(Expr { op: expr.op.clone(), args, ty: expr.ty.clone(), span: expr.span })
            }
            _ => None,
        }
    }

    /// An `int` below `count`, which is constant if the index is.
    pub fn clamped(&self, cx: &mut Rewriter, index: Expr, count: u32) -> Expr {
        let (range, last) = (self.ranges.of(&index), f64::from(count - 1));
        if count == 1 {
            return Expr::int(0);
        }
        if let Some(only) = range.single() {
            return Expr::int(if only < 0.0 { last } else { only.min(last) } as i32);
        }
        let constant = self.constant(&index);
        if range.within(0.0, last) {
            return constant.unwrap_or(index).convert(Scalar::Int);
        }
        if cx.abilities().unsigned_integers {
            // As a `uint`, a negative index is above the last one too.
            let unsigned = index.convert(Scalar::Uint);
            return Expr::math(Math::Min, vec![unsigned, Expr::uint(count - 1)]).convert(Scalar::Int);
        }
        // By floats, which alone have `min`. Mesa's compiler for Mali-400 crashes on a uniform's index that has a `?:`.
        let is_constant = constant.is_some();
        let mut float = constant.unwrap_or(index).convert(Scalar::Float);
        if range.low < 0.0 {
            float = if is_constant { float } else { cx.save(float) };
            let past_last_if_negative = float.clone().binary(Binary::Multiply, Expr::float(-last as f32));
            float = Expr::math(Math::Max, vec![float, past_last_if_negative]);
        }
        Expr::math(Math::Min, vec![float, Expr::float(last as f32)]).convert(Scalar::Int)
    }

    /// Emits code that runs what `found` emits once, for a constant index that equals the clamped `index`.
    pub fn search(&self, cx: &mut Rewriter, index: Expr, count: u32, found: Found<Expr>) {
        if count > LONGEST_CHAIN {
            return self.search_by_loop(cx, index, count, found);
        }
        let index = cx.save(index);
        let mut arm = |element: u32| cx.nested(|cx| found(cx, Expr::int(element as i32)));
        let chain = (0..count - 1).rfold(arm(count - 1), |otherwise, element| {
            let test = index.clone().binary(Binary::Equal, Expr::int(element as i32));
            vec![Stmt::If { test, then: arm(element), otherwise }]
        });
        chain.into_iter().for_each(|stmt| cx.emit(stmt));
    }

    pub fn search_by_loop(&self, cx: &mut Rewriter, index: Expr, count: u32, found: Found<Expr>) {
        let index = self.clamped(cx, index, count);
        let index = if index.is_trivial() { index } else { cx.temporary("index", index) };
        let mut try_element = |cx: &mut Rewriter, element: Expr| {
            let test = element.clone().binary(Binary::Equal, index.clone());
            stop_at(cx, test, |cx| found(cx, element));
        };
        if count <= LONGEST_SEARCH {
            return cx.repeat(Count::up_to(count), try_element);
        }
        let stretch = count.isqrt();
        let whole = count - count % stretch;
        cx.repeat(Count { step: stretch.into(), ..Count::up_to(whole) }, |cx, first| {
            let test = index.clone().binary(Binary::Less, first.clone().binary(Binary::Add, Expr::int(stretch as i32)));
            stop_at(cx, test, |cx| {
                cx.repeat(Count::up_to(stretch), |cx, k| try_element(cx, first.binary(Binary::Add, k)))
            });
        });
        if whole < count {
            let then = cx.nested(|cx| cx.repeat(Count { start: whole.into(), ..Count::up_to(count) }, try_element));
            cx.emit(Stmt::when(index.binary(Binary::GreaterEqual, Expr::int(whole as i32)), then));
        }
    }

    fn is_searched(&self, program: &Program, access: &Expr) -> bool {
        !program.abilities().dynamic_indexing
            && access.op == Op::Index
            && !is_uniform_table(&access.args[0])
            && self.constant(&access.args[1]).is_none()
    }

    fn needs_search(&self, program: &Program, access: &Expr) -> bool {
        access.is_access() && (self.is_searched(program, access) || self.needs_search(program, &access.args[0]))
    }

    /// Lowers the indices along a chain of accesses, and clamps those that need no search.
    fn lower_indices(&self, cx: &mut Rewriter, access: &mut Expr) {
        if !access.is_access() {
            return self.read(cx, access);
        }
        self.lower_indices(cx, &mut access.args[0]);
        let ([base, index], Op::Index) = (&mut access.args[..], &access.op) else { return };
        self.read(cx, index);
        if is_uniform_table(base) {
            return;
        }
        let Some((_, count)) = base.ty.elements() else { return };
        let is_allowed = cx.abilities().dynamic_indexing || self.constant(index).is_some();
        if is_allowed || self.ranges.of(index).single().is_some() {
            *index = self.clamped(cx, index.take(), count);
        } else if index.as_var().is_none_or(|var| !self.ranges.usage.is_fixed(var)) {
            // The index is read again after the search, or a call, has assigned something.
            *index = cx.temporary("index", index.take());
        }
    }

    fn read(&self, cx: &mut Rewriter, expr: &mut Expr) {
        if !expr.is_access() {
            return expr.args.iter_mut().for_each(|arg| self.read(cx, arg));
        }
        self.lower_indices(cx, expr);
        if self.needs_search(cx, expr) {
            let mut base = &mut *expr;
            while base.is_access() {
                base = &mut base.args[0];
            }
            *base = cx.save(base.take());
            let result = cx.unassigned("element", expr.ty.clone()).at(expr.span);
            self.each_choice(cx, expr.take(), &mut |cx, value| cx.emit(Stmt::Assign { place: result.clone(), value }));
            *expr = result;
        }
    }

    fn write(&self, cx: &mut Rewriter, place: Expr, value: &Expr) {
        self.each_choice(cx, place, &mut |cx, place| cx.emit(Stmt::Assign { place, value: value.clone() }));
    }

    /// Searches for every run-time index of a chain, and gives `found` the chain with constant ones.
    fn each_choice(&self, cx: &mut Rewriter, mut access: Expr, found: Found<Expr>) {
        if !access.is_access() {
            return found(cx, access);
        }
        let searched = self.is_searched(cx, &access);
        // Chains inside chains would multiply the code.
        let search = if self.needs_search(cx, &access.args[0]) { Self::search_by_loop } else { Self::search };
        self.each_choice(cx, access.args[0].take(), &mut |cx, base| match base.ty.elements() {
            Some((_, count)) if searched => {
                search(self, cx, access.args[1].clone(), count, &mut |cx, index| found(cx, base.clone().index(index)));
            }
            _ => {
                let mut part = access.clone();
                part.args[0] = base;
                found(cx, part);
            }
        });
    }
}

/// Whether it is the array of a uniform's rows, whose indices the uniform passes have lowered already.
fn is_uniform_table(base: &Expr) -> bool {
    matches!((&base.op, &base.ty), (Op::Symbol(_), Type::Array(..)))
}

/// Emits `if (test) { ...; break; }`.
fn stop_at(cx: &mut Rewriter, test: Expr, build: impl FnOnce(&mut Rewriter)) {
    let mut then = cx.nested(build);
    then.push(Stmt::Break);
    cx.emit(Stmt::when(test, then));
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::{check, check_for, written};
    use tercet_shader_types::Target;

    #[test]
    fn a_short_array_or_a_vector_takes_a_chain() {
        check(
            run,
            "fn f(x: f32) -> f32 { let i = i32(x); let v = vec2(x, 1.0); return v[i]; }",
            "float element; if (i == 0) { element = v.x; } else { element = v.y; } return element;",
        );
    }

    #[test]
    fn a_longer_array_is_searched() {
        check(
            run,
            "fn f(x: f32) -> f32 { let i = i32(x); var a: array<f32, 8>; a[i] = x; return a[0]; }",
            "float t = float(i); int index = int(min(max(t, t * -7.0), 7.0));
             for (int k = 0; k < 8; k++) { if (k == index) { a[k] = x; break; } }",
        );
    }

    #[test]
    fn a_counter_needs_no_search() {
        check_for(
            Target::Glsl100,
            &[crate::glsl::passes::lowering::loops::run, run],
            "fn f(x: f32) -> f32 { var a: array<f32, 8>; for (var i = 0; i < 4; i++) { let j = i * 2; a[j] = x; } return a[0]; }",
            "a[i * 2] = x;",
        );
    }

    #[test]
    fn an_index_takes_one_min_unless_it_is_proven_in_range() {
        for (code, expected) in [
            ("for (var i = 0; i < u.count; i++) { s += u.table[i]; }", "vs_rows[int(min(float(i), 5.0)) + 1]"),
            ("s = u.table[joint];", "vs_rows[int(min(joint, 5.0))]"),
            ("s = u.table[vertex];", "vs_rows[int(min(float(vertex), 5.0))]"),
            ("s = u.table[vertex & 3u];", "vs_rows[int(abs(mod(float(vertex), 4.0)))]"),
            ("var k = 1; if joint > 2u { k = 5; } s = u.table[k];", "vs_rows[k]"),
        ] {
            let source = format!(
                "struct U {{ count: i32, table: array<vec4f, 6> }} @group(0) @binding(0) var<uniform> u: U;
                 @vertex fn v(@builtin(vertex_index) vertex: u32, @location(0) joint: u32) -> @builtin(position) vec4f {{
                     var s = vec4f(); {code} return s;
                 }}"
            );
            let glsl = written(Target::Glsl100, &source).unwrap().source;
            assert!(glsl.contains(expected), "{glsl}");
        }
    }

    #[test]
    fn later_dialects_clamp_what_may_be_out_of_range() {
        check_for(
            Target::Glsl300,
            &[run],
            "fn f(x: f32) -> f32 { let i = i32(x); var a: array<f32, 8>; a[i & 7] = x; return a[i]; }",
            "a[i & 7] = x; return a[int(min(uint(i), 7u))];",
        );
    }
}
