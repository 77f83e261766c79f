//! Creating groups and pipelines, and swapping their shaders while a program runs.

use super::Device;
use crate::backend::{GroupInfo, Layout, LayoutEntry, PipelineLayout, Resource};
use crate::error::Checked;
use crate::resources::{ComputeRecord, PipelineRecord, PipelineRequirements};
use crate::validate::Checker;
use crate::validate::desc::stage::mismatch;
use crate::validate::desc::{alike, group, layout, limits, pipeline};
use crate::{ComputePipeline, ComputePipelineDesc, Error, ErrorKind, Group, GroupDesc, Label, Pipeline, PipelineDesc};
use std::sync::Arc;
use tercet_shader_types::{BindingKind, Material, Shader};

impl Device {
    /// Creates a bind group.
    #[track_caller]
    pub fn create_group(&mut self, desc: GroupDesc) -> Result<Group, Error> {
        let (entries, resources) = group::validate(&desc, &self.resources, self.caps())?;
        let given = entries.iter().zip(&resources).filter(|(entry, _)| layout::is_writable(entry.kind));
        let writable: Vec<_> = given.map(|(_, &resource)| resource).collect();
        let layout = self.layout(entries, &desc.label)?;
        let group = self.add_group(desc.label, layout, resources)?;
        for resource in writable {
            if let Resource::Buffer { buffer, .. } = resource {
                self.resources.buffers.get_mut(buffer)?.blocks = None;
            }
        }
        Ok(group)
    }

    /// Creates a pipeline. This is when the driver compiles, so do it before the frame that needs it, or use
    /// [`start_pipeline`](Self::start_pipeline).
    #[track_caller]
    pub fn create_pipeline(&mut self, desc: PipelineDesc) -> Result<Pipeline, Error> {
        let mut record = self.pipeline_record(desc)?;
        record.info.warm = self.warm_groups(&record)?;
        Ok(self.resources.pipelines.insert(record, |pipeline, PipelineRecord { info, .. }| {
            self.driver.call(&info.label, |backend| backend.create_pipeline(pipeline, info))
        })?)
    }

    /// Creates a compute pipeline.
    #[track_caller]
    pub fn create_compute_pipeline(&mut self, desc: ComputePipelineDesc) -> Result<ComputePipeline, Error> {
        let record = self.compute_record(desc)?;
        Ok(self.resources.compute_pipelines.insert(record, |pipeline, ComputeRecord { info, .. }| {
            self.driver.call(&info.label, |backend| backend.create_compute_pipeline(pipeline, info))
        })?)
    }

    /// Makes every pipeline created from `original`, now or later, run the same variant of `new` instead.
    ///
    /// Handles and groups stay valid, so `new` must declare the same groups and vertex inputs. On an error every
    /// pipeline keeps the shader that it had.
    #[track_caller]
    pub fn replace_material(&mut self, original: &Arc<Material>, new: Arc<Material>) -> Result<(), Error> {
        if let Some(lost) = original.variants.iter().find(|variant| new.shader(&variant.name).is_none()) {
            return Err(ErrorKind::invalid(&new.name, format!("it no longer has the variant `{}`", lost.name)).into());
        }
        let before = self.replacements.clone();
        self.replacements.retain(|(replaced, _)| !Arc::ptr_eq(replaced, original));
        self.replacements.push((original.clone(), new));
        let uses_it = |shader: &Shader| Arc::ptr_eq(shader.material(), original);
        let rebuilt = self.rebuild_pipelines(uses_it);
        if rebuilt.is_err() {
            self.replacements = before;
            self.rebuild_pipelines(uses_it)?;
        }
        Ok(rebuilt?)
    }

    /// The materials that live pipelines were created from, each once.
    pub fn materials(&self) -> Vec<Arc<Material>> {
        let render = self.resources.pipelines.iter().flat_map(|(_, record)| shaders(&record.desc));
        let compute = self.resources.compute_pipelines.iter().map(|(_, record)| &record.desc.shader);
        let mut materials: Vec<Arc<Material>> = Vec::new();
        for material in render.chain(compute).map(Shader::material) {
            if !materials.iter().any(|known| Arc::ptr_eq(known, material)) {
                materials.push(material.clone());
            }
        }
        materials
    }

    /// Creates again, in the same slots, the pipelines with a shader that `is_chosen` accepts.
    pub(super) fn rebuild_pipelines(&mut self, is_chosen: impl Fn(&Shader) -> bool) -> Checked {
        for handle in self.resources.pipelines.handles() {
            let desc = &self.resources.pipelines.get(handle)?.desc;
            if !shaders(desc).any(&is_chosen) {
                continue;
            }
            let mut new = self.pipeline_record(desc.clone())?;
            // The groups may be gone by now.
            new.info.warm = self.warm_groups(&new).unwrap_or_default();
            self.groups_still_fit(&self.resources.pipelines.get(handle)?.requirements, &new.requirements)?;
            let old = self.resources.pipelines.get_mut(handle)?;
            if new.desc.streams.is_empty() && old.info.streams != new.info.streams {
                return Err(mismatch(&new.info.label, "its vertex inputs changed; build the program again".into()));
            }
            // The old one need only be out of the way, so its failure does not matter.
            _ = self.driver.finish_pipeline(handle, true);
            self.driver.call(&new.info.label, |backend| backend.create_pipeline(handle, &new.info))?;
            self.driver.pending.remove(&handle);
            *old = new;
        }
        for handle in self.resources.compute_pipelines.handles() {
            let desc = &self.resources.compute_pipelines.get(handle)?.desc;
            if !is_chosen(&desc.shader) {
                continue;
            }
            let new = self.compute_record(desc.clone())?;
            self.groups_still_fit(&self.resources.compute_pipelines.get(handle)?.requirements, &new.requirements)?;
            let old = self.resources.compute_pipelines.get_mut(handle)?;
            self.driver.call(&new.info.label, |backend| backend.create_compute_pipeline(handle, &new.info))?;
            *old = new;
        }
        Ok(())
    }

