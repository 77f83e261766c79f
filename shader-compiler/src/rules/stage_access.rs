//! Which variables a stage may mention: a vertex stage no writable storage, and only compute `var<workgroup>`.

use crate::diagnostic::{Diagnostic, Result};
use crate::ir::{Validated, is_writable_storage};
use crate::syntax::MappedText;
use naga::{AddressSpace, Expression, ShaderStage};

pub(super) fn check(Validated { module, info }: &Validated, text: &MappedText) -> Result<()> {
    for (index, entry) in module.entry_points.iter().enumerate() {
        let uses = info.get_entry_point(index);
        for (handle, global) in module.global_variables.iter().filter(|&(handle, _)| !uses[handle].is_empty()) {
            let is_writable = is_writable_storage(global.space, &module.types[global.ty].inner);
            let (problem, help) = if entry.stage == ShaderStage::Vertex && is_writable {
                (
                    "is writable storage, which a vertex stage cannot use",
                    "declare it `read`, or write it in another stage",
                )
            } else if entry.stage != ShaderStage::Compute && global.space == AddressSpace::WorkGroup {
                ("is a `var<workgroup>`, which only a compute stage can use", "declare it `var<private>`")
            } else {
                continue;
            };
            let name = global.name.as_deref().unwrap_or_default();
            let expressions = &entry.function.expressions;
            let mention = expressions.iter().find(|(_, of)| **of == Expression::GlobalVariable(handle));
            let mention = mention.and_then(|(expression, _)| text.locate_span(expressions.get_span(expression)));
            let error = Diagnostic::error("stage", format!("`{}` uses `{name}`, but that {problem}", entry.name));
            let declared = text.locate_span(module.global_variables.get_span(handle));
            return Err(error.at(mention, "").at(declared, "declared here").help(help));
        }
    }
    Ok(())
}
