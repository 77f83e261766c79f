//! The cases on several targets again, without the extensions that Mesa has and many devices lack.

use crate::harness::{CHOICE, choice_of, run_apart};
use anyhow::Result;
use tercet::BackendKind;

fn run_without(extensions: &str, backend: BackendKind) -> Result<()> {
    if let Some(names) = choice_of(|setup| setup.backend == backend && !setup.bare) {
        let cases = ["conformance::blending", "conformance::targets"];
        run_apart(&cases, &[(CHOICE, &names), ("TERCET_DRIVER", extensions)])?;
    }
    Ok(())
}

/// A bare device cannot show this, as it has only one target.
#[test]
fn es2_blends_into_several_targets_that_are_kept_with_four_channels() -> Result<()> {
    run_without("-GL_EXT_texture_rg", BackendKind::Gles2)
}

#[test]
fn es3_masks_some_targets_without_independent_blending() -> Result<()> {
    run_without("-GL_OES_draw_buffers_indexed,-GL_EXT_draw_buffers_indexed", BackendKind::Gles3)
}
