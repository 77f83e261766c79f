//! Cuts out the part of a mesh that lies in a decal's box. That needs no depth texture, so every device can do it.

use crate::mesh::{Mesh, MeshVertex};
use tercet::glam::{Mat4, Vec3, Vec3Swizzles};

/// A vertex, and where it is in the box.
type Corner = (MeshVertex, Vec3);

/// The triangles of `receiver` inside `bounds`, with their normals, and the box's uv.
///
/// `bounds` takes a unit cube around the origin to the receiver's space. The decal is projected along the cube's -Y,
/// and its uv is the cube's `xz + 0.5`.
pub fn project(receiver: &Mesh, bounds: Mat4) -> Mesh {
    let mut cut = Mesh::default();
    let Some(to_box) = bounds.try_inverse() else { return cut };
    let in_box: Vec<Vec3> = receiver.vertices.iter().map(|vertex| to_box.transform_point3(vertex.position)).collect();
    let outside: Vec<u8> = in_box.iter().map(|&point| outcode(point)).collect();
    for ([a, b, c], vertices) in receiver.triangles() {
        if outside[a] & outside[b] & outside[c] != 0 {
            continue;
        }
        let mut polygon = vec![(*vertices[0], in_box[a]), (*vertices[1], in_box[b]), (*vertices[2], in_box[c])];
        for face in (0..6).filter(|face| (outside[a] | outside[b] | outside[c]) >> face & 1 == 1) {
            polygon = clip(&polygon, face);
        }
        let first = cut.vertices.len() as u32;
        cut.vertices.extend(polygon.iter().map(|&(vertex, local)| MeshVertex { uv: local.xz() + 0.5, ..vertex }));
        cut.indices.extend((2..polygon.len() as u32).flat_map(|last| [first, first + last - 1, first + last]));
    }
    cut
}

fn distance_outside(point: Vec3, face: usize) -> f32 {
    (if face < 3 { point[face] } else { -point[face - 3] }) - 0.5
}

/// A bit for each face of the box that `point` lies outside of.
fn outcode(point: Vec3) -> u8 {
    let half = Vec3::splat(0.5);
    (point.cmpgt(half).bitmask() | point.cmplt(-half).bitmask() << 3) as u8
}

fn clip(polygon: &[Corner], face: usize) -> Vec<Corner> {
    let mut kept = Vec::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (start, end) = (distance_outside(from.1, face), distance_outside(to.1, face));
        if start <= 0.0 {
            kept.push(from);
        }
        if (start <= 0.0) != (end <= 0.0) {
            // From the inner end, so that two triangles cut their shared edge at the very same point.
            kept.push(match start <= 0.0 {
                true => lerp(from, to, start / (start - end)),
                false => lerp(to, from, end / (end - start)),
            });
        }
    }
    kept
}

fn lerp((from, from_local): Corner, (to, to_local): Corner, t: f32) -> Corner {
    let position = from.position.lerp(to.position, t);
    let normal = from.normal.lerp(to.normal, t);
    (MeshVertex { position, normal, ..from }, from_local.lerp(to_local, t))
}

#[cfg(test)]
mod tests {
    use super::*;
    use tercet::glam::{Quat, Vec2, vec3};

    fn area(mesh: &Mesh) -> f32 {
        mesh.triangles().map(|(_, [a, b, c])| (b.position - a.position).cross(c.position - a.position).y / 2.0).sum()
    }

    #[test]
    fn a_turned_box_cuts_out_its_footprint() {
        let floor = Mesh::plane(Vec2::splat(10.0));
        let at = |y| {
            Mat4::from_scale_rotation_translation(vec3(2.0, 1.0, 3.0), Quat::from_rotation_y(0.6), vec3(1.0, y, 0.0))
        };
        let cut = project(&floor, at(0.2));
        assert!((area(&cut) - 6.0).abs() < 1e-4);
        assert!(cut.vertices.iter().all(|vertex| (vertex.uv - 0.5).abs().max_element() < 0.5001));
        assert_eq!(project(&floor, at(0.6)), Mesh::default());
        assert_eq!(project(&floor, Mat4::ZERO), Mesh::default());
    }
}
