//! Finds the texture coordinates that the vertex stage can compute, and warns of those that are left at 16 bits.
//!
//! A Mali-400 can read a varying at full precision if it goes straight into a sampling, after inlining: a whole `vec2`,
//! or an aligned pair of a larger one. Any other coordinate passes through a 16-bit register.
//!
//! Interpolation commutes with a function that is affine in the varyings, so such a coordinate can be a varying of its
//! own. Stages are compiled apart, so this only writes down its value: the backend edits both when it pairs them.

use super::{CODE, Verdict};
use crate::glsl::analysis::{Usage, called};
use crate::glsl::diagnostic::GlslDiagnostic;
use crate::glsl::print;
use crate::glsl::tree::{
    Binary, Count, Expr, FunctionId, Math, Op, Program, Role, Span, Stmt, Type, VarId, walk, walk_exprs, walk_mut,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use tercet_shader_types::Profile;
use tercet_shader_types::glsl::Coordinate;

const VARYING: &str = "v_location";
const READER: &str = "tc_read";
/// Writing variables out can double an expression's size with each, so a coordinate may take only this many steps.
const MOST_STEPS: u32 = 200;
/// A loop with more iterations has more taps than any GPU has varyings for.
const MOST_TAPS: usize = 32;
/// No GLSL has these, so they can mark where an expression is printed.
const OPEN: &str = "\u{1}";
const CLOSE: &str = "\u{2}";

/// A place that gives a sampling its coordinate.
struct Site<'a> {
    expr: &'a Expr,
    sampling: Span,
    /// None unless it is affine in the varyings.
    taps: Option<Taps>,
}

/// A coordinate in varyings and uniforms alone.
struct Taps {
    /// That of the loop in which it changes, with its value in each iteration.
    counter: Option<(VarId, Vec<Expr>)>,
    /// One for each iteration.
    values: Vec<String>,
    uniforms: Vec<String>,
}

pub(super) fn find(lowered: &Program, source: &str, verdict: &mut Verdict) {
    if verdict.samplings.is_empty() {
        return;
    }
    let room = 2 * Profile::Mali400.budget().varying_rows.saturating_sub(lowered.interface.varying_rows) as usize;
    let (mut values, mut uniforms) = (BTreeSet::new(), BTreeSet::new());
    let mut movable = Vec::new();
    for Site { expr, sampling, taps } in Values::of(lowered).sites(&verdict.samplings) {
        let (why, help) = match taps {
            Some(taps) if values.len() + taps.values.iter().filter(|&it| !values.contains(it)).count() <= room => {
                values.extend(taps.values.iter().cloned());
                uniforms.extend(taps.uniforms.iter().cloned());
                movable.push((expr, taps));
                continue;
            }
            Some(_) => ("no varying is left to carry it", "use fewer varyings or samplings"),
            None => (
                "the fragment stage computes it",
                "make it a varying, or a sum of varyings times uniforms, which the vertex stage then computes",
            ),
        };
        let message = format!("with 16-bit floats, this coordinate has 11 bits, because {why}");
        let warning = GlslDiagnostic::new(CODE, sampling, message).label("may be off by half a texel in 1024");
        verdict.warnings.push(warning.help(help));
    }
    if !movable.is_empty() {
        verdict.stored.coordinates = locate(lowered, source, &movable).unwrap_or_default();
        verdict.stored.uniforms = uniforms.into_iter().collect();
    }
}

/// What is known to be in variables.
struct Values<'a> {
    program: &'a Program,
    /// Of each variable that is never assigned: its value, or for a parameter the argument of each call.
    given: FxHashMap<VarId, Vec<&'a Expr>>,
    /// By counter.
    loops: FxHashMap<VarId, (Count, &'a [Stmt])>,
    samplings: Vec<&'a Expr>,
}

impl<'a> Values<'a> {
    fn of(program: &'a Program) -> Self {
        let mut this =
            Self { program, given: FxHashMap::default(), loops: FxHashMap::default(), samplings: Vec::new() };
        for (function, _) in program.functions.iter().zip(called(program)).filter(|(_, is_called)| *is_called) {
            walk(&function.body, &mut |stmt| this.note(stmt));
        }
        let usage = Usage::of(program);
        this.given.retain(|&var, _| usage.is_fixed(var) && !matches!(program[var].role, Role::InOut | Role::Out));
        this
    }

