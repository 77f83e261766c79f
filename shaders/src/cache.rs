//! GPU objects that an effect makes when it first needs them.

use tercet::{Device, Error, Group, GroupDesc, Pipeline, PipelineDesc, Resource, Texture, TextureDesc};

/// A pipeline for each variant that has been drawn.
pub(crate) type PipelineCache<V> = Cache<V, Pipeline>;
/// A bind group that is made again when its key, the handles in it, changes.
pub(crate) type GroupCache<K> = Cache<K, Group>;
/// A texture that is made again when its size changes.
pub(crate) type TextureCache = Cache<[u32; 3], Texture>;

pub(crate) struct Cache<K, R>(Vec<(K, R)>);

impl<K, R> Default for Cache<K, R> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: PartialEq, R: Resource> Cache<K, R> {
    fn get_or_create(&mut self, key: K, create: impl FnOnce() -> Result<R, Error>) -> Result<R, Error> {
        if let Some((_, resource)) = self.0.iter().find(|(known, _)| *known == key) {
            return Ok(*resource);
        }
        let resource = create()?;
        self.0.push((key, resource));
        Ok(resource)
    }

    fn keep_only(&mut self, device: &mut Device, key: &K) -> Result<(), Error> {
        self.0.extract_if(.., |(known, _)| known != key).try_for_each(|(_, stale)| device.destroy(stale))
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        self.0.into_iter().try_for_each(|(_, resource)| device.destroy(resource))
    }
}

impl<V: PartialEq> PipelineCache<V> {
    pub fn get(&mut self, device: &mut Device, key: V, desc: impl FnOnce() -> PipelineDesc) -> Result<Pipeline, Error> {
        self.get_or_create(key, || device.create_pipeline(desc()))
    }
}

impl<K: PartialEq> GroupCache<K> {
    pub fn get(&mut self, device: &mut Device, key: K, desc: impl FnOnce() -> GroupDesc) -> Result<Group, Error> {
        self.keep_only(device, &key)?;
        self.get_or_create(key, || device.create_group(desc()))
    }
}

impl TextureCache {
    pub fn get(&mut self, device: &mut Device, desc: TextureDesc) -> Result<Texture, Error> {
        self.keep_only(device, &desc.size)?;
        self.get_or_create(desc.size, || device.create_texture(desc))
    }
}
