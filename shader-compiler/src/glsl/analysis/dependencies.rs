//! Which of a stage's inputs the size of a value can depend on.
//!
//! It only suggests where to try a limit. Whether the limit does any good is then proved from ranges.

use crate::glsl::tree::{Binary, Expr, FunctionId, Input, Math, Op, Program, Role, Stmt, StructId, Type, VarId};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// Something that holds a value. A member stands for that of all structs of its type.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Source {
    Input(Input),
    Variable(VarId),
    Result(FunctionId),
    Member(StructId, usize),
}

/// A source, and whether a float is divided by it.
type Edge = (Source, bool);

#[derive(Default)]
pub(crate) struct Dependencies {
    /// What is stored in each.
    edges: FxHashMap<Source, Vec<Edge>>,
}

impl Dependencies {
    pub fn of(program: &Program) -> Self {
        let mut this = Self::default();
        for var in (0..program.variables.len()).map(VarId) {
            this.edges.extend(program.input(var).map(|it| (Source::Variable(var), vec![(Source::Input(it), false)])));
        }
        for (index, function) in program.functions.iter().enumerate() {
            this.block(program, FunctionId(index), &function.body, &mut Vec::new());
        }
        this
    }

    /// The inputs behind `values`, each with whether it reaches a divisor, where it is the small values that harm.
    pub fn inputs<'e>(&self, values: impl IntoIterator<Item = &'e Expr>) -> IndexMap<Input, bool> {
        let (mut pending, mut seen, mut inputs) = (Vec::new(), FxHashSet::default(), IndexMap::new());
        values.into_iter().for_each(|value| add_edges(value, false, &mut pending));
        while let Some((source, divides)) = pending.pop() {
            if let Source::Input(input) = source {
                *inputs.entry(input).or_default() |= divides;
            } else if seen.insert((source.clone(), divides)) {
                let edges = self.edges.get(&source).into_iter().flatten();
                pending.extend(edges.map(|(next, divisor)| (next.clone(), divides || *divisor)));
            }
        }
        inputs
    }

    /// `tests` are those of the branches around the block.
    fn block<'p>(&mut self, program: &Program, function: FunctionId, block: &'p [Stmt], tests: &mut Vec<&'p Expr>) {
        for stmt in block {
            let stored = match stmt {
                Stmt::Declare { var, value: Some(value) } => Some((Source::Variable(*var), value)),
                Stmt::Assign { place, value } => holder(place).map(|holder| (holder, value)),
                Stmt::Return(Some(value)) => Some((Source::Result(function), value)),
                Stmt::Call { function, result: Some(var), .. } => {
                    self.link(Source::Variable(*var), Source::Result(*function));
                    None
                }
                _ => None,
            };
            if let Some((holder, value)) = stored {
                self.store(holder.clone(), value);
                // A flag that a branch sets is as good as its test.
                if value.ty.is_bool() {
                    tests.iter().for_each(|test| self.store(holder.clone(), test));
                }
            }
            self.note_operands(program, stmt);
            let outer = tests.len();
            tests.extend(stmt.exprs().filter(|_| matches!(stmt, Stmt::If { .. })));
            stmt.blocks().for_each(|inner| self.block(program, function, inner, tests));
            tests.truncate(outer);
        }
    }

    /// Notes what the statement's calls and constructors put in parameters and members.
    fn note_operands(&mut self, program: &Program, stmt: &Stmt) {
        stmt.each_call(&mut |callee, args| {
            for (&parameter, arg) in program.functions[callee.0].parameters.iter().zip(args) {
                self.store(Source::Variable(parameter), arg);
                if let Some(place) = holder(arg).filter(|_| program[parameter].role != Role::Parameter) {
                    self.link(place, Source::Variable(parameter));
                }
            }
        });
        for expr in stmt.exprs() {
            expr.walk(&mut |expr| {
                if let (Op::Construct, &Type::Struct(id)) = (&expr.op, &expr.ty) {
                    expr.args.iter().enumerate().for_each(|(index, arg)| self.store(Source::Member(id, index), arg));
                }
            });
        }
    }

    fn store(&mut self, holder: Source, value: &Expr) {
        add_edges(value, false, self.edges.entry(holder).or_default());
    }

    fn link(&mut self, holder: Source, source: Source) {
        self.edges.entry(holder).or_default().push((source, false));
    }
}

/// What `expr` reads all or a part of.
fn holder(expr: &Expr) -> Option<Source> {
    match (&expr.op, expr.args.first()) {
        (&Op::Var(var), _) => Some(Source::Variable(var)),
        (&Op::Call(function), _) => Some(Source::Result(function)),
        (&Op::Member(index), Some(&Expr { ty: Type::Struct(id), .. })) => Some(Source::Member(id, index)),
        (Op::Index | Op::Swizzle(_), Some(base)) => holder(base),
        _ => Input::of_uniform(expr).map(Source::Input),
    }
}

fn add_edges(value: &Expr, divides: bool, edges: &mut Vec<Edge>) {
    if let Some(holder) = holder(value) {
        return edges.push((holder, divides));
    }
    let operands = match value.op {
        Op::Texture(_) | Op::Math(Math::Sin | Math::Cos | Math::Fract | Math::Step | Math::Sign) => &[],
        Op::Index => &value.args[..1],
        Op::Select if !value.ty.is_bool() => &value.args[1..],
        _ => &value.args[..],
    };
    let is_float_division = value.op == Op::Binary(Binary::Divide) && !value.ty.is_integer();
    for (index, operand) in operands.iter().enumerate() {
        add_edges(operand, divides || is_float_division && index == 1, edges);
    }
}
