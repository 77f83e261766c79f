//! A block draws only with a pipeline that reads what it holds, however it gets there.

use super::{FORMAT, draw_pixel, draw_row, pipeline};
use crate::harness::on_every_backend;
use anyhow::Result;
use std::fmt::Debug;
use std::sync::Arc;
use tercet::glam::{Vec2, Vec3, Vec4, vec4};
use tercet::*;
use tercet_shader_compiler::Compiler;
use tercet_tests::materials::{borrower, gloss, kinds, object::Object, silhouette};

const PLAIN: gloss::Variant = gloss::Variant { cubemap: false };
const CUBEMAP: gloss::Variant = gloss::Variant { cubemap: true };

fn null() -> Device {
    open(DeviceDesc::new().backend(BackendKind::Null)).unwrap()
}

fn silhouette(device: &mut Device, entry: &'static str) -> Result<Pipeline> {
    Ok(device.create_pipeline(PipelineDesc::new(silhouette::shader()).fragment(entry).target(FORMAT))?)
}

fn submit(device: &mut Device, pipeline: Pipeline, set_inputs: impl FnOnce(&mut Pass)) -> Result<(), Error> {
    let target = device.create_texture(TextureDesc::new("dot", FORMAT, 1, 1).target())?;
    let mut pass = device.pass(PassDesc::new("dot").color(target))?;
    pass.set_pipeline(pipeline);
    set_inputs(&mut pass);
    pass.draw(0..3);
    device.submit([pass])
}

/// Checks the field that was missed, and what the error calls the block.
#[track_caller]
fn is_refused<T: Debug>(result: Result<T, Error>, field: &str, block: &str) {
    let error = result.unwrap_err();
    let is_expected =
        matches!(error.kind(), ErrorKind::WrongUniforms { name, given, .. } if name == field && *given == block);
    assert!(is_expected && !error.kind().is_refusal(), "{error}");
}

fn lamp(red: f32) -> kinds::Lamp {
    kinds::Lamp { colour: Vec3::splat(red), slot: 0 }
}

#[test]
fn the_error_names_both_sides() -> Result<()> {
    let device = &mut null();
    let pipeline = device.create_pipeline(PipelineDesc::new(gloss::shader(CUBEMAP)).label("floor").target(FORMAT))?;
    let error = submit(device, pipeline, |pass| pass.set_uniforms(&gloss::Gloss::default().for_variant(PLAIN)));
    assert_eq!(
        error.unwrap_err().kind().to_string(),
        "pipeline `floor` reads `material.env_lod` of material `gloss`, variant `CUBEMAP`, but those bytes were packed \
         from `gloss::Gloss`, for variant `default`, which does not have it there; pack the block for this material \
         and variant"
    );
    Ok(())
}

#[test]
fn a_block_serves_any_pipeline_that_finds_in_it_all_that_it_reads() {
    let object = Object { tint: vec4(1.0, 2.0, 0.0, 0.0), depth: 3.0, ..Default::default() };
    on_every_backend(|device| {
        let tinted = silhouette(device, "tinted")?;
        for &variant in borrower::Variant::ALL {
            let pixel = draw_pixel(device, tinted, |pass| {
                pass.set_uniforms(&borrower::pack_object(&object, &Default::default(), variant));
                pass.set_uniforms(&kinds::Key(lamp(4.0)));
            })?;
            assert_eq!(pixel, [1, 2, 3, 4]);
        }
        Ok(())
    });
}

#[test]
fn a_variant_is_refused_only_where_it_moves_what_is_read() -> Result<()> {
    let device = &mut null();
    let [plain, skinned, textured] = kinds::Variant::ALL.try_into()?;
    let pipeline = pipeline(device, kinds::shader(plain).unwrap())?;
    let vertices = device.create_vertices("corners", &[[0f32; 5]; 3])?;
    let mut with_pose_of = |variant| {
        submit(device, pipeline, |pass| {
            pass.set_vertices(0, vertices);
            pass.set_uniforms(&kinds::Knobs::default().for_variant(variant));
            pass.set_uniforms(&kinds::Pose::default().for_variant(variant));
            pass.set_uniforms(&kinds::Key::default());
            pass.set_uniforms(&kinds::Fill::default());
            pass.set_uniforms(&kinds::Level::default());
            pass.set_uniforms(&kinds::Draw::default());
        })
    };
    with_pose_of(textured)?;
    is_refused(with_pose_of(skinned), "pose.lean", "`kinds::Pose`, for variant `SKINNED`");
    let unbuilt = kinds::Variant { skinned: true, textured: true };
    is_refused(with_pose_of(unbuilt), "pose.lean", "`kinds::Pose`, for a variant that was not built");
    Ok(())
}

