//! Slot-reuse tables: where each `@material` parameter lives, in all variants at once. See `docs/slots.md`.

mod allocate;
mod budget;
mod lock;
mod place;
mod reads;
mod rewrite;

pub(crate) use budget::check_budgets;
pub use lock::SlotLock;
pub(crate) use lock::{Places, check_lock};
pub(crate) use rewrite::rewrite;

use crate::Compiler;
use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::draft::Draft;
use crate::limits::{PARAMETERS, exceeded};
use crate::reflect::{Member, Shape, Uniform};
use allocate::Footprint;
use std::collections::BTreeSet;
use tercet_shader_types::{Field, MaterialData};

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
    /// Empty if it is baked or never read.
    pub lanes: Vec<u32>,
}

impl Parameter {
    fn footprint(&self) -> Footprint {
        match self.member.shape {
            Shape::Numbers { rows, columns: 1, .. } => Footprint::Lanes(rows),
            Shape::Numbers { columns, .. } => Footprint::Rows(columns),
            _ => Footprint::Rows(self.member.size.div_ceil(16)),
        }
    }

    /// Where in the block the number lies that WGSL would put `offset` bytes into this parameter.
    pub fn offset(&self, offset: u32) -> Option<u32> {
        let lane = match self.member.shape {
            Shape::Numbers { rows: 2, .. } => offset / 8 * 4 + offset % 8 / 4,
            _ => offset / 4,
        };
        Some(self.lanes.get(lane as usize)? * 4)
    }

    /// Whether it lies just as WGSL would lay it out from its first lane.
    pub fn is_intact(&self) -> bool {
        let is_stretched = matches!(self.member.shape, Shape::Numbers { rows: 2, columns: 2.., .. });
        !is_stretched && lock::starts(&self.lanes, self.footprint()).len() == 1
    }

    fn fields(&self) -> Vec<Field> {
        let mut fields = self.member.fields(&self.path);
        for field in &mut fields {
            field.offsets = field.offsets.iter().filter_map(|&offset| self.offset(offset)).collect();
            field.variants = self.variants.iter().copied().collect();
            (field.parameter, field.baked) = (true, self.baked);
        }
        fields
    }
}

impl Block {
    pub fn size(&self) -> u32 {
        let last = self.parameters.iter().flat_map(|parameter| &parameter.lanes).max();
        if self.is_shared { self.variable.size } else { last.map_or(1, |lane| lane / 4 + 1) * 16 }
    }

    /// The variants in which another parameter has one of this one's lanes.
    pub fn variants_of_rivals(&self, parameter: &Parameter) -> BTreeSet<u32> {
        let shares = |other: &&Parameter| other.lanes.iter().any(|lane| parameter.lanes.binary_search(lane).is_ok());
        let rivals = self.parameters.iter().filter(|other| other.path != parameter.path).filter(shares);
        rivals.flat_map(|rival| rival.variants.iter().copied()).collect()
    }

    /// Whether a parameter has taken any of this member of a shared block.
    pub fn has_lent(&self, member: &Member) -> bool {
        let lanes = member.offset / 4..(member.offset + member.size) / 4;
        self.parameters.iter().flat_map(|parameter| &parameter.lanes).any(|lane| lanes.contains(lane))
    }
}

