//! Eight arms of eight bones in one draw, within ES 2's limits: `cargo run --example skinning`.
//!
//! `shaders/skinned.wgsl` says how 64 bones fit. The Mali-400's vertex stage has too few instructions for them.

use anyhow::Result;
use clap::Parser;
use std::f32::consts::TAU;
use tercet::glam::{Quat, UVec4, Vec3, Vec4, vec3, vec4};
use tercet::{Buffer, Device, PassDesc, Pipeline, PipelineDesc};
use tercet_examples::wgsl::skinned::{self, Skeleton, Vertex};
use tercet_examples::{COLOR, DEPTH, Example, Options, camera, show};

const ARMS: u32 = 8;
/// In each arm.
const JOINTS: u32 = 8;
pub const BONES: usize = (ARMS * JOINTS) as usize;
const BONE_LENGTH: f32 = 0.5;
/// The rings of vertices along an arm, and the vertices around each.
const RINGS: u32 = 4 * JOINTS + 1;
const SIDES: u32 = 10;

/// Takes a vertex from where it rests to where one bone would have it.
#[derive(Clone, Copy, Default)]
pub struct Bone {
    pub rotation: Quat,
    pub translation: Vec3,
}

fn direction(arm: u32) -> Vec3 {
    Quat::from_rotation_y(TAU * arm as f32 / ARMS as f32) * Vec3::X
}

/// The arms at rest, straight out from the origin.
pub fn vertices() -> Vec<Vertex> {
    let vertex = |arm: u32, ring: u32, side: u32| {
        let along = ring as f32 / (RINGS - 1) as f32;
        let normal = Quat::from_axis_angle(direction(arm), TAU * side as f32 / SIDES as f32) * Vec3::Y;
        let position = direction(arm) * along * JOINTS as f32 * BONE_LENGTH + normal * 0.3 * (1.0 - along).sqrt();

        // A cubic B-spline weighs the four bones whose middles are nearest.
        let place = along * JOINTS as f32 - 0.5;
        let (t, u) = (place - place.floor(), 1.0 - (place - place.floor()));
        let inner = |t: f32| 4.0 - 6.0 * t * t + 3.0 * t * t * t;
        let weights = vec4(u * u * u, inner(t), inner(u), t * t * t) / 6.0;
        let joints = (vec4(-1.0, 0.0, 1.0, 2.0) + place.floor()).clamp(Vec4::ZERO, Vec4::splat(JOINTS as f32 - 1.0));
        let bones = joints.as_uvec4() + UVec4::splat(arm * JOINTS);

        let stripe = if (ring / 2).is_multiple_of(2) { 1.0 } else { 0.6 };
        let color = stripe * vec3(0.9, 0.15, 0.2).lerp(vec3(1.0, 0.75, 0.3), along);
        Vertex { position, normal, color, bones, weights }
    };
    (0..ARMS * RINGS * SIDES).map(|at| vertex(at / SIDES / RINGS, at / SIDES % RINGS, at % SIDES)).collect()
}

fn indices() -> Vec<u16> {
    let quad = |ring: u32, side: u32| {
        let corner = |corner: u32| ((ring + corner / 2) * SIDES + (side + corner % 2) % SIDES) as u16;
        [0, 1, 2, 2, 1, 3].map(corner)
    };
    let rings = (0..ARMS * RINGS).filter(|ring| ring % RINGS < RINGS - 1);
    rings.flat_map(|ring| (0..SIDES).flat_map(move |side| quad(ring, side))).collect()
}

/// Each bone turns a little further than the one before, about the joint between them.
pub fn pose(seconds: f32) -> [Bone; BONES] {
    let mut bones = [Bone::default(); BONES];
    for (arm, chain) in (0..).zip(bones.chunks_mut(JOINTS as usize)) {
        let (mut rotation, mut joint) = (Quat::IDENTITY, Vec3::NEG_Y);
        for (index, bone) in chain.iter_mut().enumerate() {
            let phase = 1.5 * seconds - 0.7 * index as f32 + 2.4 * arm as f32;
            rotation *= Quat::from_axis_angle(direction(arm).cross(Vec3::Y), 0.18 + 0.3 * phase.sin());
            rotation *= Quat::from_rotation_y(0.2 * phase.cos());
            let span = direction(arm) * BONE_LENGTH;
            *bone = Bone { rotation, translation: joint - rotation * span * index as f32 };
            joint += rotation * span;
        }
    }
    bones
}

/// A rotation as three numbers. Of its two quaternions, the one with a positive w keeps them small.
fn rodrigues(rotation: Quat) -> Vec3 {
    let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
    rotation.xyz() / (1.0 + rotation.w)
}

pub struct Skinning {
    vertices: Buffer,
    indices: Buffer,
    index_count: u32,
    pipeline: Pipeline,
}

impl Skinning {
    pub fn new(device: &mut Device, vertices: &[Vertex]) -> Result<Self> {
        let indices = indices();
        Ok(Self {
            vertices: device.create_vertices("arms", vertices)?,
            indices: device.create_indices("arms", &indices)?,
            index_count: indices.len() as u32,
            pipeline: device.create_pipeline(PipelineDesc::new(skinned::shader()).target(COLOR).depth(DEPTH))?,
        })
    }

    pub fn draw_pose(&self, device: &mut Device, screen: PassDesc, bones: &[Bone; BONES]) -> Result<()> {
        let mut pass = device.pass(screen)?;
        let pair = |index: usize| {
            let [even, odd] = [2 * index, 2 * index + 1].map(|bone| bones[bone].translation);
            vec4(even.y, even.z, odd.y, odd.z)
        };
        pass.set_pipeline(self.pipeline);
        pass.set_uniforms(&Skeleton {
            to_clip: camera(vec3(1.5, 6.5, 8.0), pass.size()),
            rotations_and_x: bones.map(|bone| rodrigues(bone.rotation).extend(bone.translation.x)),
            y_and_z: std::array::from_fn(pair),
        });
        pass.set_vertices(0, self.vertices);
        pass.set_indices(self.indices);
        pass.draw_indexed(0..self.index_count);
        Ok(device.submit([pass])?)
    }
}

impl Example for Skinning {
    fn draw(&mut self, device: &mut Device, screen: PassDesc, seconds: f32) -> Result<()> {
        self.draw_pose(device, screen, &pose(seconds))
    }
}

fn main() -> Result<()> {
    show("Skinning", Options::parse(), |device| Skinning::new(device, &vertices()))
}
