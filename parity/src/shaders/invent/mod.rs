//! Makes up inputs under which a shader is likely to draw.
//!
//! Reflection gives names and types but no meanings, so these are guesses from the names. Each `Recipe` guesses
//! differently about what names cannot tell, such as whether positions are in pixels. Every value is seeded by its own
//! name, so adding a uniform changes no other.

mod mesh;
mod name;
mod uniforms;

use super::job::{Image, Job, Tone};
use super::{Settings, Subject};
use fastrand::Rng;
pub(super) use name::Name;
use std::collections::BTreeMap;
use tercet::reflect::{BindingKind, SampleType};
pub(super) use uniforms::COLOUR;

/// What positions and matrices mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Space {
    /// A scene round the origin, seen in perspective.
    Camera,
    /// Positions are nearly in clip space already, and every matrix is near the identity.
    Clip,
    /// Positions and sizes are in pixels.
    Pixels,
}

/// How to fill numbers whose names say nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fill {
    /// Between 0 and 1, and switches on.
    Middling,
    /// Small, and switches off: fog, clipping and fades stay out of the way.
    Quiet,
    /// Above 1.
    Large,
    /// Each one of the above, or zero, or negative.
    Mixed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Recipe {
    pub space: Space,
    pub fill: Fill,
    /// Every attribute differs from vertex to vertex, for when no name says which is the position.
    pub scatter: bool,
    /// Vertices for each shape that a shader builds from `vertex_index`.
    pub corners: u32,
    /// Whether to invent values even for fields that have a `@default`.
    pub ignores_defaults: bool,
    pub round: u64,
    /// How much larger than a unit the scene is, with the camera as much further off.
    pub scale: f64,
}

/// The likeliest first.
pub(super) fn recipes() -> impl Iterator<Item = Recipe> {
    let fills = [Fill::Middling, Fill::Quiet, Fill::Large, Fill::Mixed, Fill::Mixed, Fill::Middling, Fill::Mixed];
    (0..).zip(fills).flat_map(|(round, fill)| {
        [Space::Camera, Space::Clip, Space::Pixels].map(|space| {
            let (scatter, ignores_defaults) = (round == 4 || round == 5, round >= 5);
            Recipe { space, fill, scatter, corners: 3, ignores_defaults, round, scale: 1.0 }
        })
    })
}

/// A recipe, applied to one picture.
struct InputGenerator {
    recipe: Recipe,
    size: [f64; 2],
    seed: u64,
}

impl InputGenerator {
    fn seed_of(&self, name: &str) -> u64 {
        u64::from(crc32fast::hash(name.as_bytes())) ^ self.seed.rotate_left(32) ^ self.recipe.round << 56
    }

    fn rng(&self, name: &str) -> Rng {
        Rng::with_seed(self.seed_of(name))
    }
}

fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    // Three digits are enough, and can be read and typed.
    ((low + (high - low) * rng.f64()) * 1000.0).round() / 1000.0
}

/// What `settings` fix is kept, and `recipe` supplies the rest.
pub(super) fn job(subject: &Subject, settings: &Settings, recipe: Recipe, size: [u32; 2]) -> Job {
    let program = &subject.program;
    let generator = InputGenerator { recipe, size: size.map(f64::from), seed: settings.seed };
    let material = program.shader.material();
    let mut values = BTreeMap::new();
    for field in program.fields() {
        let keeps_default = !field.default.is_empty() && !recipe.ignores_defaults;
        values.insert(field.name.clone(), if keeps_default { field.default.clone() } else { generator.field(field) });
    }
    for setting in settings.values() {
        if let Some(value) = material.field(&setting.name).ok().and_then(|field| values.get_mut(&field.name)) {
            value.clone_from(&setting.values);
        }
    }

    let covers_target = program.stand_in.is_some() || program.attributes().is_empty();
    let textures = program.bindings().filter_map(|(_, binding)| {
        let BindingKind::Texture { sample_type, .. } = binding.kind else { return None };
        let name = Name::new(&binding.name);
        // These are read pixel for pixel, and a load outside a texture has no one right answer.
        let of_screen = covers_target || sample_type != SampleType::Float || name.has("scene screen opaque copy depth");
        let tone = match recipe.fill {
            _ if name.has("normal normals") && !of_screen => Tone::Normals,
            Fill::Middling => Tone::Colour,
            _ => Tone::Contrast,
        };
        let size = if of_screen { size } else { [32, 16] };
        let pattern = Image::Pattern { size, seed: generator.seed_of(&binding.name), tone };
        Some((binding.name.clone(), settings.images.get(&binding.name).cloned().map_or(pattern, Image::File)))
    });
    let is_nearest = |kind| kind == BindingKind::Sampler { comparison: false, filtering: false };
    let nearest = program.bindings().filter(|(_, binding)| is_nearest(binding.kind));
    let mut buffers = subject.buffers.clone();
    for (name, contents) in &mut buffers {
        contents.seed = generator.seed_of(name);
    }
    Job {
        size,
        values,
        mesh: generator.mesh(program, settings),
        back_faces: false,
        compares_depth: program.needs_depth() || program.vertex().is_some() || subject.flow.discards,
        workgroups: workgroups(subject),
        textures: textures.collect(),
        nearest: nearest.map(|(_, binding)| binding.name.clone()).collect(),
        buffers,
        nudge: 0,
        time_limit: settings.time_limit.unwrap_or(subject.time_limit),
    }
}

/// Some 256 invocations in a row, or 32 x 32, or 8 x 8 x 8.
fn workgroups(Subject { program, flow, .. }: &Subject) -> [u32; 3] {
    // Workgroups that cannot tell each other apart, or that share a counter, would race.
    let knows_its_place = program.has_builtin("global_invocation_id") || program.has_builtin("workgroup_id");
    let Some(entry) = program.compute().filter(|_| knows_its_place && !flow.has_atomics) else { return [1; 3] };
    let extent = match entry.workgroup_size {
        [_, 1, 1] => [256, 1, 1],
        [_, _, 1] => [32, 32, 1],
        _ => [8, 8, 8],
    };
    [0, 1, 2].map(|axis| u32::div_ceil(extent[axis], entry.workgroup_size[axis].max(1)))
}
