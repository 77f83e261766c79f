//! Splits meshes into clusters, and groups their instances into batches that one draw each can make.

use super::Bounds;
use crate::mesh::{Mesh, MeshVertex};
use crate::validate::invalid;
use crate::wgsl::cluster_compaction::BATCH_SIZE;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use tercet::Error;
use tercet::glam::{Mat4, Vec3, Vec4};

/// The most triangles in a cluster.
const CLUSTER_TRIANGLES: usize = 128;
/// An id in the visibility buffer has 22 bits for the cluster, and 0 is the background.
const MAX_CLUSTERS: usize = (1 << 22) - 1;
/// A cluster's first vertex is kept in a float.
const MAX_VERTICES: usize = 1 << 24;

/// One placement of a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// From the mesh to the world, without perspective.
    pub transform: Mat4,
    /// Multiplies the mesh's colours.
    pub tint: Vec3,
}

impl Instance {
    /// The mesh as it is.
    pub const IN_PLACE: Self = Self::new(Mat4::IDENTITY);

    /// The mesh moved by `transform`.
    pub const fn new(transform: Mat4) -> Self {
        Self { transform, tint: Vec3::ONE }
    }

    /// Sets what the mesh's colours are multiplied by.
    #[must_use]
    pub fn tint(self, tint: Vec3) -> Self {
        Self { tint, ..self }
    }
}

/// How an occluder fits what it stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fit {
    /// It lies on or behind solid surfaces that are drawn, so it never changes the picture.
    Exact,
    /// It may hide what would show, as a box that stands for a tree's crown does.
    Approximate,
}

/// `ClusterVertex` in WGSL.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PackedVertex {
    pub position: [f32; 3],
    pub number: f32,
    color: [u8; 4],
    normal: [u8; 4],
    uv: [f32; 2],
}

/// `ClusterInstance` in WGSL.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PackedInstance {
    pub rows: [Vec4; 3],
    tint: [f32; 3],
    pub number: f32,
}

/// Clusters that are near each other and have the same triangles.
#[derive(Clone)]
pub(super) struct Batch {
    pub indices: Range<u32>,
    pub vertices: Range<u32>,
    pub clusters: Range<u32>,
    pub bounds: Bounds,
}

#[derive(Clone, Default)]
pub(super) struct Clusters {
    pub vertices: Vec<PackedVertex>,
    /// They count from their batch's first vertex.
    pub indices: Vec<u16>,
    pub instances: Vec<PackedInstance>,
    pub bounds: Vec<Bounds>,
    pub batches: Vec<Batch>,
}

/// A static scene for a [`Culler`](super::Culler): what is drawn, and what may hide it.
#[derive(Clone, Default)]
pub struct Geometry {
    pub(super) drawn: Clusters,
    /// Exact, then approximate.
    pub(super) occluders: [Clusters; 2],
}

impl Geometry {
    /// An empty scene whose clusters will have up to 128 triangles.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a mesh at each of `instances`, and returns the numbers of the new clusters.
    pub fn add(&mut self, mesh: &Mesh, instances: &[Instance]) -> Result<Range<u32>, Error> {
        self.drawn.add(mesh, instances, false)
    }

    /// Like [`add`](Self::add), for leaves and grass, which let light through.
    pub fn add_foliage(&mut self, mesh: &Mesh, instances: &[Instance]) -> Result<Range<u32>, Error> {
        self.drawn.add(mesh, instances, true)
    }

    /// Adds a mesh that is not drawn, but whose front faces hide what is behind them. Keep it simple.
    pub fn add_occluder(&mut self, mesh: &Mesh, instances: &[Instance], fit: Fit) -> Result<(), Error> {
        self.occluders[fit as usize].add(mesh, instances, false).map(drop)
    }

    /// The box around each drawn cluster, by its number.
    pub fn clusters(&self) -> &[Bounds] {
        &self.drawn.bounds
    }
}

/// Reorders `items` by median splits, so that each run of `size` lies close together.
fn sort_spatially<T>(items: &mut [(Vec3, T)], size: usize) {
    if items.len() > size {
        let axis = Bounds::around(items.iter().map(|item| item.0)).reach.max_position();
        let half = items.len().div_ceil(size) / 2 * size;
        items.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
        let (near, far) = items.split_at_mut(half);
        sort_spatially(near, size);
        sort_spatially(far, size);
    }
}

