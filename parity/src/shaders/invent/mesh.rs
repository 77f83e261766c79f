//! A mesh with whatever attributes a vertex stage takes: a grid of separate, slightly skewed tiles.
//!
//! Positions, texture coordinates, normals and colours change across a tile. All else changes only from tile to tile,
//! as it would between instances.

use super::name::Name;
use super::uniforms::{COLOUR, colour, unit};
use super::{InputGenerator, Space, between};
use crate::shaders::job::Mesh;
use crate::shaders::{Program, Settings};
use tercet::reflect::{Port, Scalar};

/// Two counter-clockwise triangles, from the top left.
const QUAD: [[f64; 2]; 6] = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
/// The stand-in vertex stage's triangle.
const COVER: [[f64; 2]; 3] = [[0.0, 0.0], [0.0, 2.0], [2.0, 0.0]];
const POSITION: &str = "pos position vertex xy xyz point vert";

#[derive(Clone, Copy)]
struct Tile {
    index: u32,
    /// The top left corner and the size, from 0 to 1 across the picture.
    origin: [f64; 2],
    size: [f64; 2],
}

/// The sizes are odd so that no edge runs through pixel centres.
fn tiles(side: u32) -> impl Iterator<Item = Tile> + Clone {
    let step = 0.937 / f64::from(side);
    (0..side * side).map(move |index| {
        let origin = [index % side, index / side].map(|cell| 0.0413 + step * f64::from(cell));
        Tile { index, origin, size: [step * 0.893, step * (0.911 - 0.047 * f64::from(index % 3))] }
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Position,
    Uv,
    /// From -1 to 1 across a tile.
    Corner,
    Normal,
    Tangent,
    Colour,
    Barycentric,
    /// Changes across a tile in no particular way.
    Scattered,
    Origin,
    FarCorner,
    Extent,
    Rectangle,
    MatrixColumn(usize),
    Other,
}

impl InputGenerator {
    pub(super) fn mesh(&self, program: &Program, settings: &Settings) -> Mesh {
        let ports = program.attributes();
        let fixed = |port: &Port| settings.attributes.get(&port.name).cloned();
        if program.stand_in.is_some() {
            let whole = Tile { index: 0, origin: [0.0; 2], size: [1.0; 2] };
            let attributes = ports.iter().map(|port| {
                let role = if port.interpolation.starts_with("flat") { Role::Other } else { varying_role(port) };
                let scale = if matches!(role, Role::Corner | Role::Scattered) { self.recipe.scale } else { 1.0 };
                let value = |corner| self.value(port, role, whole, corner).map(|number| number * scale);
                fixed(port).unwrap_or_else(|| COVER.map(value).to_vec())
            });
            return Mesh { vertices: 3, instances: 1, per_instance: false, attributes: attributes.collect() };
        }

        let listed = ports.iter().filter_map(|port| Some(fixed(port)?.len() as u32)).filter(|&count| count > 1).max();
        let builds_shapes = program.has_builtin("vertex_index");
        // With both an index and attributes, the attributes usually describe instances.
        let has_mesh = |port: &Port| {
            Name::new(&port.name).has("normal") || port.components == 3 && Name::new(&port.name).is(POSITION)
        };
        // A scattering recipe makes the opposite guess.
        let describe_instances = ports.iter().any(has_mesh) == self.recipe.scatter;
        let per_instance = builds_shapes && listed.is_none() && describe_instances && !ports.is_empty();
        let usual = if per_instance || ports.is_empty() { self.recipe.corners } else { 54 };
        let vertices = settings.vertices.or(listed).unwrap_or(usual);
        let instances = settings.instances.unwrap_or(match settings.vertices {
            None if per_instance => 9,
            None if program.has_builtin("instance_index") => 3,
            _ => 1,
        });
        let shapes = if per_instance { instances } else { vertices.div_ceil(6) };
        let tiles = tiles((f64::from(shapes).sqrt().ceil() as u32).clamp(1, 8));
        let corners: &[_] = if per_instance { &QUAD[..1] } else { &QUAD };
        let outputs = program.vertex().map_or(&[][..], |entry| &entry.outputs);
        let stays_flat =
            |port: &Port| outputs.iter().any(|out| out.name == port.name && out.interpolation.starts_with("flat"));

        let attributes = ports.iter().zip(self.roles(ports, per_instance)).map(|(port, role)| {
            let value = |tile, corner| {
                self.value(port, role, tile, if stays_flat(port) && role != Role::Position { [0.3; 2] } else { corner })
            };
            let invent =
                || tiles.clone().flat_map(|tile| corners.iter().map(move |&corner| value(tile, corner))).collect();
            fixed(port).unwrap_or_else(invent)
        });
        Mesh { vertices, instances, per_instance, attributes: attributes.collect() }
    }

    fn roles(&self, ports: &[Port], per_instance: bool) -> Vec<Role> {
        let mut roles: Vec<_> = ports.iter().map(attribute_role).collect();
        let mut places = ports.iter().zip(&mut roles).filter(|(_, role)| **role == Role::Position);
        if !per_instance {
            places.next();
        }
        for (port, role) in places {
            *role = match port.components {
                4 if per_instance => Role::Rectangle,
                _ if per_instance => Role::Origin,
                _ => Role::Other,
            };
        }
        let has_area =
            roles.contains(&Role::Position) || roles.contains(&Role::Origin) || roles.contains(&Role::Rectangle);
        if let Some(at) = ports.iter().position(|port| port.components > 1).filter(|_| !has_area) {
            roles[at] = if per_instance { Role::Origin } else { Role::Position };
        }
        if roles.contains(&Role::Position) {
            // The mesh is already spread out, so what places an instance must not move it much.
            roles.iter_mut().filter(|role| **role == Role::Origin).for_each(|role| *role = Role::Other);
        }
        if self.recipe.scatter {
            let loose = |(port, role): &(&Port, &mut Role)| {
                port.scalar == Scalar::F32 && matches!(role, Role::Other | Role::Origin)
            };
            ports.iter().zip(&mut roles).filter(loose).for_each(|(_, role)| *role = Role::Scattered);
        }
        roles
    }

    fn value(&self, port: &Port, role: Role, tile: Tile, [s, t]: [f64; 2]) -> [f64; 4] {
        let (name, count) = (Name::new(&port.name), port.components as usize);
        let mut rng = self.rng(&format!("{} {} {}", port.name, port.location, tile.index));
        let in_pixels = self.recipe.space == Space::Pixels || port.scalar != Scalar::F32;
        let place = |[x, y]: [f64; 2]| {
            if in_pixels { [x * self.size[0], y * self.size[1]] } else { [2.0 * x - 1.0, 1.0 - 2.0 * y] }
        };
        let within = |s: f64, t: f64| place([tile.origin[0] + s * tile.size[0], tile.origin[1] + t * tile.size[1]]);
        // The corner from which the extent is positive.
        let ([left, top], [right, bottom]) = (within(0.0, 0.0), within(1.0, 1.0));
        let (low, high) = ([left, top.min(bottom)], [right, top.max(bottom)]);
        let extent = [high[0] - low[0], high[1] - low[1]];
        let depth = 0.2 + 0.03 * f64::from(tile.index % 5) + 0.11 * s + 0.07 * t;
        let scale = if self.recipe.space == Space::Camera { self.recipe.scale } else { 1.0 };
        let value = match role {
            Role::Position => {
                let [x, y] = within(s * 0.96 + t * 0.04, t * 0.97 + s * 0.03);
                [x * scale, y * scale, depth * scale, 1.0]
            }
            Role::Origin => [low[0], low[1], depth, 1.0],
            Role::FarCorner => [high[0], high[1], depth, 1.0],
            Role::Extent if name.has("half") => [extent[0] / 2.0, extent[1] / 2.0, 0.1, 0.1],
            Role::Extent => [extent[0], extent[1], 0.2, 0.2],
            Role::Rectangle if self.recipe.round % 2 == 1 => [low[0], low[1], high[0], high[1]],
            Role::Rectangle => [low[0], low[1], extent[0], extent[1]],
            _ if port.scalar != Scalar::F32 && !name.has(COLOUR) && tile.index > 0 => {
                self.vector(&name, port.scalar, count, &mut rng).map(|value| value + f64::from(tile.index % 2))
            }
            _ if port.scalar != Scalar::F32 => self.vector(&name, port.scalar, count, &mut rng),
            Role::Uv => [s, t, 0.3 + 0.4 * s, 1.0],
            Role::Corner => [2.0 * s - 1.0, 2.0 * t - 1.0, 0.3, 1.0],
            Role::Normal if count == 2 => [0.6 - 1.2 * s, 0.8 - 1.6 * t, 0.0, 0.0],
            Role::Normal => unit([s - 0.4, 0.9 - t, 0.9, 0.0], 3),
            Role::Tangent => [0.96, 0.0, -0.28, 1.0],
            Role::Barycentric => [s, t, (1.0 - s - t).abs(), 1.0],
            Role::Colour => {
                let [r, g, b, a] = colour(&mut rng);
                [r + 0.2 * (s - 0.5), g + 0.2 * (t - 0.5), b - 0.1 * (s + t - 1.0), a]
            }
            Role::Scattered => [(); 4].map(|()| {
                let [base, along, down] =
                    [(0.1, 0.4), (-0.2, 0.6), (-0.2, 0.6)].map(|(low, high)| between(&mut rng, low, high));
                base + along * s + down * t
            }),
            Role::MatrixColumn(column) => {
                let mut rng = self.rng(&format!("instance {}", tile.index));
                self.matrix(&Name::new("model"), 4, &mut rng).col(column).to_array()
            }
            Role::Other => self.vector(&name, port.scalar, count, &mut rng),
        };
        if port.scalar == Scalar::F32 { value } else { value.map(|component| component.round().max(0.0)) }
    }
}

fn attribute_role(port: &Port) -> Role {
    let name = Name::new(&port.name);
    let of_texture = name.has("uv uvs tex texcoord texcoords texture st coord coords");
    match (port.components, name.digit) {
        (1, _) => Role::Other,
        (3.., Some(digit)) if name.has("model transform matrix mat row m col column world") => {
            // Some count their columns from 1, and call the last one the translation.
            let counts_from_one = name.has("col") && !name.has("model transform matrix");
            let column = if counts_from_one { digit.saturating_sub(1) } else { digit };
            Role::MatrixColumn(column.min(3))
        }
        _ if name.has(COLOUR) => Role::Colour,
        _ if of_texture && (port.components == 4 || name.has("scale offset min max size rect top bottom")) => {
            Role::Other
        }
        _ if of_texture => Role::Uv,
        _ if name.has("normal norm nrm") => Role::Normal,
        _ if name.has("tangent bitangent") => Role::Tangent,
        _ if name.has("bary barycentric") => Role::Barycentric,
        _ if name.has("radius radii clip") => Role::Other,
        (4, _) if name.has("rect xywh bounds aabb dst dest") => Role::Rectangle,
        _ if name.has("size extent dimensions dim") => Role::Extent,
        _ if name.has("bottom max end") => Role::FarCorner,
        _ if name.has("inst instance center centre origin anchor top min start") => Role::Origin,
        _ if name.has(POSITION) => Role::Position,
        _ if name.has("corner local quad") => Role::Corner,
        _ => Role::Other,
    }
}

/// For what a fragment stage reads when the file has no vertex stage.
fn varying_role(port: &Port) -> Role {
    match attribute_role(port) {
        role @ (Role::Uv | Role::Colour | Role::Normal | Role::Tangent | Role::Corner) => role,
        _ if port.components == 2 => Role::Uv,
        Role::Position => Role::Corner,
        _ => Role::Scattered,
    }
}
