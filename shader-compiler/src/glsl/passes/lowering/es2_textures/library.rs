//! The helpers of `atlas.glsl`, with the codes that the backend shares filled in.

use crate::glsl::tree::Helpers;
use std::sync::OnceLock;
use tercet_shader_types::glsl::{
    ATLASES, CUBE_LEVEL_PROBE, DERIVATIVES, LEVEL_PROBE, LEVEL_PROBE_LAST_LEVEL, atlas_code, filter_code, wrap_code,
};

/// Apart from the rest, because `textureDimensions` needs it whether or not any unit reads an atlas.
pub(super) const LEVEL_SIZE: &str = "vec3 tc_level_size(vec4 size, float level) {
    return max(floor((size.xyz + 0.5) * exp2(-level)), 1.0);
}";

// `tc_wrap` takes the code of a wrap for the number of tiles after which the picture repeats.
const _: () = assert!(wrap_code::CLAMP == 0 && wrap_code::REPEAT == 1 && wrap_code::MIRROR == 2);

/// If `optional`, a driver sees the helpers only when the backend has switched some unit to its atlas.
pub(super) fn helpers(optional: bool) -> &'static Helpers {
    static LIBRARIES: [OnceLock<Helpers>; 2] = [const { OnceLock::new() }; 2];
    LIBRARIES[usize::from(optional)].get_or_init(|| {
        let guarded =
            |text: &str| if optional { format!("#ifdef {ATLASES}\n{}\n#endif", text.trim()) } else { text.to_owned() };
        let mut helpers = Helpers::default();
        for paragraph in text().split("\n\n").map(guarded) {
            for shape in ["flat", "volume", "cube"] {
                helpers.define_all(&paragraph.replace("SHAPE", shape));
            }
        }
        helpers.define("tc_level_size", LEVEL_SIZE);
        for (name, ty) in [(LEVEL_PROBE, "sampler2D"), (CUBE_LEVEL_PROBE, "samplerCube")] {
            helpers.define(name, guarded(&format!("#ifndef {DERIVATIVES}\nuniform highp {ty} {name};\n#endif")));
        }
        helpers
    })
}

fn text() -> String {
    let float = |code: u32| format!("{code}.0");
    // Codes arrive as floats, so `code >= n` is tested as `code > n - 0.5`, and a bit is shifted down by a product.
    let threshold = |code: u32| format!("{:?}", f64::from(code) - 0.5);
    let reciprocal = |bit: u32| format!("{:?}", 1.0 / f64::from(bit));
    let probe_size: u32 = 1 << LEVEL_PROBE_LAST_LEVEL;
    let values = [
        ("${SRGB_THRESHOLD}", threshold(atlas_code::DECODE_SRGB)),
        ("${COMPARE}", float(atlas_code::COMPARE)),
        ("${1/LESS}", reciprocal(atlas_code::LESS)),
        ("${1/EQUAL}", reciprocal(atlas_code::EQUAL)),
        ("${1/GREATER}", reciprocal(atlas_code::GREATER)),
        ("${REPEAT_THRESHOLD}", threshold(wrap_code::REPEAT)),
        ("${REPEAT}", float(wrap_code::REPEAT)),
        ("${1/MAG}", reciprocal(filter_code::MAG)),
        ("${1/MIN}", reciprocal(filter_code::MIN)),
        ("${MIP_THRESHOLD}", threshold(filter_code::MIP)),
        ("${DERIVATIVES}", DERIVATIVES.to_owned()),
        ("${PROBE}", LEVEL_PROBE.to_owned()),
        ("${CUBE_PROBE}", CUBE_LEVEL_PROBE.to_owned()),
        ("${PROBE_LAST_LEVEL}", float(LEVEL_PROBE_LAST_LEVEL)),
        ("${PROBE_SIZE}", float(probe_size)),
        ("${PROBE_SIZE^2}", float(probe_size.pow(2))),
        ("${PROBE_SIZE^3}", float(probe_size.pow(3))),
    ];
    let template = include_str!("atlas.glsl").replace('\r', "");
    values.iter().fold(template, |text, (name, value)| text.replace(name, value))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_code_is_filled_in() {
        let text = super::text();
        assert!(!text.contains('$'), "{text}");
        assert!(text.contains("float bit = reference < texel.r ? 1.0 : reference > texel.r ? 0.25 : 0.5;"), "{text}");
    }
}
