//! Finds the floats that lie on a chain of copies from a source of exact bits to a bit cast.

use crate::glsl::tree::{Expr, FunctionId, Literal, Op, Program, Role, Stmt, StructId, Type, VarId, walk};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use tercet_shader_types::Stage;

/// What holds floats. All elements of an array share one, and so do all values of a struct type and all calls.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Cell {
    Variable(VarId),
    /// A struct's id and a member's index.
    Member(usize, usize),
    Result(FunctionId),
}

/// A bit for each component of a vector, or of all the vectors in a matrix or an array.
pub(super) type Mask = u8;

/// Where a float was copied from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    /// A uniform, an attribute, an integer or a literal, whose bits can be had without looking at the float.
    Source,
    Component(Cell, u8),
}

pub(super) fn holds_floats(ty: &Type) -> bool {
    let ty = ty.innermost();
    matches!(ty, Type::Matrix { .. }) || *ty == Type::vec(ty.components())
}

pub(super) fn is_cast_to_bits(expr: &Expr) -> bool {
    expr.op == Op::Bitcast && holds_floats(&expr.args[0].ty)
}

pub(super) fn all_components(ty: &Type) -> Mask {
    let count = match *ty.innermost() {
        Type::Matrix { rows, .. } => rows,
        ref vector => vector.components(),
    };
    (1 << count) - 1
}

pub(super) fn components(mask: Mask) -> impl Iterator<Item = u8> {
    (0..4).filter(move |component| mask >> component & 1 == 1)
}

/// The cell that an expression reads as a whole.
pub(super) fn cell(expr: &Expr) -> Option<Cell> {
    match (&expr.op, expr.args.first().map(|base| &base.ty)) {
        (&Op::Var(var), _) => Some(Cell::Variable(var)),
        (&Op::Member(index), Some(&Type::Struct(StructId(id)))) => Some(Cell::Member(id, index)),
        (&Op::Call(function), _) => Some(Cell::Result(function)),
        _ => None,
    }
}

