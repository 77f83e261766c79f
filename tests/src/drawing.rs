//! Simple shapes, placed in pixels, for the shaders of `tests/shaders` to draw.

use crate::wgsl;
use tercet::glam::{Vec2, Vec4, vec2, vec4};
use tercet::*;

/// What pictures are drawn to.
pub const RGBA: Format = Format::Rgba8Unorm;
/// What they are cleared to.
pub const GROUND: Vec4 = vec4(0.2, 0.4, 0.6, 0.8);
/// Their usual size.
pub const SIZE: [u32; 2] = [21, 11];
pub const WHOLE: Rect = Rect::new(0, 0, SIZE[0], SIZE[1]);
pub const FIRST_UNIFORM: Place = Place::Binding { group: 0, binding: 0 };

pub fn color(value: Vec4) -> Color {
    Color::new(value.x, value.y, value.z, value.w)
}

pub fn over_ground(target: impl Into<ColorAttachment>) -> PassDesc {
    PassDesc::new("case").color(target).clear(color(GROUND))
}

/// Where a point, in pixels from the top left, lies in clip space.
pub fn clip(point: Vec2, [width, height]: [u32; 2]) -> Vec2 {
    (point / vec2(width as f32, height as f32) * 2.0 - 1.0) * vec2(1.0, -1.0)
}

pub fn centre(x: u32, y: u32) -> Vec2 {
    vec2(x as f32, y as f32) + 0.5
}

pub fn inside(rect: Rect, x: u32, y: u32) -> bool {
    (rect.x..rect.x + rect.width).contains(&x) && (rect.y..rect.y + rect.height).contains(&y)
}

/// The picture of these rectangles over [`GROUND`], the last on top.
pub fn painted(rects: &[(Rect, Vec4)]) -> impl Fn(u32, u32) -> Vec4 {
    |x, y| rects.iter().rfind(|(rect, _)| inside(*rect, x, y)).map_or(GROUND, |(_, color)| *color)
}

pub fn column(x: usize) -> Rect {
    Rect::new(x as u32, 0, 1, SIZE[1])
}

pub fn row(y: usize) -> Rect {
    Rect::new(0, y as u32, SIZE[0], 1)
}

/// Draws [`Quad`]s with this entry point of `quad.wgsl`.
pub fn quads(entry: &'static str) -> PipelineDesc {
    PipelineDesc::new(wgsl::quad::shader()).fragment(entry)
}

#[derive(Clone, Copy)]
pub struct Quad {
    /// Left, top, right and bottom, in pixels.
    pub edges: Vec4,
    pub color: Vec4,
    /// At the left and right edges.
    pub depth: Vec2,
}

impl Quad {
    pub fn new(Rect { x, y, width, height }: Rect, color: Vec4) -> Self {
        Self { edges: glam::uvec4(x, y, x + width, y + height).as_vec4(), color, depth: Vec2::splat(0.5) }
    }

    pub fn at_depth(self, depth: f32) -> Self {
        Self { depth: Vec2::splat(depth), ..self }
    }

    /// The same pixels, clockwise.
    pub fn reversed(self) -> Self {
        Self { edges: vec4(self.edges.x, self.edges.w, self.edges.z, self.edges.y), ..self }
    }

    #[track_caller]
    pub fn draw(self, pass: &mut Pass) {
        let [start, end] = [vec2(self.edges.x, self.edges.y), vec2(self.edges.z, self.edges.w)]
            .map(|corner| clip(corner, pass.size()));
        let rows = [Vec4::from((start, end)), self.color, Vec4::from((self.depth, Vec2::ZERO))];
        pass.set_uniform_bytes(FIRST_UNIFORM, bytemuck::bytes_of(&rows));
        pass.draw(0..6);
    }
}

/// Draws [`Sweep`]s with this entry point of `read.wgsl`.
pub fn reads(entry: &'static str) -> PipelineDesc {
    PipelineDesc::new(wgsl::read::shader()).vertex_shader(wgsl::sweep::shader()).fragment(entry).label(entry)
}

/// What such an entry point reads.
pub fn read_group(entry: &'static str, view: impl Into<View>, samplers: &[Sampler]) -> GroupDesc {
    let desc = GroupDesc::new(&wgsl::read::shader(), 1).for_entry_point(entry).texture(0, view);
    samplers.iter().zip(1..).fold(desc, |desc, (&sampler, binding)| desc.sampler(binding, sampler))
}

/// A picture's size, and the coordinates that its pixels read a texture at.
#[derive(Clone, Copy)]
pub struct Sweep {
    pub size: [u32; 2],
    pub top_left: Vec4,
    pub across: Vec4,
    pub down: Vec4,
}

impl Sweep {
    /// From 0 to 1.
    pub fn unit(size: [u32; 2]) -> Self {
        Self { size, top_left: Vec4::ZERO, across: Vec4::X, down: Vec4::Y }
    }

    /// From -1 to 2, with two pixels for each texel, so that none lies between two texels.
    pub fn tiles([width, height]: [u32; 2]) -> Self {
        let top_left = vec4(-1.0, -1.0, 0.0, 0.0);
        Self { size: [6 * width, 6 * height], top_left, across: 3.0 * Vec4::X, down: 3.0 * Vec4::Y }
    }

    /// Each pixel's own coordinates, for loads.
    pub fn texels(size: [u32; 2]) -> Self {
        Self { across: size[0] as f32 * Vec4::X, down: size[1] as f32 * Vec4::Y, ..Self::unit(size) }
    }

    /// Sets the third and fourth numbers.
    pub fn with(self, z: f32, w: f32) -> Self {
        Self { top_left: vec4(self.top_left.x, self.top_left.y, z, w), ..self }
    }

    pub fn at(&self, x: u32, y: u32) -> Vec4 {
        let part = centre(x, y) / glam::UVec2::from(self.size).as_vec2();
        self.top_left + part.x * self.across + part.y * self.down
    }

    #[track_caller]
    pub fn draw(&self, pass: &mut Pass, reader: Pipeline, group: Group) {
        pass.set_pipeline(reader);
        pass.set_group(1, group);
        pass.set_uniform_bytes(FIRST_UNIFORM, bytemuck::bytes_of(&[self.top_left, self.across, self.down]));
        pass.draw(0..3);
    }
}

/// A vertex of `mesh.wgsl`, at a point in a picture of the usual size.
pub fn vertex(point: Vec2, color: Vec4) -> [f32; 6] {
    let position = clip(point, SIZE);
    [position.x, position.y, color.x, color.y, color.z, color.w]
}

/// Draws points with this vertex entry point of `mesh.wgsl`.
pub fn points(entry: &'static str) -> PipelineDesc {
    PipelineDesc::new(wgsl::mesh::shader()).vertex(entry).fragment("shade").topology(Topology::Points).target(RGBA)
}
