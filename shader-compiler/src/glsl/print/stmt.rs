//! Prints statements.

use super::Printer;
use super::expr::ANY;
use crate::glsl::analysis::{is_plain_exit, mentions};
use crate::glsl::tree::{Binary, Count, Expr, Op, Role, Stmt, Type, VarId};
use naga::back::binary_operation_str;

impl Printer<'_> {
    pub(super) fn block<'s>(&mut self, block: impl IntoIterator<Item = &'s Stmt>) {
        let scope = self.names.enter();
        self.put("{\n");
        self.indent += 1;
        let mut block = block.into_iter().peekable();
        while let Some(stmt) = block.next() {
            self.out.extend(std::iter::repeat_n("    ", self.indent));
            let next = block.next_if(|next| self.belongs_to(stmt, next) || self.forwards_result(stmt, next));
            match next {
                Some(Stmt::Loop { body, continuing, .. }) => self.open_loop(Some(stmt), body, continuing),
                Some(receiver) => self.call_into(stmt, receiver),
                None => self.stmt(stmt),
            }
            self.put(if next.unwrap_or(stmt).blocks().next().is_some() { "\n" } else { ";\n" });
        }
        self.indent -= 1;
        self.out.extend(std::iter::repeat_n("    ", self.indent));
        self.put("}");
        self.names.leave(scope);
    }

    /// Whether `stmt` declares a variable that is stepped by, and used only in, the loop that follows it.
    fn belongs_to(&self, stmt: &Stmt, next: &Stmt) -> bool {
        let (&Stmt::Declare { var, value: Some(_) }, Stmt::Loop { continuing, .. }) = (stmt, next) else {
            return false;
        };
        mentions(continuing, var) > 0 && self.usage.mentions[var.0] == mentions(std::slice::from_ref(next), var)
    }

    /// Whether `stmt` is a call whose result is only returned or stored by the statement that follows it.
    fn forwards_result(&self, stmt: &Stmt, next: &Stmt) -> bool {
        let &Stmt::Call { result: Some(result), .. } = stmt else { return false };
        let value = match next {
            Stmt::Declare { value: Some(value), .. } | Stmt::Return(Some(value)) => value,
            Stmt::Assign { place, value } if place.is_trivial() => value,
            _ => return false,
        };
        let once = self.usage.mentions[result.0] == 1;
        once && value.as_var() == Some(result) && self.program[result].role == Role::Temporary
    }

    fn call_into(&mut self, call: &Stmt, receiver: &Stmt) {
        let Stmt::Call { function, ref args, result: Some(result) } = *call else { return };
        let mut receiver = receiver.clone();
        if let Some(value) = receiver.exprs_mut().last() {
            *value = Expr::new(Op::Call(function), args.clone(), self.program[result].ty.clone());
        }
        self.stmt(&receiver);
    }

    /// Prints a statement without its semicolon.
    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::If { test, then, otherwise } => {
                self.put("if (");
                self.expr(test, ANY);
                self.put(") ");
                self.block(then);
                self.put(if otherwise.is_empty() { "" } else { " else " });
                match &otherwise[..] {
                    [] => {}
                    [next @ Stmt::If { .. }] => self.stmt(next),
                    _ => self.block(otherwise),
                }
            }
            Stmt::Switch { .. } => unreachable!("every dialect lowers it"),
            Stmt::Loop { body, continuing, .. } => self.open_loop(None, body, continuing),
            Stmt::For { counter, count, body } => self.counted_loop(*counter, *count, body),

            Stmt::Declare { var, value } => {
                let is_declared = self.program[*var].role == Role::Global;
                if is_declared {
                    self.variable(*var)
                } else {
                    self.declare(*var)
                }
                self.initialiser(value.as_ref());
            }
            Stmt::Assign { place, value } => self.assignment(place, value),
            Stmt::Call { function, args, result } => {
                if let Some(result) = *result {
                    self.declare(result);
                    self.put(" = ");
                }
                self.out += &self.functions[&function.0];
                self.list(args);
            }
            Stmt::Return(Some(value)) => {
                self.put("return ");
                self.expr(value, ANY);
            }
            Stmt::Return(None) => self.put("return"),
            Stmt::Break => self.put("break"),
            Stmt::Continue => self.put("continue"),
            Stmt::Discard => self.put("discard"),
        }
    }

    fn assignment(&mut self, place: &Expr, value: &Expr) {
        self.expr(place, ANY);
        match (&value.op, &value.args[..]) {
            (&Op::Binary(op @ (Binary::Add | Binary::Subtract)), [left, right])
                if left == place
                    && place.ty.is_integer()
                    && right.ty.components() == 1
                    && right.as_number() == Some(1.0) =>
            {
                self.put(if op == Binary::Add { "++" } else { "--" });
            }
            (&Op::Binary(op @ (Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide)), [left, right])
                if left == place && !matches!(right.ty, Type::Matrix { .. }) =>
            {
                self.out += &format!(" {}= ", binary_operation_str(op));
                self.expr(right, ANY);
            }
            _ => self.initialiser(Some(value)),
        }
    }

    fn open_loop(&mut self, start: Option<&Stmt>, body: &[Stmt], continuing: &[Stmt]) {
        let (test, body) = match body {
            [first @ Stmt::If { test, .. }, rest @ ..] if is_plain_exit(first) => (test.clone().negated(), rest),
            _ => (Expr::bool(true), body),
        };
        self.any_loop(start, test, continuing, body);
    }

    fn any_loop(&mut self, start: Option<&Stmt>, mut test: Expr, steps: &[Stmt], body: &[Stmt]) {
        if self.program.dialect.and_true_in_loop_conditions {
            test = test.binary(Binary::LogicalAnd, Expr::bool(true));
        }
        let scope = self.names.enter();
        if steps.is_empty() {
            self.put("while (");
        } else {
            self.put("for (");
            if let Some(start) = start {
                self.stmt(start);
            }
            self.put("; ");
        }
        self.expr(&test, ANY);
        for (index, step) in steps.iter().enumerate() {
            self.put(if index == 0 { "; " } else { ", " });
            self.stmt(step);
        }
        self.put(") ");
        self.block(body);
        self.names.leave(scope);
    }

    fn counted_loop(&mut self, counter: VarId, count: Count, body: &[Stmt]) {
        let (ty, up) = (&self.program[counter].ty, count.step > 0.0);
        let test = match (up, count.inclusive) {
            (true, false) => Binary::Less,
            (true, true) => Binary::LessEqual,
            (false, false) => Binary::Greater,
            (false, true) => Binary::GreaterEqual,
        };
        let number = |value| Expr::number(value, ty);
        let place = self.program.read(counter);
        let start = Stmt::Declare { var: counter, value: Some(number(count.start)) };
        let test = place.clone().binary(test, number(count.end));
        let value = place.clone().binary(if up { Binary::Add } else { Binary::Subtract }, number(count.step.abs()));
        self.any_loop(Some(&start), test, &[Stmt::Assign { place, value }], body);
    }
}
