//! Ways around a material's CBOR, for the migrations.

use ciborium::Value;

pub(super) fn member<'a>(map: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    map.as_map_mut()?.iter_mut().find(|(key, _)| key.as_text() == Some(name)).map(|(_, value)| value)
}

/// Gives `edit` each entry point of each variant. `None` if a part is missing.
pub(super) fn each_entry_point(material: &mut Value, edit: fn(&mut Value) -> Option<()>) -> Option<()> {
    for variant in member(material, "variants")?.as_array_mut()? {
        member(variant, "entry_points")?.as_array_mut()?.iter_mut().try_for_each(edit)?;
    }
    Some(())
}
