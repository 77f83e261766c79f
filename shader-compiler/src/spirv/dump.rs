//! Saves every module in the folder that `TERCET_SPIRV_DUMP` names, so that a validator can judge all that a run made.

use crate::diagnostic::{Diagnostic, Result};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::path::Path;

const VARIABLE: &str = "TERCET_SPIRV_DUMP";

/// Writes `HASH.spv`, and its source beside it as `HASH.wgsl`.
pub(super) fn save(words: &[u32], wgsl: &str) -> Result<()> {
    let Some(folder) = std::env::var_os(VARIABLE).filter(|folder| !folder.is_empty()) else { return Ok(()) };
    let stem = Path::new(&folder).join(format!("{:016x}", FxBuildHasher.hash_one(words)));
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    for (extension, contents) in [("spv", &bytes[..]), ("wgsl", wgsl.as_bytes())] {
        let path = stem.with_extension(extension);
        std::fs::write(&path, contents).map_err(|error| {
            Diagnostic::io("write", &path, &error).note(format_args!("{VARIABLE} names this folder"))
        })?;
    }
    Ok(())
}
