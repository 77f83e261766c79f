//! Draws a job on a device of this thread.

use super::cache::{Cache, Owned};
use super::job::Mesh;
use super::painter::{Painted, Plane};
use super::resources::{Bound, TextureCache};
use super::targets::{DepthReader, Layout, Targets};
use super::{Job, Program, Reading};
use crate::scene::{catch_failures, open};
use crate::{Drawn, TexelKind, Verdict};
use tercet::reflect::{BindingKind, Port, Scalar};
use tercet::{
    BackendKind, ComputePipeline, ComputePipelineDesc, Device, DeviceDesc, Feature, Material, Pipeline, PipelineDesc,
    Place, Precision, Rect, Topology, Values, VertexFormat, VertexLayout, Winding,
};
use tercet_shader_compiler::for_parity::{CHANNEL_UNIFORM, FUEL_UNIFORM};

/// Enough for the forms of one shader that are drawn in turn.
const KEPT_PIPELINES: usize = 8;
const KEPT_TARGETS: usize = 3;

pub(super) struct Local {
    device: Device,
    caches: Caches,
}

struct Caches {
    pipelines: Cache<(Program, State), Pipeline>,
    compute_pipelines: Cache<Program, ComputePipeline>,
    targets: Cache<(Layout, [u32; 2]), Targets>,
    textures: TextureCache,
    depth_reader: Cache<(), DepthReader>,
}

/// What a pipeline takes besides its program.
#[derive(Clone, PartialEq)]
struct State {
    layout: Layout,
    per_instance: bool,
    back_faces: bool,
    as_points: bool,
}

impl Local {
    pub fn open(desc: &DeviceDesc, backend: BackendKind) -> Result<Self, (Verdict, String)> {
        let caches = Caches {
            pipelines: Cache::new(),
            compute_pipelines: Cache::new(),
            targets: Cache::new(),
            textures: Cache::new(),
            depth_reader: Cache::new(),
        };
        Ok(Self { device: open(desc, backend)?, caches })
    }

    pub fn adapter(&self) -> String {
        self.device.caps().adapter.name.clone()
    }

    pub fn paint(&mut self, program: &Program, job: &Job, reading: Reading) -> Painted {
        let Self { device, caches } = self;
        if matches!(reading, Reading::Encoded(_)) && device.caps().precision() != Precision::Full {
            return Err((Verdict::Refused, "it draws at half precision".into()));
        }
        let mut owned = Owned::default();
        let painted = catch_failures(device, |device| match program.compute() {
            Some(_) if !device.caps().has(Feature::Compute) => Ok(Vec::new()),
            Some(_) => caches.dispatch(device, &mut owned, program, job, reading),
            None => caches.draw(device, &mut owned, program, job, reading),
        });
        owned.destroy(device);
        caches.pipelines.trim(device, KEPT_PIPELINES);
        caches.compute_pipelines.trim(device, KEPT_PIPELINES);
        caches.targets.trim(device, KEPT_TARGETS);
        // Those of the usual job stay while the nudged ones are drawn.
        caches.textures.trim(device, 3 * job.textures.len());
        painted
    }
}

impl Caches {
    fn draw(
        &mut self,
        device: &mut Device,
        owned: &mut Owned,
        program: &Program,
        job: &Job,
        reading: Reading,
    ) -> Drawn<Vec<Plane>> {
        let layout = Layout::new(device, program, job, reading);
        let make_targets = |device: &mut Device, owned: &mut Owned| Targets::new(device, owned, &layout, job.size);
        let targets = self.targets.get(device, (layout.clone(), job.size), make_targets)?;
        let as_points = matches!(reading, Reading::Trace { as_points: true, .. });
        let state = State { layout, per_instance: job.mesh.per_instance, back_faces: job.back_faces, as_points };
        let pipeline = self.pipelines.get(device, (program.clone(), state.clone()), |device, owned| {
            Ok(owned.keep(device.create_pipeline(describe_pipeline(program, &state)?)?))
        })?;
        let bound = Bound::new(device, owned, &mut self.textures, program, job)?;
        let words = vertex_words(program.attributes(), &job.mesh);
        let vertices = if words.is_empty() { None } else { Some(owned.keep(device.create_vertices("mesh", &words)?)) };

        let draw = |device: &mut Device, values: &Values| -> Drawn<()> {
            let mut pass = device.pass(targets.pass())?;
            pass.set_pipeline(pipeline);
            bound.groups.iter().for_each(|&(index, group)| pass.set_group(index, group));
            uniforms(program, values).for_each(|(place, bytes)| pass.set_uniform_bytes(place, &bytes));
            if let Some(buffer) = vertices {
                pass.set_vertices(0, buffer);
            }
            for rect in scissors(job.size, reading) {
                pass.set_scissor(rect);
                pass.draw_instanced(0..job.mesh.vertices, 0..job.mesh.instances);
            }
            Ok(device.submit([pass])?)
        };
        let mut values = values(program, job, reading)?;
        if let Reading::Encoded(count) = reading {
            let draw_channel = |channel: u32| {
                values.set(CHANNEL_UNIFORM, &[channel.into()])?;
                draw(device, &values)?;
                Ok(Plane::new(channel.to_string(), targets.read_bits(device, TexelKind::U32)?))
            };
            return (0..count).map(draw_channel).collect();
        }
        draw(device, &values)?;
        if let Reading::Trace { .. } = reading {
            return bound.read_trace(device);
        }
        let mut planes = targets.read_colours(device)?;
        // Packing a depth into bytes takes 32-bit floats.
        if targets.has_depth() && device.caps().precision() == Precision::Full {
            let reader = self.depth_reader.get(device, (), |device, owned| DepthReader::new(device, owned, program))?;
            planes.push(targets.read_depth(device, owned, &reader)?);
        }
        Ok(planes)
    }

