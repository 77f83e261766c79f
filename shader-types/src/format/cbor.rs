//! Ways around a material's CBOR, for the migrations.

use ciborium::Value;

pub(super) fn member<'a>(map: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    map.as_map_mut()?.iter_mut().find(|(key, _)| key.as_text() == Some(name)).map(|(_, value)| value)
}

/// Gives `edit` each target's name and its output, for every entry point. `None` if a part is missing.
pub(super) fn each_output(material: &mut Value, edit: fn(&str, &mut Value) -> Option<()>) -> Option<()> {
    for variant in member(material, "variants")?.as_array_mut()? {
        for entry in member(variant, "entry_points")?.as_array_mut()? {
            for (target, output) in member(entry, "code")?.as_map_mut()? {
                edit(target.as_text()?, output)?;
            }
        }
    }
    Some(())
}
