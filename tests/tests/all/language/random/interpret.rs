//! Runs a random program on the CPU. Each step gives nothing if WGSL leaves its result open.

use super::arithmetic;
use super::program::{Expr, Loop, LoopForm, Op, PIXEL, Program, Stmt, UNIFORMS, Value};

/// Far more than a generated loop makes. It stops one that shrinking has broken.
const MOST_ITERATIONS: usize = 64;

/// The checksum that the pixel must show.
pub fn checksum(program: &Program, x: u32, y: u32) -> Option<u32> {
    let count = program.variable_count;
    let mut machine = Machine { program, values: vec![None; count], pointers: vec![None; count], checksum: 0 };
    machine.values[UNIFORMS] = Some(program.uniforms.clone());
    machine.values[PIXEL] = Some(Value::of_components(vec![x.into(), y.into()]));
    program.globals.iter().for_each(|global| machine.values[global.id] = Some(Value::zero(&global.ty)));
    let result = machine.call(program.functions.len() - 1, &[])?;
    machine.observe(&result);
    Some(machine.checksum)
}

/// A variable, then the indices that lead to a part of it.
type Path = Vec<usize>;

/// No function calls itself, so each variable needs only one slot.
struct Machine<'a> {
    program: &'a Program,
    values: Vec<Option<Value>>,
    pointers: Vec<Option<Path>>,
    checksum: u32,
}

enum Exit {
    Next,
    Break,
    Continue,
    Return(Value),
}

