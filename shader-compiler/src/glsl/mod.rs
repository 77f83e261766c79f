//! Writes one entry point in each dialect of GLSL.
//!
//! naga has no ES 100 writer and its arenas do not suit rewriting, so its validated IR is imported into a small typed
//! [`tree`], rewritten by the ordered list in [`passes`], checked against its [`dialect`] by [`verify`], and printed.
//!
//! # What every pass can count on
//! - Expressions are pure and total: they may be copied, dropped, or moved to just before their statement. The one
//!   exception: do not move a derivative, a sampling or a call *into* an operand that GLSL may skip (`?:`, `&&`, `||`).
//! - A variable's id belongs to one function, and is never declared while it is in scope.
//! - Functions come before their callers; the last one is `main`.
//! - There are no pointers, texture or sampler values, uniform variables or global initialisers. See [`tree::Op`].

mod analysis;
mod costliest;
mod diagnostic;
mod dialect;
mod estimate;
mod import;
mod passes;
mod print;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod tree;
mod verify;

pub(crate) use costliest::Costliest;
pub(crate) use diagnostic::{GlslDiagnostic, Refusal};
pub(crate) use import::Request;
pub(crate) use passes::HalfVerdict;
pub(crate) use tree::DEFAULT_LOOP_CAP;

use dialect::Dialect;
use tercet_shader_types::glsl::{Glsl, Gpu};
use tercet_shader_types::{Stage, Target};
use tree::{Expr, Form, Op, Program, Type};

#[derive(Clone, Debug)]
pub(crate) struct Written {
    pub source: String,
    /// Complete but for `source` and `fast`, which the caller sets.
    pub interface: Glsl,
    pub warnings: Vec<GlslDiagnostic>,
    /// Of a GLSL 100 fragment stage.
    pub half_precision: Option<HalfVerdict>,
    /// The [`Form::Fast`], if it saves anything.
    pub fast: Option<Box<Written>>,
}

impl Written {
    fn of(program: &Program, half: Option<&HalfVerdict>) -> Self {
        let (interface, warnings) = (program.interface.clone(), program.warnings.clone());
        let source = print::run(program);
        let half_precision = half.map(|half| half.on_form(program, &source));
        Self { source, interface, warnings, half_precision, fast: None }
    }
}

impl Written {
    fn estimate(&mut self, stage: Stage) {
        self.interface.estimate = estimate::estimate(&self.source, &self.interface, stage);
        #[cfg(test)]
        assert!(self.interface.estimate.is_some(), "the estimate cannot read this:\n{}", self.source);
        if let Some(fast) = &mut self.fast {
            fast.estimate(stage);
        }
    }
}

/// Where in the source one form of an entry point's GLSL 100 costs most on `gpu`.
pub(crate) fn costliest(request: &Request, is_fast: bool, gpu: Gpu) -> Option<Costliest> {
    let mut program = prepare(request, Dialect::of(Target::Glsl100)).ok()?;
    if is_fast {
        program.form = Form::Fast;
    }
    costliest::find(lower(request, program).ok()?, gpu)
}

/// Writes an entry point for one target after another, and does once what they have in common.
pub(crate) struct Writer<'a> {
    request: Request<'a>,
    /// After the passes that are the same for every dialect.
    prepared: Option<Program>,
    /// For the previous target.
    lowered: Option<Program>,
}

impl<'a> Writer<'a> {
    pub fn new(request: Request<'a>) -> Self {
        Self { request, prepared: None, lowered: None }
    }

    pub fn write(&mut self, target: Target) -> Result<Written, Refusal> {
        let dialect = Dialect::of(target);
        let prepared = match &self.prepared {
            Some(prepared) => prepared,
            None => self.prepared.insert(prepare(&self.request, dialect)?),
        };
        let program = match self.lowered.take() {
            Some(previous) if dialect.can_reuse(previous.dialect, prepared.contains(constructs_array)) => {
                Program { dialect, ..previous }
            }
            _ => lower(&self.request, Program { dialect, ..prepared.clone() })?,
        };
        let half = HalfVerdict::of(prepared, dialect);
        let mut written = Written::of(&program, half.as_ref());
        if program.overhead > 0 {
            let fast = lower(&self.request, Program { dialect, form: Form::Fast, ..prepared.clone() })?;
            written.fast = (fast.overhead < program.overhead).then(|| Box::new(Written::of(&fast, half.as_ref())));
        }
        if target == Target::Glsl100 {
            written.estimate(program.stage);
        }
        self.lowered = Some(program);
        Ok(written)
    }
}

fn lower(request: &Request, mut program: Program) -> Result<Program, Refusal> {
    passes::run(passes::LOWER, &mut program);
    if let Some(refusal) = program.refusal {
        return Err(refusal);
    }
    program.publish_limits();
    verify::lowered(&program).map_err(|diagnostic| Refusal { diagnostic, out_of_scope: false })?;
    if request.ints_as_floats {
        passes::run(&[passes::INTS_AS_FLOATS], &mut program);
    }
    Ok(program)
}

fn prepare(request: &Request, dialect: &'static Dialect) -> Result<Program, Refusal> {
    let mut program = import::run(request, dialect)?;
    verify::after_pass("import", &program);
    passes::run(passes::RESTORE, &mut program);
    passes::run(passes::PREPARE, &mut program);
    Ok(program)
}

fn constructs_array(expr: &Expr) -> bool {
    expr.op == Op::Construct && matches!(expr.ty, Type::Array(..))
}
