//! A variant as it was linked, and the materials that parity has compiled from it. Not public API.

use super::compiler::on_own_thread;
use super::pipeline::{Compiled, assemble};
use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::options::Options;
use crate::parity::{self, Edited, Flow, Input, Marked, Trace};
use crate::slots::{Kept, Table};
use crate::syntax::Document;
use crate::variant::VariantModule;
use crate::{emit, ir, reflect, steps};
use std::collections::BTreeMap;
use std::sync::Arc;
use tercet_shader_types::{Material, MaterialData, Profile, Scalar, Target};

/// One variant before any rewrite. Every material that is made from it has that variant alone.
#[derive(Clone)]
pub struct Linked {
    name: String,
    variant: VariantModule,
    /// With the places that the parameters got.
    options: Options,
    /// A device that is held to the profile needs this code too.
    profile_target: Option<Target>,
}

impl Compiled {
    /// The variant with this index, if the compiler was told to [keep it](crate::Compiler::keep_linked).
    #[doc(hidden)]
    pub fn linked(&self, variant: u32) -> Option<Linked> {
        let (options, variants) = self.linked.as_deref()?;
        let (material, profile_target) = (self.material.as_ref()?, options.profile.map(Profile::target));
        let profile = options.profile_of(&material.switches, &material.variants.get(variant as usize)?.name);
        let options = Options { places: Some(self.places.clone()), locked: false, profile, ..options.clone() };
        Some(Linked {
            name: material.name.clone(),
            variant: variants.get(variant as usize)?.clone(),
            profile_target,
            options,
        })
    }
}

impl Linked {
    /// What these entry points do with their inputs.
    pub fn flow(&self, entries: &[&str]) -> Flow {
        let mut flow = parity::flow(&self.variant.live.module, entries);
        if self.variant.overrides().next().is_some() {
            // Another build may give the overrides other values, so what they rule out here still counts.
            match on_own_thread(|| ir::parse(&self.variant.linked.text)) {
                Ok(unresolved) => flow.inputs.extend(parity::flow(&unresolved, entries).inputs),
                Err(_) => {
                    let globals = self.variant.declared.module.global_variables.iter();
                    flow.inputs.extend(globals.filter_map(|(_, global)| global.name.clone()).map(Input::Uniform));
                }
            }
        }
        flow
    }

    /// For each storage buffer by name, the types of its words, of which there are at least `words`.
    pub fn storage_scalars(&self, words: usize) -> BTreeMap<String, Vec<Scalar>> {
        parity::storage_scalars(&self.variant.declared.module, words)
    }

    /// With these entry points only, and `declarations` after them.
    pub fn with(&self, entries: &[&str], declarations: &str) -> Result<Self> {
        self.edit(|document| {
            let mut edited = Edited::keeping(document, entries);
            edited.append(declarations);
            Ok(edited.finish().into())
        })
    }

    /// With `fragment` writing the bits of one number: see [`CHANNEL_UNIFORM`](parity::CHANNEL_UNIFORM).
    pub fn encoded(&self, vertex: Option<&str>, fragment: &str) -> Result<Self> {
        let mut encoded = self
            .edit(|document| Ok(parity::encode(document, &self.variant.declared.module, vertex, fragment)?.into()))?;
        // Its one more uniform is not the author's to answer for.
        encoded.options.profile = None;
        Ok(encoded)
    }

    /// A material for wgpu in which these entry points record what they reach: see [`TRACE_BUFFER`](parity::TRACE_BUFFER).
    pub fn traced(&self, entries: &[&str], is_corrected: bool) -> Result<(Arc<Material>, Trace)> {
        let marked = on_own_thread(|| Marked::new(&self.variant.linked, &self.variant.declared.module, entries))?;
        let traced = self.edit(|_| Ok(marked.document.clone()))?;
        on_own_thread(|| {
            let wgsl = if is_corrected {
                steps::for_naga(&traced.variant)?.wgsl
            } else {
                traced.variant.text().as_str().into()
            };
            let material = traced.in_authors_layout(wgsl)?;
            Ok((material, marked.describe(&traced.variant.live.module, entries)))
        })
    }

    /// Compiled as any material is, for these targets. It is an error if one refuses an entry point.
    pub fn compile(&self, targets: Option<&[Target]>) -> Result<Arc<Material>> {
        let options = Options {
            targets: targets.map(|targets| targets.iter().copied().chain(self.profile_target).collect()),
            ..self.options.clone()
        };
        on_own_thread(|| {
            let (variants, uniforms) = ([self.variant.clone()], [reflect::uniforms(&self.variant)?]);
            let mut table = Table::new(&variants, &uniforms)?;
            let kept = Kept::new(options.places.clone().unwrap_or_default());
            let (material, diagnostics) = assemble(&options, &self.base(), &variants, &uniforms, &mut table, &kept)?;
            match diagnostics.into_iter().find(|diagnostic| diagnostic.severity() == Severity::Error) {
                Some(error) => Err(error),
                None => seal(material),
            }
        })
    }

    /// A material for wgpu whose text is the author's, and whose uniforms lie where the author put them.
    pub fn as_written(&self) -> Result<Arc<Material>> {
        on_own_thread(|| self.in_authors_layout(self.with_override_defaults().text.as_str().to_owned()))
    }

    /// The same with the compiler's cures for naga's faults, and its choices where WGSL leaves a result open.
    /// Overrides and parameters are still the author's.
    pub fn corrected(&self) -> Result<Arc<Material>> {
        on_own_thread(|| self.in_authors_layout(steps::corrections_only(self.with_override_defaults().into())?))
    }

    fn with_override_defaults(&self) -> Document {
        let VariantModule { linked, declared, .. } = &self.variant;
        Document::new(parity::with_override_defaults(linked, &declared.module, &self.options.settings))
    }

    fn edit(&self, edit: impl FnOnce(&Document) -> Result<Arc<Document>> + Send) -> Result<Self> {
        let build = || steps::build(self.variant.name.clone(), edit(&self.variant.linked)?, &self.options.settings);
        Ok(Self { variant: on_own_thread(build)?, ..self.clone() })
    }

    fn base(&self) -> MaterialData {
        let mut base = MaterialData::default();
        base.name.clone_from(&self.name);
        base
    }

    fn in_authors_layout(&self, wgsl: String) -> Result<Arc<Material>> {
        let (variants, uniforms) = ([self.variant.clone()], [reflect::uniforms(&self.variant)?]);
        let mut material = self.base();
        material.bindings = reflect::bindings(&variants, &uniforms)?;
        material.immediates = reflect::immediates(&uniforms);
        emit::run(&Options { targets: Some(Vec::new()), ..Options::default() }, &variants, &mut material);
        material.code.0.insert(Target::Wgsl, vec![emit::with_edits(&wgsl)]);
        material.variants[0].wgsl = Some(0);
        seal(material)
    }
}

fn seal(material: MaterialData) -> Result<Arc<Material>> {
    Material::try_from(material).map(Arc::new).map_err(|error| Diagnostic::error("internal", error.to_string()))
}

impl std::fmt::Debug for Linked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Linked({}, {:?})", self.name, self.variant)
    }
}
