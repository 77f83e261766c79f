//! Where each attribute of a pipeline gets its values.

use crate::api::{Abilities, PointerLayout, convert};
use crate::emulation::attributes::Conversion;
use crate::objects::StreamAttribute;
use tercet_renderer_core::VertexLayout;
use tercet_shader_types::Scalar;
use tercet_shader_types::glsl::{self, AttributeSource};

pub(crate) struct Inputs {
    /// Each one's place is its index in GL. Those that advance with each vertex come first, since some drivers need
    /// attribute 0 to be one.
    pub attributes: Vec<Attribute>,
    /// How many advance with each vertex.
    pub per_vertex: usize,
    /// Whether GL can fetch the others. If not, each instance is a draw.
    pub instanced: bool,
    /// Whether it has a [`Source::Counter`] for `vertex_index`, and for `instance_index`.
    pub counts_vertices: bool,
    pub counts_instances: bool,
}

pub(crate) struct Attribute {
    pub name: String,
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
        is_native: bool,
    },
    /// `vertex_index` or `instance_index`, where GLSL has no such variable.
    Counter,
}

impl Inputs {
    pub fn new(abilities: &Abilities, declared: &[glsl::Attribute], layouts: &[VertexLayout]) -> Self {
        let mut attributes: Vec<_> = declared.iter().filter_map(|it| attribute(abilities, it, layouts)).collect();
        attributes.sort_by(|a, b| (a.layout.per_instance, &a.name).cmp(&(b.layout.per_instance, &b.name)));
        let per_vertex = attributes.partition_point(|attribute| !attribute.layout.per_instance);
        let has_counter = |list: &[Attribute]| list.iter().any(|attribute| attribute.source == Source::Counter);
        Self {
            per_vertex,
            instanced: abilities.instancing() && (per_vertex > 0 || abilities.instancing_without_vertex_arrays()),
            counts_vertices: has_counter(&attributes[..per_vertex]),
            counts_instances: has_counter(&attributes[per_vertex..]),
            attributes,
        }
    }

    /// The attributes that GL reads from arrays.
    pub fn arrays(&self) -> &[Attribute] {
        if self.instanced { &self.attributes } else { &self.attributes[..self.per_vertex] }
    }

    /// The attributes, if pointers into the user's buffers are all that they take.
    pub fn all_native(&self) -> Option<Vec<StreamAttribute>> {
        let native = |&Attribute { source, layout, .. }: &Attribute| {
            let Source::Stream { stream, offset, is_native: true, .. } = source else { return None };
            (self.instanced || !layout.per_instance).then_some(StreamAttribute { stream, offset, layout })
        };
        self.attributes.iter().map(native).collect()
    }
}

fn attribute(abilities: &Abilities, declared: &glsl::Attribute, layouts: &[VertexLayout]) -> Option<Attribute> {
    let name = declared.name.clone();
    let (location, half) = match declared.source {
        AttributeSource::Location(location) => (location, None),
        AttributeSource::LowHalves(location) => (location, Some(0)),
        AttributeSource::HighHalves(location) => (location, Some(16)),
        AttributeSource::VertexIndex | AttributeSource::InstanceIndex => {
            let layout = PointerLayout::floats(1, declared.source == AttributeSource::InstanceIndex);
            return Some(Attribute { name, source: Source::Counter, layout });
        }
    };
    let (stream, given) = layouts.iter().enumerate().find_map(|(stream, layout)| {
        let given = layout.attributes.iter().find(|given| given.location == location)?;
        Some((stream, given))
    })?;
    let conversion = Conversion { format: given.format, half };
    let is_native = abilities.all_vertex_formats() || conversion.is_built_in();
    let (component, count) = given.format.components();
    let (component_type, normalized) = convert::component(component);
    let (stride, per_instance) = (layouts[stream].stride as u16, layouts[stream].per_instance);
    let integer = abilities.all_vertex_formats() && component.scalar() != Scalar::F32;
    let layout = PointerLayout { component_type, stride, count: count as u8, normalized, integer, per_instance };
    Some(Attribute { name, source: Source::Stream { stream, offset: given.offset, conversion, is_native }, layout })
}
