//! Which members of a uniform an entry point can read.

use crate::ir::{Validated, walk};
use naga::{Expression, Statement};
use rustc_hash::{FxHashMap, FxHashSet};

/// The indices of the members of `variable`, which has `count` of them.
///
/// The whole struct is followed through `let` and calls. Any other use of it counts as reading everything.
pub(super) fn members_read(valid: &Validated, entry: usize, variable: &str, count: usize) -> FxHashSet<usize> {
    let module = &valid.module;
    let mut read = FxHashSet::default();
    // A function, or the entry point; and the argument that the struct comes in by, or none for the variable itself.
    let mut pending = vec![(None, None)];
    let mut seen = FxHashSet::default();
    while let Some((handle, argument)) = pending.pop() {
        if !seen.insert((handle, argument)) {
            continue;
        }
        let (function, info) = match handle {
            Some(handle) => (&module.functions[handle], &valid.info[handle]),
            None => (&module.entry_points[entry].function, valid.info.get_entry_point(entry)),
        };
        // The expressions that are the struct or a pointer to it, with how many of their uses we understand.
        let mut wholes = FxHashMap::default();
        for (here, expression) in function.expressions.iter() {
            let mut uses = |operand| wholes.get_mut(&operand).map(|understood| *understood += 1).is_some();
            let is_whole = match *expression {
                Expression::GlobalVariable(global) => {
                    argument.is_none() && module.global_variables[global].name.as_deref() == Some(variable)
                }
                Expression::FunctionArgument(index) => argument == Some(index as usize),
                Expression::Load { pointer } => uses(pointer),
                Expression::AccessIndex { base, index } => {
                    read.extend(uses(base).then_some(index as usize));
                    false
                }
                _ => false,
            };
            wholes.extend(is_whole.then_some((here, 0)));
        }
        walk(&function.body, &mut |statement, _| {
            if let Statement::Call { function, arguments, .. } = statement {
                pending.push((Some(*function), None));
                for (index, argument) in arguments.iter().enumerate() {
                    if let Some(understood) = wholes.get_mut(argument) {
                        *understood += 1;
                        pending.push((Some(*function), Some(index)));
                    }
                }
            }
        });
        if wholes.iter().any(|(&whole, &understood)| info[whole].ref_count > understood) {
            return (0..count).collect();
        }
    }
    read
}
