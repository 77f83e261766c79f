//! Decals keep to their box, their angle and their order.

use super::rig::{Radiance, Rig, above, floor, matte};
use crate::harness::on_every_backend;
use anyhow::{Result, ensure};
use tercet::glam::{Mat4, Vec3, vec3};
use tercet::{Format, TextureDesc};
use tercet_shaders::Camera;
use tercet_shaders::decal::{Decal, Decals};
use tercet_shaders::mesh::Mesh;

const GREY: Vec3 = Vec3::splat(0.5);

fn paint(rig: &mut Rig, decals: &Decals, receiver: &Mesh, bounds: Mat4, color: Vec3) -> Result<Decal> {
    let texel = color.extend(1.0).to_array().map(|component| (255.0 * component) as u8);
    let picture = rig.device.create_texture_with(TextureDesc::new("paint", Format::Rgba8Unorm, 1, 1), &texel)?;
    Ok(decals.create(rig.device, receiver, bounds, picture)?)
}

fn draw(rig: &mut Rig, decals: &mut Decals, list: &[Decal]) -> Result<Radiance> {
    rig.opaque()?;
    decals.draw(rig.device, &rig.frame, &rig.targets, &rig.surroundings, list)?;
    rig.read()
}

#[test]
fn a_decal_follows_a_step_but_spares_its_riser_and_all_outside_its_box() {
    on_every_backend(|device| {
        let mut rig = Rig::new(device, [83, 61], Camera::new(vec3(-2.0, 3.0, 0.4), Vec3::ZERO))?;
        let mut steps = floor(20.0, 0.0).transformed(Mat4::from_translation(Vec3::X * -10.0));
        steps.append(&Mesh::cuboid(vec3(8.0, 0.6, 20.0)).transformed(Mat4::from_translation(Vec3::X * 4.0)));
        rig.add(&steps, matte(0.5))?;
        let mut decals = Decals::new(rig.device, &rig.targets)?;
        let red = paint(&mut rig, &decals, &steps, Mat4::from_scale(vec3(1.6, 1.0, 1.0)), Vec3::X)?;
        let (bare, painted) = (draw(&mut rig, &mut decals, &[])?, draw(&mut rig, &mut decals, &[red])?);

        let mut seen = [0; 3];
        for place in bare.places() {
            let (low, eye) = (rig.ground(place), rig.frame.camera.eye);
            let high = low.lerp(eye, 0.3 / eye.y);
            let (part, point) = if low.x < 0.0 { (0, low) } else { (1 + usize::from(high.x > 0.0), high) };
            let outside = (point.x.abs() - 0.8).max(point.z.abs() - 0.5);
            if low.x.abs().min(high.x.abs()).min(outside.abs()) < 0.01 {
                continue;
            }
            seen[part] += usize::from(outside < 0.0);
            if outside < 0.0 && part != 1 {
                painted.expect(place, Vec3::X)?;
            } else {
                ensure!(painted.at(place) == bare.at(place), "{place:?}, at {point}, changed");
            }
        }
        ensure!(seen.iter().all(|&count| count > 20), "the box holds {seen:?} pixels of floor, riser and step");
        Ok(())
    });
}

#[test]
fn decals_stack_by_order_and_then_by_position() {
    on_every_backend(|device| {
        let (mut rig, ground) = (Rig::new(device, [5, 5], above(Vec3::ZERO, 2.0, 0.2))?, floor(4.0, 0.0));
        rig.add(&ground, matte(0.5))?;
        let mut decals = Decals::new(rig.device, &rig.targets)?;
        let mut red = paint(&mut rig, &decals, &ground, Mat4::IDENTITY, Vec3::X)?;
        let mut blue = paint(&mut rig, &decals, &ground, Mat4::IDENTITY, Vec3::Z)?;
        (red.look.opacity, blue.look.opacity) = (0.5, 0.5);
        let stacked = |under: Vec3, over: Vec3| GREY.lerp(under, 0.5).lerp(over, 0.5);
        draw(&mut rig, &mut decals, &[red, blue])?.expect_centre(stacked(Vec3::X, Vec3::Z))?;
        red.order = 1;
        draw(&mut rig, &mut decals, &[red, blue])?.expect_centre(stacked(Vec3::Z, Vec3::X))?;
        red.look.opacity = 0.0;
        ensure!(draw(&mut rig, &mut decals, &[red])? == draw(&mut rig, &mut decals, &[])?, "opacity 0 is not off");
        Ok(())
    });
}

#[test]
fn a_decal_does_not_fight_its_floor_at_a_metre_or_at_a_hundred() {
    on_every_backend(|device| {
        let mut rig = Rig::new(device, [47, 31], above(Vec3::ZERO, 1.0, 1.0))?;
        let mut decals = Decals::new(rig.device, &rig.targets)?;
        for (distance, way) in [1.0, 100.0].into_iter().flat_map(|far| [(far, vec3(0.3, 0.3, 0.9)), (far, Vec3::Y)]) {
            let ground = floor(1.3 * distance, 0.0);
            rig.objects.clear();
            rig.add(&ground, matte(0.5))?;
            rig.frame.camera = Camera::new(way * distance, Vec3::ZERO).fov_y(0.1).clip(0.1, 1000.0);
            let bounds = Mat4::from_rotation_y(0.7) * Mat4::from_scale(Vec3::splat(0.8 * distance));
            let red = paint(&mut rig, &decals, &ground, bounds, Vec3::X)?;
            let picture = draw(&mut rig, &mut decals, &[red])?;
            picture.places().try_for_each(|place| picture.expect(place, Vec3::X))?;
        }
        Ok(())
    });
}
