//! Records random passes. Every edge and sample lies well inside a pixel or texel, so that no GPU has a tie to break.

use super::player::{Player, Shape, VERTICES};
use tercet::glam::{UVec2, Vec4, vec4};
use tercet::*;
use tercet_tests::drawing::*;
use tercet_tests::texels::tone;

impl Player<'_> {
    pub fn record(&mut self) -> Option<Result<(), Error>> {
        let dice = &mut self.dice;
        let (texture, desc) = self.textures.pick(dice, |desc| desc.target && !desc.format.has_depth())?;
        let slice = texture.slice(dice.rng.u32(..desc.levels), dice.rng.u32(..desc.size[2]) + u32::from(dice.slips()));
        let load = if dice.rng.bool() { Load::Keep } else { Load::Clear(color(tone(dice.rng.u32(..999)))) };
        let attachment = ColorAttachment::new(slice).load(load);
        let pass = PassDesc::new("random").color(if dice.slips() { attachment.discard() } else { attachment });

        let fits =
            |depth: &TextureDesc| depth.format.has_depth() && depth.size[..2] == desc.level_size(slice.level)[..2];
        let depth = self.textures.pick(dice, fits).filter(|_| dice.rng.bool());
        let depth =
            depth.map(|(depth, _)| DepthAttachment::new(depth).load(dice.one_of(&[Load::Keep, Load::Clear(1.0)])));
        let mut pass = match self.device.pass(depth.into_iter().fold(pass, PassDesc::depth)) {
            Ok(pass) => pass,
            Err(error) => return Some(Err(error)),
        };
        let mut viewport = pass.size();
        for _ in 0..self.dice.rng.u32(..6) {
            match self.dice.rng.u32(..10) {
                0 => {
                    let rect = self.rect(pass.size());
                    pass.set_viewport(rect);
                    viewport = [rect.width.max(1), rect.height.max(1)];
                }
                1 => {
                    let rect = self.rect(pass.size());
                    pass.set_scissor(rect);
                }
                _ => self.calls += self.draw(&mut pass, viewport, depth.is_some()).unwrap_or(0),
            }
            self.calls += 1;
        }
        self.work.push(pass.into());
        Some(Ok(()))
    }

    fn rect(&mut self, size: [u32; 2]) -> Rect {
        let [(x, width), (y, height)] = size.map(|count| self.dice.span(count));
        Rect::new(x, y, width, height)
    }

    /// Gives the number of calls that it made besides the draw.
    fn draw(&mut self, pass: &mut Pass, viewport: [u32; 2], has_depth: bool) -> Option<u64> {
        let (pipeline, (shape, entry, _)) = self.pipelines.pick(&mut self.dice, |facts| facts.2 == has_depth)?;
        let viewport_size = UVec2::from(viewport).as_vec2();
        match shape {
            Shape::Quad => {
                let quad = Quad::new(self.rect(viewport.map(|count| count.min(8))), tone(self.dice.rng.u32(..999)));
                let scale = UVec2::from(pass.size()).as_vec2() / viewport_size;
                let edges = quad.edges.min(Vec4::splat(20.0)) * Vec4::from((scale, scale));
                pass.set_pipeline(pipeline);
                Quad { edges, ..quad }.at_depth((self.dice.rng.u32(..8) as f32 + 0.5) / 8.0).draw(pass);
                Some(2)
            }
            Shape::Sweep => {
                let (group, (_, [width, height, _])) = self.groups.pick(&mut self.dice, |facts| facts.0 == entry)?;
                let [x, y, layer] = [(); 3].map(|()| self.dice.rng.i32(-2..3) as f32);
                // One texel for each pixel.
                let texel = vec4(1.0 / width as f32, 1.0 / height as f32, 1.0, 0.0);
                let top_left = vec4(x, y, layer.abs() + 0.5, 0.0) * texel;
                let (across, down) = (Vec4::X * viewport_size.x * texel, Vec4::Y * viewport_size.y * texel);
                Sweep { size: viewport, top_left, across, down }.draw(pass, pipeline, group);
                Some(3)
            }
            Shape::Points => {
                let dice = &mut self.dice;
                let (vertices, _) = self.buffers.pick(dice, |is_indices| !is_indices)?;
                let (indices, _) = self.buffers.pick(dice, |is_indices| *is_indices)?;
                let (first, count) = dice.span(VERTICES - 2);
                pass.set_pipeline(pipeline);
                pass.set_vertices(0, vertices.at(24 * dice.rng.u64(..3) + u64::from(dice.slips())));
                pass.set_indices(indices);
                if dice.rng.bool() {
                    pass.draw(first..first + count);
                } else {
                    pass.draw_indexed_instanced(first..first + count, dice.rng.i32(0..3), 0..dice.rng.u32(..3));
                }
                Some(3)
            }
        }
    }
}
