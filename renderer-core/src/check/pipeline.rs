//! Checks that a pipeline's stages, streams and targets fit each other and the device.

use super::stage::{self, GroupShapes, mismatch};
use super::{Subject, aligned, within};
use crate::backend::{ComputeInfo, PipelineInfo};
use crate::error::Checked;
use crate::resources::{ComputeRecord, PipelineRecord, StreamNeeds, TargetFormats};
use crate::{
    Blend, BlendFactor, BlendOp, Caps, ColorTarget, ComputePipelineDesc, DepthState, Feature, MAX_COLOR_TARGETS,
    MAX_STREAMS, PipelineDesc, Topology, VertexFormat, VertexLayout,
};
use tercet_shader_types::{EntryPoint, Port, Scalar, Shader, Stage};

/// `current` maps a shader to the one that has replaced it.
pub(crate) fn render(
    desc: PipelineDesc,
    current: impl Fn(&Shader) -> Shader,
    caps: &Caps,
) -> Checked<(PipelineRecord, GroupShapes)> {
    let (label, subject) = (&desc.label, Subject::new(&desc.label, caps));
    let mut vertex = stage::find(&current(&desc.vertex_shader), Stage::Vertex, desc.vertex.as_deref(), subject)?;
    let fragment = desc.fragment_shader.as_ref();
    let fragment =
        fragment.map(|shader| stage::find(&current(shader), Stage::Fragment, desc.fragment.as_deref(), subject));
    let mut fragment = fragment.transpose()?;
    stage::choose_target(&mut [Some(&mut vertex), fragment.as_mut()].into_iter().flatten().collect::<Vec<_>>(), caps);
    if let Some(fragment) = &fragment {
        varyings(vertex.entry_point(), fragment.entry_point(), label)?;
    }
    let streams = streams(&desc.streams, vertex.entry_point(), subject)?;
    let formats = targets(&desc, fragment.as_ref().map(|stage| stage.entry_point()), subject)?;
    let stages: Vec<_> = [Some(&vertex), fragment.as_ref()].into_iter().flatten().collect();
    let (needs, shapes) = stage::needs(&stages, subject)?;
    for stage in &stages {
        varying_components(stage.entry_point(), desc.topology, subject)?;
    }

    let stream_needs = streams.iter().zip(0..).filter_map(|(layout, stream)| {
        let extent = layout.attributes.iter().map(|attribute| attribute.offset + attribute.format.size()).max()?;
        Some(StreamNeeds { stream, stride: layout.stride, extent, per_instance: layout.per_instance })
    });
    let stream_needs = stream_needs.collect();
    let info = PipelineInfo {
        label: label.clone(),
        vertex,
        fragment,
        layout: needs.layout,
        streams,
        targets: desc.targets.clone(),
        depth: desc.depth,
        topology: desc.topology,
        cull: desc.cull,
        front_face: desc.front_face,
        samples: desc.samples,
        alpha_to_coverage: desc.alpha_to_coverage,
    };
    Ok((PipelineRecord { desc, info, needs, formats, streams: stream_needs }, shapes))
}

pub(crate) fn compute(
    desc: ComputePipelineDesc,
    current: impl Fn(&Shader) -> Shader,
    caps: &Caps,
) -> Checked<(ComputeRecord, GroupShapes)> {
    let subject = Subject::new(&desc.label, caps);
    let mut stage = stage::find(&current(&desc.shader), Stage::Compute, desc.entry_point.as_deref(), subject)?;
    stage::choose_target(&mut [&mut stage], caps);
    let (needs, shapes) = stage::needs(&[&stage], subject)?;
    let info = ComputeInfo { label: desc.label.clone(), stage, layout: needs.layout };
    Ok((ComputeRecord { desc, info, needs }, shapes))
}

fn describe(port: &Port) -> String {
    let scalar = format!("{:?}", port.scalar).to_ascii_lowercase();
    if port.components == 1 { scalar } else { format!("vec{}<{scalar}>", port.components) }
}

fn varyings(vertex: &EntryPoint, fragment: &EntryPoint, label: &str) -> Checked {
    for input in &fragment.inputs {
        let (location, reader, writer) = (input.location, &fragment.name, &vertex.name);
        let Some(output) = vertex.outputs.iter().find(|output| output.location == location) else {
            return Err(mismatch(
                label,
                format!("`{reader}` reads @location({location}), which `{writer}` does not write"),
            ));
        };
        let [read, written] = [input, output].map(|port| format!("{} ({})", describe(port), port.interpolation));
        if read != written {
            let problem = format!("`{reader}` reads @location({location}) as {read}, but `{writer}` writes {written}");
            return Err(mismatch(label, problem));
        }
    }
    Ok(())
}

