//! The format of the lock file, which keeps parameters where they are as a material changes.

use super::Table;
use super::allocate::Footprint;
use crate::diagnostic::{Diagnostic, Result};
use crate::input::normalize;
use crate::limits::UNIFORM_BYTES;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, fs};

const VERSION: u32 = 1;

/// Where the parameters of some materials have been placed. It displays as the text of a lock file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SlotLock {
    /// By stem, or for materials that share one, by path from the lock's folder: `cave/rock`, `./rock`.
    pub(crate) materials: BTreeMap<String, Places>,
}

/// By `variable.member`.
pub(crate) type Places = BTreeMap<String, Place>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Place {
    pub(super) block: String,
    #[serde(rename = "type")]
    pub(super) wgsl: String,
    /// In bytes: of its start, or of each component if it is spread.
    pub(super) offsets: Vec<u32>,
}

/// The first of `components` if they are in one aligned run; otherwise all of them.
pub(super) fn starts(components: &[u32], footprint: Footprint) -> Vec<u32> {
    let Some(&first) = components.first() else { return Vec::new() };
    let is_run = components.iter().copied().eq(first..first + footprint.components());
    if is_run && first.is_multiple_of(footprint.alignment()) { vec![first] } else { components.to_vec() }
}

/// The variable and the member of `variable.member`.
pub(super) fn split_path(path: &str) -> (&str, &str) {
    path.split_once('.').unwrap_or(("", path))
}

impl SlotLock {
    /// The compiler reads the files of this name in a shader's folder and the folders above it.
    pub const FILE_NAME: &str = "slots.lock";

    /// Reads a lock file. One that does not exist yet is empty.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        read_text(path)?.map_or(Ok(Self::default()), |text| Self::parse(path, &text))
    }

    pub(super) fn parse(path: &Path, text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Body {
            #[serde(rename = "version")]
            _version: u32,
            #[serde(default)]
            materials: BTreeMap<String, Places>,
        }
        let text = &normalize(text);
        let error = |message: String| Diagnostic::error("lock", message).in_file(path);
        let damaged = |cause: toml::de::Error| error(format!("this is not a slot lock: {cause}"));
        let Header { version } = toml::from_str(text).map_err(damaged)?;
        if version != VERSION {
            return Err(error(format!("the slot lock has version {version}, and this Tercet reads version {VERSION}")));
        }
        let Body { mut materials, .. } = toml::from_str(text).map_err(damaged)?;
        for (material, places) in &mut materials {
            for (parameter, place) in places {
                if let Some(fault) = fault(parameter, place) {
                    let message = format!("in the table `{material}`, `{parameter}` {fault}");
                    return Err(error(message).help("mend the line, or delete it to let the parameter move"));
                }
                place.wgsl = spelled_out(&place.wgsl);
            }
        }
        Ok(Self { materials })
    }
}

/// `None` if there is nothing at `path`.
pub(super) fn read_text(path: &Path) -> Result<Option<String>> {
    if !path.is_symlink() && !path.exists() {
        return Ok(None);
    }
    if !path.is_file() {
        let message = match fs::read_link(path) {
            Ok(target) => format!("the slot lock is a link to `{}`, where there is no file", target.display()),
            Err(_) => "the slot lock is not a file".into(),
        };
        return Err(Diagnostic::error("lock", message).in_file(path).help("restore it, or remove it to start afresh"));
    }
    fs::read_to_string(path).map(Some).map_err(|error| Diagnostic::io("read", path, &error))
}

/// What is wrong with a line, whatever the shader says.
fn fault(parameter: &str, Place { offsets, .. }: &Place) -> Option<String> {
    let (variable, member) = split_path(parameter);
    if variable.is_empty() || member.is_empty() {
        return Some("is not of the form `variable.member`".into());
    }
    if offsets.is_empty() {
        return Some("has no offset".into());
    }
    let offset = offsets.iter().find(|&&offset| !offset.is_multiple_of(4) || offset >= UNIFORM_BYTES)?;
    Some(format!("has the offset {offset}, which is not a multiple of 4 within a uniform"))
}

/// A type as reflection writes it, in whichever way WGSL lets it be written.
fn spelled_out(wgsl: &str) -> String {
    let wgsl: String = wgsl.split_whitespace().collect();
    let wgsl = wgsl.replace(",>", ">");
    let mut spelled = String::new();
    for piece in wgsl.split_inclusive(['<', '>', ',']) {
        let word = piece.trim_end_matches(['<', '>', ',']);
        spelled += &match word.as_bytes() {
            [b'v', b'e', b'c', b'2'..=b'4', scalar @ (b'f' | b'i' | b'u')]
            | [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4', scalar @ b'f'] => {
                format!("{}<{}32>", &word[..word.len() - 1], char::from(*scalar))
            }
            [b'0'..=b'9', ..] => word.trim_end_matches(['i', 'u']).to_owned(),
            _ => word.to_owned(),
        };
        spelled += &piece[word.len()..].replace(',', ", ");
    }
    spelled
}

impl fmt::Display for SlotLock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# Where Tercet has placed each material's parameters. Commit this file.\nversion = {VERSION}")?;
        let quoted = |text: &str| serde_json::Value::from(text);
        for (material, places) in &self.materials {
            writeln!(f, "\n[materials.{}]", quoted(material))?;
            for (path, Place { block, wgsl, offsets }) in places {
                let (path, block, wgsl) = (quoted(path), quoted(block), quoted(wgsl));
                writeln!(f, "{path} = {{ block = {block}, type = {wgsl}, offsets = {offsets:?} }}")?;
            }
        }
        Ok(())
    }
}

impl Table {
    pub fn places(&self) -> Places {
        let mut places = Places::new();
        for block in &self.blocks {
            for parameter in block.parameters.iter().filter(|parameter| !parameter.components.is_empty()) {
                let starts = starts(&parameter.components, parameter.footprint());
                let offsets = starts.iter().map(|component| component * 4).collect();
                let place = Place { block: block.variable.name.clone(), wgsl: parameter.member.wgsl.clone(), offsets };
                places.insert(parameter.path.clone(), place);
            }
        }
        places
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_type_has_one_spelling() {
        for (written, spelled) in [
            ("vec3f", "vec3<f32>"),
            (" vec2< u32 , >", "vec2<u32>"),
            ("mat4x3f", "mat4x3<f32>"),
            ("array<array<vec4i,2u>,16,>", "array<array<vec4<i32>, 2>, 16>"),
            ("array<Größe, 2>", "array<Größe, 2>"),
            ("vec3fs", "vec3fs"),
        ] {
            assert_eq!(super::spelled_out(written), spelled);
        }
    }
}
