//! Group 3, of which each material gets the part that it declares.

use crate::kernel::{AnyPass, Table};
use crate::validate::invalid;
use crate::wgsl::air::Medium;
use crate::wgsl::sky::Observer;
use std::sync::Arc;
use tercet::{
    Device, Error, Filter, Format, Group, GroupDesc, Material, Pass, Sampler, SamplerDesc, Shader, Texture,
    TextureDesc, Work,
};

const GROUP: u32 = 3;

pub(super) struct Bindings {
    sampler: Sampler,
    /// Stands in for the clouds of a sky that has none.
    blank: Texture,
    /// By the name of their variables.
    tables: Vec<(&'static str, Texture)>,
    clouds: Option<Texture>,
    groups: Vec<(Arc<Material>, Group)>,
    pub uniforms: Option<(Observer, Medium)>,
}

impl Bindings {
    pub fn new(device: &mut Device, tables: Vec<(&'static str, Texture)>) -> Result<Self, Error> {
        Ok(Self {
            sampler: device.create_sampler(SamplerDesc::new("sky tables", Filter::Linear))?,
            blank: device.create_texture(TextureDesc::new("no clouds", Format::Rgba8Unorm, 1, 1))?,
            tables,
            clouds: None,
            groups: Vec::new(),
            uniforms: None,
        })
    }

    pub fn show_clouds(&mut self, device: &mut Device, picture: Option<Texture>) -> Result<(), Error> {
        self.clouds = picture;
        self.groups.drain(..).try_for_each(|(_, group)| device.destroy(group))
    }

    pub fn uniforms(&self) -> Result<(Observer, Medium), Error> {
        self.uniforms.ok_or_else(|| invalid("sky", "it has not been drawn; call `Sky::draw` first"))
    }

    fn group(&mut self, device: &mut Device, shader: &Shader) -> Result<Group, Error> {
        let material = shader.material();
        if let Some((_, group)) = self.groups.iter().find(|(known, _)| Arc::ptr_eq(known, material)) {
            return Ok(*group);
        }
        let declared = material.bindings.iter().filter(|variable| variable.group == GROUP);
        let desc = declared.fold(GroupDesc::new(shader, GROUP), |desc, variable| match variable.name.as_str() {
            "table_sampler" => desc.sampler(variable.binding, self.sampler),
            "cloud_picture" => desc.texture(variable.binding, self.clouds.unwrap_or(self.blank)),
            name => match self.tables.iter().find(|(known, _)| *known == name) {
                Some((_, table)) => desc.texture(variable.binding, *table),
                None => desc,
            },
        });
        let group = device.create_group(desc)?;
        self.groups.push((material.clone(), group));
        Ok(group)
    }

    pub fn bind(&mut self, device: &mut Device, pass: &mut Pass, shader: &Shader) -> Result<(), Error> {
        set(&mut AnyPass::Render(pass), self.group(device, shader)?, &self.uniforms()?);
        Ok(())
    }

    /// Records the filling of `table`. `bind_rest` sets any other groups of its kernel.
    pub fn fill(
        &mut self,
        device: &mut Device,
        table: &Table,
        work: &mut Vec<Work>,
        bind_rest: impl Fn(&mut AnyPass<'_>),
    ) -> Result<(), Error> {
        let group = self.group(device, &table.kernel.shader)?;
        let uniforms = self.uniforms()?;
        table.kernel.run(device, &table.output, work, |pass, _| {
            set(pass, group, &uniforms);
            bind_rest(pass);
        })
    }

    pub fn destroy(mut self, device: &mut Device) -> Result<(), Error> {
        self.show_clouds(device, None)?;
        device.destroy(self.blank)?;
        device.destroy(self.sampler)
    }
}

fn set(pass: &mut AnyPass<'_>, group: Group, (observer, medium): &(Observer, Medium)) {
    pass.set_group(GROUP, group);
    pass.set_uniforms(observer);
    pass.set_uniforms(medium);
}