/// Vulkan counts the built-in values along with the varyings. A profile counts only rows, as the compiler does.
fn varying_components(entry: &EntryPoint, topology: Topology, subject: Subject<'_>) -> Checked {
    let (what, varyings, builtins) = if entry.stage == Stage::Vertex {
        let point_size = u64::from(topology == Topology::Points);
        ("varying components, with the position and a point's size", &entry.outputs, 4 + point_size)
    } else {
        let components = |name: &String| match name.as_str() {
            "position" => 4,
            "frag_depth" => 0,
            _ => 1,
        };
        ("varying components, with the built-in inputs", &entry.inputs, entry.builtins.iter().map(components).sum())
    };
    let located = varyings.last().map_or(0, |last| 4 * u64::from(last.location) + u64::from(last.components));
    subject.limit(what, located + builtins, subject.caps.limits.varying_components)
}

fn packed_stream(vertex: &EntryPoint) -> VertexLayout {
    vertex.inputs.iter().fold(VertexLayout::new(0), |layout, input| {
        let Some(format) = VertexFormat::of(input.scalar, input.components) else { return layout };
        let offset = layout.stride;
        VertexLayout { stride: offset + format.size(), ..layout.attribute(input.location, format, offset) }
    })
}

/// The streams, cut to the attributes that the vertex stage takes.
fn streams(given: &[VertexLayout], vertex: &EntryPoint, subject: Subject<'_>) -> Checked<Vec<VertexLayout>> {
    let label = subject.label;
    let mut streams = given.to_vec();
    if streams.is_empty() && !vertex.inputs.is_empty() {
        streams.push(packed_stream(vertex));
    }
    within(label, "the vertex streams", streams.len() as u64, MAX_STREAMS as u64)?;
    for stream in &mut streams {
        subject.require(stream.stride > 0, "a vertex stream's stride is 0")?;
        aligned(label, "a vertex stream's stride", stream.stride, 4u32)?;
        for attribute in &stream.attributes {
            let size = attribute.format.size();
            within(label, "an attribute's bytes", u64::from(attribute.offset) + u64::from(size), stream.stride)?;
            aligned(label, "an attribute's offset", attribute.offset, size.min(4))?;
        }
        subject.limit("a vertex stream's stride", stream.stride, subject.caps.limits.vertex_stride)?;
        subject.feature_if(stream.per_instance, Feature::Instancing)?;
        stream.attributes.retain(|attribute| vertex.inputs.iter().any(|input| input.location == attribute.location));
    }
    for input in &vertex.inputs {
        let mut found = streams.iter().flat_map(|stream| &stream.attributes).filter(|a| a.location == input.location);
        let problem = match (found.next(), found.next()) {
            (Some(attribute), None) if attribute.format.components().0.scalar() == input.scalar => {
                subject.feature_if(input.scalar != Scalar::F32, Feature::IntegerAttributes)?;
                continue;
            }
            (Some(attribute), None) => format!("is {}, but its stream gives {:?}", describe(input), attribute.format),
            (Some(_), Some(_)) => "is given twice".to_owned(),
            (None, _) => "is in no vertex stream".to_owned(),
        };
        return Err(mismatch(label, format!("`{}` at @location({}) {problem}", input.name, input.location)));
    }
    Ok(streams)
}

