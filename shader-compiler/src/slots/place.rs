//! Runs the allocator on each block, and explains its failures in the author's terms.

use super::allocate::{Failure, Footprint, Request, allocate};
use super::{Block, Parameter, Places, Table, lock};
use crate::diagnostic::{Diagnostic, Result};
use crate::draft::Draft;
use std::collections::BTreeSet;

/// 64 KiB, the largest block that WebGPU promises.
pub(super) const ROWS: u32 = 4096;
const LARGEST_NAMED: usize = 4;

impl Table {
    pub fn allocate(&mut self, material: &str, drafts: &[Draft], kept: &Places) -> Result<()> {
        for block in &mut self.blocks {
            let is_placed = |parameter: &Parameter| !parameter.baked && !parameter.variants.is_empty();
            let placed: Vec<_> = block.parameters.iter().filter(|parameter| is_placed(parameter)).collect();
            let mut requests = Vec::new();
            for parameter in &placed {
                let Parameter { path, member, variants, in_fragment, .. } = parameter;
                if member.notes.pin.is_some_and(|(row, lane)| row >= ROWS || lane > 3) {
                    return Err(member
                        .error("pin", format!("the pin of `{path}` needs a row below {ROWS} and a lane from 0 to 3")));
                }
                requests.push(Request {
                    name: path,
                    footprint: parameter.footprint(),
                    variants,
                    in_fragment: *in_fragment,
                    pin: member.notes.pin.map(|(row, lane)| row * 4 + lane),
                    locked: lock::lanes(kept, block, parameter),
                });
            }
            let spare = block.is_shared.then(|| block.spare_lanes());
            let given = allocate(&requests, spare.as_ref()).map_err(|failure| {
                let blamed = variants_at_fault(&placed, &failure).into_iter();
                let names = blamed.map(|variant| drafts[variant as usize].variant.as_deref());
                names.fold(explain(material, block, &placed, failure), Diagnostic::for_variant)
            })?;
            let mut given = given.into_iter();
            for parameter in &mut block.parameters {
                parameter.lanes = if is_placed(parameter) { given.next().unwrap_or_default() } else { Vec::new() };
            }
        }
        Ok(())
    }
}

impl Block {
    fn spare_lanes(&self) -> BTreeSet<u32> {
        let members = self.variable.shape.members().iter();
        let lendable = members.filter(|member| member.notes.spare && !self.read_spares.contains(&member.name));
        lendable
            .flat_map(|member| member.shape.offsets().into_iter().map(|offset| (member.offset + offset) / 4))
            .collect()
    }
}

/// Lists the largest of some named things.
pub(super) fn largest(mut sizes: Vec<(u32, &str)>) -> String {
    sizes.sort_by_key(|&(lanes, name)| (std::cmp::Reverse(lanes), name));
    let listed = sizes.iter().take(LARGEST_NAMED).map(|(lanes, name)| format!("`{name}` ({lanes})"));
    format!("the largest, in lanes: {}", listed.collect::<Vec<_>>().join(", "))
}

fn lanes_in(placed: &[&Parameter], variant: u32) -> u32 {
    placed.iter().filter(|one| one.variants.contains(&variant)).map(|one| one.footprint().lanes()).sum()
}

/// What the fullest variant that reads this parameter needs.
fn most_lanes(placed: &[&Parameter], index: usize) -> u32 {
    placed[index].variants.iter().map(|&variant| lanes_in(placed, variant)).max().unwrap_or(0)
}

fn variants_at_fault(placed: &[&Parameter], failure: &Failure) -> BTreeSet<u32> {
    match *failure {
        Failure::Misaligned(index) | Failure::NotSpare(index) => placed[index].variants.clone(),
        Failure::Overlap(index, other) => &placed[index].variants & &placed[other].variants,
        Failure::Full(index) => {
            let most = most_lanes(placed, index);
            placed[index].variants.iter().copied().filter(|&variant| lanes_in(placed, variant) == most).collect()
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
            let allowed = if placed[index].footprint() == Footprint::Lanes(2) { "lane 0 or 2" } else { "lane 0" };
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
            let needed = most_lanes(placed, index);
            let available = block.spare_lanes().len();
            let fault =
                format!("does not fit in `{holder}`: the parameters need {needed} lanes, and {available} are spare");
            let mut error = about(index, "overflow", fault);
            if needed as usize <= available {
                error = error.note("a matrix or array needs whole rows, and a parameter has one place in all variants");
            }
            with_read_spares(
                error.note(largest(
                    placed.iter().map(|other| (other.footprint().lanes(), other.path.as_str())).collect(),
                )),
            )
            .help("mark more members `@spare`, or drop `into` to give the material rows of its own")
        }
    }
}
