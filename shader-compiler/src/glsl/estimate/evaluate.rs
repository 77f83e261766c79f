//! The interpreter's expressions.

use super::code::{FALSE, Op, Value};
use super::interpreter::{Interpreter, Outcome, Stop};
use super::syntax::{Expr, Function, Node, Type};

/// Slots that an expression reads or writes.
struct Place {
    /// With each index that is not constant at zero.
    first: usize,
    indices: Vec<Index>,
}

struct Index {
    value: Value,
    stride: usize,
    count: usize,
}

impl Interpreter<'_, '_> {
    pub fn evaluate(&mut self, expr: &Expr) -> Outcome<Vec<Value>> {
        self.nested(|this| this.value_of(expr))
    }

    fn value_of(&mut self, expr: &Expr) -> Outcome<Vec<Value>> {
        let (args, size) = (&expr.args[..], expr.ty.size());
        self.spend(size + 1)?;
        Ok(match expr.node {
            Node::Number(number) => vec![Value::Number(number)],
            Node::Variable(first) if args.is_empty() => self.slots[first..first + size].to_vec(),
            Node::Variable(_) | Node::Member(_) | Node::Index => {
                let Place { first, indices } = self.place(expr)?;
                self.read(first, &indices, size)?
            }
            Node::Swizzle(ref components) => {
                let vector = self.evaluate(&args[0])?;
                components.iter().map(|&component| vector[component]).collect()
            }
            Node::Construct => self.construct(&expr.ty, args)?,
            Node::Unary(operator) => {
                let operand = self.evaluate(&args[0])?;
                self.code.apply(if operator == "-" { Op::Negate } else { Op::Not }, &[&operand])
            }
            Node::Binary(operator) => {
                let (left, right) = (self.evaluate(&args[0])?, self.evaluate(&args[1])?);
                self.code.binary(operator, [&args[0].ty, &args[1].ty], &left, &right)
            }
            Node::Conditional => self.conditional(args)?,
            Node::Assign => {
                let value = self.evaluate(&args[1])?;
                self.assign(&args[0], &value)?;
                value
            }
            Node::Builtin(name) => {
                let values = self.evaluate_all(args)?;
                let values: Vec<_> = values.iter().map(Vec::as_slice).collect();
                self.code.builtin(name, &values).filter(|result| result.len() == size).ok_or(Stop::Unknown)?
            }
            Node::Call(function) => self.call(&self.shader.functions[function], args)?,
            Node::Origin(origin) => {
                let outer = std::mem::replace(&mut self.code.origin, origin);
                let value = self.evaluate(&args[0])?;
                self.code.origin = outer;
                value
            }
        })
    }

