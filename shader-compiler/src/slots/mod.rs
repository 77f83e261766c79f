//! Slot-reuse tables: where each `@material` parameter lives, in all variants at once. See `docs/slots.md`.

mod allocate;
mod budget;
mod kept;
mod lock;
mod place;
mod reads;
mod search;
mod survey;
mod unread;

pub(crate) use budget::check_budgets;
pub(crate) use kept::Kept;
pub(crate) use lock::Places;
pub use lock::SlotLock;
pub(crate) use search::Locks;
pub(crate) use survey::{Keys, Survey};
pub(crate) use unread::note_unread;

use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::limits::{PARAMETERS, exceeded};
use crate::reflect::{Member, Shape, Uniform};
use crate::variant::VariantModule;
use allocate::Footprint;
use std::collections::BTreeSet;
use tercet_shader_types::{Field, MaterialData, Profile};

#[derive(Debug, Default)]
pub(crate) struct Table {
    pub blocks: Vec<Block>,
}

/// A uniform that holds parameters: a `@material` variable, or a shared block that they borrow from.
#[derive(Debug)]
pub(crate) struct Block {
    pub variable: Member,
    pub is_shared: bool,
    /// The names of the `@spare` members that the shader reads, and that therefore cannot be lent.
    read_spares: BTreeSet<String>,
    /// The `@material` variables whose parameters it holds.
    pub owners: Vec<Member>,
    pub parameters: Vec<Parameter>,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    /// The name of its `@material` variable.
    pub owner: String,
    /// `variable.member`.
    pub path: String,
    pub member: Member,
    /// The variants that read it.
    pub variants: BTreeSet<u32>,
    in_fragment: bool,
    pub baked: bool,
    /// Which 4-byte components of the block it has, counted through all its rows. Messages call them lanes.
    /// Empty if it is baked or never read.
    pub components: Vec<u32>,
}

impl Parameter {
    fn unread(owner: &str, path: String, member: Member) -> Self {
        let (variants, components) = Default::default();
        Self { owner: owner.to_owned(), path, member, variants, in_fragment: false, baked: false, components }
    }

    fn footprint(&self) -> Footprint {
        match self.member.shape {
            Shape::Numbers { rows, columns: 1, .. } => Footprint::Components(rows),
            Shape::Numbers { columns, .. } => Footprint::Rows(columns),
            _ => Footprint::Rows(self.member.size.div_ceil(16)),
        }
    }

    /// Where in the block the number lies that WGSL would put `offset` bytes into this parameter.
    pub fn offset(&self, offset: u32) -> Option<u32> {
        let component = match self.member.shape {
            // A column of two numbers takes half a row in WGSL, and a whole one here.
            Shape::Numbers { rows: 2, .. } => offset / 8 * 4 + offset % 8 / 4,
            _ => offset / 4,
        };
        Some(self.components.get(component as usize)? * 4)
    }

    /// Whether it lies just as WGSL would lay it out from its first component.
    pub fn is_intact(&self) -> bool {
        let is_stretched = matches!(self.member.shape, Shape::Numbers { rows: 2, columns: 2.., .. });
        !is_stretched && lock::starts(&self.components, self.footprint()).len() == 1
    }

    fn fields(&self) -> Vec<Field> {
        let mut fields = self.member.fields(&self.path);
        for field in &mut fields {
            field.offsets = field.offsets.iter().filter_map(|&offset| self.offset(offset)).collect();
            field.variants = self.variants.iter().copied().collect();
            field.parameter = true;
            field.baked = self.baked;
        }
        fields
    }
}

impl Block {
    pub fn size(&self) -> u32 {
        let last = self.parameters.iter().flat_map(|parameter| &parameter.components).max();
        if self.is_shared { self.variable.size } else { last.map_or(1, |component| component / 4 + 1) * 16 }
    }

    /// The variants in which another parameter has one of this one's components.
    pub fn variants_of_overlapping(&self, parameter: &Parameter) -> BTreeSet<u32> {
        let shares = |other: &&Parameter| {
            other.components.iter().any(|component| parameter.components.binary_search(component).is_ok())
        };
        let overlapping = self.parameters.iter().filter(|other| other.path != parameter.path).filter(shares);
        overlapping.flat_map(|other| other.variants.iter().copied()).collect()
    }

