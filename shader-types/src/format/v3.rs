//! Migrates a file of version 3, on its CBOR.

use super::cbor::{add, each_glsl, member};
use crate::glsl::{Read, Texels, link_time_constant};
use ciborium::Value;

/// A hidden uniform that held a unit's wraps and filters.
struct SamplerUniform {
    source: usize,
    name: String,
    unit: usize,
}

/// Turns the body of a version 3 file into that of version 4. `None` if it does not have version 3's shape.
pub(super) fn migrate(material: &mut Value) -> Option<()> {
    let mut samplers = Vec::new();
    each_glsl(material, &mut |glsl| {
        for lookup in member(glsl, "lookups")?.as_array_mut()? {
            // This code reads an atlas texel by texel.
            add(lookup, [("filtered", false.into())])?;
        }
        let always_read = take_samplers(glsl, "hidden", &mut samplers)?;
        take_samplers(glsl, "switched", &mut samplers)?;
        let rows = member(glsl, "uniform_rows")?;
        *rows = (number(rows)?.checked_sub(always_read)? as u64).into();
        Some(())
    })?;
    for SamplerUniform { source, name, unit } in samplers {
        let sources = member(member(material, "code")?, "glsl100")?.as_array_mut()?;
        let text = member(sources.get_mut(source)?, "glsl")?.as_text_mut()?;
        let constant = link_time_constant(&name, Read::usual(Texels::Plain).sampler_macro(unit));
        *text = text.replace(&format!("uniform highp vec4 {name};"), &constant);
    }
    Some(())
}

/// Moves the samplers out of one list of hidden uniforms, and gives their number.
fn take_samplers(glsl: &mut Value, list: &str, samplers: &mut Vec<SamplerUniform>) -> Option<usize> {
    let (source, before) = (number(member(glsl, "source")?)?, samplers.len());
    let uniforms = member(glsl, list)?.as_array_mut()?;
    for mut uniform in std::mem::take(uniforms) {
        let Some(unit) = member(member(&mut uniform, "value")?, "Sampler") else {
            uniforms.push(uniform);
            continue;
        };
        let unit = number(unit)?;
        samplers.push(SamplerUniform { source, name: member(&mut uniform, "name")?.as_text()?.to_owned(), unit });
    }
    Some(samplers.len() - before)
}

fn number(value: &Value) -> Option<usize> {
    value.as_integer()?.try_into().ok()
}
