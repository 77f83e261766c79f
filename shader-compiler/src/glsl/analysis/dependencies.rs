//! Which of a stage's inputs a value is computed from. It does not follow branches.

use crate::glsl::tree::{Binary, Expr, FunctionId, Input, Math, Op, Program, Role, Stmt, StructId, Type, VarId, walk};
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

/// Which operands count.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operands {
    All,
    /// Those that can make the result larger. This suggests where a limit may help.
    OfSize,
}

pub(crate) struct Dependencies {
    operands: Operands,
    /// What is stored in each.
    edges: FxHashMap<Source, Vec<Edge>>,
}

impl Dependencies {
    pub fn of(program: &Program, operands: Operands) -> Self {
        let mut this = Self { operands, edges: FxHashMap::default() };
        for var in (0..program.variables.len()).map(VarId) {
            this.edges.extend(program.input(var).map(|it| (Source::Variable(var), vec![(Source::Input(it), false)])));
        }
        for (index, function) in program.functions.iter().enumerate() {
            walk(&function.body, &mut |stmt| this.note(program, FunctionId(index), stmt));
        }
        this
    }

    /// The inputs behind `values`, each with whether it reaches a divisor, where it is the small values that harm.
    pub fn inputs<'e>(&self, values: impl IntoIterator<Item = &'e Expr>) -> IndexMap<Input, bool> {
        let (mut pending, mut seen, mut inputs) = (Vec::new(), FxHashSet::default(), IndexMap::new());
        values.into_iter().for_each(|value| add_edges(self.operands, value, false, &mut pending));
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

    fn note(&mut self, program: &Program, function: FunctionId, stmt: &Stmt) {
        match stmt {
            Stmt::Declare { var, value: Some(value) } => self.store(Source::Variable(*var), value),
            Stmt::Assign { place, value } if let Some(holder) = holder(place) => {
                self.store(holder.clone(), value);
                // For its indices.
                self.store(holder, place);
            }
            Stmt::Return(Some(value)) => self.store(Source::Result(function), value),
            Stmt::Call { function, result: Some(var), .. } => {
                self.link(Source::Variable(*var), Source::Result(*function))
            }
            _ => {}
        }
        self.note_operands(program, stmt);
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
        add_edges(self.operands, value, false, self.edges.entry(holder).or_default());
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

fn add_edges(counted: Operands, value: &Expr, divides: bool, edges: &mut Vec<Edge>) {
    let holder = holder(value);
    let operands = match value.op {
        _ if counted == Operands::All => &value.args[..],
        _ if holder.is_some() => &[],
        Op::Texture(_) | Op::Math(Math::Sin | Math::Cos | Math::Fract | Math::Step | Math::Sign) => &[],
        Op::Index => &value.args[..1],
        Op::Select => &value.args[1..],
        _ => &value.args[..],
    };
    edges.extend(holder.map(|holder| (holder, divides)));
    let is_float_division = value.op == Op::Binary(Binary::Divide) && !value.ty.is_integer();
    for (index, operand) in operands.iter().enumerate() {
        add_edges(counted, operand, divides || is_float_division && index == 1, edges);
    }
}
