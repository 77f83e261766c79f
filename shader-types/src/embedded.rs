//! How a build hands a material to the program that it is part of. Both ends are one version, so it is not stable.
//!
//! The reflection and each target's code are separate parts, so that a program can leave some targets out.
#![doc(hidden)]

use crate::{Material, MaterialData, Target};

pub fn reflection_part(material: &Material) -> Result<Vec<u8>, postcard::Error> {
    postcard::to_allocvec(&MaterialData { code: Default::default(), ..MaterialData::clone(material) })
}

pub fn code_part(material: &Material, target: Target) -> Result<Vec<u8>, postcard::Error> {
    postcard::to_allocvec(material.code.sources(target))
}

/// `code` has a part for each of [`Target::ALL`], which is empty if it was left out.
pub fn join(reflection: &[u8], code: &[&[u8]]) -> Option<Material> {
    let mut data: MaterialData = postcard::from_bytes(reflection).ok()?;
    for (&target, part) in Target::ALL.iter().zip(code).filter(|(_, part)| !part.is_empty()) {
        let sources: Vec<_> = postcard::from_bytes(part).ok()?;
        if !sources.is_empty() {
            data.code.0.insert(target, sources);
        }
    }
    Material::try_from(data).ok()
}
