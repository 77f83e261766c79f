//! Each shader in `probes/` checks one part of WGSL's meaning at every pixel, and is pure green where it holds.

use super::webgl::{self, Job};
use super::{Built, Way, draw, sources};
use rayon::prelude::*;
use std::sync::LazyLock;
use tercet::Shader;
use tercet_shader_compiler::Target;

const SIDE: u32 = 64;
const GREEN: u32 = 0xff00_ff00;

pub const WHOLE_TARGET: &str = "
@vertex fn whole_target(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(select(vec2f(-1.0), vec2f(3.0), vec2u(corner) == vec2u(1, 2)), 0.0, 1.0);
}";

static PROBES: LazyLock<Vec<(String, Built)>> = LazyLock::new(|| {
    let build = |(name, wgsl): (String, String)| {
        let built = Built::new(&name, &wgsl);
        (name, built.unwrap_or_else(|error| panic!("{error:#}")))
    };
    sources("probes").into_par_iter().map(build).collect()
});

#[test]
fn are_green_on_every_backend() {
    let (probes, vertex) = (&*PROBES, Built::new("whole_target.wgsl", WHOLE_TARGET).unwrap().usual);
    Way::check_all(|way, device| {
        let fault = |(name, built): &(String, Built)| match draw(
            device,
            built.pipeline(way).vertex_shader(vertex.clone()),
            SIDE,
            3,
            &[],
        ) {
            Ok(pixels) => {
                let wrong = pixels.iter().filter(|&&pixel| pixel != GREEN).count();
                (wrong > 0).then(|| format!("{name}: {wrong} pixels are not green"))
            }
            Err(error) => Some(format!("{name}: {error:#}")),
        };
        Ok(probes.iter().filter_map(fault).collect())
    });
}

#[test]
fn are_green_in_webgl() {
    let source = |shader: &Shader, target| shader.glsl(&shader.variant().entry_points[0], target).unwrap().0.to_owned();
    let jobs = PROBES.iter().flat_map(|(name, built)| {
        [
            Job::green(format!("WebGL 1: {name}"), source(&built.usual, Target::Glsl100)),
            Job::green(format!("WebGL 1 with ints as floats: {name}"), source(&built.with_floats, Target::Glsl100)),
            Job::green(format!("WebGL 2: {name}"), source(&built.usual, Target::Glsl300)),
        ]
    });
    let faults = webgl::faults(jobs.collect()).unwrap();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_shader_that_is_red_or_breaks_the_rules_fails_in_webgl() {
    let jobs = [
        ("red", "void main() { gl_FragColor = vec4(1.0, 0.0, 0.0, 1.0); }"),
        ("while", "void main() { while (true) { gl_FragColor = vec4(0.0, 1.0, 0.0, 1.0); break; } }"),
    ];
    let faults =
        webgl::faults(jobs.map(|(name, source)| Job::green(name.to_owned(), source.to_owned())).into()).unwrap();
    assert!(matches!(&faults[..], [red, looping] if red.contains("4096") && looping.contains("loop")), "{faults:?}");
}
