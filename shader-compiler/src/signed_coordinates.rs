//! Gives each `textureLoad` signed coordinates.
//!
//! To keep unsigned ones in range, naga subtracts an unsigned vector that it builds from signed ones, which is invalid
//! SPIR-V. This is for the loads that `loads` leaves: those from storage and multisampled textures.

use crate::module::{Parsed, functions_with_info};
use crate::text::{Spliced, fresh_name};
use naga::{Expression, Scalar, TypeInner};
use std::collections::BTreeMap;

/// `None` if no load has an unsigned vector for its coordinates.
pub(crate) fn convert(text: &Spliced, parsed: &Parsed) -> Option<Spliced> {
    let tokens = text.as_str().contains("textureLoad").then(|| text.tokens())?;
    let mut taken = tokens.words().map(str::to_owned).collect();
    // The conversion goes by an alias, since a local may be named `vec2` or `i32`.
    let mut aliases = BTreeMap::new();
    let mut edits = Vec::new();
    for (function, info) in functions_with_info(parsed) {
        for (load, expression) in function.expressions.iter() {
            if let &Expression::ImageLoad { coordinate, .. } = expression
                && let TypeInner::Vector { size, scalar: Scalar::U32 } =
                    *info[coordinate].ty.inner_with(&parsed.module.types)
            {
                let call = tokens.index_at(function.expressions.get_span(load).to_range()?.start);
                let start = tokens.argument_end(call + 2) + 1;
                let alias = aliases.entry(size as u8).or_insert_with(|| fresh_name("tercet_signed", &mut taken));
                edits.extend(tokens.enclose(Some(start..tokens.argument_end(start)), &format!("{alias}("), ")"));
            }
        }
    }
    let mut rewritten = text.changed(edits)?;
    for (size, alias) in aliases {
        rewritten.push(&format!("\nalias {alias} = vec{size}<i32>;\n"), None);
    }
    Some(rewritten)
}
