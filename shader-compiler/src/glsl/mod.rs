//! Writes one entry point as GLSL ES 100, ES 300 or 330.
//!
//! naga has no ES 100 writer and its arenas do not suit rewriting, so its validated IR is imported into a small typed
//! [`tree`], lowered by the ordered list in `passes`, verified against the dialect's rules, and printed.
//!
//! # What every pass can count on
//! - Expressions are pure and total: they may be copied, dropped, or moved to just before their statement. The one
//!   exception: do not move a derivative, a sampling or a call *into* an operand that GLSL may skip (`?:`, `&&`, `||`).
//! - Each variable has its own id in the whole program. Functions come before their callers; the last one is `main`.
//! - There are no pointers, texture or sampler values, uniform variables or global initialisers. See [`tree::Op`].
//!
//! # The order, for GLSL 100
//! 1. Import; temporaries are folded, `switch` becomes `if`, and every loop becomes a [`tree::Stmt::For`].
//! 2. `es2_textures::lower` removes every [`tree::Op::Texture`]. It sees WGSL's types, and may build any WGSL
//!    operation, integer ones too. The helpers that it calls take and give floats and booleans only.
//! 3. Float built-ins, float `%` and non-square matrices are lowered.
//! 4. `integers::lower` removes `Uint`, `Bitcast`, bit operators, shifts, integer `%`, and every `Math` that takes or
//!    gives an integer. Afterwards `Convert` and the integer operators mean what they do in GLSL; inputs and outputs
//!    are floats; uniform reads are floats with the right [`tree::Part`]; indices are `Int` scalars, not yet clamped
//!    (any value out of range selects the last element); and a `For` counter is still a scalar that nothing assigns.
//! 5. Uniform rows, run-time indices, arrays and structs, vector comparisons, `Select` on vectors, boolean `&` and `|`,
//!    and `Zero` are lowered, so steps 2 and 4 may use all of those freely.
//! 6. If asked, `integers::as_floats` retypes every `Int` as a `Float`; the printer wraps a float index in `int()`.

mod analysis;
mod es2_textures;
mod import;
mod integers;
mod passes;
mod print;
#[cfg(test)]
mod testing;
mod tree;
mod verify;

use tercet_shader_types::Target;
use tercet_shader_types::glsl::Glsl;
use tree::{Expr, Op, Program, Type};

/// One entry point of a validated module without overrides, and how to write it.
pub(crate) struct Request<'a> {
    pub module: &'a naga::Module,
    pub info: &'a naga::valid::ModuleInfo,
    pub entry: usize,
    /// Gives a resource's index into the material's bindings.
    pub binding_index: &'a dyn Fn(naga::Handle<naga::GlobalVariable>) -> u32,
    /// The passes after which GLSL 100 leaves a loop that has no known bound.
    pub loop_cap: u32,
    /// Writes GLSL 100 as a device without integer hardware would run it. For tests.
    pub ints_as_floats: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Written {
    pub source: String,
    /// Complete but for `source`, which the caller sets.
    pub interface: Glsl,
    pub warnings: Vec<Remark>,
}

/// Something to tell the author about a place in the source.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Remark {
    pub code: &'static str,
    pub message: String,
    pub span: naga::Span,
    pub label: String,
    pub help: Option<String>,
}

impl Remark {
    fn new(code: &'static str, span: naga::Span, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), span, label: String::new(), help: None }
    }

    fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// Why an entry point cannot be written.
#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub remark: Remark,
    /// It needs what GLSL targets will never have: compute, storage, multisampled textures or cube arrays.
    pub out_of_scope: bool,
}

/// Writes an entry point for one target after another, and does once what they have in common.
pub(crate) struct Writer<'a> {
    request: Request<'a>,
    prepared: Option<Program>,
    /// Lowered for GLSL 300, and as good for GLSL 330.
    es3: Option<Program>,
}

impl<'a> Writer<'a> {
    pub fn new(request: Request<'a>) -> Self {
        Self { request, prepared: None, es3: None }
    }

    pub fn write(&mut self, target: Target) -> Result<Written, Refusal> {
        let mut program = match self.es3.take() {
            Some(lowered) if target == Target::Glsl330 => Program { target, ..lowered },
            _ => lower(Program { target, ..self.prepared()?.clone() })?,
        };
        if self.request.ints_as_floats && program.is_es2() {
            integers::as_floats(&mut program);
        }
        // Desktop GL takes flat values from the first vertex.
        let applies = |remark: &&Remark| !program.is_desktop() || remark.code != passes::FLAT_VARYING;
        let warnings = program.warnings.iter().filter(applies).cloned().collect();
        let written = Written { source: print::run(&program), interface: program.interface.clone(), warnings };
        // GLSL 330 keeps its array constructors, and so has true tables of constants.
        let builds_array = |expr: &Expr| expr.op == Op::Construct && matches!(expr.ty, Type::Array(..));
        if target == Target::Glsl300 && !self.prepared()?.contains(builds_array) {
            self.es3 = Some(program);
        }
        Ok(written)
    }

    fn prepared(&mut self) -> Result<&Program, Refusal> {
        let prepared = self.prepared.take().map_or_else(|| import::run(&self.request).map(passes::prepare), Ok)?;
        Ok(self.prepared.insert(prepared))
    }
}

fn lower(mut program: Program) -> Result<Program, Refusal> {
    passes::lower(&mut program);
    if let Some(refusal) = program.refusal {
        return Err(refusal);
    }
    verify::run(&program).map_err(|remark| Refusal { remark, out_of_scope: false })?;
    Ok(program)
}
