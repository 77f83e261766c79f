//! Rebuilds every resource on a new backend, after a loss or to change API.

use super::{Device, Driver, Held};
use crate::backend::{BackendError, OpenBackend, Resource, Submission, TexelBox, null};
use crate::error::Checked;
use crate::resources::{GroupRecord, Pool, Resources, Retained};
use crate::validate::Checker;
use crate::validate::commands::{Discards, transfer};
use crate::validate::desc::{buffer, group, limits, texture};
use crate::{Buffer, Error, Texture, WindowHandle};
use std::mem::replace;
use std::sync::Arc;

/// What came back as zeros when a device was recovered. Everything else is as it was.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recovery {
    /// Buffers that were not retained, or that shaders can write.
    pub buffers: Vec<Buffer>,
    /// Textures that were not retained, that the GPU draws, stores or copies to, or in which part of a generated level
    /// was overwritten.
    pub textures: Vec<Texture>,
}

impl Device {
    #[doc(hidden)]
    pub fn first_window_handle(&self) -> Option<Arc<dyn WindowHandle>> {
        self.resources.windows.iter().next().map(|(_, record)| record.desc.handle.clone())
    }

    /// Gives the first window another handle, and returns the one that it had.
    fn replace_first_window(&mut self, handle: Option<Arc<dyn WindowHandle>>) -> Option<Arc<dyn WindowHandle>> {
        let (_, record) = self.resources.windows.iter_mut().next()?;
        Some(replace(&mut record.desc.handle, handle?))
    }

    /// Lets go of what would stand in a new backend's way.
    ///
    /// That is every surface, since a window takes one at a time. A lost backend goes too: Direct3D 12 opens no device
    /// while a removed one exists. One that works is kept, so that a move that fails can leave the device as it was.
    #[doc(hidden)]
    pub fn release_for_move(&mut self) {
        let is_lost = self.driver.backend.get().finish() == Err(BackendError::DeviceLost);
        self.detach_windows();
        if is_lost {
            self.driver.backend = null::lost(self.driver.caps.clone());
        }
    }

    /// Gives each window a surface, if it is due one and has none.
    #[doc(hidden)]
    #[track_caller]
    pub fn attach_windows(&mut self) -> Result<(), Error> {
        for (window, record) in self.resources.windows.iter_mut().filter(|(_, record)| !record.attached) {
            self.driver.sync_window(window, record)?;
        }
        Ok(())
    }

    fn detach_windows(&mut self) {
        for (window, record) in self.resources.windows.iter_mut() {
            self.driver.detach_window(window, record);
        }
    }

    /// Follows `release_for_move`. On an error the device is as that left it.
    #[doc(hidden)]
    #[track_caller]
    pub fn move_to(
        &mut self,
        backend: OpenBackend,
        held: Option<Held>,
        first_window: Option<Arc<dyn WindowHandle>>,
    ) -> Result<Recovery, Error> {
        let old_driver = replace(&mut self.driver, Driver::new(backend, held));
        let old_window = self.replace_first_window(first_window);
        let old_pipelines = (self.resources.pipelines.clone(), self.resources.compute_pipelines.clone());
        let moved = self.rebuild();
        if moved.is_err() {
            self.detach_windows();
            self.replace_first_window(old_window);
            self.driver = old_driver;
            (self.resources.pipelines, self.resources.compute_pipelines) = old_pipelines;
        }
        let recovery = moved?;

        for &buffer in &recovery.buffers {
            let record = self.resources.buffers.get_mut(buffer)?;
            record.contents.fill(0);
            if let Some(blocks) = &mut record.blocks {
                blocks.write(0..u32::MAX, &|_| {});
            }
        }
        for &texture in &recovery.textures {
            let record = self.resources.textures.get_mut(texture)?;
            record.retained = Retained::new(&record.desc);
        }
        self.readbacks = Pool::default();
        (self.discards, self.queue.discards) = Default::default();
        self.queue.timers.clear();
        Ok(recovery)
    }

