//! Outlines are drawn on the edges of the geometry, and nowhere else.

use super::rig::{Rig, floor, matte};
use crate::harness::on_every_backend;
use anyhow::{Result, ensure};
use std::f32::consts::FRAC_PI_2;
use tercet::Device;
use tercet::glam::{Mat4, Vec2, Vec3, vec2, vec3};
use tercet_shaders::Camera;
use tercet_shaders::mesh::Mesh;
use tercet_shaders::outline::{Lines, Outline};

struct OutlineRig<'a> {
    rig: Rig<'a>,
    outline: Outline,
    lines: Lines,
}

impl<'a> OutlineRig<'a> {
    /// Looks along -Z from 50 m, so that a metre at the origin is 100 pixels.
    fn new(device: &'a mut Device, size: [u32; 2]) -> Result<Self> {
        let camera =
            Camera::new(Vec3::Z * 50.0, Vec3::ZERO).fov_y(2.0 * (size[1] as f32 / 1e4).atan()).clip(1.0, 100.0);
        let rig = Rig::new(device, size, camera)?;
        let lines = Lines { line_color: Vec3::Z * 3.0, ..Lines::default() };
        Ok(Self { outline: Outline::new(rig.device, &rig.targets)?, rig, lines })
    }

    /// The pixels that the outline changes. Each must have taken the line's colour and kept its alpha.
    fn mask(&mut self) -> Result<Vec<[u32; 2]>> {
        self.rig.opaque()?;
        let before = self.rig.read()?;
        let Rig { device, frame, targets, gbuffer, objects, surroundings, .. } = &mut self.rig;
        let normals = gbuffer.normals(device, frame, targets, objects)?;
        self.outline.draw(device, frame, targets, surroundings.depth.unwrap(), normals, &self.lines)?;
        let after = self.rig.read()?;
        let mask: Vec<_> = after.places().filter(|&place| after.at(place) != before.at(place)).collect();
        for &place in &mask {
            after.expect(place, before.at(place).truncate().lerp(self.lines.line_color, self.lines.strength))?;
            ensure!(after.at(place).w == before.at(place).w, "the alpha of {place:?} changed");
        }
        Ok(mask)
    }

    /// The columns of the mask in one row.
    fn columns(&mut self, row: u32) -> Result<Vec<u32>> {
        Ok(self.mask()?.into_iter().filter(|place| place[1] == row).map(|place| place[0]).collect())
    }
}

/// A rectangle that faces the camera.
fn wall(size: Vec2, centre: Vec3) -> Mesh {
    Mesh::plane(size).transformed(Mat4::from_translation(centre) * Mat4::from_rotation_x(FRAC_PI_2))
}

/// Two walls that meet on the Y axis, with normals `degrees` apart.
fn ridge(degrees: f32) -> Mesh {
    let half = |side: f32| {
        wall(Vec2::splat(4.0), Vec3::X * 2.0 * side)
            .transformed(Mat4::from_rotation_y(side * degrees.to_radians() / 2.0))
    };
    let mut ridge = half(1.0);
    ridge.append(&half(-1.0));
    ridge
}

#[test]
fn a_crease_is_drawn_from_its_reference_angle_and_is_twice_the_width() {
    on_every_backend(|device| {
        let mut outline = OutlineRig::new(device, [20, 4])?;
        for (width, least, response) in [(1, 23.07, 1.414), (2, 47.16, 0.707), (3, 73.74, 0.471)] {
            let line: Vec<u32> = (10 - width..10 + width).collect();
            for (degrees, threshold, drawn) in [
                (least + 1.0, 0.4, true),
                (least - 1.0, 0.4, false),
                (90.0, 0.99 * response, true),
                (90.0, 1.01 * response, false),
            ] {
                outline.rig.objects.clear();
                outline.rig.add(&ridge(degrees), matte(0.5))?;
                (outline.lines.width, outline.lines.normal_threshold) = (width as i32, threshold);
                let columns = outline.columns(1)?;
                ensure!(
                    columns == if drawn { &line[..] } else { &[] },
                    "{degrees} degrees at width {width}: {columns:?}"
                );
            }
        }
        Ok(())
    });
}

