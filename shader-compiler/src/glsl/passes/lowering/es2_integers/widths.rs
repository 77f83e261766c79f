//! Decides which integers are wide.
//!
//! Values that are not proven small fall into groups: an operation joins its operands with its result, and a store
//! joins the value with its cell. So the seed of a hash is as wide as the hash, while the byte that is masked out of
//! it, being proven small, starts a new group.

use super::fact::Fact;
use super::flow::Flow;
use crate::glsl::tree::{Binary, Expr, IoBinding, Math, Op, Program, Rewriter, Role, Slot, Stmt, Type, VarId};
use disjoint::DisjointSet;
use rustc_hash::FxHashMap;
use tercet_shader_types::Stage;
use tercet_shader_types::glsl::UniformSource;

/// What is known of an expression, and of each of its operands.
pub(super) struct Node {
    pub fact: Fact,
    pub group: usize,
    pub args: Vec<Node>,
}

/// A cell's group has the cell's number.
pub(super) struct Widths {
    pub flow: Flow,
    wide: Vec<bool>,
}

impl Widths {
    /// Also gives the nodes of each statement's own expressions, in the order of [`Program::rewrite_stmts`].
    pub fn of(program: &mut Program, flow: Flow) -> (Self, Vec<Vec<Node>>) {
        let sets = DisjointSet::with_len(flow.cell_count());
        let mut groups = Groups { flow: &flow, sets, evidence: Vec::new(), uniforms: FxHashMap::default() };
        for (index, variable) in program.variables.iter().enumerate().filter(|(_, variable)| variable.ty.is_integer()) {
            let evidence = match variable.role {
                Role::Input(IoBinding { slot: Slot::Location(_), .. }) if program.stage == Stage::Vertex => {
                    Evidence::Supplied
                }
                // What the other stage does with a varying is not known here.
                Role::Input(IoBinding { slot: Slot::Location(_), .. }) | Role::Output(_) => Evidence::Large,
                _ => continue,
            };
            groups.evidence.push((flow.variable(VarId(index)), evidence));
        }
        let mut statements = Vec::new();
        program.rewrite_stmts(&mut |cx, stmt| {
            statements.push(groups.stmt(cx, &stmt));
            cx.emit(stmt);
        });
        let wide = groups.decide();
        (Self { flow, wide }, statements)
    }

    pub fn is_wide(&self, group: usize) -> bool {
        self.wide[group]
    }
}

/// A reason to think that a group needs all 32 bits.
#[derive(Clone, Copy)]
enum Evidence {
    /// Enough by itself.
    Large,
    /// It holds a uniform or an attribute. Together with `Masked` that means flags or packed fields.
    Supplied,
    Masked,
}

struct Groups<'a> {
    flow: &'a Flow,
    sets: DisjointSet,
    evidence: Vec<(usize, Evidence)>,
    /// By the byte offset of a word.
    uniforms: FxHashMap<(UniformSource, u32), usize>,
}

impl Groups<'_> {
    fn decide(self) -> Vec<bool> {
        let mut seen = vec![[false; 3]; self.sets.len()];
        for &(group, evidence) in &self.evidence {
            seen[self.sets.root_of(group)][evidence as usize] = true;
        }
        let is_wide = |[large, supplied, masked]: [bool; 3]| large || supplied && masked;
        (0..seen.len()).map(|group| is_wide(seen[self.sets.root_of(group)])).collect()
    }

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
        if joins(value.fact, ty) && joins(self.contents(cell, ty), ty) {
            self.sets.join(cell, value.group);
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
                let fact = Fact::of_operation(expr, &args.iter().map(|arg| arg.fact).collect::<Vec<_>>());
                (fact, self.operation(expr, fact, &args))
            }
        };
        if expr.ty.innermost().is_integer() && fact.is_likely_large() {
            self.evidence.push((group, Evidence::Large));
        }
        Node { fact, group, args }
    }

    /// Joins what the operation connects, and gives the group of its result.
    fn operation(&mut self, expr: &Expr, fact: Fact, args: &[Node]) -> usize {
        // How many of the operands, from the first, share the result's form.
        let connected = match &expr.op {
            Op::Index | Op::Swizzle(_) => return args[0].group,
            Op::Uniform(read) if expr.ty.is_integer() => {
                let group = self.sets.add_singleton();
                for offset in (read.offset..).step_by(4).take(expr.ty.components().into()) {
                    let first_read = *self.uniforms.entry((read.source, offset)).or_insert(group);
                    self.sets.join(group, first_read);
                }
                self.evidence.push((group, Evidence::Supplied));
                return group;
            }
            Op::Uniform(_) => 0,
            Op::Construct if matches!(expr.ty, Type::Struct(_)) => 0,
            // Counts and offsets have nothing to do with the size of what they apply to.
            Op::Binary(Binary::ShiftLeft | Binary::ShiftRight) | Op::Math(Math::ExtractBits) => 1,
            Op::Math(Math::InsertBits) => 2,
            _ => args.len(),
        };
        let result = self.sets.add_singleton();
        let mut joined = joins(fact, &expr.ty).then_some(result);
        for (arg, node) in expr.args.iter().zip(args).take(connected) {
            if joins(node.fact, &arg.ty) {
                let group = *joined.get_or_insert(node.group);
                self.sets.join(group, node.group);
                self.evidence.extend(evidence_of_operand(expr).map(|evidence| (node.group, evidence)));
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

fn evidence_of_operand(expr: &Expr) -> Option<Evidence> {
    let is_slight = |count: &Expr| count.as_number().is_some_and(|count| count < 8.0);
    let takes_upper_half = |divisor: &Expr| divisor.as_number().is_some_and(|divisor| divisor >= 65536.0);
    match expr.op {
        Op::Binary(Binary::Divide) if takes_upper_half(&expr.args[1]) => Some(Evidence::Large),
        Op::Binary(Binary::ShiftRight) if !is_slight(&expr.args[1]) => Some(Evidence::Large),
        Op::Binary(Binary::And | Binary::InclusiveOr | Binary::ShiftLeft | Binary::ShiftRight) => {
            Some(Evidence::Masked)
        }
        Op::Binary(Binary::ExclusiveOr) => Some(Evidence::Large),
        Op::Bitcast if !expr.ty.is_integer() => Some(Evidence::Large),
        Op::Math(Math::Abs | Math::Sign | Math::Min | Math::Max | Math::Clamp | Math::Dot) => None,
        Op::Math(_) => Some(Evidence::Large),
        _ => None,
    }
}
