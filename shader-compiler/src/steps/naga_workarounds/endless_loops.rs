//! Adds a `return`, which is never reached, to each function that ends in a loop without a `break`.
//!
//! The fault: naga's `ensure_block_returns` puts a `return` without a value after any last loop, and its validator
//! then refuses that in a function with a result.

use crate::diagnostic::Result;
use crate::ir::{breaks, functions, walk};
use crate::steps::{Input, Rewrite};
use naga::{Block, Function, Statement};
use rustc_hash::FxHashSet;

pub(in crate::steps) fn add_returns(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let endless = functions(unit.module()?).filter(|function| ends_in_endless_loop(function));
    let names: FxHashSet<_> = endless.filter_map(|function| function.name.as_deref()).collect();
    let (document, tokens) = (&unit.document, unit.document.tokens());
    for item in document.items().iter().filter(|item| names.contains(document.name_of(item))) {
        if let Some(result) = item.ty.clone() {
            let closing_brace = tokens.span(item.tokens.end - 1);
            rewrite.insert(closing_brace.start, format!("return {}(); ", tokens.slice(result)));
        }
    }
    Ok(())
}

/// Whether it has a result, and every `return` without one comes straight after an endless loop.
fn ends_in_endless_loop(function: &Function) -> bool {
    let (mut bare_returns, mut after_endless) = (0, 0);
    let mut count_in = |block: &Block| {
        if let [.., Statement::Loop { body, break_if: None, .. }, Statement::Return { value: None }] = &block[..] {
            after_endless += usize::from(!breaks(body));
        }
    };
    count_in(&function.body);
    walk(&function.body, &mut |statement, _| match statement {
        Statement::Return { value: None } => bare_returns += 1,
        Statement::Block(inner) => count_in(inner),
        Statement::If { accept, reject, .. } => [accept, reject].into_iter().for_each(&mut count_in),
        Statement::Switch { cases, .. } => cases.iter().for_each(|case| count_in(&case.body)),
        _ => {}
    });
    function.result.is_some() && bare_returns > 0 && bare_returns == after_endless
}

#[cfg(test)]
mod tests {
    use super::add_returns;
    use crate::steps::testing::{check, naga_error, rewritten};

    fn ending_in(exit: &str) -> String {
        format!("@fragment fn f(@location(0) x: f32) -> @location(0) f32 {{ loop {{ {exit} return x; }} }}")
    }

    #[test]
    fn naga_still_wants_a_return_after_an_endless_loop() {
        assert!(naga_error(&ending_in("")).contains("return"));
    }

    #[test]
    fn only_a_loop_that_cannot_be_left_needs_no_return() {
        check(add_returns, &ending_in(""), "return f32(); }");
        assert_eq!(rewritten(add_returns, &ending_in("if x > 0.0 { break; }")), None);
    }

    #[test]
    fn a_local_may_have_the_name_of_the_result_type() {
        let source = "fn f(f32: f32) -> f32 { loop { return f32; } }";
        check(add_returns, source, "fn f(f32_2: f32) -> f32 { loop { return f32_2; } return f32(); }");
    }
}