impl Table {
    /// Gathers the parameters and who reads them. `uniforms` has a list for each draft.
    pub fn new(drafts: &[Draft], uniforms: &[Vec<Uniform>]) -> Result<Self> {
        let mut table = Self::default();
        for (variant, (draft, uniforms)) in drafts.iter().zip(uniforms).enumerate() {
            let variables = || uniforms.iter().map(|uniform| &uniform.variable);
            for owner in variables().filter(|variable| variable.notes.material) {
                let added = table.add(owner, holder(owner, variables())?, variant as u32, draft);
                added.map_err(|error| error.for_variant(draft.variant.as_deref()))?;
            }
            for member in
                variables().filter(|variable| !variable.notes.material).flat_map(|variable| variable.shape.members())
            {
                let is_parameter = |other: &Parameter| other.member.location == member.location;
                if (member.notes.pin.is_some() || member.notes.bake) && !table.parameters().any(is_parameter) {
                    let message =
                        format!("`{}` is not in a `@material` uniform, so it cannot be pinned or baked", member.name);
                    return Err(member.error("annotation", message));
                }
            }
        }
        for Block { owners, parameters, .. } in &mut table.blocks {
            // Generated structs and panels list them as the author did, whichever variant has them.
            parameters.sort_by_key(|parameter| {
                let owner = owners.iter().position(|owner| owner.name == parameter.owner);
                (owner, parameter.member.location.as_ref().map(|at| at.range.start))
            });
        }
        for block in table.blocks.iter_mut().filter(|block| block.is_shared) {
            let members = block.variable.shape.members();
            for (draft, uniforms) in drafts.iter().zip(uniforms) {
                let Some(here) = uniforms.iter().find(|uniform| uniform.variable.name == block.variable.name) else {
                    continue;
                };
                let layout = |of: &Member| (of.name.clone(), of.offset, of.wgsl.clone(), of.notes.spare);
                if !here.variable.shape.members().iter().map(layout).eq(members.iter().map(layout)) {
                    let message = format!(
                        "`{}` is a shared block, so its layout must be the same in every variant",
                        here.variable.name
                    );
                    return Err(here.variable.error("slots", message).for_variant(draft.variant.as_deref()));
                }
                let read = (0..draft.live.module.entry_points.len())
                    .flat_map(|entry| reads::members_read(&draft.live, entry, &block.variable.name, members.len()));
                block
                    .read_spares
                    .extend(read.filter(|&index| members[index].notes.spare).map(|index| members[index].name.clone()));
            }
        }
        Ok(table)
    }

    fn add(&mut self, owner: &Member, holder: &Member, variant: u32, draft: &Draft) -> Result<()> {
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
        let entry_points = draft.live.module.entry_points.iter().enumerate();
        let reads: Vec<_> = entry_points
            .map(|(index, entry)| (entry.stage, reads::members_read(&draft.live, index, &owner.name, members.len())))
            .collect();
        for (index, member) in members.iter().enumerate() {
            let path = format!("{}.{}", owner.name, member.name);
            let place = parameters.iter().position(|parameter| parameter.path == path).unwrap_or(parameters.len());
            if place == parameters.len() {
                let (variants, lanes) = Default::default();
                let (owner, member) = (owner.name.clone(), member.clone());
                parameters.push(Parameter { owner, path, member, variants, in_fragment: false, baked: false, lanes });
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
                parameter.variants.insert(variant);
                parameter.in_fragment |= *stage == naga::ShaderStage::Fragment;
            }
        }
        Ok(())
    }

    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.blocks.iter().flat_map(|block| &block.parameters)
    }

    /// Turns the `@bake` parameters into constants, and says whether there were any.
    pub fn bake(&mut self) -> bool {
        for parameter in self.blocks.iter_mut().flat_map(|block| &mut block.parameters) {
            parameter.baked = parameter.member.notes.bake && !parameter.variants.is_empty();
        }
        self.parameters().any(|parameter| parameter.baked)
    }

    /// Replaces what reflection says of the author's structs with where the parameters really are.
    pub fn describe(&self, material: &mut MaterialData) {
        let bound = material.bindings.iter_mut().map(|binding| (&binding.name, &mut binding.fields));
        for (name, fields) in bound.chain(material.immediates.iter_mut().map(|block| (&block.name, &mut block.fields)))
        {
            let Some(block) = self.blocks.iter().find(|block| block.variable.name == *name) else { continue };
            let lent: Vec<_> = block.variable.shape.members().iter().filter(|member| block.has_lent(member)).collect();
            let is_lent =
                |offset: &u32| lent.iter().any(|member| (member.offset..member.offset + member.size).contains(offset));
            fields.retain(|field| block.is_shared && !field.offsets.iter().any(is_lent));
            fields.extend(block.parameters.iter().flat_map(Parameter::fields));
        }
    }

    pub fn remarks(&self, compiler: &Compiler) -> Vec<Diagnostic> {
        let remark = |parameter: &Parameter| {
            let (severity, code, text) = match compiler.profile {
                Some(profile) if parameter.baked => {
                    (Severity::Note, "baked", format!("is baked at its default to fit {profile}"))
                }
                _ if parameter.variants.is_empty() => {
                    (Severity::Warning, "unused-parameter", "is read by no variant, so it gets no lane".into())
                }
                _ => return None,
            };
            Some(
                Diagnostic::new(severity, code, format!("`{}` {text}", parameter.path))
                    .at(parameter.member.location.clone(), ""),
            )
        };
        self.parameters().filter_map(remark).collect()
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