fn check_mesh(mesh: &Mesh, instances: &[Instance]) -> Result<(), String> {
    let count = mesh.vertices.len();
    if !mesh.indices.len().is_multiple_of(3) {
        return Err(format!("the mesh has {} indices, which is not three for each triangle", mesh.indices.len()));
    }
    if let Some(index) = mesh.indices.iter().find(|&&index| index as usize >= count) {
        return Err(format!("the mesh has an index of {index}, but only {count} vertices"));
    }
    if let Some(at) = mesh.vertices.iter().position(|vertex| !vertex.position.is_finite()) {
        return Err(format!("the position of vertex {at} is not finite"));
    }
    let is_affine = |transform: Mat4| transform.is_finite() && transform.row(3).abs_diff_eq(Vec4::W, 1e-5);
    match instances.iter().position(|instance| !is_affine(instance.transform)) {
        Some(at) => Err(format!("the transform of instance {at} is not finite, or has perspective")),
        None => Ok(()),
    }
}

impl Clusters {
    fn add(&mut self, mesh: &Mesh, instances: &[Instance], foliage: bool) -> Result<Range<u32>, Error> {
        check_mesh(mesh, instances).map_err(|problem| invalid("geometry", problem))?;
        let added = (mesh.indices.len() / 3).div_ceil(CLUSTER_TRIANGLES).saturating_mul(instances.len());
        if added > MAX_CLUSTERS - self.bounds.len() || self.vertices.len() + mesh.indices.len() > MAX_VERTICES {
            let problem = format!("it holds at most {MAX_CLUSTERS} clusters and {MAX_VERTICES} vertices; use two");
            return Err(invalid("geometry", problem));
        }
        let first = self.bounds.len() as u32;
        if added == 0 {
            return Ok(first..first);
        }

        let centroid = |corners: &[u32; 3]| corners.iter().map(|&at| mesh.vertices[at as usize].position).sum::<Vec3>();
        let mut triangles: Vec<_> = mesh.indices.as_chunks().0.iter().map(|it| (centroid(it), *it)).collect();
        sort_spatially(&mut triangles, CLUSTER_TRIANGLES);
        let mut placed: Vec<_> = instances.iter().map(|it| (it.transform.w_axis.truncate(), it)).collect();
        sort_spatially(&mut placed, BATCH_SIZE as usize);

        let mut copies = vec![None; mesh.vertices.len()];
        for triangles in triangles.chunks(CLUSTER_TRIANGLES) {
            let part = self.add_triangles(mesh, triangles.iter().map(|triangle| triangle.1), &mut copies, foliage);
            for placed in placed.chunks(BATCH_SIZE as usize) {
                self.add_batch(&part, placed.iter().map(|place| place.1));
            }
        }
        Ok(first..self.bounds.len() as u32)
    }

    /// Copies one cluster's triangles, and returns them as a batch with no instances yet.
    ///
    /// Each triangle gets a provoking (first) vertex of its own, whose number then identifies it in the visibility buffer.
    /// `copies` has the latest copy of each vertex of the mesh.
    fn add_triangles(
        &mut self,
        mesh: &Mesh,
        triangles: impl Iterator<Item = [u32; 3]>,
        copies: &mut [Option<usize>],
        foliage: bool,
    ) -> Batch {
        let (base, first_index) = (self.vertices.len(), self.indices.len() as u32);
        let mut is_provoking = Vec::new();
        let mut copy = |source: u32, is_provoking: &mut Vec<bool>| {
            self.vertices.push(pack(&mesh.vertices[source as usize], is_provoking.len(), foliage));
            is_provoking.push(false);
            is_provoking.len() - 1
        };
        for sources in triangles {
            let mut corners = sources.map(|source| match copies[source as usize] {
                Some(known) if known >= base => known - base,
                _ => {
                    let corner = copy(source, &mut is_provoking);
                    copies[source as usize] = Some(base + corner);
                    corner
                }
            });
            match corners.iter().position(|&corner| !is_provoking[corner]) {
                Some(free) => corners.rotate_left(free),
                None => corners[0] = copy(sources[0], &mut is_provoking),
            }
            is_provoking[corners[0]] = true;
            self.indices.extend(corners.map(|corner| corner as u16));
        }
        Batch {
            indices: first_index..self.indices.len() as u32,
            vertices: base as u32..self.vertices.len() as u32,
            clusters: 0..0,
            bounds: Bounds::around(self.vertices[base..].iter().map(|vertex| vertex.position.into())),
        }
    }

