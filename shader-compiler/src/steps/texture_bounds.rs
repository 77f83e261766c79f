//! Makes a texel, layer, level or sample out of range stand for the nearest, as it does on the GLSL targets.
//!
//! WGSL lets `textureLoad` give any texel or zero there, and `textureDimensions` any size. Each call goes through a new
//! function that clamps. Its coordinates are signed, since naga's own clamp of unsigned ones is invalid SPIR-V.

use super::min_max::MinMax;
use super::{Input, Rewrite};
use crate::diagnostic::Result;
use naga::common::wgsl::TypeContext;
use naga::{Expression, Handle, ImageClass, ImageQuery, Literal, TypeInner};

pub(super) fn clamp(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let (valid, tokens) = (unit.validated()?, unit.document.tokens());
    let module = &valid.module;
    let spell = MinMax::new(module);
    for (function, info) in valid.functions() {
        let type_of = |value: Handle<Expression>| module.to_ctx().type_resolution_to_string(&info[value].ty);
        let inner = |value: Handle<Expression>| info[value].ty.inner_with(&module.types);
        let is_zero =
            |value| matches!(function.expressions[value], Expression::Literal(Literal::I32(0) | Literal::U32(0)));
        for (call, expression) in function.expressions.iter() {
            let (wish, definition) = match *expression {
                Expression::ImageLoad { image, coordinate, array_index, sample, level } => {
                    let load = Load {
                        texture: type_of(image),
                        is_storage: matches!(inner(image), TypeInner::Image { class: ImageClass::Storage { .. }, .. }),
                        coordinate: type_of(coordinate),
                        layer: array_index.map(type_of),
                        sample: sample.map(type_of),
                        level: level.map(type_of),
                        texel: type_of(call),
                    };
                    ("tercet_load", load.definition(spell, inner(coordinate)))
                }
                Expression::ImageQuery { image, query: ImageQuery::Size { level: Some(level) } } if !is_zero(level) => {
                    let (texture, level, size) = (type_of(image), type_of(level), type_of(call));
                    let (held, value) = (below(spell, "level", "Levels"), level_size(spell, inner(call)));
                    let body = format!("    let held = {held};\n    return {size}({value});");
                    ("tercet_dimensions", format!("(t: {texture}, level: {level}) -> {size} {{\n{body}\n}}"))
                }
                _ => continue,
            };
            if let Some(bytes) = function.expressions.get_span(call).to_range() {
                let name = rewrite.declare("fn", wish, &definition);
                rewrite.replace(tokens.span(tokens.index_at(bytes.start)), name);
            }
        }
    }
    Ok(())
}

/// The types in a call of `textureLoad`.
struct Load {
    texture: String,
    is_storage: bool,
    coordinate: String,
    layer: Option<String>,
    sample: Option<String>,
    level: Option<String>,
    texel: String,
}

impl Load {
    fn definition(self, spell: MinMax, coordinate: &TypeInner) -> String {
        let signed = shaped_like(coordinate, "i32");
        let mut parameters = vec![format!("t: {}", self.texture), format!("at: {}", self.coordinate)];
        let mut arguments = vec!["t".to_owned(), spell.clamp(&format!("{signed}(at)"), &format!("{signed}()"), "last")];
        let mut statements = format!("let last = {signed}(textureDimensions(t)) - 1;");
        if let Some(layer) = self.layer {
            parameters.push(format!("layer: {layer}"));
            // naga's SPIR-V for the number of a storage texture's layers is invalid, and wgpu does not repair it.
            arguments.push(if self.is_storage { "i32(layer)".to_owned() } else { below(spell, "layer", "Layers") });
        }
        if let Some(sample) = self.sample {
            parameters.push(format!("index: {sample}"));
            arguments.push(below(spell, "index", "Samples"));
        }
        if let Some(level) = self.level {
            parameters.push(format!("level: {level}"));
            arguments.push("held".to_owned());
            let (held, size) = (below(spell, "level", "Levels"), level_size(spell, coordinate));
            statements = format!("let held = {held};\n    let last = {size} - 1;");
        }
        let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
        format!("({parameters}) -> {} {{\n    {statements}\n    return textureLoad({arguments});\n}}", self.texel)
    }
}

/// `value` as an `i32` below the number of `t`'s levels, layers or samples.
fn below(spell: MinMax, value: &str, what: &str) -> String {
    spell.clamp(&format!("i32({value})"), "0", &format!("i32(textureNum{what}(t)) - 1"))
}

/// The signed size of level `held` of `t`.
fn level_size(spell: MinMax, shape: &TypeInner) -> String {
    let [signed, unsigned] = ["i32", "u32"].map(|scalar| shaped_like(shape, scalar));
    spell.max(&format!("{signed}(textureDimensions(t)) >> {unsigned}(u32(held))"), &format!("{signed}(1)"))
}

fn shaped_like(shape: &TypeInner, scalar: &str) -> String {
    match *shape {
        TypeInner::Vector { size, .. } => format!("vec{}<{scalar}>", size as u8),
        _ => scalar.to_owned(),
    }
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
    fn a_layer_and_a_load_without_a_level_are_clamped() {
        let layered = format!("{TEXTURES} fn f() {{ let a = textureLoad(layers, vec2(1), 3u, 0); }}");
        check(clamp, &layered, "clamp(i32(layer), 0, i32(textureNumLayers(t)) - 1), held);");
        let stored = format!("{TEXTURES} fn f() {{ let a = textureLoad(stored, vec2(1u)); }}");
        check(clamp, &stored, "return textureLoad(t, clamp(vec2<i32>(at), vec2<i32>(), last));");
    }

    #[test]
    fn only_the_size_of_a_level_that_may_be_absent_is_clamped() {
        let sizes = |sizes: &str| format!("{TEXTURES} fn f() {{ let a = {sizes}; }}");
        assert_eq!(rewritten(clamp, &sizes("textureDimensions(t) + textureDimensions(t, 0)")), None);
        check(clamp, &sizes("textureDimensions(t, 1)"), "let a = tercet_dimensions(t, 1);");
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
