//! What GLSL 100 is told about an emulated texture read when it is linked.
//!
//! The values are macros, so a driver keeps only the code that they call for. A text in which none is defined has
//! [`Read::usual`].

use super::{atlas_code, filter_code, wrap_code};

/// The sampler of one unit, and how the image that it reads is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Read {
    /// A [`wrap_code`] for each axis.
    pub wraps: [u8; 3],
    /// A sum of [`filter_code`].
    pub filters: u8,
    /// The channel count of an integer format, or else an [`atlas_code`].
    pub code: u8,
    /// Whether the [`Atlas`](super::Atlas) has several levels.
    pub levels: bool,
    /// Whether it has several columns.
    pub columns: bool,
    /// Whether its pictures have borders.
    pub border: bool,
    /// Whether the image is no atlas, but a 3D texture or a cube with borders.
    pub native: bool,
}

/// What a unit makes of its texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Texels {
    /// Floats or depths, which the shader may need one by one.
    Plain,
    /// Floats that it needs only filtered.
    Filtered,
    Compared,
    Integers,
}

impl Read {
    /// One level in one column, clamped and filtered linearly. A comparison is `LessEqual`.
    pub fn usual(texels: Texels) -> Self {
        let code = match texels {
            Texels::Plain | Texels::Filtered => atlas_code::PLAIN,
            Texels::Compared => atlas_code::COMPARE + atlas_code::LESS + atlas_code::EQUAL,
            Texels::Integers => 4,
        };
        let hardware = if texels == Texels::Filtered { filter_code::HARDWARE } else { 0 };
        Self {
            wraps: [wrap_code::CLAMP; 3],
            filters: filter_code::MAG | filter_code::MIN | filter_code::MIP | hardware,
            code,
            levels: false,
            columns: false,
            border: false,
            native: false,
        }
    }

    /// The macro that holds the wraps and filters of a stage's unit, and its value.
    pub fn sampler_macro(&self, unit: usize) -> (String, String) {
        let [u, v, w] = self.wraps;
        (format!("TC_SAMPLER{unit}"), format!("vec4({u}, {v}, {w}, {})", self.filters))
    }

    /// The same for the code, and whether there are levels, columns and borders.
    pub fn layout_macro(&self, unit: usize) -> (String, String) {
        let [levels, columns, border] = [self.levels, self.columns, self.border].map(u8::from);
        (format!("TC_LAYOUT{unit}"), format!("vec4({}, {levels}, {columns}, {border})", self.code))
    }

    /// The macro that is defined for a [`native`](Self::native) read.
    pub fn native_macro(unit: usize) -> String {
        format!("TC_NATIVE{unit}")
    }
}

/// Declares the constant `name`, which has the macro's value if the macro is defined, and else the value given here.
pub fn link_time_constant(name: &str, (macro_name, value): (String, String)) -> String {
    format!("#ifndef {macro_name}\n#define {macro_name} {value}\n#endif\nconst highp vec4 {name} = {macro_name};")
}
