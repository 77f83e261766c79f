//! A corner of a room, drawn as a comic panel. The floor's chequers get no lines; the rug and the pictures do.

use super::props::{self, at, between, block, post};
use super::stage::{Daylight, Stage};
use crate::{Preset, Scene, Shot};
use anyhow::Result;
use fastrand::Rng;
use std::f32::consts::{FRAC_PI_2, TAU};
use tercet::glam::{Mat4, Vec2, Vec3, vec2, vec3};
use tercet::{Device, Parameters};
use tercet_shaders::lit::Surface;
use tercet_shaders::mesh::Mesh;
use tercet_shaders::outline::{Lines, Outline};
use tercet_shaders::{Camera, Targets};

/// Metres between sheets that lie on each other, which 16 bits of depth still tell apart.
const LAYER: f32 = 0.003;
const SUN: Vec3 = vec3(2.5, 2.05, 1.4);
const AMBIENT: Vec3 = vec3(0.50, 0.52, 0.66);

const CREAM: Vec3 = vec3(0.85, 0.74, 0.55);
const TEAL: Vec3 = vec3(0.07, 0.36, 0.36);
const CORAL: Vec3 = vec3(0.80, 0.15, 0.08);
const MUSTARD: Vec3 = vec3(0.85, 0.47, 0.05);
const NAVY: Vec3 = vec3(0.04, 0.10, 0.26);
const WOOD: Vec3 = vec3(0.48, 0.21, 0.07);
const LEAF: Vec3 = vec3(0.09, 0.34, 0.06);
const SKY_BLUE: Vec3 = vec3(0.28, 0.55, 0.78);

/// Each is one object, with its own id.
type Parts = Vec<(Mesh, Vec3)>;

struct Room {
    stage: Stage,
    outline: Outline,
    lines: Lines,
}

pub fn create(device: &mut Device, targets: &Targets) -> Result<Box<dyn Scene>> {
    let daylight = Daylight { sun_elevation: 40.0, sun_azimuth: 112.0, exposure: 0.8 };
    let mut stage = Stage::new(device, daylight, vec3(2.2, 0.8, 2.0), 5.0)?;
    let matte = |base_color| Surface { base_color, roughness: 1.0, env_reflectivity: 0.0, ..Surface::default() };

    let chequers = props::picture(device, |uv, _| {
        let is_light = (uv.x < 0.5) == (uv.y < 0.5);
        if is_light { CREAM } else { vec3(0.62, 0.40, 0.26) }.extend(1.0)
    })?;
    let chequers = stage.lit.maps(device, Some(chequers), None)?;
    let mut floor = Mesh::plane(Vec2::splat(12.0)).transformed(at(6.0, 0.0, 6.0));
    floor.vertices.iter_mut().for_each(|vertex| vertex.uv *= 13.0);
    stage.add(device, &floor, matte(Vec3::ONE), Some(chequers))?;

    let turned = |x, z, angle| at(x, 0.0, z) * Mat4::from_rotation_y(angle);
    for (parts, place) in [
        (walls(), Mat4::IDENTITY),
        (pictures(), at(2.25, 1.62, 0.0)),
        (sofa(), at(2.25, 0.0, 0.12)),
        (bookcase(), turned(0.03, 1.75, FRAC_PI_2)),
        (table(), at(2.45, 0.0, 2.0)),
        (lamp(), at(0.6, 0.0, 0.5)),
        (plant(), at(4.0, 0.0, 0.6)),
        (toys(), turned(1.0, 3.1, 0.5)),
    ] {
        for (mesh, color) in parts {
            stage.add(device, &mesh.transformed(place), matte(color), None)?;
        }
    }
    let lines = Lines { line_color: vec3(0.012, 0.008, 0.02), width: 1, ..Lines::default() };
    Ok(Box::new(Room { stage, outline: Outline::new(device, targets)?, lines }))
}

impl Scene for Room {
    fn camera(&self) -> Camera {
        Camera::new(vec3(6.3, 3.1, 6.9), vec3(1.7, 0.85, 1.3)).fov_y(25f32.to_radians()).clip(1.5, 60.0)
    }

    fn parameters(&mut self) -> Vec<(&'static str, &mut dyn Parameters)> {
        vec![("lines", &mut self.lines), ("weather", &mut self.stage.weather), ("light", &mut self.stage.daylight)]
    }

    fn presets(&self) -> Vec<Preset> {
        vec![
            Preset::new("bold", &[("width", &[2.0])]),
            Preset::new("cel", &[("use_id", &[0.0])]),
            Preset::new("chalk", &[("line_color", &[12.0, 14.0, 16.0]), ("exposure", &[0.1])]),
        ]
    }

