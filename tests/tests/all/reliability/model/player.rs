//! Makes the random calls outside passes, on resources that are sometimes stale or of the wrong sort.

use anyhow::{Result, ensure};
use fastrand::Rng;
use tercet::glam::vec2;
use tercet::*;
use tercet_tests::drawing::*;
use tercet_tests::texels::{noise, tone};

/// The most live resources of one kind.
const MOST: usize = 8;
pub const VERTICES: u32 = 12;

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Done,
    Failed(Error),
    Read(Vec<u8>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Quad,
    Points,
    Sweep,
}

/// Handles of one kind, each with what the player must remember of it.
pub struct Stock<H, T> {
    pub live: Vec<(H, T)>,
    stale: Option<(H, T)>,
}

impl<H, T> Default for Stock<H, T> {
    fn default() -> Self {
        Self { live: Vec::new(), stale: None }
    }
}

impl<H: Resource, T: Clone> Stock<H, T> {
    /// Mostly one that `suits`, and now and then any other, or a stale one.
    pub fn pick(&self, dice: &mut Dice, suits: impl Fn(&T) -> bool) -> Option<(H, T)> {
        if dice.slips() && self.stale.is_some() {
            return self.stale.clone();
        }
        let any = dice.slips();
        let candidates: Vec<_> = self.live.iter().filter(|(_, facts)| any || suits(facts)).collect();
        dice.rng.choice(candidates).cloned()
    }

    fn add(&mut self, device: &mut Device, dice: &mut Dice, handle: H, facts: T) -> Result<(), Error> {
        self.live.push((handle, facts));
        if self.live.len() > MOST {
            device.destroy(self.stale.insert(self.live.swap_remove(dice.rng.usize(..MOST))).0)?;
        }
        Ok(())
    }

    fn clear(self, device: &mut Device) -> Result<(), Error> {
        self.live.into_iter().try_for_each(|(handle, _)| device.destroy(handle))
    }
}

pub struct Dice {
    pub rng: Rng,
}

