//! The GLSL function that stands for one texture operation on one unit.

use crate::glsl::tree::{Dimension, Level, SampleType, Sampling, TextureOp};
use tercet_shader_types::Stage;
use tercet_shader_types::glsl::{LookupKind, Read, TEXTURE_LOD};

/// The GLSL names of one unit's sampler uniform, macros, hidden uniforms and constants.
pub(super) struct Names {
    pub unit: String,
    pub switch: String,
    pub native: String,
    pub size: String,
    pub atlas: String,
    pub sampler: String,
    pub layout: String,
}

impl Names {
    pub fn new(prefix: &str, index: usize, texture: &str) -> Self {
        Self {
            unit: format!("{prefix}_unit{index}_{texture}"),
            switch: format!("TC_ATLAS{index}"),
            native: Read::native_macro(index),
            size: Self::size(prefix, index),
            atlas: format!("{prefix}_atlas{index}"),
            sampler: format!("{prefix}_sampler{index}"),
            layout: format!("{prefix}_layout{index}"),
        }
    }

    pub fn size(prefix: &str, index: usize) -> String {
        format!("{prefix}_size{index}")
    }
}

#[derive(PartialEq)]
pub(super) struct Reader {
    pub op: TextureOp,
    pub kind: LookupKind,
    pub unit: usize,
    pub stage: Stage,
}

impl Reader {
    /// Whether even the hardware's way needs the texture's size.
    pub fn needs_size(&self) -> bool {
        self.op.sampling().is_none_or(|sampling| sampling.offset != [0; 3] || sampling.clamp_to_edge)
    }

    /// A vertex stage has the functions that take a level without an extension.
    pub fn can_use_texture_lod(&self) -> bool {
        self.kind == LookupKind::Explicit && self.stage == Stage::Fragment
    }

    /// Whether the unit can be a 3D texture of the hardware's.
    pub fn has_native_volume(&self) -> bool {
        self.op.dimension == Dimension::D3 && self.op.sampling().is_some()
    }

    pub fn text(&self, name: &str, prefix: &str) -> String {
        let names = Names::new(prefix, self.unit, &self.op.texture.name);
        let gathers = self.op.sampling().is_some_and(|sampling| sampling.gather.is_some());
        let (result, component) =
            if self.op.sample_type == SampleType::Depth && !gathers { ("float", ".r") } else { ("vec4", "") };
        let give = |value: String| format!("    return {value}{component};\n");

        let mut body = String::new();
        if self.op.sampling().is_some_and(|sampling| sampling.clamp_to_edge) {
            body += &format!("    at = clamp(at, 0.5 / {0}.xy, 1.0 - 0.5 / {0}.xy);\n", names.size);
        }
        if gathers && !self.op.is_integer() {
            body += "    vec2 part;\n";
        }
        let from_atlas = give(match self.op.sampling() {
            Some(sampling) => self.sample(&names, sampling),
            None => self.load(&names),
        });
        let Names { unit, native, size, atlas, .. } = &names;
        if self.has_native_volume() {
            let [x, y, z] = self.op.sampling().map_or([0; 3], |sampling| sampling.offset);
            let offset = if [x, y, z] == [0; 3] { "" } else { &format!(" + vec3({x}.0, {y}.0, {z}.0) / {size}.xyz") };
            let from_volume = give(format!("texture3D({unit}, at{offset})"));
            body += &format!("#ifdef {native}\n{from_volume}#else\n{from_atlas}#endif\n");
        } else if self.kind == LookupKind::Atlas {
            body += &from_atlas;
        } else {
            body += &format!("#ifdef {}\n{from_atlas}", names.switch);
            if self.op.dimension == Dimension::Cube {
                let from_cube = give(format!("textureCube({unit}, tc_inside_border(at, {size}, {atlas}))"));
                body += &format!("#elif defined({native})\n{from_cube}");
            }
            if self.can_use_texture_lod() {
                body += &format!("#elif defined({TEXTURE_LOD})\n{}", give(self.hardware(&names, true)));
            }
            body += &format!("#else\n{}#endif\n", give(self.hardware(&names, self.stage == Stage::Vertex)));
        }
        format!("{result} {name}({}) {{\n{body}}}", self.parameters())
    }

    fn parameters(&self) -> String {
        let point = match self.op.dimension {
            Dimension::D1 => "float",
            Dimension::D2 | Dimension::D2Array => "vec2",
            Dimension::D3 | Dimension::Cube => "vec3",
        };
        let mut parameters = format!("{point} at");
        if self.op.dimension == Dimension::D2Array {
            parameters += ", float layer";
        }
        if self.op.compares() {
            parameters += ", float reference";
        }
        match self.op.sampling().map(|sampling| sampling.level) {
            Some(Level::Auto | Level::Zero) => {}
            Some(Level::Bias) => parameters += ", float bias",
            Some(Level::Gradient) => parameters += &format!(", {point} across, {point} down"),
            None if self.kind == LookupKind::Load => {}
            Some(Level::Exact) | None => parameters += ", float level",
        }
        if self.op.is_integer() {
            parameters += ", bool high";
        }
        parameters
    }

