//! The slot tables for people.

use super::{Block, Listed, blocks, split_name, units};
use indexmap::IndexMap;
use std::sync::Arc;
use tercet_shader_types::{Field, Material, Profile, Resource};

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];
const RESOURCES: [Resource; 4] =
    [Resource::UniformRows, Resource::VaryingRows, Resource::TextureUnits, Resource::Attributes];
/// These get a column only if one of the profiles limits them.
const RESOURCES_OF_SOME: [Resource; 3] = [Resource::UniformBlocks, Resource::Instructions, Resource::Registers];

pub fn describe(Listed { material, label, .. }: &Listed, profiles: &[Profile]) -> String {
    let mut sections = vec![format!("{label}\n")];
    for block in blocks(material) {
        let place =
            block.place.map_or("immediate".into(), |(group, binding)| format!("group {group}, binding {binding}"));
        for (grid, variants) in distinct_grids(material, &block) {
            let variants =
                if material.switches.is_empty() { String::new() } else { format!("; in {}", variants.join(", ")) };
            sections.push(format!("  `{}`: {place}, {} bytes{variants}\n{grid}", block.name, block.size));
        }
        let unplaced = block.fields.iter().filter(|field| field.parameter && field.offsets.is_empty());
        let why = |field: &Field| if field.baked { "baked at its default" } else { "read by no variant" };
        sections.push(unplaced.map(|field| format!("  `{}` is {}\n", field.name, why(field))).collect());
    }
    sections.push(budgets(material, profiles));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// Each grid, with the variants that have it.
fn distinct_grids<'a>(material: &'a Material, block: &Block) -> IndexMap<String, Vec<&'a str>> {
    let mut grids = IndexMap::<_, Vec<_>>::new();
    for (variant, index) in material.variants.iter().zip(0..) {
        grids.entry(grid(block, index)).or_default().push(variant.name.as_str());
    }
    grids
}

/// A shared block's own members are in parentheses.
fn grid(block: &Block, variant: u32) -> String {
    let mut cells = vec!["-".to_owned(); block.size.next_multiple_of(16) as usize / 4];
    for field in block.fields.iter().filter(|field| field.variants.binary_search(&variant).is_ok()) {
        for (index, offset) in field.offsets.iter().enumerate() {
            let name = number_name(field, index as u32);
            cells[*offset as usize / 4] = if field.parameter { name } else { format!("({name})") };
        }
    }
    let header = ["row"].into_iter().chain(COMPONENTS).map(str::to_owned).collect();
    let rows = cells.chunks(4).enumerate().map(|(row, components)| [&[row.to_string()], components].concat());
    table(4, [header].into_iter().chain(rows).collect())
}

fn number_name(field: &Field, index: u32) -> String {
    let subscript = |count: u32, position: u32| if count > 1 { format!("[{position}]") } else { String::new() };
    let (column, row) = (index / field.rows, index % field.rows);
    let component = if field.rows > 1 { format!(".{}", COMPONENTS[row as usize]) } else { String::new() };
    let (element, column) =
        (subscript(field.elements, column / field.columns), subscript(field.columns, column % field.columns));
    format!("{}{element}{column}{component}", split_name(field).1)
}

fn budgets(material: &Arc<Material>, profiles: &[Profile]) -> String {
    let entries = material.variants.iter().flat_map(|variant| &variant.entry_points);
    let all: Vec<_> = entries.flat_map(|entry| profiles.iter().flat_map(|&profile| entry.usage(profile))).collect();
    let limited = RESOURCES_OF_SOME.into_iter().filter(|&resource| all.iter().any(|usage| usage.resource == resource));
    let resources: Vec<_> = RESOURCES.into_iter().chain(limited).collect();
    let titles = ["variant", "entry point", "profile"].map(str::to_owned).into_iter();
    let mut rows = vec![titles.chain(resources.iter().map(Resource::to_string)).chain(["textures".into()]).collect()];
    for shader in material.shaders() {
        for (entry, &profile) in
            shader.variant().entry_points.iter().flat_map(|of| profiles.iter().map(move |at| (of, at)))
        {
            let usage = entry.usage(profile);
            let cell = |resource| match usage.iter().find(|usage| usage.resource == resource) {
                Some(of) if of.used > of.available => format!("{} of {} OVER", of.used, of.available),
                Some(of) => format!("{} of {}", of.used, of.available),
                None => "-".into(),
            };
            let textures: Vec<_> =
                units(&shader, entry, profile.target()).into_iter().map(|(texture, _)| texture).collect();
            let names = [shader.variant().name.clone(), entry.name.clone(), profile.to_string()];
            rows.push(
                names.into_iter().chain(resources.iter().copied().map(cell)).chain([textures.join(", ")]).collect(),
            );
        }
    }
    table(2, rows)
}

fn table(indent: usize, rows: Vec<Vec<String>>) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: String = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{:indent$}{}\n", "", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