impl Dice {
    /// Whether to make a mistake.
    pub fn slips(&mut self) -> bool {
        self.rng.u32(..60) == 0
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// A start and a length within `count`, unless it slips.
    pub fn span(&mut self, count: u32) -> (u32, u32) {
        let start = self.rng.u32(..count.max(1));
        let length = self.rng.u32(1..=count.max(1) - start);
        (start, if self.slips() { self.one_of(&[0, count + 1, 1 << 20]) } else { length })
    }

    fn region(&mut self, texture: Texture, desc: &TextureDesc) -> Region {
        let level = self.rng.u32(..desc.levels) + u32::from(self.slips());
        let spans = desc.level_size(level).map(|count| self.span(count));
        let part = texture.level(level).origin(spans.map(|span| span.0)).size(spans.map(|span| span.1));
        if self.rng.bool() { part } else { texture.level(level) }
    }

    /// Elevenths of a target fall well inside a pixel, at every size in use.
    fn vertices(&mut self, count: u32) -> Vec<[f32; 6]> {
        let mut place = || self.rng.u32(1..11) as f32 / 11.0;
        let places: Vec<_> = (0..count).map(|_| vec2(place() * SIZE[0] as f32, place() * SIZE[1] as f32)).collect();
        places.into_iter().map(|place| vertex(place, tone(self.rng.u32(..999)))).collect()
    }

    fn indices(&mut self, count: u32) -> Vec<u16> {
        (0..count).map(|_| if self.slips() { self.one_of(&[40, u16::MAX]) } else { self.rng.u16(..8) }).collect()
    }
}

pub struct Player<'a> {
    pub device: &'a mut Device,
    pub dice: Dice,
    pub calls: u64,
    pub textures: Stock<Texture, TextureDesc>,
    /// Whether it holds indices.
    pub buffers: Stock<Buffer, bool>,
    /// The entry point that it is for, and the size that the shader sees.
    pub groups: Stock<Group, (&'static str, [u32; 3])>,
    pub pipelines: Stock<Pipeline, (Shape, &'static str, bool)>,
    samplers: Stock<Sampler, ()>,
    /// Recorded, to be submitted some calls later.
    pub work: Vec<Work>,
    reads: Vec<Readback>,
}

/// `None` where there was nothing to make the call with.
type Step = Option<Result<(), Error>>;

impl<'a> Player<'a> {
    pub fn new(device: &'a mut Device, seed: u64) -> Self {
        let (textures, buffers, groups, pipelines, samplers, work, reads) = Default::default();
        let dice = Dice { rng: Rng::with_seed(seed) };
        Self { device, dice, calls: 0, textures, buffers, groups, pipelines, samplers, work, reads }
    }

    /// Gives the number of calls made, and what came of each step.
    pub fn play(mut self, calls: u64) -> Result<(u64, Vec<Outcome>)> {
        let mut outcomes = Vec::new();
        while self.calls < calls {
            if self.reads.len() > self.dice.rng.usize(..8) {
                let readback = self.reads.swap_remove(self.dice.rng.usize(..self.reads.len()));
                outcomes.push(Outcome::Read(self.device.wait_read(readback)?));
                self.calls += 1;
            }
            let Some(result) = self.step() else { continue };
            if let Err(error) = &result {
                ensure!(!error.kind().is_refusal() && !matches!(error.kind(), ErrorKind::Driver { .. }), "{error}");
            }
            outcomes.push(result.map_or_else(Outcome::Failed, |()| Outcome::Done));
            self.calls += 1;
        }
        self.reads.into_iter().try_for_each(|readback| self.device.destroy(readback))?;
        self.textures.clear(self.device)?;
        self.buffers.clear(self.device)?;
        self.groups.clear(self.device)?;
        self.pipelines.clear(self.device)?;
        self.samplers.clear(self.device)?;
        Ok((self.calls, outcomes))
    }

    fn step(&mut self) -> Step {
        match self.dice.rng.u32(..200) {
            _ if self.pipelines.live.len() < MOST => Some(self.create_pipeline()),
            _ if self.textures.live.len() < MOST => Some(self.create_texture()),
            0 => Some(self.create_pipeline()),
            1..7 => Some(self.create_texture()),
            7..13 => Some(self.create_buffer()),
            13..17 => Some(self.create_sampler()),
            17..37 => self.create_group(),
            37..57 => self.write_texture(),
            57..67 => self.write_buffer(),
            67..77 => self.copy(),
            77..120 => self.record(),
            120..165 => Some(self.device.submit(std::mem::take(&mut self.work))),
            _ => {
                let (texture, desc) = self.textures.pick(&mut self.dice, |desc| !desc.format.has_depth())?;
                let readback = self.device.start_texture_read(self.dice.region(texture, &desc));
                Some(readback.map(|readback| self.reads.push(readback)))
            }
        }
    }

    fn create_texture(&mut self) -> Result<(), Error> {
        let dice = &mut self.dice;
        let [width, height] = if dice.slips() { [0, 3] } else { dice.one_of(&[[8, 4], [7, 5]]) };
        let of = |format| TextureDesc::new("texture", format, width, height);
        let desc = match dice.rng.u32(..10) {
            0..3 => of(RGBA).target(),
            3 => of(RGBA).target().levels(2),
            4 => of(RGBA).target().layers(3),
            5 => of(RGBA).levels(if dice.slips() { 9 } else { 2 }),
            6 => of(RGBA).target().volume(2),
            7 => of(dice.one_of(&[Format::R8Unorm, Format::Rg8Unorm])),
            _ => of(Format::Depth16).target_only(),
        };
        let texture = self.device.create_texture(desc.clone())?;
        self.textures.add(self.device, dice, texture, desc)
    }

    fn write_texture(&mut self) -> Step {
        let (texture, desc) = self.textures.pick(&mut self.dice, |desc| !desc.format.has_depth())?;
        let region = self.dice.region(texture, &desc);
        let size = desc.format.byte_size(region.size.unwrap_or(desc.level_size(region.level))).min(999) as usize;
        let bytes = noise(RGBA, 300);
        let bytes = &bytes[self.dice.rng.usize(..200)..][..size + usize::from(self.dice.slips())];
        Some(self.device.write_texture(region, bytes))
    }

    fn copy(&mut self) -> Step {
        let (from, source) = self.textures.pick(&mut self.dice, |desc| !desc.format.has_depth())?;
        let (to, target) = self.textures.pick(&mut self.dice, |desc| desc.format == source.format)?;
        // Not every device copies depth.
        if target.format.has_depth() {
            return None;
        }
        let size = [0, 1, 2].map(|axis| self.dice.span(source.size[axis].min(target.size[axis])).1);
        let mut origin =
            |desc: &TextureDesc| [0, 1, 2].map(|axis| self.dice.rng.u32(..=desc.size[axis].saturating_sub(size[axis])));
        self.work.push(Work::copy_texture(
            from.level(0).origin(origin(&source)).size(size),
            to.level(0).origin(origin(&target)),
        ));
        Some(Ok(()))
    }

    fn create_buffer(&mut self) -> Result<(), Error> {
        let (dice, is_indices) = (&mut self.dice, self.buffers.live.iter().filter(|(_, indices)| *indices).count() < 3);
        let buffer = if is_indices {
            self.device.create_indices("indices", &dice.indices(VERTICES))?
        } else {
            let desc = BufferDesc::new("vertices", 24 * u64::from(VERTICES)).vertices();
            self.device
                .create_buffer_with(if dice.rng.bool() { desc.dynamic() } else { desc }, &dice.vertices(VERTICES))?
        };
        self.buffers.add(self.device, dice, buffer, is_indices)
    }

    fn write_buffer(&mut self) -> Step {
        let (buffer, is_indices) = self.buffers.pick(&mut self.dice, |_| true)?;
        let ((start, count), askew) = (self.dice.span(VERTICES), u64::from(self.dice.slips()));
        Some(if is_indices {
            self.device.write(buffer.at(2 * u64::from(start) + askew), &self.dice.indices(count.min(99)))
        } else {
            self.device.write(buffer.at(24 * u64::from(start) + askew), &self.dice.vertices(count.min(99)))
        })
    }

    fn create_sampler(&mut self) -> Result<(), Error> {
        let wraps = [(); 3].map(|()| self.dice.one_of(&[Wrap::Clamp, Wrap::Repeat]));
        let desc = SamplerDesc::new("sampler", Filter::Nearest).wraps([wraps[0], wraps[0], wraps[2]]);
        let sampler = self.device.create_sampler(desc.anisotropy(1 + u32::from(self.dice.slips())))?;
        self.samplers.add(self.device, &mut self.dice, sampler, ())
    }

    fn create_group(&mut self) -> Step {
        let (texture, desc) = self.textures.pick(&mut self.dice, |desc| desc.sampled)?;
        let (sampler, ()) = self.samplers.pick(&mut self.dice, |()| true)?;
        let entry = if (desc.size[2] == 3) != self.dice.slips() { "sample_layer" } else { "sample_2d" };
        let (first, count) = self.dice.span(desc.levels);
        let samplers = if self.dice.slips() { &[][..] } else { &[sampler] };
        let group = self.device.create_group(read_group(entry, texture.levels(first..first + count), samplers));
        Some(
            group
                .and_then(|group| self.groups.add(self.device, &mut self.dice, group, (entry, desc.level_size(first)))),
        )
    }

    fn create_pipeline(&mut self) -> Result<(), Error> {
        let dice = &mut self.dice;
        let (shape, entry, desc) = match dice.rng.u32(..7) {
            0..2 => (Shape::Quad, "fill", quads("fill")),
            2..4 => (
                Shape::Points,
                "shade",
                PipelineDesc::new(tercet_tests::wgsl::mesh::shader()).vertex("plain").topology(Topology::Points),
            ),
            4..6 => (Shape::Sweep, "sample_2d", reads("sample_2d")),
            _ => (Shape::Sweep, "sample_layer", reads("sample_layer")),
        };
        let masked_sum = ColorTarget::new(RGBA).blend(Blend::ADD).write_mask([true, false, true, true]);
        let target = if shape == Shape::Quad && dice.rng.bool() { masked_sum } else { RGBA.into() };
        let (desc, has_depth) = (desc.fragment(if dice.slips() { "missing" } else { entry }), dice.rng.u32(..4) == 0);
        let desc = if has_depth { desc.depth(Format::Depth16) } else { desc };
        let pipeline = self.device.create_pipeline(desc.target(target))?;
        self.pipelines.add(self.device, dice, pipeline, (shape, entry, has_depth))
    }
}
