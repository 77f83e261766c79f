//! A compute pass moves particles, and a draw reads the same buffer: `cargo run --example compute_particles`.
//!
//! It needs `wgpu` or `vulkan`. The GL backends refuse it, and say what to do instead.

use anyhow::Result;
use clap::Parser;
use tercet::glam::{Vec2, vec2};
use tercet::{
    Blend, Buffer, BufferDesc, ColorTarget, Compare, ComputePipeline, ComputePipelineDesc, DepthState, Device, Group,
    Packed, PassDesc, Pipeline, PipelineDesc, Topology, VertexLayout, Work,
};
use tercet_examples::wgsl::orbit::{self, Particle, Tick};
use tercet_examples::wgsl::sparks;
use tercet_examples::{COLOR, DEPTH, Example, Options, show};

/// A multiple of the workgroup's 64.
const COUNT: u32 = 8192;
const TICK: f32 = 1.0 / 60.0;

pub struct Particles {
    buffer: Buffer,
    storage: Group,
    advance: ComputePipeline,
    draw: Pipeline,
    simulated: f32,
}

impl Particles {
    pub fn new(device: &mut Device) -> Result<Self> {
        let advance = device.create_compute_pipeline(ComputePipelineDesc::new(orbit::shader()))?;
        let particle = |at: u32| {
            let (outwards, radius) = (Vec2::from_angle(2.4 * at as f32), 0.2 + 0.7 * at as f32 / COUNT as f32);
            Particle { position: radius * outwards, velocity: outwards.perp() * (0.07 / radius).sqrt() }
        };
        let desc = BufferDesc::new("particles", u64::from(COUNT) * Particle::SIZE as u64).storage().vertices();
        let buffer = device.create_buffer_with(desc, &(0..COUNT).map(particle).collect::<Vec<_>>())?;
        let draw = PipelineDesc::new(sparks::shader())
            .stream(VertexLayout::of::<sparks::Vertex>().per_instance())
            .topology(Topology::Lines)
            .target(ColorTarget::new(COLOR).blend(Blend::ADD))
            .depth(DepthState::new(DEPTH).compare(Compare::Always));
        Ok(Self {
            storage: device.create_group(orbit::Group0 { particles: buffer.into() }.desc())?,
            draw: device.create_pipeline(draw)?,
            simulated: 0.0,
            buffer,
            advance,
        })
    }
}

impl Example for Particles {
    fn draw(&mut self, device: &mut Device, screen: PassDesc, seconds: f32) -> Result<()> {
        let mut compute = device.compute_pass("advance")?;
        compute.set_pipeline(self.advance);
        compute.set_group(orbit::Group0::INDEX, self.storage);
        // After a pause, catch up by a second at most.
        self.simulated = self.simulated.max(seconds - 1.0);
        while self.simulated < seconds {
            compute.set_uniforms(&Tick { seconds: self.simulated, length: TICK });
            compute.dispatch(COUNT / 64, 1, 1);
            self.simulated += TICK;
        }

        let mut pass = device.pass(screen)?;
        let [width, height] = pass.size();
        pass.set_pipeline(self.draw);
        pass.set_uniforms(&sparks::Scale(vec2(height as f32 / width as f32, 1.0)));
        pass.set_vertices(0, self.buffer);
        pass.draw_instanced(0..2, 0..COUNT);
        Ok(device.submit([Work::from(compute), pass.into()])?)
    }
}

fn main() -> Result<()> {
    show("Compute particles", Options::parse(), Particles::new)
}
