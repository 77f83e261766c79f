//! Windows. Passes name textures that the device keeps for each. The backend shows those, or draws to its surface instead.

use super::{Device, Driver};
use crate::backend::{AnyHandle, WindowConfig};
use crate::error::Checked;
use crate::resources::{WindowRecord, WindowTextures};
use crate::{Error, ErrorKind, Format, PresentMode, TextureDesc, Window, WindowDesc};

impl Driver {
    /// Gives the backend's surface the window's size and mode, creating it if it is due.
    pub(super) fn sync_window(&mut self, window: Window, record: &mut WindowRecord) -> Checked {
        let desc = &record.desc;
        if record.suspended || desc.size.contains(&0) {
            return Ok(());
        }
        let config = WindowConfig { size: desc.size, present_mode: desc.present_mode };
        self.call("window", |backend| match record.attached {
            true => backend.configure_window(window, config),
            false => backend.create_window(window, desc.handle.clone(), config),
        })?;
        record.attached = true;
        Ok(())
    }

    pub(super) fn detach_window(&mut self, window: Window, record: &mut WindowRecord) {
        if std::mem::take(&mut record.attached) {
            self.backend.get().destroy(AnyHandle::Window(window));
        }
    }
}

impl Device {
    /// Adds a window, on a device that was opened with one.
    #[track_caller]
    pub fn create_window(&mut self, desc: WindowDesc) -> Result<Window, Error> {
        let textures = self.window_textures(&desc)?;
        let record = WindowRecord { desc, textures, attached: false, suspended: false };
        let window = self.resources.windows.insert(record, |_, _| Ok(()))?;
        if let Err(kind) = self.driver.sync_window(window, self.resources.windows.get_mut(window)?) {
            self.destroy_window(window)?;
            return Err(kind.into());
        }
        self.resources.first_window.get_or_insert(window);
        Ok(window)
    }

    /// The window that the device was opened with.
    #[track_caller]
    pub fn window(&self) -> Result<Window, Error> {
        Ok(self.resources.first_window.ok_or(ErrorKind::NoWindow)?)
    }

    /// The format that pipelines target to draw to the window that the device was opened with.
    pub fn window_format(&self) -> Format {
        let record = self.resources.first_window.and_then(|window| self.resources.windows.find(window));
        record.map_or(Format::Rgba8Unorm, |record| record.desc.format())
    }

    /// Follows a window's new size in physical pixels; call it when its size or scale factor changes.
    ///
    /// While either number is 0, as when it is minimised, passes to it run but nothing is presented.
    #[track_caller]
    pub fn resize_window(&mut self, window: Window, width: u32, height: u32) -> Result<(), Error> {
        let record = self.resources.windows.get(window)?;
        if record.desc.size == [width, height] {
            return Ok(());
        }
        let desc = WindowDesc { size: [width, height], ..record.desc.clone() };
        if width > 0 && height > 0 {
            let new = self.window_textures(&desc)?;
            let old = std::mem::replace(&mut self.resources.windows.get_mut(window)?.textures, new);
            self.destroy_window_textures(old)?;
        }
        let record = self.resources.windows.get_mut(window)?;
        record.desc = desc;
        Ok(self.driver.sync_window(window, record)?)
    }

    /// Changes when a window's pictures are shown.
    #[track_caller]
    pub fn set_present_mode(&mut self, window: Window, mode: PresentMode) -> Result<(), Error> {
        let record = self.resources.windows.get_mut(window)?;
        record.desc.present_mode = mode;
        Ok(self.driver.sync_window(window, record)?)
    }

    /// Lets go of a window's surface, as Android demands. Passes to it still run, but nothing is presented.
    #[track_caller]
    pub fn suspend(&mut self, window: Window) -> Result<(), Error> {
        let record = self.resources.windows.get_mut(window)?;
        record.suspended = true;
        self.driver.detach_window(window, record);
        Ok(())
    }

    /// Presents to a suspended window again.
    #[track_caller]
    pub fn resume(&mut self, window: Window) -> Result<(), Error> {
        let record = self.resources.windows.get_mut(window)?;
        record.suspended = false;
        Ok(self.driver.sync_window(window, record)?)
    }

    pub(super) fn destroy_window(&mut self, window: Window) -> Checked {
        let mut record = self.resources.windows.remove(window)?;
        self.driver.detach_window(window, &mut record);
        self.resources.first_window.take_if(|first| *first == window);
        self.destroy_window_textures(record.textures)
    }

    fn window_textures(&mut self, window: &WindowDesc) -> Checked<WindowTextures> {
        if window.depth.is_some_and(|format| !format.has_depth()) {
            return Err(ErrorKind::invalid("window", "a colour format is given for its depth"));
        }
        let [width, height] = window.size.map(|edge| edge.max(1));
        let transient = |label, format| {
            let desc = TextureDesc::new(label, format, width, height).target_only().samples(window.samples);
            TextureDesc { transient: true, ..desc }
        };
        let color = self.add_texture(TextureDesc::new("window", window.format(), width, height).target())?;
        let mut textures = WindowTextures { color, multisampled: None, depth: None };
        let mut add_others = || {
            if window.samples != 1 {
                textures.multisampled = Some(self.add_texture(transient("window samples", window.format()))?);
            }
            if let Some(format) = window.depth {
                textures.depth = Some(self.add_texture(transient("window depth", format))?);
            }
            Ok(())
        };
        if let Err(kind) = add_others() {
            self.destroy_window_textures(textures)?;
            return Err(kind);
        }
        Ok(textures)
    }

    fn destroy_window_textures(&mut self, textures: WindowTextures) -> Checked {
        textures.all().try_for_each(|texture| self.destroy_any(AnyHandle::Texture(texture)))
    }
}
