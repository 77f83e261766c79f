//! The settings of `TERCET_DRIVER`, which make the driver at hand stand in for another.

use super::Workaround;

const EXTENSION_PREFIXES: [&str; 3] = ["GL_", "EGL_", "VK_"];

/// What a user has said in place of the driver.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    workarounds: Vec<(Workaround, bool)>,
    hidden_extensions: Vec<String>,
}

/// An item of `TERCET_DRIVER` that means nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct OverridesError(String);

impl Overrides {
    /// Whether to act as though the driver lacked the extension, which is named in full: `VK_EXT_robustness2`.
    pub fn hides(&self, extension: &str) -> bool {
        self.hidden_extensions.iter().any(|hidden| hidden == extension)
    }

    pub(super) fn workaround(&self, workaround: Workaround) -> Option<bool> {
        self.workarounds.iter().rfind(|(named, _)| *named == workaround).map(|&(_, is_on)| is_on)
    }
}

impl std::str::FromStr for Overrides {
    type Err = OverridesError;

    fn from_str(items: &str) -> Result<Self, OverridesError> {
        let mut overrides = Self::default();
        for item in items.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let (name, is_on) = item.strip_prefix('-').map_or((item, true), |name| (name, false));
            if let Some(&workaround) = Workaround::ALL.iter().find(|known| known.name() == name) {
                overrides.workarounds.push((workaround, is_on));
            } else if !is_on && EXTENSION_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
                overrides.hidden_extensions.push(name.to_owned());
            } else {
                return Err(OverridesError(format!("`{item}` is no workaround or extension")));
            }
        }
        Ok(overrides)
    }
}
