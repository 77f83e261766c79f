//! Ways around a material's CBOR, for the migrations.

use ciborium::Value;

pub(super) fn member<'a>(map: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    map.as_map_mut()?.iter_mut().find(|(key, _)| key.as_text() == Some(name)).map(|(_, value)| value)
}

pub(super) fn add<const N: usize>(map: &mut Value, members: [(&str, Value); N]) -> Option<()> {
    map.as_map_mut()?.extend(members.map(|(name, value)| (name.into(), value)));
    Some(())
}

/// Gives `edit` each entry point of each variant. `None` if a part is missing.
pub(super) fn each_entry_point(material: &mut Value, mut edit: impl FnMut(&mut Value) -> Option<()>) -> Option<()> {
    for variant in member(material, "variants")?.as_array_mut()? {
        member(variant, "entry_points")?.as_array_mut()?.iter_mut().try_for_each(&mut edit)?;
    }
    Some(())
}

/// Gives `edit` each form of each GLSL stage.
pub(super) fn each_glsl(material: &mut Value, edit: &mut dyn FnMut(&mut Value) -> Option<()>) -> Option<()> {
    each_entry_point(material, |entry| {
        for (_, output) in member(entry, "code")?.as_map_mut()? {
            let Some(glsl) = member(output, "glsl") else { continue };
            edit(glsl)?;
            if let Some(fast) = member(glsl, "fast").filter(|fast| !fast.is_null()) {
                edit(fast)?;
            }
        }
        Some(())
    })
}
