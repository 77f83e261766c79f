//! Makes a `textureLoad` out of range read the nearest texel, as it does on the GLSL targets.
//!
//! WGSL allows any texel or zero there, and drivers give both. Each load goes through a new function that clamps.

use crate::module::{Parsed, functions_with_info};
use crate::text::{Spliced, fresh_name};
use naga::common::wgsl::TypeContext;
use naga::{Expression, Function, Handle, ImageClass, TypeInner};

const PREFIX: &str = "tercet_load";
/// What the new functions call. A module that names an entry point so keeps its loads.
const BUILT_IN: [&str; 9] =
    ["clamp", "max", "i32", "u32", "vec2", "vec3", "textureDimensions", "textureNumLevels", "textureNumLayers"];

/// `None` if there is no load to rewrite.
pub(crate) fn clamp(text: &Spliced, parsed: &Parsed) -> Option<Spliced> {
    let tokens = text.as_str().contains("textureLoad").then(|| text.tokens())?;
    if tokens.items().iter().any(|item| BUILT_IN.contains(&tokens.name_of(item))) {
        return None;
    }
    let module = &parsed.module;
    let is_ours = |function: &Function| function.name.as_ref().is_some_and(|name| name.starts_with(PREFIX));

    let mut taken = tokens.words().map(str::to_owned).collect();
    let (mut edits, mut added) = (Vec::new(), Vec::<(String, String)>::new());
    for (function, info) in functions_with_info(parsed).filter(|(function, _)| !is_ours(function)) {
        let spell = |value: Handle<Expression>| module.to_ctx().type_resolution_to_string(&info[value].ty);
        let inner = |value: Handle<Expression>| info[value].ty.inner_with(&module.types);
        for (load, expression) in function.expressions.iter() {
            let &Expression::ImageLoad { image, coordinate, array_index, level: Some(level), .. } = expression else {
                continue;
            };
            let call = tokens.index_at(function.expressions.get_span(load).to_range()?.start);
            let is_external = matches!(inner(image), TypeInner::Image { class: ImageClass::External, .. });
            if is_external || tokens.text(call) != "textureLoad" {
                continue;
            }
            let signed = match *inner(coordinate) {
                TypeInner::Vector { size, .. } => format!("vec{}<i32>", size as u8),
                _ => "i32".to_owned(),
            };
            let (layer, held_layer) = array_index.map_or_else(Default::default, |layer| {
                (format!("layer: {}, ", spell(layer)), "clamp(i32(layer), 0, i32(textureNumLayers(t)) - 1), ")
            });
            let definition = format!(
                "(t: {}, at: {}, {layer}level: {}) -> {} {{\n    \
                 let held = clamp(i32(level), 0, i32(textureNumLevels(t)) - 1);\n    \
                 let last = max({signed}(textureDimensions(t)) >> {unsigned}(u32(held)), {signed}(1)) - 1;\n    \
                 return textureLoad(t, clamp({signed}(at), {signed}(), last), {held_layer}held);\n}}\n",
                spell(image),
                spell(coordinate),
                spell(level),
                spell(load),
                unsigned = signed.replace("i32", "u32"),
            );
            let known = added.iter().position(|(_, known)| *known == definition).unwrap_or_else(|| {
                added.push((fresh_name(PREFIX, &mut taken), definition));
                added.len() - 1
            });
            edits.push((tokens.span(call), added[known].0.clone()));
        }
    }
    let mut rewritten = text.changed(edits)?;
    added.iter().for_each(|(name, definition)| rewritten.push(&format!("\nfn {name}{definition}"), None));
    Some(rewritten)
}
