//! Targets with an empty write mask beside others that are written, where GL has one mask for all.
//!
//! They are taken out of the framebuffer's draw buffers for as long as the pipeline is set.

use super::widened_targets;
use crate::api::{Abilities, Formats, Gl, Output};
use tercet_renderer_core::backend::Targets;
use tercet_renderer_core::{ColorTarget, MAX_COLOR_TARGETS};

/// The targets that are left out of the draw buffers, a bit for each. Between passes there are none.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct MaskedTargets(u32);

impl MaskedTargets {
    pub fn of(abilities: &Abilities, targets: &[ColorTarget]) -> Self {
        if abilities.independent_blend() || !targets.iter().any(is_written) {
            return Self::default();
        }
        Self(targets.iter().rfold(0, |bits, target| bits << 1 | u32::from(!is_written(target))))
    }

    /// `self` is the state of `framebuffer`, which has these `targets`.
    #[inline]
    pub fn set(&mut self, gl: &mut Gl, framebuffer: glow::Framebuffer, targets: &Targets, new: Self) {
        if std::mem::replace(self, new) != new {
            new.send(gl, framebuffer, targets);
        }
    }

    #[cold]
    fn send(self, gl: &mut Gl, framebuffer: glow::Framebuffer, targets: &Targets) {
        let point = |index| if self.0 >> index & 1 == 1 { glow::NONE } else { glow::COLOR_ATTACHMENT0 + index as u32 };
        let points: [u32; MAX_COLOR_TARGETS] = std::array::from_fn(point);
        gl.bindings.bind_framebuffer(Some(framebuffer));
        gl.calls.draw_buffers(&points[..targets.colors.iter().flatten().count()]);
    }
}

fn is_written(target: &ColorTarget) -> bool {
    target.write_mask != [false; 4]
}

/// The blend and the mask that GL is given for the target of this index. None for a pipeline without targets.
pub(crate) fn output(
    abilities: &Abilities,
    formats: &Formats,
    targets: &[ColorTarget],
    index: usize,
) -> Option<Output> {
    let own = if abilities.independent_blend() { targets.get(index) } else { targets.iter().find(|it| is_written(it)) };
    let target = own.or(targets.first())?;
    Some(Output { blend: target.blend, mask: widened_targets::write_mask(formats, target, targets) })
}