    fn dispatch(
        &mut self,
        device: &mut Device,
        owned: &mut Owned,
        program: &Program,
        job: &Job,
        reading: Reading,
    ) -> Drawn<Vec<Plane>> {
        let pipeline = self.compute_pipelines.get(device, program.clone(), |device, owned| {
            let desc = ComputePipelineDesc::new(program.shader.clone());
            let desc = program.entry_points().fold(desc, |desc, entry| desc.entry_point(entry.name.clone()));
            Ok(owned.keep(device.create_compute_pipeline(desc)?))
        })?;
        let bound = Bound::new(device, owned, &mut self.textures, program, job)?;
        let mut pass = device.compute_pass("parity")?;
        pass.set_pipeline(pipeline);
        bound.groups.iter().for_each(|&(index, group)| pass.set_group(index, group));
        uniforms(program, &values(program, job, reading)?)
            .for_each(|(place, bytes)| pass.set_uniform_bytes(place, &bytes));
        let [x, y, z] = job.workgroups;
        pass.dispatch(x, y, z);
        device.submit([pass])?;
        if let Reading::Trace { .. } = reading { bound.read_trace(device) } else { bound.read_written(device, job) }
    }
}

/// The whole target, or four bands of it.
fn scissors([width, height]: [u32; 2], reading: Reading) -> Vec<Rect> {
    const BAND: u32 = 4;
    match reading {
        Reading::Trace { is_sparse: true, .. } if height >= 8 * BAND => {
            [1, 3, 5, 7].map(|eighth| Rect::new(0, height * eighth / 8 / BAND * BAND, width, BAND)).to_vec()
        }
        _ => vec![Rect::new(0, 0, width, height)],
    }
}

fn describe_pipeline(program: &Program, state: &State) -> Drawn<PipelineDesc> {
    let mut desc = PipelineDesc::new(program.shader.clone());
    if let Some(entry) = program.vertex() {
        desc = desc.vertex(entry.name.clone());
    }
    if let Some(shader) = program.stand_in.iter().flat_map(Material::shaders).next() {
        desc = desc.vertex_shader(shader);
    }
    desc = match program.fragment() {
        Some(entry) => desc.fragment(entry.name.clone()),
        None => desc.without_fragment(),
    };
    if state.back_faces {
        desc = desc.front_face(Winding::Clockwise);
    }
    if state.as_points {
        desc = desc.topology(Topology::Points);
    }
    let ports = program.attributes();
    if !ports.is_empty() {
        let mut layout = VertexLayout::new(ports.iter().map(|port| 4 * port.components).sum());
        let mut offset = 0;
        for (port, at) in ports.iter().zip(0..) {
            let format = VertexFormat::of(port.scalar, port.components).ok_or("an attribute has no vertex format")?;
            layout = layout.attribute(if program.stand_in.is_some() { at } else { port.location }, format, offset);
            offset += format.size();
        }
        desc = desc.stream(if state.per_instance { layout.per_instance() } else { layout });
    }
    Ok(state.layout.describe(desc))
}

fn values(program: &Program, job: &Job, reading: Reading) -> Drawn<Values> {
    let mut values = Values::new(program.shader.material());
    for field in program.fields() {
        if let Some(numbers) = job.values.get(&field.name) {
            values.set(&field.name, numbers)?;
        }
    }
    if let Reading::Trace { fuel, .. } = reading {
        values.set(FUEL_UNIFORM, &[fuel.into()])?;
    }
    Ok(values)
}

fn uniforms<'a>(program: &'a Program, values: &'a Values) -> impl Iterator<Item = (Place, Vec<u8>)> + 'a {
    let variant = program.shader.variant_index();
    let bound = program.bindings().filter(|(_, binding)| matches!(binding.kind, BindingKind::Uniform { .. }));
    let bound = bound.map(move |(at, uniform)| {
        (Place::Binding { group: uniform.group, binding: uniform.binding }, values.binding_bytes(at, variant))
    });
    bound.chain(program.immediates().map(|block| (Place::Immediates, values.immediate_bytes(block, variant))))
}

fn vertex_words(ports: &[Port], mesh: &Mesh) -> Vec<u32> {
    let count = if mesh.per_instance { mesh.instances } else { mesh.vertices };
    let mut words = Vec::new();
    for element in 0..count as usize {
        for (port, values) in ports.iter().zip(&mesh.attributes) {
            let numbers = &values[element % values.len()][..port.components as usize];
            words.extend(numbers.iter().map(|&number| match port.scalar {
                Scalar::U32 => number as u32,
                Scalar::I32 => (number as i32).cast_unsigned(),
                _ => (number as f32).to_bits(),
            }));
        }
    }
    words
}