/// For each operand that the expression copies floats from, its index and which of its components end up in `mask`.
pub(super) fn copied_operands(expr: &Expr, mask: Mask) -> Vec<(usize, Mask)> {
    let is_vector = |ty: &Type| ty.components() > 1;
    let whole_first = || if mask == 0 { 0 } else { all_components(&expr.args[0].ty) };
    match expr.op {
        Op::Swizzle(picks) => vec![(0, components(mask).fold(0, |picked, at| picked | 1 << picks[usize::from(at)]))],
        Op::Index if is_vector(&expr.args[0].ty) => vec![(0, whole_first())],
        Op::Index => vec![(0, mask)],
        Op::Select => vec![(1, mask), (2, mask)],
        Op::Construct if is_vector(&expr.ty) && expr.args.len() == 1 => vec![(0, whole_first())],
        Op::Construct if is_vector(&expr.ty) => {
            let mut rest = mask;
            let take = |(index, part): (usize, &Expr)| {
                let taken = rest & all_components(&part.ty);
                rest >>= part.ty.components();
                (index, taken)
            };
            expr.args.iter().enumerate().map(take).collect()
        }
        Op::Construct => (0..expr.args.len()).map(|index| (index, mask)).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn is_attribute(program: &Program, var: VarId) -> bool {
    program.stage == Stage::Vertex && matches!(program[var].role, Role::Input(_))
}

/// Visits all that the components in `mask` may be copies of.
pub(super) fn each_origin(program: &Program, expr: &Expr, mask: Mask, visit: &mut impl FnMut(Origin)) {
    if mask == 0 {
        return;
    }
    let is_source = match expr.op {
        Op::Uniform(_) | Op::Bitcast => true,
        Op::Var(var) => is_attribute(program, var),
        // The bits of any other literal follow from its value.
        Op::Literal(Literal::Float(value)) => !value.is_normal() && value.to_bits() != 0,
        _ => false,
    };
    if is_source {
        visit(Origin::Source);
    } else if let Some(cell) = cell(expr) {
        components(mask).for_each(|component| visit(Origin::Component(cell, component)));
    } else {
        for (operand, mask) in copied_operands(expr, mask) {
            each_origin(program, &expr.args[operand], mask, visit);
        }
    }
}

/// The cells that lie on a chain, each with all of its components that reach a cast.
pub(super) fn cells_on_chains(program: &Program) -> BTreeMap<Cell, Mask> {
    let mut graph = Copies { program, edges: Vec::new(), cast: Vec::new() };
    for (index, function) in program.functions.iter().enumerate() {
        walk(&function.body, &mut |stmt| graph.stmt(FunctionId(index), stmt));
    }
    let from_source = reachable(vec![Origin::Source], graph.edges.iter().copied());
    let to_cast = reachable(graph.cast, graph.edges.iter().map(|&(from, to)| (to, from)));
    let mut cells = BTreeMap::new();
    for origin in to_cast {
        if let Origin::Component(cell, component) = origin {
            *cells.entry(cell).or_default() |= 1 << component;
        }
    }
    cells.retain(|&cell, mask| components(*mask).any(|at| from_source.contains(&Origin::Component(cell, at))));
    cells
}

fn reachable(mut pending: Vec<Origin>, edges: impl Iterator<Item = (Origin, Origin)>) -> FxHashSet<Origin> {
    let mut successors: FxHashMap<Origin, Vec<Origin>> = FxHashMap::default();
    edges.for_each(|(from, to)| successors.entry(from).or_default().push(to));
    let mut reached = FxHashSet::default();
    while let Some(origin) = pending.pop() {
        reached.insert(origin);
        pending.extend(successors.remove(&origin).unwrap_or_default());
    }
    reached
}

/// The graph of what is copied where, whatever the order of the statements.
struct Copies<'a> {
    program: &'a Program,
    edges: Vec<(Origin, Origin)>,
    /// What the casts read.
    cast: Vec<Origin>,
}

impl Copies<'_> {
    fn stmt(&mut self, function: FunctionId, stmt: &Stmt) {
        let program = self.program;
        match stmt {
            Stmt::Declare { var, value: Some(value) } => self.fill(Cell::Variable(*var), value),
            Stmt::Return(Some(value)) => self.fill(Cell::Result(function), value),
            Stmt::Assign { place, value } => self.assign(place, value),
            Stmt::Call { function, result: Some(var), .. } => {
                let result = Expr::new(Op::Call(*function), Vec::new(), program[*var].ty.clone());
                self.fill(Cell::Variable(*var), &result);
            }
            _ => {}
        }
        stmt.each_call(&mut |callee, args| {
            for (&parameter, arg) in program.functions[callee.0].parameters.iter().zip(args) {
                self.fill(Cell::Variable(parameter), arg);
                if program[parameter].role != Role::Parameter {
                    self.assign(arg, &program.read(parameter));
                }
            }
        });
        stmt.exprs().for_each(|expr| expr.walk(&mut |part| self.expr(part)));
    }

    fn expr(&mut self, expr: &Expr) {
        if is_cast_to_bits(expr) {
            each_origin(self.program, &expr.args[0], all_components(&expr.ty), &mut |origin| self.cast.push(origin));
        } else if let (Op::Construct, &Type::Struct(StructId(id))) = (&expr.op, &expr.ty) {
            for (index, member) in expr.args.iter().enumerate() {
                self.fill(Cell::Member(id, index), member);
            }
        }
    }

    fn fill(&mut self, cell: Cell, value: &Expr) {
        for component in float_components(&value.ty) {
            self.copy(value, component, Origin::Component(cell, component));
        }
    }

    fn assign(&mut self, place: &Expr, value: &Expr) {
        for component in float_components(&value.ty) {
            each_origin(self.program, place, 1 << component, &mut |to| self.copy(value, component, to));
        }
    }

    fn copy(&mut self, value: &Expr, component: u8, to: Origin) {
        each_origin(self.program, value, 1 << component, &mut |from| self.edges.push((from, to)));
    }
}

fn float_components(ty: &Type) -> impl Iterator<Item = u8> + use<> {
    components(if holds_floats(ty) { all_components(ty) } else { 0 })
}