fn targets(desc: &PipelineDesc, fragment: Option<&EntryPoint>, subject: Subject<'_>) -> Checked<TargetFormats> {
    let count = desc.targets.len();
    subject.require(count > 0 || desc.depth.is_some(), "it draws to nothing; call `target` or `depth`")?;
    subject.require(count == 0 || fragment.is_some(), "colour targets need a fragment stage")?;
    within(subject.label, "the colour targets", count as u64, MAX_COLOR_TARGETS as u64)?;
    subject.samples(desc.samples)?;
    let mut formats = TargetFormats { samples: desc.samples, ..TargetFormats::default() };
    let outputs = fragment.map_or(&[][..], |entry| &entry.outputs);
    for (location, target) in desc.targets.iter().enumerate() {
        let output = outputs.iter().find(|output| output.location as usize == location);
        color_target(target, location, output, subject)?;
        formats.colors[location] = Some(target.format);
    }
    subject.feature_if(count > 1, Feature::MultipleTargets)?;
    subject.limit("colour targets", count as u64, subject.caps.limits.color_targets)?;
    let differ =
        desc.targets.windows(2).any(|pair| (pair[0].blend, pair[0].write_mask) != (pair[1].blend, pair[1].write_mask));
    subject.feature_if(differ, Feature::IndependentBlend)?;
    if desc.alpha_to_coverage {
        let has_alpha = desc
            .targets
            .first()
            .is_some_and(|first| first.format.channels() == 4 && first.format.scalar() == Scalar::F32);
        subject
            .require(desc.samples > 1 && has_alpha, "alpha to coverage needs four samples and a target with alpha")?;
    }
    let writes_depth = fragment.is_some_and(|entry| entry.builtins.iter().any(|name| name == "frag_depth"));
    subject.require(!writes_depth || desc.depth.is_some(), "it writes `frag_depth`; call `depth`")?;
    if let Some(depth) = &desc.depth {
        depth_state(depth, desc.topology, subject)?;
        formats.depth = Some(depth.format);
    }
    for &format in formats.colors.iter().chain([&formats.depth]).flatten() {
        let can = subject.caps.format(format);
        subject.format(can.target, format, "draw to")?;
        if desc.samples > 1 {
            subject.format(can.multisample, format, "multisample")?;
        }
    }
    Ok(formats)
}

fn color_target(target: &ColorTarget, location: usize, output: Option<&Port>, subject: Subject<'_>) -> Checked {
    let format = target.format;
    subject.require(!format.has_depth(), "a depth format is given as a colour target; call `depth`")?;
    let needs_alpha = target.blend.is_some_and(|blend| {
        let factors = [blend.color.src, blend.color.dst];
        let alphas = [BlendFactor::SrcAlpha, BlendFactor::OneMinusSrcAlpha, BlendFactor::SrcAlphaSaturated];
        factors.iter().any(|factor| alphas.contains(factor))
    });
    let components = if needs_alpha { 4 } else { format.channels() };
    let problem = match output {
        None if target.write_mask == [false; 4] => None,
        None => Some("is not written by the fragment stage".to_owned()),
        Some(output) if output.scalar == format.scalar() && output.components >= components => None,
        Some(output) => Some(format!("takes {components} of {:?}, but is given {}", format.scalar(), describe(output))),
    };
    if let Some(problem) = problem {
        return Err(mismatch(subject.label, format!("target {location}, {format:?}, {problem}")));
    }
    target.blend.map_or(Ok(()), |blend| {
        subject.require(format.scalar() == Scalar::F32, "an integer target cannot blend")?;
        blend_state(blend, subject)?;
        subject.format(subject.caps.format(format).blend, format, "blend into")
    })
}

fn blend_state(blend: Blend, subject: Subject<'_>) -> Checked {
    for equation in [blend.color, blend.alpha] {
        subject
            .require(equation.dst != BlendFactor::SrcAlphaSaturated, "`SrcAlphaSaturated` is a source factor only")?;
        let is_extreme = matches!(equation.op, BlendOp::Min | BlendOp::Max);
        let unscaled = [equation.src, equation.dst] == [BlendFactor::One; 2];
        subject.require(!is_extreme || unscaled, "`Min` and `Max` need both factors to be `One`")?;
        subject.feature_if(is_extreme, Feature::MinMaxBlend)?;
    }
    Ok(())
}

fn depth_state(depth: &DepthState, topology: Topology, subject: Subject<'_>) -> Checked {
    subject.require(depth.format.has_depth(), "a colour format is given for depth; call `target`")?;
    subject.require(depth.stencil.is_none() || depth.format.has_stencil(), "a stencil test needs `Depth24Stencil8`")?;
    subject.require(depth.slope_bias.is_finite() && depth.bias_clamp.is_finite(), "the depth bias is not finite")?;
    let biased = depth.bias != 0 || depth.slope_bias != 0.0 || depth.bias_clamp != 0.0;
    let triangles = matches!(topology, Topology::Triangles | Topology::TriangleStrip);
    subject.require(!biased || triangles, "only triangles take a depth bias")?;
    subject.feature_if(depth.bias_clamp != 0.0, Feature::DepthBiasClamp)
}
