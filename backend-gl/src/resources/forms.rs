//! The two forms of a GLSL ES 100 pipeline, and the limits on inputs that decide between them.
//!
//! Each form is a whole [`Pipeline`](super::Pipeline), since the exact one can have more attributes and uniform rows.
//! The table holds the form in use, and the other waits here.

use super::interface::{Form, Layouts, Slot, Stage};
use tercet_renderer_core::VertexFormat;
use tercet_renderer_core::backend::{BackendResult, PipelineInfo, StageInfo};
use tercet_shader_types::glsl::{Input, InputLimit, UniformSource};

pub(crate) struct Forms<P> {
    pub limits: Vec<Limit>,
    pub in_use: Form,
    /// None if there is only one form. An error says why the device cannot have the exact one.
    pub other: Option<BackendResult<P>>,
    /// The last submission that has chosen a form.
    pub chosen_for: u64,
}

/// A limit, and where a draw's value for it is.
pub(crate) struct Limit {
    /// Beyond the fast form's limits the exact one is used. Beyond the exact form's, a draw is refused.
    pub form: Form,
    pub stated: InputLimit,
    /// Whether it comes from the GPU's 16-bit floats.
    pub is_half: bool,
    pub place: Place,
    /// The input, for a message.
    pub name: String,
}

#[derive(Clone, Copy)]
pub(crate) enum Place {
    Group(Slot),
    Immediates,
    Stream(StreamPlace),
    VertexIndex,
    InstanceIndex,
}

#[derive(Clone, Copy)]
pub(crate) struct StreamPlace {
    pub stream: usize,
    pub offset: u32,
    pub stride: u32,
    pub per_instance: bool,
    pub format: VertexFormat,
    /// How many of the format's components the stage reads.
    pub components: u32,
}

/// The limits of both forms of both stages. It is empty for most pipelines.
pub(super) fn limits(layouts: &Layouts, info: &PipelineInfo, half_floats: bool) -> BackendResult<Vec<Limit>> {
    let mut limits = Vec::new();
    for stage in [&info.vertex].into_iter().chain(&info.fragment) {
        let Ok(glsl) = stage.entry_point().glsl(stage.target) else { continue };
        let of_exact = glsl.limits.iter().map(|limit| (Form::Exact, false, limit));
        let of_fast = glsl.fast.iter().flat_map(|fast| &fast.limits).map(|limit| (Form::Fast, false, limit));
        let half = glsl.preferred().half_precision.as_ref().filter(|_| half_floats);
        let of_half = half.into_iter().flat_map(|half| &half.limits).map(|limit| (Form::Exact, true, limit));
        let mut stated = of_half.chain(of_exact).chain(of_fast).peekable();
        if stated.peek().is_none() {
            continue;
        }
        let bindings = Stage::new(layouts, &info.layout, stage, Form::Exact)?;
        for (form, is_half, stated) in stated {
            let found = locate(info, stage, &bindings, &stated.input);
            limits.extend(found.map(|(place, name)| Limit { form, stated: stated.clone(), is_half, place, name }));
        }
    }
    Ok(limits)
}

fn locate(info: &PipelineInfo, stage: &StageInfo, bindings: &Stage, input: &Input) -> Option<(Place, String)> {
    let (material, entry) = (stage.shader.material(), stage.entry_point());
    let (place, name) = match *input {
        Input::Uniform { source: UniformSource::Binding(index), .. } => {
            (Place::Group(bindings.binding(index).slot), &*material.bindings[index as usize].name)
        }
        Input::Uniform { source: UniformSource::Immediates, .. } => {
            (Place::Immediates, &*material.immediates[entry.immediates? as usize].name)
        }
        Input::Attribute { location, components } => {
            let (stream, layout, given) = info.streams.iter().enumerate().find_map(|(stream, layout)| {
                Some((stream, layout, layout.attributes.iter().find(|given| given.location == location)?))
            })?;
            let (offset, stride, per_instance, format) =
                (given.offset, layout.stride, layout.per_instance, given.format);
            let port = entry.inputs.iter().find(|port| port.location == location)?;
            (Place::Stream(StreamPlace { stream, offset, stride, per_instance, format, components }), &*port.name)
        }
        Input::VertexIndex => (Place::VertexIndex, "vertex_index"),
        Input::InstanceIndex => (Place::InstanceIndex, "instance_index"),
    };
    Some((place, name.to_owned()))
}