    fn note(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Declare { var, value: Some(value) } => self.given.entry(*var).or_default().push(value),
            Stmt::For { counter, count, body } => _ = self.loops.insert(*counter, (*count, body)),
            Stmt::Call { function, args, .. } => self.note_call(*function, args),
            _ => {}
        }
        for expr in stmt.exprs() {
            expr.walk(&mut |part| match &part.op {
                Op::Call(function) => self.note_call(*function, &part.args),
                Op::Named(name) if name.starts_with(READER) => self.samplings.push(part),
                _ => {}
            });
        }
    }

    fn note_call(&mut self, function: FunctionId, args: &'a [Expr]) {
        for (&parameter, arg) in self.program.functions[function.0].parameters.iter().zip(args) {
            self.given.entry(parameter).or_default().push(arg);
        }
    }

    /// The coordinates of the samplings at `spans` that are not yet read at full precision.
    fn sites(&self, spans: &[Span]) -> Vec<Site<'a>> {
        let spans: FxHashSet<_> = spans.iter().map(|span| span.to_range()).collect();
        let samplings = self.samplings.iter().filter(|read| spans.contains(&read.span.to_range()));
        let mut pending: Vec<(&'a Expr, Span)> = samplings.rev().map(|read| (&read.args[0], read.span)).collect();
        let (mut sites, mut followed) = (Vec::new(), FxHashSet::default());
        while let Some((expr, sampling)) = pending.pop() {
            // A function that is called with several coordinates gets each from its caller.
            if let Some(var) = expr.as_var()
                && let Some(given) = self.given.get(&var)
            {
                if followed.insert(var) {
                    pending.extend(given.iter().rev().map(|&value| (value, sampling)));
                }
                continue;
            }
            let value = self.expand(expr, &mut { MOST_STEPS });
            if !value.as_ref().is_some_and(|value| is_direct(value) || value.is_constant()) {
                sites.push(Site { expr, sampling, taps: value.and_then(|value| self.taps(expr, value)) });
            }
        }
        sites
    }

    /// `value` is the expansion of `site`, and may read the counter of one loop around it.
    fn taps(&self, site: &Expr, value: Expr) -> Option<Taps> {
        if !varies(&value)? {
            return None;
        }
        let mut counters = BTreeSet::new();
        value.each_var(&mut |var| _ = counters.insert(var));
        let Some(counter) = counters.pop_first() else {
            let (text, uniforms) = written_out(self.program, value)?;
            return Some(Taps { counter: None, values: vec![text], uniforms });
        };
        let ((count, body), ty) = (self.loops[&counter], &self.program[counter].ty);
        let mut is_in_scope = false;
        walk_exprs(body, &mut |expr| is_in_scope |= std::ptr::eq(expr, site));
        let (low, high) = count.limits(ty);
        let numbers = (0..=MOST_TAPS).map(|iteration| count.start + iteration as f64 * count.step);
        let numbers: Vec<_> = numbers.filter(|it| (low..=high).contains(it)).map(|it| Expr::number(it, ty)).collect();
        if !is_in_scope || !counters.is_empty() || !ty.is_integer() || !(1..=MOST_TAPS).contains(&numbers.len()) {
            return None;
        }
        let (mut values, mut uniforms) = (Vec::new(), Vec::new());
        for number in &numbers {
            let mut tap = value.clone();
            tap.walk_mut(&mut |part| {
                if part.as_var().is_some() {
                    *part = number.clone();
                }
            });
            let (text, read) = written_out(self.program, tap)?;
            values.push(text);
            uniforms.extend(read);
        }
        Some(Taps { counter: Some((counter, numbers)), values, uniforms })
    }

    /// The expression that gives `expr` its value, past variables, members and calls.
    fn source(&self, expr: &'a Expr, steps: &mut u32) -> Option<&'a Expr> {
        *steps = steps.checked_sub(1)?;
        let next = match expr.op {
            Op::Var(var) if !self.loops.contains_key(&var) => match self.given.get(&var)?[..] {
                [only] => only,
                _ => return None,
            },
            Op::Member(index) => {
                let whole = self.source(&expr.args[0], steps)?;
                whole.args.get(index).filter(|_| whole.op == Op::Construct)?
            }
            Op::Call(function) => {
                let (last, before) = self.program.functions[function.0].body.split_last()?;
                let Stmt::Return(Some(result)) = last else { return None };
                before.iter().all(|stmt| matches!(stmt, Stmt::Declare { .. })).then_some(result)?
            }
            _ => return Some(expr),
        };
        self.source(next, steps)
    }

    /// `expr` without any of the author's names, but for loop counters.
    fn expand(&self, expr: &'a Expr, steps: &mut u32) -> Option<Expr> {
        let expr = self.source(expr, steps)?;
        let mut args = expr.args.iter().map(|arg| self.expand(arg, steps)).collect::<Option<Vec<_>>>()?;
        Some(match expr.op {
            Op::Swizzle(picked) => args.remove(0).swizzle(&picked[..expr.ty.components().into()]),
            _ => Expr::new(expr.op.clone(), args, expr.ty.clone()),
        })
    }
}

fn is_varying(expr: &Expr) -> bool {
    matches!(&expr.op, Op::Symbol(name) if name.starts_with(VARYING))
}

fn is_direct(value: &Expr) -> bool {
    is_varying(value) || matches!(value.op, Op::Swizzle([0, 1, ..] | [2, 3, ..])) && is_varying(&value.args[0])
}

