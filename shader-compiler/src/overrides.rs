//! Gives each `override` its value by rewriting it as a `const`.
//!
//! Doing so in the text serves every target at once, WGSL included, and lets naga fold what depends on it.

use crate::diagnostic::{Diagnostic, Result};
use crate::module::Parsed;
use crate::text::{ItemKind, Spliced};
use naga::ScalarKind;
use naga::common::wgsl::TypeContext;
use naga::compact::{KeepUnused, compact};
use tercet_shader_types::Setting;

pub(crate) fn resolve(text: &Spliced, parsed: &Parsed, settings: &[Setting]) -> Result<Spliced> {
    let module = &parsed.module;
    let mut in_use = module.clone();
    compact(&mut in_use, KeepUnused::No);
    let tokens = text.tokens();
    let mut edits = Vec::new();
    for item in tokens.items().iter().filter(|item| item.kind == ItemKind::Override) {
        let name = tokens.name_of(item);
        let named = |module: &naga::Module| {
            module.overrides.iter().map(|(_, found)| found).find(|found| found.name.as_deref() == Some(name)).cloned()
        };
        let Some(declared) = named(module) else { continue };
        let error =
            |message: String| Diagnostic::error("override", message).at(text.locate(tokens.span(item.keyword + 1)), "");
        let kind = module.types[declared.ty].inner.scalar_kind();
        let ty = module.to_ctx().type_to_string(declared.ty);
        let semicolon = item.tokens.end - 1;
        let (end, value) = match settings.iter().rfind(|setting| setting.name == name) {
            Some(setting) => match literal(kind, &setting.values) {
                Some(literal) => (semicolon, literal),
                None => {
                    let given: Vec<_> = setting.values.iter().map(f64::to_string).collect();
                    return Err(error(format!(
                        "`{name}` is of type `{ty}`, so it cannot be set to {}",
                        given.join(", ")
                    )));
                }
            },
            None if declared.init.is_some() => (tokens.find(item.keyword, &["="]) + 1, String::new()),
            None if named(&in_use).is_some() => {
                let help = format!("give it a default, or set it: `--set {name}=VALUE`, or `set` on the `Compiler`");
                return Err(error(format!("the override `{name}` has no value")).help(help));
            }
            // No entry point reads it, so any value that is valid everywhere will do.
            None => (semicolon, format!(" {ty}(1)")),
        };
        edits.push((tokens.bytes(item.tokens.start..end), format!("const {name}: {ty} ={value}")));
    }
    Ok(text.edited(edits))
}

fn literal(kind: Option<ScalarKind>, values: &[f64]) -> Option<String> {
    let &[value] = values else { return None };
    Some(match kind? {
        ScalarKind::Bool if value == 0.0 || value == 1.0 => format!(" {}", value == 1.0),
        ScalarKind::Sint if f64::from(value as i32) == value => format!(" {}", value as i32),
        ScalarKind::Uint if f64::from(value as u32) == value => format!(" {}", value as u32),
        ScalarKind::Float if (value as f32).is_finite() => format!(" {:?}", f64::from(value as f32)),
        _ => return None,
    })
}
