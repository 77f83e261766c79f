//! Prints statements.

use super::Printer;
use super::expr::{ANY, operator};
use crate::glsl::analysis::{is_plain_exit, mentions};
use crate::glsl::tree::{Binary, Count, Expr, Op, Role, Stmt, Type, VarId};

impl Printer<'_> {
    pub(super) fn block<'s>(&mut self, block: impl IntoIterator<Item = &'s Stmt>) {
        let scope = self.names.enter();
        self.put("{\n");
        self.indent += 1;
        let mut block = block.into_iter().peekable();
        while let Some(stmt) = block.next() {
            self.out.extend(std::iter::repeat_n("    ", self.indent));
            match block.next_if(|next| self.belongs_to(stmt, next) || self.forwards_result(stmt, next)) {
                Some(Stmt::Loop { body, continuing, .. }) => self.open_loop(Some(stmt), body, continuing),
                Some(receiver) => self.call_into(stmt, receiver),
                None => self.stmt(stmt),
            }
            self.put("\n");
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
            simple => {
                self.simple(simple);
                self.put(";");
            }
        }
    }

    /// A statement without blocks, and without its semicolon.
    fn simple(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Declare { var, value } => {
                if self.program[*var].role == Role::Global {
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
            Stmt::If { .. } | Stmt::Switch { .. } | Stmt::Loop { .. } | Stmt::For { .. } => self.stmt(stmt),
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
                self.out += &format!(" {}= ", operator(op).0);
                self.expr(right, ANY);
            }
            _ => self.initialiser(Some(value)),
        }
    }

    fn loop_test(&mut self, mut test: Expr) {
        if self.program.dialect.and_true_in_loop_conditions {
            test = test.binary(Binary::LogicalAnd, Expr::bool(true));
        }
        self.expr(&test, ANY);
    }

    fn open_loop(&mut self, start: Option<&Stmt>, body: &[Stmt], continuing: &[Stmt]) {
        let (test, body) = match body {
            [first @ Stmt::If { test, .. }, rest @ ..] if is_plain_exit(first) => (test.clone().negated(), rest),
            _ => (Expr::bool(true), body),
        };
        let scope = self.names.enter();
        if continuing.is_empty() {
            self.put("while (");
            self.loop_test(test);
        } else {
            self.put("for (");
            if let Some(start) = start {
                self.simple(start);
            }
            self.put("; ");
            self.loop_test(test);
            for (index, step) in continuing.iter().enumerate() {
                self.put(if index == 0 { "; " } else { ", " });
                self.simple(step);
            }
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
        let scope = self.names.enter();
        self.put("for (");
        self.declare(counter);
        self.initialiser(Some(&number(count.start)));
        self.put("; ");
        self.loop_test(place.clone().binary(test, number(count.end)));
        self.put("; ");
        let step = place.clone().binary(if up { Binary::Add } else { Binary::Subtract }, number(count.step.abs()));
        self.assignment(&place, &step);
        self.put(") ");
        self.block(body);
        self.names.leave(scope);
    }
}
