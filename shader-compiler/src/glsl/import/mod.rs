//! Copies an entry point, and all that it calls, from naga's IR into the tree.
//!
//! Every value that naga evaluates gets a variable of its own, so the order of evaluation is right by construction;
//! the `inline_temporaries` pass puts expressions back together.
//!
//! Validation has refused what needs a capability that the compiler does not grant, such as ray tracing, subgroups and
//! 16-bit numbers. So those have no arm of their own here.

mod entry;
mod expr;
mod stmt;
mod texture;
mod types;
mod uniform;

use super::diagnostic::{GlslDiagnostic, Refusal};
use super::dialect::Dialect;
use super::tree::{Block, Expr, Function, FunctionId, Op, Program, Role, Span, Stmt, Type, VarId, always_leaves, walk};
use naga::Handle;
use rustc_hash::{FxHashMap, FxHashSet};
use tercet_shader_types::Stage;
use tercet_shader_types::glsl::SMALL_INTEGER_LIMIT;
use uniform::UniformPlace;

type Result<T> = std::result::Result<T, Refusal>;
type Global = Handle<naga::GlobalVariable>;
/// A texture, a sampler, or a byte offset in a uniform.
type Origin = (Global, u32);

/// One entry point of a validated module without overrides, and how to write it.
pub(crate) struct Request<'a> {
    pub module: &'a naga::Module,
    pub info: &'a naga::valid::ModuleInfo,
    pub entry: usize,
    /// Gives a resource's index into the material's bindings.
    pub binding_index: &'a dyn Fn(naga::Handle<naga::GlobalVariable>) -> u32,
    /// The iterations after which GLSL 100 leaves a loop that has no known bound.
    pub loop_cap: u32,
    /// Writes GLSL 100 as a device without integer hardware would run it. For tests.
    pub ints_as_floats: bool,
}

pub(super) fn run(request: &Request, dialect: &'static Dialect) -> Result<Program> {
    let entry = &request.module.entry_points[request.entry];
    let stage = match entry.stage {
        naga::ShaderStage::Vertex => Stage::Vertex,
        naga::ShaderStage::Fragment => Stage::Fragment,
        _ => return Err(out_of_scope(first_span(&entry.function), "stages other than vertex and fragment")),
    };
    let mut importer = Importer {
        request,
        module: request.module,
        program: Program::new(dialect, stage, request.loop_cap.min(SMALL_INTEGER_LIMIT)),
        types: FxHashMap::default(),
        globals: FxHashMap::default(),
        constants: FxHashMap::default(),
        tables: FxHashMap::default(),
        functions: FxHashMap::default(),
        pure: FxHashSet::default(),
        prologue: Block::new(),
        depth: 0,
    };
    let info = request.info.get_entry_point(request.entry);
    importer.check_resources(info)?;
    let function = importer.function(&entry.function, info, &[])?;
    importer.main(&entry.function, function)?;
    Ok(importer.program)
}

struct Importer<'a> {
    request: &'a Request<'a>,
    module: &'a naga::Module,
    program: Program,
    types: FxHashMap<Handle<naga::Type>, Type>,
    globals: FxHashMap<Global, VarId>,
    constants: FxHashMap<Handle<naga::Constant>, Expr>,
    /// Constant arrays by their contents: naga repeats some at every use.
    tables: FxHashMap<String, VarId>,
    /// One copy of a function for each set of arguments that are built into it.
    functions: FxHashMap<(Handle<naga::Function>, Vec<Option<Origin>>), FunctionId>,
    pure: FxHashSet<FunctionId>,
    /// Declares the globals, at the top of `main`.
    prologue: Block,
    /// How many blocks are open, in this function and its callers.
    depth: usize,
}

/// What a naga expression stands for.
#[derive(Clone)]
enum Value {
    /// A value, or the place that a pointer points to.
    Plain(Expr),
    /// Part of a uniform. It never changes, so nothing is read until a number is needed.
    Uniform(UniformPlace),
    Resource(Global),
}

/// The function being imported.
struct Scope<'a> {
    source: &'a naga::Function,
    info: &'a naga::valid::FunctionInfo,
    arguments: Vec<Value>,
    locals: Vec<VarId>,
    /// Locals that are declared where they are assigned, not at the top.
    declared: FxHashSet<VarId>,
    values: Vec<Option<Value>>,
    result: Option<Type>,
}

impl<'a> Importer<'a> {
    /// Comes first, so that a shader which is out of scope gets that note, and not an error for some detail.
    fn check_resources(&self, info: &naga::valid::FunctionInfo) -> Result<()> {
        use naga::{AddressSpace, ImageClass, ImageDimension, TypeInner};
        for (handle, global) in self.module.global_variables.iter().filter(|&(handle, _)| !info[handle].is_empty()) {
            let missing = match (global.space, &self.module.types[global.ty].inner) {
                (AddressSpace::Storage { .. }, _) => "storage buffers",
                (AddressSpace::WorkGroup, _) => "workgroup memory",
                (_, TypeInner::Image { class: ImageClass::Storage { .. }, .. }) => "storage textures",
                (_, TypeInner::Image { class, .. }) if class.is_multisampled() => "multisampled textures",
                (_, TypeInner::Image { dim: ImageDimension::Cube, arrayed: true, .. }) => "cube arrays",
                _ => continue,
            };
            return Err(out_of_scope(self.module.global_variables.get_span(handle), missing));
        }
        Ok(())
    }

