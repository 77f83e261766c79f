//! Drawing straight into a window, whose row 0 is at the bottom, with programs that were made for textures.
//!
//! Clip control's upper left origin turns the geometry over. Without it a variant of the vertex stage leaves y as it
//! is, and the winding is swapped. Either way rectangles, `gl_FragCoord` and `dFdy` still count from the bottom.

use super::frag_coord::{BUILT_IN, MAIN};
use crate::api::{Abilities, Gl, WEB};
use tercet_renderer_core::Rect;
use tercet_shader_types::glsl::TO_GL_CLIP_SPACE;

/// The fragment stage's uniform, whose first number is the window's height.
pub(crate) const HEIGHT_UNIFORM: &str = "tc_window_height";

const SLOPE: &str = "dFdy";
const POSITION_FROM_TOP: &str = "vec4(gl_FragCoord.x, tc_window_height.x - gl_FragCoord.y, gl_FragCoord.zw)";

/// What a pipeline takes to draw into a window.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Flip {
    SameProgram,
    Variant,
    Impossible,
}

impl Flip {
    pub fn of(abilities: &Abilities, [vertex, fragment]: &[String; 2]) -> Self {
        let reads_position = fragment.contains(BUILT_IN);
        // A coarse position is exact only near the origin, and that moves.
        if WEB || reads_position && abilities.coarse.frag_coord {
            Self::Impossible
        } else if abilities.clip_control() {
            if reads_position || fragment.contains(SLOPE) { Self::Variant } else { Self::SameProgram }
        } else if vertex.contains(TO_GL_CLIP_SPACE) {
            Self::Variant
        } else {
            Self::Impossible
        }
    }
}

/// Turns the text of a program into that of its variant for a window.
pub(crate) fn edit([vertex, fragment]: &mut [String; 2]) {
    // With clip control this statement is gone already.
    *vertex = vertex.replace(TO_GL_CLIP_SPACE, "gl_Position.z = gl_Position.z * 2.0 - gl_Position.w;");
    let mut edited = String::new();
    for piece in fragment.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
        let (word, rest) =
            piece.split_at(piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric() && c != '_').len());
        let word = match word {
            BUILT_IN => POSITION_FROM_TOP,
            SLOPE => "TC_SLOPE_DOWN",
            other => other,
        };
        edited.extend([word, rest]);
    }
    // Only the first `main` reads the stage's inputs.
    let edited = edited.replacen(MAIN, &format!("uniform vec4 {HEIGHT_UNIFORM};\n\n{MAIN}"), 1);
    *fragment = edited.replacen('\n', "\n#define TC_SLOPE_DOWN(value) (-dFdy(value))\n", 1);
}

/// A rectangle that counts from the top, as a window of this height counts it.
#[inline]
pub(crate) fn rect(rect: Rect, height: u32) -> Rect {
    Rect { y: height - rect.y - rect.height, ..rect }
}

/// Sets clip control's origin for a window, or back for textures.
pub(crate) fn set_origin(gl: &Gl, for_window: bool) {
    if gl.abilities.clip_control() {
        gl.calls.clip_control(if for_window { glow::UPPER_LEFT } else { glow::LOWER_LEFT }, glow::ZERO_TO_ONE);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_whole_words_are_turned_over() {
        let fragment = "#version 100\nvoid main() {\n    my_dFdy(-dFdy(gl_FragCoord_1) * gl_FragCoord.y);\n}\n";
        let mut text = [String::new(), fragment.to_owned()];
        super::edit(&mut text);
        let expected = format!("my_dFdy(-TC_SLOPE_DOWN(gl_FragCoord_1) * {}.y);", super::POSITION_FROM_TOP);
        assert!(text[1].contains(&expected), "{}", text[1]);
    }
}
