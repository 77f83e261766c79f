//! What generated Rust writes is what the shaders read.

use super::{FORMAT, draw_row, pipeline};
use crate::harness::on_every_backend;
use tercet::glam::{Mat3, Vec2, Vec3, vec2, vec3, vec4};
use tercet::reflect::FieldError;
use tercet::{Filter, Packed, Parameters, PipelineDesc, Rect, SamplerDesc, TextureDesc, VertexLayout};
use tercet_tests::materials::{borrower, gloss, kinds, object::Object, terrain};

/// Every member has a value of its own, the spare ones too.
fn object() -> Object {
    let tint = vec4(21.0, 22.0, 23.0, 24.0);
    Object {
        tint,
        is_terrain: 25,
        height: 26.0,
        bone_offset: 27,
        pad1: 28.0,
        depth: 100.0,
        pad2: 29.0,
        pad3: 30.0,
        pad4: 31.0,
    }
}

fn water() -> borrower::Water {
    borrower::Water { absorption: vec3(1.0, 2.0, 3.0), visibility: 4.0, calm: true, foam: -5, ripples: 6.0 }
}

#[test]
fn variants_that_share_a_lane_each_read_their_own_parameter() {
    assert_eq!(gloss::Gloss::SLOTS[3..], [("env_lod", &[12][..]), ("env_gain", &[12])]);
    assert_eq!(gloss::GlossBlock::SIZE, 32);
    on_every_backend(|device| {
        for &variant in gloss::Variant::ALL {
            let pipeline = pipeline(device, gloss::shader(variant))?;
            let row = draw_row(device, 2, |pass| {
                pass.set_pipeline(pipeline);
                pass.set_uniforms(&gloss::Gloss::default().for_variant(variant));
                pass.draw(0..3);
            })?;
            assert_eq!(row, [[1, 2, 3, 6], if variant.cubemap { [4, 5, 7, 0] } else { [4, 5, 0, 8] }]);
        }
        Ok(())
    });
}

#[test]
fn borrowed_slots_and_the_shared_block_leave_each_other_alone() {
    on_every_backend(|device| {
        for &variant in borrower::Variant::ALL {
            let pipeline = pipeline(device, borrower::shader(variant))?;
            let row = draw_row(device, 3, |pass| {
                pass.set_pipeline(pipeline);
                pass.set_uniforms(&borrower::pack_object(&object(), &water(), variant));
                pass.draw(0..3);
            })?;
            let surface = if variant.foam { [5, 0, 1, 126] } else { [0, 6, 1, 126] };
            assert_eq!(row, [[1, 2, 3, 4], surface, [21, 22, 23, 24]]);
        }
        Ok(())
    });
}

#[test]
fn drawing_another_material_in_between_changes_nothing() {
    on_every_backend(|device| {
        let variant = borrower::Variant::default();
        let (first, second) = (pipeline(device, terrain::shader())?, pipeline(device, borrower::shader(variant))?);
        let row = draw_row(device, 3, |pass| {
            for (x, pipeline) in [(1, first), (0, second), (2, first)] {
                pass.set_pipeline(pipeline);
                pass.set_scissor(Rect::new(x, 0, 1, 1));
                match pipeline == first {
                    true => pass.set_uniforms(&terrain::pack_object(&object())),
                    false => pass.set_uniforms(&borrower::pack_object(&object(), &water(), variant)),
                }
                pass.draw(0..3);
            }
        })?;
        assert_eq!(row, [[1, 2, 3, 4], [21, 22, 25, 27], [21, 22, 25, 27]]);
        Ok(())
    });
}