    fn function(
        &mut self,
        source: &'a naga::Function,
        info: &'a naga::valid::FunctionInfo,
        built_in: &[Option<Value>],
    ) -> Result<FunctionId> {
        let span = first_span(source);
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for (index, argument) in source.arguments.iter().enumerate() {
            if let Some(Some(value)) = built_in.get(index) {
                arguments.push(value.clone());
                continue;
            }
            let (ty, role) = match self.module.types[argument.ty].inner {
                naga::TypeInner::Pointer { base, .. } => (base, Role::InOut),
                _ => (argument.ty, Role::Parameter),
            };
            let ty = self.ty(ty, span)?;
            let var = self.program.add_variable(argument.name.clone().unwrap_or_default(), ty, role);
            parameters.push(var);
            arguments.push(Value::Plain(self.program.read(var)));
        }
        let mut locals = Vec::new();
        for (handle, local) in source.local_variables.iter() {
            let span = source.local_variables.get_span(handle);
            let ty = self.ty(local.ty, span)?;
            let role = if local.name.is_some() { Role::Local } else { Role::Temporary };
            locals.push(self.variable(local.name.as_deref().unwrap_or("t"), ty, role, span));
        }
        let result = source.result.as_ref().map(|result| self.ty(result.ty, span)).transpose()?;
        let values = vec![None; source.expressions.len()];
        let mut scope = Scope { source, info, arguments, locals, declared: FxHashSet::default(), values, result };

        let mut body = Block::new();
        let mut statements = self.block(&mut scope, &source.body)?;
        for ((_, local), &var) in source.local_variables.iter().zip(&scope.locals) {
            if !scope.declared.contains(&var) {
                let value = match local.init {
                    Some(init) => self.constant_expr(&source.expressions, init)?,
                    None => Expr::zero(&self.program[var].ty),
                };
                body.push(Stmt::Declare { var, value: Some(value) });
            }
        }
        body.append(&mut statements);
        match &scope.result {
            // A function may end in a loop that only `return` leaves. GLSL cannot tell, and a capped loop does end.
            Some(ty) if !always_leaves(&body) => body.push(Stmt::Return(Some(Expr::zero(ty)))),
            Some(_) => {}
            None => drop_final_returns(&mut body),
        }

        let id = FunctionId(self.program.functions.len());
        let name = source.name.clone().unwrap_or_default();
        let function = Function { name, parameters, result: scope.result, body };
        if self.is_pure(&function) {
            self.pure.insert(id);
        }
        self.program.functions.push(function);
        Ok(id)
    }

    fn is_pure(&self, function: &Function) -> bool {
        let mut pure = function.parameters.iter().all(|&var| self.program[var].role == Role::Parameter);
        walk(&function.body, &mut |stmt| match stmt {
            Stmt::Discard | Stmt::Call { .. } => pure = false,
            Stmt::Assign { place, .. } => {
                pure &= place.root().is_some_and(|var| self.program[var].role != Role::Global)
            }
            _ => {}
        });
        pure
    }

    /// Calls an imported function, and gives the variable that holds its result.
    fn call(
        &mut self,
        function: FunctionId,
        args: Vec<Expr>,
        name: Option<&str>,
        span: Span,
        out: &mut Block,
    ) -> Option<Expr> {
        let role = if name.is_some() { Role::Local } else { Role::Temporary };
        let ty = self.program.functions[function.0].result.clone();
        let result = ty.map(|ty| self.variable(name.unwrap_or("result"), ty, role, span));
        if !self.pure.contains(&function) {
            out.push(Stmt::Call { function, args, result });
        } else if let Some(var) = result {
            let value = Expr::new(Op::Call(function), args, self.program[var].ty.clone()).at(span);
            out.push(Stmt::Declare { var, value: Some(value) });
        }
        result.map(|var| self.program.read(var).at(span))
    }

    fn variable(&mut self, name: &str, ty: Type, role: Role, span: Span) -> VarId {
        let var = self.program.add_variable(name, ty, role);
        self.program[var].span = span;
        var
    }

    fn add_global(&mut self, name: &str, value: Expr, span: Span) -> VarId {
        let var = self.variable(name, value.ty.clone(), Role::Global, span);
        self.prologue.push(Stmt::Declare { var, value: Some(value) });
        var
    }
}

/// naga ends every path of a function with a `return`, which the author did not write.
fn drop_final_returns(block: &mut Block) {
    match block.last_mut() {
        Some(Stmt::Return(None)) => drop(block.pop()),
        Some(last @ (Stmt::If { .. } | Stmt::Switch { .. })) => last.blocks_mut().for_each(drop_final_returns),
        _ => {}
    }
}

/// naga keeps no span for an entry point itself.
fn first_span(function: &naga::Function) -> Span {
    let expressions = function.expressions.iter().map(|(handle, _)| function.expressions.get_span(handle));
    expressions.chain(function.body.span_iter().map(|(_, &span)| span)).find(Span::is_defined).unwrap_or_default()
}

fn too_large(span: Span, message: String, help: &str) -> Refusal {
    Refusal { diagnostic: GlslDiagnostic::new("too-large", span, message).help(help), out_of_scope: false }
}

fn out_of_scope(span: Span, what: &str) -> Refusal {
    Refusal { out_of_scope: true, ..unsupported(span, what) }
}

fn unsupported(span: Span, what: &str) -> Refusal {
    let diagnostic = GlslDiagnostic::new("unsupported", span, format!("OpenGL ES 2, ES 3.0 and 3.3 have no {what}"))
        .label("needed here")
        .help("draw this with the `wgpu` or `vulkan` backend, or put it behind a `@switch`");
    Refusal { diagnostic, out_of_scope: false }
}
