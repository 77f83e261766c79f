//! A camera that circles what it looks at.

use egui::{PointerButton, Response};
use tercet::glam::{Quat, Vec3};
use tercet_shaders::Camera;

const RADIANS_PER_POINT: f32 = 0.006;
/// Just short of straight up or down, where the picture would flip.
const STEEPEST: f32 = 1.55;

/// Moves `camera` as the pointer asks over `view`.
pub fn steer(camera: &mut Camera, view: &Response) {
    let drag = view.drag_delta();
    if view.dragged_by(PointerButton::Primary) {
        turn(camera, -drag.x * RADIANS_PER_POINT, drag.y * RADIANS_PER_POINT);
    } else if view.dragged() {
        pan(camera, -drag.x / view.rect.height(), drag.y / view.rect.height());
    }
    if view.hovered() {
        let factor = view.ctx.input(|input| (-0.002 * input.smooth_scroll_delta.y).exp() / input.zoom_delta());
        if factor != 1.0 {
            zoom(camera, factor);
        }
    }
}

fn turn(camera: &mut Camera, around: f32, up: f32) {
    let arm = camera.eye - camera.target;
    let heading = arm.x.atan2(arm.z) + around;
    let elevation = (arm.y.atan2(arm.x.hypot(arm.z)) + up).clamp(-STEEPEST, STEEPEST);
    let rotation = Quat::from_rotation_y(heading) * Quat::from_rotation_x(-elevation);
    camera.eye = camera.target + rotation * Vec3::Z * arm.length();
}

/// By parts of the picture's height, so that what is looked at follows the pointer.
fn pan(camera: &mut Camera, right: f32, up: f32) {
    let height = 2.0 * camera.eye.distance(camera.target) * (0.5 * camera.fov_y).tan();
    let step = camera.view().transpose().transform_vector3(Vec3::new(right, up, 0.0)) * height;
    camera.eye += step;
    camera.target += step;
}

fn zoom(camera: &mut Camera, factor: f32) {
    let arm = (camera.eye - camera.target) * factor;
    camera.eye = camera.target + arm.clamp_length(2.0 * camera.near, 0.5 * camera.far);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turning_keeps_the_distance_and_stops_short_of_the_pole() {
        let mut camera = Camera::new(Vec3::new(1.0, 2.0, 7.0), Vec3::new(1.0, 2.0, 3.0));
        turn(&mut camera, std::f32::consts::FRAC_PI_2, 0.0);
        assert!(camera.eye.abs_diff_eq(Vec3::new(5.0, 2.0, 3.0), 1e-5));
        turn(&mut camera, 0.0, 9.0);
        assert!((camera.eye.distance(camera.target) - 4.0).abs() < 1e-5);
        assert!(camera.eye.y > 5.99 && camera.eye.x > 1.05);
    }
}