#[test]
fn every_form_of_input_arrives() {
    let mut knobs = kinds::Knobs { r#box: 40, ..Default::default() };
    knobs.basis = Mat3::from_cols(Vec3::ZERO, Vec3::ZERO, vec3(0.0, 11.0, 0.0));
    (knobs.wide[2], knobs.tall[1]) = (vec2(12.0, 0.0), vec3(0.0, 0.0, 13.0));
    let corners = [vec2(-1.0, -1.0), vec2(3.0, -1.0), vec2(-1.0, 3.0)].map(|corner| corner + 8.0);
    on_every_backend(|device| {
        let picture = device.create_texture_with(TextureDesc::new("texel", FORMAT, 1, 1), &[0, 77, 0, 0])?;
        let nearest = device.create_sampler(SamplerDesc::new("nearest", Filter::Nearest))?;
        let group =
            device.create_group(kinds::Group0 { picture: Some(picture.into()), nearest: Some(nearest) }.desc())?;
        let instances = device.create_vertices("one", &[kinds::Instance { offset: Vec2::splat(-5.0), shade: 50.0 }])?;
        for &variant in kinds::Variant::ALL {
            let (layout, vertices) = if variant.skinned {
                let corners = corners.map(|position| kinds::CornerSkinned { position, weight: 2.0 });
                (VertexLayout::of::<kinds::CornerSkinned>(), device.create_vertices("corners", &corners)?)
            } else {
                let corners = corners.map(|position| kinds::Corner { position });
                (VertexLayout::of::<kinds::Corner>(), device.create_vertices("corners", &corners)?)
            };
            let desc = PipelineDesc::new(kinds::shader(variant).unwrap()).vertex(kinds::entry::PLACE).target(FORMAT);
            let pipeline = device
                .create_pipeline(desc.stream(layout).stream(VertexLayout::of::<kinds::Instance>().per_instance()))?;
            let row = draw_row(device, 4, |pass| {
                pass.set_pipeline(pipeline);
                pass.set_group(kinds::Group0::INDEX, group);
                pass.set_vertices(0, vertices);
                pass.set_vertices(1, instances);
                pass.set_uniforms(&knobs.for_variant(variant));
                pass.set_uniforms(&kinds::Pose { bones: vec4(0.0, 3.0, 0.0, 0.0), lean: 14.0 }.for_variant(variant));
                pass.set_uniforms(&kinds::Key(kinds::Lamp { colour: vec3(15.0, 0.0, 0.0), slot: 0 }));
                pass.set_uniforms(&kinds::Fill::default());
                pass.set_uniforms(&kinds::Level(16.0));
                pass.set_uniforms(&kinds::Draw { shift: Vec2::splat(-3.0) });
                pass.draw(0..3);
            })?;
            let last = [if variant.skinned { 56 } else { 50 }, if variant.textured { 77 } else { 0 }, 3, 0];
            assert_eq!(row, [[3, 11, 12, 13], [9, 1, 5, 41], [14, 15, 9, 16], last], "{variant:?}");
        }
        Ok(())
    });
}

#[test]
fn constants_and_excluded_variants_are_known_to_rust() {
    assert_eq!((kinds::GAIN, kinds::LAMPS, gloss::Gloss::GLOSS_RANGE), (3.0, 2, 0.0..=100.0));
    assert_eq!(
        Vec::from_iter(kinds::Variant::ALL.iter().map(|variant| variant.name())),
        ["default", "SKINNED", "TEXTURED"]
    );
    assert!(kinds::shader(kinds::Variant { skinned: true, textured: true }).is_none());
    assert_eq!(kinds::Particle::SIZE, 16);
}

#[test]
fn parameters_are_listed_and_set_by_name() {
    let mut knobs = kinds::Knobs::default();
    for field in knobs.fields() {
        assert_eq!(knobs.get(&field.name).unwrap(), field.initial(), "{}", field.name);
    }
    knobs.set("lamps[1].slot", &[-4.0]).unwrap();
    knobs.set("knobs.isLit", &[0.0]).unwrap();
    knobs.set("wide", &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]).unwrap();
    let mut expected =
        kinds::Knobs { is_lit: false, wide: [vec2(1.0, 2.0), vec2(3.0, 4.0), vec2(5.0, 6.0)], ..Default::default() };
    expected.lamps[1].slot = -4;
    assert_eq!(knobs, expected);

    assert!(matches!(knobs.set("lamps[1].slot", &[6.0]), Err(FieldError::Value { .. })));
    assert!(matches!(knobs.set("shear", &[1.0]), Err(FieldError::Count { expected: 4, given: 1, .. })));
    assert!(knobs.set("sheer", &[1.0]).unwrap_err().to_string().ends_with("did you mean `shear`?"));
    assert_eq!(knobs, expected);
}
