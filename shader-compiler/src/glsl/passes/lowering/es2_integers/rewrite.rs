//! Rewrites statements, and the expressions that only move values about, for the forms that the analysis chose.

use super::value::{Form, Value, column, gather, stored_type};
use super::widths::{Node, Width, Widths, destinations};
use super::{FROM_HALVES, builtins, low_bits, operators, stage_io};
use crate::glsl::tree::{
    Expr, FunctionId, Literal, Op, Part, Program, Rewriter, Role, Scalar, Stmt, StructId, Type, UniformRead, VarId,
};
use std::rc::Rc;

pub(super) fn run(program: &mut Program, widths: &Widths, statements: Vec<Vec<Node>>) {
    retype(program, widths);
    let mut statements = statements.into_iter();
    program.rewrite_stmts(&mut |cx, stmt| {
        let nodes = statements.next().unwrap_or_default();
        Lowering { cx, widths }.stmt(stmt, &nodes);
    });
}

fn retype(program: &mut Program, widths: &Widths) {
    let flow = &widths.flow;
    let change = |ty: &mut Type, cell| *ty = stored_type(ty, widths.width(cell));
    for (index, variable) in program.variables.iter_mut().enumerate() {
        match variable.role {
            Role::Input(_) | Role::Output(_) if variable.ty.is_integer() => {
                variable.ty = variable.ty.with_scalar(Scalar::Float)
            }
            _ => change(&mut variable.ty, flow.variable(VarId(index))),
        }
    }
    for (id, definition) in program.structs.iter_mut().enumerate() {
        for (index, member) in definition.members.iter_mut().enumerate() {
            change(&mut member.ty, flow.member(StructId(id), index));
        }
    }
    for (index, function) in program.functions.iter_mut().enumerate() {
        if let Some(ty) = &mut function.result {
            change(ty, flow.result(FunctionId(index)));
        }
    }
}

struct Lowering<'a, 'p> {
    cx: &'a mut Rewriter<'p>,
    widths: &'a Widths,
}

impl Lowering<'_, '_> {
    fn stmt(&mut self, mut stmt: Stmt, nodes: &[Node]) {
        if let Stmt::Assign { place, value } = &stmt
            && place.ty.is_integer()
            && let Some(var) = place.as_var()
            && matches!(self.cx[var].role, Role::Output(_))
        {
            let value = self.value(value, &nodes[1]);
            return stage_io::write(self.cx, var, value);
        }
        let groups = destinations(&self.widths.flow, self.cx, &stmt, nodes);
        for ((expr, node), group) in stmt.exprs_mut().zip(nodes).zip(groups) {
            *expr = self.stored(expr, node, group);
        }
        self.cx.emit(stmt);
    }

    /// The expression in the form that the members of `group` are stored in.
    fn stored(&mut self, expr: &Expr, node: &Node, group: usize) -> Expr {
        self.value(expr, node).stored(self.cx, self.widths.width(group))
    }

    fn index(&mut self, expr: &Expr, node: &Node, count: u32) -> Expr {
        self.value(expr, node).index(self.cx, count)
    }

    /// A small node always gives a small form. Any other may too, as a small constant stays small.
    fn value(&mut self, expr: &Expr, node: &Node) -> Value {
        let width = self.widths.width(node.group);
        let form = self.form(expr, node, width).map(|lowered| lowered.at(expr.span));
        let value = Value { form, fact: node.fact, unsigned: expr.ty.scalar() == Some(Scalar::Uint) };
        if width == Width::Small { value.narrowed(self.cx) } else { value }
    }

