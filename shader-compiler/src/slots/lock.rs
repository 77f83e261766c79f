//! The lock file, which keeps parameters where they are as a material changes.

use super::allocate::Footprint;
use super::place::ROWS;
use super::{Block, Parameter, Table};
use crate::diagnostic::{Diagnostic, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

const VERSION: u32 = 1;

/// Where the parameters of some materials have been placed. It displays as the text of a lock file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SlotLock {
    pub(crate) materials: BTreeMap<String, Places>,
}

/// By `variable.member`.
pub(crate) type Places = BTreeMap<String, Place>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Place {
    block: String,
    #[serde(rename = "type")]
    wgsl: String,
    /// In bytes: of its start, or of each component if it is spread.
    offsets: Vec<u32>,
}

/// The first of `components` if they are in one aligned run; otherwise all of them.
pub(super) fn starts(components: &[u32], footprint: Footprint) -> Vec<u32> {
    let Some(&first) = components.first() else { return Vec::new() };
    let is_run = components.iter().copied().eq(first..first + footprint.components());
    if is_run && first.is_multiple_of(footprint.alignment()) { vec![first] } else { components.to_vec() }
}

impl SlotLock {
    /// The compiler reads the file of this name in the folder that `package::` means.
    pub const FILE_NAME: &str = "slots.lock";

    /// Reads a lock file. One that does not exist yet is empty.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        #[derive(Deserialize)]
        struct Body {
            #[serde(default)]
            materials: BTreeMap<String, Places>,
        }
        let path = path.as_ref();
        let text = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Self::default()),
            other => other.map_err(|error| Diagnostic::io("read", path, &error))?,
        };
        let error = |message: String| Diagnostic::error("lock", message).in_file(path);
        let damaged = |cause: toml::de::Error| error(format!("this is not a slot lock: {cause}"));
        let Header { version } = toml::from_str(&text).map_err(damaged)?;
        if version != VERSION {
            return Err(error(format!("the slot lock has version {version}, and this Tercet reads version {VERSION}")));
        }
        Ok(Self { materials: toml::from_str::<Body>(&text).map_err(damaged)?.materials })
    }
}

/// The components that `kept` records for a parameter of this block. One whose type has changed counts as new, so that it
/// cannot grow over its neighbours.
pub(super) fn components(kept: &Places, block: &Block, parameter: &Parameter) -> Option<Vec<u32>> {
    let is_same = |place: &&Place| place.block == block.variable.name && place.wgsl == parameter.member.wgsl;
    let place = kept.get(&parameter.path).filter(is_same)?;
    place.offsets.iter().map(|&offset| (offset < ROWS * 16).then_some(offset / 4)).collect()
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

pub(crate) fn check_lock(locked: &Places, material: &str, table: &Table) -> Result<()> {
    let places = table.places();
    let Some(path) = places.keys().chain(locked.keys()).find(|&path| places.get(path) != locked.get(path)) else {
        return Ok(());
    };
    let describe = |place: Option<&Place>| match place {
        Some(Place { block, wgsl, offsets }) => format!("a `{wgsl}` at bytes {offsets:?} of `{block}`"),
        None => "absent".into(),
    };
    let (was, is) = (describe(locked.get(path)), describe(places.get(path)));
    let member = table.parameters().find(|parameter| parameter.path == *path).map(|parameter| &parameter.member);
    let location =
        member.or(table.blocks.first().map(|block| &block.variable)).and_then(|member| member.location.clone());
    Err(Diagnostic::error("lock", format!("the slots of `{material}` are locked, and `{path}` has changed"))
        .at(location, "")
        .note(format_args!("in the lock it is {was}; now it is {is}"))
        .help("to accept the change, run `tercet slots --write-lock` and commit the lock file"))
}
