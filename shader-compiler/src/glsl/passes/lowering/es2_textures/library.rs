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
            for shape in ["slice", "volume", "cube"] {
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
    let exact = |code: u8| float(code.into());
    // Codes are floats, so `code >= n` is tested as `code > n - 0.5`.
    let threshold = |code: u8| format!("{:?}", f64::from(code) - 0.5);
    let probe_size: u32 = 1 << LEVEL_PROBE_LAST_LEVEL;
    let values = [
        ("${UNIT}", "highp sampler2D unit, vec4 size, vec4 atlas, vec4 form, vec4 mode".to_owned()),
        // In the order of `Read::layout_macro`.
        ("${CODE}", "form.x".to_owned()),
        ("${HAS_LEVELS}", "form.y > 0.5".to_owned()),
        ("${HAS_COLUMNS}", "form.z > 0.5".to_owned()),
        ("${BORDER}", "form.w".to_owned()),
        ("${SRGB_THRESHOLD}", threshold(atlas_code::DECODE_SRGB)),
        ("${COMPARE_THRESHOLD}", threshold(atlas_code::COMPARE)),
        ("${COMPARE}", exact(atlas_code::COMPARE)),
        ("${LESS}", exact(atlas_code::LESS)),
        ("${EQUAL}", exact(atlas_code::EQUAL)),
        ("${GREATER}", exact(atlas_code::GREATER)),
        ("${CLAMP}", exact(wrap_code::CLAMP)),
        ("${REPEAT_THRESHOLD}", threshold(wrap_code::REPEAT)),
        ("${MIRROR_THRESHOLD}", threshold(wrap_code::MIRROR)),
        ("${MAG}", exact(filter_code::MAG)),
        ("${MIN}", exact(filter_code::MIN)),
        ("${MIP}", exact(filter_code::MIP)),
        ("${HARDWARE}", exact(filter_code::HARDWARE)),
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
        assert!(text.contains("bool opposite = tc_has(outcomes, 4.0);"), "{text}");
    }
}
