//! Makes a `textureLoad` out of range read the nearest texel, as it does on the GLSL targets.
//!
//! WGSL allows any texel or zero there, and drivers give both. Each load goes through a new function that clamps.

use super::{Input, Rewrite};
use crate::diagnostic::Result;
use naga::common::wgsl::TypeContext;
use naga::{Expression, Handle, TypeInner};
use rustc_hash::FxHashMap;

pub(super) fn clamp(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let valid = unit.validated()?;
    let module = &valid.module;
    // `clamp` and `max` are likely enough names for an entry point, which cannot be renamed, to do without them.
    let is_hidden = module.entry_points.iter().any(|entry| matches!(&*entry.name, "clamp" | "max"));
    let max = |a: &str, b: &str| match is_hidden {
        true => format!("select({a}, {b}, ({b}) > ({a}))"),
        false => format!("max({a}, {b})"),
    };
    let clamp = |value: &str, low: &str, high: &str| match is_hidden {
        true => format!("select({}, {high}, ({value}) > ({high}))", max(value, low)),
        false => format!("clamp({value}, {low}, {high})"),
    };
    // The name of each new function, by the rest of its text.
    let mut added = FxHashMap::<String, String>::default();
    for (function, info) in valid.functions() {
        let type_of = |value: Handle<Expression>| module.to_ctx().type_resolution_to_string(&info[value].ty);
        for (load, expression) in function.expressions.iter() {
            let &Expression::ImageLoad { image, coordinate, array_index, level: Some(level), .. } = expression else {
                continue;
            };
            let Some(call) = function.expressions.get_span(load).to_range() else { continue };
            let [signed, unsigned] =
                ["i32", "u32"].map(|scalar| match *info[coordinate].ty.inner_with(&module.types) {
                    TypeInner::Vector { size, .. } => format!("vec{}<{scalar}>", size as u8),
                    _ => scalar.to_owned(),
                });
            let mut parameters = vec![format!("t: {}", type_of(image)), format!("at: {}", type_of(coordinate))];
            let mut arguments = vec!["t".to_owned(), clamp(&format!("{signed}(at)"), &format!("{signed}()"), "last")];
            if let Some(layer) = array_index {
                parameters.push(format!("layer: {}", type_of(layer)));
                arguments.push(clamp("i32(layer)", "0", "i32(textureNumLayers(t)) - 1"));
            }
            parameters.push(format!("level: {}", type_of(level)));
            arguments.push("held".to_owned());

            let held = clamp("i32(level)", "0", "i32(textureNumLevels(t)) - 1");
            let halved = format!("{signed}(textureDimensions(t)) >> {unsigned}(u32(held))");
            let size = max(&halved, &format!("{signed}(1)"));
            let (parameters, arguments, texel) = (parameters.join(", "), arguments.join(", "), type_of(load));
            let definition = format!(
                "({parameters}) -> {texel} {{\n    \
                 let held = {held};\n    \
                 let last = {size} - 1;\n    \
                 return textureLoad({arguments});\n}}"
            );
            let name = added.entry(definition).or_insert_with_key(|definition| {
                let name = rewrite.fresh("tercet_load");
                rewrite.append(&format!("fn {name}{definition}"), None);
                name
            });
            rewrite.replace(call.start..call.start + "textureLoad".len(), name.clone());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, rewritten};
    use super::clamp;

    const TEXTURES: &str = "@group(0) @binding(0) var t: texture_2d<i32>;
        @group(0) @binding(1) var layers: texture_2d_array<f32>;
        @group(0) @binding(2) var stored: texture_storage_2d<r32float, read>;";

    #[test]
    fn loads_of_one_signature_share_a_function_even_when_nested() {
        let source = format!("{TEXTURES} fn f() {{ let a = textureLoad(t, textureLoad(t, vec2(1), 0).xy, 2); }}");
        check(
            clamp,
            &source,
            "let a = tercet_load(t, tercet_load(t, vec2(1), 0).xy, 2); }
            fn tercet_load(t: texture_2d<i32>, at: vec2<i32>, level: i32) -> vec4<i32> {
                let held = clamp(i32(level), 0, i32(textureNumLevels(t)) - 1);
                let last = max(vec2<i32>(textureDimensions(t)) >> vec2<u32>(u32(held)), vec2<i32>(1)) - 1;
                return textureLoad(t, clamp(vec2<i32>(at), vec2<i32>(), last), held);
            }",
        );
    }

    #[test]
    fn a_layer_is_clamped_and_a_load_without_a_level_is_left() {
        let layered = format!("{TEXTURES} fn f() {{ let a = textureLoad(layers, vec2(1), 3u, 0); }}");
        check(clamp, &layered, "clamp(i32(layer), 0, i32(textureNumLayers(t)) - 1), held);");
        assert_eq!(rewritten(clamp, &format!("{TEXTURES} fn f() {{ let a = textureLoad(stored, vec2(1)); }}")), None);
    }

    #[test]
    fn the_authors_names_do_not_take_the_clamp_off() {
        let load = "let a = textureLoad(t, vec2(1), 0);";
        let own_function = format!("{TEXTURES} fn tercet_load(max: f32) {{ let textureDimensions = 1; {load} }}");
        check(clamp, &own_function, "let a = tercet_load_2(t, vec2(1), 0);");
        for name in ["max", "clamp"] {
            check(clamp, &format!("{TEXTURES} @fragment fn {name}() {{ {load} }}"), "let held = select(select(");
        }
    }
}
