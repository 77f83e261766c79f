//! Draws a job on one device.

use super::job::Mesh;
use super::resources::{Maker, Owned};
use super::targets::Targets;
use super::{Job, Program};
use crate::scene::{guarded, open};
use crate::{Drawn, Output, Verdict};
use std::sync::Arc;
use tercet::reflect::{BindingKind, Port, Scalar};
use tercet::{
    BackendKind, Device, DeviceDesc, Group, GroupDesc, Material, Pipeline, PipelineDesc, Place, Values, VertexFormat,
    VertexLayout,
};

/// Every output, or why there are none.
pub type Painted = Result<Vec<Output>, (Verdict, String)>;

/// One backend, in this process or another.
pub trait Painter: Send {
    fn paint(&mut self, program: &Program, job: &Job) -> Painted;

    /// The name of the GPU, once it has painted.
    fn adapter(&self) -> String;
}

/// A device in this process. It keeps what it made for one job as long as the next can use it.
pub struct Local {
    device: Device,
    pipeline: Kept<(Targets, Pipeline)>,
    groups: Kept<Vec<(u32, Group)>>,
    last: Option<(Program, Job)>,
}

struct Kept<T> {
    made: Option<T>,
    owned: Owned,
}

impl<T> Kept<T> {
    fn new() -> Self {
        Self { made: None, owned: Owned::default() }
    }

    fn get(
        &mut self,
        device: &mut Device,
        program: &Program,
        suits: bool,
        make: impl FnOnce(&mut Maker<'_>) -> Drawn<T>,
    ) -> Drawn<&T> {
        let made = match self.made.take().filter(|_| suits) {
            Some(made) => made,
            None => {
                self.owned.destroy(device);
                make(&mut Maker { device, owned: &mut self.owned, helpers: &program.helpers })?
            }
        };
        Ok(self.made.insert(made))
    }
}

impl Local {
    pub fn open(desc: &DeviceDesc, backend: BackendKind) -> Result<Self, (Verdict, String)> {
        Ok(Self { device: open(desc, backend)?, pipeline: Kept::new(), groups: Kept::new(), last: None })
    }

    pub fn adapter(&self) -> String {
        self.device.caps().adapter.name.clone()
    }

    pub fn paint(&mut self, program: &Program, job: &Job) -> Painted {
        let Self { device, pipeline, groups, last } = self;
        let identity = |program: &Program| {
            (Arc::as_ptr(program.shader.material()), program.shader.variant_index(), program.vertex, program.fragment)
        };
        let before = last.take().filter(|(earlier, _)| identity(earlier) == identity(program)).map(|(_, job)| job);
        let shape = |job: &Job| (job.size, job.find_non_finite, job.mesh.per_instance);
        let same_shape = before.as_ref().is_some_and(|before| shape(before) == shape(job));
        let same_resources = before.is_some_and(|before| (&before.textures, before.seed) == (&job.textures, job.seed));
        let outputs = guarded(device, |device| {
            let (targets, pipeline) =
                pipeline.get(device, program, same_shape, |maker| make_pipeline(maker, program, job))?;
            let groups = groups.get(device, program, same_resources, |maker| make_groups(maker, program, job))?;
            draw(device, program, job, targets, *pipeline, groups)?;
            targets.read(device)
        })?;
        *last = Some((program.clone(), job.clone()));
        Ok(outputs)
    }
}

fn make_pipeline(maker: &mut Maker<'_>, program: &Program, job: &Job) -> Drawn<(Targets, Pipeline)> {
    let targets = Targets::new(maker, program, job.size, job.find_non_finite)?;
    let mut desc = PipelineDesc::new(program.shader.clone());
    desc = program.vertex().into_iter().fold(desc, |desc, entry| desc.vertex(entry.name.clone()));
    desc = program.stand_in.iter().flat_map(Material::shaders).fold(desc, PipelineDesc::vertex_shader);
    desc = match program.fragment() {
        Some(entry) => desc.fragment(entry.name.clone()),
        None => desc.without_fragment(),
    };
    let ports = program.attributes();
    if !ports.is_empty() {
        let mut layout = VertexLayout::new(ports.iter().map(|port| 4 * port.components).sum());
        let mut offset = 0;
        for (port, at) in ports.iter().zip(0..) {
            let format = VertexFormat::of(port.scalar, port.components).ok_or("an attribute has no vertex format")?;
            layout = layout.attribute(if program.stand_in.is_some() { at } else { port.location }, format, offset);
            offset += format.size();
        }
        desc = desc.stream(if job.mesh.per_instance { layout.per_instance() } else { layout });
    }
    let pipeline = maker.owned.keep(maker.device.create_pipeline(targets.pipeline(desc))?);
    Ok((targets, pipeline))
}

fn make_groups(maker: &mut Maker<'_>, program: &Program, job: &Job) -> Drawn<Vec<(u32, Group)>> {
    let indices: std::collections::BTreeSet<_> = program.bindings().map(|(_, binding)| binding.group).collect();
    let make = |index| {
        let mut desc = GroupDesc::new(&program.shader, index);
        desc = program.entry_points().fold(desc, |desc, entry| desc.for_entry_point(entry.name.clone()));
        for (at, binding) in program.bindings().filter(|(_, binding)| binding.group == index) {
            desc = maker.bind(desc, binding, job.textures.get(&at), job.seed ^ u64::from(at))?;
        }
        Ok((index, maker.owned.keep(maker.device.create_group(desc)?)))
    };
    indices.into_iter().map(make).collect()
}

fn draw(
    device: &mut Device,
    program: &Program,
    job: &Job,
    targets: &Targets,
    pipeline: Pipeline,
    groups: &[(u32, Group)],
) -> Drawn<()> {
    let mut values = Values::new(program.shader.material());
    job.values.iter().try_for_each(|(name, numbers)| values.set(name, numbers))?;
    let variant = program.shader.variant_index();

    let mut pass = device.pass(targets.pass())?;
    pass.set_pipeline(pipeline);
    groups.iter().for_each(|&(index, group)| pass.set_group(index, group));
    for (at, uniform) in program.bindings().filter(|(_, binding)| matches!(binding.kind, BindingKind::Uniform { .. })) {
        let place = Place::Binding { group: uniform.group, binding: uniform.binding };
        pass.set_uniform_bytes(place, &values.binding_bytes(at, variant));
    }
    if let Some(block) = program.immediates() {
        pass.set_uniform_bytes(Place::Immediates, &values.immediate_bytes(block, variant));
    }
    let words = vertex_words(program.attributes(), &job.mesh);
    let vertices = if words.is_empty() { None } else { Some(device.create_vertices("mesh", &words)?) };
    vertices.iter().for_each(|&buffer| pass.set_vertices(0, buffer));
    pass.draw_instanced(0..job.mesh.vertices, 0..job.mesh.instances);
    let submitted = device.submit([pass]);
    vertices.map(|buffer| device.destroy(buffer)).transpose()?;
    Ok(submitted?)
}

fn vertex_words(ports: &[Port], mesh: &Mesh) -> Vec<u32> {
    let count = if mesh.per_instance { mesh.instances } else { mesh.vertices };
    let mut words = Vec::new();
    for element in 0..count as usize {
        for (port, values) in ports.iter().zip(&mesh.attributes) {
            words.extend(values[element % values.len()][..port.components as usize].iter().map(|&value| {
                match port.scalar {
                    Scalar::U32 => value as u32,
                    Scalar::I32 => (value as i32).cast_unsigned(),
                    _ => (value as f32).to_bits(),
                }
            }));
        }
    }
    words
}
