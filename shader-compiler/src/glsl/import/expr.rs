//! naga's expressions as the tree's.

use super::{Global, Importer, Result, Scope, Value, unsupported};
use crate::glsl::tree::{Block, Expr, Op, Role, Scalar, Span, Stmt, Type};
use naga::{Arena, Expression, Handle};

impl<'a> Importer<'a> {
    /// Evaluates an expression at this point of the function.
    pub(super) fn emit(&mut self, scope: &mut Scope<'a>, handle: Handle<Expression>, out: &mut Block) -> Result<()> {
        let is_pointer = scope.info[handle].ty.inner_with(&self.module.types).pointer_space().is_some();
        let name = scope.source.named_expressions.get(&handle);
        let value = match self.value(scope, handle)? {
            Value::Plain(value) if !is_pointer && (name.is_some() || !value.is_constant()) => {
                let (span, role) = (value.span, if name.is_some() { Role::Local } else { Role::Temporary });
                let name = name.map_or("t", String::as_str);
                if value.is_constant() && matches!(value.ty, Type::Array(..)) {
                    Value::Plain(self.table(name, value))
                } else {
                    let var = self.variable(name, value.ty.clone(), role, span);
                    out.push(Stmt::Declare { var, value: Some(value) });
                    Value::Plain(self.program.read(var).at(span))
                }
            }
            other => other,
        };
        scope.values[handle.index()] = Some(value);
        Ok(())
    }

    pub(super) fn expr(&mut self, scope: &Scope<'a>, handle: Handle<Expression>) -> Result<Expr> {
        let span = scope.source.expressions.get_span(handle);
        match self.value(scope, handle)? {
            Value::Plain(expr) => Ok(expr),
            Value::Uniform(place) => self.read_uniform(&place, span),
            Value::Resource(_) => Err(unsupported(span, "variables that hold a texture or a sampler")),
        }
    }

    pub(super) fn value(&mut self, scope: &Scope<'a>, handle: Handle<Expression>) -> Result<Value> {
        if let Some(known) = &scope.values[handle.index()] {
            return Ok(known.clone());
        }
        let span = scope.source.expressions.get_span(handle);
        let value = match scope.source.expressions[handle] {
            Expression::FunctionArgument(index) => scope.arguments[index as usize].clone(),
            Expression::LocalVariable(local) => Value::Plain(self.program.read(scope.locals[local.index()])),
            Expression::GlobalVariable(global) => self.global(global)?,
            Expression::Load { pointer } => match self.value(scope, pointer)? {
                Value::Uniform(place) => self.load_uniform(place, span)?,
                other => other,
            },
            Expression::Access { base, index } => {
                let (base, index) = (self.value(scope, base)?, self.expr(scope, index)?);
                self.access(base, index, span)?
            }
            Expression::AccessIndex { base, index } => {
                let base = self.value(scope, base)?;
                self.access(base, Expr::int(index as i32), span)?
            }
            _ => Value::Plain(self.operation(scope, handle, span)?),
        };
        Ok(match value {
            Value::Plain(expr) => Value::Plain(expr.at(span)),
            other => other,
        })
    }

    fn access(&mut self, base: Value, index: Expr, span: Span) -> Result<Value> {
        Ok(match base {
            Value::Uniform(place) => self.access_uniform(place, index, span)?,
            Value::Resource(_) => return Err(unsupported(span, "binding arrays")),
            Value::Plain(base) => Value::Plain(match (&base.ty, index.as_number()) {
                (Type::Struct(_), Some(member)) => self.program.member(base, member as usize),
                (Type::Array(..), _) if base.is_constant() => self.table("table", base).index(index),
                _ => base.index(index),
            }),
        })
    }

