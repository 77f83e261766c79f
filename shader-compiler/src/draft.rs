//! One variant on its way through the compiler.

use crate::diagnostic::Result;
use crate::module::Parsed;
use crate::text::Spliced;
use crate::{limits, overrides, prune};
use tercet_shader_types::Setting;

pub(crate) struct Draft {
    /// The variant's name, if the material has switches.
    pub variant: Option<String>,
    /// Plain WGSL, without overrides.
    pub text: Spliced,
    /// All that the text declares.
    pub declared: Parsed,
    /// Only what can run.
    pub live: Parsed,
    /// The names of the overrides that it had.
    pub overrides: Vec<String>,
}

impl Draft {
    pub fn new(variant: Option<String>, mut text: Spliced, settings: &[Setting]) -> Result<Self> {
        limits::check_expansion(&text)?;
        let mut declared = Parsed::new(&text)?;
        let overrides: Vec<_> = declared.module.overrides.iter().filter_map(|(_, found)| found.name.clone()).collect();
        if !overrides.is_empty() {
            text = overrides::resolve(&text, &declared, settings)?;
            declared = Parsed::new(&text)?;
        }
        limits::check_types(&declared.module, &text)?;
        let live = prune::run(&declared, &text)?;
        Ok(Self { variant, text, declared, live, overrides })
    }
}