impl Machine<'_> {
    fn observe(&mut self, value: &Value) {
        self.checksum = self.checksum.wrapping_mul(33).wrapping_add(value.numbers()[0] as u32);
    }

    fn call(&mut self, function: usize, args: &[Expr]) -> Option<Value> {
        let function = &self.program.functions[function];
        let mut given = Vec::new();
        for arg in args {
            given.push(if let Op::Address = arg.op {
                (None, Some(self.path(&arg.args[0])?))
            } else {
                (Some(self.expr(arg)?), None)
            });
        }
        for (parameter, given) in function.parameters.iter().zip(given) {
            (self.values[parameter.id], self.pointers[parameter.id]) = given;
        }
        if let Exit::Return(value) = self.block(&function.body)? { Some(value) } else { None }
    }

    fn block(&mut self, block: &[Stmt]) -> Option<Exit> {
        block.iter().try_fold(Exit::Next, |exit, stmt| if let Exit::Next = exit { self.stmt(stmt) } else { Some(exit) })
    }

    fn stmt(&mut self, stmt: &Stmt) -> Option<Exit> {
        match stmt {
            Stmt::Declare(variable, None) => self.values[variable.id] = Some(Value::zero(&variable.ty)),
            Stmt::Declare(variable, Some(value)) => self.values[variable.id] = Some(self.expr(value)?),
            Stmt::Assign(place, op, value) => self.assign(place, op, value)?,
            Stmt::Observe(value) => self.expr(value).map(|value| self.observe(&value))?,
            Stmt::If(test, then, otherwise) => {
                return self.holds(test).and_then(|holds| self.block(if holds { then } else { otherwise }));
            }
            Stmt::Switch(selector, cases) => {
                let selector = self.expr(selector)?.numbers()[0];
                let labelled =
                    cases.iter().find(|(labels, _)| labels.iter().any(|&label| f64::from(label) == selector));
                let (_, body) = labelled.or(cases.iter().find(|(labels, _)| labels.is_empty()))?;
                return self.block(body).map(|exit| if let Exit::Break = exit { Exit::Next } else { exit });
            }
            Stmt::Loop(repeated) => return self.repeat(repeated),
            Stmt::Break => return Some(Exit::Break),
            Stmt::Continue => return Some(Exit::Continue),
            Stmt::Return(value) => return self.expr(value).map(Exit::Return),
        }
        Some(Exit::Next)
    }

    fn assign(&mut self, place: &Expr, op: &'static str, value: &Expr) -> Option<()> {
        let path = self.path(place)?;
        let old = self.at(&path)?.numbers();
        let mut new = self.expr(value)?;
        if !op.is_empty() {
            let operation = Op::Binary(op).of([place.clone(), value.clone()], &place.ty);
            new = Value::of_components(arithmetic::apply(&operation, &[old, new.numbers()])?);
        }
        *self.at(&path)? = new;
        Some(())
    }

    fn repeat(
        &mut self,
        Loop { form, counter, start, test, step: (op, amount), body, continuing }: &Loop,
    ) -> Option<Exit> {
        self.values[counter.id] = Some(self.expr(start)?);
        let counter = Expr::read(counter);
        for iteration in 0..MOST_ITERATIONS {
            if (*form != LoopForm::Continuing || iteration > 0) && !self.holds(test)? {
                return Some(Exit::Next);
            }
            if *form == LoopForm::While {
                self.assign(&counter, op, amount)?;
            }
            match self.block(body)? {
                Exit::Break => return Some(Exit::Next),
                Exit::Next | Exit::Continue => self.block(continuing)?,
                returned => return Some(returned),
            };
            if *form != LoopForm::While {
                self.assign(&counter, op, amount)?;
            }
        }
        None
    }

    fn holds(&mut self, test: &Expr) -> Option<bool> {
        Some(self.expr(test)? != Value::Number(0.0))
    }

    fn at(&mut self, path: &[usize]) -> Option<&mut Value> {
        path[1..].iter().try_fold(self.values[path[0]].as_mut()?, |value, &index| part(value, index))
    }

    fn path(&mut self, place: &Expr) -> Option<Path> {
        if let Op::Var(variable) = &place.op {
            return Some(self.pointers[variable.id].clone().unwrap_or(vec![variable.id]));
        }
        let mut path = self.path(place.args.first()?)?;
        path.push(self.position(place)?);
        Some(path)
    }

    /// Which part of its base an access picks.
    fn position(&mut self, access: &Expr) -> Option<usize> {
        match &access.op {
            Op::Member(index) => Some(*index),
            Op::Swizzle(components) => Some(components[0]),
            _ => usize::try_from(self.expr(access.args.get(1)?)?.numbers()[0] as i64).ok(),
        }
    }

    fn expr(&mut self, expr: &Expr) -> Option<Value> {
        let args = &expr.args;
        Some(match &expr.op {
            // All indices are worked out before the variable is read.
            _ if is_place(expr) => self.path(expr).and_then(|path| self.at(&path).cloned())?,
            &Op::Number(number) => Value::Number(number),
            &Op::Seed(component) => Value::Number((!self.program.seeds[component]).into()),
            &Op::Call(function) => self.call(function, args)?,
            Op::Swizzle(picked) => {
                let components = self.expr(&args[0])?.numbers();
                Value::of_components(picked.iter().map(|&component| components[component]).collect())
            }
            Op::Member(_) | Op::Index => part(&mut self.expr(&args[0])?, self.position(expr)?)?.clone(),
            &Op::Binary(op @ ("&&" | "||")) => match self.holds(&args[0])? {
                left if left == (op == "||") => Value::Number(left.into()),
                _ => self.expr(&args[1])?,
            },
            Op::Construct if args.is_empty() => Value::zero(&expr.ty),
            op => {
                let values: Vec<Value> = args.iter().map(|arg| self.expr(arg)).collect::<Option<_>>()?;
                let numbers: Vec<Vec<f64>> = values.iter().map(Value::numbers).collect();
                match op {
                    Op::Construct if expr.ty.kind().is_none() => Value::Parts(values),
                    Op::Construct => {
                        Value::of_components(numbers.concat().into_iter().cycle().take(expr.ty.components()).collect())
                    }
                    _ => Value::of_components(arithmetic::apply(expr, &numbers)?),
                }
            }
        })
    }
}

fn part(value: &mut Value, index: usize) -> Option<&mut Value> {
    if let Value::Parts(parts) = value { parts.get_mut(index) } else { None }
}

fn is_place(expr: &Expr) -> bool {
    match &expr.op {
        Op::Var(_) => true,
        Op::Swizzle(components) if components.len() > 1 => false,
        Op::Member(_) | Op::Index | Op::Swizzle(_) => is_place(&expr.args[0]),
        _ => false,
    }
}
