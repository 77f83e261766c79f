//! A scene's parameters by name.

use crate::Scene;
use anyhow::{Result, anyhow, bail};
use tercet::Setting;
use tercet::reflect::{SettingError, nearest};

/// Reads `NAME=VALUE`. A lone `inf` is let through, for the parameters whose range has no end.
pub fn parse(text: &str) -> Result<Setting, SettingError> {
    match text.split_once('=') {
        Some((name, value)) if value.trim().parse() == Ok(f64::INFINITY) && value.contains(['i', 'I']) => {
            Ok(Setting::new(name.trim(), [f64::INFINITY]))
        }
        _ => text.parse(),
    }
}

/// Writes what [`parse`] reads, with no more digits than an `f32` has.
pub fn print(setting: &Setting) -> String {
    // A large integer is no `f32`.
    let number = |&value: &f64| if value.fract() == 0.0 { value.to_string() } else { (value as f32).to_string() };
    format!("{}={}", setting.name, setting.values.iter().map(number).collect::<Vec<_>>().join(","))
}

/// Reads a moment in a scene.
pub fn seconds(text: &str) -> Result<f64> {
    text.parse().ok().filter(|seconds: &f64| seconds.is_finite()).ok_or_else(|| anyhow!("give a finite number"))
}

/// The value of every parameter, named as `set.parameter`.
pub fn snapshot(scene: &mut dyn Scene) -> Vec<Setting> {
    let mut settings = Vec::new();
    for (title, set) in scene.parameters() {
        for field in set.fields() {
            let name = format!("{title}.{}", field.short_name());
            settings.extend(set.get(&field.name).map(|values| Setting::new(name, values)));
        }
    }
    settings
}

/// Sets parameters, each named by itself or as `set.parameter`.
pub fn apply(scene: &mut dyn Scene, settings: &[Setting]) -> Result<()> {
    let mut sets = scene.parameters();
    let fields = |(index, (title, set)): (usize, &(&'static str, &mut dyn tercet::Parameters))| {
        let title = *title;
        set.fields().into_iter().map(move |field| (index, title, field))
    };
    let known: Vec<_> = sets.iter().enumerate().flat_map(fields).collect();
    for Setting { name, values, .. } in settings {
        let (set, bare) = name.rsplit_once('.').map_or((None, name.as_str()), |(set, bare)| (Some(set), bare));
        // A shader writes its switches in capitals.
        let named = || known.iter().filter(|(_, _, field)| field.short_name().eq_ignore_ascii_case(bare));
        let mut found = named().filter(|(_, title, _)| set.is_none_or(|set| set == *title));
        match (found.next(), found.next()) {
            (Some(&(index, _, field)), None) => sets[index].1.set(&field.name, values)?,
            (Some((_, first, _)), Some((_, second, _))) => {
                bail!("`{name}` could be `{first}.{bare}` or `{second}.{bare}`; give one of those")
            }
            _ => {
                let elsewhere = named().next().map(|(_, title, field)| format!("{title}.{}", field.short_name()));
                match elsewhere.as_deref().or_else(|| nearest(bare, known.iter().map(|(.., field)| field.short_name())))
                {
                    Some(nearest) => bail!("this scene has no parameter `{name}`; did you mean `{nearest}`?"),
                    // A page has no flags.
                    None if cfg!(target_family = "wasm") => {
                        let names: Vec<_> = known.iter().map(|(.., field)| field.short_name()).collect();
                        bail!("this scene has no parameter `{name}`; it has {}", names.join(", "))
                    }
                    None => bail!("this scene has no parameter `{name}`; `--parameters` lists them"),
                }
            }
        }
    }
    Ok(())
}

/// Applies the preset of this name, if any, and then `settings`.
pub fn start(scene: &mut dyn Scene, preset: Option<&str>, settings: &[Setting]) -> Result<()> {
    if let Some(name) = preset {
        let presets = scene.presets();
        let preset = presets.iter().find(|preset| preset.name == name).ok_or_else(|| {
            let names: Vec<_> = presets.iter().map(|preset| preset.name).collect();
            anyhow!("this scene has no preset `{name}`; it has [{}]", names.join(", "))
        })?;
        apply(scene, &preset.settings)?;
    }
    apply(scene, settings)
}
