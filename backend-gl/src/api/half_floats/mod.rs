//! Fits the text of any fragment shader, the backend's own included, to a GPU that runs it with 16-bit floats.

mod rounding;
mod tokens;

use super::abilities::{Abilities, HalfFloats};
use super::version::WEB;
use std::borrow::Cow;
use tercet_renderer_core::{Caps, Feature, Format, FormatKind, Precision, Support};
use tercet_shader_types::glsl::{HALF_MAX, HALF_MIN};

impl HalfFloats {
    /// The precision of a fragment stage's uniforms, which a vertex stage that shares one must repeat.
    pub fn qualifier(self) -> &'static str {
        if self == Self::AsMediump { "mediump" } else { "highp" }
    }
}

impl Abilities {
    /// None if fragment stages have 32 bits. That is a constant in a browser and without ES 2.
    #[inline(always)]
    pub fn half_floats(&self) -> Option<HalfFloats> {
        if WEB || self.exact_arithmetic() { None } else { self.coarse.half_floats }
    }

    /// The text to give the driver for a fragment shader.
    #[inline]
    pub fn fragment_text<'a>(&self, source: &'a str) -> Cow<'a, str> {
        self.half_floats().map_or(source.into(), |half_floats| adapt(half_floats, source).into())
    }
}

/// Takes away what needs 32 bits in a fragment stage. The compiler's verdict refuses a shader that uses it, by its line.
pub(super) fn restrict(caps: &mut Caps) {
    caps.set_precision(Precision::Approximate);
    caps.set_feature(Feature::FlatVaryings, Support::Absent);
    caps.set_feature(Feature::DepthCopies, Support::Absent);
    for &format in Format::ALL {
        let can = caps.format_mut(format);
        match format.kind() {
            _ if format.has_depth() => can.copy = Support::Absent,
            FormatKind::Uint | FormatKind::Sint => can.sample = Support::Absent,
            _ => {}
        }
    }
}

fn adapt(half_floats: HalfFloats, source: &str) -> String {
    let fit = |token| match token {
        "highp" => half_floats.qualifier().into(),
        _ => nearest_in_range(token).map_or(Cow::Borrowed(token), Cow::Owned),
    };
    let fitted: String = tokens::split(source).map(fit).collect();
    if half_floats == HalfFloats::Simulated { rounding::round_results(&fitted) } else { fitted }
}

/// For a float literal that would be infinite or zero. The compiler has let only bounds through, which this keeps.
fn nearest_in_range(token: &str) -> Option<String> {
    let value: f32 = tokens::is_float(token).then(|| token.parse().ok())??;
    let nearest = value.clamp(HALF_MIN, HALF_MAX);
    (value != 0.0 && value != nearest).then(|| format!("{nearest:?}"))
}

#[cfg(test)]
mod tests {
    use super::{HalfFloats, adapt};

    const SOURCE: &str =
        "precision highp float; uniform highp sampler2D highpass; x = clamp(a1e9, 1e-8, 3.4e38) + 0.0;";

    #[test]
    fn a_driver_without_highp_is_never_given_the_word() {
        let text = adapt(HalfFloats::AsMediump, SOURCE);
        assert!(text.starts_with("precision mediump float; uniform mediump sampler2D highpass;"), "{text}");
    }

    #[test]
    fn a_bound_becomes_the_nearest_that_16_bits_hold() {
        assert_eq!(adapt(HalfFloats::AsHighp, SOURCE), SOURCE.replace("1e-8, 3.4e38", "6.1035156e-5, 65504.0"));
    }
}