    fn evaluate_all(&mut self, exprs: &[Expr]) -> Outcome<Vec<Vec<Value>>> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.evaluate(expr)?);
        }
        Ok(values)
    }

    fn conditional(&mut self, args: &[Expr]) -> Outcome<Vec<Value>> {
        let test = self.evaluate(&args[0])?[0];
        if let Value::Number(number) = test {
            return self.evaluate(&args[if number != 0.0 { 1 } else { 2 }]);
        }
        let Node::Variable(first) = args[3].node else { return Err(Stop::Unknown) };
        self.branch(test, &mut |this, holds| {
            let value = this.evaluate(&args[if holds { 1 } else { 2 }])?;
            this.set_all(first, &value);
            Ok(())
        })?;
        let slots = first..first + args[3].ty.size();
        let value = self.slots[slots.clone()].to_vec();
        self.forget(&slots);
        Ok(value)
    }

    fn construct(&mut self, ty: &Type, args: &[Expr]) -> Outcome<Vec<Value>> {
        let mut values = Vec::with_capacity(ty.size());
        for arg in args {
            let part = self.evaluate(arg)?;
            let is_struct = matches!(ty, Type::Struct(..));
            values.extend(if is_struct { part } else { self.code.convert(part, arg.ty.kind(), ty.kind()) });
        }
        let size = ty.size();
        Ok(match (ty, &args[0].ty) {
            (&Type::Matrix(edge), &Type::Matrix(given)) => {
                let at = |column: usize, row: usize| {
                    if column.max(row) < given { values[column * given + row] } else { FALSE }
                };
                (0..size).map(|slot| at(slot / edge, slot % edge)).collect()
            }
            (&Type::Matrix(edge), _) if values.len() == 1 => {
                (0..size).map(|slot| if slot / edge == slot % edge { values[0] } else { FALSE }).collect()
            }
            _ => {
                values.resize(size, values[0]);
                values
            }
        })
    }

    fn call(&mut self, function: &Function, args: &[Expr]) -> Outcome<Vec<Value>> {
        for (parameter, value) in function.parameters.iter().zip(self.evaluate_all(args)?) {
            self.set_all(parameter.slots.start, &value);
        }
        self.body(function)?;
        let result = self.slots[function.result.0.clone()].to_vec();
        self.forget(&function.result.0);
        for (parameter, arg) in function.parameters.iter().zip(args) {
            if parameter.is_written_back {
                let value = self.slots[parameter.slots.clone()].to_vec();
                self.assign(arg, &value)?;
            }
            self.forget(&parameter.slots);
        }
        Ok(result)
    }

    fn place(&mut self, expr: &Expr) -> Outcome<Place> {
        match (&expr.node, &expr.args[..]) {
            (&Node::Variable(first), value) => {
                for value in self.evaluate_all(value)? {
                    self.set_all(first, &value);
                }
                Ok(Place { first, indices: Vec::new() })
            }
            (&Node::Member(offset), [base]) => {
                self.place(base).map(|base| Place { first: base.first + offset, ..base })
            }
            (Node::Index, [base, index]) => {
                let (mut place, stride) = (self.place(base)?, expr.ty.size());
                let count = base.ty.size() / stride;
                match self.evaluate(index)?[0] {
                    Value::Number(index) => place.first += (index as usize).min(count - 1) * stride,
                    value => place.indices.push(Index { value, stride, count }),
                }
                Ok(place)
            }
            _ => Err(Stop::Unknown),
        }
    }

    /// Only uniforms can be indexed. A variable's element is picked by a select for each.
    fn read(&mut self, first: usize, indices: &[Index], size: usize) -> Outcome<Vec<Value>> {
        let Some((&Index { value, stride, count }, inner)) = indices.split_first() else {
            return Ok(self.slots[first..first + size].to_vec());
        };
        let is_uniform_array = self.slots[first] == Value::Uniform(first as u32) && count * stride > 4;
        if is_uniform_array && inner.is_empty() {
            let width = if self.code.is_scalar { 1 } else { size.min(4) };
            let mut loaded = Vec::new();
            for slot in (first..first + size).step_by(width) {
                let load = self.code.pure(Op::Load, width, vec![value, self.slots[slot]], 1);
                self.code.instructions[load].elements = count as u32;
                loaded.extend(self.code.results(load));
            }
            loaded.truncate(size);
            return Ok(loaded);
        }
        self.spend(count * size)?;
        let mut picked = self.read(first, inner, size)?;
        for at in 1..count {
            let element = self.read(first + at * stride, inner, size)?;
            let is_earlier = self.code.apply(Op::Less, &[&[value], &[Value::Number(at as f32)]]);
            picked = self.code.apply(Op::Select, &[&is_earlier, &picked, &element]);
        }
        Ok(picked)
    }

    fn assign(&mut self, place: &Expr, value: &[Value]) -> Outcome {
        if let Node::Swizzle(components) = &place.node {
            let mut vector = self.evaluate(&place.args[0])?;
            components.iter().zip(value).for_each(|(&component, &value)| vector[component] = value);
            return self.assign(&place.args[0], &vector);
        }
        let Place { first, indices } = self.place(place)?;
        self.write(first, &indices, value)
    }

    fn write(&mut self, first: usize, indices: &[Index], new: &[Value]) -> Outcome {
        let Some((&Index { value, stride, count }, inner)) = indices.split_first() else {
            self.set_all(first, new);
            return Ok(());
        };
        self.spend(count * new.len())?;
        for at in 0..count {
            let old = self.read(first + at * stride, inner, new.len())?;
            let is_chosen = self.code.apply(Op::Equal, &[&[value], &[Value::Number(at as f32)]]);
            let element = self.code.apply(Op::Select, &[&is_chosen, new, &old]);
            self.write(first + at * stride, inner, &element)?;
        }
        Ok(())
    }
}
