//! Keeps what was made on a device for one draw while later draws can use it.

use crate::Drawn;
use tercet::{Device, Resource};

/// Resources to destroy together.
#[derive(Default)]
pub(super) struct Owned(Vec<Destroy>);

type Destroy = Box<dyn FnOnce(&mut Device)>;

impl Owned {
    pub fn keep<R: Resource + 'static>(&mut self, resource: R) -> R {
        self.0.push(Box::new(move |device| drop(device.destroy(resource))));
        resource
    }

    pub fn destroy(self, device: &mut Device) {
        self.0.into_iter().rev().for_each(|destroy| destroy(device));
    }
}

/// The most recently used entry is the last.
pub(super) struct Cache<K, V>(Vec<(K, V, Owned)>);

impl<K: PartialEq, V: Clone> Cache<K, V> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn get(
        &mut self,
        device: &mut Device,
        key: K,
        make: impl FnOnce(&mut Device, &mut Owned) -> Drawn<V>,
    ) -> Drawn<V> {
        let (value, owned) = match self.0.iter().position(|(known, ..)| *known == key) {
            Some(at) => {
                let (_, value, owned) = self.0.remove(at);
                (value, owned)
            }
            None => {
                let mut owned = Owned::default();
                match make(device, &mut owned) {
                    Ok(value) => (value, owned),
                    Err(error) => {
                        owned.destroy(device);
                        return Err(error);
                    }
                }
            }
        };
        self.0.push((key, value.clone(), owned));
        Ok(value)
    }

    /// Destroys all but the `count` most recent entries.
    pub fn trim(&mut self, device: &mut Device, count: usize) {
        let excess = self.0.len().saturating_sub(count);
        self.0.drain(..excess).for_each(|(.., owned)| owned.destroy(device));
    }
}
