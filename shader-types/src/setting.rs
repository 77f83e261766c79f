//! `NAME=VALUE`, as people type it after `--set`.

use std::str::FromStr;

/// A value for a switch, an override or a uniform.
///
/// ```
/// # use tercet_shader_types::Setting;
/// let setting: Setting = "u.lights[1].color=1, 0.5, 0".parse()?;
/// assert_eq!(setting, Setting::new("u.lights[1].color", [1.0, 0.5, 0.0]));
/// # Ok::<(), tercet_shader_types::SettingError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Setting {
    /// What it sets.
    pub name: String,
    /// Its numbers. A boolean is 0 or 1.
    pub values: Vec<f64>,
}

/// Why text is not a [`Setting`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingError {
    /// The name or the `=` is missing.
    #[error("`{0}` is not of the form NAME=VALUE")]
    Form(String),
    /// A part of the value is neither a number nor a boolean.
    #[error("`{0}` is not a finite number, `true` or `false`; separate several numbers with commas")]
    Number(String),
}

impl Setting {
    /// A setting of `name` to `values`.
    pub fn new(name: impl Into<String>, values: impl Into<Vec<f64>>) -> Self {
        Self { name: name.into(), values: values.into() }
    }

    /// Reads comma-separated numbers and booleans.
    #[doc(hidden)]
    pub fn parse_values(text: &str) -> Result<Vec<f64>, SettingError> {
        text.split(',')
            .map(str::trim)
            .map(|part| number(part).ok_or_else(|| SettingError::Number(part.into())))
            .collect()
    }
}

/// Takes WGSL's suffixes and hexadecimal integers too, since people copy values from their shaders.
fn number(text: &str) -> Option<f64> {
    let lower = text.to_ascii_lowercase();
    let value = match lower.as_str() {
        "true" => 1.0,
        "false" => 0.0,
        other => match other.strip_prefix("0x") {
            Some(hex) => u32::from_str_radix(hex.strip_suffix(['u', 'i']).unwrap_or(hex), 16).ok()?.into(),
            None => other.strip_suffix(['f', 'u', 'i']).unwrap_or(other).parse().ok()?,
        },
    };
    f64::is_finite(value).then_some(value)
}

impl FromStr for Setting {
    type Err = SettingError;

    fn from_str(text: &str) -> Result<Self, SettingError> {
        match text.split_once('=') {
            Some((name, value)) if !name.trim().is_empty() => Ok(Self::new(name.trim(), Self::parse_values(value)?)),
            _ => Err(SettingError::Form(text.into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn values_are_read_as_people_type_them() {
        let setting: Setting = " tint = 1, -.5,2e1, TRUE, false, 3u, 0.25f, 0xFFu ".parse().unwrap();
        assert_eq!(setting, Setting::new("tint", [1.0, -0.5, 20.0, 1.0, 0.0, 3.0, 0.25, 255.0]));
    }

    #[test]
    fn mistakes_are_named() {
        assert_eq!("tint".parse::<Setting>(), Err(SettingError::Form("tint".into())));
        assert_eq!("=1".parse::<Setting>(), Err(SettingError::Form("=1".into())));
        for bad in ["", "nan", "inf", "1e999", "1 2", "red"] {
            assert_eq!(format!("a={bad}").parse::<Setting>(), Err(SettingError::Number(bad.into())));
        }
    }

    proptest! {
        #[test]
        fn any_text_gives_finite_numbers_or_an_error(text in r"\PC{0,4}=?([-+0-9a-fxuin., é=]|true){0,12}") {
            if let Ok(setting) = text.parse::<Setting>() {
                prop_assert!(!setting.name.is_empty() && setting.values.iter().all(|value| value.is_finite()));
            }
        }

        #[test]
        fn printed_numbers_come_back(values in prop::collection::vec(-1e30..1e30f64, 1..6)) {
            let text: Vec<_> = values.iter().map(f64::to_string).collect();
            prop_assert_eq!(Setting::parse_values(&text.join(",")), Ok(values));
        }
    }
}
