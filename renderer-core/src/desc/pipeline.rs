//! Pipelines.

use crate::{ColorTarget, Cull, DepthState, Group, Label, Topology, Vertex, VertexAttribute, VertexFormat, Winding};
use tercet_shader_types::Shader;

/// The layout of one vertex stream.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct VertexLayout {
    /// Bytes from one element to the next: a multiple of 4.
    pub stride: u32,
    /// Whether it steps per instance and not per vertex.
    pub per_instance: bool,
    /// What an element holds.
    pub attributes: Vec<VertexAttribute>,
}

impl VertexLayout {
    /// A stream with no attributes yet.
    pub fn new(stride: u32) -> Self {
        Self { stride, per_instance: false, attributes: Vec::new() }
    }

    /// A stream of `V`.
    pub fn of<V: Vertex>() -> Self {
        Self { attributes: V::ATTRIBUTES.to_vec(), ..Self::new(V::SIZE as u32) }
    }

    /// Adds an attribute `offset` bytes into the element.
    #[must_use]
    pub fn attribute(mut self, location: u32, format: VertexFormat, offset: u32) -> Self {
        self.attributes.push(VertexAttribute::new(location, format, offset));
        self
    }

    flags! {
        /// Makes it step per instance.
        per_instance,
    }
}

/// Shaders and fixed state for drawing.
///
/// An entry point needs naming only if the shader has several of its stage. With no [`stream`](Self::stream), the
/// vertex inputs come from stream 0, packed in the order of their locations.
#[derive(Clone, Debug)]
pub struct PipelineDesc {
    pub(crate) label: Label,
    pub(crate) vertex_shader: Shader,
    pub(crate) fragment_shader: Option<Shader>,
    pub(crate) vertex: Option<Label>,
    pub(crate) fragment: Option<Label>,
    pub(crate) streams: Vec<VertexLayout>,
    pub(crate) targets: Vec<ColorTarget>,
    pub(crate) depth: Option<DepthState>,
    pub(crate) topology: Topology,
    pub(crate) cull: Cull,
    pub(crate) front_face: Winding,
    pub(crate) samples: u32,
    pub(crate) alpha_to_coverage: bool,
    pub(crate) warm: Vec<Vec<(u32, Group)>>,
}

impl PipelineDesc {
    /// Triangles from both stages of `shader`, with no culling. Give it a target, a depth state or both.
    pub fn new(shader: Shader) -> Self {
        Self {
            label: shader.material().name.clone().into(),
            vertex_shader: shader.clone(),
            fragment_shader: Some(shader),
            vertex: None,
            fragment: None,
            streams: Vec::new(),
            targets: Vec::new(),
            depth: None,
            topology: Topology::default(),
            cull: Cull::default(),
            front_face: Winding::default(),
            samples: 1,
            alpha_to_coverage: false,
            warm: Vec::new(),
        }
    }

    /// Names the vertex entry point.
    #[must_use]
    pub fn vertex(mut self, name: impl Into<Label>) -> Self {
        self.vertex = Some(name.into());
        self
    }

    /// Names the fragment entry point.
    #[must_use]
    pub fn fragment(mut self, name: impl Into<Label>) -> Self {
        self.fragment = Some(name.into());
        self
    }

    /// Runs no fragment stage, to draw depth and stencil alone.
    #[must_use]
    pub fn without_fragment(mut self) -> Self {
        self.fragment_shader = None;
        self
    }

    /// Names groups, each with its index, that it will be drawn with together. Call it once for each such set.
    ///
    /// On ES 2 some textures and samplers need a program of their own. It is then compiled along with the pipeline,
    /// and not in the first frame that draws with them. Groups without textures or samplers can be left out.
    #[must_use]
    pub fn warm(mut self, groups: impl IntoIterator<Item = (u32, Group)>) -> Self {
        self.warm.push(groups.into_iter().collect());
        self
    }

    /// Adds the next vertex stream.
    #[must_use]
    pub fn stream(mut self, layout: VertexLayout) -> Self {
        self.streams.push(layout);
        self
    }

    /// Adds the next colour target: a [`Format`](crate::Format) or a [`ColorTarget`].
    #[must_use]
    pub fn target(mut self, target: impl Into<ColorTarget>) -> Self {
        self.targets.push(target.into());
        self
    }

    /// Sets the depth and stencil tests: a [`Format`](crate::Format) or a [`DepthState`].
    #[must_use]
    pub fn depth(mut self, depth: impl Into<DepthState>) -> Self {
        self.depth = Some(depth.into());
        self
    }

    setters! {
        /// Sets its name in errors and tools.
        label: impl Into<Label>,
        /// Takes the vertex stage from another shader.
        vertex_shader: Shader,
        /// Sets how vertices form primitives.
        topology: Topology,
        /// Sets which triangles to drop.
        cull: Cull,
        /// Sets which triangles face the front.
        front_face: Winding,
        /// Sets the samples per pixel of its targets: 1 or 4.
        samples: u32,
    }

    flags! {
        /// Covers samples in proportion to the first target's alpha.
        alpha_to_coverage,
    }
}

/// A compute entry point.
#[derive(Clone, Debug)]
pub struct ComputePipelineDesc {
    pub(crate) label: Label,
    pub(crate) shader: Shader,
    pub(crate) entry_point: Option<Label>,
}

impl ComputePipelineDesc {
    /// The only compute entry point of `shader`, until one is named.
    pub fn new(shader: Shader) -> Self {
        Self { label: shader.material().name.clone().into(), shader, entry_point: None }
    }

    /// Names the entry point.
    #[must_use]
    pub fn entry_point(mut self, name: impl Into<Label>) -> Self {
        self.entry_point = Some(name.into());
        self
    }

    setters! {
        /// Sets its name in errors and tools.
        label: impl Into<Label>,
    }
}
