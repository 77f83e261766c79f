//! Checks the tree, so that a fault in a pass shows here and not as a driver's error or a wrong picture.
//!
//! | When | Scopes, calls and statements | Ids, and each expression's [`types`] | The [`dialect`]'s rules |
//! |---|---|---|---|
//! | after each pass, in unit tests or with `TERCET_VERIFY_PASSES` set | yes | yes | no |
//! | before printing, always | yes | no | yes |

mod dialect;
#[cfg(test)]
mod tests;
mod types;

use super::analysis::written_by;
use super::diagnostic::GlslDiagnostic;
use super::tree::{Expr, FunctionId, Op, Program, Role, Span, Stmt, Type, VarId};
use std::sync::LazyLock;

/// Debug assertions cannot decide this, because users' build scripts run the compiler with them on.
static VERIFIES_EACH_PASS: LazyLock<bool> =
    LazyLock::new(|| cfg!(test) || std::env::var_os("TERCET_VERIFY_PASSES").is_some());

/// Panics if the pass has broken what every pass counts on. Does nothing in a user's build.
pub(super) fn after_pass(name: &str, program: &Program) {
    if *VERIFIES_EACH_PASS && let Err(Fault { rule, function, .. }) = check(program, Rules::Invariants) {
        panic!("after the pass `{name}`, in `{}`: {rule}", program.functions[function.0].name);
    }
}

/// Checks a program that is about to be printed.
pub(super) fn lowered(program: &Program) -> Result<(), GlslDiagnostic> {
    check(program, Rules::Dialect).map_err(|Fault { rule, span, .. }| {
        GlslDiagnostic::new("not-lowered", span, format!("this could not be written as GLSL: {rule}"))
            .label("near here")
            .help("this is a fault in Tercet: please report it")
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Rules {
    Invariants,
    Dialect,
}

struct Fault {
    rule: &'static str,
    function: FunctionId,
    span: Span,
}

/// The rule that is broken.
type Checked = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(rule) }
}

fn check(program: &Program, rules: Rules) -> Result<(), Fault> {
    let mut verifier = Verifier {
        program,
        rules,
        function: FunctionId(0),
        variables: vec![Declaration::default(); program.variables.len()],
        counters: Vec::new(),
        span: Span::UNDEFINED,
    };
    // `main` goes first, since it declares the globals.
    let main = program.functions.len() - 1;
    for function in std::iter::once(main).chain(0..main).map(FunctionId) {
        verifier.function(function).map_err(|rule| Fault { rule, function, span: verifier.span })?;
    }
    Ok(())
}

struct Verifier<'a> {
    program: &'a Program,
    rules: Rules,
    function: FunctionId,
    /// By variable.
    variables: Vec<Declaration>,
    /// Of the `for` loops around the current statement.
    counters: Vec<VarId>,
    /// The last place in the source that was passed.
    span: Span,
}

#[derive(Clone, Default)]
struct Declaration {
    function: Option<FunctionId>,
    in_scope: bool,
}

/// The jumps that have somewhere to go.
#[derive(Clone, Copy, Default)]
struct Jumps {
    can_break: bool,
    can_continue: bool,
}

