//! Migrates a file of version 2, on its CBOR.

use super::cbor::{add, each_entry_point, member};
use crate::Scalar;
use crate::glsl::{Input, InputLimit, RowComponent, Rows, SMALL_INTEGER_LIMIT};
use ciborium::Value;

/// Turns the body of a version 2 file into that of version 3. `None` if it does not have version 2's shape.
pub(super) fn migrate(material: &mut Value) -> Option<()> {
    each_entry_point(material, |entry| {
        for (_, output) in member(entry, "code")?.as_map_mut()? {
            let Some(glsl) = member(output, "glsl") else { continue };
            let rows: Option<Rows> = member(glsl, "rows")?.deserialized().ok()?;
            let limits = Value::serialized(&rows.map(integer_limits).unwrap_or_default()).ok()?;
            add(glsl, [("flat_sources", Value::Null), ("limits", limits), ("fast", Value::Null)])?;
        }
        add(entry, [("writes_sample_mask", false.into()), ("unread", Value::Array(Vec::new()))])
    })
}

/// Version 2's code keeps each integer that it gets in one float in an `int`, whatever its size.
fn integer_limits(rows: Rows) -> Vec<InputLimit> {
    let mut limits = Vec::new();
    for row in rows.rows {
        for component in row.components {
            let (scalar, offset) = match component {
                RowComponent::Int(offset) => (Scalar::I32, offset),
                RowComponent::Uint(offset) => (Scalar::U32, offset),
                _ => continue,
            };
            let input = Input::Uniform { source: row.source, scalar, offsets: vec![offset] };
            let high = f64::from(SMALL_INTEGER_LIMIT);
            limits.push(InputLimit { input, low: -high, high });
        }
    }
    limits
}
