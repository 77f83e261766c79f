//! A profile, together with the rules that hold a device to it.
//!
//! A device reaches those rules only through this, so a program that names no profile links none of them.

use crate::error::Checked;
use crate::resources::PipelineRecord;
use crate::validate::Checker;
use crate::validate::commands::ReadCheck;
use crate::validate::desc::{es2_textures, stage};
use crate::{Caps, TextureDesc};
use tercet_shader_types::Profile;

#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Held {
    pub(super) profile: Profile,
    pub(super) restrict: fn(&mut Caps, Profile),
    pub(super) check_texture: fn(&TextureDesc, Checker<'_>) -> Checked,
    pub(super) check_pipeline: fn(&mut PipelineRecord, &Caps) -> Checked,
    pub(super) check_reads: ReadCheck,
}

impl From<Profile> for Held {
    fn from(profile: Profile) -> Self {
        Self {
            profile,
            restrict: crate::profile::restrict,
            check_texture: es2_textures::validate,
            check_pipeline,
            check_reads: ReadCheck::ES2,
        }
    }
}

impl std::fmt::Debug for Held {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.profile.fmt(f)
    }
}

/// Also notes the stages whose draws must pass [`Held::check_reads`].
fn check_pipeline(PipelineRecord { info, requirements, .. }: &mut PipelineRecord, caps: &Caps) -> Checked {
    for stage in [&info.vertex].into_iter().chain(&info.fragment) {
        stage::fits_profile(stage, Checker::new(&info.label, caps))?;
        if es2_textures::has_reads(stage, caps) {
            requirements.es2_stages.push(stage.clone());
        }
    }
    Ok(())
}
