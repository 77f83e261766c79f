//! Recognises the loops that count, as in `for (var i = 0; i < n; i++)`.

use super::walk;
use naga::{BinaryOperator, Block, Expression, Function, Handle, Literal, LocalVariable, Statement};

/// A variable that a loop first compares with a limit, and that only its `continuing` changes, by a constant.
pub(super) struct Counter {
    pub local: Handle<LocalVariable>,
    /// The loop goes on while `local comparison limit` holds.
    pub comparison: BinaryOperator,
    pub limit: Handle<Expression>,
    /// Negative if it counts down.
    pub step: f64,
}

impl Counter {
    /// Of the loop with these two blocks. The counter moves towards the limit.
    pub fn of(function: &Function, body: &Block, continuing: &Block) -> Option<Self> {
        use BinaryOperator::{Add, Greater, GreaterEqual, Less, LessEqual, Subtract};
        let expressions = &function.expressions;
        let is_action = |statement: &&Statement| !matches!(statement, Statement::Emit(_));
        let Statement::If { condition, accept, reject } = body.iter().find(is_action)? else { return None };
        let ([], [Statement::Break]) = (&accept[..], &reject[..]) else { return None };
        let Expression::Binary { op: comparison, left, right: limit } = expressions[*condition] else { return None };
        // A `let` from before the loop holds a load too, which never changes.
        let loads_anew =
            |statement: &Statement| matches!(statement, Statement::Emit(of) if of.clone().any(|at| at == left));
        let local = loaded_local(function, left).filter(|_| body.iter().any(loads_anew))?;

        let actions: Vec<_> = continuing.iter().filter(is_action).collect();
        let [&Statement::Store { pointer, value }] = actions[..] else { return None };
        let Expression::Binary { op, left, right } = expressions[value] else { return None };
        let size = match expressions[right] {
            Expression::Literal(Literal::I32(size)) => f64::from(size),
            Expression::Literal(Literal::U32(size)) => f64::from(size),
            Expression::Literal(Literal::F32(size)) => f64::from(size),
            _ => return None,
        };
        let step = match (op, comparison) {
            (Add, Less | LessEqual) => size,
            (Subtract, Greater | GreaterEqual) => -size,
            _ => return None,
        };
        let steps_itself = is_local(function, pointer, local) && loaded_local(function, left) == Some(local);
        (steps_itself && size > 0.0 && changes(function, body, local) == 0).then_some(Self {
            local,
            comparison,
            limit,
            step,
        })
    }
}

/// The variable that `value` is a whole load of.
pub(super) fn loaded_local(function: &Function, value: Handle<Expression>) -> Option<Handle<LocalVariable>> {
    let Expression::Load { pointer } = function.expressions[value] else { return None };
    let Expression::LocalVariable(local) = function.expressions[pointer] else { return None };
    Some(local)
}

fn is_local(function: &Function, pointer: Handle<Expression>, local: Handle<LocalVariable>) -> bool {
    function.expressions[pointer] == Expression::LocalVariable(local)
}

/// How many statements of `block` store to a scalar variable, or pass a pointer to it.
fn changes(function: &Function, block: &Block, local: Handle<LocalVariable>) -> usize {
    let mut count = 0;
    walk(block, &mut |statement, _| {
        count += usize::from(match statement {
            Statement::Store { pointer, .. } => is_local(function, *pointer, local),
            Statement::Call { arguments, .. } => arguments.iter().any(|&passed| is_local(function, passed, local)),
            _ => false,
        });
    });
    count
}
