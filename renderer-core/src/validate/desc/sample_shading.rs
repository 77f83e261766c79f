//! Refuses `@interpolate(_, sample)` where it cannot be honoured: no GLSL target can shade each sample of a pixel.

use crate::ErrorKind;
use crate::backend::StageInfo;
use crate::error::{Checked, owned};
use crate::validate::Checker;
use tercet_shader_types::{Language, Profile};

/// A pixel's only sample is at its centre, so one sample needs nothing.
pub(super) fn check(fragment: &StageInfo, samples: u32, check: Checker<'_>) -> Checked {
    let target = check.caps.profile.map_or(fragment.target, Profile::target);
    if samples == 1 || !matches!(target.language(), Language::Glsl { .. }) {
        return Ok(());
    }
    let inputs = &fragment.entry_point().inputs;
    let Some(input) = inputs.iter().find(|input| input.interpolation.ends_with("sample")) else { return Ok(()) };
    let reason = format!(
        "`{}` has `@interpolate(_, sample)`, but each pixel is shaded once there; use `centroid`, or one sample",
        input.name
    );
    Err(ErrorKind::Unsupported { label: owned(check.label), backend: check.caps.backend(), reason })
}
