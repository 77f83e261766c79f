//! The driver's compiled pipelines, kept on disk between runs.
//!
//! Drivers have crashed on damaged data and on another version's, so the file has a header of our own that names the
//! driver and holds a checksum. A file that does not match is ignored, and replaced.

use crate::convert::OrBackend;
use crate::device::{Gpu, Owned};
use ash::vk;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tercet_renderer_core::backend::BackendResult;

/// The last byte is the version of the file's format.
const MAGIC: &[u8] = b"TERCETVK\x01";
/// Programs often end without dropping their device, so the file is also written once new pipelines stop coming.
const QUIET_SUBMISSIONS: u32 = 120;

pub struct PipelineCache {
    stored: Option<(Owned<vk::PipelineCache>, PathBuf)>,
    /// Submissions since a pipeline was made, if it is not yet on disk.
    unsaved_for: Option<u32>,
}

impl PipelineCache {
    pub fn open(gpu: &Arc<Gpu>, folder: Option<&Path>) -> BackendResult<Self> {
        let Some(folder) = folder else { return Ok(Self { stored: None, unsaved_for: None }) };
        let driver = &gpu.physical.properties;
        let path = folder.join(format!("vulkan-{:04x}-{:04x}.cache", driver.vendor_id, driver.device_id));
        let file = fs::read(&path).unwrap_or_default();
        let info = vk::PipelineCacheCreateInfo::default().initial_data(strip_header(driver, &file).unwrap_or_default());
        // SAFETY: the data is empty, or its checksum says that it is what this driver wrote.
        let cache = gpu.own(unsafe { gpu.device.create_pipeline_cache(&info, None) })?;
        Ok(Self { stored: Some((cache, path)), unsaved_for: None })
    }

    /// Notes that a pipeline is being added.
    pub fn mark_unsaved(&mut self) {
        self.unsaved_for = Some(0);
    }

    pub fn raw(&self) -> vk::PipelineCache {
        self.stored.as_ref().map_or(vk::PipelineCache::null(), |(cache, _)| cache.raw)
    }

    pub fn count_submission(&mut self) {
        self.unsaved_for = self.unsaved_for.map(|count| count + 1);
        if self.unsaved_for == Some(QUIET_SUBMISSIONS) {
            self.save();
        }
    }

    fn save(&mut self) {
        if self.unsaved_for.take().is_none() {
            return;
        }
        let Some((cache, path)) = &self.stored else { return };
        if let Err(error) = write(cache, path) {
            log::warn!("the pipeline cache {} was not written: {error}", path.display());
        }
    }
}

impl Drop for PipelineCache {
    fn drop(&mut self) {
        self.save();
    }
}

fn write(cache: &Owned<vk::PipelineCache>, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let gpu = cache.gpu();
    // SAFETY: the cache is live.
    let data = unsafe { gpu.device.get_pipeline_cache_data(cache.raw) }.or_backend()?;
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let temporary = path.with_extension(format!("{}.tmp", std::process::id()));
    let file = add_header(&gpu.physical.properties, &data);
    let written = fs::write(&temporary, file).and_then(|()| fs::rename(&temporary, path));
    if written.is_err() {
        let _ = fs::remove_file(&temporary);
    }
    Ok(written?)
}

fn identity(driver: &vk::PhysicalDeviceProperties) -> Vec<u8> {
    let numbers = [driver.vendor_id, driver.device_id, driver.driver_version, usize::BITS].map(u32::to_le_bytes);
    [MAGIC, numbers.as_flattened(), &driver.pipeline_cache_uuid].concat()
}

fn add_header(driver: &vk::PhysicalDeviceProperties, data: &[u8]) -> Vec<u8> {
    [&identity(driver), &crc32fast::hash(data).to_le_bytes()[..], data].concat()
}

fn strip_header<'a>(driver: &vk::PhysicalDeviceProperties, file: &'a [u8]) -> Option<&'a [u8]> {
    let (checksum, data) = file.strip_prefix(&identity(driver)[..])?.split_first_chunk()?;
    (*checksum == crc32fast::hash(data).to_le_bytes()).then_some(data)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_file_of_the_same_driver_is_used() {
        let driver = vk::PhysicalDeviceProperties::default().driver_version(7).pipeline_cache_uuid([3; 16]);
        let file = add_header(&driver, b"compiled");
        assert_eq!(strip_header(&driver, &file), Some(&b"compiled"[..]));
        assert_eq!(strip_header(&driver.driver_version(8), &file), None);
        assert_eq!(strip_header(&driver.pipeline_cache_uuid([4; 16]), &file), None);
        for at in 0..file.len() {
            let mut damaged = file.clone();
            damaged[at] ^= 0x10;
            assert_eq!(
                (strip_header(&driver, &damaged), strip_header(&driver, &file[..at])),
                (None, None),
                "byte {at}"
            );
        }
    }
}
