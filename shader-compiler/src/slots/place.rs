//! Runs the allocator on each block, and explains its failures in the author's terms.

use super::allocate::{Failure, Footprint, Request, allocate};
use super::{Block, Kept, Parameter, Table};
use crate::diagnostic::{Diagnostic, Result};
use crate::variant::VariantModule;
use std::collections::BTreeSet;

/// 64 KiB, the largest block that WebGPU promises.
const ROWS: u32 = 4096;
const LARGEST_NAMED: usize = 4;

impl Table {
    pub fn allocate(&mut self, material: &str, variants: &[VariantModule], kept: &Kept) -> Result<()> {
        let claims = kept.claims(self);
        for block in &mut self.blocks {
            let is_placed = |parameter: &Parameter| !parameter.baked && !parameter.variants.is_empty();
            let placed: Vec<_> = block.parameters.iter().filter(|parameter| is_placed(parameter)).collect();
            // Only parameters that are too large for `ROWS` can have been placed past it.
            let end =
                placed.iter().map(|one| one.footprint().components().next_multiple_of(4)).sum::<u32>().max(ROWS * 4);
            let mut requests = Vec::new();
            for parameter in &placed {
                let Parameter { path, member, variants, in_fragment, .. } = parameter;
                if member.notes.pin.is_some_and(|(row, component)| row >= ROWS || component > 3) {
                    let message = format!("the pin of `{path}` needs a row below {ROWS} and a lane from 0 to 3");
                    return Err(member.error("pin", message));
                }
                let claim = claims[path].first();
                requests.push(Request {
                    name: path,
                    footprint: parameter.footprint(),
                    variants,
                    in_fragment: *in_fragment,
                    pin: member.notes.pin.map(|(row, component)| row * 4 + component),
                    locked: claim.map(|claim| claim.starts(parameter)).filter(|all| all.iter().all(|&at| at < end)),
                    gives_way: claim.is_some_and(|claim| !claim.is_binding),
                });
            }
            let spare = block.is_shared.then(|| block.spare_components());
            let given = allocate(&requests, spare.as_ref()).map_err(|failure| {
                let blamed = variants_at_fault(&placed, &failure).into_iter();
                let names = blamed.map(|index| variants[index as usize].name.as_deref());
                names.fold(explain(material, block, &placed, failure), Diagnostic::for_variant)
            })?;
            let mut given = given.into_iter();
            for parameter in &mut block.parameters {
                parameter.components = if is_placed(parameter) { given.next().unwrap_or_default() } else { Vec::new() };
            }
        }
        Ok(())
    }
}

impl Block {
    fn spare_components(&self) -> BTreeSet<u32> {
        let members = self.variable.shape.members().iter();
        let lendable = members.filter(|member| member.notes.spare && !self.read_spares.contains(&member.name));
        lendable.flat_map(|of| of.shape.offsets().into_iter().map(|offset| (of.offset + offset) / 4)).collect()
    }
}

/// Lists the largest of some named things.
pub(super) fn largest<'a>(sizes: impl Iterator<Item = (u32, &'a str)>) -> String {
    let mut sizes: Vec<_> = sizes.collect();
    sizes.sort_by_key(|&(components, name)| (std::cmp::Reverse(components), name));
    let listed = sizes.iter().take(LARGEST_NAMED).map(|(components, name)| format!("`{name}` ({components})"));
    format!("the largest, in lanes: {}", listed.collect::<Vec<_>>().join(", "))
}

fn components_in(placed: &[&Parameter], variant: u32) -> u32 {
    placed.iter().filter(|one| one.variants.contains(&variant)).map(|one| one.footprint().components()).sum()
}

/// What the fullest variant that reads this parameter needs.
fn most_components(placed: &[&Parameter], index: usize) -> u32 {
    placed[index].variants.iter().map(|&variant| components_in(placed, variant)).max().unwrap_or(0)
}

fn variants_at_fault(placed: &[&Parameter], failure: &Failure) -> BTreeSet<u32> {
    match *failure {
        Failure::Misaligned(index) | Failure::NotSpare(index) => placed[index].variants.clone(),
        Failure::Overlap(index, other) => &placed[index].variants & &placed[other].variants,
        Failure::Full(index) => {
            let most = most_components(placed, index);
            placed[index].variants.iter().copied().filter(|&variant| components_in(placed, variant) == most).collect()
        }
    }
}

fn explain(material: &str, block: &Block, placed: &[&Parameter], failure: Failure) -> Diagnostic {
    let holder = &block.variable.name;
    let about = |index: usize, code, fault: String| {
        placed[index].member.error(code, format!("in `{material}`, `{}` {fault}", placed[index].path))
    };
    let with_read_spares = |error| {
        let note = |name| {
            format!("`{holder}.{name}` is `@spare`, but it is not lent because the shader reads it under its own name")
        };
        block.read_spares.iter().map(note).fold(error, Diagnostic::note)
    };
    match failure {
        Failure::Misaligned(index) => {
            let allowed = if placed[index].footprint() == Footprint::Components(2) { "lane 0 or 2" } else { "lane 0" };
            about(index, "pin", format!("has a misaligned pin: a `{}` starts at {allowed}", placed[index].member.wgsl))
        }
        Failure::Overlap(index, other) => {
            about(index, "pin", format!("is pinned to overlap `{}`, and one variant reads both", placed[other].path))
                .at(placed[other].member.location.clone(), "pinned here")
        }
        Failure::NotSpare(index) => {
            with_read_spares(about(index, "pin", format!("is pinned to a lane of `{holder}` that is not spare")))
        }
        Failure::Full(index) => {
            let needed = most_components(placed, index);
            let available = block.spare_components().len();
            let fault =
                format!("does not fit in `{holder}`: the parameters need {needed} lanes, and {available} are spare");
            let mut error = about(index, "overflow", fault);
            if needed as usize <= available {
                error = error.note("a matrix or array needs whole rows, and a parameter has one place in all variants");
            }
            let sizes = placed.iter().map(|other| (other.footprint().components(), other.path.as_str()));
            with_read_spares(error.note(largest(sizes)))
                .help("mark more members `@spare`, or drop `into` to give the material rows of its own")
        }
    }
}