    fn form(&mut self, expr: &Expr, node: &Node, width: Width) -> Form {
        let widths = self.widths;
        let in_full = |cx: &mut Rewriter, expr: &Expr, node: &Node| Lowering { cx, widths }.value(expr, node);
        if let Some(form) = low_bits::lower(self.cx, expr, node, &in_full) {
            return form;
        }
        let operands = || expr.args.iter().zip(&node.args);
        let rebuilt =
            |args| Form::of_stored(Expr::new(expr.op.clone(), args, stored_type(&expr.ty, width)), &expr.ty, width);
        match expr.op {
            Op::Literal(Literal::Int(value)) => Form::of_bits(value.cast_unsigned()),
            Op::Literal(Literal::Uint(value)) => Form::of_bits(value),
            Op::Var(var) => match self.cx[var].role {
                Role::Input(io) if expr.ty.is_integer() => stage_io::read(self.cx, var, io, width),
                _ => rebuilt(Vec::new()),
            },
            Op::Uniform(ref read) => self.uniform(read, expr, node, width),
            // An integer that is stored as a float would often be a denormal, which a GPU may flush to zero.
            Op::Bitcast
                if let Op::Uniform(read) = &expr.args[0].op
                    && read.stored == Scalar::Float =>
            {
                self.uniform_halves(read, &expr.args[0], &node.args[0])
            }
            Op::Index => {
                let base = self.value(&expr.args[0], &node.args[0]);
                let count = expr.args[0].ty.elements().map_or(1, |(_, count)| count);
                let index = self.index(&expr.args[1], &node.args[1], count);
                match base.form {
                    Form::Wide(vector) => Form::Wide(column(vector, index)),
                    Form::Whole(_) | Form::Rounded(_) => base.form.map(|vector| vector.index(index)),
                    Form::Plain(base) if expr.args[0].ty.is_integer() => Form::Plain(base.index(index)),
                    Form::Plain(base) => rebuilt(vec![base, index]),
                }
            }
            Op::Swizzle(components) => {
                let base = self.value(&expr.args[0], &node.args[0]);
                self.swizzle(base, &components[..expr.ty.components().into()])
            }
            Op::Call(_) | Op::Member(_) | Op::Zero | Op::Construct
                if expr.op != Op::Construct || expr.ty.scalar().is_none() =>
            {
                let stored = |(operand, (arg, arg_node))| {
                    let group = self.widths.flow.filled_by(self.cx, expr, operand).unwrap_or(node.group);
                    self.stored(arg, arg_node, group)
                };
                rebuilt(operands().enumerate().map(stored).collect())
            }
            _ => {
                let mut args: Vec<Value> = operands().map(|(arg, node)| self.value(arg, node)).collect();
                match expr.op {
                    _ if !expr.ty.is_integer() && !expr.args.iter().any(|arg| arg.ty.is_integer()) => {
                        rebuilt(args.into_iter().map(Value::plain).collect())
                    }
                    Op::Named(ref name) if &**name == FROM_HALVES => {
                        Form::zip(self.cx, args.remove(0).plain(), args.remove(0).plain())
                    }
                    Op::Math(function) if builtins::spans_components(function) => {
                        builtins::across_components(self.cx, function, args, width == Width::Wide)
                    }
                    _ => operators::lower(self.cx, expr, args, node.fact, width),
                }
            }
        }
    }

    fn swizzle(&mut self, base: Value, picked: &[u8]) -> Form {
        match (&base.form, picked) {
            (Form::Wide(_), &[component]) => base.form.map(|vector| column(vector, Expr::int(component.into()))),
            (Form::Wide(_), _) => {
                let components = base.map_components(self.cx, |component, cx| cx.save(component.plain()));
                let picked = picked.iter().map(|&component| components[usize::from(component)].clone());
                Form::Wide(gather(self.cx, picked.collect()))
            }
            _ => base.form.map(|vector| vector.swizzle(picked)),
        }
    }

    fn indices(&mut self, read: &UniformRead, expr: &Expr, node: &Node) -> Vec<Expr> {
        let indices = expr.args.iter().zip(&node.args).zip(&read.steps);
        indices.map(|((index, node), step)| self.index(index, node, step.count)).collect()
    }

    fn uniform(&mut self, read: &UniformRead, expr: &Expr, node: &Node, width: Width) -> Form {
        let form = match width {
            _ if !expr.ty.is_integer() => Form::Plain,
            Width::Small => Form::Whole,
            Width::Rounded => Form::Rounded,
            Width::Wide => return self.uniform_halves(read, expr, node),
        };
        form(Expr::new(expr.op.clone(), self.indices(read, expr, node), expr.ty.with_scalar(Scalar::Float)))
    }

    fn uniform_halves(&mut self, read: &UniformRead, expr: &Expr, node: &Node) -> Form {
        let indices: Vec<Expr> = self.indices(read, expr, node).into_iter().map(|index| self.cx.save(index)).collect();
        let [low, high] = [Part::LowHalves, Part::HighHalves].map(|part| {
            let op = Op::Uniform(Rc::new(UniformRead { part, ..read.clone() }));
            Expr::new(op, indices.clone(), expr.ty.with_scalar(Scalar::Float)).at(expr.span)
        });
        Form::zip(self.cx, low, high)
    }
}
