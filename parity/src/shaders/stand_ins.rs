//! The shaders that the tool itself supplies: for a stage that a file lacks, and to fill and read depth.

use std::fmt::Write;
use std::sync::{Arc, LazyLock};
use tercet::Material;
use tercet::reflect::{Port, Scalar};
use tercet_shader_compiler::Compiler;

/// The name of the stage that [`fragment`] declares.
pub(super) const FRAGMENT: &str = "tercet_varyings";

fn compile(text: &str) -> Result<Arc<Material>, String> {
    let compiled = Compiler::new().compile_str("stand_in.wgsl", text);
    compiled.material.clone().map_or_else(|| compiled.into_result().map_err(|error| error.to_string()), Ok)
}

pub(super) fn helpers() -> Result<Arc<Material>, String> {
    static HELPERS: LazyLock<Result<Arc<Material>, String>> = LazyLock::new(|| compile(include_str!("helpers.wgsl")));
    HELPERS.clone()
}

fn type_of(port: &Port) -> String {
    let scalar = match port.scalar {
        Scalar::I32 => "i32",
        Scalar::U32 => "u32",
        _ => "f32",
    };
    if port.components == 1 { scalar.to_owned() } else { format!("vec{}<{scalar}>", port.components) }
}

fn varying(at: usize, port: &Port) -> String {
    format!("@location({}) @interpolate({}) v{at}: {}", port.location, port.interpolation, type_of(port))
}

/// One triangle over the whole target, which hands an attribute on to each of `varyings`.
pub(super) fn vertex(varyings: &[Port]) -> Result<Arc<Material>, String> {
    let mut members = String::new();
    let mut parameters = String::new();
    let mut arguments = String::new();
    for (at, port) in varyings.iter().enumerate() {
        let _ = writeln!(members, "    {},", varying(at, port));
        let _ = write!(parameters, ", @location({at}) v{at}: {}", type_of(port));
        let _ = write!(arguments, ", v{at}");
    }
    compile(&format!(
        "struct Corner {{\n    @builtin(position) position: vec4f,\n{members}}}\n\n\
         @vertex\nfn cover(@builtin(vertex_index) index: u32{parameters}) -> Corner {{\n    \
         let position = vec4f(select(-1.0, 3.0, index == 2u), select(1.0, -3.0, index == 1u), 0.0, 1.0);\n    \
         return Corner(position{arguments});\n}}\n"
    ))
}

/// WGSL for a stage that writes a weighted sum of `varyings`, so that a fault in any of them shows.
pub(super) fn fragment(varyings: &[Port]) -> String {
    let mut parameters = String::new();
    let mut sum = String::from("vec4f(0.0, 0.0, 0.25, 0.5)");
    for (at, port) in varyings.iter().enumerate() {
        let _ = write!(parameters, "{}, ", varying(at, port));
        let floats = if port.components == 1 { "f32".into() } else { format!("vec{}f", port.components) };
        let padding = ", 0.0".repeat(4 - port.components as usize);
        let _ = write!(sum, " + vec4f({floats}(v{at}){padding}) / {}.0", at + 1);
    }
    format!("@fragment\nfn {FRAGMENT}({parameters}) -> @location(0) vec4f {{\n    return {sum};\n}}\n")
}