    fn draw(&mut self, device: &mut Device, shot: &Shot) -> Result<()> {
        let frame = self.stage.draw(device, shot, SUN, AMBIENT)?;
        let Stage { gbuffer, objects, surroundings, composite, .. } = &mut self.stage;
        let normals = gbuffer.normals(device, &frame, shot.targets, objects)?;
        if let Some(depth) = surroundings.depth {
            self.outline.draw(device, &frame, shot.targets, depth, normals, &self.lines)?;
        }
        Ok(composite.draw(device, &frame, shot.targets, None, shot.output)?)
    }
}

/// A flat disc that faces up. Stacked a millimetre apart, such discs differ only in their ids.
fn disc(radius: f32, layer: f32) -> Mesh {
    Mesh::lathe(&[(radius, LAYER * layer), (0.0, LAYER * layer)], 48)
}

fn on_wall(flat: Mesh, x: f32, y: f32) -> Mesh {
    flat.transformed(at(x, y, 0.0) * Mat4::from_rotation_x(FRAC_PI_2))
}

fn walls() -> Parts {
    let rug =
        |radius, layer| disc(radius, layer).transformed(at(2.45, 0.0, 2.05) * Mat4::from_scale(vec3(1.25, 1.0, 1.0)));
    vec![
        (block([-0.2, 0.0, -0.2], [12.0, 3.4, 0.0]), vec3(0.32, 0.55, 0.48)),
        (block([-0.2, 0.0, 0.0], [0.0, 3.4, 12.0]), vec3(0.80, 0.42, 0.27)),
        (block([0.0, 0.0, 0.0], [12.0, 0.14, 0.025]), CREAM),
        (block([0.0, 0.0, 0.025], [0.025, 0.14, 12.0]), CREAM),
        (block([0.0, 0.0, 2.85], [0.04, 2.1, 3.9]), CREAM),
        (block([0.0, 0.0, 2.94], [0.045, 2.01, 3.81]), NAVY),
        (block([0.0, 1.1, 3.08], [0.048, 1.86, 3.67]), SKY_BLUE),
        (Mesh::sphere(0.04, 16).transformed(at(0.09, 0.95, 3.04)), MUSTARD),
        (rug(1.1, 1.0), NAVY),
        (rug(0.98, 2.0), CREAM),
        (rug(0.88, 3.0), TEAL),
    ]
}

fn pictures() -> Parts {
    let sheet = |width, height, layer: f32| Mesh::plane(vec2(width, height)).transformed(at(0.0, LAYER * layer, 0.0));
    vec![
        (on_wall(sheet(1.15, 0.75, 2.0), -0.3, 0.0), CREAM),
        (on_wall(sheet(1.0, 0.6, 4.0), -0.3, 0.0), SKY_BLUE),
        (on_wall(disc(0.17, 6.0), -0.12, 0.0), CORAL),
        (on_wall(sheet(1.0, 0.22, 8.0), -0.3, -0.19), NAVY),
        (on_wall(disc(0.22, 2.0), 0.7, 0.1), WOOD),
        (on_wall(disc(0.18, 4.0), 0.7, 0.1), CREAM),
        (on_wall(sheet(0.012, 0.15, 6.0), 0.7, 0.165), NAVY),
        (on_wall(sheet(0.11, 0.012, 6.0), 0.745, 0.1), NAVY),
    ]
}

/// A box with soft corners.
fn cushion(size: Vec3) -> Mesh {
    let mut mesh = Mesh::sphere(1.0, 32);
    for vertex in &mut mesh.vertices {
        let point = vertex.position.map(|x| x.signum() * x.abs().powf(0.3));
        vertex.position = point * size / 2.0;
        vertex.normal = (point.map(|x| x.powi(5)) / size).normalize();
    }
    mesh
}

fn sofa() -> Parts {
    let mut parts = vec![(block([-0.95, 0.12, 0.0], [0.95, 0.32, 0.8]), CORAL * 0.7)];
    for side in [-1.0, 1.0] {
        let leaning = |x, y, z, angle| at(side * x, y, z) * Mat4::from_rotation_x(angle);
        let askew = leaning(0.6, 0.66, 0.36, -0.4) * Mat4::from_rotation_z(0.2 * side);
        parts.extend([
            (cushion(vec3(0.86, 0.2, 0.74)).transformed(at(side * 0.42, 0.4, 0.47)), CORAL),
            (cushion(vec3(0.86, 0.6, 0.22)).transformed(leaning(0.42, 0.72, 0.15, -0.15)), CORAL),
            (cushion(vec3(0.24, 0.58, 0.88)).transformed(at(side * 0.95, 0.4, 0.42)), CORAL),
            (post(0.035, 0.14, 16).transformed(at(side * 0.9, 0.0, 0.72)), WOOD),
            (cushion(vec3(0.36, 0.36, 0.12)).transformed(askew), if side < 0.0 { MUSTARD } else { CREAM }),
        ]);
    }
    parts
}

