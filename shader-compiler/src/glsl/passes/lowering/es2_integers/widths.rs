//! Decides how each integer is held.
//!
//! Values that are not proven small fall into groups: an operation joins its operands with its result, and a store
//! joins the value with its cell. So the seed of a hash is as wide as the hash, while the byte that is masked out of
//! it, being proven small, starts a new group.

use super::fact::Fact;
use super::flow::{Flow, computed};
use super::rounded;
use crate::glsl::tree::{Binary, Expr, Math, Op, Program, Rewriter, Role, Stmt, Type, VarId, is_bitwise};
use disjoint::DisjointSet;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Width {
    /// An `int`. Whatever is no integer counts as small too.
    Small,
    /// The nearest float.
    Rounded,
    /// Two halves.
    Wide,
}

/// What is known of an expression, and of each of its operands.
pub(super) struct Node {
    pub fact: Fact,
    pub group: usize,
    pub args: Vec<Node>,
}

impl Node {
    /// Visits the expression that it describes, and all operands.
    pub fn walk(&self, expr: &Expr, visit: &mut impl FnMut(&Expr, &Self)) {
        visit(expr, self);
        self.args.iter().zip(&expr.args).for_each(|(node, arg)| node.walk(arg, visit));
    }
}

/// A cell's group has the cell's number.
pub(super) struct Widths {
    pub flow: Flow,
    /// How many operations are wide only because their numbers might be large.
    pub wide_arithmetic: usize,
    sets: DisjointSet,
    /// By root.
    needs: Vec<Needs>,
}

impl Widths {
    /// Also gives the nodes of each statement's own expressions, in the order of [`Program::rewrite_stmts`].
    pub fn of(program: &mut Program, flow: Flow) -> (Self, Vec<Vec<Node>>) {
        let mut groups = Groups { flow: &flow, sets: DisjointSet::with_len(flow.cell_count()), needs: Vec::new() };
        for (index, variable) in program.variables.iter().enumerate() {
            if variable.ty.is_integer() && matches!(variable.role, Role::Output(_)) {
                groups.needs.push((flow.variable(VarId(index)), Need::Bits));
            }
        }
        let mut statements = Vec::new();
        program.rewrite_stmts(&mut |cx, stmt| {
            statements.push(groups.stmt(cx, &stmt));
            cx.emit(stmt);
        });
        let Groups { sets, needs: found, .. } = groups;
        let mut needs = vec![Needs::default(); sets.len()];
        for &(group, need) in &found {
            needs[sets.root_of(group)][need as usize] = true;
        }
        let mut this = Self { flow, wide_arithmetic: 0, sets, needs };
        let is_counted =
            |&&(group, need): &&(usize, Need)| need == Need::Exactness && this.is_wide_for_arithmetic(group);
        this.wide_arithmetic = found.iter().filter(is_counted).count();
        (this, statements)
    }

    /// The same number for all members of a group.
    pub fn root(&self, group: usize) -> usize {
        self.sets.root_of(group)
    }

    pub fn width(&self, group: usize) -> Width {
        match self.needs[self.root(group)] {
            [false, ..] => Width::Small,
            [true, false, false] => Width::Rounded,
            [true, ..] => Width::Wide,
        }
    }

    /// Whether limits on the inputs are worth trying. They are not for hashes, flags and packed fields.
    pub fn is_wide_for_arithmetic(&self, group: usize) -> bool {
        self.needs[self.root(group)] == [true, true, false]
    }
}

/// What some member of a group calls for.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    /// It is not small.
    Range,
    /// It meets an operation that rounding would spoil.
    Exactness,
    /// It is taken apart into bits, or put together from them.
    Bits,
}

/// Whether a group has each [`Need`].
type Needs = [bool; 3];

struct Groups<'a> {
    flow: &'a Flow,
    sets: DisjointSet,
    needs: Vec<(usize, Need)>,
}