    /// Notes the `@spare` members of a shared block that one variant reads, and checks that it has the same layout.
    fn add_read_spares(&mut self, variant: &VariantModule, uniforms: &[Uniform]) -> Result<()> {
        let (name, members) = (&self.variable.name, self.variable.shape.members());
        let Some(here) = uniforms.iter().find(|uniform| uniform.variable.name == *name) else { return Ok(()) };
        let layout = |member: &Member| (member.name.clone(), member.offset, member.wgsl.clone(), member.notes.spare);
        if !here.variable.shape.members().iter().map(layout).eq(members.iter().map(layout)) {
            let message = format!("`{name}` is a shared block, so its layout must be the same in every variant");
            return Err(here.variable.error("slots", message));
        }
        for entry in 0..variant.live.module.entry_points.len() {
            let read = reads::members_read(&variant.live, entry, name, members.len());
            let spares = read.into_iter().map(|index| &members[index]).filter(|member| member.notes.spare);
            self.read_spares.extend(spares.map(|member| member.name.clone()));
        }
        Ok(())
    }

    /// Whether a parameter has taken any of this member of a shared block.
    pub fn has_lent(&self, member: &Member) -> bool {
        let components = member.offset / 4..(member.offset + member.size) / 4;
        let mut taken = self.parameters.iter().flat_map(|parameter| &parameter.components);
        taken.any(|component| components.contains(component))
    }
}

impl Table {
    /// Gathers the parameters and who reads them. `uniforms` has a list for each variant.
    pub fn new(variants: &[VariantModule], uniforms: &[Vec<Uniform>]) -> Result<Self> {
        let mut table = Self::default();
        for (variant_index, (variant, uniforms)) in variants.iter().zip(uniforms).enumerate() {
            let variables = || uniforms.iter().map(|uniform| &uniform.variable);
            for owner in variables().filter(|variable| variable.notes.material) {
                let added = table.add(owner, holder(owner, variables())?, variant_index as u32, variant);
                added.map_err(|error| variant.blame(error))?;
            }
            let others = variables().filter(|variable| !variable.notes.material);
            others.flat_map(|other| other.shape.members()).try_for_each(|member| table.check_annotations(member))?;
        }
        for Block { owners, parameters, .. } in &mut table.blocks {
            // Generated structs and panels list them as the author did, whichever variant has them.
            parameters.sort_by_key(|parameter| {
                let owner = owners.iter().position(|owner| owner.name == parameter.owner);
                (owner, parameter.member.location.as_ref().map(|at| at.range.start))
            });
        }
        for block in table.blocks.iter_mut().filter(|block| block.is_shared) {
            for (variant, uniforms) in variants.iter().zip(uniforms) {
                block.add_read_spares(variant, uniforms).map_err(|error| variant.blame(error))?;
            }
        }
        Ok(table)
    }

    /// Refuses `@pin` and `@bake` on a member that is no parameter.
    fn check_annotations(&self, member: &Member) -> Result<()> {
        let is_parameter = || self.parameters().any(|parameter| parameter.member.location == member.location);
        if (member.notes.pin.is_some() || member.notes.bake) && !is_parameter() {
            let message = format!("`{}` is not in a `@material` uniform, so it cannot be pinned or baked", member.name);
            return Err(member.error("annotation", message));
        }
        Ok(())
    }

