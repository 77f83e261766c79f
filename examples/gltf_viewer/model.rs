//! Reads a glTF scene into buffers and groups.

use anyhow::{Context, Result, bail, ensure};
use gltf::mesh::Mode;
use gltf::texture::{MagFilter, WrappingMode};
use image::{DynamicImage, ImageBuffer, imageops::FilterType};
use std::collections::HashMap;
use std::path::Path;
use tercet::glam::{Mat4, Vec3, Vec4};
use tercet::{Buffer, Device, Filter, Format, Group, SamplerDesc, TextureDesc, Wrap};
use tercet_examples::wgsl::{mesh::Vertex, textured};

#[derive(Clone, Copy)]
pub struct Part {
    pub vertices: Buffer,
    pub indices: Buffer,
    pub index_count: u32,
    pub material: Group,
    pub tint: Vec4,
    bounds: [Vec3; 2],
}

pub struct Model {
    /// Each with the matrix that places it.
    pub parts: Vec<(Mat4, Part)>,
    pub to_unit_sphere: Mat4,
}

struct Loader<'a> {
    device: &'a mut Device,
    buffers: Vec<gltf::buffer::Data>,
    images: Vec<gltf::image::Data>,
    /// By glTF texture; `None` is plain white.
    materials: HashMap<Option<usize>, Group>,
}

impl Model {
    pub fn load(device: &mut Device, path: &Path) -> Result<Self> {
        let (document, buffers, images) = gltf::import(path)?;
        let mut loader = Loader { device, buffers, images, materials: HashMap::new() };
        let mut meshes = Vec::new();
        for mesh in document.meshes() {
            let parts: Result<Vec<_>> = mesh.primitives().map(|primitive| loader.part(&primitive)).collect();
            meshes.push(parts.with_context(|| format!("mesh {} `{}`", mesh.index(), mesh.name().unwrap_or_default()))?);
        }

        let scene = document.default_scene().or(document.scenes().next()).context("it has no scene")?;
        let mut pending: Vec<_> = scene.nodes().map(|node| (Mat4::IDENTITY, node, 0)).collect();
        let mut parts = Vec::new();
        while let Some((parent, node, depth)) = pending.pop() {
            ensure!(depth < document.nodes().len(), "node {} is its own ancestor", node.index());
            let place = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
            parts.extend(node.mesh().iter().flat_map(|mesh| &meshes[mesh.index()]).map(|&part| (place, part)));
            pending.extend(node.children().map(|child| (place, child, depth + 1)));
        }
        ensure!(!parts.is_empty(), "its scene has no mesh");

        let corners = |&(place, Part { bounds, .. }): &(Mat4, Part)| {
            (0..8).map(move |at| {
                place.transform_point3(Vec3::new(bounds[at & 1].x, bounds[at >> 1 & 1].y, bounds[at >> 2].z))
            })
        };
        let [low, high] = bounds(parts.iter().flat_map(corners));
        let scale = Mat4::from_scale(Vec3::splat(2.0 / low.distance(high)));
        Ok(Self { parts, to_unit_sphere: scale * Mat4::from_translation(-low.midpoint(high)) })
    }
}

fn bounds(points: impl Iterator<Item = Vec3>) -> [Vec3; 2] {
    points.fold([Vec3::MAX, Vec3::MIN], |[low, high], point| [low.min(point), high.max(point)])
}

