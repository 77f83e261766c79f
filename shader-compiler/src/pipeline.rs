//! The steps from one source file to a material, in order.

use crate::annotations::{self, Notes};
use crate::diagnostic::Result;
use crate::draft::Draft;
use crate::source::SourceFile;
use crate::text::Spliced;
use crate::{Compiled, Compiler, Input, emit, reflect};
use std::sync::Arc;
use tercet_shader_types::Material;

pub(crate) fn run(compiler: &Compiler, input: &Input, file: Arc<SourceFile>, out: &mut Compiled) -> Result<()> {
    let text = Spliced::of(&file);
    let tokens = text.tokens();
    annotations::check(&file, &tokens, false)?;
    let drafts = [Draft::new(None, text, &compiler.settings)?];
    if drafts[0].declared.module.entry_points.is_empty() {
        return Ok(());
    }
    let uniforms = [reflect::uniforms(&drafts[0])?];
    let mut material = Material::default();
    (material.name, material.docs) = (input.name(), Notes::of_file(&tokens).docs);
    material.overrides.clone_from(&drafts[0].overrides);
    material.bindings = reflect::bindings(&drafts, &uniforms)?;
    material.immediates = reflect::immediates(&uniforms);
    out.diagnostics.extend(emit::run(compiler, &drafts, &mut material));
    out.material = Some(Arc::new(material));
    Ok(())
}
