//! The slot tables for scripts.

use super::{Block, Listed, blocks, split_name, units};
use serde_json::{Value, json};
use tercet_shader_types::{EntryPoint, Field, Material, Profile, Shader};

pub fn describe(materials: &[Listed], profiles: &[Profile]) -> Value {
    json!({ "materials": materials.iter().map(|of| material(of, profiles)).collect::<Value>() })
}

fn material(Listed { material, file, .. }: &Listed, profiles: &[Profile]) -> Value {
    let block = |Block { name, place, size, .. }| json!({ "name": name, "group": place.map(|at| at.0), "binding": place.map(|at| at.1), "size": size });
    let mut fields = Vec::new();
    for block in blocks(material) {
        fields.extend(block.fields.iter().filter(|of| of.parameter).map(|of| field(material, &block, of)));
    }
    let variant = |shader: Shader| {
        let entry_points = shader.variant().entry_points.iter().map(|entry| entry_point(&shader, entry, profiles));
        json!({ "name": shader.variant().name, "entry_points": entry_points.collect::<Value>() })
    };
    json!({
        "name": material.name,
        "file": file.to_string_lossy(),
        "blocks": blocks(material).map(block).collect::<Value>(),
        "fields": fields,
        "variants": material.shaders().map(variant).collect::<Value>(),
    })
}

fn field(material: &Material, block: &Block, field: &Field) -> Value {
    let (variable, name) = split_name(field);
    let variants: Value = field.variants.iter().map(|&index| material.variants[index as usize].name.as_str()).collect();
    json!({
        "name": name,
        "variable": variable,
        "block": block.name,
        "scalar": field.scalar,
        "offsets": field.offsets,
        "variants": variants,
        "baked": field.baked,
        "default": field.initial(),
        "range": field.range,
    })
}

fn entry_point(shader: &Shader, entry: &EntryPoint, profiles: &[Profile]) -> Value {
    let profile = |&profile: &Profile| {
        let units = units(shader, entry, profile.target()).into_iter();
        let units: Value = units.map(|(texture, sampler)| json!({ "texture": texture, "sampler": sampler })).collect();
        json!({ "profile": profile, "usage": entry.usage(profile), "lacks": entry.lacks(profile), "units": units })
    };
    json!({ "name": entry.name, "stage": entry.stage, "profiles": profiles.iter().map(profile).collect::<Value>() })
}
