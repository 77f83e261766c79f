//! Removes code that cannot run, so that it takes no slot, unit or extension and cannot be refused.

use super::{functions_mut, walk};
use naga::compact::{KeepUnused, compact};
use naga::{BinaryOperator, Block, Expression, Function, Handle, Literal, Statement, SwitchCase, SwitchValue};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) fn remove(module: &mut naga::Module) {
    let constants: FxHashMap<_, _> = (module.constants.iter())
        .filter_map(|(handle, constant)| Some((handle, number(&module.global_expressions[constant.init])?)))
        .collect();
    for function in functions_mut(module) {
        let mut pruned = false;
        // Removing one arm of a `&&` or `||` may make its result known, and so decide another branch.
        while let known = known_values(function, &constants)
            && prune(&mut function.body, &known)
        {
            pruned = true;
        }
        if pruned {
            forget_dead_names(function);
        }
    }
    compact(module, KeepUnused::No);
}

/// Scalars whose values are known, with booleans as 0 and 1.
type Known = FxHashMap<Handle<Expression>, f64>;

fn number(expression: &Expression) -> Option<f64> {
    match *expression {
        Expression::Literal(Literal::Bool(value)) => Some(value.into()),
        Expression::Literal(Literal::I32(value)) => Some(value.into()),
        Expression::Literal(Literal::U32(value)) => Some(value.into()),
        Expression::Literal(Literal::F32(value)) => Some(value.into()),
        _ => None,
    }
}

fn known_values(function: &Function, constants: &FxHashMap<Handle<naga::Constant>, f64>) -> Known {
    // naga writes `a && b` as a nameless variable that each arm of an `if` stores to.
    let mut stores = FxHashMap::<_, Vec<_>>::default();
    walk(&function.body, &mut |statement, _| {
        if let Statement::Store { pointer, value } = *statement
            && let Some(local) = temporary(function, pointer)
        {
            stores.entry(local).or_default().push(value);
        }
    });
    let mut known = Known::default();
    for (handle, expression) in function.expressions.iter() {
        let get = |operand: &Handle<Expression>| known.get(operand).copied();
        let value = match expression {
            Expression::Constant(constant) => constants.get(constant).copied(),
            Expression::Unary { op: naga::UnaryOperator::LogicalNot, expr } => get(expr).map(|value| 1.0 - value),
            Expression::Binary { op, left, right } => get(left).zip(get(right)).and_then(|(a, b)| compare(*op, a, b)),
            Expression::Load { pointer } => temporary(function, *pointer).and_then(|local| {
                let (first, others) = stores.get(&local)?.split_first()?;
                get(first).filter(|&value| others.iter().all(|other| get(other) == Some(value)))
            }),
            other => number(other),
        };
        known.extend(value.map(|value| (handle, value)));
    }
    known
}

fn temporary(function: &Function, pointer: Handle<Expression>) -> Option<Handle<naga::LocalVariable>> {
    match function.expressions[pointer] {
        Expression::LocalVariable(local) if function.local_variables[local].name.is_none() => Some(local),
        _ => None,
    }
}

fn compare(op: BinaryOperator, a: f64, b: f64) -> Option<f64> {
    Some(f64::from(match op {
        BinaryOperator::Equal => a == b,
        BinaryOperator::NotEqual => a != b,
        BinaryOperator::Less => a < b,
        BinaryOperator::LessEqual => a <= b,
        BinaryOperator::Greater => a > b,
        BinaryOperator::GreaterEqual => a >= b,
        BinaryOperator::LogicalAnd => a * b != 0.0,
        BinaryOperator::LogicalOr => a + b != 0.0,
        _ => return None,
    }))
}

/// Says whether anything was removed.
fn prune(block: &mut Block, known: &Known) -> bool {
    let changed = prune_keeping_tail(block, known);
    let exit = block.iter().position(leaves).filter(|exit| exit + 1 < block.len());
    if let Some(exit) = exit {
        block.cull(exit + 1..);
    }
    changed || exit.is_some()
}

