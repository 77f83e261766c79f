//! The page's address: what its query asks the demo to show, and the query that shows the same again.

use anyhow::{Context, Result};
use tercet::reflect::nearest;
use tercet::{BACKENDS, BackendKind, DeviceDesc};
use tercet_demo::window::{Choices, Start, api_name};
use tercet_demo::{Entry, SCENES, settings};

const KEYS: [&str; 6] = ["backend", "compare", "scene", "time", "preset", "set"];

/// The keys and values of a query, in order.
pub struct Query(pub Vec<(String, String)>);

impl Query {
    /// An empty value is as none.
    fn values(&self, key: &'static str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(name, value)| name == key && !value.is_empty()).map(|(_, value)| value.as_str())
    }

    /// Of several values, the last counts.
    fn read<T>(&self, key: &'static str, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
        let value = self.values(key).last();
        value.map(|value| parse(value).with_context(|| format!("`{key}={value}`"))).transpose()
    }

    pub fn start(&self) -> Result<Start> {
        Ok(Start {
            device: DeviceDesc::new(),
            backend: self.read("backend", backend)?,
            scene: self.read("scene", Entry::named)?.unwrap_or(&SCENES[0]),
            size: [1, 1],
            time: self.read("time", settings::seconds)?,
            preset: self.values("preset").last().map(str::to_owned),
            settings: self.values("set").map(settings::parse).collect::<Result<_, _>>().context("`set`")?,
        })
    }

    pub fn compared(&self) -> Result<Option<BackendKind>> {
        self.read("compare", backend)
    }

    /// What to say of keys that mean nothing here. They stop nothing, since sites add their own to a link.
    pub fn notice(&self) -> Option<String> {
        let unknown = self.0.iter().map(|(key, _)| key).filter(|key| !KEYS.contains(&key.as_str()));
        let sentence = |key: &String| match nearest(key, KEYS) {
            Some(nearest) => format!("`{key}` in the address means nothing here; did you mean `{nearest}`?\n"),
            None => format!("`{key}` in the address means nothing here.\n"),
        };
        let sentences: String = unknown.map(sentence).collect();
        (!sentences.is_empty()).then(|| format!("{sentences}The address takes {}.", KEYS.join(", ")))
    }
}

/// Takes the API's name, as in `webgl2`, or the backend's.
fn backend(text: &str) -> Result<BackendKind> {
    let plain = |name: &str| name.replace(' ', "").to_ascii_lowercase();
    let is_named = |backend: &BackendKind| [api_name(*backend), backend.name()].map(plain).contains(&plain(text));
    let found = BACKENDS.iter().copied().find(is_named);
    found.context("a browser has WebGPU, WebGL 2 and WebGL 1; give `webgpu`, `webgl2` or `webgl1`")
}

/// Names and numbers need no escapes.
pub fn query(choices: &Choices) -> String {
    let mut pairs = vec![format!("scene={}", choices.scene)];
    pairs.extend(choices.backend.map(|backend| format!("backend={backend}")));
    pairs.extend(choices.compared.map(|backend| format!("compare={backend}")));
    pairs.extend(choices.time.map(|time| format!("time={}", (time * 1e3).round() / 1e3)));
    pairs.extend(choices.settings.iter().map(|setting| format!("set={}", settings::print(setting))));
    pairs.join("&")
}
