//! Where each attribute of a program gets its values, and the conversion of those that ES 2 cannot read.

use crate::caps::Has;
use crate::convert;
use crate::state::PointerLayout;
use bytemuck::pod_read_unaligned as read;
use tercet_renderer_core::{Component, VertexFormat, VertexLayout};
use tercet_shader_types::Scalar;
use tercet_shader_types::glsl::{self, AttributeSource};

/// A program's attributes. Each one's place is its index in GL.
pub(crate) struct Inputs {
    /// Equal for equal attributes, so that pipelines can share vertex arrays.
    pub id: u32,
    pub attributes: Vec<Attribute>,
    pub names: Vec<String>,
    /// The streams that they read.
    pub streams: Vec<usize>,
    /// Whether GL can fetch per-instance values. If not, each instance is a draw, with those values as constants.
    pub instanced: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Attribute {
    pub source: Source,
    pub layout: PointerLayout,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Stream {
        stream: usize,
        offset: u32,
        conversion: Conversion,
        /// Whether GL gives the right values by itself.
        native: bool,
    },
    /// ES 2's `vertex_index` or `instance_index`.
    Counter,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Conversion {
    format: VertexFormat,
    /// For half of an integer, how far it is shifted down.
    half: Option<u32>,
}

impl Inputs {
    /// `known` holds each distinct list of attributes once.
    pub fn new(
        has: &Has,
        known: &mut Vec<Vec<Attribute>>,
        declared: &[glsl::Attribute],
        layouts: &[VertexLayout],
    ) -> Self {
        let plan =
            |declared: &glsl::Attribute| Some((attribute(has, declared.source, layouts)?, declared.name.clone()));
        let mut planned: Vec<_> = declared.iter().filter_map(plan).collect();
        // Some drivers need attribute 0 to be an array that advances with each vertex.
        planned
            .sort_by(|(a, a_name), (b, b_name)| (a.layout.per_instance, a_name).cmp(&(b.layout.per_instance, b_name)));
        let (attributes, names): (Vec<_>, _) = planned.into_iter().unzip();

        let mut streams = Vec::new();
        for attribute in &attributes {
            if let Source::Stream { stream, .. } = attribute.source
                && !streams.contains(&stream)
            {
                streams.push(stream);
            }
        }
        let id = known.iter().position(|known| *known == attributes).unwrap_or_else(|| {
            known.push(attributes.clone());
            known.len() - 1
        });
        let per_vertex = attributes.first().is_some_and(|first| !first.layout.per_instance);
        Self { id: id as u32, attributes, names, streams, instanced: has.v3() || has.instancing && per_vertex }
    }

    /// Whether pointers into the user's buffers are all that it takes.
    pub fn is_native(&self) -> bool {
        self.attributes.iter().all(|attribute| {
            matches!(attribute.source, Source::Stream { native: true, .. })
                && (self.instanced || !attribute.layout.per_instance)
        })
    }
}

fn attribute(has: &Has, source: AttributeSource, layouts: &[VertexLayout]) -> Option<Attribute> {
    let counter =
        |per_instance| Some(Attribute { source: Source::Counter, layout: PointerLayout::floats(1, per_instance) });
    let (location, half) = match source {
        AttributeSource::VertexIndex => return counter(false),
        AttributeSource::InstanceIndex => return counter(true),
        AttributeSource::Location(location) => (location, None),
        AttributeSource::LowHalves(location) => (location, Some(0)),
        AttributeSource::HighHalves(location) => (location, Some(16)),
    };
    let (stream, given) = layouts.iter().enumerate().find_map(|(stream, layout)| {
        Some((stream, layout.attributes.iter().find(|given| given.location == location)?))
    })?;
    let (component, count) = given.format.components();
    let (number, normalized) = convert::component(component);
    // ES 2 has no halves or 32-bit integers, and its signed fractions miss zero.
    let missing = matches!(
        component,
        Component::Float16 | Component::Uint32 | Component::Sint32 | Component::Snorm8 | Component::Snorm16
    );
    let native = has.v3() || half.is_none() && !missing;
    let source =
        Source::Stream { stream, offset: given.offset, conversion: Conversion { format: given.format, half }, native };
    let VertexLayout { stride, per_instance, .. } = layouts[stream];
    let integer = has.v3() && component.scalar() != Scalar::F32;
    let layout = PointerLayout { number, stride: stride as u16, count: count as u8, normalized, integer, per_instance };
    Some(Attribute { source, layout })
}

impl Conversion {
    /// What GLSL ES 100 expects for the attribute that `bytes` starts with.
    pub fn read(self, bytes: &[u8]) -> [f32; 4] {
        let (component, count) = self.format.components();
        let mut values = [0.0, 0.0, 0.0, 1.0];
        for (value, bytes) in values.iter_mut().zip(bytes.chunks_exact(component.size() as usize)).take(count as usize)
        {
            *value = number(component, bytes);
        }
        values.map(|value| self.half.map_or(value as f32, |shift| f32::from((value as i64 >> shift) as u16)))
    }
}

fn number(component: Component, bytes: &[u8]) -> f64 {
    match component {
        Component::Uint8 => read::<u8>(bytes).into(),
        Component::Sint8 => read::<i8>(bytes).into(),
        Component::Uint16 => read::<u16>(bytes).into(),
        Component::Sint16 => read::<i16>(bytes).into(),
        Component::Uint32 => read::<u32>(bytes).into(),
        Component::Sint32 => read::<i32>(bytes).into(),
        Component::Unorm8 => number(Component::Uint8, bytes) / 255.0,
        Component::Unorm16 => number(Component::Uint16, bytes) / 65535.0,
        Component::Snorm8 => (number(Component::Sint8, bytes) / 127.0).max(-1.0),
        Component::Snorm16 => (number(Component::Sint16, bytes) / 32767.0).max(-1.0),
        Component::Float16 => half::f16::from_bits(read(bytes)).into(),
        Component::Float32 => read::<f32>(bytes).into(),
        _ => unreachable!("the core has this crate's version"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_of_a_narrow_integer_are_those_of_its_32_bits() {
        let bytes = bytemuck::cast_slice(&[-2i16, 7]);
        let half = |shift| Conversion { format: VertexFormat::Sint16x2, half: Some(shift) }.read(bytes);
        assert_eq!(half(0), [65534.0, 7.0, 0.0, 1.0]);
        assert_eq!(half(16), [65535.0, 0.0, 0.0, 0.0]);
    }

    #[test]
    fn signed_fractions_reach_zero_and_stop_at_minus_one() {
        let conversion = Conversion { format: VertexFormat::Snorm8x4, half: None };
        assert_eq!(conversion.read(bytemuck::cast_slice(&[-128i8, -127, 0, 127])), [-1.0, -1.0, 0.0, 1.0]);
    }
}
