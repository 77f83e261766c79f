//! The one way to make a [`Material`]: from data whose indices and offsets all lead somewhere.

use super::AssetError;
use crate::code::{Output, Source};
use crate::glsl::{Glsl, HiddenValue, Input, Row, RowComponent, UniformSource};
use crate::{BindingKind, EntryPoint, Field, Material, MaterialData};
use serde::{Deserialize, Deserializer, de};

/// The most bytes in a block or a field, since `Values` allocates by both. The compiler's own limit is lower.
const MAX_BYTES: u32 = 4 << 20;

#[doc(hidden)]
impl TryFrom<MaterialData> for Material {
    type Error = AssetError;

    fn try_from(data: MaterialData) -> Result<Self, AssetError> {
        if is_consistent(&data) { Ok(Self(data)) } else { Err(AssetError::Damaged("its parts do not agree".into())) }
    }
}

impl<'de> Deserialize<'de> for Material {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::try_from(MaterialData::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

fn is_consistent(data: &MaterialData) -> bool {
    let mut entry_points = data.variants.iter().flat_map(|variant| &variant.entry_points);
    let mut sources = data.code.0.values().flatten();
    !data.variants.is_empty()
        && data.immediates.iter().all(|block| fields_fit(&block.fields, block.size))
        && data.bindings.iter().all(|binding| match binding.kind {
            BindingKind::Uniform { size } => fields_fit(&binding.fields, size),
            _ => binding.fields.is_empty(),
        })
        && entry_points.all(|entry| entry_point_fits(data, entry))
        && sources.all(|source| if let Source::Wgsl(wgsl) = source { wgsl.is_consistent() } else { true })
}

fn word_fits(offset: u32, size: u32) -> bool {
    offset.checked_add(4).is_some_and(|end| end <= size)
}

fn fields_fit(fields: &[Field], size: u32) -> bool {
    let fits = |Field { rows, columns, elements, offsets, .. }: &Field| {
        (1..=4).contains(rows)
            && (1..=4).contains(columns)
            && *elements <= MAX_BYTES / (4 * rows * columns)
            && offsets.iter().all(|&offset| word_fits(offset, size))
    };
    size <= MAX_BYTES && fields.iter().all(fits)
}

fn entry_point_fits(data: &MaterialData, entry: &EntryPoint) -> bool {
    let output_fits =
        |output: &Output| if let Output::Glsl(glsl) = output { glsl_fits(data, entry, glsl) } else { true };
    entry.bindings.iter().all(|&index| (index as usize) < data.bindings.len())
        && entry.immediates.is_none_or(|index| (index as usize) < data.immediates.len())
        && entry.code.values().all(output_fits)
}

/// Whether the GLSL is fed only from what the entry point says that it uses.
fn glsl_fits(data: &MaterialData, entry: &EntryPoint, glsl: &Glsl) -> bool {
    let kind = |index: u32| entry.bindings.contains(&index).then(|| data.bindings[index as usize].kind);
    let size = |source| match source {
        UniformSource::Immediates => entry.immediates.map(|index| data.immediates[index as usize].size),
        UniformSource::Binding(index) => match kind(index) {
            Some(BindingKind::Uniform { size }) => Some(size),
            _ => None,
        },
    };
    let component_fits = |component, size| match component {
        RowComponent::Unused => true,
        RowComponent::Float(offset)
        | RowComponent::Int(offset)
        | RowComponent::Uint(offset)
        | RowComponent::LowHalf(offset)
        | RowComponent::HighHalf(offset) => word_fits(offset, size),
    };
    let immediate_rows = size(UniformSource::Immediates).map(|size| size.div_ceil(16));
    let row_fits =
        |row: &Row| size(row.source).is_some_and(|size| row.components.iter().all(|&of| component_fits(of, size)));
    let input_fits = |input: &Input| match input {
        Input::Uniform { source, offsets, .. } => {
            size(*source).is_some_and(|size| offsets.iter().all(|&offset| word_fits(offset, size)))
        }
        Input::Attribute { components, .. } => *components <= 4,
        Input::VertexIndex | Input::InstanceIndex => true,
    };
    glsl.limits.iter().all(|limit| input_fits(&limit.input))
        && glsl.fast.as_ref().is_none_or(|fast| fast.fast.is_none() && glsl_fits(data, entry, fast))
        && glsl.blocks.iter().all(|block| size(UniformSource::Binding(block.binding)).is_some())
        && glsl.immediates.as_ref().is_none_or(|array| immediate_rows.is_some_and(|rows| array.length <= rows))
        && glsl.rows.iter().flat_map(|rows| &rows.rows).all(row_fits)
        && glsl.units.iter().all(|unit| {
            matches!(kind(unit.texture), Some(BindingKind::Texture { .. }))
                && unit.sampler.is_none_or(|sampler| matches!(kind(sampler), Some(BindingKind::Sampler { .. })))
        })
        && (glsl.lookups.is_empty() || glsl.lookups.len() == glsl.units.len())
        && glsl.hidden.iter().chain(&glsl.switched).all(|hidden| match hidden.value {
            HiddenValue::TextureSize(unit) | HiddenValue::Atlas(unit) => (unit as usize) < glsl.units.len(),
            HiddenValue::BaseVertex | HiddenValue::FirstInstance => true,
        })
}