/// Prunes within each statement, and removes none for coming after an exit.
fn prune_keeping_tail(block: &mut Block, known: &Known) -> bool {
    let mut changed = false;
    for statement in block.iter_mut() {
        match statement {
            Statement::If { condition, accept, reject } => match known.get(condition) {
                Some(&value) => {
                    *statement = Statement::Block(std::mem::take(if value == 0.0 { reject } else { accept }));
                    changed = true;
                }
                None => changed |= prune(accept, known) | prune(reject, known),
            },
            Statement::Switch { selector, cases } => {
                if let Some(&value) = known.get(selector) {
                    changed |= keep_chosen_case(cases, value);
                }
                for case in cases {
                    changed |= prune(&mut case.body, known);
                }
            }
            Statement::Loop { body, continuing, break_if } => {
                // `continuing` may use values from any part of the body, so the body keeps its tail.
                let keeps_tail = !continuing.is_empty() || break_if.is_some();
                changed |= if keeps_tail { prune_keeping_tail(body, known) } else { prune(body, known) };
                changed |= prune(continuing, known);
            }
            Statement::Block(inner) => changed |= prune(inner, known),
            _ => {}
        }
    }
    changed
}

/// Makes the case for `value` the only one, and says whether there were others. It stays a case, for its `break`s.
fn keep_chosen_case(cases: &mut Vec<SwitchCase>, value: f64) -> bool {
    let is_chosen = |case: &SwitchCase| match case.value {
        SwitchValue::I32(label) => f64::from(label) == value,
        SwitchValue::U32(label) => f64::from(label) == value,
        SwitchValue::Default => false,
    };
    let default = || cases.iter().position(|case| case.value == SwitchValue::Default);
    let Some(chosen) = cases.iter().position(is_chosen).or_else(default) else { return false };
    // Labels that share a body come as empty cases that fall through to it.
    let Some(case) = cases[chosen..].iter_mut().find(|case| !case.fall_through) else { return false };
    let only = SwitchCase { value: SwitchValue::Default, body: std::mem::take(&mut case.body), fall_through: false };
    std::mem::replace(cases, vec![only]).len() > 1
}

fn leaves(statement: &Statement) -> bool {
    match statement {
        Statement::Return { .. } | Statement::Break | Statement::Continue => true,
        Statement::Block(inner) => inner.last().is_some_and(leaves),
        _ => false,
    }
}

/// A name would keep an expression, and so all that it reads, alive.
fn forget_dead_names(function: &mut Function) {
    let mut live = FxHashSet::default();
    walk(&function.body, &mut |statement, _| match statement {
        Statement::Emit(range) => live.extend(range.clone()),
        Statement::Call { result, .. } => live.extend(*result),
        _ => {}
    });
    let expressions = &function.expressions;
    function
        .named_expressions
        .retain(|handle, _| live.contains(handle) || matches!(expressions[*handle], Expression::FunctionArgument(_)));
}

#[cfg(test)]
mod tests {
    use crate::ir::{Validated, parse};
    use crate::syntax::Document;

    /// Those of the variables `a` and `b` that `body` can reach.
    fn reached(body: &str) -> String {
        let document = Document::of(&format!(
            "const ON = true; const MODE = 2; var<private> a: i32; var<private> b: i32;
            @fragment fn f(@location(0) x: f32) {{ {body} }}"
        ));
        let valid = Validated::new(parse(&document.text).unwrap().into()).unwrap();
        let live = valid.without_dead_code(&document).unwrap();
        live.module.global_variables.iter().filter_map(|(_, global)| global.name.clone()).collect()
    }

    #[test]
    fn only_the_branch_that_is_taken_stays() {
        assert_eq!(reached("if ON { a = 1; } else { let unused = b; }"), "a");
        assert_eq!(reached("let on = ON; if !on && x > 0 { a = 1; } else { b = 1; }"), "b");
        assert_eq!(reached("switch MODE { case 2, 3 { a = 1; } default { b = 1; } }"), "a");
        assert_eq!(reached("if x > 0 { a = 1; } else { b = 1; }"), "ab");
    }

    #[test]
    fn what_follows_an_exit_goes_unless_continuing_may_use_it() {
        assert_eq!(reached("a = 1; if ON { return; } b = 1;"), "a");
        assert_eq!(reached("loop { if ON { break; } let step = b; continuing { a += step; } }"), "ab");
    }
}