    /// The call of GLSL's own function. Without `explicit` it leaves a level or slope out, which the backend allows
    /// only where that changes nothing.
    fn hardware(&self, Names { unit, size, .. }: &Names, explicit: bool) -> String {
        let line = self.op.dimension == Dimension::D1;
        let mut at = if line { "vec2(at, 0.0)" } else { "at" }.to_owned();
        let Some(Sampling { level, offset: [x, y, _], .. }) = self.op.sampling() else {
            return format!("texture2D({unit}, ({at} + 0.5) / {size}.xy)");
        };
        if [x, y] != [0, 0] {
            at += &format!(" + vec2({x}.0, {y}.0) / {size}.xy");
        }
        let function = if self.op.dimension == Dimension::Cube { "textureCube" } else { "texture2D" };
        let suffix = if self.stage == Stage::Vertex { "" } else { "EXT" };
        match level {
            Level::Bias => format!("{function}({unit}, {at}, bias)"),
            Level::Exact if explicit => format!("{function}Lod{suffix}({unit}, {at}, level)"),
            Level::Gradient if explicit => format!("{function}GradEXT({unit}, {at}, across, down)"),
            _ => format!("{function}({unit}, {at})"),
        }
    }

    /// The coordinate and the layer, as three numbers.
    fn point(&self, layer: &str) -> String {
        match self.op.dimension {
            Dimension::D1 => "at, 0.0, 0.0".to_owned(),
            Dimension::D2 => "at, 0.0".to_owned(),
            Dimension::D2Array => format!("at, {layer}"),
            Dimension::D3 | Dimension::Cube => "at".to_owned(),
        }
    }

    fn load(&self, Names { unit, size, atlas, layout, .. }: &Names) -> String {
        let level = if self.kind == LookupKind::Load { "0.0" } else { "level" };
        let volume = self.op.dimension == Dimension::D3;
        let at = format!("tc_locate({size}, {atlas}, {layout}, vec3({}), {level}, {volume})", self.point("layer"));
        if self.op.is_integer() {
            format!("tc_halves({unit}, {atlas}, {layout}, {at}, high)")
        } else {
            format!("tc_texel({unit}, {atlas}, {layout}, {at}, 0.0)")
        }
    }

    fn sample(&self, Names { unit, size, atlas, sampler, layout, .. }: &Names, sampling: Sampling) -> String {
        let (shape, layered) = match self.op.dimension {
            Dimension::D1 | Dimension::D2 => ("slice", false),
            Dimension::D2Array => ("slice", true),
            Dimension::D3 => ("volume", true),
            Dimension::Cube => ("cube", true),
        };
        let reference = if sampling.compare { "clamp(reference, 0.0, 1.0)" } else { "0.0" };
        let [x, y, z] = sampling.offset;
        let args = format!(
            "{unit}, {size}, {atlas}, {layout}, tc_modes({sampler}, {layout}, {layered}), vec4({}, {reference}), \
             vec3({x}.0, {y}.0, {z}.0)",
            self.point(&format!("clamp(layer, 0.0, {size}.z - 1.0)"))
        );
        if let Some(channel) = sampling.gather {
            let pick = [0, 1, 2, 3].map(|component| if component == channel { "1.0" } else { "0.0" }).join(", ");
            return if self.op.is_integer() {
                format!("vec4({pick}) * tc_quad_halves({args}, high)")
            } else {
                format!("vec4({pick}) * tc_quad_{shape}({args}, 0.0, part)")
            };
        }
        format!("tc_sample_{shape}({args}, {})", self.level(size, sampling.level))
    }

    fn level(&self, size: &str, level: Level) -> String {
        let automatic = |bias: &str| match self.op.dimension {
            Dimension::D1 => format!("tc_level_2d(vec2(at * {size}.x, 0.0), {bias})"),
            Dimension::D2 | Dimension::D2Array => format!("tc_level_2d(at * {size}.xy, {bias})"),
            Dimension::D3 => format!("tc_level_3d(at * {size}.xyz, {bias})"),
            Dimension::Cube => format!("tc_level_cube(at, {size}.x, {bias})"),
        };
        let in_texels = |change: &str| match self.op.dimension {
            Dimension::D1 => format!("vec3({change} * {size}.x, 0.0, 0.0)"),
            Dimension::D2 | Dimension::D2Array => format!("vec3({change} * {size}.xy, 0.0)"),
            Dimension::D3 => format!("{change} * {size}.xyz"),
            Dimension::Cube => format!("tc_along_cube(at, {change}) * 0.5 * {size}.x"),
        };
        match level {
            Level::Zero => "0.0".to_owned(),
            Level::Exact => "level".to_owned(),
            Level::Auto => automatic("0.0"),
            Level::Bias => automatic("clamp(bias, -16.0, 15.99)"),
            Level::Gradient => format!("tc_slope_level({}, {})", in_texels("across"), in_texels("down")),
        }
    }
}
