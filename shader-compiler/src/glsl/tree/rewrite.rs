//! Rewrites statements or expressions, with a way to put new statements in front of the current one.

use super::{Block, Count, Expr, Function, FunctionId, Op, Program, Role, Stmt, Type, walk_mut};

/// Dereferences to the program, in which the current function's body is empty meanwhile.
pub(crate) struct Rewriter<'a> {
    pub program: &'a mut Program,
    pub function: FunctionId,
    /// Whether the current expression is a place that is written to, or the base of one.
    pub in_place: bool,
    output: Block,
}

impl Program {
    /// Gives `edit` each function's body, callees first. The program is without that body meanwhile.
    pub fn edit_bodies(&mut self, mut edit: impl FnMut(&mut Self, FunctionId, &mut Block)) {
        for index in 0..self.functions.len() {
            let mut body = std::mem::take(&mut self.functions[index].body);
            edit(self, FunctionId(index), &mut body);
            self.functions[index].body = body;
        }
    }

    /// Replaces each statement, innermost first, with whatever `rewrite` emits.
    pub fn rewrite_stmts(&mut self, rewrite: &mut impl FnMut(&mut Rewriter, Stmt)) {
        self.edit_bodies(|program, function, body| {
            Rewriter { program, function, in_place: false, output: Block::new() }.block(body, rewrite);
        });
    }

    /// Replaces each expression, operands first. What `rewrite` returns is not visited again.
    pub fn rewrite_exprs(&mut self, rewrite: &mut impl FnMut(&mut Rewriter, Expr) -> Expr) {
        self.rewrite_stmts(&mut |cx, mut stmt| {
            let places = cx.places(&stmt);
            for (index, expr) in stmt.exprs_mut().enumerate() {
                cx.expr(expr, places.contains(&index), rewrite);
            }
            cx.emit(stmt);
        });
    }

    /// Replaces the expressions that pass `test`, and costs only a search if there are none.
    pub fn replace_exprs(&mut self, test: fn(&Expr) -> bool, replace: fn(&mut Rewriter, Expr) -> Expr) {
        if self.contains(test) {
            self.rewrite_exprs(&mut |cx, expr| if test(&expr) { replace(cx, expr) } else { expr });
        }
    }

    /// Maps the type of every variable, member and result. Expressions are left to the caller.
    pub fn retype_declarations(&mut self, map: &mut impl FnMut(&mut Self, &Type) -> Type) {
        for index in 0..self.variables.len() {
            let ty = self.variables[index].ty.clone();
            self.variables[index].ty = map(self, &ty);
        }
        for index in 0..self.structs.len() {
            for member in 0..self.structs[index].members.len() {
                let ty = self.structs[index].members[member].ty.clone();
                self.structs[index].members[member].ty = map(self, &ty);
            }
        }
        for index in 0..self.functions.len() {
            let result = self.functions[index].result.take();
            self.functions[index].result = result.map(|ty| map(self, &ty));
        }
    }

    /// Inserts functions that call nothing at the front. Calls of them must use the ids that follow that of `main`.
    pub fn prepend_functions(&mut self, added: Vec<Function>) {
        let total = self.functions.len() + added.len();
        let renumber = |id: &mut FunctionId| id.0 = (id.0 + added.len()) % total;
        for function in &mut self.functions {
            walk_mut(&mut function.body, &mut |stmt| {
                if let Stmt::Call { function, .. } = stmt {
                    renumber(function);
                }
                stmt.walk_exprs_mut(&mut |expr| {
                    if let Op::Call(function) = &mut expr.op {
                        renumber(function);
                    }
                });
            });
        }
        self.functions.splice(..0, added);
    }

    /// Which of the statement's own expressions it writes to.
    pub fn places(&self, stmt: &Stmt) -> Vec<usize> {
        match stmt {
            Stmt::Assign { .. } => vec![0],
            Stmt::Call { function, .. } => {
                let parameters = &self.functions[function.0].parameters;
                (0..parameters.len()).filter(|&index| self[parameters[index]].role != Role::Parameter).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Rewriter<'_> {
    pub fn emit(&mut self, stmt: Stmt) {
        self.output.push(stmt);
    }

    /// What the current block holds so far.
    pub fn emitted(&self) -> &[Stmt] {
        &self.output
    }

    /// Evaluates `value` once, so that the result can be repeated within the current statement.
    pub fn save(&mut self, value: Expr) -> Expr {
        if value.is_trivial() { value } else { self.temporary("t", value) }
    }

    /// Declares a new variable that holds `value`.
    pub fn temporary(&mut self, name: &str, value: Expr) -> Expr {
        let span = value.span;
        let var = self.add_variable(name, value.ty.clone(), Role::Temporary);
        self.emit(Stmt::Declare { var, value: Some(value) });
        self.read(var).at(span)
    }

    /// Declares a new variable that the caller goes on to assign.
    pub fn unassigned(&mut self, name: &str, ty: Type) -> Expr {
        let var = self.add_variable(name, ty, Role::Temporary);
        self.emit(Stmt::Declare { var, value: None });
        self.read(var)
    }

    /// Emits a loop around what `build` emits for the counter.
    pub fn repeat(&mut self, count: Count, build: impl FnOnce(&mut Self, Expr)) {
        let counter = self.add_variable("k", Type::INT, Role::Local);
        let index = self.read(counter);
        let body = self.nested(|cx| build(cx, index));
        self.emit(Stmt::For { counter, count, body });
    }

    /// Collects what `build` emits into a block of its own.
    pub fn nested(&mut self, build: impl FnOnce(&mut Self)) -> Block {
        let outer = std::mem::take(&mut self.output);
        build(self);
        std::mem::replace(&mut self.output, outer)
    }

    fn block(&mut self, block: &mut Block, rewrite: &mut impl FnMut(&mut Rewriter, Stmt)) {
        *block = self.nested(|cx| {
            for mut stmt in std::mem::take(block) {
                stmt.blocks_mut().for_each(|inner| cx.block(inner, rewrite));
                rewrite(cx, stmt);
            }
        });
    }

    fn expr(&mut self, expr: &mut Expr, in_place: bool, rewrite: &mut impl FnMut(&mut Rewriter, Expr) -> Expr) {
        for (index, arg) in expr.args.iter_mut().enumerate() {
            self.expr(arg, in_place && index == 0, rewrite);
        }
        self.in_place = in_place;
        *expr = rewrite(self, expr.take());
    }
}

impl std::ops::Deref for Rewriter<'_> {
    type Target = Program;

    fn deref(&self) -> &Program {
        self.program
    }
}

impl std::ops::DerefMut for Rewriter<'_> {
    fn deref_mut(&mut self) -> &mut Program {
        self.program
    }
}
