//! Where each attribute of a pipeline gets its values.

use super::interface::Stage;
use crate::api::{Abilities, PointerLayout, convert};
use crate::emulation::attributes::Conversion;
use crate::emulation::copies::Column;
use crate::emulation::first_vertex::{self, Doubled, FlatVaryings, Need};
use crate::objects::StreamAttribute;
use std::rc::Rc;
use tercet_renderer_core::backend::{BackendError, BackendResult, PipelineInfo, sort_short};
use tercet_renderer_core::{Topology, VertexLayout};
use tercet_shader_types::Scalar;
use tercet_shader_types::glsl::{self, AttributeSource};

pub(crate) use crate::emulation::attributes::Source;

pub(crate) struct Inputs {
    /// Each one's place is its index in GL. Those that advance with each vertex come first, since some drivers need
    /// attribute 0 to be one.
    pub attributes: Vec<Attribute>,
    /// How many advance with each vertex.
    pub per_vertex: usize,
    /// Those and the others, for a draw from copies.
    pub columns: Rc<[Column]>,
    pub instance_columns: Rc<[Column]>,
    /// Whether GL can fetch the others. If not, instances are batched, or each is a call.
    pub instanced: bool,
    /// Whether it has a [`Source::Counter`] of floats for `vertex_index`, and for `instance_index`.
    pub counts_vertices: bool,
    pub counts_instances: bool,
    /// Whether a flat varying needs each primitive's first vertex moved to the end, where GL takes it from.
    pub rotates_primitives: bool,
    /// Whether a flat varying needs the vertices of every draw gathered.
    pub is_gathered: bool,
}

#[derive(Clone)]
pub(crate) struct Attribute {
    pub name: String,
    pub source: Source,
    pub layout: PointerLayout,
    /// None for a counter.
    location: Option<u32>,
    /// Whose value each vertex of a primitive gets.
    need: Need,
}

impl Inputs {
    /// `stages` starts with the vertex stage, which is edited if its flat varyings call for that.
    pub(super) fn new(abilities: &Abilities, info: &PipelineInfo, stages: &mut [Stage]) -> BackendResult<Self> {
        let [Stage { source, glsl, .. }, fragment @ ..] = stages else { unreachable!("there is a vertex stage") };
        let flat = FlatVaryings::new(info, glsl);
        fragment.iter().try_for_each(|fragment| flat.check_pair(source, &fragment.source))?;

        let declared: Vec<_> =
            glsl.attributes.iter().filter_map(|it| attribute(abilities, it, &info.streams)).collect();
        // The core has counted only the fast form's.
        if declared.len() > abilities.attributes as usize {
            let (needed, available) = (declared.len(), abilities.attributes);
            return Err(BackendError::Unsupported(format!(
                "it needs {needed} vertex attributes, and this GPU has {available}; bound its integers with `min`"
            )));
        }
        let vertex_id = first_vertex::reads_vertex_id(source).then(vertex_id);
        let all = || declared.iter().chain(&vertex_id);
        let per_vertex: Vec<_> = all().filter(|it| !it.layout.per_instance).map(|it| it.location).collect();
        if !flat.need_emulating(abilities, info.topology, &per_vertex) {
            return Ok(Self::of(abilities, declared));
        }
        let are_triangles = matches!(info.topology, Topology::Triangles | Topology::TriangleStrip);
        if abilities.flat_varyings() && are_triangles {
            return Ok(Self { rotates_primitives: true, ..Self::of(abilities, declared) });
        }

        let (attributes, doubled) = with_first_vertex(all().cloned(), &flat, source);
        let has_room = first_vertex::check_attributes(abilities, attributes.len());
        // A file of version 1 or 2 must still draw, and its compiler has warned of these varyings.
        if has_room.is_err() && glsl.flat_sources.is_none() {
            return Ok(Self { rotates_primitives: abilities.flat_varyings(), ..Self::of(abilities, declared) });
        }
        has_room?;
        if vertex_id.is_some() {
            *source = first_vertex::replace_vertex_id(source);
        }
        if !doubled.is_empty() {
            *source = flat.run_twice(source, &doubled);
        }
        Ok(Self { is_gathered: true, ..Self::of(abilities, attributes) })
    }

