//! Draws a job on one device.

use super::job::Mesh;
use super::resources::{OwnedResources, ResourceFactory};
use super::targets::Targets;
use super::{Job, Program};
use crate::scene::{catch_failures, open};
use crate::{Drawn, Output, Verdict};
use std::panic::resume_unwind;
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

pub struct Backend {
    pub kind: BackendKind,
    pub painter: Box<dyn Painter>,
}

/// Runs `work` for all backends at once.
pub(super) fn on_each<T: Send>(backends: &mut [Backend], work: impl Fn(usize, &mut dyn Painter) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for (at, backend) in backends.iter_mut().enumerate() {
            let work = &work;
            threads.push(scope.spawn(move || work(at, &mut *backend.painter)));
        }
        threads.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
    })
}

/// A device in this process. It keeps what it made for one job as long as the next can use it.
pub struct Local {
    device: Device,
    pipeline: Cached<(Targets, Pipeline)>,
    groups: Cached<Vec<(u32, Group)>>,
    last: Option<(Program, Job)>,
}

/// What was made for one job, with the resources to destroy when it no longer suits.
struct Cached<T> {
    made: Option<T>,
    owned: OwnedResources,
}

impl<T> Cached<T> {
    fn new() -> Self {
        Self { made: None, owned: OwnedResources::default() }
    }

    fn get(
        &mut self,
        device: &mut Device,
        program: &Program,
        suits: bool,
        make: impl FnOnce(&mut ResourceFactory<'_>) -> Drawn<T>,
    ) -> Drawn<&T> {
        let made = match self.made.take().filter(|_| suits) {
            Some(made) => made,
            None => {
                self.owned.destroy(device);
                make(&mut ResourceFactory { device, owned: &mut self.owned, helpers: &program.helpers })?
            }
        };
        Ok(self.made.insert(made))
    }
}

impl Local {
    pub fn open(desc: &DeviceDesc, backend: BackendKind) -> Result<Self, (Verdict, String)> {
        Ok(Self { device: open(desc, backend)?, pipeline: Cached::new(), groups: Cached::new(), last: None })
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
        let outputs = catch_failures(device, |device| {
            let (targets, pipeline) =
                pipeline.get(device, program, same_shape, |factory| make_pipeline(factory, program, job))?;
            let groups = groups.get(device, program, same_resources, |factory| make_groups(factory, program, job))?;
            draw(device, program, job, targets, *pipeline, groups)?;
            targets.read(device)
        })?;
        *last = Some((program.clone(), job.clone()));
        Ok(outputs)
    }
}

fn make_pipeline(factory: &mut ResourceFactory<'_>, program: &Program, job: &Job) -> Drawn<(Targets, Pipeline)> {
    let targets = Targets::new(factory, program, job.size, job.find_non_finite)?;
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
    let pipeline = factory.owned.keep(factory.device.create_pipeline(targets.pipeline(desc))?);
    Ok((targets, pipeline))
}

fn make_groups(factory: &mut ResourceFactory<'_>, program: &Program, job: &Job) -> Drawn<Vec<(u32, Group)>> {
    let indices: std::collections::BTreeSet<_> = program.bindings().map(|(_, binding)| binding.group).collect();
    let make = |index| {
        let mut desc = GroupDesc::new(&program.shader, index);
        desc = program.entry_points().fold(desc, |desc, entry| desc.for_entry_point(entry.name.clone()));
        for (at, binding) in program.bindings().filter(|(_, binding)| binding.group == index) {
            desc = factory.bind(desc, binding, job.textures.get(&at), job.seed ^ u64::from(at))?;
        }
        Ok((index, factory.owned.keep(factory.device.create_group(desc)?)))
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
    for &(index, group) in groups {
        pass.set_group(index, group);
    }
    for (at, uniform) in program.bindings().filter(|(_, binding)| matches!(binding.kind, BindingKind::Uniform { .. })) {
        let place = Place::Binding { group: uniform.group, binding: uniform.binding };
        pass.set_uniform_bytes(place, &values.binding_bytes(at, variant));
    }
    if let Some(block) = program.immediates() {
        pass.set_uniform_bytes(Place::Immediates, &values.immediate_bytes(block, variant));
    }
    let words = vertex_words(program.attributes(), &job.mesh);
    let vertices = if words.is_empty() { None } else { Some(device.create_vertices("mesh", &words)?) };
    if let Some(buffer) = vertices {
        pass.set_vertices(0, buffer);
    }
    pass.draw_instanced(0..job.mesh.vertices, 0..job.mesh.instances);
    let submitted = device.submit([pass]);
    if let Some(buffer) = vertices {
        device.destroy(buffer)?;
    }
    Ok(submitted?)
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