#[test]
fn a_chequered_quad_has_a_silhouette_of_the_width_and_no_other_line() {
    on_every_backend(|device| {
        let mut outline = OutlineRig::new(device, [60, 50])?;
        outline.rig.add(&wall(vec2(0.4, 0.3), vec3(0.03, 0.05, 0.0)), matte(0.5))?;
        outline.rig.chequer()?;
        outline.lines.strength = 0.6;
        for width in 1..=3 {
            outline.lines.width = width as i32;
            let inside = |[x, y]: [u32; 2], by: u32| (13 + by..53 - by).contains(&x) && (5 + by..35 - by).contains(&y);
            let frame = outline.rig.read()?.places().filter(|&place| inside(place, 0) && !inside(place, width));
            ensure!(outline.mask()?.into_iter().eq(frame), "the mask at width {width} is not the quad's frame");
        }
        outline.lines.strength = 0.0;
        ensure!(outline.mask()?.is_empty(), "a strength of 0 draws");
        outline.lines.strength = 1.0;
        outline.rig.objects[0].model = Mat4::from_scale(Vec3::splat(4.0));
        ensure!(outline.mask()?.is_empty(), "a wall that fills the view has a frame");
        Ok(())
    });
}

#[test]
fn floors_are_not_striped_and_balls_not_hatched() {
    on_every_backend(|device| {
        let mut outline = OutlineRig::new(device, [210, 210])?;
        outline.rig.add(&Mesh::sphere(1.0, 64), matte(0.5))?;
        let from_centre = |place: [u32; 2]| (Vec2::from(place.map(|at| at as f32)) - 104.5).length();
        let mask = outline.mask()?;
        ensure!(mask.len() > 1000 && mask.into_iter().all(|place| from_centre(place) > 80.0), "the ball is hatched");

        outline.rig.objects.clear();
        outline.rig.add(&floor(1900.0, 0.0), matte(0.5))?;
        outline.rig.frame.camera = Camera::new(Vec3::Y, Vec3::Y - Vec3::Z).clip(1.0, 1000.0);
        let lowest = outline.mask()?.into_iter().map(|place| place[1]).max();
        ensure!(lowest.is_some_and(|row| (106..=105 + 21).contains(&row)), "the floor has lines down to {lowest:?}");
        Ok(())
    });
}

#[test]
fn a_step_in_depth_is_drawn_alike_at_two_metres_and_at_twenty() {
    on_every_backend(|device| {
        let mut outline = OutlineRig::new(device, [20, 4])?;
        outline.rig.frame.camera = Camera::new(Vec3::ZERO, Vec3::NEG_Z).fov_y(0.01);
        outline.rig.add(&wall(Vec2::ONE, vec3(-0.5, 0.0, -2.0)), matte(0.5))?;
        outline.rig.add(&wall(Vec2::ONE, vec3(0.0, 0.0, -2.5)), matte(0.5))?;
        // The response is 0.125 on the near side and 0.1 on the far one.
        for (threshold, line) in [(0.09, &[8, 9, 10, 11][..]), (0.11, &[8, 9]), (0.13, &[])] {
            outline.lines.depth_threshold = threshold;
            for scale in [1.0, 10.0] {
                outline.rig.objects.iter_mut().for_each(|object| object.model = Mat4::from_scale(Vec3::splat(scale)));
                let columns = outline.columns(2)?;
                ensure!(columns == line, "a threshold of {threshold} at {scale} times the size: {columns:?}");
            }
        }
        Ok(())
    });
}

#[test]
fn a_picture_on_a_wall_is_outlined_by_its_id_alone() {
    on_every_backend(|device| {
        let mut outline = OutlineRig::new(device, [20, 4])?;
        outline.rig.add(&wall(Vec2::splat(4.0), Vec3::X * -2.0), matte(0.5))?;
        outline.rig.add(&wall(Vec2::splat(4.0), Vec3::X * 2.0), matte(0.2))?;
        for (ids, use_id, drawn) in [
            ([1, 2], true, true),
            ([1, 2], false, false),
            ([254, 255], true, true),
            ([255, 256], true, true),
            ([510, 7], true, true),
            ([256, 1], true, false),
        ] {
            [outline.rig.objects[0].id, outline.rig.objects[1].id] = ids;
            outline.lines.use_id = use_id;
            let columns = outline.columns(0)?;
            ensure!(columns == if drawn { &[8, 9, 10, 11][..] } else { &[] }, "ids {ids:?}: {columns:?}");
        }
        Ok(())
    });
}