    fn of(abilities: &Abilities, mut attributes: Vec<Attribute>) -> Self {
        sort_short(&mut attributes, |a, b| (a.layout.per_instance, &a.name) < (b.layout.per_instance, &b.name));
        let per_vertex = attributes.partition_point(|attribute| !attribute.layout.per_instance);
        let has_counter = |list: &[Attribute]| list.iter().any(|it| it.source == Source::Counter && !it.layout.integer);
        let column = |&Attribute { source, layout, need, .. }: &_| Column { source, layout, need };
        Self {
            per_vertex,
            columns: attributes[..per_vertex].iter().map(column).collect(),
            instance_columns: attributes[per_vertex..].iter().map(column).collect(),
            instanced: abilities.instancing() && (per_vertex > 0 || abilities.instancing_without_vertex_arrays()),
            counts_vertices: has_counter(&attributes[..per_vertex]),
            counts_instances: has_counter(&attributes[per_vertex..]),
            rotates_primitives: false,
            is_gathered: false,
            attributes,
        }
    }

    /// Whether a draw may pass the limit of some emulation.
    pub fn have_limits(&self) -> bool {
        self.counts_vertices || self.counts_instances || self.rotates_primitives || self.is_gathered
    }

    /// The attributes that GL reads from arrays.
    pub fn arrays(&self) -> &[Attribute] {
        if self.instanced { &self.attributes } else { &self.attributes[..self.per_vertex] }
    }

    /// The attributes, if pointers into the user's buffers are all that they take.
    pub fn all_native(&self) -> Option<Vec<StreamAttribute>> {
        if self.rotates_primitives || self.is_gathered {
            return None;
        }
        let native = |&Attribute { source, layout, .. }: &Attribute| {
            let Source::Stream { stream, offset, is_native: true, .. } = source else { return None };
            (self.instanced || !layout.per_instance).then_some(StreamAttribute { stream, offset, layout })
        };
        self.attributes.iter().map(native).collect()
    }
}

/// The attributes with which the stage gives flat varyings the first vertex's value, and those that it needs twice.
fn with_first_vertex(
    declared: impl Iterator<Item = Attribute>,
    flat: &FlatVaryings,
    source: &str,
) -> (Vec<Attribute>, Vec<Doubled>) {
    let (mut attributes, mut doubled) = (Vec::new(), Vec::new());
    for attribute in declared {
        let need = if attribute.layout.per_instance { Need::Own } else { flat.need(attribute.location) };
        if need != Need::Both {
            attributes.push(Attribute { need, ..attribute });
            continue;
        }
        // The CPU might round a fraction differently from GL, which would move the position.
        let shares_slot = !attribute.layout.normalized && first_vertex::takes_half_a_slot(source, &attribute.name);
        for &need in if shares_slot { &[Need::Both][..] } else { &[Need::Own, Need::First] } {
            attributes.push(Attribute { name: first_vertex::name(&attribute.name, need), need, ..attribute });
        }
        doubled.push(Doubled { name: attribute.name, shares_slot });
    }
    (attributes, doubled)
}

fn counter(name: String, layout: PointerLayout) -> Attribute {
    Attribute { name, source: Source::Counter, layout, location: None, need: Need::Own }
}

fn vertex_id() -> Attribute {
    let layout = PointerLayout { component_type: glow::INT, integer: true, ..PointerLayout::floats(1, false) };
    counter(first_vertex::VERTEX_ID.to_owned(), layout)
}

fn attribute(abilities: &Abilities, declared: &glsl::Attribute, layouts: &[VertexLayout]) -> Option<Attribute> {
    let name = declared.name.clone();
    let (location, half) = match declared.source {
        AttributeSource::Location(location) => (location, None),
        AttributeSource::LowHalves(location) => (location, Some(0)),
        AttributeSource::HighHalves(location) => (location, Some(16)),
        AttributeSource::VertexIndex | AttributeSource::InstanceIndex => {
            let layout = PointerLayout::floats(1, declared.source == AttributeSource::InstanceIndex);
            return Some(counter(name, layout));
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
    let source = Source::Stream { stream, offset: given.offset, conversion, is_native };
    Some(Attribute { name, source, layout, location: Some(location), need: Need::Own })
}