impl Verifier<'_> {
    fn function(&mut self, id: FunctionId) -> Checked {
        (self.function, self.span) = (id, Span::UNDEFINED);
        let function = &self.program.functions[id.0];
        function.parameters.iter().try_for_each(|&parameter| self.declare(parameter))?;
        if self.rules == Rules::Dialect {
            function.result.iter().try_for_each(|ty| dialect::copied(self.program, ty))?;
        }
        self.block(&function.body, Jumps::default())
    }

    fn is_in_main(&self) -> bool {
        self.function.0 + 1 == self.program.functions.len()
    }

    fn declare(&mut self, var: VarId) -> Checked {
        let declaration = self.variables.get_mut(var.0).ok_or("a variable does not exist")?;
        let earlier = std::mem::replace(declaration, Declaration { function: Some(self.function), in_scope: true });
        // The printer gives each declaration its own name, so these matter only to passes.
        if self.rules == Rules::Dialect {
            return Ok(());
        }
        require(!earlier.in_scope, "a variable is declared twice")?;
        require(earlier.function.is_none_or(|owner| owner == self.function), "two functions share a variable")?;
        require(self.program[var].role != Role::Global || self.is_in_main(), "a global is declared outside `main`")
    }

    fn block(&mut self, block: &[Stmt], jumps: Jumps) -> Checked {
        block.iter().try_for_each(|stmt| self.stmt(stmt, jumps))?;
        self.end_scope(block);
        Ok(())
    }

    fn end_scope(&mut self, block: &[Stmt]) {
        for var in block.iter().filter_map(Stmt::declared) {
            self.variables[var.0].in_scope = self.program[var].role == Role::Global;
        }
    }

    fn stmt(&mut self, stmt: &Stmt, jumps: Jumps) -> Checked {
        let program = self.program;
        stmt.exprs().try_for_each(|expr| self.expr(expr))?;
        stmt.declared().into_iter().try_for_each(|var| self.declare(var))?;
        if self.rules == Rules::Dialect {
            dialect::stmt(program, stmt)?;
        }
        let in_loop = Jumps { can_break: true, can_continue: true };
        match stmt {
            Stmt::Declare { var, value } => value.iter().try_for_each(|value| assigned(&program[*var].ty, value))?,
            Stmt::Assign { place, value } => {
                require(place.is_place(), "a value is assigned to")?;
                assigned(&place.ty, value)?;
            }
            Stmt::Call { function, args, result } => self.call(*function, args, result.map(|var| &program[var].ty))?,
            Stmt::If { test, then, otherwise } => {
                require(test.ty == Type::BOOL, "an `if` does not test a `bool`")?;
                self.block(then, jumps)?;
                self.block(otherwise, jumps)?;
            }
            Stmt::Switch { .. } => {
                stmt.blocks().try_for_each(|case| self.block(case, Jumps { can_break: true, ..jumps }))?;
            }
            Stmt::Loop { body, continuing, .. } => {
                body.iter().try_for_each(|inner| self.stmt(inner, in_loop))?;
                // In the head of a GLSL `for`, the body's variables are out of sight.
                if self.rules == Rules::Dialect {
                    self.end_scope(body);
                }
                self.block(continuing, Jumps { can_continue: false, ..in_loop })?;
                self.end_scope(body);
            }
            Stmt::For { counter, body, .. } => {
                self.counters.push(*counter);
                self.block(body, in_loop)?;
                self.counters.pop();
                self.variables[counter.0].in_scope = false;
            }
            Stmt::Break => require(jumps.can_break, "a `break` has nothing to leave")?,
            Stmt::Continue => require(jumps.can_continue, "a `continue` is outside a loop's body")?,
            Stmt::Return(value) => {
                let result = program.functions[self.function.0].result.as_ref();
                require(value.as_ref().map(|value| &value.ty) == result, "a `return` does not match its function")?;
            }
            Stmt::Discard => {}
        }
        written_by(program, stmt).try_for_each(|var| {
            require(!self.counters.contains(&var), "a loop's counter is assigned")?;
            require(!matches!(program[var].role, Role::Parameter | Role::Input(_)), "an input is assigned")
        })
    }

    fn call(&self, function: FunctionId, args: &[Expr], result: Option<&Type>) -> Checked {
        require(function < self.function, "a function is called before it is defined")?;
        let callee = &self.program.functions[function.0];
        require(result.is_none() || result == callee.result.as_ref(), "a call gives another type than its function")?;
        let parameters = callee.parameters.iter().map(|&var| &self.program[var]);
        let types = parameters.clone().map(|parameter| &parameter.ty);
        require(types.eq(args.iter().map(|arg| &arg.ty)), "the arguments of a call do not match")?;
        let mut written_back = parameters.zip(args).filter(|(parameter, _)| parameter.role != Role::Parameter);
        require(written_back.all(|(_, arg)| arg.is_place()), "a value is passed by reference")
    }

    fn expr(&mut self, expr: &Expr) -> Checked {
        expr.args.iter().try_for_each(|arg| self.expr(arg))?;
        if expr.span.is_defined() {
            self.span = expr.span;
        }
        match expr.op {
            Op::Var(var) => {
                let variable = self.program.variables.get(var.0).ok_or("a variable does not exist")?;
                let Declaration { function, in_scope } = self.variables[var.0];
                let is_visible = match variable.role {
                    Role::Input(_) | Role::Output(_) => self.rules == Rules::Invariants && self.is_in_main(),
                    Role::Global => in_scope,
                    _ => in_scope && function == Some(self.function),
                };
                require(is_visible, "a variable is used outside its scope")?;
                require(variable.ty == expr.ty, "a variable is read as another type")?;
            }
            Op::Call(function) => self.call(function, &expr.args, Some(&expr.ty))?,
            _ => {}
        }
        match self.rules {
            Rules::Invariants => types::expr(self.program, expr),
            Rules::Dialect => dialect::expr(self.program, expr, &self.counters),
        }
    }
}

fn assigned(ty: &Type, value: &Expr) -> Checked {
    require(*ty == value.ty, "a value is assigned to another type")
}
