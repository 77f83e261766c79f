//! Two forms of fragment code that crash Mesa's compiler for Mali-400.

use super::code::{Op, Value};
use super::program::Program;
use rustc_hash::FxHashMap;

/// A `discard` whose whole condition is a variable that a branch or a loop has set. The driver looks for the
/// instruction that gives the condition, and there is none.
pub(super) fn discard_by_flag(program: &Program) -> Option<usize> {
    program.order.windows(3).find_map(|indices| {
        let [test, discard, end] = [0, 1, 2].map(|at| &program.instructions[indices[at]]);
        let is_conditional_discard = (test.op, discard.op, end.op) == (Op::If, Op::Discard, Op::End);
        let flag = test.args.first()?.instruction().filter(|_| is_conditional_discard)?;
        program.last_store(flag)
    })
}

/// A select that compares a loop's variable, and may give that variable's next value. The driver joins the comparison
/// to the select, which must then come both before and after the variable is written.
pub(super) fn select_of_next_value(program: &Program) -> Option<usize> {
    let mut next_values = FxHashMap::default();
    for store in program.live().filter(|instruction| instruction.op == Op::Store) {
        if let Some((phi, next)) = store.owner().zip(store.args[0].instruction())
            && phi < next
        {
            next_values.insert(phi, next);
        }
    }
    // The instruction that gives the next value of what a select compares, and the comparison.
    let compared = |select: usize| {
        let test = program.instructions[select].args[0].instruction()?;
        let comparison = &program.instructions[test];
        let next = comparison.args.iter().find_map(|arg| next_values.get(&arg.instruction()?))?;
        (program.instructions[select].op == Op::Select && comparison.op.is_comparison()).then_some((*next, test))
    };
    program.order.iter().copied().find(|&index| {
        let instruction = &program.instructions[index];
        match (instruction.op, &instruction.args[..]) {
            (Op::Select, args) => compared(index)
                .is_some_and(|(next, test)| test < next && args.iter().any(|arg| arg.instruction() == Some(next))),
            // Mesa moves a sum into a select that has a constant side.
            (Op::Add, &[Value::Result(select, _), step @ Value::Number(_)]) => {
                let (select, sides) = (select as usize, &program.instructions[select as usize].args);
                sides.iter().any(|side| matches!(side, Value::Number(_)))
                    && compared(select).is_some_and(|(next, _)| {
                        let next = &program.instructions[next];
                        next.op == Op::Add && next.args[1] == step && sides[1..].contains(&next.args[0])
                    })
            }
            _ => false,
        }
    })
}