impl Loader<'_> {
    fn part(&mut self, primitive: &gltf::Primitive<'_>) -> Result<Part> {
        let surface = primitive.material().pbr_metallic_roughness();
        let texture = surface.base_color_texture();
        let reader = primitive.reader(|buffer| Some(&self.buffers[buffer.index()]));
        let at = |position: [f32; 3]| Vertex { position: position.into(), normal: Vec3::ZERO, uv: Default::default() };
        let mut vertices: Vec<_> = reader.read_positions().context("it has no positions")?.map(at).collect();
        let uvs = reader.read_tex_coords(texture.as_ref().map_or(0, |info| info.tex_coord()));
        for (vertex, uv) in vertices.iter_mut().zip(uvs.into_iter().flat_map(|uvs| uvs.into_f32())) {
            vertex.uv = uv.into();
        }

        let order: Vec<u32> = match reader.read_indices() {
            Some(indices) => indices.into_u32().collect(),
            None => (0..vertices.len() as u32).collect(),
        };
        ensure!(order.iter().all(|&index| (index as usize) < vertices.len()), "an index is past its last vertex");
        let triangles: Vec<[u32; 3]> = match primitive.mode() {
            Mode::Triangles => order.as_chunks().0.to_vec(),
            Mode::TriangleStrip => {
                (2..order.len()).map(|at| [at - 2, at - 1 + at % 2, at - at % 2].map(|at| order[at])).collect()
            }
            Mode::TriangleFan => (2..order.len()).map(|at| [order[0], order[at - 1], order[at]]).collect(),
            mode => bail!("it is made of {mode:?}, and this viewer draws only triangles"),
        };
        match reader.read_normals() {
            Some(normals) => {
                vertices.iter_mut().zip(normals).for_each(|(vertex, normal)| vertex.normal = normal.into())
            }
            None => add_face_normals(&mut vertices, &triangles),
        }

        Ok(Part {
            vertices: self.device.create_vertices("model", &vertices)?,
            indices: self.device.create_indices("model", triangles.as_flattened())?,
            index_count: 3 * triangles.len() as u32,
            material: self.material(texture.map(|info| info.texture()))?,
            tint: surface.base_color_factor().into(),
            bounds: bounds(vertices.iter().map(|vertex| vertex.position)),
        })
    }

    fn material(&mut self, texture: Option<gltf::Texture<'_>>) -> Result<Group> {
        let key = texture.as_ref().map(gltf::Texture::index);
        if let Some(&known) = self.materials.get(&key) {
            return Ok(known);
        }
        let mut sampler = SamplerDesc::new("model", Filter::Linear);
        let mut texels = image::RgbaImage::from_pixel(1, 1, image::Rgba([255; 4]));
        if let Some(texture) = texture {
            let picture = decoded(&self.images[texture.source().index()]).context("an image has an unknown format")?;
            // ES 2 has mip levels only for powers of two.
            let fit = |edge: u32| edge.next_power_of_two().min(2048);
            texels = picture.resize_exact(fit(picture.width()), fit(picture.height()), FilterType::Triangle).into();
            let wanted = texture.sampler();
            sampler = sampler.wraps([wrap(wanted.wrap_s()), wrap(wanted.wrap_t()), Wrap::Clamp]);
            if wanted.mag_filter() == Some(MagFilter::Nearest) {
                sampler = sampler.mag_filter(Filter::Nearest);
            }
        }
        let desc = TextureDesc::new("base colour", Format::Rgba8Srgb, texels.width(), texels.height()).mipmaps();
        let albedo = self.device.create_texture_with(desc, &texels)?.into();
        let albedo_sampler = self.device.create_sampler(sampler)?;
        let group = self.device.create_group(textured::Group0 { albedo, albedo_sampler }.desc())?;
        self.materials.insert(key, group);
        Ok(group)
    }
}

fn add_face_normals(vertices: &mut [Vertex], triangles: &[[u32; 3]]) {
    for corners in triangles.iter().map(|corners| corners.map(|index| index as usize)) {
        let [a, b, c] = corners.map(|index| vertices[index].position);
        corners.into_iter().for_each(|index| vertices[index].normal += (b - a).cross(c - a).normalize_or_zero());
    }
}

fn wrap(mode: WrappingMode) -> Wrap {
    match mode {
        WrappingMode::ClampToEdge => Wrap::Clamp,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
        WrappingMode::Repeat => Wrap::Repeat,
    }
}

fn decoded(&gltf::image::Data { ref pixels, format, width, height }: &gltf::image::Data) -> Option<DynamicImage> {
    use gltf::image::Format::*;
    let (bytes, words) = (|| pixels.clone(), || bytemuck::pod_collect_to_vec(pixels));
    Some(match format {
        R8 => DynamicImage::ImageLuma8(ImageBuffer::from_raw(width, height, bytes())?),
        R8G8 => DynamicImage::ImageLumaA8(ImageBuffer::from_raw(width, height, bytes())?),
        R8G8B8 => DynamicImage::ImageRgb8(ImageBuffer::from_raw(width, height, bytes())?),
        R8G8B8A8 => DynamicImage::ImageRgba8(ImageBuffer::from_raw(width, height, bytes())?),
        R16 => DynamicImage::ImageLuma16(ImageBuffer::from_raw(width, height, words())?),
        R16G16 => DynamicImage::ImageLumaA16(ImageBuffer::from_raw(width, height, words())?),
        R16G16B16 => DynamicImage::ImageRgb16(ImageBuffer::from_raw(width, height, words())?),
        R16G16B16A16 => DynamicImage::ImageRgba16(ImageBuffer::from_raw(width, height, words())?),
        R32G32B32FLOAT | R32G32B32A32FLOAT => return None,
    })
}
