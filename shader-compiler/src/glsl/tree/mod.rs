//! The typed tree that passes rewrite: WGSL's meaning when imported, plain GLSL when printed.

mod expr;
mod helpers;
mod inputs;
mod jumps;
mod rewrite;
mod stmt;
mod texture;
mod types;

pub(crate) use expr::{Expr, Literal, Op, Part, Step, UniformRead, is_bitwise, is_comparison, is_shift, opposite};
pub(crate) use helpers::Helpers;
pub(crate) use inputs::{Input, LARGEST_LIMIT, Limits, TYPICAL_INPUT, narrow};
pub(crate) use jumps::{always_leaves, continues, merge_continuing, replace_jumps};
pub(crate) use naga::{BinaryOperator as Binary, MathFunction as Math, Span, UnaryOperator as Unary};
pub(crate) use rewrite::Rewriter;
pub(crate) use stmt::{Block, Case, Count, Stmt, walk, walk_exprs, walk_mut};
pub(crate) use texture::{Dimension, Level, Resource, SampleType, Sampling, TextureAction, TextureOp, TextureOperands};
pub(crate) use types::{Member, Scalar, Struct, StructId, Type};

use super::diagnostic::{GlslDiagnostic, Refusal};
use super::dialect::{Abilities, Dialect};
use rustc_hash::FxHashMap;
use std::ops::RangeInclusive;
use tercet_shader_types::Stage;
use tercet_shader_types::glsl::{Glsl, Hidden, HiddenValue};

/// An index into [`Program::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct VarId(pub usize);

/// An index into [`Program::functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FunctionId(pub usize);

/// The most iterations of a GLSL 100 loop that has no known bound. A float still counts this far exactly, with room to
/// spare for a tally that does not start at zero.
pub(crate) const DEFAULT_LOOP_CAP: u32 = 16_000_000;

/// Which of a GLSL 100 stage's two texts is being written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    /// Right for every input, unless that would run a loop past the cap.
    Exact,
    /// Right for inputs within limits, which typical ones are. The backend takes it while they hold.
    Fast,
}

/// One stage, with all that it calls.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub dialect: &'static Dialect,
    pub stage: Stage,
    pub form: Form,
    pub limits: Limits,
    /// The temporaries that hold indices, each with the range that the integers' analysis has proven for it.
    pub proven_indices: FxHashMap<VarId, RangeInclusive<f64>>,
    /// How many operations and loops limits might make cheaper.
    pub overhead: usize,
    pub loop_cap: u32,
    pub structs: Vec<Struct>,
    /// Those that no statement mentions any more are not printed.
    pub variables: Vec<Variable>,
    /// Callees first; the last is `main`.
    pub functions: Vec<Function>,
    pub helpers: Helpers,
    /// Preprocessor lines for just after `#version`.
    pub directives: Vec<String>,
    pub interface: Glsl,
    pub warnings: Vec<GlslDiagnostic>,
    /// The first reason to give up. No further pass runs once it is set.
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    /// The printer changes it if it is not legal or not unique.
    pub name: String,
    pub ty: Type,
    pub role: Role,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// The author's `let` or `var`, or a loop counter.
    Local,
    /// A local that the compiler added, and may inline again.
    Temporary,
    /// Never assigned.
    Parameter,
    /// A pointer parameter; its argument is a place.
    InOut,
    /// A parameter that only carries a result; its argument is a place.
    Out,
    /// A `var<private>` or a `const`. Its `Declare` is at the top of `main`.
    Global,
    /// Read only in `main`.
    Input(IoBinding),
    /// Assigned only in `main`, once, as a whole.
    Output(IoBinding),
}

/// Where a stage's input comes from, or its output goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct IoBinding {
    pub slot: Slot,
    /// The halves of one location are separate attributes or varyings.
    pub part: Part,
    pub interpolation: Option<naga::Interpolation>,
    pub sampling: Option<naga::Sampling>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Slot {
    /// An attribute, a varying or a colour.
    Location(u32),
    Position {
        invariant: bool,
    },
    VertexIndex,
    InstanceIndex,
    FrontFacing,
    FragDepth,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub name: String,
    pub parameters: Vec<VarId>,
    pub result: Option<Type>,
    pub body: Block,
}

