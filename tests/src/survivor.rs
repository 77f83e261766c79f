//! A scene that holds one of everything that a device must bring back after a loss.

use crate::Picture;
use crate::drawing::*;
use crate::texels::{Texels, tone};
use anyhow::{Result, ensure};
use tercet::glam::{Vec4, vec4};
use tercet::*;

const TEXTURE: [u32; 3] = [6, 4, 1];
const LARGE: Rect = Rect::new(0, 0, 18, 4);
const SMALL: Rect = Rect::new(0, 4, 3, 2);
const SLOPED: Rect = Rect::new(0, 10, 21, 1);

/// Its handles, which are made once.
pub struct Survivor {
    target: Texture,
    depth: Texture,
    reader: Pipeline,
    group: Group,
    dots: Pipeline,
    /// The first is retained, and the second must be filled again.
    vertices: [Buffer; 2],
    indices: Buffer,
    filler: Pipeline,
    uniforms: Group,
    /// On ES 2 it needs an extension, which a restored context must enable again.
    slopes: Option<Pipeline>,
}

fn texels() -> Texels {
    let mut texels = Texels::new(TEXTURE, 0);
    texels.paste([1, 2, 0], &Texels::new([3, 2, 1], 1), [0; 3], [3, 2, 1]);
    texels
}

fn dots(y: u32) -> [[f32; 6]; 3] {
    [0, 1, 2].map(|x| vertex(centre(x, y), tone(x + y)))
}

impl Survivor {
    /// With `derivatives`, the scene needs [`Feature::Derivatives`].
    pub fn new(device: &mut Device, derivatives: bool) -> Result<Self, Error> {
        let texture =
            device.create_texture(TextureDesc::new("kept", RGBA, TEXTURE[0], TEXTURE[1]).levels(2).retained())?;
        device.write_texture(texture, &Texels::new(TEXTURE, 0).bytes())?;
        device.write_texture(texture.level(0).origin([1, 2, 0]).size([3, 2, 1]), &Texels::new([3, 2, 1], 1).bytes())?;
        device.submit([Work::generate_mipmaps(texture)])?;
        let tiling = device.create_sampler(SamplerDesc::new("tiling", Filter::Nearest).wrap(Wrap::Repeat))?;

        // A group that has lost its texture must not stand in the way.
        let gone = device.create_texture(TextureDesc::new("gone", RGBA, 1, 1))?;
        device.create_group(read_group("sample_2d", gone, &[tiling]))?;
        device.destroy(gone)?;

        let bottom_right = [vec4(0.0, -3.0 / 11.0, 1.0, -7.0 / 11.0), tone(9), Vec4::ZERO];
        let quad = device.create_buffer_with(BufferDesc::new("quad", 48).uniform(), &bottom_right)?;
        let mut pipeline = |desc: PipelineDesc| {
            device.create_pipeline(desc.depth(DepthState::new(Format::Depth16).compare(Compare::LessEqual)))
        };
        Ok(Self {
            reader: pipeline(reads("sample_2d").target(RGBA))?,
            dots: pipeline(points("plain"))?,
            filler: pipeline(quads("fill").target(RGBA))?,
            slopes: derivatives.then(|| pipeline(quads("slopes").target(RGBA))).transpose()?,
            target: device.create_texture(TextureDesc::new("picture", RGBA, 22, SIZE[1]).target())?,
            depth: device.create_texture(TextureDesc::new("depth", Format::Depth16, 22, SIZE[1]).target_only())?,
            group: device.create_group(read_group("sample_2d", texture, &[tiling]))?,
            vertices: [
                device.create_buffer_with(BufferDesc::new("kept", 72).vertices().retained(), &dots(7))?,
                device.create_vertices("lost", &dots(8))?,
            ],
            indices: device.create_indices("ends", &[2u16, 0])?,
            uniforms: device.create_group(GroupDesc::new(&crate::wgsl::quad::shader(), 0).buffer(0, quad))?,
        })
    }

    /// Checks that `recovery` lists exactly what was not retained, and fills that again.
    pub fn refill(&self, device: &mut Device, recovery: &Recovery) -> Result<()> {
        ensure!(
            recovery.buffers == [self.vertices[1]] && recovery.textures == [self.target, self.depth],
            "{recovery:?}"
        );
        Ok(device.write(self.vertices[1], &dots(8))?)
    }

    /// Draws a frame.
    pub fn draw(&self, device: &mut Device) -> Result<(), Error> {
        let mut pass = device.pass(over_ground(self.target).depth(self.depth))?;
        if let Some(slopes) = self.slopes {
            pass.set_pipeline(slopes);
            Quad::new(SLOPED, vec4(0.2, 0.4, 0.0, 0.0)).draw(&mut pass);
        }
        pass.set_pipeline(self.filler);
        pass.set_group(0, self.uniforms);
        pass.draw(0..6);
        let mut second = device.pass(over_ground(self.target).depth(self.depth).keep())?;
        for (rect, tiles) in [(LARGE, 3.0), (SMALL, 1.0)] {
            second.set_viewport(rect);
            Sweep { across: tiles * Vec4::X, ..Sweep::unit(SIZE) }.draw(&mut second, self.reader, self.group);
        }
        second.set_viewport(WHOLE);
        second.set_pipeline(self.dots);
        second.set_indices(self.indices);
        for vertices in self.vertices {
            second.set_vertices(0, vertices);
            second.draw_indexed(0..2);
        }
        device.submit([pass, second])
    }

    /// The texture that [`draw`](Self::draw) draws to.
    pub fn target(&self) -> Texture {
        self.target
    }

    /// Checks the bytes of that texture.
    pub fn check(&self, bytes: Vec<u8>) -> Result<()> {
        let (large, small) = (texels(), texels().reduced([3, 2, 1]));
        Picture::new(22, bytes).expect_within(2, |x, y| match (x, y) {
            _ if inside(LARGE, x, y) => large.at(x % 6, y),
            _ if inside(SMALL, x, y) => small.at(x, y - SMALL.y),
            _ if inside(SLOPED, x, y) && self.slopes.is_some() => vec4(0.2, 0.4, 0.6, 1.0),
            (0 | 2, 7 | 8) => tone(x + y),
            (11.., 7 | 8) => tone(9),
            _ => GROUND,
        })
    }
}
