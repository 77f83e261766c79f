//! Each example draws the same picture on every backend.

macro_rules! examples {
    ($($name:ident: $path:literal,)*) => {$(
        #[expect(dead_code, reason = "only its `main` is not called here")]
        #[path = $path]
        mod $name;
    )*};
}

examples! {
    compute_particles: "../compute_particles.rs",
    gltf_viewer: "../gltf_viewer/main.rs",
    instancing: "../instancing.rs",
    render_to_texture: "../render_to_texture.rs",
    shadow_map: "../shadow_map.rs",
    shared_block: "../shared_block/main.rs",
    skinning: "../skinning.rs",
    textured_cube: "../textured_cube.rs",
}

use gltf_viewer::Viewer;
use skinning::{BONES, Bone, Skinning};
use std::path::{Path, PathBuf};
use tercet::glam::{Quat, Vec3, vec3};
use tercet::{BackendKind, Device, DeviceDesc, PassDesc, Profile, TextureDesc};
use tercet_examples::{COLOR, DEPTH, Example, picture};
use tercet_parity::{Difference, Picture, Scene};

fn assert_match<E: Example>(scene: Scene, create: impl Fn(&mut Device) -> anyhow::Result<E>) {
    let case = scene.draw(|device| {
        let target = picture(device, [240, 180], &create)?;
        Ok(Picture::read(device, target)?)
    });
    case.assert_match();
}

#[test]
fn textured_cube() {
    assert_match(Scene::new("textured cube"), textured_cube::TexturedCube::new);
}

#[test]
fn instancing() {
    assert_match(Scene::new("instancing"), instancing::Instancing::new);
}

#[test]
fn skinning() {
    assert_match(Scene::new("skinning"), |device| Skinning::new(device, &skinning::vertices()));
}

#[test]
fn each_of_64_bones_moves_its_vertices_within_es2() -> anyhow::Result<()> {
    let device = &mut tercet::open(DeviceDesc::new().backend(BackendKind::Gles2).profile(Profile::Es2))?;
    let color = device.create_texture(TextureDesc::new("picture", COLOR, 240, 180).target())?;
    let depth = device.create_texture(TextureDesc::new("depth", DEPTH, 240, 180).target_only())?;
    let drawn = |device: &mut Device, mesh: &Skinning, bones: &[Bone; BONES]| {
        mesh.draw_pose(device, PassDesc::new("pose").color(color).depth(depth), bones)?;
        anyhow::Ok(device.read_texture(color)?)
    };
    let differing = |one: &[u8], other: &[u8]| {
        let pixels = one.chunks(4).zip(other.chunks(4)).filter(|(one, other)| one != other);
        pixels.filter(|(one, other)| one.iter().zip(*other).any(|(one, other)| one.abs_diff(*other) > 2)).count()
    };
    let (mut vertices, rest) = (skinning::vertices(), [Bone::default(); BONES]);
    let mesh = Skinning::new(device, &vertices)?;
    let at_rest = drawn(device, &mesh, &rest)?;
    for index in 0..BONES {
        let mut bones = rest;
        bones[index].translation = vec3(0.5, 1.0, -0.5);
        let moved = differing(&at_rest, &drawn(device, &mesh, &bones)?);
        assert!((40..1500).contains(&moved), "bone {index} moves {moved} pixels");
    }

    // Rolled over, so that some rotations are near half a turn and some past it.
    let roll = Quat::from_rotation_x(3.0);
    let bones =
        skinning::pose(1.0).map(|bone| Bone { rotation: roll * bone.rotation, translation: roll * bone.translation });
    for vertex in &mut vertices {
        let (mut position, mut normal) = (Vec3::ZERO, Vec3::ZERO);
        for (bone, weight) in vertex.bones.to_array().into_iter().zip(vertex.weights.to_array()) {
            let Bone { rotation, translation } = bones[bone as usize];
            position += weight * (rotation * vertex.position + translation);
            normal += weight * (rotation * vertex.normal);
        }
        (vertex.position, vertex.normal) = (position, normal);
    }
    let on_cpu = Skinning::new(device, &vertices)?;
    let wrong = differing(&drawn(device, &mesh, &bones)?, &drawn(device, &on_cpu, &rest)?);
    assert!(wrong <= 4, "{wrong} pixels differ from skinning on the CPU");
    Ok(())
}