#[test]
fn immediates_are_checked_at_each_draw_and_dispatch() -> Result<()> {
    let device = &mut null();
    let nudged = silhouette(device, "nudged")?;
    let (own, other) = (silhouette::Nudge { lift: Vec2::ONE }, kinds::Draw { shift: Vec2::ONE });
    let after_a_sound_draw = |pass: &mut Pass| {
        pass.set_uniforms(&own);
        pass.draw(0..3);
        pass.set_uniforms(&other);
    };
    is_refused(submit(device, nudged, after_a_sound_draw), "nudge.lift", "`kinds::Draw`");
    submit(device, nudged, |pass| {
        pass.set_uniforms(&other);
        pass.set_uniform_bytes(Place::Immediates, &[0; 8]);
    })?;

    let idle = device.create_compute_pipeline(ComputePipelineDesc::new(silhouette::shader()))?;
    let mut pass = device.compute_pass("idle")?;
    pass.set_pipeline(idle);
    pass.set_uniforms(&other);
    pass.dispatch(1, 1, 1);
    is_refused(device.submit([pass]), "nudge.lift", "`kinds::Draw`");
    Ok(())
}

#[test]
fn a_programs_own_type_is_taken_at_its_word() -> Result<()> {
    struct Own;
    impl Packed for Own {
        const SIZE: usize = gloss::GlossBlock::SIZE;
        fn pack(&self, bytes: &mut [u8]) {
            gloss::Gloss::default().for_variant(PLAIN).pack(bytes);
        }
    }
    impl Uniforms for Own {
        const PLACE: Place = gloss::GlossBlock::PLACE;
    }
    let device = &mut null();
    let pipeline = pipeline(device, gloss::shader(CUBEMAP))?;
    Ok(submit(device, pipeline, |pass| pass.set_uniforms(&Own))?)
}

#[test]
fn a_buffer_remembers_each_block_until_it_is_overwritten() -> Result<()> {
    let (device, look) = (&mut null(), gloss::Gloss::default());
    let pipeline = pipeline(device, gloss::shader(CUBEMAP))?;
    let buffer = device.create_buffer(BufferDesc::new("looks", 512).uniform().storage())?;
    let source = device.create_buffer(BufferDesc::new("source", 32).storage())?;
    let groups =
        [0, 256].map(|at| device.create_group(gloss::Group1 { material: Some(buffer.at(at)) }.desc()).unwrap());
    let draw = |device: &mut Device, at: usize| submit(device, pipeline, |pass| pass.set_group(1, groups[at]));
    let is_plain = |result| is_refused(result, "material.env_lod", "`gloss::Gloss`, for variant `default`");

    let mut looks = [look.for_variant(CUBEMAP); 16];
    looks[8] = look.for_variant(PLAIN);
    device.write(buffer, &[looks])?;
    draw(device, 0)?;
    is_plain(draw(device, 1));
    // The two variants differ in bytes 12 to 16.
    device.write(buffer.at(256), &[Vec3::ONE])?;
    device.write(buffer.at(256 + 16), &[Vec2::ONE])?;
    is_plain(draw(device, 1));
    device.write(buffer.at(256 + 12), &[1f32])?;
    draw(device, 1)?;

    device.write(buffer, &[look.for_variant(PLAIN); 16])?;
    assert!(device.write(buffer.at(256), &[look.for_variant(CUBEMAP); 9]).is_err());
    device.submit([Work::copy_buffer(source, buffer)])?;
    draw(device, 0)?;
    is_plain(draw(device, 1));
    device.create_group(GroupDesc::new(&kinds::shader(Default::default()).unwrap(), 3).buffer(0, buffer))?;
    Ok(draw(device, 1)?)
}