    fn add_batch<'a>(&mut self, part: &Batch, instances: impl Iterator<Item = &'a Instance>) {
        let first = self.bounds.len();
        for Instance { transform, tint } in instances {
            let rows = [0, 1, 2].map(|row| transform.row(row));
            self.instances.push(PackedInstance { rows, tint: tint.to_array(), number: self.bounds.len() as f32 });
            self.bounds.push(part.bounds.transformed(transform));
        }
        let bounds = Bounds::around_all(self.bounds[first..].iter().copied());
        self.batches.push(Batch { clusters: first as u32..self.bounds.len() as u32, bounds, ..part.clone() });
    }

    pub fn triangles_of(&self, batch: &Batch) -> &[[u16; 3]] {
        self.indices[batch.indices.start as usize..batch.indices.end as usize].as_chunks().0
    }
}

fn pack(vertex: &MeshVertex, number: usize, foliage: bool) -> PackedVertex {
    let bytes =
        |[x, y, z]: [f32; 3], w: u8| [(x * 255.0 + 0.5) as u8, (y * 255.0 + 0.5) as u8, (z * 255.0 + 0.5) as u8, w];
    PackedVertex {
        position: vertex.position.to_array(),
        number: number as f32,
        color: bytes(vertex.color.to_array().map(f32::sqrt), u8::MAX),
        normal: bytes((0.5 + 0.5 * vertex.normal.normalize_or(Vec3::Y)).to_array(), if foliage { u8::MAX } else { 0 }),
        uv: vertex.uv.to_array(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    /// A triangle's corners, whichever it starts at.
    fn canonical(corners: [[f32; 3]; 3]) -> [[u32; 3]; 3] {
        let [a, b, c] = corners.map(|corner| corner.map(f32::to_bits));
        [a, b, c].min([b, c, a]).min([c, a, b])
    }

    #[test]
    fn clusters_keep_every_triangle_and_start_each_at_a_vertex_of_its_own() {
        let mesh = Mesh::sphere(1.0, 24);
        let mut geometry = Geometry::new();
        geometry.add(&mesh, &[Instance::IN_PLACE]).unwrap();
        let (clusters, mut found) = (&geometry.drawn, Vec::new());
        for batch in &clusters.batches {
            let triangles = clusters.triangles_of(batch);
            assert!(triangles.len() <= 128);
            assert_eq!(triangles.iter().map(|corners| corners[0]).collect::<BTreeSet<_>>().len(), triangles.len());
            let position = |at: u16| clusters.vertices[(batch.vertices.start + u32::from(at)) as usize].position;
            found.extend(triangles.iter().map(|corners| canonical(corners.map(position))));
        }
        let position = |at: u32| mesh.vertices[at as usize].position.to_array();
        let mut expected: Vec<_> = mesh.indices.as_chunks().0.iter().map(|it| canonical(it.map(position))).collect();
        found.sort_unstable();
        expected.sort_unstable();
        assert_eq!(found, expected);
    }

    #[test]
    fn bad_meshes_are_refused_and_change_nothing() {
        let good = Mesh::cuboid(Vec3::ONE);
        let problem = |change: fn(&mut Mesh), instance| {
            let (mut mesh, mut geometry) = (good.clone(), Geometry::new());
            change(&mut mesh);
            let error = geometry.add(&mesh, &[instance]).unwrap_err();
            assert!(geometry.clusters().is_empty() && geometry.drawn.vertices.is_empty());
            error.to_string()
        };
        assert!(problem(|mesh| mesh.indices.push(0), Instance::IN_PLACE).contains("37 indices"));
        assert!(problem(|mesh| mesh.indices[4] = 99, Instance::IN_PLACE).contains("index of 99"));
        assert!(problem(|mesh| mesh.vertices[2].position.y = f32::NAN, Instance::IN_PLACE).contains("vertex 2"));
        assert!(problem(|_| (), Instance::new(Mat4::NAN)).contains("instance 0"));
    }
}