    fn operation(&mut self, scope: &Scope<'a>, handle: Handle<Expression>, span: Span) -> Result<Expr> {
        let source = &scope.source.expressions[handle];
        let ty = self.resolved_type(&scope.info[handle].ty, span)?;
        let (op, operands) = match *source {
            Expression::Literal(_) | Expression::Constant(_) | Expression::ZeroValue(_) | Expression::Override(_) => {
                return self.constant_expr(&scope.source.expressions, handle);
            }
            Expression::Compose { ref components, .. } => (Op::Construct, components.clone()),
            Expression::Splat { value, .. } => (Op::Construct, vec![value]),
            Expression::Swizzle { size, vector, pattern } => {
                return Ok(self
                    .expr(scope, vector)?
                    .swizzle(&pattern.map(|component| component as u8)[..size as usize]));
            }
            Expression::Unary { op, expr } => (Op::Unary(op), vec![expr]),
            Expression::Binary { op, left, right } => (Op::Binary(op), vec![left, right]),
            Expression::Select { condition, accept, reject } => (Op::Select, vec![condition, accept, reject]),
            Expression::Derivative { axis, expr, .. } => (Op::Derivative(axis), vec![expr]),
            Expression::Relational { fun: naga::RelationalFunction::All, argument } => (Op::All, vec![argument]),
            Expression::Relational { fun: naga::RelationalFunction::Any, argument } => (Op::Any, vec![argument]),
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                (Op::Math(fun), [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect())
            }
            Expression::As { expr, .. } => (Op::Convert, vec![expr]),
            Expression::Bitcast { expr, .. } => (Op::Bitcast, vec![expr]),
            Expression::ImageSample { .. } | Expression::ImageLoad { .. } | Expression::ImageQuery { .. } => {
                return self.texture(scope, source, ty, span);
            }
            _ => return Err(unsupported(span, "such operation")),
        };
        let mut args = operands.into_iter().map(|operand| self.expr(scope, operand)).collect::<Result<Vec<_>>>()?;
        Ok(match op {
            Op::Convert | Op::Bitcast | Op::All | Op::Any if args[0].ty == ty => args.remove(0),
            Op::Construct => Expr::construct(ty, args),
            _ => Expr::new(op, args, ty),
        })
    }

    /// An expression that naga has evaluated, in a function or at module scope.
    pub(super) fn constant_expr(&mut self, arena: &Arena<Expression>, handle: Handle<Expression>) -> Result<Expr> {
        let span = arena.get_span(handle);
        let expr = match arena[handle] {
            Expression::Literal(naga::Literal::Bool(value)) => Expr::bool(value),
            Expression::Literal(naga::Literal::F32(value)) => Expr::float(value),
            Expression::Literal(naga::Literal::I32(value)) => Expr::int(value),
            Expression::Literal(naga::Literal::U32(value)) => Expr::uint(value),
            Expression::Constant(constant) => self.constant(constant)?,
            Expression::ZeroValue(ty) => Expr::zero(&self.ty(ty, span)?),
            Expression::Splat { size, value } => self.constant_expr(arena, value)?.splat(size.into()),
            Expression::Compose { ty, ref components } => {
                let ty = self.ty(ty, span)?;
                let parts = components.iter().map(|&part| self.constant_expr(arena, part));
                Expr::construct(ty, parts.collect::<Result<_>>()?)
            }
            _ => return Err(unsupported(span, "initialisers that are not constant")),
        };
        Ok(expr.at(span))
    }

    /// Integers are written out, where later passes can see their values; the rest keep their names.
    fn constant(&mut self, handle: Handle<naga::Constant>) -> Result<Expr> {
        if let Some(known) = self.constants.get(&handle) {
            return Ok(known.clone());
        }
        let constant = &self.module.constants[handle];
        let mut value = self.constant_expr(&self.module.global_expressions, constant.init)?;
        if value.ty.scalar().is_none_or(|scalar| scalar == Scalar::Float) {
            let name = constant.name.as_deref().unwrap_or("constant");
            let var = self.add_global(name, value, self.module.constants.get_span(handle));
            value = self.program.read(var);
        }
        self.constants.insert(handle, value.clone());
        Ok(value)
    }

    /// A global that holds a constant array.
    fn table(&mut self, name: &str, value: Expr) -> Expr {
        let (mut contents, span) = (format!("{:?}", value.ty), value.span);
        value.walk(&mut |part| contents += &format!("{:?}{}", part.op, part.args.len()));
        let var = self.tables.get(&contents).copied().unwrap_or_else(|| self.add_global(name, value, span));
        self.tables.insert(contents, var);
        self.program.read(var).at(span)
    }

    fn global(&mut self, handle: Global) -> Result<Value> {
        use naga::AddressSpace;
        let (global, span) = (&self.module.global_variables[handle], self.module.global_variables.get_span(handle));
        match global.space {
            AddressSpace::Handle => return Ok(Value::Resource(handle)),
            AddressSpace::Uniform | AddressSpace::Immediate => return Ok(Value::Uniform(self.uniform(handle))),
            AddressSpace::Private => {}
            _ => return Err(unsupported(span, "such address space")),
        }
        if !self.globals.contains_key(&handle) {
            let value = match global.init {
                Some(init) => self.constant_expr(&self.module.global_expressions, init)?,
                None => Expr::zero(&self.ty(global.ty, span)?),
            };
            let var = self.add_global(global.name.as_deref().unwrap_or("global"), value, span);
            self.globals.insert(handle, var);
        }
        Ok(Value::Plain(self.program.read(self.globals[&handle])))
    }
}