fn bookcase() -> Parts {
    let mut rng = Rng::with_seed(5);
    let mut frame = block([-0.65, 0.0, 0.0], [0.65, 1.75, 0.02]);
    for x in [-0.65, 0.61] {
        frame.append(&block([x, 0.0, 0.02], [x + 0.04, 1.75, 0.34]));
    }
    let mut parts = Vec::new();
    for shelf in 0..5 {
        let y = 0.11 + shelf as f32 * 0.41;
        frame.append(&block([-0.61, y - 0.04, 0.02], [0.61, y, 0.34]));
        let mut x = between(&mut rng, -0.6, -0.45);
        let end = between(&mut rng, 0.15, 0.5);
        while shelf < 4 && x < end {
            let (width, height) = (between(&mut rng, 0.06, 0.11), between(&mut rng, 0.22, 0.33));
            let color = [TEAL, CORAL, MUSTARD, NAVY, CREAM, SKY_BLUE][rng.u8(..6) as usize];
            parts.push((block([x, y, 0.04], [x + width, y + height, 0.3]), color));
            x += width;
        }
    }
    let vase =
        [(0.05, 0.0), (0.1, 0.06), (0.115, 0.12), (0.09, 0.19), (0.04, 0.25), (0.035, 0.3), (0.05, 0.34), (0.0, 0.33)];
    parts.extend([(frame, WOOD), (Mesh::lathe(&vase, 24).transformed(at(0.3, 1.75, 0.18)), SKY_BLUE)]);
    parts
}

fn table() -> Parts {
    let cup = [(0.025, 0.0), (0.045, 0.03), (0.05, 0.08), (0.05, 0.08), (0.04, 0.07), (0.0, 0.07)];
    let mut parts = vec![
        (post(0.5, 0.045, 48).transformed(at(0.0, 0.4, 0.0)), vec3(0.7, 0.42, 0.18)),
        (Mesh::sphere(0.11, 24).transformed(at(-0.12, 0.54, -0.08)), CREAM),
        (Mesh::sphere(0.025, 12).transformed(at(-0.12, 0.665, -0.08)), CORAL),
        (post(0.02, 0.16, 12).transformed(at(-0.05, 0.52, -0.12) * Mat4::from_rotation_z(-0.8)), CREAM),
        (Mesh::lathe(&cup, 20).transformed(at(0.24, 0.445, 0.0)), CORAL),
        (Mesh::lathe(&cup, 20).transformed(at(-0.05, 0.445, 0.27)), NAVY),
    ];
    let leg =
        |index: u32| Mat4::from_rotation_y(TAU * index as f32 / 3.0) * at(0.42, 0.0, 0.0) * Mat4::from_rotation_z(0.25);
    parts.extend((0..3).map(|index| (post(0.025, 0.42, 16).transformed(leg(index)), WOOD)));
    parts
}

fn lamp() -> Parts {
    let shade = [(0.0, 1.42), (0.3, 1.42), (0.3, 1.42), (0.17, 1.8), (0.17, 1.8), (0.0, 1.8)];
    vec![(post(0.18, 0.04, 32), NAVY), (post(0.02, 1.45, 12), NAVY), (Mesh::lathe(&shade, 40), MUSTARD)]
}

fn plant() -> Parts {
    let pot =
        [(0.16, 0.0), (0.23, 0.36), (0.23, 0.36), (0.25, 0.36), (0.25, 0.36), (0.25, 0.43), (0.25, 0.43), (0.21, 0.43)];
    let mut parts = vec![(Mesh::lathe(&pot, 32), MUSTARD), (disc(0.24, 140.0), WOOD * 0.3)];
    for leaf in 0..13 {
        let (length, lean) = (0.62 - 0.02 * leaf as f32, 0.08 + 0.045 * leaf as f32);
        let place = at(0.0, 0.35, 0.0) * Mat4::from_rotation_y(2.4 * leaf as f32) * Mat4::from_rotation_x(lean);
        let blade = at(0.0, length, 0.0) * Mat4::from_scale(vec3(0.085, length, 0.02));
        parts.push((Mesh::sphere(1.0, 20).transformed(place * blade), LEAF * (0.8 + 0.25 * (leaf % 3) as f32)));
    }
    parts
}

fn toys() -> Parts {
    let cube = |x, y, angle| Mesh::cuboid(Vec3::splat(0.2)).transformed(at(x, y, 0.0) * Mat4::from_rotation_y(angle));
    vec![
        (cube(0.0, 0.1, 0.0), TEAL),
        (cube(0.25, 0.1, 0.3), MUSTARD),
        (cube(0.11, 0.3, -0.25), CORAL),
        (Mesh::sphere(0.19, 40).transformed(at(0.6, 0.19, 0.55)), SKY_BLUE),
    ]
}
