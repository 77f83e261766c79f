//! Boxes, and the tests of `cluster_test.wgsl` on the CPU.

use tercet::glam::{Mat4, UVec2, Vec2, Vec3, Vec4, vec2};

/// A box along the world's axes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bounds {
    /// Its middle.
    pub center: Vec3,
    /// Half its size.
    pub reach: Vec3,
}

impl Bounds {
    pub(super) fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        let empty = (Vec3::INFINITY, Vec3::NEG_INFINITY);
        let (low, high) = points.into_iter().fold(empty, |(low, high), point| (low.min(point), high.max(point)));
        Self { center: 0.5 * (low + high), reach: 0.5 * (high - low) }
    }

    pub(super) fn around_all(boxes: impl IntoIterator<Item = Self>) -> Self {
        Self::around(boxes.into_iter().flat_map(|it| [it.center - it.reach, it.center + it.reach]))
    }

    pub(super) fn transformed(&self, transform: &Mat4) -> Self {
        let reach = transform.abs().transform_vector3(self.reach);
        Self { center: transform.transform_point3(self.center), reach }
    }
}

/// The pixels that a box may touch, and its nearest depth.
pub(super) struct ScreenBounds {
    pub first: UVec2,
    pub last: UVec2,
    pub depth: f32,
}

impl ScreenBounds {
    /// The pixels from the first to the last, along the longer side.
    pub fn span(&self) -> u32 {
        (self.last - self.first).max_element()
    }
}

/// A camera, and the size of its picture.
pub(super) struct View {
    pub view_projection: Mat4,
    pub size: [u32; 2],
    /// Their normals point inwards. They are not normalised, because a far plane at infinity has none.
    pub planes: [Vec4; 6],
}

impl View {
    pub fn new(view_projection: Mat4, size: [u32; 2]) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| view_projection.row(row));
        Self { view_projection, size, planes: [w + x, w - x, w + y, w - y, z, w - z] }
    }

    pub fn excludes(&self, bounds: &Bounds) -> bool {
        let (center, reach) = (bounds.center.extend(1.0), bounds.reach.extend(0.0));
        self.planes.iter().any(|plane| plane.dot(center) + plane.abs().dot(reach) < 0.0)
    }

    /// The pixel position and the depth of a point in front of the near plane.
    pub fn to_screen(&self, clip: Vec4) -> Vec3 {
        let device = clip.truncate() / clip.w;
        ((0.5 + 0.5 * vec2(device.x, -device.y)) * UVec2::from(self.size).as_vec2()).extend(device.z)
    }

    /// `None` if the box crosses the near plane.
    pub fn screen_bounds(&self, bounds: &Bounds) -> Option<ScreenBounds> {
        let center = self.view_projection * bounds.center.extend(1.0);
        let [x, y, z] = [0, 1, 2].map(|axis| self.view_projection.col(axis) * bounds.reach[axis]);
        let (mut low, mut high) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
        for offset in [x + y + z, x + y - z, x - y + z, x - y - z] {
            for corner in [center + offset, center - offset] {
                if corner.z <= 0.0 {
                    return None;
                }
                let point = self.to_screen(corner);
                low = low.min(point);
                high = high.max(point);
            }
        }
        let pixel = |point: Vec3| point.truncate().max(Vec2::ZERO).as_uvec2().min(UVec2::from(self.size) - 1);
        Some(ScreenBounds { first: pixel(low), last: pixel(high), depth: low.z })
    }
}