    /// Refuses a new shader for a pipeline if a group that suits the old one would not suit it.
    fn groups_still_fit(&self, old: &PipelineRequirements, new: &PipelineRequirements) -> Checked {
        let (resources, caps) = (&self.resources, self.caps());
        for (index, layouts) in old.layout.groups.into_iter().zip(new.layout.groups).enumerate() {
            let (Some(old_layout), Some(new_layout)) = layouts else { continue };
            if old_layout == new_layout {
                continue;
            }
            let changed = |difference| {
                let problem =
                    format!("the declarations of group {index} changed: {difference}; build the program again");
                mismatch(&new.label, problem)
            };
            let (old, new) = (&old.groups[index], &new.groups[index]);
            alike::compare(["the new shader", "the old"], resources.layouts.get(old_layout)?, new).map_err(changed)?;
            for (_, group) in resources.groups.iter().filter(|(_, of)| alike::check(of, old, resources, caps).is_ok()) {
                alike::check(group, new, resources, caps).map_err(changed)?;
            }
        }
        Ok(())
    }

    /// `shader`, or what hot reload has replaced it with.
    fn current(&self, shader: &Shader) -> Shader {
        let replacement = self.replacements.iter().find(|(original, _)| Arc::ptr_eq(original, shader.material()));
        replacement.and_then(|(_, new)| new.shader(&shader.variant().name)).unwrap_or_else(|| shader.clone())
    }

    /// Validates `desc` and makes its layouts, but not yet the pipeline.
    pub(super) fn pipeline_record(&mut self, desc: PipelineDesc) -> Checked<PipelineRecord> {
        let mut record = pipeline::render(desc, |shader| self.current(shader), self.caps())?;
        if let Some(held) = self.driver.held {
            (held.check_pipeline)(&mut record, self.caps())?;
        }
        limits::render(&record, Checker::new(&record.info.label, self.caps()))?;
        record.info.layout = self.add_layouts(&mut record.requirements)?;
        Ok(record)
    }

    fn compute_record(&mut self, desc: ComputePipelineDesc) -> Checked<ComputeRecord> {
        let mut record = pipeline::compute(desc, |shader| self.current(shader), self.caps())?;
        record.info.layout = self.add_layouts(&mut record.requirements)?;
        Ok(record)
    }

    fn add_layouts(&mut self, required: &mut PipelineRequirements) -> Checked<PipelineLayout> {
        for (index, group) in required.groups.iter_mut().enumerate().filter(|(_, group)| !group.declared.is_empty()) {
            let entries: Vec<_> = group.declared.iter().map(|declared| declared.entry).collect();
            let mut used = entries.iter().enumerate().filter(|(at, _)| group.used & (1 << at) != 0);
            let only_uniforms = used.all(|(_, entry)| matches!(entry.kind, BindingKind::Uniform { .. }));
            let layout = self.layout(entries, &required.label)?;
            required.layout.groups[index] = Some(layout);
            if only_uniforms {
                group.implicit = Some(self.implicit_group(layout)?);
            }
        }
        Ok(required.layout)
    }

    fn layout(&mut self, entries: Vec<LayoutEntry>, label: &str) -> Checked<Layout> {
        // A known layout may date from before `recover`, and from a larger device.
        limits::bindings(&entries, Checker::new(label, self.caps()))?;
        if let Some(&layout) = self.resources.layouts_by_entries.get(&entries) {
            return Ok(layout);
        }
        let create =
            |layout, entries: &Vec<_>| self.driver.call(label, |backend| backend.create_layout(layout, entries));
        let layout = self.resources.layouts.insert(entries.clone(), create)?;
        self.resources.layouts_by_entries.insert(entries, layout);
        Ok(layout)
    }

    fn implicit_group(&mut self, layout: Layout) -> Checked<Group> {
        if let Some(&group) = self.resources.implicit_groups.get(&layout) {
            return Ok(group);
        }
        let resources = self.resources.layouts.get(layout)?.iter().map(|entry| group::left_out(entry.kind)).collect();
        let group = self.add_group("recorded uniforms".into(), layout, resources)?;
        self.resources.implicit_groups.insert(layout, group);
        Ok(group)
    }

    fn add_group(&mut self, label: Label, layout: Layout, resources: Vec<Resource>) -> Checked<Group> {
        self.resources.groups.insert(group::record(GroupInfo { label, layout, resources }), |group, record| {
            self.driver.call(&record.info.label, |backend| backend.create_group(group, &record.info))
        })
    }
}

fn shaders(desc: &PipelineDesc) -> impl Iterator<Item = &Shader> {
    [Some(&desc.vertex_shader), desc.fragment_shader.as_ref()].into_iter().flatten()
}
