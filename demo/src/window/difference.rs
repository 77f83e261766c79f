//! The same picture from two backends, and where they differ.

use super::viewer::{DrawParams, Gpu};
use super::{Host, Opening, api_name};
use anyhow::Result;
use egui::{Align2, Color32, ColorImage, FontId, Rect, TextureHandle, TextureOptions, Ui, pos2, vec2};
use std::task::Poll;
use tercet::{BackendKind, DeviceDesc, Readback};

/// A difference of one code is shown this many codes bright.
const GAIN: u8 = 32;

/// Draws on a second device, with no window, and reads both pictures back without waiting.
pub struct Difference {
    pub backend: BackendKind,
    opening: Option<Opening>,
    pub other: Option<Gpu>,
    reading: Option<([Read; 2], [u32; 2])>,
    shown: Option<([TextureHandle; 3], String)>,
}

enum Read {
    Waiting(Readback),
    Done(Vec<u8>),
}

impl Difference {
    pub fn new(backend: BackendKind, desc: DeviceDesc) -> Self {
        Self { backend, opening: Some(Opening::new(desc)), other: None, reading: None, shown: None }
    }

    /// Forgets what belongs to the window's device, which is about to go.
    pub fn leave_device(&mut self) {
        if let (Some(([_, Read::Waiting(readback)], _)), Some(other)) = (self.reading.take(), &mut self.other) {
            _ = other.device.destroy(readback);
        }
        self.shown = None;
    }

    /// Collects the last pair of pictures if it has arrived, and then starts the next.
    pub fn update(
        &mut self,
        context: &egui::Context,
        gpu: &mut Gpu,
        host: &mut dyn Host,
        params: &DrawParams,
    ) -> Result<()> {
        if let Some(Poll::Ready(opened)) = self.opening.as_mut().map(Opening::poll) {
            self.opening = None;
            let mut device = opened?;
            host.catch_up(&mut device)?;
            self.other = Some(Gpu::new(device)?);
        }
        let Some(other) = &mut self.other else { return Ok(()) };

        if let Some((reads, size)) = &mut self.reading {
            for (read, gpu) in reads.iter_mut().zip([&mut *gpu, &mut *other]) {
                if let Read::Waiting(readback) = *read
                    && let Some(bytes) = gpu.device.poll_read(readback)?
                {
                    *read = Read::Done(bytes);
                }
            }
            let [Read::Done(first), Read::Done(second)] = reads else { return Ok(()) };
            let (difference, figures) = compare(first, second);
            let pictures = [&*first, &*second, &difference].map(|bytes| {
                let image = ColorImage::from_rgba_premultiplied(size.map(|edge| edge as usize), bytes);
                context.load_texture("difference", image, TextureOptions::NEAREST)
            });
            self.shown = Some((pictures, figures));
        }
        self.reading = None;
        let start = |gpu: &mut Gpu| -> Result<Read> {
            let texture = gpu.draw(params)?;
            Ok(Read::Waiting(gpu.device.start_texture_read(texture)?))
        };
        self.reading = Some(([start(gpu)?, start(other)?], params.size));
        Ok(())
    }

    /// Shows the two pictures in the upper half of `rect`, and their difference below.
    pub fn paint(&self, ui: &Ui, rect: Rect, own: BackendKind) {
        let Some((pictures, figures)) = &self.shown else { return };
        let half = rect.size() / 2.0;
        let corners = [rect.min, rect.min + vec2(half.x, 0.0), rect.min + vec2(half.x / 2.0, half.y)];
        let captions = [api_name(own), api_name(self.backend), figures];
        for ((picture, corner), caption) in pictures.iter().zip(corners).zip(captions) {
            let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
            ui.painter().image(picture.id(), Rect::from_min_size(corner, half), whole, Color32::WHITE);
            for (inset, color) in [(9.0, Color32::BLACK), (8.0, Color32::WHITE)] {
                let font = FontId::proportional(15.0);
                ui.painter().text(corner + vec2(inset, inset), Align2::LEFT_TOP, caption, font, color);
            }
        }
    }
}

/// The brightened difference of two RGBA pictures, and the figures that decide whether they match.
fn compare(first: &[u8], second: &[u8]) -> (Vec<u8>, String) {
    let mut picture = Vec::with_capacity(first.len());
    let (mut sum, mut outliers) = (0u64, 0u32);
    for (a, b) in first.chunks_exact(4).zip(second.chunks_exact(4)) {
        let [red, green, blue] = [a[0].abs_diff(b[0]), a[1].abs_diff(b[1]), a[2].abs_diff(b[2])];
        sum += u64::from(red) + u64::from(green) + u64::from(blue);
        outliers += u32::from(red.max(green).max(blue) > 3);
        picture.extend([red, green, blue].map(|step| step.saturating_mul(GAIN)));
        picture.push(255);
    }
    let mean = sum as f64 / first.len() as f64;
    let outliers = 400.0 * f64::from(outliers) / first.len() as f64;
    (picture, format!("difference × {GAIN}\nmean {mean:.3} of 255\n{outliers:.2}% of pixels over 3"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_figures_count_every_channel_and_each_pixel_once() {
        let (picture, figures) = compare(&[10, 10, 10, 255, 0, 50, 0, 255], &[11, 10, 7, 255, 0, 40, 6, 255]);
        assert_eq!(picture, [32, 0, 96, 255, 0, 255, 192, 255]);
        assert!(figures.contains("mean 2.500") && figures.contains("50.00%"), "{figures}");
    }
}
