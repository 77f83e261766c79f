//! The work through Tercet, with all its checks.

use crate::race::Contender;
use crate::work::{self, Draw, Work, Workload};
use anyhow::Result;
use bytemuck::cast_slice;
use rayon::prelude::*;
use tercet::{
    BackendKind, Blend, Buffer, BufferDesc, Color, ColorTarget, Device, DeviceDesc, Filter, Format, Group, GroupDesc,
    IndexFormat, Pass, PassDesc, Pipeline, PipelineDesc, Place, Rect, SamplerDesc, Texture, TextureDesc, VertexFormat,
    VertexLayout,
};
use tercet_examples::wgsl::bench;

pub struct OnTercet {
    device: Device,
    target: Texture,
    resources: Resources,
    ui: (Buffer, Buffer),
    /// With a pool, each of its threads records a pass.
    pool: Option<rayon::ThreadPool>,
}

struct Resources {
    pipelines: Vec<Pipeline>,
    meshes: Vec<(Buffer, Buffer)>,
    materials: Vec<Group>,
}

pub fn open(backend: BackendKind, threads: usize, work: &Work) -> Result<Box<dyn Contender>> {
    let mut device = tercet::open(DeviceDesc::new().backend(backend))?;
    let format = Format::Rgba8Unorm;
    let mut resources = Resources { pipelines: Vec::new(), meshes: Vec::new(), materials: Vec::new() };

    let stream = VertexLayout::new(work::STRIDE)
        .attribute(0, VertexFormat::Float32x2, 0)
        .attribute(1, VertexFormat::Float32x2, 8)
        .attribute(2, VertexFormat::Unorm8x4, 16);
    for (entry, blends) in work::PIPELINES {
        let target = if blends { ColorTarget::new(format).blend(Blend::PREMULTIPLIED) } else { format.into() };
        let desc = PipelineDesc::new(bench::shader()).fragment(entry).stream(stream.clone()).target(target);
        resources.pipelines.push(device.create_pipeline(desc)?);
    }
    for mesh in (0..work::MESHES).map(work::mesh) {
        let vertices = device.create_vertices::<u8>("mesh", cast_slice(&mesh))?;
        resources.meshes.push((vertices, device.create_indices("mesh", &work::QUAD)?));
    }
    let nearest = device.create_sampler(SamplerDesc::new("nearest", Filter::Nearest))?;
    for material in 0..work::MATERIALS {
        let tint = device.create_buffer_with(BufferDesc::new("tint", 16).uniform(), &work::tint(material))?;
        let pattern =
            device.create_texture_with(TextureDesc::new("pattern", format, 2, 2), &work::pattern(material))?;
        let desc = GroupDesc::new(&bench::shader(), 0).buffer(0, tint).texture(1, pattern).sampler(2, nearest);
        resources.materials.push(device.create_group(desc)?);
    }

    let vertices = BufferDesc::new("ui", size_of_val(&work.ui_vertices[..]) as u64).vertices();
    let indices = BufferDesc::new("ui", size_of_val(&work.ui_indices[..]) as u64).indices(IndexFormat::U32);
    Ok(Box::new(OnTercet {
        target: device.create_texture(TextureDesc::new("target", format, work::SIZE, work::SIZE).target())?,
        ui: (device.create_buffer(vertices.dynamic())?, device.create_buffer(indices.dynamic())?),
        pool: (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build()).transpose()?,
        resources,
        device,
    }))
}

impl Resources {
    fn uniforms(&self, pass: &mut Pass, draws: &[Draw]) {
        pass.set_pipeline(self.pipelines[work::PLAIN_PIPELINE]);
        pass.set_vertices(0, self.meshes[0].0);
        pass.set_indices(self.meshes[0].1);
        for draw in draws {
            pass.set_uniform_bytes(Place::Immediates, cast_slice(&draw.uniforms));
            pass.draw_indexed(0..6);
        }
    }

    fn scene(&self, pass: &mut Pass, draws: &[Draw]) {
        for (pipeline, draws) in Work::batches(draws) {
            pass.set_pipeline(self.pipelines[pipeline]);
            for draw in draws {
                let (vertices, indices) = self.meshes[usize::from(draw.mesh)];
                pass.set_group(0, self.materials[usize::from(draw.material)]);
                pass.set_vertices(0, vertices);
                pass.set_indices(indices);
                pass.set_uniform_bytes(Place::Immediates, cast_slice(&draw.uniforms));
                pass.draw_indexed(0..6);
            }
        }
    }

    fn ui(&self, pass: &mut Pass, (vertices, indices): (Buffer, Buffer), scissors: &[[u32; 4]]) {
        pass.set_pipeline(self.pipelines[work::UI_PIPELINE]);
        pass.set_group(0, self.materials[0]);
        pass.set_vertices(0, vertices);
        pass.set_indices(indices);
        pass.set_uniform_bytes(Place::Immediates, cast_slice(&work::UI_UNIFORMS));
        for (&[x, y, width, height], first) in scissors.iter().zip((0..).step_by(6)) {
            pass.set_scissor(Rect::new(x, y, width, height));
            pass.draw_indexed(first..first + 6);
        }
    }
}

impl Contender for OnTercet {
    fn adapter(&self) -> String {
        self.device.caps().adapter.name.clone()
    }

    fn frame(&mut self, work: &Work) -> Result<()> {
        let (device, resources) = (&mut self.device, &self.resources);
        let desc = PassDesc::new("frame").color(self.target);
        let mut pass = device.pass(desc.clone().clear(Color::BLACK))?;
        let record = match work.workload {
            Workload::Uniforms => Resources::uniforms,
            Workload::Scene => Resources::scene,
            Workload::Ui => {
                device.write_buffer(self.ui.0, cast_slice(&work.ui_vertices))?;
                device.write_buffer(self.ui.1, cast_slice(&work.ui_indices))?;
                resources.ui(&mut pass, self.ui, &work.scissors);
                return Ok(device.submit([pass])?);
            }
        };
        let Some(pool) = &self.pool else {
            record(resources, &mut pass, &work.draws);
            return Ok(device.submit([pass])?);
        };
        let mut passes = vec![pass];
        for _ in 1..pool.current_num_threads() {
            passes.push(device.pass(desc.clone().keep())?);
        }
        // Whole rounds of the scene's four pipelines, so that the picture is that of one pass.
        let share = work.draws.len().div_ceil(passes.len()).next_multiple_of(4 * work::DRAWS_PER_PIPELINE);
        let shares = passes.par_iter_mut().zip(work.draws.par_chunks(share));
        pool.install(|| shares.for_each(|(pass, draws)| record(resources, pass, draws)));
        Ok(device.submit(passes)?)
    }

    fn wait_for_gpu(&mut self) -> Result<()> {
        Ok(self.device.finish()?)
    }

    fn picture(&mut self) -> Result<Vec<u8>> {
        Ok(self.device.read_texture(self.target)?)
    }
}