impl Groups<'_> {
    fn stmt(&mut self, cx: &Rewriter, stmt: &Stmt) -> Vec<Node> {
        let nodes: Vec<Node> = stmt.exprs().map(|expr| self.node(cx, expr)).collect();
        let cells = destinations(self.flow, cx, stmt, &nodes);
        for ((expr, node), cell) in stmt.exprs().zip(&nodes).zip(cells) {
            self.store(cell, node, &expr.ty);
        }
        nodes
    }

    fn contents(&self, cell: usize, ty: &Type) -> Fact {
        // A cell is empty only where the code that would fill it cannot be reached.
        self.flow.contents(cell, ty).unwrap_or(Fact::ANYTHING.normalized(ty))
    }

    fn store(&mut self, cell: usize, value: &Node, ty: &Type) {
        if !joins(value.fact, ty) {
            return;
        }
        if joins(self.contents(cell, ty), ty) {
            self.sets.join(cell, value.group);
        } else {
            // The value is small here, though its variable grows later. Rounding would lose a `u32` below zero.
            self.needs.push((value.group, Need::Exactness));
        }
    }

    fn node(&mut self, program: &Program, expr: &Expr) -> Node {
        let args: Vec<Node> = expr.args.iter().map(|arg| self.node(program, arg)).collect();
        for (operand, (arg, node)) in expr.args.iter().zip(&args).enumerate() {
            if let Some(cell) = self.flow.filled_by(program, expr, operand) {
                self.store(cell, node, &arg.ty);
            }
        }
        let (fact, group) = match self.flow.read_by(expr) {
            Some(cell) => (self.contents(cell, &expr.ty), cell),
            None => {
                let fact = computed(program, expr, &args.iter().map(|arg| arg.fact).collect::<Vec<_>>());
                (fact, self.operation(expr, fact, &args))
            }
        };
        if expr.ty.innermost().is_integer() && !fact.is_small() {
            self.needs.push((group, Need::Range));
        }
        if expr.ty.innermost().is_integer() && matches!(expr.ty, Type::Array(..)) {
            // It may share its width with an array of small numbers, which arithmetic expects to be exact.
            self.needs.push((group, Need::Exactness));
        }
        Node { fact, group, args }
    }

    /// Joins what the operation connects, and gives the group of its result.
    fn operation(&mut self, expr: &Expr, fact: Fact, args: &[Node]) -> usize {
        // How many of the operands, from the first, share the result's form.
        let connected = match &expr.op {
            Op::Index | Op::Swizzle(_) => return args[0].group,
            Op::Uniform(_) => return self.sets.add_singleton(),
            Op::Construct if matches!(expr.ty, Type::Struct(_)) => return self.sets.add_singleton(),
            // Counts and offsets have nothing to do with the size of what they apply to.
            Op::Binary(Binary::ShiftLeft | Binary::ShiftRight) | Op::Math(Math::ExtractBits) => 1,
            Op::Math(Math::InsertBits) => 2,
            _ => args.len(),
        };
        let result = self.sets.add_singleton();
        let mut joined = joins(fact, &expr.ty).then_some(result);
        let need = need(expr, args);
        self.needs.extend(joined.zip(need));
        for (index, (arg, node)) in expr.args.iter().zip(args).enumerate() {
            if joins(node.fact, &arg.ty) {
                self.needs.extend(need.map(|need| (node.group, need)));
                if index < connected {
                    self.sets.join(*joined.get_or_insert(node.group), node.group);
                }
            }
        }
        result
    }
}

/// For each of the statement's own expressions, the group that it is stored in. A test stays in its own.
pub(super) fn destinations(flow: &Flow, cx: &Rewriter, stmt: &Stmt, nodes: &[Node]) -> Vec<usize> {
    match *stmt {
        Stmt::Declare { var, .. } => vec![flow.variable(var)],
        Stmt::Return(_) => vec![flow.result(cx.function)],
        Stmt::Assign { .. } => vec![nodes[0].group; 2],
        Stmt::Call { function, .. } => {
            cx.functions[function.0].parameters.iter().map(|&var| flow.variable(var)).collect()
        }
        _ => nodes.iter().map(|node| node.group).collect(),
    }
}

/// Whether a value shares its form with its neighbours. An array always does, because it is copied as a whole.
fn joins(fact: Fact, ty: &Type) -> bool {
    ty.innermost().is_integer() && (!fact.is_small() || matches!(ty, Type::Array(..)))
}

/// What the operation asks of those of its operands and its result that are not small.
fn need(expr: &Expr, args: &[Node]) -> Option<Need> {
    let takes_upper_half = |divisor: &Expr| divisor.as_number().is_some_and(|divisor| divisor >= 65536.0);
    if rounded::is_safe(expr, &|index| args[index].fact) {
        return None;
    }
    Some(match expr.op {
        Op::Binary(Binary::Divide) if takes_upper_half(&expr.args[1]) => Need::Bits,
        Op::Binary(op) if is_bitwise(op) => Need::Bits,
        Op::Bitcast if !expr.ty.is_integer() || !expr.args[0].ty.is_integer() => Need::Bits,
        Op::Math(Math::Abs | Math::Dot) => Need::Exactness,
        Op::Math(_) | Op::Named(_) => Need::Bits,
        _ => Need::Exactness,
    })
}
