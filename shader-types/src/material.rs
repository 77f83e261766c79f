//! A compiled source file, and one variant of it.

use crate::code::{Code, CodeId, Output, Source, Unavailable};
use crate::glsl::Glsl;
use crate::wgsl::Wgsl;
use crate::{Binding, Block, EntryPoint, Language, Target};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

/// One compiled source file, with all its variants.
///
/// It has the fields of [`MaterialData`], to read only, since drivers trust that they describe the code:
///
/// ```
/// # let material = tercet_shader_types::Material::default();
/// let variants = material.variants.len();
/// ```
///
/// ```compile_fail,E0596
/// # let mut material = tercet_shader_types::Material::default();
/// material.variants.clear();
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Material(pub(crate) MaterialData);

impl Deref for Material {
    type Target = MaterialData;

    fn deref(&self) -> &MaterialData {
        &self.0
    }
}

/// What a [`Material`] holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MaterialData {
    /// The file's stem.
    pub name: String,
    /// The file's `//!` comment, without annotations.
    pub docs: String,
    /// Its `@switch` declarations, by name.
    pub switches: Vec<Switch>,
    /// The names of its `override` constants, which got their values when it was built.
    pub overrides: Vec<String>,
    /// What any variant declares, by group and binding.
    pub bindings: Vec<Binding>,
    /// Its `var<immediate>` declarations.
    pub immediates: Vec<Block>,
    /// The combinations of switches that were built.
    pub variants: Vec<Variant>,
    #[doc(hidden)]
    pub code: Code,
}

/// A boolean axis of a material.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Switch {
    /// The name that `@if` uses.
    pub name: String,
    /// The text after it.
    pub docs: String,
}

/// One combination of switches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Variant {
    /// The switches that are on, sorted and joined with `+`, or `default`.
    pub name: String,
    /// Its entry points, in source order.
    pub entry_points: Vec<EntryPoint>,
    #[doc(hidden)]
    pub wgsl: Option<CodeId>,
}

/// One variant of a material: what pipelines and bind groups are made from. Cheap to clone.
#[derive(Clone)]
pub struct Shader {
    material: Arc<Material>,
    index: usize,
}

impl Material {
    /// The variant with this [name](Variant::name), if it was built.
    pub fn shader(self: &Arc<Self>, variant: &str) -> Option<Shader> {
        self.shaders().find(|shader| shader.variant().name == variant)
    }

    /// Every variant that was built.
    pub fn shaders(self: &Arc<Self>) -> impl Iterator<Item = Shader> + '_ {
        (0..self.variants.len()).map(|index| Shader { material: self.clone(), index })
    }
}

impl Shader {
    /// The material that this is a variant of.
    pub fn material(&self) -> &Arc<Material> {
        &self.material
    }

    /// The variant's name and entry points.
    pub fn variant(&self) -> &Variant {
        &self.material.variants[self.index]
    }

    /// The variant's place in [`MaterialData::variants`].
    pub fn variant_index(&self) -> u32 {
        self.index as u32
    }

    /// The code of one of its [entry points](Variant::entry_points), as `tercet compile` writes it: UTF-8 text, or
    /// SPIR-V's words in little-endian order. For [`Target::Wgsl`] it is the whole variant.
    ///
    /// `None` if the target was not built or embedded, or cannot express the entry point.
    pub fn code(&self, entry: &EntryPoint, target: Target) -> Option<Vec<u8>> {
        Some(match target.language() {
            Language::Glsl { .. } => self.glsl(entry, target).ok()?.0.into(),
            Language::Spirv => self.spirv(entry).ok()?.iter().flat_map(|word| word.to_le_bytes()).collect(),
            Language::Wgsl => self.wgsl().ok()?.into(),
        })
    }

    /// Succeeds if [`code`](Self::code) has something to give.
    #[doc(hidden)]
    pub fn check_code<'a>(&'a self, entry: &'a EntryPoint, target: Target) -> Result<(), Unavailable<'a>> {
        match target.language() {
            Language::Glsl { .. } => self.glsl(entry, target).map(drop),
            Language::Spirv => self.spirv(entry).map(drop),
            Language::Wgsl => self.wgsl().map(drop),
        }
    }

    #[doc(hidden)]
    pub fn glsl<'a>(&'a self, entry: &'a EntryPoint, target: Target) -> Result<(&'a str, &'a Glsl), Unavailable<'a>> {
        let glsl = entry.glsl(target)?;
        Ok((self.glsl_text(glsl, target)?, glsl))
    }

    /// The text of one form of an entry point's GLSL.
    #[doc(hidden)]
    pub fn glsl_text(&self, glsl: &Glsl, target: Target) -> Result<&str, Unavailable<'_>> {
        self.material.code.glsl(target, glsl.source).ok_or(Unavailable::NotBuilt)
    }

    #[doc(hidden)]
    pub fn spirv<'a>(&'a self, entry: &'a EntryPoint) -> Result<&'a [u32], Unavailable<'a>> {
        if let Output::Spirv(id) = entry.output(Target::Spirv)?
            && let Some(Source::Spirv(words)) = self.material.code.source(Target::Spirv, *id)
        {
            return Ok(words);
        }
        Err(Unavailable::NotBuilt)
    }

    /// The whole variant as WGSL, with its overrides already given their values.
    #[doc(hidden)]
    pub fn wgsl(&self) -> Result<&str, Unavailable<'_>> {
        Ok(&self.wgsl_with_edits()?.text)
    }

    #[doc(hidden)]
    pub fn wgsl_with_edits(&self) -> Result<&Wgsl, Unavailable<'_>> {
        match self.variant().wgsl.and_then(|id| self.material.code.source(Target::Wgsl, id)) {
            Some(Source::Wgsl(wgsl)) => Ok(wgsl),
            _ => Err(Unavailable::NotBuilt),
        }
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shader({}, {})", self.material.name, self.variant().name)
    }
}