/// Whether the value depends on varyings. None unless it is affine in them, and made of GLSL's own operations.
fn varies(value: &Expr) -> Option<bool> {
    let operands = value.args.iter().map(varies).collect::<Option<Vec<bool>>>()?;
    let any = operands.contains(&true);
    let is_affine = match &value.op {
        Op::Symbol(_) => return Some(is_varying(value)),
        _ if matches!(value.ty, Type::Struct(_) | Type::Array(..)) => false,
        Op::Literal(_) | Op::Var(_) | Op::Zero | Op::Construct | Op::Swizzle(_) | Op::Unary(_) => true,
        Op::Binary(Binary::Add | Binary::Subtract) => true,
        Op::Binary(Binary::Multiply) | Op::Math(Math::Dot) => operands.contains(&false),
        Op::Binary(Binary::Divide) | Op::Index => !operands[1],
        Op::Select => !operands[0],
        Op::Math(Math::Mix) => !operands[2] || !operands[0] && !operands[1],
        Op::Binary(_) | Op::Math(_) | Op::Convert | Op::All | Op::Any => !any,
        _ => false,
    };
    is_affine.then_some(any)
}

/// The text of `value` without macros, and the uniforms that it reads. None if it reads what a vertex stage cannot.
fn written_out(program: &Program, mut value: Expr) -> Option<(String, Vec<String>)> {
    let (mut uniforms, mut is_readable) = (Vec::new(), true);
    value.walk_mut(&mut |part| {
        let Op::Symbol(name) = &part.op else { return };
        if is_varying(part) {
            return;
        }
        let name = name.clone();
        let texts = program.helpers.needed_by([&*name]);
        is_readable &= !texts.is_empty();
        for text in texts {
            if let Some(meaning) = text.strip_prefix(&format!("#define {name} ")) {
                part.op = Op::Symbol(meaning.into());
            } else if let Some(uniform) = text.strip_prefix("uniform ").and_then(|rest| rest.strip_suffix(';')) {
                uniforms.push(uniform.trim_start_matches("highp ").to_owned());
            } else {
                is_readable = false;
            }
        }
    });
    is_readable.then(|| (print::alone(program, &value), uniforms))
}

/// Finds the sites in `source`, by printing the program again with a mark around each.
fn locate(lowered: &Program, source: &str, sites: &[(&Expr, Taps)]) -> Option<Vec<Coordinate>> {
    let text = print::run(&marked(lowered, sites));
    let opening = format!("{OPEN}(");
    let mut pieces = text.split(&opening);
    let mut plain = pieces.next()?.to_owned();
    let mut coordinates = Vec::new();
    for piece in pieces {
        let (expr, rest) = piece.split_once(&format!(", {CLOSE}"))?;
        let (mark, rest) = rest.split_once(')')?;
        let (index, counter) = mark.split_once(", ").unwrap_or((mark, ""));
        let (_, taps) = sites.get(index.parse::<usize>().ok()?)?;
        let numbers = taps.counter.iter().flat_map(|(_, numbers)| &numbers[..numbers.len() - 1]);
        let conditions = numbers.map(|number| format!("{counter} == {}", print::alone(lowered, number))).collect();
        let (start, end) = (plain.len() as u32, (plain.len() + expr.len()) as u32);
        coordinates.push(Coordinate { start, end, values: taps.values.clone(), conditions });
        plain.extend([expr, rest]);
    }
    (plain == source).then_some(coordinates)
}

/// A copy in which each site is a call of [`OPEN`], with the site, [`CLOSE`] and its index, and its counter.
fn marked(lowered: &Program, sites: &[(&Expr, Taps)]) -> Program {
    let addresses = |program: &Program| {
        let mut addresses = Vec::new();
        program.walk_exprs(&mut |expr| addresses.push(std::ptr::from_ref(expr)));
        addresses
    };
    let mut copy = lowered.clone();
    let twins: FxHashMap<_, _> = addresses(lowered).into_iter().zip(addresses(&copy)).collect();
    let twin = |(index, &(site, _)): (usize, &(&Expr, Taps))| (twins[&std::ptr::from_ref(site)], index);
    let indices: FxHashMap<_, _> = sites.iter().enumerate().map(twin).collect();
    let mut mark = |expr: &mut Expr| {
        let Some(&index) = indices.get(&std::ptr::from_ref(expr)) else { return };
        let mut args = vec![expr.take(), Expr::symbol(&format!("{CLOSE}{index}"), Type::Opaque)];
        args.extend(sites[index].1.counter.as_ref().map(|&(counter, _)| lowered.read(counter)));
        *expr = Expr::named(OPEN, args, Type::vec(2));
    };
    for function in &mut copy.functions {
        walk_mut(&mut function.body, &mut |stmt| stmt.walk_exprs_mut(&mut mark));
    }
    copy
}
