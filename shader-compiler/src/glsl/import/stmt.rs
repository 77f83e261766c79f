//! naga's statements as the tree's.

use super::{Importer, Result, Scope, Value, too_large, unsupported};
use crate::glsl::tree::{Block, Case, Expr, Role, Span, Stmt, VarId, always_leaves, continues};
use naga::{Handle, Statement};

/// The most functions that specialising for textures and uniforms may add to those that the author wrote.
const MOST_COPIES: usize = 1024;
/// Keeps the import, which follows calls as it meets them, within its stack.
const DEEPEST: usize = 2048;

impl<'a> Importer<'a> {
    pub(super) fn block(&mut self, scope: &mut Scope<'a>, source: &naga::Block) -> Result<Block> {
        let mut out = Block::new();
        self.depth += 1;
        for (statement, &span) in source.span_iter() {
            if self.depth > DEEPEST {
                let message = format!("calls and blocks nest more than {DEEPEST} deep here");
                return Err(too_large(span, message, "write the repetition as a loop"));
            }
            self.statement(scope, statement, span, &mut out)?;
            if matches!(out.last(), Some(Stmt::Break | Stmt::Continue | Stmt::Return(_))) {
                break;
            }
        }
        self.depth -= 1;
        Ok(out)
    }

    fn statement(&mut self, scope: &mut Scope<'a>, statement: &Statement, span: Span, out: &mut Block) -> Result<()> {
        let stmt = match *statement {
            Statement::Emit(ref range) => return range.clone().try_for_each(|handle| self.emit(scope, handle, out)),
            Statement::Block(ref block) => {
                out.append(&mut self.block(scope, block)?);
                return Ok(());
            }
            Statement::If { condition, ref accept, ref reject } => {
                if let Some(var) = self.short_circuit_result(scope, reject)
                    && scope.declared.insert(var)
                {
                    out.push(Stmt::Declare { var, value: None });
                }
                let test = self.expr(scope, condition)?;
                Stmt::If { test, then: self.block(scope, accept)?, otherwise: self.block(scope, reject)? }
            }
            Statement::Switch { selector, ref cases } => {
                let selector = self.expr(scope, selector)?;
                self.switch(scope, selector, cases)?
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                let body = self.block(scope, body)?;
                let mut last = Block::new();
                if !always_leaves(&body) || continues(&body) {
                    last = self.block(scope, continuing)?;
                    if let Some(test) = break_if {
                        last.push(Stmt::when(self.expr(scope, test)?, vec![Stmt::Break]));
                    }
                }
                Stmt::Loop { body, continuing: last, span }
            }
            Statement::Break => Stmt::Break,
            Statement::Continue => Stmt::Continue,
            Statement::Return { value: Some(value) } => Stmt::Return(Some(self.expr(scope, value)?)),
            Statement::Return { value: None } => Stmt::Return(scope.result.as_ref().map(Expr::zero)),
            Statement::Kill => Stmt::Discard,
            Statement::Store { pointer, value } => {
                Stmt::Assign { place: self.expr(scope, pointer)?, value: self.expr(scope, value)? }
            }
            Statement::Call { function, ref arguments, result } => {
                return self.call_statement(scope, function, arguments, result, span, out);
            }
            // Barriers are for compute stages, and `check_resources` has refused what atomics and image stores work on.
            _ => return Err(unsupported(span, "such statement")),
        };
        out.push(stmt);
        Ok(())
    }

    /// naga writes `&&` and `||` as an `if` whose branches both assign a variable without a name.
    fn short_circuit_result(&self, scope: &Scope, reject: &naga::Block) -> Option<VarId> {
        let [Statement::Store { pointer, .. }] = reject[..] else { return None };
        let naga::Expression::LocalVariable(local) = scope.source.expressions[pointer] else { return None };
        Some(scope.locals[local.index()]).filter(|&var| self.program[var].role == Role::Temporary)
    }

    fn switch(&mut self, scope: &mut Scope<'a>, selector: Expr, source: &[naga::SwitchCase]) -> Result<Stmt> {
        let (mut cases, mut default, mut labels, mut is_default) = (Vec::new(), Block::new(), Vec::new(), false);
        for case in source {
            match case.value {
                naga::SwitchValue::I32(label) => labels.push(Expr::int(label)),
                naga::SwitchValue::U32(label) => labels.push(Expr::uint(label)),
                naga::SwitchValue::Default => is_default = true,
            }
            // `case 1, 2` arrives as an empty case that falls through. WGSL has no other way to fall through.
            if case.fall_through {
                continue;
            }
            let (labels, body) = (std::mem::take(&mut labels), self.block(scope, &case.body)?);
            if std::mem::take(&mut is_default) { default = body } else { cases.push(Case { labels, body }) }
        }
        Ok(Stmt::Switch { selector, cases, default })
    }

    fn call_statement(
        &mut self,
        scope: &mut Scope<'a>,
        callee: Handle<naga::Function>,
        arguments: &[Handle<naga::Expression>],
        result: Option<Handle<naga::Expression>>,
        span: Span,
        out: &mut Block,
    ) -> Result<()> {
        let (mut args, mut built_in, mut origins) = (Vec::new(), Vec::new(), Vec::new());
        let copies = self.program.functions.len().saturating_sub(self.module.functions.len());
        for &argument in arguments {
            let value = self.value(scope, argument)?;
            let origin = match &value {
                &Value::Resource(global) => Some((global, 0)),
                Value::Uniform(place) if copies < MOST_COPIES / 4 => self.origin_if_large(place),
                Value::Uniform(_) | Value::Plain(_) => None,
            };
            if origin.is_none() {
                args.push(self.expr(scope, argument)?);
            }
            built_in.push(origin.map(|_| value));
            origins.push(origin);
        }
        let key = (callee, origins);
        let function = match self.functions.get(&key) {
            Some(&known) => known,
            None if copies >= MOST_COPIES => {
                let message = format!("functions are given more than {MOST_COPIES} different sets of textures");
                return Err(too_large(span, message, "pass colours instead of textures"));
            }
            None => self.function(&self.module.functions[callee], &self.request.info[callee], &built_in)?,
        };
        self.functions.insert(key, function);
        let name = result.and_then(|result| scope.source.named_expressions.get(&result));
        let value = self.call(function, args, name.map(String::as_str), span, out);
        if let (Some(value), Some(result)) = (value, result) {
            scope.values[result.index()] = Some(Value::Plain(value));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::DEEPEST;
    use crate::glsl::testing::written;
    use tercet_shader_types::Target;

    #[test]
    fn a_chain_of_calls_is_refused_before_it_overflows_the_stack() {
        let links: String = (0..DEEPEST).map(|n| format!("fn g{}() {{ g{n}(); }}", n + 1)).collect();
        let source = format!("fn g0() {{}} {links} @fragment fn f() {{ g{DEEPEST}(); }}");
        let worker = std::thread::Builder::new().stack_size(crate::limits::STACK_BYTES);
        let refusal = worker.spawn(move || written(Target::Glsl300, &source)).unwrap().join().unwrap().unwrap_err();
        assert_eq!(refusal.diagnostic.code, "too-large");
    }
}