    #[track_caller]
    fn rebuild(&mut self) -> Result<Recovery, Error> {
        let buffers = rebuild_buffers(&mut self.driver, &self.resources)?;
        let textures = rebuild_textures(&mut self.driver, &self.resources)?;
        rebuild_bindings(&mut self.driver, &self.resources)?;
        self.rebuild_pipelines(|_| true)?;
        self.attach_windows()?;
        Ok(Recovery { buffers, textures })
    }
}

/// Returns those that the user must fill again.
fn rebuild_buffers(driver: &mut Driver, resources: &Resources) -> Checked<Vec<Buffer>> {
    let mut emptied = Vec::new();
    for (buffer, record) in resources.buffers.iter() {
        let desc = &record.desc;
        buffer::validate(desc, &driver.caps)?;
        driver.create_buffer(buffer, desc)?;
        if record.contents.is_empty() || desc.storage {
            emptied.push(buffer);
        } else {
            driver.call(&desc.label, |backend| backend.write_buffer(buffer, 0, &record.contents))?;
        }
    }
    Ok(emptied)
}

/// Returns those that the user must fill again.
fn rebuild_textures(driver: &mut Driver, resources: &Resources) -> Checked<Vec<Texture>> {
    let mut emptied = Vec::new();
    for (texture, record) in resources.textures.iter() {
        let desc = &record.desc;
        driver.check_texture(desc)?;
        driver.create_texture(texture, desc)?;
        let Some(retained) = &record.retained else {
            let mut of_windows = resources.windows.iter().flat_map(|(_, window)| window.textures.all());
            if !of_windows.any(|of_window| of_window == texture) {
                emptied.push(texture);
            }
            continue;
        };
        let write = |driver: &mut Driver, level, bytes: &[u8]| {
            let all = TexelBox { texture, level, origin: [0; 3], size: desc.level_size(level) };
            match bytes {
                [] => Ok(()),
                _ => driver.write_texture(desc, all, bytes),
            }
        };
        if let Some(source) = retained.mipmap_source() {
            write(driver, 0, source)?;
            let step = transfer::mipmaps(texture, resources, &driver.caps, &mut Discards::default())?;
            driver.call(&desc.label, |backend| backend.submit(Submission { steps: step.as_slice(), presents: &[] }))?;
        }
        for (level, bytes) in retained.later_writes() {
            write(driver, level, bytes)?;
        }
    }
    Ok(emptied)
}

fn rebuild_bindings(driver: &mut Driver, resources: &Resources) -> Checked {
    for (sampler, desc) in resources.samplers.iter() {
        texture::validate_sampler(desc, &driver.caps)?;
        driver.call(&desc.label, |backend| backend.create_sampler(sampler, desc))?;
    }
    // Layouts outlive their users, so one that does not fit is left for those to report.
    for (layout, entries) in resources.layouts.iter() {
        if limits::bindings(entries, Checker::new("", &driver.caps)).is_ok() {
            driver.call("a group's layout", |backend| backend.create_layout(layout, entries))?;
        }
    }
    for (group, GroupRecord { info, .. }) in resources.groups.iter() {
        // One that holds a destroyed resource can never be bound again.
        if !info.resources.iter().all(|resource| is_alive(*resource, resources)) {
            continue;
        }
        let entries = resources.layouts.get(info.layout)?;
        match limits::bindings(entries, Checker::new(&info.label, &driver.caps)) {
            Err(_) if resources.implicit_groups.get(&info.layout) == Some(&group) => continue,
            fits => fits?,
        }
        for (resource, entry) in info.resources.iter().zip(entries) {
            group::supported(*resource, entry.kind, resources, Checker::new(&info.label, &driver.caps))?;
        }
        driver.call(&info.label, |backend| backend.create_group(group, info))?;
    }
    Ok(())
}

fn is_alive(resource: Resource, resources: &Resources) -> bool {
    match resource {
        Resource::Absent | Resource::Recorded => true,
        Resource::Buffer { buffer, .. } => resources.buffers.find(buffer).is_some(),
        Resource::Texture { texture, .. } => resources.textures.find(texture).is_some(),
        Resource::Sampler(sampler) => resources.samplers.find(sampler).is_some(),
    }
}
