//! GPU objects that an effect makes when it first needs them.

use tercet::{Device, Error, Group, GroupDesc, Pipeline, PipelineDesc};

/// A bind group that is made again when its key, the handles in it, changes.
pub(crate) struct GroupCache<K>(Option<(K, Group)>);

impl<K> Default for GroupCache<K> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K: PartialEq> GroupCache<K> {
    pub fn get(&mut self, device: &mut Device, key: K, desc: impl FnOnce() -> GroupDesc) -> Result<Group, Error> {
        if let Some((_, stale)) = self.0.take_if(|(known, _)| *known != key) {
            device.destroy(stale)?;
        }
        match &self.0 {
            Some((_, group)) => Ok(*group),
            None => Ok(self.0.insert((key, device.create_group(desc())?)).1),
        }
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        self.0.map_or(Ok(()), |(_, group)| device.destroy(group))
    }
}

/// A pipeline for each variant that has been drawn.
pub(crate) struct PipelineCache<V>(Vec<(V, Pipeline)>);

impl<V> Default for PipelineCache<V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<V: PartialEq> PipelineCache<V> {
    pub fn get(&mut self, device: &mut Device, key: V, desc: impl FnOnce() -> PipelineDesc) -> Result<Pipeline, Error> {
        if let Some((_, pipeline)) = self.0.iter().find(|(known, _)| *known == key) {
            return Ok(*pipeline);
        }
        let pipeline = device.create_pipeline(desc())?;
        self.0.push((key, pipeline));
        Ok(pipeline)
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        self.0.into_iter().try_for_each(|(_, pipeline)| device.destroy(pipeline))
    }
}
