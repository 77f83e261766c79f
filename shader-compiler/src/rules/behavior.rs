//! WGSL's "Statement Behavior Analysis": the ways in which a statement can end. A loop must have at least one.

use crate::diagnostic::{Diagnostic, Result};
use crate::ir::functions;
use crate::syntax::MappedText;
use naga::{Block, Module, Span, Statement};

/// The bits of a behavior.
pub(super) const NEXT: u8 = 1;
pub(super) const BREAK: u8 = 2;
pub(super) const CONTINUE: u8 = 4;
pub(super) const RETURN: u8 = 8;

/// The behavior of a statement that a `break` leaves, from that of its body.
pub(super) fn leave(behavior: u8) -> u8 {
    if behavior & BREAK == 0 { behavior } else { (behavior & !BREAK) | NEXT }
}

pub(crate) fn check_loops(module: &Module, text: &MappedText) -> Result<()> {
    let endless = functions(module).find_map(|function| of_block(&function.body).err());
    let Some(span) = endless else { return Ok(()) };
    let error = Diagnostic::error("endless-loop", "this loop has no way out").at(text.locate_span(span), "");
    Err(error.help("give it a condition, or a `break` or `return` that it can reach; a `discard` ends no loop"))
}

/// The error is the first loop that cannot end, even if nothing reaches it.
fn of_block(block: &Block) -> std::result::Result<u8, Span> {
    let mut behavior = NEXT;
    for (statement, &span) in block.span_iter() {
        let next = match statement {
            Statement::Block(inner) => of_block(inner)?,
            Statement::If { accept, reject, .. } => of_block(accept)? | of_block(reject)?,
            Statement::Switch { cases, .. } => {
                // A case that falls through is only one more selector of the next.
                let mut bodies = cases.iter().filter(|case| !case.fall_through);
                leave(bodies.try_fold(0, |all, case| of_block(&case.body).map(|of_case| all | of_case))?)
            }
            Statement::Loop { body, continuing, break_if } => {
                let body = of_block(body)?;
                of_block(continuing)?;
                let breaks_last = break_if.is_some() && body & (NEXT | CONTINUE) != 0;
                match (body & (BREAK | RETURN)) | if breaks_last { BREAK } else { 0 } {
                    0 => return Err(span),
                    exits => leave(exits),
                }
            }
            Statement::Break => BREAK,
            Statement::Continue => CONTINUE,
            Statement::Return { .. } => RETURN,
            _ => NEXT,
        };
        if behavior & NEXT != 0 {
            behavior = (behavior & !NEXT) | next;
        }
    }
    Ok(behavior)
}
