//! Gives each `override` its value by rewriting it as a `const`, so that naga folds what depends on it.

use super::{Input, Rewrite};
use crate::diagnostic::{Diagnostic, Result};
use crate::syntax::ItemKind;
use naga::common::wgsl::TypeContext;
use naga::compact::{KeepUnused, compact};
use naga::{Module, Override, ScalarKind};
use rustc_hash::FxHashMap;

pub(super) fn resolve(Input { unit, settings, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let (document, module) = (&unit.document, unit.module()?);
    if module.overrides.is_empty() {
        return Ok(());
    }
    let mut reachable = Module::clone(module);
    compact(&mut reachable, KeepUnused::No);
    let (declared, in_use) = (by_name(module), by_name(&reachable));
    let tokens = document.tokens();
    for item in document.items().iter().filter(|item| item.kind == ItemKind::Override) {
        let written = document.name_of(item);
        let (name, declared) = (unit.authors_name(written), declared[written]);
        let error = |message: String| Diagnostic::error("override", message).at(document.locate_name(item), "");
        let ty = module.to_ctx().type_to_string(declared.ty);
        let value = match settings.get(name) {
            Some(values) => Some(literal(module.types[declared.ty].inner.scalar_kind(), values).ok_or_else(|| {
                let given: Vec<_> = values.iter().map(f64::to_string).collect();
                error(format!("`{name}` is of type `{ty}`, so it cannot be set to {}", given.join(", ")))
            })?),
            None if declared.init.is_some() => None,
            None if in_use.contains_key(written) => {
                let help = format!("give it a default, or set it: `--set {name}=VALUE`, or `set` on the `Compiler`");
                return Err(error(format!("the override `{name}` has no value")).help(help));
            }
            // No entry point reads it, so any value that is valid everywhere will do.
            None => Some(format!("{ty}(1)")),
        };
        let (end, text) = match value {
            Some(value) => (item.tokens.end - 1, format!("const {written}: {ty} = {value}")),
            None => (tokens.find(item.keyword, &["="]) + 1, format!("const {written}: {ty} =")),
        };
        rewrite.replace(tokens.bytes(item.tokens.start..end), text);
    }
    Ok(())
}

fn by_name(module: &Module) -> FxHashMap<&str, &Override> {
    module.overrides.iter().filter_map(|(_, found)| Some((found.name.as_deref()?, found))).collect()
}

/// `None` if `values` is not one number of that kind.
fn literal(kind: Option<ScalarKind>, values: &[f64]) -> Option<String> {
    let &[value] = values else { return None };
    Some(match kind? {
        ScalarKind::Bool if value == 0.0 || value == 1.0 => (value == 1.0).to_string(),
        ScalarKind::Sint if f64::from(value as i32) == value => (value as i32).to_string(),
        ScalarKind::Uint if f64::from(value as u32) == value => (value as u32).to_string(),
        ScalarKind::Float if (value as f32).is_finite() => format!("{:?}", f64::from(value as f32)),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, try_step};
    use super::resolve;
    use crate::{Compiler, Setting};

    #[test]
    fn a_default_stays_as_written_and_keeps_its_type() {
        check(resolve, "@id(3) override a = 0x1p1; override b = a * 2;", "const a: f32 = 0x1p1; const b: f32 = a * 2;");
    }

    #[test]
    fn the_last_setting_wins_if_it_suits_the_type() {
        let set = |values: &[f64]| {
            let settings: Vec<_> = values.iter().map(|&value| Setting::new("n", [value])).collect();
            let compiled =
                Compiler::new().settings(settings).compile_str("a.wgsl", "override n = 1u; @fragment fn f() {}");
            compiled.into_result().map(|made| made.shader("default").unwrap().wgsl().unwrap().to_owned())
        };
        assert_eq!(set(&[2.0, 3.0]).unwrap(), "const n: u32 = 3; @fragment fn f() {}");
        assert_eq!(set(&[-1.0]).unwrap_err().message(), "`n` is of type `u32`, so it cannot be set to -1");
    }

    #[test]
    fn only_an_override_that_is_used_needs_a_value() {
        check(resolve, "override n: i32; fn idle() -> i32 { return n; }", "const n: i32 = i32(1);");
        let error =
            try_step(resolve, "override n: i32; @fragment fn f() { let a = n + 1; }", &Default::default()).unwrap_err();
        assert_eq!(error.message(), "the override `n` has no value");
    }
}
