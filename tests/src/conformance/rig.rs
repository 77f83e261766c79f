//! The device as the cases use it.

use super::Pause;
use crate::Picture;
use crate::drawing::*;
use anyhow::{Result, bail};
use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use tercet::*;

/// A device, and the means to wait for it without blocking.
pub struct Rig<'a> {
    device: &'a mut Device,
    pause: Pause,
    readers: HashMap<&'static str, Pipeline>,
}

impl Deref for Rig<'_> {
    type Target = Device;
    fn deref(&self) -> &Device {
        self.device
    }
}

impl DerefMut for Rig<'_> {
    fn deref_mut(&mut self) -> &mut Device {
        self.device
    }
}

impl<'a> Rig<'a> {
    pub fn new(device: &'a mut Device, pause: Pause) -> Self {
        Self { device, pause, readers: HashMap::new() }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.caps().has(feature)
    }

    pub fn format(&self, format: Format) -> FormatCaps {
        self.caps().format(format)
    }

    /// Polls until `ready` has a value.
    pub async fn until<T>(&mut self, mut ready: impl FnMut(&mut Device) -> Result<Option<T>, Error>) -> Result<T> {
        for _ in 0..100_000 {
            if let Some(value) = ready(self.device)? {
                return Ok(value);
            }
            (self.pause)().await;
        }
        bail!("the device never answered")
    }

    pub async fn arrival(&mut self, readback: Readback) -> Result<Vec<u8>> {
        self.until(|device| device.poll_read(readback)).await
    }

    pub async fn bytes(&mut self, from: impl Into<Region>) -> Result<Vec<u8>> {
        let readback = self.start_texture_read(from)?;
        self.arrival(readback).await
    }

    pub async fn words(&mut self, from: impl Into<BufferRange>) -> Result<Vec<u32>> {
        let readback = self.start_buffer_read(from)?;
        Ok(bytemuck::pod_collect_to_vec(&self.arrival(readback).await?))
    }

    /// A whole level of four-byte texels, its layers one under another.
    pub async fn picture(&mut self, level: impl Into<Region>) -> Result<Picture> {
        let level = level.into();
        let [width, ..] = self.texture_desc(level.texture)?.level_size(level.level);
        Ok(Picture::new(width, self.bytes(level).await?))
    }

    #[track_caller]
    pub fn target(&mut self, [width, height]: [u32; 2]) -> Result<Texture, Error> {
        self.create_texture(TextureDesc::new("picture", RGBA, width, height).target())
    }

    /// Records and submits one pass.
    #[track_caller]
    pub fn run(&mut self, desc: PassDesc, record: impl FnOnce(&mut Pass)) -> Result<(), Error> {
        let mut pass = self.pass(desc)?;
        record(&mut pass);
        self.submit([pass])
    }

    /// What `record` draws over [`GROUND`], with `depth` if there is one.
    pub async fn draw_with(
        &mut self,
        size: [u32; 2],
        depth: Option<DepthAttachment>,
        record: impl FnOnce(&mut Pass),
    ) -> Result<Picture> {
        let target = self.target(size)?;
        self.run(depth.into_iter().fold(over_ground(target), PassDesc::depth), record)?;
        let picture = self.picture(target).await;
        self.destroy(target)?;
        picture
    }

    /// What `record` draws over [`GROUND`] with this pipeline set, at the usual size.
    pub async fn draw(&mut self, pipeline: Pipeline, record: impl FnOnce(&mut Pass)) -> Result<Picture> {
        self.draw_with(SIZE, None, |pass| {
            pass.set_pipeline(pipeline);
            record(pass);
        })
        .await
    }

    /// The pipeline of an entry point of `read.wgsl`.
    pub fn reader(&mut self, entry: &'static str) -> Result<Pipeline, Error> {
        if let Some(&pipeline) = self.readers.get(entry) {
            return Ok(pipeline);
        }
        let pipeline = self.create_pipeline(reads(entry).target(RGBA))?;
        self.readers.insert(entry, pipeline);
        Ok(pipeline)
    }

    /// The group that such an entry point takes.
    pub fn bind(&mut self, entry: &'static str, view: impl Into<View>, samplers: &[Sampler]) -> Result<Group, Error> {
        self.create_group(read_group(entry, view, samplers))
    }

    /// What such an entry point reads over a sweep.
    pub async fn look(
        &mut self,
        entry: &'static str,
        view: impl Into<View>,
        samplers: &[Sampler],
        sweep: Sweep,
    ) -> Result<Picture> {
        let (pipeline, group) = (self.reader(entry)?, self.bind(entry, view, samplers)?);
        self.draw_with(sweep.size, None, |pass| sweep.draw(pass, pipeline, group)).await
    }

    pub fn sampler(&mut self, filter: Filter) -> Result<Sampler, Error> {
        self.create_sampler(SamplerDesc::new("sampler", filter))
    }

    /// A pipeline that fills [`Quad`]s.
    pub fn filler(&mut self) -> Result<Pipeline, Error> {
        self.create_pipeline(quads("fill").target(RGBA))
    }
}

/// The value if `Caps` said that it can be had, and `None` if it was rightly refused.
#[track_caller]
pub fn granted<T>(available: bool, result: Result<T, Error>) -> Result<Option<T>> {
    match result {
        Ok(_) if !available => bail!("{}: `Caps` says that this is absent, but it was not refused", Location::caller()),
        Err(error) if !available && error.kind().is_refusal() => Ok(None),
        result => Ok(Some(result?)),
    }
}