    fn add(&mut self, owner: &Member, holder: &Member, variant_index: u32, variant: &VariantModule) -> Result<()> {
        let index =
            self.blocks.iter().position(|block| block.variable.name == holder.name).unwrap_or(self.blocks.len());
        if index == self.blocks.len() {
            let is_shared = owner.notes.into.is_some();
            let (read_spares, owners, parameters) = Default::default();
            self.blocks.push(Block { variable: holder.clone(), is_shared, read_spares, owners, parameters });
        }
        let Block { owners, parameters, .. } = &mut self.blocks[index];
        if !owners.iter().any(|known| known.name == owner.name) {
            owners.push(owner.clone());
        }
        let members = owner.shape.members();
        let entry_points = variant.live.module.entry_points.iter().enumerate();
        let reads: Vec<_> = entry_points
            .map(|(index, entry)| (entry.stage, reads::members_read(&variant.live, index, &owner.name, members.len())))
            .collect();
        for (index, member) in members.iter().enumerate() {
            let path = format!("{}.{}", owner.name, member.name);
            let place = parameters.iter().position(|parameter| parameter.path == path).unwrap_or(parameters.len());
            if place == parameters.len() {
                parameters.push(Parameter::unread(&owner.name, path, member.clone()));
            }
            let parameter = &mut parameters[place];
            if parameter.member.fields("") != member.fields("") || parameter.member.notes.pin != member.notes.pin {
                let message =
                    format!("`{}` must have the same type, layout and annotations in every variant", parameter.path);
                let error =
                    member.error("slots", message).at(parameter.member.location.clone(), "it differs from this");
                return Err(error.help("give each form its own name; they will still share lanes"));
            }
            for (stage, _) in reads.iter().filter(|(_, read)| read.contains(&index)) {
                parameter.variants.insert(variant_index);
                parameter.in_fragment |= *stage == naga::ShaderStage::Fragment;
            }
        }
        Ok(())
    }

    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.blocks.iter().flat_map(|block| &block.parameters)
    }

    /// Turns the `@bake` parameters into constants, and says whether that changed any.
    pub fn bake(&mut self) -> bool {
        let was_baked = self.parameters().any(|parameter| parameter.baked);
        for parameter in self.blocks.iter_mut().flat_map(|block| &mut block.parameters) {
            parameter.baked = parameter.member.notes.bake && !parameter.variants.is_empty();
        }
        !was_baked && self.parameters().any(|parameter| parameter.baked)
    }

    /// Replaces what reflection says of the author's structs with where the parameters really are.
    pub fn describe(&self, material: &mut MaterialData) {
        let bound = material.bindings.iter_mut().map(|binding| (&binding.name, &mut binding.fields));
        let immediate = material.immediates.iter_mut().map(|block| (&block.name, &mut block.fields));
        for (name, fields) in bound.chain(immediate) {
            let Some(block) = self.blocks.iter().find(|block| block.variable.name == *name) else { continue };
            let lent: Vec<_> = block.variable.shape.members().iter().filter(|member| block.has_lent(member)).collect();
            let is_lent =
                |offset: &u32| lent.iter().any(|member| (member.offset..member.offset + member.size).contains(offset));
            fields.retain(|field| block.is_shared && !field.offsets.iter().any(is_lent));
            fields.extend(block.parameters.iter().flat_map(Parameter::fields));
        }
    }

    /// Tells of the parameters that were baked, and of those that nothing reads.
    pub fn diagnostics(&self, profile: Option<Profile>) -> Vec<Diagnostic> {
        let describe = |parameter: &Parameter| {
            let (severity, code, text) = match profile {
                Some(profile) if parameter.baked => {
                    (Severity::Note, "baked", format!("is baked at its default to fit {profile}"))
                }
                _ if parameter.variants.is_empty() => {
                    (Severity::Warning, "unused-parameter", "is read by no variant, so it gets no lane".into())
                }
                _ => return None,
            };
            let diagnostic = Diagnostic::new(severity, code, format!("`{}` {text}", parameter.path));
            Some(diagnostic.at(parameter.member.location.clone(), ""))
        };
        self.parameters().filter_map(describe).collect()
    }
}

/// The variable whose bytes hold the parameters of `owner`.
fn holder<'a>(owner: &'a Member, variables: impl Iterator<Item = &'a Member> + Clone) -> Result<&'a Member> {
    if owner.shape.members().is_empty() {
        return Err(owner.error("annotation", format!("`{}` is a `@material`, so it must be a struct", owner.name)));
    }
    if let Some(member) = owner.shape.members().get(PARAMETERS) {
        return Err(exceeded(&format!("`{}` has more parameters", owner.name), PARAMETERS, member.location.clone()));
    }
    let Some(name) = &owner.notes.into else { return Ok(owner) };
    let Some(holder) = variables.clone().find(|variable| variable.name == *name) else {
        let error = owner.error("slots", format!("there is no uniform `{name}` to put `{}` into", owner.name));
        return Err(error.suggest(name, variables.map(|variable| variable.name.as_str())));
    };
    if holder.notes.material || !holder.shape.members().iter().any(|member| member.notes.spare) {
        let error = owner.error("slots", format!("`{name}` is not a shared block with `@spare` members to lend"));
        return Err(error.at(holder.location.clone(), "declared here"));
    }
    Ok(holder)
}