impl Program {
    pub fn new(dialect: &'static Dialect, stage: Stage, loop_cap: u32) -> Self {
        Self {
            dialect,
            stage,
            form: Form::Exact,
            limits: Limits::new(),
            proven_indices: FxHashMap::default(),
            overhead: 0,
            loop_cap,
            structs: Vec::new(),
            variables: Vec::new(),
            functions: Vec::new(),
            helpers: Helpers::default(),
            directives: Vec::new(),
            interface: Glsl::default(),
            warnings: Vec::new(),
            refusal: None,
        }
    }

    pub fn abilities(&self) -> &'static Abilities {
        &self.dialect.abilities
    }

    pub fn main(&self) -> &Function {
        self.functions.last().expect("every program has a `main`")
    }

    pub fn main_mut(&mut self) -> &mut Function {
        self.functions.last_mut().expect("every program has a `main`")
    }

    /// Starts the name of every uniform, so that the two stages of a program never share one.
    pub fn uniform_prefix(&self) -> &'static str {
        if self.stage == Stage::Vertex { "vs" } else { "fs" }
    }

    pub fn add_variable(&mut self, name: impl Into<String>, ty: Type, role: Role) -> VarId {
        self.variables.push(Variable { name: name.into(), ty, role, span: Span::UNDEFINED });
        VarId(self.variables.len() - 1)
    }

    pub fn add_struct(&mut self, name: impl Into<String>, members: Vec<Member>) -> Type {
        self.structs.push(Struct { name: name.into(), members });
        Type::Struct(StructId(self.structs.len() - 1))
    }

    /// An expression that reads `var`, or names it as a place.
    pub fn read(&self, var: VarId) -> Expr {
        Expr::new(Op::Var(var), Vec::new(), self[var].ty.clone())
    }

    /// Member `index` of a struct value or place.
    pub fn member(&self, base: Expr, index: usize) -> Expr {
        let ty = self.members(&base.ty)[index].ty.clone();
        Expr::new(Op::Member(index), vec![base], ty)
    }

    /// Empty unless `ty` is a struct.
    pub fn members(&self, ty: &Type) -> &[Member] {
        match ty {
            Type::Struct(id) => &self.structs[id.0].members,
            _ => &[],
        }
    }

    /// Visits every statement of every function, each before those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        self.functions.iter().for_each(|function| walk(&function.body, visit));
    }

    /// Visits every expression and operand of every function.
    pub fn walk_exprs<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.functions.iter().for_each(|function| walk_exprs(&function.body, visit));
    }

    /// Whether any expression or operand passes the test. It lets a pass that has nothing to do skip its analyses.
    pub fn contains(&self, test: impl Fn(&Expr) -> bool) -> bool {
        self.contains_stmt(|stmt| stmt.exprs().any(|expr| expr.contains(&test)))
    }

    pub fn contains_stmt(&self, test: impl Fn(&Stmt) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |stmt| found = found || test(stmt));
        found
    }

    pub fn holds_array(&self, ty: &Type) -> bool {
        matches!(ty, Type::Array(..)) || self.members(ty).iter().any(|member| self.holds_array(&member.ty))
    }

    /// Adds the directive and lists the extension in the reflection.
    pub fn require_extension(&mut self, name: &str) {
        if !self.interface.extensions.iter().any(|known| known == name) {
            self.interface.extensions.push(name.to_owned());
            self.directives.push(format!("#extension {name} : require"));
        }
    }

    /// A uniform that the backend fills, declared if it is new.
    pub fn hidden_uniform(&mut self, name: &str, ty: Type, value: HiddenValue) -> Expr {
        if !self.helpers.contains(name) {
            self.helpers.define(name, format!("uniform {} {name};", ty.glsl()));
            self.interface.hidden.push(Hidden { name: name.to_owned(), value });
        }
        Expr::symbol(name, ty)
    }

    pub fn warn(&mut self, diagnostic: GlslDiagnostic) {
        if !self.warnings.contains(&diagnostic) {
            self.warnings.push(diagnostic);
        }
    }

    pub fn refuse(&mut self, diagnostic: GlslDiagnostic) {
        self.refusal.get_or_insert(Refusal { diagnostic, out_of_scope: false });
    }
}

impl std::ops::Index<VarId> for Program {
    type Output = Variable;

    fn index(&self, var: VarId) -> &Variable {
        &self.variables[var.0]
    }
}

impl std::ops::IndexMut<VarId> for Program {
    fn index_mut(&mut self, var: VarId) -> &mut Variable {
        &mut self.variables[var.0]
    }
}