#[test]
fn a_buffer_may_be_filled_with_the_structs_inside_its_block() {
    on_every_backend(|device| {
        let lit = silhouette(device, "lit")?;
        let buffer = device.create_buffer_with(BufferDesc::new("lights", 48).uniform(), &[Vec4::ONE])?;
        let group = device.create_group(silhouette::Group1 { scene: Some(buffer.into()) }.desc())?;
        device.write(buffer.at(16), &[lamp(2.0), lamp(3.0)])?;
        let row = draw_row(device, 1, |pass| {
            pass.set_pipeline(lit);
            pass.set_group(1, group);
            pass.draw(0..3);
        })?;
        assert_eq!(row, [[1, 2, 3, 0]]);
        device.write(buffer.at(32), &[kinds::Particle::default()])?;
        is_refused(submit(device, lit, |pass| pass.set_group(1, group)), "scene.lights[1].colour", "`kinds::Particle`");
        Ok(())
    });
}

#[test]
fn a_shared_block_by_itself_lacks_what_is_borrowed_from_it() -> Result<()> {
    let device = &mut null();
    let pipeline = pipeline(device, borrower::shader(Default::default()))?;
    let buffer = device.create_buffer_with(BufferDesc::new("object", 48).uniform(), &[Object::default()])?;
    let group = device.create_group(borrower::Group2 { object: Some(buffer.into()) }.desc())?;
    is_refused(submit(device, pipeline, |pass| pass.set_group(2, group)), "water.absorption", "`object::Object`");
    Ok(())
}

#[test]
fn values_carry_their_layout_from_a_stored_material() -> Result<()> {
    let (device, stored) = (&mut null(), Material::from_bytes(&gloss::material().to_bytes())?);
    let shader = stored.shader("CUBEMAP").unwrap();
    let (values, pipeline) = (Values::new(&stored), pipeline(device, shader.clone())?);
    let [right, wrong] =
        [shader.variant_index(), 1 - shader.variant_index()].map(|of| values.binding_block(0, of).unwrap());
    assert!(values.binding_block(1, 0).or(values.binding_block(0, 2)).or(values.immediate_block(0, 0)).is_none());
    let is_plain =
        |result| is_refused(result, "material.env_lod", "`material` of material `gloss`, for variant `default`");
    submit(device, pipeline, |pass| pass.set_uniform_block(&right))?;
    submit(device, pipeline, |pass| pass.set_uniforms(&gloss::Gloss::default().for_variant(CUBEMAP)))?;
    is_plain(submit(device, pipeline, |pass| pass.set_uniform_block(&wrong)));

    let buffer = device.create_buffer(BufferDesc::new("look", 32).uniform())?;
    let group = device.create_group(GroupDesc::new(&shader, 1).buffer(0, buffer))?;
    device.write_uniform_block(buffer, &wrong)?;
    is_plain(submit(device, pipeline, |pass| pass.set_group(1, group)));
    device.write_uniform_block(buffer, &right)?;
    Ok(submit(device, pipeline, |pass| pass.set_group(1, group))?)
}

#[test]
fn a_replaced_material_is_held_to_what_it_reads_itself() -> Result<()> {
    let reading = |members: &str, value: &str| -> Result<Arc<Material>> {
        let source = format!(
            "struct Nudge {{ {members} }} var<immediate> nudge: Nudge;
            @vertex fn place() -> @builtin(position) vec4f {{ return vec4f(1.0); }}
            @fragment fn show() -> @location(0) vec4f {{ return {value}; }}"
        );
        Ok(Compiler::new().compile_str("edited.wgsl", &source).into_result()?)
    };
    let (device, original) = (&mut null(), reading("lift: vec2f", "nudge.lift.xyxy")?);
    let pipeline = pipeline(device, original.shader("default").unwrap())?;
    let draw = |device: &mut Device| submit(device, pipeline, |pass| pass.set_uniforms(&silhouette::Nudge::default()));
    draw(device)?;
    device.replace_material(&original, reading("lift: vec2f", "nudge.lift.yxyx")?)?;
    draw(device)?;
    device.replace_material(&original, reading("lift: vec2i", "vec4f(nudge.lift.xyxy)")?)?;
    is_refused(draw(device), "nudge.lift", "`silhouette::Nudge`");
    Ok(())
}