#[test]
fn shadow_map() {
    assert_match(Scene::new("shadow map"), shadow_map::ShadowMap::new);
}

#[test]
fn render_to_texture() {
    assert_match(Scene::new("render to texture"), render_to_texture::RenderToTexture::new);
}

#[test]
fn the_oil_lives_in_spare_slots_and_each_parameter_acts() {
    use shared_block::wgsl::oil_pool::Oil;
    assert_eq!(
        Oil::SLOTS,
        [("floor_visibility", &[108][..]), ("env_color", &[80, 84, 88]), ("env_reflectivity", &[104])]
    );
    let plain = Oil::default();
    let looks = [
        plain,
        Oil { floor_visibility: 0.0, ..plain },
        Oil { env_color: plain.env_color.with_z(0.0), ..plain },
        Oil { env_reflectivity: 1.0, ..plain },
    ];
    let case = Scene::new("shared block").draw(|device| {
        let mut pictures = Vec::new();
        for oil in &looks {
            let target = shared_block::draw(device, 64, oil)?;
            pictures.push(Picture::read(device, target)?);
        }
        assert!(pictures[1..].iter().all(|changed| !Difference::between(&pictures[0], changed).is_match()));
        Ok(Picture::side_by_side(&pictures))
    });
    case.assert_match();
}

#[test]
fn compute_particles_run_where_there_is_compute_and_are_refused_elsewhere() {
    let scene = Scene::new("particles").backends([BackendKind::Vulkan, BackendKind::Wgpu]);
    assert_match(scene, compute_particles::Particles::new);
    let mut gl = tercet::open(DeviceDesc::new().backend(BackendKind::Gles3)).unwrap();
    let refusal = compute_particles::Particles::new(&mut gl).err().unwrap();
    assert!(refusal.downcast_ref::<tercet::Error>().unwrap().kind().is_refusal(), "{refusal}");
}

/// A textured strip with no normals, placed twice, the second time by a child node.
fn write_model(folder: &Path, children_of_child: &[u32]) -> PathBuf {
    let positions = [0.0f32, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 1.0, 0.0, 2.0, 1.0, 0.0];
    let uvs = [0.0f32, 1.0, 2.0, 1.0, 0.0, 0.0, 2.0, 0.0];
    std::fs::write(folder.join("strip.bin"), bytemuck::cast_slice(&[&positions[..], &uvs].concat())).unwrap();
    let texels = image::RgbImage::from_fn(5, 3, |x, y| image::Rgb([50 * x as u8, 100 * y as u8, 128]));
    texels.save(folder.join("strip.png")).unwrap();
    let document = serde_json::json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0, "children": [1] }, { "mesh": 0, "translation": [0.5, 1.2, 0.0], "children": children_of_child }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "mode": 5, "material": 0 }] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "strip.png" }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [0, 0, 0], "max": [2, 1, 0] },
            { "bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 4, "type": "VEC2" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 80 }],
        "buffers": [{ "uri": "strip.bin", "byteLength": 80 }],
    });
    let path = folder.join("strip.gltf");
    std::fs::write(&path, document.to_string()).unwrap();
    path
}

#[test]
fn gltf_viewer() {
    let folder = tempfile::tempdir().unwrap();
    let model = write_model(folder.path(), &[]);
    assert_match(Scene::new("glTF viewer"), |device| Viewer::new(device, &model));
}

#[test]
fn a_model_whose_nodes_form_a_ring_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let mut device = tercet::open(DeviceDesc::new()).unwrap();
    let error = Viewer::new(&mut device, &write_model(folder.path(), &[0])).err().unwrap();
    assert!(format!("{error:#}").contains("strip.gltf: node 0 is its own ancestor"), "{error:#}");
}
