//! Cuts a program down while it keeps failing.

use super::program::{Block, Expr, Op, Program, Stmt};

/// `fails` has to turn down a program that a cut has made invalid.
pub fn shrink(mut program: Program, mut fails: impl FnMut(&Program) -> bool) -> Program {
    loop {
        let (length, mut skipped) = (program.to_string().len(), 0);
        loop {
            let mut cut = program.clone();
            if !Cutter(skipped).program(&mut cut) {
                break;
            }
            if cut.to_string().len() < program.to_string().len() && fails(&cut) {
                program = cut;
            } else {
                skipped += 1;
            }
        }
        if program.to_string().len() == length {
            return program;
        }
    }
}

/// Passes over this many possible cuts and makes the next. Each method tells whether it has made it.
struct Cutter(usize);

impl Cutter {
    fn offer<T>(&mut self, choices: Vec<T>, cut: impl FnOnce(T)) -> bool {
        let count = choices.len();
        let chosen = choices.into_iter().nth(self.0);
        self.0 = self.0.saturating_sub(count);
        chosen.map(cut).is_some()
    }

    fn program(&mut self, program: &mut Program) -> bool {
        program.functions.iter_mut().rev().any(|function| self.block(&mut function.body))
    }

    /// Goes backwards, so that the uses of a variable go before its declaration is tried.
    fn block(&mut self, block: &mut Block) -> bool {
        (0..block.len()).rev().any(|at| {
            let mut stand_ins = vec![Block::new()];
            stand_ins.extend(inside(&mut block[at]).1.into_iter().map(|inner| inner.clone()));
            self.offer(stand_ins, |stand_in| drop(block.splice(at..=at, stand_in)))
        }) || block.iter_mut().rev().any(|stmt| {
            let (exprs, blocks) = inside(stmt);
            blocks.into_iter().any(|inner| self.block(inner)) || exprs.into_iter().any(|expr| self.expr(expr))
        })
    }

    fn expr(&mut self, expr: &mut Expr) -> bool {
        if matches!(expr.op, Op::Address) {
            return false;
        }
        let mut stand_ins =
            vec![if expr.ty.kind().is_some() { Expr::number(1.0, &expr.ty) } else { Op::Construct.of([], &expr.ty) }];
        let mut unvisited: Vec<&Expr> = expr.args.iter().collect();
        while let Some(part) = unvisited.pop() {
            if part.ty == expr.ty && !matches!(part.op, Op::Address) {
                stand_ins.push(part.clone())
            } else {
                unvisited.extend(&part.args)
            }
        }
        self.offer(stand_ins, |stand_in| *expr = stand_in) || expr.args.iter_mut().any(|arg| self.expr(arg))
    }
}

fn inside(stmt: &mut Stmt) -> (Vec<&mut Expr>, Vec<&mut Block>) {
    match stmt {
        Stmt::Declare(_, value) => (value.iter_mut().collect(), Vec::new()),
        Stmt::Assign(place, _, value) => (place.args.iter_mut().skip(1).chain([value]).collect(), Vec::new()),
        Stmt::Observe(value) | Stmt::Return(value) => (vec![value], Vec::new()),
        Stmt::If(test, then, otherwise) => (vec![test], vec![then, otherwise]),
        Stmt::Switch(selector, cases) => (vec![selector], cases.iter_mut().map(|(_, body)| body).collect()),
        Stmt::Loop(repeated) => {
            (vec![&mut repeated.start, &mut repeated.test.args[1]], vec![&mut repeated.body, &mut repeated.continuing])
        }
        Stmt::Break | Stmt::Continue => (Vec::new(), Vec::new()),
    }
}
